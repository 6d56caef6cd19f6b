"""The types of single values: numbers, text, times and the like."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, ClassVar, Self

from spark_core.errors import IllegalArgumentException, PySparkNotImplementedError, PySparkRuntimeError

from .base import AnyTimeType, AtomicType, DataType, DatetimeType, FractionalType, IntegralType, Unique

if TYPE_CHECKING:
    import datetime

DEFAULT_COLLATION = "UTF8_BINARY"
_MICROS = 1_000_000


class NullType(Unique):
    """The type of a bare NULL."""

    @classmethod
    def typeName(cls) -> str:
        return "void"


class BooleanType(Unique, AtomicType):
    """True or false."""


class ByteType(Unique, IntegralType):
    """Signed integers of 8 bits."""

    def simpleString(self) -> str:
        return "tinyint"


class ShortType(Unique, IntegralType):
    """Signed integers of 16 bits."""

    def simpleString(self) -> str:
        return "smallint"


class IntegerType(Unique, IntegralType):
    """Signed integers of 32 bits."""

    def simpleString(self) -> str:
        return "int"


class LongType(Unique, IntegralType):
    """Signed integers of 64 bits."""

    def simpleString(self) -> str:
        return "bigint"


class FloatType(Unique, FractionalType):
    """Floats of 32 bits."""


class DoubleType(Unique, FractionalType):
    """Floats of 64 bits."""


class DecimalType(FractionalType):
    """Exact numbers of `precision` digits, of which `scale` follow the point."""

    def __init__(self, precision: int = 10, scale: int = 0) -> None:
        self.precision, self.scale, self.hasPrecisionInfo = precision, scale, True

    def __hash__(self) -> int:
        return self.precision * 64 + self.scale

    def __repr__(self) -> str:
        return f"DecimalType({self.precision},{self.scale})"

    def simpleString(self) -> str:
        return f"decimal({self.precision},{self.scale})"


class StringType(Unique, AtomicType):
    """Text, which compares as its collation says."""

    providerSpark, providerICU = "spark", "icu"
    providers: ClassVar[list[str]] = [providerSpark, providerICU]

    def __new__(cls, collation: str = DEFAULT_COLLATION) -> Self:
        return super().__new__(cls, collation)

    def __init__(self, collation: str = DEFAULT_COLLATION) -> None:
        self.collation = collation

    def __repr__(self) -> str:
        return "StringType()" if self.isUTF8BinaryCollation() else f"StringType({self.collation!r})"

    @classmethod
    def collationProvider(cls, collationName: str) -> str:
        return cls.providerSpark if collationName.startswith("UTF8") else cls.providerICU

    def isUTF8BinaryCollation(self) -> bool:
        return self.collation == DEFAULT_COLLATION

    def simpleString(self) -> str:
        return "string" if self.isUTF8BinaryCollation() else f"string collate {self.collation}"


class _BoundedText(AtomicType):
    def __init__(self, length: int) -> None:
        self.length = length

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self.length})"

    def simpleString(self) -> str:
        return f"{self.typeName()}({self.length})"


class CharType(_BoundedText):
    """Text that is padded to `length` characters."""


class VarcharType(_BoundedText):
    """Text of up to `length` characters."""


class BinaryType(Unique, AtomicType):
    """Bytes."""


class _Converted(DataType):
    """Python's values differ from the stored ones. None stays None."""

    def needConversion(self) -> bool:
        return True

    def toInternal(self, obj: Any) -> Any:
        return None if obj is None else self._stored(obj)

    def fromInternal(self, obj: Any) -> Any:
        return None if obj is None else self._value(obj)

    def _stored(self, value: Any) -> Any:
        raise PySparkNotImplementedError(f"No Python value stands for {self.simpleString()}.", "NOT_IMPLEMENTED")

    def _value(self, stored: Any) -> Any:
        raise PySparkNotImplementedError(f"No Python value stands for {self.simpleString()}.", "NOT_IMPLEMENTED")


