"""Variance, skewness, covariance, correlation and linear regression."""

from __future__ import annotations

from collections.abc import Callable

from spark_core import datatypes as t
from spark_core.expressions.builders import field
from spark_core.expressions.sql import numbers as n
from spark_core.expressions.tree import FLOAT, Expression, Struct

from ..row_terms import Aggregated
from ..terms import Apply, Literal, Operation, Term
from ..values import present, where_present
from .aggregates import aggregate
from .aggregation import Opaque, count_of, where
from .coercion import expect
from .comparisons import equal, less
from .logic import case, conjunction, is_not_null, negation
from .registry import Call


def _lower_row(term: Apply, *values: Expression) -> Expression:
    return where_present(values, lambda *known: Struct((n.real(1), *known, *[n.real(-0.0)] * term.options)))


_ROW = Operation("row", _lower_row, strict=False)
_PART = Operation("part", lambda term, state: field(present(state), term.options), strict=False)
_QUOTIENT = Operation("/", lambda _, a, b: n.FLOAT_DIVIDE(a, b))
_ZERO, _ONE = Literal(0.0, t.DOUBLE), Literal(1.0, t.DOUBLE)


def _parts(how: str, call: Call, sums: int) -> list[Term]:
    """The count, each argument's mean, and then the sums (see `merging`)."""
    values = tuple([expect(call, position, t.DOUBLE) for position in range(len(call.arguments))])
    kind = Opaque(*[FLOAT] * (1 + len(values) + sums))
    state = Aggregated(how, (Apply(_ROW, values, kind, nullable=True, options=sums),), kind)
    return [Apply(_PART, (state,), t.DOUBLE, nullable=False, options=part) for part in range(1 + len(values) + sums)]


def _ratio(dividend: Term, divisor: Term) -> Term:
    """Null unless the divisor is above zero, or NaN."""
    return where(less(_ZERO, divisor), Apply(_QUOTIENT, (dividend, divisor), t.DOUBLE))


@aggregate("var_pop var_samp variance stddev_pop stddev_samp stddev std", 1)
def _spread(call: Call, _: Term) -> Term:
    count, _mean, squares = _parts("moments", call, 1)
    variance = _ratio(squares, count if call.name.endswith("pop") else call.to("-", count, _ONE))
    return call.to("sqrt", variance) if call.name.startswith("std") else variance


@aggregate("skewness kurtosis", 1)
def _shape(call: Call, _: Term) -> Term:
    count, _mean, squares, cubes, fourths = _parts("moments", call, 3)
    squared = call.to("*", squares, squares)
    if call.name == "kurtosis":
        return call.to("-", _ratio(call.to("*", count, fourths), squared), Literal(3.0, t.DOUBLE))
    return _ratio(call.to("*", call.to("sqrt", count), cubes), call.to("sqrt", call.to("*", squared, squares)))


def _of_pairs(names: str) -> Callable[[Callable[..., Term]], object]:
    """Decorates a function of the call, the count, the means of y and x, and the sums of xy, yy and xx."""
    return lambda compose: aggregate(names, 2)(lambda call, *_: compose(call, *_parts("comoments", call, 3)))


@_of_pairs("covar_pop covar_samp")
def _covariance(call: Call, count: Term, _y: Term, _x: Term, xy: Term, *_: Term) -> Term:
    return _ratio(xy, count if call.name == "covar_pop" else call.to("-", count, _ONE))


@_of_pairs("corr")
def _correlation(call: Call, count: Term, _y: Term, _x: Term, xy: Term, yy: Term, xx: Term) -> Term:
    return where(less(_ONE, count), _ratio(xy, call.to("sqrt", call.to("*", xx, yy))))


@_of_pairs("regr_sxy regr_syy regr_sxx")
def _sums(call: Call, count: Term, _y: Term, _x: Term, *sums: Term) -> Term:
    return where(less(_ZERO, count), sums[("regr_sxy", "regr_syy", "regr_sxx").index(call.name)])


@_of_pairs("regr_slope regr_intercept")
def _line(call: Call, _count: Term, y: Term, x: Term, xy: Term, _yy: Term, xx: Term) -> Term:
    return _ratio(xy, xx) if call.name == "regr_slope" else call.to("-", y, call.to("*", _ratio(xy, xx), x))


@_of_pairs("regr_r2")
def _fit(call: Call, _count: Term, _y: Term, _x: Term, xy: Term, yy: Term, xx: Term) -> Term:
    correlation = _ratio(xy, call.to("sqrt", call.to("*", xx, yy)))
    return where(negation(equal(xx, _ZERO)), case(equal(yy, _ZERO), _ONE, call.to("*", correlation, correlation)))


aggregate("regr_count", 2)(lambda _, y, x: count_of(y, x))


@aggregate("regr_avgx regr_avgy", 2)
def _mean_of_pairs(call: Call, y: Term, x: Term) -> Term:
    return call.to("avg", where(conjunction([is_not_null(y), is_not_null(x)]), x if call.name == "regr_avgx" else y))
