"""Stages from a vector to a vector."""

from __future__ import annotations

from typing import Any

import numpy as np

from spark_core.errors import IllegalArgumentException
from spark_core.sql import DataFrame
from spark_core.sql import functions as F

from ..algorithms.moments import Moments, Ranges, covariance, nonzero_counts, principal_components
from ..attributes import size_of, sized
from ..engine import arrays, columns
from ..engine.arrays import Array, dense, ratio, scale_columns
from ..engine.passes import Dataset
from ..functions import vector_to_array
from ..linalg import DenseVector
from ..linalg.matrices import matrix_of
from ..param.declaring import Values
from ..stages import OwnEstimator, OwnModel, OwnTransformer, stored

__all__ = [
    "DCT", "IDF", "PCA", "ElementwiseProduct", "IDFModel", "MaxAbsScaler", "MaxAbsScalerModel", "MinMaxScaler",
    "MinMaxScalerModel", "Normalizer", "PCAModel", "PolynomialExpansion", "RobustScaler", "RobustScalerModel",
    "StandardScaler", "StandardScalerModel",
]  # fmt: skip


class VectorMap(OwnTransformer):
    def _size(self) -> int | None:
        """That of the vectors that it takes, if it is fixed."""
        return None

    def _output_size(self, given: int | None) -> int | None:
        return given

    def _map(self, matrix: Array, p: Values) -> Array:
        raise NotImplementedError

    def _apply(self, df: DataFrame, p: Values) -> DataFrame:
        name, size = p.need("inputCol"), self._size()
        mapped = columns.map_vectors(df, name, lambda matrix: self._map(matrix, p), size)
        return columns.append(df, (p.outputCol, mapped, sized(self._output_size(size or size_of(df, name)))))


def _input(df: DataFrame, p: Values) -> Dataset:
    return Dataset.of(df, columns.vectors(df, p.need("inputCol"), columns.first_size(df, p.inputCol)))


class Normalizer(VectorMap, params="p=2.0 inputCol outputCol"):
    def _map(self, matrix: Array, p: Values) -> Array:
        sizes = abs(matrix)
        if p.p == np.inf:
            norms = dense(sizes.max(axis=1)).ravel()
        else:
            norms = (arrays.with_values(sizes, arrays.values_of(sizes) ** p.p) @ np.ones(sizes.shape[1])) ** (1 / p.p)
        norms[norms == 0] = 1
        spread = norms[:, None] if arrays.is_dense(matrix) else np.repeat(norms, np.diff(matrix.indptr))
        return arrays.with_values(matrix, arrays.values_of(matrix) / spread)


class ElementwiseProduct(VectorMap, params="scalingVec inputCol outputCol"):
    def _size(self) -> int:
        return len(self._values.need("scalingVec"))

    def _map(self, matrix: Array, p: Values) -> Array:
        return scale_columns(matrix, p.scalingVec.toArray())


class DCT(VectorMap, params="inverse inputCol outputCol"):
    def _map(self, matrix: Array, p: Values) -> Array:
        return arrays.extra("scipy.fft").dct(dense(matrix), 3 if p.inverse else 2, norm="ortho")


class PolynomialExpansion(VectorMap, params="degree=2 inputCol outputCol"):
    def _output_size(self, given: int | None) -> None:
        return None

    def _map(self, matrix: Array, p: Values) -> Array:
        # For each degree, the terms of at most that degree in the features so far.
        terms = [[np.ones((1, matrix.shape[0]))] for _ in range(p.degree + 1)]
        for feature in dense(matrix).T:
            for degree in range(1, p.degree + 1):
                terms[degree].append(np.concatenate(terms[degree - 1]) * feature)
        expanded = np.concatenate(terms[-1])[1:].T
        return expanded if arrays.is_dense(matrix) else arrays.sparse(expanded)


class StandardScaler(OwnEstimator, params="withMean withStd inputCol outputCol"):
    def _train(self, df: DataFrame, p: Values) -> Any:
        moments = _input(df, p).total(Moments.of)
        return StandardScalerModel._of(self, std=DenseVector(moments.std), mean=DenseVector(moments.mean))


def _standardized(matrix: Array, centre: Any, scale: Any) -> Array:
    matrix = matrix if centre is None else dense(matrix) - centre.toArray()
    return matrix if scale is None else scale_columns(matrix, ratio(1, scale.toArray()))


class StandardScalerModel(VectorMap, OwnModel, of=StandardScaler):
    _fields = "std vector; mean vector"
    std, mean = stored("std"), stored("mean")

    def _size(self) -> int:
        return len(self.std)

    def _map(self, matrix: Array, p: Values) -> Array:
        return _standardized(matrix, self.mean if p.withMean else None, self.std if p.withStd else None)


