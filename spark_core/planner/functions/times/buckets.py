"""Windows of time. The analyzer takes `window` and `session_window` out of a query; this gives their terms."""

from __future__ import annotations

from spark_core import datatypes as t
from spark_core.datatypes.intervals import DAY_MICROS, parse_interval
from spark_core.errors import IllegalArgumentException
from spark_core.errors.places import at
from spark_core.expressions.builders import field
from spark_core.expressions.sql import numbers as n
from spark_core.expressions.tree import Expression, Struct

from ...terms import Apply, Literal, Operation, Term
from ...values import as_optional, present
from ..coercion import check_count, coerce, expect, mismatch, unexpected
from ..collections import lists
from ..declaring import composed
from ..kinds import CALENDAR, TIMESTAMPS
from ..registry import Call, function


def span_type(time: Term) -> t.StructType:
    return t.StructType([t.StructField("start", time.type), t.StructField("end", time.type)])


def _span(start: Expression, end: Expression) -> Expression:
    return Struct((as_optional(start), as_optional(end)))


def _latest_start(term: Apply, time: Expression) -> Expression:
    _, slide, offset = term.options
    return n.subtract(time, n.floor_modulo(n.subtract(time, offset), slide))


def _lower_tumbling(term: Apply, time: Expression) -> Expression:
    return _span(_latest_start(term, time), n.add(_latest_start(term, time), term.options[0]))


def _lower_sliding(term: Apply, time: Expression) -> Expression:
    (length, slide, _), latest = term.options, _latest_start(term, time)

    def span(number: Expression) -> Expression:
        start = n.subtract(latest, n.multiply(number, slide))
        return as_optional(_span(start, n.add(start, length)))

    return lists.tabulated(n.add(n.floor_divide(n.subtract(n.add(latest, length - 1), time), slide), 1), span)


_TUMBLING, _SLIDING = Operation("window", _lower_tumbling), Operation("windows", _lower_sliding)
SPAN = Operation("span", lambda _, start, end: _span(present(start), present(end)), strict=False)
_LAST_MOMENT = Operation("window_time", lambda _, span: n.subtract(present(field(span, 1)), 1))


def _micros(call: Call, given: Term) -> int:
    if type(given) is not Literal or given.type not in (t.STRING, t.INTEGER, t.LONG) or given.value is None:
        raise call.error("The lengths of a window are literal strings, such as '5 minutes'.", "_LEGACY_ERROR_TEMP_1207")
    if given.type is not t.STRING:
        return int(given.value)
    try:
        months, days, micros = parse_interval(given.value, CALENDAR)[0]
    except ValueError:
        raise call.error(f"{given.value!r} is no interval.", "CANNOT_PARSE_INTERVAL") from None
    if months:
        words = f"Months differ in length, so a window cannot last {given.value!r}."
        raise IllegalArgumentException(at(call.place, words), "_LEGACY_ERROR_TEMP_3231")
    return int(days * DAY_MICROS + micros)


def fixed_windows(call: Call) -> tuple[Term, Term]:
    """The time, and its window or an array of them."""
    check_count(call, 2, 4)
    if isinstance(call.arguments[0].type, t.StructType):
        call.arguments = [call.to("window_time", call.arguments[0]), *call.arguments[1:]]
    time = expect(call, 0, t.TIMESTAMP, t.TIMESTAMP_NTZ)
    given = [_micros(call, argument) for argument in call.arguments[1:]]
    length, slide, offset = *given, *(given[0], 0)[len(given) - 1 :]
    if min(length, slide) < 1:
        raise mismatch(call, "VALUE_OUT_OF_RANGE", "needs a length and a slide above 0")
    if not abs(offset) < slide <= length:
        raise mismatch(
            call, "PARAMETER_CONSTRAINT_VIOLATION", "slides by at most its length, and starts within a slide"
        )
    operation, kind = (
        (_TUMBLING, span_type(time)) if slide == length else (_SLIDING, t.ArrayType(span_type(time), False))
    )
    return time, Apply(operation, (time,), kind, nullable=False, options=(length, slide, offset))


def session_bounds(call: Call) -> tuple[Term, Term]:
    """Where the session of one row alone would start and end."""
    check_count(call, 2)
    time, gap = expect(call, 0, t.TIMESTAMP, t.TIMESTAMP_NTZ), call.arguments[1]
    if not isinstance(gap.type, t.StringType | t.CalendarIntervalType | t.DayTimeIntervalType):
        raise unexpected(call, 1, t.STRING, CALENDAR)
    return time, call.to("+", time, coerce(gap, CALENDAR, call.settings, call.place) if gap.type is t.STRING else gap)


@function("window", "session_window", display=lambda name, _: name)
def _misplaced(call: Call) -> Term:
    raise call.error(f"{call.name} stands among the columns or keys of a query.", "UNSUPPORTED_EXPR_FOR_OPERATOR")


@composed("window_time", 1)
def _window_time(call: Call, span: Term) -> Term:
    kind = span.type
    if not (
        isinstance(kind, t.StructType) and kind.names == ["start", "end"] and isinstance(kind[1].dataType, TIMESTAMPS)
    ):
        raise mismatch(call, "UNEXPECTED_INPUT_TYPE", "takes what `window` or `session_window` gives")
    return Apply(_LAST_MOMENT, (span,), kind[1].dataType, nullable=True)
