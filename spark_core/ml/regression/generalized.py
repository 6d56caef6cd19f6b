"""Generalized linear models, by iteratively reweighted least squares."""

from __future__ import annotations

from collections.abc import Callable
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from spark_core.datatypes import DOUBLE
from spark_core.errors import IllegalArgumentException, UnsupportedOperationException
from spark_core.sql import DataFrame
from spark_core.sql import functions as F

from ..algorithms.linear import Penalty, Scatter, Solution, least_squares, sigmoid
from ..attributes import attributes_of
from ..engine import columns
from ..engine.arrays import Array, extra
from ..engine.columns import Input
from ..engine.passes import Dataset
from ..linalg import DenseVector
from ..param.declaring import Values
from ..stages import OwnEstimator, Summarized
from .linear import Inference, LinearModel

__all__ = [
    "GeneralizedLinearRegression", "GeneralizedLinearRegressionModel", "GeneralizedLinearRegressionSummary",
    "GeneralizedLinearRegressionTrainingSummary",
]  # fmt: skip
_TINY, _LEAST_COUNT = 1e-16, 0.1
_POWERS = {"identity": 1.0, "log": 0.0, "inverse": -1.0, "sqrt": 0.5}
# The power of the variance, and the links, of which the first is the default.
_FAMILIES = {
    "gaussian": (0, ("identity", "log", "inverse")),
    "binomial": (None, ("logit", "probit", "cloglog")),
    "poisson": (1, ("log", "identity", "sqrt")),
    "gamma": (2, ("inverse", "identity", "log")),
}


class _Link(NamedTuple):
    link: Callable[[Array], Array]
    slope: Callable[[Array], Array]
    inverse: Callable[[Array], Array]


def _link(name: str | float) -> _Link:
    if name == "logit":
        return _Link(lambda mu: np.log(mu / (1 - mu)), lambda mu: 1 / (mu * (1 - mu)), sigmoid)
    if name == "probit":
        return _Link(_quantile, lambda mu: np.sqrt(2 * np.pi) * np.exp(_quantile(mu) ** 2 / 2), _below)
    if name == "cloglog":
        slope = lambda mu: 1 / ((mu - 1) * np.log1p(-mu))  # noqa: E731
        return _Link(lambda mu: np.log(-np.log1p(-mu)), slope, lambda eta: -np.expm1(-np.exp(eta)))
    power: Any = _POWERS[name] if isinstance(name, str) else name
    if not power:
        return _Link(np.log, np.reciprocal, np.exp)
    return _Link(lambda mu: mu**power, lambda mu: power * mu ** (power - 1), lambda eta: eta ** (1 / power))


def _quantile(share: Array) -> Array:
    return extra("scipy.special").ndtri(share)


def _below(value: Array) -> Array:
    return extra("scipy.special").ndtr(value)


def _y_log(y: Array, mu: Array) -> Array:
    return y * np.log(np.where(y == 0, 1, y / mu))


class _Family:
    power: Any  # of the mean in the variance; None for the binomial

    def __init__(self, p: Values) -> None:
        self.power, links = _FAMILIES.get(p.family, (p.variancePower, ()))
        if links and p.link not in (None, *links):
            raise IllegalArgumentException(f"The {p.family} family has the links {', '.join(links)}, and not {p.link}.")
        if 0 < (self.power or 0) < 1:
            raise IllegalArgumentException(f"The variancePower is 0, or 1 or more, and not {self.power}.")
        name = (p.link or links[0]) if links else p.get("linkPower", 1 - p.variancePower)
        self.link, self.slope, self.inverse = _link(name)
        self.is_ordinary = self.power == 0 and name in ("identity", 1)

    def allows(self, y: Array) -> Array:
        if self.power is None:
            return (y >= 0) & (y <= 1)
        return np.isfinite(y) & (y > 0 if self.power >= 2 else y >= 0 if self.power else True)

    def start(self, y: Array, weights: Array) -> Array:
        if self.power is None:
            return (weights * y + 0.5) / (weights + 1)
        return np.where(y == 0, _LEAST_COUNT, y) if self.power else y

    def mean(self, eta: Array) -> Array:
        most = 1 - _TINY if self.power is None else np.finfo(float).max
        return np.clip(self.inverse(eta), -most if self.power == 0 else _TINY, most)

    def variance(self, mu: Array) -> Array:
        return mu * (1 - mu) if self.power is None else mu**self.power

    def deviance(self, y: Array, mu: Array) -> Array:
        if (power := self.power) is None:
            return 2 * (_y_log(y, mu) + _y_log(1 - y, 1 - mu))
        if power in (0, 1, 2):
            return (
                np.square(y - mu)
                if not power
                else 2 * (_y_log(y, mu) - y + mu if power == 1 else y / mu - 1 - np.log(y / mu))
            )
        floored = np.maximum(y, _LEAST_COUNT) if power < 2 else y
        first = y * (floored ** (1 - power) - mu ** (1 - power)) / (1 - power)
        return 2 * (first - (y ** (2 - power) - mu ** (2 - power)) / (2 - power))


