"""Word2Vec: a vector for each word, from the words around it."""

from __future__ import annotations

import heapq
from typing import Any

import numpy as np

from spark_core._kernels.matrices import learn_words
from spark_core.columnar import Batch
from spark_core.errors import IllegalArgumentException
from spark_core.sql import DataFrame
from spark_core.sql import functions as F

from ..attributes import sized
from ..engine import arrays, columns
from ..engine.arrays import Array, Words, ratio
from ..engine.passes import Chunks, Dataset, generator
from ..linalg import DenseVector
from ..linalg.vectors import as_vector
from ..param.declaring import Values
from ..stages import Folder, OwnEstimator, OwnModel, schema_of
from ..util import active_session
from .text import starts_and_items, word_counts, words_input

__all__ = ["Word2Vec", "Word2VecModel"]


def _huffman_paths(counts: list[int]) -> tuple[Array, Array]:
    size = len(counts)
    heap, steps = sorted((count, node) for node, count in enumerate(counts)), [0] * (2 * size)
    for inner in range(size - 1):
        (a, left), (b, right) = heapq.heappop(heap), heapq.heappop(heap)
        steps[left], steps[right] = 2 * inner, 2 * inner + 1
        heapq.heappush(heap, (a + b, size + inner))
    paths: list[list[int]] = [[] for _ in range(2 * size - 1)]
    for node in reversed(range(2 * size - 2)):
        paths[node] = [*paths[size + steps[node] // 2], steps[node]]
    return arrays.starts_of(list(map(len, paths[:size]))), np.array(
        [at for own in paths[:size] for at in own], np.int32
    )


def _known(words: Words, lists: Batch) -> tuple[Array, Array]:
    starts, items = starts_and_items(lists)
    found = words.find(items)
    return arrays.starts_of(found >= 0)[starts], found[found >= 0]


class Word2Vec(
    OwnEstimator,
    params="""vectorSize=100 minCount=5 numPartitions=1 stepSize=0.025 maxIter=1 seed inputCol outputCol windowSize=5
    maxSentenceLength=1000""",
):
    def _train(self, df: DataFrame, p: Values) -> Any:
        counts = word_counts(df, columns.strings(df, p.need("inputCol"))).where(F.col("count") >= p.minCount)
        if not (rows := counts.orderBy(F.desc("count"), "word").collect()):
            raise IllegalArgumentException(f"No word of {p.inputCol} occurs {p.minCount} times. Lower minCount.")
        vocabulary, frequencies = map(list, zip(*rows, strict=True))
        words, paths, total = Words(vocabulary), _huffman_paths(frequencies), sum(frequencies) * p.maxIter + 1

        def sentences(lists: Batch) -> tuple[Array, Array]:
            starts, found = _known(words, lists)
            places = np.arange(len(found)) - starts[arrays.owners(starts)]
            return np.append(np.flatnonzero(places % p.maxSentenceLength == 0), len(found)), found

        dealt = df.repartition(p.numPartitions) if p.numPartitions > 1 else df.coalesce(1)
        data = Dataset.of(dealt, words_input(df, p.inputCol), keeps_partitions=True).numbered(sentences)
        state = np.zeros((2, len(rows), -(-p.vectorSize // 8) * 8), np.float32)
        state[0, :, : p.vectorSize] = (generator(p.seed).random((len(rows), p.vectorSize)) - 0.5) / p.vectorSize
        for round_ in range(p.maxIter):

            def learn(chunks: Chunks, start: Array = state, round_: int = round_) -> Array:
                own, decay = start.copy(), p.stepSize * p.numPartitions / total
                rate = p.stepSize * (1 - round_ / p.maxIter)
                for key, starts, found in chunks:
                    reaches = generator(p.seed, round_, *key).integers(1, p.windowSize + 1, len(found), np.int32)
                    slope = min(decay, rate / (len(found) + 1))
                    learn_words(starts, found, reaches, *paths, own[0], own[1], rate, slope)
                    rate -= slope * len(found)
                return own - start

            # Each word moves by the mean of the tasks that moved it.
            changes = data.each_task(learn)
            movers = sum(own.any(axis=2, keepdims=True) for own in changes)
            state = state + ratio(sum(changes), movers).astype(np.float32)
        return Word2VecModel._of(self, words=vocabulary, vectors=state[0, :, : p.vectorSize].astype(float))


class Word2VecModel(OwnModel, of=Word2Vec):
    def _save_data(self, folder: Folder) -> None:
        folder.write(
            zip(self._data.words, self._data.vectors.tolist(), strict=True), "word string; vector array<float>"
        )

    def _load_data(self, folder: Folder, metadata: dict[str, Any]) -> None:
        words, vectors = zip(*folder.read(), strict=True)
        self._data = self._of(None, words=list(words), vectors=np.array(vectors))._data

    def getVectors(self) -> DataFrame:
        rows = zip(self._data.words, map(DenseVector, self._data.vectors), strict=True)
        return active_session()._local(rows, schema_of("word string; vector vector"))

    def findSynonymsArray(self, word: Any, num: int) -> list[tuple[str, float]]:
        words, vectors = self._data.words, self._data.vectors
        if isinstance(word, str) and word not in words:
            raise IllegalArgumentException(f"The word {word} is not in the vocabulary.")
        wanted = vectors[words.index(word)] if isinstance(word, str) else as_vector(word).toArray()
        cosines = ratio(vectors @ wanted, np.linalg.norm(vectors, axis=1) * np.linalg.norm(wanted))
        best = [(words[at], float(cosines[at])) for at in np.argsort(-cosines)[: num + 1]]
        return [pair for pair in best if not isinstance(word, str) or pair[0] != word][:num]

    def findSynonyms(self, word: Any, num: int) -> DataFrame:
        return active_session()._local(self.findSynonymsArray(word, num), "word string, similarity double")

    def _apply(self, df: DataFrame, p: Values) -> DataFrame:
        words, vectors = Words(self._data.words), self._data.vectors

        def mean(lists: Batch) -> Array:
            starts, found = _known(words, lists)
            sums = arrays.csr(np.ones(len(found)), found, starts, len(vectors)) @ vectors
            return ratio(sums, arrays.list_lengths(lists)[:, None])

        means = columns.compute(mean, columns.VECTOR, words_input(df, p.need("inputCol")))
        return columns.append(df, (p.outputCol, means, sized(vectors.shape[1])))
