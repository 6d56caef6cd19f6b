"""Features as small whole numbers, which is all that growing a tree reads."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from spark_core._kernels.trees import put_in_bins
from spark_core.errors import IllegalArgumentException

from ..engine import arrays, columns
from ..engine.arrays import Array
from ..engine.passes import Dataset, generator

_LEAST_SAMPLE = 10_000
_MOST_BINS = 1 << 16
_CELLS_AT_ONCE = 1 << 22


def _thresholds(values: Array, weights: Array, total: float, most: int) -> Array:
    """Halfway between values, at about equal weights. What `weights` lacks of the total is the weight of 0."""
    if total - weights.sum() > 1e-9 * total:
        values, weights = np.append(values, 0), np.append(weights, total - weights.sum())
    values, places = np.unique(values, return_inverse=True)
    middles = (values[1:] + values[:-1]) / 2
    if len(middles) <= most:
        return middles
    running, steps = np.cumsum(np.bincount(places, weights)), np.arange(most + 1)
    nearest = np.searchsorted(
        (running[1:] + running[:-1]) / 2, np.cumsum(np.full(most + 1, total / (most + 1))), "right"
    )
    chosen = np.maximum.accumulate(nearest - steps) + steps
    return middles[chosen[chosen < len(middles)][:most]]


class Bins(NamedTuple):
    """Of the features that can be split at all."""

    name: str
    size: int  # of the vectors
    features: Array
    arities: Array  # 0 where a feature is continuous
    edges: Array
    most: int  # that a feature has

    @classmethod
    def find(cls, data: Dataset, name: str, arities: Array, rows: int, most: int, seed: int) -> Bins:
        """Chunks have a key, features, labels and weights."""
        if (limit := min(most, rows, _MOST_BINS)) < arities.max(initial=0):
            raise IllegalArgumentException(
                f"Feature {arities.argmax()} of {name} has {arities.max()} categories, which is more than maxBins or "
                f"the number of rows ({limit}). Raise maxBins, or drop the feature."
            )
        share = max(limit**2, _LEAST_SAMPLE) / rows

        def sample(key: Any, matrix: Array, _: Array, weights: Array) -> list[Any]:
            chosen = np.flatnonzero((generator(seed, *key).random(len(weights)) < share) & (weights > 0))
            return [(matrix[chosen], weights[chosen])]

        matrices, parts = zip(*data.total(sample), strict=True)
        weights, edges = np.concatenate(parts), dict[int, Array]()
        if all(map(arrays.is_dense, matrices)):
            cells = {at: (own, weights) for at, own in enumerate(np.concatenate(matrices).T)}
        else:
            table = arrays.extra("scipy.sparse").vstack(list(map(arrays.sparse, matrices))).tocsc()
            spans = {
                int(at): slice(*table.indptr[at : at + 2]) for at in np.flatnonzero(np.diff(table.indptr) | arities)
            }
            cells = {at: (table.data[own], weights[table.indices[own]]) for at, own in spans.items()}
        for at, own in cells.items():
            found = np.arange(arities[at] - 1) + 0.5 if arities[at] else _thresholds(*own, weights.sum(), limit - 1)
            edges |= {at: found} if len(found) else {}
        edges = edges or {0: np.zeros(0)}
        count = max(2, max(map(len, edges.values())) + 1)
        padded = np.full((len(edges), 1 << (count - 1).bit_length()), np.inf)
        for row, own in zip(padded, edges.values(), strict=True):
            row[: len(own)] = own
        return cls(name, len(arities), np.array([*edges]), arities[[*edges]], padded, count)

    def of(self, matrix: Array) -> Array:
        matrix = matrix if len(self.features) == self.size else matrix[:, self.features]
        found, step = (
            np.empty(matrix.shape, np.uint8 if self.most <= 256 else np.uint16),
            _CELLS_AT_ONCE // matrix.shape[1] + 1,
        )
        for start in range(0, len(found), step):
            values = np.ascontiguousarray(arrays.dense(matrix[start : start + step]))
            own = values[:, self.arities > 0]
            are_bad = (own < 0) | (own >= self.arities[self.arities > 0])
            columns.refuse(
                self.name, own, are_bad, "in a categorical feature only the categories that its metadata has"
            )
            put_in_bins(values, self.edges, found[start : start + step])
        return found
