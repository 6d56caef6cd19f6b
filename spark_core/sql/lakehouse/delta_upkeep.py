"""Looking after a Delta table: its history and change feed, compaction, vacuum, restore and constraints."""

from __future__ import annotations

import json
import os
from collections.abc import Sequence
from datetime import UTC, datetime
from typing import Any

import pyarrow as pa

from spark_core.errors import AnalysisException
from spark_core.planner import syntax as s
from spark_core.planner.analyzer import Relation
from spark_core.planner.analyzer.context import mistake

from .. import functions as f
from ..column import Column
from ..dataframe import DataFrame
from ..names import table_name
from ..session import SparkSession
from ..warehouse.stores import Options, as_uri
from .delta import DeltaStore
from .delta_commits import OPERATION
from .delta_log import delta_errors

_HISTORY = """version BIGINT, timestamp TIMESTAMP, userId STRING, userName STRING, operation STRING,
    operationParameters MAP<STRING, STRING>, readVersion BIGINT, isolationLevel STRING, isBlindAppend BOOLEAN,
    operationMetrics MAP<STRING, STRING>, userMetadata STRING, engineInfo STRING"""
_DETAIL = """format STRING, id STRING, name STRING, description STRING, location STRING, createdAt TIMESTAMP,
    lastModified TIMESTAMP, partitionColumns ARRAY<STRING>, numFiles BIGINT, sizeInBytes BIGINT,
    properties MAP<STRING, STRING>, minReaderVersion INT, minWriterVersion INT, tableFeatures ARRAY<STRING>"""


def _time(millis: int | None) -> datetime | None:
    return None if millis is None else datetime.fromtimestamp(millis / 1000, UTC)


def _texts(pairs: dict[str, Any] | None) -> dict[str, str]:
    return {key: own if isinstance(own, str) else json.dumps(own) for key, own in (pairs or {}).items()}


def history(store: DeltaStore, limit: int | None = None) -> DataFrame:
    def row(own: dict[str, Any]) -> dict[str, Any]:
        texts = {key: _texts(own.get(key)) for key in ("operationParameters", "operationMetrics")}
        return (
            own
            | texts
            | {"timestamp": _time(own.get("timestamp")), "operation": own.get(OPERATION, own.get("operation"))}
        )

    return store.session.createDataFrame(list(map(row, store.open().history(limit))), _HISTORY)


def detail(store: DeltaStore) -> DataFrame:
    snapshot = store.snapshot({})
    own, protocol, last = snapshot.handle.metadata(), snapshot.handle.protocol(), next(iter(snapshot.handle.history(1)))
    about = (
        "delta",
        own.id,
        ".".join(store.parts) if store.catalog else own.name,
        own.description,
        as_uri(store.location),
    )
    files = own.partition_columns, len(snapshot.files), sum(file.size for file in snapshot.files), own.configuration
    versions = protocol.min_reader_version, protocol.min_writer_version, sorted(protocol.writer_features or ())
    return store.session._local(
        [(*about, _time(own.created_time), _time(last["timestamp"]), *files, *versions)], _DETAIL
    )


def change_feed(store: DeltaStore, options: Options) -> DataFrame:
    """It is held in memory."""
    ends: dict[str, Any] = {}
    for end in ("starting", "ending"):
        if f"{end}version" in options:
            ends[f"{end}_version"] = int(options[f"{end}version"])
        if f"{end}timestamp" in options:
            ends[f"{end}_timestamp"] = store.moment(options[f"{end}timestamp"]).isoformat()
    if not {"starting_version", "starting_timestamp"} & ends.keys():
        raise AnalysisException(
            "A change feed needs startingVersion or startingTimestamp.", "DELTA_NO_START_FOR_CDC_READ"
        )
    with delta_errors(store.location):
        changes = pa.table(store.open().load_cdf(**ends))
    for name, kind in (("_commit_version", pa.int64()), ("_commit_timestamp", pa.timestamp("us", "UTC"))):
        changes = changes.set_column(changes.column_names.index(name), name, changes[name].cast(kind))
    return store.session.createDataFrame(changes)


