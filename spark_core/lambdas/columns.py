"""Symbols to and from the expressions that columns hold."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from spark_core.columnar import Kind, list_of, struct_of
from spark_core.expressions import tree
from spark_core.expressions.builders import NO_ITEMS, NO_VALUE, choose, common_shape, field, negate, relabel, widen
from spark_core.expressions.tree import Expression, IsPresent, ListOf, Present, Struct, Zeros

from .declined import DeadEnd, Declined
from .deferred import Deferred, has_deferred
from .values import (
    NONE,
    Alternative,
    Choice,
    Items,
    Known,
    Record,
    Ref,
    Symbol,
    as_record,
    as_scalar,
    describe,
    is_none,
    scalar,
    type_of,
)

if TYPE_CHECKING:
    from .run import Run


# An item of a list that is a float in some places and an int in others: which, and the two values.
NUMBER = struct_of((tree.BOOL, tree.FLOAT, tree.INT), Deferred, ("number",))


def lift(run: Run, value: Expression, is_shared: bool = True) -> Symbol:
    """The symbol for a column. Lists and dicts in it that others may share cannot be changed."""
    shape, kind = value.shape, value.shape.kind
    lifted: Symbol
    if kind == Kind.OPTIONAL:
        present = Alternative(IsPresent(value), lift(run, Present(value), is_shared), False)
        return Choice((present, Alternative(negate(present.flag), NONE, True)))
    if shape is NUMBER:
        is_float = field(value, 0)
        return Choice(
            (Alternative(is_float, field(value, 1), False), Alternative(negate(is_float), field(value, 2), True))
        )
    if shape.container is Deferred:
        return run.cache[shape](value)
    if kind == Kind.STRUCT:
        fields = tuple([lift(run, field(value, i), is_shared) for i in range(len(shape.children))])
        lifted = Record(shape.container, fields, shape.names)
    elif kind == Kind.LIST and shape.children[0] is tree.NOTHING and shape.container in (list, tuple):
        lifted = Record(shape.container, ())
    elif kind == Kind.LIST:
        lifted = Items(shape.container, relabel(value, list_of(shape.children[0])))
    else:
        return NONE if kind <= Kind.NONE else value
    if shape.container not in (list, dict):
        return lifted
    ref = run.new(lifted)
    if is_shared:
        run.state.sealed |= {ref}
    return ref


def materialize(run: Run, symbol: Symbol, exact: bool = False) -> Expression:
    """The column for a symbol. Unless it is to be `exact`, the rows that have a less likely type fail."""
    symbol = run.narrow(symbol)
    if plain := as_scalar(symbol):
        return plain
    assert not isinstance(symbol, Expression)
    if is_none(symbol):
        return NO_VALUE
    if isinstance(symbol, Ref):
        contents = run.read(symbol)
        run.state.sealed |= set(symbol.aliases)
        return materialize(run, contents, exact)
    if isinstance(symbol, Choice):
        return _one_of(run, symbol, exact, as_lists=False)
    if isinstance(symbol, Known):
        return run.constant(symbol.value)
    if isinstance(symbol, Items) and symbol.python_type not in (set, frozenset):
        column = symbol.items
        if has_deferred(column.shape):
            column = run.flat_map(column, lambda item: ListOf((materialize(run, item, exact),)))
        return relabel(column, list_of(column.shape.children[0], symbol.python_type))
    if isinstance(symbol, Record) and symbol.python_type not in (set, frozenset):
        if any(type(name) is not str for name in symbol.names):
            raise Declined("a dict whose keys are not strings cannot be kept in a column")
        fields = tuple([materialize(run, part, exact) for part in symbol.parts])
        items = _list_of(fields) if symbol.python_type is list else None
        return items or Struct(fields, symbol.python_type, symbol.names)
    if exact:
        raise Declined(f"{describe(symbol)} cannot be kept in a column")
    return materialize(run, symbol.settle(run))


def _list_of(items: Sequence[Expression]) -> Expression | None:
    shape = common_shape([item.shape for item in items])
    if shape is None:
        return None
    return ListOf(tuple([widen(item, shape) for item in items])) if items else NO_ITEMS


def _as_numbers(run: Run, parts: Sequence[Symbol]) -> Expression | None:
    """The list of these items, if they are ints and floats."""
    if not parts or not all(type(part) is Choice or type_of(part) in (int, float) for part in parts):
        return None
    options = [
        run.alternatives(part) if isinstance(part, Choice) else [Alternative(tree.TRUE, part, False)] for part in parts
    ]
    if {type_of(option.value) for each in options for option in each} != {int, float}:
        return None
    items = []
    for each in options:
        by_type = {type_of(value): (flag, scalar(value)) for flag, value, _ in each}
        is_float, real = by_type.get(float, (tree.FALSE, Zeros(tree.FLOAT)))
        whole = by_type[int][1] if int in by_type else Zeros(tree.INT)
        items.append(Struct((is_float, real, whole), Deferred, NUMBER.names))
    return ListOf(tuple(items))


def list_expression(run: Run, sequence: Symbol, exact: bool = False) -> Expression:
    """The items of a list, tuple or set as a column of lists."""
    sequence = as_record(run.narrow(sequence))
    items = None
    if isinstance(sequence, Items):
        return sequence.items
    if isinstance(sequence, Choice):
        return _one_of(run, sequence, exact, as_lists=True)
    if isinstance(sequence, Known):
        items = run.constant(sequence.value, as_list=True)
    elif isinstance(sequence, Record):
        items = None if exact else _as_numbers(run, sequence.parts)
        items = items or _list_of([materialize(run, part, exact) for part in sequence.parts])
    if items is None or items.shape.kind != Kind.LIST:
        raise Declined(f"the items of {describe(sequence)} are of different types")
    return items


def _one_of(run: Run, choice: Choice, exact: bool, as_lists: bool) -> Expression:
    def rarity(option: Alternative) -> tuple[bool, bool, bool]:
        return is_none(option.value), option.is_fallback, type_of(option.value) is int

    kept: list[tuple[Expression, Expression]] = []
    for flag, value, _ in sorted(run.alternatives(choice), key=rarity):
        try:
            with run.assuming(flag) as path:
                column = list_expression(run, value, exact) if as_lists else materialize(run, value, exact)
        except DeadEnd:
            continue
        if common_shape([column.shape, *[other.shape for _, other in kept]]):
            kept.append((flag, column))
        elif exact:
            raise Declined(f"it gives {describe(choice)}")
        else:
            run.record_failure(path)
    shape = common_shape([column.shape for _, column in kept])
    if not kept or shape is None:
        raise DeadEnd
    test = kept[0][0]
    if type(test) is IsPresent and [column for _, column in kept] == [Present(test.value), NO_VALUE]:
        return test.value
    result = widen(kept.pop()[1], shape)
    for flag, column in reversed(kept):
        result = choose(flag, widen(column, shape), result)
    return result
