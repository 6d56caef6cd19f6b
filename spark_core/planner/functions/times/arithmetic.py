"""Adding to dates, timestamps and intervals, and the distances between them."""

from __future__ import annotations

from spark_core import datatypes as t
from spark_core.datatypes import DATE, DOUBLE, INTEGER, LONG, STRING, TIMESTAMP, TIMESTAMP_NTZ, DataType
from spark_core.datatypes.intervals import DAY_MICROS, SECOND_MICROS
from spark_core.errors import ArithmeticException, IllegalArgumentException, ParseException
from spark_core.errors.places import at
from spark_core.expressions.builders import choose, field, negate
from spark_core.expressions.functions import BOOL_TO_INT, EQUAL, FLOAT_ADD, FLOAT_MULTIPLY, INT_TO_FLOAT
from spark_core.expressions.sql import numbers as n
from spark_core.expressions.sql.callbacks import by_row
from spark_core.expressions.sql.times import ADD_MONTHS, SPLIT
from spark_core.expressions.sql.zones import fixed_offset
from spark_core.expressions.tree import Constant, Expression, Struct, Zeros

from ...terms import Apply, Literal, Operation, Term
from ...values import all_of, any_of, is_present, present, where_present
from ..arithmetic import DIV, exactly, refusal
from ..casts import cast
from ..coercion import NUMERIC, coerce, expect, fixed, mismatch, unexpected, wider_type
from ..decimals import is_zero, to_wide
from ..declaring import builtin, composed, titled
from ..failing import OVERFLOW, Fault, checked, unwrapped
from ..kinds import (
    CALENDAR,
    DATES_AND_TIMESTAMPS,
    DAY_TIME,
    FLOATING,
    HOUR_MICROS,
    INTERVALS,
    MINUTE_MICROS,
    TEXT,
    TIMESTAMPS,
    as_decimal,
    bits_of,
    mode_of,
)
from ..registry import Call, as_written
from .fields import day_of_month, last_day
from .local import clock_of, day_of, midnight_of, to_instant, to_local, zone_of

_OUT_OF_RANGE = Fault(ArithmeticException, "DATETIME_OVERFLOW", "The result is out of the range of {type}.")
_TOO_LONG = Fault(
    ArithmeticException, "INTERVAL_ARITHMETIC_OVERFLOW.WITH_SUGGESTION", "The result does not fit {type}."
)
_BY_ZERO = Fault(ArithmeticException, "INTERVAL_DIVIDED_BY_ZERO", "The divisor is zero. try_divide gives NULL.")
_NOT_WHOLE_DAYS = Fault(
    IllegalArgumentException, "INVALID_INTERVAL_WITH_MICROSECONDS_ADDITION", "Only whole days can be added to a date."
)
_MICROS = {
    "MICROSECOND": 1, "MILLISECOND": 1000, "SECOND": SECOND_MICROS, "MINUTE": MINUTE_MICROS, "HOUR": HOUR_MICROS,
    "DAY": DAY_MICROS, "DAYOFYEAR": DAY_MICROS, "WEEK": 7 * DAY_MICROS,
}  # fmt: skip
_MONTHS = {"MONTH": 1, "QUARTER": 3, "YEAR": 12}

_ADD_DAYS = Operation("date_add", lambda _, days, count: n.wrap(n.add(days, count), 32))
_SUBTRACT_DAYS = Operation("date_sub", lambda _, days, count: n.wrap(n.subtract(days, count), 32))


@composed("date_add dateadd date_sub", 2, display=lambda name, texts: as_written(name.replace("ea", "e_a"), texts))
def _date_add(call: Call, _: Term, count: Term) -> Term:
    is_text = isinstance(count.type, TEXT) and (call.settings.ansi or count.is_constant)
    if count.type not in (t.BYTE, t.SHORT, INTEGER, t.NULL) and not is_text:
        raise unexpected(call, 1, INTEGER)
    children = expect(call, 0, DATE), expect(call, 1, INTEGER)
    return Apply(_SUBTRACT_DAYS if call.name == "date_sub" else _ADD_DAYS, children, DATE)


builtin("datediff date_diff", [DATE, DATE], INTEGER)(lambda _, end, start: n.wrap(n.subtract(end, start), 32))


@builtin("add_months", [DATE, INTEGER], DATE, raises=True)
def _add_months(term: Apply, days: Expression, months: Expression) -> Expression:
    return unwrapped(term, ADD_MONTHS(days, months), OVERFLOW)


def _month_number(days: Expression) -> Expression:
    return n.add(n.multiply(field(SPLIT(days), 0), 12), field(SPLIT(days), 1))