def _offsets(df: DataFrame, p: Values) -> Input:
    return columns.numbers(df, p.offsetCol) if p.offsetCol else Input(F.lit(True), lambda batch: np.zeros(len(batch)))


def _solve(data: Dataset, family: _Family, p: Values, penalty: float) -> tuple[Solution, int]:
    """Chunks have features, labels, weights and offsets."""
    name = p.featuresCol
    scatter = data.total(lambda m, y, w, offsets: Scatter.of(m, family.link(family.start(y, w)) - offsets, w, name))
    if not np.isfinite(scatter.mean[-1]):
        raise IllegalArgumentException(f"The column {p.labelCol} has a value for which the link is not defined.")
    solved = least_squares(scatter, Penalty(0, penalty / (scatter.std[-1] or 1)), p.fitIntercept)
    for iteration in range(1, p.maxIter * (not family.is_ordinary) + 1):

        def reweighted(matrix: Array, y: Array, weights: Array, offsets: Array, last: Solution = solved) -> Scatter:
            eta = matrix @ last.coefficients + last.intercept
            slope = family.slope(mu := family.mean(eta + offsets))
            return Scatter.of(matrix, eta + (y - mu) * slope, weights / (slope**2 * family.variance(mu)), name)

        last, solved = solved, least_squares(data.total(reweighted), Penalty(0, penalty, False), p.fitIntercept)
        change = np.append(solved.coefficients - last.coefficients, solved.intercept - last.intercept)
        if abs(change).max() < p.tol or iteration == p.maxIter:
            return solved, iteration
    return solved, 1


class GeneralizedLinearRegression(
    OwnEstimator,
    params="""labelCol featuresCol predictionCol family=gaussian|binomial|poisson|gamma|tweedie
    link=|identity|log|inverse|logit|probit|cloglog|sqrt fitIntercept maxIter=25 tol regParam weightCol solver=irls|irls
    linkPredictionCol variancePower=0.0 linkPower offsetCol aggregationDepth""",
):
    def _train(self, df: DataFrame, p: Values) -> Any:
        family = _Family(p)
        labels = columns.numbers(df, p.labelCol, family.allows, f"values that the {p.family} family can have")
        inputs = columns.finite_vectors(df, p.featuresCol), labels, columns.weights(df, p.weightCol), _offsets(df, p)
        solved, iterations = _solve(Dataset.of(df, *inputs).stored(), family, p, p.regParam)
        coefficients = DenseVector(solved.coefficients)
        model = GeneralizedLinearRegressionModel._of(self, intercept=solved.intercept, coefficients=coefficients)
        model._summary = GeneralizedLinearRegressionTrainingSummary(model, df)
        vars(model._summary).update(
            _inverse_diagonal=solved.inverse_diagonal, numIterations=iterations, solver=p.solver
        )
        return model


class GeneralizedLinearRegressionModel(LinearModel, Summarized, of=GeneralizedLinearRegression):
    _fields = "intercept double; coefficients vector"

    def _predict(self, matrix: Array, offsets: Array = 0) -> Array:
        return _Family(self._values).mean(self._scores(matrix) + offsets)

    def _apply(self, df: DataFrame, p: Values) -> DataFrame:
        inputs = self._features(df, p), _offsets(df, p)
        scores = columns.compute(lambda matrix, offsets: self._scores(matrix) + offsets, DOUBLE, *inputs)
        means = columns.compute(self._predict, DOUBLE, *inputs)
        return columns.append(df, (p.linkPredictionCol, scores, {}), (p.predictionCol, means, {}))

    def evaluate(self, dataset: DataFrame) -> GeneralizedLinearRegressionSummary:
        return GeneralizedLinearRegressionSummary(self, dataset)


