"""The fields of CSV records as typed values, and back."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import NamedTuple

from spark_core import datatypes as t
from spark_core._kernels.delimited import Dialect, Quote, Reading, readings
from spark_core._kernels.joining import true_positions
from spark_core.columnar import Batch, Shape, optional, struct_of, unpack
from spark_core.errors import AnalysisException, IllegalArgumentException
from spark_core.execution.relational.steps import Compiled
from spark_core.expressions.builders import choose, negate
from spark_core.expressions.functions import EQUAL
from spark_core.expressions.registry import Function
from spark_core.expressions.sql import numbers as n
from spark_core.expressions.sql import texts
from spark_core.expressions.tree import FALSE, INT, STR, Expression, Input, ListOf, Struct

from ...values import all_of, any_of, as_optional, is_present, only_where, present, where_present
from ..kinds import FLOATING, MAX_PRECISION, TEXT
from .cells import by_pattern, called, or_else, read_cell, write_cell
from .options import Options

_QUOTE = Function("csv.quote", (STR,), STR, Quote)
_TYPED = {"t": "\t", "r": "\r", "b": "\b", "f": "\f", "u0000": "\0"}
_BLANKS = "".join(map(chr, range(33)))
CELL = optional(STR)


def separator(options: Options) -> str:
    """A separator may be typed with a backslash, as in `\\t`."""
    text = options.text("sep", ",", "delimiter")
    if not text:
        raise IllegalArgumentException("The option sep cannot be empty.")
    return re.sub(r"\\(u0000|.)", lambda found: _TYPED.get(found[1], found[1]), text)


def dialect_of(options: Options, other_separator: str | None = None) -> Dialect:
    options.require("unescapedQuoteHandling", "STOP_AT_DELIMITER")
    options.require("charToEscapeQuoteEscaping", options.text("escape", "\\"))
    return Dialect(
        (other_separator or separator(options)).encode(),
        options.character("quote", '"'),
        options.character("escape") if options.has("escape") else None,
        options.character("comment"),
        -1 if options.text("lineSep", "\n") in ("\n", "\r\n") else options.character("lineSep"),
        (options.flag("ignoreLeadingWhiteSpace"), options.flag("ignoreTrailingWhiteSpace")),
        options.flag("multiLine", True),
    )


def check_flat(schema: t.StructType, name: str = "CSV") -> None:
    for field in schema.fields:
        if isinstance(field.dataType, t.ArrayType | t.MapType | t.StructType | t.BinaryType | t.VariantType):
            message = f"{name} cannot hold the column {field.name}, which is {field.dataType.simpleString()}."
            raise AnalysisException(message, "UNSUPPORTED_DATA_TYPE_FOR_DATASOURCE")


def _is(text: Expression, wanted: str) -> Expression:
    return EQUAL(text, texts.text(wanted)) if wanted else n.is_equal(texts.size_in_bytes(text), 0)


def cell_text(cell: Expression, options: Options) -> Expression:
    """The optional text that a field stands for."""
    text = present(cell)
    if options.has("emptyValue"):
        text = choose(_is(text, ""), texts.text(options.text("emptyValue")), text)
    return only_where(all_of([is_present(cell), negate(_is(text, options.text("nullValue")))]), text)


def _special_floats(options: Options) -> dict[str, float]:
    names = {"nanValue": "NaN", "positiveInf": "Inf", "negativeInf": "-Inf"}
    return {options.text(name, usual): float(usual) for name, usual in names.items()}


def _typed(text: Expression, kind: t.DataType, options: Options) -> Expression:
    if kind is t.BOOLEAN:
        lowered = called("lower", text, t.STRING, options)
        return only_where(any_of([_is(lowered, "true"), _is(lowered, "false")]), _is(lowered, "true"))
    value = read_cell(text, kind, options)
    if isinstance(kind, FLOATING) and options.has("nanValue", "positiveInf", "negativeInf"):
        for name, number in _special_floats(options).items():
            value = or_else(only_where(_is(text, name), n.real(number)), value)
    return value


def read_field(cell: Expression, kind: t.DataType, options: Options) -> tuple[Expression, Expression]:
    """The optional value, and whether the field is malformed."""
    text = cell_text(cell, options)
    if isinstance(kind, TEXT):
        return text, FALSE
    value = as_optional(where_present([text], lambda own: _typed(own, kind, options)))
    return value, all_of([is_present(text), negate(is_present(value))])


def write_record(values: Sequence[Expression], kinds: Iterable[t.DataType], options: Options) -> Expression:
    quote, escape, between = options.character("quote", '"'), options.character("escape", "\\"), separator(options)
    special = bytes([between.encode()[0], *b"\r\n", *[quote] * (quote >= 0 and options.flag("escapeQuotes", True))])
    always, parts = options.flag("quoteAll"), list[Expression | str]()

    def quoted(text: Expression) -> Expression:
        return text if quote < 0 else _QUOTE(text, constants=(special, quote, quote if escape < 0 else escape, always))

    def written(value: Expression, kind: t.DataType) -> Expression:
        text = present(write_cell(value, kind, options))
        if not isinstance(kind, TEXT):
            return text if isinstance(kind, t.IntegralType) and not always and between != "-" else quoted(text)
        for name, side in (("ignoreLeadingWhiteSpace", "ltrim"), ("ignoreTrailingWhiteSpace", "rtrim")):
            if options.flag(name, True):
                text = texts.TRIM(text, texts.text(_BLANKS), constants=(1 if side == "ltrim" else 2,))
        return choose(_is(text, ""), texts.text(options.text("emptyValue", '""')), quoted(text))

    for value, kind in zip(values, kinds, strict=True):
        null = texts.text(options.text("nullValue"))
        parts += between, choose(is_present(value), written(present(value), kind), quoted(null) if always else null)
    return texts.concatenate(*parts[1:]) if len(parts) > 2 else texts.text(parts[1] if parts else "")


class Seen(NamedTuple):
    """Of a column's fields: their readings, the digits of the longest number, and the times that they could all be."""

    readings: int = 0
    digits: int = 0
    times: frozenset[t.DataType] = frozenset((t.DATE, t.TIMESTAMP))

    def merge(self, other: Seen) -> Seen:
        return Seen(self.readings | other.readings, max(self.digits, other.digits), self.times & other.times)

    @property
    def type(self) -> t.DataType:
        found = self.readings
        if found in (Reading.FLAG, Reading.MOMENT):
            times = [kind for kind in (t.DATE, t.TIMESTAMP) if kind in self.times]
            return t.BOOLEAN if found == Reading.FLAG else times[0] if times else t.STRING
        if not 0 < found < Reading.FLAG:
            return t.STRING
        if found & Reading.REAL or self.digits > MAX_PRECISION:
            return t.DOUBLE
        if found & Reading.DIGITS:
            return t.DecimalType(max(self.digits, 20 if found & Reading.INT64 else 0), 0)
        return t.LONG if found & Reading.INT64 else t.INTEGER


