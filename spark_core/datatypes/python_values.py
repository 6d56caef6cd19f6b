"""Columns to and from the Python values that PySpark takes and gives, a column at a time."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from itertools import accumulate, chain, repeat
from typing import Any

from spark_core._kernels.records import count_nulls, int_limits, put_nones, split_items, unzip_rows, zip_rows
from spark_core.columnar import Arena, Batch, Kind, optional, pack, scalar, unpack, widen, zeros
from spark_core.columnar.collecting import collector_paused
from spark_core.errors import ArithmeticException, PySparkTypeError, PySparkValueError

from .inference import infer_schema, infer_type, literal_of
from .python_shapes import INTEGER_BITS, as_python_shape, from_python_shape, python_kind
from .shapes import WIDE, join_wide, pack_stored, present, shape_for, split_wide, with_flags, zip_columns
from .types import (
    BINARY,
    BOOLEAN,
    DATE,
    DOUBLE,
    FLOAT,
    NULL,
    TIMESTAMP,
    TIMESTAMP_NTZ,
    ArrayType,
    AtomicType,
    CharType,
    DataType,
    DayTimeIntervalType,
    DecimalType,
    MapType,
    Row,
    StringType,
    StructType,
    TimeType,
    UserDefinedType,
    VarcharType,
    VariantType,
    VariantVal,
)

__all__ = [
    "as_python_shape",
    "from_python_shape",
    "from_rows",
    "from_values",
    "infer_schema",
    "infer_type",
    "literal_of",
    "to_rows",
    "to_values",
]


def to_rows(batch: Batch, schema: StructType) -> list[Row]:
    """What `collect` gives for a struct of columns."""
    with collector_paused():
        columns = [to_values(batch.field(position), field.dataType) for position, field in enumerate(schema.fields)]
        are_atoms = all(isinstance(field.dataType, AtomicType) for field in schema.fields)
        return zip_rows(columns, len(batch), Row, [field.name for field in schema.fields], are_atoms)


def to_values(batch: Batch, kind: DataType) -> list[Any]:
    """The values of a column, optional or not."""
    is_optional = batch.shape.kind == Kind.OPTIONAL
    if native := python_kind(kind):
        return unpack(batch.relabel(optional(scalar(native)) if is_optional else scalar(native)))
    if isinstance(kind, UserDefinedType):
        return _each(kind.deserialize, to_values(batch, kind.sqlType()))
    values = present(batch)
    converted: list[Any]
    if isinstance(kind, DecimalType):
        from decimal import Context

        numbers = map(join_wide, unpack(values)) if values.shape is WIDE else unpack(values)
        converted = list(map(Context(prec=40).scaleb, numbers, repeat(-kind.scale)))
    elif isinstance(kind, StructType):
        converted = to_rows(values, kind)
    elif isinstance(kind, ArrayType):
        converted = split_items(values, to_values(values.items(), kind.elementType))
    elif isinstance(kind, MapType):
        entries = values.items()
        keys, items = to_values(entries.field(0), kind.keyType), to_values(entries.field(1), kind.valueType)
        converted = list(map(dict, split_items(values, list(zip(keys, items, strict=True)))))
    elif isinstance(kind, VariantType):
        converted = [VariantVal(*pair) for pair in unpack(values)]
    else:
        return list(map(kind.fromInternal, unpack(batch)))
    return put_nones(batch, converted) if is_optional else converted


def from_rows(rows: Iterable[Any], schema: StructType, verify: bool = True) -> Batch:
    """A struct of optional columns, from tuples, lists, Rows, dicts or objects."""
    rows = rows if type(rows) is list else list(rows)
    classes = set(map(type, rows))
    if type(None) in classes:
        raise PySparkValueError(f"Row {rows.index(None)} is None, and a row cannot be null.", "FIELD_NOT_NULLABLE")
    return _Packing(verify, "").fields(rows, classes, schema, 0)


def from_values(values: list[Any], kind: DataType, verify: bool = True) -> Batch:
    """An optional column. Without `verify`, a value that does not fit the type is a null and not an error."""
    return _Packing(verify, "").column(values, kind)


def _each(convert: Callable[[Any], Any], values: list[Any]) -> list[Any]:
    return [None if value is None else convert(value) for value in values]


def _as_text(value: Any) -> str:
    text = str(value).lower() if isinstance(value, bool) else str(value)
    return text if text.isascii() else text.encode(errors="replace").decode()


def _accepted_classes(kind: DataType) -> tuple[type, ...]:
    if kind in INTEGER_BITS:
        return (int,)
    if isinstance(kind, StringType | CharType | VarcharType | UserDefinedType):
        return (object,)
    if isinstance(kind, DecimalType):
        from decimal import Decimal

        return (Decimal,)
    if isinstance(kind, ArrayType):
        from array import array

        return list, tuple, array
    if kind in (DATE, TIMESTAMP, TIMESTAMP_NTZ) or isinstance(kind, TimeType | DayTimeIntervalType):
        from datetime import date, datetime, time, timedelta

        return ({type(DATE): date, TimeType: time, DayTimeIntervalType: timedelta}.get(type(kind), datetime),)
    if isinstance(kind, MapType | VariantType):
        return (dict,) if isinstance(kind, MapType) else (VariantVal,)
    if kind in (FLOAT, DOUBLE):
        return (float,)
    return (bool,) if kind is BOOLEAN else (bytes, bytearray) if kind is BINARY else ()


def _accepts(kind: DataType, given: type) -> bool:
    if isinstance(kind, StructType):
        return issubclass(given, tuple | list | dict) or given.__dictoffset__ != 0
    return issubclass(given, _accepted_classes(kind)) and not (given is bool and kind in INTEGER_BITS)


class _Packing:
    """Packs the values at one place in a schema, which errors name."""

    def __init__(self, verify: bool, place: str) -> None:
        self.verify, self.place = verify, place

    def inner(self, part: str) -> _Packing:
        return _Packing(self.verify, f"{part} of {self.place}" if self.place else part)

    def condition(self, name: str) -> str:
        return f"{name}_WITH_NAME" if self.place else name

    def subject(self) -> str:
        return f"The {self.place or 'value'}"

    def column(self, values: list[Any], kind: DataType, nullable: bool = True, excused: int = 0) -> Batch:
        """`excused` of the values are None only because their whole struct is."""
        column = self.optional_column(values, kind)
        if not nullable and count_nulls(column) > excused:
            raise PySparkValueError(
                f"{self.subject()} may not be null, and got None.", self.condition("FIELD_NOT_NULLABLE")
            )
        return column

    def optional_column(self, values: list[Any], kind: DataType) -> Batch:
        classes = set(map(type, values))
        has_nulls = type(None) in classes
        classes.discard(type(None))
        if refused := {given for given in classes if not _accepts(kind, given)}:
            if self.verify:
                value = next(value for value in values if type(value) in refused)
                raise PySparkTypeError(
                    f"{self.subject()} is of type {kind.simpleString()}, and cannot hold the "
                    f"{type(value).__name__} {value!r:.200}.",
                    self.condition("FIELD_DATA_TYPE_UNACCEPTABLE"),
                )
            return self.optional_column([None if type(value) in refused else value for value in values], kind)
        if not classes or kind is NULL:
            return zeros(optional(shape_for(kind)), len(values))
        if isinstance(kind, UserDefinedType):
            return self.optional_column(_each(kind.serialize, values), kind.sqlType())
        if not isinstance(kind, StructType | ArrayType | MapType):
            return self.atoms(values, classes, kind)
        flags = [value is not None for value in values]
        if isinstance(kind, StructType):
            nothing = (None,) * len(kind.fields)
            rows = [nothing if value is None else value for value in values] if has_nulls else values
            return with_flags(self.fields(rows, classes, kind, flags.count(False)), pack(flags))
        return with_flags(self.lists([() if value is None else value for value in values], kind), pack(flags))

    def fields(self, rows: list[Any], classes: set[type], schema: StructType, null_rows: int) -> Batch:
        if not all(issubclass(given, tuple | list) for given in classes):
            rows = [row if isinstance(row, tuple | list) else self.by_name(row, schema) for row in rows]
        try:
            columns = unzip_rows(rows, len(schema.fields))
        except ValueError as error:
            row = rows[error.args[0]]
            raise PySparkValueError(
                f"The {self.place or 'schema'} has {len(schema.fields)} fields, and {row!r:.200} has {len(row)}.",
                self.condition("FIELD_STRUCT_LENGTH_MISMATCH"),
            ) from None
        packed = [
            self.inner(f"field {field.name}").column(values, field.dataType, field.nullable, null_rows)
            for field, values in zip(schema.fields, columns, strict=True)
        ]
        return zip_columns(packed, len(rows))

    def by_name(self, row: Any, schema: StructType) -> list[Any]:
        if not isinstance(row, dict) and not hasattr(row, "__dict__"):
            raise PySparkTypeError(
                f"A row is a tuple, list, dict or object, and cannot be the {type(row).__name__} {row!r:.200}.",
                "FIELD_DATA_TYPE_UNACCEPTABLE",
            )
        return list(map((row if isinstance(row, dict) else vars(row)).get, schema.names))

    def lists(self, lists: list[Any], kind: ArrayType | MapType) -> Batch:
        from array import array

        from spark_core._kernels.arrow import from_lists

        flat = list(chain.from_iterable(lists))
        if isinstance(kind, ArrayType):
            items = self.inner("item").column(flat, kind.elementType, kind.containsNull)
        else:
            values = [value for mapping in lists if mapping for value in mapping.values()]
            keys = self.inner("key").column(flat, kind.keyType, False).present()
            items = zip_columns([keys, self.inner("value").column(values, kind.valueType, kind.valueContainsNull)], 0)
        return from_lists(memoryview(array("q", accumulate(map(len, lists), initial=0))), items, Arena())

    def atoms(self, values: list[Any], classes: set[type], kind: DataType) -> Batch:
        native = python_kind(kind)
        if native and len(classes) == 1 and kind is not FLOAT:
            packed = pack(values)
            if present(packed).shape is scalar(native) and self.fits(packed, kind):
                return widen(packed, optional(scalar(native))).relabel(optional(shape_for(kind)))
        return pack_stored(_each(self.storer(kind), values), kind)

    def fits(self, column: Batch, kind: DataType) -> bool:
        bits = INTEGER_BITS.get(kind)
        return bits is None or all(-(1 << bits - 1) <= limit < 1 << bits - 1 for limit in int_limits(column) or ())

    def storer(self, kind: DataType) -> Callable[[Any], Any]:
        if isinstance(kind, StringType | CharType | VarcharType):
            return _as_text
        if isinstance(kind, DecimalType):
            return self.decimal_storer(kind)
        if isinstance(kind, VariantType):
            return lambda value: (bytes(value.value), bytes(value.metadata))
        if kind in INTEGER_BITS:
            return lambda value: self.stored_integer(int(value), kind)
        if kind is FLOAT:
            from array import array

            return lambda value: array("f", (value,))[0]
        plain: dict[DataType, Callable[[Any], Any]] = {DOUBLE: float, BINARY: bytes}
        return plain.get(kind, kind.toInternal)

    def stored_integer(self, value: int, kind: DataType) -> int:
        half = 1 << INTEGER_BITS[kind] - 1
        if self.verify and not -half <= value < half:
            raise PySparkValueError(
                f"{self.subject()} is of type {kind.simpleString()}, from {-half} to {half - 1}, and got {value}.",
                "VALUE_OUT_OF_BOUNDS",
            )
        return (value + half) % (2 * half) - half

    def decimal_storer(self, kind: DecimalType) -> Callable[[Any], Any]:
        from decimal import MAX_PREC, ROUND_HALF_UP, Context

        exact, limit, is_wide = Context(MAX_PREC, ROUND_HALF_UP), 10**kind.precision, shape_for(kind) is WIDE
        scale, whole_digits = kind.scale, kind.precision - kind.scale

        def stored(value: Any) -> Any:
            if value.is_finite() and (value.adjusted() < whole_digits or not value):
                number = int(exact.to_integral_value(exact.scaleb(value, scale)))
                if -limit < number < limit:
                    return split_wide(number) if is_wide else number
            elif value.is_nan():
                return None
            raise ArithmeticException(
                f"{self.subject()} is of type {kind.simpleString()}, and cannot hold {value}.",
                "NUMERIC_VALUE_OUT_OF_RANGE.WITHOUT_SUGGESTION",
            )

        return stored
