"""Types written out: as SQL, as the tree of `printSchema`, and to and from Spark's JSON."""

from __future__ import annotations

import re
import sys
from collections.abc import Iterator
from typing import Any

from spark_core.errors import PySparkValueError

from . import atomic
from .base import DataType, IntegralType, Unique
from .nested import ArrayType, MapType, StructField, StructType, UserDefinedType

_COLLATIONS_KEY = "__COLLATIONS"


def quoted_if_needed(name: str) -> str:
    return name if name.isascii() and name.isidentifier() else f"`{name.replace('`', '``')}`"


def sql_name(kind: DataType) -> str:
    """The name that Spark writes in casts and errors, such as `ARRAY<BIGINT>`."""
    if isinstance(kind, ArrayType):
        return f"ARRAY<{sql_name(kind.elementType)}>"
    if isinstance(kind, MapType):
        return f"MAP<{sql_name(kind.keyType)}, {sql_name(kind.valueType)}>"
    if isinstance(kind, StructType):
        return f"STRUCT<{', '.join([field_sql(field, ': ') for field in kind.fields])}>"
    if isinstance(kind, atomic.StringType) and not kind.isUTF8BinaryCollation():
        return f"STRING COLLATE {kind.collation}"
    return sql_name(kind.sqlType()) if isinstance(kind, UserDefinedType) else kind.simpleString().upper()


def field_sql(field: StructField, separator: str) -> str:
    text = f"{quoted_if_needed(field.name)}{separator}{sql_name(field.dataType)}{'' if field.nullable else ' NOT NULL'}"
    if (comment := field.metadata.get("comment")) is None:
        return text
    return text + " COMMENT '" + str(comment).replace("'", "\\'") + "'"


def tree_lines(kind: DataType, prefix: str, depth: int) -> Iterator[str]:
    parts: list[tuple[str, DataType, str, bool]] = []
    if isinstance(kind, StructType):
        parts = [(field.name, field.dataType, "nullable", field.nullable) for field in kind.fields]
    elif isinstance(kind, ArrayType):
        parts = [("element", kind.elementType, "containsNull", kind.containsNull)]
    elif isinstance(kind, MapType):
        parts = [
            ("key", kind.keyType, "", False),
            ("value", kind.valueType, "valueContainsNull", kind.valueContainsNull),
        ]
    for name, part, flag, is_set in parts if depth else ():
        by_name = isinstance(part, ArrayType | MapType | StructType | UserDefinedType | IntegralType | Unique)
        by_name &= not hasattr(part, "stored_text")  # vectors and matrices
        note = f" ({flag} = {str(is_set).lower()})" if flag else ""
        shown = re.sub(r"[\n\r\t\f\b\v\a]", lambda found: "\\" + "abtnvfr"[ord(found[0]) - 7], name)
        yield f"{prefix}-- {shown}: {part.typeName() if by_name else part.simpleString()}{note}\n"
        yield from tree_lines(part, prefix + "    |", depth - 1)


def _without_collations(kind: DataType, path: str, found: dict[str, str]) -> DataType:
    """A field's JSON keeps collations in its metadata, where readers that know of none pass over them."""
    if isinstance(kind, ArrayType):
        return ArrayType(_without_collations(kind.elementType, f"{path}.element", found), kind.containsNull)
    if isinstance(kind, MapType):
        key = _without_collations(kind.keyType, f"{path}.key", found)
        return MapType(key, _without_collations(kind.valueType, f"{path}.value", found), kind.valueContainsNull)
    if isinstance(kind, atomic.StringType) and not kind.isUTF8BinaryCollation():
        found[path] = f"{kind.collationProvider(kind.collation)}.{kind.collation}"
        return atomic.StringType()
    return kind


def field_to_json(field: StructField) -> dict[str, Any]:
    collations: dict[str, str] = {}
    kind = _without_collations(field.dataType, field.name, collations)
    metadata = field.metadata | {_COLLATIONS_KEY: collations} if collations else field.metadata
    return {"name": field.name, "type": kind.jsonValue(), "nullable": field.nullable, "metadata": metadata}


def _field_from_json(value: dict[str, Any]) -> StructField:
    metadata = dict(value.get("metadata") or {})
    collations = {path: name.partition(".")[2] for path, name in metadata.pop(_COLLATIONS_KEY, {}).items()}
    kind = type_from_json(value["type"], value["name"], collations)
    return StructField(value["name"], kind, value.get("nullable", True), metadata)


def type_from_json(value: Any, path: str = "", collations: dict[str, str] | None = None) -> DataType:
    def part(key: str, step: str) -> DataType:
        return type_from_json(value[key], f"{path}.{step}" if path else step, collations)

    if not isinstance(value, dict):
        return atomic.StringType(collations[path]) if collations and path in collations else _atomic_from_json(value)
    match value["type"]:
        case "array":
            return ArrayType(part("elementType", "element"), value["containsNull"])
        case "map":
            return MapType(part("keyType", "key"), part("valueType", "value"), value["valueContainsNull"])
        case "struct":
            return StructType([_field_from_json(field) for field in value["fields"]])
        case "udt":
            return user_type_from_json(value)
    raise PySparkValueError(f"There is no type {value['type']!r}.", "UNSUPPORTED_DATA_TYPE")


_UNSIZED: list[type[DataType]] = [*Unique.__subclasses__(), atomic.DecimalType, atomic.TimeType]
_NAMED = {kind.typeName(): kind for kind in _UNSIZED}
_SIZED = {kind.typeName(): kind for kind in (atomic.DecimalType, atomic.TimeType, atomic.CharType, atomic.VarcharType)}


def _atomic_from_json(text: str) -> DataType:
    if text in _NAMED:
        return _NAMED[text]()
    if (sized := re.fullmatch(r"(\w+)\((\s*\d+\s*(,\s*-?\d+\s*)?)\)", text)) and sized[1] in _SIZED:
        return _SIZED[sized[1]](*map(int, sized[2].split(",")))
    if text.startswith("string collate "):
        return atomic.StringType(text.rsplit(maxsplit=1)[-1])
    if span := re.fullmatch(r"interval (\w+)(?: to (\w+))?", text):
        for interval in (atomic.DayTimeIntervalType, atomic.YearMonthIntervalType):
            if {span[1], span[2] or span[1]} <= set(interval._units):
                return interval(interval._units.index(span[1]), interval._units.index(span[2] or span[1]))
    raise PySparkValueError(
        f"{text!r} is not the JSON name of a type, as 'integer' and 'decimal(5,2)' are.", "CANNOT_PARSE_DATATYPE"
    )


def user_type_to_json(kind: UserDefinedType) -> dict[str, Any]:
    value = {"type": "udt", "pyClass": f"{kind.module()}.{type(kind).__name__}", "sqlType": kind.sqlType().jsonValue()}
    if kind.scalaUDT():
        return value | {"class": kind.scalaUDT()}
    import base64

    import cloudpickle

    return value | {"serializedClass": base64.b64encode(cloudpickle.dumps(type(kind))).decode()}


def user_type_from_json(value: dict[str, Any]) -> Any:
    """Schemas come from files too, so this runs nothing that one names: a class that is not loaded is its `sqlType`."""
    module, _, name = (value.get("pyClass") or "").rpartition(".")
    if module in ("pyspark.ml.linalg", "pyspark.mllib.linalg"):
        __import__(module := module.replace("pyspark", "spark_core"))
    found = getattr(sys.modules.get(module), "__dict__", {}).get(name)
    if isinstance(found, type) and issubclass(found, UserDefinedType):
        return found()
    return type_from_json(value["sqlType"])
