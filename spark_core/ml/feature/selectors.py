"""Stages that keep some of a vector's entries."""

from __future__ import annotations

from typing import Any

import numpy as np

from spark_core.errors import IllegalArgumentException
from spark_core.sql import DataFrame

from ..algorithms import significance
from ..algorithms.moments import Moments
from ..attributes import attributes_of, group, sized
from ..engine import columns
from ..engine.arrays import Array, is_dense
from ..engine.passes import Dataset
from ..param.declaring import Values
from ..stages import OwnEstimator, OwnModel, OwnTransformer, stored

__all__ = [
    "ChiSqSelector", "ChiSqSelectorModel", "UnivariateFeatureSelector", "UnivariateFeatureSelectorModel",
    "VarianceThresholdSelector", "VarianceThresholdSelectorModel", "VectorSlicer",
]  # fmt: skip
_MODES = "numTopFeatures|percentile|fpr|fdr|fwe"


def _sliced(df: DataFrame, name: str, output: str, indices: list[int]) -> DataFrame:
    def pick(matrix: Array) -> Array:
        if max(indices, default=-1) >= matrix.shape[1]:
            raise IllegalArgumentException(f"The vectors of {name} have no feature {max(indices)}.")
        return matrix[:, indices] if is_dense(matrix) else matrix[:, indices].sorted_indices()

    known = attributes_of(df, name) or []
    attributes = group([known[at] for at in indices]) if len(known) > max(indices, default=0) else sized(len(indices))
    return columns.append(df, (output, columns.map_vectors(df, name, pick), attributes))


class VectorSlicer(OwnTransformer, params="inputCol outputCol indices=[] names=[]"):
    def _apply(self, df: DataFrame, p: Values) -> DataFrame:
        known = {own.get("name"): at for at, own in enumerate(attributes_of(df, p.need("inputCol")) or ())}
        if missing := [name for name in p.names if name not in known]:
            raise IllegalArgumentException(f"The column {p.inputCol} has no feature named {missing[0]}.")
        indices = p.indices + [known[name] for name in p.names]
        if not indices or min(indices) < 0 or len(set(indices)) < len(indices):
            raise IllegalArgumentException(f"{self.uid} needs one or more distinct features, and has {indices}.")
        return _sliced(df, p.inputCol, p.outputCol, indices)


class _Selection(OwnModel):
    _fields = "selectedFeatures array<int>"
    selectedFeatures = stored("selectedFeatures")

    def _facts(self) -> dict[str, Any]:
        return {"numSelectedFeatures": len(self.selectedFeatures)}

    def _apply(self, df: DataFrame, p: Values) -> DataFrame:
        return _sliced(df, p.featuresCol, p.outputCol, sorted(self.selectedFeatures))


def _chosen(p_values: Array, mode: str, threshold: float) -> list[int]:
    order, size = np.argsort(p_values, kind="stable"), len(p_values)
    if mode == "fdr":
        count = np.flatnonzero(p_values[order] <= threshold * np.arange(1, size + 1) / size).max(initial=-1) + 1
    elif mode in ("fpr", "fwe"):
        count = (p_values < (threshold if mode == "fpr" else threshold / size)).sum()
    else:
        count = int(threshold * size if mode == "percentile" else threshold)
    return sorted(order[:count].tolist())


class ChiSqSelector(
    OwnEstimator, params=f"numTopFeatures featuresCol outputCol labelCol selectorType={_MODES} percentile fpr fdr fwe"
):
    def _train(self, df: DataFrame, p: Values) -> Any:
        p_values = significance.chi_square(df, p.featuresCol, p.labelCol)[0]
        return ChiSqSelectorModel._of(self, selectedFeatures=_chosen(p_values, p.selectorType, p[p.selectorType]))


class ChiSqSelectorModel(_Selection, of=ChiSqSelector):
    pass


class UnivariateFeatureSelector(
    OwnEstimator,
    params=f"""featuresCol outputCol labelCol selectionMode={_MODES} / featureType=|categorical|continuous
    labelType=|categorical|continuous selectionThreshold""",
):
    def _train(self, df: DataFrame, p: Values) -> Any:
        test = {
            ("categorical", "categorical"): significance.chi_square,
            ("continuous", "categorical"): significance.anova,
            ("continuous", "continuous"): significance.f_regression,
        }.get((p.need("featureType"), p.need("labelType")))
        if test is None:
            raise IllegalArgumentException("There is no test of categorical features against a continuous label.")
        threshold = p.get("selectionThreshold", {"numTopFeatures": 50, "percentile": 0.1}.get(p.selectionMode, 0.05))
        chosen = _chosen(test(df, p.featuresCol, p.labelCol)[0], p.selectionMode, threshold)
        return UnivariateFeatureSelectorModel._of(self, selectedFeatures=chosen)


class UnivariateFeatureSelectorModel(_Selection, of=UnivariateFeatureSelector):
    pass


class VarianceThresholdSelector(OwnEstimator, params="featuresCol outputCol varianceThreshold=0.0"):
    def _train(self, df: DataFrame, p: Values) -> Any:
        data = Dataset.of(df, columns.vectors(df, p.featuresCol, columns.first_size(df, p.featuresCol)))
        chosen = np.flatnonzero(data.total(Moments.of).variance > p.varianceThreshold)
        return VarianceThresholdSelectorModel._of(self, selectedFeatures=chosen.tolist())


class VarianceThresholdSelectorModel(_Selection, of=VarianceThresholdSelector):
    pass
