"""Short cuts for the commonest XML record, whose fields are all elements that hold text alone."""

from __future__ import annotations

import re
from typing import Any

from spark_core import datatypes as t

from . import xml_trees
from .xml_trees import Element, Record
from .xml_values import Options, are_values, surely_sound

_SPACE, _PLAIN = r"[ \t\r\n]*+", "[ -%'-;=?-~]"  # ASCII that XML gives no meaning
_NOTHING = re.compile("(?!)")


def _is_flat(kind: t.StructType, options: Options) -> bool:
    special = (options.valuetag, options.columnnameofcorruptrecord)
    return (options.nullvalue, options.ignorenamespace.lower()) == (None, "false") and not any(
        isinstance(own.dataType, t.ArrayType | t.MapType | t.StructType | t.VariantType)
        or own.name in special
        or own.name.startswith(options.attributeprefix)
        for own in kind.fields
    )


class RecordReader:
    def __init__(self, kind: t.StructType, options: Options) -> None:
        self._kind, self._options, self._names = kind, options, kind.names
        self._is_flat = _is_flat(kind, options) and options.ignoresurroundingspaces.lower() == "true"
        self._sound = re.compile("\0".join([surely_sound(own.dataType, options) for own in kind.fields]))
        self._layout: tuple[str, ...] = ()

    def _pattern_like(self, example: Element, takes_any_time: bool) -> tuple[re.Pattern[str], list[int]]:
        """For records that are laid out like the example, and the group that has each field."""
        tags = tuple([child.tag for child in example])
        if len(self._layout) < len(tags) == len(set(tags)) and "".join(tags).isascii():
            self._layout = tags
        layout, kinds, parts = self._layout, {own.name: own.dataType for own in self._kind.fields}, []
        if not self._is_flat or not example.tag.isascii():
            return _NOTHING, []
        for tag in layout:
            is_free = tag not in kinds or (takes_any_time and self._options.pattern(kinds[tag]))
            value = f"{_PLAIN}*" if is_free else surely_sound(kinds[tag], self._options, _PLAIN)
            parts.append(f"(?:<{re.escape(tag)}> *+({value})(?<! ) *+</{re.escape(tag)}>{_SPACE})?+")
        record = re.escape(example.tag)
        # The last group never matches, and stands for the fields that the layout lacks.
        pattern = re.compile(f"{_SPACE}<{record}>{_SPACE}{''.join(parts)}</{record}>((?!))?")
        return pattern, [layout.index(name) if name in layout else -1 for name in self._names]

    def plain_records(self, texts: list[str]) -> list[tuple[Any, ...] | None]:
        """The row of each text that is one record, laid out like the first."""
        try:
            pattern, places = self._pattern_like(xml_trees.parsed(texts[0]), True)
        except ValueError:
            pattern, places = _NOTHING, []
        rows = [found and tuple(map(found.groups().__getitem__, places)) for found in map(pattern.fullmatch, texts)]
        for at, own in enumerate(self._kind.fields):
            if self._options.pattern(own.dataType):
                fits = are_values([(row and row[at]) or "" for row in rows], own.dataType, self._options)
                rows = [row if is_value else None for row, is_value in zip(rows, fits, strict=True)]
        return rows

    def plain_rows(self, example: Element, text: str, start: int) -> tuple[list[tuple[Any, ...]], int]:
        """The rows of the records from `start` on that are laid out like the example, and where the last ends."""
        pattern, places = self._pattern_like(example, False)
        match, rows = pattern.match, []
        while found := match(text, start):
            rows.append(tuple(map(found.groups().__getitem__, places)))
            start = found.end()
        return rows, start

    def __call__(self, source: Element | str) -> Record:
        """As `xml_trees.record`."""
        if self._is_flat and not isinstance(source, str) and not any(map(len, source)):
            found = {child.tag: (child.text or "").strip() for child in source}
            row = tuple(map(found.get, self._names))
            if self._sound.fullmatch("\0".join([own or "" for own in row])):
                return row, None
        return xml_trees.record(source, self._kind, self._options)
