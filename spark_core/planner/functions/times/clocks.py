"""Times of day, which count nanoseconds since midnight."""

from __future__ import annotations

from spark_core import datatypes as t
from spark_core._kernels.unscaled import Rounding
from spark_core.datatypes import INTEGER, LONG, STRING, DecimalType, TimeType
from spark_core.datatypes.intervals import DAY_MICROS, SECOND_MICROS
from spark_core.errors import DateTimeException, IllegalArgumentException
from spark_core.expressions.builders import choose
from spark_core.expressions.functions import EQUAL, FLOAT_MULTIPLY
from spark_core.expressions.python import STR_STRIP
from spark_core.expressions.sql import numbers as n
from spark_core.expressions.tree import FALSE, Constant, Expression

from ...terms import Apply, Term
from ...values import all_of, is_present, present, where_present
from ..casts import cast
from ..coercion import NUMERIC, fixed, mismatch
from ..decimals import rescaled
from ..declaring import Prepared, builtin, composed, titled
from ..failing import Fault, checked, unwrapped
from ..kinds import FLOATING, HOUR_MICROS, MINUTE_MICROS, Mode, as_decimal
from ..registry import Call
from .patterns import read_time

TIME, NANOS = TimeType(), 1000
_UNITS = {"MICROSECOND": 1, "MILLISECOND": 1000, "SECOND": SECOND_MICROS, "MINUTE": MINUTE_MICROS, "HOUR": HOUR_MICROS}
_NO_UNIT = Fault(
    IllegalArgumentException, "INVALID_PARAMETER_VALUE.TIME_UNIT", f"{{0}} is none of {', '.join(_UNITS)}."
)
_NO_TIME = Fault(DateTimeException, "DATETIME_FIELD_OUT_OF_BOUNDS.WITHOUT_SUGGESTION", "The time is not within a day.")
_UNREADABLE = Fault(DateTimeException, "CANNOT_PARSE_TIME", "{0} is no time of day. try_to_time gives NULL.")
_PLAIN = Mode(True, "UTC")


def cut_to(nanos: Expression, kind: TimeType) -> Expression:
    return n.subtract(nanos, n.floor_modulo(nanos, 10 ** (9 - kind.precision)))


def from_local(local: Expression, kind: TimeType = TIME) -> Expression:
    return cut_to(n.multiply(n.floor_modulo(local, DAY_MICROS), NANOS), kind)


def read_clock(text: Expression, kind: TimeType = TIME) -> Expression:
    text = STR_STRIP(text, constants=(None, 3))
    full, half = (
        read_time(text, pattern, t.TIMESTAMP_NTZ, _PLAIN)
        for pattern in ("['T']H:m[:s[.SSSSSSSSS]]", "h:m[:s[.SSSSSSSSS]][ ]a")
    )
    return where_present([choose(is_present(full), full, half)], lambda local: from_local(local, kind))


def is_below(value: Expression, limit: int) -> Expression:
    return all_of([n.is_less(-1, value), n.is_less(value, limit)])


@builtin(
    "to_time",
    [STRING, Prepared(STRING)],
    TIME,
    least=1,
    nullable=True,
    raises=True,
    tries="try_to_time",
    display=lambda name, texts: f"{name}(to_time({', '.join(texts)}))" if name != "to_time" else titled()(name, texts),
)
def _to_time(term: Apply, text: Expression, pattern: Constant | None = None) -> Expression:
    if pattern is None:
        return unwrapped(term, read_clock(text), _UNREADABLE, text)
    local = read_time(text, pattern.value, t.TIMESTAMP_NTZ, _PLAIN)
    return unwrapped(term, where_present([local], from_local), _UNREADABLE, text)


@builtin("make_time", [INTEGER, INTEGER, DecimalType(16, 6)], TIME, nullable=True, raises=True)
def _make_time(term: Apply, hour: Expression, minute: Expression, micros: Expression) -> Expression:
    total = n.add(n.multiply(n.add(n.multiply(hour, 60), minute), MINUTE_MICROS), micros)
    is_valid = all_of([is_below(hour, 24), is_below(minute, 60), is_below(micros, MINUTE_MICROS)])
    return checked(term, is_valid, n.multiply(total, NANOS), _NO_TIME)


@composed("current_time localtime", 0, 1, titled("current_time", "6"))
def _current_time(call: Call, *precision: Term) -> Term:
    digits = fixed(call, 0, INTEGER).value if precision else 6
    if digits not in range(7):
        raise mismatch(call, "VALUE_OUT_OF_RANGE", "has from 0 to 6 digits after the point")
    return cast(call.to("localtimestamp"), TimeType(digits), call.settings)


@builtin("time_diff", [Prepared(STRING), TimeType, TimeType], LONG, nullable=True, raises=True)
def _time_diff(term: Apply, unit: Constant, start: Expression, end: Expression) -> Expression:
    size = _UNITS.get(unit.value.upper())
    return n.quotient(n.subtract(end, start), size * NANOS) if size else checked(term, FALSE, end, _NO_UNIT, unit)


@builtin("time_trunc", [Prepared(STRING), TimeType], lambda _, kind: kind, nullable=True, raises=True)
def _time_trunc(term: Apply, unit: Constant, time: Expression) -> Expression:
    size = _UNITS.get(unit.value.upper())
    return n.subtract(time, n.floor_modulo(time, size * NANOS)) if size else checked(term, FALSE, time, _NO_UNIT, unit)


def _declare_unit(name: str, digits: int) -> None:
    """`digits` are those of a unit in microseconds."""
    is_seconds = name == "seconds"

    @builtin(f"time_from_{name}", [NUMERIC if is_seconds else t.IntegralType], TIME, nullable=True, raises=True)
    def from_count(term: Apply, count: Expression) -> Expression:
        kind = term.children[0].type
        if isinstance(kind, FLOATING):
            micros = n.FLOAT_TO_INT(FLOAT_MULTIPLY(count, n.real(SECOND_MICROS)), constants=(0,))
            return checked(
                term, all_of([EQUAL(count, count), is_below(micros, DAY_MICROS)]), from_local(micros), _NO_TIME
            )
        exact = as_decimal(kind)
        result = rescaled(count, exact.precision, digits - exact.scale, DecimalType(18, 0), Rounding.DOWN)
        is_valid = all_of([is_present(result), is_below(present(result), DAY_MICROS)])
        return checked(term, is_valid, from_local(present(result)), _NO_TIME)

    builtin(f"time_to_{name}", [TimeType], DecimalType(14, 6) if is_seconds else LONG, nullable=True)(
        lambda _, time: n.floor_divide(time, NANOS * (1 if is_seconds else 10**digits))
    )


_declare_unit("seconds", 6)
_declare_unit("millis", 3)
_declare_unit("micros", 0)
