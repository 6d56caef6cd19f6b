"""`StatCounter`: count, mean, variance and range in one pass, by Welford's update and Chan's merge."""

import math
from collections.abc import Iterable
from typing import Any, Self


def _is_array(value: Any) -> bool:
    return getattr(value, "ndim", 0) > 0


def _extreme(known: Any, value: Any, *, largest: bool) -> Any:
    """The larger or the smaller of two numbers, as a float; NaN wins. Arrays are compared by element."""
    if _is_array(known) or _is_array(value):
        import numpy as np

        return np.maximum(known, value) if largest else np.minimum(known, value)
    return float(value) if math.isnan(value) or (value > known if largest else value < known) else known


def _root(value: Any) -> Any:
    return value**0.5 if _is_array(value) else math.sqrt(value)


class StatCounter:
    """Running statistics of numbers, or of NumPy arrays by element."""

    def __init__(self, values: Iterable[float] | None = None) -> None:
        self.n = 0
        self.mu = 0.0
        self.m2 = 0.0  # the sum of squared distances from the mean
        self.minValue = math.inf
        self.maxValue = -math.inf
        for value in () if values is None else values:
            self.merge(value)

    @classmethod
    def from_moments(cls, n: int, mean: float, m2: float, minimum: float, maximum: float) -> Self:
        counter = cls()
        if n:
            counter.n, counter.mu, counter.m2 = n, float(mean), float(m2)
            counter.minValue, counter.maxValue = float(minimum), float(maximum)
        return counter

    def _widen(self, low: float, high: float) -> None:
        self.minValue = _extreme(self.minValue, low, largest=False)
        self.maxValue = _extreme(self.maxValue, high, largest=True)

    def merge(self, value: float) -> Self:
        """Takes in one value."""
        distance = value - self.mu
        self.n += 1
        # No in-place operators: copies share their arrays.
        self.mu = self.mu + distance / self.n
        self.m2 = self.m2 + distance * (value - self.mu)
        self._widen(value, value)
        return self

    def mergeStats(self, other: "StatCounter") -> Self:
        """Takes in all that another counter has seen."""
        if not isinstance(other, StatCounter):
            raise TypeError(f"mergeStats takes a StatCounter, not {type(other).__name__}")
        if not self.n:
            vars(self).update(vars(other))
        elif other.n:
            total, gap = self.n + other.n, other.mu - self.mu
            self.m2 = self.m2 + (other.m2 + gap * gap * self.n * other.n / total)
            self.mu = _joint_mean(*sorted([(self.n, self.mu), (other.n, other.mu)], key=lambda side: side[0]))
            self.n = total
            self._widen(other.minValue, other.maxValue)
        return self

    def copy(self) -> "StatCounter":
        return StatCounter().mergeStats(self)

    def count(self) -> int:
        return self.n

    def mean(self) -> float:
        return self.mu

    def sum(self) -> float:
        return self.n * self.mu

    def min(self) -> float:
        return self.minValue

    def max(self) -> float:
        return self.maxValue

    def variance(self) -> float:
        """The variance of the values as a whole population."""
        return self.m2 / self.n if self.n else math.nan

    def sampleVariance(self) -> float:
        """The variance estimated from the values as a sample: divided by n - 1."""
        return self.m2 / (self.n - 1) if self.n > 1 else math.nan

    def stdev(self) -> Any:
        return _root(self.variance())

    def sampleStdev(self) -> Any:
        return _root(self.sampleVariance())

    def asDict(self, sample: bool = False) -> dict[str, float]:
        """All the statistics by name. As in PySpark, the default gives the n - 1 spread and `sample=True` the n one."""
        variance = self.variance() if sample else self.sampleVariance()
        names = ("count", "mean", "sum", "min", "max")
        return {name: getattr(self, name)() for name in names} | {"stdev": _root(variance), "variance": variance}

    def __repr__(self) -> str:
        names = ("count", "mean", "stdev", "max", "min")
        return "(" + ", ".join(f"{name}: {getattr(self, name)()}" for name in names) + ")"


def _joint_mean(smaller: tuple[int, float], larger: tuple[int, float]) -> float:
    (few, few_mean), (many, many_mean) = smaller, larger
    # Nudging the larger side's mean loses less precision, unless the sides are of like size.
    if many > 10 * few:
        return many_mean + (few_mean - many_mean) * few / (few + many)
    return (few_mean * few + many_mean * many) / (few + many)
