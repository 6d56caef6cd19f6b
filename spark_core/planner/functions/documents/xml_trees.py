"""One XML record as nested values whose leaves are text, and back, and the type that it suggests."""

from __future__ import annotations

import re
from calendar import monthrange
from functools import reduce
from typing import Any, NamedTuple
from xml.etree import ElementTree
from xml.parsers import expat

from spark_core import datatypes as t
from spark_core.datatypes import DataType
from spark_core.errors import SparkRuntimeException

Element = ElementTree.Element
_REAL = r"[+-]?((\d+\.?\d*|\.\d+)([eE][+-]?\d+)?|NaN|Infinity)"
_INFERRED = (
    (r"[+-]?\d{1,18}", t.LONG),
    (_REAL, t.DOUBLE),
    (r"(?i:true|false)", t.BOOLEAN),
    (r"\d{4}-\d\d-\d\d", t.DATE),
    (r"\d{4}-\d\d-\d\d[T ]\d\d:\d\d(:\d\d(\.\d+)?)?(Z|[+-]\d\d:\d\d)?", t.TIMESTAMP),
)
_ANY_INFERRED = re.compile("|".join(f"(?P<_{at}>{pattern})" for at, (pattern, _) in enumerate(_INFERRED)))
_HALVES: dict[DataType, int] = {t.BYTE: 2**7, t.SHORT: 2**15, t.INTEGER: 2**31, t.LONG: 2**63}


class Options(NamedTuple):
    """Under the names that users give, in lower case."""

    rowtag: str = "ROW"
    attributeprefix: str = "_"
    valuetag: str = "_VALUE"
    arrayelementname: str = "item"
    indent: str = "    "
    nullvalue: str | None = None
    excludeattribute: str = "false"
    ignoresurroundingspaces: str = "true"
    mode: str = "PERMISSIVE"
    columnnameofcorruptrecord: str = "_corrupt_record"
    dateformat: str | None = None
    timestampformat: str | None = None
    timestampntzformat: str | None = None


def _parsed(text: str) -> Element:
    """Prefixes stay part of the names."""
    builder, parser = ElementTree.TreeBuilder(), expat.ParserCreate()
    parser.StartElementHandler, parser.EndElementHandler = builder.start, builder.end
    parser.CharacterDataHandler = builder.data
    try:
        parser.Parse(text, True)
    except expat.ExpatError as error:
        raise ValueError(str(error)) from None
    return builder.close()


def _members(element: Element, options: Options) -> list[tuple[str, Element | str]]:
    members: list[tuple[str, Element | str]] = []
    if options.excludeattribute.lower() != "true":
        members += [(options.attributeprefix + k, v) for k, v in element.items() if k.partition(":")[0] != "xmlns"]
    for text, child in ((element.text, None), *[(own.tail, own) for own in element]):
        members += [(child.tag, child)] if child is not None else []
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


def has_plain_times(kind: DataType, options: Options) -> bool:
    """Whether it is a date or timestamp for which no pattern is set."""
    name = f"{kind.typeName().replace('_', '')}format"
    return kind in (t.DATE, t.TIMESTAMP, t.TIMESTAMP_NTZ) and not getattr(options, name)


def _check_day(text: str, kind: DataType) -> None:
    found = re.match(r"([+-]?\d{4,})(?:-(\d\d?)(?:-(\d\d?)(?:[T ].*)?)?)?$|T?\d\d?:", text)
    year, month, day = [int(own or 1) for own in found.groups()] if found else (0, 0, 0)
    if not (1 <= month <= 12 and 1 <= day <= monthrange(2000 + year % 400, month)[1]):
        raise ValueError(f"{text!r} is no {kind.simpleString()}")


def _leaf(text: str | None, kind: DataType, options: Options) -> str | None:
    if text is None or isinstance(kind, t.StringType):
        return text
    if isinstance(kind, t.NumericType) and text:
        is_sound = re.fullmatch(r"[+-]?\d+" if kind in _HALVES else _REAL, text)
        if not is_sound or (kind in _HALVES and not -_HALVES[kind] <= int(text) < _HALVES[kind]):
            raise ValueError(f"{text!r} is no {kind.simpleString()}")
    if text and has_plain_times(kind, options):
        _check_day(text, kind)
    if kind is t.BOOLEAN and text.lower() not in ("true", "false", "1", "0", ""):
        raise ValueError(f"{text!r} is no boolean")
    return text or None


def _fill(row: list[Any], element: Element, kind: t.StructType, options: Options) -> list[Any]:
    positions = {name: position for position, name in enumerate(kind.names)}
    for name, node in _members(element, options):
        if (at := positions.get(name)) is not None:
            own = kind.fields[at].dataType
            if isinstance(own, t.ArrayType):
                row[at] = row[at] or []
                row[at].append(_value(node, own.elementType, options))
            else:
                row[at] = _value(node, own, options)
    return row


