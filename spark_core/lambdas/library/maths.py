"""The `math` module."""

import math

from spark_core.expressions import functions as f
from spark_core.expressions import python as py
from spark_core.expressions.builders import negate
from spark_core.expressions.tree import FLOAT, Constant, Expression

from ..calls import call_method
from ..run import Run
from ..table import compiles
from ..values import Symbol
from .numbers import FLOAT_ZERO, ZERO, as_float, as_int

INFINITY = Constant(math.inf, FLOAT)

for _name, _function in py.MATH.items():
    compiles(getattr(math, _name))(lambda run, x, /, *, _f=_function: run.compute(_f, as_float(run, x)))

for _name in ("floor", "ceil", "trunc"):
    compiles(getattr(math, _name))(lambda run, x, /, *, _n=_name: call_method(run, x, f"__{_n}__"))

for _real, _function in (
    (math.pow, py.FLOAT_POWER),
    (math.atan2, py.FLOAT_ATAN2),
    (math.fmod, py.FLOAT_FMOD),
    (math.copysign, f.FLOAT_COPYSIGN),
):
    compiles(_real)(lambda run, x, y, /, *, _f=_function: run.compute(_f, as_float(run, x), as_float(run, y)))

for _converter, _factor in ((math.radians, math.pi / 180), (math.degrees, 180 / math.pi)):
    compiles(_converter)(lambda run, x, /, *, _c=_factor: f.FLOAT_MULTIPLY(as_float(run, x), Constant(_c, FLOAT)))


def _logarithm(run: Run, x: Symbol) -> Expression:
    value = as_float(run, x)
    if run.catcher:
        run.raise_if(f.EQUAL(value, FLOAT_ZERO), ValueError)
    return run.compute(py.MATH["log"], value)


@compiles(math.log)
def log(run: Run, x: Symbol, base: Symbol | None = None, /) -> Symbol:
    value = _logarithm(run, x)
    return value if base is None else run.compute(py.FLOAT_DIVIDE, value, _logarithm(run, base))


@compiles(math.fabs)
def fabs(run: Run, x: Symbol, /) -> Expression:
    return f.FLOAT_ABS(as_float(run, x))


@compiles(math.isnan)
def is_nan(run: Run, x: Symbol, /) -> Symbol:
    return negate(f.EQUAL(as_float(run, x), as_float(run, x)))


@compiles(math.isinf)
def is_infinite(run: Run, x: Symbol, /) -> Symbol:
    return f.EQUAL(fabs(run, x), INFINITY)


@compiles(math.isfinite)
def is_finite(run: Run, x: Symbol, /) -> Symbol:
    return f.LESS(fabs(run, x), INFINITY)


@compiles(math.gcd)
def gcd(run: Run, *numbers: Symbol) -> Symbol:
    result: Expression = ZERO
    for number in numbers:
        result = run.compute(f.INT_GCD, result, as_int(run, number))
    return result
