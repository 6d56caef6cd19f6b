"""Arrays as sets and sequences."""

from __future__ import annotations

from collections.abc import Callable
from functools import reduce

from spark_core import datatypes as t
from spark_core.datatypes import ArrayType, DataType
from spark_core.datatypes.shapes import shape_for
from spark_core.errors import SparkRuntimeException
from spark_core.expressions.builders import choose, negate
from spark_core.expressions.functions import FLOAT_ADD, LIST_CONCAT, LIST_HAS_NULL, LIST_LENGTH, STR_JOIN
from spark_core.expressions.python import LIST_HIGHEST, LIST_LOWEST, LIST_SLICE
from spark_core.expressions.sql import numbers as n
from spark_core.expressions.tree import FLOAT, Attempt, Expression, Field, ListOf, Struct, Zeros

from ...terms import TRUE, Apply, Operation, Term
from ...values import all_of, any_of, as_optional, flagged, is_present, map_items, only_where, present
from ..coercion import coerce, expect, fixed, mismatch, unexpected, wider_type
from ..comparisons import is_same
from ..declaring import builtin, composed, first_type, titled
from ..failing import Fault, requiring
from ..keys import key_of
from ..kinds import is_orderable, named
from ..nested import INDEX_ZERO
from ..registry import Call
from . import lists

_BAD_START = Fault(SparkRuntimeException, "INVALID_PARAMETER_VALUE.START", "A slice starts at 1, or back from -1.")
_BAD_LENGTH = Fault(SparkRuntimeException, "INVALID_PARAMETER_VALUE.LENGTH", "A slice cannot have {0} items.")


def array_at(call: Call, position: int) -> tuple[Term, ArrayType]:
    items = expect(call, position, ArrayType)
    assert isinstance(items.type, ArrayType)
    return items, items.type


def element_type(term: Term) -> DataType:
    assert isinstance(term.type, ArrayType)
    return term.type.elementType


def check_order(call: Call, kind: DataType) -> None:
    if not is_orderable(kind):
        raise mismatch(call, "INVALID_ORDERING_TYPE", f"cannot compare values of {named(kind)}")


def _retyped(call: Call, items: Term, kind: DataType) -> Term:
    assert isinstance(items.type, ArrayType)
    return coerce(items, ArrayType(kind, items.type.containsNull), call.settings, call.place)


def _item_type(call: Call, first: DataType, second: DataType) -> DataType | None:
    """A decimal mixes only with a type that it holds."""
    wider = wider_type(first, second, call.settings, with_text=False)
    has_decimal = any(isinstance(kind, t.DecimalType) for kind in (first, second))
    return None if has_decimal and not (isinstance(wider, t.DecimalType) and wider in (first, second)) else wider


def _with_value(call: Call, position: int) -> tuple[Term, Term, ArrayType]:
    """The first argument, an array, and a value of the same type as its items."""
    (items, kind), value = array_at(call, 0), call.arguments[position]
    wider = _item_type(call, kind.elementType, value.type)
    if wider is None:
        raise mismatch(call, "ARRAY_FUNCTION_DIFF_TYPES", f"cannot match {named(value.type)} with {named(kind)}")
    value = coerce(value, wider, call.settings, call.place)
    return _retyped(call, items, wider), value, ArrayType(wider, kind.containsNull)


def _as_set(items: Expression, kind: DataType) -> Expression:
    if shape_for(kind) is FLOAT:  # a set has one zero
        items = map_items(items, lambda item: flagged(is_present(item), FLOAT_ADD(present(item), n.real(0))))
    return lists.distinct(items, kind)


def _lower_sets(term: Apply, first: Expression, second: Expression) -> Expression:
    kind, name = element_type(term.children[0]), term.operation.name
    if name == "array_union":
        return _as_set(LIST_CONCAT(first, second), kind)
    keys = lists.keys_of(second, kind)

    def is_shared(item: Expression) -> Expression:
        return n.is_less(-1, lists.position_in(keys, item, kind))

    if name == "arrays_overlap":
        overlaps = lists.has_any(first, lambda item: all_of([is_present(item), is_shared(item)]))
        nulls = [LIST_HAS_NULL(items) for items in (first, second)]
        is_unknown = all_of([lists.has_items(first), lists.has_items(second), any_of(nulls)])
        return lists.at_hand(keys, only_where(any_of([overlaps, negate(is_unknown)]), overlaps))
    test = is_shared if name == "array_intersect" else lambda item: negate(is_shared(item))
    return lists.at_hand(keys, _as_set(lists.kept(first, test), kind))


