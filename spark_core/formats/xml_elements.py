"""Finds the records of an XML file, holding little of it at a time."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any, BinaryIO
from xml.etree.ElementTree import Element, TreeBuilder
from xml.parsers import expat

from spark_core.planner.functions.documents.xml_flat import RecordReader

from .characters import unreadable

_READ_BYTES = 1 << 16


def _take_ended(parent: Element, tag: str, is_open: bool) -> Iterator[Element]:
    """Only the last child of an open element may be open."""
    children = list(parent)
    for child in children:
        may_be_open = is_open and child is children[-1]
        if child.tag != tag:
            yield from _take_ended(child, tag, may_be_open)
        elif not may_be_open:
            yield child
    del parent[: len(children) - is_open]


class _Document:
    """Expat loads no outside entity, and bounds the growth of inner ones."""

    def __init__(self, tag: str, encoding: str | None, ignores_prefixes: bool) -> None:
        self._tag, self._builder, self._parser = tag, TreeBuilder(), expat.ParserCreate(encoding)
        self._top, self.skipped_lines = self._builder.start("", {}), 0
        self._parser.StartElementHandler, self._parser.EndElementHandler = self._builder.start, self._builder.end
        if ignores_prefixes:
            self._parser.StartElementHandler = lambda name, given: self._builder.start(name.rpartition(":")[2], given)
            self._parser.EndElementHandler = lambda name: self._builder.end(name.rpartition(":")[2])
        self._parser.CharacterDataHandler, self._parser.buffer_text = self._builder.data, True

    def feed(self, data: bytes, is_last: bool = False) -> Iterator[Element]:
        self._parser.Parse(data, is_last)
        return _take_ended(self._top, self._tag, not is_last)

    def ends_record(self, end_tag: bytes) -> Element | None:
        """Feeds an end tag, and takes the record that it ends. It may lie in a comment, or in another record."""
        ended = []
        self._parser.EndElementHandler = lambda tag: ended.append(self._builder.end(tag))
        self._parser.Parse(end_tag, False)
        self._parser.EndElementHandler = self._builder.end
        parent = self._top
        while len(parent) and parent[-1].tag != self._tag:
            parent = parent[-1]
        if parent is self._top or len(parent) != 1 or ended != [parent[0]]:
            return None
        del parent[0]
        return ended[0]

    def with_short_cut(self, piece: bytes, reader: RecordReader) -> Iterator[Any]:
        """After a record has ended, plain ones like it are matched as text, and the parser never sees them."""
        end_tag, fed = f"</{self._tag}>".encode(), 0
        if (first := piece.find(end_tag)) >= 0:
            yield from self.feed(piece[:first])
            fed = first + len(end_tag)
            if (record := self.ends_record(end_tag)) is not None:
                yield record
                rows, end = reader.plain_rows(record, piece.decode("latin-1"), fed)
                yield from rows
                self.skipped_lines, fed = self.skipped_lines + piece.count(b"\n", fed, end), end
        yield from self.feed(piece[fed:])


def records_in(
    file: BinaryIO, tag: str, path: str, encoding: str | None, reader: RecordReader | None, ignores_prefixes: bool
) -> Iterator[Element | tuple[str | None, ...]]:
    """Elements or, with a reader, some of their rows in their place."""
    document, is_empty = _Document(tag, encoding, ignores_prefixes), True
    reader = None if ignores_prefixes else reader
    try:
        while piece := file.read(_READ_BYTES):
            is_empty = False
            yield from document.with_short_cut(piece, reader) if reader else document.feed(piece)
        yield from () if is_empty else document.feed(b"", True)
    except expat.ExpatError as error:
        advice = " If it is not UTF-8, set the option encoding." * ("invalid token" in str(error))
        place = f"{path}, line {error.lineno + document.skipped_lines}"
        raise unreadable(place, f"{expat.ErrorString(error.code)}.{advice}") from None
    except RecursionError:
        raise unreadable(path, "its elements are nested too deeply.") from None
