"""One XML record as nested values whose leaves are text, and the type that it suggests."""

from __future__ import annotations

import re
from decimal import Decimal
from functools import reduce
from json import dumps
from typing import Any
from xml.etree import ElementTree
from xml.parsers import expat

from spark_core import datatypes as t
from spark_core.datatypes import DataType
from spark_core.errors import SparkRuntimeException

from .xml_values import INFERRED, Options, checked, suggested

Element = ElementTree.Element
Record = tuple[tuple[Any, ...], ValueError | None]
_NUMBER = re.compile(r"[+-]?(\d[\d,]*\.?\d*|\.\d+)([eE][+-]?\d{1,9})?", re.ASCII)


class BadFieldError(ValueError):
    def __init__(self, words: str, name: str) -> None:
        super().__init__(words)
        self.name = name


def parsed(text: str) -> Element:
    """Prefixes stay part of the names."""
    builder, parser = ElementTree.TreeBuilder(), expat.ParserCreate()
    parser.StartElementHandler, parser.EndElementHandler = builder.start, builder.end
    parser.CharacterDataHandler = builder.data
    try:
        parser.Parse(text, True)
    except expat.ExpatError as error:
        raise ValueError(str(error)) from None
    return builder.close()


def _local_name(name: str) -> str:
    return name.rpartition(":")[2]


def _members(element: Element, options: Options) -> list[tuple[str, Element | str]]:
    members: list[tuple[str, Element | str]] = []
    named = _local_name if options.ignorenamespace.lower() == "true" else str
    if options.excludeattribute.lower() != "true":
        members += [(options.attributeprefix + named(name), value) for name, value in element.items()]
    for text, child in ((element.text, None), *[(own.tail, own) for own in element]):
        members += [(named(child.tag), child)] if child is not None else []
        members += [(options.valuetag, text)] if text and text.strip() else []
    return members


def _text_of(node: Element | str, options: Options) -> str | None:
    if not isinstance(node, str) and not len(node):
        node = node.text or ""
    elif not isinstance(node, str):
        inner = (ElementTree.tostring(own, "unicode", short_empty_elements=False) for own in node)
        node = (node.text or "") + "".join(inner).replace("&amp;", "&")
    node = node.strip() if options.ignoresurroundingspaces.lower() == "true" else node
    return None if node == options.nullvalue else node


def _leaf(text: str | None, kind: DataType, options: Options) -> str | None:
    return text if isinstance(kind, t.StringType) else checked(text, kind, options) if text else None


def _as_json(node: Element | str, options: Options) -> str:
    """For a variant."""
    if not isinstance(node, str) and (members := _members(node, options)) and (len(node) or node.attrib):
        found: dict[str, list[str]] = {}
        for name, own in members:
            found.setdefault(dumps(name), []).append(_as_json(own, options))
        pairs = [f"{name}:[{','.join(own)}]" if own[1:] else f"{name}:{own[0]}" for name, own in found.items()]
        return f"{{{','.join(pairs)}}}"
    if not (text := _text_of(node, options)) or text.lower() in ("true", "false"):
        return (text or "null").lower()
    if _NUMBER.fullmatch(text) and -38 <= (number := Decimal(text.replace(",", ""))).adjusted() < 38:
        return f"{number:f}"
    return dumps(text)


def _fill(row: list[Any], element: Element, kind: t.StructType, options: Options) -> list[Any]:
    positions = {name: position for position, name in enumerate(kind.names)}
    for name, node in _members(element, options):
        if (at := positions.get(name)) is not None:
            own = kind.fields[at].dataType
            try:
                if isinstance(own, t.ArrayType):
                    row[at] = row[at] or []
                    row[at].append(_value(node, own.elementType, options))
                else:
                    row[at] = _value(node, own, options)
            except ValueError as error:
                raise BadFieldError(str(error), name) from None
    return row


