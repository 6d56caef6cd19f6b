"""Linear regression, survival regression and the factorization machine."""

from __future__ import annotations

from functools import cached_property
from typing import Any

import numpy as np

from spark_core.errors import IllegalArgumentException, UnsupportedOperationException
from spark_core.sql import DataFrame
from spark_core.sql import functions as F

from ..algorithms import factorization, linear
from ..algorithms.metrics import Errors
from ..algorithms.moments import Moments
from ..attributes import sized
from ..engine import columns
from ..engine.arrays import Array, extra
from ..engine.columns import Input
from ..engine.passes import Dataset
from ..linalg import DenseVector
from ..linalg.vectors import compact_vector
from ..param.declaring import Values
from ..predictors import Added, RegressionModel, Summary, labelled
from ..stages import OwnEstimator, Summarized, stored

__all__ = [
    "AFTSurvivalRegression", "AFTSurvivalRegressionModel", "FMRegressionModel", "FMRegressor", "LinearRegression",
    "LinearRegressionModel", "LinearRegressionSummary", "LinearRegressionTrainingSummary",
]  # fmt: skip
MOST_FOR_NORMAL_EQUATIONS = 4096


class LinearModel(RegressionModel):
    coefficients, intercept = stored("coefficients"), stored("intercept")
    numFeatures = property(lambda self: len(self.coefficients))

    def _scores(self, matrix: Array) -> Array:
        return matrix @ self.coefficients.toArray() + self.intercept

    _predict = _scores


class Inference(Summary):
    """Tests of the coefficients, and last of the intercept."""

    _inverse_diagonal: Array = None

    def _dispersion(self) -> float:
        raise NotImplementedError

    def _freedom(self) -> float:
        raise NotImplementedError

    @property
    def coefficientStandardErrors(self) -> list[float]:
        if self._inverse_diagonal is None:
            raise UnsupportedOperationException(
                "Standard errors come only from training by the normal equations, with no L1 penalty and no feature "
                "that the others determine."
            )
        return np.sqrt(self._inverse_diagonal * self._dispersion()).tolist()

    @property
    def _estimates(self) -> Array:
        return np.append(self._model.coefficients.toArray(), [self._model.intercept] * self._p.fitIntercept)

    @property
    def tValues(self) -> list[float]:
        return (self._estimates / self.coefficientStandardErrors).tolist()

    @property
    def pValues(self) -> list[float]:
        return (2 * extra("scipy.special").stdtr(self._freedom(), -np.abs(self.tValues))).tolist()


class LinearRegressionSummary(Inference):
    @cached_property
    def _errors(self) -> Errors:
        p = self._p
        return Errors(self.predictions, p.predictionCol, p.labelCol, p.weightCol, not p.fitIntercept)

    explainedVariance, r2 = property(lambda self: self._errors.var), property(lambda self: self._errors.r2)
    meanAbsoluteError, numInstances = property(lambda self: self._errors.mae), property(lambda self: self._errors.rows)
    meanSquaredError = property(lambda self: self._errors.mse)
    rootMeanSquaredError = property(lambda self: self._errors.rmse)

    def _freedom(self) -> int:
        return self.numInstances - len(self._estimates)

    degreesOfFreedom = property(_freedom)

    def _dispersion(self) -> float:
        return np.divide(self._errors.mse * self._errors.weight, self._freedom())

    @property
    def r2adj(self) -> float:
        return float(1 - np.divide((1 - self.r2) * (self.numInstances - self._p.fitIntercept), self._freedom()))

    def _residual(self, df: DataFrame) -> Any:
        return columns.double(df, self._p.labelCol) - columns.double(df, self._p.predictionCol)

    @property
    def residuals(self) -> DataFrame:
        return (df := self.predictions).select(self._residual(df).alias("residuals"))

    @property
    def devianceResiduals(self) -> list[float]:
        df = self.predictions
        weighted = self._residual(df) * F.sqrt(columns.double(df, self.weightCol) if self.weightCol else F.lit(1))
        return list(df.agg(F.min(weighted), F.max(weighted)).collect()[0])


class LinearRegressionTrainingSummary(LinearRegressionSummary):
    pass


