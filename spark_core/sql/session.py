"""`SparkSession`, as the way to a `SparkContext`."""

from __future__ import annotations

from typing import Any, ClassVar, NoReturn, Self

from spark_core.conf import SparkConf
from spark_core.context import SparkContext
from spark_core.errors import PySparkNotImplementedError

__all__ = ["SparkSession"]

_NEEDS_DATAFRAMES = frozenset(
    ["catalog", "conf", "createDataFrame", "dataSource", "range", "read", "readStream", "sql", "streams", "table", "tvf", "udf", "udtf"]
)


class Builder:
    """Gathers settings for `getOrCreate`."""

    def __init__(self) -> None:
        self._conf = SparkConf()

    def config(
        self, key: str | None = None, value: Any = None, conf: SparkConf | None = None, *, map: Any = None
    ) -> Self:
        pairs = conf.getAll() if conf is not None else map.items() if map is not None else [(key, value)]
        self._conf.setAll((name, str(own).lower() if isinstance(own, bool) else own) for name, own in pairs)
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
        return SparkSession.getActiveSession() or SparkSession(SparkContext.getOrCreate(self._conf))


class _NewBuilder:
    def __get__(self, _session: object, _owner: type) -> Builder:
        return Builder()


class SparkSession:
    Builder = Builder
    builder = _NewBuilder()
    _latest: ClassVar[SparkSession | None] = None

    def __init__(self, sparkContext: SparkContext) -> None:
        self.sparkContext = sparkContext
        SparkSession._latest = self

    @classmethod
    def getActiveSession(cls) -> SparkSession | None:
        latest = SparkSession._latest
        return latest if latest and latest.sparkContext is SparkContext._active_spark_context else None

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
