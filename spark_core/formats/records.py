"""Tables whose files are read from start to end, with no statistics to go by."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import groupby
from typing import Any, NamedTuple, Self, TypeVar

from spark_core._kernels.joining import true_positions
from spark_core.columnar import Batch, Indices, Shape, struct_of, unpack
from spark_core.columnar.streams import filled
from spark_core.context import SparkContext
from spark_core.datatypes.shapes import zip_columns
from spark_core.errors import CorruptFile, SparkRuntimeException
from spark_core.execution.closures import Ready
from spark_core.execution.pipeline import Output, Scope, Sink, Source
from spark_core.rdd.lineage import Leaf, Node
from spark_core.rdd.stages import Stage
from spark_core.settings import Settings
from spark_core.sources.file_tables import FileTable, Split
from spark_core.sources.listing import TableFile
from spark_core.sources.predicates import Test
from spark_core.sources.tables import Bounds

T = TypeVar("T")
_BYTES_PER_VALUE = 8


class Reader:
    """It must be picklable."""

    def read(self, file: TableFile, start: int, end: int, scope: Scope) -> Iterator[Batch]:
        """The rows that belong to these bytes of the file."""
        raise NotImplementedError

    def convert(self, batch: Batch, paths: Sequence[str], scope: Scope) -> Batch:
        """Makes of what `read` gave, from one of these files or several, a struct of optional columns."""
        return batch


class RecordTable(FileTable):
    """A subclass gives a reader of some of its stored columns."""

    @property
    def rows(self) -> float:  # type: ignore[override]
        return self.nbytes / (_BYTES_PER_VALUE * max(1, len(self.schema)))

    def reader(self, columns: Sequence[int]) -> Reader:
        raise NotImplementedError

    def sources(
        self, partitions: list[list[Split]], columns: Sequence[int], tests: Sequence[Test], bounds: Sequence[Bounds]
    ) -> Sequence[Source]:
        needed = sorted({*columns, *[column for test in tests for column in test.predicate.columns]})
        stored, keys = [own for own in needed if own not in self.keys], [own for own in needed if own in self.keys]
        scan = _Scan(self, self.reader(stored), [*stored, *keys], columns, tests, self.shape_of(columns))
        return [self._source(scan, splits, keys) for splits in partitions]

    def _source(self, scan: _Scan, splits: list[Split], keys: Sequence[int] = ()) -> Source:
        pieces = [
            _Piece(
                self.listed[file],
                start,
                end,
                self.can_split(self.listed[file]),
                [self.key_value(own, file) for own in keys],
            )
            for file, start, end in splits
        ]
        return _Pieces(scan, pieces)

    def survey(self, reader: Reader, summarize: Callable[[Iterator[Batch]], T]) -> list[T]:
        """Summaries that together cover all that the reader gives, made side by side."""
        context = SparkContext.getOrCreate()
        scan = _Scan(self, reader, None, (), (), struct_of(()))
        sources = [
            self._source(scan, splits) for splits in self._partitions(list(range(len(self.listed))), context._slots)
        ]
        return survey(Node(Leaf(self.label, lambda: sources)), summarize) if sources else []


class _Survey(Sink):
    def __init__(self, summarize: Callable[[Iterator[Batch]], Any]) -> None:
        self._summarize = summarize

    def ignores_partitions(self, shape: Shape, settings: Settings) -> bool:
        return True

    def consume(self, stream: Any, scope: Scope) -> Output:
        return Output((self._summarize(iter(stream)),))


def survey(node: Node, summarize: Callable[[Iterator[Batch]], T]) -> list[T]:
    context = SparkContext.getOrCreate()
    stage = Stage("infer the schema", node, Ready(_Survey(summarize)), context._settings, context._slots)
    return [summary for (summary,) in context._run(stage)]


class _Piece(NamedTuple):
    file: TableFile
    start: int
    end: int
    can_be_cut: bool
    keys: list[Batch]


class _Scan:
    """`columns` are those that the reader gives and then the keys, or None if its batches are wanted as they are."""

    def __init__(
        self,
        table: FileTable,
        reader: Reader,
        columns: list[int] | None,
        wanted: Sequence[int],
        tests: Sequence[Test],
        shape: Shape,
    ) -> None:
        self._reader, self._columns, self._wanted, self._tests, self.shape = reader, columns, wanted, tests, shape
        self._ignores_missing, self._ignores_corrupt = table.ignores_missing, table.ignores_corrupt

    def _raw(self, pieces: Iterable[_Piece], scope: Scope) -> Iterator[Batch]:
        for piece in pieces:
            try:
                for batch in self._reader.read(piece.file, piece.start, piece.end, scope):
                    scope.check()
                    yield batch
            except FileNotFoundError:
                if not self._ignores_missing:
                    message = f"{piece.file.path} has gone. Make the DataFrame again, or set ignoreMissingFiles."
                    raise SparkRuntimeException(message, "FAILED_READ_FILE.FILE_NOT_EXIST") from None
            except CorruptFile:
                if not self._ignores_corrupt:
                    raise

    def batches(self, pieces: list[_Piece], scope: Scope) -> Iterator[Batch]:
        # Small files are converted together, as long as they have the same keys.
        for _, run in groupby(pieces, lambda piece: piece.keys and list(map(unpack, piece.keys))):
            alike = list(run)
            paths = [piece.file.path for piece in alike]
            for raw in filled(filter(len, self._raw(alike, scope)), scope.batch_rows // 8 + 1):
                batch = self._reader.convert(raw, paths, scope)
                if len(batch := batch if self._columns is None else self._chosen(batch, self._columns, alike[0].keys)):
                    yield batch

    def _chosen(self, batch: Batch, columns: list[int], keys: list[Batch]) -> Batch:
        repeated = [key.take(Indices.zeros(len(batch))) for key in keys]
        batch = (
            zip_columns([*map(batch.field, range(len(columns) - len(keys))), *repeated], len(batch)) if keys else batch
        )

        def some(wanted: Sequence[int]) -> Batch:
            return zip_columns([batch.field(columns.index(own)) for own in wanted], len(batch))

        passed = None
        for test in self._tests:
            given = some(test.predicate.columns)
            found = true_positions(test.flags(given if passed is None else given.take(passed)))
            passed = found if passed is None else passed.take(found)
        result = batch if columns == list(self._wanted) else some(self._wanted)
        return result if passed is None or len(passed) == len(batch) else result.take(passed)


class _Pieces(Source):
    can_be_cut = True

    def __init__(self, scan: _Scan, pieces: list[_Piece]) -> None:
        self._scan, self._pieces = scan, pieces
        self._size = sum(piece.end - piece.start for piece in pieces)
        self.nbytes = sum((piece.end - piece.start) * (1 if piece.can_be_cut else 4) + 4096 for piece in pieces)

    def shape(self, settings: Settings) -> Shape:
        return self._scan.shape

    def cut(self, start: float, end: float) -> Self:
        """A file that cannot be cut goes with its first byte."""
        low, high, pieces = round(start * self._size), round(end * self._size), []
        for piece in self._pieces:
            size = piece.end - piece.start
            if piece.can_be_cut and max(low, 0) < min(high, size):
                pieces.append(piece._replace(start=piece.start + max(low, 0), end=piece.start + min(high, size)))
            elif not piece.can_be_cut and low <= 0 < high:
                pieces.append(piece)
            low, high = low - size, high - size
        return type(self)(self._scan, pieces)

    def read(self, scope: Scope) -> Iterator[Batch]:
        return self._scan.batches(self._pieces, scope)