def _value(node: Element | str, kind: DataType, options: Options) -> Any:
    if isinstance(kind, t.VariantType):
        return _as_json(node, options)
    if not isinstance(kind, t.StructType | t.MapType | t.ArrayType):
        return _leaf(_text_of(node, options), kind, options)
    if isinstance(node, str):
        raise ValueError(f"{node!r} is no {kind.simpleString()}")
    if isinstance(kind, t.StructType):
        return tuple(_fill([None] * len(kind), node, kind, options))
    if isinstance(kind, t.ArrayType):
        return [_value(child, kind.elementType, options) for child in node]
    return list({name: _value(own, kind.valueType, options) for name, own in _members(node, options)}.items())


def record(source: Element | str, kind: t.StructType, options: Options) -> Record:
    """A row, and what is wrong with it. The fields before a bad one keep their values."""
    row: list[Any] = [None] * len(kind)
    try:
        return tuple(_fill(row, parsed(source) if isinstance(source, str) else source, kind, options)), None
    except ValueError as error:
        if options.columnnameofcorruptrecord in kind.names:
            text = source if isinstance(source, str) else ElementTree.tostring(source, "unicode").rstrip()
            row[kind.names.index(options.columnnameofcorruptrecord)] = text
        return tuple(row), error


def read(text: str, kind: t.StructType | t.VariantType, options: Options) -> Any:
    if isinstance(kind, t.StructType):
        row, problem = record(text, kind, options)
    else:
        try:
            return _as_json(parsed(text), options)
        except ValueError as error:
            row, problem = None, error
    if problem and options.mode.upper() == "FAILFAST":
        words = f"{text[:200]!r} does not fit the schema: {problem}."
        raise SparkRuntimeException(words, "MALFORMED_RECORD_IN_PARSING.WITHOUT_SUGGESTION")
    return row


def _struct(fields: dict[str, DataType]) -> DataType:
    return t.StructType([t.StructField(name, kind) for name, kind in sorted(fields.items())])


def merged(a: DataType, b: DataType, options: Options) -> DataType:
    if t.NULL in (a, b) or a == b:
        return b if a is t.NULL else a
    if isinstance(a, t.ArrayType) or isinstance(b, t.ArrayType):
        return t.ArrayType(merged(getattr(a, "elementType", a), getattr(b, "elementType", b), options))
    if isinstance(a, t.StructType) or isinstance(b, t.StructType):
        x, y = (
            {f.name: f.dataType for f in k} if isinstance(k, t.StructType) else {options.valuetag: k} for k in (a, b)
        )
        return _struct({name: merged(x.get(name, t.NULL), y.get(name, t.NULL), options) for name in x | y})
    return t.DOUBLE if {a, b} == {t.LONG, t.DOUBLE} else t.TIMESTAMP if {a, b} == {t.DATE, t.TIMESTAMP} else t.STRING


def outline(node: Element | str, options: Options, is_root: bool = True) -> Any:
    """All that decides a type, in a form that is quick to compare: a leaf's position in `INFERRED`, or its members."""
    if is_root or not (isinstance(node, str) or not (len(node) or node.attrib)):
        members = _members(node, options)  # type: ignore[arg-type]
        if is_root or any(name != options.valuetag for name, _ in members):
            return tuple([(name, outline(own, options, False)) for name, own in members])
    text = _text_of(node, options)
    return suggested(text, options) if text else None


def type_of(node: Any, options: Options) -> DataType:
    """Of an outline."""
    if not isinstance(node, tuple):
        return t.NULL if node is None else INFERRED[node]
    found: dict[str, list[DataType]] = {}
    for name, own in node:
        found.setdefault(name, []).append(type_of(own, options))
    kinds = {name: reduce(lambda a, b: merged(a, b, options), own) for name, own in found.items()}
    return _struct({name: t.ArrayType(kind) if found[name][1:] else kind for name, kind in kinds.items()})


def infer(text: str, options: Options) -> DataType:
    """Null where only empty elements were seen. Raises a ValueError."""
    return type_of(outline(parsed(text), options), options)
