"""Grows trees side by side, with one pass over the binned rows for each level."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from spark_core._kernels.trees import add_histograms, descend
from spark_core.errors import IllegalArgumentException

from ..engine.arrays import Array
from ..engine.passes import Chunks, Dataset, Memo, generator
from .binning import Bins
from .trees import NO_SPLIT, Node, Tree

_EPSILON = np.finfo(float).eps
_NODES_AT_ONCE = 256  # whose splits are scored together, within the cache


class Rules(NamedTuple):
    bins: Bins
    classes: int  # 0 in a regression
    impurity: str
    is_weighted: bool
    depth: int
    least_rows: int
    least_weight: float
    least_gain: float
    tried: int  # features at each node
    share: float  # of the rows, for each tree
    replaces: bool
    prunes: bool
    most_bins: int
    memory: int
    seed: int

    @property
    def stats(self) -> int:
        return self.classes + self.is_weighted if self.classes else 4

    # These take the statistics as their first axis.
    def weight(self, stats: Array) -> Array:
        return stats[: self.classes or 1].sum(axis=0)

    def rows(self, stats: Array) -> Array:
        return stats[-1] if self.is_weighted or not self.classes else self.weight(stats)

    def impurity_of(self, stats: Array) -> Array:
        weight = np.maximum(self.weight(stats), 1e-300)
        if not self.classes:
            return (stats[2] - stats[1] ** 2 / weight) / weight
        shares = stats[: self.classes] / weight
        if self.impurity == "gini":
            return 1 - np.square(shares).sum(axis=0)
        return -(shares * np.log2(np.maximum(shares, 1e-300))).sum(axis=0)


def features_to_try(strategy: str, size: int, trees: int, classes: int) -> int:
    name = strategy.lower()
    name = name if name != "auto" else "all" if trees == 1 else "sqrt" if classes else "onethird"
    named = {"all": size, "sqrt": math.sqrt(size), "log2": max(1, math.log2(size)), "onethird": size / 3}
    try:
        count = named[name] if name in named else min(int(name), size) if name.isdigit() else float(name) * size
    except ValueError:
        count = 0
    if not 0 < count <= size:
        raise IllegalArgumentException(
            f"The featureSubsetStrategy is auto, {', '.join(named)}, a count or a share, not {strategy}."
        )
    return math.ceil(count)


class Splits(NamedTuple):
    gains: Array
    features: Array
    goes_right: Array
    lefts: Array  # the statistics of the left child


def _best_splits(rules: Rules, sums: Array, features: Array) -> Splits:
    """`sums` is by node, feature, bin and statistic."""
    sums, nodes, count = np.moveaxis(sums, 3, 0).copy(), np.arange(len(sums)), rules.bins.most
    totals, arities = sums[:, :, :1].sum(axis=3, keepdims=True), rules.bins.arities[features]
    lefts, order = np.cumsum(sums, axis=3), np.broadcast_to(np.arange(count), sums.shape[1:]).copy()
    if arities.any():  # categories are put in the order of their labels, and then split like numbers
        own = sums[:, arities > 0]
        keys = rules.impurity_of(own) if rules.classes > 2 else own[min(1, len(own) - 1)] / rules.weight(own)
        order[arities > 0] = ranked = np.argsort(np.where(rules.rows(own) > 0, keys, np.inf), axis=1, kind="stable")
        lefts[:, arities > 0] = np.cumsum(np.take_along_axis(own, ranked[None], 2), axis=2)
    # Among three classes no order is best, so all subsets of a few categories are tried.
    few = {own for own in np.unique(arities) if rules.classes > 2 and own > 1 and 2**own - 2 <= rules.most_bins}
    subsets = {own: np.arange(1, 1 << own - 1)[:, None] >> np.arange(own) & 1 for own in few}
    lefts = np.pad(lefts, [(0, 0)] * 3 + [(0, max(0, max(map(len, subsets.values())) - count))]) if few else lefts
    for arity, members in subsets.items():
        lefts[:, arities == arity] = 0
        lefts[:, arities == arity, : len(members)] = sums[:, arities == arity, :arity] @ members.T
    sides = lefts, totals - lefts
    weights = [rules.weight(own) for own in sides]
    gains = rules.impurity_of(totals)
    for side, weight in zip(sides, weights, strict=True):
        gains = gains - weight / rules.weight(totals) * rules.impurity_of(side)
        gains[(rules.rows(side) < rules.least_rows) | (weight < rules.least_weight) | (weight <= 0)] = -np.inf
    tried, places = np.divmod(gains.reshape(len(nodes), -1).argmax(axis=1), gains.shape[2])
    goes_right = np.argsort(order[nodes, tried], axis=1) > places[:, None]
    for arity, members in subsets.items():
        for node in np.flatnonzero(arities[nodes, tried] == arity):
            goes_right[node] = ~np.pad(members[min(places[node], len(members) - 1)] > 0, (0, count - arity))
    return Splits(gains[nodes, tried, places], features[nodes, tried], goes_right, lefts[:, nodes, tried, places].T)


class Forest:
    """The nodes of all trees, the roots first. A node's children are neighbours, and a leaf is its own left child."""

    def __init__(self, rules: Rules, trees: int) -> None:
        self.rules = rules
        self.lefts, self.features = np.zeros((2, 0), np.int32)
        self.goes_right, self.gains = np.zeros((0, rules.bins.most), bool), np.zeros(0)
        self.stats = np.zeros((0, rules.stats))
        self.add(np.zeros((trees, rules.stats)))

    def add(self, stats: Array) -> Array:
        ids = np.arange(len(self.lefts), len(self.lefts) + len(stats), dtype=np.int32)
        self.lefts, self.features = np.append(self.lefts, ids), np.append(self.features, 0 * ids)
        self.goes_right = np.concatenate([self.goes_right, np.zeros((len(ids), self.rules.bins.most), bool)])
        self.gains, self.stats = np.append(self.gains, np.full(len(ids), -1.0)), np.concatenate([self.stats, stats])
        return ids

    def descend(self, bins: Array, rows: Array, nodes: Array, levels: int) -> None:
        descend(bins, rows, nodes, self.lefts, self.features, self.goes_right, levels)

    def predictions(self) -> Array:
        if self.rules.classes:
            return self.stats[:, : self.rules.classes].argmax(axis=1).astype(float)
        return self.stats[:, 1] / np.maximum(self.stats[:, 0], 1e-300)

    def predict(self, bins: Array) -> Array:
        """By the first tree."""
        nodes = np.zeros(len(bins), np.int32)
        self.descend(bins, np.arange(len(bins), dtype=np.uint16), nodes, self.rules.depth)
        return self.predictions().take(nodes)

    def trees(self, count: int) -> list[Tree]:
        rules, bins, lefts, nodes = self.rules, self.rules.bins, self.lefts.tolist(), list[Any]()
        facts = self.predictions(), rules.impurity_of(self.stats.T), self.stats[:, : rules.classes or 3]
        rows = list(zip(*[own.tolist() for own in (*facts, rules.rows(self.stats.T).round().astype(int))], strict=True))
        thresholds = bins.edges[self.features, self.goes_right.argmax(axis=1) - 1].tolist()
        features, arities = bins.features[self.features].tolist(), bins.arities[self.features].tolist()

        def visit(at: int) -> int:
            number = len(nodes)
            nodes.append(Node(number, *rows[at], -1.0, -1, -1, NO_SPLIT))  # type: ignore[call-arg]
            if lefts[at] == at:
                return number
            left, right = visit(lefts[at]), visit(lefts[at] + 1)
            if rules.prunes and len(nodes) == number + 3 and nodes[left].prediction == nodes[right].prediction:
                nodes[number:] = [nodes[number]._replace(prediction=nodes[left].prediction)]
                return number
            values = (
                (np.flatnonzero(~self.goes_right[at, : arities[at]]) * 1.0).tolist()
                if arities[at]
                else [thresholds[at]]
            )
            split = features[at], values, arities[at] or -1
            nodes[number] = Node(number, *rows[at], float(self.gains[at]), left, right, split)  # type: ignore[call-arg]
            return number

        found = []
        for root in range(count):
            visit(root)
            found.append(Tree(nodes.copy()))
            nodes.clear()
        return found


