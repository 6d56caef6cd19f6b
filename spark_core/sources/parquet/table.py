"""A table of Parquet files: what their footers say of it, and which of their rows a scan must look at."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from copy import copy
from functools import cached_property, reduce
from typing import Any

from spark_core._kernels.parquet_columns import FlatColumn, Selection
from spark_core._kernels.parquet_footer import Physical
from spark_core.columnar import Batch, Kind, optional, scalar
from spark_core.datatypes import DOUBLE, FLOAT, NULL, DataType, StructType
from spark_core.datatypes.shapes import shape_for
from spark_core.errors import CorruptFile, PathNotFound
from spark_core.sqlsettings import SqlSettings

from ..decoding import repair_utf8
from ..file_tables import FileTable, Split
from ..listing import TableFile
from ..predicates import Test, may_overlap
from ..tables import Bounds, Facts, Table
from .calendars import has_times
from .files import Layouts, Limits, ParquetFile, reading
from .scan import Input, RowGroups, Scan, Stretch
from .schema import Column, merge_stored

# A dictionary stands for a column's distinct values if it repeats each about this often, or is the file's only one.
_REPEATS = 4
# Asking a page index pays only where bounds cut off at least this share of a row group's range of values...
_SMALLEST_CUT = 0.25
# ...and this many answers in a row that spare no page end the asking.
_MOST_MISSES = 2


def read_parquet(
    paths: Sequence[str], options: Mapping[str, str], schema: StructType | None, settings: SqlSettings
) -> Table:
    """The keys of `options` are in lower case."""
    return ParquetTable(paths, options, schema, settings)


class ParquetTable(FileTable):
    format = "parquet"
    footers: dict[int, ParquetFile]  # by the files' numbers, once it is opened

    @property
    def ignored(self) -> tuple[type[Exception], ...]:
        return (CorruptFile,) * self.ignores_corrupt + (PathNotFound,) * self.ignores_missing

    @cached_property
    def _layouts(self) -> Layouts:
        return {}

    def _read_footers(self, files: Sequence[TableFile]) -> Iterator[tuple[int, ParquetFile]]:
        for number, file in enumerate(files):
            try:
                yield number, ParquetFile(file.path, self.settings, self._layouts)
            except self.ignored:
                continue

    def infer_schema(self, files: Sequence[TableFile]) -> StructType | None:
        footers = self._read_footers(sorted([file for file in files if file.size] or files))
        schemas: Iterator[Any] = (file.schema() for _, file in footers)
        first = next(schemas, None)
        if first is None or not self.option_or_setting("mergeSchema", "spark.sql.parquet"):
            return first
        return reduce(lambda a, b: merge_stored(a, b, "", self.settings.case_sensitive), schemas, first)

    def opened(self, settings: SqlSettings) -> ParquetTable:
        table = copy(self)
        table.settings, table._layouts = settings, self._layouts
        table.footers = dict(table._read_footers(self.listed))
        table.rows = sum([sum(file.footer.group_rows) for file in table.footers.values()])
        table._facts, table._nulls, table._names = {}, {}, {}
        return table

    _facts: dict[int, Facts]
    _nulls: dict[int, bool]
    _names: dict[int, dict[str, Column]]

    def _column_in(self, file: ParquetFile, position: int) -> Column | None:
        names = self._names.get(id(file.columns))
        if names is None:
            names = self._names[id(file.columns)] = {self.fold(column.name): column for column in file.columns}
        return names.get(self.fold(self.schema.names[position]))

    def _old_zone(self, file: ParquetFile, column: Column, kind: DataType) -> str | None:
        """The zone that the column was written in, if it is in the old calendar."""
        pairs = file.footer.pairs
        is_int96 = column.leaf is not None and column.leaf.physical == Physical.INT96
        if version := pairs.get(b"org.apache.spark.version"):
            mark = b"org.apache.spark.legacyINT96" if is_int96 else b"org.apache.spark.legacyDateTime"
            is_old = mark in pairs or version < (b"3.1" if is_int96 else b"3.0")
        else:
            name = "int96RebaseMode" if is_int96 else "datetimeRebaseMode"
            mode = self.options.get(name.lower()) or self.settings.pairs.get(f"spark.sql.parquet.{name}InRead", "")
            is_old = mode.upper() == "LEGACY"
        if not is_old or not has_times(kind):
            return None
        return pairs.get(b"org.apache.spark.timeZone", b"").decode(errors="replace") or self.settings.time_zone

    def stored_facts(self, column: int) -> Facts:
        if column not in self._facts:
            self._facts[column] = self._find_facts(column)
        return self._facts[column]

    def may_be_null(self, column: int) -> bool:
        """Every column that is read is asked this, and its other facts take longer."""
        return super().may_be_null(column) if column in self.keys else self._has_nulls(column)

    def _has_nulls(self, position: int) -> bool:
        if position not in self._nulls:
            found = ((file, self._column_in(file, position)) for file in self.footers.values())
            is_empty = self.schema.fields[position].dataType is NULL
            self._nulls[position] = is_empty or any(not own or file.may_have_nulls(own) for file, own in found)
        return self._nulls[position]

    def _find_facts(self, position: int) -> Facts:
        kind, may_be_null = self.schema.fields[position].dataType, self._has_nulls(position)
        stored = [(file, column) for file in self.footers.values() if (column := self._column_in(file, position))]
        limits = [own for file, column in stored for own in file.limits(column, kind) if own]
        if not limits:
            return Facts(may_be_null)
        lows, highs = zip(*limits, strict=True)
        low, high = min(lows), max(highs)
        if shape_for(kind).kind == Kind.STR:
            low, high = low.decode(errors="ignore"), high.decode(errors="ignore")
        return Facts(may_be_null, low, high, self._distinct(*stored[0], len(set(limits)) == 1))

    def _distinct(self, file: ParquetFile, column: Column, has_one_range: bool) -> int | None:
        """From the first row group, where that is likely to hold every value."""
        rows = file.footer.group_rows[0] if file.footer.group_rows else 0
        if column.leaf is None or not rows or not has_one_range:
            return None
        distinct = file.footer.describe(0, column.leaves.start)[2]
        if distinct < 0:
            reader = FlatColumn(column.leaves.start, *column.leaf[:4], 1, optional(scalar(Kind.INT)), repair_utf8)
            try:
                with reading(file.path) as opened:
                    reader.open(opened.for_column(), file.footer, 0, None)
                    distinct = reader.dictionary_size(Selection(rows - 1, rows))
            except (CorruptFile, PathNotFound):  # a scan that needs the column will say so
                return None
        return distinct if distinct > 0 and (rows == self.rows or distinct * _REPEATS <= rows) else None

    def sources(
        self, partitions: list[list[Split]], columns: Sequence[int], tests: Sequence[Test], bounds: Sequence[Bounds]
    ) -> list[RowGroups]:
        needed = list(dict.fromkeys([*columns, *[column for test in tests for column in test.predicate.columns]]))
        shapes = self.shape_of(needed).children
        kinds = [own.dataType for own in (*self.schema.fields, *self.hidden)]
        fields = {c: (kinds[c], shape) for c, shape in zip(needed, shapes, strict=True)}
        scan = Scan(columns, tests, fields, self.settings.case_sensitive, self.ignored)
        pruning = [Pruning(own, self.schema.fields[own.column].dataType) for own in bounds]
        wanted = {split.file for splits in partitions for split in splits} & self.footers.keys()
        stretches = {number: self._stretches(number, needed, pruning) for number in sorted(wanted)}

        def owned(split: Split) -> list[Stretch]:
            """A row group belongs to the split that holds its middle. The last split takes what a file has gained."""
            end = split.end if split.end < self.listed[split.file].size else float("inf")
            found = stretches.get(split.file, [])
            return [own for own in found if split.start <= own.source.file.footer.group_middles[own.group] < end]

        return [RowGroups(scan, [own for split in splits for own in owned(split)]) for splits in partitions]

    def _stretches(self, number: int, needed: list[int], pruning: list[Pruning]) -> list[Stretch]:
        file = self.footers[number]
        columns: dict[int, Column | Batch | None] = {
            c: self.key_value(c, number) if c in self.keys else self._column_in(file, c) for c in needed
        }
        zones = {
            c: zone
            for c, column in columns.items()
            if isinstance(column, Column) and (zone := self._old_zone(file, column, self.schema.fields[c].dataType))
        }
        spans = {group: [(0, rows)] for group, rows in enumerate(file.footer.group_rows) if rows}
        for own in pruning:
            column = self._column_in(file, own.column)
            if column is None:
                return []
            if not self._old_zone(file, column, own.kind):
                spans = own.narrow(spans, file, column)
        source = Input(file, columns, zones)
        return [Stretch(source, group, *span) for group, own_spans in spans.items() for span in own_spans]


_Spans = dict[int, list[tuple[int, int]]]


class Pruning:
    """Leaves out the row groups and pages whose statistics lie outside some bounds."""

    def __init__(self, bounds: Bounds, kind: DataType) -> None:
        self.column, self.kind, self.misses = bounds.column, kind, 0
        self.low, self.high = (end.encode() if isinstance(end, str) else end for end in bounds[1:])
        # Statistics leave out NaN, which is above every number.
        if kind in (FLOAT, DOUBLE) and (self.high is None or self.high != self.high):
            self.low = self.high = None

    def admits(self, limits: Limits) -> bool:
        return limits is not None and may_overlap(self.low, self.high, *limits)

    def narrow(self, spans: _Spans, file: ParquetFile, column: Column) -> _Spans:
        if column.leaf is None:
            return spans
        limits, nulls = file.limits(column, self.kind), file.footer.null_counts(column.leaves.start)
        narrowed = {}
        for group, own in spans.items():
            ends, rows = limits[group], file.footer.group_rows[group]
            if ends is None:
                if nulls[group] != rows:
                    narrowed[group] = own
            elif self.admits(ends):
                narrowed[group] = self.by_pages(own, file, group, column) if self.cuts_deep(*ends) else own
        return narrowed

    def cuts_deep(self, least: Any, greatest: Any) -> bool:
        low = least if self.low is None else max(self.low, least)
        high = greatest if self.high is None else min(self.high, greatest)
        if self.misses >= _MOST_MISSES or (low, high) == (least, greatest):
            return False
        return isinstance(low, bytes) or high - low <= (1 - _SMALLEST_CUT) * (greatest - least)

    def by_pages(self, spans: list[tuple[int, int]], file: ParquetFile, group: int, column: Column) -> Any:
        with reading(file.path) as opened:
            pages = file.page_limits(opened, group, column, self.kind)
        if all(self.admits(limits) for _, limits in pages):
            self.misses += 1
            return spans
        self.misses = 0
        admitted: list[tuple[int, int]] = []
        ends = [start for start, _ in pages[1:]] + [file.footer.group_rows[group]]
        for (start, limits), end in zip(pages, ends, strict=True):
            if self.admits(limits):
                admitted.append((admitted.pop()[0] if admitted and admitted[-1][1] == start else start, end))
        overlaps = [(max(a[0], b[0]), min(a[1], b[1])) for a in spans for b in admitted]
        return [(start, end) for start, end in overlaps if start < end]
