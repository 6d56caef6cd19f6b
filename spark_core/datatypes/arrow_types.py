"""SQL types as Arrow's, and back. Importing this imports pyarrow."""

from typing import Any

import pyarrow as pa

from spark_core.errors import PySparkTypeError

from .types import (
    BINARY,
    BOOLEAN,
    BYTE,
    DATE,
    DOUBLE,
    FLOAT,
    INTEGER,
    LONG,
    NULL,
    SHORT,
    STRING,
    TIMESTAMP,
    TIMESTAMP_NTZ,
    ArrayType,
    CharType,
    DataType,
    DayTimeIntervalType,
    DecimalType,
    MapType,
    StructField,
    StructType,
    TimeType,
    UserDefinedType,
    VarcharType,
    VariantType,
)

_PAIRS: list[tuple[DataType, Any]] = [
    (NULL, pa.null()),
    (BOOLEAN, pa.bool_()),
    (BYTE, pa.int8()),
    (SHORT, pa.int16()),
    (INTEGER, pa.int32()),
    (LONG, pa.int64()),
    (FLOAT, pa.float32()),
    (DOUBLE, pa.float64()),
    (STRING, pa.string()),
    (BINARY, pa.binary()),
    (DATE, pa.date32()),
    (TimeType(), pa.time64("ns")),
    (DayTimeIntervalType(), pa.duration("us")),
    (TIMESTAMP, pa.timestamp("us", "UTC")),
    (TIMESTAMP_NTZ, pa.timestamp("us")),
]
_WIDENED: list[tuple[DataType, Any]] = [
    (SHORT, pa.uint8()),
    (INTEGER, pa.uint16()),
    (LONG, pa.uint32()),
    (DecimalType(20, 0), pa.uint64()),
    (FLOAT, pa.float16()),
    (STRING, pa.large_string()),
    (STRING, pa.string_view()),
    (BINARY, pa.large_binary()),
    (BINARY, pa.binary_view()),
    (BINARY, pa.binary(1)),
    (DATE, pa.date64()),
    (TimeType(), pa.time32("s")),
]
_TO_ARROW = {type(kind): arrow for kind, arrow in _PAIRS} | dict.fromkeys((CharType, VarcharType), pa.string())
_FROM_ARROW = {arrow.id: kind for kind, arrow in _PAIRS + _WIDENED}
_VARIANT = pa.struct(
    [pa.field("value", pa.binary(), False), pa.field("metadata", pa.binary(), False, {"variant": "true"})]
)
LISTS = (pa.ListType, pa.MapType, pa.LargeListType, pa.FixedSizeListType, pa.ListViewType, pa.LargeListViewType)


def _unsupported(name: object) -> PySparkTypeError:
    return PySparkTypeError(
        f"The type {name} does not cross between Spark and Arrow.", "UNSUPPORTED_DATA_TYPE_FOR_ARROW_CONVERSION"
    )


def _field(name: str, kind: DataType, nullable: bool) -> Any:
    return pa.field(name, to_arrow_type(kind), nullable or kind is NULL)


def to_arrow_type(kind: DataType) -> Any:
    if type(kind) in _TO_ARROW:
        return _TO_ARROW[type(kind)]
    if isinstance(kind, DecimalType):
        return pa.decimal128(kind.precision, kind.scale)
    if isinstance(kind, ArrayType):
        return pa.list_(_field("element", kind.elementType, kind.containsNull))
    if isinstance(kind, MapType):
        return pa.map_(_field("key", kind.keyType, False), _field("value", kind.valueType, kind.valueContainsNull))
    if isinstance(kind, StructType):
        return pa.struct(to_arrow_schema(kind))
    if isinstance(kind, UserDefinedType):
        return to_arrow_type(kind.sqlType())
    if isinstance(kind, VariantType):
        return _VARIANT
    raise _unsupported(kind.simpleString())


def to_arrow_schema(schema: StructType) -> Any:
    return pa.schema([_field(field.name, field.dataType, field.nullable) for field in schema.fields])


def from_arrow_type(arrow: Any, prefer_timestamp_ntz: bool = False) -> DataType:
    """As in PySpark, a timestamp without a zone is taken to be in the session's, unless `prefer_timestamp_ntz`."""

    def inner(part: Any) -> DataType:
        return from_arrow_type(part, prefer_timestamp_ntz)

    if pa.types.is_timestamp(arrow):
        return TIMESTAMP_NTZ if prefer_timestamp_ntz and arrow.tz is None else TIMESTAMP
    if arrow.id in _FROM_ARROW:
        return _FROM_ARROW[arrow.id]
    if pa.types.is_decimal(arrow) and 0 <= arrow.scale <= arrow.precision <= 38:
        return DecimalType(arrow.precision, arrow.scale)
    if pa.types.is_map(arrow):
        return MapType(inner(arrow.key_type), inner(arrow.item_type), arrow.item_field.nullable)
    if isinstance(arrow, LISTS):
        return ArrayType(inner(arrow.value_type), arrow.value_field.nullable)
    if pa.types.is_struct(arrow):
        is_variant = arrow.equals(_VARIANT, check_metadata=True)
        return VariantType() if is_variant else from_arrow_schema(arrow, prefer_timestamp_ntz)
    if pa.types.is_dictionary(arrow) or pa.types.is_run_end_encoded(arrow):
        return inner(arrow.value_type)
    if isinstance(arrow, pa.BaseExtensionType):
        return inner(arrow.storage_type)
    raise _unsupported(arrow)


def from_arrow_schema(schema: Any, prefer_timestamp_ntz: bool = False) -> StructType:
    return StructType([StructField(f.name, from_arrow_type(f.type, prefer_timestamp_ntz), f.nullable) for f in schema])
