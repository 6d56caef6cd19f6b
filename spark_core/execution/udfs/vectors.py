"""The two ways in which functions take whole columns: as pandas' objects and as Arrow's. Tasks alone import them."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Any

from spark_core import datatypes as t
from spark_core.columnar import Batch, optional, widen
from spark_core.datatypes.shapes import shape_for, zip_columns
from spark_core.errors import PySparkException

from .results import misfit


def _arrow(column: Batch, kind: t.DataType) -> Any:
    from spark_core.datatypes.arrow_types import to_arrow_type
    from spark_core.datatypes.arrow_values import to_arrow_column

    return to_arrow_column(column, to_arrow_type(kind))


def _edges(lists: Any) -> Iterator[tuple[int, int]]:
    return pairwise(lists.offsets.to_pylist())


class Vectors:
    """`name` is the function's, for errors. The columns that it gives back are optional."""

    def __init__(self, name: str, zone: str) -> None:
        self.name, self.zone = name, zone

    def __setstate__(self, state: dict[str, Any]) -> None:
        import pyarrow.compute  # noqa: F401  (PySpark's workers have it, so functions say `pa.compute` with no import)

        vars(self).update(state)

    def argument(self, array: Any, kind: t.DataType, name: str) -> Any:
        raise NotImplementedError

    def table(self, rows: Batch, schema: t.StructType) -> Any:
        raise NotImplementedError

    def groups(self, lists: Batch, schema: t.StructType) -> Iterator[Any]:
        """A table of each list's rows."""
        raise NotImplementedError

    def _column(self, value: Any, kind: t.DataType) -> Batch:
        raise NotImplementedError

    def _fields(self, table: Any, schema: t.StructType, is_exact: bool) -> tuple[list[Any], int]:
        raise NotImplementedError

    def arrays(self, rows: Batch, schema: t.StructType) -> list[Any]:
        return [_arrow(rows.field(position), field.dataType) for position, field in enumerate(schema.fields)]

    def arguments(self, arrays: Sequence[Any], schema: t.StructType) -> list[Any]:
        return [self.argument(array, own.dataType, own.name) for array, own in zip(arrays, schema.fields, strict=True)]

    def column(self, value: Any, kind: t.DataType) -> Batch:
        try:
            return widen(self._column(value, kind), optional(shape_for(kind)))
        except PySparkException as error:
            raise (error if error.getCondition() == "PYTHON_EXCEPTION" else misfit(self.name, kind, error)) from None

    def rows(self, table: Any, schema: t.StructType, is_exact: bool = True) -> Batch:
        """With `is_exact`, the table may have no column that the schema lacks."""
        fields, length = self._fields(table, schema, is_exact)
        return zip_columns([self.column(own, f.dataType) for own, f in zip(fields, schema.fields, strict=True)], length)

    def _check(self, value: Any, kind: t.DataType, *classes: type) -> None:
        if not isinstance(value, classes):
            wanted = f"{classes[0].__module__.partition('.')[0]}.{classes[0].__name__}"
            raise misfit(self.name, kind, f"It is a {type(value).__name__}, not a {wanted}.")

    def _positions(self, names: Sequence[Any], schema: t.StructType, is_exact: bool) -> Sequence[int]:
        """Columns are matched by name if they have names, and otherwise by position."""
        wanted = schema.names
        if list(names) == wanted or (not any(isinstance(own, str) for own in names) and len(names) == len(wanted)):
            return range(len(wanted))
        missing, extra = [own for own in wanted if own not in names], [own for own in names if own not in wanted]
        if missing or (extra and is_exact):
            raise misfit(self.name, schema, f"It lacks the columns {missing}, and has {extra} besides.")
        return [names.index(own) for own in wanted]


