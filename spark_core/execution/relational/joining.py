"""SQL's joins. A row of either side is (key, (whether the key can match, what is output, what the condition reads))."""

from __future__ import annotations

import threading
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Any

from spark_core._kernels.grouping import Marks
from spark_core._kernels.joining import run_starts, true_positions, with_unmatched
from spark_core._kernels.table import KeyTable
from spark_core.columnar import Batch, Shape, concat, struct_of, zeros, zip_batches
from spark_core.columnar.streams import filled, in_parts, slices_of
from spark_core.errors import SparkRuntimeException
from spark_core.settings import Settings
from spark_core.shuffle.keyed import BUCKETS, buckets_of, read_all
from spark_core.storage import BlockWriter, Segment

from ..join_table import JoinTable, Matches
from ..pipeline import Output, Scope, Sink
from .steps import Compiled, Step

# Numbers index an array while it has no more slots than this, or than this many for each row.
_CHEAP_SLOTS, _SLOTS_PER_ROW = 1 << 18, 32
_ROWS_WORTH_A_THREAD, _ALL_ROWS = 20_000, 1 << 30
_SENT_BYTES = 1 << 20
_PADDING_KINDS = ("left", "full", "any", "single")
_ONE_MATCH_KINDS = ("semi", "anti", "any", "single")


def too_many_rows() -> Exception:
    return SparkRuntimeException(
        "A subquery that stands for one value gave several rows.", "SCALAR_SUBQUERY_TOO_MANY_ROWS"
    )


def whole(segments: Iterable[Segment], shape: Shape, batch_rows: int) -> Batch:
    return concat([batch for segment in segments for batch in segment.read(batch_rows)] or [zeros(shape, 0)])


def fits(segments: list[Segment], scope: Scope) -> bool:
    return sum(segment.nbytes for segment in segments) <= scope.budget.held_bytes


