"""Stages one after the other."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, Self

from spark_core.sql import DataFrame

from .base import Estimator, Model, Transformer
from .param import ParamMap
from .stages import Folder, Saved
from .util import JVM_PACKAGE

__all__ = ["Estimator", "Model", "Pipeline", "PipelineModel", "Transformer"]


def is_built_in(stage: Any) -> bool:
    """Whether the JVM could load it."""
    inner = stage._inner_stages() if isinstance(stage, _Staged) else ()
    return isinstance(stage, Saved) and all(map(is_built_in, inner))


def _folder_names(uids: Sequence[str]) -> list[str]:
    return [f"stages/{number:0{len(str(len(uids)))}}_{uid}" for number, uid in enumerate(uids)]


class _Staged(Saved):
    _nested = ("stages",)

    def _inner_stages(self) -> list[Any]:
        raise NotImplementedError

    @classmethod
    def _jvm_name(cls) -> str:
        return f"{JVM_PACKAGE}.{super()._jvm_name().rpartition('.')[2]}"

    def _save_data(self, folder: Folder) -> dict[str, Any]:
        uids = [stage.uid for stage in self._inner_stages()]
        for stage, name in zip(self._inner_stages(), _folder_names(uids), strict=True):
            folder.save_stage(stage, name)
        if is_built_in(self):
            return {"paramMap": {"stageUids": uids}}
        name = self._jvm_name().replace(JVM_PACKAGE, "pyspark.ml.pipeline")
        return {"class": name, "paramMap": {"stageUids": uids, "language": "Python"}}

    def _load_data(self, folder: Folder, metadata: dict[str, Any]) -> None:
        self._put_stages(list(map(folder.load_stage, _folder_names(metadata["paramMap"]["stageUids"]))))

    def _put_stages(self, stages: list[Any]) -> None:
        raise NotImplementedError

    def copy(self, extra: ParamMap | None = None) -> Self:
        twin = super().copy(extra)
        twin._put_stages([stage.copy(extra) for stage in twin._inner_stages()])
        return twin


class Pipeline(_Staged, Estimator, params="stages"):
    def _inner_stages(self) -> list[Any]:
        return list(self._values.need("stages"))

    def _put_stages(self, stages: list[Any]) -> None:
        self._set(stages=stages)

    def _fit(self, dataset: DataFrame) -> PipelineModel:
        stages = self._inner_stages()
        if strangers := [own for own in stages if not isinstance(own, Estimator | Transformer)]:
            raise TypeError(f"A stage is an Estimator or a Transformer, not a {type(strangers[0]).__name__}.")
        applied = 0
        for number, stage in enumerate(stages):
            if isinstance(stage, Estimator):
                dataset = PipelineModel(stages[applied:number]).transform(dataset)
                stages[number], applied = stage.fit(dataset), number
        return PipelineModel(stages)


class PipelineModel(_Staged, Model):
    def __init__(self, stages: Sequence[Any] = ()) -> None:
        super().__init__()
        self.stages = list(stages)

    def _inner_stages(self) -> list[Any]:
        return self.stages

    def _put_stages(self, stages: list[Any]) -> None:
        self.stages = stages

    def _transform(self, dataset: DataFrame) -> DataFrame:
        for stage in self.stages:
            dataset = stage.transform(dataset)
        return dataset
