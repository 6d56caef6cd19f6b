"""Aggregates that rank, count or join a group's values."""

from __future__ import annotations

from collections.abc import Sequence

from spark_core import datatypes as t
from spark_core.errors import SparkRuntimeException
from spark_core.errors.places import Place, at
from spark_core.expressions.builders import field, relabel
from spark_core.expressions.functions import LIST_GROUP, LIST_LENGTH, LIST_TALLY, STR_JOIN
from spark_core.expressions.python import LIST_ASCENDING, LIST_LOWEST, LIST_SLICE
from spark_core.expressions.sql import numbers as n
from spark_core.expressions.tree import STR, Attempt, Expression, Struct

from ...terms import Apply, Literal, Operation, SortKey, Term
from ...values import as_optional, is_present, map_items, null_of, only_where
from ..aggregates import aggregate, ordered
from ..aggregation import Opaque, best_by, boxed, gathered, where
from ..coercion import expect, fixed, mismatch
from ..collections import lists
from ..collections.arrays import array_at
from ..declaring import titled
from ..keys import sort_key
from ..logic import is_not_null
from ..registry import Call, as_written

_MOST_RANKED = 100000


def _tallied(values: Expression, kind: t.DataType) -> Expression:
    """Each different value, with how often it occurs."""
    keys = lists.keys_of(values, kind)
    if keys is not values:
        alike = field(LIST_GROUP(keys, values), 1)
        return map_items(alike, lambda same: Struct((lists.item_of(same, 0), LIST_LENGTH(same))))
    different, counts = (field(LIST_TALLY(values), position) for position in (0, 1))
    return lists.tabulated(
        LIST_LENGTH(counts), lambda i: Struct((lists.item_of(different, i), lists.item_of(counts, i)))
    )


def _commonest_first(pairs: Expression, kind: t.DataType, ascends: bool = True) -> Expression:
    return map_items(
        pairs, lambda pair: Struct((n.invert(field(pair, 1)), *sort_key(field(pair, 0), kind, ascends, True)))
    )


def _lower_mode(term: Apply, values: Expression) -> Expression:
    pairs = _tallied(values, term.type)
    best = field(Attempt(LIST_LOWEST(_commonest_first(pairs, term.type, term.options))), 0)
    return only_where(lists.has_items(values), field(lists.item_of(pairs, best), 0))


def _lower_commonest(term: Apply, boxes: Expression) -> Expression:
    count, kind = term.options
    pairs = _tallied(map_items(boxes, lambda box: field(box, 0)), kind)
    best = LIST_SLICE(LIST_ASCENDING(pairs, _commonest_first(pairs, kind)), n.ZERO, n.whole(count))
    return map_items(best, lambda pair: as_optional(Struct((field(pair, 0), as_optional(field(pair, 1))))))


def _by_keys(rows: Expression) -> Expression:
    """Of rows that are a value and its sort key."""
    return LIST_ASCENDING(map_items(rows, lambda row: field(row, 0)), map_items(rows, lambda row: field(row, 1)))


def _lower_joined(term: Apply, values: Expression, separator: Expression) -> Expression:
    texts = map_items(_by_keys(values) if term.options else values, lambda value: relabel(value, STR))
    return only_where(lists.has_items(values), relabel(STR_JOIN(relabel(separator, STR), texts), separator.shape))


def _lower_best(term: Apply, rows: Expression) -> Expression:
    best = LIST_SLICE(_by_keys(rows), n.ZERO, n.whole(term.options))
    return only_where(lists.has_items(rows), map_items(best, lambda box: field(box, 0)))


def _lower_keys(term: Apply, *values: Expression) -> Expression:
    keys = zip(values, term.children, term.options, strict=True)
    return Struct(tuple([column for value, child, order in keys for column in sort_key(value, child.type, *order)]))


def _sort_keys(keys: Sequence[SortKey]) -> Term:
    children, orders = tuple([key.term for key in keys]), tuple([key[1:] for key in keys])
    columns = [sort_key(null_of(key.term.type), key.term.type, *key[1:]) for key in keys]
    kind = Opaque(*[column.shape for own in columns for column in own])
    return Apply(_KEYS, children, kind, nullable=False, options=orders)


