"""Actions on RDDs of numbers, and the approximate ones, which here are exact."""

from __future__ import annotations

import functools
import math
from bisect import bisect_right
from collections.abc import Sequence
from itertools import pairwise
from typing import Any, Self

from spark_core.execution.results import Moments
from spark_core.statcounter import StatCounter

from .actions import Actions

_SMALLEST_RELATIVE_SD = 0.000017
_EVEN_TOLERANCE = 1e-10


class BoundedFloat(float):
    """An estimate, with the range that holds the true value at the given confidence."""

    confidence: float
    low: float
    high: float

    def __new__(cls, mean: float, confidence: float, low: float, high: float) -> Self:
        estimate = super().__new__(cls, mean)
        estimate.confidence, estimate.low, estimate.high = confidence, low, high
        return estimate

    def __getnewargs__(self) -> tuple[float, ...]:  # type: ignore[override]
        return float(self), self.confidence, self.low, self.high


def _exactly(value: float) -> BoundedFloat:
    return BoundedFloat(value, 1.0, float(value), float(value))


def _even_edges(low: Any, high: Any, count: int) -> tuple[list[Any], Any]:
    try:
        width = (high - low) / count
    except TypeError:
        raise TypeError(f"A histogram of {type(low).__name__} values needs its bucket edges given.") from None
    if math.isinf(width):
        raise ValueError("A histogram of infinite values needs its bucket edges given.")
    if int(width) * count == high - low:
        width = int(width)
    return [*(position * width + low for position in range(count)), high], width


def _even_width(edges: Sequence[Any]) -> Any:
    """Checks the edges, and gives the buckets' width if they all have the same."""
    if len(edges) < 2 or any(edge is None or edge != edge for edge in edges):
        raise ValueError(f"A histogram needs two or more edges, none of them None or NaN, not {edges!r}.")
    if not all(low < high for low, high in pairwise(edges)):
        raise ValueError(f"A histogram's edges must be sorted and distinct, unlike {edges!r}.")
    try:
        widths = [high - low for low, high in pairwise(edges)]
        return (edges[-1] - edges[0]) / len(widths) if max(widths) - min(widths) < _EVEN_TOLERANCE else None
    except TypeError:
        return None


class Statistics(Actions):
    def stats(self) -> StatCounter:
        """The count, mean, spread, minimum and maximum, from one pass."""
        return functools.reduce(StatCounter.mergeStats, self._run("stats", Moments()), StatCounter())

    def mean(self) -> float:
        return self.stats().mean()

    def variance(self) -> float:
        return self.stats().variance()

    def sampleVariance(self) -> float:
        return self.stats().sampleVariance()

    def stdev(self) -> Any:
        return self.stats().stdev()

    def sampleStdev(self) -> Any:
        return self.stats().sampleStdev()

    def histogram(self, buckets: int | Sequence[Any]) -> tuple[Sequence[Any], list[int]]:
        """The edges and the counts, for a number of even buckets or for given edges. The last bucket holds its end."""
        values = self.filter(lambda value: value is not None and value == value)
        edges: Sequence[Any]
        if isinstance(buckets, int):
            if buckets < 1:
                raise ValueError(f"A histogram needs at least one bucket, not {buckets}.")
            low, high = values.map(lambda x: (x, x)).reduce(lambda a, b: (min(a[0], b[0]), max(a[1], b[1])))
            if low == high or buckets == 1:
                return [low, high], [values.count()]
            edges, width = _even_edges(low, high, buckets)
        elif isinstance(buckets, (list, tuple)):
            edges, width = buckets, _even_width(buckets)
            low, high = edges[0], edges[-1]
        else:
            raise TypeError(f"buckets is a number, a list or a tuple, not {type(buckets).__name__}.")
        inside = values.filter(lambda value: low <= value <= high)
        found = (
            inside.map(lambda x: int((x - low) / width)) if width else inside.map(lambda x: bisect_right(edges, x) - 1)
        )
        counts = [0] * (len(edges) - 1)
        for position, count in found.countByValue().items():
            counts[min(position, len(counts) - 1)] += count
        return edges, counts

    def countApprox(self, timeout: int, confidence: float = 0.95) -> int:
        """The exact count: the job always runs to its end."""
        return self.count()

    def sumApprox(self, timeout: int, confidence: float = 0.95) -> BoundedFloat:
        return _exactly(self.sum())

    def meanApprox(self, timeout: int, confidence: float = 0.95) -> BoundedFloat:
        return _exactly(self.map(float).mean())

    def countApproxDistinct(self, relativeSD: float = 0.05) -> int:
        """The exact number of distinct rows."""
        if relativeSD < _SMALLEST_RELATIVE_SD:
            raise ValueError(f"relativeSD must be at least {_SMALLEST_RELATIVE_SD:f}, not {relativeSD}.")
        return self.distinct().count()
