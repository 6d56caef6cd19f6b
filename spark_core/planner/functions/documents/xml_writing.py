"""A row as an XML element."""

from __future__ import annotations

from functools import reduce

from spark_core import datatypes as t
from spark_core.expressions.builders import choose, field, negate
from spark_core.expressions.functions import EQUAL, STR_JOIN, STR_STARTS_WITH
from spark_core.expressions.python import STR_REPLACE
from spark_core.expressions.sql import numbers as n
from spark_core.expressions.sql.texts import EMPTY, concatenate, size_in_bytes, text
from spark_core.expressions.tree import Expression, Struct

from ...values import all_of, is_optional, is_present, map_items, present
from ..strings.editing import substring
from .xml_values import Options

_ESCAPES = {"&": "&amp;", "<": "&lt;", "]]>": "]]&gt;", "\r": "&#xd;"}
_NESTED = (t.ArrayType, t.MapType, t.StructType)
Name = Expression | str


def _replaced(value: Expression, escapes: dict[str, str]) -> Expression:
    return reduce(lambda own, pair: STR_REPLACE(own, *map(text, pair), n.whole(-1)), escapes.items(), value)


def _escaped(value: Expression, kind: t.DataType) -> Expression:
    return value if isinstance(kind, t.NumericType | t.BooleanType) else _replaced(value, _ESCAPES)


def _has_text(value: Expression) -> Expression:
    return n.is_less(0, size_in_bytes(value))


def _joined(*parts: Name) -> Expression:
    merged: list[Name] = []
    for part in parts:
        if isinstance(part, str) and merged and isinstance(last := merged[-1], str):
            merged[-1] = last + part
        else:
            merged.append(part)
    return concatenate(*merged)


class Writer:
    """Its values have text for their leaves. A `lead` is what goes before a tag: a line break and a margin."""

    def __init__(self, options: Options) -> None:
        self._options, self._prefix = options, options.attributeprefix

    def _attribute(self, name: Name, value: Expression, kind: t.DataType) -> Expression:
        if is_optional(value):
            null = self._options.nullvalue
            absent = EMPTY if null is None else self._attribute(name, text(null), t.STRING)
            return choose(is_present(value), self._attribute(name, present(value), kind), absent)
        if isinstance(kind, _NESTED):
            return EMPTY
        return _joined(" ", name, '="', _replaced(_escaped(value, kind), {'"': "&quot;"}), '"')

    def _own_text(self, value: Expression, kind: t.DataType) -> Expression:
        return EMPTY if isinstance(kind, _NESTED) else choose(is_present(value), _escaped(present(value), kind), EMPTY)

    def _of_struct(self, value: Expression, kind: t.StructType, lead: str) -> tuple[Expression, ...]:
        """Its attributes, its text and its children."""
        attributes, own_text, children = [], EMPTY, []
        for at, own in enumerate(kind.fields):
            if own.name == self._options.valuetag:
                own_text = self._own_text(field(value, at), own.dataType)  # type: ignore[assignment]
            elif self._prefix and own.name.startswith(self._prefix):
                attributes.append(self._attribute(own.name[len(self._prefix) :], field(value, at), own.dataType))
            else:
                children.append(self.elements(own.name, field(value, at), own.dataType, lead))
        return concatenate(*attributes), own_text, concatenate(*children)

    def _of_map(self, entries: Expression, kind: t.DataType, lead: str) -> tuple[Expression, ...]:
        def parts(entry: Expression) -> Expression:
            key, value = field(entry, 0), field(entry, 1)
            is_text = EQUAL(key, text(self._options.valuetag))
            is_attribute = all_of([negate(is_text), STR_STARTS_WITH(key, text(self._prefix or "\0"))])
            attribute = self._attribute(substring(key, len(self._prefix) + 1), value, kind)
            child = choose(is_attribute, EMPTY, self.elements(key, value, kind, lead))
            own_text = choose(is_text, self._own_text(value, kind), EMPTY)
            return Struct((choose(is_attribute, attribute, EMPTY), own_text, choose(is_text, EMPTY, child)))

        found = map_items(entries, parts)
        return tuple([STR_JOIN(EMPTY, map_items(found, lambda own: field(own, at))) for at in range(3)])  # noqa: B023

    def elements(
        self, name: Name, value: Expression, kind: t.DataType, lead: str, is_first: bool = False
    ) -> Expression:
        options = self._options
        if is_optional(value):
            absent = (
                EMPTY if options.nullvalue is None else self.elements(name, text(options.nullvalue), t.STRING, lead)
            )
            return choose(is_present(value), self.elements(name, present(value), kind, lead), absent)
        if not isinstance(kind, _NESTED):
            return _joined(lead, "<", name, ">", _escaped(value, kind), "</", name, ">")
        if isinstance(kind, t.ArrayType):
            if not isinstance(inner := kind.elementType, t.ArrayType):
                return STR_JOIN(EMPTY, map_items(value, lambda item: self.elements(name, item, inner, lead)))
            box = t.StructType([t.StructField(options.arrayelementname, inner)])
            return STR_JOIN(EMPTY, map_items(value, lambda item: self.elements(name, Struct((item,)), box, lead)))
        attributes, own_text, children = (
            self._of_struct(value, kind, lead + options.indent)
            if isinstance(kind, t.StructType)
            else self._of_map(value, kind.valueType, lead + options.indent)
        )
        head = lead.removeprefix("\n" * is_first), "<", name, attributes
        bare = choose(_has_text(own_text), _joined(*head, ">", own_text, "</", name, ">"), _joined(*head, "/>"))
        return choose(_has_text(children), _joined(*head, ">", own_text, children, lead, "</", name, ">"), bare)
