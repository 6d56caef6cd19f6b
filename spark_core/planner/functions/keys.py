"""Values as keys, for tables that compare bits and for sorts that know only flags, integers and bytes."""

from spark_core._kernels import ordering
from spark_core.columnar import Kind, Shape
from spark_core.datatypes import DataType
from spark_core.expressions.builders import field, negate
from spark_core.expressions.registry import Function
from spark_core.expressions.sql import declare
from spark_core.expressions.sql.numbers import invert
from spark_core.expressions.tree import BOOL, BYTES, FLOAT, INT, Expression, Struct

from ..values import flagged, is_optional, is_present, only_where, present
from .collating import collated

_RANK = declare(ordering, "rank", (FLOAT,), INT, cheap=True)
_ENCODE = Function("ordering.encode", None, BYTES, ordering.Encode)


def _has_lists(shape: Shape) -> bool:
    return shape.kind == Kind.LIST or any(map(_has_lists, shape.children))


def encoded(value: Expression, descends: bool = False) -> Expression:
    """Bytes in the order of the values."""
    return _ENCODE(value, constants=(value.shape, descends))


def _key(value: Expression) -> Expression:
    shape = value.shape
    if not shape.has_floats and not _has_lists(shape):
        return value
    if shape.kind == Kind.OPTIONAL:
        key = _key(present(value))
        # Only the encoding of an empty list is not zeros.
        return only_where(is_present(value), key) if _has_lists(shape) else flagged(is_present(value), key)
    if shape.kind == Kind.STRUCT:
        return Struct(tuple([_key(field(value, position)) for position in range(len(shape.children))]))
    return _RANK(value) if shape is FLOAT else encoded(value)


def key_of(value: Expression, kind: DataType) -> Expression:
    """Has no floats and no lists. Its bits are equal where SQL calls the values the same key."""
    return _key(collated(value, kind))


def _columns(value: Expression, ascending: bool) -> list[Expression]:
    shape = value.shape
    if shape.kind == Kind.OPTIONAL:
        return _columns(is_present(value), ascending) + _columns(present(value), ascending)
    if shape.kind == Kind.STRUCT:
        return [part for position in range(len(shape.children)) for part in _columns(field(value, position), ascending)]
    if shape is FLOAT:
        return _columns(_RANK(value), ascending)
    if shape.kind == Kind.LIST:
        return [encoded(value, not ascending)]
    return [
        value
        if ascending
        else negate(value)
        if shape is BOOL
        else invert(value)
        if shape is INT
        else encoded(value, True)
    ]


def sort_key(value: Expression, kind: DataType, ascending: bool, nulls_first: bool) -> tuple[Expression, ...]:
    """Columns that are not optional, whose ascending order is the one that is asked for."""
    value = collated(value, kind)
    flags = _columns(is_present(value), nulls_first) if is_optional(value) else []
    return (*flags, *_columns(present(value), ascending))
