"""HyperLogLog's estimate, from how many registers are empty and the sum of their powers."""

from __future__ import annotations

from spark_core.expressions.builders import choose, field
from spark_core.expressions.functions import AT_MOST, FLOAT_ADD, FLOAT_MULTIPLY, FLOAT_SUBTRACT, INT_TO_FLOAT, LESS
from spark_core.expressions.sql import numbers as n
from spark_core.expressions.sql.callbacks import by_row
from spark_core.expressions.tree import FLOAT, Expression

from ...values import all_of

# From Heule, Nunkesser and Hall (2013): up to these counts, the empty registers tell more. The first is for 4 bits.
_LINEAR_UP_TO = (10, 20, 40, 80, 220, 400, 900, 1800, 3100, 6500, 11500, 20000, 50000, 120000, 350000)
_SMALL_ALPHAS = {16: 0.673, 32: 0.697, 64: 0.709}
_BIASED_UP_TO = 5  # values for each register


def _unbiased(raw: float, size: int, scale: float) -> float:
    """The count at which the raw estimate is expected to be this one."""
    from math import exp

    def expected(load: float) -> float:
        mean = exp(-load) + sum((exp(-load / 2**rank) - exp(-2 * load / 2**rank)) / 2**rank for rank in range(1, 24))
        return scale / (size * mean)

    load = raw / size
    for _ in range(20):
        load += (raw - expected(load)) / size
    return max(load, 0.0) * size


def estimate(registers: Expression, bits: int) -> Expression:
    empty, size = field(registers, 0), 1 << bits
    scale = _SMALL_ALPHAS.get(size, 0.7213 / (1 + 1.079 / size)) * size * size
    raw = n.FLOAT_DIVIDE(n.real(scale), field(registers, 1))
    linear = FLOAT_MULTIPLY(n.real(size), n.MATH["log"](n.FLOAT_DIVIDE(n.real(size), INT_TO_FLOAT(empty))))
    if bits - 4 < len(_LINEAR_UP_TO):
        is_few = AT_MOST(linear, n.real(_LINEAR_UP_TO[bits - 4]))
        is_biased = LESS(raw, n.real(_BIASED_UP_TO * size))
        raw = choose(is_biased, by_row(_unbiased, FLOAT, raw, given=(size, scale)), raw)
    else:
        is_few = AT_MOST(raw, n.real(2.5 * size))
    count = choose(all_of([n.is_less(0, empty), is_few]), linear, raw)
    return n.FLOAT_TO_INT(FLOAT_ADD(count, n.real(0.5)), constants=(-1,))
