"""How good predictions are. Each class takes columns of a DataFrame, and keeps only their totals."""

from __future__ import annotations

from functools import cached_property
from math import sqrt
from typing import Any

import numpy as np

from spark_core.datatypes import DOUBLE, ArrayType
from spark_core.errors import IllegalArgumentException
from spark_core.sql import Column, DataFrame
from spark_core.sql import functions as F

from ..engine import arrays, columns
from ..engine.arrays import Array, ratio
from ..engine.columns import Input
from ..engine.passes import Chunks, Dataset
from .moments import Moments
from .significance import merge_tallies, tallied


def _share(top: float, bottom: float) -> float:
    return float(top / bottom) if bottom else 0.0


def f_measure(precision: Array, recall: Array, beta: float = 1.0) -> Array:
    return ratio((1 + beta**2) * precision * recall, beta**2 * precision + recall)


class Curves:
    """A point for each distinct score, from the highest down, or for about `bins` runs of them."""

    def __init__(self, df: DataFrame, score: Column, label: str, weight: str | None, bins: int) -> None:
        inputs = columns.numbers(df, label), columns.weights(df, weight)
        signed = columns.compute(lambda labels, weights: np.where(labels > 0.5, weights, -weights), DOUBLE, *inputs)
        rows = df.select(score.alias("score"), signed.alias("signed"))
        rows = rows.localCheckpoint()  # or the batches that grouping holds would keep their features alive
        sums = [F.sum(F.greatest(F.col("signed") * sign, F.lit(0.0))).alias(f"by{sign}") for sign in (1, -1)]
        ordered = rows.groupBy("score").agg(*sums).orderBy(F.desc("score")).localCheckpoint()
        run = max(1, ordered.count() // bins) if bins else 1

        def points(chunks: Chunks) -> Array:
            found, seen = [np.zeros((4, 0))], 0
            for scores, *counts in chunks:
                runs, seen = (seen + np.arange(len(scores))) // run, seen + len(scores)
                found.append(_runs(np.array([runs, scores, *counts])))
            return _runs(np.concatenate(found, axis=1))[1:]

        reads = [Input(F.col(name), columns.with_nans) for name in ordered.columns]
        self.thresholds, *counts = np.concatenate(Dataset.of(ordered, *reads).each_task(points), axis=1)
        if not len(self.thresholds):
            raise IllegalArgumentException("There are no rows to work on: the DataFrame is empty.")
        true, false = np.cumsum(counts, axis=1)
        self.precision = np.where(true + false, ratio(true, true + false), 1)
        self.recall, fallout = ratio(true, true[-1]), ratio(false, false[-1])
        self.roc = np.r_[0, fallout, 1], np.r_[0, self.recall, 1]
        self.pr = np.r_[0, self.recall], np.r_[self.precision[0], self.precision]
        self.areaUnderROC, self.areaUnderPR = (float(np.diff(x) @ (y[1:] + y[:-1]) / 2) for x, y in (self.roc, self.pr))


def _runs(rows: Array) -> Array:
    """Of (run, score, positives, negatives): each run's last score, and its sums."""
    if not rows.size:
        return rows
    firsts = np.flatnonzero(np.diff(rows[0], prepend=-1))
    return np.concatenate([rows[:2, np.append(firsts[1:], 0) - 1], np.add.reduceat(rows[2:], firsts, axis=1)])


class Confusion:
    """The arrays have an entry for each label that occurs."""

    def __init__(self, df: DataFrame, prediction: str, label: str, weight: str | None) -> None:
        inputs = columns.numbers(df, label), columns.numbers(df, prediction), columns.weights(df, weight)
        keys, weights = Dataset.of(df, *inputs).total(
            lambda a, b, w: tallied(np.column_stack([a, b]), w), merge_tallies
        )
        self.labels, rows = np.unique(keys[:, 0], return_inverse=True)
        is_known = np.isin(keys[:, 1], self.labels)
        self._cells = rows[is_known], np.searchsorted(self.labels, keys[is_known, 1]), weights[is_known]
        self.counts, hits = np.bincount(rows, weights), np.bincount(rows, weights * (keys[:, 0] == keys[:, 1]))
        predicted, total = np.bincount(*self._cells[1:], len(self.labels)), self.counts.sum()
        self.accuracy = _share(hits.sum(), total)
        self._rates = {"precision": ratio(hits, predicted), "recall": ratio(hits, self.counts)}
        with np.errstate(invalid="ignore"):
            self._rates["falsepositiverate"] = (predicted - hits) / (total - self.counts)
        self._rates["truepositiverate"] = self._rates["recall"]

    def matrix(self) -> Array:
        table = np.zeros((len(self.labels),) * 2)
        table[self._cells[:2]] = self._cells[2]
        return table

    def by_label(self, rate: str, beta: float = 1.0) -> Array:
        if rate.lower() == "fmeasure":
            return f_measure(self._rates["precision"], self._rates["recall"], beta)
        return self._rates[rate.lower()]

    def of_label(self, rate: str, label: float, beta: float = 1.0) -> float:
        if label not in self.labels:
            raise IllegalArgumentException(f"No row has the label {label}.")
        return float(self.by_label(rate, beta)[self.labels == label][0])

    def weighted(self, rate: str, beta: float = 1.0) -> float:
        return _share(self.by_label(rate, beta) @ self.counts, self.counts.sum())


def log_loss(df: DataFrame, probability: str, label: str, weight: str | None, eps: float) -> float:
    def losses(shares: Array, labels: Array, weights: Array) -> tuple[float, float]:
        columns.refuse(label, labels, labels >= shares.shape[1], f"classes below {shares.shape[1]}")
        own = arrays.dense(shares)[np.arange(len(labels)), labels.astype(int)]
        return -weights @ np.log(np.clip(own, eps, 1 - eps)), weights.sum()

    inputs = columns.vectors(df, probability), columns.classes(df, label), columns.weights(df, weight)
    return _share(*Dataset.of(df, *inputs).total(losses))


class Errors:
    def __init__(self, df: DataFrame, prediction: str, label: str, weight: str | None, through_origin: bool) -> None:
        def moments(predicted: Array, labels: Array, weights: Array) -> Moments:
            return Moments.of(np.array([labels, abs(labels - predicted), predicted]).T, weights)

        inputs = [columns.numbers(df, name, lambda own: np.ones(len(own), bool)) for name in (prediction, label)]
        found = Dataset.of(df, *inputs, columns.weights(df, weight)).total(moments)
        (mean, self.mae, predicted), variances = found.mean.tolist(), (found.spread / found.weight).tolist()
        self.rows, self.weight, self.mse = found.rows, float(found.weight), variances[1] + self.mae**2
        self.rmse, self.var = sqrt(self.mse), variances[2] + (predicted - mean) ** 2
        with np.errstate(all="ignore"):
            # With weights, Spark's total is not quite the sum of squares.
            spread = variances[0] + mean**2 if through_origin else found.variance[0] * (1 - 1 / found.weight)
            self.r2 = float(1 - np.divide(self.mse, spread))


def _as_lists(df: DataFrame, prediction: str, label: str) -> DataFrame:
    lists = [columns.typed(df, name, ArrayType, "arrays") for name in (prediction, label)]
    checked = [
        F.when(own.isNull(), F.raise_error(f"The column {name} has a null.")).otherwise(own)
        for own, name in zip(lists, (prediction, label), strict=True)
    ]
    return df.select(*checked).toDF("p", "l")


class LabelSets:
    def __init__(self, df: DataFrame, prediction: str, label: str) -> None:
        self._rows = _as_lists(df, prediction, label)

    @cached_property
    def totals(self) -> dict[str, float]:
        sizes = "size(p) AS p", "size(l) AS l", "size(array_intersect(p, l)) AS hits", "p = l AS same"
        totals = self._rows.selectExpr(*sizes).selectExpr(
            "avg(int(same)) AS subsetAccuracy", "avg(coalesce(try_divide(hits, p + l - hits), 'NaN')) AS accuracy",
            "avg(p + l - 2 * hits) AS hammingLoss", "avg(coalesce(try_divide(hits, p), 0)) AS precision",
            "avg(coalesce(try_divide(hits, l), 'NaN')) AS recall",
            "avg(coalesce(try_divide(2 * hits, p + l), 'NaN')) AS f1Measure",
            "try_divide(sum(hits), sum(p)) AS microPrecision", "try_divide(sum(hits), sum(l)) AS microRecall",
            "try_divide(2 * sum(hits), sum(p + l)) AS microF1Measure",
        )  # fmt: skip
        found = {name: np.nan if own is None else own for name, own in totals.collect()[0].asDict().items()}
        return found | {"hammingLoss": _share(found["hammingLoss"], len(self.labels))}

    @cached_property
    def labels(self) -> list[float]:
        return sorted(row[0] for row in self._rows.select(F.explode("l")).distinct().collect())

    def of_label(self, rate: str, label: float) -> float:
        predicted, true = (F.array_contains(own, label) for own in "pl")
        hits, *counts = self._rows.agg(*map(F.count_if, (predicted & true, predicted, true))).collect()[0]
        precision, recall = (_share(hits, own) for own in counts)
        return {"precision": precision, "recall": recall}.get(rate, float(f_measure(precision, recall)))


def ranking_metric(df: DataFrame, prediction: str, label: str, name: str, k: int) -> float:
    if k <= 0:
        raise IllegalArgumentException(f"The rank k must be above 0, and is {k}.")

    def total(found: Any, wanted: Array) -> tuple[float, int]:
        starts = arrays.starts_of(arrays.list_lengths(found))
        hits, rows = arrays.view(arrays.list_items(found)).astype(float), arrays.owners(starts)
        ranks, seen = np.arange(len(hits)) - starts[rows] + 1, np.r_[0, np.cumsum(hits)]
        divisor = wanted
        if name != "meanAveragePrecision":
            hits = hits * (ranks <= k)
            divisor = {"precisionAtK": k, "recallAtK": wanted}.get(name, np.minimum(wanted, k))
        if name.startswith("mean"):
            hits *= (seen[1:] - seen[starts[rows]]) / ranks
        elif name == "ndcgAtK":
            hits /= np.log(ranks + 1)
            divisor = np.r_[0, np.cumsum(1 / np.log(np.arange(divisor.max()) + 2))][divisor]
        return ratio(np.bincount(rows, hits, len(wanted)), divisor).sum(), len(wanted)

    inputs = (
        Input(F.expr("transform(p, x -> array_contains(l, x))")),
        Input(F.size(F.array_distinct("l")), arrays.integers),
    )
    return _share(*Dataset.of(_as_lists(df, prediction, label), *inputs).total(total))


def silhouette(df: DataFrame, features: str, prediction: str, weight: str | None, is_cosine: bool) -> float:
    inputs = columns.finite_vectors(df, features), columns.numbers(df, prediction), columns.weights(df, weight)
    data = Dataset.of(df, *inputs).stored()
    names = data.total(lambda _, clusters, __: np.unique(clusters), np.union1d)
    if len(names) < 2:
        raise IllegalArgumentException("A silhouette needs more than one cluster.")

    def prepared(matrix: Array, clusters: Array) -> tuple[Array, Array, Array]:
        """Between unit vectors, the squared distance is twice the cosine's."""
        matrix = arrays.unit_rows(matrix, features) if is_cosine else matrix
        return matrix, arrays.squared_norms(matrix), np.searchsorted(names, clusters)

    def sums(matrix: Array, clusters: Array, weights: Array) -> tuple[Array, ...]:
        matrix, norms, own = prepared(matrix, clusters)
        totals = [np.bincount(own, each, len(names)) for each in (weights, weights * norms)]
        return *totals, arrays.sums_by_group(matrix, weights, own, len(names))

    sizes, squares, centres = data.total(sums)

    def score(matrix: Array, clusters: Array, weights: Array) -> float:
        matrix, norms, own = prepared(matrix, clusters)
        distances, places = norms[:, None] + (squares - 2 * (matrix @ centres.T)) / sizes, (np.arange(len(own)), own)
        inside = ratio(distances[places] * sizes[own], sizes[own] - weights)
        distances[places] = np.inf
        outside = distances.min(axis=1)
        return (weights * (sizes[own] != weights)) @ ratio(outside - inside, np.maximum(inside, outside))

    return _share(data.total(score), sizes.sum())
