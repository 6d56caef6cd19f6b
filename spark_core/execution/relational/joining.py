"""SQL's joins. A row of either side is (key, (whether the key can match, what is output, what the condition reads))."""

from __future__ import annotations

import threading
from collections.abc import Iterable, Iterator
from typing import Any

from spark_core._kernels.grouping import Marks
from spark_core._kernels.joining import run_starts, true_positions, with_unmatched
from spark_core._kernels.table import KeyTable
from spark_core.columnar import Batch, Shape, concat, struct_of, zeros, zip_batches
from spark_core.columnar.streams import filled, slices_of
from spark_core.errors import SparkRuntimeException
from spark_core.settings import Settings
from spark_core.shuffle.keyed import BUCKETS, buckets_of, read_all
from spark_core.storage import BlockWriter, Segment

from ..join_table import JoinTable
from ..pipeline import Output, Scope, Sink
from .steps import Compiled, Step

# Numbers index an array while it has no more slots than this, or than this many for each row.
_CHEAP_SLOTS, _SLOTS_PER_ROW = 1 << 18, 32
_PADDING_KINDS = ("left", "full", "any", "single")


def too_many_rows() -> Exception:
    return SparkRuntimeException(
        "A subquery that stands for one value gave several rows.", "SCALAR_SUBQUERY_TOO_MANY_ROWS"
    )


def whole(segments: Iterable[Segment], shape: Shape, batch_rows: int) -> Batch:
    return concat([batch for segment in segments for batch in segment.read(batch_rows)] or [zeros(shape, 0)])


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
        return self.stream(read_all(streamed, scope), self.hold(whole(held, self.held_shape, scope.batch_rows)), scope)

    def stream(self, batches: Iterable[Batch], held: Held, scope: Scope) -> Iterator[Batch]:
        kind, table = self.kind, held.table
        marks, takes_one = Marks(held.length) if kind == "full" else None, kind in ("semi", "anti", "any", "single")
        only_first = takes_one and kind != "single" and not self._condition
        for batch in filled(batches, scope.batch_rows):
            values = batch.field(1)
            outputs = values.field(1)
            for found in table.matches(batch.field(0), scope, values.field(0), only_first):
                if self._condition and len(found.held):
                    pairs = zip_batches([values.field(2).take(found.streamed), held.tested.take(found.held)])
                    found = found.only(true_positions(self._condition(pairs)))  # noqa: PLW2901
                if takes_one and not (only_first or table.is_unique):
                    firsts = run_starts(found.streamed)
                    if kind == "single" and len(firsts) < len(found.streamed):
                        raise too_many_rows()
                    found = found.only(firsts)  # noqa: PLW2901
                if marks:
                    marks.mark(found.held)
                rows, others = with_unmatched(*found, held.length) if kind in _PADDING_KINDS else found[:2]
                rows = table.unmatched(found) if kind == "anti" else rows
                if len(rows):
                    is_all = len(rows) == len(batch) and (takes_one or table.is_unique)
                    beside = zeros(held.outputs.shape, len(rows)) if kind == "anti" else held.outputs.take(others)
                    yield zip_batches([outputs if is_all else outputs.take(rows), beside])
        if marks and len(rest := held.outputs.take(marks.unmarked())):
            yield from slices_of(zip_batches([zeros(self.output.children[0], len(rest)), rest]), scope.batch_rows)


class BroadcastJoin(Step):
    """The tasks of a process share one table. `rows` are those of the segments, if they are at hand."""

    _lock = threading.Lock()

    def __init__(self, joiner: Joiner, segments: list[Segment], rows: Batch | None = None) -> None:
        self._joiner, self._segments, self.output = joiner, segments, joiner.output
        self._held = None if rows is None else joiner.hold(rows)
        self.is_row_wise = joiner.kind != "full"

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_held": None}

    def run(self, batches: Iterable[Batch], scope: Scope, partition: int) -> Iterator[Batch]:
        with self._lock:
            if self._held is None:
                self._held = self._joiner.hold(whole(self._segments, self._joiner.held_shape, scope.batch_rows))
        return self._joiner.stream(batches, self._held, scope)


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
