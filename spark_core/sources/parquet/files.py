"""One Parquet file's footer: its columns, and what its statistics say."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from spark_core._kernels.parquet_footer import Damaged, Footer, Physical, plain_limit, read_record
from spark_core.datatypes import DOUBLE, FLOAT, DataType, DecimalType, StructField, StructType
from spark_core.errors import CorruptFile, PathNotFound, PySparkException, SparkRuntimeException
from spark_core.sqlsettings import SqlSettings

from ..places import Uri
from .schema import Column, columns_of, reading_factor

_MAGIC = b"PAR1"
_TAIL_BYTES = 8192  # enough for most small files' footers
_READ_AHEAD_BYTES = 4 << 20
Limits = tuple[Any, Any] | None
Layouts = dict[tuple[bytes, bool], list[Column]]


class Opened:
    """A file that is read by offsets."""

    def __init__(self, path: str) -> None:
        self._descriptor = os.open(path, os.O_RDONLY)

    def size(self) -> int:
        return os.fstat(self._descriptor).st_size

    def read(self, start: int, size: int) -> bytes:
        return os.pread(self._descriptor, size, start)

    def for_column(self) -> int | Callable[[int, int, int], bytes]:
        """What the page decoder reads one column from."""
        return self._descriptor

    def close(self) -> None:
        os.close(self._descriptor)


class _OpenedRemote(Opened):
    def __init__(self, path: Uri) -> None:
        from ..remote import open_file

        self._file = open_file(path, buffer_bytes=1)

    def size(self) -> int:
        return self._file.seek(0, os.SEEK_END)

    def read(self, start: int, size: int) -> bytes:
        self._file.seek(start)
        return self._file.read(size)

    def for_column(self) -> Callable[[int, int, int], bytes]:
        first, held = 0, b""

        def fetch(start: int, size: int, end: int) -> bytes:
            nonlocal first, held
            if not first <= start <= first + len(held) - size:
                first, held = start, self.read(start, max(size, min(_READ_AHEAD_BYTES, end - start)))
            return held[start - first : start - first + size]

        return fetch

    def close(self) -> None:
        self._file.close()


@contextmanager
def reading(path: str) -> Iterator[Opened]:
    """Errors that arise meanwhile name the file."""
    try:
        opened = _OpenedRemote(path) if isinstance(path, Uri) else Opened(path)
    except FileNotFoundError:
        raise PathNotFound(
            f"{path} is gone since its table was listed. Read the table again.", "FAILED_READ_FILE.FILE_NOT_EXIST"
        ) from None
    try:
        yield opened
    except Damaged as error:
        raise CorruptFile(f"Cannot read {path} as Parquet: {error}.", "FAILED_READ_FILE.NO_HINT") from None
    finally:
        opened.close()


def _read_footer(opened: Opened) -> Footer:
    size = opened.size()
    tail = opened.read(max(0, size - _TAIL_BYTES), _TAIL_BYTES)
    if tail.endswith(b"PARE"):
        raise Damaged("it is encrypted, which spark-core cannot read")
    length = int.from_bytes(tail[-8:-4], "little")
    if not tail.endswith(_MAGIC) or length > size - 12:
        raise Damaged("it does not end as a Parquet file does, so it is cut short or in another format")
    start = size - 8 - length
    return Footer(tail[-8 - length : -8] if length + 8 <= len(tail) else opened.read(start, length), start)


class ParquetFile:
    def __init__(self, path: str, settings: SqlSettings, layouts: Layouts) -> None:
        """`layouts` holds the schemas seen so far, since a table's files mostly have one."""
        self.path = path
        with reading(path) as opened:
            self.footer = footer = _read_footer(opened)
            binary_is_text = settings.pairs.get("spark.sql.parquet.binaryAsString", "").lower() == "true"
            if (key := (footer.schema_bytes, binary_is_text)) not in layouts:
                layouts[key] = columns_of(footer.elements, binary_is_text)
            self.columns = layouts[key]
            if (self.columns[-1].leaves.stop if self.columns else 0) != footer.leaf_count:
                raise Damaged("its schema cannot be read")

    def schema(self) -> StructType:
        """Spark keeps its own in the footer, with what Parquet cannot say: metadata, intervals, user-defined types."""
        if text := self.footer.pairs.get(b"org.apache.spark.sql.parquet.row.metadata"):
            import json

            try:
                schema = StructType.fromJson(json.loads(text))
                # Other tools copy that entry to files whose columns they have changed.
                if schema.names == [column.name for column in self.columns]:
                    return schema
            except (ValueError, LookupError, TypeError, AttributeError, PySparkException):
                pass
        return StructType([StructField(column.name, column.kind) for column in self.columns])

    def factor(self, column: Column, kind: DataType) -> int:
        factor = reading_factor(column, kind)
        if factor is None:
            raise SparkRuntimeException(
                f"The column {column.name} is {column.kind.simpleString()} in {self.path}, "
                f"and cannot be read as {kind.simpleString()}.",
                "FAILED_READ_FILE.PARQUET_COLUMN_DATA_TYPE_MISMATCH",
            )
        return factor

    def may_have_nulls(self, column: Column) -> bool:
        if column.leaf is None:
            return True
        return column.leaf.has_levels and any(self.footer.null_counts(column.leaves.start))

    def limits(self, column: Column, kind: DataType) -> list[Limits]:
        """For each row group, stored values that enclose all of its own but NaN, or None. Text is UTF-8."""
        leaf = column.leaf
        if leaf is None or (factor := reading_factor(column, kind)) is None:
            return [None] * len(self.footer.group_rows)
        is_signed = leaf.physical < Physical.BYTE_ARRAY and not leaf.is_unsigned
        limits = self.footer.limits(column.leaves.start, leaf.physical, is_signed)
        if factor == 1 and (is_signed or not (leaf.is_unsigned or isinstance(column.kind, DecimalType))):
            return limits
        return [own and (_stored(own[0], column, factor), _stored(own[1], column, factor)) for own in limits]

    def page_limits(self, opened: Opened, group: int, column: Column, kind: DataType) -> list[tuple[int, Limits]]:
        """The first row and the limits of each page, or nothing without a page index. Nulls alone have no limits."""
        places = self.footer.page_index(group, column.leaves.start)
        if column.leaf is None or not places or (factor := reading_factor(column, kind)) is None:
            return []
        index, locations = (read_record(opened.read(start, size)) for start, size in places)
        pages: list[tuple[int, Limits]] = []
        try:
            for location, nulls_alone, *ends in zip(locations[1], index[1], index[2], index[3], strict=True):
                low, high = (plain_limit(end, column.leaf.physical) for end in ends)
                if nulls_alone == 1:
                    pages.append((location[3], None))
                elif low is None or high is None:
                    return []
                else:
                    pages.append((location[3], (_stored(low, column, factor), _stored(high, column, factor))))
            starts = [start for start, _ in pages]
            if starts[0] or starts != sorted(starts) or starts[-1] > self.footer.group_rows[group]:
                raise ValueError(starts)
        except (LookupError, TypeError, ValueError):
            raise Damaged("its page index cannot be read") from None
        return pages


def _stored(limit: Any, column: Column, factor: int) -> Any:
    assert column.leaf
    if isinstance(limit, bytes):
        if not isinstance(column.kind, DecimalType):
            return limit
        limit = int.from_bytes(limit, signed=True)
    elif column.leaf.is_unsigned:
        limit %= 1 << (32 if column.leaf.physical == Physical.INT32 else 64)
    return limit if column.kind in (FLOAT, DOUBLE) else limit * factor if factor > 0 else limit // -factor