def _micros_of(delta: datetime.timedelta) -> int:
    return (delta.days * 86400 + delta.seconds) * _MICROS + delta.microseconds


class DateType(Unique, _Converted, DatetimeType):
    """Days of the calendar, as `datetime.date`."""

    EPOCH_ORDINAL = 719163

    def _stored(self, value: datetime.date) -> int:
        return value.toordinal() - self.EPOCH_ORDINAL

    def _value(self, stored: int) -> datetime.date:
        from datetime import date

        return date.fromordinal(stored + self.EPOCH_ORDINAL)


class TimeType(_Converted, AnyTimeType):
    """Times of day, as `datetime.time`, with `precision` digits for parts of a second."""

    def __init__(self, precision: int = 6) -> None:
        self.precision = precision

    def __repr__(self) -> str:
        return f"TimeType({self.precision})"

    def simpleString(self) -> str:
        return f"time({self.precision})"

    def _stored(self, value: datetime.time) -> int:
        return (((value.hour * 60 + value.minute) * 60 + value.second) * _MICROS + value.microsecond) * 1000

    def _value(self, stored: int) -> datetime.time:
        from datetime import time

        seconds, micros = divmod(stored // 1000, _MICROS)
        return time(seconds // 3600, seconds // 60 % 60, seconds % 60, micros)


class TimestampType(Unique, _Converted, DatetimeType):
    """Instants. A `datetime` without a zone is in this machine's."""

    def _stored(self, value: datetime.datetime) -> int:
        from datetime import UTC, datetime

        if value.tzinfo is not None:
            return _micros_of(value - datetime(1970, 1, 1, tzinfo=UTC))
        from time import mktime

        return int(mktime(value.timetuple())) * _MICROS + value.microsecond

    def _value(self, stored: int) -> datetime.datetime:
        from datetime import datetime

        return datetime.fromtimestamp(stored // _MICROS).replace(microsecond=stored % _MICROS)


class TimestampNTZType(Unique, _Converted, DatetimeType):
    """A date and a time of day, in no zone."""

    @classmethod
    def typeName(cls) -> str:
        return "timestamp_ntz"

    def _stored(self, value: datetime.datetime) -> int:
        from datetime import datetime

        return _micros_of(value.replace(tzinfo=None) - datetime(1970, 1, 1))

    def _value(self, stored: int) -> datetime.datetime:
        from datetime import datetime, timedelta

        return datetime(1970, 1, 1) + timedelta(microseconds=stored)


class AnsiIntervalType(_Converted, AtomicType):
    """A length of time, written with the units from `startField` to `endField`."""

    _units: ClassVar[tuple[str, ...]]

    def __init__(self, startField: int | None = None, endField: int | None = None) -> None:
        known = range(len(self._units))
        first, last = startField, startField if endField is None else endField
        if last is None:
            first, last = known[0], known[-1]
        if first is None or first not in known or last not in known:
            raise PySparkRuntimeError(
                f"An interval cannot run from the field {startField} to {endField}.", "INVALID_INTERVAL_CASTING"
            )
        self.startField, self.endField = first, last

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self.startField}, {self.endField})"

    def simpleString(self) -> str:
        first, last = self._units[self.startField], self._units[self.endField]
        return f"interval {first}" if first == last else f"interval {first} to {last}"


class DayTimeIntervalType(AnsiIntervalType):
    """Days down to microseconds, as `datetime.timedelta`."""

    DAY, HOUR, MINUTE, SECOND = range(4)
    _units = ("day", "hour", "minute", "second")

    def _stored(self, value: datetime.timedelta) -> int:
        return _micros_of(value)

    def _value(self, stored: int) -> datetime.timedelta:
        from datetime import timedelta

        return timedelta(microseconds=stored)


class YearMonthIntervalType(AnsiIntervalType):
    """Years and months."""

    YEAR, MONTH = range(2)
    _units = ("year", "month")


class CalendarIntervalType(Unique, _Converted):
    """Months, days and microseconds, each counted by itself."""

    @classmethod
    def typeName(cls) -> str:
        return "interval"


class VariantVal:
    """A value of `VariantType`, in the binary encoding that Parquet specifies."""

    def __init__(self, value: bytes, metadata: bytes) -> None:
        self.value, self.metadata = value, metadata

    def __repr__(self) -> str:
        return f"VariantVal({bytearray(self.value)!r}, {bytearray(self.metadata)!r})"

    def __str__(self) -> str:
        return self.toJson()

    def toPython(self) -> Any:
        from .variants import decode, to_python

        return to_python(decode(self.value, self.metadata))

    def toJson(self, zone_id: str = "UTC") -> str:
        from zoneinfo import ZoneInfo

        from .variants import decode, to_json

        return to_json(decode(self.value, self.metadata), ZoneInfo(zone_id))

    @classmethod
    def parseJson(cls, json_str: str) -> VariantVal:
        from .variants import from_json

        return cls(*from_json(json_str))


class VariantType(Unique, _Converted, AtomicType):
    """Values that each carry their own type, as `VariantVal`."""

    def _stored(self, value: VariantVal) -> dict[str, bytes]:
        return {"value": value.value, "metadata": value.metadata}

    def _value(self, stored: dict[str, bytes]) -> VariantVal:
        return VariantVal(stored["value"], stored["metadata"])


class SpatialType(_Converted, AtomicType):
    """Shapes in one reference system, or with "ANY" each in its own."""

    MIXED_SRID = -1
    _systems: ClassVar[dict[int, str]] = {-1: "SRID:ANY", 4326: "OGC:CRS84", 4267: "OGC:CRS27", 4269: "OGC:CRS83"}

    def __init__(self, srid: int | str) -> None:
        self.srid = self.MIXED_SRID if srid == "ANY" else int(srid)
        if self.srid not in self._systems:
            known = ", ".join(map(str, list(self._systems)[1:]))
            words = f"The SRID of a {self.typeName()} is here one of {known}, not {srid}."
            raise IllegalArgumentException(words, "ST_INVALID_SRID_VALUE")

    def __repr__(self) -> str:
        return f"{type(self).__name__}({'ANY' if self.srid == self.MIXED_SRID else self.srid})"

    def simpleString(self) -> str:
        return repr(self).lower().replace("type", "")

    def jsonValue(self) -> str:
        return f"{self.typeName()}({self._systems[self.srid]}{', SPHERICAL' * isinstance(self, GeographyType)})"

    def _stored(self, value: _SpatialValue) -> tuple[bytes, int]:
        return bytes(value.wkb), value.srid

    def _value(self, stored: tuple[bytes, int]) -> _SpatialValue:
        return (Geography if isinstance(self, GeographyType) else Geometry)(*stored)


class GeometryType(SpatialType):
    """On a plane."""

    _systems: ClassVar[dict[int, str]] = {**SpatialType._systems, 0: "SRID:0", 3857: "EPSG:3857"}


class GeographyType(SpatialType):
    """On the globe."""


class _SpatialValue:
    """A shape in well-known binary, and the id of its reference system."""

    def __init__(self, wkb: bytes, srid: int) -> None:
        self.wkb, self.srid = wkb, srid

    @classmethod
    def fromWKB(cls, wkb: bytes, srid: int) -> Self:
        return cls(wkb, srid)

    def getBytes(self) -> bytes:
        return self.wkb

    def getSrid(self) -> int:
        return self.srid

    def __eq__(self, other: object) -> bool:
        return type(other) is type(self) and vars(other) == vars(self)

    def __hash__(self) -> int:
        return hash((self.wkb, self.srid))

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self.wkb!r}, {self.srid})"


class Geometry(_SpatialValue):
    """On a plane."""


class Geography(_SpatialValue):
    """On the globe."""
