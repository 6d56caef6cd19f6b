"""An Iceberg table. Our engine reads its files; pyiceberg lists them, writes new ones and commits."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cache, partial
from typing import Any

from pyiceberg import exceptions
from pyiceberg.conversions import from_bytes
from pyiceberg.io.pyarrow import _dataframe_to_data_files, _read_deletes

from spark_core import datatypes as t
from spark_core.errors import AnalysisException, PySparkNotImplementedError, SparkRuntimeException
from spark_core.planner.analyzer import Relation
from spark_core.settings import access_in
from spark_core.sources.listing import flag_option
from spark_core.sources.parquet.files import ParquetFile
from spark_core.sources.parquet.schema import Column
from spark_core.sources.parquet.snapshots import DataFile, NumberedTable
from spark_core.sources.partition_values import micros_in_zone
from spark_core.sources.paths import located
from spark_core.sqlsettings import SqlSettings

from ..dataframe import DataFrame
from ..session import SparkSession
from ..warehouse.definitions import MANAGED, Definition
from ..warehouse.stores import Options, Parts, Store, absolute
from .iceberg_types import iceberg_type, inner_names, our_type, transforms_of
from .versioned import LIMITED_TYPES, Conflict, Rewrite, Snapshot, VersionedStore, as_arrow

_MOMENTS = ("versionasof", "timestampasof", "snapshot-id", "as-of-timestamp", "branch", "tag")
_NOT_BUILT = ("start-snapshot-id", "end-snapshot-id", "start-timestamp", "end-timestamp")
_NEWEST_WRITTEN_VERSION = 2
_S3_KEYS = {
    "s3.endpoint": "endpoint",
    "client.region": "endpoint.region",
    "s3.region": "endpoint.region",
    "s3.access-key-id": "access.key",
    "s3.secret-access-key": "secret.key",
    "s3.session-token": "session.token",
}


class IcebergStore(VersionedStore):
    def __init__(self, session: SparkSession, parts: Parts, table: Any) -> None:
        schema, properties = table.schema(), dict(table.properties)
        own = Definition(MANAGED, our_type(schema.as_struct()), "iceberg", absolute(table.location()))
        keys = transforms_of(table.spec(), schema)
        super().__init__(
            session,
            parts,
            own._replace(partition_by=keys, comment=properties.pop("comment", None), properties=properties),
        )
        self._table = table

    def _open(self) -> Any:
        return self._table.catalog.load_table(self._table.name())

    def _state(self, table: Any, options: Options) -> tuple[Any, Any]:
        """The snapshot that the options name, or None for a table that has none, and its schema."""
        if not (given := [key for key in _MOMENTS if key in options]):
            return table.current_snapshot(), table.schema()
        key, text = given[0], options[given[0]]
        try:
            if "timestamp" in key:
                zone = self.session._names.settings.time_zone
                found = table.snapshot_as_of_timestamp(int(text) if "-" in key else micros_in_zone(text, zone) // 1000)
            else:
                found = table.snapshot_by_name(text) or table.snapshot_by_id(int(text))
        except ValueError:
            found = None
        if not found or len(given) > 1:
            raise AnalysisException(
                f"The table has no snapshot for {', '.join(given)} = {text}.", "INVALID_TIME_TRAVEL_SPEC"
            )
        is_branch = text in table.refs() and table.refs()[text].snapshot_ref_type == "branch"
        return found, table.schema() if is_branch else table.schemas().get(found.schema_id, table.schema())

    def _access(self, given: Mapping[str, Any]) -> tuple[tuple[str, str], ...]:
        """The session's settings for remote stores, and on top of them those that the catalog has for S3."""
        own = {f"fs.s3a.{ours}": str(given[theirs]) for theirs, ours in _S3_KEYS.items() if theirs in given}
        return access_in({**self.session._names.settings.pairs, **own})

    def _files(self, table: Any, state: Any, schema: Any, kinds: t.StructType) -> Iterator[DataFile]:
        try:
            tasks = list(table.scan(snapshot_id=state.snapshot_id).plan_files())
        except ValueError as error:
            if "equality" not in str(error).lower():
                raise
            raise self.unsupported("equality deletes") from None
        access = self._access(table.io.properties)
        positions_in = cache(partial(_read_deletes, table.io))

        def deleted(task: Any) -> Any:
            import numpy as np

            found = [positions_in(own).get(task.file.file_path) for own in task.delete_files]
            return np.concatenate([np.empty(0, np.int64), *[own.to_numpy() for own in found if own is not None]])

        for task in tasks:
            own = task.file
            if own.file_format.name != "PARQUET" or own.key_metadata:
                raise self.unsupported("encryption" if own.key_metadata else f"{own.file_format.name} data files")
            low, high, nulls = own.lower_bounds or {}, own.upper_bounds or {}, own.null_value_counts or {}
            limits = {
                at: (from_bytes(one.field_type, low[one.field_id]), from_bytes(one.field_type, high[one.field_id]))
                for at, one in enumerate(schema.fields)
                if isinstance(kinds[at].dataType, LIMITED_TYPES) and one.field_id in low and one.field_id in high
            }
            never_null = frozenset(at for at, one in enumerate(schema.fields) if nulls.get(one.field_id) == 0)
            rows = partial(deleted, task) if task.delete_files else None
            yield DataFile(
                located(own.file_path, access),
                own.file_size_in_bytes,
                own.record_count,
                {},
                limits,
                never_null,
                rows,
                own,
            )

    def snapshot(self, options: Options) -> Snapshot:
        table = self._open()
        state, schema = self._state(table, options)
        kinds = our_type(schema.as_struct())
        files = list(self._files(table, state, schema, kinds)) if state else []
        entries = {own.path: own.entry for own in files}
        inner = [dict(inner_names(own.field_type)) for own in schema.fields]

        def check(file: ParquetFile, position: int, column: Column | None) -> None:
            field, entry, names = schema.fields[position], entries[file.path], inner[position]
            if column is None:
                keys = enumerate(table.specs()[entry.spec_id].fields)
                if any(own.source_id == field.field_id and entry.partition[at] is not None for at, own in keys):
                    raise self.unsupported(f"files that lack their partition column {field.name}")
            elif any(
                number is not None and names.get(number, name in names.values() or name) != name
                for number, name in column.inner_ids
            ):
                raise self.unsupported(f"a field within {field.name} that was renamed, or dropped and added again")

        def table_of(some: Sequence[DataFile], settings: SqlSettings) -> NumberedTable:
            found = NumberedTable(f"iceberg {'.'.join(self.parts)}", kinds, some, (), settings)
            mapping = table.name_mapping() or schema.name_mapping
            found.ids, found.check = [own.field_id for own in schema.fields], check
            found.ids_by_name = {name: own.field_id for own in mapping for name in own.names}
            return found

        return Snapshot(kinds, files, table_of, table)

    def read(self, options: Options) -> Relation:
        if wanted := [key for key in _NOT_BUILT if key in options]:
            self.refuse(f"option {wanted[0]}")
        return self.pinned(self.snapshot(options)) if options.keys() & set(_MOMENTS) else self.relation()

    def _publish(self, table: Any, removed: Sequence[Any], added: Sequence[Any], options: Options) -> None:
        if "branch" in options or any(key.startswith("spark.wap.") for key in self.session._names.settings.pairs):
            self.refuse("writing to a branch")
        notes = {key.partition(".")[2]: own for key, own in options.items() if key.startswith("snapshot-property.")}
        try:
            with _transaction(table) as transaction:
                record(transaction, removed, added, notes)
        except (exceptions.CommitFailedException, exceptions.ValidationException) as error:
            raise Conflict(str(error)) from error

    def commit(self, snapshot: Snapshot, rewrite: Rewrite, options: Options) -> None:
        table = snapshot.handle
        added = [*rewrite.added, *written(table.metadata, table.io, rewrite.rows)]
        self._publish(table, [own.entry for own in rewrite.removed], added, options)

    def append(self, rows: DataFrame, options: Options) -> None:
        added = written(self._table.metadata, self._table.io, rows)
        self.retrying(lambda: self._publish(self._open(), (), added, options))

    def overwrite_partitions(self, rows: DataFrame, options: Options) -> None:
        added, spec = written(self._table.metadata, self._table.io, rows), self._table.spec().spec_id
        partitions = {own.partition for own in added}

        def plan(snapshot: Snapshot) -> tuple[Rewrite, None]:
            if any(own.entry.spec_id != spec for own in snapshot.files):
                raise self.unsupported("files of an earlier partitioning in a dynamic overwrite")
            removed = [
                own for own in snapshot.files if own.entry.partition in partitions or not self.definition.partition_by
            ]
            return Rewrite("WRITE", removed, None, added=added), None

        self.change(plan, options)

    def evolved(self, rows: DataFrame, options: Options) -> t.StructType:
        if flag_option(options, "mergeSchema") or flag_option(options, "merge-schema"):
            known = set(map(str.lower, self.definition.schema.names))
            self.add_columns([own for own in rows.schema.toNullable() if own.name.lower() not in known])
        return self.definition.schema

    @contextmanager
    def altering(self, table: Any = None) -> Iterator[Any]:
        try:
            with _transaction(table or self._open()) as transaction:
                yield transaction
        except (exceptions.CommitFailedException, exceptions.ValidationException) as error:
            raise SparkRuntimeException(f"The table was not changed: {error}", "CONCURRENT_MODIFICATION") from None
        except (ValueError, exceptions.ValidationError) as error:
            raise AnalysisException(
                f"The table was not changed: {error}", "UNSUPPORTED_FEATURE.TABLE_OPERATION"
            ) from None
        self._table = self._open()
        self.definition = IcebergStore(self.session, self.parts, self._table).definition
        self.changed()

    def describe(self, comment: str | None, properties: Mapping[str, str | None]) -> None:
        changes = {**properties, **({} if comment is None else {"comment": comment})}
        with self.altering() as transaction:
            transaction.set_properties({key: own for key, own in changes.items() if own is not None})
            transaction.remove_properties(
                *[key for key, own in changes.items() if own is None and key in self._table.properties]
            )

    def add_columns(self, fields: Sequence[t.StructField]) -> None:
        with self.altering() as transaction, transaction.update_schema(case_sensitive=False) as update:
            for own in Definition(schema=t.StructType(list(fields))).checked().schema:
                update.add_column(
                    (own.name,), iceberg_type(own.dataType), own.metadata.get("comment"), not own.nullable
                )

    def comment_column(self, name: str, comment: str) -> None:
        with self.altering() as transaction, transaction.update_schema() as update:
            update.update_column((name,), doc=comment)

    def retype_column(self, name: str, kind: t.DataType) -> None:
        with self.altering() as transaction, transaction.update_schema() as update:
            update.update_column((name,), iceberg_type(kind))

    def rename_column(self, name: str, new_name: str) -> None:
        with self.altering() as transaction, transaction.update_schema() as update:
            update.rename_column((name,), new_name)

    def drop_columns(self, names: Sequence[str]) -> None:
        if {own.column for own in self.definition.partition_by} & set(names):
            self.refuse("way to drop a partition column")
        with self.altering() as transaction, transaction.update_schema() as update:
            for name in names:
                update.delete_column((name,))


