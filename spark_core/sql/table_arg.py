"""`TableArg`: a DataFrame as the argument of a table function."""

from __future__ import annotations

from spark_core.errors import IllegalArgumentException
from spark_core.planner import syntax as s

from .checks import listed
from .column import ColumnOrName, expressions_of, order_of

__all__ = ["TableArg"]


class TableArg:
    def __init__(self, argument: s.TableArgument) -> None:
        self._argument = argument

    def _partitioned(self, keys: tuple[s.Expression, ...]) -> TableArg:
        if self._argument.partition is not None:
            raise IllegalArgumentException("partitionBy or withSinglePartition comes once, and before orderBy.")
        return TableArg(self._argument.but(partition=keys))

    def partitionBy(self, *cols: ColumnOrName) -> TableArg:
        """The rows of each key go to an instance of the class of their own."""
        return self._partitioned(expressions_of(listed(cols)))

    def withSinglePartition(self) -> TableArg:
        return self._partitioned(())

    def orderBy(self, *cols: ColumnOrName) -> TableArg:
        if self._argument.partition is None:
            raise IllegalArgumentException("orderBy follows partitionBy or withSinglePartition.")
        return TableArg(self._argument.but(order=tuple(map(order_of, listed(cols)))))
