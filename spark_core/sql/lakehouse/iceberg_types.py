"""Between pyiceberg's types and partition specs, and ours."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import count
from typing import Any

from spark_core import datatypes as t
from spark_core.errors import AnalysisException, PySparkNotImplementedError
from spark_core.planner.functions.failing import from_extra
from spark_core.planner.parser.tables import Transform

types = from_extra("pyiceberg.types", "iceberg")
_ATOMS: dict[t.DataType, Any] = {
    t.BOOLEAN: types.BooleanType(),
    t.BYTE: types.IntegerType(),
    t.SHORT: types.IntegerType(),
    t.INTEGER: types.IntegerType(),
    t.LONG: types.LongType(),
    t.FLOAT: types.FloatType(),
    t.DOUBLE: types.DoubleType(),
    t.DATE: types.DateType(),
    t.TIMESTAMP: types.TimestamptzType(),
    t.TIMESTAMP_NTZ: types.TimestampType(),
    t.STRING: types.StringType(),
    t.BINARY: types.BinaryType(),
}
_OURS = {type(theirs): ours for ours, theirs in _ATOMS.items()} | {types.FixedType: t.BINARY}
_FIRST_PARTITION_ID = 1000


def our_type(kind: Any) -> Any:
    if isinstance(kind, types.StructType):
        fields = [
            (own.name, our_type(own.field_type), not own.required, own.doc and {"comment": own.doc})
            for own in kind.fields
        ]
        if any(own.initial_default is not None for own in kind.fields):
            raise PySparkNotImplementedError("Iceberg's default values are not built.", "UNSUPPORTED_TABLE_FEATURE")
        return t.StructType([t.StructField(*own) for own in fields])
    if isinstance(kind, types.ListType):
        return t.ArrayType(our_type(kind.element_type), not kind.element_required)
    if isinstance(kind, types.MapType):
        return t.MapType(our_type(kind.key_type), our_type(kind.value_type), not kind.value_required)
    if isinstance(kind, types.DecimalType):
        return t.DecimalType(kind.precision, kind.scale)
    if type(kind) not in _OURS:
        raise PySparkNotImplementedError(f"Iceberg's type {kind} is not built.", "UNSUPPORTED_TABLE_FEATURE")
    return _OURS[type(kind)]


def iceberg_type(kind: t.DataType, ids: Iterator[int] | None = None) -> Any:
    ids = ids or count(1)
    if isinstance(kind, t.StructType):
        fields = [
            (next(ids), own.name, iceberg_type(own.dataType, ids), not own.nullable, own.metadata.get("comment"))
            for own in kind
        ]
        return types.StructType(*[types.NestedField(*own) for own in fields])
    if isinstance(kind, t.ArrayType):
        return types.ListType(next(ids), iceberg_type(kind.elementType, ids), not kind.containsNull)
    if isinstance(kind, t.MapType):
        key, value = iceberg_type(kind.keyType, ids), iceberg_type(kind.valueType, ids)
        return types.MapType(next(ids), key, next(ids), value, not kind.valueContainsNull)
    if isinstance(kind, t.DecimalType):
        return types.DecimalType(kind.precision, kind.scale)
    if kind not in _ATOMS:
        raise AnalysisException(
            f"An Iceberg table cannot hold {kind.simpleString()}.", "UNSUPPORTED_DATA_TYPE_FOR_DATASOURCE"
        )
    return _ATOMS[kind]


def inner_names(kind: Any) -> Iterator[tuple[int, str]]:
    """The ids and names of the fields of its structs."""
    if isinstance(kind, types.StructType):
        for own in kind.fields:
            yield own.field_id, own.name
            yield from inner_names(own.field_type)
    for part in ("element_type", "key_type", "value_type"):
        yield from inner_names(getattr(kind, part)) if hasattr(kind, part) else ()


def transforms_of(spec: Any, schema: Any) -> list[Transform]:
    found = []
    for own in spec.fields:
        function, _, size = str(own.transform).rstrip("]").partition("[")
        if function != "void":
            found.append(Transform(function, schema.find_column_name(own.source_id), int(size or 0)))
    return found


def spec_of(keys: Sequence[Transform], schema: Any) -> Any:
    from pyiceberg.partitioning import PartitionField, PartitionSpec
    from pyiceberg.transforms import parse_transform

    def field(number: int, key: Transform) -> Any:
        transform = parse_transform(f"{key.function}[{key.size}]" if key.size else key.function)
        if not transform.can_transform(schema.find_type(key.column)):
            raise AnalysisException(f"{key} does not suit the column's type.", "INVALID_PARTITION_TRANSFORM")
        name = key.column if key.function == "identity" else f"{key.column}_{key.function.removesuffix('ate')}"
        return PartitionField(schema.find_field(key.column).field_id, number, transform, name)

    return PartitionSpec(*[field(number, key) for number, key in enumerate(keys, _FIRST_PARTITION_ID)])
