"""Latent Dirichlet allocation, by online variational Bayes (Hoffman, Blei and Bach, 2010)."""

from __future__ import annotations

from typing import Any

import numpy as np

from spark_core.errors import IllegalArgumentException, PySparkNotImplementedError
from spark_core.sql import DataFrame

from ..attributes import sized
from ..engine import arrays, columns
from ..engine.arrays import Array, extra, ratio
from ..engine.passes import Dataset, generator
from ..linalg import DenseVector
from ..linalg.matrices import matrix_of
from ..param.declaring import Values
from ..predictors import VectorModel
from ..stages import OwnEstimator
from ..util import active_session

__all__ = ["LDA", "DistributedLDAModel", "LDAModel", "LocalLDAModel"]
_SHAPE, _SETTLED, _MOST_ROUNDS = 100.0, 1e-3, 1000


def _expected_logs(shapes: Array, axis: int) -> Array:
    digamma = extra("scipy.special").digamma
    return digamma(shapes) - digamma(shapes.sum(axis=axis, keepdims=True))


def _word_chances(counts: Array, mixes: Array, topics: Array) -> Array:
    return np.einsum("ij,ij->i", mixes[arrays.owners(counts.indptr)], topics[counts.indices]) + 1e-100


def _infer(counts: Array, topics: Array, alpha: Array) -> Array:
    """Each document's Dirichlet over topics. `topics` has a row for each term."""
    gamma, moving = np.ones((counts.shape[0], len(alpha))), np.arange(counts.shape[0])
    for _ in range(_MOST_ROUNDS):
        mixes = np.exp(_expected_logs(gamma[moving], 1))
        new = alpha + mixes * (arrays.with_values(counts, counts.data / _word_chances(counts, mixes, topics)) @ topics)
        is_moving = abs(new - gamma[moving]).mean(axis=1) > _SETTLED
        gamma[moving], moving, counts = new, moving[is_moving], counts[is_moving]
        if not len(moving):
            break
    return gamma


class LDA(
    OwnEstimator,
    params="""featuresCol maxIter=20 seed checkpointInterval k=10 optimizer=online|em learningOffset=1024.0
    learningDecay=0.51 subsamplingRate=0.05 optimizeDocConcentration docConcentration topicConcentration
    topicDistributionCol keepLastCheckpoint""",
):
    def _train(self, df: DataFrame, p: Values) -> Any:
        if p.optimizer == "em":
            raise PySparkNotImplementedError("LDA's optimizer em is not built. Use online.")
        if len(p.docConcentration or [0]) not in (1, p.k):
            raise IllegalArgumentException(f"The docConcentration has one value, or one for each of the {p.k} topics.")
        special, size = extra("scipy.special"), columns.first_size(df, p.featuresCol)
        data = Dataset.of(df, columns.vectors(df, p.featuresCol, size)).numbered(lambda own: (arrays.sparse(own),))
        documents = data.total(lambda _, counts: counts.shape[0])
        alpha, eta = np.resize(p.docConcentration or 1 / p.k, p.k), p.get("topicConcentration", 1 / p.k)
        shapes = generator(p.seed).gamma(_SHAPE, 1 / _SHAPE, (size, p.k))
        for step in range(1, p.maxIter + 1):
            topics = np.exp(_expected_logs(shapes, 0))

            def expect(key: Any, counts: Array, given: Any = (step, topics, alpha)) -> tuple[Any, ...]:
                is_drawn = generator(p.seed, given[0], *key).random(counts.shape[0]) < p.subsamplingRate
                counts = counts[is_drawn & (np.diff(counts.indptr) > 0)]
                logs = _expected_logs(_infer(counts, *given[1:]), 1)
                shares = arrays.with_values(counts, counts.data / _word_chances(counts, np.exp(logs), given[1]))
                return counts.shape[0], shares.T @ np.exp(logs), logs.sum(axis=0)

            drawn, seen, logs = data.total(expect)
            if not drawn:
                continue
            rate = (p.learningOffset + step) ** -p.learningDecay
            shapes = (1 - rate) * shapes + rate * (seen * topics * documents / drawn + eta)
            if p.optimizeDocConcentration:  # a step of Newton's method
                slope, curve = logs / drawn - _expected_logs(alpha, 0), -special.polygamma(1, alpha)
                shared = (slope / curve).sum() / (1 / special.polygamma(1, alpha.sum()) + (1 / curve).sum())
                moved = alpha - rate * (slope - shared) / curve
                alpha = moved if (moved > 0).all() else alpha
        fields = {"topicsMatrix": matrix_of(shapes), "docConcentration": DenseVector(alpha), "topicConcentration": eta}
        return LocalLDAModel._of(self, vocabSize=size, gammaShape=_SHAPE, **fields)


