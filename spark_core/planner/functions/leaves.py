"""Changes to the atomic values, or types, that lie anywhere inside a nested one."""

from __future__ import annotations

from collections.abc import Callable

from spark_core import datatypes as t
from spark_core.datatypes import DataType
from spark_core.expressions.builders import field
from spark_core.expressions.tree import Expression, Struct

from ..values import as_optional, is_optional, map_items, present, where_present
from .kinds import parts_of

Change = Callable[[Expression, DataType], Expression]


def leaf_types(kind: DataType) -> list[DataType]:
    is_nested = isinstance(kind, t.ArrayType | t.MapType | t.StructType)
    return list(dict.fromkeys(leaf for part in parts_of(kind) for leaf in leaf_types(part))) if is_nested else [kind]


def with_leaf_types(kind: DataType, change: Callable[[DataType], DataType]) -> DataType:
    if isinstance(kind, t.ArrayType):
        return t.ArrayType(with_leaf_types(kind.elementType, change), kind.containsNull)
    if isinstance(kind, t.MapType):
        key, value = (with_leaf_types(part, change) for part in (kind.keyType, kind.valueType))
        return t.MapType(key, value, kind.valueContainsNull)
    if isinstance(kind, t.StructType):
        return t.StructType(
            [t.StructField(f.name, with_leaf_types(f.dataType, change), f.nullable, f.metadata) for f in kind]
        )
    return change(kind)


def with_leaves(value: Expression, kind: DataType, change: Change) -> Expression:
    """`change` sees no nulls. It may give them, but not for the key of a map."""
    if is_optional(value):
        return as_optional(where_present([value], lambda inner: with_leaves(inner, kind, change)))
    if isinstance(kind, t.ArrayType):
        return map_items(value, lambda item: with_leaves(item, kind.elementType, change))
    if isinstance(kind, t.StructType):
        return Struct(tuple([with_leaves(field(value, i), own.dataType, change) for i, own in enumerate(kind.fields)]))
    if not isinstance(kind, t.MapType):
        return change(value, kind)

    def entry(pair: Expression) -> Expression:
        key = present(with_leaves(field(pair, 0), kind.keyType, change))
        return Struct((key, with_leaves(field(pair, 1), kind.valueType, change)))

    return map_items(value, entry)
