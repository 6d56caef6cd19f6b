"""K-means, and bisecting k-means."""

from __future__ import annotations

from functools import cached_property
from typing import Any

import numpy as np

from spark_core.datatypes import INTEGER
from spark_core.sql import DataFrame

from ..algorithms import kmeans
from ..engine import arrays, columns
from ..engine.arrays import Array, ratio
from ..engine.passes import Dataset, generator
from ..linalg import DenseVector, legacy
from ..param.declaring import Values
from ..predictors import Summary, VectorModel
from ..stages import Folder, OwnEstimator, Summarized
from ..util import DefaultParamsReader, write_json

__all__ = [
    "BisectingKMeans",
    "BisectingKMeansModel",
    "BisectingKMeansSummary",
    "KMeans",
    "KMeansModel",
    "KMeansSummary",
]


def points_of(df: DataFrame, p: Values) -> Dataset:
    size = columns.first_size(df, p.featuresCol)

    def convert(matrix: Array, weights: Array) -> tuple[Array, ...]:
        if matrix.shape[1] != size:
            raise arrays.wrong_size(p.featuresCol, matrix.shape[1], size)
        points = arrays.unit_rows(matrix, p.featuresCol) if p.distanceMeasure == "cosine" else matrix
        return points, arrays.squared_norms(points), weights

    return Dataset.of(df, columns.finite_vectors(df, p.featuresCol), columns.weights(df, p.weightCol)).numbered(convert)


class ClusteringSummary(Summary):
    def __init__(self, model: Any, df: DataFrame, **figures: Any) -> None:
        super().__init__(model, df)
        vars(self).update(figures, k=self._p.k)

    @property
    def cluster(self) -> DataFrame:
        return self.predictions.select(self._p.predictionCol)

    @cached_property
    def clusterSizes(self) -> list[int]:
        sizes = dict[int, int](self.cluster.groupBy(self._p.predictionCol).count().collect())
        return [sizes.get(own, 0) for own in range(self._p.k)]


class KMeansSummary(ClusteringSummary):
    pass


class BisectingKMeansSummary(ClusteringSummary):
    pass


class _Centres(VectorModel, Summarized):
    numFeatures = property(lambda self: self._data.centres.shape[1])

    def clusterCenters(self) -> list[Array]:
        return list(self._data.centres.copy())

    def _assign(self, matrix: Array) -> Array:
        return kmeans.nearest(matrix, self._data.centres)[0]

    def _prepared(self, matrix: Array, p: Values) -> Array:
        return arrays.unit_rows(matrix, p.featuresCol) if p.distanceMeasure == "cosine" else matrix

    def predict(self, value: Any) -> int:
        return int(self._assign(self._prepared(self._row(value), self._values))[0])

    def _facts(self) -> dict[str, Any]:
        return {"k": len(self._data.centres), "distanceMeasure": self._values.distanceMeasure} | super()._facts()

    def _apply(self, df: DataFrame, p: Values) -> DataFrame:
        clusters = columns.compute(lambda own: self._assign(self._prepared(own, p)), INTEGER, self._features(df, p))
        return columns.append(df, (p.predictionCol, clusters, {"type": "nominal", "num_vals": len(self._data.centres)}))

    def _cost(self, df: DataFrame) -> float:
        p, centres = self._values, self._data.centres

        def cost(matrix: Array) -> float:
            groups = self._assign(points := self._prepared(matrix, p))
            sizes, sums = kmeans.cluster_sums(points, np.ones(len(groups)), groups, len(centres))
            return (
                arrays.squared_norms(points).sum() - 2 * np.vdot(sums, centres) + sizes @ arrays.squared_norms(centres)
            )

        return float(Dataset.of(df, self._features(df, p)).total(cost)) / (1 + (p.distanceMeasure == "cosine"))


class KMeans(
    OwnEstimator,
    params="""featuresCol predictionCol k=2 initMode=k-means|||random initSteps=2 tol=0.0001 maxIter=20 seed
    distanceMeasure=euclidean|cosine weightCol solver=auto|row|block maxBlockSizeInMB / intermediateStorageLevel""",
):
    def _train(self, df: DataFrame, p: Values, start: Array = None) -> Any:
        data = points_of(df, p)
        start = (
            kmeans.first_centres(data, p.k, p.initSteps * (p.initMode != "random"), p.seed) if start is None else start
        )
        centres, cost, rounds = kmeans.lloyd(data, start, p.maxIter, p.tol, p.distanceMeasure == "cosine")
        model = KMeansModel._of(self, centres=centres)
        model._summary = KMeansSummary(model, df, trainingCost=cost, numIter=rounds)
        return model


class KMeansModel(_Centres, of=KMeans):
    def _save_data(self, folder: Folder) -> None:
        folder.write(enumerate(map(DenseVector, self._data.centres)), "clusterIdx int; clusterCenter vector")

    def _load_data(self, folder: Folder, metadata: dict[str, Any]) -> None:
        self._data = self._of(None, centres=np.array([row[1].toArray() for row in sorted(folder.read())]))._data


def _descend(points: Array, centres: Array, children: Array) -> Array:
    """From the root to the nearer child, again and again. A leaf is both of its own children."""
    scores = arrays.squared_norms(centres) - 2 * (points @ centres.T)
    rows, nodes = np.arange(len(scores)), np.zeros(len(scores), int)
    while (children[nodes, 0] != nodes).any():
        left, right = children[nodes].T
        nodes = np.where(scores[rows, right] < scores[rows, left], right, left)
    return nodes


