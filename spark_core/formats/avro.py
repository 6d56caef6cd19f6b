"""Avro files, through fastavro."""

from __future__ import annotations

import json
from collections.abc import Callable, Iterator, Sequence
from datetime import UTC, datetime
from itertools import islice
from typing import Any, BinaryIO

from spark_core import datatypes as t
from spark_core.columnar import Batch
from spark_core.datatypes.python_values import from_rows, to_rows
from spark_core.errors import AnalysisException, CorruptFile, PySparkImportError, PySparkNotImplementedError
from spark_core.execution.pipeline import Scope
from spark_core.planner.analyzer import Relation
from spark_core.planner.functions.records.options import Options
from spark_core.sources.listing import TableFile
from spark_core.sources.places import open_file

from .characters import unreadable
from .encoders import Encoder, compression_of
from .records import Reader, RecordTable

try:
    import fastavro
except ImportError:
    raise PySparkImportError("Avro needs fastavro: pip install 'spark-core[avro]'") from None

_ROWS_AT_A_TIME = 8192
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


def _type_of(avro: Any, named: dict[str, t.DataType]) -> t.DataType:
    if isinstance(avro, list):
        kinds = {_type_of(own, named) for own in avro} - {t.NULL} or {t.NULL}
        wider = next(
            (own for pair, own in (({t.INTEGER, t.LONG}, t.LONG), ({t.FLOAT, t.DOUBLE}, t.DOUBLE)) if kinds == pair),
            None,
        )
        if len(kinds) > 1 and not wider:
            raise PySparkNotImplementedError(f"Avro unions of several types are not built: {avro}")
        return wider or kinds.pop()
    if isinstance(avro, str):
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
            kind = t.StructType([t.StructField(own["name"], _type_of(own["type"], named)) for own in avro["fields"]])
        case {"type": "array"}:
            kind = t.ArrayType(_type_of(avro["items"], named))
        case {"type": "map"}:
            kind = t.MapType(t.STRING, _type_of(avro["values"], named))
        case _:
            kind = _type_of(avro["type"], named)
    named[avro.get("name", "")] = kind
    return kind


def _avro_of(kind: t.DataType, name: str) -> Any:
    def optional(own: t.DataType, inner: str) -> Any:
        return "null" if own is t.NULL else [_avro_of(own, f"{name}.{inner}"), "null"]

    if isinstance(kind, t.StructType):
        return {
            "type": "record",
            "name": name,
            "fields": [{"name": own.name, "type": optional(own.dataType, own.name)} for own in kind],
        }
    if isinstance(kind, t.ArrayType):
        return {"type": "array", "items": optional(kind.elementType, "item")}
    if isinstance(kind, t.MapType) and kind.keyType == t.STRING:
        return {"type": "map", "values": optional(kind.valueType, "value")}
    if isinstance(kind, t.DecimalType):
        return {"type": "bytes", "logicalType": "decimal", "precision": kind.precision, "scale": kind.scale}
    kind = t.INTEGER if kind in (t.BYTE, t.SHORT) else kind
    found: list[Any] = [own for own, plain in _PLAIN.items() if plain == kind]
    found += [{"type": stored, "logicalType": own} for own, (logical, stored) in _LOGICAL.items() if logical == kind]
    if not found:
        raise AnalysisException(
            f"Avro cannot hold {name}, which is {kind.simpleString()}.", "UNSUPPORTED_DATA_TYPE_FOR_DATASOURCE"
        )
    return found[0]


def _blocks(file: BinaryIO, path: str, wanted: Any) -> Any:
    try:
        return fastavro.block_reader(file, wanted)
    except (ValueError, EOFError) as error:
        raise CorruptFile(f"{path} is not an Avro file, or is damaged: {error}", "FAILED_READ_FILE.NO_HINT") from None


class _Rows(Reader):
    def __init__(self, schema: t.StructType, wanted: Any, fold: Callable[[str], str]) -> None:
        self._schema, self._wanted, self._fold = schema, wanted, fold

    def read(self, file: TableFile, start: int, end: int, scope: Scope) -> Iterator[Batch]:
        scope.require_worker()
        with open_file(file.path) as opened:
            blocks = _blocks(opened, file.path, self._wanted)
            names = {self._fold(own["name"]): own["name"] for own in (self._wanted or blocks.writer_schema)["fields"]}
            sources = [names.get(self._fold(name)) for name in self._schema.names]
            rows = (
                tuple(map(record.get, sources)) for block in blocks if start <= block.offset < end for record in block
            )
            try:
                while some := list(islice(rows, min(_ROWS_AT_A_TIME, scope.batch_rows))):
                    yield from_rows(some, self._schema)
            except (TypeError, ValueError, EOFError) as error:
                raise unreadable(file.path, str(error)) from None


class AvroTable(RecordTable):
    format = "avro"

    @property
    def _wanted(self) -> Any:
        return fastavro.parse_schema(json.loads(self.options["avroschema"])) if "avroschema" in self.options else None

    def infer_schema(self, files: Sequence[TableFile]) -> t.StructType | None:
        if not self.listed:
            return None
        with open_file(self.listed[0].path) as opened:
            kind = _type_of(self._wanted or _blocks(opened, self.listed[0].path, None).writer_schema, {})
        if not isinstance(kind, t.StructType):
            raise AnalysisException(f"{self.listed[0].path} holds {kind.simpleString()}, and not records.")
        return kind

    def reader(self, columns: Sequence[int]) -> Reader:
        Options(self.options, self.settings).require("positionalFieldMatching", "false")
        fold = str if self.settings.case_sensitive else str.lower
        return _Rows(t.StructType([self.schema.fields[own] for own in columns]), self._wanted, fold)


open_table = AvroTable


def _plain(value: Any, kind: t.DataType) -> Any:
    if value is None:
        return None
    if isinstance(kind, t.StructType):
        return {own.name: _plain(inner, own.dataType) for own, inner in zip(kind.fields, value, strict=True)}
    if isinstance(kind, t.ArrayType):
        return [_plain(item, kind.elementType) for item in value]
    if isinstance(kind, t.MapType):
        return {key: _plain(item, kind.valueType) for key, item in value.items()}
    return value.astimezone(UTC) if kind is t.TIMESTAMP and isinstance(value, datetime) else value


class _Encoder(Encoder):
    def __init__(self, relation: Relation, options: Options) -> None:
        name = compression_of(
            options, "spark.sql.avro.compression.codec", "snappy", ["none", "deflate", "snappy", "bzip2", "xz"]
        )
        self.terms, self._schema, self._codec = relation.attributes, relation.schema, name.replace("none", "null")
        record = ".".join(filter(None, [options.text("recordNamespace"), options.text("recordName", "topLevelRecord")]))
        self._avro = (
            json.loads(options.text("avroSchema")) if options.has("avroSchema") else _avro_of(self._schema, record)
        )
        self.suffix = ".avro" if name == "none" else f".{name}.avro"

    def write(self, file: BinaryIO, batches: Iterator[Batch], scope: Scope) -> None:
        scope.require_worker()
        records = (_plain(row, self._schema) for batch in batches for row in to_rows(batch, self._schema))
        fastavro.writer(file, self._avro, records, self._codec)


encoder = _Encoder
