"""Functions of numbers and their bits."""

from __future__ import annotations

from spark_core.errors import PySparkValueError

from ..column import Column, ColumnOrName, call, lit
from ._arguments import (
    literal_or,
    literals,
    operand,
    seeded,
)


def abs(col: ColumnOrName) -> Column:
    return call("abs", col)


def acos(col: ColumnOrName) -> Column:
    return call("acos", col)


def acosh(col: ColumnOrName) -> Column:
    return call("acosh", col)


def asin(col: ColumnOrName) -> Column:
    return call("asin", col)


def asinh(col: ColumnOrName) -> Column:
    return call("asinh", col)


def atan(col: ColumnOrName) -> Column:
    return call("atan", col)


def atan2(col1: ColumnOrName | float, col2: ColumnOrName | float) -> Column:
    return call("atan2", operand(col1), operand(col2))


def atanh(col: ColumnOrName) -> Column:
    return call("atanh", col)


def bin(col: ColumnOrName) -> Column:
    return call("bin", col)


def bround(col: ColumnOrName, scale: Column | int | None = None) -> Column:
    """Rounds halves to the even neighbour."""
    return call("bround", col, literal_or(scale, 0))


def cbrt(col: ColumnOrName) -> Column:
    return call("cbrt", col)


def ceil(col: ColumnOrName, scale: Column | int | None = None) -> Column:
    return call("ceil", col, *literals(scale))


def ceiling(col: ColumnOrName, scale: Column | int | None = None) -> Column:
    return call("ceiling", col, *literals(scale))


def conv(col: ColumnOrName, fromBase: int, toBase: int) -> Column:
    """Digits in one base as digits in another."""
    return call("conv", col, lit(fromBase), lit(toBase))


def cos(col: ColumnOrName) -> Column:
    return call("cos", col)


def cosh(col: ColumnOrName) -> Column:
    return call("cosh", col)


def cot(col: ColumnOrName) -> Column:
    return call("cot", col)


def csc(col: ColumnOrName) -> Column:
    return call("csc", col)


def degrees(col: ColumnOrName) -> Column:
    return call("degrees", col)


def e() -> Column:
    return call("e")


def exp(col: ColumnOrName) -> Column:
    return call("exp", col)


def expm1(col: ColumnOrName) -> Column:
    return call("expm1", col)


def factorial(col: ColumnOrName) -> Column:
    return call("factorial", col)


def floor(col: ColumnOrName, scale: Column | int | None = None) -> Column:
    return call("floor", col, *literals(scale))


def greatest(*cols: ColumnOrName) -> Column:
    if len(cols) < 2:
        raise PySparkValueError("greatest takes at least two columns.", "WRONG_NUM_COLUMNS")
    return call("greatest", *cols)


def hex(col: ColumnOrName) -> Column:
    return call("hex", col)


def hypot(col1: ColumnOrName | float, col2: ColumnOrName | float) -> Column:
    return call("hypot", operand(col1), operand(col2))


def least(*cols: ColumnOrName) -> Column:
    if len(cols) < 2:
        raise PySparkValueError("least takes at least two columns.", "WRONG_NUM_COLUMNS")
    return call("least", *cols)


def ln(col: ColumnOrName) -> Column:
    return call("ln", col)


def log(arg1: ColumnOrName | float, arg2: ColumnOrName | None = None) -> Column:
    """The natural logarithm, or with two arguments that of the second to the base of the first."""
    return call("ln", operand(arg1)) if arg2 is None else call("log", operand(arg1), arg2)


def log10(col: ColumnOrName) -> Column:
    return call("log10", col)


def log1p(col: ColumnOrName) -> Column:
    return call("log1p", col)


def log2(col: ColumnOrName) -> Column:
    return call("log2", col)


def negate(col: ColumnOrName) -> Column:
    return call("negative", col)


def negative(col: ColumnOrName) -> Column:
    return call("negative", col)


