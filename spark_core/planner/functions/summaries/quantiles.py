"""Percentiles, exact and approximate, and histograms."""

from __future__ import annotations

from collections.abc import Callable
from math import ceil, floor

from spark_core import datatypes as t
from spark_core._kernels import ordering, summaries
from spark_core.columnar import list_of, struct_of
from spark_core.errors import IllegalArgumentException
from spark_core.expressions.builders import choose, field, negate
from spark_core.expressions.functions import (
    EQUAL,
    FLOAT_ADD,
    FLOAT_MULTIPLY,
    FLOAT_SUBTRACT,
    FLOATS,
    INT_TO_FLOAT,
    LIST_LENGTH,
)
from spark_core.expressions.python import LIST_ASCENDING
from spark_core.expressions.sql import declare
from spark_core.expressions.sql import numbers as n
from spark_core.expressions.sql.callbacks import by_row
from spark_core.expressions.tree import FLOAT, INT, Expression, ListOf, Struct

from ...terms import Apply, Literal, Operation, Term
from ...values import as_optional, map_items, null_of, only_where, present
from ..aggregates import aggregate
from ..aggregation import gathered
from ..casts.converting import Caster
from ..coercion import NUMERIC, expect, fixed, mismatch
from ..collections import lists
from ..declaring import titled
from ..failing import Fault, requiring
from ..kinds import FLOATING, Mode
from ..registry import Call

_WEIGHTED_VALUES = list_of(struct_of((FLOAT, INT)))
_QUANTILES = declare(summaries, "quantiles", (_WEIGHTED_VALUES, FLOATS, FLOAT), FLOATS)
SAMPLE = declare(summaries, "sample", (_WEIGHTED_VALUES,), _WEIGHTED_VALUES)
_FINEST_SAMPLED = 20_000  # an accuracy beyond this needs every value
_SELECT = declare(ordering, "select", (FLOATS, INT), struct_of((FLOAT, FLOAT)))
_HISTOGRAM = declare(summaries, "histogram", (FLOATS,), list_of(struct_of((FLOAT, FLOAT))), with_option=True)
_LENIENT = Caster(Mode(False, "UTC"), None)
_MEASURES = (NUMERIC, t.DATE, t.TIMESTAMP, t.TIMESTAMP_NTZ, t.AnsiIntervalType)
Shares = float | tuple[float, ...]
Neighbours = Callable[[Expression], Expression]


def _to_double(value: Expression, kind: t.DataType) -> Expression:
    return present(_LENIENT.convert(value, kind, t.DOUBLE)) if isinstance(kind, NUMERIC) else INT_TO_FLOAT(value)


def _from_double(value: Expression, kind: t.DataType) -> Expression:
    is_whole = not isinstance(kind, (*FLOATING, t.DecimalType))
    return n.FLOAT_TO_INT(value, constants=(0,)) if is_whole else _LENIENT.convert(value, t.DOUBLE, kind)


_AS_DOUBLE = Operation("double", lambda term, value: _to_double(value, term.children[0].type))


def _doubles(value: Term) -> Term:
    return Apply(_AS_DOUBLE, (value,), t.DOUBLE)


def _shares(call: Call, position: int) -> Shares:
    given = call.arguments[position]
    kind = t.ArrayType(t.DOUBLE) if isinstance(given.type, t.ArrayType) else t.DOUBLE
    value = fixed(call, position, kind).value
    if value is None:
        raise mismatch(call, "UNEXPECTED_NULL", "needs a percentage that is not null")
    shares = tuple([share or 0.0 for share in value]) if isinstance(value, list) else (value,)
    if not all(0 <= share <= 1 for share in shares):
        raise mismatch(call, "VALUE_OUT_OF_RANGE", f"takes percentages from 0 to 1, not {value}")
    return shares if isinstance(value, list) else value


