"""Naive Bayes."""

from __future__ import annotations

from typing import Any

import numpy as np

from spark_core.sql import DataFrame

from ..algorithms.linear import softmax
from ..algorithms.moments import Counts, Moments
from ..engine import arrays, columns
from ..engine.arrays import Array
from ..linalg import DenseVector
from ..linalg.matrices import matrix_of
from ..param.declaring import Values
from ..predictors import ProbabilisticClassificationModel, class_labels, labelled
from ..stages import OwnEstimator, stored

__all__ = ["NaiveBayes", "NaiveBayesModel"]


def _check(matrix: Array, p: Values) -> None:
    values = arrays.values_of(matrix)
    if p.modelType == "bernoulli":
        columns.refuse(p.featuresCol, values, (values != 0) & (values != 1), "only 0 and 1 for Bernoulli naive Bayes")
    else:
        columns.refuse(p.featuresCol, values, values < 0, f"no negative values for {p.modelType} naive Bayes")


class NaiveBayes(
    OwnEstimator,
    params="""featuresCol labelCol predictionCol probabilityCol rawPredictionCol smoothing=1.0
    modelType=multinomial|complement|bernoulli|gaussian thresholds weightCol""",
):
    def _train(self, df: DataFrame, p: Values) -> Any:
        data, size = labelled(df, p, class_labels(df, p)), columns.first_size(df, p.featuresCol)

        def by_class(matrix: Array, labels: Array, weights: Array) -> tuple[Any, ...]:
            if matrix.shape[1] != size:
                raise arrays.wrong_size(p.featuresCol, matrix.shape[1], size)
            counts = np.bincount(labels.astype(int), weights)
            if p.modelType != "gaussian":
                _check(matrix, p)
                return Counts(counts), Counts(arrays.sums_by_group(matrix, weights, labels, len(counts)))
            groups = [labels == own for own in range(len(counts))]
            nothing = Moments.of(np.zeros((1, size)), np.zeros(1))
            moments = np.empty(len(counts), object)
            for at, own in enumerate(groups):
                moments[at] = Moments.of(matrix[own], weights[own]) if own.any() else nothing
            return Counts(counts), Counts(moments)

        counts, sums = (own.rows for own in data.total(by_class))
        counts, sums, variances, prior = counts[counts > 0], sums[counts > 0], np.zeros((0, 0)), p.smoothing
        if p.modelType == "gaussian":
            floor, prior = 1e-9 * (sum(sums[1:], sums[0]).population_std ** 2).max(), 0
            theta, variances = (
                np.array([own.mean for own in sums]),
                np.array([own.population_std**2 + floor for own in sums]),
            )
        else:
            sums = (sums.sum(axis=0) - sums if p.modelType == "complement" else sums) + prior
            totals = counts + 2 * prior if p.modelType == "bernoulli" else sums.sum(axis=1)
            with np.errstate(divide="ignore"):
                theta = (np.log(sums) - np.log(totals)[:, None]) * (-1 if p.modelType == "complement" else 1)
        pi = DenseVector(np.log(counts + prior) - np.log((counts + prior).sum()))
        return NaiveBayesModel._of(self, pi=pi, theta=matrix_of(theta, True), sigma=matrix_of(variances, True))


class NaiveBayesModel(ProbabilisticClassificationModel, of=NaiveBayes):
    _fields = "pi vector; theta matrix; sigma matrix"
    pi, theta, sigma = stored("pi"), stored("theta"), stored("sigma")
    numClasses, numFeatures = property(lambda self: len(self.pi)), property(lambda self: self.theta.numCols)

    def _raw(self, matrix: Array) -> Array:
        p, pi, theta = self._values, self.pi.toArray(), self.theta.toArray()
        if p.modelType == "gaussian":
            matrix, variances = arrays.dense(matrix), self.sigma.toArray()
            distances = [np.square(matrix - mean) @ (1 / own) for mean, own in zip(theta, variances, strict=True)]
            return pi - (np.column_stack(distances) + np.log(variances).sum(axis=1)) / 2
        _check(matrix, p)
        if p.modelType == "bernoulli":
            absent = np.log1p(-np.exp(theta))
            return matrix @ (theta - absent).T + absent.sum(axis=1) + pi
        scores = matrix @ theta.T
        if p.modelType == "complement":
            return scores - np.logaddexp.reduce(scores, axis=1, keepdims=True)
        return scores + pi

    def _probabilities(self, raw: Array) -> Array:
        return softmax(raw)
