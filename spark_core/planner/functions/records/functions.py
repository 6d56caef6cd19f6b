"""`from_json`, `to_json`, `schema_of_json`, and the same three for CSV."""

from __future__ import annotations

from collections.abc import Sequence

from spark_core import datatypes as t
from spark_core._kernels.delimited import Dialect
from spark_core.columnar import Batch, pack, unpack
from spark_core.datatypes.ddl import parse_schema_or_type
from spark_core.errors import SparkRuntimeException
from spark_core.expressions.builders import choose, field, negate
from spark_core.expressions.sql import numbers as n
from spark_core.expressions.sql import texts
from spark_core.expressions.sql.callbacks import by_batch
from spark_core.expressions.tree import Expression, Struct

from ...terms import Apply, Literal, Operation, Term
from ...values import any_of, as_optional, only_where
from ..coercion import constant_value, expect, fixed, mismatch
from ..declaring import composed
from ..failing import Fault, raising
from ..kinds import TEXT
from ..registry import Call, as_written
from .cells import called
from .csv_values import Inference, Seen, check_flat, dialect_of, read_field, record_shape, write_record
from .json_schemas import JsonInference
from .json_values import JsonReader, Read, write_json
from .options import Options

_MALFORMED = Fault(
    SparkRuntimeException,
    "MALFORMED_RECORD_IN_PARSING.WITHOUT_SUGGESTION",
    "{0} is no {type}, and the mode is FAILFAST.",
)


def _of_first(name: str, texts: list[str]) -> str:
    return "entries" if name == "from_json" and texts[1].lower().startswith("map<") else as_written(name, texts[:1])


def _options(call: Call, position: int) -> Options:
    if len(call.arguments) <= position:
        return Options({}, call.settings)
    given = call.arguments[position]
    if not (isinstance(given.type, t.MapType) and given.is_constant):
        raise call.error(f"`{call.name}` takes its options as a constant map.", "INVALID_OPTIONS.NON_MAP_FUNCTION")
    pairs = dict(constant_value(given) or ())
    if not all(isinstance(own, str) for pair in pairs.items() for own in pair):
        raise call.error(f"The options of `{call.name}` are strings.", "INVALID_OPTIONS.NON_STRING_TYPE")
    return Options(pairs, call.settings)


def _type_named(call: Call) -> t.DataType:
    given = call.arguments[1]
    if not (given.is_constant and isinstance(given.type, TEXT)) or (text := constant_value(given)) is None:
        raise call.error(f"`{call.name}` takes its schema as a constant string.", "INVALID_SCHEMA.NON_STRING_LITERAL")
    if text.lstrip().startswith("{"):
        import json

        from spark_core.datatypes.notation import type_from_json

        kind = type_from_json(json.loads(text))
    else:
        kind = parse_schema_or_type(text)
    return kind.toNullable() if isinstance(kind, t.StructType | t.ArrayType | t.MapType) else kind


def without_corrupt(schema: t.StructType, options: Options) -> t.StructType:
    return t.StructType([own for own in schema.fields if own.name != options.corrupt_name])


def _checked(term: Apply, value: Expression, is_bad: Expression, text: Expression) -> Expression:
    return raising(is_bad, value, _MALFORMED.error(term.place, term.type, t.STRING), text) if term.may_raise else value


def _record(term: Apply, fields: Sequence[Read], is_broken: Expression, text: Expression) -> Expression:
    assert isinstance(term.type, t.StructType)
    is_bad, values = any_of([is_broken, *[own for _, own in fields]]), iter(fields)
    corrupt = as_optional(only_where(is_bad, text))
    record = Struct(
        tuple([corrupt if name == term.options.corrupt_name else next(values)[0] for name in term.type.names])
    )
    return _checked(term, record, is_bad, text)


def _lower_from_json(term: Apply, text: Expression) -> Expression:
    reader, kind = JsonReader(term.options), term.type
    trimmed = called("trim", text, t.STRING, term.options)
    if isinstance(kind, t.StructType):
        value = _record(term, *reader.record(text, without_corrupt(kind, term.options)), text)
    else:
        if isinstance(kind, t.ArrayType) and isinstance(
            kind.elementType, t.StructType
        ):  # one object will do for a list
            text = choose(
                called("startswith", trimmed, t.STRING, term.options, "{"), texts.concatenate("[", text, "]"), text
            )
        value = _checked(term, *reader.document(text, kind), text)
    return only_where(negate(n.is_equal(texts.size_in_bytes(trimmed), 0)), value)


