"""The steps over each row's list that the functions of arrays and maps are made of."""

from __future__ import annotations

from collections.abc import Callable

from spark_core.columnar import Kind
from spark_core.datatypes import DataType
from spark_core.expressions.builders import choose, field
from spark_core.expressions.functions import (
    LIST_COUNT_UP,
    LIST_FIND,
    LIST_GROUP,
    LIST_HAS_TRUE,
    LIST_LENGTH,
    LIST_TALLY,
)
from spark_core.expressions.python import LIST_ASCENDING, LIST_ITEM
from spark_core.expressions.sql import numbers as n
from spark_core.expressions.tree import FALSE, Attempt, Expression, FlatMap, Let, ListOf, Struct, Variable, Zeros

from ...values import is_present, map_items, present
from ..keys import key_of, sort_key

Step = Callable[[Expression], Expression]


def item_of(items: Expression, position: n.Whole) -> Expression:
    """Any value, where there is no such item."""
    return field(Attempt(LIST_ITEM(items, n.whole(position))), 0)


def item_or_null(items: Expression, position: Expression) -> Expression:
    """Of a list of optionals."""
    is_inside = choose(n.is_less(-1, position), n.is_less(position, LIST_LENGTH(items)), FALSE)
    return choose(is_inside, item_of(items, position), Zeros(items.shape.children[0]))


def at_hand(shared: Expression, value: Expression) -> Expression:
    """The value, whose steps over items find `shared` computed once for the row."""
    return Let((shared,), value)


def flat_map(items: Expression, expand: Step) -> Expression:
    item = Variable(items.shape.children[0])
    return FlatMap(items, item, expand(item))


def only_if(flag: Expression, item: Expression) -> Expression:
    """A list of that item, or of none."""
    one = ListOf((item,))
    return choose(flag, one, Zeros(one.shape))


def kept(items: Expression, test: Step) -> Expression:
    return flat_map(items, lambda item: only_if(test(item), item))


def values_of(items: Expression) -> Expression:
    """The items that are not null, and no longer optional."""
    return flat_map(items, lambda item: only_if(is_present(item), present(item)))


def tabulated(count: Expression, make: Step) -> Expression:
    return map_items(LIST_COUNT_UP(count), make)


def has_items(items: Expression) -> Expression:
    return n.is_less(0, LIST_LENGTH(items))


def has_any(items: Expression, test: Step) -> Expression:
    return LIST_HAS_TRUE(map_items(items, test))


def keys_of(items: Expression, kind: DataType) -> Expression:
    return map_items(items, lambda item: key_of(item, kind))


def position_in(keys: Expression, item: Expression, kind: DataType) -> Expression:
    """From 0, or -1."""
    return LIST_FIND(keys, key_of(item, kind))


def distinct(items: Expression, kind: DataType) -> Expression:
    keys = keys_of(items, kind)
    if keys is items:
        return field(LIST_TALLY(items), 0)
    return map_items(field(LIST_GROUP(keys, items), 1), lambda alike: item_of(alike, 0))


def sort_keys(items: Expression, kind: DataType, ascending: bool = True, nulls_first: bool = True) -> Expression:
    def key(item: Expression) -> Expression:
        columns = sort_key(item, kind, ascending, nulls_first)
        return columns[0] if len(columns) == 1 and columns[0].shape.kind != Kind.STRUCT else Struct(columns)

    return map_items(items, key)


def in_order(items: Expression, kind: DataType, ascending: bool = True, nulls_first: bool = True) -> Expression:
    return LIST_ASCENDING(items, sort_keys(items, kind, ascending, nulls_first))