def _in_parts(batches: Iterable[Batch], scope: Scope) -> Iterator[Batch]:
    return in_parts(batches, scope.budget.held_bytes // 2)


class Held:
    def __init__(self, rows: Batch, is_padded: bool) -> None:
        keys, values = rows.field(0), rows.field(1)
        index = KeyTable(keys.shape, len(rows), min(max(_CHEAP_SLOTS, _SLOTS_PER_ROW * len(rows)), 1 << 26))
        self.table, self.length = JoinTable(index, keys, values.field(0)), len(rows)
        self.outputs, self.tested = values.field(1), values.field(2)
        if is_padded:
            self.outputs = concat([self.outputs, zeros(self.outputs.shape, 1)])


class Joiner:
    """Gives (streamed, held) pairs. `kind` is as in a plan, with the streamed side on the left.

    It is also the reducer of a shuffled join, whose side 0 is streamed.
    """

    def __init__(self, kind: str, streamed: Shape, held: Shape, condition: Compiled | None) -> None:
        self.kind, self.held_shape, self._condition = kind, held, condition
        self.output = struct_of((streamed.children[1].children[1], held.children[1].children[1]))

    def functions(self) -> tuple[Any, ...]:
        return ()

    def shape(self, sides: list[Shape], settings: Settings) -> Shape:
        return self.output

    def hold(self, rows: Batch) -> Held:
        return Held(rows, self.kind in _PADDING_KINDS)

    def reduce(self, piece: list[Segment], scope: Scope, is_whole: bool) -> Iterator[Batch]:
        streamed, held = ([segment for segment in piece if segment.tag.side == side] for side in (0, 1))
        if fits(held, scope):
            table = self.hold(whole(held, self.held_shape, scope.batch_rows))
            yield from self.stream(read_all(streamed, scope), table, scope)
            return
        yield from self.in_turns(read_all(streamed, scope), held, scope)
        for rows in _in_parts(read_all(held, scope), scope) if self.kind == "full" else ():
            table, marks = self.hold(rows), Marks(len(rows))
            for batch in read_all(streamed, scope):
                for found in self._matches(batch, table, scope):
                    marks.mark(found.held)
            yield from self._beside_nulls(table, marks, scope)

    def _matches(self, batch: Batch, held: Held, scope: Scope) -> Iterator[Matches]:
        values, takes_one = batch.field(1), self.kind in _ONE_MATCH_KINDS
        only_first = takes_one and self.kind != "single" and not self._condition
        for candidates in held.table.matches(batch.field(0), scope, values.field(0), only_first):
            found = candidates
            if self._condition and len(found.held):
                pairs = zip_batches([values.field(2).take(found.streamed), held.tested.take(found.held)])
                found = found.only(true_positions(self._condition(pairs)))
            if takes_one and not (only_first or held.table.is_unique):
                firsts = run_starts(found.streamed)
                if self.kind == "single" and len(firsts) < len(found.streamed):
                    raise too_many_rows()
                found = found.only(firsts)
            yield found

    def _beside_nulls(self, held: Held, marks: Marks, scope: Scope) -> Iterator[Batch]:
        if len(rest := held.outputs.take(marks.unmarked())):
            yield from slices_of(zip_batches([zeros(self.output.children[0], len(rest)), rest]), scope.batch_rows)

    def stream(self, batches: Iterable[Batch], held: Held, scope: Scope) -> Iterator[Batch]:
        kind, table, marks = self.kind, held.table, Marks(held.length) if self.kind == "full" else None
        for batch in filled(batches, scope.batch_rows):
            outputs = batch.field(1).field(1)
            if kind in _PADDING_KINDS and table.is_unique and not (marks or self._condition):
                scope.check()
                yield zip_batches(
                    [outputs, held.outputs.take(table.only_matches(batch.field(0), batch.field(1).field(0)))]
                )
                continue
            for found in self._matches(batch, held, scope):
                if marks:
                    marks.mark(found.held)
                rows, others = with_unmatched(*found, held.length) if kind in _PADDING_KINDS else found[:2]
                rows = table.unmatched(found) if kind == "anti" else rows
                if len(rows):
                    is_all = len(rows) == len(batch) and (kind in _ONE_MATCH_KINDS or table.is_unique)
                    beside = zeros(held.outputs.shape, len(rows)) if kind == "anti" else held.outputs.take(others)
                    yield zip_batches([outputs if is_all else outputs.take(rows), beside])
        if marks:
            yield from self._beside_nulls(held, marks, scope)

    def in_turns(self, batches: Iterable[Batch], held: list[Segment], scope: Scope) -> Iterator[Batch]:
        """For a held side that no key can cut down to size: each part of it meets each part of the other."""
        for rows in _in_parts(batches, scope):
            outputs, marks = rows.field(1).field(1), Marks(len(rows))
            for table in map(self.hold, _in_parts(read_all(held, scope), scope)):
                for found in self._matches(rows, table, scope):
                    new = found.only(marks.new_among(found.streamed)) if self.kind in _ONE_MATCH_KINDS else found
                    if self.kind == "single" and len(new.held) < len(found.held):
                        raise too_many_rows()
                    marks.mark(new.streamed)
                    if self.kind != "anti" and len(new.held):
                        yield zip_batches([outputs.take(new.streamed), table.outputs.take(new.held)])
            if self.kind not in ("inner", "semi") and len(rest := outputs.take(marks.unmarked())):
                yield from slices_of(zip_batches([rest, zeros(self.output.children[1], len(rest))]), scope.batch_rows)


class WholeSide:
    """All the rows of a held side. The tasks of a process share its table."""

    def __init__(self, kind: str, segments: list[Segment], rows: Batch | None) -> None:
        """Without `rows`, it reads the segments."""
        self._kind, self._segments, self._rows = kind, segments, rows
        self._held: Held | None = None
        self._lock = threading.Lock()
        self._is_on_nodes = any(segment.block.node for segment in segments)
        if rows and len(rows) > _ROWS_WORTH_A_THREAD and not self._is_on_nodes:
            # The driver has more to plan, and a core is idle meanwhile.
            threading.Thread(target=self._prepare, name="spark-core join table", daemon=True).start()

    def __reduce__(self) -> tuple[Any, ...]:
        # On a cluster, rows go from the driver if they are few or their blocks are lost, and else from node to node.
        rows, segments = self._rows, self._segments
        is_sent = self._is_on_nodes and rows is not None
        is_sent = is_sent and (
            sum(own.nbytes for own in segments) < _SENT_BYTES or any(own.block.is_lost for own in segments)
        )
        return WholeSide, (self._kind, [], rows) if is_sent or not segments else (self._kind, segments, None)

    def _prepare(self) -> None:
        with suppress(Exception):  # a task will meet it again
            self.table()

    def table(self) -> Held:
        with self._lock:
            if self._held is None:
                rows = self._rows
                if rows is None:
                    rows = whole(self._segments, self._segments[0].block.shape, _ALL_ROWS)
                self._held = Held(rows, self._kind in _PADDING_KINDS)
            return self._held


class BroadcastJoin(Step):
    """Segments that are not a whole side may not fit, and their table goes with the task that made it."""

    def __init__(self, joiner: Joiner, held: WholeSide | list[Segment]) -> None:
        self._joiner, self._held, self.output = joiner, held, joiner.output
        self.is_row_wise = joiner.kind != "full"

    def run(self, batches: Iterable[Batch], scope: Scope, partition: int) -> Iterator[Batch]:
        joiner, held = self._joiner, self._held
        if isinstance(held, WholeSide):
            return joiner.stream(batches, held.table(), scope)
        if self.is_row_wise and not fits(held, scope):
            return joiner.in_turns(batches, held, scope)
        return joiner.stream(batches, joiner.hold(whole(held, joiner.held_shape, scope.batch_rows)), scope)


class JoinExchange(Sink):
    """Always writes all hidden buckets, so that their sizes show where the keys are skewed."""

    def __init__(self, partitions: int) -> None:
        self._partitions, self._fanout = partitions, max(1, BUCKETS // partitions)

    def ignores_partitions(self, shape: Shape, settings: Settings) -> bool:
        return True

    def consume(self, stream: Any, scope: Scope) -> Output:
        writer = BlockWriter(scope, self._partitions * self._fanout)
        for batch in filled(stream, scope.batch_rows):
            writer.write(batch, buckets_of(batch.field(0), scope, self._partitions, self._fanout))
        return Output(blocks=(writer.finish(),))
