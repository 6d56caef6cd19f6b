"""Short cuts for the commonest XML record, whose fields are all elements that hold text alone."""

from __future__ import annotations

import re
from typing import Any

from spark_core import datatypes as t

from . import xml_trees
from .xml_trees import Element, Record
from .xml_values import Options, surely_sound

_SPACE, _PLAIN = r"[ \t\r\n]*+", "[ -%'-;=?-~]"  # ASCII that XML gives no meaning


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

    def plain_rows(self, example: Element, text: str, start: int) -> tuple[list[tuple[Any, ...]], int]:
        """The rows of the records from `start` on that are laid out like the example, and where the last ends."""
        tags, rows = tuple([child.tag for child in example]), []
        if len(self._layout) < len(tags) == len(set(tags)) and "".join(tags).isascii():
            self._layout = tags
        if not self._is_flat or not example.tag.isascii():
            return [], start
        kinds, parts = {own.name: own.dataType for own in self._kind.fields}, []
        for tag in self._layout:
            value = surely_sound(kinds[tag], self._options, _PLAIN) if tag in kinds else f"{_PLAIN}*"
            parts.append(f"(?:<{re.escape(tag)}> *+({value})(?<! ) *+</{re.escape(tag)}>{_SPACE})?+")
        record = re.escape(example.tag)
        match = re.compile(f"{_SPACE}<{record}>{_SPACE}{''.join(parts)}</{record}>((?!))?").match
        # The last group never matches, and stands for the fields that the layout lacks.
        places = [self._layout.index(name) if name in self._layout else -1 for name in self._names]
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
