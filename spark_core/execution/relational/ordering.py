"""Sorting within a task, and the sinks that cut rows into visible partitions. Rows are (key, value) pairs."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import Any

from spark_core._kernels.hashing import dealt_buckets, key_buckets
from spark_core._kernels.sorting import rows_beyond, sort_order
from spark_core._kernels.table import KeyTable
from spark_core.columnar import Arena, Batch, Shape, concat
from spark_core.columnar.streams import filled
from spark_core.settings import Settings
from spark_core.shuffle.dealing import first_dealt
from spark_core.shuffle.keyed import BUCKETS, read_all
from spark_core.shuffle.ranges import sorted_values
from spark_core.storage import BlockWriter, Segment

from ..pipeline import Output, Scope, Sink
from .steps import Step


class SortPartition(Step):
    """While keys are few, as those of a partitioned write are, each gets a bucket and only the keys are sorted."""

    is_row_wise = False

    def __init__(self, pairs: Shape) -> None:
        self._keys, self.output = pairs.children

    def run(self, batches: Iterable[Batch], scope: Scope, partition: int) -> Iterator[Batch]:
        table, by_key, rest = KeyTable(self._keys), BlockWriter(scope, BUCKETS), BlockWriter(scope)
        is_few = True
        for batch in filled(batches, scope.batch_rows):
            is_few = is_few and (len(table) > 0 or len(batch) >= scope.batch_rows // 8)
            ids = table.ids(batch.field(0), True) if is_few else None
            is_few = is_few and len(table) <= BUCKETS
            (by_key if is_few else rest).write(batch, ids)
        blocks = by_key.finish()
        if is_few:
            for bucket in sort_order(table.keys(), False).to_list():
                segments = [Segment(block, bucket, bucket + 1) for block in blocks]
                yield from (batch.field(1) for batch in read_all(segments, scope))
        else:
            yield from sorted_values([Segment(own, 0, own.buckets) for own in blocks + rest.finish()], False, scope)


class Lowest(Step):
    """The `count` pairs with the lowest keys, in order; of equal ones, the first. Any cut of the rows will do."""

    def __init__(self, count: int, pairs: Shape) -> None:
        self._count, self.output = count, pairs

    def _best(self, batches: list[Batch]) -> Batch:
        rows = concat(batches)
        return rows.take(sort_order(rows.field(0), False).head(self._count)).copy(Arena(lasting=True))

    def run(self, batches: Iterable[Batch], scope: Scope, partition: int) -> Iterator[Batch]:
        waiting: list[Batch] = []
        bound, rows = None, 0
        for batch in batches:
            better = batch if bound is None else batch.take(rows_beyond(batch.field(0), bound, False))
            if len(better):
                waiting.append(better if len(better) == len(batch) else better.copy(Arena(lasting=True)))
                rows += len(better)
            if rows >= 2 * self._count:
                waiting, rows = [self._best(waiting)], self._count
                bound = waiting[0].field(0).slice(rows - 1, rows)
        if waiting:
            yield self._best(waiting)


class Scatter(Sink):
    """Writes each value to the partition that its key, a number, names; or without keys, to the partitions in turn."""

    def __init__(self, partitions: int) -> None:
        self._partitions = partitions

    def ignores_partitions(self, shape: Shape, settings: Settings) -> bool:
        return bool(shape.children and shape.children[0].width)

    def consume(self, stream: Any, scope: Scope) -> Output:
        writer, rows = BlockWriter(scope, self._partitions), first_dealt(scope.info.partition, self._partitions)
        for batch in filled(stream, scope.batch_rows):
            keys = batch.field(0)
            if keys.shape.width:
                writer.write(batch.field(1), key_buckets(keys, self._partitions, 1, chosen=keys))
            else:
                writer.write(batch.field(1), dealt_buckets(rows, len(batch), 1, 0, self._partitions))
            rows += len(batch)
        return Output(blocks=(writer.finish(),))
