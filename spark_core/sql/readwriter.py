"""`spark.read`."""

from __future__ import annotations

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from .dataframe import DataFrame
    from .session import SparkSession


class DataFrameReader:
    def __init__(self, spark: SparkSession) -> None:
        self._spark = spark

    def parquet(self, *paths: str) -> DataFrame:
        from spark_core.sources.parquet import read_parquet

        return self._spark._scan(read_parquet(list(paths), {}, None, self._spark._names.settings))
