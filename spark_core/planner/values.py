"""Terms into the evaluator's expressions, and the building blocks for nulls that all operations share."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import reduce
from typing import Any

from spark_core.columnar import Kind, optional
from spark_core.datatypes import DataType, DecimalType
from spark_core.datatypes.shapes import WIDE, pack_stored, shape_for, split_wide
from spark_core.expressions.builders import both, choose, field
from spark_core.expressions.functions import AND, OR
from spark_core.expressions.tree import (
    BOOL,
    FALSE,
    INT,
    TRUE,
    Constant,
    Expression,
    FlatMap,
    IsPresent,
    ListOf,
    Present,
    Relabel,
    Struct,
    Variable,
    Zeros,
)

from .terms import MAY_RAISE, SEPARATE, Apply, Lambda, Literal, Term


def is_optional(value: Expression) -> bool:
    return value.shape.kind == Kind.OPTIONAL


def null_of(kind: DataType) -> Expression:
    return Zeros(optional(shape_for(kind)))


def flagged(flag: Expression, value: Expression) -> Expression:
    """An optional, from a value that is all zeros wherever the flag is false."""
    return Relabel(Struct((flag, value)), optional(value.shape))


def is_present(value: Expression) -> Expression:
    if not is_optional(value):
        return TRUE
    if type(value) is Relabel and type(value.value) is Struct and len(value.value.fields) == 2:
        return field(value.value, 0)
    return FALSE if type(value) is Zeros else IsPresent(value)


def present(value: Expression) -> Expression:
    """Zeros in place of null. So for a boolean, this says whether it is true."""
    if not is_optional(value):
        return value
    inner = value.shape.children[0]
    if type(value) is Relabel and type(value.value) is Struct and value.value.shape.children == (BOOL, inner):
        return field(value.value, 1)
    return (FALSE if inner is BOOL else Zeros(inner)) if type(value) is Zeros else Present(value)


def as_optional(value: Expression) -> Expression:
    return value if is_optional(value) else flagged(TRUE, value)


def all_of(flags: Sequence[Expression]) -> Expression:
    """Computes every flag for every row."""
    flags = [flag for flag in dict.fromkeys(flags) if flag is not TRUE]
    return FALSE if FALSE in flags else reduce(AND, flags) if flags else TRUE


def any_of(flags: Sequence[Expression]) -> Expression:
    flags = [flag for flag in dict.fromkeys(flags) if flag is not FALSE]
    return TRUE if TRUE in flags else reduce(OR, flags) if flags else FALSE


def only_where(flag: Expression, value: Expression) -> Expression:
    """Null where the flag is false. There the value raises no error."""
    if flag is TRUE:
        return value
    if is_optional(value):
        return choose(flag, value, Zeros(value.shape))
    if value.shape is BOOL and not value.is_costly:
        return flagged(flag, all_of((flag, value)))
    return flagged(flag, choose(flag, value, FALSE if value.shape is BOOL else Zeros(value.shape)))


def where_present(values: Sequence[Expression], compute: Callable[..., Expression]) -> Expression:
    return only_where(all_of([is_present(value) for value in values]), compute(*map(present, values)))


def map_items(items: Expression, change: Callable[[Expression], Expression]) -> Expression:
    item = Variable(items.shape.children[0])
    changed = change(item)
    return items if changed is item else FlatMap(items, item, ListOf((changed,)))


def constant(value: Any, kind: DataType) -> Expression:
    if value is None:
        return null_of(kind)
    shape = shape_for(kind)
    if shape is WIDE and isinstance(kind, DecimalType):
        return Struct(tuple([Constant(word, INT) for word in split_wide(value)]))
    return Constant(value if shape.kind < Kind.OBJECT else pack_stored([value], kind).present(), shape)


def lower(term: Term, known: dict[Term, Expression]) -> Expression:
    """`known` has the values of the attributes, and gains those of the terms that are met."""
    value = known.get(term)
    if value is not None:
        return value
    if type(term) is Literal:
        return constant(term.value, term.type)
    if type(term) is not Apply:
        raise ValueError(f"{term} has no value here.")
    operation = term.operation
    values = [_as_function(child, known) if type(child) is Lambda else lower(child, known) for child in term.children]
    if operation.is_strict:
        flag: Expression = TRUE
        for child, argument in zip(term.children, values, strict=True):
            if isinstance(argument, Expression) and is_optional(argument):
                # What follows a null is not computed, and so raises no error.
                is_there = is_present(argument)
                flag = both(flag, is_there) if child.traits & MAY_RAISE else all_of((flag, is_there))
        if flag is FALSE:
            value = null_of(term.type)
        else:
            values = [present(value) if isinstance(value, Expression) else value for value in values]
            value = only_where(flag, operation.lower(term, *values))
    else:
        value = operation.lower(term, *values)
    known[term] = value
    return value


def _as_function(function: Lambda, known: dict[Term, Expression]) -> Any:
    def call(*values: Expression) -> Expression:
        inner: dict[Term, Expression] = {attribute: known[attribute] for attribute in function.reads}
        if function.traits & SEPARATE:
            inner |= {term: known[term] for term in function.walk() if term.traits & SEPARATE and term in known}
        inner.update(zip(function.variables, values, strict=False))
        return lower(function.children[0], inner)

    return call
