"""The type that holds some JSON values."""

from __future__ import annotations

import json
from collections.abc import Iterable
from decimal import Decimal
from functools import cached_property, reduce
from typing import Any

from spark_core import datatypes as t
from spark_core._kernels.json_records import NO_NEWS, STAND_INS
from spark_core._kernels.table import KeyTable
from spark_core.columnar import Batch, pack, unpack
from spark_core.execution.relational.steps import Compiled
from spark_core.expressions.tree import BYTES, STR, Input, ListOf

from ...values import is_present
from ..kinds import MAX_PRECISION, as_decimal, whole_digits
from .cells import read_cell
from .json_values import OUTLINE
from .lenient_json import Leniency
from .options import Options

_OUTLINES_AT_A_TIME = 4096


def merged(first: t.DataType, second: t.DataType) -> t.DataType:
    if first == second or second is t.NULL:
        return first
    if first is t.NULL:
        return second
    if isinstance(first, t.StructType) and isinstance(second, t.StructType):
        kinds = {own.name: own.dataType for own in first.fields}
        kinds |= {own.name: merged(kinds.get(own.name, t.NULL), own.dataType) for own in second.fields}
        return t.StructType([t.StructField(name, kinds[name]) for name in sorted(kinds)])
    if isinstance(first, t.ArrayType) and isinstance(second, t.ArrayType):
        return t.ArrayType(merged(first.elementType, second.elementType))
    if not (isinstance(first, t.NumericType) and isinstance(second, t.NumericType)):
        return t.STRING
    decimals = as_decimal(first), as_decimal(second)
    digits, scale = max(map(whole_digits, decimals)), max(own.scale for own in decimals)
    return (
        t.DOUBLE
        if t.DOUBLE in (first, second) or digits + scale > MAX_PRECISION
        else t.DecimalType(digits + scale, scale)
    )


def merged_all(kinds: Iterable[t.DataType | None], first: t.DataType) -> t.DataType:
    return reduce(merged, [own for own in kinds if own is not None], first)


def _example(outline: bytes) -> str:
    return reduce(lambda text, pair: text.replace(*pair), STAND_INS.items(), outline).decode()


class JsonInference:
    def __init__(self, options: Options) -> None:
        self._options, self._leniency = options, Leniency.of(options)
        self._as_text, self._as_decimal = options.flag("primitivesAsString"), options.flag("prefersDecimal")
        self._finds_times = options.flag("inferTimestamp")
        self._needs_values = self._finds_times or self._as_decimal or options.flag("dropFieldIfAllNull")

    @cached_property
    def _is_timestamp(self) -> Compiled:
        return Compiled(ListOf((is_present(read_cell(Input(0, STR), t.TIMESTAMP, self._options)),)), STR)

    def _type_of(self, value: Any) -> t.DataType:
        if isinstance(value, dict):
            return t.StructType([t.StructField(name, self._type_of(value[name])) for name in sorted(value)])
        if isinstance(value, list):
            return t.ArrayType(merged_all(map(self._type_of, value), t.NULL))
        if value is None or value == "":
            return t.NULL if value is None or self._needs_values else t.STRING
        if isinstance(value, str) or self._as_text:
            is_time = self._finds_times and isinstance(value, str) and unpack(self._is_timestamp(pack([value])))[0]
            return t.TIMESTAMP if is_time else t.STRING
        if isinstance(value, bool):
            return t.BOOLEAN
        if isinstance(value, int) and -(1 << 63) <= value < 1 << 63:
            return t.LONG
        if isinstance(value, int) or (self._as_decimal and isinstance(value, Decimal)):
            _, digits, exponent = Decimal(value).as_tuple()
            scale = max(-int(exponent), 0)
            precision = max(len(digits) + max(int(exponent), 0), scale)
            return t.DecimalType(precision, scale) if precision <= MAX_PRECISION else t.DOUBLE
        return t.DOUBLE

    def of_text(self, text: str) -> t.DataType | None:
        """None if it is no JSON."""
        try:
            return self._type_of(json.loads(text, parse_float=Decimal))
        except (ValueError, RecursionError):
            strict = self._leniency.strict(text)
            return None if strict in (None, text) else self.of_text(strict or "")

    def of_records(self, batches: Iterable[Batch]) -> tuple[t.DataType, bool]:
        """Their type, and whether any is malformed. Python sees each outline once, unless the values count."""
        outline = None if self._needs_values else Compiled(ListOf((OUTLINE(Input(0, STR)),)), STR)
        table, found = KeyTable(shape := BYTES if outline else STR), set[t.DataType | None]()
        for batch in batches:
            table.ids(outline(batch) if outline else batch, True)
            if len(table) > _OUTLINES_AT_A_TIME:
                found.update(self._summary(table))
                table = KeyTable(shape)
        found.update(self._summary(table))
        return merged_all(found, t.StructType([])), None in found

    def _summary(self, outlines: KeyTable) -> list[t.DataType | None]:
        texts = [own if isinstance(own, str) else _example(own) for own in unpack(outlines.keys()) if own != NO_NEWS]
        kinds = [own if isinstance(own, t.StructType) else None for own in map(self.of_text, texts)]
        return [merged_all(kinds, t.StructType([])), *[None] * (None in kinds)]

    def settled(self, kind: t.DataType) -> t.DataType | None:
        """Of what was only ever null: a string, or None if it is dropped. Empty structs are dropped."""
        if isinstance(kind, t.StructType):
            kinds = [(own.name, self.settled(own.dataType)) for own in kind.fields]
            return (
                t.StructType(fields)
                if (fields := [t.StructField(name, own) for name, own in kinds if own is not None])
                else None
            )
        if isinstance(kind, t.ArrayType):
            return None if (item := self.settled(kind.elementType)) is None else t.ArrayType(item)
        return kind if kind is not t.NULL else None if self._options.flag("dropFieldIfAllNull") else t.STRING
