"""Columns that no expression can compute, because they have state or come from users' code."""

from collections.abc import Callable, Iterable, Iterator

from spark_core.columnar import Batch, Shape, zip_batches
from spark_core.settings import Settings

from .pipeline import Scope


class ColumnMaker:
    """It must be picklable."""

    shape: Shape
    is_row_wise = False  # it cannot tell where partitions begin and end
    needs_worker = False
    is_users = False  # it may take long over few rows

    def open(self, scope: Scope, partition: int) -> Callable[[Batch], Batch]:
        """A function from each batch of arguments in turn, a struct, to the column for those rows."""
        raise NotImplementedError

    def extend(self, batches: Iterable[Batch], scope: Scope, partition: int) -> Iterator[Batch]:
        """From (kept, arguments) to (kept, column). One that reads ahead or holds rows back has this, and no `open`."""
        make = self.open(scope, partition)
        return (zip_batches([batch.field(0), make(batch.field(1))]) for batch in batches)

    def describe(self, settings: Settings) -> str | None:
        """For `explain`: how a user's function runs."""
        return None
