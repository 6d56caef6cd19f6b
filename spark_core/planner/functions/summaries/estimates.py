"""HyperLogLog's estimate, from how many registers are empty and the sum of their powers."""

from __future__ import annotations

import os
from bisect import bisect_left
from functools import cache

from spark_core.expressions.builders import choose, field
from spark_core.expressions.functions import AT_MOST, FLOAT_ADD, FLOAT_MULTIPLY, INT_TO_FLOAT, LESS
from spark_core.expressions.sql import numbers as n
from spark_core.expressions.sql.callbacks import by_row
from spark_core.expressions.tree import FLOAT, Expression

from ...values import all_of

_SMALL_ALPHAS = {16: 0.673, 32: 0.697, 64: 0.709}
_LINEAR_UP_TO, _BIASED_UP_TO = 2.5, 5  # values for each register
_LEAST_BITS, _MOST_CORRECTED_BITS, _NEIGHBOURS = 4, 18, 6


@cache
def _measured(bits: int) -> tuple[list[float], list[float]]:
    with open(os.path.join(os.path.dirname(__file__), "biases.txt"), encoding="ascii") as file:
        numbers = list(map(float, file.read().split("\n\n")[1 + bits - _LEAST_BITS].split()))
    return numbers[::2], numbers[1::2]


def _unbiased(raw: float, bits: int) -> float:
    """Less the mean bias of the nearest measurements."""
    estimates, biases = _measured(bits)
    low = max(bisect_left(estimates, raw) - _NEIGHBOURS + 1, 0)
    high = min(low + _NEIGHBOURS, len(estimates))
    while high < len(estimates) and abs(estimates[high] - raw) < abs(estimates[low] - raw):
        low, high = low + 1, high + 1
    return raw - sum(biases[low:high]) / (high - low)


def estimate(registers: Expression, bits: int) -> Expression:
    empty, size = field(registers, 0), 1 << bits
    scale = _SMALL_ALPHAS.get(size, 0.7213 / (1 + 1.079 / size)) * size * size
    raw = n.FLOAT_DIVIDE(n.real(scale), field(registers, 1))
    linear = FLOAT_MULTIPLY(n.real(size), n.MATH["log"](n.FLOAT_DIVIDE(n.real(size), INT_TO_FLOAT(empty))))
    is_biased = LESS(raw, n.real(_BIASED_UP_TO * size * (bits <= _MOST_CORRECTED_BITS)))
    corrected = choose(is_biased, by_row(_unbiased, FLOAT, raw, given=(bits,)), raw)
    count = choose(all_of([n.is_less(0, empty), AT_MOST(raw, n.real(_LINEAR_UP_TO * size))]), linear, corrected)
    return n.FLOAT_TO_INT(FLOAT_ADD(count, n.real(0.5)), constants=(-1,))
