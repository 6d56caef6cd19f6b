"""How a table's schema grows to take rows with more columns."""

from __future__ import annotations

from typing import Any

from spark_core import datatypes as t
from spark_core.errors import AnalysisException
from spark_core.planner.functions.kinds import BITS, parts_of


def merged(old: Any, new: t.DataType) -> Any:
    """The old type, with the fields that only the new one has at the end of each struct."""
    if isinstance(old, t.StructType) and isinstance(new, t.StructType):
        left = {own.name.lower(): own for own in new.toNullable()}
        kinds = [merged(own.dataType, left.pop(own.name.lower(), own).dataType) for own in old]
        kept = [t.StructField(own.name, kind, own.nullable, own.metadata) for own, kind in zip(old, kinds, strict=True)]
        return t.StructType([*kept, *left.values()])
    if isinstance(old, t.ArrayType) and isinstance(new, t.ArrayType):
        return t.ArrayType(merged(old.elementType, new.elementType), old.containsNull)
    if isinstance(old, t.MapType) and isinstance(new, t.MapType):
        return t.MapType(old.keyType, merged(old.valueType, new.valueType), old.valueContainsNull)
    return old


def check_same_types(table: t.DataType, given: t.DataType, name: str = "") -> None:
    """`save` casts nothing but nulls and narrower integers, and adds no column unless it is told to."""
    if isinstance(table, t.StructType) and isinstance(given, t.StructType):
        known = {own.name.lower(): own.dataType for own in table}
        for own in given:
            path = f"{name}.{own.name}".lstrip(".")
            if own.name.lower() not in known:
                message = f"The table has no column {path}. Set the option mergeSchema to add it, or overwriteSchema."
                raise AnalysisException(message, "DELTA_METADATA_MISMATCH")
            check_same_types(known[own.name.lower()], own.dataType, path)
    elif type(table) is type(given) and parts_of(table):
        for old, new in zip(parts_of(table), parts_of(given), strict=True):
            check_same_types(old, new, name)
    elif given not in (table, t.NULL) and not (table in BITS and given in BITS and BITS[given] < BITS[table]):
        message = f"{name} is {table.simpleString()} in the table, and {given.simpleString()} in the rows. Cast it."
        raise AnalysisException(message, "DELTA_FAILED_TO_MERGE_FIELDS")
