"""How each SQL type lies in columns, and its *stored* values: what those columns hold, as plain Python.

    boolean, null                       BOOL; a null column is never present
    tinyint to bigint                   INT
    float, double                       FLOAT; a float is a double that 32 bits can hold
    decimal of up to 18 digits          INT, unscaled
    longer decimal                      WIDE, unscaled
    date; timestamp, with a zone or not INT: days; microseconds since 1970
    time                                INT: nanoseconds since midnight
    year-month, day-time interval       INT: months; microseconds
    calendar interval                   three INT: months, days, microseconds
    string, char, varchar; binary       STR; BYTES
    variant                             two BYTES: value, metadata
    geometry, geography                 BYTES and INT: well-known binary, SRID
    array, struct                       a list, a tuple; what they hold is always optional
    map                                 a list of (key, optional value)

A whole column is optional only if it may hold a null, whatever its schema says.
"""

from typing import Any

from spark_core.columnar import (
    Batch,
    Kind,
    Shape,
    list_of,
    optional,
    pack,
    scalar,
    struct_of,
    unpack,
    widen,
    zeros,
    zip_batches,
)

from .types import (
    ArrayType,
    BinaryType,
    BooleanType,
    CalendarIntervalType,
    CharType,
    DataType,
    DecimalType,
    DoubleType,
    FloatType,
    GeographyType,
    GeometryType,
    MapType,
    NullType,
    StringType,
    StructType,
    UserDefinedType,
    VarcharType,
    VariantType,
)

_BOOL, _INT, _FLOAT, _STR, _BYTES = map(scalar, (Kind.BOOL, Kind.INT, Kind.FLOAT, Kind.STR, Kind.BYTES))
NARROW_DIGITS = 18
# high * 2**64 + low, both signed. So pairs sort as their values do, and a value that fits one word is (0, value).
WIDE = struct_of((_INT, _INT))

_FIXED: dict[type, Shape] = {
    NullType: _BOOL,
    BooleanType: _BOOL,
    FloatType: _FLOAT,
    DoubleType: _FLOAT,
    StringType: _STR,
    CharType: _STR,
    VarcharType: _STR,
    BinaryType: _BYTES,
    CalendarIntervalType: struct_of((_INT, _INT, _INT)),
    GeometryType: struct_of((_BYTES, _INT)),
    GeographyType: struct_of((_BYTES, _INT)),
    VariantType: struct_of((_BYTES, _BYTES)),
}


def shape_for(kind: DataType) -> Shape:
    """The shape of this type's values where they are not null."""
    if fixed := _FIXED.get(type(kind)):
        return fixed
    if isinstance(kind, DecimalType):
        return WIDE if kind.precision > NARROW_DIGITS else _INT
    if isinstance(kind, ArrayType):
        return list_of(optional(shape_for(kind.elementType)))
    if isinstance(kind, MapType):
        return list_of(struct_of((shape_for(kind.keyType), optional(shape_for(kind.valueType)))))
    if isinstance(kind, StructType):
        return struct_of(tuple([optional(shape_for(field.dataType)) for field in kind.fields]))
    return shape_for(kind.sqlType()) if isinstance(kind, UserDefinedType) else getattr(kind, "shape", _INT)


def split_wide(value: int) -> tuple[int, int]:
    high = (value + (1 << 63)) >> 64
    return high, value - (high << 64)


def join_wide(words: tuple[int, int]) -> int:
    return (words[0] << 64) + words[1]


def pack_stored(values: list[Any], kind: DataType) -> Batch:
    """An optional column of stored values. A long decimal is a pair of words here, as `unpack` gives it."""
    return widen(pack(values), optional(shape_for(kind)))


def first_stored(batch: Batch, kind: DataType) -> Any:
    """The first value of a column, as a literal holds it: a long decimal that stands alone is one number."""
    (value,) = unpack(batch.slice(0, 1))
    return join_wide(value) if isinstance(kind, DecimalType) and type(value) is tuple else value


def present(column: Batch) -> Batch:
    """A column's values, with zeros in place of nulls, whether or not it is optional."""
    return column.present() if column.shape.kind == Kind.OPTIONAL else column


def flags_of(column: Batch) -> Batch:
    """Where an optional column is not null."""
    return column.relabel(struct_of((_BOOL, column.shape.children[0]))).field(0)


def with_flags(values: Batch, flags: Batch) -> Batch:
    """An optional column, of values that are zeros already where their flag is not set."""
    return zip_batches([flags, values]).relabel(optional(values.shape))


def zip_columns(columns: list[Batch], length: int) -> Batch:
    """A struct of any number of columns."""
    return zip_batches(columns) if columns else zeros(struct_of(()), length)
