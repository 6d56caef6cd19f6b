"""Times to and from text, numbers and other zones, and the time of the query."""

from __future__ import annotations

from spark_core import datatypes as t
from spark_core._kernels.unscaled import Rounding
from spark_core.datatypes import DATE, INTEGER, LONG, STRING, TIMESTAMP, TIMESTAMP_NTZ, DecimalType
from spark_core.datatypes.intervals import SECOND_MICROS
from spark_core.errors import ArithmeticException, DateTimeException
from spark_core.expressions.builders import field
from spark_core.expressions.functions import FLOAT_ABS, FLOAT_MULTIPLY, LESS
from spark_core.expressions.sql import numbers as n
from spark_core.expressions.sql.times import OFFSET_AT_INSTANT, OFFSET_AT_LOCAL
from spark_core.expressions.tree import Constant, Expression

from ...terms import Apply, Literal, Operation, Term
from ...values import all_of, is_present, only_where, present
from ..arithmetic import exactly
from ..casts import cast
from ..coercion import check_count, coerce, expect, unexpected
from ..decimals import rescaled
from ..declaring import Prepared, builtin, composed, prepared_operation, titled
from ..failing import OR_NULL, Fault, checked, requiring, unwrapped
from ..kinds import DATES_AND_TIMESTAMPS, FLOATING, mode_of
from ..logic import QUERY_TIME
from ..registry import Call, as_written
from .local import UNKNOWN_ZONE, as_micros
from .patterns import formatted, read_time

_DEFAULT_PATTERN = Literal("yyyy-MM-dd HH:mm:ss", STRING)
_UNREADABLE = Fault(DateTimeException, "CANNOT_PARSE_TIMESTAMP", "{0} is no time of the pattern {1}." + OR_NULL)
_OUT_OF_RANGE = Fault(ArithmeticException, "DATETIME_OVERFLOW", "{0} is out of the range of {type}.")
_TOO_FINE = Fault(ArithmeticException, "DATETIME_OVERFLOW", "{0} is no whole number of microseconds that fits {type}.")

_NOW = Apply(QUERY_TIME, (), TIMESTAMP)
composed("current_timestamp now", 0)(lambda _: _NOW)
composed("current_date curdate", 0, display=titled("current_date"))(lambda call: cast(_NOW, DATE, call.settings))
composed("localtimestamp", 0)(lambda call: cast(_NOW, TIMESTAMP_NTZ, call.settings))
composed("current_timezone", 0)(lambda call: Literal(call.settings.time_zone, STRING))


@builtin("date_format", [(TIMESTAMP, t.TimeType), Prepared(STRING)], STRING)
def _date_format(term: Apply, time: Expression, pattern: Constant) -> Expression:
    kind = term.children[0].type
    mode = term.options._replace(zone="UTC") if isinstance(kind, t.TimeType) else term.options
    return formatted(as_micros(time, kind), pattern.value, mode)


@builtin("from_unixtime", [LONG, Prepared(STRING)], STRING, defaults=[_DEFAULT_PATTERN], nullable=True)
def _from_unixtime(term: Apply, seconds: Expression, pattern: Constant) -> Expression:
    return _date_format(term, n.multiply(seconds, SECOND_MICROS), pattern)


def _lower_read(term: Apply, text: Expression, pattern: Constant) -> Expression:
    return unwrapped(term, read_time(text, pattern.value, term.type, term.options), _UNREADABLE, text, pattern)


_READ = prepared_operation("to_timestamp", _lower_read, (1,))


def _timestamp(call: Call, kind: t.DataType, pattern: Term | None) -> Term:
    mode = mode_of(call.settings, call.name.startswith("try_"))
    if pattern is None:
        return cast(call.arguments[0], kind, call.settings, call.place, is_try=mode.is_try)
    value = expect(call, 0, STRING, DATE, TIMESTAMP, TIMESTAMP_NTZ)
    if isinstance(value.type, DATES_AND_TIMESTAMPS):
        return coerce(value, kind, call.settings, call.place)
    children = value, expect(call, 1, STRING) if len(call.arguments) > 1 else pattern
    return Apply(
        _READ, children, kind, nullable=not mode.raises or None, options=mode, may_raise=mode.raises, place=call.place
    )


@composed("to_timestamp try_to_timestamp to_timestamp_ltz to_timestamp_ntz", 1, 2)
def _to_timestamp(call: Call, value: Term, pattern: Term | None = None) -> Term:
    if not pattern and not (isinstance(value.type, t.NumericType) and call.name != "to_timestamp_ntz"):
        value = expect(call, 0, STRING, DATE, TIMESTAMP, TIMESTAMP_NTZ)
        call = Call(call.name, [value], call.settings, call.place)
    return _timestamp(call, TIMESTAMP_NTZ if call.name == "to_timestamp_ntz" else TIMESTAMP, pattern)


