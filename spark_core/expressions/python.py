"""The functions that are defined by what CPython does."""

from functools import partial

from spark_core._kernels import arithmetic, letters, numerals, ranking, strings

from .functions import FLOATS, INTS, STRS, declare, first_shape
from .registry import Function
from .tree import BOOL, FLOAT, INT, STR

INT_FLOOR_DIVIDE = declare("int.floor_divide", (INT, INT), INT, raises=ZeroDivisionError)
INT_MODULO = declare("int.modulo", (INT, INT), INT, raises=ZeroDivisionError)
# The constant is the divisor, 2 or more.
INT_FLOOR_DIVIDE_BY = Function(
    "int.floor_divide_by", (INT,), INT, partial(arithmetic.DivideBy, gives_remainder=False), cheap=True
)
INT_MODULO_BY = Function("int.modulo_by", (INT,), INT, partial(arithmetic.DivideBy, gives_remainder=True), cheap=True)
INT_POWER = declare("int.power", (INT, INT), INT, may_fail=True)
INT_SHIFT_LEFT = declare("int.shift_left", (INT, INT), INT, may_fail=True)
INT_SHIFT_RIGHT = declare("int.shift_right", (INT, INT), INT, may_fail=True)

FLOAT_DIVIDE = declare("float.divide", (FLOAT, FLOAT), FLOAT, raises=ZeroDivisionError)
FLOAT_FLOOR_DIVIDE = declare("float.floor_divide", (FLOAT, FLOAT), FLOAT, raises=ZeroDivisionError)
FLOAT_MODULO = declare("float.modulo", (FLOAT, FLOAT), FLOAT, raises=ZeroDivisionError)
FLOAT_POWER = declare("float.power", (FLOAT, FLOAT), FLOAT, may_fail=True)
FLOAT_SQUARE = declare("float.square", (FLOAT,), FLOAT, may_fail=True)
FLOAT_ATAN2 = declare("float.atan2", (FLOAT, FLOAT), FLOAT, may_fail=True)
FLOAT_FMOD = declare("float.fmod", (FLOAT, FLOAT), FLOAT, may_fail=True)
FLOAT_TRUNC = declare("float.trunc", (FLOAT,), INT, raises=ValueError)
FLOAT_FLOOR = declare("float.floor", (FLOAT,), INT, raises=ValueError)
FLOAT_CEIL = declare("float.ceil", (FLOAT,), INT, raises=ValueError)
FLOAT_ROUND = declare("float.round", (FLOAT,), INT, raises=ValueError)
FLOAT_ROUND_TO = declare("float.round_to", (FLOAT, INT), FLOAT, may_fail=True)
MATH = {
    name: Function(f"math.{name}", (FLOAT,), FLOAT, kernel, raises=ValueError)
    for name, kernel in arithmetic.MATH_KERNELS.items()
}

# The constants are those of the kernel.
NUMBER_TO_STR = Function("number.to_str", None, STR, numerals.WriteNumbers, may_fail=True)
STR_STRIP = Function("str.strip", (STR,), STR, strings.Strip)

STR_TO_INT = declare("str.to_int", (STR,), INT, raises=ValueError)
STR_TO_FLOAT = declare("str.to_float", (STR,), FLOAT, raises=ValueError)
STR_TO_POINT = declare("str.to_point", (STR,), INT, raises=TypeError)
STR_FROM_POINT = declare("str.from_point", (INT,), STR, may_fail=True)
STR_ITEM = declare("str.item", (STR, INT), STR, raises=IndexError)
STR_FIELD = declare("str.field", (STR, INTS, INT), STR, raises=IndexError)  # given the ends of the fields
STR_SLICE = declare("str.slice", (STR, INT, INT), STR)
STR_COUNT = declare("str.count", (STR, STR), INT)
STR_REPLACE = declare("str.replace", (STR, STR, STR, INT), STR)
STR_WORDS = declare("str.words", (STR,), STRS)
STR_FIRST_WORDS = declare("str.first_words", (STR, INT), STRS)
STR_SPLIT = declare("str.split", (STR, STR, INT), STRS, may_fail=True)
STR_RSPLIT = declare("str.rsplit", (STR, STR, INT), STRS, may_fail=True)
STR_LINES = declare("str.lines", (STR,), STRS)
STR_CASES = {name: Function(f"str.{name}", (STR,), STR, kernel) for name, kernel in letters.CASE_KERNELS.items()}
STR_TESTS = {name: Function(f"str.{name}", (STR,), BOOL, kernel) for name, kernel in letters.TEST_KERNELS.items()}

LIST_ITEM = declare("list.item", None, lambda items, _: items.children[0], raises=IndexError)
LIST_SLICE = declare("list.slice", None, first_shape, cheap=True)
LIST_SUM_FLOATS_COMPENSATED = declare("list.sum_floats_compensated", (FLOATS, FLOAT), FLOAT)
LIST_LOWEST = declare("list.lowest", None, INT, raises=ValueError)
LIST_HIGHEST = declare("list.highest", None, INT, raises=ValueError)
LIST_ASCENDING = declare("list.ascending", None, first_shape, may_fail=True)
LIST_DESCENDING = declare("list.descending", None, first_shape, may_fail=True)
LIST_SET_ORDER = Function("list.set_order", None, first_shape, ranking.SetOrder)  # the constant is the items' shape
