"""Trees, forests and boosted trees, on labelled points."""

from __future__ import annotations

from typing import Any

from spark_core.ml import classification, regression
from spark_core.ml.attributes import group
from spark_core.ml.engine.columns import first_size
from spark_core.ml.tree import BoostedModel, EnsembleModel, SingleTreeModel

from ._bridge import Wrapper, each, given, labelled_frame

Categories = dict[int, int]  # for each categorical feature, how many values it has
_LOSSES = {"leastSquaresError": "squared", "leastAbsoluteError": "absolute", "logLoss": "logistic"}


def _fit(kind: Any, data: Any, classes: int, categories: Categories, **values: Any) -> Any:
    df = labelled_frame(data).withMetadata("label", {"ml_attr": {"type": "nominal", "num_vals": classes}})
    size = first_size(df, "features")
    attributes = [{"type": "nominal", "num_vals": categories[at]} if at in categories else {} for at in range(size)]
    return kind(**given(**values)).fit(df.withMetadata("features", {"ml_attr": group(attributes)}))


class _Trees(Wrapper):
    def predict(self, x: Any) -> Any:
        model = self._model
        decide = (lambda own: model._raw(own).argmax(axis=1) * 1.0) if hasattr(model, "numClasses") else model._predict
        return each(x, decide, model.numFeatures)

    @property
    def _task(self) -> str:
        return "classifier" if hasattr(self._model, "numClasses") else "regressor"

    def toDebugString(self) -> str:
        return f"{self}\n" + self._model.toDebugString.partition("\n")[2]


class DecisionTreeModel(_Trees):
    _kinds = (SingleTreeModel,)

    def numNodes(self) -> int:
        return self._model.numNodes

    def depth(self) -> int:
        return self._model.depth

    def __repr__(self) -> str:
        return f"DecisionTreeModel {self._task} of depth {self.depth()} with {self.numNodes()} nodes"


class RandomForestModel(_Trees):
    _kinds: Any = (EnsembleModel,)

    def numTrees(self) -> int:
        return self._model.getNumTrees

    def totalNumNodes(self) -> int:
        return self._model.totalNumNodes

    def __repr__(self) -> str:
        return f"TreeEnsembleModel {self._task} with {self.numTrees()} trees\n"


class GradientBoostedTreesModel(RandomForestModel):
    _kinds = (BoostedModel,)


class DecisionTree:
    @classmethod
    def trainClassifier(
        cls, data: Any, numClasses: int, categoricalFeaturesInfo: Categories, impurity: str = "gini", maxDepth: int = 5,
        maxBins: int = 32, minInstancesPerNode: int = 1, minInfoGain: float = 0.0,
    ) -> DecisionTreeModel:  # fmt: skip
        kind = classification.DecisionTreeClassifier if numClasses else regression.DecisionTreeRegressor
        values = {"minInstancesPerNode": minInstancesPerNode, "minInfoGain": minInfoGain, "impurity": impurity}
        return DecisionTreeModel(
            _fit(kind, data, numClasses, categoricalFeaturesInfo, maxDepth=maxDepth, maxBins=maxBins, **values)
        )

    @classmethod
    def trainRegressor(
        cls, data: Any, categoricalFeaturesInfo: Categories, impurity: str = "variance", maxDepth: int = 5,
        maxBins: int = 32, minInstancesPerNode: int = 1, minInfoGain: float = 0.0,
    ) -> DecisionTreeModel:  # fmt: skip
        return cls.trainClassifier(
            data, 0, categoricalFeaturesInfo, impurity, maxDepth, maxBins, minInstancesPerNode, minInfoGain
        )


class RandomForest:
    @classmethod
    def trainClassifier(
        cls, data: Any, numClasses: int, categoricalFeaturesInfo: Categories, numTrees: int,
        featureSubsetStrategy: str = "auto", impurity: str = "gini", maxDepth: int = 4, maxBins: int = 32,
        seed: int | None = None,
    ) -> RandomForestModel:  # fmt: skip
        kind = classification.RandomForestClassifier if numClasses else regression.RandomForestRegressor
        values = {"numTrees": numTrees, "featureSubsetStrategy": featureSubsetStrategy, "impurity": impurity}
        values |= {"maxDepth": maxDepth, "maxBins": maxBins, "seed": seed, "bootstrap": numTrees > 1}
        return RandomForestModel(_fit(kind, data, numClasses, categoricalFeaturesInfo, **values))

    @classmethod
    def trainRegressor(
        cls, data: Any, categoricalFeaturesInfo: Categories, numTrees: int, featureSubsetStrategy: str = "auto",
        impurity: str = "variance", maxDepth: int = 4, maxBins: int = 32, seed: int | None = None,
    ) -> RandomForestModel:  # fmt: skip
        return cls.trainClassifier(
            data, 0, categoricalFeaturesInfo, numTrees, featureSubsetStrategy, impurity, maxDepth, maxBins, seed
        )


def _boost(kind: Any, data: Any, categories: Categories, loss: str, *values: Any) -> GradientBoostedTreesModel:
    named = dict(zip(("maxIter", "stepSize", "maxDepth", "maxBins"), values, strict=True))
    return GradientBoostedTreesModel(_fit(kind, data, 0, categories, lossType=_LOSSES.get(loss, loss), **named))


class GradientBoostedTrees:
    @classmethod
    def trainClassifier(
        cls, data: Any, categoricalFeaturesInfo: Categories, loss: str = "logLoss", numIterations: int = 100,
        learningRate: float = 0.1, maxDepth: int = 3, maxBins: int = 32,
    ) -> GradientBoostedTreesModel:  # fmt: skip
        return _boost(
            classification.GBTClassifier,
            data,
            categoricalFeaturesInfo,
            loss,
            numIterations,
            learningRate,
            maxDepth,
            maxBins,
        )

    @classmethod
    def trainRegressor(
        cls, data: Any, categoricalFeaturesInfo: Categories, loss: str = "leastSquaresError", numIterations: int = 100,
        learningRate: float = 0.1, maxDepth: int = 3, maxBins: int = 32,
    ) -> GradientBoostedTreesModel:  # fmt: skip
        return _boost(
            regression.GBTRegressor, data, categoricalFeaturesInfo, loss, numIterations, learningRate, maxDepth, maxBins
        )
