"""Functions of text."""

from __future__ import annotations

from ..column import Column, ColumnOrName, call, lit
from ._arguments import (
    given,
    literals,
    operand,
    or_literal,
    seeded,
)


def ascii(col: ColumnOrName) -> Column:
    return call("ascii", col)


def base64(col: ColumnOrName) -> Column:
    return call("base64", col)


def bit_length(col: ColumnOrName) -> Column:
    return call("bit_length", col)


def btrim(str: ColumnOrName, trim: ColumnOrName | None = None) -> Column:
    return call("btrim", str, *given(trim))


def char(col: ColumnOrName) -> Column:
    return call("char", col)


def char_length(str: ColumnOrName) -> Column:
    return call("char_length", str)


def character_length(str: ColumnOrName) -> Column:
    return call("character_length", str)


def collate(col: ColumnOrName, collation: str) -> Column:
    return call("collate", col, lit(collation))


def collation(col: ColumnOrName) -> Column:
    return call("collation", col)


def concat_ws(sep: str, *cols: ColumnOrName) -> Column:
    return call("concat_ws", lit(sep), *cols)


def contains(left: ColumnOrName, right: ColumnOrName) -> Column:
    return call("contains", left, right)


def decode(col: ColumnOrName, charset: str) -> Column:
    return call("decode", col, lit(charset))


def elt(*inputs: ColumnOrName) -> Column:
    """The input after the first whose position the first gives."""
    return call("elt", *inputs)


def encode(col: ColumnOrName, charset: str) -> Column:
    return call("encode", col, lit(charset))


def endswith(str: ColumnOrName, suffix: ColumnOrName) -> Column:
    return call("endswith", str, suffix)


def find_in_set(str: ColumnOrName, str_array: ColumnOrName) -> Column:
    return call("find_in_set", str, str_array)


def format_number(col: ColumnOrName, d: int) -> Column:
    return call("format_number", col, lit(d))


def format_string(format: str, *cols: ColumnOrName) -> Column:
    return call("format_string", lit(format), *cols)


def from_base32(col: ColumnOrName) -> Column:
    return call("from_base32", col)


def initcap(col: ColumnOrName) -> Column:
    return call("initcap", col)


def instr(
    str: ColumnOrName, substr: Column | str, start: Column | int | None = None, occurrence: Column | int | None = None
) -> Column:
    """The position of `substr`, from 1, or 0."""
    return call(
        "instr", str, lit(substr), *literals(1 if start is None and occurrence is not None else start, occurrence)
    )


def is_valid_utf8(str: ColumnOrName) -> Column:
    return call("is_valid_utf8", str)


def jaro_winkler_similarity(left: ColumnOrName, right: ColumnOrName) -> Column:
    return call("jaro_winkler_similarity", left, right)


def lcase(str: ColumnOrName) -> Column:
    return call("lcase", str)


def left(str: ColumnOrName, len: ColumnOrName) -> Column:
    return call("left", str, len)


def length(col: ColumnOrName) -> Column:
    return call("length", col)


def levenshtein(left: ColumnOrName, right: ColumnOrName, threshold: int | None = None) -> Column:
    return call("levenshtein", left, right, *literals(threshold))


def locate(substr: str, str: ColumnOrName, pos: int = 1) -> Column:
    """The position of `substr`, from 1, or 0."""
    return call("locate", lit(substr), str, lit(pos))


def lower(col: ColumnOrName) -> Column:
    return call("lower", col)


def lpad(col: ColumnOrName, len: Column | int, pad: Column | str) -> Column:
    return call("lpad", col, lit(len), lit(pad))


def ltrim(col: ColumnOrName, trim: ColumnOrName | None = None) -> Column:
    return call("ltrim", *given(trim), col)


def make_valid_utf8(str: ColumnOrName) -> Column:
    return call("make_valid_utf8", str)


def mask(
    col: ColumnOrName,
    upperChar: ColumnOrName | None = None,
    lowerChar: ColumnOrName | None = None,
    digitChar: ColumnOrName | None = None,
    otherChar: ColumnOrName | None = None,
) -> Column:
    return call(
        "mask",
        col,
        or_literal(upperChar, "X"),
        or_literal(lowerChar, "x"),
        or_literal(digitChar, "n"),
        or_literal(otherChar, None),
    )


def octet_length(col: ColumnOrName) -> Column:
    return call("octet_length", col)


def overlay(src: ColumnOrName, replace: ColumnOrName, pos: ColumnOrName | int, len: ColumnOrName | int = -1) -> Column:
    return call("overlay", src, replace, operand(pos), operand(len))


def position(substr: ColumnOrName, str: ColumnOrName, start: ColumnOrName | None = None) -> Column:
    return call("position", substr, str, *given(start))


def printf(format: ColumnOrName, *cols: ColumnOrName) -> Column:
    return call("printf", format, *cols)