def _for_each(term: Apply, values: Expression, find: Callable[[float], Expression]) -> Expression:
    shares = term.options[0]
    if not isinstance(term.type, t.ArrayType):
        return only_where(lists.has_items(values), _from_double(find(shares), term.type))
    found = tuple([as_optional(_from_double(find(share), term.type.elementType)) for share in shares])
    return only_where(lists.has_items(values), ListOf(found)) if found else null_of(term.type)


def _rounded(value: Expression, direction: int) -> Expression:
    return n.FLOAT_TO_INT(value, constants=(direction,))


def _at_positions(
    term: Apply, values: Expression, find: Callable[[float, Neighbours], Expression], ascends: bool = True
) -> Expression:
    """`find` is given a share and a way to the sorted values at a position and the next. One share needs no sort."""
    if ascends and not isinstance(term.options[0], tuple):
        return _for_each(term, values, lambda share: find(share, lambda at: _SELECT(values, at)))
    ordered = lists.in_order(values, t.DOUBLE, ascends)

    def neighbours(at: Expression) -> Expression:
        return Struct((lists.item_of(ordered, at), lists.item_of(ordered, n.add(at, 1))))

    return lists.at_hand(ordered, _for_each(term, values, lambda share: find(share, neighbours)))


def _lower_exact(term: Apply, values: Expression) -> Expression:
    _, is_discrete, ascends = term.options
    count = LIST_LENGTH(values)

    def find(share: float, neighbours: Neighbours) -> Expression:
        if is_discrete:
            rank = _rounded(FLOAT_MULTIPLY(INT_TO_FLOAT(count), n.real(share)), 1)
            return field(neighbours(n.larger(n.subtract(rank, 1), 0)), 0)
        position = FLOAT_MULTIPLY(INT_TO_FLOAT(n.subtract(count, 1)), n.real(share))
        below, above = _rounded(position, -1), _rounded(position, 1)
        low, following = field(pair := neighbours(below), 0), field(pair, 1)
        high = choose(EQUAL(below, above), low, following)
        between = FLOAT_ADD(
            FLOAT_MULTIPLY(FLOAT_SUBTRACT(INT_TO_FLOAT(above), position), low),
            FLOAT_MULTIPLY(FLOAT_SUBTRACT(position, INT_TO_FLOAT(below)), high),
        )
        return choose(EQUAL(low, high), low, between)

    return _at_positions(term, values, find, ascends)


def _weighted(pairs: list[tuple[float, int]], share: float) -> float:
    """Of sorted values and how often each occurs."""
    from bisect import bisect_right
    from itertools import accumulate

    ends = list(accumulate(count for _, count in pairs))
    position = (ends[-1] - 1) * share
    low, high = (pairs[bisect_right(ends, rank)][0] for rank in (floor(position), ceil(position)))
    return low if low == high else (ceil(position) - position) * low + (position - floor(position)) * high


def _lower_weighted(term: Apply, pairs: Expression) -> Expression:
    is_sound = negate(lists.has_any(pairs, lambda pair: n.is_less(field(pair, 1), 0)))
    counted = lists.kept(pairs, lambda pair: n.is_less(0, field(pair, 1)))
    ordered = LIST_ASCENDING(counted, lists.sort_keys(map_items(counted, lambda pair: field(pair, 0)), t.DOUBLE))
    result = _for_each(term, ordered, lambda share: by_row(_weighted, FLOAT, ordered, given=(share,)))
    return requiring(is_sound, result, _NEGATIVE.error(term.place, term.type))


def _lower_approximate(term: Apply, values: Expression) -> Expression:
    given, accuracy = term.options
    shares = given or (0.0,) if isinstance(given, tuple) else (given,)
    found = _QUANTILES(values, ListOf(tuple(map(n.real, shares))), n.real(1 / accuracy))
    return lists.at_hand(found, _for_each(term, values, lambda share: lists.item_of(found, shares.index(share))))


