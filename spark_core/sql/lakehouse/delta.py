"""What can be done to a Delta table: creating it, saving to it and altering it."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

from spark_core import datatypes as t
from spark_core.errors import AnalysisException, SparkRuntimeException
from spark_core.planner.analyzer import Relation
from spark_core.sources.listing import flag_option

from .. import functions as f
from ..dataframe import DataFrame
from ..warehouse.assignment import Assigner, column, given_by
from ..warehouse.definitions import Definition
from ..warehouse.stores import Options, already_exists
from .delta_commits import APPEND_RETRIES, CONSTRAINT, DeltaCommits, partition_text
from .delta_log import (
    delta_errors,
    delta_schema,
    deltalake,
    schema_of,
)
from .delta_places import names_at, start_log
from .evolution import check_same_types, merged
from .versioned import Conflict, Rewrite


def _holds_other_files(folder: str) -> bool:
    """Those beside an empty log are of a writer that is creating the table, or died doing so."""
    names = names_at(folder)
    return "_delta_log" not in names and any(name[0] not in "._" for name in names)


class DeltaStore(DeltaCommits):
    casts_freely = True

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
        if not replaces and _holds_other_files(self.location):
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
            "storage_options": self.storage,
        }
        common["commit_properties"] = self._commit_properties("WRITE", options, 0)
        if replaces:
            self.check_removable(self.snapshot({}).files)
            self.open(writes=True)
        start_log(self.location)
        with self._alone():
            if rows is None:
                deltalake.DeltaTable.create(
                    self.uri, schema, configuration=properties, raise_if_key_not_exists=False, **common
                )
            elif replaces or properties:
                self._write_by_library(
                    self.uri,
                    rows,
                    schema_mode="overwrite" if replaces else None,
                    configuration={key: one for key, one in properties.items() if key.startswith("delta.")} or None,
                    **common,
                )
            else:
                with self._added(rows, options) as actions:
                    deltalake.transaction.create_table_with_add_actions(self.uri, schema, actions, **common)
        # deltalake's writer takes only Delta's own properties, and none for a table that exists.
        kept = self.open().metadata()
        missing = {key: one for key, one in properties.items() if kept.configuration.get(key) != one}
        if missing or own.comment not in (None, kept.description):
            self.describe(own.comment, missing)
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

    def append(self, rows: DataFrame, options: Options) -> None:
        if self._is_marked(options):  # whether it is a replay depends on what others have committed
            return self.change(lambda _: (Rewrite("WRITE", (), rows), None), options)
        table = self.open()
        self.check_unchanged(schema_of(table))
        with self._alone():
            self._commit(table, Rewrite("WRITE", (), rows), options, APPEND_RETRIES)
        return self.changed()

    def overwrite_partitions(self, rows: DataFrame, options: Options) -> None:
        if not (names := self.definition.partition_names):
            return self.overwrite(rows, {}, options)
        texts = [f.nullif(partition_text(self.definition.schema[name]).cast(t.STRING), f.lit("")) for name in names]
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
        if any(key.startswith((CONSTRAINT, "delta.columnMapping")) for key in properties):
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
