"""Columns to and from Avro's binary encoding."""

from ..column import Column, ColumnOrName, call, lit
from ..functions._arguments import literals, options_map


def from_avro(data: ColumnOrName, jsonFormatSchema: str, options: dict[str, str] | None = None) -> Column:
    return call("from_avro", data, lit(jsonFormatSchema), *options_map(options))


def to_avro(data: ColumnOrName, jsonFormatSchema: str = "") -> Column:
    return call("to_avro", data, *literals(jsonFormatSchema or None))
