"""The fields of dates, timestamps and intervals, and cutting times down to a unit."""

from __future__ import annotations

from collections.abc import Callable

from spark_core import datatypes as t
from spark_core.columnar import pack
from spark_core.datatypes import DATE, INTEGER, STRING, TIMESTAMP, TIMESTAMP_NTZ
from spark_core.datatypes.intervals import DAY_MICROS, SECOND_MICROS
from spark_core.errors import IllegalArgumentException
from spark_core.expressions.builders import field
from spark_core.expressions.functions import TABLE_TAKE
from spark_core.expressions.sql import numbers as n
from spark_core.expressions.sql.times import ADD_MONTHS, JOIN, SPLIT
from spark_core.expressions.tree import FALSE, Constant, Expression

from ...terms import Apply, Literal, Operation, Term
from ...values import null_of, present
from ..coercion import constant_value, expect
from ..declaring import IN_ANSI, Prepared, builtin, composed, direct
from ..failing import OR_NULL, Fault, checked
from ..kinds import HOUR_MICROS, INTERVALS, MINUTE_MICROS, mode_of, named
from ..registry import Call, as_written
from .local import as_micros, day_of, midnight_of, to_instant, to_local, zone_of

_SECONDS = t.DecimalType(8, 6)
_WEEKDAYS = ("MONDAY", "TUESDAY", "WEDNESDAY", "THURSDAY", "FRIDAY", "SATURDAY", "SUNDAY")
_DAY_NAMES = pack([name[:3].title() for name in _WEEKDAYS])
_MONTH_NAMES = pack(["Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec"])


def _year(days: Expression) -> Expression:
    return field(SPLIT(days), 0)


def _month(days: Expression) -> Expression:
    return field(SPLIT(days), 1)


def day_of_month(days: Expression) -> Expression:
    return field(SPLIT(days), 2)


def _weekday(days: Expression) -> Expression:
    """Monday is 0."""
    return n.floor_modulo(n.add(days, 3), 7)


def _thursday(days: Expression) -> Expression:
    """A week belongs to the year of its Thursday."""
    return n.subtract(n.add(days, 3), _weekday(days))


def _first_of(days: Expression, month: n.Whole) -> Expression:
    return present(JOIN(_year(days), n.whole(month), n.ONE))


def _day_of_year(days: Expression) -> Expression:
    return n.add(n.subtract(days, _first_of(days, 1)), 1)


def _first_of_month(days: Expression) -> Expression:
    return n.add(n.subtract(days, day_of_month(days)), 1)


def last_day(days: Expression) -> Expression:
    return n.subtract(present(ADD_MONTHS(_first_of_month(days), n.ONE)), 1)


_OF_DATES: dict[str, Callable[[Expression], Expression]] = {
    "year": _year,
    "quarter": lambda days: n.floor_divide(n.add(_month(days), 2), 3),
    "month": _month,
    "day dayofmonth": day_of_month,
    "dayofyear": _day_of_year,
    "weekday": _weekday,
    "dayofweek": lambda days: n.add(n.floor_modulo(n.add(days, 4), 7), 1),
    "weekofyear": lambda days: n.floor_divide(n.add(_day_of_year(_thursday(days)), 6), 7),
}
for _names, _compute in _OF_DATES.items():
    builtin(_names, [DATE], INTEGER)(direct(_compute))
builtin("last_day", [DATE], DATE)(direct(last_day))
builtin("dayname", [DATE], STRING)(lambda _, days: TABLE_TAKE(_weekday(days), constants=(_DAY_NAMES,)))
builtin("monthname", [DATE], STRING)(lambda _, days: TABLE_TAKE(n.subtract(_month(days), 1), constants=(_MONTH_NAMES,)))


def _local(term: Apply, time: Expression) -> Expression:
    kind = term.children[0].type
    return to_local(as_micros(time, kind), zone_of(kind, term.options.zone))


def _declare_clock(name: str, unit: int, count: int) -> None:
    builtin(name, [(TIMESTAMP, TIMESTAMP_NTZ, t.TimeType)], INTEGER)(
        lambda term, time: n.floor_modulo(n.floor_divide(_local(term, time), unit), count)
    )


_declare_clock("hour", HOUR_MICROS, 24)
_declare_clock("minute", MINUTE_MICROS, 60)
_declare_clock("second", SECOND_MICROS, 60)

_SPELLINGS = {
    "year": "YEAR Y YEARS YR YRS",
    "yearofweek": "YEAROFWEEK",
    "quarter": "QUARTER QTR",
    "month": "MONTH MON MONS MONTHS",
    "weekofyear": "WEEK W WEEKS",
    "day": "DAY D DAYS",
    "dayofweek": "DAYOFWEEK DOW",
    "weekday": "DAYOFWEEK_ISO DOW_ISO",
    "dayofyear": "DOY",
    "hour": "HOUR H HOURS HR HRS",
    "minute": "MINUTE M MIN MINS MINUTES",
    "second": "SECOND S SEC SECONDS SECS",
}
_FIELD_OF = {spelling: name for name, spellings in _SPELLINGS.items() for spelling in spellings.split()}
# A field's position in its kind of interval, its unit, how many of those make the next, and its type.
_OF_INTERVALS: dict[str, tuple[int, int, int, t.DataType]] = {
    "year": (0, 12, 0, INTEGER),
    "month": (1, 1, 12, t.BYTE),
    "day": (0, DAY_MICROS, 0, INTEGER),
    "hour": (1, HOUR_MICROS, 24, t.BYTE),
    "minute": (2, MINUTE_MICROS, 60, t.BYTE),
    "second": (3, 1, MINUTE_MICROS, _SECONDS),
}


