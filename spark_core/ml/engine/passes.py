"""Passes over data. Each task sums what a function makes of its chunks, and the driver sums the tasks in order.

A chunk is a tuple of arrays for some thousands of rows. A stored one is a single cell of bytes in an ordinary block, so
it spills, lives on a cluster's nodes and is computed again if lost, and reading it copies nothing.
"""

from __future__ import annotations

import pickle
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import reduce
from typing import Any

import numpy as np

from spark_core._kernels.matrices import Cells, bytes_row
from spark_core.columnar import Batch, Shape
from spark_core.columnar.streams import filled, slices_of
from spark_core.errors import IllegalArgumentException
from spark_core.execution.pipeline import Output, Scope, Sink
from spark_core.planner.physical.flow import Flow
from spark_core.planner.physical.stages import Stages
from spark_core.rdd.lineage import Node
from spark_core.rdd.shuffles import Kept
from spark_core.settings import Settings
from spark_core.sql import DataFrame
from spark_core.storage import BlockWriter

from .arrays import one_blas_thread
from .columns import Input

Chunk = tuple[Any, ...]
Chunks = Iterator[Chunk]
# A chunk stays in the cache between the calls that read it, and is large enough to hide their cost.
CHUNK_BYTES = 4 << 20
MOST_CHUNK_ROWS = 1 << 15
_ALIGNMENT = 64


def add(a: Any, b: Any) -> Any:
    """Tuples add item by item."""
    return tuple(map(add, a, b)) if type(a) is tuple else a + b


def _frozen(chunk: Chunk) -> Batch:
    buffers: list[pickle.PickleBuffer] = []
    parts = [memoryview(pickle.dumps(chunk, 5, buffer_callback=buffers.append)), *[own.raw() for own in buffers]]
    places = [-(-8 * (2 * len(parts) + 1) // _ALIGNMENT) * _ALIGNMENT]
    for part in parts:
        places += [places[-1] + len(part), places[-1] - (-len(part) // _ALIGNMENT) * _ALIGNMENT]
    cell = np.empty(places[-1] + _ALIGNMENT, np.uint8)
    cell[: 8 * len(places)].view(np.int64)[:] = [len(places), *places[:-1]]
    for part, start in zip(parts, places[::2], strict=False):
        cell[start : start + len(part)] = np.frombuffer(part, np.uint8)
    return bytes_row(cell, places[-1])


def _thawed(batches: Iterable[Batch]) -> Chunks:
    for batch in batches:
        for row in range(len(batch)):
            cell = memoryview(Cells(batch, row))
            places = cell[8 : 8 * cell[:8].cast("q")[0]].cast("q")
            parts = [cell[places[at] : places[at + 1]] for at in range(0, len(places), 2)]
            yield pickle.loads(parts[0], buffers=parts[1:])


def _decoded(batches: Iterable[Batch], reads: Sequence[Callable[[Batch], Any]], most_rows: int) -> Chunks:
    for batch in filled(filter(len, batches), most_rows):
        pieces = max(-(-batch.nbytes // CHUNK_BYTES), -(-len(batch) // most_rows))
        for piece in slices_of(batch, -(-len(batch) // pieces)):
            yield tuple([read(piece.field(at)) for at, read in enumerate(reads)])


class _Pass(Sink):
    def __init__(self, reads: Sequence[Any] | None, work: Callable[..., Any], may_recut: bool) -> None:
        self._reads, self._work, self._may_recut = reads, work, may_recut

    def ignores_partitions(self, shape: Shape, settings: Settings) -> bool:
        return self._may_recut

    def consume(self, stream: Any, scope: Scope) -> Output:
        def checked(chunks: Chunks) -> Chunks:
            for chunk in chunks:
                scope.check()
                yield chunk

        most_rows = min(scope.batch_rows, MOST_CHUNK_ROWS)
        chunks = _thawed(stream) if self._reads is None else _decoded(stream, self._reads, most_rows)
        with one_blas_thread, np.errstate(all="ignore"):
            return self._work(checked(chunks), scope)


class Dataset:
    """Some columns of a DataFrame. Each pass runs the query's last stage again, until they are `stored`."""

    def __init__(self, stages: Stages, node: Node, reads: Sequence[Any] | None, may_recut: bool = True) -> None:
        self._stages, self._node, self._reads, self._may_recut = stages, node, reads, may_recut

    @classmethod
    def of(cls, df: DataFrame, *inputs: Input, keeps_partitions: bool = False) -> Dataset:
        query = df.select(*[own.column for own in inputs])._query()
        flow = Flow(query.rows())
        if query.stages.is_small(flow) and not keeps_partitions:
            flow.gather()
        return cls(query.stages, flow.node, [own.read for own in inputs], not keeps_partitions)

    @property
    def memory(self) -> int:
        return self._stages.context._settings.memory

    def _run(self, work: Callable[[Chunks, Scope], Output]) -> Any:
        return self._stages.run("fit", self._node, _Pass(self._reads, work, self._may_recut))

    def each_task(self, function: Callable[[Chunks], Any]) -> list[Any]:
        """What the function makes of each task's chunks, unless that is None."""
        stage = self._run(lambda chunks, _: Output((function(chunks),)))
        return [output.value[0] for output in stage.results() if output.value[0] is not None]

    def total(self, function: Callable[..., Any], merge: Callable[[Any, Any], Any] = add) -> Any:
        def of_task(chunks: Chunks) -> Any:
            results = (function(*chunk) for chunk in chunks)
            first = next(results, None)
            return reduce(merge, results, first)

        if not (results := self.each_task(of_task)):
            raise IllegalArgumentException("There are no rows to work on: the DataFrame is empty.")
        return reduce(merge, results)

    def stored(self, convert: Callable[[Chunks, int], Chunks] | None = None) -> Dataset:
        """`convert` is given each task's chunks and number."""

        def write(chunks: Chunks, scope: Scope) -> Output:
            writer = BlockWriter(scope)
            for chunk in convert(chunks, scope.info.partition) if convert else chunks:
                writer.write(_frozen(chunk))
            return Output(blocks=(writer.finish(),))

        return Dataset(self._stages, Node(Kept(self._run(write))), None, may_recut=False)

    def numbered(self, convert: Callable[..., Chunk] = lambda *chunk: chunk) -> Dataset:
        """Stored, with a key before each chunk's arrays that no other chunk has: a seed for what is drawn for it."""
        return self.stored(lambda chunks, task: (((task, at), *convert(*own)) for at, own in enumerate(chunks)))


class Memo(dict[Any, Any]):
    """What later passes would otherwise compute again for each chunk. It keeps to a size, and to this process."""

    def __init__(self, room: int = 0) -> None:
        self._room = room

    def __reduce__(self) -> tuple[Any, ...]:
        return Memo, ()

    def keep(self, key: Any, value: Any, nbytes: int) -> None:
        if key not in self:
            if nbytes > self._room:
                return
            self._room -= nbytes
        self[key] = value


def generator(seed: int | None, *keys: int) -> np.random.Generator:
    return np.random.default_rng([(seed or 0) % (1 << 64), *keys])
