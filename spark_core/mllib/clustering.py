"""Clusters of an RDD of vectors."""

from __future__ import annotations

from typing import Any

import numpy as np

from spark_core.errors import PySparkNotImplementedError
from spark_core.ml import clustering

from ._bridge import Wrapper, each, given, lacking, vector_frame
from .linalg import Matrices, Vectors
from .stat import MultivariateGaussian

__getattr__ = lacking(
    "clustering",
    "LDA LDAModel PowerIterationClustering PowerIterationClusteringModel StreamingKMeans StreamingKMeansModel",
)


class KMeansModel(Wrapper):
    _kinds: Any = (clustering.KMeansModel,)
    centers = clusterCenters = property(lambda self: self._model.clusterCenters())
    k = property(lambda self: len(self.centers))

    def __init__(self, centers: Any) -> None:
        is_model = isinstance(centers, self._kinds)
        super().__init__(centers if is_model else clustering.KMeansModel._of(None, centres=np.array(centers, float)))

    def predict(self, x: Any) -> Any:
        model = self._model
        return each(x, lambda matrix: model._assign(model._prepared(matrix, model._values)), model.numFeatures)

    def computeCost(self, rdd: Any) -> float:
        return self._model._cost(vector_frame(rdd))


class KMeans:
    @classmethod
    def train(
        cls, rdd: Any, k: int, maxIterations: int = 100, initializationMode: str = "k-means||", seed: int | None = None,
        initializationSteps: int = 2, epsilon: float = 1e-4, initialModel: KMeansModel | None = None,
        distanceMeasure: str = "euclidean",
    ) -> KMeansModel:  # fmt: skip
        estimator = clustering.KMeans(
            k=k, maxIter=maxIterations, initMode=initializationMode, initSteps=initializationSteps, tol=epsilon,
            distanceMeasure=distanceMeasure, **given(seed=seed),
        )  # fmt: skip
        start = None if initialModel is None else np.array(initialModel.centers)
        return KMeansModel(estimator._train(vector_frame(rdd), estimator._values, start))


class BisectingKMeansModel(KMeansModel):
    _kinds = (clustering.BisectingKMeansModel,)


class BisectingKMeans:
    @classmethod
    def train(
        cls,
        rdd: Any,
        k: int = 4,
        maxIterations: int = 20,
        minDivisibleClusterSize: float = 1.0,
        seed: int = -1888008604,
    ) -> BisectingKMeansModel:
        settings = {"k": k, "maxIter": maxIterations, "minDivisibleClusterSize": minDivisibleClusterSize, "seed": seed}
        return BisectingKMeansModel(clustering.BisectingKMeans(**settings).fit(vector_frame(rdd)))


class GaussianMixtureModel(Wrapper):
    _kinds = (clustering.GaussianMixtureModel,)
    weights, k = property(lambda self: np.array(self._model.weights)), property(lambda self: len(self.weights))

    @property
    def gaussians(self) -> list[MultivariateGaussian]:
        return [MultivariateGaussian(Vectors.fromML(a), Matrices.fromML(b)) for a, b in self._model.gaussians]

    def predictSoft(self, x: Any) -> Any:
        return each(x, self._model._probabilities, self._model.numFeatures)

    def predict(self, x: Any) -> Any:
        return each(x, lambda matrix: self._model._probabilities(matrix).argmax(axis=1), self._model.numFeatures)


class GaussianMixture:
    @classmethod
    def train(
        cls, rdd: Any, k: int, convergenceTol: float = 1e-3, maxIterations: int = 100, seed: int | None = None,
        initialModel: Any = None,
    ) -> GaussianMixtureModel:  # fmt: skip
        if initialModel is not None:
            raise PySparkNotImplementedError("A Gaussian mixture's initialModel is not built.")
        estimator = clustering.GaussianMixture(k=k, tol=convergenceTol, maxIter=maxIterations, **given(seed=seed))
        return GaussianMixtureModel(estimator.fit(vector_frame(rdd)))
