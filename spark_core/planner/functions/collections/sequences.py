"""`sequence`: numbers, dates and timestamps, a step apart."""

from __future__ import annotations

from spark_core import datatypes as t
from spark_core.datatypes.intervals import DAY_MICROS
from spark_core.errors import IllegalArgumentException, SparkRuntimeException
from spark_core.expressions.builders import choose, field, negate
from spark_core.expressions.functions import LIST_COUNT_UP
from spark_core.expressions.sql import numbers as n
from spark_core.expressions.tree import Expression

from ...terms import Apply, Operation, Term
from ...values import all_of, any_of, as_optional
from ..coercion import coerce, common_type, mismatch
from ..declaring import composed
from ..failing import Fault, requiring
from ..kinds import BITS, DATES_AND_TIMESTAMPS, INTERVALS, mode_of
from ..registry import Call
from ..times.arithmetic import shifted
from ..times.local import day_of, to_instant, to_local
from . import lists

_MOST_ITEMS = 2**31 - 16
_SHORTEST_MONTH, _LONGEST_SHIFT = 28 * DAY_MICROS, DAY_MICROS  # a zone's offset changes by no more than the latter
_AWAY = Fault(IllegalArgumentException, None, "The step of this sequence does not lead from {0} to {1}.")
_PART_OF_A_DAY = Fault(IllegalArgumentException, "_LEGACY_ERROR_TEMP_3242", "Dates are at least a day apart.")
_TOO_LONG = Fault(
    SparkRuntimeException, "COLLECTION_SIZE_LIMIT_EXCEEDED.PARAMETER", "The sequence from {0} to {1} is too long."
)


def _count(term: Apply, start: Expression, stop: Expression, distance: Expression, step: Expression) -> Expression:
    types = [child.type for child in term.children[:2]]
    is_still = n.is_equal(start, stop)
    leads_there = any_of([is_still, choose(n.is_less(start, stop), n.is_less(0, step), n.is_less(step, 0))])
    steps = n.quotient(distance, choose(n.is_equal(step, 0), n.ONE, step))
    steps = requiring(leads_there, steps, _AWAY.error(term.place, term.type, *types), start, stop)
    is_short = all_of([n.DIFFERENCE_FITS(stop, start), n.is_less(steps, _MOST_ITEMS)])
    return n.add(requiring(is_short, steps, _TOO_LONG.error(term.place, term.type, *types), start, stop), 1)


def _evenly(term: Apply, start: Expression, stop: Expression, step: Expression) -> Expression:
    count = _count(term, start, stop, n.subtract(stop, start), step)
    return lists.tabulated(count, lambda at: as_optional(n.add(start, n.multiply(at, step))))


def _parts(kind: t.DataType, step: Expression) -> tuple[Expression, ...]:
    if isinstance(kind, t.YearMonthIntervalType):
        return step, n.ZERO, n.ZERO
    if isinstance(kind, t.DayTimeIntervalType):
        return n.ZERO, n.quotient(step, DAY_MICROS), n.remainder(step, DAY_MICROS)
    return tuple([field(step, position) for position in range(3)])


def _lower(term: Apply, start: Expression, stop: Expression, *given: Expression) -> Expression:
    kind, towards = term.children[0].type, choose(n.is_less(stop, start), n.whole(-1), n.ONE)
    if kind in BITS or (kind is t.DATE and not given):
        return _evenly(term, start, stop, given[0] if given else towards)
    parts = months, days, micros = _parts(term.children[2].type, given[0]) if given else (n.ZERO, towards, n.ZERO)
    unit = DAY_MICROS if kind is t.DATE else 1
    first, last = n.multiply(start, unit), n.multiply(stop, unit)
    step = n.add(n.add(n.multiply(months, _SHORTEST_MONTH), n.multiply(days, DAY_MICROS)), micros)
    is_even = all_of([n.is_equal(months, 0), n.is_equal(days, 0)])
    slack = choose(is_even, n.ZERO, n.multiply(towards, _LONGEST_SHIFT))
    count = _count(
        term, start, stop, n.add(n.subtract(last, first), choose(n.is_equal(first, last), n.ZERO, slack)), step
    )
    if kind is t.DATE:
        count = requiring(negate(is_even), count, _PART_OF_A_DAY.error(term.place, term.type))
    moving = Apply(term.operation, (), t.TIMESTAMP if kind is t.DATE else kind, options=term.options, may_raise=True)

    def item(at: Expression) -> Expression:
        time = shifted(moving, origin, *[n.ZERO if part is n.ZERO else n.multiply(part, at) for part in parts])
        is_inside = negate(choose(n.is_less(stop, start), n.is_less(time, end), n.is_less(end, time)))
        return lists.only_if(is_inside, as_optional(day_of(to_local(time, zone)) if kind is t.DATE else time))

    zone = term.options.zone
    origin, end = (to_instant(own, zone) if kind is t.DATE else own for own in (first, last))
    return lists.flat_map(LIST_COUNT_UP(count), item)


_SEQUENCE = Operation("sequence", _lower)


@composed("sequence", 2, 3)
def _sequence(call: Call, *arguments: Term) -> Term:
    has_interval = len(arguments) == 3 and isinstance(arguments[2].type, INTERVALS)
    values = arguments[:2] if has_interval else arguments
    kind = common_type([value.type for value in values], call.settings)
    is_time = isinstance(kind, DATES_AND_TIMESTAMPS) and len(values) == 2
    if kind is None or not (is_time or (kind in BITS and not has_interval)):
        raise mismatch(call, "SEQUENCE_WRONG_INPUT_TYPES", "takes integers, or dates or timestamps and an interval")
    children = *[coerce(value, kind, call.settings, call.place) for value in values], *arguments[len(values) :]
    mode = mode_of(call.settings)
    return Apply(_SEQUENCE, children, t.ArrayType(kind, False), options=mode, may_raise=True, place=call.place)
