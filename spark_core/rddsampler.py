"""Random samples of partitions.

Programs rely on a seed to repeat a train/test split, so the order in which numbers are drawn here is fixed: it is the
one under which a seed picks the rows that it picks in PySpark.
"""

import math
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping
from itertools import repeat
from typing import TYPE_CHECKING, Any, TypeVar

if TYPE_CHECKING:
    from random import Random

T = TypeVar("T")

# From this mean on, a Poisson draw sums waiting times, because a product of uniform numbers gets too small.
_LARGE_MEAN = 20.0
_WARM_UP_DRAWS = 10
# The accepted chance that `take_sample` draws too few rows and must draw again.
_SHORTFALL_CHANCE = 0.00005


def _generator(seed: int) -> "Random":
    import random

    return random.Random(seed)


# A sample is first drawn ten standard deviations too large, and that size must still be an index.
_LARGEST_SAMPLE = sys.maxsize - 10 * math.isqrt(sys.maxsize)


def choose_seed(seed: int | None) -> int:
    """The given seed, or one from `random`, so that `random.seed` makes a program repeatable."""
    import random

    return random.randint(0, sys.maxsize) if seed is None else seed


def _poisson(generator: "Random", mean: float) -> int:
    arrivals = 0
    if mean >= _LARGE_MEAN:
        elapsed = 0.0
        while (elapsed := elapsed + generator.expovariate(mean)) < 1.0:
            arrivals += 1
    else:
        product, floor = 1.0, math.exp(-mean)
        while (product := product * generator.random()) > floor:
            arrivals += 1
    return arrivals


class _Sampler:
    """A function of a partition's index and rows. The seed is fixed when it is made, so a retry picks the same rows."""

    def __init__(self, seed: int | None) -> None:
        self.seed = choose_seed(seed)

    def _start(self, partition_index: int) -> "Random":
        generator = _generator(self.seed ^ partition_index)
        for _ in range(_WARM_UP_DRAWS):
            generator.randrange(2)
        return generator


class RangeSampler(_Sampler):
    """Keeps the rows whose draw falls in [low, high): with one seed, adjoining ranges split the rows between them."""

    def __init__(self, low: float, high: float, seed: int | None) -> None:
        super().__init__(seed)
        self.low = low
        self.high = high

    def __call__(self, partition_index: int, iterator: Iterable[T]) -> Iterator[T]:
        draw, low, high = self._start(partition_index).random, self.low, self.high
        return (row for row in iterator if low <= draw() < high)


class BernoulliSampler(RangeSampler):
    """Keeps each row with the chance `fraction`."""

    def __init__(self, fraction: float, seed: int | None) -> None:
        super().__init__(0.0, fraction, seed)


class PoissonSampler(_Sampler):
    """Samples with replacement: gives each row `fraction` times on average."""

    def __init__(self, fraction: float, seed: int | None) -> None:
        super().__init__(seed)
        self.fraction = fraction

    def __call__(self, partition_index: int, iterator: Iterable[T]) -> Iterator[T]:
        generator = self._start(partition_index)
        for row in iterator:
            yield from repeat(row, _poisson(generator, self.fraction))


class StratifiedSampler(_Sampler):
    """Samples pairs, with a fraction for each key."""

    def __init__(self, with_replacement: bool, fractions: Mapping[Any, float], seed: int | None) -> None:
        super().__init__(seed)
        self.with_replacement = with_replacement
        self.fractions = fractions

    def __call__(self, partition_index: int, iterator: Iterable[tuple[Any, T]]) -> Iterator[tuple[Any, T]]:
        generator = self._start(partition_index)
        for key, value in iterator:
            fraction = self.fractions[key]
            copies = _poisson(generator, fraction) if self.with_replacement else generator.random() < fraction
            yield from repeat((key, value), copies)


def _fraction_that_suffices(wanted: int, total: int, with_replacement: bool) -> float:
    """A fraction enough above wanted / total that a sample is almost never short."""
    share = wanted / total
    if with_replacement:
        deviations = 9 if wanted < 12 else 5  # a Poisson count with a small mean is far from normal
        return share + deviations * math.sqrt(share / total)
    slack = -math.log(_SHORTFALL_CHANCE) / total  # Chernoff's bound
    return min(1.0, share + slack + math.sqrt(slack * slack + 2 * slack * share))


def take_sample(
    count: Callable[[], int],
    sample: Callable[[float, int], list[T]],
    with_replacement: bool,
    num: int,
    seed: int | None,
) -> list[T]:
    """`num` rows in random order (all, if there are fewer and none may repeat). `sample(fraction, seed)` collects."""
    if not 0 <= num <= _LARGEST_SAMPLE:
        raise ValueError(f"Cannot take a sample of {num} rows: the size must be from 0 to {_LARGEST_SAMPLE}.")
    if num == 0 or (total := count()) == 0:
        return []
    seed = choose_seed(seed)
    generator = _generator(seed)
    wanted = num if with_replacement else min(num, total)
    fraction = _fraction_that_suffices(wanted, total, with_replacement)
    # A sample of everything cannot grow by drawing again.
    while len(rows := sample(fraction, seed)) < wanted and (with_replacement or fraction < 1):
        seed = generator.randint(0, sys.maxsize)
    generator.shuffle(rows)
    return rows[:num]
