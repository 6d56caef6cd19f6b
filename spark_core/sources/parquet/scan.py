"""Reading row groups: predicates narrow a selection of rows, and only those that are left are decoded."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import closing
from itertools import groupby
from typing import Any, NamedTuple

from spark_core._kernels.parquet_columns import FlatColumn, Selection, read_columns
from spark_core.columnar import Batch, Kind, Shape, struct_of, zeros, zip_batches
from spark_core.columnar.streams import filled
from spark_core.datatypes import NULL, DataType
from spark_core.errors import CorruptFile, PathNotFound
from spark_core.execution.pipeline import Scope, Source
from spark_core.settings import Settings

from ..decoding import repair_utf8
from ..predicates import Test
from .codecs import decompressor, needs_pyarrow
from .columns import ArrowColumn, ArrowFile, Reader, Rebased, Repeated
from .files import Opened, ParquetFile, reading
from .schema import Column

# A batch's columns share one huge page. Smaller batches gain less from the cache than they lose to Python.
_BATCH_BYTES = 1_900_000
_FEWEST_BATCH_ROWS = 2048
# Predicates see this many batches' worth of rows at a time.
_WINDOW_BATCHES = 2
# An optional predicate that passes more than this share of rows is tried only in every so many windows.
_USELESS_SHARE = 0.8
_RETRY_WINDOWS = 8
# The cost of testing a row, in bytes of a page that take as long to read.
_CODE_COST, _VALUE_COST = 1, 2


class Input(NamedTuple):
    """One file, as a scan reads it."""

    file: ParquetFile
    columns: dict[int, Column | Batch | None]  # the scan's columns: stored, a folder's key, or missing
    old_calendar: dict[int, str]  # the writer's zone, for columns that need rebasing


class Stretch(NamedTuple):
    """The rows `start..end` of a row group."""

    source: Input
    group: int
    start: int
    end: int


class Scan:
    """What all partitions of one scan share."""

    def __init__(
        self,
        columns: Sequence[int],
        tests: Sequence[Test],
        fields: dict[int, tuple[DataType, Shape]],
        case_sensitive: bool,
        ignored: tuple[type[Exception], ...],
    ) -> None:
        self.columns, self.tests, self.fields = columns, tests, fields
        self.case_sensitive, self.ignored = case_sensitive, ignored
        self.shape = struct_of(tuple([fields[column][1] for column in columns]))
        self.row_bytes = _row_bytes(self.shape)
        self.work_bytes = sum(_row_bytes(shape) for _, shape in fields.values()) or 1 / 16


def _row_bytes(shape: Shape) -> int:
    """A guess, where there are lists."""
    inner = sum(map(_row_bytes, shape.children))
    own = {Kind.BOOL: 1, Kind.OPTIONAL: 1, Kind.STRUCT: 0, Kind.STR: 16, Kind.BYTES: 16, Kind.LIST: 8 + 3 * inner}
    return own.get(shape.kind, 8) + inner


class RowGroups(Source):
    can_be_cut = True

    def __init__(self, scan: Scan, stretches: list[Stretch]) -> None:
        self.scan, self.stretches = scan, stretches
        self.rows = sum([stretch.end - stretch.start for stretch in stretches])
        self.nbytes = int(self.rows * scan.work_bytes)

    def shape(self, settings: Settings) -> Shape:
        return self.scan.shape

    def cut(self, start: float, end: float) -> RowGroups:
        first, last, kept = round(start * self.rows), round(end * self.rows), []
        for stretch in self.stretches:
            rows = stretch.end - stretch.start
            if max(first, 0) < min(last, rows):
                kept.append(stretch._replace(start=stretch.start + max(first, 0), end=stretch.start + min(last, rows)))
            first, last = first - rows, last - rows
        return RowGroups(self.scan, kept)

    def read(self, scope: Scope) -> Iterator[Batch]:
        task = _Task(self.scan, scope)
        return filled(task.batches(self.stretches), task.batch_rows)


class _Trial:
    """How a predicate has fared in one task. Tasks do not share this, so that no batch depends on their timing."""

    def __init__(self, test: Test) -> None:
        self.test, self.columns = test, test.predicate.columns
        self.passing = 0.0  # the share of rows, weighted towards the latest
        self.cost = 0.0
        self.windows = 0
        self.dictionary_flags: Batch | None = None

    def rank(self) -> float:
        """The cost of rejecting a row. It is 0 until it has been tried."""
        return self.cost / (1.001 - self.passing)


class _Task:
    def __init__(self, scan: Scan, scope: Scope) -> None:
        self.scan, self.scope = scan, scope
        fitting = max(_FEWEST_BATCH_ROWS, _BATCH_BYTES // max(scan.row_bytes, 1))
        self.batch_rows = min(scope.batch_rows, fitting)
        self.window_rows = _WINDOW_BATCHES * scope.batch_rows if scan.tests else self.batch_rows
        self.trials = [_Trial(test) for test in scan.tests]
        self.flat: dict[Any, FlatColumn] = {}  # kept from file to file, for their buffers
        self.readers: dict[int, Reader] = {}
        self.stored_bytes: dict[int, float] = {}  # in a row, for each column

    def batches(self, stretches: list[Stretch]) -> Iterator[Batch]:
        for _, own in groupby(stretches, lambda stretch: id(stretch.source)):
            try:
                yield from self.read_file(list(own))
            except (CorruptFile, PathNotFound) as error:
                if not isinstance(error, self.scan.ignored):
                    raise

    def read_file(self, stretches: list[Stretch]) -> Iterator[Batch]:
        source = stretches[0].source
        with reading(source.file.path) as opened, closing(ArrowFile(source.file)) as arrow:
            for group, own in groupby(stretches, lambda stretch: stretch.group):
                spans = [(stretch.start, stretch.end) for stretch in own]
                self.readers = {c: self.open(source, opened, arrow, group, c) for c in source.columns}
                for trial in self.trials:
                    trial.dictionary_flags = None
                left = sum([end - start for start, end in spans])
                for span in spans:
                    for start, end in _even_pieces(*span, self.window_rows):
                        self.scope.check()
                        selection = self.select(Selection(start, end), left / (end - start))
                        left -= end - start
                        for piece in _even_pieces(0, len(selection), self.batch_rows):
                            yield self.read(self.scan.columns, selection.slice(*piece))

    def open(self, source: Input, opened: Opened, arrow: ArrowFile, group: int, position: int) -> Reader:
        (kind, shape), column, file = self.scan.fields[position], source.columns[position], source.file
        if not isinstance(column, Column) or kind is NULL:
            return Repeated(column if isinstance(column, Batch) else zeros(shape, 1))
        codec, size, _ = file.footer.describe(group, column.leaves.start)
        self.stored_bytes[position] = max(size, 0) / file.footer.group_rows[group]
        reader: FlatColumn | ArrowColumn
        if column.leaf is None or needs_pyarrow(codec):
            reader = ArrowColumn(arrow, group, column, kind, shape, self.scan.case_sensitive)
        else:
            if (key := (position, column)) not in self.flat:
                factor, sibling = file.factor(column, kind), next(iter(self.flat.values()), None)
                self.flat[key] = FlatColumn(column.leaves.start, *column.leaf[:4], factor, shape, repair_utf8, sibling)
            reader = self.flat[key]
            reader.open(opened.for_column(), file.footer, group, decompressor(codec))
        zone = source.old_calendar.get(position)
        return Rebased(reader, kind, zone, file.path) if zone else reader

    def read(self, columns: Sequence[int], selection: Selection) -> Batch:
        readers = [self.readers[column] for column in columns]
        flat = [reader for reader in readers if isinstance(reader, FlatColumn)]
        batch = read_columns(flat, selection)
        if len(flat) == len(readers):
            return batch
        fields = map(batch.field, range(len(flat)))
        return zip_batches([next(fields) if isinstance(own, FlatColumn) else own.read(selection) for own in readers])

    def select(self, selection: Selection, windows_left: float) -> Selection:
        for trial in self.trials:
            trial.windows += 1
            is_useless = trial.test.predicate.is_optional and trial.passing > _USELESS_SHARE
            if is_useless and trial.windows % _RETRY_WINDOWS:
                continue
            before = len(selection)
            selection, cost = self.apply(trial, selection, before * windows_left)
            passing = len(selection) / before
            trial.passing = (trial.passing + passing) / 2 if trial.cost and not is_useless else passing
            trial.cost = cost + sum([self.stored_bytes.get(column, 0) for column in trial.columns])
            if not len(selection):
                break
        self.trials.sort(key=_Trial.rank)
        return selection

    def apply(self, trial: _Trial, selection: Selection, rows_to_come: float) -> tuple[Selection, int]:
        reader = self.readers[trial.columns[0]]
        if len(trial.columns) == 1 and isinstance(reader, FlatColumn):
            entries = reader.dictionary_size(selection)
            if trial.dictionary_flags is None and 0 <= entries <= rows_to_come:
                trial.dictionary_flags = trial.test.flags(reader.dictionary())
            if trial.dictionary_flags is not None and entries >= 0:
                return reader.keep(selection, trial.dictionary_flags), _CODE_COST
        flags = trial.test.flags(self.read(trial.columns, selection))
        return selection.where(flags), _VALUE_COST + trial.test.cost


def _even_pieces(start: int, end: int, most: int) -> list[tuple[int, int]]:
    rows = end - start
    count = -(-rows // most)
    return [(start + rows * n // count, start + rows * (n + 1) // count) for n in range(count)]