class RobustScaler(
    OwnEstimator, params="lower=0.25 upper=0.75 withCentering withScaling inputCol outputCol relativeError"
):
    def _train(self, df: DataFrame, p: Values) -> Any:
        if p.lower >= p.upper:
            raise IllegalArgumentException(f"{self.uid} needs a lower quantile that is below the upper.")
        entries = df.select(F.posexplode(vector_to_array(columns.column_of(df, p.need("inputCol")))))
        wanted = F.percentile_approx("col", [p.lower, 0.5, p.upper], round(1 / max(p.relativeError, 1e-9)))
        found = np.full((columns.first_size(df, p.inputCol), 3), np.nan)
        for position, quantiles in entries.where(~F.isnan("col")).groupBy("pos").agg(wanted).collect():
            found[position] = quantiles
        return RobustScalerModel._of(
            self, range=DenseVector(found[:, 2] - found[:, 0]), median=DenseVector(found[:, 1])
        )


class RobustScalerModel(VectorMap, OwnModel, of=RobustScaler):
    _fields = "range vector; median vector"
    range, median = stored("range"), stored("median")

    def _size(self) -> int:
        return len(self.median)

    def _map(self, matrix: Array, p: Values) -> Array:
        return _standardized(matrix, self.median if p.withCentering else None, self.range if p.withScaling else None)


class MinMaxScaler(OwnEstimator, params="min=0.0 max=1.0 inputCol outputCol"):
    def _train(self, df: DataFrame, p: Values) -> Any:
        if p.min >= p.max:
            raise IllegalArgumentException(f"{self.uid} needs a min that is below its max.")
        low, high = map(DenseVector, _input(df, p).total(Ranges.of))
        return MinMaxScalerModel._of(self, originalMin=low, originalMax=high)


class MinMaxScalerModel(VectorMap, OwnModel, of=MinMaxScaler):
    _fields = "originalMin vector; originalMax vector"
    originalMin, originalMax = stored("originalMin"), stored("originalMax")

    def _size(self) -> int:
        return len(self.originalMin)

    def _map(self, matrix: Array, p: Values) -> Array:
        low = self.originalMin.toArray()
        scale = ratio(p.max - p.min, self.originalMax.toArray() - low)
        return arrays.compacted((dense(matrix) - low) * scale + np.where(scale, p.min, (p.max + p.min) / 2))


class MaxAbsScaler(OwnEstimator, params="inputCol outputCol"):
    def _train(self, df: DataFrame, p: Values) -> Any:
        return MaxAbsScalerModel._of(self, maxAbs=DenseVector(np.abs(_input(df, p).total(Ranges.of)).max(axis=0)))


class MaxAbsScalerModel(VectorMap, OwnModel, of=MaxAbsScaler):
    _fields = "maxAbs vector"
    maxAbs = stored("maxAbs")

    def _size(self) -> int:
        return len(self.maxAbs)

    def _map(self, matrix: Array, p: Values) -> Array:
        return scale_columns(matrix, 1 / np.where(self.maxAbs.toArray(), self.maxAbs.toArray(), 1))


class IDF(OwnEstimator, params="minDocFreq=0 inputCol outputCol"):
    def _train(self, df: DataFrame, p: Values) -> Any:
        def count(matrix: Array) -> tuple[int, Array]:
            return matrix.shape[0], nonzero_counts(arrays.with_values(matrix, arrays.values_of(matrix) > 0))

        documents, counts = _input(df, p).total(count)
        counts = np.where(counts >= p.minDocFreq, counts, 0)
        weights = np.log((documents + 1) / (counts + 1)) * (counts >= p.minDocFreq)
        return IDFModel._of(self, idf=DenseVector(weights), docFreq=counts.astype(int).tolist(), numDocs=documents)


class IDFModel(VectorMap, OwnModel, of=IDF):
    _fields = "idf vector; docFreq array<bigint>; numDocs bigint"
    idf, docFreq, numDocs = stored("idf"), stored("docFreq"), stored("numDocs")

    def _size(self) -> int:
        return len(self.idf)

    def _map(self, matrix: Array, p: Values) -> Array:
        return scale_columns(matrix, self.idf.toArray())


class PCA(OwnEstimator, params="k inputCol outputCol"):
    def _train(self, df: DataFrame, p: Values) -> Any:
        if p.need("k") > (size := columns.first_size(df, p.need("inputCol"))):
            raise IllegalArgumentException(f"{p.inputCol} has {size} features, and so no {p.k} components.")
        data = Dataset.of(df, columns.finite_vectors(df, p.inputCol)).stored()
        components, shares = principal_components(covariance(data, p.inputCol)[1], p.k)
        return PCAModel._of(self, pc=matrix_of(components), explainedVariance=DenseVector(shares))


class PCAModel(VectorMap, OwnModel, of=PCA):
    _fields = "pc matrix; explainedVariance vector"
    pc, explainedVariance = stored("pc"), stored("explainedVariance")

    def _size(self) -> int:
        return self.pc.numRows

    def _output_size(self, given: int | None) -> int:
        return self.pc.numCols

    def _map(self, matrix: Array, p: Values) -> Array:
        return matrix @ self.pc.toArray()
