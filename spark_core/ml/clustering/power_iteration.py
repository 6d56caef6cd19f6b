"""Power iteration clustering of a graph of similarities (Lin and Cohen, 2010)."""

from __future__ import annotations

import numpy as np

from spark_core.datatypes import BOOLEAN, IntegralType
from spark_core.sql import DataFrame

from ..engine import arrays, columns
from ..engine.arrays import Array, ratio
from ..engine.columns import VECTOR, Input
from ..engine.passes import Dataset, generator
from ..stages import Saved
from .centres import KMeans

__all__ = ["PowerIterationClustering"]


class PowerIterationClustering(Saved, params="k=2 maxIter=20 initMode=random|degree srcCol dstCol weightCol"):
    def assignClusters(self, dataset: DataFrame) -> DataFrame:
        p, df = self._values, dataset
        ends = {own: columns.typed(df, own, IntegralType, "whole numbers").cast("long") for own in (p.srcCol, p.dstCol)}
        inputs = [Input(ends[name], lambda batch, n=name: arrays.view(columns.not_null(n, batch))) for name in ends]  # type: ignore[misc]
        edges = Dataset.of(df, *inputs, columns.weights(df, p.weightCol)).stored()
        ids = edges.total(lambda a, b, _: np.union1d(a[a != b], b[a != b]), np.union1d)
        edges = edges.stored(
            lambda chunks, _: ((*np.searchsorted(ids, [a[a != b], b[a != b]]), w[a != b]) for a, b, w in chunks)
        )

        def spread(v: Array) -> Array:
            return edges.total(lambda a, b, w: np.bincount(a, w * v[b], len(v)) + np.bincount(b, w * v[a], len(v)))

        degrees, last = spread(np.ones(len(ids))), np.inf
        values = degrees if p.initMode == "degree" else generator(0).standard_normal(len(ids))
        values = values / abs(values).sum()
        for _ in range(p.maxIter):
            moved = ratio(spread(values), degrees)
            moved /= abs(moved).sum()
            values, change = moved, abs(moved - values).sum()
            if abs(change - last) < max(1e-5 / len(ids), 1e-8):
                break
            last = change
        standard = ratio(values - values.mean(), values.std())[:, None]
        vertices = df.select(ends[p.srcCol].alias("id")).union(df.select(ends[p.dstCol])).distinct()
        is_linked = columns.compute(lambda own: np.isin(own, ids), BOOLEAN, Input(vertices["id"], arrays.integers))
        point = columns.compute(
            lambda own: standard[np.searchsorted(ids, own)], VECTOR, Input(vertices["id"], arrays.integers)
        )
        points = vertices.where(is_linked).withColumn("features", point)
        model = KMeans(k=p.k, seed=0, predictionCol="cluster").fit(points)
        return model.transform(points).select("id", "cluster")
