"""`SQLContext` and `HiveContext`, which older programs make beside their `SparkContext`."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, Self

from spark_core.context import SparkContext

from .checks import NO_JVM, NO_VALUE, not_built
from .session import SparkSession

if TYPE_CHECKING:
    from .dataframe import DataFrame

__all__ = ["HiveContext", "SQLContext"]

_OF_THE_CATALOG = (
    "cacheTable",
    "uncacheTable",
    "clearCache",
    "createExternalTable",
    "registerFunction",
    "refreshTable",
)


class SQLContext:
    """A front for a `SparkSession` and its catalog."""

    def __init__(self, sparkContext: SparkContext, sparkSession: SparkSession | None = None) -> None:
        self._sc = sparkContext
        self.sparkSession = sparkSession or SparkSession.builder.getOrCreate()

    @classmethod
    def getOrCreate(cls, sc: SparkContext | None = None) -> Self:
        return cls(sc or SparkContext.getOrCreate())

    def newSession(self) -> Self:
        return type(self)(self._sc, self.sparkSession.newSession())

    def setConf(self, key: str, value: object) -> None:
        self.sparkSession.conf.set(key, value)

    def getConf(self, key: str, defaultValue: Any = NO_VALUE) -> str | None:
        return self.sparkSession.conf.get(key, defaultValue)

    def registerDataFrameAsTable(self, df: DataFrame, tableName: str) -> None:
        df.createOrReplaceTempView(tableName)

    def dropTempTable(self, tableName: str) -> None:
        self.sparkSession.catalog.dropTempView(tableName)

    def tables(self, dbName: str | None = None) -> DataFrame:
        return self.sparkSession.sql("SHOW TABLES" + (f" IN `{dbName.replace('`', '``')}`" if dbName else ""))

    def tableNames(self, dbName: str | None = None) -> list[str]:
        return [table.name for table in self.sparkSession.catalog.listTables(dbName)]

    registerJavaFunction = not_built("SQLContext.registerJavaFunction", NO_JVM)

    def __getattr__(self, name: str) -> Any:
        session: Any = vars(self).get("sparkSession")
        return getattr(session.catalog if name in _OF_THE_CATALOG else session, name)


class HiveContext(SQLContext):
    """The same as `SQLContext`."""
