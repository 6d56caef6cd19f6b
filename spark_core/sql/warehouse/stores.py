"""What every kind of table answers to, and what every catalog does."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from copy import copy
from typing import TYPE_CHECKING, Any, NoReturn

from spark_core.datatypes import CharType, DataType, StructField, StructType
from spark_core.errors import AnalysisException
from spark_core.planner import plans as p
from spark_core.planner.analyzer import Relation
from spark_core.planner.analyzer.scopes import quoted
from spark_core.planner.analyzer.tables import scan_of
from spark_core.sources.file_tables import METADATA
from spark_core.sources.paths import located
from spark_core.sources.tables import Table
from spark_core.sqlsettings import SqlSettings

from .definitions import Database, Definition, declared_type

if TYPE_CHECKING:
    from ..column import Column
    from ..dataframe import DataFrame
    from ..session import SparkSession

Parts = tuple[str, ...]
Options = Mapping[str, str]
Partition = Mapping[str, Any]  # values by the names of partition columns


def absolute(location: str) -> str:
    return str(located(location, ()))


def as_uri(location: str) -> str:
    return f"file:{location}" if location.startswith("/") else location


def already_exists(parts: Parts) -> Exception:
    return AnalysisException(f"There is a table or view {quoted(parts)} already.", "TABLE_OR_VIEW_ALREADY_EXISTS")


class LiveTable(Table):
    """Each query finds the files that the table has by then."""

    def __init__(self, label: str, location: str, schema: StructType, find: Callable[[SqlSettings], Table]) -> None:
        self.label, self.location, self.schema, self.find = label, location, schema, find
        self.hidden = () if METADATA.name in map(str.lower, schema.names) else (METADATA,)

    def opened(self, settings: SqlSettings) -> Table:
        return self.find(settings).opened(settings)


class Store:
    """A table or a stored view, as one statement finds it. Rows that are given to it have the table's columns."""

    catalog: Tables | None = None  # None for one that is named by its path
    keeps_history = False  # then saving over it keeps its definition

    def __init__(self, session: SparkSession, parts: Parts, definition: Definition) -> None:
        self.session, self.parts, self.definition = session, parts, definition

    def refuse(self, action: str) -> NoReturn:
        message = f"{quoted(self.parts)} is a {self.definition.provider} table, which has no {action} here."
        raise AnalysisException(message, "UNSUPPORTED_FEATURE.TABLE_OPERATION")

    def exists(self) -> bool:
        """For one that is named by its path. If so, its definition is known afterwards."""
        raise NotImplementedError

    def scan(self, settings: SqlSettings) -> Table:
        raise NotImplementedError

    def relation(self) -> Relation:
        """The same one for as long as the columns are, so that caches and views of the table stay valid."""
        own, names = self.definition, self.session._names
        identity = own.provider, own.schema, own.options, own.partition_names
        known, relation = names.relations.get((self.parts, own.location), (None, None))
        if relation is None or known != identity:
            self.forget()
            plain = scan_of(LiveTable(f"{own.provider} {'.'.join(self.parts)}", own.location, own.schema, self.scan))
            for attribute, kind in zip(plain.attributes, map(declared_type, own.schema), strict=True):
                attribute.padded = kind.length if isinstance(kind, CharType) else 0
            relation = qualified(plain, self.parts)
            names.relations[self.parts, own.location] = identity, relation
        assert isinstance(relation.plan, p.Scan)
        assert isinstance(relation.plan.table, LiveTable)
        relation.plan.table.find = copy(self).scan  # a copy, as this one's columns may change
        return relation

    def read(self, options: Options) -> Relation:
        """With a reader's options, such as a version."""
        if {"versionasof", "timestampasof"} & options.keys():
            message = f"{quoted(self.parts)} keeps no history. Delta and Iceberg tables do."
            raise AnalysisException(message, "UNSUPPORTED_FEATURE.TIME_TRAVEL")
        return self.relation()

    def forget(self) -> None:
        names = self.session._names
        if known := names.relations.pop((self.parts, self.definition.location), None):
            names.caches.remove(known[1])

    def changed(self) -> None:
        self.session._names.refresh_path(self.definition.location)

    def create(self, rows: DataFrame | None, replaces: bool) -> Definition:
        """Makes the table at its location, or adopts what is there. Gives what a catalog should keep."""
        raise NotImplementedError

    def save(self, rows: DataFrame, given: Definition, mode: str) -> None:
        """Takes rows by name, from a writer whose mode is "append" or "overwrite"."""
        from .saving import by_name, check_layout

        check_layout(self, given)
        rows = by_name(self, rows, given.options, not self.keeps_history)
        if mode == "append":
            self.append(rows, given.options)
        elif self.overwrites_dynamically(given.options):
            self.overwrite_partitions(rows, given.options)
        else:
            self.overwrite(rows, {}, given.options)

    def overwrites_dynamically(self, options: Options) -> bool:
        mode = {**self.definition.options, **options}.get("partitionoverwritemode")
        mode = mode or self.session._names.settings.pairs.get("spark.sql.sources.partitionOverwriteMode", "")
        return mode.lower() == "dynamic" and bool(self.definition.partition_by)

    def evolved(self, rows: DataFrame, options: Options) -> StructType:
        """The columns that the table has once these rows are written by name."""
        return self.definition.schema

    def append(self, rows: DataFrame, options: Options) -> None:
        self.refuse("INSERT")

    def overwrite(self, rows: DataFrame | None, partition: Partition, options: Options) -> None:
        """Replaces the rows of a partition, or all if it names no column."""
        self.refuse("INSERT OVERWRITE")

    def overwrite_partitions(self, rows: DataFrame, options: Options) -> None:
        """Replaces the partitions that the rows belong to."""
        raise NotImplementedError

    def overwrite_where(self, rows: DataFrame, condition: Column, options: Options) -> None:
        self.refuse("overwriting by a condition")

    def partitions(self, partition: Partition) -> list[str]:
        self.refuse("SHOW PARTITIONS")

    def describe(self, comment: str | None, properties: Mapping[str, str | None]) -> None:
        """A comment of None stays as it is, and a property of None is removed."""
        merged = {key: own for key, own in {**self.definition.properties, **properties}.items() if own is not None}
        self.redefine(properties=merged, **({} if comment is None else {"comment": comment or None}))

    def add_columns(self, fields: Sequence[StructField]) -> None:
        self.refuse("ADD COLUMN")

    def comment_column(self, name: str, comment: str) -> None:
        self.refuse("ALTER COLUMN")

    def retype_column(self, name: str, kind: DataType) -> None:
        raise AnalysisException(
            f"The type of {name} cannot change. Write the table anew.", "NOT_SUPPORTED_CHANGE_COLUMN"
        )

    def rename_column(self, name: str, new_name: str) -> None:
        self.refuse("RENAME COLUMN")

    def drop_columns(self, names: Sequence[str]) -> None:
        self.refuse("DROP COLUMN")

    def redefine(self, **changes: Any) -> None:
        self.definition = self.definition._replace(**changes)
        if self.catalog:
            self.catalog.update(self, changes)


