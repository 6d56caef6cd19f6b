"""Lowers the casts to text, and the texts that `show` prints, which differ for nulls, bytes and small decimals."""

from spark_core import datatypes as t
from spark_core.datatypes import DataType
from spark_core.datatypes.intervals import DAY_MICROS, SECOND_MICROS
from spark_core.expressions.builders import choose, field, relabel
from spark_core.expressions.functions import STR_JOIN
from spark_core.expressions.python import NUMBER_TO_STR
from spark_core.expressions.sql import numbers as n
from spark_core.expressions.sql import texts
from spark_core.expressions.sql.callbacks import by_row
from spark_core.expressions.sql.texts import concatenate, text
from spark_core.expressions.tree import STR, Expression, Let

from ...values import is_present, map_items, present
from ..decimals import to_wide
from ..failing import not_built
from ..kinds import BITS, FLOATING, HOUR_MICROS, INTERVALS, MINUTE_MICROS, TEXT, Mode, named


class Writer:
    def __init__(self, mode: Mode, is_shown: bool = False) -> None:
        self.mode, self.is_shown = mode, is_shown

    def write_or_null(self, value: Expression, kind: DataType) -> Expression:
        null = text("NULL" if self.is_shown else "null")
        return (
            Let((value,), null) if kind is t.NULL else choose(is_present(value), self.write(present(value), kind), null)
        )

    def write(self, value: Expression, kind: DataType) -> Expression:
        if isinstance(kind, TEXT):
            return value
        if kind in BITS:
            return NUMBER_TO_STR(value, constants=("d",))
        if isinstance(kind, FLOATING):
            return texts.WRITE_DOUBLE(value, constants=(kind is t.FLOAT,))
        if isinstance(kind, t.DecimalType):
            return texts.WRITE_DECIMAL(to_wide(value), constants=(kind.scale, not (self.is_shown or self.mode.ansi)))
        if kind is t.BOOLEAN:
            return choose(value, text("true"), text("false"))
        if kind is t.BINARY:
            return concatenate("[", texts.TO_HEX(value, constants=(1,)), "]") if self.is_shown else decoded(value)
        if isinstance(kind, t.DatetimeType):
            return self._time(value, kind)
        if isinstance(kind, INTERVALS):
            return by_row(interval_text, STR, value, given=(kind,))
        if isinstance(kind, t.VariantType):
            from .variants import as_json

            return as_json(value)
        return self._nested(value, kind)

    def _time(self, value: Expression, kind: DataType) -> Expression:
        from spark_core.expressions.sql.times import WRITE

        from ..times.local import zone_of
        from ..times.patterns import CLOCK_CODE, DATE_CODE, TIMESTAMP_CODE, written

        if kind is t.DATE:
            return WRITE(value, n.ZERO, n.ZERO, constants=(DATE_CODE,))
        if isinstance(kind, t.TimeType):
            return written(n.floor_divide(value, 1000), CLOCK_CODE, "UTC")
        return written(value, TIMESTAMP_CODE, zone_of(kind, self.mode.zone))

    def _nested(self, value: Expression, kind: DataType) -> Expression:
        if hasattr(kind, "stored_text"):  # vectors and matrices
            return by_row(kind.stored_text, STR, value)
        if isinstance(kind, t.UserDefinedType):
            return self.write(value, kind.sqlType())
        if isinstance(kind, t.StructType):
            fields = [self.write_or_null(field(value, i), part.dataType) for i, part in enumerate(kind.fields)]
            return concatenate("{", *[piece for part in fields for piece in (text(", "), part)][1:], "}")
        if isinstance(kind, t.ArrayType):
            items = map_items(value, lambda item: self.write_or_null(item, kind.elementType))
            return concatenate("[", STR_JOIN(text(", "), items), "]")
        if not isinstance(kind, t.MapType):
            raise not_built(f"{named(kind)} as text")

        def entry(pair: Expression) -> Expression:
            key = self.write_or_null(field(pair, 0), kind.keyType)
            return concatenate(key, " -> ", self.write_or_null(field(pair, 1), kind.valueType))

        return concatenate("{", STR_JOIN(text(", "), map_items(value, entry)), "}")


def decoded(data: Expression) -> Expression:
    """A string is always valid UTF-8 here, so what is not becomes U+FFFD."""
    return choose(texts.IS_UTF8(data), relabel(data, STR), by_row(_replaced, STR, data))


def _replaced(data: bytes) -> str:
    return data.decode(errors="replace")


def _seconds(micros: int, width: int) -> str:
    return f"{micros // SECOND_MICROS:0{width}}.{micros % SECOND_MICROS:06}".rstrip("0").rstrip(".")


def interval_text(value: int | tuple[int, int, int], kind: DataType) -> str:
    if isinstance(value, tuple):
        return _calendar_text(*value)
    assert isinstance(kind, t.AnsiIntervalType)
    is_months, rest, written = isinstance(kind, t.YearMonthIntervalType), abs(value), "-" * (value < 0)
    for position in range(kind.startField, kind.endField + 1):
        if position > kind.startField:
            written += "-" if is_months else " " if position == 1 else ":"
        if position == t.DayTimeIntervalType.SECOND:
            written += _seconds(rest, 2)
        else:
            count, rest = divmod(rest, ((12, 1) if is_months else (DAY_MICROS, HOUR_MICROS, MINUTE_MICROS))[position])
            written += str(count) if is_months or not position else f"{count:02}"
    return f"INTERVAL '{written}' {named(kind).removeprefix('INTERVAL ')}"


def _calendar_text(months: int, days: int, micros: int) -> str:
    hours, rest = divmod(abs(micros), HOUR_MICROS)
    parts = (
        (months, abs(months) // 12, "years"),
        (months, abs(months) % 12, "months"),
        (days, abs(days), "days"),
        (micros, hours, "hours"),
        (micros, rest // MINUTE_MICROS, "minutes"),
        (micros, rest % MINUTE_MICROS and _seconds(rest % MINUTE_MICROS, 1), "seconds"),
    )
    return " ".join(f"{'-' * (sign < 0)}{size} {unit}" for sign, size, unit in parts if size) or "0 seconds"