def _drawn_rows(rules: Rules, rows: int, trees: range, key: Any) -> list[Any]:
    """For all trees together: the rows, how often each was drawn, and their roots."""
    if rules.share == 1 and not rules.replaces:
        roots = np.repeat(np.arange(len(trees), dtype=np.int32), rows)
        return [np.tile(np.arange(rows, dtype=np.uint16), len(trees)), np.ones(len(roots), np.uint8), roots]
    chances = (
        np.exp(-rules.share) * np.cumprod([1, *rules.share / np.arange(1, 12)]) if rules.replaces else [1 - rules.share]
    )
    bounds = np.minimum(np.round(np.cumsum(chances) * 65536), 65536).astype(int)
    table = np.repeat(np.arange(len(bounds) + 1, dtype=np.uint8), np.diff(bounds, prepend=0, append=65536))
    copies = [table.take(generator(rules.seed, tree, *key).integers(0, 1 << 16, rows, np.uint16)) for tree in trees]
    drawn = [np.flatnonzero(own > 0) for own in copies]
    roots = np.repeat(np.arange(len(trees), dtype=np.int32), list(map(len, drawn)))
    return [
        np.concatenate(drawn, dtype=np.uint16, casting="unsafe"),
        np.concatenate(list(map(np.take, copies, drawn))),
        roots,
    ]


