"""`SQLContext` and `HiveContext`, which older programs make beside their `SparkContext`."""

from typing import Any, Self

from spark_core.context import SparkContext

from .conf import NO_DEFAULT
from .session import SparkSession

__all__ = ["HiveContext", "SQLContext"]


class SQLContext:
    """A front for a `SparkSession`."""

    def __init__(self, sparkContext: SparkContext, sparkSession: SparkSession | None = None) -> None:
        self._sc = sparkContext
        self.sparkSession = sparkSession or SparkSession.builder.getOrCreate()

    @classmethod
    def getOrCreate(cls, sc: SparkContext) -> Self:
        return cls(sc)

    def setConf(self, key: str, value: object) -> None:
        self.sparkSession.conf.set(key, value)

    def getConf(self, key: str, defaultValue: Any = NO_DEFAULT) -> str | None:
        return self.sparkSession.conf.get(key, defaultValue)

    def __getattr__(self, name: str) -> Any:
        return getattr(vars(self).get("sparkSession"), name)


class HiveContext(SQLContext):
    """The same as `SQLContext`."""
