"""What regressions and classifiers share: their training data, and the columns that their models add."""

from __future__ import annotations

from typing import Any

import numpy as np

from spark_core.datatypes import DOUBLE
from spark_core.errors import IllegalArgumentException
from spark_core.sql import Column, DataFrame

from .algorithms.moments import Counts, Moments
from .attributes import attribute_of, category_count, sized
from .engine import arrays, columns
from .engine.arrays import Array
from .engine.columns import VECTOR, Input
from .engine.passes import Dataset
from .linalg import DenseVector
from .param.declaring import Values
from .stages import OwnModel

Added = tuple[str | None, Column, dict[str, Any] | None]
_MOST_CLASSES = 1 << 16


def labelled(df: DataFrame, p: Values, labels: Input | None = None) -> Dataset:
    """Chunks of features, labels and weights."""
    labels = labels or columns.numbers(df, p.labelCol)
    return Dataset.of(df, columns.finite_vectors(df, p.featuresCol), labels, columns.weights(df, p.weightCol))


def class_labels(df: DataFrame, p: Values, most: int | None = None) -> Input:
    return columns.classes(df, p.labelCol, most or category_count(attribute_of(df, p.labelCol)) or _MOST_CLASSES)


def class_weights(df: DataFrame, p: Values, counts: Counts) -> Array:
    """With an entry for each class that the label's metadata has, seen or not."""
    return (counts + Counts(np.zeros(category_count(attribute_of(df, p.labelCol))))).rows


def describe_classes(df: DataFrame, p: Values, data: Dataset) -> tuple[Moments, Array]:
    def of_chunk(matrix: Array, labels: Array, weights: Array) -> tuple[Moments, Counts]:
        return Moments.of(matrix, weights, p.featuresCol), Counts(np.bincount(labels.astype(int), weights))

    moments, counts = data.total(of_chunk)
    if not moments.weight:
        raise IllegalArgumentException(f"All weights in the column {p.weightCol} are 0.")
    return moments, class_weights(df, p, counts)


class VectorModel(OwnModel):
    numFeatures: Any

    def _features(self, df: DataFrame, p: Values) -> Input:
        return columns.vectors(df, p.featuresCol, self.numFeatures)

    def _row(self, value: Any) -> Array:
        if (row := arrays.single_row(value)).shape[1] != self.numFeatures:
            raise IllegalArgumentException(f"{self.uid} takes vectors of size {self.numFeatures}, not {row.shape[1]}.")
        return row

    def _other_columns(self, features: Input, p: Values) -> list[Added]:
        return []


class RegressionModel(VectorModel):
    def _predict(self, matrix: Array) -> Array:
        raise NotImplementedError

    def predict(self, value: Any) -> float:
        return float(self._predict(self._row(value))[0])

    def _apply(self, df: DataFrame, p: Values) -> DataFrame:
        features = self._features(df, p)
        prediction = columns.compute(self._predict, DOUBLE, features)
        return columns.append(df, (p.predictionCol, prediction, {}), *self._other_columns(features, p))


class ClassificationModel(VectorModel):
    numClasses: Any

    def _raw(self, matrix: Array) -> Array:
        raise NotImplementedError

    def _decide(self, raw: Array, p: Values) -> Array:
        return raw.argmax(axis=1)

    def predictRaw(self, value: Any) -> DenseVector:
        return DenseVector(self._raw(self._row(value))[0])

    def predict(self, value: Any) -> float:
        return float(self._decide(self._raw(self._row(value)), self._values)[0])

    def _probabilities(self, raw: Array) -> Array:
        return arrays.ratio(raw, raw.sum(axis=1, keepdims=True))

    def _apply(self, df: DataFrame, p: Values) -> DataFrame:
        features, count = self._features(df, p), self.numClasses
        if p.thresholds is not None and (len(p.thresholds) != count or min(p.thresholds) < 0):
            raise IllegalArgumentException(f"{self.uid} needs a threshold of 0 or more for each of {count} classes.")
        raw = Input(columns.compute(self._raw, VECTOR, features), lambda batch: arrays.matrix_from(batch, "", count))
        prediction = columns.compute(lambda own: self._decide(own, p).astype(float), DOUBLE, raw)
        return columns.append(
            df,
            (p.rawPredictionCol, raw.column, sized(count)),
            (p.probabilityCol, columns.compute(self._probabilities, VECTOR, raw), sized(count)),
            (p.predictionCol, prediction, {"type": "nominal", "num_vals": count}),
            *self._other_columns(features, p),
        )


class ProbabilisticClassificationModel(ClassificationModel):
    def predictProbability(self, value: Any) -> DenseVector:
        return DenseVector(self._probabilities(self._raw(self._row(value)))[0])

    def _decide(self, raw: Array, p: Values) -> Array:
        if p.thresholds is None:
            return raw.argmax(axis=1)
        with np.errstate(all="ignore"):
            return np.nan_to_num(self._probabilities(raw) / p.thresholds).argmax(axis=1)


def both_signs(scores: Array) -> Array:
    return np.column_stack([-scores, scores])


class Summary:
    """What a model makes of a DataFrame. Each figure is computed when it is first asked for."""

    def __init__(self, model: OwnModel, df: DataFrame, history: list[float] | None = None) -> None:
        unnamed = [
            own for own in ("predictionCol", "probabilityCol", "rawPredictionCol") if model._values.get(own) == ""
        ]
        self._model: Any = model.copy()._set(**{own: f"{own[:-3]}_{model.uid}" for own in unnamed})
        self._df, self._p = df, self._model._values
        vars(self).update({name: own for name, own in self._p.items() if name.endswith("Col")})
        self.weightCol = self._p.weightCol or ""
        if history is not None:
            self.objectiveHistory, self.totalIterations = history, len(history) - 1

    @property
    def predictions(self) -> DataFrame:
        return self._model.transform(self._df)
