"""The functions whose meaning is the same in every language that we compile."""

from collections.abc import Callable
from typing import Any

from spark_core._kernels import arithmetic, cells, letters, lists, numerals, ranking, splitting, strings
from spark_core.columnar import Shape, list_of, struct_of

from .registry import Function
from .tree import BOOL, FLOAT, INT, NONE, STR

INTS, FLOATS, STRS = list_of(INT), list_of(FLOAT), list_of(STR)
_KERNELS = {
    name: kernel
    for module in (arithmetic, cells, lists, numerals, ranking, splitting, strings)
    for name, kernel in module.KERNELS.items()
}


def declare(
    name: str, parameters: tuple[Shape, ...] | None, result: Shape | Callable[..., Shape], **traits: Any
) -> Function:
    """Declares the function that a kernel of the same name computes."""
    return Function(name, parameters, result, _KERNELS[name], **traits)


def first_shape(shape: Shape, *_: object) -> Shape:
    return shape


# These compare two cells of the same flat shape. A NaN equals nothing.
EQUAL = declare("equal", None, BOOL, cheap=True)
LESS = declare("less", None, BOOL, cheap=True)
AT_MOST = declare("at_most", None, BOOL, cheap=True)
NOT = declare("not", (BOOL,), BOOL, cheap=True)
AND = declare("and", (BOOL, BOOL), BOOL, cheap=True)
OR = declare("or", (BOOL, BOOL), BOOL, cheap=True)
FAIL_WHERE = declare("fail_where", (BOOL,), NONE, may_fail=True)

INT_ADD = declare("int.add", (INT, INT), INT, may_fail=True, cheap=True)
INT_SUBTRACT = declare("int.subtract", (INT, INT), INT, may_fail=True, cheap=True)
INT_MULTIPLY = declare("int.multiply", (INT, INT), INT, may_fail=True, cheap=True)
INT_AND = declare("int.and", (INT, INT), INT, cheap=True)
INT_OR = declare("int.or", (INT, INT), INT, cheap=True)
INT_XOR = declare("int.xor", (INT, INT), INT, cheap=True)
INT_GCD = declare("int.gcd", (INT, INT), INT, may_fail=True)
INT_TO_FLOAT = declare("int.to_float", (INT,), FLOAT, cheap=True)
INT_TO_EXACT_FLOAT = declare("int.to_exact_float", (INT,), FLOAT, may_fail=True)
BOOL_TO_INT = declare("bool.to_int", (BOOL,), INT, cheap=True)

FLOAT_ADD = declare("float.add", (FLOAT, FLOAT), FLOAT, cheap=True)
FLOAT_SUBTRACT = declare("float.subtract", (FLOAT, FLOAT), FLOAT, cheap=True)
FLOAT_MULTIPLY = declare("float.multiply", (FLOAT, FLOAT), FLOAT, cheap=True)
FLOAT_COPYSIGN = declare("float.copysign", (FLOAT, FLOAT), FLOAT, cheap=True)
FLOAT_NEGATE = declare("float.negate", (FLOAT,), FLOAT, cheap=True)
FLOAT_ABS = declare("float.abs", (FLOAT,), FLOAT, cheap=True)

STR_LENGTH = declare("str.length", (STR,), INT)
STR_SIZE = declare("str.size", (STR,), INT, cheap=True)  # in bytes
STR_CONCAT = declare("str.concat", None, STR)
STR_JOIN = declare("str.join", (STR, STRS), STR)
STR_STARTS_WITH = declare("str.starts_with", (STR, STR), BOOL)
STR_ENDS_WITH = declare("str.ends_with", (STR, STR), BOOL)
STR_CONTAINS = declare("str.contains", (STR, STR), BOOL)
STR_FIND = declare("str.find", (STR, STR), INT)
STR_FIND_LAST = declare("str.find_last", (STR, STR), INT)
STR_REPEAT = declare("str.repeat", (STR, INT), STR, may_fail=True)
STR_REVERSE = declare("str.reverse", (STR,), STR)
STR_CHARACTERS = declare("str.characters", (STR,), STRS)
STR_SPLIT_AT_BYTE = Function("str.split_at_byte", (STR,), STRS, splitting.split_at_byte)
STR_FIELD_ENDS = Function("str.field_ends", (STR,), INTS, splitting.field_ends_at_byte)
STR_TRANSLATE = Function("str.translate", (STR,), STR, letters.Translate)

LIST_LENGTH = declare("list.length", None, INT, cheap=True)
LIST_CONCAT = declare("list.concat", None, first_shape)
LIST_COUNT_UP = declare("list.count_up", (INT,), INTS)
LIST_HAS_TRUE = declare("list.has_true", (list_of(BOOL),), BOOL)
LIST_HAS_NULL = declare("list.has_null", None, BOOL)  # of optional items
LIST_SUM_INTS = declare("list.sum_ints", (INTS,), INT, may_fail=True)
LIST_SUM_FLOATS = declare("list.sum_floats", (FLOATS, FLOAT), FLOAT)
LIST_SUM_EXACTLY = declare("list.sum_exactly", (FLOATS,), FLOAT, may_fail=True)
LIST_MEAN_EXACTLY = declare("list.mean_exactly", (FLOATS,), FLOAT, may_fail=True)
LIST_NORM = declare("list.norm", (FLOATS,), FLOAT, may_fail=True)
LIST_FIND = declare("list.find", None, INT)
LIST_GROUP = declare("list.group", None, lambda keys, values: struct_of((keys, list_of(values))), may_fail=True)
LIST_TALLY = declare("list.tally", None, lambda items: struct_of((items, INTS)), may_fail=True)

# The constant is a `KeyTable`, or a batch.
TABLE_FIND = Function("table.find", None, INT, ranking.Find)
TABLE_TAKE = Function("table.take", (INT,), lambda _, batch: batch.shape, ranking.Take)
