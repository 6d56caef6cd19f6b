"""Choosing params by how well their models do on rows that they were not fitted to."""

from __future__ import annotations

import json
from collections.abc import Iterator, Sequence
from itertools import product
from typing import Any, Self

import numpy as np

from spark_core.datatypes import DOUBLE
from spark_core.sql import DataFrame
from spark_core.sql import functions as F

from .base import Estimator, Model
from .engine import columns
from .param import Param, ParamMap, Params
from .param.declaring import Values
from .stages import Folder, Saved, from_json, in_parallel, to_json

__all__ = [
    "CrossValidator",
    "CrossValidatorModel",
    "ParamGridBuilder",
    "TrainValidationSplit",
    "TrainValidationSplitModel",
]


class ParamGridBuilder:
    def __init__(self) -> None:
        self._grid: dict[Param[Any], Sequence[Any]] = {}

    def addGrid(self, param: Param[Any], values: Sequence[Any]) -> Self:
        if not isinstance(param, Param):
            raise TypeError(f"A grid is over a param, such as lr.regParam, and not over a {type(param).__name__}.")
        self._grid[param] = values
        return self

    def baseOn(self, *args: Any) -> Self:
        """Fixes params, given as a dict or as pairs."""
        for param, value in args[0].items() if isinstance(args[0], dict) else args:
            self.addGrid(param, [value])
        return self

    def build(self) -> list[ParamMap]:
        choices = [list(map(param.typeConverter, values)) for param, values in self._grid.items()]
        return [dict(zip(self._grid, values, strict=True)) for values in product(*choices)]


def _stages_in(stage: Any) -> Iterator[Params]:
    yield stage
    for value in stage.extractParamMap().values():
        for inner in value if isinstance(value, list) else [value]:
            yield from _stages_in(inner) if isinstance(inner, Params) else ()


class _Tuning(Saved):
    _nested = ("estimator", "evaluator", "estimatorParamMaps")

    def _save_data(self, folder: Folder) -> dict[str, Any]:
        def entry(param: Param[Any], value: Any, number: int) -> dict[str, str]:
            if is_stage := isinstance(value, Params):
                folder.save_stage(value, value := f"epm_{param.name}{number}")
            text = json.dumps(to_json(value))
            return {"parent": param.parent, "name": param.name, "value": text, "isJson": str(not is_stage).lower()}

        p = self._values
        folder.save_stage(p.need("estimator"), "estimator")
        folder.save_stage(p.need("evaluator"), "evaluator")
        maps = [[entry(key, own[key], at) for key in own] for at, own in enumerate(p.need("estimatorParamMaps"))]
        plain = {name: own for name, own in p.items() if name in self._declared and name not in self._nested}
        return {"paramMap": plain | {"estimatorParamMaps": maps}}  # PySpark reads none of them from the defaults

    def _load_data(self, folder: Folder, metadata: dict[str, Any]) -> None:
        self._set(estimator=folder.load_stage("estimator"), evaluator=folder.load_stage("evaluator"))
        stages = {own.uid: own for own in _stages_in(self)}

        def pair(entry: dict[str, Any]) -> tuple[Param[Any], Any]:
            # PySpark writes plain values and flags for stages that are not all the JVM's.
            value = json.loads(entry["value"]) if isinstance(entry.get("isJson", ""), str) else entry["value"]
            value = (
                folder.load_stage(value) if entry.get("isJson") in ("false", False) else from_json(value, entry["name"])
            )
            return stages[entry["parent"]].getParam(entry["name"]), value

        self._set(estimatorParamMaps=[dict(map(pair, own)) for own in metadata["paramMap"]["estimatorParamMaps"]])

    def copy(self, extra: ParamMap | None = None) -> Self:
        twin = super().copy(extra)
        return twin._set(**{name: own.copy(extra) for name in self._nested[:2] if (own := twin._values.get(name))})


class _Tuner(_Tuning, Estimator):
    def _splits(self, df: DataFrame, p: Values) -> Iterator[tuple[DataFrame, DataFrame]]:
        raise NotImplementedError

    def _search(self, df: DataFrame) -> tuple[Any, Any, Any]:
        """The best model, and the scores and models of each split."""
        p, scores, models = self._values, [], []
        estimator, evaluator, maps = p.need("estimator"), p.need("evaluator"), p.need("estimatorParamMaps")
        for split in self._splits(df, p):
            training, held_out = (own.localCheckpoint() for own in split)
            fits = estimator.fitMultiple(training, maps)

            def attempt(_: int, fits: Any = fits, held_out: DataFrame = held_out) -> tuple[int, float, Any]:
                index, model = next(fits)
                return index, evaluator.evaluate(model.transform(held_out, maps[index])), p.collectSubModels and model

            results = sorted(in_parallel(attempt, range(len(maps)), p.parallelism))
            scores.append([own[1] for own in results])
            models.append([own[2] for own in results])
        best = np.argmax(np.mean(scores, axis=0) * (1 if evaluator.isLargerBetter() else -1))
        return estimator.fit(df, maps[best]), np.array(scores), models if p.collectSubModels else None


