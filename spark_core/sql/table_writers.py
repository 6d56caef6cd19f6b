"""`df.writeTo` and `df.mergeInto`."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, Self

from spark_core.errors import AnalysisException
from spark_core.errors.places import caller
from spark_core.planner import syntax as s
from spark_core.planner.parser.changes import MATCHED, NOT_MATCHED, NOT_MATCHED_BY_SOURCE, Clause
from spark_core.planner.parser.tables import transform_of

from .column import Column, expression_of
from .conf import as_text
from .names import table_name
from .warehouse import saving
from .warehouse.definitions import Definition

if TYPE_CHECKING:
    from .dataframe import DataFrame
    from .warehouse.stores import Store


class DataFrameWriterV2:
    def __init__(self, df: DataFrame, table: str) -> None:
        self._df, self._parts, self._definition = df, table_name(table), Definition()

    def _with(self, **changes: Any) -> Self:
        self._definition = self._definition._replace(**changes)
        return self

    def using(self, provider: str) -> Self:
        return self._with(provider=provider)

    def option(self, key: str, value: Any) -> Self:
        return self._with(options={**self._definition.options, key.lower(): as_text(value)})

    def options(self, **options: Any) -> Self:
        for key, value in options.items():
            self.option(key, value)
        return self

    def tableProperty(self, property: str, value: str) -> Self:  # noqa: A002
        if property in ("location", "comment"):
            return self._with(**{property: value})
        return self._with(properties={**self._definition.properties, property: value})

    def partitionedBy(self, col: Column | str, *cols: Column | str) -> Self:
        return self._with(partition_by=[transform_of(expression_of(own)) for own in (col, *cols)])

    def clusterBy(self, col: str, *cols: str) -> Self:
        return self._with(cluster_by=[col, *cols])

    def _create(self, mode: str) -> None:
        saving.create_table(self._df.sparkSession, self._parts, self._definition, self._df, mode, caller())

    def create(self) -> None:
        self._create("error")

    def replace(self) -> None:
        self._create("replace")

    def createOrReplace(self) -> None:
        self._create("overwrite")

    def _fitted(self) -> tuple[Store, DataFrame, Mapping[str, str]]:
        store, options = self._df.sparkSession._names.store(self._parts, caller()), self._definition.options
        return store, saving.by_name(store, self._df, options), options

    def append(self) -> None:
        store, rows, options = self._fitted()
        store.append(rows, options)

    def overwrite(self, condition: Column) -> None:
        store, rows, options = self._fitted()
        if isinstance(own := expression_of(condition), s.Value) and own.value is True:
            store.overwrite(rows, {}, options)
        else:
            store.overwrite_where(rows, condition, options)

    def overwritePartitions(self) -> None:
        store, rows, options = self._fitted()
        store.overwrite_partitions(rows, options)


class _When:
    _when: str

    def __init__(self, writer: MergeIntoWriter, condition: Column | None) -> None:
        self._writer, self._condition = writer, None if condition is None else expression_of(condition)

    def _then(self, action: str, assignments: Mapping[str, Column] | None = None) -> MergeIntoWriter:
        pairs = assignments and tuple([(table_name(key), expression_of(own)) for key, own in assignments.items()])
        self._writer._clauses.append(
            Clause(self._when, self._condition, action, None if assignments is None else tuple(pairs or ()))
        )
        return self._writer


class MergeIntoWriter:
    class WhenMatched(_When):
        _when = MATCHED

        def updateAll(self) -> MergeIntoWriter:
            return self._then("update")

        def update(self, assignments: dict[str, Column]) -> MergeIntoWriter:
            return self._then("update", assignments)

        def delete(self) -> MergeIntoWriter:
            return self._then("delete")

    class WhenNotMatched(_When):
        _when = NOT_MATCHED

        def insertAll(self) -> MergeIntoWriter:
            return self._then("insert")

        def insert(self, assignments: dict[str, Column]) -> MergeIntoWriter:
            return self._then("insert", assignments)

    class WhenNotMatchedBySource(WhenMatched):
        _when = NOT_MATCHED_BY_SOURCE

    def __init__(self, df: DataFrame, table: str, condition: Column) -> None:
        self._df, self._parts, self._condition = df, table_name(table), condition
        self._clauses: list[Clause] = []
        self._evolves = False

    def whenMatched(self, condition: Column | None = None) -> WhenMatched:
        return self.WhenMatched(self, condition)

    def whenNotMatched(self, condition: Column | None = None) -> WhenNotMatched:
        return self.WhenNotMatched(self, condition)

    def whenNotMatchedBySource(self, condition: Column | None = None) -> WhenNotMatchedBySource:
        return self.WhenNotMatchedBySource(self, condition)

    def withSchemaEvolution(self) -> Self:
        self._evolves = True
        return self

    def merge(self) -> None:
        from .lakehouse.changes import merge

        if not self._clauses:
            raise AnalysisException("A merge needs at least one `when` clause.", "NO_MERGE_ACTION_SPECIFIED")
        store = self._df.sparkSession._names.store(self._parts, caller())
        merge(store, None, self._df, self._condition, self._clauses, self._evolves)
