"""K-means. Chunks have a key, points, their squared norms and weights. For cosines, points are unit vectors."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from spark_core._kernels.matrices import nearest_centres

from ..engine import arrays
from ..engine.arrays import Array, ratio
from ..engine.passes import Dataset, generator

_PRODUCTS_AT_ONCE = 1 << 16
_LOCAL_ROUNDS = 30


def nearest(points: Array, centres: Array) -> tuple[Array, Array]:
    """Each point's centre, and the squared distance to it less the point's squared norm."""
    rows, norms = points.shape[0], arrays.squared_norms(centres)
    found, least = np.zeros(rows, np.int64), np.full(rows, np.inf)
    step = max(256, _PRODUCTS_AT_ONCE // len(centres)) if arrays.is_dense(points) else rows
    for own in (slice(start, start + step) for start in range(0, rows, step)):
        nearest_centres(
            np.ascontiguousarray(centres @ (points if step >= rows else points[own]).T), norms, found[own], least[own]
        )
    return found, least


def unit(centres: Array) -> Array:
    return ratio(centres, np.linalg.norm(centres, axis=1, keepdims=True))


def draw_points(data: Dataset, count: int, seeds: tuple[int, int], chance: Callable[..., Array]) -> Array:
    """Distinct points, each with odds in proportion to its chance: the first to finish a race of exponential clocks."""

    def first(clocks: Array, points: Array) -> tuple[Array, Array]:
        best = np.argpartition(clocks, count)[:count] if len(clocks) > count else np.arange(len(clocks))
        best = best[np.isfinite(clocks[best])]
        return clocks[best], arrays.dense(points[best])

    def of_chunk(key: Any, points: Array, *rest: Array) -> tuple[Array, Array]:
        return first(generator(*seeds, *key).standard_exponential(points.shape[0]) / chance(points, *rest), points)

    clocks, points = data.total(of_chunk, lambda a, b: first(*map(np.concatenate, zip(a, b, strict=True))))
    return np.array(list({own.tobytes(): own for own in points[np.argsort(clocks)]}.values())).reshape(
        -1, points.shape[1]
    )


def cluster_sums(points: Array, weights: Array, groups: Array, count: int) -> tuple[Array, Array]:
    return np.bincount(groups, weights, count), arrays.sums_by_group(points, weights, groups, count)


def _local(points: Array, weights: Array, count: int, draws: np.random.Generator) -> Array:
    """Greedy k-means++ and Lloyd's rounds, on the few weighted candidates."""
    norms = arrays.squared_norms(points)
    chosen, costs = list[int](), np.full(len(points), np.inf)
    for _ in range(count):
        odds = weights * (costs if chosen else 1) + 1e-300
        tried = draws.choice(len(points), 2 + int(np.log(count)), p=odds / odds.sum())
        outcomes = np.minimum(costs, np.maximum(norms + norms[tried, None] - 2 * points[tried] @ points.T, 0))
        best = (outcomes @ weights).argmin()
        chosen, costs = [*chosen, tried[best]], outcomes[best]
    centres = points[chosen]
    for _ in range(_LOCAL_ROUNDS):
        sizes, sums = cluster_sums(points, weights, nearest(points, centres)[0], count)
        centres, before = np.where(sizes[:, None] > 0, ratio(sums, sizes[:, None]), centres), centres
        if np.array_equal(centres, before):
            break
    return centres


def first_centres(data: Dataset, count: int, steps: int, seed: int) -> Array:
    """By k-means|| or, with no steps, at random. There are fewer if there are fewer distinct points."""
    centres = draw_points(data, 1 if steps else count, (seed, 0), lambda *_: 1)
    for step in range(steps):

        def cost(points: Array, norms: Array, weights: Array, centres: Array = centres) -> Array:
            distances = nearest(points, centres)[1] + norms
            return np.where(distances > 1e-13 * norms, distances, 0) * weights

        centres = np.concatenate([centres, draw_points(data, 2 * count, (seed, step + 1), cost)])
    if len(centres) <= count:
        return centres
    weights = data.total(lambda _, points, __, own: np.bincount(nearest(points, centres)[0], own, len(centres)))
    return _local(centres, weights, count, generator(seed))


def lloyd(data: Dataset, centres: Array, most: int, tol: float, is_cosine: bool) -> tuple[Array, float, int]:
    """The centres, the cost before their last move, and the iterations."""
    centres, cost, rounds = unit(centres) if is_cosine else centres, 0.0, 0
    while rounds < most:

        def step(_: Any, points: Array, norms: Array, weights: Array, centres: Array = centres) -> tuple[Any, ...]:
            groups, least = nearest(points, centres)
            return *cluster_sums(points, weights, groups, len(centres)), weights @ np.maximum(least + norms, 0)

        (sizes, sums, cost), before, rounds = data.total(step), centres, rounds + 1
        centres = np.where(sizes[:, None] > 0, unit(sums) if is_cosine else ratio(sums, sizes[:, None]), centres)
        if arrays.squared_norms(centres - before).max() <= (2 * tol if is_cosine else tol**2):
            break
    return centres, float(cost) / (1 + is_cosine), rounds
