"""`from_avro`, `to_avro` and `schema_of_avro`: single values in Avro's binary encoding."""

from __future__ import annotations

import json
from functools import lru_cache
from io import BytesIO
from typing import Any

from spark_core import datatypes as t
from spark_core.columnar import Batch, optional, pack, unpack, widen
from spark_core.datatypes.python_values import from_values, to_values
from spark_core.datatypes.shapes import shape_for
from spark_core.errors import SparkRuntimeException
from spark_core.expressions.sql.callbacks import by_batch
from spark_core.expressions.tree import BYTES, Expression

from ...terms import Apply, Literal, Operation, Term
from ...values import as_optional
from ..casts.rules import result_type
from ..coercion import constant_value, expect, fixed
from ..declaring import composed
from ..failing import from_extra, not_built
from ..registry import Call, as_written
from .avro_types import as_plain, avro_of, type_of


@lru_cache(maxsize=64)
def _parsed(schema: str) -> Any:
    return from_extra("fastavro", "avro").parse_schema(json.loads(schema))


def _schema(call: Call, text: str | None) -> str:
    fastavro = from_extra("fastavro", "avro")
    try:
        _parsed(text or "")
    except (ValueError, KeyError, TypeError, fastavro.schema.SchemaParseException) as error:
        raise call.error(f"This is no Avro schema: {error}", "AVRO_INVALID_SCHEMA") from None
    return text or ""


def _options(call: Call, position: int) -> dict[str, str]:
    given = constant_value(call.arguments[position]) if call.arguments[position:] else None
    options = {str(key).lower(): str(value) for key, value in given or ()}
    for key in options.keys() - {"mode", "avroschema"}:
        raise not_built(f"the Avro option {key}", call.place)
    return options


def _read(batch: Batch, written: str, wanted: str, kind: t.DataType, is_strict: bool) -> Batch:
    read, schemas = from_extra("fastavro", "avro").schemaless_reader, (_parsed(written), _parsed(wanted))

    def value_of(data: bytes | None) -> Any:
        try:
            return None if data is None else read(BytesIO(data), *schemas[: 1 + (wanted != written)])
        except Exception as error:  # fastavro raises whatever the bad bytes lead it to
            if is_strict:
                words = f"{data[:40]!r} does not fit the Avro schema: {error!r}. Set mode to PERMISSIVE to get nulls."  # type: ignore[index]
                raise SparkRuntimeException(words, "MALFORMED_AVRO_MESSAGE") from None
            return (None,) * len(kind) if isinstance(kind, t.StructType) else None

    return widen(from_values(list(map(value_of, unpack(batch.field(0)))), kind), optional(shape_for(kind)))


def _write(batch: Batch, schema: str, kind: t.DataType) -> Batch:
    write, parsed = from_extra("fastavro", "avro").schemaless_writer, _parsed(schema)

    def encoded(value: Any) -> bytes:
        try:
            write(file := BytesIO(), parsed, as_plain(value, kind))
        except (ValueError, TypeError, AttributeError, OverflowError) as error:
            raise SparkRuntimeException(f"{value!r:.200} does not fit the Avro schema: {error}") from None
        return file.getvalue()

    return widen(
        pack([own if own is None else encoded(own) for own in to_values(batch.field(0), kind)]), optional(BYTES)
    )


def _lower(term: Apply, value: Expression) -> Expression:
    compute, *given = term.options
    return by_batch(compute, optional(shape_for(term.type)), as_optional(value), given=tuple(given))


_CONVERT = Operation("avro", _lower, strict=False)


def _first_only(name: str, texts: list[str]) -> str:
    return as_written(name, texts[:1])


@composed("from_avro", 2, 3, _first_only)
def _from_avro(call: Call, *_: Term) -> Term:
    written, options = _schema(call, fixed(call, 1, t.STRING).value), _options(call, 2)
    wanted, mode = _schema(call, options.get("avroschema", written)), options.get("mode", "FAILFAST").upper()
    if mode not in ("FAILFAST", "PERMISSIVE"):
        raise call.error(f"from_avro is FAILFAST or PERMISSIVE, not {mode}.", "PARSE_MODE_UNSUPPORTED")
    kind = type_of(json.loads(wanted), {})
    kind = kind if mode == "FAILFAST" else result_type(kind, is_try=True)
    given = _read, written, wanted, kind, mode == "FAILFAST"
    return Apply(_CONVERT, (expect(call, 0, t.BINARY),), kind, nullable=True, options=given, may_raise=True)


@composed("to_avro", 1, 2, _first_only)
def _to_avro(call: Call, value: Term, *schema: Term) -> Term:
    text = fixed(call, 1, t.STRING).value if schema else None
    text = _schema(call, text or json.dumps(avro_of(value.type, "topLevelRecord", value.nullable)))
    given = _write, text, value.type
    return Apply(_CONVERT, (value,), t.BINARY, nullable=value.nullable, options=given, may_raise=True)


@composed("schema_of_avro", 1, 2, _first_only)
def _schema_of_avro(call: Call, *_: Term) -> Term:
    text = _schema(call, _options(call, 1).get("avroschema", fixed(call, 0, t.STRING).value))
    return Literal(t.sql_name(type_of(json.loads(text), {})), t.STRING)
