"""`DataFrame`."""

from __future__ import annotations

from typing import TYPE_CHECKING

from spark_core.datatypes import Row, StructType
from spark_core.datatypes.python_values import to_rows
from spark_core.planner import syntax as s
from spark_core.planner.analyzer import Relation
from spark_core.planner.queries import Query

if TYPE_CHECKING:
    from .session import SparkSession


class DataFrame:
    def __init__(self, session: SparkSession, relation: Relation) -> None:
        self.sparkSession, self._relation = session, relation

    @property
    def schema(self) -> StructType:
        return self._relation.schema

    @property
    def columns(self) -> list[str]:
        return [column.name for column in self._relation.columns]

    def _query(self) -> Query:
        return Query(self._relation, self.sparkSession.sparkContext, self.sparkSession._names.settings, {})

    def collect(self) -> list[Row]:
        schema = self.schema
        return [row for batch in self._query().collect() for row in to_rows(batch, schema)]

    def createOrReplaceTempView(self, name: str) -> None:
        self.sparkSession._names.views[name.lower()] = self.sparkSession._analyze(s.Aliased(s.Analyzed(self._relation), name))
