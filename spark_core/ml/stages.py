"""What the built-in stages share: declared params, a model's data, and saving under the JVM class's name."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable
from types import SimpleNamespace
from typing import Any, ClassVar, NamedTuple, Self

from spark_core.datatypes import ArrayType, DataType, StructField, StructType
from spark_core.errors import IllegalArgumentException
from spark_core.sql import DataFrame, SparkSession
from spark_core.util import inheritable_thread_target

from .base import Estimator, Model, Transformer
from .engine.arrays import one_blas_thread
from .linalg import DenseMatrix, DenseVector, Matrix, MatrixUDT, SparseMatrix, SparseVector, Vector, VectorUDT, legacy
from .param.declaring import TABLE, Declared, Values
from .util import JVM_PACKAGE, DefaultParamsReader, MLReadable, MLReader, MLWritable, MLWriter, metadata_of, write_json

_NOT_FINITE = {"nan": "NaN", "inf": "Inf", "-inf": "-Inf"}
_TYPES: dict[str, DataType] = {
    "vector": VectorUDT(), "matrix": MatrixUDT(), "old_vector": legacy.VectorUDT(),
    "array<old_vector>": ArrayType(legacy.VectorUDT()), "array<old_matrix>": ArrayType(legacy.MatrixUDT()),
}  # fmt: skip


def to_json(value: Any) -> Any:
    if isinstance(value, Vector | Matrix):
        kind = value.__UDT__
        parts = {name: own for name, own in zip(kind.sqlType().names, kind.serialize(value), strict=True)}  # type: ignore[attr-defined] # noqa: C416
        title = {"class": "matrix"} if isinstance(value, Matrix) else {}
        return title | {name: own for name, own in parts.items() if own is not None}
    if isinstance(value, list):
        return list(map(to_json, value))
    return _NOT_FINITE[repr(value)] if isinstance(value, float) and not math.isfinite(value) else value


def from_json(value: Any, name: str) -> Any:
    if isinstance(value, list):
        return [from_json(own, name) for own in value]
    if isinstance(value, dict):
        parts = {key: own for key, own in value.items() if key not in ("class", "type")}
        if "numRows" in value:
            return (DenseMatrix if value["type"] else SparseMatrix)(**parts)
        return (
            DenseVector(value["values"])
            if value["type"]
            else SparseVector(value["size"], value["indices"], value["values"])
        )
    return float(value) if name in TABLE and TABLE[name][0].endswith("Float") and value is not None else value


def schema_of(fields: str) -> StructType:
    """From `name type; name type`, where a type may be vector or matrix."""
    pairs = [own.strip().split(" ", 1) for own in fields.split(";")]
    return StructType([StructField(name, _TYPES.get(kind) or DataType.fromDDL(kind)) for name, kind in pairs])


class Folder(NamedTuple):
    """Where a stage is saved."""

    session: SparkSession
    path: str
    options: dict[str, str]

    def inner(self, name: str) -> Folder:
        return self._replace(path=f"{self.path}/{name}")

    def write(self, rows: Iterable[Any], fields: str, name: str = "data") -> None:
        self.session._local(rows, schema_of(fields)).coalesce(1).write.parquet(f"{self.path}/{name}")

    def read(self, name: str = "data") -> list[Any]:
        return self.session.read.parquet(f"{self.path}/{name}").collect()

    def save_stage(self, stage: Any, name: str) -> None:
        if not isinstance(stage, MLWritable):
            raise ValueError(f"The stage {stage} cannot be saved. Let its class derive from DefaultParamsWritable.")
        stage.write().session(self.session).save(f"{self.path}/{name}")

    def load_stage(self, name: str) -> Any:
        return DefaultParamsReader.loadParamsInstance(f"{self.path}/{name}", self.session)


class _Writer(MLWriter):
    def __init__(self, stage: Saved) -> None:
        super().__init__()
        self._stage = stage

    def saveImpl(self, path: str) -> None:
        self._stage._save(Folder(self.sparkSession, path, self.optionMap))


class _Reader(MLReader):
    def __init__(self, cls: type[Saved]) -> None:
        self._class = cls

    def load(self, path: str) -> Any:
        return self._class._load(Folder(self.sparkSession, path, {}))


class Saved(Declared, MLWritable, MLReadable):
    _nested: ClassVar[tuple[str, ...]] = ()  # params that are not JSON, and that `_save_data` writes

    def write(self) -> MLWriter:
        return _Writer(self)

    @classmethod
    def read(cls) -> MLReader:
        return _Reader(cls)

    @classmethod
    def _jvm_name(cls) -> str:
        own = next(base for base in cls.__mro__ if base.__module__.startswith(f"{__package__}."))
        return f"{JVM_PACKAGE}.{own.__module__.split('.')[2]}.{own.__name__}"

    def _save_data(self, folder: Folder) -> dict[str, Any] | None:
        """Gives what to add to the metadata."""
        return None

    def _load_data(self, folder: Folder, metadata: dict[str, Any]) -> None:
        pass

    def _save(self, folder: Folder) -> None:
        values, defaults = (
            {p.name: to_json(own[p]) for p in own if own[p] is not None and p.name not in self._nested}
            for own in (self._paramMap, self._defaultParamMap)
        )
        metadata, added = metadata_of(self, self._jvm_name(), values, defaults), self._save_data(folder) or {}
        values |= added.pop("paramMap", {})
        write_json(metadata | added, f"{folder.path}/metadata", folder.session)

    @classmethod
    def _load(cls, folder: Folder) -> Self:
        metadata = DefaultParamsReader.loadMetadata(folder.path, folder.session)
        if metadata["class"].rpartition(".")[2] != cls._jvm_name().rpartition(".")[2]:
            raise IllegalArgumentException(f"{folder.path} holds a {metadata['class']}, not a {cls.__name__}.")
        stage = cls()._resetUid(metadata["uid"])
        for key, put in (("defaultParamMap", stage._setDefault), ("paramMap", stage._set)):
            given = metadata.get(key, {})
            put(
                **{
                    name: from_json(given[name], name)
                    for name in given
                    if stage.hasParam(name) and name not in cls._nested
                }
            )
        stage._load_data(folder, metadata)
        return stage


class OwnTransformer(Saved, Transformer):
    """`_apply` runs on a copy, so that later changes to the stage do not reach the DataFrame."""

    def _transform(self, dataset: DataFrame) -> DataFrame:
        return self.copy()._apply(dataset, self._values)

    def _apply(self, df: DataFrame, p: Values) -> DataFrame:
        raise NotImplementedError


class OwnModel(OwnTransformer, Model):
    """`_data` has the `_fields` of the row that it is saved as."""

    _fields: ClassVar[str] = ""
    _data: Any
    _summary: Any = None

    @classmethod
    def _of(cls, estimator: Declared | None, /, **data: Any) -> Self:
        model = estimator._copyValues(cls()._resetUid(estimator.uid)) if estimator else cls()
        model._data = SimpleNamespace(**data)
        return model

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_summary": None}

    def _save_data(self, folder: Folder) -> dict[str, Any] | None:
        folder.write([tuple([getattr(self._data, name) for name in schema_of(self._fields).names])], self._fields)
        return None

    def _load_data(self, folder: Folder, metadata: dict[str, Any]) -> None:
        self._data = SimpleNamespace(**folder.read()[0].asDict())

    def _facts(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in ("numClasses", "numFeatures") if hasattr(self, name)}

    def __repr__(self) -> str:
        facts = self._facts() if hasattr(self, "_data") else {}
        return ", ".join([f"{type(self).__name__}: uid={self.uid}", *map("{}={}".format, facts, facts.values())])


class Summarized(OwnModel):
    @property
    def hasSummary(self) -> bool:
        return self._summary is not None

    @property
    def summary(self) -> Any:
        if self._summary is None:
            raise RuntimeError(f"{self.uid} has no training summary: only a model that was just fitted has one.")
        return self._summary


class OwnEstimator(Saved, Estimator):
    def _fit(self, dataset: DataFrame) -> Any:
        with one_blas_thread:
            return self._train(dataset, self._values)

    def _train(self, df: DataFrame, p: Values) -> Any:
        raise NotImplementedError


def stored(name: str) -> Any:
    """A model's property that is a field of its data."""
    return property(lambda self: getattr(self._data, name))


def column_pairs(p: Values) -> list[tuple[str, str]]:
    """The inputs and outputs of a stage that takes one column or several."""
    if (p.inputCol is None) == (p.inputCols is None):
        raise IllegalArgumentException(f"{p['uid']} needs either inputCol or inputCols, and not both.")
    if p.inputCols is None:
        return [(p.inputCol, p.outputCol)]
    if len(p.inputCols) != len(p.need("outputCols")):
        raise IllegalArgumentException(f"{p['uid']} needs as many outputCols as inputCols.")
    return list(zip(p.inputCols, p.outputCols, strict=True))


def in_parallel(function: Callable[[Any], Any], items: Iterable[Any], threads: int) -> list[Any]:
    if threads == 1:
        return list(map(function, items))
    from concurrent.futures import ThreadPoolExecutor

    with ThreadPoolExecutor(threads) as pool:
        return list(pool.map(inheritable_thread_target(function), items))