def _lower_histogram(term: Apply, values: Expression) -> Expression:
    bins, kind = term.options

    def entry(pair: Expression) -> Expression:
        return as_optional(Struct((as_optional(_from_double(field(pair, 0), kind)), as_optional(field(pair, 1)))))

    return only_where(lists.has_items(values), map_items(_HISTOGRAM(values, constants=(bins,)), entry))


_NEGATIVE = Fault(IllegalArgumentException, "NEGATIVE_VALUES_IN_FREQUENCY_EXPRESSION", "A frequency is negative.")
_EXACT, _WEIGHTED = Operation("percentile", _lower_exact), Operation("percentile", _lower_weighted)
_APPROXIMATE, _BINS = Operation("percentile_approx", _lower_approximate), Operation("histogram", _lower_histogram)


def _result_type(kind: t.DataType, shares: Shares) -> t.DataType:
    return t.ArrayType(kind, False) if isinstance(shares, tuple) else kind


def _exact(call: Call, shares: Shares, frequency: Term | None = None, ascends: bool = True) -> Term:
    value = expect(call, 0, NUMERIC, t.AnsiIntervalType)
    kind = _result_type(t.DOUBLE if isinstance(value.type, NUMERIC) else type(value.type)(), shares)
    options = shares, call.name == "percentile_disc", ascends
    if frequency is None or (type(frequency) is Literal and frequency.value == 1):
        return Apply(_EXACT, (gathered(_doubles(value)),), kind, nullable=True, options=options)
    pairs = gathered(_doubles(value), frequency)
    return Apply(_WEIGHTED, (pairs,), kind, nullable=True, options=options, may_raise=True, place=call.place)


aggregate("median", 1)(lambda call, _: _exact(call, 0.5))


@aggregate("percentile", 2, 3, titled(None, "1", first=2))
def _percentile(call: Call, *arguments: Term) -> Term:
    return _exact(call, _shares(call, 1), expect(call, 2, t.IntegralType) if arguments[2:] else None)


@aggregate("percentile_cont percentile_disc", 1)
def _within_group(call: Call, _: Term) -> Term:
    if len(call.within) != 1:
        problem = "WRONG_NUM_ORDERINGS" if call.within else "WITHIN_GROUP_MISSING"
        raise call.error(f"{call.name} needs WITHIN GROUP with one key.", f"INVALID_WITHIN_GROUP_EXPRESSION.{problem}")
    shares, (key,) = _shares(call, 0), call.within
    call.arguments, call.within = [key.term], ()
    return _exact(call, shares, ascends=key.ascending)


@aggregate("percentile_approx approx_percentile", 2, 3, titled(None, "10000", first=2))
def _approximate(call: Call, *arguments: Term) -> Term:
    value, shares = expect(call, 0, *_MEASURES), _shares(call, 1)
    accuracy = fixed(call, 2, t.IntegralType).value if arguments[2:] else 10000
    if accuracy is None or not 0 < accuracy < 2**31:
        raise mismatch(call, "VALUE_OUT_OF_RANGE", f"needs an accuracy from 1 to 2147483647, not {accuracy}")
    values = gathered(_doubles(value), Literal(1, t.LONG), how="sample" if accuracy <= _FINEST_SAMPLED else "concat")
    return Apply(_APPROXIMATE, (values,), _result_type(value.type, shares), nullable=True, options=(shares, accuracy))


@aggregate("histogram_numeric", 2)
def _histogram(call: Call, *_: Term) -> Term:
    value, bins = expect(call, 0, *_MEASURES), fixed(call, 1, t.INTEGER).value
    if bins is None or bins < 2:
        raise mismatch(call, "VALUE_OUT_OF_RANGE", f"needs at least 2 bins, not {bins}")
    kind = t.ArrayType(t.StructType([t.StructField("x", value.type), t.StructField("y", t.DOUBLE)]))
    return Apply(_BINS, (gathered(_doubles(value)),), kind, nullable=True, options=(bins, value.type))
