"""Mixtures of Gaussians, by expectation and maximization."""

from __future__ import annotations

from typing import Any

import numpy as np

from spark_core.datatypes import INTEGER
from spark_core.sql import DataFrame

from ..algorithms import kmeans
from ..algorithms.linear import softmax
from ..algorithms.moments import Moments, gram
from ..attributes import sized
from ..engine import arrays, columns
from ..engine.arrays import Array, ratio
from ..linalg import DenseVector, legacy
from ..linalg.matrices import matrix_of
from ..param.declaring import Values
from ..predictors import VectorModel
from ..stages import OwnEstimator, Summarized, schema_of, stored
from ..stat import MultivariateGaussian
from ..util import active_session
from .centres import ClusteringSummary, points_of

__all__ = ["GaussianMixture", "GaussianMixtureModel", "GaussianMixtureSummary"]
_EPSILON = np.finfo(float).eps


def _log_densities(weights: Any, means: Any, covariances: Any) -> Any:
    """A function of points. Directions in which a Gaussian has no spread are left out."""
    values, vectors = np.linalg.eigh(covariances)
    has_spread = values > _EPSILON * values.max(axis=1, keepdims=True) * values.shape[1]
    values = np.where(has_spread, values, 1)
    roots = vectors * (has_spread / np.sqrt(values))[:, None]
    constants = (
        np.log(np.maximum(weights, 1e-300)) - (values.shape[1] * np.log(2 * np.pi) + np.log(values).sum(axis=1)) / 2
    )

    def of_points(points: Array) -> Array:
        distances = [arrays.squared_norms((points - mean) @ root) for mean, root in zip(means, roots, strict=True)]
        return constants - np.column_stack(distances) / 2

    return of_points


class GaussianMixtureSummary(ClusteringSummary):
    probability = property(lambda self: self.predictions.select(self._p.probabilityCol))


class GaussianMixture(
    OwnEstimator, params="featuresCol predictionCol k=2 probabilityCol tol=0.01 maxIter seed aggregationDepth weightCol"
):
    def _train(self, df: DataFrame, p: Values) -> Any:
        data = points_of(df, p)
        whole = data.total(lambda _, points, __, weights: Moments.of(points, weights))
        means = np.resize(kmeans.first_centres(data, p.k, 2, p.seed), (p.k, len(whole.mean)))
        state = np.full(p.k, 1 / p.k), means, np.array([np.diag(whole.population_std**2)] * p.k)
        likelihood, change, rounds = -np.inf, np.inf, 0
        while rounds < p.maxIter and change > p.tol:

            def expect(_: Any, matrix: Array, __: Array, weights: Array, state: Any = state) -> tuple[Any, ...]:
                logs = _log_densities(*state)(points := arrays.dense(matrix))
                shares = softmax(logs).T * weights
                products = np.array([gram(points - mean, own) for mean, own in zip(state[1], shares, strict=True)])
                return weights @ np.logaddexp.reduce(logs, axis=1), shares.sum(axis=1), shares @ points, products

            total, sizes, sums, products = data.total(expect)
            steps = (means := ratio(sums, sizes[:, None])) - state[1]
            state = (
                sizes / sizes.sum(),
                means,
                ratio(products, sizes[:, None, None]) - steps[:, None] * steps[:, :, None],
            )
            likelihood, change, rounds = float(total), abs(total - likelihood), rounds + 1
        mus, sigmas = map(legacy.DenseVector, state[1]), map(legacy.Matrices.fromML, map(matrix_of, state[2]))
        model = GaussianMixtureModel._of(self, weights=state[0].tolist(), mus=list(mus), sigmas=list(sigmas))
        model._summary = GaussianMixtureSummary(model, df, logLikelihood=likelihood, numIter=rounds)
        return model


class GaussianMixtureModel(VectorModel, Summarized, of=GaussianMixture):
    _fields, weights = "weights array<double>; mus array<old_vector>; sigmas array<old_matrix>", stored("weights")
    numFeatures = property(lambda self: len(self._data.mus[0]))

    @property
    def gaussians(self) -> list[MultivariateGaussian]:
        return [
            MultivariateGaussian(a.asML(), b.asML()) for a, b in zip(self._data.mus, self._data.sigmas, strict=True)
        ]

    @property
    def gaussiansDF(self) -> DataFrame:
        return active_session()._local(self.gaussians, schema_of("mean vector; cov matrix"))

    def _probabilities(self, matrix: Array) -> Array:
        parts = [np.array([own.toArray() for own in part]) for part in (self._data.mus, self._data.sigmas)]
        # As in Spark, a point that is far from all belongs to all alike.
        return softmax(np.logaddexp(_log_densities(self.weights, *parts)(arrays.dense(matrix)), np.log(_EPSILON)))

    def predictProbability(self, value: Any) -> DenseVector:
        return DenseVector(self._probabilities(self._row(value))[0])

    def predict(self, value: Any) -> int:
        return int(self.predictProbability(value).argmax())

    def _apply(self, df: DataFrame, p: Values) -> DataFrame:
        shares, count = columns.compute(self._probabilities, columns.VECTOR, self._features(df, p)), len(self.weights)
        best = columns.compute(
            lambda own: arrays.matrix_from(own, "", count).argmax(axis=1), INTEGER, columns.Input(shares)
        )
        return columns.append(
            df,
            (p.probabilityCol, shares, sized(count)),
            (p.predictionCol, best, {"type": "nominal", "num_vals": count}),
        )
