"""Steps that choose, add and rename columns."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from spark_core.datatypes import StructType
from spark_core.errors import PySparkAssertionError, PySparkValueError
from spark_core.errors.places import caller
from spark_core.planner import syntax as s
from spark_core.planner.parser import parse_expression

from ..checks import check_type, listed
from ..column import Column, ColumnOrName, expression_of, expressions_of
from .core import DataFrameCore

if TYPE_CHECKING:
    from ..group import GroupedData
    from . import DataFrame

Columns = ColumnOrName | Sequence[ColumnOrName]


def _one_or_many(columns: Columns) -> tuple[s.Expression, ...]:
    return expressions_of(columns if isinstance(columns, list | tuple) else [columns])  # type: ignore[list-item]


class Selecting(DataFrameCore):
    def select(self, *cols: Columns) -> DataFrame:
        return self._select(expressions_of(listed(cols)))

    def selectExpr(self, *expr: str | list[str]) -> DataFrame:
        return self._select([parse_expression(check_type("expr", text, str)) for text in listed(expr)])

    def withColumn(self, colName: str, col: Column) -> DataFrame:
        """Replaces the column of this name, or adds it at the end."""
        return self.withColumns({colName: check_type("col", col, Column)})

    def withColumns(self, *colsMap: dict[str, Column]) -> DataFrame:
        if len(colsMap) != 1:
            raise PySparkAssertionError("withColumns takes one dict.")
        pairs = check_type("colsMap", colsMap[0], dict).items()
        aliases = [s.Alias(expression_of(column), (check_type("colName", name, str),)) for name, column in pairs]
        return self._next(s.WithColumns(self._source, tuple(aliases)))

    def withMetadata(self, columnName: str, metadata: dict[str, Any]) -> DataFrame:
        alias = s.Alias(expression_of(self._column(columnName)), (columnName,), check_type("metadata", metadata, dict))
        return self._next(s.WithColumns(self._source, (alias,)))

    def withColumnRenamed(self, existing: str, new: str) -> DataFrame:
        """A name that is not there is ignored."""
        return self.withColumnsRenamed({existing: new})

    def withColumnsRenamed(self, colsMap: dict[str, str]) -> DataFrame:
        """The pairs apply one after the other."""
        fold, names = self._session._names.analysis().fold, self.columns
        positions: dict[str, list[int]] = {}
        for position, name in enumerate(names):
            positions.setdefault(fold(name), []).append(position)
        for old, new in check_type("colsMap", colsMap, dict).items():
            for position in positions.pop(fold(check_type("existing", old, str)), ()):
                names[position] = new
                positions.setdefault(fold(check_type("new", new, str)), []).append(position)
        return self.toDF(*names)

    def toDF(self, *cols: str) -> DataFrame:
        """Gives all columns new names."""
        names = tuple([check_type("cols", name, str) for name in cols])
        return self._next(s.Aliased(self._source, None, names, caller()))

    def alias(self, alias: str) -> DataFrame:
        """Names the DataFrame, so that `col("alias.name")` finds its columns."""
        return self._next(s.Aliased(self._source, check_type("alias", alias, str)))

    def drop(self, *cols: ColumnOrName) -> DataFrame:
        """Columns that are not there are ignored."""
        return self._next(s.Drop(self._source, tuple([c if isinstance(c, str) else expression_of(c) for c in cols])))

    def to(self, schema: StructType) -> DataFrame:
        """Picks, orders and casts columns and fields by name, to fit a schema."""
        from .fitting import fitted

        return self._select(fitted(self._outputs(), check_type("schema", schema, StructType), self._settings))

    def unpivot(self, ids: Columns, values: Columns | None, variableColumnName: str, valueColumnName: str) -> DataFrame:
        """A row for each of the `values` columns, or for each column that is not among the `ids`."""
        if ids is None:
            raise PySparkValueError("`ids` cannot be None.", "CANNOT_BE_NONE")
        groups = None if values is None else tuple([(None, (own,)) for own in _one_or_many(values)])
        kept = _one_or_many(ids)
        return self._next(s.Unpivot(self._source, kept, groups, variableColumnName, (valueColumnName,), True, caller()))

    melt = unpivot

    def _keys(self, columns: Sequence[Any]) -> tuple[s.Expression, ...]:
        """An integer is a position, from 1."""
        if any(type(own) is int and own < 1 for own in columns):
            raise PySparkValueError("The positions of columns start at 1.", "INDEX_NOT_POSITIVE")
        return expressions_of([self[own - 1] if type(own) is int else own for own in columns])

    def _grouped(self, kind: str, keys: tuple[s.Expression, ...], sets: Any = None) -> GroupedData:
        from ..group import GroupedData

        return GroupedData(self._next(self._source), kind, s.Grouping(keys, sets and tuple(sets), False))

    def groupBy(self, *cols: Columns | int) -> GroupedData:
        return self._grouped("GroupBy", self._keys(listed(cols)))

    groupby = groupBy

    def rollup(self, *cols: Columns | int) -> GroupedData:
        """Groups by each leading run of these columns."""
        from spark_core.planner.grouping_sets import rollup

        keys = self._keys(listed(cols))
        return self._grouped("Rollup", keys, rollup([(position,) for position in range(len(keys))]))

    def cube(self, *cols: Columns | int) -> GroupedData:
        """Groups by each subset of these columns."""
        from spark_core.planner.grouping_sets import cube

        keys = self._keys(listed(cols))
        return self._grouped("Cube", keys, cube([(position,) for position in range(len(keys))]))

    def groupingSets(self, groupingSets: Sequence[Sequence[ColumnOrName]], *cols: ColumnOrName) -> GroupedData:
        """Groups by each of the sets, and shows the keys `cols`."""
        shown = self._keys(listed(cols))
        keys, sets = list(shown), []
        for members in map(self._keys, groupingSets):
            sets.append(tuple(range(len(keys), len(keys) + len(members))))
            keys += members
        grouped = self._grouped("GroupingSets", tuple(keys), sets)
        grouped._keys = shown
        return grouped

    def agg(self, *exprs: Column | dict[str, str]) -> DataFrame:
        return self.groupBy().agg(*exprs)
