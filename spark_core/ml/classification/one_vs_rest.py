"""Many classes from a binary classifier: a model for each, against all others."""

from __future__ import annotations

from typing import Any, Self

import numpy as np

from spark_core.datatypes import DOUBLE
from spark_core.sql import DataFrame

from ..attributes import attribute_of, category_count
from ..engine import columns
from ..engine.passes import Dataset
from ..param import ParamMap
from ..param.declaring import Values
from ..stages import Folder, OwnEstimator, OwnModel, Saved, in_parallel, stored

__all__ = ["OneVsRest", "OneVsRestModel"]


class _WithClassifier(Saved):
    _nested = ("classifier",)

    def _save_data(self, folder: Folder) -> dict[str, Any] | None:
        folder.save_stage(self._values.need("classifier"), "classifier")
        return None

    def _load_data(self, folder: Folder, metadata: dict[str, Any]) -> None:
        self._set(classifier=folder.load_stage("classifier"))

    def copy(self, extra: ParamMap | None = None) -> Self:
        twin = super().copy(extra)
        return twin._set(classifier=own.copy(extra)) if (own := twin._values.classifier) else twin


class OneVsRest(
    _WithClassifier,
    OwnEstimator,
    params="featuresCol labelCol predictionCol rawPredictionCol classifier weightCol parallelism",
):
    def _train(self, df: DataFrame, p: Values) -> Any:
        classifier, label = p.need("classifier"), f"{self.uid}_label"
        weight = [p.weightCol] if p.weightCol and classifier.hasParam("weightCol") else []
        rows = df.select(
            *[columns.column_of(df, own) for own in (p.labelCol, p.featuresCol, *weight)]
        ).localCheckpoint()
        count = category_count(attribute_of(df, p.labelCol))
        count = count or int(Dataset.of(rows, columns.classes(rows, p.labelCol)).total(np.max, max)) + 1
        single = classifier.copy()._set(
            labelCol=label, featuresCol=p.featuresCol, **dict.fromkeys(["weightCol"] * len(weight), p.weightCol)
        )

        def fit(own: int) -> Any:
            return single.fit(rows.withColumn(label, (columns.double(rows, p.labelCol) == own).cast("double")))

        return OneVsRestModel._of(self, models=in_parallel(fit, range(count), p.parallelism))


class OneVsRestModel(_WithClassifier, OwnModel, of=OneVsRest, without="parallelism"):
    models = stored("models")

    def _save_data(self, folder: Folder) -> dict[str, Any]:
        super()._save_data(folder)
        for number, model in enumerate(self.models):
            folder.save_stage(model, f"model_{number}")
        return {"numClasses": len(self.models), "labelMetadata": "{}"}

    def _load_data(self, folder: Folder, metadata: dict[str, Any]) -> None:
        super()._load_data(folder, metadata)
        models = [folder.load_stage(f"model_{number}") for number in range(metadata["numClasses"])]
        self._data = self._of(None, models=models)._data

    def _apply(self, df: DataFrame, p: Values) -> DataFrame:
        names = [f"{self.uid}_{number}" for number in range(len(self.models))]
        for name, model in zip(names, self.models, strict=True):
            unwanted = dict.fromkeys(filter(model.hasParam, ("predictionCol", "probabilityCol")), "")
            df = model.copy()._set(featuresCol=p.featuresCol, rawPredictionCol=name, **unwanted).transform(df)
        scores = [columns.vectors(df, name) for name in names]
        raw = columns.compute(lambda *each: np.column_stack([own[:, 1] for own in each]), columns.VECTOR, *scores)
        best = columns.compute(lambda *each: np.argmax([own[:, 1] for own in each], axis=0) * 1.0, DOUBLE, *scores)
        return columns.append(df, (p.rawPredictionCol, raw, None), (p.predictionCol, best, None)).drop(*names)
