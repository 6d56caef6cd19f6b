"""Between a DataFrame's batches and what Python holds: an RDD's rows, and Arrow's batches."""

from collections.abc import Iterator
from typing import cast

from spark_core.columnar import Batch, Shape, unpack, zip_batches
from spark_core.columnar.streams import Chunk, Stream, batches_of, filled
from spark_core.datatypes import StructType
from spark_core.datatypes.python_shapes import as_python_shape, from_python_shape, python_shape
from spark_core.datatypes.python_values import from_rows, to_rows
from spark_core.datatypes.shapes import shape_for
from spark_core.settings import Settings

from ..pipeline import Operator, Output, Scope
from ..results import RESULT, Collect


class AsRows(Operator):
    is_row_wise = True

    def __init__(self, schema: StructType) -> None:
        self._schema = schema

    def shape(self, given: Shape, settings: Settings) -> Shape | None:
        return python_shape(given, self._schema)

    def apply(self, stream: Stream, scope: Scope, partition: int) -> Iterator[Chunk]:
        for batch in filter(len, cast("Iterator[Batch]", stream)):
            yield as_python_shape(batch, self._schema) or iter(to_rows(batch, self._schema))


class FromRows(Operator):
    """With `are_values`, each is the value of the one column. Without `verify`, what does not fit is null."""

    is_row_wise = True

    def __init__(self, schema: StructType, are_values: bool, verify: bool) -> None:
        self._schema, self._are_values, self._verify, self.output = schema, are_values, verify, shape_for(schema)

    def shape(self, given: Shape, settings: Settings) -> Shape | None:
        return self.output

    def apply(self, stream: Stream, scope: Scope, partition: int) -> Iterator[Chunk]:
        for batch in batches_of(stream, scope.batch_rows):
            rows = zip_batches([batch]) if self._are_values else batch
            yield from_python_shape(rows, self._schema) or from_rows(unpack(rows), self._schema, self._verify)


class CollectArrow(Collect):
    """Gives a list of pyarrow's record batches."""

    def __init__(self, schema: StructType) -> None:
        self._schema = schema

    def consume(self, stream: Stream, scope: Scope) -> Output:
        from spark_core.datatypes.arrow_values import to_arrow_batches

        parts, size = [], 0
        for part in to_arrow_batches(filled(cast("Iterator[Batch]", stream), scope.batch_rows), self._schema):
            scope.require_room(size := size + part.get_total_buffer_size(), RESULT)
            parts.append(part)
        return Output(parts)