def qualified(relation: Relation, parts: Parts) -> Relation:
    columns, hidden = (
        tuple([own._replace(qualifier=parts) for own in some]) for some in (relation.columns, relation.hidden)
    )
    return Relation(relation.plan, columns, (relation,), hidden)


class Tables:
    """One catalog's databases and tables."""

    name: str

    def databases(self) -> list[str]:
        raise NotImplementedError

    def database(self, name: str) -> Database | None:
        raise NotImplementedError

    def put_database(self, name: str, database: Database) -> None:
        """Creates it, or changes it."""
        raise NotImplementedError

    def prepare_database(self, name: str) -> None:
        """Creates it for a table's sake, if this kind of catalog does so."""

    def drop_database(self, name: str) -> None:
        """It has no tables."""
        raise NotImplementedError

    def tables(self, database: str) -> list[str]:
        raise NotImplementedError

    def find(self, database: str, name: str) -> Store | None:
        raise NotImplementedError

    def claim(self, database: str, name: str) -> AbstractContextManager[None]:
        """Held from the look for a table of this name until it is created."""
        return nullcontext()

    def create(
        self,
        database: str,
        name: str,
        definition: Definition,
        rows: DataFrame | None,
        old: Store | None,
        overwrites: bool,
    ) -> None:
        """In place of `old`, if there is one. If it `overwrites`, also in place of the files at a given location."""
        raise NotImplementedError

    def update(self, store: Store, changes: Mapping[str, Any]) -> None:
        raise NotImplementedError

    def rename(self, store: Store, database: str, name: str) -> None:
        raise NotImplementedError

    def drop(self, store: Store, purges: bool = False) -> None:
        raise NotImplementedError