def _between(df: DataFrame, seed: int, low: float, high: float) -> tuple[DataFrame, DataFrame]:
    """The rows whose draw is outside the range, and those inside."""
    drawn = df.select("*", F.rand(seed).alias("_draw"))
    is_inside = (F.col("_draw") >= low) & (F.col("_draw") < high)
    return drawn.where(~is_inside).drop("_draw"), drawn.where(is_inside).drop("_draw")


class CrossValidator(
    _Tuner, params="estimator estimatorParamMaps evaluator numFolds=3 seed parallelism collectSubModels foldCol"
):
    def _splits(self, df: DataFrame, p: Values) -> Iterator[tuple[DataFrame, DataFrame]]:
        for fold in range(p.numFolds):
            if not p.foldCol:
                yield _between(df, p.seed, fold / p.numFolds, (fold + 1) / p.numFolds)
                continue
            is_own = columns.compute(lambda own: own, DOUBLE, columns.classes(df, p.foldCol, p.numFolds)) == fold
            if df.where(is_own).isEmpty():
                raise ValueError(f"No row has the fold {fold} in the column {p.foldCol}.")
            yield df.where(~is_own), df.where(is_own)

    def _fit(self, dataset: DataFrame) -> Any:
        best, scores, models = self._search(dataset)
        model = CrossValidatorModel(best, scores.mean(axis=0).tolist(), models, scores.std(axis=0).tolist())
        return self._copyValues(model)


class TrainValidationSplit(
    _Tuner, params="estimator estimatorParamMaps evaluator trainRatio=0.75 parallelism collectSubModels seed"
):
    def _splits(self, df: DataFrame, p: Values) -> Iterator[tuple[DataFrame, DataFrame]]:
        yield _between(df, p.seed, p.trainRatio, 1)

    def _fit(self, dataset: DataFrame) -> Any:
        best, scores, models = self._search(dataset)
        return self._copyValues(TrainValidationSplitModel(best, scores[0].tolist(), models and models[0]))


class _Tuned(_Tuning, Model):
    _figures: tuple[str, ...]
    bestModel: Any
    subModels: Any

    def _transform(self, dataset: DataFrame) -> DataFrame:
        return self.bestModel.transform(dataset)

    def _folders(self) -> Any:
        """Those of the sub-models, nested as they are."""
        p = self._values
        names = [f"subModels/fold{fold}" for fold in range(p.numFolds)] if p.numFolds else "subModels"
        return np.char.add(np.array(names)[..., None], [f"/{at}" for at in range(len(p.estimatorParamMaps))])

    def _save_data(self, folder: Folder) -> dict[str, Any]:
        folder.save_stage(self.bestModel, "bestModel")
        keeps = folder.options.get("persistsubmodels", str(self.subModels is not None)).lower() == "true"
        if keeps and self.subModels is None:
            raise ValueError("There are no sub-models to save: tuning ran without collectSubModels.")
        for model, name in zip(np.ravel(self.subModels), self._folders().ravel(), strict=True) if keeps else ():
            folder.save_stage(model, name)
        figures = {name: list(getattr(self, name)) for name in self._figures}
        return super()._save_data(folder) | figures | {"persistSubModels": keeps}

    def _load_data(self, folder: Folder, metadata: dict[str, Any]) -> None:
        super()._load_data(folder, metadata)
        vars(self).update(
            {name: metadata.get(name, []) for name in self._figures}, bestModel=folder.load_stage("bestModel")
        )
        if metadata.get("persistSubModels"):
            self.subModels = np.vectorize(folder.load_stage, [object])(self._folders()).tolist()

    def copy(self, extra: ParamMap | None = None) -> Self:
        twin = super().copy(extra)
        twin.bestModel = self.bestModel.copy(extra)
        return twin


class CrossValidatorModel(_Tuned, of=CrossValidator, without="parallelism collectSubModels"):
    _figures = ("avgMetrics", "stdMetrics")

    def __init__(self, bestModel: Any = None, avgMetrics: Any = None, subModels: Any = None, stdMetrics: Any = None):  # noqa: ANN204
        super().__init__()
        self.bestModel, self.subModels = bestModel, subModels
        self.avgMetrics, self.stdMetrics = avgMetrics or [], stdMetrics or []


class TrainValidationSplitModel(_Tuned, of=TrainValidationSplit, without="parallelism collectSubModels"):
    _figures = ("validationMetrics",)

    def __init__(self, bestModel: Any = None, validationMetrics: Any = None, subModels: Any = None) -> None:
        super().__init__()
        self.bestModel, self.validationMetrics, self.subModels = bestModel, validationMetrics or [], subModels
