"""Text files: a row for each line."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from typing import BinaryIO

from spark_core._kernels.lines import Text, join_lines
from spark_core.columnar import Batch, Kind, Shape, scalar
from spark_core.columnar.streams import BATCH_BYTES, Stream, batches_of, slices_of
from spark_core.execution.pipeline import Scope, Source
from spark_core.execution.transform import RowStep, Transform, map_column
from spark_core.settings import Settings

from .codecs import Codec, is_compressed, open_input
from .decoding import repair_utf8, warn_not_utf8
from .paths import FileSplit

_BOM = b"\xef\xbb\xbf"
_READ_BYTES = 2_000_000  # with a carried line, this fills one huge page
_PEEKED_BYTES = 256 * 1024
_LINE_ENDING = b"\r\n|\r|\n"


class TextLines(Source):
    """The lines that start after the split's first byte and no later than the byte after its last, as in Hadoop."""

    def __init__(self, split: FileSplit, as_text: bool) -> None:
        self.split, self.as_text, self.nbytes = split, as_text, split.length
        self.can_be_cut = not is_compressed(split.path)

    def shape(self, settings: Settings) -> Shape:
        return scalar(Kind.STR if self.as_text else Kind.BYTES)

    def peek(self, settings: Settings) -> Batch | None:
        text = Text(b"", _PEEKED_BYTES)
        with open_input(self.split.path) as file:
            is_whole = text.fill(file) < _PEEKED_BYTES
        return text.lines(settings.record_delimiter, is_whole, self.as_text)[0]

    def cut(self, start: float, end: float) -> TextLines:
        path, offset, length = self.split
        first, last = round(start * length), round(end * length)
        return TextLines(FileSplit(path, offset + first, last - first), self.as_text)

    def read(self, scope: Scope) -> Iterator[Batch]:
        path, start, length = self.split
        delimiter = scope.settings.record_delimiter
        if self.can_be_cut and not length:
            return
        with open_input(path) as file:
            remaining = None
            if self.can_be_cut:
                end = next_line(file, start + length, delimiter)
                start = start and next_line(file, start, delimiter)
                remaining = end - start
                file.seek(start)
            for batch in self._batches(file, start, remaining, scope):
                scope.check()
                yield from slices_of(batch, scope.batch_rows)

    def _batches(self, file: BinaryIO, offset: int, remaining: int | None, scope: Scope) -> Iterator[Batch]:
        delimiter, carried = scope.settings.record_delimiter, b""
        if offset == 0:
            carried = file.read(len(_BOM) if remaining is None else min(len(_BOM), remaining))
            remaining = remaining and remaining - len(carried)
            if carried == _BOM:
                offset, carried = len(_BOM), b""
        is_last = False
        while not is_last:
            room = max(_READ_BYTES, len(carried))  # doubles while a line does not end
            text = Text(carried, room if remaining is None else min(room, remaining))
            size = text.fill(file)
            remaining = remaining and remaining - size
            is_last = size < room or remaining == 0
            batch, bad_offset = text.lines(delimiter, is_last, self.as_text)
            if bad_offset is not None:
                scope.notices.setdefault((_report_bad_bytes, self.split.path), offset + bad_offset)
                batch, _ = Text(repair_utf8(text.copy(0, text.used)), 0).lines(delimiter, True, self.as_text)
            assert batch is not None
            offset, carried = offset + text.used, text.copy(text.used)
            if len(batch):
                yield batch


def next_line(file: BinaryIO, offset: int, delimiter: bytes | None) -> int:
    """Where the line after the one that holds `offset` starts, or the file's size."""
    ending = re.compile(re.escape(delimiter) if delimiter else _LINE_ENDING)
    overlap = len(delimiter or b"\r\n")
    file.seek(offset)
    seen = b""
    while more := file.read(4096):
        seen += more
        if (found := ending.search(seen)) and found.end() < len(seen):
            return offset + found.end()
        offset += max(0, len(seen) - overlap)
        seen = seen[-overlap:]
    return offset + len(seen)


def lines_with_offsets(split: FileSplit, delimiter: bytes | None) -> Iterator[tuple[int, str]]:
    """The pairs of Hadoop's TextInputFormat: each line, after the offset of its first byte."""
    ending = re.compile(re.escape(delimiter) if delimiter else _LINE_ENDING)
    with open_input(split.path) as file:
        offset, end = 0, float("inf")
        if not is_compressed(split.path):
            end = next_line(file, split.start + split.length, delimiter)
            file.seek(offset := split.start and next_line(file, split.start, delimiter))
        data, is_last = b"", False
        while offset < end and not is_last:
            more = file.read(max(BATCH_BYTES, len(data)))
            data, is_last, used = data + more, not more, 0
            ends = [found.span() for found in ending.finditer(data) if is_last or found.end() < len(data)]
            for stop, following in [*ends, (len(data), len(data))] if is_last else ends:
                if used < len(data) and offset + used < end:
                    line = data[used:stop].removeprefix(b"" if offset + used else _BOM)
                    yield offset + used, repair_utf8(line).decode()
                used = following
            offset, data = offset + used, data[used:]


def _report_bad_bytes(path: str, offset: int) -> None:
    line = 1
    with open_input(path) as file:
        while offset and (data := file.read(min(offset, BATCH_BYTES))):
            line, offset = line + data.count(b"\n"), offset - len(data)
    warn_not_utf8(path, line)


def _as_line(row: object) -> str | bytes:
    return row if isinstance(row, (str, bytes)) else str(row)


def _as_bytes(line: str | bytes) -> bytes:
    return bytes(line) if isinstance(line, bytes) else line.encode()


AS_LINE = RowStep("map", _as_line)
_encoding = Transform([RowStep("map", _as_bytes)])


def write_lines(codec: Codec | None, path: str, stream: Stream, scope: Scope) -> None:
    """Writes rows that have been through `AS_LINE`."""
    opener: Callable[[str], BinaryIO] = codec.open_output if codec else lambda path: open(path, "wb")  # noqa: SIM115
    with opener(path) as file:
        for batch in batches_of(stream, scope.batch_rows):
            is_text = batch.shape.kind in (Kind.STR, Kind.BYTES)
            file.write(join_lines(batch if is_text else map_column(_encoding, batch, scope)))
