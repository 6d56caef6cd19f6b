"""`spark.read` and `df.write`."""

from __future__ import annotations

from typing import TYPE_CHECKING

from .checks import not_built

if TYPE_CHECKING:
    from .dataframe import DataFrame
    from .session import SparkSession


class DataFrameReader:
    def __init__(self, spark: SparkSession) -> None:
        self._spark = spark

    def parquet(self, *paths: str) -> DataFrame:
        from spark_core.sources.parquet import read_parquet

        return self._spark._scan(read_parquet(list(paths), {}, None, self._spark._names.settings))

    def table(self, tableName: str) -> DataFrame:
        return self._spark.table(tableName)


class DataFrameWriter:
    __init__ = not_built("DataFrame.write")


class DataFrameWriterV2:
    __init__ = not_built("DataFrame.writeTo")


class MergeIntoWriter:
    __init__ = not_built("DataFrame.mergeInto")
