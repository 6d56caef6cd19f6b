"""Factorization machines, for both regression and classification."""

from __future__ import annotations

from typing import Any

import numpy as np

from ..engine.arrays import Array, squared
from ..engine.passes import Dataset, generator
from ..linalg import DenseVector
from ..linalg.matrices import matrix_of
from .linear import Loss
from .moments import Moments

PARAMS = "factorSize fitIntercept fitLinear regParam miniBatchFraction initStd maxIter stepSize=1.0 tol solver=adamW|gd"
FIELDS = "intercept double; linear vector; factors matrix"


def _scores(matrix: Array, intercept: float, linear: Array, factors: Array) -> tuple[Array, Array]:
    sums = matrix @ factors
    pairs = np.square(sums).sum(axis=1) - squared(matrix) @ np.square(factors).sum(axis=1)
    return intercept + matrix @ linear + pairs / 2, sums


def scores(matrix: Array, data: Any) -> Array:
    return _scores(matrix, data.intercept, data.linear.toArray(), data.factors.toArray())[0]


def fit(rows: Dataset, loss: Loss, p: Any, loss_scale: float = 1) -> tuple[dict[str, Any], list[float]]:
    data = rows.numbered()
    size = len(data.total(lambda _, matrix, *__: Moments.of(matrix[:1], name=p.featuresCol)).mean)
    x = np.append(generator(p.seed).normal(0, p.initStd, size * p.factorSize), np.zeros(size + 1))
    mean, square, history = np.zeros(len(x)), np.zeros(len(x)), []

    def parts(own: Array) -> tuple[float, Array, Array]:
        return float(own[-1]), own[-size - 1 : -1], own[: -size - 1].reshape(size, -1)

    for step in range(1, p.maxIter + 1):

        def gradient(key: Any, matrix: Array, labels: Array, weights: Array, x: Array = x, step: int = step) -> Any:
            if p.miniBatchFraction < 1:
                weights = weights * (generator(p.seed, step, *key).random(len(labels)) < p.miniBatchFraction)
            predicted, sums = _scores(matrix, *parts(x))
            total, (slopes,), _ = loss(predicted[None], 0, labels, weights)
            by_factor = matrix.T @ (slopes[:, None] * sums) - (slopes @ squared(matrix))[:, None] * parts(x)[2]
            return (
                total,
                weights.sum(),
                np.r_[by_factor.ravel(), (slopes @ matrix) * p.fitLinear, slopes.sum() * p.fitIntercept],
            )

        total, weight, slope = data.total(gradient)
        if not weight:
            continue
        slope, before = slope * loss_scale / weight, x
        history.append(float(total * loss_scale / weight + p.regParam * (x @ x) / 2))
        if p.solver == "gd":
            x = x - p.stepSize / np.sqrt(step) * (slope + p.regParam * x)
        else:
            mean, square = 0.9 * mean + 0.1 * slope, 0.999 * square + 0.001 * slope**2
            x = x - p.stepSize * mean / (1 - 0.9**step) / (np.sqrt(square / (1 - 0.999**step)) + 1e-8) - p.regParam * x
        if step > 1 and np.linalg.norm(x - before) < p.tol * max(float(np.linalg.norm(x)), 1):
            break
    intercept, linear, factors = parts(x)
    return {"intercept": intercept, "linear": DenseVector(linear), "factors": matrix_of(factors, True)}, history
