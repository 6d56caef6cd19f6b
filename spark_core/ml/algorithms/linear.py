"""Models whose score is linear in the features: by descent on any loss, or by least squares in one pass."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from ..engine.arrays import Array, is_dense, ratio, wrong_size
from ..engine.passes import Dataset
from .moments import Moments, gram
from .optimizers import minimize, minimize_within

# From scores (a row for each output), the log of a scale and a chunk's other columns: the sum of the losses, and its
# gradients by the scores and by that logarithm.
Loss = Callable[..., tuple[float, Array, float]]


def sigmoid(scores: Array) -> Array:
    with np.errstate(over="ignore"):
        return 1 / (1 + np.exp(-scores))


def softmax(scores: Array, axis: int = -1) -> Array:
    with np.errstate(invalid="ignore"):
        shares = np.exp(np.nan_to_num(scores - scores.max(axis=axis, keepdims=True), nan=0, neginf=-np.inf))
    return shares / shares.sum(axis=axis, keepdims=True)


def logistic_loss(scores: Array, _: float, labels: Array, weights: Array) -> tuple[float, Array, float]:
    signs = 1 - 2 * labels
    against = scores[0] * signs
    small = np.exp(-abs(against))
    slopes = np.maximum(small, against > 0) * signs * weights
    small += 1
    return weights @ np.log(small) + weights @ np.maximum(against, 0), (slopes / small)[None], 0


def softmax_loss(scores: Array, _: float, labels: Array, weights: Array) -> tuple[float, Array, float]:
    own = labels.astype(int), np.arange(len(labels))
    scores = scores - scores.max(axis=0)
    totals = (shares := np.exp(scores)).sum(axis=0)
    shares *= weights / totals
    shares[own] -= weights
    return weights @ (np.log(totals) - scores[own]), shares, 0


def hinge_loss(scores: Array, _: float, labels: Array, weights: Array) -> tuple[float, Array, float]:
    signs = 1 - 2 * labels
    shortfalls = np.maximum(1 + signs * scores, 0)
    return weights @ shortfalls[0], (shortfalls > 0) * signs * weights, 0


def squared_loss(scores: Array, _: float, labels: Array, weights: Array) -> tuple[float, Array, float]:
    slopes = weights * (scores - labels)
    return slopes[0] @ (scores[0] - labels) / 2, slopes, 0


def huber_loss(epsilon: float) -> Loss:
    def loss(scores: Array, log_scale: float, labels: Array, weights: Array) -> tuple[float, Array, float]:
        errors = (scores[0] - labels) / (scale := np.exp(log_scale))
        clipped = np.clip(errors, -epsilon, epsilon)
        losses, by_scale = 1 + clipped * (2 * errors - clipped), 1 - clipped**2
        return scale * (weights @ losses) / 2, (weights * clipped)[None], scale * (weights @ by_scale) / 2

    return loss


def weibull_loss(scores: Array, log_scale: float, times: Array, seen: Array) -> tuple[float, Array, float]:
    errors = (np.log(times) - scores[0]) / (scale := np.exp(log_scale))
    slopes = seen - (hazards := np.exp(errors))
    return seen @ (log_scale - errors) + hazards.sum(), slopes[None] / scale, seen.sum() + slopes @ errors


class Penalty(NamedTuple):
    l1: float = 0
    l2: float = 0
    is_standardized: bool = True  # it weighs the coefficients of features whose standard deviation is 1

    def weights(self, std: Array) -> tuple[Array, Array]:
        """For those coefficients."""
        each = np.ones(len(std)) if self.is_standardized else ratio(1, std)
        return self.l1 * each, self.l2 * each**2


class Fit(NamedTuple):
    coefficients: Array
    intercepts: Array
    scale: float
    history: list[float]


def descend(
    data: Dataset, loss: Loss, moments: Moments, penalty: Penalty, intercepts: Array, fits_intercept: bool, most: int,
    tol: float, *, unit: float = 1, bounds: Array = None,
) -> Fit:  # fmt: skip
    """The search runs on standardized features, and on scores and losses in `unit` and its square, but the data stays
    as it is. `bounds` has the least and the greatest of each output's coefficients, with its intercept last.
    """
    used = np.flatnonzero(moments.spread)  # hashed features are mostly unused
    std, outputs, count = moments.std[used], len(intercepts), len(intercepts) * len(used)
    centre = moments.mean[used] * (fits_intercept and (bounds is None or np.isinf(bounds[:, :, -1]).all()))
    l1, l2 = (np.append(np.tile(own, outputs), np.zeros(outputs + 1)) for own in penalty.weights(std))

    def model(x: Array) -> tuple[Array, Array]:
        coefficients = np.zeros((outputs, len(moments.mean)))
        coefficients[:, used] = own = x[:count].reshape(outputs, -1) * (unit / std)
        return coefficients, x[count:-1] * unit - own @ centre

    def objective(x: Array) -> tuple[float, Array]:
        coefficients, constants = model(x)

        def of_chunk(matrix: Array, *rest: Array) -> tuple[Any, ...]:
            scores = (matrix @ coefficients[0])[None] if outputs == 1 else coefficients @ matrix.T
            total, slopes, by_scale = loss(scores + constants[:, None], x[-1], *rest)
            return total, (slopes[0] @ matrix)[None] if outputs == 1 else slopes @ matrix, slopes.sum(axis=1), by_scale

        total, by_feature, by_constant, by_scale = data.total(of_chunk)
        by_feature = (by_feature[:, used] - np.outer(by_constant, centre)) / std
        gradient = np.concatenate([by_feature.ravel(), by_constant * fits_intercept, [by_scale / unit]])
        return total / moments.weight / unit**2 + l2 @ x**2 / 2, gradient / (moments.weight * unit) + l2 * x

    start = np.concatenate([np.zeros(count), intercepts * fits_intercept / unit, [0]])
    if bounds is None:
        x, history = minimize(objective, start, most, tol, l1 / unit)
    else:
        limits = np.column_stack([(bounds[:, :, used] * std).reshape(2, -1), bounds[:, :, -1], [0, 0]])
        x, history = minimize_within(objective, start, most, tol, limits)
    return Fit(*model(x), float(np.exp(x[-1])), history)


class Scatter(NamedTuple):
    """Of features with the label after them: the weight, the means, and the sums of products about the means."""

    weight: float
    mean: Array
    products: Array
    name: str

    @classmethod
    def of(cls, matrix: Array, labels: Array, weights: Array, name: str) -> Scatter:
        total, first = weights.sum(), np.append(matrix[0] if is_dense(matrix) else np.zeros(matrix.shape[1]), labels[0])
        matrix, labels = matrix - first[:-1] if is_dense(matrix) else matrix, labels - labels[0]
        mean = ratio(np.append(weights @ matrix, weights @ labels), total)
        products = np.pad(gram(matrix, weights), (0, 1))
        products[-1] = products[:, -1] = np.append((weights * labels) @ matrix, weights @ labels**2)
        return cls(total, first + mean, products - total * np.outer(mean, mean), name)

    def __add__(self, other: Any) -> Scatter:
        if len(self.mean) != len(other.mean):
            raise wrong_size(self.name, len(other.mean) - 1, len(self.mean) - 1)
        step, share = other.mean - self.mean, ratio(other.weight, self.weight + other.weight)
        products = self.products + other.products + np.outer(step, step * self.weight * share)
        return Scatter(self.weight + other.weight, self.mean + step * share, products, self.name)

    @property
    def std(self) -> Array:
        variances = np.diag(self.products) / self.weight
        return np.sqrt(np.where(variances > 1e-22 * self.mean**2, variances, 0))


class Solution(NamedTuple):
    coefficients: Array
    intercept: float
    history: list[float]
    inverse_diagonal: Array = None  # of the normal equations, if they were solved as such; the intercept's is last


def least_squares(scatter: Scatter, penalty: Penalty, fits_intercept: bool, most: int = 100, tol: float = 1e-6) -> Any:
    std, unit = scatter.std[:-1], scatter.std[-1] or abs(scatter.mean[-1]) or 1
    scales = np.append(ratio(1, std), 1 / unit)
    means = scatter.mean * scales
    products = scatter.products / scatter.weight * np.outer(scales, scales) + np.outer(means, means) * (
        not fits_intercept
    )
    l1, l2 = penalty.weights(std)
    system, right, inverse, history = products[:-1, :-1] + np.diag(l2), products[-1, :-1], None, [0.0]
    if penalty.l1:
        x, history = minimize(
            lambda own: ((own @ system @ own + products[-1, -1]) / 2 - right @ own, system @ own - right),
            np.zeros(len(std)), most, tol, l1 / unit,
        )  # fmt: skip
    else:
        values, vectors = np.linalg.eigh(system)
        is_regular = values > 1e-12 * values.max(initial=0)
        solver = (vectors * ratio(is_regular, values)) @ vectors.T
        x = solver @ right
        if is_regular.all():
            of_intercept = [1 + means[:-1] @ solver @ means[:-1]] * fits_intercept
            inverse = np.append(np.diag(solver) * scales[:-1] ** 2, of_intercept) / scatter.weight
    coefficients = x * scales[:-1] * unit
    intercept = float(scatter.mean[-1] - scatter.mean[:-1] @ coefficients) if fits_intercept else 0.0
    return Solution(coefficients, intercept, history, inverse)