class Inference:
    def __init__(self, options: Options) -> None:
        self._options = options
        text = cell_text(Input(0, CELL), options)
        self._text = Compiled(ListOf((text,)), CELL)
        self._is_usual = not (options.text("nullValue") or options.has("emptyValue"))
        self._has_patterns = options.has("dateFormat", "timestampFormat")

    @cached_property
    def _failures(self) -> Compiled:
        """Whether a text is no special number, no date and no timestamp."""
        options, text = self._options, Input(0, CELL)
        special = any_of([_is(present(text), name) for name in (*_special_floats(options), "Infinity", "-Infinity")])
        date = by_pattern(present(text), t.DATE, options.text("dateFormat", "yyyy-MM-dd"), options)
        is_date = is_present(date) if options.flag("preferDate", True) else FALSE
        passed = special, is_date, is_present(read_cell(present(text), t.TIMESTAMP, options))
        return Compiled(ListOf((Struct(tuple([all_of([is_present(text), negate(own)]) for own in passed])),)), CELL)

    def add(self, seen: Seen, cells: Batch) -> Seen:
        found, digits = readings(cells, True) if self._is_usual else readings(self._text(cells))
        if not (found and self._has_patterns):
            if found < Reading.MOMENT:
                return seen.merge(Seen(found, digits))
            if not found & ~(Reading.DAY | Reading.INSTANT):
                has_days = found == Reading.DAY and self._options.flag("preferDate", True)
                return seen.merge(Seen(Reading.MOMENT, 0, frozenset((t.TIMESTAMP, *[t.DATE] * has_days))))
        texts = self._text(cells)
        failures = self._failures(texts)
        others, no_dates, no_timestamps = (true_positions(failures.field(position)) for position in range(3))
        times = frozenset(
            kind for kind, failed in ((t.DATE, no_dates), (t.TIMESTAMP, no_timestamps)) if not len(failed)
        )
        if found >= Reading.MOMENT and times:
            return seen.merge(Seen(Reading.MOMENT, 0, times))
        rest, digits = readings(texts.take(others))
        return seen.merge(Seen(rest | (Reading.REAL if rest != found else 0), digits, frozenset()))


def header_names(fields: list[str | None], case_sensitive: bool) -> list[str]:
    """A name that is missing or repeated takes its position."""
    folded = [name if case_sensitive or not name else name.lower() for name in fields]
    return [
        f"{name}{position}" if name and folded.count(own) > 1 else name or f"_c{position}"
        for position, (name, own) in enumerate(zip(fields, folded, strict=True))
    ]


def all_fields(dialect: Dialect, records: Batch) -> list[list[str | None]]:
    """For a few records, as `Dialect.records` gave them."""
    counts = unpack(records.field(1))
    rows = unpack(dialect.fields_of(records.field(0), range(max(counts, default=0))).field(2))
    return [list(row[:count]) for row, count in zip(rows, counts, strict=True)]


def record_shape(width: int) -> Shape:
    return struct_of((STR, INT, struct_of((CELL,) * width)))