class GeneralizedLinearRegressionSummary(Inference):
    def _inputs(self, df: DataFrame) -> list[Input]:
        p = self._p
        return [columns.numbers(df, p.labelCol), columns.numbers(df, p.predictionCol), columns.weights(df, p.weightCol)]

    def _sum(self, function: Callable[..., Array]) -> float:
        """Of a function of the labels, means, weights and offsets."""
        df = self.predictions
        data = Dataset.of(df, *self._inputs(df), _offsets(df, self._p))
        return float(data.total(lambda *chunk: np.sum(function(*chunk))))

    _family = property(lambda self: _Family(self._p))
    numInstances = cached_property(lambda self: self._df.count())
    rank = property(lambda self: len(self._estimates))
    degreesOfFreedom = residualDegreeOfFreedom = property(lambda self: self.numInstances - self.rank)
    residualDegreeOfFreedomNull = property(lambda self: self.numInstances - self._p.fitIntercept)

    def residuals(self, residualsType: str = "deviance") -> DataFrame:
        family, name = self._family, residualsType.lower()
        kinds: dict[str, Callable[..., Array]] = {
            "deviance": lambda y, mu, w: np.sign(y - mu) * np.sqrt(np.maximum(w * family.deviance(y, mu), 0)),
            "pearson": lambda y, mu, w: (y - mu) * np.sqrt(w / family.variance(mu)),
            "working": lambda y, mu, _: (y - mu) * family.slope(mu),
            "response": lambda y, mu, _: y - mu,
        }
        if name not in kinds:
            raise UnsupportedOperationException(f"The residuals are {', '.join(kinds)}, and not {residualsType}.")
        df = self.predictions
        return df.select(columns.compute(kinds[name], DOUBLE, *self._inputs(df)).alias(f"{name}Residuals"))

    @cached_property
    def deviance(self) -> float:
        family = self._family
        return self._sum(lambda y, mu, w, _: w * family.deviance(y, mu))

    @cached_property
    def nullDeviance(self) -> float:
        family, p, df, intercept = self._family, self._p, self._df, 0.0
        if p.fitIntercept and p.offsetCol:
            nothing = Input(F.lit(True), lambda batch: np.zeros((len(batch), 0)))
            inputs = nothing, columns.numbers(df, p.labelCol), columns.weights(df, p.weightCol), _offsets(df, p)
            intercept = _solve(Dataset.of(df, *inputs).stored(), family, p, 0)[0].intercept
        elif p.fitIntercept:
            intercept = family.link(self._sum(lambda y, _, w, __: w * y) / self._sum(lambda _, __, w, ___: w))
        return self._sum(lambda y, _, w, offsets: w * family.deviance(y, family.inverse(intercept + offsets)))

    def _freedom(self) -> float:
        return np.inf if self._p.family in ("binomial", "poisson") else self.degreesOfFreedom

    def _dispersion(self) -> float:
        if self._freedom() == np.inf:
            return 1.0
        family = self._family
        return float(np.divide(self._sum(lambda y, mu, w, _: w * (y - mu) ** 2 / family.variance(mu)), self._freedom()))

    dispersion = cached_property(_dispersion)

    @cached_property
    def aic(self) -> float:
        name, rows, deviance = self._p.family, self.numInstances, self.deviance
        if name == "tweedie":
            raise UnsupportedOperationException("The Tweedie family has no AIC.")
        if name == "gaussian":
            logs = self._sum(lambda _, __, w, ___: np.log(w))
            return float(rows * (np.log(2 * np.pi * deviance / rows) + 1) + 2 - logs + 2 * self.rank)
        scale = deviance / self._sum(lambda _, __, w, ___: w)

        def likelihood(y: Array, mu: Array, w: Array, _: Array) -> Array:
            stats = extra("scipy.stats")
            if name == "binomial":
                return stats.binom.logpmf(np.floor(y * w + 0.5), np.floor(w + 0.5), mu)
            return w * (
                stats.poisson.logpmf(np.floor(y), mu)
                if name == "poisson"
                else stats.gamma.logpdf(y, 1 / scale, 0, mu * scale)
            )

        return -2 * self._sum(likelihood) + 2 * (self.rank + (name == "gamma"))


class GeneralizedLinearRegressionTrainingSummary(GeneralizedLinearRegressionSummary):
    def __repr__(self) -> str:
        name = self._p.featuresCol
        attributes = attributes_of(self._df, name) or [{}] * self._model.numFeatures
        names = [own.get("name", f"{name}_{at}") for at, own in enumerate(attributes)] + ["(Intercept)"]
        figures = np.transpose([self._estimates, self.coefficientStandardErrors, self.tValues, self.pValues])
        rows = [[title, *map("{:.4f}".format, own)] for title, own in zip(names, figures, strict=False)]
        rows = [
            ["Feature", "Estimate", "Std Error", "T Value", "P Value"],
            *np.roll(rows, self._p.fitIntercept, axis=0),
        ]
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        return "\n".join([
            "Coefficients:", *[" ".join(map(str.rjust, row, widths)) for row in rows], "",
            f"Dispersion of the {self._p.family} family: {self.dispersion:.4f}",
            f"Null deviance: {self.nullDeviance:.4f} on {self.residualDegreeOfFreedomNull} degrees of freedom",
            f"Residual deviance: {self.deviance:.4f} on {self.degreesOfFreedom} degrees of freedom",
            *([] if self._p.family == "tweedie" else [f"AIC: {self.aic:.4f}"]),
        ])  # fmt: skip
