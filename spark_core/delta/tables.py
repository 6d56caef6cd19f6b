"""`delta.tables`: changing and looking after a Delta table from Python."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, Self

from spark_core import datatypes as t
from spark_core.errors import AnalysisException, PySparkNotImplementedError
from spark_core.errors.places import caller
from spark_core.planner import syntax as s
from spark_core.planner.parser import parse_expression
from spark_core.planner.parser.changes import MATCHED, NOT_MATCHED, NOT_MATCHED_BY_SOURCE, Assignments, Clause
from spark_core.planner.parser.tables import Transform
from spark_core.sources.places import is_remote
from spark_core.sql.checks import check_type, listed, not_built
from spark_core.sql.column import Column, value_of
from spark_core.sql.dataframe import DataFrame
from spark_core.sql.lakehouse import changes
from spark_core.sql.names import Parts, table_name
from spark_core.sql.session import SparkSession
from spark_core.sql.warehouse.definitions import GENERATED, Definition
from spark_core.sql.warehouse.saving import create_table

if TYPE_CHECKING:
    from spark_core.sql.lakehouse.delta import DeltaStore

__all__ = ["DeltaMergeBuilder", "DeltaOptimizeBuilder", "DeltaTable", "DeltaTableBuilder"]

Condition = str | Column | None
Values = Mapping[str, str | Column]


def _expression(given: str | Column) -> s.Expression:
    """A string is SQL."""
    return parse_expression(given) if isinstance(given, str) else check_type("value", given, Column)._expression


def _clause(when: str, condition: Condition, action: str, values: Values | None = None) -> Clause:
    pairs: Assignments | None = None
    if values is not None:
        pairs = tuple([(table_name(name), _expression(own)) for name, own in values.items()])
    return Clause(when, None if condition is None else _expression(condition), action, pairs)


def _upkeep() -> Any:
    from spark_core.sql.lakehouse import delta_upkeep

    return delta_upkeep


class DeltaTable:
    def __init__(self, spark: SparkSession, parts: Parts, alias: str | None = None) -> None:
        self._spark, self._parts, self._alias = spark, parts, alias
        self._parts = self._store().parts

    def _store(self) -> DeltaStore:
        from spark_core.sql.lakehouse.delta import DeltaStore

        store = self._spark._names.find_store(self._parts)
        if not isinstance(store, DeltaStore):
            raise AnalysisException(f"{self._parts[-1]} is no Delta table.", "DELTA_MISSING_DELTA_TABLE")
        return store

    @classmethod
    def forPath(cls, sparkSession: SparkSession, path: str, hadoopConf: Mapping[str, str] | None = None) -> Self:
        if hadoopConf and is_remote(str(path)):
            raise PySparkNotImplementedError("forPath takes no hadoopConf here. Put those keys in spark.conf.")
        return cls(sparkSession, ("delta", str(path)))

    @classmethod
    def forName(cls, sparkSession: SparkSession, tableOrViewName: str) -> Self:
        return cls(sparkSession, table_name(tableOrViewName))

    @classmethod
    def convertToDelta(
        cls, sparkSession: SparkSession, identifier: str, partitionSchema: str | t.StructType | None = None
    ) -> Self:
        from spark_core.sql.lakehouse.delta_converting import convert

        keys = t.StructType.fromDDL(partitionSchema) if isinstance(partitionSchema, str) else partitionSchema
        convert(
            sparkSession, parts := table_name(identifier), keys if isinstance(keys, t.StructType) else t.StructType()
        )
        return cls.forPath(sparkSession, parts[-1])

    @classmethod
    def isDeltaTable(cls, sparkSession: SparkSession, identifier: str) -> bool:
        return sparkSession._names.find_store(("delta", str(identifier))) is not None

    @classmethod
    def create(cls, sparkSession: SparkSession | None = None) -> DeltaTableBuilder:
        return DeltaTableBuilder(sparkSession, "error")

    @classmethod
    def createIfNotExists(cls, sparkSession: SparkSession | None = None) -> DeltaTableBuilder:
        return DeltaTableBuilder(sparkSession, "ignore")

    @classmethod
    def replace(cls, sparkSession: SparkSession | None = None) -> DeltaTableBuilder:
        return DeltaTableBuilder(sparkSession, "replace")

    @classmethod
    def createOrReplace(cls, sparkSession: SparkSession | None = None) -> DeltaTableBuilder:
        return DeltaTableBuilder(sparkSession, "overwrite")

    def toDF(self) -> DataFrame:
        rows = DataFrame(self._spark, self._store().relation())
        return rows.alias(self._alias) if self._alias else rows

    def alias(self, aliasName: str) -> Self:
        return type(self)(self._spark, self._parts, aliasName)

    def delete(self, condition: Condition = None) -> None:
        changes.change(self._store(), self._alias, _clause(MATCHED, condition, "delete"))

    def update(self, condition: Condition = None, set: Values | None = None) -> None:  # noqa: A002
        changes.change(self._store(), self._alias, _clause(MATCHED, condition, "update", check_type("set", set, dict)))

    def merge(self, source: DataFrame, condition: str | Column) -> DeltaMergeBuilder:
        return DeltaMergeBuilder(self, check_type("source", source, DataFrame), Column(_expression(condition)))

    def history(self, limit: int | None = None) -> DataFrame:
        return _upkeep().history(self._store(), limit)

    def detail(self) -> DataFrame:
        return _upkeep().detail(self._store())

    def vacuum(self, retentionHours: float | None = None) -> DataFrame:
        return _upkeep().vacuum(self._store(), retentionHours, False)

    def optimize(self) -> DeltaOptimizeBuilder:
        return DeltaOptimizeBuilder(self)

    def restoreToVersion(self, version: int) -> DataFrame:
        return _upkeep().restore(self._store(), "versionasof", value_of(version))

    def restoreToTimestamp(self, timestamp: str) -> DataFrame:
        return _upkeep().restore(self._store(), "timestampasof", value_of(timestamp))

    addFeatureSupport = not_built("DeltaTable.addFeatureSupport")
    clone = not_built("DeltaTable.clone")
    dropFeatureSupport = not_built("DeltaTable.dropFeatureSupport")
    generate = not_built("DeltaTable.generate")
    upgradeTableProtocol = not_built("DeltaTable.upgradeTableProtocol")


class DeltaMergeBuilder:
    """Each method gives a new builder."""

    def __init__(
        self,
        table: DeltaTable,
        source: DataFrame,
        condition: Column,
        clauses: tuple[Clause, ...] = (),
        evolves: bool = False,
    ) -> None:
        self._merge, self._clauses, self._evolves = (table, source, condition), clauses, evolves

    def _with(self, when: str, condition: Condition, action: str, values: Values | None = None) -> Self:
        return type(self)(*self._merge, (*self._clauses, _clause(when, condition, action, values)), self._evolves)

    def whenMatchedUpdate(self, condition: Condition = None, set: Values | None = None) -> Self:  # noqa: A002
        return self._with(MATCHED, condition, "update", check_type("set", set, dict))

    def whenMatchedUpdateAll(self, condition: Condition = None) -> Self:
        return self._with(MATCHED, condition, "update")

    def whenMatchedDelete(self, condition: Condition = None) -> Self:
        return self._with(MATCHED, condition, "delete")

    def whenNotMatchedInsert(self, condition: Condition = None, values: Values | None = None) -> Self:
        return self._with(NOT_MATCHED, condition, "insert", check_type("values", values, dict))

    def whenNotMatchedInsertAll(self, condition: Condition = None) -> Self:
        return self._with(NOT_MATCHED, condition, "insert")

    def whenNotMatchedBySourceUpdate(self, condition: Condition = None, set: Values | None = None) -> Self:  # noqa: A002
        return self._with(NOT_MATCHED_BY_SOURCE, condition, "update", check_type("set", set, dict))

    def whenNotMatchedBySourceDelete(self, condition: Condition = None) -> Self:
        return self._with(NOT_MATCHED_BY_SOURCE, condition, "delete")

    def withSchemaEvolution(self) -> Self:
        return type(self)(*self._merge, self._clauses, True)

    def execute(self) -> DataFrame:
        table, source, condition = self._merge
        counts = changes.merge(table._store(), table._alias, source, condition, self._clauses, self._evolves)
        return changes.as_frame(table._spark, counts)


class DeltaOptimizeBuilder:
    def __init__(self, table: DeltaTable, condition: str | None = None) -> None:
        self._table, self._condition = table, condition

    def where(self, partitionFilter: str) -> Self:
        return type(self)(
            self._table, f"({self._condition}) AND ({partitionFilter})" if self._condition else partitionFilter
        )

    def executeCompaction(self) -> DataFrame:
        return self.executeZOrderBy()

    def executeZOrderBy(self, *cols: str | list[str]) -> DataFrame:
        return _upkeep().optimize(
            self._table._store(), _expression(self._condition) if self._condition else None, listed(cols)
        )


class DeltaTableBuilder:
    def __init__(self, spark: SparkSession | None, mode: str) -> None:
        self._spark, self._mode, self._name = spark or SparkSession.active(), mode, ""
        self._definition = Definition(provider="delta")

    def _with(self, **changed: Any) -> Self:
        self._definition = self._definition._replace(**changed)
        return self

    def tableName(self, identifier: str) -> Self:
        self._name = identifier
        return self

    def location(self, location: str) -> Self:
        return self._with(location=str(location))

    def comment(self, comment: str) -> Self:
        return self._with(comment=comment)

    def addColumn(
        self,
        colName: str,
        dataType: str | t.DataType,
        nullable: bool = True,
        generatedAlwaysAs: str | None = None,
        comment: str | None = None,
    ) -> Self:
        kind = t.DataType.fromDDL(dataType) if isinstance(dataType, str) else dataType
        pairs = {"comment": comment, GENERATED: check_type("generatedAlwaysAs", generatedAlwaysAs or "", str)}
        return self.addColumns(
            [t.StructField(colName, kind, nullable, {key: own for key, own in pairs.items() if own})]
        )

    def addColumns(self, cols: t.StructType | list[t.StructField]) -> Self:
        return self._with(schema=t.StructType([*self._definition.schema, *cols]))

    def partitionedBy(self, *cols: str | list[str]) -> Self:
        return self._with(partition_by=[Transform("identity", name) for name in listed(cols)])

    def clusterBy(self, *cols: str | list[str]) -> Self:
        return self._with(cluster_by=listed(cols))

    def property(self, key: str, value: str) -> Self:
        return self._with(properties={**self._definition.properties, key: value})

    def execute(self) -> DeltaTable:
        if not (self._name or self._definition.location):
            raise AnalysisException(
                "A table needs a name or a location.", "DELTA_CREATE_TABLE_MISSING_TABLE_NAME_OR_LOCATION"
            )
        parts = table_name(self._name) if self._name else ("delta", self._definition.location)
        create_table(self._spark, parts, self._definition, None, self._mode, caller())
        return DeltaTable(self._spark, parts)
