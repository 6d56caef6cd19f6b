"""The multilayer perceptron, and the factorization machine."""

from __future__ import annotations

from itertools import pairwise
from typing import Any

import numpy as np

from spark_core.errors import IllegalArgumentException
from spark_core.sql import DataFrame

from ..algorithms import factorization
from ..algorithms.linear import logistic_loss, sigmoid, softmax, softmax_loss
from ..algorithms.optimizers import minimize
from ..engine.arrays import Array, wrong_size
from ..engine.passes import generator
from ..linalg import DenseVector
from ..param.declaring import Values
from ..predictors import ProbabilisticClassificationModel, both_signs, class_labels, labelled
from ..stages import OwnEstimator, stored
from .summaries import SummarizedClassifier

__all__ = [
    "FMClassificationModel", "FMClassifier", "MultilayerPerceptronClassificationModel",
    "MultilayerPerceptronClassifier",
]  # fmt: skip


def _layers(weights: Array, sizes: list[int]) -> list[Array]:
    """Each has a row for each input, and last the biases."""
    ends = np.cumsum([(inputs + 1) * outputs for inputs, outputs in pairwise(sizes)])
    if len(weights) != ends[-1]:
        raise IllegalArgumentException(f"The layers {sizes} have {ends[-1]} weights, not {len(weights)}.")
    return [own.reshape(-1, size) for own, size in zip(np.split(weights, ends[:-1]), sizes[1:], strict=True)]


def _forward(matrix: Array, layers: list[Array]) -> list[Array]:
    """The input of each layer, and last the scores."""
    values = [matrix]
    for layer in layers:
        scores = values[-1] @ layer[:-1] + layer[-1]
        values.append(scores if layer is layers[-1] else sigmoid(scores))
    return values


class MultilayerPerceptronClassifier(
    OwnEstimator,
    params="""featuresCol labelCol predictionCol maxIter tol seed layers blockSize=128 stepSize=0.03 solver=l-bfgs|gd
    initialWeights probabilityCol rawPredictionCol / thresholds""",
):
    def _train(self, df: DataFrame, p: Values) -> Any:
        if len(sizes := p.need("layers")) < 2 or min(sizes) < 1:
            raise IllegalArgumentException(f"The layers are two or more sizes above 0, not {sizes}.")
        data = labelled(df, p, class_labels(df, p, sizes[-1])).stored()

        def objective(x: Array) -> tuple[float, Array]:
            layers = _layers(x, sizes)

            def of_chunk(matrix: Array, labels: Array, weights: Array) -> tuple[Any, ...]:
                if matrix.shape[1] != sizes[0]:
                    raise wrong_size(p.featuresCol, matrix.shape[1], sizes[0])
                *inputs, scores = _forward(matrix, layers)
                total, slopes, _ = softmax_loss(scores.T, 0, labels, weights)
                slopes, parts = slopes.T, []
                for layer, given in zip(layers[::-1], inputs[::-1], strict=True):
                    parts += [slopes.sum(axis=0), (given.T @ slopes).ravel()]
                    slopes = slopes if given is matrix else slopes @ layer[:-1].T * given * (1 - given)
                return total, np.concatenate(parts[::-1]), len(labels)

            total, gradient, rows = data.total(of_chunk)
            return total / rows, gradient / rows

        reach = np.concatenate([np.full((a + 1) * b, 2.4 / np.sqrt(a)) for a, b in pairwise(sizes)])
        x = generator(p.seed).uniform(-reach, reach) if p.initialWeights is None else p.initialWeights.toArray()
        history: list[float] = []
        if p.solver == "l-bfgs":
            x, history = minimize(objective, x, p.maxIter, p.tol)
        for _ in range(p.maxIter * (p.solver == "gd")):
            value, gradient = objective(x)
            x, history = x - p.stepSize * gradient, [*history, float(value)]
            if p.stepSize * np.linalg.norm(gradient) < p.tol * max(float(np.linalg.norm(x)), 1):
                break
        return MultilayerPerceptronClassificationModel._of(self, weights=DenseVector(x))._trained_on(df, history)


class MultilayerPerceptronClassificationModel(
    ProbabilisticClassificationModel, SummarizedClassifier, of=MultilayerPerceptronClassifier
):
    _fields, _family, weights = "weights vector", "MultilayerPerceptronClassification", stored("weights")
    numFeatures, numClasses = property(lambda self: self.getLayers()[0]), property(lambda self: self.getLayers()[-1])

    def _raw(self, matrix: Array) -> Array:
        return _forward(matrix, _layers(self.weights.toArray(), self._values.layers))[-1]

    def _probabilities(self, raw: Array) -> Array:
        return softmax(raw)


class FMClassifier(
    OwnEstimator,
    params=f"""featuresCol labelCol predictionCol probabilityCol rawPredictionCol {factorization.PARAMS} thresholds seed
    / weightCol""",
):
    def _train(self, df: DataFrame, p: Values) -> Any:
        data, history = factorization.fit(labelled(df, p, class_labels(df, p, 2)), logistic_loss, p)
        return FMClassificationModel._of(self, **data)._trained_on(df, history)


class FMClassificationModel(ProbabilisticClassificationModel, SummarizedClassifier, of=FMClassifier):
    _fields, _family, numClasses = factorization.FIELDS, "FMClassification", 2
    intercept, linear, factors = stored("intercept"), stored("linear"), stored("factors")
    numFeatures = property(lambda self: len(self.linear))

    def _raw(self, matrix: Array) -> Array:
        return both_signs(factorization.scores(matrix, self._data))

    def _probabilities(self, raw: Array) -> Array:
        return sigmoid(raw)
