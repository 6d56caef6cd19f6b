"""Commits to a Delta table. We write the files, unless only deltalake's own writer gets the table's features right."""

from __future__ import annotations

import json
import os
import shutil
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from datetime import UTC, datetime
from typing import Any
from urllib.parse import quote, unquote

import pyarrow as pa

from spark_core import datatypes as t
from spark_core.errors import AnalysisException
from spark_core.formats.writing import Layout, stage_files
from spark_core.planner.functions.records.options import Options as FileOptions
from spark_core.sources.parquet.snapshots import DataFile

from .. import functions as f
from ..column import Column
from ..dataframe import DataFrame
from ..warehouse.assignment import column, guarded
from ..warehouse.definitions import GENERATED
from ..warehouse.stores import Options
from .delta_log import (
    delta_errors,
    delta_schema,
    deltalake,
    schema_of,
    statistics_of,
    unsupported_features,
)
from .delta_places import move_in, remove_from, staging_folder
from .delta_reading import DeltaReading
from .evolution import merged
from .versioned import Rewrite, Snapshot, as_arrow

OPERATION = "sparkCoreOperation"  # deltalake calls every commit of ours WRITE
CONSTRAINT = "delta.constraints."
APPEND_RETRIES = 1000
# The characters that deltalake does not escape in a path.
_PLAIN = "/!$&'()+,:;=@"


def partition_text(field: t.StructField) -> Column:
    """The log has times in UTC."""
    if field.dataType is not t.TIMESTAMP:
        return column(field.name)
    in_utc = f.timestamp_add(
        "MICROSECOND", f.unix_micros(column(field.name)), f.lit("1970-01-01").cast(t.TIMESTAMP_NTZ)
    )
    return f.date_format(in_utc, "yyyy-MM-dd'T'HH:mm:ss.SSSSSS'Z'").alias(field.name)


