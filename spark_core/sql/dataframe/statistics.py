"""Summaries of a DataFrame: `describe`, `df.stat`, `transpose` and `observe`."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from spark_core import datatypes as t
from spark_core.errors import AnalysisException, IllegalArgumentException, PySparkValueError
from spark_core.planner.functions.coercion import common_type

from ..checks import check_type, listed
from ..column import Column, ColumnOrName, call, lit
from .missing import Missing

if TYPE_CHECKING:
    from ..observation import Observation
    from . import DataFrame

_DESCRIBED = ("count", "mean", "stddev", "min", "max")
_SUMMARIZED = ("count", "mean", "stddev", "min", "25%", "50%", "75%", "max")
_BEST_ACCURACY = (1 << 31) - 1
_LEAST_SUPPORT = 1e-4


def _statistic(name: str, column: Column, kind: t.DataType) -> Column:
    number = column.try_cast(t.DOUBLE) if isinstance(kind, t.StringType) else column
    if name in ("count", "approx_count_distinct", "min", "max"):
        return call(name, column)
    if name in ("mean", "stddev"):
        return call(name, number)
    if name == "count_distinct":
        return call("count", column, is_distinct=True)
    if name.endswith("%") and name[:-1].replace(".", "", 1).isdigit() and float(name[:-1]) <= 100:
        return call("percentile_approx", number, lit(float(name[:-1]) / 100))
    raise IllegalArgumentException(
        f"{name!r} is no statistic. There are {', '.join(_DESCRIBED)}, count_distinct, approx_count_distinct, "
        "and percentiles such as 75%.",
        "UNRECOGNIZED_STATISTIC",
    )


class Statistics(Missing):
    def describe(self, *cols: str | list[str]) -> DataFrame:
        """The count, mean, standard deviation, least and greatest value of columns of numbers and text."""
        return (self.select(listed(cols)) if listed(cols) else self).summary(*_DESCRIBED)

    def summary(self, *statistics: str) -> DataFrame:
        """As `describe` with quartiles, or the statistics that are named."""
        names = listed(statistics) or _SUMMARIZED
        columns = [own for own in self._outputs() if isinstance(own[0].attribute.type, t.NumericType | t.StringType)]
        cells = [
            _statistic(name.lower(), column, own.attribute.type).cast(t.STRING)
            for name in names
            for own, column in columns
        ]
        found, width = self.agg(*cells).collect()[0] if cells else (), len(columns)
        schema = t.StructType(
            [t.StructField(name, t.STRING) for name in ("summary", *[own.name for own, _ in columns])]
        )
        return self._session._local([(name, *found[at * width :][:width]) for at, name in enumerate(names)], schema)

    def _number(self, name: str) -> Column:
        column = self._column(check_type("col", name, str))
        if not isinstance(kind := self.select(column).schema[0].dataType, t.NumericType):
            raise IllegalArgumentException(f"`{name}` is {kind.simpleString()}, and this statistic is of numbers.")
        return column.cast(t.DOUBLE)

    def approxQuantile(
        self, col: str | Sequence[str], probabilities: Sequence[float], relativeError: float
    ) -> list[Any]:
        """Values whose ranks are within the error of these shares: a list, or one for each column. NaN is skipped."""
        names = [col] if isinstance(col, str) else check_type("col", col, list, tuple, str)
        shares = check_type("probabilities", probabilities, list, tuple)
        if not all(isinstance(share, int | float) and 0 <= share <= 1 for share in shares):
            raise PySparkValueError("The probabilities lie between 0 and 1.", "NOT_EXPECTED_TYPE")
        if check_type("relativeError", relativeError, int, float) < 0:
            raise PySparkValueError("`relativeError` cannot be negative.", "NEGATIVE_VALUE")
        accuracy = max(1, round(min(1 / relativeError, _BEST_ACCURACY))) if relativeError else _BEST_ACCURACY
        wanted = lit([float(share) for share in shares]), lit(accuracy)
        values = [call("nanvl", self._number(name), lit(None).cast(t.DOUBLE)) for name in names]
        found = [own or [] for own in self.agg(*[call("percentile_approx", v, *wanted) for v in values]).collect()[0]]
        return found[0] if isinstance(col, str) else found

    def _of_pair(self, first: str, second: str, *functions: str) -> Any:
        """Null counts as 0 here, as in Spark."""
        pair = [call("coalesce", self._number(name), lit(0.0)) for name in (first, second)]
        return self.agg(*[call(function, *pair) for function in functions]).collect()[0]

    def corr(self, col1: str, col2: str, method: str | None = None) -> float:
        """Pearson's correlation."""
        if method not in (None, "", "pearson"):
            raise PySparkValueError(f"The only method is 'pearson', not {method!r}.", "VALUE_NOT_PEARSON")
        both, first, second = self._of_pair(col1, col2, "regr_sxy", "regr_sxx", "regr_syy")
        return both / (first * second) ** 0.5 if first and second else float("nan")

    def cov(self, col1: str, col2: str) -> float:
        """The sample covariance."""
        return self._of_pair(col1, col2, "covar_samp")[0] or 0.0

    def crosstab(self, col1: str, col2: str) -> DataFrame:
        """Counts, with a row for each value of the first column and a column for each of the second."""
        first, second = (
            call("coalesce", self._column(check_type("col", name, str)).cast(t.STRING), lit("null"))
            for name in (col1, col2)
        )
        pairs = self.select(first.alias("row"), call("replace", second, lit("`"), lit("")).alias("column"))
        key, *counts = (table := pairs.groupBy("row").pivot("column").count())._outputs()
        zeroed = [call("coalesce", count, lit(0)).alias(own.name) for own, count in counts]
        return table.select(key[1].alias(f"{col1}_{col2}"), *zeroed)

    def freqItems(self, cols: Sequence[str], support: float | None = None) -> DataFrame:
        """For each column its `1 / support` commonest values, which include all whose share is above `support`."""
        if not _LEAST_SUPPORT <= (support := support or 0.01) <= 1:
            raise IllegalArgumentException(f"`support` lies between {_LEAST_SUPPORT} and 1, and {support} does not.")
        fields, lists = [], []
        for name in check_type("cols", cols, list, tuple):
            counts = self.groupBy(self._column(name)).count()
            kind = t.ArrayType(counts.schema[0].dataType, counts.schema[0].nullable)
            fields.append(t.StructField(f"{name}_freqItems", kind, False))
            lists.append([row[0] for row in counts.sort(-2).take(int(1 / support))])
        return self._session._local([lists], t.StructType(fields))

    def transpose(self, indexColumn: ColumnOrName | None = None) -> DataFrame:
        """A row for each column but the index, which is the first by default, and a column for each of its values."""
        index = self.select(self[0] if indexColumn is None else indexColumn)._relation.columns[0]
        if not isinstance(index.attribute.type, t.AtomicType):
            raise AnalysisException("The index of transpose cannot be nested.", "TRANSPOSE_INVALID_INDEX_COLUMN")
        settings, others = self._settings, [own for own in self._outputs() if own[0].attribute is not index.attribute]
        kind = common_type([own.attribute.type for own, _ in others] or [t.STRING], settings, with_text=False)
        if kind is None:
            raise AnalysisException("The columns have no type in common.", "TRANSPOSE_NO_LEAST_COMMON_TYPE")
        table = self.select(self[0] if indexColumn is None else indexColumn, *[own.cast(kind) for _, own in others])
        key, *values = (own for _, own in table._outputs())
        rows = (
            table.filter(key.isNotNull())
            .sort(key)
            .select(key.cast(t.STRING), *values)
            .take(settings.transpose_rows + 1)
        )
        if len(rows) > settings.transpose_rows:
            message = f"There are more than {settings.transpose_rows} rows, the limit of spark.sql.transposeMaxValues."
            raise AnalysisException(message, "TRANSPOSE_EXCEED_ROW_LIMIT")
        schema = t.StructType([t.StructField("key", t.STRING, False), *[t.StructField(row[0], kind) for row in rows]])
        return self._session._local(
            [(own.name, *[row[at] for row in rows]) for at, (own, _) in enumerate(others, 1)], schema
        )

    def observe(self, observation: Observation | str, *exprs: Column) -> DataFrame:
        """The same rows. The first action on them also computes these aggregates, for `observation.get`."""
        from ..observation import Observation

        if not exprs:
            raise PySparkValueError("observe needs at least one aggregate.", "CANNOT_BE_EMPTY")
        metrics = [check_type("exprs", own, Column) for own in exprs]
        if isinstance(check_type("observation", observation, Observation, str), str):
            self.agg(*metrics)  # only a stream's listener could read them
            return self._next(self._source)
        return observation._on(self._next(self._source), metrics)  # type: ignore[union-attr]