@composed("to_date try_to_date", 1, 2)
def _to_date(call: Call, _: Term, pattern: Term | None = None) -> Term:
    value = _timestamp(call, TIMESTAMP, pattern) if pattern else expect(call, 0, STRING, DATE, TIMESTAMP, TIMESTAMP_NTZ)
    return cast(value, DATE, call.settings, call.place, is_try=call.name == "try_to_date")


_WHOLE_SECONDS = Operation("unix_timestamp", lambda _, time: n.quotient(time, SECOND_MICROS))


@composed("unix_timestamp to_unix_timestamp", 0, 2, titled(None, "current_timestamp()", _DEFAULT_PATTERN.value))
def _unix_timestamp(call: Call, value: Term | None = None, pattern: Term = _DEFAULT_PATTERN) -> Term:
    check_count(call, int(call.name == "to_unix_timestamp"), 2)
    time = value or _NOW
    if time.type not in (TIMESTAMP, TIMESTAMP_NTZ):  # one without a zone is taken as if it were in UTC
        time = _timestamp(call, TIMESTAMP, pattern)
    return Apply(_WHOLE_SECONDS, (time,), LONG, nullable=not call.settings.ansi or None)


def _declare_unit(name: str, unit: int) -> None:
    builtin(f"unix_{name}", [t.TimestampType], LONG)(lambda _, time: n.floor_divide(time, unit))
    if unit != SECOND_MICROS:
        builtin(f"timestamp_{name}", [t.IntegralType], TIMESTAMP, raises=True)(
            lambda term, count: checked(term, *exactly("*", count, n.whole(unit), 64), _OUT_OF_RANGE, count)
        )


_declare_unit("seconds", SECOND_MICROS)
_declare_unit("millis", 1000)
_declare_unit("micros", 1)
builtin("unix_date", [t.DateType], INTEGER)(lambda _, days: days)
builtin("date_from_unix_date", [INTEGER], DATE)(lambda _, days: days)


def _lower_seconds(term: Apply, seconds: Expression) -> Expression:
    kind = term.children[0].type
    if isinstance(kind, FLOATING):
        micros = n.FLOAT_TO_INT(FLOAT_MULTIPLY(seconds, n.real(SECOND_MICROS)), constants=(0,))
        return only_where(LESS(FLOAT_ABS(seconds), n.real(float("inf"))), micros)
    if not isinstance(kind, DecimalType):
        return checked(term, *exactly("*", seconds, n.whole(SECOND_MICROS), 64), _OUT_OF_RANGE, seconds)
    down, up = (
        rescaled(seconds, kind.precision, 6 - kind.scale, DecimalType(19, 0), way)
        for way in (Rounding.FLOOR, Rounding.CEILING)
    )
    high, low = field(present(down), 0), field(present(down), 1)
    is_exact = all_of([is_present(down), n.is_equal(high, 0), n.is_equal(low, field(present(up), 1))])
    return checked(term, is_exact, low, _TOO_FINE, seconds)


_FROM_SECONDS = Operation("timestamp_seconds", _lower_seconds)


@composed("timestamp_seconds", 1)
def _timestamp_seconds(call: Call, seconds: Term) -> Term:
    if not isinstance(seconds.type, t.NumericType | t.NullType):
        raise unexpected(call, 0, t.NumericType)
    is_float = isinstance(seconds.type, FLOATING)
    return Apply(
        _FROM_SECONDS, (seconds,), TIMESTAMP, nullable=is_float or None, may_raise=not is_float, place=call.place
    )


def offset_in(term: Apply, time: Expression, zone: Expression, is_local: bool) -> Expression:
    """In the zone that each row names."""
    offset = (OFFSET_AT_LOCAL if is_local else OFFSET_AT_INSTANT)(time, zone)
    return requiring(is_present(offset), present(offset), UNKNOWN_ZONE.error(term.place, term.type, STRING), zone)


@builtin("from_utc_timestamp", [TIMESTAMP, STRING], TIMESTAMP, raises=True)
def _from_utc(term: Apply, time: Expression, zone: Expression) -> Expression:
    return n.add(time, offset_in(term, time, zone, False))


@builtin("to_utc_timestamp", [TIMESTAMP, STRING], TIMESTAMP, raises=True)
def _to_utc(term: Apply, time: Expression, zone: Expression) -> Expression:
    return n.subtract(time, offset_in(term, time, zone, True))


_CONVERT = Operation("convert_timezone", lambda term, old, new, time: _from_utc(term, _to_utc(term, time, old), new))


@composed("convert_timezone", 2, 3, lambda name, texts: as_written(name, ["current_timezone()", *texts][-3:]))
def _convert_timezone(call: Call, *arguments: Term) -> Term:
    last = len(arguments) - 1
    zones = [call.to("current_timezone"), *[expect(call, position, STRING) for position in range(last)]][-2:]
    return Apply(_CONVERT, (*zones, expect(call, last, TIMESTAMP_NTZ)), TIMESTAMP_NTZ, may_raise=True, place=call.place)
