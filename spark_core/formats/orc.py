"""ORC files, through pyarrow."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any, BinaryIO

import pyarrow as pa
from pyarrow import orc

from spark_core import datatypes as t
from spark_core.columnar import Batch
from spark_core.datatypes.arrow_types import from_arrow_schema
from spark_core.errors import CorruptFile
from spark_core.execution.pipeline import Scope
from spark_core.planner.analyzer import Relation
from spark_core.planner.functions.records.options import Options
from spark_core.sources.listing import TableFile
from spark_core.sources.places import Uri, open_file

from .arrow_rows import columns_of
from .encoders import ArrowEncoder, Encoder, compression_of
from .records import Reader, RecordTable


def _opened(path: str) -> Any:
    try:
        return orc.ORCFile(open_file(path) if isinstance(path, Uri) else path)
    except FileNotFoundError:
        raise
    except (OSError, pa.ArrowException) as error:
        raise CorruptFile(f"{path} is not an ORC file, or is damaged: {error}", "FAILED_READ_FILE.NO_HINT") from None


class _Rows(Reader):
    def __init__(self, schema: t.StructType, case_sensitive: bool) -> None:
        self._schema, self._fold = schema, str if case_sensitive else str.lower

    def read(self, file: TableFile, start: int, end: int, scope: Scope) -> Iterator[Batch]:
        opened = _opened(file.path)
        names = {self._fold(name): name for name in opened.schema.names}
        sources = [names.get(self._fold(name)) for name in self._schema.names]
        for stripe in range(-(-opened.nstripes * start // file.size), -(-opened.nstripes * end // file.size)):
            table = pa.Table.from_batches(
                [opened.read_stripe(stripe, [own for own in sources if own] or opened.schema.names[:1])]
            )
            yield from columns_of(table, sources, self._schema, file.path, scope)


class OrcTable(RecordTable):
    format = "orc"

    def infer_schema(self, files: Sequence[TableFile]) -> t.StructType | None:
        some = self.listed if self.option_or_setting("mergeSchema", "spark.sql.orc") else self.listed[:1]
        return from_arrow_schema(pa.unify_schemas([_opened(own.path).schema for own in some])) if some else None

    def reader(self, columns: Sequence[int]) -> Reader:
        return _Rows(t.StructType([self.schema.fields[own] for own in columns]), self.settings.case_sensitive)


open_table = OrcTable


class _Encoder(ArrowEncoder):
    def write(self, file: BinaryIO, batches: Iterator[Batch], scope: Scope) -> None:
        with orc.ORCWriter(
            file, compression="uncompressed" if self.compression == "none" else self.compression
        ) as writer:
            for table in self.tables(batches, scope):
                writer.write(table)


def encoder(relation: Relation, options: Options) -> Encoder:
    name = compression_of(options, "spark.sql.orc.compression.codec", "zstd", ["none", "snappy", "zlib", "zstd", "lz4"])
    return _Encoder(relation, name, ".orc" if name == "none" else f".{name}.orc")
