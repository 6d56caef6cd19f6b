"""Between Avro's schemas and values, as fastavro has them, and SQL's."""

from __future__ import annotations

from datetime import UTC, datetime
from typing import Any

from spark_core import datatypes as t
from spark_core.errors import AnalysisException, PySparkNotImplementedError

_PLAIN: dict[str, t.DataType] = {
    "null": t.NULL, "boolean": t.BOOLEAN, "int": t.INTEGER, "long": t.LONG, "float": t.FLOAT, "double": t.DOUBLE,
    "bytes": t.BINARY, "string": t.STRING, "fixed": t.BINARY, "enum": t.STRING,
}  # fmt: skip
_LOGICAL: dict[str, tuple[t.DataType, str]] = {
    "date": (t.DATE, "int"),
    "timestamp-micros": (t.TIMESTAMP, "long"),
    "timestamp-millis": (t.TIMESTAMP, "long"),
    "local-timestamp-micros": (t.TIMESTAMP_NTZ, "long"),
    "local-timestamp-millis": (t.TIMESTAMP_NTZ, "long"),
}


def _may_be_null(avro: Any) -> bool:
    return "null" in (avro if isinstance(avro, list) else [avro])


def type_of(avro: Any, named: dict[str, t.DataType]) -> t.DataType:
    if isinstance(avro, list):
        kinds = {type_of(own, named) for own in avro} - {t.NULL} or {t.NULL}
        wider = next(
            (own for pair, own in (({t.INTEGER, t.LONG}, t.LONG), ({t.FLOAT, t.DOUBLE}, t.DOUBLE)) if kinds == pair),
            None,
        )
        if len(kinds) > 1 and not wider:
            raise PySparkNotImplementedError(f"Avro unions of several types are not built: {avro}")
        return wider or kinds.pop()
    if isinstance(avro, str):
        avro = avro if avro in named else avro.rpartition(".")[2]
        if avro not in _PLAIN and avro not in named:
            raise AnalysisException(
                f"The Avro record {avro} holds itself, which no SQL type does.", "AVRO_INCOMPATIBLE_READ_TYPE"
            )
        return _PLAIN.get(avro) or named[avro]
    kind: t.DataType
    match avro:
        case {"logicalType": "decimal"}:
            kind = t.DecimalType(avro["precision"], avro.get("scale", 0))
        case {"logicalType": logical} if logical in _LOGICAL:
            kind = _LOGICAL[logical][0]
        case {"logicalType": "time-millis" | "time-micros" as logical}:
            raise PySparkNotImplementedError(f"Avro's {logical} is not built.")
        case {"type": "record"}:
            fields = [(own["name"], own["type"]) for own in avro["fields"]]
            kind = t.StructType([t.StructField(name, type_of(own, named), _may_be_null(own)) for name, own in fields])
        case {"type": "array"}:
            kind = t.ArrayType(type_of(avro["items"], named), _may_be_null(avro["items"]))
        case {"type": "map"}:
            kind = t.MapType(t.STRING, type_of(avro["values"], named), _may_be_null(avro["values"]))
        case _:
            kind = type_of(avro["type"], named)
    named[avro.get("name", "")] = kind
    return kind


def avro_of(kind: t.DataType, name: str, is_optional: bool) -> Any:
    if is_optional and kind is not t.NULL:
        return [avro_of(kind, name, False), "null"]
    if isinstance(kind, t.StructType):
        fields = [{"name": own.name, "type": avro_of(own.dataType, f"{name}.{own.name}", own.nullable)} for own in kind]
        return {"type": "record", "name": name, "fields": fields}
    if isinstance(kind, t.ArrayType):
        return {"type": "array", "items": avro_of(kind.elementType, f"{name}.item", kind.containsNull)}
    if isinstance(kind, t.MapType) and kind.keyType == t.STRING:
        return {"type": "map", "values": avro_of(kind.valueType, f"{name}.value", kind.valueContainsNull)}
    if isinstance(kind, t.DecimalType):
        size, digits = (10**kind.precision).bit_length() // 8 + 1, {"precision": kind.precision, "scale": kind.scale}
        return {"type": "fixed", "name": f"{name}.fixed", "size": size, "logicalType": "decimal", **digits}
    kind = t.INTEGER if kind in (t.BYTE, t.SHORT) else kind
    found: list[Any] = [own for own, plain in _PLAIN.items() if plain == kind]
    found += [{"type": stored, "logicalType": own} for own, (logical, stored) in _LOGICAL.items() if logical == kind]
    if not found:
        raise AnalysisException(
            f"Avro cannot hold {name}, which is {kind.simpleString()}.", "UNSUPPORTED_DATA_TYPE_FOR_DATASOURCE"
        )
    return found[0]


def as_plain(value: Any, kind: t.DataType) -> Any:
    if value is None:
        return None
    if isinstance(kind, t.StructType):
        return {own.name: as_plain(inner, own.dataType) for own, inner in zip(kind.fields, value, strict=True)}
    if isinstance(kind, t.ArrayType):
        return [as_plain(item, kind.elementType) for item in value]
    if isinstance(kind, t.MapType):
        return {key: as_plain(item, kind.valueType) for key, item in value.items()}
    return value.astimezone(UTC) if kind is t.TIMESTAMP and isinstance(value, datetime) else value