@builtin("months_between", [TIMESTAMP, TIMESTAMP, t.BOOLEAN], DOUBLE, defaults=[Literal(True, t.BOOLEAN)])
def _months_between(term: Apply, end: Expression, start: Expression, rounds: Expression) -> Expression:
    zone = term.options.zone

    def parts(time: Expression) -> tuple[Expression, ...]:
        days = day_of(to_local(time, zone))
        seconds = n.quotient(n.subtract(time, to_instant(midnight_of(days), zone)), SECOND_MICROS)
        return _month_number(days), day_of_month(days), seconds, n.is_equal(days, last_day(days))

    last, first = parts(end), parts(start)
    months, days, seconds = (n.subtract(a, b) for a, b in zip(last[:3], first[:3], strict=True))
    share = n.FLOAT_DIVIDE(INT_TO_FLOAT(n.add(n.multiply(days, 86400), seconds)), n.real(31 * 86400))
    exact = FLOAT_ADD(INT_TO_FLOAT(months), share)
    scaled = n.FLOAT_TO_INT(FLOAT_ADD(FLOAT_MULTIPLY(exact, n.real(1e8)), n.real(0.5)), constants=(-1,))
    result = choose(rounds, n.FLOAT_DIVIDE(INT_TO_FLOAT(scaled), n.real(1e8)), exact)
    return choose(any_of([n.is_equal(days, 0), all_of([last[3], first[3]])]), INT_TO_FLOAT(months), result)


def shifted(term: Apply, time: Expression, months: Expression, days: Expression, micros: Expression) -> Expression:
    """Months and days move the local date, and microseconds then move the instant."""
    zone, checks = zone_of(term.type, term.options.zone), []

    def exact(symbol: str, a: Expression, b: n.Whole) -> Expression:
        fits, result = exactly(symbol, a, n.whole(b), 64)
        checks.append(fits)
        return result

    if months is not n.ZERO or days is not n.ZERO:
        local = to_local(time, zone)
        date = day_of(local) if months is n.ZERO else ADD_MONTHS(day_of(local), months)
        checks.append(is_present(date))
        time = to_instant(exact("+", exact("*", n.add(present(date), days), DAY_MICROS), clock_of(local)), zone, time)
    result = time if micros is n.ZERO else exact("+", time, micros)
    return checked(term, all_of(checks), result, _OUT_OF_RANGE)


def _plus_micros(term: Apply, time: Expression, micros: Expression) -> Expression:
    if fixed_offset(zone_of(term.type, term.options.zone)) is not None:
        return shifted(term, time, n.ZERO, n.ZERO, micros)
    return shifted(term, time, n.ZERO, n.quotient(micros, DAY_MICROS), n.remainder(micros, DAY_MICROS))


def _lower_shift(term: Apply, time: Expression, interval: Expression) -> Expression:
    kind = term.children[1].type
    if isinstance(kind, t.YearMonthIntervalType):
        return _add_months(term, time, interval) if term.type is DATE else shifted(term, time, interval, n.ZERO, n.ZERO)
    if isinstance(kind, t.DayTimeIntervalType):
        if term.type is DATE:
            return n.wrap(n.add(time, n.quotient(interval, DAY_MICROS)), 32)
        return _plus_micros(term, time, interval)
    months, days, micros = (field(interval, position) for position in range(3))
    if term.type is not DATE:
        return shifted(term, time, months, days, micros)
    date = where_present([_add_months(term, time, months)], lambda date: n.add(n.add(date, days), day_of(micros)))
    return checked(term, n.is_equal(micros, 0), date, _NOT_WHOLE_DAYS) if term.options.ansi else date


def _lower_distance(term: Apply, end: Expression, start: Expression) -> Expression:
    kind = term.children[0].type
    if kind is DATE:
        return checked(term, *exactly("*", n.subtract(end, start), n.whole(DAY_MICROS), 64), _TOO_LONG)
    zone = zone_of(kind, term.options.zone)
    return checked(term, *exactly("-", to_local(end, zone), to_local(start, zone), 64), _TOO_LONG)


def _lower_sum(term: Apply, a: Expression, b: Expression) -> Expression:
    symbol = term.operation.name
    if term.type is not CALENDAR:
        return checked(term, *exactly(symbol, a, b, bits_of(term.type)), _TOO_LONG)
    fits, parts = zip(
        *[exactly(symbol, field(a, i), field(b, i), bits) for i, bits in enumerate((32, 32, 64))], strict=True
    )
    return checked(term, all_of(fits), Struct(parts), OVERFLOW)


