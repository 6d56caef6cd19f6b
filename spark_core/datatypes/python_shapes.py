"""Between a DataFrame's batches and an RDD's, where both hold the same columns and no Python value need be made."""

import time

from spark_core._kernels.records import count_nulls, int_limits
from spark_core.columnar import Batch, Kind, Shape, list_of, optional, scalar, struct_of, widen, zip_batches

from .shapes import present, shape_for
from .types import (
    BYTE,
    FLOAT,
    INTEGER,
    LONG,
    SHORT,
    TIMESTAMP,
    ArrayType,
    BinaryType,
    BooleanType,
    CharType,
    DataType,
    DateType,
    DayTimeIntervalType,
    DoubleType,
    FloatType,
    NullType,
    Row,
    StringType,
    StructType,
    TimestampNTZType,
    VarcharType,
)

INTEGER_BITS: dict[DataType, int] = {BYTE: 8, SHORT: 16, INTEGER: 32, LONG: 64}

_KINDS: dict[type, Kind] = {
    NullType: Kind.BOOL,
    BooleanType: Kind.BOOL,
    FloatType: Kind.FLOAT,
    DoubleType: Kind.FLOAT,
    StringType: Kind.STR,
    CharType: Kind.STR,
    VarcharType: Kind.STR,
    BinaryType: Kind.BYTES,
    DateType: Kind.DATE,
    TimestampNTZType: Kind.DATETIME,
    DayTimeIntervalType: Kind.TIMEDELTA,
} | dict.fromkeys(map(type, INTEGER_BITS), Kind.INT)
_DAY_MICROS = 86_400_000_000
_PYTHON_DAYS = range(-719162, 2932897)  # the years 1 to 9999
_PYTHON_RANGES: dict[Kind | None, range] = {
    Kind.DATE: _PYTHON_DAYS,
    Kind.DATETIME: range(_PYTHON_DAYS.start * _DAY_MICROS, _PYTHON_DAYS.stop * _DAY_MICROS),
}


def python_kind(kind: DataType) -> Kind | None:
    """The kind of column whose Python values are this type's, if its stored values are that column as they are."""
    if kind is TIMESTAMP:
        return Kind.DATETIME if time.tzname == ("UTC", "UTC") and not time.timezone else None
    return _KINDS.get(type(kind))


def python_shape(shape: Shape, kind: DataType) -> Shape | None:
    """What `as_python_shape` makes of a batch of this shape, unless it has dates that Python lacks."""
    if shape.kind == Kind.OPTIONAL:
        inner = python_shape(shape.children[0], kind)
        return inner and optional(inner)
    if isinstance(kind, ArrayType):
        item = python_shape(shape.children[0], kind.elementType)
        return item and list_of(item)
    if isinstance(kind, StructType) and kind.fields:
        pairs = zip(shape.children, kind.fields, strict=True)
        fields = [found for child, field in pairs if (found := python_shape(child, field.dataType))]
        return struct_of(tuple(fields), Row, tuple(kind.names)) if len(fields) == len(kind.fields) else None
    native = python_kind(kind)
    return scalar(native) if native else None


def as_python_shape(batch: Batch, schema: StructType) -> Batch | None:
    """The same columns as a batch of Rows. None if some type needs Python objects."""
    shape = python_shape(batch.shape, schema)
    return batch.relabel(shape) if shape and _is_in_range(batch, schema) else None


def from_python_shape(batch: Batch, schema: StructType) -> Batch | None:
    """A struct of optional columns. None if the rows need `from_rows`, to be converted or refused."""
    if batch.shape.kind != Kind.STRUCT:
        return None
    if batch.shape.container is dict and schema.fields and set(schema.names) <= set(batch.shape.names):
        batch = zip_batches([batch.field(batch.shape.names.index(name)) for name in schema.names])
    shape = _stored_shape(batch.shape, schema)
    if shape is None:
        return None
    stored = widen(batch.relabel(shape), shape_for(schema))
    return stored if _is_in_range(stored, schema) and _has_no_forbidden_null(stored, schema) else None


def _stored_shape(shape: Shape, kind: DataType) -> Shape | None:
    if shape.kind in (Kind.NONE, Kind.NOTHING):
        return shape
    if shape.kind == Kind.OPTIONAL:
        inner = _stored_shape(shape.children[0], kind)
        return inner and optional(inner)
    if isinstance(kind, ArrayType) and shape.kind == Kind.LIST and shape.container in (list, tuple):
        item = _stored_shape(shape.children[0], kind.elementType)
        return item and list_of(item)
    if isinstance(kind, StructType) and shape.kind == Kind.STRUCT and shape.container is not dict:
        pairs = zip(shape.children, kind.fields, strict=False)
        fields = [found for child, field in pairs if (found := _stored_shape(child, field.dataType))]
        return struct_of(tuple(fields)) if len(fields) == len(kind.fields) == len(shape.children) else None
    is_same = shape.kind == python_kind(kind) and kind is not FLOAT and not isinstance(kind, NullType)
    return shape_for(kind) if is_same else None


def _is_in_range(column: Batch, kind: DataType) -> bool:
    if isinstance(kind, ArrayType):
        return _is_in_range(present(column).items(), kind.elementType)
    if isinstance(kind, StructType):
        return all(_is_in_range(present(column).field(n), field.dataType) for n, field in enumerate(kind.fields))
    bits = INTEGER_BITS.get(kind, 64)
    allowed = range(-(1 << bits - 1), 1 << bits - 1) if bits < 64 else _PYTHON_RANGES.get(python_kind(kind))
    return allowed is None or all(limit in allowed for limit in int_limits(column) or ())


def _has_no_forbidden_null(column: Batch, kind: DataType) -> bool:
    if isinstance(kind, ArrayType):
        items = present(column).items()
        return (kind.containsNull or not count_nulls(items)) and _has_no_forbidden_null(items, kind.elementType)
    for position, field in enumerate(kind.fields) if isinstance(kind, StructType) else ():
        inner = present(column).field(position)
        if not field.nullable and count_nulls(inner) > count_nulls(column):
            return False
        if not _has_no_forbidden_null(inner, field.dataType):
            return False
    return True
