"""What the scalar functions ask about types, and the settings that their terms carry."""

from typing import NamedTuple

from spark_core import datatypes as t
from spark_core.datatypes import DataType, DecimalType
from spark_core.datatypes.intervals import DAY_MICROS, SECOND_MICROS
from spark_core.sqlsettings import SqlSettings

MAX_PRECISION = 38
MINUTE_MICROS, HOUR_MICROS = 60 * SECOND_MICROS, 3600 * SECOND_MICROS
BITS: dict[DataType, int] = {t.BYTE: 8, t.SHORT: 16, t.INTEGER: 32, t.LONG: 64}
TEXT = (t.StringType, t.CharType, t.VarcharType)
FLOATING = (t.FloatType, t.DoubleType)
TIMESTAMPS = (t.TimestampType, t.TimestampNTZType)
DATES_AND_TIMESTAMPS = (t.DateType, *TIMESTAMPS)
INTERVALS = (t.AnsiIntervalType, t.CalendarIntervalType)
DAY_TIME, YEAR_MONTH, CALENDAR = t.DayTimeIntervalType(), t.YearMonthIntervalType(), t.CalendarIntervalType()
DEFAULT_DECIMAL = DecimalType(38, 18)
_AS_DECIMAL: dict[DataType, DecimalType] = {
    t.BYTE: DecimalType(3, 0),
    t.SHORT: DecimalType(5, 0),
    t.INTEGER: DecimalType(10, 0),
    t.LONG: DecimalType(20, 0),
    t.BOOLEAN: DecimalType(1, 0),
    t.FLOAT: DecimalType(14, 7),
    t.DOUBLE: DecimalType(30, 15),
}


class Mode(NamedTuple):
    """The options of most terms. With `is_try`, what would be an error in ANSI mode is null."""

    ansi: bool
    zone: str
    is_try: bool = False
    is_legacy_parser: bool = False

    @property
    def raises(self) -> bool:
        return self.ansi and not self.is_try


def mode_of(settings: SqlSettings, is_try: bool = False) -> Mode:
    return Mode(settings.ansi or is_try, settings.time_zone, is_try, settings.time_parser == "LEGACY")


def as_decimal(kind: DataType) -> DecimalType:
    return kind if isinstance(kind, DecimalType) else _AS_DECIMAL.get(kind, DEFAULT_DECIMAL)


def whole_digits(kind: DecimalType) -> int:
    return kind.precision - kind.scale


def holds(wider: DecimalType, kind: DecimalType) -> bool:
    return wider.scale >= kind.scale and whole_digits(wider) >= whole_digits(kind)


def bits_of(kind: DataType) -> int:
    """Of a type that lies in one integer."""
    return 32 if isinstance(kind, t.DateType | t.YearMonthIntervalType) else BITS.get(kind, 64)


def unit_of(kind: t.AnsiIntervalType) -> int:
    """The months or microseconds in an interval's last field."""
    units = (
        (12, 1)
        if isinstance(kind, t.YearMonthIntervalType)
        else (DAY_MICROS, HOUR_MICROS, MINUTE_MICROS, SECOND_MICROS)
    )
    return units[kind.endField]


def parts_of(kind: DataType) -> list[DataType]:
    """The types right inside this one."""
    if isinstance(kind, t.ArrayType):
        return [kind.elementType]
    if isinstance(kind, t.MapType):
        return [kind.keyType, kind.valueType]
    if isinstance(kind, t.StructType):
        return [field.dataType for field in kind.fields]
    return [kind.sqlType()] if isinstance(kind, t.UserDefinedType) else []


def contains(kind: DataType, classes: type | tuple[type, ...]) -> bool:
    return isinstance(kind, classes) or any(contains(part, classes) for part in parts_of(kind))


def is_orderable(kind: DataType) -> bool:
    return not contains(kind, (t.MapType, t.CalendarIntervalType, t.VariantType, t.GeometryType, t.GeographyType))


def is_alike(first: DataType, second: DataType) -> bool:
    """Whether they differ only in the names of fields and in what may be null."""
    if type(first) is not type(second) or not isinstance(first, t.ArrayType | t.MapType | t.StructType):
        return first == second
    left, right = parts_of(first), parts_of(second)
    return len(left) == len(right) and all(map(is_alike, left, right))


def named(kind: DataType) -> str:
    """For messages."""
    return kind.simpleString().upper()
