"""What users' own stages derive from, and ours."""

from __future__ import annotations

import threading
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from types import GenericAlias
from typing import Any, Self

from spark_core.datatypes import DataType, StructField, StructType
from spark_core.sql import DataFrame
from spark_core.sql.functions import udf

from .param import ParamMap, Params
from .param.shared import MIXINS


class _Generic(Params, ABC):
    __class_getitem__ = classmethod(GenericAlias)  # type: ignore[var-annotated]


class _Fits:
    """Threads may share it."""

    def __init__(self, estimator: Estimator, dataset: DataFrame, maps: Sequence[ParamMap]) -> None:
        self._estimator, self._dataset, self._left, self._lock = estimator, dataset, enumerate(maps), threading.Lock()

    def __iter__(self) -> Self:
        return self

    def __next__(self) -> tuple[int, Any]:
        with self._lock:
            index, values = next(self._left)
        return index, self._estimator.fit(self._dataset, values)


class Estimator(_Generic):
    @abstractmethod
    def _fit(self, dataset: DataFrame) -> Any: ...

    def fitMultiple(self, dataset: DataFrame, paramMaps: Sequence[ParamMap]) -> Iterator[tuple[int, Any]]:
        return _Fits(self.copy(), dataset, paramMaps)

    def fit(self, dataset: DataFrame, params: ParamMap | Sequence[ParamMap] | None = None) -> Any:
        """A model or, for a list of param maps, a model for each."""
        if isinstance(params, list | tuple):
            return [model for _, model in sorted(self.fitMultiple(dataset, params), key=lambda pair: pair[0])]
        return (self.copy(params) if params else self)._fit(dataset)  # type: ignore[arg-type]


class Transformer(_Generic):
    @abstractmethod
    def _transform(self, dataset: DataFrame) -> DataFrame: ...

    def transform(self, dataset: DataFrame, params: ParamMap | None = None) -> DataFrame:
        return (self.copy(params) if params else self)._transform(dataset)


class Model(Transformer):
    pass


def _settable(*names: str) -> Any:
    setters = {f"set{own[0].upper()}{own[1:]}": lambda self, value, own=own: self._set(**{own: value}) for own in names}
    return type("_Columns", tuple([MIXINS[name] for name in names]), setters)


_InAndOut = _settable("inputCol", "outputCol")
_PredictorColumns = _settable("labelCol", "featuresCol", "predictionCol")


class UnaryTransformer(_InAndOut, Transformer):  # type: ignore[misc, valid-type]
    """Adds a Python function of one column."""

    @abstractmethod
    def createTransformFunc(self) -> Callable[..., Any]: ...

    @abstractmethod
    def outputDataType(self) -> DataType: ...

    @abstractmethod
    def validateInputType(self, inputType: DataType) -> None: ...

    def transformSchema(self, schema: StructType) -> StructType:
        self.validateInputType(schema[self.getInputCol()].dataType)
        if (name := self.getOutputCol()) in schema.names:
            raise ValueError(f"The output column {name} already exists.")
        return StructType([*schema.fields, StructField(name, self.outputDataType(), False)])

    def _transform(self, dataset: DataFrame) -> DataFrame:
        added = self.transformSchema(dataset.schema).fields[-1]
        return dataset.withColumn(added.name, udf(self.createTransformFunc(), added.dataType)(self.getInputCol()))


class Predictor(Estimator, _PredictorColumns):  # type: ignore[misc, valid-type]
    pass


class PredictionModel(Model, _PredictorColumns):  # type: ignore[misc, valid-type]
    @abstractmethod
    def predict(self, value: Any) -> float: ...
