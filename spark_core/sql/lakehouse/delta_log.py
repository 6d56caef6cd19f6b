"""Between deltalake's view of a table's log and ours: schemas, files and statistics."""

from __future__ import annotations

import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from spark_core import datatypes as t
from spark_core.errors import AnalysisException
from spark_core.planner.functions.failing import from_extra
from spark_core.planner.functions.kinds import parts_of
from spark_core.sources.parquet.snapshots import DataFile
from spark_core.sources.places import without_secrets

from .delta_places import path_in
from .versioned import LIMITED_TYPES, Conflict

deltalake = from_extra("deltalake", "delta")

_PHYSICAL_NAME = "delta.columnMapping.physicalName"
_LONGEST_LIMIT = 64
_STORED = (t.NumericType, t.StringType, t.BinaryType, t.BooleanType, t.DateType, t.TimestampType, t.TimestampNTZType)
_READ = {"columnMapping", "deletionVectors", "timestampNtz", "vacuumProtocolCheck", "v2Checkpoint", "typeWidening"}
_WRITTEN = _READ - {"v2Checkpoint", "typeWidening"} | {
    "appendOnly",
    "invariants",
    "checkConstraints",
    "generatedColumns",
    "changeDataFeed",
}


@contextmanager
def delta_errors(location: str) -> Iterator[None]:
    try:
        yield
    except deltalake.exceptions.CommitFailedError as error:
        if "append-only" in str(error).lower():
            raise AnalysisException(f"{location} is append-only.", "DELTA_CANNOT_MODIFY_APPEND_ONLY") from None
        raise Conflict(str(error)) from error
    except (deltalake.exceptions.DeltaError, deltalake.exceptions.SchemaMismatchError) as error:
        raise AnalysisException(
            f"The Delta table {location}: {without_secrets(error, location)}", "DELTA_ERROR"
        ) from None


def schema_of(table: Any) -> t.StructType:
    return t.StructType.fromJson(json.loads(table.schema().to_json()))


def _check_storable(kind: t.DataType) -> None:
    if not isinstance(kind, (*_STORED, t.ArrayType, t.MapType, t.StructType)):
        raise AnalysisException(
            f"A Delta table here cannot hold {kind.simpleString()}.", "UNSUPPORTED_DATA_TYPE_FOR_DATASOURCE"
        )
    for part in parts_of(kind):
        _check_storable(part)


def delta_schema(schema: t.StructType) -> Any:
    _check_storable(schema)
    return deltalake.Schema.from_json(schema.json())


def physical(kind: Any) -> Any:
    """With the names that the files use."""
    if isinstance(kind, t.StructType):
        fields = [(own.metadata.get(_PHYSICAL_NAME, own.name), physical(own.dataType), own.nullable) for own in kind]
        return t.StructType([t.StructField(*own) for own in fields])
    if isinstance(kind, t.MapType):
        return t.MapType(physical(kind.keyType), physical(kind.valueType), kind.valueContainsNull)
    return t.ArrayType(physical(kind.elementType), kind.containsNull) if isinstance(kind, t.ArrayType) else kind


def unsupported_features(table: Any, writes: bool) -> list[str]:
    protocol, found = table.protocol(), set[str]()
    if table.metadata().configuration.get("delta.columnMapping.mode") == "id":
        found.add("column mapping by id")
    found |= set(protocol.reader_features or ()) - _READ
    if writes:
        found |= set(protocol.writer_features or ()) - _WRITTEN
        found |= {"identityColumns" for own in schema_of(table) if "delta.identity.start" in own.metadata}
    return sorted(found)


def _fields(actions: pa.Table, name: str) -> dict[str, pa.ChunkedArray]:
    if name not in actions.column_names:
        return {}
    return dict(zip([own.name for own in actions[name].type], actions[name].flatten(), strict=True))