def quote(col: ColumnOrName) -> Column:
    return call("quote", col)


def randstr(length: Column | int, seed: Column | int | None = None) -> Column:
    return call("randstr", lit(length), seeded(seed))


def regexp_count(str: ColumnOrName, regexp: ColumnOrName) -> Column:
    return call("regexp_count", str, regexp)


def regexp_extract(str: ColumnOrName, pattern: str, idx: int) -> Column:
    return call("regexp_extract", str, lit(pattern), lit(idx))


def regexp_extract_all(str: ColumnOrName, regexp: ColumnOrName, idx: Column | int | None = None) -> Column:
    return call("regexp_extract_all", str, regexp, *literals(idx))


def regexp_instr(str: ColumnOrName, regexp: ColumnOrName, idx: Column | int | None = None) -> Column:
    return call("regexp_instr", str, regexp, *literals(idx))


def regexp_replace(
    string: ColumnOrName, pattern: str | Column, replacement: str | Column, position: Column | int | None = None
) -> Column:
    return call("regexp_replace", string, lit(pattern), lit(replacement), *literals(position))


def regexp_substr(str: ColumnOrName, regexp: ColumnOrName) -> Column:
    return call("regexp_substr", str, regexp)


def repeat(col: ColumnOrName, n: ColumnOrName | int) -> Column:
    return call("repeat", col, operand(n))


def replace(src: ColumnOrName, search: ColumnOrName, replace: ColumnOrName | None = None) -> Column:
    return call("replace", src, search, *given(replace))


def right(str: ColumnOrName, len: ColumnOrName) -> Column:
    return call("right", str, len)


def rpad(col: ColumnOrName, len: Column | int, pad: Column | str) -> Column:
    return call("rpad", col, lit(len), lit(pad))


def rtrim(col: ColumnOrName, trim: ColumnOrName | None = None) -> Column:
    return call("rtrim", *given(trim), col)


def sentences(
    string: ColumnOrName, language: ColumnOrName | None = None, country: ColumnOrName | None = None
) -> Column:
    return call("sentences", string, or_literal(language, ""), or_literal(country, ""))


def soundex(col: ColumnOrName) -> Column:
    return call("soundex", col)


def split(str: ColumnOrName, pattern: Column | str, limit: ColumnOrName | int = -1) -> Column:
    """`pattern` is a Java regular expression."""
    return call("split", str, lit(pattern), operand(limit))


def split_part(src: ColumnOrName, delimiter: ColumnOrName, partNum: ColumnOrName) -> Column:
    return call("split_part", src, delimiter, partNum)


def startswith(str: ColumnOrName, prefix: ColumnOrName) -> Column:
    return call("startswith", str, prefix)


def substr(str: ColumnOrName, pos: ColumnOrName, len: ColumnOrName | None = None) -> Column:
    return call("substr", str, pos, *given(len))


def substring(str: ColumnOrName, pos: ColumnOrName | int, len: ColumnOrName | int) -> Column:
    """Positions start at 1, and negative ones count from the end."""
    return call("substring", str, operand(pos), operand(len))


def substring_index(str: ColumnOrName, delim: str, count: int) -> Column:
    return call("substring_index", str, lit(delim), lit(count))


def to_base32(col: ColumnOrName) -> Column:
    return call("to_base32", col)


def to_binary(col: ColumnOrName, format: ColumnOrName | None = None) -> Column:
    return call("to_binary", col, *given(format))


def to_char(col: ColumnOrName, format: ColumnOrName) -> Column:
    return call("to_char", col, format)


def to_number(col: ColumnOrName, format: ColumnOrName) -> Column:
    return call("to_number", col, format)


def to_varchar(col: ColumnOrName, format: ColumnOrName) -> Column:
    return call("to_varchar", col, format)


def translate(srcCol: ColumnOrName, matching: str, replace: str) -> Column:
    return call("translate", srcCol, lit(matching), lit(replace))


def trim(col: ColumnOrName, trim: ColumnOrName | None = None) -> Column:
    return call("trim", *given(trim), col)


def try_to_binary(col: ColumnOrName, format: ColumnOrName | None = None) -> Column:
    return call("try_to_binary", col, *given(format))


def try_to_number(col: ColumnOrName, format: ColumnOrName) -> Column:
    return call("try_to_number", col, format)


def try_validate_utf8(str: ColumnOrName) -> Column:
    return call("try_validate_utf8", str)


def ucase(str: ColumnOrName) -> Column:
    return call("ucase", str)


def unbase64(col: ColumnOrName) -> Column:
    return call("unbase64", col)


def upper(col: ColumnOrName) -> Column:
    return call("upper", col)


def validate_utf8(str: ColumnOrName) -> Column:
    return call("validate_utf8", str)


def chr(n: ColumnOrName) -> Column:
    return call("chr", n)
