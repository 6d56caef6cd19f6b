"""Linear classifiers and naive Bayes, on labelled points."""

from __future__ import annotations

from typing import Any

import numpy as np

from spark_core.errors import PySparkNotImplementedError
from spark_core.ml import classification
from spark_core.ml.algorithms import linear
from spark_core.ml.feature.categories import StringIndexerModel
from spark_core.ml.pipeline import PipelineModel

from ._bridge import Wrapper, each, labelled_frame, lacking
from .regression import LabeledPoint, LinearModel, descend_by_samples

__all__ = [
    "LabeledPoint", "LogisticRegressionModel", "LogisticRegressionWithLBFGS", "LogisticRegressionWithSGD", "NaiveBayes",
    "NaiveBayesModel", "SVMModel", "SVMWithSGD",
]  # fmt: skip
__getattr__ = lacking("classification", "StreamingLogisticRegressionWithSGD")


class SVMModel(LinearModel):
    _fields = f"{LinearModel._fields}; threshold double"
    threshold: float | None = 0.0

    def __init__(self, weights: Any, intercept: float, numFeatures: int | None = None, numClasses: int = 2) -> None:
        super().__init__(weights, intercept)
        self.numFeatures, self.numClasses = numFeatures or len(self.weights), numClasses

    def setThreshold(self, value: float) -> None:
        self.threshold = float(value)

    def clearThreshold(self) -> None:
        """Predictions are scores from now on."""
        self.threshold = None

    def _sizes(self) -> dict[str, int]:
        return {"numFeatures": self.numFeatures, "numClasses": self.numClasses}

    def _predict(self, matrix: Any) -> Any:
        return self._scores(matrix) if self.threshold is None else 1 * (self._scores(matrix) > self.threshold)

    def predict(self, x: Any) -> Any:
        return each(x, self._predict, self.numFeatures)


class LogisticRegressionModel(SVMModel):
    """With more than two classes, `weights` has those of each class but the first, each with its intercept if any."""

    threshold = 0.5

    def _scores(self, matrix: Any) -> Any:
        return linear.sigmoid(super()._scores(matrix))

    def _predict(self, matrix: Any) -> Any:
        if self.numClasses == 2:
            return super()._predict(matrix)
        weights = self.weights.toArray().reshape(self.numClasses - 1, -1)
        scores = matrix @ weights[:, : self.numFeatures].T + weights[:, self.numFeatures :].sum(axis=1)
        return np.pad(scores, [(0, 0), (1, 0)]).argmax(axis=1)


class LogisticRegressionWithLBFGS:
    @classmethod
    def train(
        cls, data: Any, iterations: int = 100, initialWeights: Any = None, regParam: float = 0.0,
        regType: str | None = "l2", intercept: bool = False, corrections: int = 10, tolerance: float = 1e-6,
        validateData: bool = True, numClasses: int = 2,
    ) -> LogisticRegressionModel:  # fmt: skip
        if initialWeights is not None or corrections != 10:
            raise PySparkNotImplementedError("initialWeights and corrections are not built for L-BFGS.")
        if numClasses > 2 and regParam and regType:
            raise PySparkNotImplementedError("A penalty with over two classes is not built here. pyspark.ml has one.")
        df = labelled_frame(data).withMetadata("label", {"ml_attr": {"type": "nominal", "num_vals": numClasses}})
        model = classification.LogisticRegression(
            maxIter=iterations, regParam=regParam if regType else 0, elasticNetParam=float(regType == "l1"),
            fitIntercept=intercept, tol=tolerance,
        ).fit(df)  # fmt: skip
        if numClasses == 2:
            return LogisticRegressionModel(model.coefficients, model.intercept)
        weights = np.column_stack([model.coefficientMatrix.toArray(), *[model.interceptVector.toArray()] * intercept])
        return LogisticRegressionModel((weights[1:] - weights[0]).ravel(), 0, model.numFeatures, numClasses)


class LogisticRegressionWithSGD:
    @classmethod
    def train(
        cls, data: Any, iterations: int = 100, step: float = 1.0, miniBatchFraction: float = 1.0,
        initialWeights: Any = None, regParam: float = 0.01, regType: str | None = "l2", intercept: bool = False,
        validateData: bool = True, convergenceTol: float = 0.001,
    ) -> LogisticRegressionModel:  # fmt: skip
        settings = iterations, step, miniBatchFraction, initialWeights, regParam, regType, intercept, convergenceTol
        return LogisticRegressionModel(*descend_by_samples(data, linear.logistic_loss, *settings))


class SVMWithSGD:
    @classmethod
    def train(
        cls, data: Any, iterations: int = 100, step: float = 1.0, regParam: float = 0.01,
        miniBatchFraction: float = 1.0, initialWeights: Any = None, regType: str | None = "l2", intercept: bool = False,
        validateData: bool = True, convergenceTol: float = 0.001,
    ) -> SVMModel:  # fmt: skip
        settings = iterations, step, miniBatchFraction, initialWeights, regParam, regType, intercept, convergenceTol
        return SVMModel(*descend_by_samples(data, linear.hinge_loss, *settings))


class NaiveBayesModel(Wrapper):
    """Its model is a pipeline: the labels' indices, and then the classifier."""

    _kinds = (PipelineModel,)
    labels = property(lambda self: np.array(self._model.stages[0].labels, float))
    pi = property(lambda self: self._model.stages[1].pi.toArray())
    theta = property(lambda self: self._model.stages[1].theta.toArray())

    def predict(self, x: Any) -> Any:
        labels, model = self.labels, self._model.stages[1]
        return each(x, lambda matrix: labels[model._raw(matrix).argmax(axis=1)], model.numFeatures)


class NaiveBayes:
    @classmethod
    def train(cls, data: Any, lambda_: float = 1.0) -> NaiveBayesModel:
        df = labelled_frame(data)
        labels = df.select("label").distinct().orderBy("label").selectExpr("string(label)").collect()
        indexer = StringIndexerModel.from_labels([row[0] for row in labels], "label", "index")
        model = classification.NaiveBayes(smoothing=lambda_, labelCol="index").fit(indexer.transform(df))
        return NaiveBayesModel(PipelineModel([indexer, model]))