def pi() -> Column:
    return call("pi")


def pmod(dividend: ColumnOrName | float, divisor: ColumnOrName | float) -> Column:
    """The remainder that is never negative for a positive divisor."""
    return call("pmod", operand(dividend), operand(divisor))


def positive(col: ColumnOrName) -> Column:
    return call("positive", col)


def pow(col1: ColumnOrName | float, col2: ColumnOrName | float) -> Column:
    return call("power", operand(col1), operand(col2))


def power(col1: ColumnOrName | float, col2: ColumnOrName | float) -> Column:
    return call("power", operand(col1), operand(col2))


def radians(col: ColumnOrName) -> Column:
    return call("radians", col)


def rand(seed: int | None = None) -> Column:
    return call("rand", seeded(seed))


def randn(seed: int | None = None) -> Column:
    return call("randn", seeded(seed))


def rint(col: ColumnOrName) -> Column:
    """The nearest whole number as a double, halves to even."""
    return call("rint", col)


def round(col: ColumnOrName, scale: Column | int | None = None) -> Column:
    """Rounds halves away from zero."""
    return call("round", col, literal_or(scale, 0))


def sec(col: ColumnOrName) -> Column:
    return call("sec", col)


def sign(col: ColumnOrName) -> Column:
    return call("sign", col)


def signum(col: ColumnOrName) -> Column:
    return call("signum", col)


def sin(col: ColumnOrName) -> Column:
    return call("sin", col)


def sinh(col: ColumnOrName) -> Column:
    return call("sinh", col)


def sqrt(col: ColumnOrName) -> Column:
    return call("sqrt", col)


def tan(col: ColumnOrName) -> Column:
    return call("tan", col)


def tanh(col: ColumnOrName) -> Column:
    return call("tanh", col)


def try_add(left: ColumnOrName, right: ColumnOrName) -> Column:
    return call("try_add", left, right)


def try_divide(left: ColumnOrName, right: ColumnOrName) -> Column:
    return call("try_divide", left, right)


def try_mod(left: ColumnOrName, right: ColumnOrName) -> Column:
    return call("try_mod", left, right)


def try_multiply(left: ColumnOrName, right: ColumnOrName) -> Column:
    return call("try_multiply", left, right)


def try_subtract(left: ColumnOrName, right: ColumnOrName) -> Column:
    return call("try_subtract", left, right)


def unhex(col: ColumnOrName) -> Column:
    return call("unhex", col)


def uniform(min: Column | int | float, max: Column | int | float, seed: Column | int | None = None) -> Column:
    return call("uniform", lit(min), lit(max), seeded(seed))


def width_bucket(v: ColumnOrName, min: ColumnOrName, max: ColumnOrName, numBucket: ColumnOrName | int) -> Column:
    return call("width_bucket", v, min, max, operand(numBucket))


def bit_count(col: ColumnOrName) -> Column:
    return call("bit_count", col)


def bit_get(col: ColumnOrName, pos: ColumnOrName) -> Column:
    return call("bit_get", col, pos)


def bitwise_not(col: ColumnOrName) -> Column:
    return call("~", col)


def getbit(col: ColumnOrName, pos: ColumnOrName) -> Column:
    return call("getbit", col, pos)


def shiftleft(col: ColumnOrName, numBits: int) -> Column:
    return call("shiftleft", col, lit(numBits))


def shiftright(col: ColumnOrName, numBits: int) -> Column:
    return call("shiftright", col, lit(numBits))


def shiftrightunsigned(col: ColumnOrName, numBits: int) -> Column:
    return call("shiftrightunsigned", col, lit(numBits))


def random(seed: int | None = None) -> Column:
    return call("rand", seeded(seed))


bitwiseNOT, toDegrees, toRadians = bitwise_not, degrees, radians
shiftLeft, shiftRight, shiftRightUnsigned = shiftleft, shiftright, shiftrightunsigned