class LDAModel(VectorModel, of=LDA):
    _fields = (
        "vocabSize int; topicsMatrix matrix; docConcentration vector; topicConcentration double; gammaShape double"
    )
    numFeatures = property(lambda self: self._data.vocabSize)

    def isDistributed(self) -> bool:
        return False

    def vocabSize(self) -> int:
        return self._data.vocabSize

    def topicsMatrix(self) -> Any:
        return self._data.topicsMatrix

    def estimatedDocConcentration(self) -> Any:
        return self._data.docConcentration

    def describeTopics(self, maxTermsPerTopic: int = 10) -> DataFrame:
        rows = []
        for topic, shapes in enumerate(self.topicsMatrix().toArray().T):
            best = np.argsort(-shapes, kind="stable")[:maxTermsPerTopic]
            rows.append((topic, best.tolist(), (shapes[best] / shapes.sum()).tolist()))
        return active_session()._local(rows, "topic int, termIndices array<int>, termWeights array<double>")

    def _bound(self, df: DataFrame) -> tuple[float, float]:
        """The variational bound on the log likelihood, and the number of words."""
        shapes, alpha, log_gamma = (
            self.topicsMatrix().toArray(),
            self._data.docConcentration.toArray(),
            extra("scipy.special").gammaln,
        )
        topics = np.exp(_expected_logs(shapes, 0))

        def against_prior(own: Array, prior: Array) -> float:
            each = ((prior - own) * _expected_logs(own, 1) + log_gamma(own) - log_gamma(prior)).sum()
            return each + (log_gamma(prior.sum()) - log_gamma(own.sum(axis=1))).sum()

        def of_documents(matrix: Array) -> tuple[float, float]:
            gamma = _infer(counts := arrays.sparse(matrix), topics, alpha)
            words = counts.data @ np.log(_word_chances(counts, np.exp(_expected_logs(gamma, 1)), topics))
            return words + against_prior(gamma, alpha), counts.data.sum()

        bound, words = Dataset.of(df, self._features(df, self._values)).total(of_documents)
        return float(bound + against_prior(shapes.T, np.full(len(shapes), self._data.topicConcentration))), float(words)

    def logLikelihood(self, dataset: DataFrame) -> float:
        return self._bound(dataset)[0]

    def logPerplexity(self, dataset: DataFrame) -> float:
        return -float(np.divide(*self._bound(dataset)))

    def _apply(self, df: DataFrame, p: Values) -> DataFrame:
        topics, alpha = np.exp(_expected_logs(self.topicsMatrix().toArray(), 0)), self._data.docConcentration.toArray()

        def mixes(matrix: Array) -> Array:
            gamma = _infer(counts := arrays.sparse(matrix), topics, alpha) * (counts.sum(axis=1) > 0)[:, None]
            return ratio(gamma, gamma.sum(axis=1, keepdims=True))

        shares = columns.compute(mixes, columns.VECTOR, self._features(df, p))
        return columns.append(df, (p.topicDistributionCol, shares, sized(len(alpha))))


class LocalLDAModel(LDAModel):
    pass


class DistributedLDAModel(LDAModel):
    def __init__(self) -> None:
        raise PySparkNotImplementedError("DistributedLDAModel, which LDA's optimizer em makes, is not built.")
