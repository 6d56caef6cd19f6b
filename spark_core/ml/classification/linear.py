"""Logistic regression and the linear support vector machine."""

from __future__ import annotations

from typing import Any, Self

import numpy as np

from spark_core.errors import IllegalArgumentException, SparkRuntimeException
from spark_core.sql import DataFrame

from ..algorithms import linear
from ..engine.arrays import Array
from ..linalg import DenseMatrix, DenseVector, SparseMatrix
from ..linalg.matrices import matrix_of
from ..linalg.vectors import compact_vector
from ..param.declaring import Declared, Values
from ..predictors import ProbabilisticClassificationModel, both_signs, class_labels, describe_classes, labelled
from ..stages import OwnEstimator, stored
from .summaries import SummarizedClassifier

__all__ = ["LinearSVC", "LinearSVCModel", "LogisticRegression", "LogisticRegressionModel"]


class _Thresholds(Declared):
    """`threshold` and `thresholds` say the same in two ways, so setting one clears the other."""

    def setThreshold(self, value: float) -> Self:
        self.clear(self.getParam("thresholds"))
        return self._set(threshold=value)

    def setThresholds(self, value: list[float]) -> Self:
        self.clear(self.getParam("threshold"))
        return self._set(thresholds=value)

    def getThreshold(self) -> float:
        if not (pair := self._values.thresholds):
            return self.getOrDefault("threshold")
        if len(pair) != 2 or (self.isSet("threshold") and abs(pair[1] / sum(pair) - self._values.threshold) > 1e-5):
            raise ValueError(f"The thresholds {pair} do not stand for one threshold, or for the one that is set.")
        return pair[1] / sum(pair)

    def getThresholds(self) -> list[float]:
        if self.isSet("threshold") and not self.isSet("thresholds"):
            return [1 - self.getThreshold(), self.getThreshold()]
        return self.getOrDefault("thresholds")


def _bounds(p: Values, outputs: int, size: int) -> Array:
    names = [f"{side}BoundsOn{part}" for side in ("lower", "upper") for part in ("Coefficients", "Intercepts")]
    if not p.keys() & names:
        return None
    if p.elasticNetParam:
        raise IllegalArgumentException("Bounds on coefficients go only with an L2 penalty: set elasticNetParam to 0.")
    bounds = np.multiply.outer([-np.inf, np.inf], np.ones((outputs, size + 1)))
    for name, place in zip(names, [own for side in bounds for own in (side[:, :-1], side[:, -1])], strict=True):
        if name in p and p[name].toArray().shape != place.shape:
            raise IllegalArgumentException(f"{name} must have the shape {place.shape}.")
        place[:] = p[name].toArray() if name in p else place
    if (bounds[0] > bounds[1]).any():
        raise IllegalArgumentException("A lower bound is above its upper bound.")
    return bounds


def _compact_matrix(array: Array) -> Any:
    rows = matrix_of(array.T).toSparse()
    if 12 * len(rows.values) + 4 * len(array) + 32 >= 8 * array.size:
        return matrix_of(array, True)
    return SparseMatrix(len(array), array.shape[1], rows.colPtrs, rows.rowIndices, rows.values, True)


