"""Metrics of an RDD of (prediction, label), or of those and a weight."""

from __future__ import annotations

from functools import partialmethod
from typing import Any

from spark_core.ml.algorithms import metrics
from spark_core.ml.linalg.matrices import matrix_of
from spark_core.ml.util import active_session
from spark_core.sql import DataFrame

from ._bridge import frame
from .linalg import Matrices


def _weighted(rdd: Any) -> DataFrame:
    rows = rdd.map(lambda own: (float(own[0]), float(own[1]), float(own[2]) if len(own) > 2 else 1.0))
    return frame(rows, "prediction double; label double; weight double")


def _field(name: str) -> Any:
    return property(lambda self: getattr(self._found, name))


class BinaryClassificationMetrics:
    areaUnderROC, areaUnderPR = _field("areaUnderROC"), _field("areaUnderPR")

    def __init__(self, scoreAndLabels: Any) -> None:
        self._found = metrics.Curves(df := _weighted(scoreAndLabels), df["prediction"], "label", "weight", 0)

    def unpersist(self) -> None:
        """Nothing is cached."""


class RegressionMetrics:
    explainedVariance, meanAbsoluteError, meanSquaredError = _field("var"), _field("mae"), _field("mse")
    rootMeanSquaredError, r2 = _field("rmse"), _field("r2")

    def __init__(self, predictionAndObservations: Any) -> None:
        self._found = metrics.Errors(_weighted(predictionAndObservations), "prediction", "label", "weight", False)


class MulticlassMetrics:
    accuracy = _field("accuracy")
    weightedPrecision = property(lambda self: self._found.weighted("precision"))
    weightedRecall = weightedTruePositiveRate = property(lambda self: self._found.weighted("recall"))
    weightedFalsePositiveRate = property(lambda self: self._found.weighted("falsePositiveRate"))

    def __init__(self, predictionAndLabels: Any) -> None:
        self._rdd = predictionAndLabels
        self._found = metrics.Confusion(_weighted(predictionAndLabels), "prediction", "label", "weight")

    def confusionMatrix(self) -> Any:
        return Matrices.fromML(matrix_of(self._found.matrix()))

    def _rate(self, name: str, label: float, beta: float | None = None) -> float:
        return self._found.of_label(name, label, beta or 1.0)

    precision, fMeasure = partialmethod(_rate, "precision"), partialmethod(_rate, "fMeasure")
    recall = truePositiveRate = partialmethod(_rate, "recall")
    falsePositiveRate = partialmethod(_rate, "falsePositiveRate")

    def weightedFMeasure(self, beta: float | None = None) -> float:
        return self._found.weighted("fMeasure", beta or 1.0)

    def logLoss(self, eps: float = 1e-15) -> float:
        rows = self._rdd.map(lambda own: (float(own[1]), float(own[2]), list(map(float, own[3]))))
        return metrics.log_loss(frame(rows, "label double; w double; p array<double>"), "p", "label", "w", eps)


def _lists(rdd: Any) -> DataFrame:
    return active_session().createDataFrame(rdd.map(lambda own: tuple(map(list, own)))).toDF("prediction", "label")


class RankingMetrics:
    def __init__(self, predictionAndLabels: Any) -> None:
        self._df = _lists(predictionAndLabels).localCheckpoint()

    def _metric(self, name: str, k: int) -> float:
        return metrics.ranking_metric(self._df, "prediction", "label", name, k)

    meanAveragePrecision = property(lambda self: self._metric("meanAveragePrecision", 1))
    meanAveragePrecisionAt = partialmethod(_metric, "meanAveragePrecisionAtK")
    precisionAt, recallAt = partialmethod(_metric, "precisionAtK"), partialmethod(_metric, "recallAtK")
    ndcgAt = partialmethod(_metric, "ndcgAtK")


def _total(name: str) -> Any:
    return property(lambda self: self._sets.totals[name])


class MultilabelMetrics:
    def __init__(self, predictionAndLabels: Any) -> None:
        self._sets = metrics.LabelSets(_lists(predictionAndLabels).localCheckpoint(), "prediction", "label")

    def _rate(self, name: str, label: float | None = None) -> float:
        return self._sets.totals[name] if label is None else self._sets.of_label(name, label)

    precision, recall = partialmethod(_rate, "precision"), partialmethod(_rate, "recall")
    f1Measure = partialmethod(_rate, "f1Measure")
    microPrecision, microRecall, microF1Measure = map(_total, ("microPrecision", "microRecall", "microF1Measure"))
    hammingLoss, subsetAccuracy, accuracy = map(_total, ("hammingLoss", "subsetAccuracy", "accuracy"))