class LinearRegression(
    OwnEstimator,
    params="""featuresCol labelCol predictionCol maxIter regParam elasticNetParam tol fitIntercept standardization
    solver=auto|normal|l-bfgs weightCol aggregationDepth loss=squaredError|huber epsilon=1.35 maxBlockSizeInMB""",
):
    def _train(self, df: DataFrame, p: Values) -> Any:
        data, is_huber, scale = labelled(df, p), p.loss == "huber", 1.0
        if is_huber and (p.elasticNetParam or p.solver == "normal"):
            raise IllegalArgumentException("Huber's loss goes only with an L2 penalty, and with the solver l-bfgs.")

        def penalty(unit: float) -> linear.Penalty:
            """Spark weighs the L2 penalty by the label's standard deviation."""
            l1 = p.regParam * p.elasticNetParam
            return linear.Penalty(l1, (p.regParam - l1) / (unit or 1), p.standardization)

        is_wide = p.solver == "auto" and columns.first_size(df, p.featuresCol) > MOST_FOR_NORMAL_EQUATIONS
        if is_huber or is_wide or p.solver == "l-bfgs":
            data = data.stored()
            x, y = data.total(lambda m, own, w: (Moments.of(m, w, p.featuresCol), Moments.of(own[:, None], w)))
            loss, unit = (linear.huber_loss(p.epsilon), 1) if is_huber else (linear.squared_loss, y.std[0] or 1)
            fit = linear.descend(data, loss, x, penalty(unit), y.mean, p.fitIntercept, p.maxIter, p.tol, unit=unit)
            solved, scale = linear.Solution(fit.coefficients[0], fit.intercepts.item(), fit.history), fit.scale
        else:
            scatter = data.total(lambda *chunk: linear.Scatter.of(*chunk, p.featuresCol))  # type: ignore[call-arg]
            solved = linear.least_squares(scatter, penalty(scatter.std[-1]), p.fitIntercept, p.maxIter, p.tol)
        coefficients = compact_vector(solved.coefficients)
        model = LinearRegressionModel._of(self, intercept=solved.intercept, coefficients=coefficients, scale=scale)
        model._summary = LinearRegressionTrainingSummary(model, df, solved.history)
        model._summary._inverse_diagonal = solved.inverse_diagonal
        return model


class LinearRegressionModel(LinearModel, Summarized, of=LinearRegression):
    _fields, scale = "intercept double; coefficients vector; scale double", stored("scale")

    def evaluate(self, dataset: DataFrame) -> LinearRegressionSummary:
        return LinearRegressionSummary(self, dataset)


class AFTSurvivalRegression(
    OwnEstimator,
    params="""featuresCol labelCol predictionCol fitIntercept maxIter tol censorCol
    quantileProbabilities=[0.01,0.05,0.1,0.25,0.5,0.75,0.9,0.95,0.99] quantilesCol aggregationDepth maxBlockSizeInMB""",
):
    def _train(self, df: DataFrame, p: Values) -> Any:
        times = columns.numbers(df, p.labelCol, lambda own: np.isfinite(own) & (own > 0), "times above 0")
        data = Dataset.of(
            df, columns.finite_vectors(df, p.featuresCol), times, columns.classes(df, p.censorCol, 2)
        ).stored()
        moments, logs = data.total(lambda m, own, _: (Moments.of(m, name=p.featuresCol), np.log(own).sum()))
        start = np.array([logs / moments.rows])
        fit = linear.descend(
            data, linear.weibull_loss, moments, linear.Penalty(), start, p.fitIntercept, p.maxIter, p.tol
        )
        return AFTSurvivalRegressionModel._of(
            self, coefficients=DenseVector(fit.coefficients[0]), intercept=fit.intercepts.item(), scale=fit.scale
        )


class AFTSurvivalRegressionModel(LinearModel, of=AFTSurvivalRegression):
    _fields, scale = "coefficients vector; intercept double; scale double", stored("scale")

    def _predict(self, matrix: Array) -> Array:
        return np.exp(self._scores(matrix))

    def _quantiles(self, matrix: Array) -> Array:
        shares = np.array(self._values.quantileProbabilities)
        return np.outer(self._predict(matrix), (-np.log1p(-shares)) ** self.scale)

    def predictQuantiles(self, features: Any) -> DenseVector:
        return DenseVector(self._quantiles(self._row(features))[0])

    def _other_columns(self, features: Input, p: Values) -> list[Added]:
        quantiles = columns.compute(self._quantiles, columns.VECTOR, features)
        return [(p.quantilesCol, quantiles, sized(len(p.quantileProbabilities)))]


class FMRegressor(OwnEstimator, params=f"featuresCol labelCol predictionCol {factorization.PARAMS} seed / weightCol"):
    def _train(self, df: DataFrame, p: Values) -> Any:
        return FMRegressionModel._of(self, **factorization.fit(labelled(df, p), linear.squared_loss, p, 2)[0])


class FMRegressionModel(RegressionModel, of=FMRegressor):
    _fields = factorization.FIELDS
    intercept, linear, factors = stored("intercept"), stored("linear"), stored("factors")
    numFeatures = property(lambda self: len(self.linear))

    def _predict(self, matrix: Array) -> Array:
        return factorization.scores(matrix, self._data)