class BisectingKMeans(
    OwnEstimator,
    params="""featuresCol predictionCol maxIter=20 seed k=4 minDivisibleClusterSize=1.0 distanceMeasure=euclidean|cosine
    weightCol""",
):
    def _train(self, df: DataFrame, p: Values) -> Any:
        data, draws, is_cosine = points_of(df, p), generator(p.seed), p.distanceMeasure == "cosine"

        def measure(centres: Array, children: Array) -> tuple[Array, Array, Array]:
            """The rows, new centre and cost of each leaf."""

            def of_chunk(_: Any, points: Array, norms: Array, weights: Array) -> tuple[Array, ...]:
                nodes, count = _descend(points, centres, children), len(centres)
                totals = np.bincount(nodes, None, count), np.bincount(nodes, weights * norms, count)
                return *totals, *kmeans.cluster_sums(points, weights, nodes, count)

            rows, squares, weights, sums = data.total(of_chunk)
            means = kmeans.unit(sums) if is_cosine else ratio(sums, weights[:, None])
            costs = squares - 2 * (sums * means).sum(axis=1) + weights * arrays.squared_norms(means)
            return rows, means, np.where(costs > 1e-13 * squares, costs, 0) / (1 + is_cosine)

        children = np.zeros((1, 2), int)
        rows, centres, costs = measure(np.zeros((1, columns.first_size(df, p.featuresCol))), children)
        least, level = p.minDivisibleClusterSize * (1 if p.minDivisibleClusterSize >= 1 else rows[0]), [0]
        while level := sorted([at for at in level if rows[at] >= least and costs[at]], key=lambda at: -rows[at])[
            : p.k - (len(rows) + 1) // 2
        ]:
            new = np.arange(len(rows), len(rows) + 2 * len(level))
            children[level] = new.reshape(-1, 2)
            children = np.concatenate([children, np.column_stack([new, new])])
            nudges = 1e-4 * np.sqrt(costs[level] / rows[level])[:, None] * draws.random(centres[level].shape)
            centres = np.concatenate(
                [centres, np.stack([centres[level] - nudges, centres[level] + nudges], 1).reshape(len(new), -1)]
            )
            for _ in range(max(p.maxIter, 1)):
                sizes, means, spreads = (own[new] for own in measure(centres, children))
                if np.array_equal(means := np.where(sizes[:, None] > 0, means, centres[new]), centres[new]):
                    break
                centres[new] = means
            rows, costs, level = np.append(rows, sizes), np.append(costs, spreads), new.tolist()
        model = BisectingKMeansModel._with_tree(self, centres, children, rows, costs)
        cost = float(costs[model._data.leaves].sum())
        model._summary = BisectingKMeansSummary(model, df, trainingCost=cost, numIter=p.maxIter)
        return model


class BisectingKMeansModel(_Centres, of=BisectingKMeans):
    @classmethod
    def _with_tree(cls, parent: Any, nodes: Array, children: Array, rows: Array, costs: Array) -> Any:
        def leaves_under(at: int) -> list[int]:
            return (
                [at]
                if children[at, 0] == at
                else [own for child in dict.fromkeys(children[at]) for own in leaves_under(child)]
            )

        leaves, numbers = leaves_under(0), np.zeros(len(nodes), int)
        numbers[leaves] = np.arange(len(leaves))
        inner = children[:, 0] != np.arange(len(nodes))
        numbers[inner] = -1 - np.arange(inner.sum())
        tree = {
            "nodes": nodes,
            "children": children,
            "rows": rows,
            "costs": costs,
            "leaves": leaves,
            "numbers": numbers,
        }
        return cls._of(parent, centres=nodes[leaves], **tree)

    def _assign(self, matrix: Array) -> Array:
        return self._data.numbers[_descend(matrix, self._data.nodes, self._data.children)]

    def computeCost(self, dataset: DataFrame) -> float:
        return self._cost(dataset)

    def _save_data(self, folder: Folder) -> None:
        data, rows = self._data, []
        for at, (number, centre) in enumerate(zip(data.numbers.tolist(), data.nodes, strict=True)):
            height = np.linalg.norm(data.nodes[data.children[at]] - centre, axis=1).max()
            below = list(dict.fromkeys(data.numbers[data.children[at]].tolist())) * (number < 0)
            figures = map(float, (np.linalg.norm(centre), data.costs[at], height))
            rows.append((number, int(data.rows[at]), legacy.DenseVector(centre), *figures, below))
        fields = (
            "index int; size bigint; center old_vector; norm double; cost double; height double; children array<int>"
        )
        folder.write(rows, fields, "data/data")
        metadata = {
            "class": "org.apache.spark.mllib.clustering.BisectingKMeansModel", "version": "3.0", "rootId": rows[0][0],
            "distanceMeasure": self._values.distanceMeasure, "trainingCost": data.costs[data.leaves].sum(),
        }  # fmt: skip
        write_json(metadata, f"{folder.path}/data/metadata", folder.session)

    def _load_data(self, folder: Folder, metadata: dict[str, Any]) -> None:
        root = DefaultParamsReader.loadMetadata(f"{folder.path}/data", folder.session)["rootId"]
        rows = sorted(folder.read("data/data"), key=lambda row: row[0] != root)
        places = {row[0]: at for at, row in enumerate(rows)}
        children = np.array([[places[(row.children or row[:1])[end]] for end in (0, -1)] for row in rows])
        parts = [row.center.toArray() for row in rows], children, [row[1] for row in rows], [row.cost for row in rows]
        self._data = self._with_tree(None, *map(np.array, parts))._data
