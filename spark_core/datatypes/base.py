"""The root of the SQL types, and the families that they fall into."""

from __future__ import annotations

from typing import Any, ClassVar, Self


class DataType:
    """A SQL type. Two are equal if they are of one class and have the same parameters."""

    def __repr__(self) -> str:
        return f"{type(self).__name__}()"

    def __eq__(self, other: object) -> bool:
        return self is other or (type(self) is type(other) and self.__dict__ == other.__dict__)

    def __hash__(self) -> int:
        return hash(type(self))

    @classmethod
    def typeName(cls) -> str:
        return cls.__name__[: -len("Type")].lower()

    def simpleString(self) -> str:
        """The type as it is written in a schema string."""
        return self.typeName()

    def jsonValue(self) -> Any:
        return self.simpleString()

    def json(self) -> str:
        import json

        return json.dumps(self.jsonValue(), separators=(",", ":"), sort_keys=True)

    def needConversion(self) -> bool:
        """Whether `toInternal` and `fromInternal` change any value."""
        return False

    def toInternal(self, obj: Any) -> Any:
        return obj

    def fromInternal(self, obj: Any) -> Any:
        return obj

    @classmethod
    def fromDDL(cls, ddl: str) -> DataType:
        """The type that a text such as `array<int>` or `a int, b string` names."""
        from .ddl import parse_schema_or_type

        return parse_schema_or_type(ddl)


class Unique(DataType):
    """Equal types of these classes are one object, so they hash and compare without a call into Python."""

    _instances: ClassVar[dict[Any, Any]] = {}
    __eq__ = object.__eq__
    __hash__ = object.__hash__

    def __new__(cls, *parameters: Any) -> Self:
        key = cls, *parameters
        return Unique._instances.get(key) or Unique._instances.setdefault(key, object.__new__(cls))

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), tuple(self.__dict__.values())


class AtomicType(DataType):
    """Any type but null, calendar intervals, arrays, maps, structs and user-defined types."""


class NumericType(AtomicType):
    """Numbers."""


class IntegralType(NumericType):
    """Whole numbers."""

    def jsonValue(self) -> str:
        return self.typeName()


class FractionalType(NumericType):
    """Floats and decimals."""


class DatetimeType(AtomicType):
    """Dates, times of day and timestamps."""


class AnyTimeType(DatetimeType):
    """Times of day."""
