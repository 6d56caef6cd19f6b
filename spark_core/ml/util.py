"""Saving and loading, in Spark's layout: a folder with one line of JSON in `metadata`, and Parquet in `data`."""

from __future__ import annotations

import json
import os
import shutil
import time
from collections.abc import Sequence
from importlib import import_module
from types import GenericAlias
from typing import Any, Self

from spark_core.errors import IllegalArgumentException, OutputExists
from spark_core.sources.paths import local_path
from spark_core.sources.places import is_remote
from spark_core.sql import SparkSession
from spark_core.version import __version__

from .param import Identifiable, Params

__all__ = [
    "DefaultParamsReadable", "DefaultParamsReader", "DefaultParamsWritable", "DefaultParamsWriter", "Identifiable",
    "MLReadable", "MLReader", "MLWritable", "MLWriter",
]  # fmt: skip
JVM_PACKAGE = "org.apache.spark.ml"


def active_session(given: Any = None) -> SparkSession:
    if isinstance(given, SparkSession):
        return given
    return SparkSession.getActiveSession() or SparkSession.builder.getOrCreate()


def write_json(value: Any, path: str, session: Any) -> None:
    active_session(session)._local([(json.dumps(value, separators=(",", ":")),)], "value string").write.text(path)


class BaseReadWrite:
    __class_getitem__ = classmethod(GenericAlias)  # type: ignore[var-annotated]
    _sparkSession: SparkSession | None = None

    def session(self, sparkSession: SparkSession) -> Self:
        self._sparkSession = sparkSession
        return self

    @property
    def sparkSession(self) -> SparkSession:
        return active_session(self._sparkSession)

    @property
    def sc(self) -> Any:
        return self.sparkSession.sparkContext


class MLWriter(BaseReadWrite):
    def __init__(self) -> None:
        self.shouldOverwrite = False
        self.optionMap: dict[str, str] = {}

    def overwrite(self) -> Self:
        self.shouldOverwrite = True
        return self

    def option(self, key: str, value: Any) -> Self:
        self.optionMap[key.lower()] = str(value)
        return self

    def format(self, source: str) -> Self:
        if source != "internal":
            raise NotImplementedError(f"Saving a model in the format {source} is not built.")
        return self

    def saveImpl(self, path: str) -> None:
        raise NotImplementedError(f"{type(self).__name__} must define saveImpl(path).")

    def save(self, path: str) -> None:
        """On a local disk, what is overwritten stays until the new model is whole."""
        if is_remote(path):
            nothing = self.sparkSession._local([], "value string")
            nothing.write.mode("overwrite" if self.shouldOverwrite else "error").text(path)
            return self.saveImpl(path)
        path = os.path.realpath(local_path(path))
        if os.path.exists(path) and not self.shouldOverwrite:
            raise OutputExists(f"The path {path} already exists. write().overwrite().save(path) replaces it.")
        scratch = f"{path}.saving-{os.urandom(4).hex()}"
        try:
            self.saveImpl(os.path.join(scratch, "new"))
            if os.path.exists(path):
                os.rename(path, os.path.join(scratch, "old"))
            return os.rename(os.path.join(scratch, "new"), path)
        finally:
            shutil.rmtree(scratch, ignore_errors=True)


class MLReader(BaseReadWrite):
    def load(self, path: str) -> Any:
        raise NotImplementedError(f"{type(self).__name__} must define load(path).")


class MLWritable:
    def write(self) -> MLWriter:
        raise NotImplementedError(f"{type(self).__name__} must define write().")

    def save(self, path: str) -> None:
        self.write().save(path)


class MLReadable:
    __class_getitem__ = classmethod(GenericAlias)  # type: ignore[var-annotated]

    @classmethod
    def read(cls) -> MLReader:
        raise NotImplementedError(f"{cls.__name__} must define read().")

    @classmethod
    def load(cls, path: str) -> Any:
        return cls.read().load(path)


def metadata_of(instance: Params, class_name: str, values: dict[str, Any], defaults: dict[str, Any]) -> dict[str, Any]:
    return {
        "class": class_name, "timestamp": round(time.time() * 1000), "sparkVersion": __version__, "uid": instance.uid,
        "paramMap": values, "defaultParamMap": defaults,
    }  # fmt: skip


class DefaultParamsWriter(MLWriter):
    """For a stage whose params are all that it has, and are JSON."""

    def __init__(self, instance: Any) -> None:
        super().__init__()
        self.instance = instance

    def saveImpl(self, path: str) -> None:
        self.saveMetadata(self.instance, path, self.sparkSession)

    @staticmethod
    def saveMetadata(
        instance: Params, path: str, sc: Any, extraMetadata: dict[str, Any] | None = None,
        paramMap: dict[str, Any] | None = None,
    ) -> None:  # fmt: skip
        values, defaults = ({p.name: own[p] for p in own} for own in (instance._paramMap, instance._defaultParamMap))
        name = f"{type(instance).__module__}.{type(instance).__name__}"
        metadata = metadata_of(instance, name, values if paramMap is None else paramMap, defaults)
        write_json(metadata | (extraMetadata or {}), f"{path}/metadata", sc)


def class_named(name: str) -> Any:
    module, _, own = name.rpartition(".")
    for package in (JVM_PACKAGE, "pyspark.ml"):
        if module == package or module.startswith(f"{package}."):
            module = __package__ + module.removeprefix(package)
    found = getattr(import_module(module), own, None)
    if not (isinstance(found, type) and issubclass(found, Params)):
        raise IllegalArgumentException(f"What was saved is a {name}, and there is no such stage here.")
    return found


class DefaultParamsReader(MLReader):
    def __init__(self, cls: Any) -> None:
        self.cls = cls

    def load(self, path: str) -> Any:
        metadata = self.loadMetadata(path, self.sparkSession)
        instance = class_named(metadata["class"])()._resetUid(metadata["uid"])
        self.getAndSetParams(instance, metadata)
        return instance

    @staticmethod
    def loadMetadata(path: str, sc: Any, expectedClassName: str = "") -> dict[str, Any]:
        lines = active_session(sc).read.text(f"{path}/metadata").collect()
        try:
            metadata = json.loads("".join(line[0] for line in lines))
            name = metadata["class"]
        except (ValueError, KeyError, TypeError) as error:
            raise IllegalArgumentException(f"{path}/metadata is not that of a saved stage: {error!r}.") from None
        if expectedClassName not in ("", name):
            raise IllegalArgumentException(f"{path} holds a {name}, not a {expectedClassName}.")
        return metadata

    @staticmethod
    def getAndSetParams(instance: Params, metadata: dict[str, Any], skipParams: Sequence[str] | None = None) -> None:
        instance._set(**{name: own for name, own in metadata["paramMap"].items() if name not in (skipParams or ())})
        instance._setDefault(**metadata.get("defaultParamMap", {}))

    @staticmethod
    def loadParamsInstance(path: str, sc: Any) -> Any:
        return class_named(DefaultParamsReader.loadMetadata(path, sc)["class"]).load(path)


class DefaultParamsWritable(MLWritable):
    def write(self) -> MLWriter:
        return DefaultParamsWriter(self)


class DefaultParamsReadable(MLReadable):
    @classmethod
    def read(cls) -> MLReader:
        return DefaultParamsReader(cls)
