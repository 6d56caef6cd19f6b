"""Arrow tables that a library has read, as a reader's batches."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any

import pyarrow as pa

from spark_core.columnar import Batch, optional, struct_of, widen, zeros
from spark_core.datatypes import StructType
from spark_core.datatypes.arrow_values import from_arrow_table
from spark_core.datatypes.shapes import shape_for
from spark_core.errors import PySparkTypeError
from spark_core.execution.pipeline import Scope

from .characters import unreadable


def columns_of(
    table: Any, sources: Sequence[str | None], schema: StructType, zone: str, path: str, scope: Scope
) -> Iterator[Batch]:
    """`sources` names the table's column for each of the schema's, or None where it has none."""
    shape = struct_of(tuple([optional(shape_for(own.dataType)) for own in schema.fields]))
    for start in range(0, len(table), scope.batch_rows):
        some = table.slice(start, scope.batch_rows)
        if not sources:
            yield zeros(shape, len(some))
            continue
        columns = pa.table([some[own] if own else pa.nulls(len(some)) for own in sources], schema.names)
        try:
            yield from (widen(batch, shape) for batch in from_arrow_table(columns, schema, zone))
        except PySparkTypeError as error:
            raise unreadable(path, str(error)) from None
