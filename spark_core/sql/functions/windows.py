"""Functions of a row's place in its window."""

from __future__ import annotations

from typing import Any

from ..column import Column, ColumnOrName, call, expression_of, lit
from ._arguments import (
    given,
)


def counter_diff(value: ColumnOrName, startTime: ColumnOrName | None = None) -> Column:
    return call("counter_diff", value, *given(startTime))


def cume_dist() -> Column:
    return call("cume_dist")


def dense_rank() -> Column:
    return call("dense_rank")


def lag(col: ColumnOrName, offset: int = 1, default: Any = None) -> Column:
    return call("lag", col, lit(offset), lit(default))


def lead(col: ColumnOrName, offset: int = 1, default: Any = None) -> Column:
    return call("lead", col, lit(offset), lit(default))


def nth_value(col: ColumnOrName, offset: int, ignoreNulls: bool | None = False) -> Column:
    return Column(expression_of(call("nth_value", col, lit(offset))).but(ignores_nulls=ignoreNulls or None))


def ntile(n: int) -> Column:
    """The number, from 1, of the row's share of `n` equal ones."""
    return call("ntile", lit(n))


def percent_rank() -> Column:
    return call("percent_rank")


def rank() -> Column:
    return call("rank")


def row_number() -> Column:
    return call("row_number")
