"""Files of text as UTF-8, in stretches and in lines, and where in them a fault lies."""

from __future__ import annotations

import codecs
import io
from collections.abc import Callable, Iterator, Sequence
from typing import Any, BinaryIO

from spark_core._kernels.lines import Text
from spark_core.columnar import Batch, pack
from spark_core.columnar.streams import slices_of
from spark_core.errors import AnalysisException, IllegalArgumentException, SparkRuntimeException
from spark_core.execution.pipeline import Scope
from spark_core.planner.functions.records.options import Options
from spark_core.sources.codecs import is_compressed, open_input
from spark_core.sources.listing import TableFile
from spark_core.sources.text import next_line

from .records import Reader

_READ_BYTES = 1 << 20
_LONGEST_RECORD = 1 << 29


def unreadable(place: str, problem: str) -> Exception:
    return SparkRuntimeException(f"{place}: {problem}", "FAILED_READ_FILE.NO_HINT")


class _Transcoded(io.RawIOBase):
    def __init__(self, file: BinaryIO, encoding: str, path: str) -> None:
        self._text, self._waiting, self._path = io.TextIOWrapper(file, encoding, newline=""), b"", path

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        try:
            self._waiting = self._waiting or self._text.read(1 << 16).encode()
        except UnicodeError as error:
            raise unreadable(
                self._path, f"the option encoding is {self._text.encoding}, and the file is not. {error}"
            ) from None
        size = min(len(buffer), len(self._waiting))
        buffer[:size], self._waiting = self._waiting[:size], self._waiting[size:]
        return size

    def close(self) -> None:
        self._text.close()
        super().close()


class Characters:
    """How a table's files are opened."""

    def __init__(self, options: Options) -> None:
        name = options.text("encoding", "utf-8", "charset")
        try:
            self.encoding = codecs.lookup(name).name
        except LookupError:
            raise IllegalArgumentException(f"The option encoding names no encoding: {name!r}.") from None
        self.skipped_lines = options.count("skipRows")

    def can_split(self, path: str) -> bool:
        return self.encoding == "utf-8" and not is_compressed(path)

    def open(self, path: str) -> BinaryIO:
        """At the first byte after a byte order mark and the lines that are skipped."""
        file = open_input(path)
        if self.encoding != "utf-8":
            file = io.BufferedReader(_Transcoded(file, self.encoding, path))
        if file.peek(3).startswith(codecs.BOM_UTF8):  # type: ignore[attr-defined]
            file.read(3)
        for _ in range(self.skipped_lines):
            file.readline()
        return file

    def place(self, path: str, offset: int) -> str:
        """For an offset that is counted from where `open` leaves a file."""
        with self.open(path) as file:
            lines = sum(file.read(min(_READ_BYTES, offset - at)).count(b"\n") for at in range(0, offset, _READ_BYTES))
        return f"{path}, line {self.skipped_lines + lines + 1}"

    def place_of(self, record: str, paths: Sequence[str]) -> str:
        wanted = record.encode().partition(b"\n")[0].strip()
        for is_whole_line in (True, False):
            for path in paths:
                with self.open(path) as file:
                    for number, line in enumerate(file, self.skipped_lines + 1):
                        if line.strip() == wanted if is_whole_line else wanted in line:
                            return f"{path}, line {number}"
        return ", ".join(paths[:3])

    def not_utf8(self, path: str, offset: int) -> Exception:
        return unreadable(
            self.place(path, offset), "these bytes are not UTF-8. Set the option encoding, as in encoding='cp1252'."
        )


def refuse_fence(first: str, path: str) -> None:
    if first.startswith("```"):
        message = f"{path} starts with Markdown's {first[:20].strip()}. Remove that line and the one that closes it."
        raise AnalysisException(message, "MALFORMED_RECORD_IN_PARSING.WITHOUT_SUGGESTION")


def stretches(
    file: BinaryIO, size: int, is_exact: bool, too_long: Callable[[int], Exception]
) -> Iterator[tuple[Text, int, bool]]:
    """Each with its offset and whether it is the last. What its reader has not `used` starts the next.

    `size` is how much to read if it `is_exact`, and otherwise a guess.
    """
    carried, offset, is_last = b"", 0, False
    while not is_last:
        if len(carried) > _LONGEST_RECORD:
            raise too_long(offset)
        room = max(_READ_BYTES, len(carried))  # doubles while a record does not end
        room = min(room, size + 1 - is_exact) if is_exact or size > 0 else room
        text = Text(carried, room)
        size -= (read := text.fill(file))
        is_last = read < room or (is_exact and not size)
        yield text, offset, is_last
        carried, offset = text.copy(text.used), offset + text.used


class Lines(Reader):
    def __init__(self, options: Options) -> None:
        self.characters, self._ending = Characters(options), options.text("lineSep").encode() or None

    def whole(self, file: TableFile) -> Batch:
        """One row."""
        with self.characters.open(file.path) as opened:
            data = opened.read()
        try:
            return pack([data.decode()])
        except UnicodeDecodeError as error:
            raise self.characters.not_utf8(file.path, error.start) from None

    def read(self, file: TableFile, start: int, end: int, scope: Scope) -> Iterator[Batch]:
        path, size, before = file.path, file.size, 0
        with self.characters.open(path) as opened:
            if is_split := (start, end) != (0, file.size):
                first = opened.tell()
                end, start = (max(first, edge and next_line(opened, edge, self._ending)) for edge in (end, start))
                size, before = end - opened.seek(start), start - first

            def too_long(offset: int) -> Exception:
                return unreadable(self.characters.place(path, before + offset), "the line is longer than 512 MB.")

            for text, offset, is_last in stretches(opened, size, is_split, too_long):
                lines, bad = text.lines(self._ending, is_last, True)
                if lines is None:
                    raise self.characters.not_utf8(path, before + offset + (bad or 0))
                yield from slices_of(lines, scope.batch_rows)