def _limits(low: pa.ChunkedArray, high: pa.ChunkedArray, kind: t.DataType) -> Iterator[tuple[Any, Any] | None]:
    if not isinstance(kind, t.StringType):
        low, high = (own.cast(pa.int32() if kind is t.DATE else pa.int64()) for own in (low, high))
    # The log cuts times to milliseconds, and may cut a text without rounding it up.
    slack = "\U0010ffff" if isinstance(kind, t.StringType) else 999 * (kind in (t.TIMESTAMP, t.TIMESTAMP_NTZ))
    for least, greatest in zip(low.to_pylist(), high.to_pylist(), strict=True):
        yield None if least is None or greatest is None else (least, greatest + slack)


def files_of(table: Any, location: str, schema: t.StructType) -> list[DataFile]:
    """The entry of each is its path in the log."""
    actions, stored = pa.table(table.get_add_actions()), physical(schema)
    low, high, nulls, values = (_fields(actions, name) for name in ("min", "max", "null_count", "partition"))
    names = table.metadata().partition_columns if len(actions) else ()
    keys = {schema.names.index(name): values[name].to_pylist() for name in names}
    limits, counts = {}, {}
    for at, field in enumerate(stored):
        if isinstance(field.dataType, LIMITED_TYPES) and field.name in low.keys() & high.keys():
            limits[at] = list(_limits(low[field.name], high[field.name], field.dataType))
        if isinstance(field.dataType, _STORED) and field.name in nulls:
            counts[at] = nulls[field.name].to_pylist()

    @cache
    def vectors() -> dict[str, Any]:
        found = pa.table(table.deletion_vectors())
        paths = [os.path.realpath(path_in(location, uri)) for uri in found["filepath"].to_pylist()]
        return dict(zip(paths, found["selection_vector"], strict=True))

    def deleted(path: str) -> Any:
        return lambda: (~vectors()[os.path.realpath(path)].values.to_numpy(zero_copy_only=False)).nonzero()[0]

    columns = [
        own
        for own in ("path", "size_bytes", "num_records", "modification_time", "deletion_vector")
        if own in actions.column_names
    ]
    return [
        DataFile(
            path := path_in(location, own["path"]),
            own["size_bytes"],
            own.get("num_records") or own["size_bytes"] // 64,
            {at: column[number] for at, column in keys.items()},
            {at: ends for at, column in limits.items() if (ends := column[number])},
            frozenset(at for at, column in counts.items() if column[number] == 0),
            deleted(path) if own.get("deletion_vector") else None,
            own["path"],
            own["modification_time"],
        )
        for number, own in enumerate(actions.select(columns).to_pylist())
    ]


def statistics_of(path: str, schema: t.StructType) -> str:
    """Those of a file's flat columns, from its footer, as the log keeps them."""
    footer = pq.read_metadata(path)
    low, high, nulls = {}, {}, {}
    kinds = {own.name: own.dataType for own in schema}
    for at in range(footer.num_columns):
        name = footer.schema.column(at).name
        groups = [footer.row_group(group).column(at).statistics for group in range(footer.num_row_groups)]
        if footer.schema.column(at).path != name or not all(own and own.has_null_count for own in groups):
            continue
        nulls[name] = sum(own.null_count for own in groups)
        if isinstance(kinds[name], LIMITED_TYPES) and all(own.has_min_max for own in groups):
            try:
                ends = min(own.min for own in groups), max(own.max for own in groups)
            except (OverflowError, ValueError):  # a year that Python's dates do not have
                continue
            if not any(isinstance(own, str) and len(own) > _LONGEST_LIMIT for own in ends):
                low[name], high[name] = ends

    def as_text(time: Any) -> str:
        return time.isoformat(**({"timespec": "milliseconds"} if hasattr(time, "hour") else {})).replace("+00:00", "Z")

    return json.dumps(
        {"numRecords": footer.num_rows, "minValues": low, "maxValues": high, "nullCount": nulls}, default=as_text
    )
