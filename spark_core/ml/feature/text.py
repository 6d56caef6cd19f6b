"""From text to words, and from words to counts."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import Any, Self

import numpy as np

from spark_core import datatypes as t
from spark_core._kernels.matrices import hash_terms
from spark_core.columnar import Batch
from spark_core.datatypes.shapes import present
from spark_core.errors import IllegalArgumentException
from spark_core.sql import Column, DataFrame
from spark_core.sql import functions as F

from ..attributes import sized
from ..engine import arrays, columns
from ..engine.arrays import Array, Words
from ..engine.columns import VECTOR, Input
from ..param.declaring import Values
from ..stages import OwnEstimator, OwnModel, OwnTransformer, column_pairs, stored

__all__ = [
    "CountVectorizer", "CountVectorizerModel", "FeatureHasher", "HashingTF", "NGram", "RegexTokenizer",
    "StopWordsRemover", "Tokenizer",
]  # fmt: skip
_WORDS = t.ArrayType(t.STRING)


def starts_and_items(lists: Batch) -> tuple[Array, Batch]:
    return arrays.starts_of(arrays.list_lengths(lists)), present(lists).items()


def _only(starts: Array, items: Batch, is_kept: Array) -> Batch:
    kept = items if is_kept.all() else arrays.take(items, np.flatnonzero(is_kept))
    return arrays.lists_of(arrays.starts_of(is_kept)[starts], kept)


def _string(df: DataFrame, p: Values) -> Column:
    return columns.typed(df, p.need("inputCol"), t.StringType, "strings")


def words_input(df: DataFrame, name: str) -> Input:
    return columns.required(columns.strings(df, name), name)


def _without_empty_ends(lists: Batch) -> Batch:
    """As Java splits: a text of nothing but gaps has no tokens, and an empty text has one."""
    starts, items = starts_and_items(lists)
    lengths = arrays.text_lengths(items)
    if lengths[starts[1:] - 1].all():
        return lists
    seen, counts = arrays.starts_of(lengths > 0), np.diff(starts)
    return _only(starts, items, (np.repeat(seen[starts[1:]], counts) > seen[:-1]) | np.repeat(counts == 1, counts))


class Tokenizer(OwnTransformer, params="inputCol outputCol"):
    def _apply(self, df: DataFrame, p: Values) -> DataFrame:
        pieces = columns.required(F.split(F.lower(_string(df, p)), r"\s"), p.inputCol)
        return columns.append(df, (p.outputCol, columns.compute(_without_empty_ends, _WORDS, pieces), None))


class RegexTokenizer(OwnTransformer, params=r"minTokenLength=1 gaps pattern='\\s+' inputCol outputCol toLowercase"):
    def _apply(self, df: DataFrame, p: Values) -> DataFrame:
        text = F.lower(_string(df, p)) if p.toLowercase else _string(df, p)
        tokens = F.split(text, p.pattern) if p.gaps else F.regexp_extract_all(text, F.lit(p.pattern), 0)
        if p.minTokenLength:
            tokens = F.filter(tokens, lambda token: F.length(token) >= p.minTokenLength)
        finish = _without_empty_ends if p.gaps and not p.minTokenLength else lambda lists: lists
        checked = columns.compute(finish, _WORDS, columns.required(tokens, p.inputCol))
        return columns.append(df, (p.outputCol, checked, None))


class StopWordsRemover(
    OwnTransformer, params="inputCol outputCol stopWords caseSensitive locale='en_US' inputCols outputCols"
):
    def __init__(self, **values: Any) -> None:
        super().__init__(**values)
        self._setDefault(stopWords=self.loadDefaultStopWords("english"))

    @staticmethod
    def loadDefaultStopWords(language: str) -> list[str]:
        lines = Path(__file__).with_name("stop_words.txt").read_text("utf-8").splitlines()
        lists = {name: words for name, *words in map(str.split, lines) if name != "#"}
        if language not in lists:
            raise IllegalArgumentException(f"There are stop words for {', '.join(lists)}, and none for {language}.")
        return lists[language]

    def _apply(self, df: DataFrame, p: Values) -> DataFrame:
        dots = dict(zip("Iİ", "ıi", strict=True)) if p.locale[:2] in ("tr", "az") else {}
        lowered = [own.translate(str.maketrans(dots)).lower() for own in p.stopWords]
        words = Words(p.stopWords if p.caseSensitive else lowered)

        def lower(word: Column) -> Column:
            return F.lower(F.translate(word, "".join(dots), "".join(dots.values())) if dots else word)

        def remove(lists: Batch, keys: Batch) -> Batch:
            return _only(*starts_and_items(lists), words.find(present(keys).items()) < 0)

        def removed(name: str) -> Column:
            given = words_input(df, name)
            keys = given.column if p.caseSensitive else F.transform(given.column, lower)
            return columns.compute(remove, _WORDS, given, Input(keys))

        return columns.append(df, *[(output, removed(name), None) for name, output in column_pairs(p)])


class NGram(OwnTransformer, params="n=2 inputCol outputCol"):
    def _apply(self, df: DataFrame, p: Values) -> DataFrame:
        words = columns.strings(df, p.need("inputCol"))
        firsts = F.slice(words, 1, F.greatest(F.size(words) - (p.n - 1), F.lit(0)))
        grams = F.transform(firsts, lambda _, at: F.concat_ws(" ", *[F.get(words, at + own) for own in range(p.n)]))
        checked = columns.compute(
            lambda lists: lists, t.ArrayType(t.STRING, False), columns.required(grams, p.inputCol)
        )
        return columns.append(df, (p.outputCol, checked, None))


def _hashed(terms: Batch, size: int) -> Array:
    if present(terms).shape.kind.name != "STR":
        return arrays.view(present(terms)) % size
    found = np.empty(len(terms), np.int32)
    hash_terms(present(terms), size, found)
    return np.where(arrays.view(terms), found, 42 % size) if arrays.has_nulls(terms) else found


def _summed(values: Array, indices: Array, starts: Array, size: int) -> Array:
    matrix = arrays.csr(values, indices, starts, size)
    matrix.sum_duplicates()
    return matrix


def _counted(indices: Array, starts: Array, size: int) -> Array:
    """One sort of (row, index) as a single number is several times faster than a sort of each row."""
    kind: Any = np.uint32 if len(starts) * size < 1 << 32 else np.int64
    firsts = np.arange(len(starts), dtype=kind) * kind(size)
    bases = np.repeat(firsts[:-1], np.diff(starts))
    keys = np.sort(bases + indices.astype(kind))
    is_first = np.ones(len(keys) + 1, bool)
    np.not_equal(keys[1:], keys[:-1], out=is_first[1:-1])
    places = np.flatnonzero(is_first)
    return arrays.csr(np.diff(places).astype(float), (keys - bases)[places[:-1]], np.searchsorted(places, starts), size)


class HashingTF(OwnTransformer, params="numFeatures binary inputCol outputCol"):
    def indexOf(self, term: Any) -> int:
        if isinstance(term, str):
            return int(_hashed(Words([term]).batch, self._values.numFeatures)[0])
        from ..util import active_session

        return active_session().range(1).select(F.pmod(F.hash(F.lit(term)), self._values.numFeatures)).collect()[0][0]

    def _apply(self, df: DataFrame, p: Values) -> DataFrame:
        def count(lists: Batch) -> Array:
            starts, terms = starts_and_items(lists)
            counts = _counted(_hashed(terms, p.numFeatures), starts, p.numFeatures)
            return counts.sign() if p.binary else counts

        terms = columns.typed(df, p.need("inputCol"), t.ArrayType, "arrays")
        if not isinstance(columns.field_of(df, p.inputCol).dataType.elementType, t.StringType):  # type: ignore[attr-defined]
            terms = F.transform(terms, lambda term: F.hash(term))  # noqa: PLW0108
        counts = columns.compute(count, VECTOR, columns.required(terms, p.inputCol))
        return columns.append(df, (p.outputCol, counts, sized(p.numFeatures)))


class FeatureHasher(OwnTransformer, params="numFeatures inputCols outputCol categoricalCols"):
    def _apply(self, df: DataFrame, p: Values) -> DataFrame:
        entries = []
        for name in p.need("inputCols"):
            value = columns.typed(
                df, name, t.NumericType | t.StringType | t.BooleanType, "numbers, strings or booleans"
            )
            if isinstance(columns.field_of(df, name).dataType, t.NumericType) and name not in (p.categoricalCols or ()):
                term, number = F.lit(name), value.cast("double")
            else:
                term, number = F.concat(F.lit(f"{name}="), value.cast("string")), F.lit(1.0)
            entries.append(F.when(value.isNotNull(), F.struct(term.alias("term"), number.alias("number"))))

        def add_up(lists: Batch) -> Array:
            starts, items = starts_and_items(lists)
            values = arrays.view(present(present(items).field(1))).copy()
            return _summed(values, _hashed(present(items).field(0), p.numFeatures), starts, p.numFeatures)

        hashed = columns.compute(add_up, VECTOR, Input(F.array_compact(F.array(*entries))))
        return columns.append(df, (p.outputCol, hashed, sized(p.numFeatures)))


def word_counts(df: DataFrame, words: Column) -> DataFrame:
    return df.select(F.explode(words).alias("word")).dropna().groupBy("word").count()


class CountVectorizer(
    OwnEstimator,
    params="minTF=1.0 minDF=1.0 maxDF=9223372036854775807.0 vocabSize=262144 binary inputCol outputCol",
):
    def _train(self, df: DataFrame, p: Values) -> Any:
        words = columns.strings(df, p.need("inputCol"))
        counts = word_counts(df, words)
        if p.minDF != 1 or self.isSet("maxDF"):
            documents = df.count() if min(p.minDF, p.maxDF) < 1 else 0
            low, high = (own * documents if own < 1 else own for own in (p.minDF, p.maxDF))
            if high < low:
                raise IllegalArgumentException(f"{self.uid} needs a maxDF of at least its minDF.")
            allowed = word_counts(df, F.array_distinct(words)).where(F.col("count").between(low, high))
            counts = counts.join(allowed, "word", "semi")
        best = counts.orderBy(F.desc("count"), "word").limit(p.vocabSize).select("word").collect()
        return CountVectorizerModel._of(self, vocabulary=[row[0] for row in best])


class CountVectorizerModel(OwnModel, of=CountVectorizer):
    _fields = "vocabulary array<string>"
    vocabulary = stored("vocabulary")

    @classmethod
    def from_vocabulary(
        cls, vocabulary: Sequence[str], inputCol: str, outputCol: str | None = None, minTF: float | None = None,
        binary: bool | None = None,
    ) -> Self:  # fmt: skip
        values = {"inputCol": inputCol, "outputCol": outputCol, "minTF": minTF, "binary": binary}
        model = cls._of(None, vocabulary=list(vocabulary))._set(vocabSize=len(vocabulary))
        return model._set(**{name: own for name, own in values.items() if own is not None})

    def _facts(self) -> dict[str, Any]:
        return {"vocabularySize": len(self.vocabulary)}

    def _apply(self, df: DataFrame, p: Values) -> DataFrame:
        words, size = Words(self.vocabulary), len(self.vocabulary)

        def count(lists: Batch) -> Array:
            starts, items = starts_and_items(lists)
            found = words.find(items)
            counts = _counted(found[found >= 0], arrays.starts_of(found >= 0)[starts], size)
            if p.minTF != 1:
                least = p.minTF if p.minTF > 1 else p.minTF * np.diff(starts)[arrays.owners(counts.indptr)]
                counts.data[counts.data < least] = 0
                counts.eliminate_zeros()
            return counts.sign() if p.binary else counts

        counts = columns.compute(count, VECTOR, words_input(df, p.need("inputCol")))
        return columns.append(df, (p.outputCol, counts, sized(size)))
