"""JSON texts as typed values, and back."""

from __future__ import annotations

import json
from collections.abc import Iterator
from functools import cache
from typing import Any

from spark_core import datatypes as t
from spark_core._kernels import json_records, jsontext
from spark_core._kernels.jsontext import Type
from spark_core.columnar import list_of, pack, struct_of, unpack
from spark_core.errors import AnalysisException, SparkRuntimeException
from spark_core.expressions import compile_value
from spark_core.expressions.builders import choose, field, negate
from spark_core.expressions.functions import EQUAL, FLOAT_SUBTRACT, LIST_FIND, STR_JOIN, STRS
from spark_core.expressions.registry import Function
from spark_core.expressions.sql import declare, texts
from spark_core.expressions.sql import numbers as n
from spark_core.expressions.sql.callbacks import by_row, mended
from spark_core.expressions.tree import BOOL, BYTES, FALSE, STR, TRUE, Expression, Input, Struct

from ...values import all_of, any_of, as_optional, is_present, map_items, null_of, only_where, present
from ..kinds import FLOATING, TEXT
from .cells import called, converted, read_cell, write_cell
from .lenient_json import Leniency
from .options import Options

# The wanted members of an object: each name, with those wanted of its own value.
Members = tuple[tuple[str, Any], ...]
Read = tuple[Expression, Expression]  # an optional value, and whether any of it was malformed


def _as_dict(members: Members) -> dict[str, Any]:
    return {name: _as_dict(inner) for name, inner in members}


_PARSE = Function("records.parse", (STR,), STRS, lambda members: jsontext.Parse(_as_dict(members)), may_fail=True)
_PICK = Function("records.pick", (STRS,), STR, jsontext.pick, cheap=True)
_HAS_TYPE = Function("records.has_type", (STR,), BOOL, jsontext.has_type, cheap=True)
_STRING = Function("records.string", (STR,), STR, jsontext.KERNELS["json.string"], may_fail=True)
_ELEMENTS = Function("records.elements", (STR,), STRS, jsontext.KERNELS["json.elements"])
_ENTRIES = Function(
    "records.entries", (STR,), list_of(struct_of((STR, STR))), jsontext.KERNELS["json.entries"], may_fail=True
)
_QUOTE = declare(json_records, "quote", (STR,), STR)
_ENCLOSE = declare(json_records, "enclose", None, STR)
OUTLINE = declare(json_records, "outline", (STR,), BYTES)
_INFINITIES = ("NaN", "Infinity", "+Infinity", "-Infinity", "+INF", "-INF")


@cache
def _parser(members: Members) -> Any:
    return compile_value(_PARSE(Input(0, STR), constants=(members,)), STR)


def _loose_fragments(text: str, members: Members, leniency: Leniency) -> list[str]:
    strict = leniency.strict(text)
    if strict is None:
        return []
    if not len(found := _parser(members).run(pack([strict]))[0]):
        raise SparkRuntimeException(
            f"This JSON is nested more than 64 deep, or has a number of over 640 digits: {text[:100]}"
        )
    return unpack(found)[0]


def _odd_string(fragment: str) -> str:
    return json.loads(fragment).encode(errors="replace").decode()


def _odd_entries(fragment: str) -> list[tuple[str, str]]:
    return [
        (_odd_string(json.dumps(key)), json.dumps(value, separators=(",", ":")))
        for key, value in json.loads(fragment).items()
    ]


def _has(fragment: Expression, *types: Type) -> Expression:
    return _HAS_TYPE(fragment, constants=tuple(map(int, types)))


def _members(kind: t.DataType) -> Members:
    return (
        tuple({own.name: _members(own.dataType) for own in kind.fields}.items())
        if isinstance(kind, t.StructType)
        else ()
    )


def _any_in(flags: Expression) -> Expression:
    return n.is_less(-1, LIST_FIND(flags, TRUE))