def table_changes(session: SparkSession, call: s.Call) -> Relation:
    """SQL's function of a table's name, a first version or time, and perhaps a last."""
    if not 2 <= len(call.arguments) <= 3:
        raise mistake(call.place, "table_changes takes a table, a start and perhaps an end.", "WRONG_NUM_ARGS")
    name, *ends = session._frame(s.Select(None, call.arguments)).collect()[0]
    store = session._names.store(table_name(name), call.place)
    keys = [
        end + ("version" if isinstance(own, int) else "timestamp")
        for end, own in zip(("starting", "ending"), ends, strict=False)
    ]
    options = dict(zip(keys, map(str, ends), strict=True))
    return change_feed(store, options)._relation if isinstance(store, DeltaStore) else store.refuse("change feed")


def optimize(store: DeltaStore, condition: s.Expression | None, z_order: Sequence[str]) -> DataFrame:
    """A condition picks partitions."""
    filters: list[Any] = [None]
    store.check_removable(store.snapshot({}).files)
    if condition is not None:
        keys = [f.col(f"`{name.replace('`', '``')}`") for name in store.definition.partition_names]
        partitions = DataFrame(store.session, store.relation()).select(keys).distinct().localCheckpoint()
        picked = partitions.where(Column(condition)).select([key.cast("string") for key in keys]).collect()
        filters = [
            [(name, "=", value or "") for name, value in zip(partitions.columns, row, strict=True)] for row in picked
        ]
    with store.altering() as table:
        done = [
            table.optimize.z_order(list(z_order), own) if z_order else table.optimize.compact(own) for own in filters
        ]
    figures = tuple(sum(own[key] for own in done) for key in ("numFilesAdded", "numFilesRemoved"))
    schema = "path STRING, metrics STRUCT<numFilesAdded: BIGINT, numFilesRemoved: BIGINT>"
    return store.session._local([(as_uri(store.location), figures)], schema)


def vacuum(store: DeltaStore, hours: float | None, is_dry_run: bool) -> DataFrame:
    key = "spark.databricks.delta.retentionDurationCheck.enabled"
    is_checked = store.session._names.settings.pairs.get(key, "true").lower() != "false"
    store.check_removable(store.snapshot({}).files)
    try:
        with store.altering() as table:
            removed = table.vacuum(None if hours is None else -int(-hours // 1), is_dry_run, is_checked, full=True)
    except AnalysisException as error:
        if "retention" not in str(error).lower():
            raise
        message = f"Readers and writers may still need files that are {hours} hours old. If none do, set {key}=false."
        raise AnalysisException(message, "DELTA_VACUUM_RETENTION_PERIOD_TOO_SHORT") from None
    paths = [os.path.join(store.location, own) for own in removed] if is_dry_run else [store.location]
    return store.session._local([(as_uri(own),) for own in paths], "path STRING")


def restore(store: DeltaStore, option: str, value: s.Expression) -> DataFrame:
    text = store.session.range(1).select(Column(value).cast("string")).collect()[0][0]
    old = store.snapshot({option: text})
    store.check_removable([*old.files, *store.snapshot({}).files])
    with store.altering() as table:
        done = table.restore(old.handle.version())
    figures = done["numRemovedFile"], done["numRestoredFile"]
    return store.session._local([figures], "num_removed_files BIGINT, num_restored_files BIGINT")


def add_constraint(store: DeltaStore, name: str, text: str) -> None:
    if not DataFrame(store.session, store.relation()).where(~f.coalesce(f.expr(text), f.lit(False))).isEmpty():
        raise AnalysisException(f"Rows of the table break {text}.", "DELTA_NEW_CHECK_CONSTRAINT_VIOLATION")
    with store.altering() as table:
        table.alter.add_constraint({name.lower(): text})


def drop_constraint(store: DeltaStore, if_exists: bool, name: str) -> None:
    with store.altering() as table:
        table.alter.drop_constraint(name.lower(), not if_exists)