class LogisticRegression(
    _Thresholds,
    OwnEstimator,
    params="""featuresCol labelCol predictionCol maxIter regParam elasticNetParam tol fitIntercept threshold=0.5
    thresholds probabilityCol rawPredictionCol standardization weightCol aggregationDepth
    family=auto|binomial|multinomial lowerBoundsOnCoefficients upperBoundsOnCoefficients lowerBoundsOnIntercepts
    upperBoundsOnIntercepts maxBlockSizeInMB""",
):
    def _train(self, df: DataFrame, p: Values) -> Any:
        data = labelled(df, p, class_labels(df, p, 2 if p.family == "binomial" else None)).stored()
        moments, counts = describe_classes(df, p, data)
        is_multinomial = p.family == "multinomial" or (p.family == "auto" and len(counts) > 2)
        counts = counts if is_multinomial else np.append(counts, 0)[:2]
        outputs = len(counts) if is_multinomial else 1
        bounds = _bounds(p, outputs, len(moments.mean))
        with np.errstate(divide="ignore"):
            priors = np.log1p(counts) - np.log1p(counts).mean() if is_multinomial else np.diff(np.log(counts))
        if np.count_nonzero(counts) == 1 and p.fitIntercept and bounds is None:
            priors = np.where(counts, np.inf, 0) if is_multinomial else priors
            fit = linear.Fit(np.zeros((outputs, len(moments.mean))), priors, 1, [0.0])
        else:
            penalty = linear.Penalty(
                p.regParam * p.elasticNetParam, p.regParam * (1 - p.elasticNetParam), p.standardization
            )
            loss, priors = linear.softmax_loss if is_multinomial else linear.logistic_loss, np.clip(priors, -30, 30)
            fit = linear.descend(data, loss, moments, penalty, priors, p.fitIntercept, p.maxIter, p.tol, bounds=bounds)
            if is_multinomial and bounds is None:  # only the differences between intercepts are determined
                fit = fit._replace(intercepts=fit.intercepts - fit.intercepts.mean())
        model = LogisticRegressionModel._of(
            self, numClasses=len(counts), numFeatures=len(moments.mean), interceptVector=DenseVector(fit.intercepts),
            coefficientMatrix=_compact_matrix(fit.coefficients), isMultinomial=is_multinomial,
        )  # fmt: skip
        return model._trained_on(df, fit.history)


class LogisticRegressionModel(
    _Thresholds, ProbabilisticClassificationModel, SummarizedClassifier, of=LogisticRegression
):
    _fields = "numClasses int; numFeatures int; interceptVector vector; coefficientMatrix matrix; isMultinomial boolean"
    _family = "LogisticRegression"
    numClasses, numFeatures = stored("numClasses"), stored("numFeatures")
    coefficientMatrix, interceptVector = stored("coefficientMatrix"), stored("interceptVector")

    def _binomial(self, name: str, other: str) -> Any:
        if self._data.isMultinomial:
            raise SparkRuntimeException(f"A multinomial model has {other} in place of {name}.")
        return getattr(self, other)

    @property
    def coefficients(self) -> Any:
        matrix = self._binomial("coefficients", "coefficientMatrix")
        return (DenseVector if isinstance(matrix, DenseMatrix) else compact_vector)(matrix.toArray()[0])

    @property
    def intercept(self) -> float:
        return float(self._binomial("intercept", "interceptVector")[0])

    def _raw(self, matrix: Array) -> Array:
        scores = matrix @ self.coefficientMatrix.toArray().T + self.interceptVector.toArray()
        return scores if self._data.isMultinomial else both_signs(scores)

    def _probabilities(self, raw: Array) -> Array:
        return linear.softmax(raw) if self._data.isMultinomial else linear.sigmoid(raw)

    def _decide(self, raw: Array, p: Values) -> Array:
        return super()._decide(raw, p) if self._data.isMultinomial else linear.sigmoid(raw[:, 1]) > self.getThreshold()


class LinearSVC(
    OwnEstimator,
    params="""featuresCol labelCol predictionCol maxIter regParam tol rawPredictionCol fitIntercept standardization
    threshold=0.0 weightCol aggregationDepth maxBlockSizeInMB""",
):
    def _train(self, df: DataFrame, p: Values) -> Any:
        data = labelled(df, p, class_labels(df, p, 2)).stored()
        moments, penalty = describe_classes(df, p, data)[0], linear.Penalty(0, p.regParam, p.standardization)
        fit = linear.descend(data, linear.hinge_loss, moments, penalty, np.zeros(1), p.fitIntercept, p.maxIter, p.tol)
        model = LinearSVCModel._of(self, coefficients=DenseVector(fit.coefficients[0]), intercept=fit.intercepts.item())
        return model._trained_on(df, fit.history)


class LinearSVCModel(SummarizedClassifier, of=LinearSVC):
    _fields, _family, numClasses = "coefficients vector; intercept double", "LinearSVC", 2
    coefficients, intercept = stored("coefficients"), stored("intercept")
    numFeatures = property(lambda self: len(self.coefficients))

    def _raw(self, matrix: Array) -> Array:
        return both_signs(matrix @ self.coefficients.toArray() + self.intercept)

    def _decide(self, raw: Array, p: Values) -> Array:
        return raw[:, 1] > p.threshold