def _scaled_calendar(interval: tuple[int, int, int], factor: float, divides: bool) -> tuple[int, int, int]:
    months, days, micros = (part / factor if divides else part * factor for part in interval)
    if not (abs(months) < 2**31 and abs(days) < 2**31 and abs(micros) < 2**63):
        raise ArithmeticException(f"An interval is too long once it is scaled by {factor}.", OVERFLOW.condition)
    return int(months), int(days), int((micros + (days - int(days)) * DAY_MICROS + 0.5) // 1)


def _lower_scale(term: Apply, interval: Expression, factor: Expression) -> Expression:
    kind, divides = term.children[1].type, term.operation.name == "/"
    if term.type is CALENDAR:
        result = by_row(_scaled_calendar, interval.shape, interval, factor, given=(divides,))
        return _unless_zero(term, factor, result) if divides else result
    if isinstance(kind, FLOATING):
        wide = n.FLOAT_TO_WIDE(
            (n.FLOAT_DIVIDE if divides else FLOAT_MULTIPLY)(INT_TO_FLOAT(interval), factor), constants=(0, 19)
        )
    else:
        scale = as_decimal(kind).scale
        constants = (scale, 0, True, 19) if divides else (0, 0, scale, 19)
        wide = (n.WIDE_DIVIDE if divides else n.WIDE_MULTIPLY)(to_wide(interval), to_wide(factor), constants=constants)
    high, low = field(present(wide), 0), field(present(wide), 1)
    result = checked(
        term, all_of([is_present(wide), n.is_equal(high, 0), n.fits_bits(low, bits_of(term.type))]), low, OVERFLOW
    )
    return _unless_zero(term, factor, result) if divides else result


def _unless_zero(term: Apply, divisor: Expression, result: Expression) -> Expression:
    is_usable = negate(EQUAL(divisor, n.real(0)) if isinstance(term.children[1].type, FLOATING) else is_zero(divisor))
    return checked(term, is_usable, choose(is_usable, result, Zeros(result.shape)), _BY_ZERO)


_SHIFT, _DISTANCE = Operation("+", _lower_shift), Operation("-", _lower_distance)
_SUMS = {symbol: Operation(symbol, _lower_sum) for symbol in "+-"}
_SCALES = {symbol: Operation(symbol, _lower_scale) for symbol in "*/"}


def _apply(call: Call, operation: Operation, kind: DataType, *children: Term, nullable: bool = False) -> Term:
    mode = mode_of(call.settings, call.name.startswith("try_"))
    return Apply(
        operation, children, kind, nullable=nullable or mode.is_try or None, options=mode, may_raise=not mode.is_try,
        place=call.place,
    )  # fmt: skip


def _shift(call: Call, symbol: str, time: Term, interval: Term) -> Term | None:
    kind, settings = time.type, call.settings
    is_days = isinstance(interval.type, t.DayTimeIntervalType) and interval.type.endField == t.DayTimeIntervalType.DAY
    if isinstance(interval.type, t.YearMonthIntervalType):
        if not isinstance(kind, DATES_AND_TIMESTAMPS):
            return None
    elif not (kind is DATE and (is_days or interval.type is CALENDAR)):
        if not isinstance(kind, (*DATES_AND_TIMESTAMPS, *TEXT)):
            return None
        time = coerce(time, TIMESTAMP_NTZ if kind is TIMESTAMP_NTZ else TIMESTAMP, settings, call.place)
    result = _apply(call, _SHIFT, time.type, time, interval if symbol == "+" else call.to("negative", interval))
    return cast(result, STRING, settings) if isinstance(kind, TEXT) else result


def _lower_clock_shift(term: Apply, time: Expression, micros: Expression) -> Expression:
    total = n.add(n.floor_divide(time, 1000), micros)
    return checked(term, n.is_equal(day_of(total), 0), n.multiply(total, 1000), _OUT_OF_RANGE)


_CLOCK_SHIFT = Operation("+", _lower_clock_shift)
_CLOCK_DISTANCE = Operation("-", lambda _, end, start: n.quotient(n.subtract(end, start), 1000))


def _of_clock(call: Call, symbol: str, time: Term, other: Term) -> Term | None:
    kind, units = other.type, t.DayTimeIntervalType
    if isinstance(kind, units):
        result = t.TimeType() if kind.endField == units.SECOND else time.type
        return _apply(
            call, _CLOCK_SHIFT, result, time, other if symbol == "+" else call.to("negative", other), nullable=True
        )
    if symbol == "-" and isinstance(kind, t.TimeType):
        return Apply(_CLOCK_DISTANCE, (time, other), units(units.HOUR, units.SECOND), nullable=True)
    return None


def _sum(call: Call, symbol: str, left: Term, right: Term) -> Term | None:
    settings = call.settings
    if (
        symbol == "+"
        and (right.type is DATE or isinstance(left.type, INTERVALS))
        and not isinstance(right.type, INTERVALS)
    ):
        left, right = right, left
    if isinstance(left.type, (*INTERVALS, t.NullType)) and isinstance(right.type, (*INTERVALS, t.NullType)):
        kind = wider_type(left.type, right.type, settings)
        if kind is None:
            raise unexpected(call, 1, left.type)
        return _apply(call, _SUMS[symbol], kind, coerce(left, kind, settings), coerce(right, kind, settings))
    if symbol == "+" and t.NULL in (left.type, right.type):
        left, right = right if left.type is t.NULL else left, Literal(None, DAY_TIME)
    if isinstance(left.type, t.TimeType):
        return _of_clock(call, symbol, left, right)
    if isinstance(right.type, INTERVALS):
        return _shift(call, symbol, left, right)
    is_time = isinstance(right.type, (*DATES_AND_TIMESTAMPS, t.NullType)) or (
        settings.ansi and isinstance(right.type, TEXT)
    )
    if symbol == "-" and is_time:
        kinds = left.type, right.type
        kind = TIMESTAMP if TIMESTAMP in kinds else TIMESTAMP_NTZ if TIMESTAMP_NTZ in kinds else DATE
        result = t.DayTimeIntervalType(t.DayTimeIntervalType.DAY) if kind is DATE else DAY_TIME
        return _apply(call, _DISTANCE, result, expect(call, 0, kind), expect(call, 1, kind))
    if symbol == "-" and isinstance(left.type, TIMESTAMPS):
        raise unexpected(call, 1, TIMESTAMP)
    if left.type is DATE and not isinstance(right.type, TEXT):
        return call.to("date_add" if symbol == "+" else "date_sub", left, right)
    if left.type is DATE:
        raise unexpected(call, 1, INTEGER)
    return None


def _scale(call: Call, symbol: str) -> Term | None:
    position = int(symbol == "*" and not isinstance(call.arguments[0].type, INTERVALS))
    interval = call.arguments[position]
    if interval.type is CALENDAR:
        factor = expect(call, 1 - position, DOUBLE)
        if symbol == "/" and not call.settings.ansi:
            factor = call.to("nullifzero", factor)
        return _apply(call, _SCALES[symbol], CALENDAR, interval, factor, nullable=True)
    if not isinstance(interval.type, INTERVALS):
        return None
    return _apply(call, _SCALES[symbol], type(interval.type)(), interval, expect(call, 1 - position, NUMERIC))


def bind_operator(call: Call, symbol: str) -> Term:
    """An operator with a date, a timestamp or an interval on either side."""
    left, right = call.arguments
    result = _sum(call, symbol, left, right) if symbol in "+-" else _scale(call, symbol) if symbol in "*/" else None
    if symbol == "div" and isinstance(left.type, t.AnsiIntervalType) and type(left.type) is type(right.type):
        mode = mode_of(call.settings)
        result = Apply(DIV, (left, right), LONG, nullable=True, options=mode, may_raise=mode.ansi, place=call.place)
    if result is None:
        raise refusal(call, left.type, right.type)
    return result


def display_operator(symbol: str, texts: list[str], types: list[DataType]) -> str | None:
    """Spark names these after what they become."""
    is_swapped = symbol in "+*" and not isinstance(types[0], DATES_AND_TIMESTAMPS if symbol == "+" else INTERVALS)
    is_swapped &= not isinstance(types[1], INTERVALS) or symbol == "*"
    (first, second), (kind, other) = (texts[::-1], types[::-1]) if is_swapped else (texts, types)
    if symbol in "*/":
        name = "multiply_interval" if symbol == "*" else "divide_interval"
        return as_written(name, [first, second]) if kind is CALENDAR else f"({first} {symbol} {second})"
    if kind is DATE and other == t.DayTimeIntervalType(t.DayTimeIntervalType.DAY):
        days = f"extractansiintervaldays({second})"
        return as_written("date_add", [first, days if symbol == "+" else f"(- {days})"])
    if kind is DATE and isinstance(other, t.IntegralType):
        return as_written("date_add" if symbol == "+" else "date_sub", [first, second])
    is_shift = isinstance(other, (*INTERVALS, t.TimeType)) or (symbol == "+" and other is t.NULL)
    return f"{first} {symbol} {second}" if is_shift and not isinstance(kind, INTERVALS) else None


def _lower_timestampadd(term: Apply, unit: Constant, count: Expression, time: Expression) -> Expression:
    name = unit.value
    fits, amount = exactly("*", count, n.whole(_MONTHS.get(name) or _MICROS[name]), 64)
    if name in _MONTHS:
        fits, result = all_of([fits, n.fits_bits(amount, 32)]), shifted(term, time, amount, n.ZERO, n.ZERO)
    else:
        result = _plus_micros(term, time, amount)
    return checked(term, fits, result, _OUT_OF_RANGE)


def _lower_timestampdiff(term: Apply, unit: Constant, start: Expression, end: Expression) -> Expression:
    zone = zone_of(term.children[2].type, term.options.zone)
    start, end = to_local(start, zone), to_local(end, zone)
    if unit.value in _MICROS:
        return n.quotient(n.subtract(end, start), _MICROS[unit.value])
    first, last = day_of(start), day_of(end)
    is_short = all_of([n.is_less(first, last), n.is_less(clock_of(end), clock_of(start))])
    is_short_back = all_of([n.is_less(last, first), n.is_less(clock_of(start), clock_of(end))])
    last = n.add(n.subtract(last, BOOL_TO_INT(is_short)), BOOL_TO_INT(is_short_back))
    packed = [n.add(n.multiply(_month_number(days), 32), day_of_month(days)) for days in (last, first)]
    return n.quotient(n.subtract(*packed), 32 * _MONTHS[unit.value])


_TIMESTAMPADD = Operation("timestampadd", _lower_timestampadd)
_TIMESTAMPDIFF = Operation("timestampdiff", _lower_timestampdiff)


@composed("timestampadd timestampdiff", 3)
def _by_unit(call: Call, *_: Term) -> Term:
    name = str(fixed(call, 0, STRING).value).upper()
    if name not in _MONTHS and name not in _MICROS:
        words = f"The unit must be one of {', '.join([*_MICROS, *_MONTHS])}, not {name}."
        raise ParseException(at(call.place, words), "INVALID_PARAMETER_VALUE.DATETIME_UNIT")
    unit = Literal(name, STRING)
    if call.name == "timestampadd":
        time = expect(call, 2, TIMESTAMP, TIMESTAMP_NTZ)
        return _apply(call, _TIMESTAMPADD, time.type, unit, expect(call, 1, LONG), time)
    children = unit, expect(call, 1, TIMESTAMP), expect(call, 2, TIMESTAMP)
    return Apply(_TIMESTAMPDIFF, children, LONG, options=mode_of(call.settings))


def _lower_bucket(term: Apply, size: Constant, time: Expression, origin: Expression) -> Expression:
    """Counts whole buckets from the origin by the clock or the calendar, and takes one back if that goes too far."""
    zone, is_months = zone_of(term.type, term.options.zone), isinstance(term.children[0].type, t.YearMonthIntervalType)
    if not is_months and size.value < DAY_MICROS:
        return n.subtract(time, n.floor_modulo(n.subtract(time, origin), size.value))
    if is_months:
        distance = n.subtract(*[_month_number(day_of(to_local(value, zone))) for value in (time, origin)])
    else:
        distance = n.subtract(time, origin)

    def start(step: int) -> Expression:
        offset = n.multiply(n.add(n.floor_divide(distance, size.value), step), size.value)
        return shifted(term, origin, offset, n.ZERO, n.ZERO) if is_months else _plus_micros(term, origin, offset)

    earlier = choose(n.is_less(time, start(0)), start(-1), start(0))
    return earlier if is_months else choose(n.is_less(time, start(1)), earlier, start(1))


_BUCKET = Operation("time_bucket", _lower_bucket)


@composed("time_bucket", 2, 3, titled(None, "TIMESTAMP '1970-01-01 00:00:00'", first=2))
def _time_bucket(call: Call, *arguments: Term) -> Term:
    size, time = (
        fixed(call, 0, t.DayTimeIntervalType, t.YearMonthIntervalType),
        expect(call, 1, TIMESTAMP, TIMESTAMP_NTZ),
    )
    if size.value is not None and size.value <= 0:
        raise mismatch(call, "VALUE_OUT_OF_RANGE", "needs buckets that are longer than nothing")
    origin = fixed(call, 2, time.type) if len(arguments) > 2 else cast(Literal(0, DATE), time.type, call.settings)
    return _apply(call, _BUCKET, time.type, size, time, origin)
