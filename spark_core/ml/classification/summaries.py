"""How well a classifier does on a DataFrame."""

from __future__ import annotations

from functools import cached_property
from typing import Any, ClassVar

import numpy as np

from spark_core.sql import DataFrame

from ..algorithms.metrics import Confusion, Curves, f_measure
from ..evaluation import positive_score
from ..predictors import ClassificationModel, Summary
from ..stages import Summarized

_CURVE_POINTS = 1000


def _by_label(rate: str) -> Any:
    return property(lambda self: self._table.by_label(rate).tolist())


def _weighted(rate: str) -> Any:
    return property(lambda self: self._table.weighted(rate))


class _ClassificationSummary(Summary):
    @cached_property
    def _table(self) -> Confusion:
        return Confusion(self.predictions, self._p.predictionCol, self._p.labelCol, self._p.weightCol)

    def __call__(self) -> Any:
        """Some of PySpark's models have `summary()` as a method."""
        return self

    labels = property(lambda self: self._table.labels.tolist())
    accuracy = property(lambda self: self._table.accuracy)
    precisionByLabel, weightedPrecision = _by_label("precision"), _weighted("precision")
    recallByLabel = truePositiveRateByLabel = _by_label("recall")
    weightedRecall = weightedTruePositiveRate = _weighted("recall")
    falsePositiveRateByLabel, weightedFalsePositiveRate = _by_label("falsePositiveRate"), _weighted("falsePositiveRate")

    def fMeasureByLabel(self, beta: float = 1.0) -> list[float]:
        return self._table.by_label("fMeasure", beta).tolist()

    def weightedFMeasure(self, beta: float = 1.0) -> float:
        return self._table.weighted("fMeasure", beta)


class _BinarySummary(_ClassificationSummary):
    scoreCol = property(lambda self: self._p.probabilityCol or self._p.rawPredictionCol)

    @cached_property
    def _curves(self) -> Curves:
        df = self.predictions
        return Curves(df, positive_score(df, self.scoreCol), self._p.labelCol, self._p.weightCol, _CURVE_POINTS)

    def _frame(self, x: str, y: str, *values: Any) -> DataFrame:
        return self._df.sparkSession._local(np.transpose(values).tolist(), f"{x} double, `{y}` double")

    def _by_threshold(self, name: str, values: Any) -> DataFrame:
        return self._frame("threshold", name, self._curves.thresholds, values)

    areaUnderROC = property(lambda self: self._curves.areaUnderROC)
    roc = property(lambda self: self._frame("FPR", "TPR", *self._curves.roc))
    pr = property(lambda self: self._frame("recall", "precision", *self._curves.pr))
    precisionByThreshold = property(lambda self: self._by_threshold("precision", self._curves.precision))
    recallByThreshold = property(lambda self: self._by_threshold("recall", self._curves.recall))

    @property
    def fMeasureByThreshold(self) -> DataFrame:
        return self._by_threshold("F-Measure", f_measure(self._curves.precision, self._curves.recall))


def _summary_classes() -> dict[str, type]:
    """For each family of models, a summary and a training summary, which programs tell apart by class."""
    made: dict[str, type] = {}
    families = (
        "LogisticRegression RandomForestClassification MultilayerPerceptronClassification LinearSVC FMClassification"
    )
    for family in (*families.split(), "BinaryLogisticRegression", "BinaryRandomForestClassification"):
        general = family.removeprefix("Binary")
        is_binary = general != family or family in ("LinearSVC", "FMClassification")
        base: type = _BinarySummary if is_binary else _ClassificationSummary
        for suffix in ("Summary", "TrainingSummary"):
            bases = (base, made[general + suffix]) if general != family else (base,)
            base = made[family + suffix] = type(family + suffix, bases, {"__module__": __name__})
    return made


_CLASSES = _summary_classes()
globals().update(_CLASSES)
__all__ = [*_CLASSES]  # noqa: PLE0604


class SummarizedClassifier(ClassificationModel, Summarized):
    _family: ClassVar[str]

    def _summarize(self, df: DataFrame, history: list[float] | None = None) -> Any:
        name = self._family + ("Summary" if history is None else "TrainingSummary")
        return _CLASSES.get(f"Binary{name}" * (self.numClasses <= 2), _CLASSES[name])(self, df, history)

    def _trained_on(self, df: DataFrame, history: list[float]) -> Any:
        self._summary = self._summarize(df, history)
        return self

    def evaluate(self, dataset: DataFrame) -> Any:
        return self._summarize(dataset)
