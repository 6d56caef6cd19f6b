"""Locality-sensitive hashing: vectors that are near each other tend to share a hash."""

from __future__ import annotations

from collections.abc import Iterator
from math import log, sqrt
from typing import Any

import numpy as np

from spark_core import datatypes as t
from spark_core.errors import IllegalArgumentException
from spark_core.sql import Column, DataFrame
from spark_core.sql import functions as F

from ..engine import arrays, columns
from ..engine.arrays import Array
from ..engine.columns import VECTOR, Input
from ..linalg.matrices import matrix_of
from ..param.declaring import Values
from ..stages import OwnEstimator, OwnModel

__all__ = ["BucketedRandomProjectionLSH", "BucketedRandomProjectionLSHModel", "MinHashLSH", "MinHashLSHModel"]
_PRIME = 2038074743


class _JavaRandom:
    """The generator that `java.util.Random` specifies, so that a seed gives the hashes that it gives in Spark."""

    def __init__(self, seed: int) -> None:
        self._state = seed ^ 0x5DEECE66D

    def bits(self, count: int) -> int:
        self._state = (self._state * 0x5DEECE66D + 11) % (1 << 48)
        return self._state >> 48 - count

    def below(self, bound: int) -> int:
        while (drawn := self.bits(31)) - drawn % bound + bound > 1 << 31:
            pass
        return drawn % bound

    def normals(self) -> Iterator[float]:
        while True:
            x, y = (((self.bits(26) << 27) + self.bits(27)) / (1 << 52) - 1 for _ in range(2))
            if 0 < (square := x * x + y * y) < 1:
                yield from (own * sqrt(-2 * log(square) / square) for own in (x, y))


class _Hashing(OwnModel):
    def _hashes(self, matrix: Array, p: Values) -> Array:
        raise NotImplementedError

    def _distances(self, left: Array, right: Array) -> Array:
        """Row by row."""
        raise NotImplementedError

    def _input(self, df: DataFrame, name: str) -> Input:
        return columns.vectors(df, name)

    def _apply(self, df: DataFrame, p: Values) -> DataFrame:
        def hashed(matrix: Array) -> Any:
            hashes = self._hashes(matrix, p)
            starts = np.arange(len(hashes) + 1) * hashes.shape[1]
            return arrays.lists_of(starts, arrays.vectors_from(hashes.reshape(-1, 1)))

        column = columns.compute(hashed, t.ArrayType(VECTOR), self._input(df, p.need("inputCol")))
        return columns.append(df, (p.outputCol, column, None))

    def _with_hashes(self, df: DataFrame) -> DataFrame:
        return df if self._values.outputCol in df.columns else self.transform(df)

    def approxNearestNeighbors(
        self, dataset: DataFrame, key: Any, numNearestNeighbors: int, distCol: str = "distCol"
    ) -> DataFrame:
        """The nearest among the rows that share a hash with the key."""
        p, df, row = self._values, self._with_hashes(dataset), arrays.single_row(key)
        wanted, given = self._hashes(row, p), columns.vectors(df, p.inputCol, row.shape[1])
        shares = columns.compute(lambda own: (self._hashes(own, p) == wanted).any(axis=1), t.BOOLEAN, given)
        distance = columns.compute(lambda own: self._distances(own, row[np.zeros(own.shape[0], int)]), t.DOUBLE, given)
        return df.where(shares).withColumn(distCol, distance).orderBy(distCol).limit(numNearestNeighbors)

    def approxSimilarityJoin(
        self, datasetA: DataFrame, datasetB: DataFrame, threshold: float, distCol: str = "distCol"
    ) -> DataFrame:
        """The distinct pairs of rows that share a hash and are nearer than the threshold."""
        p = self._values

        def entries(df: DataFrame, name: str) -> DataFrame:
            hashes: Column = F.posexplode(columns.column_of(df, p.outputCol)).alias("table", "hash")
            return df.select(F.struct("*").alias(name), hashes)

        left, right = entries(self._with_hashes(datasetA), "datasetA"), entries(self._with_hashes(datasetB), "datasetB")
        pairs = left.join(right, ["table", "hash"]).select("datasetA", "datasetB").distinct()
        sides = [columns.vectors(pairs, f"{side}.`{p.inputCol}`") for side in pairs.columns]
        distance = columns.compute(self._distances, t.DOUBLE, *sides)
        return pairs.withColumn(distCol, distance).where(F.col(distCol) < threshold)


class BucketedRandomProjectionLSH(OwnEstimator, params="inputCol outputCol seed numHashTables bucketLength"):
    def _train(self, df: DataFrame, p: Values) -> Any:
        size = columns.first_size(df, p.need("inputCol"))
        lines = np.fromiter(_JavaRandom(p.seed).normals(), float, p.numHashTables * size).reshape(-1, size)
        lines /= np.linalg.norm(lines, axis=1, keepdims=True)
        return BucketedRandomProjectionLSHModel._of(self, randUnitVectors=matrix_of(lines, True))


class BucketedRandomProjectionLSHModel(_Hashing, of=BucketedRandomProjectionLSH, without="seed"):
    _fields = "randUnitVectors matrix"

    def _input(self, df: DataFrame, name: str) -> Input:
        return columns.vectors(df, name, self._data.randUnitVectors.numCols)

    def _hashes(self, matrix: Array, p: Values) -> Array:
        return np.floor(matrix @ self._data.randUnitVectors.toArray().T / p.need("bucketLength"))

    def _distances(self, left: Array, right: Array) -> Array:
        return np.sqrt(arrays.squared_norms(left - right))


class MinHashLSH(OwnEstimator, params="inputCol outputCol seed numHashTables"):
    def _train(self, df: DataFrame, p: Values) -> Any:
        columns.vectors(df, p.need("inputCol"))
        draws = _JavaRandom(p.seed)
        coefficients = [first + draws.below(_PRIME - 1) for _ in range(p.numHashTables) for first in (1, 0)]
        return MinHashLSHModel._of(self, randCoefficients=coefficients)


def _members(matrix: Array) -> Array:
    return arrays.sparse(matrix != 0).astype(float)


class MinHashLSHModel(_Hashing, of=MinHashLSH, without="seed"):
    _fields = "randCoefficients array<int>"

    def _hashes(self, matrix: Array, p: Values) -> Array:
        sets = _members(matrix)
        if not np.diff(sets.indptr).all():
            raise IllegalArgumentException(f"The column {p.inputCol} has a vector of zeros, which has no least hash.")
        members, pairs = sets.indices.astype(np.int64) + 1, np.reshape(self._data.randCoefficients, (-1, 2))
        least = [np.minimum.reduceat((members * a + b) % _PRIME, sets.indptr[:-1]) for a, b in pairs]
        return np.column_stack(least).astype(float)

    def _distances(self, left: Array, right: Array) -> Array:
        left, right = _members(left), _members(right)
        return 1 - (left * right).sum(axis=1) / np.diff((left + right).indptr)
