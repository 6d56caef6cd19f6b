"""`GroupedData`: a DataFrame's rows in groups, on their way to aggregates."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

from spark_core.datatypes import NumericType, StructType
from spark_core.errors import AnalysisException, PySparkAssertionError, PySparkValueError, UnsupportedOperationException
from spark_core.errors.places import at, caller
from spark_core.planner import syntax as s

from .checks import NO_STREAMS, not_built
from .column import Column, call, expression_of, expressions_of, lit, value_of
from .map_order import in_jvm_order

if TYPE_CHECKING:
    from .dataframe import DataFrame

__all__ = ["GroupedData", "PandasCogroupedOps"]

_SYNONYMS = {"average": "avg", "mean": "avg", "std": "stddev", "size": "count"}


class GroupedData:
    def __init__(self, df: DataFrame, kind: str, grouping: s.Grouping) -> None:
        self._df, self._kind, self._grouping, self._keys = df, kind, grouping, grouping.keys or ()
        self._pivot: tuple[s.Expression, tuple[s.Expression, ...]] | None = None
        self.session = df.sparkSession

    def __repr__(self) -> str:
        from .column_text import text_of

        keys = [
            f"{key.output.name}: {key.output.attribute.type.simpleString()}"
            if isinstance(key, s.Bound)
            else text_of(key)
            for key in self._keys
        ]
        fields = [f"{name}: {kind}" for name, kind in self._df.dtypes]
        more = f" ... {len(fields) - 2} more field{'s' * (len(fields) > 3)}" * (len(fields) > 2)
        value = ", ".join(fields[:2]) + more
        return f"GroupedData[grouping expressions: [{', '.join(keys)}], value: [{value}], type: {self._kind}]"

    def _aggregate(self, aggregates: tuple[s.Expression, ...]) -> DataFrame:
        if self._pivot:
            return self._df._next(s.Pivot(self._df._source, self._keys, *self._pivot, aggregates))
        return self._df._select((*self._keys, *aggregates), self._grouping)

    def agg(self, *exprs: Column | dict[str, str]) -> DataFrame:
        """Takes aggregate Columns, or a dict from the names of columns to those of functions."""
        if len(exprs) == 1 and isinstance(functions := exprs[0], dict):
            pairs = [(functions[name].lower(), name) for name in in_jvm_order(functions)]
            return self._aggregate(expressions_of(call(_SYNONYMS.get(how, how), name) for how, name in pairs))
        columns = [own for own in exprs if isinstance(own, Column)]
        if not exprs or len(columns) < len(exprs):
            raise PySparkAssertionError("agg takes one or more Columns, or one dict.")
        return self._aggregate(expressions_of(columns))

    def count(self) -> DataFrame:
        return self.agg(call("count", lit(1)).alias("count"))

    def _of_numbers(self, function: str, names: Sequence[str]) -> DataFrame:
        df = self._df
        for name, kind in zip(names, df.select(list(names)).schema, strict=False):
            if not isinstance(kind.dataType, NumericType):
                message = (
                    f"`{name}` is {kind.dataType.simpleString()}, and {function}() takes numbers. agg() takes more."
                )
                raise AnalysisException(at(caller(), message), "_LEGACY_ERROR_TEMP_1323")
        numbers = [column for own, column in df._outputs() if isinstance(own.attribute.type, NumericType)]
        return self._aggregate(expressions_of(call(function, own) for own in names or numbers))

    def avg(self, *cols: str) -> DataFrame:
        """Of these columns, or of all that hold numbers."""
        return self._of_numbers("avg", cols)

    mean = avg

    def max(self, *cols: str) -> DataFrame:
        return self._of_numbers("max", cols)

    def min(self, *cols: str) -> DataFrame:
        return self._of_numbers("min", cols)

    def sum(self, *cols: str) -> DataFrame:
        return self._of_numbers("sum", cols)

    def pivot(self, pivot_col: str, values: list[Any] | None = None) -> GroupedData:
        """Gives each aggregate a column for each of these values. Without them, a query finds them first."""
        if self._kind != "GroupBy":
            problem = "REPEATED_PIVOT" if self._pivot else "PIVOT_AFTER_GROUP_BY"
            raise UnsupportedOperationException("pivot comes once, after groupBy.", f"UNSUPPORTED_FEATURE.{problem}")
        pivoted = GroupedData(self._df, "Pivot", self._grouping)
        chosen = self._values_of(pivot_col) if values is None else [value_of(value) for value in values]
        pivoted._pivot = expression_of(pivot_col), tuple(chosen)
        return pivoted

    def _values_of(self, column: str) -> list[s.Expression]:
        from spark_core.datatypes.shapes import first_stored

        most, found = self._df._settings.pivot_values, self._df.select(column).distinct()
        kind = found.schema[0].dataType
        batches = [batch.field(0) for batch in found.sort(1).limit(most + 1)._query().collect()]
        values = [first_stored(batch.slice(row, row + 1), kind) for batch in batches for row in range(len(batch))]
        if len(values) > most:
            message = f"{column} has more than {most} values, the limit of spark.sql.pivotMaxValues."
            raise AnalysisException(at(caller(), message), "_LEGACY_ERROR_TEMP_1324")
        return [s.Value(value, kind) for value in values]

    def applyInPandas(self, func: Callable[..., Any], schema: StructType | str) -> DataFrame:
        """Gives each group to a function as a pandas frame, after its key if the function takes two arguments."""
        from .batch_maps import map_groups

        return map_groups([self], "applyInPandas", func, schema)

    def applyInArrow(self, func: Callable[..., Any], schema: StructType | str) -> DataFrame:
        """As `applyInPandas`, with `pyarrow.Table`."""
        from .batch_maps import map_groups

        return map_groups([self], "applyInArrow", func, schema)

    def apply(self, udf: Any) -> DataFrame:
        """As `applyInPandas`, with a `pandas_udf` of type `GROUPED_MAP`."""
        from .udf_kinds import PandasUDFType

        if isinstance(udf, Column) or getattr(udf, "evalType", None) != PandasUDFType.GROUPED_MAP:
            raise PySparkValueError("apply takes a pandas_udf of type GROUPED_MAP.", "INVALID_UDF_EVAL_TYPE")
        return self.applyInPandas(udf.func, udf.returnType)

    def cogroup(self, other: GroupedData) -> PandasCogroupedOps:
        return PandasCogroupedOps(self, other)

    applyInPandasWithState = not_built("GroupedData.applyInPandasWithState", NO_STREAMS)
    transformWithState = not_built("GroupedData.transformWithState", NO_STREAMS)
    transformWithStateInPandas = not_built("GroupedData.transformWithStateInPandas", NO_STREAMS)


class PandasCogroupedOps:
    """The groups of two DataFrames, paired by key."""

    def __init__(self, gd1: GroupedData, gd2: GroupedData) -> None:
        self._sides = [gd1, gd2]

    def applyInPandas(self, func: Callable[..., Any], schema: StructType | str) -> DataFrame:
        from .batch_maps import map_groups

        return map_groups(self._sides, "applyInPandas", func, schema)

    def applyInArrow(self, func: Callable[..., Any], schema: StructType | str) -> DataFrame:
        from .batch_maps import map_groups

        return map_groups(self._sides, "applyInArrow", func, schema)
