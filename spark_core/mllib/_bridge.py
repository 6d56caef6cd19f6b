"""Between RDDs of Python objects and the DataFrames and matrices that `spark_core.ml` works on."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from itertools import islice
from typing import Any, Self

import numpy as np

from spark_core.errors import PySparkNotImplementedError
from spark_core.ml.engine import arrays
from spark_core.ml.linalg import SparseVector
from spark_core.ml.linalg.vectors import as_vector
from spark_core.ml.stages import schema_of
from spark_core.ml.util import active_session
from spark_core.rdd import RDD
from spark_core.sql import DataFrame

_ROWS_AT_ONCE = 4096


def frame(rdd: Any, fields: str) -> DataFrame:
    return active_session().createDataFrame(rdd, schema_of(fields))


def vector_frame(rdd: Any) -> DataFrame:
    return frame(rdd.map(lambda own: (as_vector(own),)), "features vector").localCheckpoint()


def labelled_frame(rdd: Any) -> DataFrame:
    return frame(rdd.map(lambda own: (own.label, own.features)), "label double; features vector").localCheckpoint()


def stacked(vectors: list[Any]) -> Any:
    vectors = list(map(as_vector, vectors))
    if not all(isinstance(own, SparseVector) and own.size == len(vectors[0]) for own in vectors):
        return np.array([own.toArray() for own in vectors])
    values, indices = (np.concatenate([getattr(own, name) for own in vectors]) for name in ("values", "indices"))
    return arrays.csr(values, indices, arrays.starts_of([len(own.values) for own in vectors]), len(vectors[0]))


def each(given: Any, function: Callable[[Any], Any], size: int) -> Any:
    """A function from a matrix to a value for each row, applied to one vector or to an RDD of them."""

    def apply(vectors: Iterator[Any]) -> Iterator[Any]:
        while some := list(islice(vectors, _ROWS_AT_ONCE)):
            if (matrix := stacked(some)).shape[1] != size:
                raise ValueError(f"The model takes vectors of size {size}, not {matrix.shape[1]}.")
            yield from function(matrix).tolist()

    return given.mapPartitions(lambda own: apply(iter(own))) if isinstance(given, RDD) else next(apply(iter([given])))


class Wrapper:
    """Holds a model of `spark_core.ml`, and is saved as that is."""

    _kinds: Any

    def __init__(self, model: Any) -> None:
        self._model = model

    def save(self, sc: Any, path: str) -> None:
        self._model.save(path)

    @classmethod
    def load(cls, sc: Any, path: str) -> Self:
        from spark_core.ml.util import DefaultParamsReader

        if ".mllib." in (name := DefaultParamsReader.loadMetadata(path, sc)["class"]):
            raise PySparkNotImplementedError(f"Loading a {name} that the JVM saved is not built.")
        if not isinstance(model := DefaultParamsReader.loadParamsInstance(path, sc), cls._kinds):
            raise ValueError(f"{path} holds a {name}, not a {cls.__name__}.")
        return cls(model)


def given(**values: Any) -> dict[str, Any]:
    return {name: own for name, own in values.items() if own is not None}


def lacking(module: str, names: str) -> Callable[[str], Any]:
    """A module's `__getattr__`."""

    def refuse(name: str) -> Any:
        if name in names.split():
            raise PySparkNotImplementedError(f"pyspark.mllib.{module}.{name} is not built.")
        raise AttributeError(f"module 'pyspark.mllib.{module}' has no attribute {name!r}")

    return refuse
