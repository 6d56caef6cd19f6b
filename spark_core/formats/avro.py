"""Avro files, through fastavro."""

from __future__ import annotations

import json
from collections.abc import Callable, Iterator, Sequence
from itertools import islice
from typing import Any, BinaryIO

from spark_core import datatypes as t
from spark_core.columnar import Batch
from spark_core.datatypes.python_values import from_rows, to_rows
from spark_core.errors import AnalysisException, CorruptFile, PySparkImportError
from spark_core.execution.pipeline import Scope
from spark_core.planner.analyzer import Relation
from spark_core.planner.functions.documents.avro_types import as_plain, avro_of, type_of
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
            kind = type_of(self._wanted or _blocks(opened, self.listed[0].path, None).writer_schema, {})
        if not isinstance(kind, t.StructType):
            raise AnalysisException(f"{self.listed[0].path} holds {kind.simpleString()}, and not records.")
        return kind

    def reader(self, columns: Sequence[int]) -> Reader:
        Options(self.options, self.settings).require("positionalFieldMatching", "false")
        fold = str if self.settings.case_sensitive else str.lower
        return _Rows(t.StructType([self.schema.fields[own] for own in columns]), self._wanted, fold)


open_table = AvroTable


class _Encoder(Encoder):
    def __init__(self, relation: Relation, options: Options) -> None:
        name = compression_of(
            options, "spark.sql.avro.compression.codec", "snappy", ["none", "deflate", "snappy", "bzip2", "xz"]
        )
        self.terms, self._schema, self._codec = relation.attributes, relation.schema, name.replace("none", "null")
        record = ".".join(filter(None, [options.text("recordNamespace"), options.text("recordName", "topLevelRecord")]))
        self._avro = (
            json.loads(options.text("avroSchema"))
            if options.has("avroSchema")
            else avro_of(self._schema.toNullable(), record, False)
        )
        self.suffix = ".avro" if name == "none" else f".{name}.avro"

    def write(self, file: BinaryIO, batches: Iterator[Batch], scope: Scope) -> None:
        scope.require_worker()
        records = (as_plain(row, self._schema) for batch in batches for row in to_rows(batch, self._schema))
        fastavro.writer(file, self._avro, records, self._codec)


encoder = _Encoder
