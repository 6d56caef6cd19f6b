"""`from_xml`, `to_xml` and `schema_of_xml`. Python reads the tags, and kernels do the rest."""

from __future__ import annotations

from collections.abc import Callable

from spark_core import datatypes as t
from spark_core.columnar import Batch, Shape, optional, pack, unpack, widen
from spark_core.datatypes import DataType
from spark_core.datatypes.ddl import parse_schema_or_type
from spark_core.datatypes.notation import type_from_json
from spark_core.datatypes.shapes import shape_for
from spark_core.expressions.sql.callbacks import by_batch
from spark_core.expressions.tree import Expression

from ...terms import Apply, Attribute, Lambda, Literal, Operation, Term
from ...values import present
from ..casts import shown
from ..casts.rules import result_type
from ..coercion import constant_value, expect, fixed, mismatch
from ..declaring import composed
from ..failing import not_built
from ..kinds import mode_of
from ..leaves import leaf_types, with_leaf_types, with_leaves
from ..registry import Call, as_written
from . import xml_trees
from .xml_flat import RecordReader
from .xml_values import OPTION_NAMES, Options, value_of
from .xml_writing import Writer

_WRITTEN: dict[DataType, str] = {
    t.TIMESTAMP: "yyyy-MM-dd'T'HH:mm:ss.SSSXXX",
    t.TIMESTAMP_NTZ: "yyyy-MM-dd'T'HH:mm:ss.SSS",
}


def _first_only(name: str, texts: list[str]) -> str:
    return as_written(name, texts[:1])


def _options(call: Call, position: int) -> Options:
    if len(call.arguments) <= position:
        return Options(mode_of(call.settings, True))
    given = call.arguments[position]
    if not (isinstance(given.type, t.MapType) and given.is_constant):
        raise call.error("Options are a constant map of strings.", "INVALID_OPTIONS.NON_MAP_FUNCTION")
    pairs = {str(key).lower(): str(value) for key, value in constant_value(given)}
    for key in pairs.keys() - set(OPTION_NAMES):
        raise not_built(f"the XML option {key}", call.place)
    return Options(mode_of(call.settings, True), **pairs)


def _read(batch: Batch, kind: t.StructType | t.VariantType, options: Options, shape: Shape) -> Batch:
    texts = unpack(batch.field(0))
    is_struct = isinstance(kind, t.StructType) and texts
    rows = RecordReader(kind, options).plain_records(texts) if is_struct else [None] * len(texts)  # type: ignore[arg-type]
    return widen(
        pack([row or xml_trees.read(text, kind, options) for row, text in zip(rows, texts, strict=True)]), shape
    )


def _lower_read(term: Apply, text: Expression) -> Expression:
    shape = optional(shape_for(term.type))
    return by_batch(_read, shape, text, given=(*term.options, shape))


def _lower_convert(term: Apply, row: Expression, *readers: Callable[[Expression], Expression]) -> Expression:
    by_type = dict(zip(leaf_types(term.type), readers, strict=True))
    return with_leaves(row, term.type, lambda leaf, kind: by_type[kind](leaf))


def _lower_write(term: Apply, row: Expression, *writers: Callable[[Expression], Expression]) -> Expression:
    kind = term.children[0].type
    by_type = dict(zip(leaf_types(kind), writers, strict=True))
    texts = with_leaves(row, kind, lambda leaf, own: present(by_type[own](leaf)))
    options, margin = term.options
    return Writer(options).elements(options.rowtag, texts, kind, "\n" * bool(options.indent) + margin, True)


_READ, _WRITE = Operation("from_xml", _lower_read), Operation("to_xml", _lower_write)
_VALUE = Operation("from_text", lambda term, text: value_of(text, term.type, term.options))
_CONVERT = Operation("from_texts", _lower_convert)


@composed("from_xml", 2, 3, _first_only)
def _from_xml(call: Call, *_: Term) -> Term:
    import json

    written, options = fixed(call, 1, t.STRING).value or "", _options(call, 2)
    kind = type_from_json(json.loads(written)) if written.startswith("{") else parse_schema_or_type(written)
    if not isinstance(kind, t.StructType | t.VariantType):
        raise call.error("from_xml needs the schema of a struct, or VARIANT.", "INVALID_SCHEMA.NON_STRUCT_TYPE")
    if options.mode.upper() == "DROPMALFORMED":
        raise call.error("from_xml cannot drop a record.", "PARSE_MODE_UNSUPPORTED")
    kind = result_type(kind, is_try=True)
    leaves = with_leaf_types(kind, lambda _: t.STRING)
    texts = Apply(_READ, (expect(call, 0, t.STRING),), leaves, nullable=True, options=(kind, options), may_raise=True)
    return converted(call, texts, kind, options)


def converted(call: Call, texts: Term, kind: DataType, options: Options) -> Term:
    """From a struct like `kind` whose leaves are text."""

    def reader(leaf: DataType) -> Lambda:
        text = Attribute("text", t.STRING, False)
        if isinstance(leaf, t.VariantType):
            return Lambda((text,), call.to("parse_json", text))
        return Lambda((text,), Apply(_VALUE, (text,), leaf, nullable=True, options=options))

    return Apply(_CONVERT, (texts, *map(reader, leaf_types(kind))), kind, nullable=texts.nullable)


@composed("to_xml", 1, 2, _first_only)
def _to_xml(call: Call, row: Term, *_: Term) -> Term:
    if not isinstance(row.type, t.StructType):
        raise mismatch(call, "UNEXPECTED_INPUT_TYPE", "takes a struct")
    return as_xml(call, row, _options(call, 1))


def as_xml(call: Call, row: Term, options: Options, margin: str = "") -> Term:
    def writer(leaf: DataType) -> Lambda:
        if isinstance(leaf, t.VariantType):
            raise not_built("variants as XML", call.place)
        value = Attribute("value", leaf, False)
        if pattern := options.pattern(leaf) or _WRITTEN.get(leaf):
            return Lambda((value,), call.to("date_format", value, Literal(pattern, t.STRING)))
        return Lambda((value,), shown(value, call.settings))

    return Apply(_WRITE, (row, *map(writer, leaf_types(row.type))), t.STRING, nullable=True, options=(options, margin))


@composed("schema_of_xml", 1, 2, _first_only)
def _schema_of_xml(call: Call, *_: Term) -> Term:
    text = fixed(call, 0, t.STRING).value
    if text is None:
        raise mismatch(call, "UNEXPECTED_NULL", "needs a record that is not null")
    try:
        kind = xml_trees.infer(text, _options(call, 1))
    except ValueError as error:
        raise call.error(f"This is no XML: {error}.", "MALFORMED_RECORD_IN_PARSING.WITHOUT_SUGGESTION") from None
    return Literal(t.sql_name(with_leaf_types(kind, lambda leaf: t.STRING if leaf is t.NULL else leaf)), t.STRING)
