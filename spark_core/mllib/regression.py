"""Labelled points, and regressions on them."""

from __future__ import annotations

from typing import Any, Self

import numpy as np

from spark_core.ml import regression
from spark_core.ml.algorithms import linear
from spark_core.ml.algorithms.moments import Moments
from spark_core.ml.engine import columns
from spark_core.ml.engine.passes import Dataset, generator
from spark_core.ml.linalg.vectors import as_vector
from spark_core.ml.stages import Folder
from spark_core.ml.util import DefaultParamsReader, active_session, write_json
from spark_core.rdd import RDD

from ._bridge import Wrapper, each, frame, labelled_frame, lacking
from .linalg import Vectors

__getattr__ = lacking("regression", "StreamingLinearRegressionWithSGD StreamingLinearAlgorithm")


class LabeledPoint:
    def __init__(self, label: float, features: Any) -> None:
        self.label, self.features = float(label), Vectors.fromML(features)

    def __str__(self) -> str:
        return f"({self.label},{self.features})"

    def __repr__(self) -> str:
        return f"LabeledPoint({self.label}, {self.features})"


class LinearModel:
    _fields = "weights old_vector; intercept double"

    def __init__(self, weights: Any, intercept: float) -> None:
        self.weights, self.intercept = Vectors.fromML(weights), float(intercept)

    def __repr__(self) -> str:
        return f"(weights={self.weights}, intercept={self.intercept!r})"

    def _scores(self, matrix: Any) -> Any:
        return matrix @ self.weights.toArray() + self.intercept

    def predict(self, x: Any) -> Any:
        return each(x, self._scores, len(self.weights))

    def _sizes(self) -> dict[str, int]:
        return {"numFeatures": len(self.weights)}

    def save(self, sc: Any, path: str) -> None:
        name = f"org.apache.spark.mllib.{self.__module__.rpartition('.')[2]}.{type(self).__name__}"
        write_json({"class": name, "version": "1.0", **self._sizes()}, f"{path}/metadata", None)
        row = [getattr(self, own.split()[0]) for own in self._fields.split(";")]
        Folder(active_session(), path, {}).write([row], self._fields)

    @classmethod
    def load(cls, sc: Any, path: str) -> Self:
        name = f"org.apache.spark.mllib.{cls.__module__.rpartition('.')[2]}.{cls.__name__}"
        metadata, row = DefaultParamsReader.loadMetadata(path, sc, name), Folder(active_session(), path, {}).read()[0]
        model = cls(row.weights, row.intercept)
        if "threshold" in row.asDict():
            vars(model).update(
                threshold=row.threshold, numFeatures=metadata["numFeatures"], numClasses=metadata["numClasses"]
            )
        return model


class LinearRegressionModel(LinearModel):
    pass


class LassoModel(LinearModel):
    pass


class RidgeRegressionModel(LinearModel):
    pass


def descend_by_samples(
    rdd: Any, loss: linear.Loss, iterations: int, step: float, share: float, start: Any, penalty: float,
    kind: str | None, has_intercept: bool, tol: float,
) -> tuple[Any, float]:  # fmt: skip
    """Gradient descent with steps that shrink. As in Spark, the intercept is penalized too."""
    if kind not in ("l1", "l2", None):
        raise ValueError(f"The regType is 'l1', 'l2' or None, not {kind!r}.")
    df = labelled_frame(rdd)
    labels = columns.numbers(df, "label") if loss is linear.squared_loss else columns.classes(df, "label", 2)
    data = Dataset.of(df, columns.finite_vectors(df, "features"), labels).numbered()
    size = len(data.total(lambda _, matrix, __: Moments.of(matrix[:1])).mean)
    x = np.append(np.zeros(size) if start is None else as_vector(start).toArray(), float(has_intercept))
    for number in range(1, iterations + 1):

        def gradient(key: Any, matrix: Any, labels: Any, x: Any = x, number: int = number) -> tuple[Any, ...]:
            drawn = 1.0 * (generator(42, number, *key).random(len(labels)) < share)
            (slopes,) = loss((matrix @ x[:-1] + x[-1])[None], 0, labels, drawn)[1]
            return drawn.sum(), np.append(slopes @ matrix, slopes.sum() * has_intercept)

        (count, slope), rate, before = data.total(gradient), step / np.sqrt(number), x
        x = x * (1 - rate * penalty * (kind == "l2")) - rate * slope / max(count, 1)
        x = np.sign(x) * np.maximum(abs(x) - rate * penalty * (kind == "l1"), 0)
        if count and number > 1 and np.linalg.norm(x - before) < tol * max(float(np.linalg.norm(x)), 1):
            break
    return x[:-1], x[-1]


class LinearRegressionWithSGD:
    @classmethod
    def train(
        cls, data: Any, iterations: int = 100, step: float = 1.0, miniBatchFraction: float = 1.0,
        initialWeights: Any = None, regParam: float = 0.0, regType: str | None = None, intercept: bool = False,
        validateData: bool = True, convergenceTol: float = 0.001,
    ) -> LinearRegressionModel:  # fmt: skip
        settings = iterations, step, miniBatchFraction, initialWeights, regParam, regType, intercept, convergenceTol
        return LinearRegressionModel(*descend_by_samples(data, linear.squared_loss, *settings))


class LassoWithSGD:
    _penalty = "l1"

    @classmethod
    def train(
        cls, data: Any, iterations: int = 100, step: float = 1.0, regParam: float = 0.01,
        miniBatchFraction: float = 1.0, initialWeights: Any = None, intercept: bool = False, validateData: bool = True,
        convergenceTol: float = 0.001,
    ) -> Any:  # fmt: skip
        settings = iterations, step, miniBatchFraction, initialWeights, regParam, cls._penalty, intercept
        model = LassoModel if cls._penalty == "l1" else RidgeRegressionModel
        return model(*descend_by_samples(data, linear.squared_loss, *settings, convergenceTol))


class RidgeRegressionWithSGD(LassoWithSGD):
    _penalty = "l2"


class IsotonicRegressionModel(Wrapper):
    _kinds = (regression.IsotonicRegressionModel,)
    boundaries = property(lambda self: self._model.boundaries.toArray())
    predictions = property(lambda self: self._model.predictions.toArray())

    def predict(self, x: Any) -> Any:
        return x.map(self._model.predict) if isinstance(x, RDD) else self._model.predict(x)


class IsotonicRegression:
    @classmethod
    def train(cls, data: Any, isotonic: bool = True) -> IsotonicRegressionModel:
        df = frame(data.map(lambda own: tuple(map(float, own))), "label double; features double; weight double")
        return IsotonicRegressionModel(regression.IsotonicRegression(isotonic=isotonic, weightCol="weight").fit(df))
