"""Regression by a tree, a forest or boosted trees."""

from __future__ import annotations

from typing import Any

from spark_core.datatypes import DOUBLE
from spark_core.sql import DataFrame

from ..engine import columns
from ..engine.arrays import Array
from ..engine.columns import Input
from ..param.declaring import Values
from ..predictors import Added, RegressionModel
from ..stages import OwnEstimator
from ..tree import BOOSTING, FOREST, GROWTH, BoostedModel, EnsembleModel, SingleTreeModel, fit_boosted, fit_forest

__all__ = [
    "DecisionTreeRegressionModel", "DecisionTreeRegressor", "GBTRegressionModel", "GBTRegressor",
    "RandomForestRegressionModel", "RandomForestRegressor",
]  # fmt: skip
_PARAMS = f"featuresCol labelCol predictionCol {GROWTH} impurity=variance|variance"


class DecisionTreeRegressor(OwnEstimator, params=f"{_PARAMS} varianceCol"):
    def _train(self, df: DataFrame, p: Values) -> Any:
        return DecisionTreeRegressionModel._of(self, **fit_forest(df, p, False))


class DecisionTreeRegressionModel(SingleTreeModel, RegressionModel, of=DecisionTreeRegressor):
    _predict = SingleTreeModel._scores

    def _variances(self, matrix: Array) -> Array:
        tree, leaves = next(self._data.ensemble.leaves(matrix))
        weight, total, squares = tree.stats[leaves].T
        return (squares - total**2 / weight) / weight

    def _other_columns(self, features: Input, p: Values) -> list[Added]:
        variances = columns.compute(self._variances, DOUBLE, features)
        return [(p.varianceCol, variances, {}), *super()._other_columns(features, p)]


class RandomForestRegressor(OwnEstimator, params=f"{_PARAMS} {FOREST}"):
    def _train(self, df: DataFrame, p: Values) -> Any:
        return RandomForestRegressionModel._of(self, **fit_forest(df, p, False))


class RandomForestRegressionModel(EnsembleModel, RegressionModel, of=RandomForestRegressor):
    _member = DecisionTreeRegressionModel

    def _predict(self, matrix: Array) -> Array:
        return self._scores(matrix) / len(self._trees)


class GBTRegressor(OwnEstimator, params=f"{_PARAMS} {BOOSTING} lossType=squared|absolute"):
    def _train(self, df: DataFrame, p: Values) -> Any:
        return GBTRegressionModel._of(self, **fit_boosted(df, p))


class GBTRegressionModel(BoostedModel, RegressionModel, of=GBTRegressor):
    _member, _predict = DecisionTreeRegressionModel, BoostedModel._scores
