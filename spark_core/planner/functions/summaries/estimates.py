"""HyperLogLog's estimate, from how many registers are empty and the sum of their powers."""

from __future__ import annotations

from bisect import bisect_left
from functools import cache
from math import exp

from spark_core.expressions.builders import choose, field
from spark_core.expressions.functions import AT_MOST, FLOAT_ADD, FLOAT_MULTIPLY, INT_TO_FLOAT, LESS
from spark_core.expressions.sql import numbers as n
from spark_core.expressions.sql.callbacks import by_row
from spark_core.expressions.tree import FLOAT, Expression

from ...values import all_of

_SMALL_ALPHAS = {16: 0.673, 32: 0.697, 64: 0.709}
_LINEAR_UP_TO, _BIASED_UP_TO = 2.5, 5  # values for each register
_USUAL_SIZE, _MOST_CORRECTED_BITS = 512, 18
# For the usual size, each step of what Spark takes off a raw estimate: where it ends, and how much. These were fitted
# to its answers for the first 1 to 2,700 numbers of 400 ranges.
_MEASURED_STEPS = """
1286.25 32.055 1297.62 30.639 1309.72 29.636 1321.76 28.394 1332.27 27.567 1344.73 26.774 1356.62 25.862
1370.05 25.068 1380.45 24.563 1393.37 23.884 1404.69 22.917 1417.21 22.184 1427.69 21.592 1441.07 20.570
1453.61 19.399 1464.79 18.799 1477.33 17.905 1489.21 17.208 1499.63 16.306 1512.16 15.809 1526.33 15.010
1536.52 14.188 1550.57 13.491 1560.52 13.055 1573.61 12.222 1585.75 11.715 1597.75 11.272 1610.62 10.396
1622.82 10.119 1634.36 9.183 1647.15 8.860 1659.18 8.211 1670.94 7.680 1684.25 7.446 1695.77 6.752
1709.72 6.277 1720.10 6.155 1732.70 5.605 1745.55 5.199 1759.12 4.637 1770.90 4.621 1783.47 4.398
1796.13 3.604 1807.88 3.762 1819.37 3.361 1834.78 2.853 1844.55 2.289 1856.84 1.699 1870.34 1.347
1882.85 0.513 1894.79 0.359 1908.59 0.301 1918.20 0.088 1931.85 -0.296 1943.48 -0.651 1958.30 -1.103
1971.00 -1.385 1982.86 -1.481 1994.54 -1.981 2006.43 -1.889 2020.31 -2.191 2033.43 -1.732 2045.99 -2.071
2056.78 -2.528 2069.87 -3.054 2081.68 -3.622 2096.02 -3.809 2107.65 -4.492 2121.65 -4.851 2132.70 -4.811
2145.74 -4.758 2156.43 -4.679 2170.22 -5.077 2183.14 -5.284 2196.60 -5.359 2209.56 -5.944 2220.41 -5.896
2233.43 -6.296 2247.68 -5.824 2260.93 -5.571 2272.17 -5.344 2285.08 -5.096 2297.08 -5.424 2312.14 -5.292
2325.13 -5.371 2336.84 -5.365 2349.73 -5.668 2362.74 -5.772 2375.18 -5.357 2387.21 -4.965 2400.66 -5.356
2410.52 -5.829 2438.32 -6.443 2451.92 -7.190 2461.32 -7.665 2475.30 -8.180 2487.29 -8.197 2502.72 -7.693
2514.06 -7.774 2554.06 -7.371 2560.00 -7.445
"""


@cache
def _steps() -> tuple[list[float], list[float]]:
    numbers = list(map(float, _MEASURED_STEPS.split()))
    return numbers[::2], numbers[1::2]


def _unbiased(raw: float, size: int, scale: float) -> float:
    """For other sizes, the count at which the raw estimate is expected to be this one."""
    if size == _USUAL_SIZE:
        ends, biases = _steps()
        return raw - biases[bisect_left(ends, raw)]
    load = raw / size
    for _ in range(6):
        mean = exp(-load) + sum((exp(-load / 2**rank) - exp(-2 * load / 2**rank)) / 2**rank for rank in range(1, 24))
        load += (raw - scale / (size * mean)) / size
    return load * size


def estimate(registers: Expression, bits: int) -> Expression:
    empty, size = field(registers, 0), 1 << bits
    scale = _SMALL_ALPHAS.get(size, 0.7213 / (1 + 1.079 / size)) * size * size
    raw = n.FLOAT_DIVIDE(n.real(scale), field(registers, 1))
    linear = FLOAT_MULTIPLY(n.real(size), n.MATH["log"](n.FLOAT_DIVIDE(n.real(size), INT_TO_FLOAT(empty))))
    is_biased = LESS(raw, n.real(_BIASED_UP_TO * size * (bits <= _MOST_CORRECTED_BITS)))
    corrected = choose(is_biased, by_row(_unbiased, FLOAT, raw, given=(size, scale)), raw)
    count = choose(all_of([n.is_less(0, empty), AT_MOST(raw, n.real(_LINEAR_UP_TO * size))]), linear, corrected)
    return n.FLOAT_TO_INT(FLOAT_ADD(count, n.real(0.5)), constants=(-1,))
