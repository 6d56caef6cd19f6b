"""What the classifiers and regressions that are made of trees share."""

from __future__ import annotations

import json
import math
from typing import Any, ClassVar

import numpy as np

from spark_core.datatypes import DOUBLE, BooleanType
from spark_core.sql import DataFrame

from .algorithms.binning import Bins
from .algorithms.boosting import LOSSES, boost
from .algorithms.growing import Rules, features_to_try, grow
from .algorithms.moments import Counts
from .algorithms.trees import NODE_FIELDS, Ensemble, Node, Tree
from .attributes import attributes_of, category_count, group
from .engine import columns
from .engine.arrays import Array, ratio, wrong_size
from .engine.columns import Input
from .engine.passes import CHUNK_BYTES, MOST_CHUNK_ROWS, Chunks, Dataset
from .linalg import DenseVector, SparseVector
from .param.declaring import Values
from .predictors import Added, VectorModel, class_labels, class_weights, labelled
from .stages import Folder, stored
from .util import metadata_of

GROWTH = "maxDepth maxBins minInstancesPerNode minInfoGain maxMemoryInMB cacheNodeIds checkpointInterval seed"
GROWTH += " weightCol leafCol minWeightFractionPerNode"
FOREST = "numTrees featureSubsetStrategy='auto' subsamplingRate bootstrap"
BOOSTING = (
    "maxIter=20 stepSize=0.1 subsamplingRate impurity=variance|variance featureSubsetStrategy='all' validationTol"
)
BOOSTING += " validationIndicatorCol"
_TREES_AT_ONCE = 32


