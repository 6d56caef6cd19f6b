"""Sketches that estimate counts and quantiles."""

from __future__ import annotations

from ..column import Column, ColumnOrName, call, lit
from ._arguments import (
    literal_or,
    literals,
    seeded,
)


def count_min_sketch(
    col: ColumnOrName, eps: Column | float, confidence: Column | float, seed: Column | int | None = None
) -> Column:
    return call("count_min_sketch", col, lit(eps), lit(confidence), seeded(seed))


def hll_sketch_agg(col: ColumnOrName, lgConfigK: Column | int | None = None) -> Column:
    return call("hll_sketch_agg", col, *literals(lgConfigK))


def hll_union_agg(col: ColumnOrName, allowDifferentLgConfigK: bool | Column | None = None) -> Column:
    return call("hll_union_agg", col, *literals(allowDifferentLgConfigK))


def kll_sketch_agg_bigint(col: ColumnOrName, k: Column | int | None = None) -> Column:
    return call("kll_sketch_agg_bigint", col, *literals(k))


def kll_sketch_agg_double(col: ColumnOrName, k: Column | int | None = None) -> Column:
    return call("kll_sketch_agg_double", col, *literals(k))


def kll_sketch_agg_float(col: ColumnOrName, k: Column | int | None = None) -> Column:
    return call("kll_sketch_agg_float", col, *literals(k))


def kll_merge_agg_bigint(col: ColumnOrName, k: Column | int | None = None) -> Column:
    return call("kll_merge_agg_bigint", col, *literals(k))


def kll_merge_agg_double(col: ColumnOrName, k: Column | int | None = None) -> Column:
    return call("kll_merge_agg_double", col, *literals(k))


def kll_merge_agg_float(col: ColumnOrName, k: Column | int | None = None) -> Column:
    return call("kll_merge_agg_float", col, *literals(k))


def theta_intersection_agg(col: ColumnOrName) -> Column:
    return call("theta_intersection_agg", col)


def theta_sketch_agg(col: ColumnOrName, lgNomEntries: Column | int | None = None) -> Column:
    return call("theta_sketch_agg", col, *literals(lgNomEntries))


def theta_union_agg(col: ColumnOrName, lgNomEntries: Column | int | None = None) -> Column:
    return call("theta_union_agg", col, *literals(lgNomEntries))


def tuple_intersection_agg_double(col: ColumnOrName, mode: Column | str | None = None) -> Column:
    return call("tuple_intersection_agg_double", col, *literals(mode))


def tuple_intersection_agg_integer(col: ColumnOrName, mode: Column | str | None = None) -> Column:
    return call("tuple_intersection_agg_integer", col, *literals(mode))


def tuple_sketch_agg_double(
    key: ColumnOrName, summary: ColumnOrName, lgNomEntries: Column | int | None = None, mode: Column | str | None = None
) -> Column:
    return call("tuple_sketch_agg_double", key, summary, literal_or(lgNomEntries, 12), literal_or(mode, "sum"))


def tuple_sketch_agg_integer(
    key: ColumnOrName, summary: ColumnOrName, lgNomEntries: Column | int | None = None, mode: Column | str | None = None
) -> Column:
    return call("tuple_sketch_agg_integer", key, summary, literal_or(lgNomEntries, 12), literal_or(mode, "sum"))


def tuple_union_agg_double(
    col: ColumnOrName, lgNomEntries: Column | int | None = None, mode: Column | str | None = None
) -> Column:
    return call("tuple_union_agg_double", col, literal_or(lgNomEntries, 12), literal_or(mode, "sum"))


def tuple_union_agg_integer(
    col: ColumnOrName, lgNomEntries: Column | int | None = None, mode: Column | str | None = None
) -> Column:
    return call("tuple_union_agg_integer", col, literal_or(lgNomEntries, 12), literal_or(mode, "sum"))


def hll_sketch_estimate(col: ColumnOrName) -> Column:
    return call("hll_sketch_estimate", col)


def hll_union(col1: ColumnOrName, col2: ColumnOrName, allowDifferentLgConfigK: bool | None = None) -> Column:
    return call("hll_union", col1, col2, *literals(allowDifferentLgConfigK))


def kll_sketch_get_n_bigint(col: ColumnOrName) -> Column:
    return call("kll_sketch_get_n_bigint", col)


def kll_sketch_get_n_double(col: ColumnOrName) -> Column:
    return call("kll_sketch_get_n_double", col)


def kll_sketch_get_n_float(col: ColumnOrName) -> Column:
    return call("kll_sketch_get_n_float", col)


def kll_sketch_get_quantile_bigint(sketch: ColumnOrName, rank: ColumnOrName) -> Column:
    return call("kll_sketch_get_quantile_bigint", sketch, rank)


def kll_sketch_get_quantile_double(sketch: ColumnOrName, rank: ColumnOrName) -> Column:
    return call("kll_sketch_get_quantile_double", sketch, rank)


def kll_sketch_get_quantile_float(sketch: ColumnOrName, rank: ColumnOrName) -> Column:
    return call("kll_sketch_get_quantile_float", sketch, rank)


def kll_sketch_get_rank_bigint(sketch: ColumnOrName, quantile: ColumnOrName) -> Column:
    return call("kll_sketch_get_rank_bigint", sketch, quantile)


