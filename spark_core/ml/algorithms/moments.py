"""Statistics of a matrix's columns that add up over chunks."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from ..engine.arrays import Array, dense, is_dense, ratio, scale_rows, values_of, with_values, wrong_size
from ..engine.passes import Dataset


class Moments(NamedTuple):
    rows: int
    weight: float
    squared_weight: float
    mean: Array
    spread: Array  # the weighted sum of squares about the mean
    name: str

    @classmethod
    def of(cls, matrix: Array, weights: Array | None = None, name: str = "features") -> Moments:
        weights = np.ones(matrix.shape[0]) if weights is None else weights
        total = weights.sum()
        if is_dense(matrix):  # about the first row, so that a constant column has no spread at all
            shifted = matrix - matrix[0]
            sums = weights @ shifted
            spread = weights @ np.square(shifted, out=shifted) - sums * ratio(sums, total)
            mean = matrix[0] + ratio(sums, total)
        else:
            mean, size = ratio(weights @ matrix, total), matrix.shape[1]
            each = np.repeat(weights, np.diff(matrix.indptr))
            spread = np.bincount(matrix.indices, each * np.square(matrix.data - mean[matrix.indices]), size)
            spread = spread + (total - np.bincount(matrix.indices, each, size)) * mean**2
            spread[spread < 1e-14 * total * mean**2] = 0
        return cls(int(np.count_nonzero(weights)), total, float(weights @ weights), mean, np.maximum(spread, 0), name)

    def __add__(self, other: Any) -> Moments:
        if self.mean.shape != other.mean.shape:
            raise wrong_size(self.name, len(other.mean), len(self.mean))
        step, share = other.mean - self.mean, ratio(other.weight, self.weight + other.weight)
        spread = self.spread + other.spread + step**2 * self.weight * share
        rows, weight, squares = (a + b for a, b in zip(self[:3], other[:3], strict=True))
        return Moments(rows, weight, squares, self.mean + step * share, spread, self.name)

    @property
    def variance(self) -> Array:
        return ratio(self.spread, max(self.weight - ratio(self.squared_weight, self.weight), 0))

    @property
    def std(self) -> Array:
        return np.sqrt(self.variance)

    @property
    def population_std(self) -> Array:
        return np.sqrt(ratio(self.spread, self.weight))


class Ranges(NamedTuple):
    """NaN is passed over."""

    low: Array
    high: Array

    @classmethod
    def of(cls, matrix: Array) -> Ranges:
        if is_dense(matrix):
            return cls(np.fmin.reduce(matrix), np.fmax.reduce(matrix))
        low = np.where(np.bincount(matrix.indices, minlength=matrix.shape[1]) < matrix.shape[0], 0, np.nan)
        high = low.copy()
        np.fmin.at(low, matrix.indices, matrix.data)
        np.fmax.at(high, matrix.indices, matrix.data)
        return cls(low, high)

    def __add__(self, other: Any) -> Ranges:
        return Ranges(np.fmin(self.low, other.low), np.fmax(self.high, other.high))


class Counts(NamedTuple):
    """A row for each class, of which chunks may have seen different numbers."""

    rows: Array

    def __add__(self, other: Any) -> Counts:
        short, long = sorted((self.rows, other.rows), key=len)
        return Counts(np.concatenate([long[: len(short)] + short, long[len(short) :]]))


def nonzero_counts(matrix: Array) -> Array:
    return np.ones(matrix.shape[0]) @ with_values(matrix, (values_of(matrix) != 0).astype(float))


def gram(matrix: Array, weights: Array | None = None) -> Array:
    scaled = matrix if weights is None or (weights == 1).all() else scale_rows(matrix, np.sqrt(weights))
    return dense(scaled.T @ scaled)


def covariance(data: Dataset, name: str) -> tuple[Moments, Array]:
    moments = data.total(lambda matrix: Moments.of(matrix, name=name))
    mean = moments.mean

    def products(matrix: Array) -> Array:
        if is_dense(matrix):
            return gram(matrix - mean)
        across = np.outer(np.ones(matrix.shape[0]) @ matrix - matrix.shape[0] / 2 * mean, mean)
        return gram(matrix) - across - across.T

    return moments, data.total(products) / max(moments.rows - 1, 1)


def principal_components(matrix: Array, count: int) -> tuple[Array, Array]:
    """From a covariance matrix: a column for each, and its share of the variance."""
    vectors, values, _ = np.linalg.svd(matrix)
    return vectors[:, :count], ratio(values, values.sum())[:count]
