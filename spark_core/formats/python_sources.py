"""Runs the readers and writers of data sources that users write in Python."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import chain, islice
from typing import Any

from spark_core.columnar import Batch, Shape, widen
from spark_core.datatypes import StructType
from spark_core.datatypes.python_values import from_rows, to_rows
from spark_core.datatypes.shapes import shape_for, zip_columns
from spark_core.execution.closures import Frozen
from spark_core.execution.pipeline import Output, Scope, Sink, Source
from spark_core.planner.queries import Query
from spark_core.sources.tables import Bounds, Predicate, Table

_ROWS_AT_A_TIME = 4096
_GUESSED_ROWS = 1_000_000


class _Read:
    def __init__(self, reader: Any, partition: Any) -> None:
        self.reader, self.partition = reader, partition

    def functions(self) -> tuple[Any, ...]:
        return (self.reader.read,)


class _Partition(Source):
    nbytes = 1 << 30  # unknown, and surely worth a task

    def __init__(self, read: Frozen, schema: StructType, columns: Sequence[int]) -> None:
        self._read, self._schema, self._columns = read, schema, columns

    def _batches(self, rows: Iterator[Any], shape: Shape, batch_rows: int) -> Iterator[Batch]:
        for first in rows:
            if hasattr(first, "num_rows"):
                import pyarrow as pa

                from spark_core.datatypes.arrow_values import from_arrow_table

                yield from (widen(own, shape) for own in from_arrow_table(pa.table(first), self._schema))
            else:
                yield from_rows(chain([first], islice(rows, min(_ROWS_AT_A_TIME, batch_rows) - 1)), self._schema)

    def read(self, scope: Scope) -> Iterator[Batch]:
        scope.require_worker()
        (own,) = scope.thaw(self._read)
        for batch in self._batches(iter(own.reader.read(own.partition)), shape_for(self._schema), scope.batch_rows):
            yield zip_columns(list(map(batch.field, self._columns)), len(batch))


class PythonTable(Table):
    rows = nbytes = _GUESSED_ROWS

    def __init__(self, source: Any, schema: StructType) -> None:
        self._source, self.schema, self.label = source, schema, f"data source {source.name()}"

    def scan(
        self, columns: Sequence[int], predicates: Sequence[Predicate], bounds: Sequence[Bounds], slots: int
    ) -> list[Source]:
        reader = self._source.reader(self.schema)
        return [_Partition(Frozen(_Read(reader, own)), self.schema, columns) for own in reader.partitions() or [None]]


class _Write(Sink):
    def __init__(self, writer: Any, schema: StructType, takes_arrow: bool) -> None:
        self._writer, self._schema, self._takes_arrow = writer, schema, takes_arrow

    def _given(self, batch: Batch) -> list[Any]:
        if not self._takes_arrow:
            return to_rows(batch, self._schema)
        from spark_core.datatypes.arrow_values import to_arrow_table

        return to_arrow_table([batch], self._schema).to_batches()

    def consume(self, stream: Any, scope: Scope) -> Output:
        scope.require_worker()
        return Output((self._writer.write(chain.from_iterable(map(self._given, stream))),))


def write_with(writer: Any, query: Query, takes_arrow: bool) -> None:
    node = query.rows().node
    stage = query.stages.new("write", node, _Write(writer, query.relation.schema, takes_arrow))
    try:
        query.stages.context._run(stage)
    except BaseException:
        writer.abort([stage.outputs[own].value[0] if own in stage.outputs else None for own in range(node.partitions)])
        raise
    writer.commit([output.value[0] for output in stage.results()])
