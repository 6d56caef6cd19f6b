"""A table whose rows are at hand: `VALUES`, and what `createDataFrame` is given."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from spark_core._kernels.records import count_nulls, int_limits
from spark_core.columnar import Batch, Kind, Shape, widen
from spark_core.columnar.streams import slices_of
from spark_core.datatypes import StructType
from spark_core.datatypes.shapes import present, shape_for, zip_columns
from spark_core.execution.pipeline import Scope, Source
from spark_core.settings import Settings

from .tables import Bounds, Facts, Predicate, Table


class MemoryTable(Table):
    """Each field of each batch may be optional or not. Rows are dealt to partitions as `parallelize` deals them."""

    label = "rows in memory"

    def __init__(self, schema: StructType, batches: Sequence[Batch], partitions: int, run: int = 1) -> None:
        """So many rows in a `run` stay together."""
        self.schema, self.partitions, self._run = schema, partitions, run
        self.batches = [batch for batch in batches if len(batch)]
        self.rows = sum(map(len, self.batches))
        self.nbytes = sum(batch.nbytes for batch in self.batches)
        self._facts: dict[int, Facts] = {}

    def facts(self, column: int) -> Facts:
        if column not in self._facts:
            parts = [batch.field(column) for batch in self.batches]
            is_int = shape_for(self.schema.fields[column].dataType).kind == Kind.INT
            limits = [limit for part in parts for limit in int_limits(part) or ()] if is_int else []
            self._facts[column] = Facts(
                any(map(count_nulls, parts)), min(limits, default=None), max(limits, default=None)
            )
        return self._facts[column]

    def scan(
        self, columns: Sequence[int], predicates: Sequence[Predicate], bounds: Sequence[Bounds], slots: int
    ) -> list[Source]:
        shape, count = self.shape_of(columns), self.partitions
        batches = [_projected(batch, columns, shape) for batch in self.batches]
        rows = int(self.rows)
        row_bytes = self.nbytes / max(rows * len(self.schema), 1) * len(columns)
        runs = -(-rows // self._run)
        edges = [runs * partition // count * self._run for partition in range(count + 1)]
        return [Batches(_between(batches, *edges[n : n + 2]), shape, row_bytes) for n in range(count)]


def _projected(batch: Batch, columns: Sequence[int], shape: Shape) -> Batch:
    if batch.shape is shape and list(columns) == list(range(len(columns))):
        return batch
    fields = zip(map(batch.field, columns), shape.children, strict=True)
    return zip_columns(
        [widen(field if wanted.kind == Kind.OPTIONAL else present(field), wanted) for field, wanted in fields],
        len(batch),
    )


def _between(batches: list[Batch], start: int, end: int) -> list[Batch]:
    found = []
    for batch in batches:
        if max(start, 0) < min(end, len(batch)):
            found.append(batch if start <= 0 and end >= len(batch) else batch.slice(start, end))
        start, end = start - len(batch), end - len(batch)
    return found


class Batches(Source):
    can_be_cut = True

    def __init__(self, batches: list[Batch], shape: Shape, row_bytes: float) -> None:
        self.batches, self.batch_shape, self.row_bytes = batches, shape, row_bytes
        self.rows = sum(map(len, batches))
        self.nbytes = int(self.rows * max(row_bytes, 1))

    def shape(self, settings: Settings) -> Shape:
        return self.batch_shape

    def peek(self, settings: Settings) -> Batch | None:
        return self.batches[0] if self.batches else None

    def cut(self, start: float, end: float) -> Batches:
        batches = _between(self.batches, round(start * self.rows), round(end * self.rows))
        return Batches(batches, self.batch_shape, self.row_bytes)

    def read(self, scope: Scope) -> Iterator[Batch]:
        for batch in self.batches:
            for piece in slices_of(batch, scope.batch_rows):
                scope.check()
                yield piece
