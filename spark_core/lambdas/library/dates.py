"""`date` and `datetime`. One with a fixed offset can be used inside a chain, but no column holds it."""

from __future__ import annotations

from collections.abc import Hashable
from datetime import date, datetime, timedelta, timezone
from typing import Any, NamedTuple

from spark_core.expressions import functions as f
from spark_core.expressions import times
from spark_core.expressions.builders import either, field, integer, negate, relabel
from spark_core.expressions.tree import DATE, DATETIME, INT, STR, TRUE, Constant, Expression

from ..calls import call_method, operate
from ..declined import Declined
from ..run import Run
from ..table import attribute, compiles, method, operation
from ..values import (
    NONE,
    YES,
    Alternative,
    Choice,
    Known,
    NoneType,
    Parts,
    Record,
    Symbol,
    Value,
    describe,
    is_none,
    known,
    scalar,
    type_of,
)
from . import layouts
from .comparisons import COMPARISONS, compare_cells
from .durations import DAY, SECOND, as_duration, in_micros, micros_of, quotient, remainder
from .numbers import ZERO, as_int

EPOCH = datetime(1970, 1, 1)
FIRST_DAY, LAST_DAY = (datetime.min - EPOCH).days, (datetime.max - EPOCH).days
DATE_PARTS = ("year", "month", "day")
CLOCK_PARTS = {
    "hour": (3600 * SECOND, 24),
    "minute": (60 * SECOND, 60),
    "second": (SECOND, 60),
    "microsecond": (1, SECOND),
}
IsoDate: type = type(EPOCH.isocalendar())
_AUTO, _T = Known("auto"), Known("T")


class Zoned(Value):
    """A datetime with an offset. Its parts: microseconds on the wall clock, and the offset in seconds."""

    def __init__(self, wall: Expression, offset: Expression, is_unusual: bool) -> None:
        self.python_type, self.parts = ZonedDatetime, (wall, offset)
        self.is_unusual = is_unusual  # most rows are expected to have no offset

    def key(self) -> Hashable:
        return Zoned, self.is_unusual

    def settle(self, run: Run) -> Symbol:
        if not self.is_unusual:
            return super().settle(run)
        run.fail_if(TRUE)
        return relabel(self.parts[0], DATETIME)


ZonedDatetime = type("datetime with a time zone", (), {"__module__": "datetime"})
TIMES = (datetime, ZonedDatetime)
DATES = (date, *TIMES)


class Moment(NamedTuple):
    wall: Expression
    offset: Expression | None = None
    is_unusual: bool = False

    def symbol(self) -> Symbol:
        return relabel(self.wall, DATETIME) if self.offset is None else Zoned(self.wall, self.offset, self.is_unusual)


