"""Finds in a reducer the sums and picks that the native states can do."""

from collections.abc import Callable
from operator import add
from typing import Any, NamedTuple

from spark_core._kernels.sorting import is_ordered
from spark_core._kernels.states import Outcome
from spark_core.columnar import Kind, Shape

from .chain import Chain
from .declined import Declined

Pick = tuple[tuple[int, ...], tuple[int, ...], int]


class Reduction(NamedTuple):
    shape: Shape
    sums: tuple[int, ...]
    picks: tuple[Pick, ...]
    prepare: Chain | None = None
    is_associative: bool = True
    is_commutative: bool = True


def keep_first(state: Any, _value: Any) -> Any:
    return state


def analyse_fold(
    merge: Callable[..., Any], create: Any, merge_states: Any, shape: Shape, may_compile: bool
) -> Reduction:
    if create is None:
        columns = tuple(range(shape.width))
        if merge is add and shape.kind in (Kind.INT, Kind.FLOAT):
            return Reduction(shape, (0,), ())
        if merge in (min, max) and is_ordered(shape):
            return Reduction(shape, (), ((columns, columns, Outcome.LESS if merge is min else Outcome.GREATER),))
        if merge is keep_first:
            return Reduction(shape, (), (), is_commutative=not columns)
    raise Declined("it is not a sum, a minimum or a maximum")
