"""The types that PySpark gives to Python values: in rows, and as literals."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from functools import reduce
from itertools import chain
from typing import Any

from spark_core._kernels.records import unzip_rows
from spark_core.errors import ArithmeticException, PySparkTypeError, PySparkValueError, SparkRuntimeException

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
    ArrayType,
    AtomicType,
    DataType,
    DayTimeIntervalType,
    DecimalType,
    MapType,
    Row,
    StructField,
    StructType,
    TimeType,
    VariantType,
    VariantVal,
)

_MOST_DIGITS = 38
# By the class's module and name, so that no module is imported for this.
_BY_CLASS: dict[tuple[str, str], DataType] = {
    ("builtins", "NoneType"): NULL,
    ("builtins", "bool"): BOOLEAN,
    ("builtins", "int"): LONG,
    ("builtins", "float"): DOUBLE,
    ("builtins", "str"): STRING,
    ("builtins", "bytes"): BINARY,
    ("builtins", "bytearray"): BINARY,
    ("decimal", "Decimal"): DecimalType(_MOST_DIGITS, 18),
    ("datetime", "date"): DATE,
    ("datetime", "datetime"): TIMESTAMP,
    ("datetime", "time"): TimeType(),
    ("datetime", "timedelta"): DayTimeIntervalType(),
    (VariantVal.__module__, "VariantVal"): VariantType(),
}
_BY_TYPECODE: dict[str, DataType] = {
    "b": BYTE, "B": SHORT, "h": SHORT, "H": INTEGER, "i": INTEGER, "I": LONG, "l": LONG, "f": FLOAT, "d": DOUBLE,
    "u": STRING,
}  # fmt: skip
_BY_DTYPE: dict[str, DataType] = {
    "int8": BYTE, "int16": SHORT, "int32": INTEGER, "int64": LONG, "float32": FLOAT, "float64": DOUBLE, "bool": BOOLEAN,
}  # fmt: skip


def _of_class(given: type) -> DataType | None:
    """A subclass, such as pandas' Timestamp, counts as its base."""
    return next(filter(None, (_BY_CLASS.get((base.__module__, base.__name__)) for base in given.__mro__)), None)


def infer_type(value: Any) -> DataType:
    """The type of one value in a row. None, and what an empty list holds, is `NullType`."""
    return _common_type([value])


def infer_schema(rows: Iterable[Any], names: Sequence[str] | None = None, *, allow_null: bool = False) -> StructType:
    """The schema that holds all these rows. `names` replace those of its first fields.

    A column of nothing but None is an error, unless `allow_null`: then `has_null_type` tells.
    """
    rows = list(rows)
    if not rows:
        raise PySparkValueError("There are no rows to infer a schema from. Give one.", "CANNOT_INFER_EMPTY_SCHEMA")
    schema = _common_struct(rows)
    if names:
        if len(names) > len(schema):
            raise PySparkValueError(
                f"There are {len(names)} names for rows of {len(schema)} fields.", "AXIS_LENGTH_MISMATCH"
            )
        named = zip([*names, *schema.names[len(names) :]], schema.fields, strict=True)
        schema = StructType([StructField(name, field.dataType) for name, field in named])
    for field in () if allow_null else schema.fields:
        if has_null_type(field.dataType):
            raise PySparkValueError(
                f"The field {field.name} has no value that shows its type. Give a schema.", "CANNOT_DETERMINE_TYPE"
            )
    return schema


def has_null_type(kind: DataType) -> bool:
    if isinstance(kind, StructType):
        return any(has_null_type(field.dataType) for field in kind.fields)
    if isinstance(kind, MapType):
        return has_null_type(kind.keyType) or has_null_type(kind.valueType)
    return has_null_type(kind.elementType) if isinstance(kind, ArrayType) else kind is NULL


def merge_types(a: DataType, b: DataType) -> DataType:
    """The type for values of both. Text takes in any single value; no number takes in another kind."""
    if a is NULL or b is NULL:
        return b if a is NULL else a
    if STRING in (a, b) and isinstance(a, AtomicType) and isinstance(b, AtomicType):
        return STRING
    if type(a) is not type(b):
        raise PySparkTypeError(
            f"Some values are of type {a.simpleString()} and others {b.simpleString()}.", "CANNOT_MERGE_TYPE"
        )
    if isinstance(a, ArrayType) and isinstance(b, ArrayType):
        return ArrayType(merge_types(a.elementType, b.elementType))
    if isinstance(a, MapType) and isinstance(b, MapType):
        return MapType(merge_types(a.keyType, b.keyType), merge_types(a.valueType, b.valueType))
    if isinstance(a, StructType) and isinstance(b, StructType):
        others = {field.name: field.dataType for field in b.fields}
        merged = [StructField(f.name, merge_types(f.dataType, others.get(f.name, NULL))) for f in a.fields]
        return StructType(merged + [field for field in b.fields if field.name not in a.names])
    return a


def _common_type(values: list[Any]) -> DataType:
    kinds: list[DataType] = [NULL]
    for given in dict.fromkeys(map(type, values)):
        kind = None if hasattr(given, "__UDT__") else _of_class(given)
        kinds.append(kind or _container_type([value for value in values if type(value) is given]))
    return reduce(merge_types, kinds)


