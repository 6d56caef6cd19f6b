"""Iterating over symbols, and adding to lists and sets."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, TypeAlias

from spark_core.columnar import Kind
from spark_core.expressions import tree
from spark_core.expressions.builders import common_shape, concatenate, integer, negate
from spark_core.expressions.functions import EQUAL, LESS, LIST_LENGTH, STR_FIELD_ENDS, STR_SPLIT_AT_BYTE
from spark_core.expressions.python import LIST_ITEM, LIST_SLICE, STR_FIELD
from spark_core.expressions.tree import Call, Expression

from . import calls
from .columns import lift, list_expression
from .declined import Declined
from .merging import keeps_order, map_leaves
from .run import Run
from .values import (
    EMPTY,
    MAX_UNROLLED,
    Items,
    Known,
    Lazy,
    Record,
    Ref,
    Symbol,
    Unreadable,
    as_record,
    describe,
    is_record_type,
    type_of,
)

# The items of something: a symbol for each, or a column of lists.
Sequence: TypeAlias = tuple[Symbol, ...] | Expression
MAX_CARRIED = 2048  # a list that a loop reads and adds to is copied in each round, so CPython is faster on long ones
CONSUMED = Unreadable("it uses an iterator twice")


def lazy(run: Run, produce: Callable[..., Symbol], *parts: Symbol) -> Ref:
    return run.new(Lazy(produce, parts))


def as_contents(items: Sequence, kind: type = list) -> Symbol:
    return Record(kind, items) if isinstance(items, tuple) else Items(kind, items)


def as_column(run: Run, items: Sequence) -> Expression:
    return list_expression(run, Record(list, items)) if isinstance(items, tuple) else items


def field_ends(items: Expression) -> Call | None:
    """For the fields of a delimited line, where they end. With that, those that nobody reads are never made."""
    if type(items) is Call and items.function is STR_SPLIT_AT_BYTE and items.constants != (ord(" "),):
        return STR_FIELD_ENDS(*items.arguments, constants=items.constants)
    return None


def length_of(items: Sequence) -> Expression:
    return integer(len(items)) if isinstance(items, tuple) else LIST_LENGTH(field_ends(items) or items)


def indexing(items: Expression, position: Expression) -> Call:
    ends = field_ends(items)
    return STR_FIELD(ends.arguments[0], ends, position) if ends else LIST_ITEM(items, position)


def consume(
    run: Run, iterable: Symbol, use: Callable[[Sequence], Symbol], in_order: bool = True, drains: bool = False
) -> Symbol:
    """Calls `use` with the items, once for each type that the iterable has.

    A generator is run to its end first, so it may change things outside itself only if the consumer `drains` it.
    """

    def open_one(value: Symbol) -> Symbol:
        if isinstance(value, Ref):
            contents = run.read(value)
            if value.python_type is Lazy.python_type:
                run.write(value, CONSUMED)
            return run.cases(open_one, contents, read=False)
        if isinstance(value, Lazy):
            mark, start, catcher = len(run.writes), next(Ref.clock), run.catcher
            run.catcher = None  # the consumer may stop before the item that raises
            try:
                produced = value.produce(run, *value.parts)
            finally:
                run.catcher = catcher
            if not drains:
                run.forbid_writes(mark, start)
            return run.cases(open_one, produced, read=False)
        value, kind = as_record(value), calls.family(type_of(value))
        if kind in (set, frozenset):
            value = calls.call_method(run, value, "__iter__" if in_order else "members")
        elif isinstance(value, Known) and kind in (list, tuple, dict, range, str):
            if len(value.value) <= MAX_UNROLLED:
                return use(tuple(map(Known, value.value)))
            return use(list_expression(run, value))
        elif isinstance(value, Record):
            return use(tuple(map(Known, value.names)) if kind is dict else value.parts)
        elif isinstance(value, Items) and kind is not dict:
            return use(() if value.items.shape.children[0] is tree.NOTHING else value.items)
        else:
            value = calls.call_method(run, value, "__iter__")
        return run.cases(open_one, value, read=False)

    return run.cases(open_one, iterable, read=False)


def fixed(run: Run, iterable: Symbol, what: str) -> tuple[Symbol, ...]:
    items = consume(run, iterable, lambda items: as_contents(items, tuple))
    if not isinstance(items, Record):
        raise Declined(f"the number of {what} is not the same in every row")
    return items.parts


def item_at(run: Run, items: Expression, position: Expression) -> Symbol:
    """A row fails if its list has no such position."""
    return lift(run, run.record(indexing(items, position)))


def unpack(
    run: Run, iterable: Symbol, before: int, after: int | None = None, error: type[Exception] | None = ValueError
) -> Symbol:
    """A tuple of the targets of `a, b = iterable`, or with `after` of `a, *rest, b = iterable`.

    A row with the wrong number of items raises `error`, or without one fails.
    """

    def split(items: Sequence) -> Symbol:
        count = before + (after or 0)
        rest: Sequence
        if isinstance(items, tuple):
            if len(items) < count or (after is None and len(items) > count):
                run.throw(error) if error else run.fail()
            ends, rest = items[:before] + items[len(items) - (after or 0) :], items[before : len(items) - (after or 0)]
        else:
            length, wanted = length_of(items), integer(count)
            is_wrong = negate(EQUAL(length, wanted)) if after is None else LESS(length, wanted)
            run.raise_if(is_wrong, error) if error else run.fail_if(is_wrong)
            ends = tuple([item_at(run, items, integer(at)) for at in (*range(before), *range(-(after or 0), 0))])
            rest = LIST_SLICE(items, integer(before), integer(-after) if after else length)
        return Record(tuple, ends if after is None else (*ends[:before], run.new(as_contents(rest)), *ends[before:]))

    return consume(run, iterable, split)


def is_plain_named_tuple(kind: Any) -> bool:
    if not (isinstance(kind, type) and hasattr(kind, "_fields") and is_record_type(kind)):
        return False
    return "_tuple_new" in kind.__new__.__code__.co_names and kind.__init__ is object.__init__  # type: ignore[misc]


def has_fixed_fields(kind: Any) -> bool:
    return is_plain_named_tuple(kind) and not kind.__new__.__defaults__


def make_record(run: Run, kind: Any, iterable: Symbol) -> Symbol:
    fields = unpack(run, iterable, len(kind._fields), error=TypeError)
    assert isinstance(fields, Record)
    return Record(kind, fields.parts)


def map_items(run: Run, items: Sequence, function: Callable[[Symbol], Symbol]) -> Sequence:
    if isinstance(items, tuple):
        mark, start = len(run.writes), next(Ref.clock)
        mapped = tuple([function(item) for item in items])
        run.forbid_writes(mark, start)
        return mapped
    return run.flat_map(items, lambda item: as_column(run, (function(item),)))


def filter_items(run: Run, items: Sequence, test: Callable[[Symbol], Expression]) -> Expression:
    def kept(item: Symbol) -> Expression:
        run.keep(test(item))
        return as_column(run, (item,))

    return run.flat_map(as_column(run, items), kept)


def join_contents(run: Run, first: Symbol, more: Sequence) -> Symbol:
    """A list, tuple or set with more items."""
    kind, is_ordered = calls.family(type_of(first)), keeps_order(first)
    first = Record(kind, ()) if isinstance(first, Known) and not first.value else as_record(first)
    if isinstance(first, Record) and isinstance(more, tuple):
        return Record(kind, first.parts + more)
    parts = [list_expression(run, first), as_column(run, more)]
    shape = common_shape([part.shape for part in parts])
    if shape is None or shape.kind != Kind.LIST:
        raise Declined(f"it adds {parts[1].shape.children[0]} to {describe(first)} of {parts[0].shape.children[0]}")
    return Items(kind, run.record(concatenate(parts, shape)), is_ordered)


def extend(run: Run, target: Symbol, more: Sequence) -> None:
    """Adds to a list or set. A loop that only adds to it collects what each round adds, without carrying the rest."""
    ref, body = run.changeable(target), run.body
    if ref.birth < body.start and body.carried is not None and ref not in body.carried and len(ref.aliases) == 1:
        run.writes.append(ref)
        if ref not in body.tails:
            body.tails[ref] = Ref(list, EMPTY)
        ref = body.tails[ref]
    contents = run.cases(lambda first: join_contents(run, first, more), ref)
    if body.carried is not None and (ref in body.carried or len(ref.aliases) > 1) and isinstance(contents, Items):
        run.fail_if(LESS(integer(MAX_CARRIED), length_of(contents.items)))
    run.write(ref, contents)


def seal(run: Run, symbol: Symbol) -> None:
    """Forbids changes to the lists, dicts and sets in a symbol."""

    def visit(ref: Ref) -> None:
        if ref.python_type in (list, dict, set) and ref not in run.state.sealed:
            run.state.sealed |= set(ref.aliases)
            seal(run, run.read(ref))

    map_leaves(symbol, lambda leaf: leaf, visit)
