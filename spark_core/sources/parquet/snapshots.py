"""Parquet files that a table format lists, with what its log says of each: keys, limits and deleted rows."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from itertools import accumulate
from typing import Any, NamedTuple

from spark_core._kernels.records import count_nulls
from spark_core.datatypes import INTEGER, StructField, StructType
from spark_core.datatypes.python_values import from_values
from spark_core.sqlsettings import SqlSettings

from ..file_tables import METADATA, FileKeys, Split
from ..listing import TableFile
from ..predicates import Test, may_overlap
from ..tables import Bounds, Facts
from .files import ParquetFile
from .scan import RowGroups, Stretch
from .schema import Column
from .table import ParquetTable, Pruning

FILE_NUMBER = StructField("__file_number", INTEGER, False)


class DataFile(NamedTuple):
    """Its mappings go by the columns' positions in the table."""

    path: str
    size: int
    rows: int
    keys: Mapping[int, Any]  # the values of the columns that the file does not hold
    limits: Mapping[int, tuple[Any, Any]]  # stored values that enclose a column's own
    never_null: frozenset[int]
    deleted: Callable[[], Any] | None  # gives the positions of its deleted rows, as a NumPy array
    entry: Any  # the table format's own
    changed_millis: int = 0


class SnapshotTable(ParquetTable):
    """`schema` has the names that the files use. A footer is read only if the log cannot rule its file out."""

    ignores_corrupt = ignores_missing = False

    def __init__(
        self,
        label: str,
        schema: StructType,
        files: Sequence[DataFile],
        key_columns: Sequence[int],
        settings: SqlSettings,
    ) -> None:
        self.label, self.schema, self.settings, self.options, self.data_files = label, schema, settings, {}, files
        self.listed = [TableFile(own.path, own.size, (), own.changed_millis) for own in files]
        self.rows, self.nbytes = sum(own.rows for own in files), sum(own.size for own in files)
        keys = {at: from_values([own.keys[at] for own in files], schema[at].dataType) for at in key_columns}
        keys[len(schema) + 1] = from_values(list(range(len(files))), INTEGER)
        keys = {at: own if count_nulls(own) else own.present() for at, own in keys.items()}
        self.hidden, self.keys = (METADATA, FILE_NUMBER), FileKeys(keys, len(schema), self.listed)
        self.footers, self._facts, self._names = {}, {}, {}

    def opened(self, settings: SqlSettings) -> SnapshotTable:
        return self

    def _has_nulls(self, position: int) -> bool:
        return not all(position in own.never_null for own in self.data_files)

    def _find_facts(self, position: int) -> Facts:
        may_be_null = self._has_nulls(position)
        if not (limits := [own.limits[position] for own in self.data_files if position in own.limits]):
            return Facts(may_be_null)
        return Facts(may_be_null, min(own[0] for own in limits), max(own[1] for own in limits))

    def sources(
        self, partitions: list[list[Split]], columns: Sequence[int], tests: Sequence[Test], bounds: Sequence[Bounds]
    ) -> list[RowGroups]:
        def may_match(file: DataFile) -> bool:
            return all(may_overlap(low, high, *file.limits[at]) for at, low, high in bounds if at in file.limits)

        kept = [[own for own in splits if may_match(self.data_files[own.file])] for splits in partitions]
        unread = sorted({own.file for splits in kept for own in splits} - self.footers.keys())
        self.footers.update((unread[at], file) for at, file in self._read_footers([self.listed[n] for n in unread]))
        self._names = {}
        return super().sources(list(filter(None, kept)), columns, tests, bounds)

    def _stretches(self, number: int, needed: list[int], pruning: list[Pruning]) -> list[Stretch]:
        stretches, deleted = super()._stretches(number, needed, pruning), self.data_files[number].deleted
        if not (deleted and stretches):
            return stretches
        import numpy as np

        positions, firsts = np.unique(deleted()), [0, *accumulate(self.footers[number].footer.group_rows)]
        kept = []
        for own in stretches:
            low, high = positions.searchsorted([firsts[own.group] + own.start, firsts[own.group] + own.end])
            gaps = positions[low:high] - firsts[own.group]
            spans = zip([own.start, *(gaps + 1).tolist()], [*gaps.tolist(), own.end], strict=True)
            kept += [own._replace(start=start, end=end) for start, end in spans if start < end]
        return kept


class NumberedTable(SnapshotTable):
    """One whose columns are known by their field ids, whatever a file calls them."""

    ids: Sequence[int]
    check: Callable[[ParquetFile, int, Column | None], None]  # raises if a file's column cannot be read as it is
    ids_by_name: Mapping[str, int]  # for files that have none

    def _column_in(self, file: ParquetFile, position: int) -> Column | None:
        ids = [self.ids_by_name.get(own.name) if own.field_id is None else own.field_id for own in file.columns]
        column = file.columns[ids.index(self.ids[position])] if self.ids[position] in ids else None
        self.check(file, position, column)
        return column
