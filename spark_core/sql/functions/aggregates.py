"""Aggregates."""

from __future__ import annotations

from collections.abc import Sequence

from ..column import Column, ColumnOrName, call, lit
from ._arguments import (
    literals,
    numbers,
)


def any_value(col: ColumnOrName, ignoreNulls: bool | Column | None = None) -> Column:
    return call("any_value", col, *literals(ignoreNulls))


def approx_count_distinct(col: ColumnOrName, rsd: float | None = None) -> Column:
    return call("approx_count_distinct", col, *literals(rsd))


def approx_percentile(
    col: ColumnOrName, percentage: Column | float | Sequence[float], accuracy: Column | int = 10000
) -> Column:
    return call("approx_percentile", col, numbers(percentage), lit(accuracy))


def array_agg(col: ColumnOrName) -> Column:
    return call("array_agg", col)


def avg(col: ColumnOrName) -> Column:
    return call("avg", col)


def bit_and(col: ColumnOrName) -> Column:
    return call("bit_and", col)


def bit_or(col: ColumnOrName) -> Column:
    return call("bit_or", col)


def bit_xor(col: ColumnOrName) -> Column:
    return call("bit_xor", col)


def bitmap_and_agg(col: ColumnOrName) -> Column:
    return call("bitmap_and_agg", col)


def bitmap_construct_agg(col: ColumnOrName) -> Column:
    return call("bitmap_construct_agg", col)


def bitmap_or_agg(col: ColumnOrName) -> Column:
    return call("bitmap_or_agg", col)


def bool_and(col: ColumnOrName) -> Column:
    return call("bool_and", col)


def bool_or(col: ColumnOrName) -> Column:
    return call("bool_or", col)


def collect_list(col: ColumnOrName) -> Column:
    return call("collect_list", col)


def collect_set(col: ColumnOrName) -> Column:
    return call("collect_set", col)


def collect_union(col: ColumnOrName) -> Column:
    return call("collect_union", col)


def corr(col1: ColumnOrName, col2: ColumnOrName) -> Column:
    return call("corr", col1, col2)


def count(col: ColumnOrName) -> Column:
    return call("count", col)


def count_distinct(col: ColumnOrName, *cols: ColumnOrName) -> Column:
    return call("count", col, *cols, is_distinct=True)


def count_if(col: ColumnOrName) -> Column:
    return call("count_if", col)


def covar_pop(col1: ColumnOrName, col2: ColumnOrName) -> Column:
    return call("covar_pop", col1, col2)


def covar_samp(col1: ColumnOrName, col2: ColumnOrName) -> Column:
    return call("covar_samp", col1, col2)


def every(col: ColumnOrName) -> Column:
    return call("every", col)


def first(col: ColumnOrName, ignorenulls: bool = False) -> Column:
    return call("first", col, lit(ignorenulls))


def first_value(col: ColumnOrName, ignoreNulls: bool | Column | None = None) -> Column:
    return call("first_value", col, *literals(ignoreNulls))


def grouping(col: ColumnOrName) -> Column:
    """1 where a row of a rollup or cube sums over this key."""
    return call("grouping", col)


def grouping_id(*cols: ColumnOrName) -> Column:
    return call("grouping_id", *cols)


def histogram_numeric(col: ColumnOrName, nBins: Column) -> Column:
    return call("histogram_numeric", col, nBins)


def kurtosis(col: ColumnOrName) -> Column:
    return call("kurtosis", col)


def last(col: ColumnOrName, ignorenulls: bool = False) -> Column:
    return call("last", col, lit(ignorenulls))


def last_value(col: ColumnOrName, ignoreNulls: bool | Column | None = None) -> Column:
    return call("last_value", col, *literals(ignoreNulls))


def listagg(col: ColumnOrName, delimiter: Column | str | bytes | None = None) -> Column:
    return call("listagg", col, *literals(delimiter))


