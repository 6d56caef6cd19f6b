"""The held side of a join, which the other side streams past."""

from collections.abc import Iterator
from typing import NamedTuple, Protocol

from spark_core._kernels.grouping import positions_of
from spark_core._kernels.joining import RowsById, replace_unless, with_unmatched
from spark_core.columnar import Batch, Indices
from spark_core.storage import Workspace


class Index(Protocol):
    def __len__(self) -> int: ...
    def ids(self, keys: Batch, insert: bool, /) -> Indices: ...


class Matches(NamedTuple):
    """All pairs of the streamed rows `start:end`, in their order, as positions on each side."""

    streamed: Indices
    held: Indices
    start: int
    end: int

    def only(self, positions: Indices) -> "Matches":
        return Matches(self.streamed.take(positions), self.held.take(positions), self.start, self.end)


class JoinTable:
    """A key that is not `valid` matches nothing."""

    def __init__(self, index: Index, keys: Batch, valid: Batch | None = None) -> None:
        self._index, self._length = index, len(keys)
        self._rows = RowsById(self._ids(keys, valid, insert=True), len(index))
        self.is_unique = self._rows.is_unique

    def _ids(self, keys: Batch, valid: Batch | None, insert: bool) -> Indices:
        ids = self._index.ids(keys, insert)
        if valid is not None and valid.shape.width:
            replace_unless(ids, valid, len(self._index))
        return ids

    def only_matches(self, keys: Batch, valid: Batch) -> Indices:
        """If it `is_unique`: each key's row, or the number of rows."""
        return self._ids(keys, valid, insert=False)

    def matches(
        self, keys: Batch, workspace: Workspace, valid: Batch | None = None, only_first: bool = False
    ) -> Iterator[Matches]:
        ids, start = self._ids(keys, valid, insert=False), 0
        while start < len(keys):
            workspace.check()
            streamed, held, end = self._rows.matches(ids, start, workspace.batch_rows, only_first)
            yield Matches(streamed, held, start, end)
            start = end

    def unmatched(self, found: Matches) -> Indices:
        rows, others = with_unmatched(*found, self._length)
        return rows.take(positions_of(others, self._length))
