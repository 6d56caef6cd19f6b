"""`spark.catalog`: a session's views, tables, functions and caches."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Any, NamedTuple

from spark_core.errors import AnalysisException
from spark_core.planner.functions import all_functions, find_function
from spark_core.storagelevel import StorageLevel

from .checks import not_built
from .names import GLOBAL_DATABASE, SESSION_FUNCTIONS, Names, Parts, table_name
from .warehouse import CATALOG

if TYPE_CHECKING:
    from .session import SparkSession

__all__ = ["Catalog", "CatalogMetadata", "Column", "Database", "Function", "Table"]

_NO_TABLES = "spark-core has no stored tables yet"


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


def matching(names: Iterable[str], pattern: str | None) -> list[str]:
    """In order. In a pattern, `*` is any text and `|` separates choices."""
    choices = "|".join(own.strip().replace("*", ".*") for own in (pattern or "*").split("|"))
    return sorted(name for name in names if re.fullmatch(choices, name, re.IGNORECASE | re.DOTALL))


def function_names(names: Names, users: bool = True, builtins: bool = True) -> set[str]:
    own = {*names.functions, *names.table_functions} if users else set()
    return own | {*all_functions(), *SESSION_FUNCTIONS, "range"} - {"-x"} if builtins else own


def _parts(name: str, database: str | None = None) -> Parts:
    return table_name(name) if database is None else (database, name)


class Catalog:
    def __init__(self, sparkSession: SparkSession) -> None:
        self._session, self._names = sparkSession, sparkSession._names

    def currentCatalog(self) -> str:
        return CATALOG

    def setCurrentCatalog(self, catalogName: str) -> None:
        if catalogName.lower() != CATALOG:
            raise AnalysisException(f"The only catalog is {CATALOG}, not {catalogName}.", "CATALOG_NOT_FOUND")

    def listCatalogs(self, pattern: str | None = None) -> list[CatalogMetadata]:
        return [CatalogMetadata(name, None) for name in matching([CATALOG], pattern)]

    def currentDatabase(self) -> str:
        return self._names.database

    def setCurrentDatabase(self, dbName: str) -> None:
        self._names.database = self._names.database_named(table_name(dbName))

    def listDatabases(self, pattern: str | None = None) -> list[Database]:
        return [self.getDatabase(name) for name in matching(self._names.warehouse.databases(), pattern)]

    def getDatabase(self, dbName: str) -> Database:
        name = self._names.database_named(table_name(dbName))
        return Database(name, CATALOG, f"{name} database", self._names.warehouse.location)

    def databaseExists(self, dbName: str) -> bool:
        return dbName.lower().removeprefix(f"{CATALOG}.") in self._names.warehouse.databases()

    def listTables(self, dbName: str | None = None, pattern: str | None = None) -> list[Table]:
        """Those of a database, and the temporary views."""
        names = self._names
        database = names.database_named(table_name(dbName) if dbName else None)
        stored = names.global_views if database == GLOBAL_DATABASE else names.warehouse.tables(database)
        found = [(database, name) for name in matching(stored, pattern)]
        return [self._table(parts) for parts in (*found, *[(name,) for name in matching(names.views, pattern)])]

    def listViews(self, dbName: str | None = None, pattern: str | None = None) -> list[Table]:
        return [own for own in self.listTables(dbName, pattern) if own.tableType in ("TEMPORARY", "VIEW")]

    def _table(self, parts: Parts) -> Table:
        if view := self._names.view(parts):
            return Table(view.parts[-1], None, list(view.parts[:-1]), None, "TEMPORARY", True)
        self._names.table(parts, None)
        database, name = self._names.located(parts)
        return Table(name, CATALOG, [database], None, "MANAGED", False)

    def getTable(self, tableName: str) -> Table:
        return self._table(_parts(tableName))

    def tableExists(self, tableName: str, dbName: str | None = None) -> bool:
        parts = _parts(tableName, dbName)
        return bool(self._names.view(parts) or self._names.find_table(parts))

    def listColumns(self, tableName: str, dbName: str | None = None) -> list[Column]:
        return [
            Column(
                own.name, own.metadata.get("comment"), own.dataType.simpleString(), own.nullable, False, False, False
            )
            for own in self._names.table(_parts(tableName, dbName), None).schema
        ]

    def dropTempView(self, viewName: str) -> bool:
        """Whether there was one. Its cache goes with it."""
        return self._names.drop_view((viewName.strip("`"),))

    def dropGlobalTempView(self, viewName: str) -> bool:
        return self._names.drop_view((GLOBAL_DATABASE, viewName.strip("`")))

    def dropView(self, viewName: str, ifExists: bool = False) -> None:
        if not self._names.drop_view(_parts(viewName)) and not ifExists:
            self._names.table(_parts(viewName), None)

    def listFunctions(self, dbName: str | None = None, pattern: str | None = None) -> list[Function]:
        self._names.database_named(table_name(dbName) if dbName else None)
        return [self.getFunction(name) for name in matching(function_names(self._names), pattern)]

    def functionExists(self, functionName: str, dbName: str | None = None) -> bool:
        names, name = self._names, functionName.lower()
        return bool(names.function(name) or name in (*names.table_functions, "range") or find_function(name))

    def getFunction(self, functionName: str) -> Function:
        if not self.functionExists(functionName):
            raise AnalysisException(f"There is no function {functionName}.", "UNRESOLVED_ROUTINE")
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

    analyzeTable = not_built("Catalog.analyzeTable", _NO_TABLES)
    createDatabase = not_built("Catalog.createDatabase", _NO_TABLES)
    createExternalTable = not_built("Catalog.createExternalTable", _NO_TABLES)
    createTable = not_built("Catalog.createTable", _NO_TABLES)
    dropDatabase = not_built("Catalog.dropDatabase", _NO_TABLES)
    dropTable = not_built("Catalog.dropTable", _NO_TABLES)
    getCreateTableString = not_built("Catalog.getCreateTableString", _NO_TABLES)
    getTableProperties = not_built("Catalog.getTableProperties", _NO_TABLES)
    listPartitions = not_built("Catalog.listPartitions", _NO_TABLES)
    recoverPartitions = not_built("Catalog.recoverPartitions", _NO_TABLES)
    refreshByPath = not_built("Catalog.refreshByPath", _NO_TABLES)
    truncateTable = not_built("Catalog.truncateTable", _NO_TABLES)