def grow(data: Dataset, rules: Rules, trees: range, targets: Callable[..., Array] | None = None) -> Forest:
    """Chunks have a key, bins, labels and weights. `targets` makes other labels from the first three."""
    forest, places, draws = Forest(rules, len(trees)), Memo(data.memory // 4), generator(rules.seed, trees[0])
    size, shape = len(rules.bins.features), (rules.tried, rules.bins.most, rules.stats)
    most_nodes = max(1, rules.memory // (8 * math.prod(shape)))

    def histograms(nodes: Array, features: Array, level: int) -> Array:
        slots = np.full(len(forest.lefts), -1, np.int32)
        slots[nodes] = np.arange(len(nodes))

        def of_task(chunks: Chunks) -> Array:
            room = np.zeros(len(nodes) * math.prod(shape) + 8)  # so that no cell lies across two cache lines
            sums = room[-room.ctypes.data % 64 // 8 :][: len(room) - 8].reshape(-1, *shape)
            for key, bins, labels, weights in chunks:
                rows, copies, at, reached = places.get(key) or (*_drawn_rows(rules, len(bins), trees, key), 0)
                forest.descend(bins, rows, at, level - reached)
                places.keep(key, (rows, copies, at, level), 7 * len(rows))
                own = targets(key, bins, labels) if targets else labels
                add_histograms(bins, own, weights, rows, copies, at, slots, features, not rules.classes, sums)
            return sums

        first, *rest = data.each_task(of_task)
        for own in rest:
            first += own
        return first

    def features_for(count: int) -> Array:
        if rules.tried == size:
            return np.tile(np.arange(size, dtype=np.int32), (count, 1))
        if size <= 256:
            return np.argsort(draws.random((count, size)), axis=1)[:, : rules.tried].astype(np.int32)
        return np.array([draws.choice(size, rules.tried, False) for _ in range(count)], np.int32)

    nodes, parents = np.arange(len(trees)), None
    for level in range(max(rules.depth, 1)):
        found, sums = [], None
        for group in (nodes[start : start + most_nodes] for start in range(0, len(nodes), most_nodes)):
            features = features_for(len(group))
            if parents is None:
                sums = histograms(group, features, level)
            else:  # the larger child is what the smaller leaves of its parent
                counts, sums = rules.rows(forest.stats[group].T), np.empty((len(group), *shape))
                smaller = np.arange(0, len(group), 2) + (counts[1::2] < counts[::2])
                sums[smaller] = histograms(group[smaller], features, level)
                sums[smaller ^ 1] = parents - sums[smaller]
            if not level:
                forest.stats[group] = sums[:, 0].sum(axis=1)
            with np.errstate(all="ignore"):
                parts = [slice(start, start + _NODES_AT_ONCE) for start in range(0, len(group), _NODES_AT_ONCE)]
                found += [_best_splits(rules, sums[own], features[own]) for own in parts]
        best = Splits(*map(np.concatenate, zip(*found, strict=True)))
        splits = (best.gains > 0) & (best.gains >= rules.least_gain) & _is_mixed(rules, forest.stats[nodes])
        if not (rules.depth and splits.any()):
            break
        best, split = Splits(*[own[splits] for own in best]), nodes[splits]
        children = forest.add(np.stack([best.lefts, forest.stats[split] - best.lefts], axis=1).reshape(-1, rules.stats))
        forest.lefts[split], forest.features[split] = children[::2], best.features
        forest.goes_right[split], forest.gains[split] = best.goes_right, best.gains
        subtracts = rules.tried == size and max(len(nodes), len(children)) <= most_nodes
        parents = sums[splits] if subtracts and sums is not None else None
        if not len(nodes := children if subtracts else children[_is_mixed(rules, forest.stats[children])]):
            break
    return forest


def _is_mixed(rules: Rules, stats: Array) -> Array:
    """Beyond what rounding leaves in the variance of equal labels."""
    scale = 1 if rules.classes else 8 * stats[:, 2] / np.maximum(stats[:, 0], 1e-300)
    return rules.impurity_of(stats.T) > _EPSILON * scale
