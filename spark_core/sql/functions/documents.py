"""Functions of CSV, JSON, XML, URLs and variants."""

from __future__ import annotations

from collections.abc import Mapping

from spark_core.datatypes import ArrayType, MapType, StructType

from ..column import Column, ColumnOrName, call, lit
from ._arguments import (
    given,
    options_map,
    schema_text,
)


def from_csv(col: ColumnOrName, schema: Column | str, options: Mapping[str, str] | None = None) -> Column:
    return call("from_csv", col, schema_text(schema), *options_map(options))


def schema_of_csv(csv: Column | str, options: Mapping[str, str] | None = None) -> Column:
    return call("schema_of_csv", lit(csv), *options_map(options))


def to_csv(col: ColumnOrName, options: Mapping[str, str] | None = None) -> Column:
    return call("to_csv", col, *options_map(options))


def from_json(
    col: ColumnOrName, schema: ArrayType | StructType | MapType | Column | str, options: Mapping[str, str] | None = None
) -> Column:
    return call("from_json", col, schema_text(schema), *options_map(options))


def get_json_object(col: ColumnOrName, path: str) -> Column:
    return call("get_json_object", col, lit(path))


def json_array_length(col: ColumnOrName) -> Column:
    return call("json_array_length", col)


def json_object_keys(col: ColumnOrName) -> Column:
    return call("json_object_keys", col)


def json_tuple(col: ColumnOrName, *fields: str) -> Column:
    return call("json_tuple", col, *map(lit, fields))


def schema_of_json(json: Column | str, options: Mapping[str, str] | None = None) -> Column:
    return call("schema_of_json", lit(json), *options_map(options))


def to_json(col: ColumnOrName, options: Mapping[str, str] | None = None) -> Column:
    return call("to_json", col, *options_map(options))


def is_valid_variant(v: ColumnOrName) -> Column:
    return call("is_valid_variant", v)


def is_variant_null(v: ColumnOrName) -> Column:
    return call("is_variant_null", v)


def parse_json(col: ColumnOrName) -> Column:
    return call("parse_json", col)


def schema_of_variant(v: ColumnOrName) -> Column:
    return call("schema_of_variant", v)


def schema_of_variant_agg(v: ColumnOrName) -> Column:
    return call("schema_of_variant_agg", v)


def try_variant_get(v: ColumnOrName, path: Column | str, targetType: str) -> Column:
    return call("try_variant_get", v, lit(path), lit(targetType))


def variant_array_append(v: ColumnOrName, path: Column | str, value: ColumnOrName) -> Column:
    return call("variant_array_append", v, lit(path), value)


def try_variant_array_append(v: ColumnOrName, path: Column | str, value: ColumnOrName) -> Column:
    return call("try_variant_array_append", v, lit(path), value)


def variant_delete(v: ColumnOrName, *paths: Column | str) -> Column:
    return call("variant_delete", v, *map(lit, paths))


def variant_strip_nulls(v: ColumnOrName, include_arrays: bool = True) -> Column:
    return call("variant_strip_nulls", v, lit(include_arrays))


def variant_get(v: ColumnOrName, path: Column | str, targetType: str) -> Column:
    return call("variant_get", v, lit(path), lit(targetType))


def variant_insert(v: ColumnOrName, path: Column | str, value: ColumnOrName) -> Column:
    return call("variant_insert", v, lit(path), value)


def try_variant_insert(v: ColumnOrName, path: Column | str, value: ColumnOrName) -> Column:
    return call("try_variant_insert", v, lit(path), value)


def variant_set(v: ColumnOrName, path: Column | str, value: ColumnOrName, create_if_missing: bool = True) -> Column:
    return call("variant_set", v, lit(path), value, lit(create_if_missing))


def try_variant_set(v: ColumnOrName, path: Column | str, value: ColumnOrName, create_if_missing: bool = True) -> Column:
    return call("try_variant_set", v, lit(path), value, lit(create_if_missing))


def try_parse_json(col: ColumnOrName) -> Column:
    return call("try_parse_json", col)


def to_variant_object(col: ColumnOrName) -> Column:
    return call("to_variant_object", col)


def from_xml(col: ColumnOrName, schema: StructType | Column | str, options: Mapping[str, str] | None = None) -> Column:
    return call("from_xml", col, schema_text(schema), *options_map(options))


def schema_of_xml(xml: Column | str, options: Mapping[str, str] | None = None) -> Column:
    return call("schema_of_xml", lit(xml), *options_map(options))


def to_xml(col: ColumnOrName, options: Mapping[str, str] | None = None) -> Column:
    return call("to_xml", col, *options_map(options))


def xpath(xml: ColumnOrName, path: ColumnOrName) -> Column:
    return call("xpath", xml, path)


def xpath_boolean(xml: ColumnOrName, path: ColumnOrName) -> Column:
    return call("xpath_boolean", xml, path)


def xpath_double(xml: ColumnOrName, path: ColumnOrName) -> Column:
    return call("xpath_double", xml, path)


def xpath_float(xml: ColumnOrName, path: ColumnOrName) -> Column:
    return call("xpath_float", xml, path)


def xpath_int(xml: ColumnOrName, path: ColumnOrName) -> Column:
    return call("xpath_int", xml, path)


def xpath_long(xml: ColumnOrName, path: ColumnOrName) -> Column:
    return call("xpath_long", xml, path)


def xpath_number(xml: ColumnOrName, path: ColumnOrName) -> Column:
    return call("xpath_number", xml, path)


def xpath_short(xml: ColumnOrName, path: ColumnOrName) -> Column:
    return call("xpath_short", xml, path)


def xpath_string(xml: ColumnOrName, path: ColumnOrName) -> Column:
    return call("xpath_string", xml, path)


def parse_url(url: ColumnOrName, partToExtract: ColumnOrName, key: ColumnOrName | None = None) -> Column:
    return call("parse_url", url, partToExtract, *given(key))


def try_parse_url(url: ColumnOrName, partToExtract: ColumnOrName, key: ColumnOrName | None = None) -> Column:
    return call("try_parse_url", url, partToExtract, *given(key))


def url_decode(str: ColumnOrName) -> Column:
    return call("url_decode", str)


def url_encode(str: ColumnOrName) -> Column:
    return call("url_encode", str)


def try_url_decode(str: ColumnOrName) -> Column:
    return call("try_url_decode", str)