_SETS = {name: Operation(name, _lower_sets) for name in ("array_union", "array_intersect", "array_except")}
_SETS["arrays_overlap"] = Operation("arrays_overlap", _lower_sets)


@composed(" ".join(_SETS), 2)
def _of_sets(call: Call, first: Term, second: Term) -> Term:
    left, right, kind = first.type, second.type, None
    if isinstance(left, ArrayType) and isinstance(right, ArrayType):
        kind = _item_type(call, left.elementType, right.elementType)
    if kind is None or not isinstance(left, ArrayType) or not isinstance(right, ArrayType):
        raise mismatch(call, "BINARY_ARRAY_DIFF_TYPES", f"takes like arrays, not {named(left)} and {named(right)}")
    check_order(call, kind)
    children, nulls = (
        (_retyped(call, first, kind), _retyped(call, second, kind)),
        (left.containsNull, right.containsNull),
    )
    if call.name == "arrays_overlap":
        return Apply(_SETS[call.name], children, t.BOOLEAN, nullable=any(nulls) or None)
    has_nulls = {"array_union": any(nulls), "array_intersect": all(nulls), "array_except": nulls[0]}[call.name]
    return Apply(_SETS[call.name], children, ArrayType(kind, has_nulls))


def _lower_extreme(term: Apply, items: Expression) -> Expression:
    values = lists.values_of(items)
    find = LIST_HIGHEST if term.options else LIST_LOWEST
    best = Field(Attempt(find(lists.sort_keys(values, term.type))), 0)
    return only_where(lists.has_items(values), lists.item_of(values, best))


def _lower_sorted(term: Apply, items: Expression, ascends: Expression) -> Expression:
    kind = element_type(term)
    return choose(ascends, lists.in_order(items, kind), lists.in_order(items, kind, False, False))


_DISTINCT = Operation("array_distinct", lambda term, items: _as_set(items, element_type(term)))
_EXTREME, _SORTED = Operation("array_extreme", _lower_extreme), Operation("sort_array", _lower_sorted)


@composed("array_distinct array_max array_min", 1)
def _by_comparing(call: Call, _: Term) -> Term:
    items, kind = array_at(call, 0)
    check_order(call, kind)
    if call.name == "array_distinct":
        return Apply(_DISTINCT, (items,), kind)
    return Apply(_EXTREME, (items,), kind.elementType, nullable=True, options=call.name == "array_max")


@composed("sort_array", 1, 2, titled(None, "true", first=1))
def _sort_array(call: Call, _: Term, *ascends: Term) -> Term:
    items, kind = array_at(call, 0)
    check_order(call, kind)
    return Apply(_SORTED, (items, fixed(call, 1, t.BOOLEAN) if ascends else TRUE), kind)


@builtin("array_compact", [ArrayType], lambda kind: ArrayType(kind.elementType, False))
def _compact(_: Apply, items: Expression) -> Expression:
    return lists.kept(items, is_present)


def _lower_position(term: Apply, items: Expression, value: Expression) -> Expression:
    kind = term.children[1].type
    return n.add(lists.position_in(lists.keys_of(items, kind), as_optional(value), kind), 1)


def _lower_remove(term: Apply, items: Expression, value: Expression) -> Expression:
    kind = term.children[1].type
    key = key_of(as_optional(value), kind)
    return lists.at_hand(key, lists.kept(items, lambda item: negate(is_same(key_of(item, kind), key))))


_POSITION, _REMOVE = Operation("array_position", _lower_position), Operation("array_remove", _lower_remove)


@composed("array_position array_remove", 2)
def _searching(call: Call, *_: Term) -> Term:
    items, value, kind = _with_value(call, 1)
    check_order(call, kind)
    return (
        Apply(_REMOVE, (items, value), kind)
        if call.name == "array_remove"
        else Apply(_POSITION, (items, value), t.LONG)
    )


def _lower_added(term: Apply, items: Expression, value: Expression) -> Expression:
    parts = present(items), ListOf((as_optional(value),))
    return only_where(is_present(items), LIST_CONCAT(*parts[:: term.options]))


def _lower_insert(term: Apply, optional_items: Expression, optional_index: Expression, value: Expression) -> Expression:
    items, index = present(optional_items), present(optional_index)
    size = LIST_LENGTH(items)
    wanted = choose(n.is_less(0, index), n.subtract(index, 1), n.add(n.add(size, index), 1))
    place, gap = n.larger(wanted, 0), n.larger(n.subtract(0, wanted), 0)

    def item(position: Expression) -> Expression:
        old = choose(n.is_less(position, place), position, n.subtract(position, n.add(gap, 1)))
        return choose(n.is_equal(position, place), as_optional(value), lists.item_or_null(items, old))

    result = lists.tabulated(n.add(n.add(n.larger(size, place), gap), 1), item)
    result = requiring(n.is_other(index, 0), result, INDEX_ZERO.error(term.place, term.type))
    return only_where(all_of([is_present(optional_items), is_present(optional_index)]), result)


