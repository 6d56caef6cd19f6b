"""A matrix whose rows are an RDD."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from spark_core.ml.algorithms.moments import covariance, gram, principal_components
from spark_core.ml.engine import columns
from spark_core.ml.engine.passes import Dataset
from spark_core.ml.linalg.matrices import matrix_of
from spark_core.sql import DataFrame

from .._bridge import each, lacking, vector_frame
from ..stat import MultivariateStatisticalSummary
from . import DenseVector, Matrices, Vectors

__getattr__ = lacking("linalg.distributed", "BlockMatrix CoordinateMatrix IndexedRow IndexedRowMatrix MatrixEntry")


class SingularValueDecomposition(NamedTuple):
    U: Any
    s: Any
    V: Any


def _local(array: Any) -> Any:
    return Matrices.fromML(matrix_of(array))


class RowMatrix:
    def __init__(self, rows: Any, numRows: int = 0, numCols: int = 0) -> None:
        self.rows = (rows.rdd.map(lambda row: row[0]) if isinstance(rows, DataFrame) else rows).map(Vectors.fromML)
        self._height, self._width = numRows, numCols

    def numRows(self) -> int:
        return self._height or self.rows.count()

    def numCols(self) -> int:
        return self._width or len(self.rows.first())

    def _data(self) -> Dataset:
        return Dataset.of(df := vector_frame(self.rows), columns.vectors(df, "features", self.numCols()))

    def computeColumnSummaryStatistics(self) -> MultivariateStatisticalSummary:
        return MultivariateStatisticalSummary(self.rows)

    def computeGramianMatrix(self) -> Any:
        return _local(self._data().total(gram))

    def computeCovariance(self) -> Any:
        return _local(covariance(self._data(), "rows")[1])

    def computePrincipalComponents(self, k: int) -> Any:
        return _local(principal_components(self.computeCovariance().toArray(), k)[0])

    def computeSVD(self, k: int, computeU: bool = False, rCond: float = 1e-9) -> SingularValueDecomposition:
        vectors, squares, _ = np.linalg.svd(self._data().total(gram))
        values = np.sqrt(squares[:k][squares[:k] >= rCond**2 * squares[0]])
        right = vectors[:, : len(values)]
        left = self.multiply(_local(right / values)) if computeU else None
        return SingularValueDecomposition(left, DenseVector(values), _local(right))

    def multiply(self, matrix: Any) -> RowMatrix:
        right = matrix.toArray()
        return RowMatrix(each(self.rows, lambda own: own @ right, len(right)), self._height, right.shape[1])

    def columnSimilarities(self, threshold: float = 0.0) -> Any:
        return __getattr__("CoordinateMatrix")

    def tallSkinnyQR(self, computeQ: bool = False) -> Any:
        raise NotImplementedError("RowMatrix.tallSkinnyQR is not built.")