def _lower_interval_field(term: Apply, value: Expression) -> Expression:
    name = term.options
    _, unit, count, _ = _OF_INTERVALS[name]
    if isinstance(term.children[0].type, t.CalendarIntervalType):
        if name == "day":
            return n.add(field(value, 1), n.quotient(field(value, 2), unit))
        value = field(value, 0 if name in ("year", "month") else 2)
    return n.remainder(n.quotient(value, unit), count) if count else n.quotient(value, unit)


_INTERVAL_FIELD = Operation("extract", _lower_interval_field)
_YEAR_OF_WEEK = Operation("yearofweek", lambda _, days: _year(_thursday(days)))
_ISO_WEEKDAY = Operation("dayofweek_iso", lambda _, days: n.add(_weekday(days), 1))
_EXACT_SECOND = Operation("second", lambda term, time: n.floor_modulo(_local(term, time), MINUTE_MICROS))


def _interval_field(name: str, source: Term) -> Term | None:
    if name not in _OF_INTERVALS:
        return None
    kind, (position, _, _, result) = source.type, _OF_INTERVALS[name]
    if isinstance(kind, t.AnsiIntervalType):
        is_kin = isinstance(kind, t.YearMonthIntervalType) == (name in ("year", "month"))
        if not is_kin or not kind.startField <= position <= kind.endField:
            return None
    return Apply(_INTERVAL_FIELD, (source,), result, options=name)


def _display_extract(name: str, texts: list[str]) -> str:
    return as_written(name, texts if name == "date_part" else [" FROM ".join(texts)])


@composed("extract date_part datepart", 2, display=_display_extract)
def _extract(call: Call, which: Term, source: Term) -> Term:
    if not which.is_constant:
        raise call.error(f"The field of `{call.name}` must be a constant.", "NON_FOLDABLE_ARGUMENT")
    spelling = constant_value(which)
    if spelling is None:
        return Literal(None, t.DOUBLE)
    name = _FIELD_OF.get(str(spelling).upper(), "")
    if isinstance(source.type, INTERVALS):
        if found := _interval_field(name, source):
            return found
    elif name in ("yearofweek", "weekday"):
        return Apply(_ISO_WEEKDAY if name == "weekday" else _YEAR_OF_WEEK, (expect(call, 1, DATE),), INTEGER)
    elif name == "second":
        return Apply(
            _EXACT_SECOND,
            (expect(call, 1, TIMESTAMP, TIMESTAMP_NTZ, t.TimeType),),
            _SECONDS,
            options=mode_of(call.settings),
        )
    elif name:
        return call.to(name, source)
    raise call.error(f"{named(source.type)} has no field `{spelling}`.", "INVALID_EXTRACT_FIELD")


_STARTS: dict[str, Callable[[Expression], Expression]] = {
    **dict.fromkeys(("YEAR", "YYYY", "YY"), lambda days: _first_of(days, 1)),
    "QUARTER": lambda days: _first_of(days, n.subtract(_month(days), n.floor_modulo(n.add(_month(days), 2), 3))),
    **dict.fromkeys(("MONTH", "MON", "MM"), _first_of_month),
    "WEEK": lambda days: n.subtract(days, _weekday(days)),
}
_LENGTHS = {
    "MICROSECOND": 1, "MILLISECOND": 1000, "SECOND": SECOND_MICROS, "MINUTE": MINUTE_MICROS, "HOUR": HOUR_MICROS,
    "DAY": DAY_MICROS, "DD": DAY_MICROS,
}  # fmt: skip


@builtin("trunc", [DATE, Prepared(STRING)], DATE, nullable=True)
def _trunc(_: Apply, days: Expression, unit: Constant) -> Expression:
    start = _STARTS.get(unit.value.upper())
    return start(days) if start else null_of(DATE)


@builtin("date_trunc", [Prepared(STRING), TIMESTAMP], TIMESTAMP, nullable=True)
def _date_trunc(term: Apply, unit: Constant, time: Expression) -> Expression:
    zone, name = term.options.zone, unit.value.upper()
    local = to_local(time, zone)
    if name in _STARTS:
        return to_instant(midnight_of(_STARTS[name](day_of(local))), zone)
    if name not in _LENGTHS:
        return null_of(TIMESTAMP)
    return to_instant(n.subtract(local, n.floor_modulo(local, _LENGTHS[name])), zone, like=time)


_NO_WEEKDAY = Fault(IllegalArgumentException, "ILLEGAL_DAY_OF_WEEK", "After {0}: {1} is no day of the week." + OR_NULL)


@builtin("next_day", [DATE, Prepared(STRING)], DATE, nullable=True, raises=IN_ANSI)
def _next_day(term: Apply, days: Expression, name: Constant) -> Expression:
    for number, weekday in enumerate(_WEEKDAYS):
        if name.value.upper() in (weekday, weekday[:2], weekday[:3]):
            return n.add(n.add(days, 1), n.floor_modulo(n.subtract(number + 3, days), 7))
    return checked(term, FALSE, days, _NO_WEEKDAY, days, name)