def kll_sketch_get_rank_double(sketch: ColumnOrName, quantile: ColumnOrName) -> Column:
    return call("kll_sketch_get_rank_double", sketch, quantile)


def kll_sketch_get_rank_float(sketch: ColumnOrName, quantile: ColumnOrName) -> Column:
    return call("kll_sketch_get_rank_float", sketch, quantile)


def kll_sketch_merge_bigint(left: ColumnOrName, right: ColumnOrName) -> Column:
    return call("kll_sketch_merge_bigint", left, right)


def kll_sketch_merge_double(left: ColumnOrName, right: ColumnOrName) -> Column:
    return call("kll_sketch_merge_double", left, right)


def kll_sketch_merge_float(left: ColumnOrName, right: ColumnOrName) -> Column:
    return call("kll_sketch_merge_float", left, right)


def kll_sketch_to_string_bigint(col: ColumnOrName) -> Column:
    return call("kll_sketch_to_string_bigint", col)


def kll_sketch_to_string_double(col: ColumnOrName) -> Column:
    return call("kll_sketch_to_string_double", col)


def kll_sketch_to_string_float(col: ColumnOrName) -> Column:
    return call("kll_sketch_to_string_float", col)


def theta_difference(col1: ColumnOrName, col2: ColumnOrName) -> Column:
    return call("theta_difference", col1, col2)


def theta_intersection(col1: ColumnOrName, col2: ColumnOrName) -> Column:
    return call("theta_intersection", col1, col2)


def theta_sketch_estimate(col: ColumnOrName) -> Column:
    return call("theta_sketch_estimate", col)


def theta_union(col1: ColumnOrName, col2: ColumnOrName, lgNomEntries: Column | int | None = None) -> Column:
    return call("theta_union", col1, col2, *literals(lgNomEntries))


def tuple_difference_double(col1: ColumnOrName, col2: ColumnOrName) -> Column:
    return call("tuple_difference_double", col1, col2)


def tuple_difference_integer(col1: ColumnOrName, col2: ColumnOrName) -> Column:
    return call("tuple_difference_integer", col1, col2)


def tuple_difference_theta_double(col1: ColumnOrName, col2: ColumnOrName) -> Column:
    return call("tuple_difference_theta_double", col1, col2)


def tuple_difference_theta_integer(col1: ColumnOrName, col2: ColumnOrName) -> Column:
    return call("tuple_difference_theta_integer", col1, col2)


def tuple_intersection_double(col1: ColumnOrName, col2: ColumnOrName, mode: Column | str | None = None) -> Column:
    return call("tuple_intersection_double", col1, col2, *literals(mode))


def tuple_intersection_integer(col1: ColumnOrName, col2: ColumnOrName, mode: Column | str | None = None) -> Column:
    return call("tuple_intersection_integer", col1, col2, *literals(mode))


def tuple_intersection_theta_double(col1: ColumnOrName, col2: ColumnOrName, mode: Column | str | None = None) -> Column:
    return call("tuple_intersection_theta_double", col1, col2, *literals(mode))


def tuple_intersection_theta_integer(
    col1: ColumnOrName, col2: ColumnOrName, mode: Column | str | None = None
) -> Column:
    return call("tuple_intersection_theta_integer", col1, col2, *literals(mode))


def tuple_sketch_estimate_double(col: ColumnOrName) -> Column:
    return call("tuple_sketch_estimate_double", col)


def tuple_sketch_estimate_integer(col: ColumnOrName) -> Column:
    return call("tuple_sketch_estimate_integer", col)


def tuple_sketch_summary_double(col: ColumnOrName, mode: Column | str | None = None) -> Column:
    return call("tuple_sketch_summary_double", col, *literals(mode))


def tuple_sketch_summary_integer(col: ColumnOrName, mode: Column | str | None = None) -> Column:
    return call("tuple_sketch_summary_integer", col, *literals(mode))


def tuple_sketch_theta_double(col: ColumnOrName) -> Column:
    return call("tuple_sketch_theta_double", col)


def tuple_sketch_theta_integer(col: ColumnOrName) -> Column:
    return call("tuple_sketch_theta_integer", col)


def tuple_union_double(
    col1: ColumnOrName, col2: ColumnOrName, lgNomEntries: Column | int | None = None, mode: Column | str | None = None
) -> Column:
    return call("tuple_union_double", col1, col2, literal_or(lgNomEntries, 12), literal_or(mode, "sum"))


def tuple_union_integer(
    col1: ColumnOrName, col2: ColumnOrName, lgNomEntries: Column | int | None = None, mode: Column | str | None = None
) -> Column:
    return call("tuple_union_integer", col1, col2, literal_or(lgNomEntries, 12), literal_or(mode, "sum"))


def tuple_union_theta_double(
    col1: ColumnOrName, col2: ColumnOrName, lgNomEntries: Column | int | None = None, mode: Column | str | None = None
) -> Column:
    return call("tuple_union_theta_double", col1, col2, literal_or(lgNomEntries, 12), literal_or(mode, "sum"))


def tuple_union_theta_integer(
    col1: ColumnOrName, col2: ColumnOrName, lgNomEntries: Column | int | None = None, mode: Column | str | None = None
) -> Column:
    return call("tuple_union_theta_integer", col1, col2, literal_or(lgNomEntries, 12), literal_or(mode, "sum"))
