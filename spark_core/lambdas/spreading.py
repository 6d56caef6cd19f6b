"""`function(*items)`, where the number of items may differ between rows."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from datetime import date, datetime
from inspect import CO_VARARGS
from types import FunctionType
from typing import Any

from spark_core.columnar import Kind
from spark_core.expressions.builders import integer
from spark_core.expressions.functions import EQUAL
from spark_core.expressions.tree import Expression

from . import calls, sequences
from .declined import Declined
from .run import Run
from .values import Items, Known, Method, Record, Symbol


def _transposed(rows: list[Sequence[Any]]) -> Iterator[Any]:
    for at in range(min([len(row) for row in rows], default=0)):
        yield tuple([row[at] for row in rows])


def _unzipped(rows: list[Sequence[Any]], positions: range) -> tuple[Any, ...]:
    return tuple([tuple([row[at] for row in rows]) for at in positions]) if rows else ()


def _exactly(run: Run, items: Expression, count: int) -> tuple[Symbol, ...]:
    arguments = sequences.unpack(run, Items(list, items), count, error=None)
    assert isinstance(arguments, Record)
    return arguments.parts


def call_with_list(run: Run, function: Symbol, items: Expression, keywords: dict[str, Symbol]) -> Symbol:
    real, shape = function.value if isinstance(function, Known) else None, items.shape.children[0]
    if real is zip and not keywords and shape.kind == Kind.STRUCT and shape.container in (tuple, list):
        columns = calls.call(run, Known(_unzipped), Items(list, items), Known(range(len(shape.children))))
        return sequences.lazy(run, lambda _, made: made, columns)
    if real is zip and not keywords and shape.kind == Kind.LIST and shape.container in (tuple, list):
        return calls.call(run, Known(_transposed), Items(list, items))
    if isinstance(function, Method) and function.name == "format" and isinstance(template := function.parts[0], Known):
        count = template.value.count("{") - sum(template.value.count("{" + name) for name in keywords)
        return calls.call(
            run, function, *[sequences.item_at(run, items, integer(at)) for at in range(count)], **keywords
        )
    if isinstance(real, FunctionType) and not (keywords or real.__defaults__ or real.__code__.co_flags & CO_VARARGS):
        return calls.call(run, function, *_exactly(run, items, real.__code__.co_argcount))
    if real is date or real is datetime:

        def with_first(count: int) -> Symbol:
            return calls.call(run, function, *_exactly(run, items, count), **keywords)

        is_short = EQUAL(sequences.length_of(items), integer(3))
        return with_first(3) if real is date else run.branch(is_short, lambda: with_first(3), lambda: with_first(6))
    raise Declined("the number of arguments is not the same in every row")