_ADDED = Operation("array_append", _lower_added, strict=False)
_INSERT = Operation("array_insert", _lower_insert, strict=False)


@composed("array_append array_prepend", 2)
def _append(call: Call, *_: Term) -> Term:
    items, value, kind = _with_value(call, 1)
    order = 1 if call.name == "array_append" else -1
    return Apply(_ADDED, (items, value), ArrayType(kind.elementType), nullable=items.nullable, options=order)


@composed("array_insert", 3)
def _insert(call: Call, _: Term, index: Term, _value: Term) -> Term:
    if index.type is not t.INTEGER:
        raise unexpected(call, 1, t.INTEGER)
    items, value, kind = _with_value(call, 2)
    return Apply(
        _INSERT, (items, index, value), ArrayType(kind.elementType), nullable=items.nullable or index.nullable,
        may_raise=True, place=call.place,
    )  # fmt: skip


def _lower_repeat(_: Apply, value: Expression, count: Expression) -> Expression:
    return only_where(is_present(count), lists.tabulated(present(count), lambda _: as_optional(value)))


_REPEAT = Operation("array_repeat", _lower_repeat, strict=False)


@composed("array_repeat", 2)
def _repeat(call: Call, value: Term, count: Term) -> Term:
    if count.type not in (t.INTEGER, t.NULL):
        raise unexpected(call, 1, t.INTEGER)
    count = expect(call, 1, t.INTEGER)
    return Apply(_REPEAT, (value, count), ArrayType(value.type, value.nullable), nullable=count.nullable)


@builtin("array_join", [ArrayType(t.STRING), t.STRING, t.STRING], t.STRING, least=2)
def _join(_: Apply, items: Expression, separator: Expression, *null: Expression) -> Expression:
    if not null:
        return STR_JOIN(separator, lists.values_of(items))
    return STR_JOIN(separator, map_items(items, lambda item: choose(is_present(item), present(item), null[0])))


@builtin("slice", [ArrayType, t.INTEGER, t.INTEGER], first_type, raises=True)
def _slice(term: Apply, items: Expression, start: Expression, length: Expression) -> Expression:
    first = choose(n.is_less(0, start), n.subtract(start, 1), n.add(start, LIST_LENGTH(items)))
    part: Expression = LIST_SLICE(items, n.larger(first, 0), choose(n.is_less(first, 0), n.ZERO, n.add(first, length)))
    part = requiring(n.is_less(-1, length), part, _BAD_LENGTH.error(term.place, term.type, t.INTEGER), length)
    return requiring(n.is_other(start, 0), part, _BAD_START.error(term.place, term.type))


def _lower_flatten(_: Apply, arrays: Expression) -> Expression:
    is_whole = negate(LIST_HAS_NULL(arrays))
    return only_where(is_whole, lists.flat_map(arrays, present))


_FLATTEN = Operation("flatten", _lower_flatten)


@composed("flatten", 1)
def _flatten(call: Call, arrays: Term) -> Term:
    if not (isinstance(arrays.type, ArrayType) and isinstance(arrays.type.elementType, ArrayType)):
        raise mismatch(call, "UNEXPECTED_INPUT_TYPE", f"takes an array of arrays, not {named(arrays.type)}")
    return Apply(_FLATTEN, (arrays,), arrays.type.elementType, nullable=arrays.type.containsNull or None)


def zipped(arrays: tuple[Expression, ...], combine: Callable[..., Expression]) -> Expression:
    """As long as the longest; the others are filled up with nulls."""
    size = reduce(n.larger, map(LIST_LENGTH, arrays), n.whole(0))
    return lists.tabulated(size, lambda at: as_optional(combine(*[lists.item_or_null(items, at) for items in arrays])))


def _lower_zip(term: Apply, *arrays: Expression) -> Expression:
    return zipped(arrays, lambda *items: Struct(items)) if arrays else Zeros(shape_for(term.type))


_ZIP = Operation("arrays_zip", _lower_zip)


@composed("arrays_zip", 0, None)
def _zip(call: Call, *arguments: Term) -> Term:
    arrays = [array_at(call, position)[0] for position in range(len(arguments))]
    names = call.names() or [None] * len(arrays)
    fields = [t.StructField(names[at] or str(at), element_type(items)) for at, items in enumerate(arrays)]
    return Apply(_ZIP, tuple(arrays), ArrayType(t.StructType(fields), False))