def _binned(data: Dataset, bins: Bins, p: Values) -> Dataset:
    """Bins are an eighth the size of features, so several chunks become one."""
    most_rows = min(MOST_CHUNK_ROWS, CHUNK_BYTES // len(bins.features))

    def joined(parts: list[Any]) -> tuple[Any, ...]:
        keys, *arrays = zip(*parts, strict=True)
        binned, labels, weights = map(np.concatenate, arrays)
        return keys[0], binned, 2 * labels - 1 if p.lossType == "logistic" else labels, weights if p.weightCol else None

    def convert(chunks: Chunks, _: int) -> Chunks:
        parts: list[Any] = []
        for key, matrix, labels, weights in chunks:
            if parts and len(labels) + sum(len(own[2]) for own in parts) > most_rows:
                yield joined(parts)
                parts = []
            parts.append((key, bins.of(matrix), labels, weights))
        yield from [joined(parts)] if parts else ()

    return data.stored(convert)


def _prepared(df: DataFrame, p: Values, labels: Input | None, has_classes: bool) -> tuple[Dataset, Rules]:
    size, data = columns.first_size(df, p.featuresCol), labelled(df, p, labels).numbered()

    def describe(_: Any, matrix: Array, labels: Array, weights: Array) -> tuple[int, Counts]:
        if matrix.shape[1] != size:
            raise wrong_size(p.featuresCol, matrix.shape[1], size)
        return len(labels), Counts(np.bincount(labels.astype(int), weights) if has_classes else weights.sum()[None])

    rows, counts = data.total(describe)
    classes = len(class_weights(df, p, counts)) * has_classes
    arities = np.array([category_count(own) for own in attributes_of(df, p.featuresCol) or ()] or np.zeros(size, int))
    bins, trees = Bins.find(data, p.featuresCol, arities, rows, p.maxBins, p.seed), p.numTrees or 1
    tried = features_to_try(p.featureSubsetStrategy or "all", size, trees, classes)
    rules = Rules(
        bins, classes, p.impurity, bool(p.weightCol), p.maxDepth, p.minInstancesPerNode,
        p.minWeightFractionPerNode * counts.rows.sum(), p.minInfoGain, math.ceil(tried * len(bins.features) / size),
        p.get("subsamplingRate", 1), bool(p.bootstrap), p.get("pruneTree", True), min(p.maxBins, rows),
        p.maxMemoryInMB << 20, p.seed,
    )  # fmt: skip
    return _binned(data, bins, p), rules


def fit_forest(df: DataFrame, p: Values, has_classes: bool) -> dict[str, Any]:
    data, rules = _prepared(df, p, class_labels(df, p) if has_classes else None, has_classes)
    numbers = range(p.numTrees or 1)
    groups = [numbers[start : start + _TREES_AT_ONCE] for start in numbers[::_TREES_AT_ONCE]]
    trees = [tree for own in groups for tree in grow(data, rules, own).trees(len(own))]
    return {
        "ensemble": Ensemble(trees),
        "weights": [1.0] * len(trees),
        "size": rules.bins.size,
        "classes": rules.classes,
    }


def fit_boosted(df: DataFrame, p: Values) -> dict[str, Any]:
    labels, held_out = class_labels(df, p, 2) if p.lossType == "logistic" else None, None
    if p.validationIndicatorCol:
        is_held = columns.typed(df, p.validationIndicatorCol, BooleanType, "booleans")
        df, held_out = df.where(~is_held), df.where(is_held)
    data, rules = _prepared(df, p, labels, False)
    checks = None if held_out is None else _binned(labelled(held_out, p, labels).numbered(), rules.bins, p)
    trees, weights = boost(data, checks, rules, p)
    return {"ensemble": Ensemble(trees), "weights": weights, "size": rules.bins.size, "classes": 0}


def _tree_of(rows: list[Any]) -> Tree:
    return Tree([Node(*row[:-1], tuple(row[-1])) for row in sorted(rows, key=lambda row: row[0])])  # type: ignore[call-arg]


class TreesModel(VectorModel):
    numFeatures = stored("size")
    _weighs_trees_alike = True

    @property
    def _trees(self) -> list[Tree]:
        return self._data.ensemble.trees

    def _scores(self, matrix: Array) -> Array:
        pairs = zip(self._data.ensemble.leaves(matrix), self._data.weights, strict=True)
        return sum((weight * tree.predictions).take(leaves) for (tree, leaves), weight in pairs)

    def _leaf_numbers(self, matrix: Array) -> Array:
        return np.column_stack([tree.leaf_numbers[leaves] for tree, leaves in self._data.ensemble.leaves(matrix)])

    def _leaf_attributes(self) -> list[dict[str, Any]]:
        return [{"type": "nominal", "num_vals": (len(tree.nodes) + 1) // 2} for tree in self._trees]

    @property
    def featureImportances(self) -> SparseVector:
        each = [tree.importances(self.numFeatures, not self._data.classes) for tree in self._trees]
        total: Array = sum(ratio(own, own.sum()) if self._weighs_trees_alike else own for own in each)
        return SparseVector(self.numFeatures, np.flatnonzero(total), total[total != 0] / total.sum())

    def _sizes(self) -> dict[str, int]:
        return {"numFeatures": self.numFeatures} | ({"numClasses": self._data.classes} if self._data.classes else {})

    def _restore(self, trees: list[Tree], weights: list[float], metadata: dict[str, Any]) -> None:
        size, classes = metadata["numFeatures"], metadata.get("numClasses", 0)
        self._data = self._of(None, ensemble=Ensemble(trees), weights=weights, size=size, classes=classes)._data


class SingleTreeModel(TreesModel):
    numNodes, depth = property(lambda self: len(self._trees[0].nodes)), property(lambda self: self._trees[0].depth)

    @property
    def toDebugString(self) -> str:
        return f"{self}\n{''.join(self._trees[0].lines(2))}"

    def predictLeaf(self, value: Any) -> float:
        return float(self._leaf_numbers(self._row(value))[0, 0])

    def _facts(self) -> dict[str, Any]:
        return {"depth": self.depth, "numNodes": self.numNodes} | super()._facts()

    def _other_columns(self, features: Input, p: Values) -> list[Added]:
        return [(p.leafCol, columns.compute(self._leaf_numbers, DOUBLE, features), self._leaf_attributes()[0])]

    def _save_data(self, folder: Folder) -> dict[str, Any]:
        folder.write(self._trees[0].nodes, NODE_FIELDS)
        return self._sizes()

    def _load_data(self, folder: Folder, metadata: dict[str, Any]) -> None:
        self._restore([_tree_of(folder.read())], [1.0], metadata)


class EnsembleModel(TreesModel):
    _member: ClassVar[type[SingleTreeModel]]
    treeWeights = stored("weights")
    getNumTrees = property(lambda self: len(self._trees))
    totalNumNodes = property(lambda self: sum(len(tree.nodes) for tree in self._trees))

    @property
    def trees(self) -> list[Any]:
        alone = [vars(self._data) | {"ensemble": Ensemble([tree]), "weights": [1.0]} for tree in self._trees]
        return [self._member._of(self, **own)._resetUid(self._member._randomUID()) for own in alone]

    def _lines(self) -> str:
        pairs = enumerate(zip(self._trees, self.treeWeights, strict=True))
        return "".join(f"  Tree {at} (weight {weight}):\n{''.join(tree.lines(4))}" for at, (tree, weight) in pairs)

    @property
    def toDebugString(self) -> str:
        return f"{self}\n{self._lines()}"

    def predictLeaf(self, value: Any) -> DenseVector:
        return DenseVector(self._leaf_numbers(self._row(value))[0])

    def _facts(self) -> dict[str, Any]:
        return {"numTrees": len(self._trees)} | super()._facts()

    def _other_columns(self, features: Input, p: Values) -> list[Added]:
        return [
            (p.leafCol, columns.compute(self._leaf_numbers, columns.VECTOR, features), group(self._leaf_attributes()))
        ]

    def _save_data(self, folder: Folder) -> dict[str, Any]:
        nodes = ",".join(own.strip().replace(" ", ":", 1) for own in NODE_FIELDS.split(";"))
        rows = [(at, node) for at, tree in enumerate(self._trees) for node in tree.nodes]
        folder.write(rows, f"treeID int; nodeData struct<{nodes}>")
        texts = [
            json.dumps(metadata_of(own, own._jvm_name(), {"impurity": self._values.impurity}, {})) for own in self.trees
        ]
        members = zip(range(len(texts)), texts, self.treeWeights, strict=True)
        folder.write(members, "_1 int; _2 string; _3 double", "treesMetadata")
        return self._sizes() | {"numTrees": len(texts)}

    def _load_data(self, folder: Folder, metadata: dict[str, Any]) -> None:
        nodes: list[list[Any]] = [[] for _ in range(metadata["numTrees"])]
        for number, node in folder.read():
            nodes[number].append(node)
        self._restore(list(map(_tree_of, nodes)), [row[2] for row in sorted(folder.read("treesMetadata"))], metadata)


class BoostedModel(EnsembleModel):
    _weighs_trees_alike = False

    def evaluateEachIteration(self, dataset: DataFrame, loss: str | None = None) -> list[float]:
        p = self._values
        name = (loss or p.lossType).lower()

        def losses(matrix: Array, labels: Array, weights: Array) -> tuple[Array, float]:
            steps = np.array([tree.predictions[leaves] for tree, leaves in self._data.ensemble.leaves(matrix)])
            scores = np.cumsum(steps * np.c_[self.treeWeights], axis=0)
            return LOSSES[name][0](2 * labels - 1 if name == "logistic" else labels, scores) @ weights, weights.sum()

        inputs = self._features(dataset, p), columns.numbers(dataset, p.labelCol), columns.weights(dataset, p.weightCol)
        return np.divide(*Dataset.of(dataset, *inputs).total(losses)).tolist()