def _offset_of(zone: Symbol) -> Expression | None:
    if is_none(zone):
        return None
    if isinstance(zone, Parts) and zone.python_type is timezone:
        return zone.parts[0]
    if not isinstance(zone, Known) or type(zone.value) is not timezone or zone.value.utcoffset(None) % timedelta(0, 60):
        raise Declined(f"{describe(zone)} as a time zone has no kernel")
    return integer(zone.value.utcoffset(None) // timedelta(0, 1))


def _moment(value: Symbol) -> Moment:
    if isinstance(value, Zoned):
        return Moment(value.parts[0], value.parts[1], value.is_unusual)
    if type_of(value) is date:
        return Moment(f.INT_MULTIPLY(_days(value), integer(DAY)))
    if isinstance(value, Known | Constant) and not value.value.fold:
        wall = (value.value.replace(tzinfo=None) - EPOCH) // timedelta.resolution
        return Moment(integer(wall), _offset_of(Known(value.value.tzinfo)))
    return Moment(relabel(scalar(value, DATETIME), INT))


def _days(value: Symbol) -> Expression:
    return relabel(scalar(value, DATE), INT) if type_of(value) is date else quotient(_moment(value).wall, DAY)


def _in_range(run: Run, value: Expression, per_day: int = DAY, margin: int = 0) -> Expression:
    first, end = integer((FIRST_DAY + margin) * per_day), integer((LAST_DAY + 1 - margin) * per_day)
    run.fail_if(either(f.LESS(value, first), f.AT_MOST(end, value)))
    return value


def _shift(run: Run, micros: Expression, sign: str, seconds: Expression) -> Expression:
    return scalar(operate(run, sign, micros, run.compute(f.INT_MULTIPLY, seconds, integer(SECOND))))


def _local_offset(run: Run, micros: Expression) -> Expression:
    return run.compute(times.LOCAL_OFFSET, quotient(micros, DAY))


def _in_utc(run: Run, moment: Moment) -> Expression:
    return _shift(run, moment.wall, "-", moment.offset or _local_offset(run, moment.wall))


# Making them


def _from_parts(run: Run, kind: type, parts: dict[str, Symbol], offset: Expression | None) -> Symbol:
    joined = run.compute(times.JOIN, *[as_int(run, part) for part in parts.values()])
    return relabel(joined, DATE) if kind is date else Moment(joined, offset).symbol()


@compiles(date)
def new_date(run: Run, year: Symbol, month: Symbol, day: Symbol) -> Symbol:
    return _from_parts(run, date, {"year": year, "month": month, "day": day}, None)


@compiles(datetime)
def new_datetime(
    run: Run, year: Symbol, month: Symbol, day: Symbol, hour: Symbol = ZERO, minute: Symbol = ZERO,
    second: Symbol = ZERO, microsecond: Symbol = ZERO, tzinfo: Symbol = NONE,
) -> Symbol:  # fmt: skip
    parts = zip((*DATE_PARTS, *CLOCK_PARTS), (year, month, day, hour, minute, second, microsecond), strict=True)
    if all(
        isinstance(part, Known | Constant) for part in (year, month, day, hour, minute, second, microsecond, tzinfo)
    ):
        try:
            return Known(datetime(**{name: known(part, "") for name, part in parts}, tzinfo=known(tzinfo, "")))
        except (TypeError, ValueError, OverflowError):
            run.fail()
    return _from_parts(run, datetime, dict(parts), _offset_of(tzinfo))


@compiles(datetime.combine)
def combine(run: Run, day: Symbol, clock: Symbol, /) -> Symbol:
    start = _moment(Known(datetime.combine(EPOCH, known(clock, "a time of day"))))
    midnight = run.compute(f.INT_MULTIPLY, _days(day), integer(DAY))
    return start._replace(wall=run.compute(f.INT_ADD, midnight, start.wall)).symbol()


@compiles(timezone)
def new_zone(run: Run, offset: Symbol) -> Symbol:
    raise Declined("a time zone is not the same in every row")


@method(DATES, "replace")
def replace(run: Run, value: Symbol, /, **changes: Symbol) -> Symbol:
    kind, moment = type_of(value), _moment(value)
    names = DATE_PARTS if kind is date else (*DATE_PARTS, *CLOCK_PARTS)
    if kind is not date and "tzinfo" in changes:
        moment = Moment(moment.wall, _offset_of(changes.pop("tzinfo")))
    if not changes.keys() <= set(names):
        raise Declined(f"replacing {', '.join(changes)} of {describe(value)} has no kernel")
    if not changes:
        return value if kind is date else moment.symbol()
    parts = {name: changes.get(name) or _part(run, value, name) for name in names}
    replaced = _from_parts(run, kind, parts, None)
    return replaced if kind is date else moment._replace(wall=relabel(scalar(replaced), INT)).symbol()


def _text(run: Run, text: Symbol) -> Expression:
    return run.throw(TypeError) if type_of(text) in (NoneType, bool, int, float) else scalar(text, STR)


def _format(text: Symbol) -> str:
    scalar(text, STR)
    return known(text, "a time format")


@compiles(datetime.strptime)
def parse(run: Run, text: Symbol, written: Symbol, /) -> Symbol:
    layout, has_one_reading, has_offset = layouts.for_reading(_format(written))
    read = run.compute(times.READ, _text(run, text), constants=(layout, has_one_reading))
    return Moment(field(read, 0), field(read, 1) if has_offset else None).symbol()


@compiles(datetime.fromisoformat)
def from_iso(run: Run, text: Symbol, /) -> Symbol:
    read = run.compute(times.TIME_FROM_ISO, _text(run, text))
    wall, offset, has_offset = (field(read, position) for position in range(3))
    naive = Alternative(negate(has_offset), Moment(wall).symbol(), False)
    return Choice((naive, Alternative(has_offset, Zoned(wall, offset, is_unusual=True), True)))


@compiles(date.fromisoformat)
def date_from_iso(run: Run, text: Symbol, /) -> Symbol:
    return relabel(quotient(field(run.compute(times.DATE_FROM_ISO, _text(run, text)), 0), DAY), DATE)


@compiles(datetime.utcfromtimestamp)
def from_utc_timestamp(run: Run, timestamp: Symbol, /) -> Symbol:
    return Moment(_in_range(run, in_micros(run, timestamp, SECOND))).symbol()


@compiles(datetime.fromtimestamp)
def from_timestamp(run: Run, timestamp: Symbol, tz: Symbol = NONE) -> Symbol:
    offset, utc = _offset_of(tz), _in_range(run, in_micros(run, timestamp, SECOND), margin=1)
    return Moment(_shift(run, utc, "+", offset or _local_offset(run, utc)), offset).symbol()


@compiles(date.fromtimestamp)
def date_from_timestamp(run: Run, timestamp: Symbol, /) -> Symbol:
    seconds = call_method(run, timestamp, "__floor__") if type_of(timestamp) is float else timestamp
    return to_date(run, from_timestamp(run, seconds))


@compiles(date.fromordinal)
def from_ordinal(run: Run, ordinal: Symbol, /) -> Symbol:
    return relabel(_in_range(run, run.compute(f.INT_ADD, as_int(run, ordinal), integer(FIRST_DAY - 1)), 1), DATE)


@method(TIMES, "astimezone", fold=False)
def in_zone(run: Run, value: Symbol, /, tz: Symbol) -> Symbol:
    offset = _offset_of(tz)
    if offset is None:
        raise Declined("`astimezone` without a zone has no kernel")
    return Moment(_shift(run, _in_range(run, _in_utc(run, _moment(value)), margin=1), "+", offset), offset).symbol()


# Their parts


def _part(run: Run, value: Symbol, name: str) -> Symbol:
    if name in DATE_PARTS:
        return field(run.compute(times.SPLIT, _days(value)), DATE_PARTS.index(name))
    unit, count = CLOCK_PARTS[name]
    return remainder(quotient(_moment(value).wall, unit), count)


for _name in (*DATE_PARTS, *CLOCK_PARTS):
    attribute(DATES if _name in DATE_PARTS else TIMES, _name)(lambda run, value, *, _n=_name: _part(run, value, _n))

method(DATES, "__bool__")(lambda run, value: YES)
method(DATES, "toordinal")(lambda run, value: operate(run, "-", _days(value), Known(FIRST_DAY - 1)))
method(DATES, "isoweekday")(lambda run, value: operate(run, "+", call_method(run, value, "weekday"), Known(1)))
method(TIMES, "timestamp")(lambda run, value: operate(run, "/", _in_utc(run, _moment(value)), Known(SECOND)))


@method(TIMES, "date")
def to_date(run: Run, value: Symbol) -> Symbol:
    return relabel(_days(value), DATE)


@method(DATES, "weekday")
def weekday(run: Run, value: Symbol) -> Symbol:
    return remainder(run.compute(f.INT_ADD, _days(value), integer(EPOCH.weekday())), 7)


@attribute(TIMES, "tzinfo")
def zone_of(run: Run, value: Symbol) -> Symbol:
    offset = _moment(value).offset
    return NONE if offset is None else Parts(timezone, offset)


@method(TIMES, "utcoffset")
def offset_from_utc(run: Run, value: Symbol) -> Symbol:
    offset = _moment(value).offset
    return NONE if offset is None else as_duration(in_micros(run, offset, SECOND))


@method(DATES, "isocalendar", fold=False)
def iso_calendar(run: Run, value: Symbol) -> Symbol:
    week = run.compute(times.ISO_WEEK, _days(value))
    return Parts(IsoDate, field(week, 0), field(week, 1), call_method(run, value, "isoweekday"))


def _iso_parts(week: Any) -> Record:
    return Record(tuple, tuple(map(Known, week.value)) if isinstance(week, Known) else week.parts)


method(timezone, "__bool__")(lambda run, zone: YES)
method(IsoDate, "__iter__")(lambda run, week: _iso_parts(week))
method(IsoDate, "__getitem__")(lambda run, week, index: call_method(run, _iso_parts(week), "__getitem__", index))
for _position, _name in enumerate(("year", "week", "weekday")):
    attribute(IsoDate, _name)(lambda run, week, *, _p=_position: _iso_parts(week).parts[_p])


# Text


def _write(run: Run, value: Symbol, layout: bytes) -> Symbol:
    moment = _moment(value)
    return run.compute(times.WRITE, moment.wall, moment.offset or ZERO, constants=(layout,))


@method(DATES, "strftime", "__format__")
def write(run: Run, value: Symbol, /, format: Symbol) -> Symbol:  # noqa: A002  (Python's name for it)
    if not _format(format):
        raise Declined("an empty time format has no kernel")
    return _write(run, value, layouts.for_writing(_format(format), _moment(value).offset is not None))


@method(TIMES, "isoformat")
def write_iso(run: Run, value: Symbol, /, sep: Symbol = _T, timespec: Symbol = _AUTO) -> Symbol:
    clock = layouts.ISO_TIMES.get(_format(timespec))
    if clock is None or len(_format(sep)) != 1:
        raise Declined("these arguments of `isoformat` have no kernel")
    offset = b"" if _moment(value).offset is None else layouts.ISO_OFFSET
    return _write(run, value, layouts.ISO_DATE + layouts.literal(_format(sep)) + clock + offset)


method(TIMES, "__str__")(lambda run, value: write_iso(run, value, Known(" ")))
method(date, "isoformat", "__str__")(lambda run, value: _write(run, value, layouts.ISO_DATE))


# Operators


@operation(f"- {COMPARISONS}", TIMES, TIMES)
def relate_times(run: Run, sign: str, a: Symbol, b: Symbol) -> Symbol:
    first, second = _moment(a), _moment(b)
    if (first.offset is None) != (second.offset is None):
        return Known(sign == "!=") if sign in ("==", "!=") else run.throw(TypeError)
    x, y = (first.wall, second.wall) if first.offset is None else (_in_utc(run, first), _in_utc(run, second))
    return as_duration(operate(run, "-", x, y)) if sign == "-" else compare_cells(sign, x, y)


@operation("== !=", ZonedDatetime, (NoneType, str, int, float, date))
@operation("== !=", (NoneType, str, int, float, date), ZonedDatetime)
def compare_unlike(run: Run, sign: str, a: Symbol, b: Symbol) -> Symbol:
    return Known(sign == "!=")


@operation("-", date, date)
def subtract_dates(run: Run, sign: str, a: Symbol, b: Symbol) -> Symbol:
    return as_duration(in_micros(run, operate(run, "-", _days(a), _days(b)), DAY))


@operation("+ -", DATES, timedelta)
@operation("+", timedelta, DATES)
def move(run: Run, sign: str, a: Symbol, b: Symbol) -> Symbol:
    value, span = (b, micros_of(a)) if type_of(a) is timedelta else (a, micros_of(b))
    if type_of(value) is date:
        return relabel(_in_range(run, scalar(operate(run, sign, _days(value), quotient(span, DAY))), 1), DATE)
    moment = _moment(value)
    return moment._replace(wall=_in_range(run, scalar(operate(run, sign, moment.wall, span)))).symbol()
