"""ORC files, through pyarrow."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from typing import Any, BinaryIO

import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import orc

from spark_core import datatypes as t
from spark_core.columnar import Batch
from spark_core.datatypes.arrow_types import from_arrow_schema
from spark_core.datatypes.shapes import zip_columns
from spark_core.errors import CorruptFile, PySparkNotImplementedError
from spark_core.execution.pipeline import Scope
from spark_core.planner.analyzer import Relation
from spark_core.planner.functions.records.options import Options
from spark_core.sources.listing import TableFile
from spark_core.sources.parquet.calendars import rebased
from spark_core.sources.places import Uri, open_file
from spark_core.sqlsettings import SqlSettings

from .arrow_rows import columns_of
from .encoders import ArrowEncoder, Encoder, compression_of
from .records import Reader, RecordTable

_NO_ZONE = {b"spark.sql.catalyst.type": b"timestamp_ntz"}
_FIRST_DAY, _FIRST_MICROS = -141_427, -2_208_988_800_000_000  # 15 October 1582, and 1900


def _opened(path: str) -> Any:
    try:
        return orc.ORCFile(open_file(path) if isinstance(path, Uri) else path)
    except FileNotFoundError:
        raise
    except (OSError, pa.ArrowException) as error:
        raise CorruptFile(f"{path} is not an ORC file, or is damaged: {error}", "FAILED_READ_FILE.NO_HINT") from None


def _with_leaves(field: Any, change: Callable[[Any], Any]) -> Any:
    kind = field.type
    if pa.types.is_struct(kind):
        return field.with_type(pa.struct([_with_leaves(own, change) for own in kind]))
    if pa.types.is_map(kind):
        return field.with_type(pa.map_(_with_leaves(kind.key_field, change), _with_leaves(kind.item_field, change)))
    return (
        field.with_type(pa.list_(_with_leaves(kind.value_field, change))) if pa.types.is_list(kind) else change(field)
    )


def _as_meant(arrow: Any, zone: str | None = None) -> Any:
    """Spark stores a timestamp with no zone as a number, and says so beside it. `zone` is given to the others."""

    def meant(own: Any) -> Any:
        if own.metadata == _NO_ZONE:
            return own.with_type(pa.timestamp("us"))
        return own.with_type(pa.timestamp("us", zone)) if zone and pa.types.is_timestamp(own.type) else own

    return pa.schema([_with_leaves(own, meant) for own in arrow])


class _Rows(Reader):
    def __init__(self, schema: t.StructType, case_sensitive: bool) -> None:
        self._schema, self._fold = schema, str if case_sensitive else str.lower
        self._zone = SqlSettings(
            {}
        ).time_zone  # ORC keeps the time on the clock, which Spark reads in the machine's zone

    def read(self, file: TableFile, start: int, end: int, scope: Scope) -> Iterator[Batch]:
        opened = _opened(file.path)
        names = {self._fold(name): name for name in opened.schema.names}
        sources = [names.get(self._fold(name)) for name in self._schema.names]
        for stripe in range(-(-opened.nstripes * start // file.size), -(-opened.nstripes * end // file.size)):
            table = pa.Table.from_batches(
                [opened.read_stripe(stripe, [own for own in sources if own] or opened.schema.names[:1])]
            )
            table = table.cast(_as_meant(pa.schema(map(opened.schema.field, table.column_names))))
            for batch in columns_of(table, sources, self._schema, self._zone, file.path, scope):
                if opened.writer == "ORC_JAVA" and b"org.apache.spark.version" in opened.metadata:
                    fields = enumerate(self._schema.fields)
                    columns = [rebased(batch.field(at), own.dataType, self._zone, file.path) for at, own in fields]
                    yield zip_columns(columns, len(batch))
                else:
                    yield batch


class OrcTable(RecordTable):
    format = "orc"

    def infer_schema(self, files: Sequence[TableFile]) -> t.StructType | None:
        some = self.listed if self.option_or_setting("mergeSchema", "spark.sql.orc") else self.listed[:1]
        if not some:
            return None
        arrow = pa.unify_schemas([_opened(own.path).schema for own in some])
        return from_arrow_schema(_as_meant(arrow, "UTC"), prefer_timestamp_ntz=True)

    def reader(self, columns: Sequence[int]) -> Reader:
        return _Rows(t.StructType([self.schema.fields[own] for own in columns]), self.settings.case_sensitive)


open_table = OrcTable


def _check_times(array: Any, name: str) -> None:
    """Spark would misread these as pyarrow writes them."""
    kind, problem = array.type, ""
    if pa.types.is_struct(kind):
        for part in array.flatten():
            _check_times(part, name)
    elif pa.types.is_nested(kind):
        _check_times(array.values, name)
    elif pa.types.is_date32(kind) and (pc.min(array.cast(pa.int32())).as_py() or 0) < _FIRST_DAY:
        problem = "a date before 15 October 1582"
    elif pa.types.is_timestamp(kind):
        micros = array.cast(pa.int64())
        early = micros.filter(pc.less(micros, 0)).to_numpy()
        if ((early < _FIRST_MICROS) | (early % 1_000_000 != 0)).any():
            problem = "a time before 1900, or a fraction of a second before 1970"
    if problem:
        raise PySparkNotImplementedError(f"{name} has {problem}. Writing that as ORC is not built; Parquet holds it.")


def _as_stored(table: Any) -> Any:
    def stored(own: Any) -> Any:
        return own.with_type(pa.int64()).with_metadata(_NO_ZONE) if own.type == pa.timestamp("us") else own

    table = table.cast(pa.schema([_with_leaves(own, stored) for own in table.schema]))
    for name, column in zip(table.column_names, table.columns, strict=True):
        for chunk in column.chunks:
            _check_times(chunk, name)
    return table


class _Encoder(ArrowEncoder):
    def write(self, file: BinaryIO, batches: Iterator[Batch], scope: Scope) -> None:
        with orc.ORCWriter(
            file, compression="uncompressed" if self.compression == "none" else self.compression
        ) as writer:
            for table in self.tables(batches, scope):
                writer.write(_as_stored(table))


def encoder(relation: Relation, options: Options) -> Encoder:
    name = compression_of(options, "spark.sql.orc.compression.codec", "zstd", ["none", "snappy", "zlib", "zstd", "lz4"])
    return _Encoder(relation, name, ".orc" if name == "none" else f".{name}.orc")
