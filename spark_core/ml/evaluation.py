"""Evaluators: one number for how good a DataFrame's predictions are."""

from __future__ import annotations

from abc import ABC, abstractmethod

from spark_core.datatypes import DOUBLE
from spark_core.sql import Column, DataFrame

from .algorithms import metrics
from .engine import arrays, columns
from .param import ParamMap, Params
from .stages import Saved

__all__ = [
    "BinaryClassificationEvaluator", "ClusteringEvaluator", "Evaluator", "MulticlassClassificationEvaluator",
    "MultilabelClassificationEvaluator", "RankingEvaluator", "RegressionEvaluator",
]  # fmt: skip
_RATES = "TruePositiveRate", "FalsePositiveRate", "Precision", "Recall", "FMeasure"
_CLASS_METRICS = "|".join(f"weighted{own}|{own[0].lower()}{own[1:]}ByLabel" for own in _RATES)
_LOSSES = "rmse", "mse", "mae", "weightedFalsePositiveRate", "falsePositiveRateByLabel", "logLoss", "hammingLoss"


class Evaluator(Params, ABC):
    @abstractmethod
    def _evaluate(self, dataset: DataFrame) -> float: ...

    def evaluate(self, dataset: DataFrame, params: ParamMap | None = None) -> float:
        return (self.copy(params) if params else self)._evaluate(dataset)

    def isLargerBetter(self) -> bool:
        return True


class _OwnEvaluator(Saved, Evaluator):
    def isLargerBetter(self) -> bool:
        return self._values.metricName not in _LOSSES


def positive_score(df: DataFrame, name: str) -> Column:
    if columns.is_vector(df, name):
        return columns.compute(lambda own: arrays.dense(own)[:, 1], DOUBLE, columns.vectors(df, name, 2))
    return columns.compute(lambda own: own, DOUBLE, columns.required(columns.double(df, name), name))


class BinaryClassificationEvaluator(
    _OwnEvaluator, params="rawPredictionCol labelCol metricName=areaUnderROC|areaUnderPR weightCol numBins=1000"
):
    def _evaluate(self, dataset: DataFrame) -> float:
        p = self._values
        curves = metrics.Curves(
            dataset, positive_score(dataset, p.rawPredictionCol), p.labelCol, p.weightCol, p.numBins
        )
        return getattr(curves, p.metricName)


class RegressionEvaluator(
    _OwnEvaluator, params="predictionCol labelCol metricName=rmse|mse|r2|mae|var weightCol throughOrigin"
):
    def _evaluate(self, dataset: DataFrame) -> float:
        p = self._values
        return getattr(metrics.Errors(dataset, p.predictionCol, p.labelCol, p.weightCol, p.throughOrigin), p.metricName)


class MulticlassClassificationEvaluator(
    _OwnEvaluator,
    params=f"""predictionCol labelCol metricName=f1|accuracy|{_CLASS_METRICS}|logLoss|hammingLoss weightCol metricLabel
    beta=1.0 probabilityCol eps=1e-15""",
):
    def _evaluate(self, dataset: DataFrame) -> float:
        p = self._values
        if (name := p.metricName) == "logLoss":
            return metrics.log_loss(dataset, p.probabilityCol, p.labelCol, p.weightCol, p.eps)
        table = metrics.Confusion(dataset, p.predictionCol, p.labelCol, p.weightCol)
        if name.endswith("ByLabel"):
            return table.of_label(name.removesuffix("ByLabel"), p.metricLabel, p.beta)
        if name.startswith("weighted"):
            return table.weighted(name.removeprefix("weighted"), p.beta)
        return {"accuracy": table.accuracy, "hammingLoss": 1 - table.accuracy, "f1": table.weighted("fMeasure")}[name]


class MultilabelClassificationEvaluator(
    _OwnEvaluator,
    params="predictionCol labelCol metricName=f1Measure|subsetAccuracy|accuracy|hammingLoss|precision|recall|"
    "precisionByLabel|recallByLabel|f1MeasureByLabel|microPrecision|microRecall|microF1Measure metricLabel",
):
    def _evaluate(self, dataset: DataFrame) -> float:
        p = self._values
        sets, rate = metrics.LabelSets(dataset, p.predictionCol, p.labelCol), p.metricName.removesuffix("ByLabel")
        return sets.totals[rate] if rate == p.metricName else sets.of_label(rate, p.metricLabel)


class RankingEvaluator(
    _OwnEvaluator,
    params="""predictionCol labelCol
    metricName=meanAveragePrecision|meanAveragePrecisionAtK|precisionAtK|ndcgAtK|recallAtK k=10""",
):
    def _evaluate(self, dataset: DataFrame) -> float:
        p = self._values
        return metrics.ranking_metric(dataset, p.predictionCol, p.labelCol, p.metricName, p.k)


class ClusteringEvaluator(
    _OwnEvaluator,
    params="""predictionCol featuresCol metricName=silhouette|silhouette distanceMeasure=squaredEuclidean|cosine
    weightCol""",
):
    def _evaluate(self, dataset: DataFrame) -> float:
        p = self._values
        return metrics.silhouette(dataset, p.featuresCol, p.predictionCol, p.weightCol, p.distanceMeasure == "cosine")