def _value(node: Element | str, kind: DataType, options: Options) -> Any:
    if not isinstance(kind, t.StructType | t.MapType | t.ArrayType):
        return _leaf(_text_of(node, options), kind, options)
    if isinstance(node, str):
        raise ValueError(f"{node!r} is no {kind.simpleString()}")
    if isinstance(kind, t.StructType):
        return tuple(_fill([None] * len(kind), node, kind, options))
    if isinstance(kind, t.ArrayType):
        return [_value(child, kind.elementType, options) for child in node]
    return list({name: _value(own, kind.valueType, options) for name, own in _members(node, options)}.items())


def record(source: Element | str, kind: t.StructType, options: Options) -> tuple[tuple[Any, ...], str]:
    """A row, and what is wrong with it. The fields before a bad one keep their values."""
    row: list[Any] = [None] * len(kind)
    try:
        return tuple(_fill(row, _parsed(source) if isinstance(source, str) else source, kind, options)), ""
    except ValueError as error:
        if options.columnnameofcorruptrecord in kind.names:
            text = source if isinstance(source, str) else ElementTree.tostring(source, "unicode").rstrip()
            row[kind.names.index(options.columnnameofcorruptrecord)] = text
        return tuple(row), str(error)


def read(text: str, kind: t.StructType, options: Options) -> tuple[Any, ...]:
    row, problem = record(text, kind, options)
    if problem and options.mode.upper() == "FAILFAST":
        words = f"{text[:200]!r} does not fit the schema: {problem}."
        raise SparkRuntimeException(words, "MALFORMED_RECORD_IN_PARSING.WITHOUT_SUGGESTION")
    return row


def _escaped(text: str) -> str:
    return text.replace("&", "&amp;").replace("<", "&lt;").replace("]]>", "]]&gt;").replace("\r", "&#xd;")


def _elements(name: str, value: Any, kind: DataType, options: Options, margin: str) -> list[str]:
    if value is None:
        return [] if options.nullvalue is None else _elements(name, options.nullvalue, t.STRING, options, margin)
    if isinstance(value, str):
        return [f"{margin}<{name}>{_escaped(value)}</{name}>"]
    if isinstance(kind, t.ArrayType):
        inner = kind.elementType
        if isinstance(inner, t.ArrayType):
            inner, value = t.StructType([t.StructField(options.arrayelementname, inner)]), [(own,) for own in value]
        return [line for item in value for line in _elements(name, item, inner, options, margin)]
    if isinstance(kind, t.MapType):
        members = [(key, part, kind.valueType) for key, part in value]
    else:
        members = [(own.name, part, own.dataType) for own, part in zip(kind.fields, value, strict=True)]  # type: ignore[attr-defined]
    head, text, lines, prefix = name, "", [], options.attributeprefix
    for key, part, own in members:
        if key == options.valuetag:
            text = _escaped(part) if isinstance(part, str) else ""
        elif not (prefix and key.startswith(prefix)):
            lines += _elements(key, part, own, options, margin + options.indent)
        elif isinstance(part := options.nullvalue if part is None else part, str):
            head += f' {key[len(prefix) :]}="{_escaped(part).replace(chr(34), "&quot;")}"'
    if lines:
        return [f"{margin}<{head}>{text}", *lines, f"{margin}</{name}>"]
    return [f"{margin}<{head}>{text}</{name}>" if text else f"{margin}<{head}/>"]


def write(row: tuple[Any, ...], kind: t.StructType, options: Options, margin: str) -> str:
    return ("\n" if options.indent else "").join(_elements(options.rowtag, row, kind, options, margin))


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
    """All that decides a type, in a form that is quick to compare: a leaf's position in `_INFERRED`, or its members."""
    if is_root or not (isinstance(node, str) or not (len(node) or node.attrib)):
        members = _members(node, options)  # type: ignore[arg-type]
        if is_root or any(name != options.valuetag for name, _ in members):
            return tuple([(name, outline(own, options, False)) for name, own in members])
    text = _text_of(node, options)
    return ((found := _ANY_INFERRED.fullmatch(text)) and found.lastgroup) or "text" if text else None


def type_of(node: Any, options: Options) -> DataType:
    """Of an outline."""
    if not isinstance(node, tuple):
        return t.NULL if node is None else t.STRING if node == "text" else _INFERRED[int(node[1:])][1]
    found: dict[str, list[DataType]] = {}
    for name, own in node:
        found.setdefault(name, []).append(type_of(own, options))
    kinds = {name: reduce(lambda a, b: merged(a, b, options), own) for name, own in found.items()}
    return _struct({name: t.ArrayType(kind) if found[name][1:] else kind for name, kind in kinds.items()})


def infer(text: str, options: Options) -> DataType:
    """Null where only empty elements were seen. Raises a ValueError."""
    return type_of(outline(_parsed(text), options), options)