_MODE, _COMMONEST = Operation("mode", _lower_mode), Operation("approx_top_k", _lower_commonest)
_JOINED, _BEST = Operation("listagg", _lower_joined), Operation("best_by", _lower_best)
_KEYS = Operation("keys", lambda term, *values: _lower_keys(term, *map(as_optional, values)), strict=False)


def _display_mode(name: str, texts: list[str]) -> str:
    return f"mode() WITHIN GROUP (ORDER BY {texts[0]} DESC)" if texts[1:] == ["true"] else as_written(name, texts[:1])


@aggregate("mode", 0, 2, _display_mode)
def _mode(call: Call, *arguments: Term) -> Term:
    if len(call.within) != (not arguments):
        problem = "WRONG_NUM_ORDERINGS" if call.within else "WITHIN_GROUP_MISSING"
        raise call.error("mode takes a value, or one key WITHIN GROUP.", f"INVALID_WITHIN_GROUP_EXPRESSION.{problem}")
    if arguments[1:]:
        fixed(call, 1, t.BOOLEAN)  # the lowest of a tie wins either way
    key, call.within = SortKey(arguments[0]) if arguments else call.within[0], ()
    return Apply(_MODE, (gathered(key.term),), key.term.type, nullable=True, options=key.ascending)


def check_top_count(count: int, tracked: int, place: Place = None) -> None:
    if count < 1:
        raise SparkRuntimeException(at(place, "A number of items must be above 0."), "APPROX_TOP_K_NON_POSITIVE_ARG")
    if tracked < count:
        words = "At least k items must be tracked."
        raise SparkRuntimeException(at(place, words), "APPROX_TOP_K_MAX_ITEMS_TRACKED_LESS_THAN_K")


def commonest(value: Term, count: int) -> Term:
    pair = t.StructType([t.StructField("item", value.type), t.StructField("count", t.LONG, False)])
    return Apply(_COMMONEST, (gathered(boxed(value)),), t.ArrayType(pair, False), options=(count, value.type))


@aggregate("approx_top_k", 1, 3, titled(None, "5", "10000", first=1))
def _commonest(call: Call, value: Term, *limits: Term) -> Term:
    given = [fixed(call, position + 1, t.INTEGER).value or 0 for position in range(len(limits))]
    count, tracked = given + [5, 10000][len(given) :]
    check_top_count(count, tracked, call.place)
    return commonest(value, count)


@aggregate("listagg string_agg", 1, 2, titled(None, "NULL", first=1))
def _joined(call: Call, *arguments: Term) -> Term:
    kind = t.BINARY if arguments[0].type is t.BINARY and arguments[-1].type in (t.BINARY, t.NULL) else t.STRING
    given, keys, call.within = expect(call, 0, kind), call.within, ()
    separator = (fixed(call, 1, kind).value if arguments[1:] else None) or ("" if kind is t.STRING else b"")
    values = gathered(given, _sort_keys(keys)) if keys else gathered(given)
    return Apply(_JOINED, (values, Literal(separator, kind)), kind, nullable=True, options=bool(keys))


@aggregate("min_by max_by", 2, 3)
def _best_by(call: Call, value: Term, key: Term, *count: Term) -> Term:
    if not count:
        return best_by(ordered(call, key), value, call.name == "max_by")
    most = fixed(call, 2, t.INTEGER).value
    if most is None or not 0 < most <= _MOST_RANKED:
        raise mismatch(call, "VALUE_OUT_OF_RANGE", f"gives from 1 to {_MOST_RANKED} values, not {most}")
    keys = where(is_not_null(key), _sort_keys([SortKey(ordered(call, key), call.name == "min_by")]))
    return Apply(_BEST, (gathered(boxed(value), keys),), t.ArrayType(value.type), nullable=True, options=most)


def _lower_union(_: Apply, arrays: Expression) -> Expression:
    return lists.flat_map(arrays, lambda items: lists.kept(items, is_present))


_UNION = Operation("flatten", _lower_union)


@aggregate("collect_union", 1)
def _union(call: Call, _: Term) -> Term:
    items, kind = array_at(call, 0)
    return call.to("array_distinct", Apply(_UNION, (gathered(items),), t.ArrayType(kind.elementType, False)))
