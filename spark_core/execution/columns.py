"""Columns that no expression can compute, because they have state or come from users' code."""

from collections.abc import Callable

from spark_core.columnar import Batch, Shape

from .pipeline import Scope


class ColumnMaker:
    """It must be picklable."""

    shape: Shape
    is_row_wise = False  # it cannot tell where partitions begin and end
    needs_worker = False

    def open(self, scope: Scope, partition: int) -> Callable[[Batch], Batch]:
        """A function from each batch of arguments in turn, a struct, to the column for those rows."""
        raise NotImplementedError
