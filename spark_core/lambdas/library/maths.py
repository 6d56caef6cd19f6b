"""The `math` module."""

import math
from collections.abc import Iterable
from typing import Any

from spark_core.expressions import functions as f
from spark_core.expressions import python as py
from spark_core.expressions.builders import negate, widen
from spark_core.expressions.tree import FLOAT, Constant, Expression

from ..calls import call, call_method
from ..run import Run
from ..sequences import Sequence, as_column, consume, map_items
from ..table import compiles
from ..values import YES, Known, Symbol
from .numbers import FLOAT_ZERO, ZERO, as_float, as_int

INFINITY, CLOSE = Constant(math.inf, FLOAT), Known(1e-9)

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


def _floats(run: Run, items: Sequence) -> Expression:
    numbers = map_items(run, items, lambda item: run.cases(lambda number: as_float(run, number), item))
    return widen(as_column(run, numbers), f.FLOATS)


@compiles(math.fsum, raw=True)
def exact_sum(run: Run, iterable: Symbol, /) -> Symbol:
    return consume(run, iterable, lambda items: run.compute(f.LIST_SUM_EXACTLY, _floats(run, items)))


@compiles(math.hypot)
def hypotenuse(run: Run, *sides: Symbol) -> Symbol:
    return run.compute(f.LIST_NORM, _floats(run, sides))


@compiles(math.dist, raw=True)
def distance(run: Run, p: Symbol, q: Symbol, /) -> Symbol:
    def difference(pair: Any) -> Symbol:
        return run.cases(lambda a, b: f.FLOAT_SUBTRACT(as_float(run, a), as_float(run, b)), *pair.parts)

    pairs = call(run, Known(zip), p, q, strict=YES)
    return consume(run, pairs, lambda items: run.compute(f.LIST_NORM, _floats(run, map_items(run, items, difference))))


def _product(numbers: Iterable[Any], start: Any) -> Any:
    for number in numbers:
        start = start * number
    return start


def _is_close(a: float, b: float, rel_tol: float, abs_tol: float) -> bool:
    if rel_tol < 0 or abs_tol < 0:
        raise ValueError
    gap = abs(b - a)
    is_near = gap <= abs(rel_tol * b) or gap <= abs(rel_tol * a) or gap <= abs_tol
    return a == b or (is_near and not math.isinf(a) and not math.isinf(b))


@compiles(math.prod, raw=True)
def product(run: Run, numbers: Symbol, /, *, start: Symbol | None = None) -> Symbol:
    return call(run, Known(_product), numbers, start or Known(1))


@compiles(math.isclose)
def is_close(run: Run, a: Symbol, b: Symbol, *, rel_tol: Symbol = CLOSE, abs_tol: Symbol = FLOAT_ZERO) -> Symbol:
    return call(run, Known(_is_close), *[as_float(run, number) for number in (a, b, rel_tol, abs_tol)])


@compiles(math.gcd)
def gcd(run: Run, *numbers: Symbol) -> Symbol:
    result: Expression = ZERO
    for number in numbers:
        result = run.compute(f.INT_GCD, result, as_int(run, number))
    return result
