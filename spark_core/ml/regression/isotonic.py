"""The best fit that never falls, or never rises."""

from __future__ import annotations

from typing import Any

import numpy as np

from spark_core.datatypes import DOUBLE
from spark_core.sql import DataFrame
from spark_core.sql import functions as F

from ..engine import arrays, columns
from ..engine.arrays import Array
from ..engine.columns import Input
from ..engine.passes import Dataset
from ..linalg import DenseVector
from ..param.declaring import Values
from ..stages import OwnEstimator, OwnModel

__all__ = ["IsotonicRegression", "IsotonicRegressionModel"]


def _feature(df: DataFrame, p: Values) -> Input:
    if not columns.is_vector(df, p.featuresCol):
        return columns.numbers(df, p.featuresCol)
    column, read = columns.finite_vectors(df, p.featuresCol)
    return Input(column, lambda batch: arrays.dense(read(batch)[:, [p.featureIndex]])[:, 0])


def _pooled(pools: Array) -> Array:
    """Merges neighbours that are out of order. A pool is its first and last feature, its weight and its sum."""
    found = arrays.extra("scipy.optimize").isotonic_regression(pools[3] / pools[2], weights=pools[2]).blocks
    return np.vstack([pools[0, found[:-1]], pools[1, found[1:] - 1], np.add.reduceat(pools[2:], found[:-1], axis=1)])


class IsotonicRegression(OwnEstimator, params="featuresCol labelCol predictionCol weightCol isotonic featureIndex=0"):
    def _train(self, df: DataFrame, p: Values) -> Any:
        inputs, sign = (
            (_feature(df, p), columns.numbers(df, p.labelCol), columns.weights(df, p.weightCol)),
            2 * p.isotonic - 1,
        )
        rows = df.select(*[columns.compute(lambda own: own, DOUBLE, own) for own in inputs]).toDF("x", "y", "w")
        sums = F.sum("w").alias("w"), F.sum(F.col("w") * F.col("y") * sign).alias("y")
        points = rows.where("w > 0").groupBy("x").agg(*sums).orderBy("x")
        pools = Dataset.of(points, *[columns.numbers(points, own) for own in "xwy"]).total(
            lambda x, w, y: _pooled(np.array([x, x, w, y])), lambda a, b: _pooled(np.hstack([a, b]))
        )
        boundaries, firsts = np.unique(pools[:2].T, return_index=True)
        predictions = (sign * pools[3] / pools[2])[firsts // 2]
        return IsotonicRegressionModel._of(
            self, boundaries=boundaries.tolist(), predictions=predictions.tolist(), isotonic=p.isotonic
        )


class IsotonicRegressionModel(OwnModel, of=IsotonicRegression):
    _fields, numFeatures = "boundaries array<double>; predictions array<double>; isotonic boolean", 1
    boundaries = property(lambda self: DenseVector(self._data.boundaries))
    predictions = property(lambda self: DenseVector(self._data.predictions))

    def predict(self, value: Any) -> Any:
        return np.interp(value, self._data.boundaries, self._data.predictions)

    def _apply(self, df: DataFrame, p: Values) -> DataFrame:
        return columns.append(df, (p.predictionCol, columns.compute(self.predict, DOUBLE, _feature(df, p)), {}))
