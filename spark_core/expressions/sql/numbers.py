"""Integers that wrap at 64 bits, doubles, and the unscaled values of decimals."""

from spark_core._kernels import doubles, integers, unscaled
from spark_core.columnar import optional
from spark_core.datatypes.shapes import WIDE

from ..builders import choose, negate
from ..functions import EQUAL, INT_XOR, LESS
from ..python import INT_FLOOR_DIVIDE_BY, INT_MODULO_BY
from ..registry import Function
from ..tree import BOOL, FALSE, FLOAT, INT, TRUE, Constant, Expression
from . import declare

ZERO, ONE = Constant(0, INT), Constant(1, INT)
ADD, SUBTRACT, MULTIPLY, SHIFT_LEFT, SHIFT_RIGHT, SHIFT_RIGHT_UNSIGNED, QUOTIENT, REMAINDER = (
    declare(integers, name, (INT, INT), INT, cheap=True)
    for name in (
        "add", "subtract", "multiply", "shift_left", "shift_right", "shift_right_unsigned", "quotient", "remainder"
    )
)  # fmt: skip
SUM_FITS, DIFFERENCE_FITS, PRODUCT_FITS = (
    declare(integers, f"{name}_fits", (INT, INT), BOOL, cheap=True) for name in ("sum", "difference", "product")
)
COUNT_BITS = declare(integers, "count_bits", (INT,), INT)
_WITHIN = declare(integers, "within", (INT,), BOOL, cheap=True, with_option=True)
_WRAP = declare(integers, "wrap", (INT,), INT, cheap=True, with_option=True)

FLOAT_DIVIDE = declare(doubles, "divide", (FLOAT, FLOAT), FLOAT, cheap=True)
FLOAT_REMAINDER, POWER, ATAN2, HYPOT = (
    declare(doubles, name, (FLOAT, FLOAT), FLOAT) for name in ("remainder", "pow", "atan2", "hypot")
)
TO_SINGLE = declare(doubles, "to_single", (FLOAT,), FLOAT, cheap=True)
INT_TO_SINGLE = declare(doubles, "int_to_single", (INT,), FLOAT, cheap=True)
FLOAT_TO_INT = declare(doubles, "to_int", (FLOAT,), INT, cheap=True, with_option=True)
FLOAT_ROUND = declare(doubles, "round", (FLOAT, INT), FLOAT, with_option=True)
MATH = {name: Function(f"doubles.{name}", (FLOAT,), FLOAT, kernel) for name, kernel in doubles.UNARY_KERNELS.items()}

WIDE_ADD, WIDE_SUBTRACT, WIDE_MULTIPLY, WIDE_DIVIDE, WIDE_REMAINDER = (
    declare(
        unscaled, name, (WIDE, WIDE), optional(WIDE), with_option=True, cheap=name in ("add", "subtract", "multiply")
    )
    for name in ("add", "subtract", "multiply", "divide", "remainder")
)
MULTIPLY_WORDS = declare(unscaled, "multiply_words", (INT, INT), WIDE, cheap=True)
RESCALE = declare(unscaled, "rescale", (WIDE,), optional(WIDE), with_option=True)
WIDE_TO_FLOAT = declare(unscaled, "to_double", (WIDE,), FLOAT, with_option=True)
FLOAT_TO_WIDE = declare(unscaled, "from_double", (FLOAT,), optional(WIDE), with_option=True)

Whole = Expression | int


def whole(value: Whole) -> Expression:
    return Constant(value, INT) if isinstance(value, int) else value


def real(value: float) -> Expression:
    return Constant(float(value), FLOAT)


def wrap_number(value: int, bits: int = 64) -> int:
    half = 1 << (bits - 1)
    return (value + half) % (2 * half) - half


def add(a: Whole, b: Whole) -> Expression:
    a, b = whole(a), whole(b)
    if type(a) is Constant and type(b) is Constant:
        return whole(wrap_number(a.value + b.value))
    return a if b is ZERO else b if a is ZERO else ADD(a, b)


def subtract(a: Whole, b: Whole) -> Expression:
    a, b = whole(a), whole(b)
    return add(a, wrap_number(-b.value)) if type(b) is Constant else SUBTRACT(a, b)


def multiply(a: Whole, b: Whole) -> Expression:
    a, b = whole(a), whole(b)
    if type(a) is Constant and type(b) is Constant:
        return whole(wrap_number(a.value * b.value))
    return a if b is ONE else b if a is ONE else MULTIPLY(a, b)


def floor_divide(value: Expression, positive: int) -> Expression:
    if type(value) is Constant:
        return whole(value.value // positive)
    return value if positive == 1 else INT_FLOOR_DIVIDE_BY(value, constants=(positive,))


def floor_modulo(value: Expression, positive: int) -> Expression:
    if type(value) is Constant:
        return whole(value.value % positive)
    return ZERO if positive == 1 else INT_MODULO_BY(value, constants=(positive,))


def quotient(value: Expression, divisor: Whole) -> Expression:
    """Rounds towards zero."""
    return value if whole(divisor) is ONE else QUOTIENT(value, whole(divisor))


def remainder(value: Expression, divisor: Whole) -> Expression:
    return REMAINDER(value, whole(divisor))


def invert(value: Expression) -> Expression:
    return INT_XOR(value, whole(-1))


def is_less(a: Whole, b: Whole) -> Expression:
    a, b = whole(a), whole(b)
    if type(a) is Constant and type(b) is Constant:
        return TRUE if a.value < b.value else FALSE
    return LESS(a, b)


def is_equal(a: Whole, b: Whole) -> Expression:
    a, b = whole(a), whole(b)
    if type(a) is Constant and type(b) is Constant:
        return TRUE if a.value == b.value else FALSE
    return EQUAL(a, b)


def is_other(a: Whole, b: Whole) -> Expression:
    return negate(is_equal(a, b))


def smaller(a: Whole, b: Whole) -> Expression:
    return choose(is_less(a, b), whole(a), whole(b))


def larger(a: Whole, b: Whole) -> Expression:
    return choose(is_less(a, b), whole(b), whole(a))


def fits_bits(value: Expression, bits: int) -> Expression:
    return TRUE if bits == 64 else _WITHIN(value, constants=((1 << (bits - 1)) - 1,))


def fits_digits(value: Expression, digits: int) -> Expression:
    return is_equal(value, 0) if digits <= 0 else _WITHIN(value, constants=(10**digits - 1,))


def wrap(value: Expression, bits: int) -> Expression:
    return value if bits == 64 else _WRAP(value, constants=(bits,))
