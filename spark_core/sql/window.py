"""`Window` and `WindowSpec`: the rows that a window function sees."""

from __future__ import annotations

from spark_core.planner import syntax as s

from .checks import listed
from .column import ColumnOrName, expressions_of, order_of, value_of

__all__ = ["Window", "WindowSpec"]

_FARTHEST = (1 << 63) - 1


class WindowSpec:
    def __init__(self, spec: s.WindowSpec) -> None:
        self._spec = spec

    def partitionBy(self, *cols: ColumnOrName | list[ColumnOrName]) -> WindowSpec:
        return WindowSpec(self._spec.but(partition=expressions_of(listed(cols))))

    def orderBy(self, *cols: ColumnOrName | list[ColumnOrName]) -> WindowSpec:
        return WindowSpec(self._spec.but(order=tuple(map(order_of, listed(cols)))))

    def rowsBetween(self, start: int, end: int) -> WindowSpec:
        """The edges are offsets from the current row, and are included."""
        return self._between(True, start, end)

    def rangeBetween(self, start: int, end: int) -> WindowSpec:
        """The edges are offsets from the current row's value of the one key of the order."""
        return self._between(False, start, end)

    def _between(self, is_rows: bool, start: int, end: int) -> WindowSpec:
        first, last = None if start <= -_FARTHEST else value_of(start), None if end >= _FARTHEST else value_of(end)
        return WindowSpec(self._spec.but(frame=s.Frame(is_rows, first, last)))


_EVERYTHING = WindowSpec(s.WindowSpec())


class Window:
    unboundedPreceding, currentRow, unboundedFollowing = -_FARTHEST - 1, 0, _FARTHEST
    partitionBy, orderBy = _EVERYTHING.partitionBy, _EVERYTHING.orderBy
    rowsBetween, rangeBetween = _EVERYTHING.rowsBetween, _EVERYTHING.rangeBetween
