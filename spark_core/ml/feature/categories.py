"""Stages that number categories, and encode their numbers."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, Self

import numpy as np

from spark_core import datatypes as t
from spark_core.columnar import Batch, unpack
from spark_core.datatypes.shapes import present
from spark_core.errors import IllegalArgumentException, SparkRuntimeException
from spark_core.sql import Column, DataFrame
from spark_core.sql import functions as F

from ..algorithms.significance import merge_tallies, tallied
from ..attributes import attribute_of, attributes_of, category_count, category_names, group
from ..engine import arrays, columns
from ..engine.arrays import Array, Words
from ..engine.columns import VECTOR, Input
from ..engine.passes import Dataset
from ..linalg.vectors import java_text
from ..param.declaring import Values
from ..stages import Folder, OwnEstimator, OwnModel, OwnTransformer, column_pairs, stored
from .assembling import one_hot

__all__ = [
    "IndexToString", "OneHotEncoder", "OneHotEncoderModel", "StringIndexer", "StringIndexerModel", "TargetEncoder",
    "TargetEncoderModel", "VectorIndexer", "VectorIndexerModel",
]  # fmt: skip
ORDERS = "frequencyDesc|frequencyAsc|alphabetDesc|alphabetAsc"
_UNKNOWN = "__unknown"


def _unseen(name: str, value: Any) -> Exception:
    found = "a null" if value is None else f"the unseen label {value}"
    return SparkRuntimeException(f"The column {name} has {found}. Set handleInvalid to keep such rows or to skip them.")


def _text(df: DataFrame, name: str) -> Column:
    return columns.typed(df, name, t.StringType | t.NumericType, "strings or numbers").cast("string")


class StringIndexer(
    OwnEstimator,
    params=f"inputCol outputCol inputCols outputCols handleInvalid=error|skip|keep stringOrderType={ORDERS}",
):
    def _train(self, df: DataFrame, p: Values) -> Any:
        texts = [_text(df, name) for name, _ in column_pairs(p)]
        cells = df.select(F.posexplode(F.array(*texts))) if len(texts) > 1 else df.select(F.lit(0), texts[0])
        counts = cells.toDF("at", "text").dropna().groupBy("at", "text").count().collect()
        counts.sort(key=lambda row: row[1].encode("utf-16-be"), reverse=p.stringOrderType == "alphabetDesc")
        if p.stringOrderType.startswith("frequency"):
            counts.sort(key=lambda row: row[2], reverse=p.stringOrderType.endswith("Desc"))
        labels: list[list[str]] = [[] for _ in texts]
        for at, text, _ in counts:
            labels[at].append(text)
        return StringIndexerModel._of(self, labelsArray=labels)


class StringIndexerModel(OwnModel, of=StringIndexer):
    _fields = "labelsArray array<array<string>>"

    @classmethod
    def from_labels(
        cls, labels: Sequence[str], inputCol: str, outputCol: str | None = None, handleInvalid: str | None = None
    ) -> Self:
        return cls._given([labels], inputCol=inputCol, outputCol=outputCol, handleInvalid=handleInvalid)

    @classmethod
    def from_arrays_of_labels(
        cls, arrayOfLabels: Sequence[Sequence[str]], inputCols: list[str], outputCols: list[str] | None = None,
        handleInvalid: str | None = None,
    ) -> Self:  # fmt: skip
        return cls._given(arrayOfLabels, inputCols=inputCols, outputCols=outputCols, handleInvalid=handleInvalid)

    @classmethod
    def _given(cls, labels: Sequence[Sequence[str]], **values: Any) -> Self:
        model = cls._of(None, labelsArray=list(map(list, labels)))
        return model._set(**{name: own for name, own in values.items() if own is not None})

    @property
    def labelsArray(self) -> list[list[str]]:
        return self._data.labelsArray

    @property
    def labels(self) -> list[str]:
        return self.labelsArray[0]

    def _facts(self) -> dict[str, Any]:
        return {"handleInvalid": self._values.handleInvalid}

    def _apply(self, df: DataFrame, p: Values) -> DataFrame:
        def indexed(name: str, labels: list[str]) -> Column:
            words = Words(labels)

            def find(texts: Batch) -> Array:
                found = words.find(texts)
                if p.handleInvalid == "error" and found.min() < 0:
                    raise _unseen(name, unpack(arrays.take(texts, found.argmin()[None]))[0])
                return np.where(found < 0, float(len(labels)), found)

            return columns.compute(find, t.DOUBLE, Input(_text(df, name)))

        # A label's column is often missing when a pipeline predicts.
        known = [*map(str.lower, df.columns)]
        for (name, output), labels in zip(column_pairs(p), self.labelsArray, strict=True):
            if name.lower() in known or name.partition(".")[0].lower() in known:
                values = labels + [_UNKNOWN] * (p.handleInvalid == "keep")
                attribute = {"vals": values, "type": "nominal", "name": output}
                df = columns.append(df, (output, indexed(name, labels), attribute))
                df = df.where(columns.column_of(df, output) < len(labels)) if p.handleInvalid == "skip" else df
        return df


class IndexToString(OwnTransformer, params="inputCol outputCol labels"):
    def _apply(self, df: DataFrame, p: Values) -> DataFrame:
        if not (labels := p.labels or attribute_of(df, p.need("inputCol")).get("vals")):
            raise IllegalArgumentException(f"The metadata of {p.inputCol} has no labels, so {self.uid} needs them set.")
        words, indices = Words(labels), columns.classes(df, p.inputCol, len(labels))
        texts = columns.compute(lambda own: arrays.take(words.batch, own), t.STRING, indices)
        return columns.append(df, (p.outputCol, texts, None))


class OneHotEncoder(OwnEstimator, params="inputCols outputCols handleInvalid=error|keep dropLast inputCol outputCol"):
    def _train(self, df: DataFrame, p: Values) -> Any:
        names = [name for name, _ in column_pairs(p)]
        sizes = {name: category_count(attribute_of(df, name)) for name in names}
        if unknown := [name for name in sizes if not sizes[name]]:
            data = Dataset.of(df, *[columns.classes(df, name) for name in unknown])
            highest = data.total(lambda *parts: np.max(parts, axis=1), np.maximum)
            sizes.update(zip(unknown, (highest.astype(int) + 1).tolist(), strict=True))
        return OneHotEncoderModel._of(self, categorySizes=[sizes[name] for name in names])


class OneHotEncoderModel(OwnModel, of=OneHotEncoder):
    _fields = "categorySizes array<int>"
    categorySizes = stored("categorySizes")

    def _apply(self, df: DataFrame, p: Values) -> DataFrame:
        keeps = p.handleInvalid == "keep"

        def encoded(name: str, output: str, count: int) -> tuple[str, Column, Any]:
            def encode(values: Array) -> Array:
                is_known = (values >= 0) & (values < count)
                if not keeps and not is_known.all():
                    raise _unseen(name, values[~is_known][0])
                return one_hot(np.where(is_known, values, count), count + keeps - p.dropLast)

            names = category_names(attribute_of(df, name))
            if names and len(names) != count:
                raise IllegalArgumentException(f"The column {name} has {len(names)} categories, and had {count}.")
            names = [*(names or map(str, range(count))), "invalidValues"]
            attributes = [{"type": "binary", "name": own} for own in names[: count + keeps - p.dropLast]]
            return output, columns.compute(encode, VECTOR, columns.numbers(df, name)), group(attributes)

        pairs = zip(column_pairs(p), self.categorySizes, strict=True)
        return columns.append(df, *[encoded(*pair, count) for pair, count in pairs])


def _positions(known: Array, values: Array) -> Array:
    """In rising `known`, or -1."""
    at = np.minimum(np.searchsorted(known, values), len(known) - 1)
    return np.where(known[at] == values, at, -1)


class VectorIndexer(OwnEstimator, params="maxCategories=20 inputCol outputCol handleInvalid=error|skip|keep"):
    def _train(self, df: DataFrame, p: Values) -> Any:
        size, most = columns.first_size(df, p.need("inputCol")), p.maxCategories

        def few(keys: Array, counts: Array) -> tuple[Array, Array]:
            """One value too many is enough to show that a feature is continuous."""
            is_kept = np.arange(len(keys)) - np.searchsorted(keys[:, 0], keys[:, 0]) <= most
            return keys[is_kept], counts[is_kept]

        def distinct(matrix: Array) -> tuple[Array, Array]:
            if arrays.is_dense(matrix):
                ordered = np.sort(matrix.T, axis=1)
                is_first = np.diff(ordered, prepend=-np.inf) != 0
                is_first &= np.cumsum(is_first, axis=1) <= most + 1
                keys = np.column_stack([np.nonzero(is_first)[0], ordered[is_first]])
            else:
                with_zero = np.flatnonzero(np.bincount(matrix.indices, minlength=size) < matrix.shape[0])
                keys = np.column_stack([np.r_[matrix.indices, with_zero], np.r_[matrix.data, 0 * with_zero]])
            return few(*tallied(keys, np.ones(len(keys))))

        data = Dataset.of(df, columns.vectors(df, p.inputCol, size))
        keys = data.total(distinct, lambda a, b: few(*merge_tallies(a, b)))[0]
        maps = {
            feature: {value: at for at, value in enumerate(sorted(values.tolist(), key=bool))}
            for feature, values in enumerate(np.split(keys[:, 1], np.searchsorted(keys[:, 0], np.arange(1, size))))
            if len(values) <= most
        }
        return VectorIndexerModel._of(self, numFeatures=size, categoryMaps=maps)


class VectorIndexerModel(OwnModel, of=VectorIndexer):
    _fields = "numFeatures int; categoryMaps map<int,map<double,int>>"
    numFeatures, categoryMaps = stored("numFeatures"), stored("categoryMaps")

    def _apply(self, df: DataFrame, p: Values) -> DataFrame:
        name, maps, size = p.need("inputCol"), self.categoryMaps, self.numFeatures
        # A feature and a value are one complex number, which sorts by both.
        pairs = [(complex(feature, value), at) for feature, own in maps.items() for value, at in own.items()]
        keys, indices = (np.array([own[part] for own in pairs] + [last]) for part, last in ((0, np.inf), (1, 0)))
        keys, indices = np.sort(keys), indices[np.argsort(keys)]
        counts = np.array([len(maps.get(feature, ())) for feature in range(size)])

        def lookup(matrix: Array) -> tuple[Array, Array]:
            """The new values, and which of them were unseen."""
            values = arrays.values_of(matrix).copy()
            features = np.broadcast_to(np.arange(size), matrix.shape) if arrays.is_dense(matrix) else matrix.indices
            is_listed, is_unseen = counts[features] > 0, np.zeros(values.shape)
            found = _positions(keys, features[is_listed] + 1j * values[is_listed])
            if p.handleInvalid == "error" and (found < 0).any():
                raise _unseen(
                    f"{name}, at feature {features[is_listed][found < 0][0]},", values[is_listed][found < 0][0]
                )
            values[is_listed] = np.where(found < 0, counts[features[is_listed]], indices[found])
            is_unseen[is_listed] = found < 0
            return arrays.with_values(matrix, values), arrays.with_values(matrix, is_unseen)

        if p.handleInvalid == "skip":
            unseen = columns.compute(
                lambda own: lookup(own)[1] @ np.ones(size), t.DOUBLE, columns.vectors(df, name, size)
            )
            df = df.where(unseen == 0)
        attributes = list(attributes_of(df, name) or [{}] * size)
        for feature, own in maps.items():
            values = [*map(java_text, sorted(own, key=own.get)), *[_UNKNOWN] * (p.handleInvalid == "keep")]
            kind = {"type": "binary"} if len(values) == 2 else {"type": "nominal", "ord": False}
            attributes[feature] = {key: it for key, it in attributes[feature].items() if key == "name"} | kind
            attributes[feature]["vals"] = values
        indexed = columns.map_vectors(df, name, lambda matrix: lookup(matrix)[0], size)
        return columns.append(df, (p.outputCol, indexed, group(attributes)))


_NULL_CATEGORY, _ALL_CATEGORIES = -1.0, float((1 << 31) - 1)


def _category(df: DataFrame, name: str) -> Input:
    def read(batch: Batch) -> Array:
        values = arrays.view(present(batch))
        columns.refuse(name, values, ~(values >= 0) | (values != np.floor(values)), "whole numbers from 0")
        return np.nan_to_num(columns.with_nans(batch), nan=_NULL_CATEGORY)

    return Input(columns.double(df, name), read)


class TargetEncoder(
    OwnEstimator,
    params="""inputCols outputCols labelCol handleInvalid=error|keep targetType=binary|continuous smoothing=0.0 inputCol
    outputCol""",
):
    def _train(self, df: DataFrame, p: Values) -> Any:
        df, is_binary = df.dropna(subset=[p.labelCol]), p.targetType == "binary"

        def count(labels: Array, *features: Array) -> tuple[Array, Array]:
            sums = np.column_stack([np.ones(len(labels)), labels])
            keys = np.concatenate([
                np.column_stack([np.full(len(labels), at), np.broadcast_to(values, len(labels))])
                for at, own in enumerate(features)
                for values in (own, _ALL_CATEGORIES)
            ])  # fmt: skip
            return tallied(keys, np.tile(sums, (2 * len(features), 1)))

        labels = columns.classes(df, p.labelCol, 2) if is_binary else columns.numbers(df, p.labelCol)
        inputs = [_category(df, name) for name, _ in column_pairs(p)]
        keys, sums = Dataset.of(df, labels, *inputs).total(count, merge_tallies)
        sums[:, 1] /= 1 if is_binary else sums[:, 0]
        rows = [np.column_stack([keys[:, 1], sums])[keys[:, 0] == at].T.tolist() for at in range(len(inputs))]
        return TargetEncoderModel._of(self, rows=[(at, *own) for at, own in enumerate(rows)])


class TargetEncoderModel(OwnModel, of=TargetEncoder):
    def _save_data(self, folder: Folder) -> None:
        folder.write(self._data.rows, "index int; categories array<double>; counts array<double>; stats array<double>")

    def _load_data(self, folder: Folder, metadata: dict[str, Any]) -> None:
        self._data = self._of(None, rows=sorted(folder.read()))._data

    def _apply(self, df: DataFrame, p: Values) -> DataFrame:
        def encoded(name: str, output: str, row: Any) -> tuple[str, Column, Any]:
            categories, counts, stats = np.array(row[1:])[:, np.argsort(row[1])]
            means, trust = stats / counts if p.targetType == "binary" else stats, counts / (counts + p.smoothing)
            codes = trust * means + (1 - trust) * means[-1]

            def encode(values: Array) -> Array:
                found = _positions(categories, values)
                if p.handleInvalid == "error" and found.min() < 0:
                    raise _unseen(name, None if values[found.argmin()] < 0 else values[found.argmin()])
                return codes[found]

            return output, columns.compute(encode, t.DOUBLE, _category(df, name)), None

        pairs = zip(column_pairs(p), self._data.rows, strict=True)
        return columns.append(df, *[encoded(*pair, row) for pair, row in pairs])