def _split(batch: Batch, dialect: Dialect, width: int) -> Batch:
    return dialect.fields_of(batch.field(0), range(width))


def _lower_from_csv(term: Apply, text: Expression) -> Expression:
    assert isinstance(term.type, t.StructType)
    options, fields = term.options, without_corrupt(term.type, term.options).fields
    record = by_batch(_split, record_shape(len(fields)), text, given=(dialect_of(options), len(fields)))
    values = [read_field(field(field(record, 2), at), own.dataType, options) for at, own in enumerate(fields)]
    return _record(term, values, n.is_other(field(record, 1), len(fields)), text)


def _lower_to_csv(term: Apply, value: Expression) -> Expression:
    struct = term.children[0].type
    assert isinstance(struct, t.StructType)
    return write_record(
        [field(value, at) for at in range(len(struct))], [own.dataType for own in struct.fields], term.options
    )


_READERS = {"from_json": Operation("from_json", _lower_from_json), "from_csv": Operation("from_csv", _lower_from_csv)}
_WRITERS = {
    "to_json": Operation("to_json", lambda term, value: write_json(value, term.children[0].type, term.options)),
    "to_csv": Operation("to_csv", _lower_to_csv),
}


@composed("from_json from_csv", 2, 3, _of_first)
def _from_text(call: Call, *_: Term) -> Term:
    kind, options = _type_named(call), _options(call, 2)
    if not isinstance(
        kind, t.StructType if call.name == "from_csv" else t.StructType | t.ArrayType | t.MapType | t.VariantType
    ):
        raise mismatch(call, "INVALID_JSON_SCHEMA", f"cannot give {kind.simpleString()}")
    if options.mode == "DROPMALFORMED":
        raise call.error(f"`{call.name}` gives a value for each row, so it cannot drop one.", "PARSE_MODE_UNSUPPORTED")
    if call.name == "from_csv" and isinstance(kind, t.StructType):
        check_flat(kind)
    text = expect(call, 0, t.STRING)
    nullable = text.nullable or call.name == "from_json"
    return Apply(
        _READERS[call.name],
        (text,),
        kind,
        nullable=nullable,
        options=options,
        may_raise=options.mode == "FAILFAST",
        place=call.place,
    )


def as_text(name: str, value: Term, options: Options) -> Term:
    options.require("pretty", "false")
    return Apply(_WRITERS[name], (value,), t.STRING, nullable=True, options=options)


@composed("to_json to_csv", 1, 2, _of_first)
def _to_text(call: Call, value: Term, *_: Term) -> Term:
    if not isinstance(
        value.type, t.StructType if call.name == "to_csv" else t.StructType | t.ArrayType | t.MapType | t.VariantType
    ):
        reason = "INVALID_JSON_SCHEMA" if call.name == "to_json" else "UNSUPPORTED_INPUT_TYPE"
        raise mismatch(call, reason, f"takes no {value.type.simpleString()}")
    return as_text(call.name, value, _options(call, 1))


@composed("schema_of_json schema_of_csv", 1, 2, _of_first)
def _schema_of(call: Call, *_: Term) -> Term:
    text, options = fixed(call, 0, t.STRING).value, _options(call, 1)
    if text is None:
        raise mismatch(call, "UNEXPECTED_NULL", "needs a text")
    if call.name == "schema_of_csv":
        dialect, record = dialect_of(options), pack([text])
        cells = dialect.fields_of(record, range(width := unpack(dialect.fields_of(record, ()).field(1))[0])).field(2)
        kinds = [Inference(options).add(Seen(), cells.field(at)).type for at in range(width)]
        return Literal(
            t.sql_name(t.StructType([t.StructField(f"_c{at}", own) for at, own in enumerate(kinds)])), t.STRING
        )
    inference = JsonInference(options)
    if (kind := inference.of_text(text)) is None:
        raise SparkRuntimeException(
            f"`{call.name}` was given no JSON: {text[:100]}", "MALFORMED_RECORD_IN_PARSING.WITHOUT_SUGGESTION"
        )
    settled = inference.settled(kind)
    return Literal(t.sql_name(kind if settled is None else settled), t.STRING)
