"""Aggregates of vectors."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from spark_core import datatypes as t
from spark_core._kernels.matrices import all_present
from spark_core.columnar import Batch, zip_batches
from spark_core.errors import IllegalArgumentException
from spark_core.sql import Column
from spark_core.sql import functions as F

from .algorithms.moments import Moments, Ranges, nonzero_counts
from .engine import arrays, columns
from .engine.arrays import Array

METRICS: dict[str, Callable[[Array, Array], Any]] = {
    "mean": lambda matrix, weights: Moments.of(matrix, weights).mean,
    "sum": lambda matrix, weights: weights @ matrix,
    "variance": lambda matrix, weights: Moments.of(matrix, weights).variance,
    "std": lambda matrix, weights: Moments.of(matrix, weights).std,
    "count": lambda _, weights: len(weights),
    "numNonZeros": lambda matrix, _: nonzero_counts(matrix),
    "max": lambda matrix, _: Ranges.of(matrix).high,
    "min": lambda matrix, _: Ranges.of(matrix).low,
    "normL2": lambda matrix, weights: np.sqrt(weights @ arrays.squared(matrix)),
    "normL1": lambda matrix, weights: weights @ abs(matrix),
}


class SummaryBuilder:
    def __init__(self, names: tuple[str, ...]) -> None:
        if not names or not set(names) <= METRICS.keys():
            raise IllegalArgumentException(f"The metrics are among {', '.join(METRICS)}, and not {list(names)}.")
        self._names = names

    def summary(self, featuresCol: Column, weightCol: Column | None = None) -> Column:
        """A struct of the metrics. Each group's vectors must fit in memory."""
        weight, names = F.lit(1.0) if weightCol is None else weightCol, self._names
        title, weight_title = columns.title_of(featuresCol), columns.title_of(weight)

        def summarize(lists: Batch) -> Batch:
            starts, rows = arrays.starts_of(arrays.list_lengths(lists)), arrays.list_items(lists)
            if not np.diff(starts).all():
                raise IllegalArgumentException(f"There are no vectors of {title} to summarize.")
            matrix, weights = arrays.matrix_from(rows.field(0), title, None), arrays.integers(rows.field(1))
            columns.refuse(weight_title, weights, ~(weights >= 0), "weights of 0 or more")
            groups = [(matrix[own], weights[own]) for own in map(slice, starts, starts[1:])]
            found = [np.array([METRICS[name](*own) for own in groups]) for name in names]
            return zip_batches(
                [all_present((arrays.batch_of if own.ndim == 1 else arrays.vectors_from)(own)) for own in found]
            )

        kind = t.StructType(
            [t.StructField(name, t.LONG if name == "count" else columns.VECTOR, False) for name in names]
        )
        pair = F.when(featuresCol.isNotNull() & (weight != 0), F.struct(featuresCol, weight.cast("double")))
        summary = columns.compute(summarize, kind, columns.Input(F.collect_list(pair)))
        return summary.alias(f"aggregate_metrics({title}, {weight_title})")


def _single(name: str) -> Any:
    def metric(col: Column, weightCol: Column | None = None) -> Column:
        return SummaryBuilder((name,)).summary(col, weightCol)[name].alias(f"{name}({columns.title_of(col)})")

    return staticmethod(metric)


class Summarizer:
    mean, sum, variance, std, count, numNonZeros, max, min, normL2, normL1 = map(_single, METRICS)

    @staticmethod
    def metrics(*metrics: str) -> SummaryBuilder:
        return SummaryBuilder(metrics)
