"""Rows to and from pandas' frames, by way of Arrow. Importing this imports pandas and pyarrow."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from spark_core.columnar import Batch
from spark_core.errors import PySparkTypeError, PySparkValueError

from .arrow_values import from_arrow_column, from_arrow_type, to_arrow_type
from .inference import infer_schema
from .python_values import from_values
from .shapes import zip_columns
from .types import (
    LONG,
    TIMESTAMP,
    ArrayType,
    DataType,
    MapType,
    StructField,
    StructType,
    UserDefinedType,
    VariantType,
)

_BATCH_ROWS = 65536
_Conversion = Callable[[Any], Any]


def to_pandas(table: Any, schema: StructType, time_zone: str) -> Any:
    """Integers with nulls are floats, and timestamps are naive, in `time_zone`."""
    columns = [to_series(array, field.dataType, time_zone) for array, field in zip(table, schema.fields, strict=True)]
    frame = pd.DataFrame(dict(enumerate(columns)), index=pd.RangeIndex(table.num_rows), copy=False)
    frame.columns = schema.names
    return frame


def to_series(array: Any, kind: DataType, time_zone: str) -> Any:
    series = array.to_pandas(date_as_object=True)
    if kind is TIMESTAMP:
        return series.dt.tz_convert(time_zone).dt.tz_localize(None)
    if convert := _conversion(kind, time_zone):
        return pd.Series(_objects(convert, series.to_numpy(object)), dtype=object)
    # pyarrow lends its own memory where it can, and that is read-only.
    return series.copy() if isinstance(series.dtype, np.dtype) and array.num_chunks == 1 else series


def _objects(convert: _Conversion, values: Sequence[Any]) -> Any:
    return np.fromiter((None if value is None else convert(value) for value in values), object, len(values))


def _conversion(kind: DataType, time_zone: str) -> _Conversion | None:
    """From a nested value as pyarrow gives it, to what PySpark does. None if they are the same."""

    def or_same(part: DataType) -> _Conversion:
        convert = _conversion(part, time_zone)
        return lambda value: value if value is None or convert is None else convert(value)

    def local(value: Any) -> Any:
        stamp = pd.Timestamp(value)
        return (stamp if stamp.tzinfo else stamp.tz_localize("UTC")).tz_convert(time_zone).tz_localize(None)

    if kind is TIMESTAMP:
        return local
    if isinstance(kind, ArrayType):
        item = _conversion(kind.elementType, time_zone)
        return item and (lambda items: _objects(item, items))
    if isinstance(kind, MapType):
        key, value = or_same(kind.keyType), or_same(kind.valueType)
        return lambda pairs: {key(k): value(v) for k, v in pairs}
    if isinstance(kind, StructType) and any(_conversion(field.dataType, time_zone) for field in kind.fields):
        fields = {field.name: or_same(field.dataType) for field in kind.fields}
        return lambda row: {name: convert(row[name]) for name, convert in fields.items()}
    if isinstance(kind, UserDefinedType):
        stored = or_same(kind.sqlType())
        return lambda value: kind.deserialize(_as_collected(stored(value), kind.sqlType()))
    return kind.fromInternal if isinstance(kind, VariantType) else None


def _as_collected(value: Any, kind: DataType) -> Any:
    if isinstance(kind, StructType) and value is not None:
        from .row import named_row

        return named_row(kind.names, tuple([_as_collected(value[f.name], f.dataType) for f in kind.fields]))
    return value.tolist() if isinstance(value, np.ndarray) else value


def from_pandas(
    frame: Any, schema: StructType | Sequence[str] | None, time_zone: str
) -> tuple[StructType, list[Batch]]:
    """Columns are matched to a schema or to names by position. NaN is null, and the index is left out."""
    names = schema.names if isinstance(schema, StructType) else schema or [str(name) for name in frame.columns]
    if len(names) != len(frame.columns):
        raise PySparkValueError(
            f"The schema has {len(names)} fields, and the frame {len(frame.columns)} columns.", "AXIS_LENGTH_MISMATCH"
        )
    if not isinstance(schema, StructType) and not len(frame):
        raise PySparkValueError("There are no rows to infer a schema from. Give one.", "CANNOT_INFER_EMPTY_SCHEMA")
    fields, columns = [], []
    for position, (_, series) in enumerate(frame.items()):
        field = schema.fields[position] if isinstance(schema, StructType) else None
        kind, column = from_series(series, field and field.dataType, time_zone, names[position])
        fields.append(field or StructField(names[position], kind))
        if field and not field.nullable and series.isna().any():
            raise PySparkValueError(f"The field {field.name} may not be null.", "FIELD_NOT_NULLABLE_WITH_NAME")
        columns.append(column)
    whole = zip_columns(columns, len(frame))
    return StructType(fields), [whole.slice(start, start + _BATCH_ROWS) for start in range(0, len(frame), _BATCH_ROWS)]


def from_series(series: Any, kind: DataType | None, time_zone: str, name: str = "value") -> tuple[DataType, Batch]:
    """A column, optional or not, and its type. What Arrow cannot convert is taken as Python values."""
    try:
        is_guided = series.dtype == object and isinstance(kind, ArrayType | MapType | StructType)
        array = pa.array(series, to_arrow_type(kind) if kind is not None and is_guided else None, from_pandas=True)
        if kind is None:
            kind = LONG if pa.types.is_unsigned_integer(array.type) else from_arrow_type(array.type)
        return kind, from_arrow_column(array, kind, time_zone)
    except (pa.ArrowException, PySparkTypeError, OverflowError):
        values = series.astype(object).where(series.notna(), None).tolist()
    if kind is None:
        kind = infer_schema([(value,) for value in values], [name]).fields[0].dataType
    return kind, from_values(values, kind)
