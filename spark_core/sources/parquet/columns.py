"""The columns of a scan that the kernels do not read alone. Each gives chosen rows of the row group that is open."""

from typing import Any

from spark_core._kernels.parquet_columns import FlatColumn, Selection, read_columns
from spark_core._kernels.parquet_footer import Damaged
from spark_core._kernels.records import count_nulls
from spark_core.columnar import Batch, Indices, Kind, Shape, widen
from spark_core.datatypes import DataType
from spark_core.datatypes.shapes import present
from spark_core.errors import PySparkTypeError, SparkRuntimeException

from ..places import Uri, open_file
from .calendars import rebased
from .files import ParquetFile
from .schema import Column


class Repeated:
    """One value in all rows: a folder's key, or the null of a column that the file lacks."""

    def __init__(self, value: Batch) -> None:
        self.rows = value

    def read(self, selection: Selection) -> Batch:
        if len(self.rows) < len(selection):
            self.rows = self.rows.take(Indices.of([0] * len(selection)))
        return self.rows.slice(0, len(selection))


class ArrowFile:
    """A file as pyarrow reads it, opened on first need."""

    def __init__(self, file: ParquetFile) -> None:
        self.path = file.path
        self._opened: Any = None

    def batches(self, group: int, column: Column, rows: int) -> Any:
        import pyarrow.parquet as pq

        if self._opened is None:
            source = open_file(self.path) if isinstance(self.path, Uri) else self.path
            self._opened = pq.ParquetFile(source, coerce_int96_timestamp_unit="us", buffer_size=1 << 20)
        return self._opened.reader.iter_batches(rows, [group], list(column.leaves), use_threads=False)

    def close(self) -> None:
        if self._opened is not None:
            self._opened.close(force=True)


class ArrowColumn:
    """Reads forward through a row group, and converts the windows that have a chosen row."""

    _STEP_ROWS = 8192

    def __init__(
        self, file: ArrowFile, group: int, column: Column, kind: DataType, shape: Shape, case_sensitive: bool
    ) -> None:
        self.file, self.group, self.column = file, group, column
        self.kind, self.shape, self.case_sensitive = kind, shape, case_sensitive
        self._batches: Any = None
        self._waiting: list[Any] = []  # arrays that hold the rows up to `_end`
        self._end = 0
        self._window: tuple[tuple[int, int], Batch] | None = None

    def read(self, selection: Selection) -> Batch:
        if self._window is None or self._window[0] != selection.window():
            self._window = selection.window(), self._convert(*selection.window())
        whole = self._window[1]
        return whole if len(selection) == len(whole) else whole.take(selection.positions())

    def _convert(self, start: int, end: int) -> Batch:
        import pyarrow as pa

        from spark_core.datatypes.arrow_values import from_arrow_column

        try:
            self._batches = self._batches or self.file.batches(self.group, self.column, self._STEP_ROWS)
            while self._end < end:
                array = next(self._batches).column(0)
                self._end += len(array)
                self._waiting = [*self._waiting, array] if self._end > start else []
        except (pa.ArrowException, OSError, StopIteration, UnicodeDecodeError) as error:
            raise Damaged(f"its column {self.column.name} is damaged ({str(error).strip()})") from None
        held = pa.chunked_array(self._waiting)
        rest = held[len(held) - (self._end - start) :]
        self._waiting = rest[end - start :].chunks
        try:
            values = from_arrow_column(rest[: end - start], self.kind, case_sensitive=self.case_sensitive)
        except PySparkTypeError as error:
            raise SparkRuntimeException(
                f"Cannot read the column {self.column.name} of {self.file.path}. {str(error).partition('] ')[2]}",
                "FAILED_READ_FILE.PARQUET_COLUMN_DATA_TYPE_MISMATCH",
            ) from None
        if self.shape.kind == Kind.OPTIONAL:
            return widen(values, self.shape)
        if count_nulls(values):
            raise Damaged("a column has nulls, and its statistics say that it has none")
        return present(values)


class Rebased:
    """A column with dates or timestamps of the old calendar."""

    def __init__(self, inner: FlatColumn | ArrowColumn, kind: DataType, time_zone: str, path: str) -> None:
        self.inner, self.kind, self.time_zone, self.path = inner, kind, time_zone, path

    def read(self, selection: Selection) -> Batch:
        inner = self.inner
        values = read_columns([inner], selection).field(0) if isinstance(inner, FlatColumn) else inner.read(selection)
        return rebased(values, self.kind, self.time_zone, self.path)


Reader = FlatColumn | Repeated | ArrowColumn | Rebased
