"""`spark.catalog`: a session's views, tables, functions and caches."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Any, NamedTuple

from spark_core.datatypes import StructType
from spark_core.errors import AnalysisException
from spark_core.planner.analyzer.scopes import quoted
from spark_core.planner.functions import all_functions, find_function
from spark_core.planner.parser import tables as st
from spark_core.planner.parser.statements import Drop, Named, Statement
from spark_core.storagelevel import StorageLevel

from .checks import not_built
from .conf import as_text
from .names import SESSION_FUNCTIONS, Names, Parts, table_name
from .warehouse import CATALOG, GLOBAL_DATABASE
from .warehouse.definitions import Definition
from .warehouse.stores import as_uri

if TYPE_CHECKING:
    from .dataframe import DataFrame
    from .session import SparkSession

__all__ = ["Catalog", "CatalogMetadata", "Column", "Database", "Function", "Table", "TablePartition"]


class CatalogMetadata(NamedTuple):
    name: str
    description: str | None


class Database(NamedTuple):
    name: str
    catalog: str | None
    description: str | None
    locationUri: str


class Table(NamedTuple):
    name: str
    catalog: str | None
    namespace: list[str] | None
    description: str | None
    tableType: str
    isTemporary: bool

    @property
    def database(self) -> str | None:
        return self.namespace[0] if self.namespace else None


class Column(NamedTuple):
    name: str
    description: str | None
    dataType: str
    nullable: bool
    isPartition: bool
    isBucket: bool
    isCluster: bool


class Function(NamedTuple):
    name: str
    catalog: str | None
    namespace: list[str] | None
    description: str | None
    className: str
    isTemporary: bool


class TablePartition(NamedTuple):
    partition: str


def matching(names: Iterable[str], pattern: str | None) -> list[str]:
    """In order. In a pattern, `*` is any text and `|` separates choices."""
    choices = "|".join(own.strip().replace("*", ".*") for own in (pattern or "*").split("|"))
    return sorted(name for name in names if re.fullmatch(choices, name, re.IGNORECASE | re.DOTALL))


def function_names(
    names: Names, database: str, pattern: str | None, users: bool = True, builtins: bool = True
) -> list[str]:
    own = {*names.functions, *names.table_functions} if users else set()
    own |= {*all_functions(), *SESSION_FUNCTIONS, "range"} - {"-x"} if builtins else set()
    stored = matching(names.registry.names("function", database), pattern) if users else []
    return sorted([*matching(own, pattern), *[f"{CATALOG}.{database}.{name}" for name in stored]])


def _parts(name: str, database: str | None = None) -> Parts:
    return table_name(name) if database is None else (database, name)


def _named(name: str) -> Named:
    return Named(table_name(name), None)


class Catalog:
    def __init__(self, sparkSession: SparkSession) -> None:
        self._session, self._names = sparkSession, sparkSession._names

    def _run(self, statement: Statement) -> DataFrame:
        from .commands import run_statement

        return run_statement(self._session, statement)

    def _on_table(self, verb: str, name: str, *arguments: Any) -> list[Any]:
        return self._run(st.OnTable(verb, _named(name), arguments)).collect()

    def currentCatalog(self) -> str:
        return self._names.catalog

    def setCurrentCatalog(self, catalogName: str) -> None:
        self._names.use((self._names.catalog_named(catalogName).name,))

    def listCatalogs(self, pattern: str | None = None) -> list[CatalogMetadata]:
        return [CatalogMetadata(name, None) for name in matching(self._names.catalog_names(), pattern)]

    def currentDatabase(self) -> str:
        return self._names.database

    def setCurrentDatabase(self, dbName: str) -> None:
        self._names.use(table_name(dbName))

    def listDatabases(self, pattern: str | None = None) -> list[Database]:
        found = self._names.catalog_named(self._names.catalog).databases()
        return [self.getDatabase(quoted([name])) for name in matching(found, pattern)]

    def getDatabase(self, dbName: str) -> Database:
        catalog, name = self._names.located_database(table_name(dbName))
        own = self._names.check_database(catalog, name)
        return Database(name, catalog.name, own.comment, as_uri(own.location))

    def databaseExists(self, dbName: str) -> bool:
        catalog, name = self._names.located_database(table_name(dbName))
        return catalog.database(name) is not None

    def createDatabase(self, dbName: str, ifNotExists: bool = False, properties: dict[str, str] | None = None) -> None:
        own = dict(properties or {})
        clauses: dict[str, Any] = {key: own.pop(key) for key in ("comment", "location") if key in own}
        self._run(st.CreateDatabase(_named(dbName), ifNotExists, {**clauses, "properties": own}))

    def dropDatabase(self, dbName: str, ifExists: bool = False, cascade: bool = False) -> None:
        self._run(st.DropDatabase(_named(dbName), ifExists, cascade))

    def listTables(self, dbName: str | None = None, pattern: str | None = None) -> list[Table]:
        """Those of a database, and the temporary views."""
        names = self._names
        catalog, database = names.database_named(table_name(dbName) if dbName else ())
        is_global = database == GLOBAL_DATABASE
        stored = names.global_views if is_global else catalog.tables(database)
        found = [(*[catalog.name] * (not is_global), database, name) for name in matching(stored, pattern)]
        return [self._table(parts) for parts in (*found, *[(name,) for name in matching(names.views, pattern)])]

    def listViews(self, dbName: str | None = None, pattern: str | None = None) -> list[Table]:
        return [own for own in self.listTables(dbName, pattern) if own.tableType in ("TEMPORARY", "VIEW")]

    def _table(self, parts: Parts) -> Table:
        if view := self._names.view(parts):
            return Table(view.parts[-1], None, list(view.parts[:-1]), None, "TEMPORARY", True)
        store = self._names.store(parts, None, may_be_view=True)
        own, (catalog, *namespace, name) = store.definition, store.parts
        return Table(name, catalog, namespace, own.comment, own.kind, False)

    def getTable(self, tableName: str) -> Table:
        return self._table(_parts(tableName))

    def tableExists(self, tableName: str, dbName: str | None = None) -> bool:
        parts = _parts(tableName, dbName)
        return bool(self._names.view(parts) or self._names.find_store(parts))

    def listColumns(self, tableName: str, dbName: str | None = None) -> list[Column]:
        parts = _parts(tableName, dbName)
        schema = self._names.table(parts, None).schema
        own = Definition() if self._names.view(parts) else self._names.store(parts, None, True).definition
        roles = own.partition_names, own.bucket_by, own.cluster_by
        return [
            Column(
                one.name,
                one.metadata.get("comment"),
                one.dataType.simpleString(),
                one.nullable,
                *[one.name in names for names in roles],
            )
            for one in schema
        ]

    def createTable(
        self,
        tableName: str,
        path: str | None = None,
        source: str | None = None,
        schema: StructType | None = None,
        description: str | None = None,
        **options: str,
    ) -> DataFrame:
        """With a path it is external, and takes the columns of the files there unless it is given a schema."""
        clauses = {
            "location": path or "",
            "provider": source or "",
            "schema": schema or StructType(),
            "comment": description,
        }
        clauses["options"] = {key.lower(): as_text(value) for key, value in options.items()}
        self._run(st.CreateTable(_named(tableName), "error", clauses))
        return self._session.table(tableName)

    def createExternalTable(
        self,
        tableName: str,
        path: str | None = None,
        source: str | None = None,
        schema: StructType | None = None,
        **options: str,
    ) -> DataFrame:
        return self.createTable(tableName, path, source, schema, **options)

    def dropTable(self, tableName: str, ifExists: bool = False, purge: bool = False) -> None:
        self._run(Drop(False, ifExists, _named(tableName), purge))

    def truncateTable(self, tableName: str) -> None:
        self._on_table("truncate", tableName, {})

    def analyzeTable(self, tableName: str, noScan: bool = False) -> None:
        self._on_table("analyze", tableName, noScan)

    def recoverPartitions(self, tableName: str) -> None:
        self._on_table("repair", tableName)

    def listPartitions(self, tableName: str) -> list[TablePartition]:
        return [TablePartition(*row) for row in self._on_table("show partitions", tableName, {})]

    def getTableProperties(self, tableName: str) -> dict[str, str]:
        return dict(self._on_table("show properties", tableName))

    def getCreateTableString(self, tableName: str, asSerde: bool = False) -> str:
        if asSerde:
            not_built("A statement for a Hive SerDe")()
        return self._on_table("show create", tableName)[0][0]

    def dropTempView(self, viewName: str) -> bool:
        """Whether there was one. Its cache goes with it."""
        return self._names.drop_view((viewName.strip("`"),))

    def dropGlobalTempView(self, viewName: str) -> bool:
        return self._names.drop_view((GLOBAL_DATABASE, viewName.strip("`")))

    def dropView(self, viewName: str, ifExists: bool = False) -> None:
        self._run(Drop(True, ifExists, _named(viewName)))

    def listFunctions(self, dbName: str | None = None, pattern: str | None = None) -> list[Function]:
        database = self._names.database_named(table_name(dbName) if dbName else ())[1]
        return [self.getFunction(name) for name in function_names(self._names, database, pattern)]

    def functionExists(self, functionName: str, dbName: str | None = None) -> bool:
        names, name = self._names, (f"{dbName}.{functionName}" if dbName else functionName).lower()
        return bool(
            names.function(name)
            or name in (*names.table_functions, "range")
            or find_function(name)
            or names.stored_function(name)
        )

    def getFunction(self, functionName: str) -> Function:
        if not self.functionExists(functionName):
            raise AnalysisException(f"There is no function {functionName}.", "UNRESOLVED_ROUTINE")
        if stored := self._names.stored_function(functionName.lower()):
            catalog, database, name = stored[0].split(".")
            return Function(name, catalog, [database], None, "", False)
        return Function(functionName.lower(), None, None, "N/A.", "", True)

    def registerFunction(self, name: str, f: Callable[..., Any], returnType: Any = None) -> Any:
        return self._session.udf.register(name, f, returnType)

    def isCached(self, tableName: str) -> bool:
        return self._names.is_cached(_parts(tableName))

    def cacheTable(self, tableName: str, storageLevel: StorageLevel | None = None) -> None:
        self._session.table(tableName).persist(storageLevel or StorageLevel.MEMORY_AND_DISK_DESER)

    def uncacheTable(self, tableName: str) -> None:
        self._session.table(tableName).unpersist()

    def clearCache(self) -> None:
        self._names.caches.clear()

    def refreshTable(self, tableName: str) -> None:
        """Has the caches that read the table computed again."""
        plan = self._names.table(_parts(tableName), None).plan
        self._names.caches.refresh(lambda node: node is plan)

    def refreshByPath(self, path: str) -> None:
        self._names.refresh_path(path)
