"""Arithmetic, and conversions to numbers."""

import sys

from spark_core.expressions import functions as f
from spark_core.expressions import python as py
from spark_core.expressions.builders import both, choose, either, integer, negate
from spark_core.expressions.tree import BOOL, FLOAT, INT, STR, Constant, Expression

from ..calls import call_method, operate, truth
from ..declined import Declined
from ..run import Run
from ..table import compiles, method, operation
from ..values import NO, NONE, Known, NoneType, Record, Symbol, describe, is_none, scalar, type_of

INTEGERS, NUMBERS = (bool, int), (bool, int, float)
ZERO, ONE, FLOAT_ZERO = integer(0), integer(1), Constant(0.0, FLOAT)
# fmt: off
ON_INTS = {
    "+": f.INT_ADD, "-": f.INT_SUBTRACT, "*": f.INT_MULTIPLY, "//": py.INT_FLOOR_DIVIDE, "%": py.INT_MODULO,
    "**": py.INT_POWER, "&": f.INT_AND, "|": f.INT_OR, "^": f.INT_XOR, "<<": py.INT_SHIFT_LEFT,
    ">>": py.INT_SHIFT_RIGHT,
}
ON_FLOATS = {
    "+": f.FLOAT_ADD, "-": f.FLOAT_SUBTRACT, "*": f.FLOAT_MULTIPLY, "/": py.FLOAT_DIVIDE, "%": py.FLOAT_MODULO,
    "//": py.FLOAT_FLOOR_DIVIDE, "**": py.FLOAT_POWER,
}
# fmt: on


def as_int(run: Run, number: Symbol) -> Expression:
    if type_of(number) in (NoneType, float, str):
        run.throw(TypeError)
    if type_of(number) is not bool:
        return scalar(number, INT)
    return integer(int(number.value)) if isinstance(number, Known | Constant) else f.BOOL_TO_INT(scalar(number))


def as_float(run: Run, number: Symbol, exactly: bool = False) -> Expression:
    """With `exactly`, rows fail whose integer has more digits than a float."""
    if type_of(number) not in INTEGERS:
        return run.throw(TypeError) if type_of(number) in (NoneType, str) else scalar(number, FLOAT)
    is_constant = isinstance(number, Known | Constant) and abs(value := number.value) < 2**1000
    if is_constant and (not exactly or float(value) == value):
        return Constant(float(value), FLOAT)
    return run.compute(f.INT_TO_EXACT_FLOAT if exactly else f.INT_TO_FLOAT, as_int(run, number))


@operation("+ - * / // % **", NUMBERS, NUMBERS)
@operation("& | ^ << >>", INTEGERS, INTEGERS)
def arithmetic(run: Run, sign: str, a: Symbol, b: Symbol) -> Symbol:
    kinds = type_of(a), type_of(b)
    if sign == "**" and kinds[0] is float and isinstance(b, Known) and b.value == 2 and sys.platform == "linux":
        return run.compute(py.FLOAT_SQUARE, scalar(a))
    if float in kinds or (sign == "**" and isinstance(b, Known) and b.value < 0):
        return run.compute(ON_FLOATS[sign], as_float(run, a), as_float(run, b))
    if sign == "/":
        return run.compute(py.FLOAT_DIVIDE, as_float(run, a, exactly=True), as_float(run, b, exactly=True))
    if kinds == (bool, bool) and sign in ("&", "|", "^"):
        x, y = scalar(a), scalar(b)
        return both(x, y) if sign == "&" else either(x, y) if sign == "|" else negate(f.EQUAL(x, y))
    x, y = as_int(run, a), as_int(run, b)
    if isinstance(y, Constant) and y.value >= 2:
        if sign in ("//", "%"):
            return run.compute(py.INT_MODULO_BY if sign == "%" else py.INT_FLOOR_DIVIDE_BY, x, constants=(y.value,))
        if sign == "**" and y.value == 2:
            return run.compute(f.INT_MULTIPLY, x, x)
    return run.compute(ON_INTS[sign], x, y)


@method(NUMBERS, "__neg__")
def negative(run: Run, a: Symbol) -> Symbol:
    return f.FLOAT_NEGATE(scalar(a)) if type_of(a) is float else run.compute(f.INT_SUBTRACT, ZERO, as_int(run, a))


