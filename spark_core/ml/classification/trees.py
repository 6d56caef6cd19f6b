"""Classification by a tree, a forest or boosted trees."""

from __future__ import annotations

from typing import Any

from spark_core.sql import DataFrame

from ..algorithms.linear import sigmoid
from ..engine.arrays import Array
from ..param.declaring import Values
from ..predictors import ProbabilisticClassificationModel, both_signs
from ..regression.trees import DecisionTreeRegressionModel
from ..stages import OwnEstimator, stored
from ..tree import BOOSTING, FOREST, GROWTH, BoostedModel, EnsembleModel, SingleTreeModel, fit_boosted, fit_forest
from .summaries import SummarizedClassifier

__all__ = [
    "DecisionTreeClassificationModel", "DecisionTreeClassifier", "GBTClassificationModel", "GBTClassifier",
    "RandomForestClassificationModel", "RandomForestClassifier",
]  # fmt: skip
_PARAMS = f"featuresCol labelCol predictionCol probabilityCol rawPredictionCol {GROWTH}"


class DecisionTreeClassifier(OwnEstimator, params=f"{_PARAMS} pruneTree impurity=gini|entropy / thresholds"):
    def _train(self, df: DataFrame, p: Values) -> Any:
        return DecisionTreeClassificationModel._of(self, **fit_forest(df, p, True))


class DecisionTreeClassificationModel(SingleTreeModel, ProbabilisticClassificationModel, of=DecisionTreeClassifier):
    numClasses = stored("classes")

    def _raw(self, matrix: Array) -> Array:
        tree, leaves = next(self._data.ensemble.leaves(matrix))
        return tree.stats.take(leaves, axis=0)


class RandomForestClassifier(OwnEstimator, params=f"{_PARAMS} pruneTree impurity=gini|entropy {FOREST} / thresholds"):
    def _train(self, df: DataFrame, p: Values) -> Any:
        return RandomForestClassificationModel._of(self, **fit_forest(df, p, True))._trained_on(df, [0.0])


class RandomForestClassificationModel(
    EnsembleModel, ProbabilisticClassificationModel, SummarizedClassifier, of=RandomForestClassifier
):
    _member, _family, numClasses = DecisionTreeClassificationModel, "RandomForestClassification", stored("classes")

    def _raw(self, matrix: Array) -> Array:
        return sum(
            self._probabilities(tree.stats).take(leaves, axis=0) for tree, leaves in self._data.ensemble.leaves(matrix)
        )


class GBTClassifier(OwnEstimator, params=f"{_PARAMS} {BOOSTING} lossType=logistic|logistic / thresholds"):
    def _train(self, df: DataFrame, p: Values) -> Any:
        return GBTClassificationModel._of(self, **fit_boosted(df, p))


class GBTClassificationModel(BoostedModel, ProbabilisticClassificationModel, of=GBTClassifier):
    _member, numClasses = DecisionTreeRegressionModel, 2

    def _raw(self, matrix: Array) -> Array:
        return both_signs(self._scores(matrix))

    def _probabilities(self, raw: Array) -> Array:
        return sigmoid(2 * raw)
