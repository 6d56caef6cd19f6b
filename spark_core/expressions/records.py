"""Short lists of numbers that all have one length, such as points, turned into a column for each position and back.

Functions that loop over such lists then unroll into plain arithmetic on whole columns.
"""

from __future__ import annotations

from functools import lru_cache
from typing import Any

from spark_core.columnar import Batch, Kind, Shape, struct_of, unpack

from .builders import field, integer, let, negate
from .functions import EQUAL, FAIL_WHERE, LIST_LENGTH
from .lowering import compile_value
from .python import LIST_ITEM
from .tree import FLOAT, INT, Expression, Input, ListOf, Struct


def _is_vector(shape: Shape) -> bool:
    return shape.kind == Kind.LIST and shape.container is list and shape.children[0] in (INT, FLOAT)


def _has_vector(shape: Shape) -> bool:
    return _is_vector(shape) or (shape.kind == Kind.STRUCT and any(map(_has_vector, shape.children)))


def _fixed_shape(shape: Shape, example: Any, longest: int) -> Shape:
    if _is_vector(shape) and 0 < len(example) <= longest:
        return struct_of(shape.children * len(example), list)
    if shape.kind != Kind.STRUCT:
        return shape
    fields = example.values() if shape.container is dict else example
    children = tuple(_fixed_shape(child, own, longest) for child, own in zip(shape.children, fields, strict=True))
    return struct_of(children, shape.container, shape.names)


def _convert(value: Expression, shape: Shape) -> Expression:
    if value.shape is shape:
        return value
    if shape.kind == Kind.LIST:
        return ListOf(tuple(field(value, position) for position in range(len(value.shape.children))))
    if value.shape.kind == Kind.LIST:
        check = FAIL_WHERE(negate(EQUAL(LIST_LENGTH(value), integer(len(shape.children)))))
        return let([check], Struct(tuple(LIST_ITEM(value, integer(i)) for i in range(len(shape.children))), list))
    fields = tuple(_convert(field(value, position), child) for position, child in enumerate(shape.children))
    return Struct(fields, shape.container, shape.names)


class Records:
    def __init__(self, lists: Shape, shape: Shape) -> None:
        self._lists, self.shape = lists, shape
        self._fixing = compile_value(_convert(Input(0, lists), shape), lists)
        self._unfixing = compile_value(_convert(Input(0, shape), lists), shape)

    def fix(self, batch: Batch) -> Batch | None:
        """None if the batch has another shape, or a list of another length."""
        if batch.shape is not self._lists:
            return None
        fixed, failed, _ = self._fixing.run(batch)
        return None if len(failed) else fixed

    def unfix(self, batch: Batch) -> Batch:
        return self._unfixing.run(batch)[0]


_records = lru_cache(maxsize=64)(Records)


def records_like(batch: Batch, longest: int) -> Records | None:
    """The conversion that suits the batch's first row, if that has such lists."""
    if not _has_vector(batch.shape) or batch.shape.has_objects or not len(batch):
        return None
    shape = _fixed_shape(batch.shape, unpack(batch.slice(0, 1))[0], longest)
    return None if shape is batch.shape else _records(batch.shape, shape)