def listagg_distinct(col: ColumnOrName, delimiter: Column | str | bytes | None = None) -> Column:
    return call("listagg", col, *literals(delimiter), is_distinct=True)


def max(col: ColumnOrName) -> Column:
    return call("max", col)


def max_by(col: ColumnOrName, ord: ColumnOrName, k: int | None = None) -> Column:
    return call("max_by", col, ord, *literals(k))


def mean(col: ColumnOrName) -> Column:
    return call("avg", col)


def median(col: ColumnOrName) -> Column:
    return call("median", col)


def min(col: ColumnOrName) -> Column:
    return call("min", col)


def min_by(col: ColumnOrName, ord: ColumnOrName, k: int | None = None) -> Column:
    return call("min_by", col, ord, *literals(k))


def mode(col: ColumnOrName, deterministic: bool = False) -> Column:
    return call("mode", col, lit(deterministic))


def percentile(col: ColumnOrName, percentage: Column | float | Sequence[float], frequency: Column | int = 1) -> Column:
    return call("percentile", col, numbers(percentage), lit(frequency))


def percentile_approx(
    col: ColumnOrName, percentage: Column | float | Sequence[float], accuracy: Column | int = 10000
) -> Column:
    return call("percentile_approx", col, numbers(percentage), lit(accuracy))


def product(col: ColumnOrName) -> Column:
    return call("product", col)


def regr_avgx(y: ColumnOrName, x: ColumnOrName) -> Column:
    return call("regr_avgx", y, x)


def regr_avgy(y: ColumnOrName, x: ColumnOrName) -> Column:
    return call("regr_avgy", y, x)


def regr_count(y: ColumnOrName, x: ColumnOrName) -> Column:
    return call("regr_count", y, x)


def regr_intercept(y: ColumnOrName, x: ColumnOrName) -> Column:
    return call("regr_intercept", y, x)


def regr_r2(y: ColumnOrName, x: ColumnOrName) -> Column:
    return call("regr_r2", y, x)


def regr_slope(y: ColumnOrName, x: ColumnOrName) -> Column:
    return call("regr_slope", y, x)


def regr_sxx(y: ColumnOrName, x: ColumnOrName) -> Column:
    return call("regr_sxx", y, x)


def regr_sxy(y: ColumnOrName, x: ColumnOrName) -> Column:
    return call("regr_sxy", y, x)


def regr_syy(y: ColumnOrName, x: ColumnOrName) -> Column:
    return call("regr_syy", y, x)


def skewness(col: ColumnOrName) -> Column:
    return call("skewness", col)


def some(col: ColumnOrName) -> Column:
    return call("some", col)


def std(col: ColumnOrName) -> Column:
    return call("std", col)


def stddev(col: ColumnOrName) -> Column:
    return call("stddev", col)


def stddev_pop(col: ColumnOrName) -> Column:
    return call("stddev_pop", col)


def stddev_samp(col: ColumnOrName) -> Column:
    return call("stddev_samp", col)


def string_agg(col: ColumnOrName, delimiter: Column | str | bytes | None = None) -> Column:
    return call("string_agg", col, *literals(delimiter))


def string_agg_distinct(col: ColumnOrName, delimiter: Column | str | bytes | None = None) -> Column:
    return call("string_agg", col, *literals(delimiter), is_distinct=True)


def sum(col: ColumnOrName) -> Column:
    return call("sum", col)


def sum_distinct(col: ColumnOrName) -> Column:
    return call("sum", col, is_distinct=True)


def try_avg(col: ColumnOrName) -> Column:
    return call("try_avg", col)


def try_sum(col: ColumnOrName) -> Column:
    return call("try_sum", col)


def var_pop(col: ColumnOrName) -> Column:
    return call("var_pop", col)


def var_samp(col: ColumnOrName) -> Column:
    return call("var_samp", col)


def variance(col: ColumnOrName) -> Column:
    return call("variance", col)


approxCountDistinct, countDistinct, sumDistinct = approx_count_distinct, count_distinct, sum_distinct
