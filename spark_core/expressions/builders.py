"""Constructors of expressions that simplify as they go."""

from collections.abc import Sequence
from typing import Any

from spark_core.columnar import Kind, Shape, list_of, pack, shape_of, unify

from .functions import LIST_CONCAT, NOT
from .tree import (
    BOOL,
    FALSE,
    INT,
    NONE,
    NOTHING,
    TRUE,
    Call,
    Constant,
    Expression,
    Field,
    FlatMap,
    If,
    IsPresent,
    Let,
    ListOf,
    Present,
    Relabel,
    Some,
    Struct,
    Undefined,
    Variable,
    Zeros,
)

NO_VALUE = Zeros(NONE)
NO_ITEMS = Zeros(list_of(NOTHING))


def constant(value: Any) -> Expression:
    shape = shape_of([value])
    return NO_VALUE if value is None else Constant(value if shape.kind < Kind.OBJECT else pack([value]), shape)


def integer(value: int) -> Constant:
    return Constant(value, INT)


def negation_of(condition: Expression) -> Expression | None:
    """`x`, if the condition is `not x`."""
    return condition.arguments[0] if type(condition) is Call and condition.function is NOT else None


def negate(condition: Expression) -> Expression:
    if type(condition) is Constant:
        return FALSE if condition.value else TRUE
    return negation_of(condition) or NOT(condition)


def choose(condition: Expression, then: Expression, otherwise: Expression) -> Expression:
    if type(condition) is Constant:
        return then if condition.value else otherwise
    if then is otherwise or (type(otherwise) is Undefined and not then.is_costly):
        return then
    if type(then) is Undefined and not otherwise.is_costly:
        return otherwise
    if positive := negation_of(condition):
        return choose(positive, otherwise, then)
    if then.shape is BOOL:
        then, otherwise = TRUE if then is condition else then, FALSE if otherwise is condition else otherwise
        if type(then) is Constant and type(otherwise) is Constant:
            return then if then is otherwise else condition if then.value else negate(condition)
    return If(condition, then, otherwise)


def both(first: Expression, second: Expression) -> Expression:
    return choose(first, second, FALSE)


def either(first: Expression, second: Expression) -> Expression:
    return TRUE if negation_of(first) is second or negation_of(second) is first else choose(first, TRUE, second)


def field(struct: Expression, position: int) -> Expression:
    return struct.fields[position] if type(struct) is Struct else Field(struct, position)


def let(steps: Sequence[Expression], value: Expression) -> Expression:
    return Let(tuple(steps), value) if steps else value


def relabel(value: Expression, shape: Shape) -> Expression:
    if type(value) is Relabel:
        value = value.value
    return value if value.shape is shape else Zeros(shape) if type(value) is Zeros else Relabel(value, shape)


def common_shape(shapes: Sequence[Shape]) -> Shape | None:
    """The shape that `widen` can bring all of these to."""
    common = NOTHING
    for shape in shapes:
        common = unify(common, shape)
    return common if all(_widens(shape, common) for shape in shapes) else None


def _widens(shape: Shape, wider: Shape) -> bool:
    if shape is wider or shape is NOTHING or shape is NONE:
        return True
    if wider.kind == Kind.OPTIONAL and shape.kind != Kind.OPTIONAL:
        return _widens(shape, wider.children[0])
    return shape.kind == wider.kind and all(map(_widens, shape.children, wider.children))


def widen(value: Expression, shape: Shape) -> Expression:
    if value.shape is shape:
        return value
    if value.shape in (NOTHING, NONE) or (shape.kind == Kind.LIST and value.shape.children[0] is NOTHING):
        return Zeros(shape)
    if shape.kind == Kind.OPTIONAL:
        if value.shape.kind != Kind.OPTIONAL:
            return Some(widen(value, shape.children[0]))
        return choose(IsPresent(value), widen(Present(value), shape), Zeros(shape))
    if shape.kind == Kind.STRUCT:
        fields = tuple(widen(field(value, i), child) for i, child in enumerate(shape.children))
        return Struct(fields, shape.container, shape.names)
    item = Variable(value.shape.children[0])
    return relabel(FlatMap(value, item, ListOf((widen(item, shape.children[0]),))), shape)


def concatenate(parts: Sequence[Expression], shape: Shape) -> Expression:
    parts = [part for part in (widen(part, shape) for part in parts) if type(part) is not Zeros]
    return LIST_CONCAT(*parts) if len(parts) > 1 else parts[0] if parts else Zeros(shape)
