"""A table that is a folder of files in one format, with a folder for each partition."""

from __future__ import annotations

import os
import re
from collections.abc import Collection, Sequence
from urllib.parse import unquote

from spark_core.datatypes import STRING, StructField, StructType
from spark_core.errors import AnalysisException, PySparkNotImplementedError
from spark_core.formats import format_module, open_table
from spark_core.formats.committing import Commit
from spark_core.formats.writing import Layout, folder_for, write_files
from spark_core.planner.analyzer.scopes import quoted
from spark_core.planner.functions.records.options import Options as FileOptions
from spark_core.planner.parser.tables import Transform
from spark_core.settings import access_in
from spark_core.sources.file_tables import FileTable
from spark_core.sources.paths import located
from spark_core.sources.places import entry_at, is_remote
from spark_core.sources.tables import Table
from spark_core.sqlsettings import SqlSettings

from .. import functions as f
from ..dataframe import DataFrame
from .assignment import column_named
from .definitions import EXTERNAL, GENERATED, Definition
from .stores import Options, Partition, Store


def _literally(path: str) -> str:
    return re.sub(r"[*?\[{\\]", r"\\\g<0>", path)


class FolderStore(Store):
    def _open(self, schema: StructType | None, settings: SqlSettings) -> Table:
        own = self.definition
        paths, options = [own.location], dict(own.options)
        if own.unlisted:
            paths = [os.path.join(own.location, folder) for folder in self.partitions({})]
            options["basepath"] = own.location
        may_be_pattern = (
            own.kind == EXTERNAL and not os.path.lexists(own.location) and _literally(own.location) != own.location
        )
        if not (may_be_pattern or is_remote(own.location)) and (
            schema or own.kind != EXTERNAL or os.path.lexists(own.location)
        ):
            paths = list(map(_literally, filter(os.path.lexists, paths)))
        elif (
            schema
            and not may_be_pattern
            and not entry_at(located(own.location, access_in({**settings.pairs, **options})))
        ):
            paths = []
        return open_table(own.provider, paths, options, schema, settings)

    def scan(self, settings: SqlSettings) -> Table:
        table = self._open(self.definition.schema, settings)
        if table.schema.names != self.definition.schema.names:
            message = f"The folders of {quoted(self.parts)} give it the columns {table.schema.names}. Create it again"
            raise AnalysisException(f"{message} with that PARTITIONED BY.", "CONFLICTING_PARTITION_COLUMN_NAMES")
        return table

    def _adopted(self) -> Definition:
        """The columns and partitions of the files that are there."""
        own = self.definition
        table = self._open(own.schema if len(own.schema) else None, self.session._names.settings)
        assert isinstance(table, FileTable)
        keys = [Transform("identity", name) for at, name in enumerate(table.schema.names) if at in table.keys]
        return own._replace(schema=table.schema, partition_by=own.partition_by or keys)

    def exists(self) -> bool:
        try:
            self.definition = self._adopted()
        except AnalysisException as error:
            if error.getCondition() != "PATH_NOT_FOUND":
                raise
            return False
        return True

    def create(self, rows: DataFrame | None, replaces: bool) -> Definition:
        own = self.definition
        if format_module(own.provider).__name__.endswith(".jdbc"):
            raise PySparkNotImplementedError("A stored table USING jdbc is not built. CREATE TEMPORARY VIEW takes it.")
        if len(own.partition_names) < len(own.partition_by):
            message = f"A {own.provider} table is partitioned by plain columns. Iceberg tables take functions."
            raise AnalysisException(message, "UNSUPPORTED_PARTITION_TRANSFORM")
        is_there = is_remote(own.location) or os.path.lexists(own.location)
        if rows is None and (not len(own.schema) or (is_there and not own.partition_by)):
            own = self._adopted()
        if any(GENERATED in field.metadata for field in own.schema):
            self.refuse("generated columns")
        own = own.checked()
        fields = {field.name: field for field in own.schema.toNullable()}
        keys = [fields.pop(name) for name in own.partition_names]
        if not fields:
            raise AnalysisException("At least one column must be no partition.", "ALL_PARTITION_COLUMNS_NOT_ALLOWED")
        self.definition = own._replace(schema=StructType([*fields.values(), *keys]))
        if rows is not None:
            if not replaces and os.path.isdir(own.location) and not os.listdir(own.location):
                os.rmdir(own.location)
            self._write(rows, "overwrite" if replaces else "error", {"partitionoverwritemode": "static"})
        elif not is_there:
            os.makedirs(own.location, exist_ok=True)
        elif keys and not is_remote(own.location):
            return self.definition._replace(unlisted=self._folders({}))
        return self.definition

    def _write(self, rows: DataFrame, mode: str, options: Options, replaced: Collection[str] = ()) -> None:
        own, session = self.definition, self.session
        layout = Layout(own.partition_names, own.buckets, own.bucket_by, own.sort_by)
        given = FileOptions({**own.options, **options}, session._names.settings)
        written = write_files(rows._relation, own.provider, own.location, mode, given, layout, session._query, replaced)
        self._list({os.path.dirname(file.name) for file in written})

    def _list(self, folders: Collection[str]) -> None:
        if self.definition.unlisted:
            self.redefine(unlisted=[own for own in self.definition.unlisted if own not in folders])
            self.relation()
        self.changed()

    def append(self, rows: DataFrame, options: Options) -> None:
        self._write(rows, "append", options)

    def overwrite(self, rows: DataFrame | None, partition: Partition, options: Options) -> None:
        if rows is not None and not partition:
            return self._write(rows, "overwrite", {**options, "partitionoverwritemode": "static"})
        emptied = self.partitions(partition) if self.definition.partition_by else []
        if rows is not None:
            self._write(rows, "append", options, self._folders(partition))
            emptied = emptied if len(partition) == len(self.definition.partition_by) else []
        elif self.definition.kind == EXTERNAL:
            message = f"{quoted(self.parts)} is external, so TRUNCATE leaves its files alone. Use INSERT OVERWRITE."
            raise AnalysisException(message, "_LEGACY_ERROR_TEMP_1266")
        else:
            self._remove(emptied, "append" if partition else "overwrite")
        for folder in emptied:
            os.makedirs(os.path.join(self.definition.location, folder), exist_ok=True)
        return None

    def overwrite_partitions(self, rows: DataFrame, options: Options) -> None:
        self._write(rows, "overwrite", {**options, "partitionoverwritemode": "dynamic"})

    def _remove(self, folders: Collection[str], mode: str = "append") -> None:
        commit = Commit(self.definition.location)
        try:
            commit.publish([], mode, False, folders)
        finally:
            commit.clean_up()
        self.changed()

    def _names_of(self, partition: Partition) -> dict[str, str]:
        """For each column that it gives, the name of its folder."""
        if not (names := self.definition.partition_names):
            message = f"{quoted(self.parts)} has no partitions."
            raise AnalysisException(message, "INVALID_PARTITION_OPERATION.PARTITION_SCHEMA_IS_EMPTY")
        if not partition:
            return {}
        fields = [column_named(self.definition.schema, name, names) for name in partition]
        texts = [
            f.lit(value).cast(own.dataType).cast(STRING) for own, value in zip(fields, partition.values(), strict=True)
        ]
        values = self.session.range(1).select(texts).collect()[0]
        return {own.name: folder_for([own.name], [value]) for own, value in zip(fields, values, strict=True)}

    def _folders(self, partition: Partition) -> list[str]:
        wanted, location, folders = self._names_of(partition), self.definition.location, [""]
        if is_remote(location):
            raise PySparkNotImplementedError("Naming the partitions of a table on remote storage is not built.")
        for name in self.definition.partition_names if os.path.isdir(location) else ():
            folders = [
                os.path.join(folder, entry.name)
                for folder in folders
                for entry in os.scandir(os.path.join(location, folder))
                if entry.is_dir()
                and unquote(entry.name.partition("=")[0]).lower() == name.lower()
                and unquote(wanted.get(name, entry.name).partition("=")[2]) == unquote(entry.name.partition("=")[2])
            ]
        return sorted(filter(None, folders))

    def partitions(self, partition: Partition) -> list[str]:
        unlisted = set(self.definition.unlisted)
        return [own for own in self._folders(partition) if own not in unlisted]

    def _new_folder(self, partition: Partition) -> str:
        given, names = self._names_of(partition), self.definition.partition_names
        if len(given) < len(names):
            raise AnalysisException(f"A partition has a value for each of {names}.", "_LEGACY_ERROR_TEMP_1232")
        if found := self.partitions(partition):
            raise AnalysisException(f"There is a partition {found[0]} already.", "PARTITIONS_ALREADY_EXIST")
        return "/".join(given[name] for name in names)

    def _existing(self, partition: Partition) -> list[str]:
        if not (found := self.partitions(partition)):
            raise AnalysisException(f"There is no partition {dict(partition)}.", "PARTITIONS_NOT_FOUND")
        return found

    def add_partition(self, partition: Partition) -> None:
        folder = self._new_folder(partition)
        os.makedirs(os.path.join(self.definition.location, folder), exist_ok=True)
        self._list([folder])

    def drop_partition(self, partition: Partition) -> None:
        folders = self._existing(partition)
        if self.definition.kind != EXTERNAL:
            return self._remove(folders)
        self.redefine(unlisted=[*self.definition.unlisted, *folders])
        return self._list(())

    def rename_partition(self, partition: Partition, new: Partition) -> None:
        if self.definition.kind == EXTERNAL or len(partition) < len(self.definition.partition_by):
            self.refuse("renaming of partitions, other than single ones of managed tables,")
        source, target = (
            os.path.join(self.definition.location, own) for own in (self._existing(partition)[0], self._new_folder(new))
        )
        os.makedirs(os.path.dirname(target), exist_ok=True)
        os.rename(source, target)
        self.changed()

    def recover_partitions(self) -> None:
        if not self.definition.partition_by:
            raise AnalysisException(f"{quoted(self.parts)} has no partitions.", "NOT_A_PARTITIONED_TABLE")
        self._list(set(self.definition.unlisted))

    def add_columns(self, fields: Sequence[StructField]) -> None:
        old, stored = self.definition.schema.fields, len(self.definition.schema) - len(self.definition.partition_by)
        schema = StructType([*old[:stored], *fields, *old[stored:]]).toNullable()
        self.redefine(schema=self.definition._replace(schema=schema).checked().schema)

    def comment_column(self, name: str, comment: str) -> None:
        fields = [
            StructField(own.name, own.dataType, True, {**own.metadata, "comment": comment}) if own.name == name else own
            for own in self.definition.schema
        ]
        self.redefine(schema=StructType(fields))