def _container_type(values: list[Any]) -> DataType:
    first = values[0]
    if hasattr(first, "__UDT__"):
        return first.__UDT__
    if isinstance(first, dict):
        keys, items = list(chain.from_iterable(values)), list(chain.from_iterable(map(dict.values, values)))
        return MapType(_common_type(keys), _common_type(items))
    if isinstance(first, list):
        return ArrayType(_common_type(list(chain.from_iterable(values))))
    if getattr(first, "typecode", None) in _BY_TYPECODE:
        return ArrayType(reduce(merge_types, [_BY_TYPECODE.get(value.typecode, NULL) for value in values]), False)
    if not isinstance(first, tuple) and not hasattr(first, "__dict__"):
        raise PySparkTypeError(f"No SQL type holds a {type(first).__name__}.", "UNSUPPORTED_DATA_TYPE")
    return _common_struct(values)


def _names_and_values(row: Any) -> tuple[tuple[str, ...] | int, Any]:
    """In place of names that only count the fields, their number."""
    if isinstance(row, tuple | list):
        names = vars(row).get("__fields__") if isinstance(row, Row) else getattr(row, "_fields", None)
        return tuple(names[: len(row)]) if names else len(row), row
    if not isinstance(row, dict) and not hasattr(row, "__dict__"):
        raise PySparkTypeError(
            f"A row is a tuple, list, dict or object, and cannot be the {type(row).__name__} {row!r:.200}.",
            "CANNOT_INFER_SCHEMA_FOR_TYPE",
        )
    fields = row if isinstance(row, dict) else vars(row)
    names = tuple(sorted(fields))
    return names, [fields[name] for name in names]


def _common_struct(rows: list[Any]) -> StructType:
    alike: dict[tuple[str, ...] | int, list[Any]] = {}
    if set(map(type, rows)) <= {tuple, list} and len(set(map(len, rows))) == 1:
        alike[len(rows[0])] = rows
    else:
        for key, values in map(_names_and_values, rows):
            alike.setdefault(key, []).append(values)
    structs: list[Any] = []
    for key, own in alike.items():
        names = [f"_{n + 1}" for n in range(key)] if isinstance(key, int) else key
        structs.append(StructType(list(map(_field, names, unzip_rows(own, len(names))))))
    return reduce(merge_types, structs)


def _field(name: str, values: list[Any]) -> StructField:
    try:
        return StructField(name, _common_type(values))
    except PySparkTypeError as error:
        # It is another condition if one value has no type than if the values disagree.
        condition = error.getCondition()
        try:
            for value in values:
                infer_type(value)
        except PySparkTypeError:
            condition = "CANNOT_INFER_TYPE_FOR_FIELD"
        reason = str(error).partition("] ")[2]
        raise PySparkTypeError(f"The field {name} has no type. {reason}", condition) from None


def literal_of(value: Any) -> tuple[Any, DataType]:
    """The stored value and the type of `lit(value)`. A long decimal is one number."""
    if type(value).__module__ == "numpy":
        return _numpy_literal(value)
    kind = _of_class(type(value))
    if kind is None or isinstance(kind, VariantType):
        raise SparkRuntimeException(
            f"A literal cannot be the {type(value).__name__} {value!r:.200}.", "UNSUPPORTED_FEATURE.LITERAL_TYPE"
        )
    if kind is LONG:
        if not -(1 << 63) <= value < 1 << 63:
            raise PySparkValueError(f"{value} does not fit a bigint. Use a Decimal.", "VALUE_OUT_OF_BOUNDS")
        return int(value), INTEGER if -(1 << 31) <= value < 1 << 31 else LONG
    if isinstance(kind, DecimalType):
        return decimal_literal(value)
    if kind is STRING:
        return value.encode(errors="replace").decode(), kind
    return float(value) if kind is DOUBLE else bytes(value) if kind is BINARY else kind.toInternal(value), kind


def decimal_literal(value: Any) -> tuple[int, DecimalType]:
    """A Decimal's unscaled value, and the narrowest type that keeps all its digits."""
    sign, digits, exponent = value.as_tuple()
    if not value.is_finite() or max(len(digits) + max(exponent, 0), -exponent) > _MOST_DIGITS:
        raise ArithmeticException(
            f"A decimal has at most {_MOST_DIGITS} digits, and cannot be {value}.",
            "DECIMAL_PRECISION_EXCEEDS_MAX_PRECISION",
        )
    unscaled, scale = int("".join(map(str, digits))) * 10 ** max(exponent, 0), max(-exponent, 0)
    return -unscaled if sign else unscaled, DecimalType(max(len(str(unscaled)), scale), scale)


def _numpy_literal(value: Any) -> tuple[Any, DataType]:
    kind = STRING if value.dtype.kind == "U" else _BY_DTYPE.get(value.dtype.name)
    if kind is None or value.ndim > 1:
        raise PySparkTypeError(f"A literal cannot be this NumPy {value.dtype}.", "UNSUPPORTED_NUMPY_ARRAY_SCALAR")
    return value.tolist(), ArrayType(kind) if value.ndim else kind
