"""`SparkSession`, as the way to a `SparkContext`."""

from __future__ import annotations

from functools import cached_property
from typing import TYPE_CHECKING, Any, ClassVar, NoReturn, Self

from spark_core.conf import SparkConf
from spark_core.context import SparkContext
from spark_core.errors import PySparkNotImplementedError, PySparkRuntimeError

from .conf import RuntimeConfig, as_text
from .readwriter import DataFrameReader

if TYPE_CHECKING:
    from spark_core.planner import syntax as s
    from spark_core.planner.analyzer import Relation
    from spark_core.sources.tables import Table

    from .dataframe import DataFrame
    from .names import Names

__all__ = ["SparkSession"]

_NEEDS_DATAFRAMES = frozenset(
    [
        "catalog",
        "createDataFrame",
        "dataSource",
        "range",
        "readStream",
        "streams",
        "table",
        "tvf",
        "udf",
        "udtf",
    ]
)


class Builder:
    """Gathers settings for `getOrCreate`."""

    def __init__(self) -> None:
        self._conf = SparkConf(loadDefaults=False)

    def config(
        self,
        key: str | None = None,
        value: Any = None,
        conf: SparkConf | None = None,
        *,
        map: Any = None,  # noqa: A002
    ) -> Self:
        pairs = conf.getAll() if conf is not None else map.items() if map is not None else [(key, value)]
        self._conf.setAll((str(name), as_text(own)) for name, own in pairs)
        return self

    def master(self, master: str) -> Self:
        return self.config("spark.master", master)

    def appName(self, name: str) -> Self:
        return self.config("spark.app.name", name)

    def enableHiveSupport(self) -> Self:
        return self.config("spark.sql.catalogImplementation", "hive")

    def remote(self, url: str) -> NoReturn:
        raise PySparkNotImplementedError("Spark Connect is not built: spark-core runs in the program's own process.")

    def getOrCreate(self) -> SparkSession:
        """With a context already running, the settings reach `spark.conf` alone, as in Spark."""
        session = SparkSession.getActiveSession() or SparkSession(SparkContext.getOrCreate(self._conf))
        session.conf._pairs.update(self._conf.getAll())
        return session


class _NewBuilder:
    def __get__(self, _session: object, _owner: type) -> Builder:
        return Builder()


class SparkSession:
    Builder = Builder
    builder = _NewBuilder()
    _latest: ClassVar[SparkSession | None] = None

    def __init__(self, sparkContext: SparkContext) -> None:
        self.sparkContext = self._sc = sparkContext
        self.conf = RuntimeConfig(sparkContext.getConf())
        SparkSession._latest = self

    @classmethod
    def getActiveSession(cls) -> SparkSession | None:
        latest = SparkSession._latest
        return latest if latest and latest.sparkContext is SparkContext._active_spark_context else None

    @classmethod
    def active(cls) -> SparkSession:
        if session := cls.getActiveSession():
            return session
        raise PySparkRuntimeError("There is no SparkSession. Make one with SparkSession.builder.getOrCreate().")

    @cached_property
    def _names(self) -> Names:
        from .names import Names

        return Names(self.conf)

    def _analyze(self, query: s.Query) -> Relation:
        from spark_core.planner.analyzer import analyze

        return analyze(query, self._names)

    def _scan(self, table: Table) -> DataFrame:
        from spark_core.planner.analyzer.tables import scan_of

        from .dataframe import DataFrame

        return DataFrame(self, scan_of(table))

    @property
    def read(self) -> DataFrameReader:
        return DataFrameReader(self)

    def sql(self, sqlQuery: str) -> DataFrame:
        from spark_core.planner.parser import parse_query

        from .dataframe import DataFrame

        return DataFrame(self, self._analyze(parse_query(sqlQuery)))

    @property
    def version(self) -> str:
        return self.sparkContext.version

    def stop(self) -> None:
        self.sparkContext.stop()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_error: object) -> None:
        self.stop()

    def __getattr__(self, name: str) -> NoReturn:
        if name in _NEEDS_DATAFRAMES:
            raise PySparkNotImplementedError(f"SparkSession.{name} is not built: spark-core has no DataFrames yet.")
        raise AttributeError(f"'SparkSession' object has no attribute {name!r}")