class JsonReader:
    def __init__(self, options: Options) -> None:
        self._options, self._leniency = options, Leniency.of(options)

    def _fragments(self, text: Expression, kind: t.DataType) -> Iterator[Expression]:
        """The document's, which is empty if it is no JSON, and then its members', depth first."""
        members = _members(kind)
        found, number = mended(_PARSE(text, constants=(members,)), _loose_fragments, members, self._leniency), 0
        while True:
            yield _PICK(found, constants=(number,))
            number += 1

    def document(self, text: Expression, kind: t.DataType) -> Read:
        fragments = self._fragments(text, kind)
        whole = next(fragments)
        value, is_bad = self._value(whole, kind, fragments)
        return value, any_of([is_bad, _has(whole, Type.MISSING)])

    def record(self, text: Expression, schema: t.StructType) -> tuple[list[Read], Expression]:
        """Each field, and whether the text is no object."""
        fragments = self._fragments(text, schema)
        is_object = _has(next(fragments), Type.OBJECT, Type.EMPTY_OBJECT)
        return self._fields(schema, fragments), negate(is_object)

    def _fields(self, struct: t.StructType, fragments: Iterator[Expression]) -> list[Read]:
        kinds = {own.name: own.dataType for own in struct.fields}
        found = {name: self._value(next(fragments), kind, fragments) for name, kind in kinds.items()}
        return [found[name] for name in struct.names]

    def _inner(self, fragment: Expression, kind: t.DataType) -> Expression:
        """A pair of the value and whether it is malformed."""
        is_struct = isinstance(kind, t.StructType)
        return Struct(self.document(fragment, kind) if is_struct else self._value(fragment, kind, iter(())))

    def _value(self, fragment: Expression, kind: t.DataType, members: Iterator[Expression]) -> Read:
        is_bad: Expression = FALSE
        if isinstance(kind, t.StructType):
            fields = self._fields(kind, members)
            is_bad = any_of([own for _, own in fields])
            value = only_where(
                _has(fragment, Type.OBJECT, Type.EMPTY_OBJECT), Struct(tuple([own for own, _ in fields]))
            )
        elif isinstance(kind, t.ArrayType):
            pairs = map_items(_ELEMENTS(fragment), lambda own: self._inner(own, kind.elementType))
            is_bad = _any_in(map_items(pairs, lambda own: field(own, 1)))
            is_lost = _any_in(map_items(pairs, lambda own: all_of([field(own, 1), negate(is_present(field(own, 0)))])))
            value = only_where(
                all_of([_has(fragment, Type.ARRAY), negate(is_lost)]), map_items(pairs, lambda own: field(own, 0))
            )
        elif isinstance(kind, t.MapType):
            if not isinstance(kind.keyType, TEXT):
                raise AnalysisException(
                    "The keys of a map in JSON are strings.", "DATATYPE_MISMATCH.INVALID_JSON_MAP_KEY_TYPE"
                )
            entries = mended(_ENTRIES(fragment), _odd_entries)
            pairs = map_items(entries, lambda own: Struct((field(own, 0), self._inner(field(own, 1), kind.valueType))))
            is_bad = _any_in(map_items(pairs, lambda own: field(field(own, 1), 1)))
            entries = map_items(pairs, lambda own: Struct((field(own, 0), field(field(own, 1), 0))))
            value = only_where(all_of([_has(fragment, Type.OBJECT, Type.EMPTY_OBJECT), negate(is_bad)]), entries)
        else:
            value = as_optional(self._atom(fragment, kind))
        return value, any_of(
            [is_bad, negate(any_of([is_present(value), _has(fragment, Type.MISSING, Type.NULL_VALUE)]))]
        )

    def _atom(self, fragment: Expression, kind: t.DataType) -> Expression:
        options, is_string, text = self._options, _has(fragment, Type.STRING), mended(_STRING(fragment), _odd_string)
        is_there = negate(_has(fragment, Type.MISSING, Type.NULL_VALUE))
        if isinstance(kind, TEXT):
            return only_where(is_there, choose(is_string, text, fragment))
        if kind is t.BOOLEAN:
            return only_where(_has(fragment, Type.BOOLEAN), EQUAL(fragment, texts.text("true")))
        if kind is t.NULL:
            return null_of(kind)
        if isinstance(kind, t.VariantType):
            return only_where(is_there, called("try_parse_json", fragment, t.STRING, options))
        if isinstance(kind, t.NumericType):
            types = (Type.INTEGER,) if isinstance(kind, t.IntegralType) else (Type.INTEGER, Type.REAL)
            number = only_where(_has(fragment, *types), converted(fragment, t.STRING, kind, options))
            if isinstance(kind, t.IntegralType):
                return number
            is_allowed = (
                any_of([EQUAL(text, texts.text(own)) for own in _INFINITIES]) if isinstance(kind, FLOATING) else TRUE
            )
            return choose(is_string, as_optional(only_where(is_allowed, read_cell(text, kind, options))), number)
        value = (
            called("try_to_binary", text, t.STRING, options, "base64")
            if kind is t.BINARY
            else read_cell(text, kind, options)
        )
        if kind is t.TIMESTAMP:
            seconds = only_where(_has(fragment, Type.INTEGER), converted(fragment, t.STRING, t.LONG, options))
            return choose(is_string, as_optional(value), as_optional(converted(seconds, t.LONG, kind, options)))
        return only_where(is_string, value)


def write_json(value: Expression, kind: t.DataType, options: Options) -> Expression:
    """Of a value that is present."""

    def or_null(inner: Expression, own: t.DataType) -> Expression:
        return choose(is_present(inner), write_json(present(inner), own, options), texts.text("null"))

    def joined(opening: str, items: Expression, closing: str) -> Expression:
        return texts.concatenate(opening, STR_JOIN(texts.text(","), items), closing)

    if isinstance(kind, t.StructType):
        skips_nulls = options.flag(
            "ignoreNullFields", options.settings.pairs.get("spark.sql.jsonGenerator.ignoreNullFields") != "false"
        )
        members = []
        for position, own in enumerate(kind.fields):
            inner, key = field(value, position), f",{json.dumps(own.name, ensure_ascii=False)}:"
            text = texts.concatenate(key, write_json(present(inner), own.dataType, options))
            members.append(choose(is_present(inner), text, texts.text("" if skips_nulls else f"{key}null")))
        return _ENCLOSE(*members)
    if isinstance(kind, t.ArrayType):
        return joined("[", map_items(value, lambda item: or_null(item, kind.elementType)), "]")
    if isinstance(kind, t.MapType):

        def member(entry: Expression) -> Expression:
            key = _QUOTE(present(converted(field(entry, 0), kind.keyType, t.STRING, options)))
            return texts.concatenate(key, ":", or_null(field(entry, 1), kind.valueType))

        return joined("{", map_items(value, member), "}")
    if isinstance(kind, t.UserDefinedType):
        return write_json(value, kind.sqlType(), options)
    if isinstance(kind, t.VariantType):
        return by_row(_variant_json, STR, value, given=(options.settings.time_zone,))
    text = present(called("base64", value, kind, options) if kind is t.BINARY else write_cell(value, kind, options))
    if isinstance(kind, FLOATING):
        difference = FLOAT_SUBTRACT(value, value)
        return choose(EQUAL(difference, difference), text, _QUOTE(text))
    return text if isinstance(kind, t.NumericType | t.BooleanType | t.NullType) else _QUOTE(text)


def _variant_json(parts: tuple[bytes, bytes], zone: str) -> str:
    return t.VariantVal(*parts).toJson(zone)
