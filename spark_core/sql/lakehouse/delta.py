"""A Delta table. We write its files and deltalake commits them, unless only deltalake's own writer gets it right."""

from __future__ import annotations

import json
import os
import shutil
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from typing import Any
from urllib.parse import quote, unquote

import pyarrow as pa

from spark_core import datatypes as t
from spark_core.errors import AnalysisException, PySparkNotImplementedError, SparkRuntimeException
from spark_core.formats.writing import Layout, stage_files
from spark_core.planner.analyzer import Relation
from spark_core.planner.functions.records.options import Options as FileOptions
from spark_core.planner.parser.tables import Transform
from spark_core.sources.listing import flag_option
from spark_core.sources.parquet.snapshots import DataFile, SnapshotTable
from spark_core.sources.partition_values import micros_in_zone
from spark_core.sources.places import is_remote

from .. import functions as f
from ..column import Column
from ..dataframe import DataFrame
from ..session import SparkSession
from ..warehouse.assignment import Assigner, column, given_by, guarded
from ..warehouse.definitions import GENERATED, Definition
from ..warehouse.stores import Options, Parts, already_exists
from .delta_log import delta_schema, deltalake, files_of, physical, schema_of, statistics_of, unsupported_features
from .evolution import check_same_types, merged
from .versioned import Conflict, Rewrite, Snapshot, VersionedStore, as_arrow

OPERATION = "sparkCoreOperation"  # deltalake calls every commit of ours WRITE
_CONSTRAINT = "delta.constraints."
_APPEND_RETRIES = 1000
# The characters that deltalake does not escape in a path.
_PLAIN = "/!$&'()+,:;=@"
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)


@contextmanager
def delta_errors(location: str) -> Iterator[None]:
    try:
        yield
    except deltalake.exceptions.CommitFailedError as error:
        if "append-only" in str(error).lower():
            raise AnalysisException(f"{location} is append-only.", "DELTA_CANNOT_MODIFY_APPEND_ONLY") from None
        raise Conflict(str(error)) from error
    except (deltalake.exceptions.DeltaError, deltalake.exceptions.SchemaMismatchError) as error:
        raise AnalysisException(f"The Delta table {location}: {error}", "DELTA_ERROR") from error


def _partition_text(field: t.StructField) -> Column:
    """The log has times in UTC."""
    if field.dataType is not t.TIMESTAMP:
        return column(field.name)
    in_utc = f.timestamp_add(
        "MICROSECOND", f.unix_micros(column(field.name)), f.lit("1970-01-01").cast(t.TIMESTAMP_NTZ)
    )
    return f.date_format(in_utc, "yyyy-MM-dd'T'HH:mm:ss.SSSSSS'Z'").alias(field.name)


def _holds_other_files(folder: str) -> bool:
    """Those beside an empty log are of a writer that is creating the table, or died doing so."""
    names = os.listdir(folder)
    return "_delta_log" not in names and any(name[0] not in "._" for name in names)


