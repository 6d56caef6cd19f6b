"""Dates, timestamps and intervals from their fields."""

from __future__ import annotations

from spark_core import datatypes as t
from spark_core.datatypes import DATE, INTEGER, STRING, TIMESTAMP, TIMESTAMP_NTZ, DecimalType
from spark_core.datatypes.intervals import DAY_MICROS
from spark_core.errors import ArithmeticException, DateTimeException
from spark_core.expressions.sql import numbers as n
from spark_core.expressions.sql.times import JOIN, OFFSET_AT_LOCAL
from spark_core.expressions.tree import Expression, Struct

from ...terms import Apply, Literal, Operation, Term
from ...values import all_of, any_of, is_present, present, where_present
from ..arithmetic import exactly
from ..casts import cast
from ..coercion import check_count, expect
from ..declaring import IN_ANSI, builtin, composed
from ..failing import OR_NULL, OVERFLOW, Fault, checked, unwrapped
from ..kinds import CALENDAR, DAY_TIME, HOUR_MICROS, MINUTE_MICROS, YEAR_MONTH, mode_of
from ..registry import Call, as_written
from .converting import offset_in
from .local import midnight_of, to_instant, zone_of

_NO_DATE = Fault(
    DateTimeException, "DATETIME_FIELD_OUT_OF_BOUNDS.WITHOUT_SUGGESTION", "There is no day {0}-{1}-{2}." + OR_NULL
)
_NO_TIME = _NO_DATE._replace(words="There is no time {0}-{1}-{2} {3}:{4}:{5}." + OR_NULL)
_PAST_SIXTY = Fault(DateTimeException, "INVALID_FRACTION_OF_SECOND", "The second 60 cannot have a fraction." + OR_NULL)
_TOO_LONG = Fault(
    ArithmeticException, "INTERVAL_ARITHMETIC_OVERFLOW.WITHOUT_SUGGESTION", "The fields do not fit {type}."
)
_SECONDS, _ZERO = DecimalType(18, 6), Literal(0, INTEGER)
_NO_SECONDS = Literal(0, _SECONDS)


@builtin("make_date", [INTEGER] * 3, DATE, raises=IN_ANSI)
def _make_date(term: Apply, *fields: Expression) -> Expression:
    return unwrapped(term, JOIN(*fields), _NO_DATE, *fields)


def _total(bits: int, *parts: tuple[Expression, int]) -> tuple[Expression, Expression]:
    """Whether the sum of some counts, each times its unit, fits so many bits, and that sum."""
    checks: list[Expression] = []
    total = n.whole(0)
    for count, unit in parts:
        product_fits, product = exactly("*", count, n.whole(unit), bits)
        sum_fits, total = exactly("+", total, product, bits)
        checks += product_fits, sum_fits
    return all_of(checks), total


def _lower_timestamp(term: Apply, *fields: Expression) -> Expression:
    year, month, day, hour, minute, micros, *zone = fields
    date = JOIN(year, month, day)
    fits, local = _total(64, (present(date), DAY_MICROS), (hour, HOUR_MICROS), (minute, MINUTE_MICROS), (micros, 1))
    limits = (hour, 24), (minute, 60), (micros, 61_000_000)
    in_range = [flag for value, limit in limits for flag in (n.is_less(-1, value), n.is_less(value, limit))]
    if zone and not term.options.is_try:
        result = n.subtract(local, offset_in(term, local, zone[0], True))
    elif zone:
        result = where_present([OFFSET_AT_LOCAL(local, zone[0])], lambda offset: n.subtract(local, offset))
    else:
        result = to_instant(local, zone_of(term.type, term.options.zone))
    has_no_fraction = any_of([n.is_less(micros, MINUTE_MICROS + 1), n.is_less(60_999_999, micros)])
    result = checked(term, all_of([is_present(date), fits, *in_range]), result, _NO_TIME, *fields[:6])
    return checked(term, has_no_fraction, result, _PAST_SIXTY)


def _lower_joined(term: Apply, days: Expression, time: Expression, zone: Expression | None = None) -> Expression:
    local = n.add(midnight_of(days), n.floor_divide(time, 1000))
    return (
        n.subtract(local, offset_in(term, local, zone, True))
        if zone
        else to_instant(local, zone_of(term.type, term.options.zone))
    )


_JOIN_CLOCK = Operation("make_timestamp", _lower_joined)
_MAKE_TIMESTAMP = Operation("make_timestamp", _lower_timestamp)
_TIMESTAMP_NAMES = " ".join(f"{start}make_timestamp{end}" for start in ("", "try_") for end in ("", "_ltz", "_ntz"))


@composed(
    _TIMESTAMP_NAMES, 1, 7, lambda name, texts: as_written(name, texts[:6] if name == "try_make_timestamp" else texts)
)
def _make_timestamp(call: Call, *arguments: Term) -> Term:
    kind = TIMESTAMP_NTZ if call.name.endswith("ntz") else TIMESTAMP
    mode = mode_of(call.settings, call.name.startswith("try_"))
    if len(arguments) == 1 and call.name.endswith("timestamp"):
        return cast(expect(call, 0, DATE), kind, call.settings)
    if 1 < len(arguments) <= 2 + (kind is TIMESTAMP):
        parts = tuple([expect(call, i, (DATE, t.TimeType, STRING)[i]) for i in range(len(arguments))])
        nullable = kind is TIMESTAMP_NTZ or mode.is_try or None
        return Apply(
            _JOIN_CLOCK, parts, kind, nullable=nullable, options=mode, may_raise=len(parts) > 2, place=call.place
        )
    check_count(call, 6, 6 + (kind is TIMESTAMP))
    types = [*[INTEGER] * 5, DecimalType(16, 6), STRING]
    children = tuple([expect(call, position, types[position]) for position in range(len(arguments))])
    return Apply(
        _MAKE_TIMESTAMP, children, kind, nullable=not mode.raises or None, options=mode, may_raise=mode.raises,
        place=call.place,
    )  # fmt: skip


@builtin("make_ym_interval", [INTEGER, INTEGER], YEAR_MONTH, defaults=[_ZERO, _ZERO], raises=True)
def _make_ym_interval(term: Apply, years: Expression, months: Expression) -> Expression:
    return checked(term, *_total(32, (years, 12), (months, 1)), _TOO_LONG)


@builtin("make_dt_interval", [*[INTEGER] * 3, _SECONDS], DAY_TIME, defaults=[*[_ZERO] * 3, _NO_SECONDS], raises=True)
def _make_dt_interval(term: Apply, *fields: Expression) -> Expression:
    return checked(term, *_total(64, *zip(fields, (DAY_MICROS, HOUR_MICROS, MINUTE_MICROS, 1), strict=True)), _TOO_LONG)


@builtin(
    "make_interval", [*[INTEGER] * 6, _SECONDS], CALENDAR, defaults=[*[_ZERO] * 6, _NO_SECONDS], raises=IN_ANSI,
    tries="try_make_interval",
)  # fmt: skip
def _make_interval(term: Apply, *fields: Expression) -> Expression:
    parts = list(zip(fields, (12, 1, 7, 1, HOUR_MICROS, MINUTE_MICROS, 1), strict=True))
    checks, totals = zip(_total(32, *parts[:2]), _total(32, *parts[2:4]), _total(64, *parts[4:]), strict=True)
    return checked(term, all_of(checks), Struct(totals), OVERFLOW)