class ArrowVectors(Vectors):
    def argument(self, array: Any, kind: t.DataType, name: str) -> Any:
        import pyarrow as pa

        return array.cast(pa.timestamp("us", self.zone)) if kind is t.TIMESTAMP else array

    def _batch(self, struct: Any, schema: t.StructType) -> Any:
        import pyarrow as pa

        if not any(own.dataType is t.TIMESTAMP for own in schema.fields):
            return pa.RecordBatch.from_struct_array(struct)
        return pa.RecordBatch.from_arrays(self.arguments(struct.flatten(), schema), schema.names)

    def table(self, rows: Batch, schema: t.StructType) -> Any:
        return self._batch(_arrow(rows, schema), schema)

    def groups(self, lists: Batch, schema: t.StructType) -> Iterator[Any]:
        import pyarrow as pa

        arrow = _arrow(lists, t.ArrayType(schema))
        whole = pa.Table.from_batches([self._batch(arrow.values, schema)])
        return (whole.slice(start, stop - start) for start, stop in _edges(arrow))

    def _column(self, value: Any, kind: t.DataType) -> Batch:
        import pyarrow as pa

        from spark_core.datatypes.arrow_values import from_arrow_column

        self._check(value, kind, pa.Array, pa.ChunkedArray)
        return from_arrow_column(value, kind, self.zone)

    def _fields(self, table: Any, schema: t.StructType, is_exact: bool) -> tuple[list[Any], int]:
        import pyarrow as pa

        self._check(table, schema, pa.Table, pa.RecordBatch)
        if not table.num_columns and not table.num_rows:
            return [pa.nulls(0)] * len(schema.fields), 0
        names = table.schema.names
        if not is_exact and len(names) == len(schema.fields):
            return table.columns, table.num_rows
        return [table.column(position) for position in self._positions(names, schema, is_exact)], table.num_rows


class PandasVectors(Vectors):
    def _series(self, array: Any, kind: t.DataType) -> Any:
        import pyarrow as pa

        from spark_core.datatypes.pandas_values import to_series

        return to_series(pa.chunked_array([array]), kind, self.zone)

    def _frame(self, struct: Any, schema: t.StructType) -> Any:
        import pandas as pd

        columns = [
            self._series(array, own.dataType) for array, own in zip(struct.flatten(), schema.fields, strict=True)
        ]
        frame = pd.DataFrame(dict(enumerate(columns)), index=pd.RangeIndex(len(struct)), copy=False)
        frame.columns = schema.names
        return frame

    def argument(self, array: Any, kind: t.DataType, name: str) -> Any:
        if isinstance(kind, t.StructType):
            return self._frame(array, kind)
        series = self._series(array, kind)
        series.name = name
        return series

    def table(self, rows: Batch, schema: t.StructType) -> Any:
        return self._frame(_arrow(rows, schema), schema)

    def groups(self, lists: Batch, schema: t.StructType) -> Iterator[Any]:
        import pandas as pd

        arrow = _arrow(lists, t.ArrayType(schema))
        whole, arrays = self._frame(arrow.values, schema), arrow.values.flatten()
        # A null changes the dtype of these, but only in the groups that have one.
        unsteady = [
            (position, own.dataType)
            for position, own in enumerate(schema.fields)
            if arrays[position].null_count and isinstance(own.dataType, t.IntegralType | t.BooleanType)
        ]
        for start, stop in _edges(arrow):
            frame = whole[start:stop].copy()
            frame.index = pd.RangeIndex(stop - start)
            for position, kind in unsteady:
                frame.isetitem(position, self._series(arrays[position][start:stop], kind))
            yield frame

    def _column(self, value: Any, kind: t.DataType) -> Batch:
        import pandas as pd

        from spark_core.datatypes.pandas_values import from_series

        if isinstance(kind, t.StructType) and isinstance(value, pd.DataFrame):
            return self.rows(value, kind)
        self._check(value, kind, pd.Series)
        return from_series(value, kind, self.zone)[1]

    def _fields(self, table: Any, schema: t.StructType, is_exact: bool) -> tuple[list[Any], int]:
        import pandas as pd

        self._check(table, schema, pd.DataFrame)
        if table.shape == (0, 0):
            return [pd.Series([], dtype=object)] * len(schema.fields), 0
        columns = [series for _, series in table.items()]
        return [columns[position] for position in self._positions(list(table.columns), schema, is_exact)], len(table)