class DeltaStore(VersionedStore):
    """The log has its definition, and a catalog only says where that is."""

    casts_freely = True

    def __init__(self, session: SparkSession, parts: Parts, definition: Definition) -> None:
        if is_remote(definition.location):
            raise PySparkNotImplementedError("Delta tables on remote storage are not built.", "NOT_IMPLEMENTED")
        super().__init__(session, parts, definition)
        self.location = definition.location

    def exists(self) -> bool:
        if not (os.path.isdir(self.location) and deltalake.DeltaTable.is_deltatable(self.location)):
            return False
        self.reload()
        return True

    def reload(self) -> None:
        table = self.open()
        own = table.metadata()
        keys = [Transform("identity", name) for name in own.partition_columns]
        self.definition = self.definition._replace(
            schema=schema_of(table),
            partition_by=keys,
            comment=own.description,
            properties=own.configuration,
            options={},
        )

    def moment(self, text: str) -> datetime:
        try:
            return _EPOCH + timedelta(microseconds=micros_in_zone(text, self.session._names.settings.time_zone))
        except ValueError:
            raise AnalysisException(f"{text!r} is no time.", "INVALID_TIME_TRAVEL_TIMESTAMP_EXPR.INPUT") from None

    def open(self, options: Options | None = None, writes: bool = False) -> Any:
        version, moment = (options or {}).get("versionasof"), (options or {}).get("timestampasof")
        if version is not None and (moment is not None or not version.isdecimal()):
            raise AnalysisException("Give either a version, which is a number, or a time.", "INVALID_TIME_TRAVEL_SPEC")
        with delta_errors(self.location):
            table = deltalake.DeltaTable(self.location, None if version is None else int(version))
            if moment is not None:
                millis = (self.moment(moment) - _EPOCH) // timedelta(milliseconds=1)
                if not (earlier := [own["version"] for own in table.history() if own["timestamp"] <= millis]):
                    raise AnalysisException(
                        f"{self.location} has no version as old as {moment}.",
                        "DELTA_TIMESTAMP_EARLIER_THAN_COMMIT_RETENTION",
                    )
                table.load_as_version(max(earlier))
        if features := unsupported_features(table, writes):
            raise self.unsupported(", ".join(features))
        return table

    def snapshot(self, options: Options) -> Snapshot:
        table = self.open(options)
        schema, label = schema_of(table), f"delta {self.location}"
        keys = [schema.names.index(name) for name in table.metadata().partition_columns]
        with delta_errors(self.location):
            files = files_of(table, self.location, schema)
        stored = physical(schema)
        return Snapshot(schema, files, lambda some, settings: SnapshotTable(label, stored, some, keys, settings), table)

    def read(self, options: Options) -> Relation:
        if flag_option(options, "readChangeFeed") or flag_option(options, "readChangeData"):
            from .delta_upkeep import change_feed

            return change_feed(self, options)._relation
        return (
            self.pinned(self.snapshot(options))
            if {"versionasof", "timestampasof"} & options.keys()
            else self.relation()
        )

    def merges_schemas(self, options: Options) -> bool:
        default = self.session._names.settings.pairs.get("spark.databricks.delta.schema.autoMerge.enabled", "false")
        return flag_option(options, "mergeSchema", default)

    def evolved(self, rows: DataFrame, options: Options) -> t.StructType:
        return merged(self.definition.schema, rows.schema) if self.merges_schemas(options) else self.definition.schema

    def save(self, rows: DataFrame, given: Definition, mode: str) -> None:
        options = given.options
        if mode == "overwrite" and flag_option(options, "overwriteSchema"):
            if "replacewhere" in options or self.overwrites_dynamically(options):
                self.refuse("overwriteSchema together with an overwrite of some rows")
            self.definition = self.definition._replace(
                schema=rows.schema.toNullable(), partition_by=given.partition_by, options=options
            )
            self.create(rows, True)
            return self.changed()
        check_same_types(self.evolved(rows, options), rows.schema)
        if mode == "overwrite" and "replacewhere" in options:
            fitted = Assigner(rows, True).rows(given_by(rows), self.evolved(rows, options))
            return self.overwrite_where(fitted, f.expr(options["replacewhere"]), options)
        return super().save(rows, given, mode)

    def create(self, rows: DataFrame | None, replaces: bool) -> Definition:
        own = self.definition
        if own.buckets or own.cluster_by or len(own.partition_names) < len(own.partition_by):
            self.refuse("buckets, CLUSTER BY or partition functions")
        if not replaces and self.exists():
            if rows is not None:
                raise already_exists(self.parts)
            if len(own.schema) and own.checked().schema.simpleString() != self.definition.schema.simpleString():
                message = f"The Delta table at {self.location} has the columns {self.definition.schema.simpleString()}."
                raise AnalysisException(message, "DELTA_CREATE_TABLE_SCHEME_MISMATCH")
            return self.definition
        if not len(own.schema):
            raise AnalysisException(
                f"There is no Delta table at {self.location} to take columns from.",
                "DELTA_CREATE_EXTERNAL_TABLE_WITHOUT_TXN_LOG",
            )
        if not replaces and os.path.isdir(self.location) and _holds_other_files(self.location):
            raise AnalysisException(
                f"{self.location} holds files, and is no Delta table.", "DELTA_CREATE_TABLE_WITH_NON_EMPTY_LOCATION"
            )
        options, properties = own.options, {**self._default_properties(own.options), **own.properties}
        self.definition = own = own.checked()._replace(options={}, properties=properties)
        schema, keys = delta_schema(own.schema), own.partition_names
        if len(keys) == len(own.schema):
            raise AnalysisException("At least one column must be no partition.", "ALL_PARTITION_COLUMNS_NOT_ALLOWED")
        common: dict[str, Any] = {
            "mode": "overwrite" if replaces else "error",
            "partition_by": keys,
            "description": own.comment,
        }
        common["commit_properties"] = self._commit_properties("WRITE", options, 0)
        if replaces:
            self.check_removable(self.snapshot({}).files)
            self.open(writes=True)
        os.makedirs(os.path.join(self.location, "_delta_log"), exist_ok=True)
        with self._alone():
            if rows is None:
                deltalake.DeltaTable.create(
                    self.location, schema, configuration=properties, raise_if_key_not_exists=False, **common
                )
            elif replaces or properties:
                self._write_by_library(
                    self.location,
                    rows,
                    schema_mode="overwrite" if replaces else None,
                    configuration=properties or None,
                    **common,
                )
            else:
                with self._added(rows, options) as actions:
                    deltalake.transaction.create_table_with_add_actions(self.location, schema, actions, **common)
        return own

    def _default_properties(self, options: Options) -> dict[str, str]:
        prefix, pairs = "spark.databricks.delta.properties.defaults.", self.session._names.settings.pairs
        found = {f"delta.{key.removeprefix(prefix)}": own for key, own in pairs.items() if key.startswith(prefix)}
        known = {
            f"delta.{key}".lower(): f"delta.{key}"
            for key in ("enableChangeDataFeed", "appendOnly", "enableDeletionVectors", "columnMapping.mode")
        }
        if unknown := [key for key in options if key.startswith("delta.") and key not in known]:
            self.refuse(f"option {unknown[0]} (set it with TBLPROPERTIES)")
        return found | {known[key]: own for key, own in options.items() if key in known}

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
            key.removeprefix(_CONSTRAINT): text for key, text in own.properties.items() if key.startswith(_CONSTRAINT)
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
            [_partition_text(one) if one.name in keys else column(one.name) for one in own.schema]
        )
        os.mkdir(staging := os.path.join(self.location, f"_staging-{os.urandom(8).hex()}"))
        try:
            for file in stage_files(rows._relation, "parquet", given, Layout(keys), staging, self.session._query):
                if file.rows:
                    os.makedirs(os.path.dirname(path := os.path.join(self.location, file.name)), exist_ok=True)
                    os.rename(file.staged, path)
                    values, size = dict(zip(keys, file.keys, strict=True)), os.path.getsize(path)
                    statistics = statistics_of(path, own.schema)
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
                os.remove(os.path.join(self.location, action.path))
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
        for tries_left in reversed(range(_APPEND_RETRIES if is_blind else 1)):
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

    def append(self, rows: DataFrame, options: Options) -> None:
        if self._is_marked(options):  # whether it is a replay depends on what others have committed
            return self.change(lambda _: (Rewrite("WRITE", (), rows), None), options)
        table = self.open()
        self.check_unchanged(schema_of(table))
        with self._alone():
            self._commit(table, Rewrite("WRITE", (), rows), options, _APPEND_RETRIES)
        return self.changed()

    def overwrite_partitions(self, rows: DataFrame, options: Options) -> None:
        if not (names := self.definition.partition_names):
            return self.overwrite(rows, {}, options)
        texts = [f.nullif(_partition_text(self.definition.schema[name]).cast(t.STRING), f.lit("")) for name in names]
        key, rows = f.to_json(f.array(*texts)), self._checked(rows).localCheckpoint()
        keys = [own for (own,) in rows.select(key).distinct().collect()]
        return self.overwrite_where(rows, key.isin(keys), options) if keys else None

    @contextmanager
    def _alone(self) -> Iterator[None]:
        try:
            with delta_errors(self.location):
                yield
        except Conflict as error:
            raise SparkRuntimeException(
                f"{self.location} was not changed: {error}", "CONCURRENT_MODIFICATION"
            ) from None

    @contextmanager
    def altering(self) -> Iterator[Any]:
        with self._alone():
            yield self.open(writes=True)
        self.reload()
        self.changed()

    def describe(self, comment: str | None, properties: Mapping[str, str | None]) -> None:
        if None in properties.values():
            self.refuse("UNSET TBLPROPERTIES")
        if any(key.startswith((_CONSTRAINT, "delta.columnMapping")) for key in properties):
            self.refuse("property for constraints or column mapping that can be set later")
        with self.altering() as table:
            if comment is not None:
                table.alter.set_table_description(comment)
            if properties:
                table.alter.set_table_properties(dict(properties), raise_if_not_exists=False)

    def add_columns(self, fields: Sequence[t.StructField]) -> None:
        old = self.definition.schema.fields
        added = self.definition._replace(schema=t.StructType([*old, *fields])).checked().schema[len(old) :]
        if not all(own.nullable for own in added):
            self.refuse("NOT NULL for an added column")
        with self.altering() as table:
            table.alter.add_columns(delta_schema(added).fields)

    def comment_column(self, name: str, comment: str) -> None:
        with self.altering() as table:
            table.alter.set_column_metadata(name, {"comment": comment})

    def drop_columns(self, names: Sequence[str]) -> None:
        with self.altering() as table:
            table.alter.drop_columns(list(names))

    def partitions(self, partition: Mapping[str, Any]) -> list[str]:
        from spark_core.formats.writing import folder_for

        rows = DataFrame(self.session, self.relation())
        for name, value in partition.items():
            rows = rows.where(column(name).eqNullSafe(f.lit(value)))
        names = self.definition.partition_names or self.refuse("partitions")
        found = rows.select([column(name).cast(t.STRING) for name in names]).distinct().collect()
        return sorted(folder_for(names, row) for row in found)
