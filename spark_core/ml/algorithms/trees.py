"""A decision tree as arrays, and as the rows that Spark saves."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from spark_core._kernels.trees import find_leaves

from ..engine.arrays import Array, is_dense
from ..linalg.vectors import java_text

NODE_FIELDS = (
    "id int; prediction double; impurity double; impurityStats array<double>; rawCount bigint; gain double; "
    "leftChild int; rightChild int; "
    "split struct<featureIndex:int,leftCategoriesOrThreshold:array<double>,numCategories:int>"
)
NO_SPLIT: Any = (-1, [], -1)


class Node(NamedTuple):
    """Nodes are numbered parents first, and left before right."""

    id: int
    prediction: float
    impurity: float
    stats: list[float]
    rows: int
    gain: float
    left: int
    right: int
    split: tuple[int, list[float], int]  # the feature; its threshold and -1, or the left categories and how many exist


class Tree:
    def __init__(self, nodes: list[Node]) -> None:
        self.nodes = nodes

    @cached_property
    def _levels(self) -> list[list[Node]]:
        levels = [self.nodes[:1]]
        while below := [self.nodes[at] for node in levels[-1] if node.left >= 0 for at in (node.left, node.right)]:
            levels.append(below)
        return levels

    @property
    def depth(self) -> int:
        return len(self._levels) - 1

    @cached_property
    def _arrays(self) -> tuple[Array, ...]:
        """Level by level, so that children are neighbours."""
        order = [node for level in self._levels for node in level]
        places, sets, rows = {node.id: at for at, node in enumerate(order)}, [0], []
        for at, node in enumerate(order):
            feature, values, count = node.split
            rows.append((node.id, places.get(node.left, at), max(feature, 0), len(sets) if count > 0 else -1))
            if count > 0:  # an unseen category goes with the greater part
                sets += [count, *np.isin(np.arange(count), values, invert=True), len(values) <= count // 2]
        thresholds = np.array([node.split[1][0] if node.left >= 0 else np.inf for node in order])
        ids, lefts, features, starts = np.array(rows, np.int32).T.copy()
        return ids, lefts, features, thresholds, starts, np.array(sets, np.int32)

    def leaves(self, matrix: Array, used: Array) -> Array:
        """The id of each row's leaf. The matrix has only the `used` features, in order."""
        ids, lefts, features, thresholds, starts, sets = self._arrays
        found = np.zeros(len(matrix), np.int32)
        find_leaves(
            matrix, lefts, np.searchsorted(used, features).astype(np.int32), thresholds, starts, sets, self.depth, found
        )
        return ids[found]

    @cached_property
    def predictions(self) -> Array:
        return np.array([node.prediction for node in self.nodes])

    @cached_property
    def stats(self) -> Array:
        return np.array([node.stats for node in self.nodes])

    @cached_property
    def leaf_numbers(self) -> Array:
        return np.cumsum([node.left < 0 for node in self.nodes]) - 1.0

    def importances(self, size: int, is_regression: bool) -> Array:
        inner = [node for node in self.nodes if node.left >= 0]
        gains = [node.gain * (node.stats[0] if is_regression else sum(node.stats)) for node in inner]
        return np.bincount(np.array([node.split[0] for node in inner], int), gains, size).astype(float)

    def lines(self, indent: int, at: int = 0) -> Iterator[str]:
        node, margin = self.nodes[at], " " * indent
        if node.left < 0:
            yield f"{margin}Predict: {java_text(node.prediction)}\n"
            return
        feature, values, count = node.split
        operand = java_text(values[0]) if count < 0 else f"{{{','.join(map(java_text, values))}}}"
        tests = ("<=", ">") if count < 0 else ("in", "not in")
        for word, test, child in zip(("If", "Else"), tests, (node.left, node.right), strict=True):
            yield f"{margin}{word} (feature {feature} {test} {operand})\n"
            yield from self.lines(indent + 1, child)


class Ensemble:
    def __init__(self, trees: list[Tree]) -> None:
        self.trees = trees

    @cached_property
    def _used(self) -> Array:
        return np.unique([max(node.split[0], 0) for tree in self.trees for node in tree.nodes])

    def leaves(self, matrix: Array) -> Iterator[tuple[Tree, Array]]:
        used = np.arange(matrix.shape[1]) if is_dense(matrix) else self._used
        matrix = np.ascontiguousarray(matrix if is_dense(matrix) else matrix[:, used].toarray())
        return ((tree, tree.leaves(matrix, used)) for tree in self.trees)