class DeltaCommits(DeltaReading):
    def _commit_properties(self, operation: str, options: Options, retries: int) -> Any:
        note = options.get("usermetadata") or self.session._names.settings.pairs.get(
            "spark.databricks.delta.commitInfo.userMetadata"
        )
        metadata = {OPERATION: operation, **({"userMetadata": note} if note else {})}
        marks = (
            [deltalake.Transaction(options["txnappid"], int(options["txnversion"]))]
            if self._is_marked(options)
            else None
        )
        return deltalake.CommitProperties(metadata, retries, marks)

    def _is_marked(self, options: Options) -> bool:
        if ("txnappid" in options) != options.get("txnversion", "").isdecimal():
            raise AnalysisException(
                "Set both txnAppId and txnVersion, a number.", "DELTA_INVALID_IDEMPOTENT_WRITES_OPTIONS"
            )
        return "txnappid" in options

    def _checked(self, rows: DataFrame) -> DataFrame:
        """With generated columns filled in. A row that breaks a constraint raises when it is computed."""
        own, values = self.definition, {name: column(name) for name in rows.columns}
        rules = {
            key.removeprefix(CONSTRAINT): text for key, text in own.properties.items() if key.startswith(CONSTRAINT)
        }
        for field in own.schema:
            if text := field.metadata.get(GENERATED):
                wanted, value = f.expr(text).cast(field.dataType), values[field.name]
                message = f"{field.name} is generated as {text}, and got another value."
                values[field.name] = guarded(
                    wanted, value.isNull() | value.eqNullSafe(wanted), "DELTA_VIOLATE_CONSTRAINT_WITH_VALUES", message
                )
            if text := field.metadata.get("delta.invariants"):
                rules[field.name] = json.loads(text)["expression"]["expression"]
        rows = rows.select([value.alias(name) for name, value in values.items()])
        first = column(rows.columns[0])
        for name, text in rules.items():
            message = f"A row breaks the constraint {name}: {text}."
            first = guarded(
                first, f.coalesce(f.expr(text), f.lit(False)), "DELTA_VIOLATE_CONSTRAINT_WITH_VALUES", message
            )
        return rows.select(first.alias(rows.columns[0]), *map(column, rows.columns[1:]))

    @contextmanager
    def _added(self, rows: DataFrame | None, options: Options) -> Iterator[list[Any]]:
        """Writes the files into the table's folder. They are removed if the block finds a conflict."""
        own, actions = self.definition, list[Any]()
        if rows is None:
            yield actions
            return
        keys, given = own.partition_names, FileOptions(options, self.session._names.settings)
        rows = self._checked(rows).select(
            [partition_text(one) if one.name in keys else column(one.name) for one in own.schema]
        )
        staging = staging_folder(self.location)
        try:
            for file in stage_files(rows._relation, "parquet", given, Layout(keys), staging, self.session._query):
                if file.rows:
                    values, size = dict(zip(keys, file.keys, strict=True)), os.path.getsize(file.staged)
                    statistics = statistics_of(file.staged, own.schema)
                    move_in(file.staged, self.location, file.name)
                    actions.append(
                        deltalake.transaction.AddAction(
                            file.name, size, values, time.time_ns() // 1_000_000, True, statistics
                        )
                    )
        finally:
            shutil.rmtree(staging)
        try:
            yield actions
        except deltalake.exceptions.CommitFailedError:
            for action in actions:
                remove_from(self.location, action.path)
            raise

    def _write_by_library(
        self, table: Any, rows: DataFrame, schema: t.StructType | None = None, **arguments: Any
    ) -> None:
        wanted = pa.schema(delta_schema(schema or self.definition.schema).to_arrow())
        with as_arrow(self._checked(rows)) as tables:
            batches = (batch for own in tables for batch in own.cast(wanted).to_batches())
            deltalake.write_deltalake(table, pa.RecordBatchReader.from_batches(wanted, batches), **arguments)

    def _edit_by_library(self, table: Any, edits: DataFrame, properties: Any) -> None:
        """A row is known by all its values: rows that are alike change alike."""
        names = self.definition.schema.names
        if "map<" in self.definition.schema.simpleString() or any(
            GENERATED in own.metadata for own in self.definition.schema
        ):
            raise self.unsupported(
                "maps or generated columns together with a change feed, deletion vectors or column mapping"
            )
        edits = edits.localCheckpoint()
        stored = edits.where(column("action") != "delete")
        self._checked(
            stored.select([column(f"new{at}").alias(name) for at, name in enumerate(names)])
        )._query().discard()
        edits = edits.where(column("action") != "insert").distinct().union(edits.where(column("action") == "insert"))
        spelled = ['"' + name.replace('"', '""') + '"' for name in names]
        same = " AND ".join(f"(t.{name} IS NOT DISTINCT FROM s.old{at})" for at, name in enumerate(spelled))
        new = {name: f"s.new{at}" for at, name in enumerate(spelled)}
        with as_arrow(edits) as tables:
            if parts := list(tables):
                merger = table.merge(
                    pa.concat_tables(parts), f"s.action <> 'insert' AND {same}", "s", "t", commit_properties=properties
                )
                merger = merger.when_matched_delete("s.action = 'delete'").when_matched_update(new)
                merger.when_not_matched_insert(new, "s.action = 'insert'").execute()

    def check_removable(self, files: Sequence[DataFile]) -> None:
        """deltalake respells a path that it removes, and readers keep a file that the log spells otherwise."""
        for file in files:
            if quote(unquote(file.entry), _PLAIN) != file.entry:
                raise self.unsupported(f"a spelling of the path {file.entry} that deltalake cannot remove")

    def _transact(self, table: Any, actions: list[Any], properties: Any, is_blind: bool) -> None:
        """deltalake takes an append for a read of the whole table, so one that conflicts is offered again."""
        for tries_left in reversed(range(APPEND_RETRIES if is_blind else 1)):
            own = table.metadata()
            try:
                return table.create_write_transaction(
                    actions, "append", table.schema(), own.partition_columns, commit_properties=properties
                )
            except deltalake.exceptions.CommitFailedError:
                before = own.id, own.configuration, own.partition_columns, table.protocol(), schema_of(table)
                own = (table := self.open()).metadata()
                if not tries_left or before != (
                    own.id,
                    own.configuration,
                    own.partition_columns,
                    table.protocol(),
                    schema_of(table),
                ):
                    raise
        return None

    def _commit(self, table: Any, rewrite: Rewrite, options: Options, retries: int) -> None:
        if features := unsupported_features(table, writes=True):
            raise self.unsupported(", ".join(features))
        if self._is_marked(options):
            last = table.transaction_version(options["txnappid"])
            if last is not None and last >= int(options["txnversion"]):
                return
        own, rows, configuration = self.definition, rewrite.rows, table.metadata().configuration
        self.definition = own = own._replace(properties=configuration)
        if rewrite.removed and configuration.get("delta.appendOnly") == "true":
            raise AnalysisException(f"{self.location} is append-only.", "DELTA_CANNOT_MODIFY_APPEND_ONLY")
        self.check_removable(rewrite.removed)
        properties = self._commit_properties(rewrite.operation, options, retries)
        schema = own.schema if rows is None or rewrite.edits else merged(own.schema, rows.schema)
        has_feed = configuration.get("delta.enableChangeDataFeed") == "true" and rewrite.edits and rewrite.removed
        is_mapped = configuration.get("delta.columnMapping.mode", "none") != "none"
        with delta_errors(self.location):
            if not (has_feed or is_mapped or schema != own.schema or any(file.deleted for file in rewrite.removed)):
                now = time.time_ns() // 1_000_000
                removed = [
                    deltalake.transaction.RemoveAction(
                        unquote(file.entry), True, now, file.size, self._key_texts(file.keys)
                    )
                    for file in rewrite.removed
                ]
                with self._added(rows, options) as added:
                    self._transact(table, [*removed, *added], properties, retries > 0)
            elif rewrite.edits:
                self._edit_by_library(table, rewrite.edits(), properties)
            elif rows is None:
                table.delete(commit_properties=properties)
            else:
                mode, schema_mode = (
                    "overwrite" if rewrite.removed else "append",
                    "merge" if schema != own.schema else None,
                )
                self._write_by_library(
                    table, rows, schema, mode=mode, schema_mode=schema_mode, commit_properties=properties
                )

    def _key_texts(self, keys: Mapping[int, Any]) -> dict[str, str | None]:
        def text(value: Any) -> str | None:
            if isinstance(value, datetime) and value.tzinfo:
                return f"{value.astimezone(UTC).replace(tzinfo=None).isoformat(timespec='microseconds')}Z"
            return None if value is None else str(value).lower() if isinstance(value, bool) else str(value)

        return {self.definition.schema.names[at]: text(value) for at, value in keys.items()}

    def commit(self, snapshot: Snapshot, rewrite: Rewrite, options: Options) -> None:
        self._commit(snapshot.handle, rewrite, options, 0)
