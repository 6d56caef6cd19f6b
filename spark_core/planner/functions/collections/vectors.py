"""Arrays of floats as vectors."""

from __future__ import annotations

from math import inf

from spark_core import datatypes as t
from spark_core._kernels import vectors
from spark_core.columnar import list_of, optional
from spark_core.errors import SparkRuntimeException
from spark_core.expressions.builders import choose, negate
from spark_core.expressions.functions import EQUAL, FLOAT_MULTIPLY, LESS, LIST_HAS_NULL, LIST_LENGTH
from spark_core.expressions.sql import declare
from spark_core.expressions.sql import numbers as n
from spark_core.expressions.tree import FLOAT, Expression

from ...terms import Apply, Literal, Operation, Term
from ...values import all_of, any_of, as_optional, map_items, only_where, present
from ..aggregates import aggregate
from ..aggregation import gathered
from ..coercion import unexpected
from ..declaring import composed, titled
from ..failing import Fault, requiring
from ..registry import Call
from . import lists

_VECTOR = list_of(optional(FLOAT))
_PRODUCT, _DISTANCE, _MAGNITUDE, _PEAK = (
    declare(vectors, name, (_VECTOR, _VECTOR), FLOAT) for name in ("product", "distance", "magnitude", "peak")
)
_COMBINE = declare(vectors, "combine", (list_of(_VECTOR),), _VECTOR, with_option=True)
_UNEVEN = Fault(SparkRuntimeException, "VECTOR_DIMENSION_MISMATCH", "These vectors differ in length.")
_BAD_DEGREE = Fault(SparkRuntimeException, "INVALID_VECTOR_NORM_DEGREE", "A norm's degree is 1, 2 or infinity.")
_LEAST_NORMAL = 2.0**-126


def _is_whole(vector: Expression) -> Expression:
    return negate(LIST_HAS_NULL(vector))


def _root(value: Expression) -> Expression:
    return n.MATH["sqrt"](value)


def _lower_pair(term: Apply, a: Expression, b: Expression) -> Expression:
    is_known = all_of([_is_whole(a), _is_whole(b)])
    result: Expression = _PRODUCT(a, b)
    if term.options == "vector_l2_distance":
        result = _root(_DISTANCE(a, b))
    elif term.options == "vector_cosine_similarity":
        scale = _root(FLOAT_MULTIPLY(_PRODUCT(a, a), _PRODUCT(b, b)))
        is_known = all_of([is_known, negate(LESS(scale, n.real(_LEAST_NORMAL)))])
        result = n.FLOAT_DIVIDE(result, scale)
    is_even = n.is_equal(LIST_LENGTH(a), LIST_LENGTH(b))
    return requiring(is_even, only_where(is_known, n.TO_SINGLE(result)), _UNEVEN.error(term.place, term.type))


def _lower_norm(term: Apply, vector: Expression, degree: Expression) -> Expression:
    one, two, top = (EQUAL(degree, n.real(own)) for own in (1, 2, inf))
    norm = choose(two, _root(_PRODUCT(vector, vector)), choose(one, _MAGNITUDE(vector, vector), _PEAK(vector, vector)))
    result: Expression = n.TO_SINGLE(norm)
    if term.type is not t.FLOAT:
        scaled = map_items(vector, lambda item: as_optional(n.TO_SINGLE(n.FLOAT_DIVIDE(present(item), norm))))
        has_direction = any_of([negate(lists.has_items(vector)), negate(LESS(norm, n.real(_LEAST_NORMAL)))])
        result = only_where(has_direction, scaled)
    error = _BAD_DEGREE.error(term.place, term.type)
    return requiring(any_of([one, two, top]), only_where(_is_whole(vector), result), error)


def _lower_total(term: Apply, given: Expression) -> Expression:
    whole = lists.kept(given, _is_whole)
    size = LIST_LENGTH(lists.item_of(whole, 0))
    is_even = negate(lists.has_any(whole, lambda vector: n.is_other(LIST_LENGTH(vector), size)))
    total = requiring(is_even, _COMBINE(whole, constants=(term.options,)), _UNEVEN.error(term.place, term.type))
    return lists.at_hand(size, only_where(lists.has_items(whole), total))


_PAIR, _NORM = Operation("vector_pair", _lower_pair), Operation("vector_norm", _lower_norm)
_TOTAL = Operation("vector_sum", _lower_total)


def _vector(call: Call, position: int) -> Term:
    vector = call.arguments[position]
    if not isinstance(vector.type, t.ArrayType) or vector.type.elementType is not t.FLOAT:
        raise unexpected(call, position, t.ArrayType(t.FLOAT))
    return vector


@composed("vector_inner_product vector_l2_distance vector_cosine_similarity", 2)
def _pair(call: Call, *_: Term) -> Term:
    children = _vector(call, 0), _vector(call, 1)
    return Apply(_PAIR, children, t.FLOAT, nullable=True, options=call.name, may_raise=True, place=call.place)


@composed("vector_norm vector_normalize", 1, 2, titled(None, "2.0", first=1))
def _norm(call: Call, _: Term, *degree: Term) -> Term:
    if degree and degree[0].type is not t.FLOAT:
        raise unexpected(call, 1, t.FLOAT)
    kind = t.FLOAT if call.name == "vector_norm" else t.ArrayType(t.FLOAT)
    children = _vector(call, 0), *(degree or [Literal(2.0, t.FLOAT)])
    return Apply(_NORM, children, kind, nullable=True, may_raise=True, place=call.place)


@aggregate("vector_sum vector_avg", 1)
def _total(call: Call, _: Term) -> Term:
    return Apply(
        _TOTAL, (gathered(_vector(call, 0)),), t.ArrayType(t.FLOAT, False), nullable=True,
        options=call.name == "vector_avg", may_raise=True, place=call.place,
    )  # fmt: skip
