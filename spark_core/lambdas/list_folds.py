"""A reducer as a function of a state and a list of values, in the form that compiles best."""

from collections.abc import Callable
from typing import Any

from spark_core.columnar import Kind, Shape
from spark_core.expressions.functions import LIST_CONCAT, STR_CONCAT
from spark_core.expressions.tree import Call, Constant, Expression, Input, Let, Relabel

from .bytecode import blocks_of
from .chain import compile_function
from .declined import Declined

Merge = Callable[[Any, Any], Any]
_IN_PLACE = {"append", "extend", "insert", "add", "update"}


def _bare(result: Expression) -> Expression:
    while type(result) is Relabel or (type(result) is Let and set(result.steps) <= {result.value}):
        result = result.value
    return result


def _reads(node: Expression, wanted: Expression) -> bool:
    return node is wanted or any(_reads(operand, wanted) for operand in node.operands)


def _may_grow(shape: Shape) -> bool:
    return shape.kind in (Kind.STR, Kind.LIST) or any(map(_may_grow, shape.children))


def _works_in_place(merge: Any) -> bool:
    if (code := getattr(merge, "__code__", None)) is None:
        return True
    steps = (step for block in blocks_of(code) for step in block.instructions)
    return any(step.name == "in_place" or (step.name == "attribute" and step.argument in _IN_PLACE) for step in steps)


def fold_of_list(merge: Merge, state: Shape, value: Shape) -> Merge:
    """Raises `Declined`."""
    held, new = Input(0, state), Input(1, value)
    result = _bare(compile_function(merge, (state, value)))
    # A loop copies its state in each round, so reducers that only lay their values end to end are done in one go.
    if type(result) is Call and result.arguments[:1] == (held,):
        *between, last = result.arguments[1:] or (held,)
        if result.function is STR_CONCAT and last is new and all(type(part) is Constant for part in between):
            separator = "".join(part.value for part in between if type(part) is Constant)
            return lambda text, values: separator.join([text, *values])
        is_appending = result.function is LIST_CONCAT and state.container is list and not between
        if is_appending and not last.may_fail and not _reads(last, held):
            return lambda items, values: items + [item for own in values for item in merge([], own)]
    if _may_grow(state) and _works_in_place(merge):
        raise Declined("it changes its state in place, which CPython does without a copy")

    def fold(total: Any, values: list[Any]) -> Any:
        for own in values:
            total = merge(total, own)
        return total

    return fold
