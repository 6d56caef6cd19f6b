"""`spark.tvf`: the functions that give tables."""

from __future__ import annotations

from typing import TYPE_CHECKING

from spark_core.errors import PySparkValueError
from spark_core.errors.places import caller
from spark_core.planner import syntax as s

from .column import Column, expressions_of

if TYPE_CHECKING:
    from .dataframe import DataFrame
    from .session import SparkSession

__all__ = ["TableValuedFunction"]


class TableValuedFunction:
    def __init__(self, sparkSession: SparkSession) -> None:
        self._session, self.range = sparkSession, sparkSession.range

    def _call(self, name: str, *arguments: Column) -> DataFrame:
        return self._session._frame(s.TableCall(s.Call(name, expressions_of(arguments), caller())))

    def explode(self, collection: Column) -> DataFrame:
        return self._call("explode", collection)

    def explode_outer(self, collection: Column) -> DataFrame:
        return self._call("explode_outer", collection)

    def posexplode(self, collection: Column) -> DataFrame:
        return self._call("posexplode", collection)

    def posexplode_outer(self, collection: Column) -> DataFrame:
        return self._call("posexplode_outer", collection)

    def inline(self, input: Column) -> DataFrame:
        return self._call("inline", input)

    def inline_outer(self, input: Column) -> DataFrame:
        return self._call("inline_outer", input)

    def variant_explode(self, input: Column) -> DataFrame:
        return self._call("variant_explode", input)

    def variant_explode_outer(self, input: Column) -> DataFrame:
        return self._call("variant_explode_outer", input)

    def collations(self) -> DataFrame:
        return self._call("collations")

    def sql_keywords(self) -> DataFrame:
        return self._call("sql_keywords")

    def python_worker_logs(self) -> DataFrame:
        return self._call("python_worker_logs")

    def json_tuple(self, input: Column, *fields: Column) -> DataFrame:
        if not fields:
            raise PySparkValueError("json_tuple needs at least one field.", "CANNOT_BE_EMPTY")
        return self._call("json_tuple", input, *fields)

    def stack(self, n: Column, *fields: Column) -> DataFrame:
        return self._call("stack", n, *fields)