def written(metadata: Any, io: Any, rows: DataFrame | None) -> list[Any]:
    """Data files that no snapshot lists yet."""
    if metadata.format_version > _NEWEST_WRITTEN_VERSION:
        message = f"Writing to an Iceberg table of format version {metadata.format_version} is not built."
        raise PySparkNotImplementedError(message, "UNSUPPORTED_TABLE_FEATURE")
    if rows is None:
        return []
    wanted = metadata.schema().as_arrow()
    with as_arrow(rows) as tables:
        return [file for own in tables for file in _dataframe_to_data_files(metadata, own.cast(wanted), io)]


def _transaction(table: Any) -> Any:
    """pyiceberg would try again on top of another writer's commit, without knowing which rows we have read."""
    no_retries = {**table.properties, "commit.retry.num-retries": "0"}
    table.metadata = table.metadata.model_copy(update={"properties": no_retries})
    return table.transaction()


def record(transaction: Any, removed: Sequence[Any], added: Sequence[Any], notes: Mapping[str, str]) -> None:
    """One snapshot."""
    update = transaction.update_snapshot(dict(notes))
    with update.overwrite() if removed else update.fast_append() as producer:
        for own in removed:
            producer.delete_data_file(own)
        for own in added:
            producer.append_data_file(own)


class MetadataTable(Store):
    """One that tells of a table, such as `orders.snapshots`."""

    NAMES = (
        "snapshots",
        "history",
        "files",
        "data_files",
        "delete_files",
        "manifests",
        "partitions",
        "refs",
        "metadata_log_entries",
    )

    def __init__(self, session: SparkSession, parts: Parts, table: Any) -> None:
        self._rows = session.createDataFrame(getattr(table.inspect, parts[-1])())
        super().__init__(session, parts, Definition(MANAGED, self._rows.schema, "metadata"))

    def relation(self) -> Relation:
        return self._rows.alias(self.parts[-1])._relation
