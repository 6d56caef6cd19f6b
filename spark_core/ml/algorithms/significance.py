"""Tests of each feature against a label. Each gives p-values, degrees of freedom and statistics."""

from __future__ import annotations

import numpy as np

from spark_core.errors import IllegalArgumentException
from spark_core.sql import DataFrame

from ..engine import columns
from ..engine.arrays import Array, dense, extra, owners, sparse
from ..engine.passes import Dataset
from .moments import Moments

_MOST_CATEGORIES = 10_000
Results = tuple[Array, Array, Array]


def tallied(keys: Array, counts: Array) -> tuple[Array, Array]:
    """The distinct rows of `keys`, in order, and the sum of the counts of each."""
    order = np.lexsort(keys.T[::-1])
    keys, is_first = keys[order], np.ones(len(keys), bool)
    is_first[1:] = (keys[1:] != keys[:-1]).any(axis=1)
    return keys[is_first], np.add.reduceat(counts[order], np.flatnonzero(is_first)) if len(keys) else counts


def merge_tallies(a: tuple[Array, Array], b: tuple[Array, Array]) -> tuple[Array, Array]:
    return tallied(*map(np.concatenate, zip(a, b, strict=True)))


def _labelled(df: DataFrame, features: str, label: str) -> tuple[Dataset, int]:
    size = columns.first_size(df, features)
    return Dataset.of(df, columns.vectors(df, features, size), columns.numbers(df, label)), size


def independence(table: Array) -> tuple[float, int, float]:
    expected = np.outer(table.sum(axis=1), table.sum(axis=0)) / table.sum()
    freedom = (table.shape[0] - 1) * (table.shape[1] - 1)
    statistic = float((np.square(table - expected) / expected).sum()) if freedom else 0.0
    return float(extra("scipy.special").chdtrc(freedom, statistic)) if freedom else 1.0, freedom, statistic


def chi_square(df: DataFrame, features: str, label: str) -> Results:
    data, size = _labelled(df, features, label)

    def count(matrix: Array, labels: Array) -> tuple[Array, Array]:
        """Feature -1 counts the labels, from which the zeros follow."""
        matrix = sparse(matrix)
        cells = np.column_stack([matrix.indices, matrix.data, labels[owners(matrix.indptr)]])[matrix.data != 0]
        keys = np.concatenate([cells, np.column_stack([np.full((len(labels), 2), -1), labels])])
        return tallied(keys, np.ones(len(keys)))

    def merge(a: tuple[Array, Array], b: tuple[Array, Array]) -> tuple[Array, Array]:
        keys, counts = merge_tallies(a, b)
        is_new = (keys[1:, :2] != keys[:-1, :2]).any(axis=1)
        if (
            max(np.bincount(keys[1:, 0][is_new].astype(int), minlength=1).max(), (keys[:, 0] < 0).sum())
            > _MOST_CATEGORIES
        ):
            raise IllegalArgumentException(
                f"The chi-square test is for categories, and {features} or {label} has over {_MOST_CATEGORIES} values."
            )
        return keys, counts

    keys, counts = data.total(count, merge)
    bounds = np.searchsorted(keys[:, 0], np.arange(size + 1))
    labels, totals, results = keys[: bounds[0], 2], counts[: bounds[0]], []
    for own in map(slice, bounds, bounds[1:]):
        values, rows = np.unique(keys[own, 1], return_inverse=True)
        table = np.zeros((len(values) + 1, len(labels)))
        table[rows, np.searchsorted(labels, keys[own, 2])] = counts[own]
        table[-1] = totals - table.sum(axis=0)
        results.append(independence(table if table[-1].any() else table[:-1]))
    return tuple(map(np.array, zip(*results, strict=True)))  # type: ignore[return-value]


def _f_test(statistics: Array, between: int, within: int) -> Results:
    p_values = extra("scipy.special").fdtrc(between, within, statistics)
    return p_values, np.full(len(statistics), between + within), statistics


@np.errstate(all="ignore")
def anova(df: DataFrame, features: str, label: str) -> Results:
    groups = _labelled(df, features, label)[0].total(
        lambda matrix, labels: {own: Moments.of(matrix[labels == own]) for own in np.unique(labels)},
        lambda a, b: a | b | {own: a[own] + b[own] for own in a.keys() & b.keys()},
    )
    first, *rest = groups.values()
    whole, within = sum(rest, first), sum(own.spread for own in groups.values())
    freedom = whole.rows - len(groups)
    return _f_test((whole.spread - within) / len(rest) / (within / freedom), len(rest), freedom)


@np.errstate(all="ignore")
def f_regression(df: DataFrame, features: str, label: str) -> Results:
    data = _labelled(df, features, label)[0].stored()
    x, y = data.total(lambda matrix, labels: (Moments.of(matrix), Moments.of(labels[:, None])))
    share = data.total(lambda matrix, labels: dense((labels - y.mean) @ matrix)) ** 2 / (x.spread * y.spread)
    return _f_test(share / (1 - share) * (x.rows - 2), 1, x.rows - 2)
