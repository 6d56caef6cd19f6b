"""Features of one vector or document, or of an RDD of them."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable
from typing import Any

from spark_core.ml import feature
from spark_core.ml.engine import arrays
from spark_core.rdd import RDD

from ._bridge import lacking, vector_frame
from .linalg import DenseVector, SparseVector, Vectors

__getattr__ = lacking("feature", "ChiSqSelector ChiSqSelectorModel Word2Vec Word2VecModel")


class VectorTransformer:
    def __init__(self, stage: Any) -> None:
        self._stage = stage

    def transform(self, vector: Any) -> Any:
        stage, p, size = self._stage, self._stage._values, self._stage._size()

        def mapped(own: Any) -> Any:
            if size not in (None, (row := arrays.single_row(own)).shape[1]):
                raise ValueError(f"The model takes vectors of size {size}, not {row.shape[1]}.")
            made = stage._map(row, p)
            return (
                DenseVector(made[0]) if arrays.is_dense(made) else SparseVector(made.shape[1], made.indices, made.data)
            )

        return vector.map(mapped) if isinstance(vector, RDD) else mapped(vector)


class Normalizer(VectorTransformer):
    def __init__(self, p: float = 2.0) -> None:
        super().__init__(feature.Normalizer(p=p))


class ElementwiseProduct(VectorTransformer):
    def __init__(self, scalingVector: Any) -> None:
        super().__init__(feature.ElementwiseProduct(scalingVec=scalingVector))


class StandardScalerModel(VectorTransformer):
    mean = property(lambda self: Vectors.fromML(self._stage.mean))
    std = property(lambda self: Vectors.fromML(self._stage.std))


class StandardScaler:
    def __init__(self, withMean: bool = False, withStd: bool = True) -> None:
        self._stage = feature.StandardScaler(withMean=withMean, withStd=withStd, inputCol="features")

    def fit(self, dataset: Any) -> StandardScalerModel:
        return StandardScalerModel(self._stage.fit(vector_frame(dataset)))


class PCAModel(VectorTransformer):
    pass


class PCA:
    def __init__(self, k: int) -> None:
        self.k = k

    def fit(self, data: Any) -> PCAModel:
        return PCAModel(feature.PCA(k=self.k, inputCol="features").fit(vector_frame(data)))


class IDFModel(VectorTransformer):
    def idf(self) -> Any:
        return Vectors.fromML(self._stage.idf)


class IDF:
    def __init__(self, minDocFreq: int = 0) -> None:
        self.minDocFreq = minDocFreq

    def fit(self, dataset: Any) -> IDFModel:
        return IDFModel(feature.IDF(minDocFreq=self.minDocFreq, inputCol="features").fit(vector_frame(dataset)))


class HashingTF:
    """By Python's `hash`, as in PySpark."""

    def __init__(self, numFeatures: int = 1 << 20) -> None:
        self.numFeatures, self.binary = numFeatures, False

    def setBinary(self, value: bool) -> HashingTF:
        self.binary = value
        return self

    def indexOf(self, term: Any) -> int:
        return hash(term) % self.numFeatures

    def transform(self, document: Iterable[Any] | Any) -> Any:
        if isinstance(document, RDD):
            return document.map(self.transform)
        indices = map(self.indexOf, document)
        return SparseVector(self.numFeatures, Counter(set(indices) if self.binary else indices))
