"""Expressions that call into Python. What they are given must be picklable and hashable."""

from collections.abc import Callable, Hashable
from typing import Any

from spark_core._kernels.callbacks import Callback, Raise
from spark_core.columnar import Batch, Shape, pack, struct_of, unpack, widen

from ..registry import Function
from ..tree import NONE, Call, Expression


def _shape_of(values: tuple[Expression, ...]) -> Shape:
    return struct_of(tuple([value.shape for value in values]))


def _prepare_raise(bad: bool, shown: Shape, error: Callable[..., BaseException]) -> Raise:
    return Raise(bad, shown, lambda row: error(*unpack(row)[0]))


def _prepare_callback(
    arguments: Shape, compute: Callable[..., Any], parameters: tuple[Any, ...], takes_rows: bool,
    first: Function | None, constants: tuple[Any, ...], result: Shape,
) -> Callback:  # fmt: skip
    def run(batch: Batch) -> Batch:
        if takes_rows:
            return widen(pack([compute(*row, *parameters) for row in unpack(batch)]), result)
        return compute(batch, *parameters)

    return Callback(arguments, result, run, first.prepare(constants) if first else None)


_RAISE = Function("raise", None, NONE, _prepare_raise, may_fail=True)
_CALLBACK = Function("callback", None, lambda *given: given[-1], _prepare_callback)


def raise_where(flag: Expression, bad: bool, error: Callable[..., BaseException], *shown: Expression) -> Expression:
    """A step that raises `error(*values of shown)` in the first row whose flag is `bad`."""
    return _RAISE(flag, *shown, constants=(bad, _shape_of(shown), error))


def by_row(
    compute: Callable[..., Any], result: Shape, *values: Expression, given: tuple[Hashable, ...] = ()
) -> Expression:
    """`compute(*values, *given)` for each row."""
    return _CALLBACK(*values, constants=(_shape_of(values), compute, given, True, None, (), result))


def by_batch(
    compute: Callable[..., Batch], result: Shape, *values: Expression, given: tuple[Hashable, ...] = ()
) -> Expression:
    """`compute(batch, *given)` for each tile, where the batch is a struct of the values."""
    return _CALLBACK(*values, constants=(_shape_of(values), compute, given, False, None, (), result))


def mended(call: Call, compute: Callable[..., Any], *given: Hashable) -> Expression:
    """The call, with `compute(*arguments, *given)` in each row that it would fail."""
    constants = _shape_of(call.arguments), compute, given, True, call.function, call.constants, call.shape
    return _CALLBACK(*call.arguments, constants=constants)