@method(NUMBERS, "__pos__")
@method(INTEGERS, "__int__", "__trunc__", "__floor__", "__ceil__")
def positive(run: Run, a: Symbol) -> Symbol:
    return a if type_of(a) is float else as_int(run, a)


@method(INTEGERS, "__invert__")
def inverted(run: Run, a: Symbol) -> Symbol:
    return f.INT_XOR(as_int(run, a), integer(-1))


@method(NUMBERS, "__abs__")
def magnitude(run: Run, a: Symbol) -> Symbol:
    if type_of(a) is float:
        return f.FLOAT_ABS(scalar(a))
    value = as_int(run, a)
    return choose(f.LESS(value, ZERO), run.compute(f.INT_SUBTRACT, ZERO, value), value)


@method((int, float), "__bool__")
def is_not_zero(run: Run, a: Symbol) -> Symbol:
    return negate(f.EQUAL(scalar(a), ZERO if type_of(a) is int else FLOAT_ZERO))


@method(NUMBERS, "__float__")
def number_to_float(run: Run, a: Symbol) -> Symbol:
    return as_float(run, a)


for _name, _function in (
    ("__int__", py.FLOAT_TRUNC),
    ("__trunc__", py.FLOAT_TRUNC),
    ("__floor__", py.FLOAT_FLOOR),
    ("__ceil__", py.FLOAT_CEIL),
):
    method(float, _name)(lambda run, a, function=_function: run.compute(function, scalar(a)))


@method(float, "is_integer")
def is_integer(run: Run, a: Symbol) -> Symbol:
    return operate(run, "==", operate(run, "%", a, Known(1.0)), Known(0.0))


@method(NUMBERS, "__round__")
def rounded(run: Run, a: Symbol, places: Symbol = NONE) -> Symbol:
    if type_of(a) is float:
        if is_none(places):
            return run.compute(py.FLOAT_ROUND, scalar(a))
        return run.compute(py.FLOAT_ROUND_TO, scalar(a), as_int(run, places))
    if is_none(places):
        return as_int(run, a)
    if not (isinstance(places, Known) and type(places.value) is int and -18 < places.value < 0):
        run.fail_if(f.LESS(as_int(run, places), ZERO))
        return as_int(run, a)
    unit = 10**-places.value
    is_odd = operate(run, "&", operate(run, "//", a, Known(unit)), Known(1))
    nudged = operate(run, "+", operate(run, "+", a, Known(unit // 2 - 1)), is_odd)
    return operate(run, "*", operate(run, "//", nudged, Known(unit)), Known(unit))


@compiles(int)
def to_int(run: Run, value: Symbol, base: Symbol = NONE) -> Symbol:
    if not is_none(base) and not (isinstance(base, Known) and base.value == 10 and type_of(value) is str):
        raise Declined("`int` with a base has no kernel")
    if type_of(value) is str:
        return run.compute(py.STR_TO_INT, scalar(value, STR))
    return call_method(run, value, "__int__")


@compiles(float)
def to_float(run: Run, value: Symbol) -> Symbol:
    if type_of(value) is str:
        return run.compute(py.STR_TO_FLOAT, scalar(value, STR))
    return call_method(run, value, "__float__")


@compiles(bool)
def to_bool(run: Run, value: Symbol = NO) -> Symbol:
    return scalar(truth(run, value), BOOL)


@compiles(abs)
def absolute(run: Run, value: Symbol, /) -> Symbol:
    return call_method(run, value, "__abs__")


@compiles(round)
def round_number(run: Run, number: Symbol, ndigits: Symbol = NONE) -> Symbol:
    return call_method(run, number, "__round__", ndigits)


@compiles(pow)
def power(run: Run, base: Symbol, exp: Symbol) -> Symbol:
    return operate(run, "**", base, exp)


@compiles(divmod)
def divide_with_rest(run: Run, a: Symbol, b: Symbol, /) -> Symbol:
    if type_of(a) is str:
        raise Declined(f"`divmod` of {describe(a)} has no kernel")
    return Record(tuple, (operate(run, "//", a, b), operate(run, "%", a, b)))
