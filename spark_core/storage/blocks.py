"""Blocks hold everything at rest: shuffle output, cached partitions, parallelized data and operators' spills."""

from __future__ import annotations

import sys
import threading
from collections.abc import Callable, Iterator
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple

from spark_core._kernels.runs import Runs
from spark_core.columnar import Batch, Indices, Kind, Shape
from spark_core.columnar.streams import filled, rows_that_fill_a_batch, with_fields

from .frames import BlockLost, Frames, RemoteFile

if TYPE_CHECKING:
    from .store import BlockStore
    from .workspace import Workspace

# Up to this size rows travel inside a message; a file would cost more than the copy.
MESSAGE_BYTES = 128 * 1024
FRAME_ROWS = 65536


# Gives some fields of a window's rows at these positions, or of all.
Pick = Callable[[tuple[int, ...], Indices | None], Batch]


def _picked(rows: Batch, fields: tuple[int, ...], positions: Indices | None) -> Batch:
    return with_fields(rows, fields) if positions is None else with_fields(rows, fields).take(positions)


def _kinds_in(shape: Shape) -> list[Kind]:
    return [shape.kind, *[kind for child in shape.children for kind in _kinds_in(child)]]


class Block:
    """Immutable rows of one shape, sorted by bucket. They are in memory, in frames, or both; readers cannot tell."""

    def __init__(self, shape: Shape, buckets: int, rows: int, nbytes: int, content: Runs | Frames) -> None:
        self.shape, self.buckets, self.rows, self.nbytes = shape, buckets, rows, nbytes
        self._runs = content if isinstance(content, Runs) else None
        self._frames = content if isinstance(content, Frames) else None
        self._lock = threading.Lock()
        self.origin: tuple[int, int] | None = None
        self.store: BlockStore | None = None

    def _content(self) -> Runs | Frames:
        content = self._runs or self._frames
        assert content is not None
        return content

    @property
    def frames(self) -> Frames | None:
        return self._frames

    @property
    def node(self) -> str | None:
        """On the driver of a cluster, the node that holds it."""
        return self._frames.place.node if self._frames and isinstance(self._frames.place, RemoteFile) else None

    @property
    def is_lost(self) -> bool:
        return bool(self._frames and isinstance(self._frames.place, RemoteFile) and self._frames.place.is_lost)

    def row_counts(self, low: int, high: int) -> list[int]:
        return self._content().row_counts(low, high)

    def filled_buckets(self) -> list[int]:
        return self._content().filled_buckets()

    def rows_in_a_batch(self, limit: int, fields: tuple[int, ...] | None = None) -> int:
        """Joining stored batches copies their cells and their lists' items, but not their text."""
        whole = rows_that_fill_a_batch(self.rows, self.nbytes // 4, limit)
        if fields is None:
            return whole
        shapes = [self.shape.children[own] for own in fields]
        kinds = {kind for shape in shapes for kind in _kinds_in(shape)}
        if Kind.LIST in kinds:
            return whole
        by_cells = rows_that_fill_a_batch(1, 8 * sum(shape.width for shape in shapes), limit)
        return max(whole, min(by_cells, 4 * whole) if kinds & {Kind.STR, Kind.BYTES, Kind.OBJECT} else by_cells)

    def read(self, low: int, high: int, batch_rows: int, start: int = 0, end: int = sys.maxsize) -> Iterator[Batch]:
        """The rows `start:end` of these buckets."""
        content, batch_rows, wanted = self._content(), self.rows_in_a_batch(batch_rows), end - start
        if isinstance(content, Runs):
            batches = content.read(low, high, batch_rows, start)
        else:
            batches = filled(content.read(self.shape, low, high, start), batch_rows)
        try:
            for batch in batches if wanted else ():
                yield batch if len(batch) <= wanted else batch.slice(0, wanted)
                if (wanted := wanted - len(batch)) <= 0:
                    break
        except BlockLost as error:
            error.origin = self.origin
            raise

    def windows(self, start: int, end: int, rows: int) -> Iterator[Pick]:
        """Cuts up the rows `start:end` of a block of structs in one bucket."""
        if runs := self._runs:
            return (partial(runs.pick, first, min(first + rows, end)) for first in range(start, end, rows))
        return (partial(_picked, batch) for batch in self.read(0, 1, rows, start, end))

    def _by_bucket(self, low: int, high: int) -> Iterator[tuple[int, Batch]]:
        buckets = self.filled_buckets() if high - low == self.buckets else range(low, high)
        return ((bucket, batch) for bucket in buckets for batch in self.read(bucket, bucket + 1, FRAME_ROWS))

    def write(self, path: str, compress: bool) -> Frames:
        with self._lock:
            if self._frames is None:
                self._frames = Frames.in_file(path, self._by_bucket(0, self.buckets), compress)
            return self._frames

    def spill(self, path: str) -> None:
        self.write(path, compress=True)
        self._runs = None

    def handle(self, low: int, high: int) -> Block:
        """A picklable block with these buckets, for another process. It does not own its file."""
        frames = self._frames
        if frames is None and sum(self.row_counts(low, high)) * self.nbytes <= MESSAGE_BYTES * self.rows:
            frames = Frames.in_message(self._by_bucket(low, high))
        elif frames is None:
            assert self.store is not None
            frames = self.write(self.store.scratch.new_path("block"), compress=False)
        return self.with_frames(Frames(frames.place, frames.between(low, high)))

    def with_frames(self, frames: Frames) -> Block:
        block = Block(self.shape, self.buckets, self.rows, self.nbytes, frames)
        block.origin = self.origin
        return block

    def __reduce__(self) -> tuple[Any, ...]:
        if self._runs is not None:
            return self.handle(0, self.buckets).__reduce__()
        return Block, (self.shape, self.buckets, self.rows, self.nbytes, self._frames), {"origin": self.origin}

    def give_away(self) -> None:
        """Leaves the file, if there is one, to the process that calls `adopt` on its copy."""
        if self._frames:
            self._frames.disown()

    def adopt(self, origin: tuple[int, int]) -> None:
        self.origin = origin
        if self._frames:
            self._frames.own()


class Segment(NamedTuple):
    """Some buckets of a block. `tag` is the reader's own label, and stays on if the rows are split further."""

    block: Block
    low: int = 0
    high: int = 1
    tag: Any = None

    @property
    def rows(self) -> int:
        return sum(self.block.row_counts(self.low, self.high))

    @property
    def nbytes(self) -> int:
        return self.rows * self.block.nbytes // self.block.rows

    def read(self, batch_rows: int) -> Iterator[Batch]:
        return self.block.read(self.low, self.high, batch_rows)

    def only_buckets(self, low: int, high: int) -> Segment:
        """For a reader of some of its buckets, counted from its first. A block on a node leaves the others out."""
        return self._replace(block=self.block.handle(self.low + low, self.low + high)) if self.block.node else self

    def only_rows(self, start: int, end: int) -> Segment:
        frames = self.block.frames
        if not (frames and self.block.node):
            return self
        return self._replace(block=self.block.with_frames(frames.only_rows(self.low, self.high, start, end)))

    def __reduce__(self) -> tuple[Any, ...]:
        return Segment, (self.block.handle(self.low, self.high), self.low, self.high, self.tag)


class BlockWriter:
    """Copies batches into blocks. Where a block ends depends on the rows alone, never on what else is in memory."""

    def __init__(self, workspace: Workspace, buckets: int = 1) -> None:
        self._store, self._buckets, self._limit = workspace.store, buckets, workspace.budget.block_bytes
        self._runs: Runs | None = None
        self._rows = 0
        self._blocks: list[Block] = []

    def write(self, batch: Batch, buckets: Indices | None = None) -> None:
        if self._runs is None or self._runs.shape is not batch.shape or self._runs.held_bytes >= self._limit:
            self._seal()
            self._runs = Runs(batch.shape, self._buckets)
        self._runs.add(batch, buckets if self._buckets > 1 else None)
        self._rows += len(batch)

    def _seal(self) -> None:
        runs, rows = self._runs, self._rows
        self._runs, self._rows = None, 0
        if runs is not None and rows:
            self._blocks.append(Block(runs.shape, self._buckets, rows, runs.nbytes, runs))
            self._store.keep(self._blocks[-1], runs.held_bytes)

    def finish(self) -> list[Block]:
        self._seal()
        return self._blocks
