"""The functions that take a regular expression, in Java's syntax."""

from __future__ import annotations

import re
from functools import lru_cache
from typing import Any, NamedTuple

from spark_core._kernels import matching
from spark_core._kernels.matcher import Pattern
from spark_core.columnar import Shape, list_of, struct_of
from spark_core.datatypes import BOOLEAN, INTEGER, STRING, ArrayType
from spark_core.errors import SparkRuntimeException
from spark_core.errors.places import at
from spark_core.expressions import python
from spark_core.expressions.builders import choose, field
from spark_core.expressions.functions import LIST_CONCAT, LIST_LENGTH, STR_CHARACTERS, STR_SPLIT_AT_BYTE, STRS
from spark_core.expressions.patterns import java
from spark_core.expressions.patterns.assembly import assemble
from spark_core.expressions.patterns.functions import SPAN_START, SPAN_TEXT, TAKES_PART
from spark_core.expressions.patterns.syntax import Atomic, Text, Unsupported, may_be_empty
from spark_core.expressions.registry import Function
from spark_core.expressions.sql import numbers as n
from spark_core.expressions.sql.callbacks import mended
from spark_core.expressions.sql.texts import EMPTY, concatenate, size_in_bytes, text
from spark_core.expressions.tree import INT, STR, Constant, Expression, ListOf

from ...terms import Apply, Literal
from ...values import as_optional, map_items, only_where
from ..declaring import Fixed, Prepared, builtin, titled
from ..failing import Fault, not_built, raising
from .editing import length_of, substring

_PATTERN, _NUMBER = Prepared(STRING), Prepared(INTEGER)
_NO_GROUP = Fault(SparkRuntimeException, "INVALID_PARAMETER_VALUE.REGEX_GROUP_INDEX", "{0} has no group {1}.")
_NO_REPLACEMENT = Fault(
    SparkRuntimeException,
    "INVALID_REGEXP_REPLACE",
    "In the replacement {0}, a `$` names no group or a backslash comes last.",
)


class _Regex(NamedTuple):
    source: str
    captures: bool
    tree: Any
    groups: int
    names: dict[str, int]
    pattern: Pattern


@lru_cache(maxsize=256)
def _compiled(source: str, captures: bool) -> _Regex:
    tree, groups, names = java.translate(source, captures)
    # After an empty match Java moves on, where the matcher would look for a longer one in the same place.
    whole = Atomic(tree) if may_be_empty(tree) else tree
    return _Regex(source, captures, tree, groups, names, assemble(whole, 1 + groups * captures))


def _regex(term: Apply, source: Constant, captures: bool) -> _Regex:
    try:
        return _compiled(source.value, captures or bool(re.search(r"\\[1-9k]", source.value)))
    except ValueError as error:
        words = f"{source.value!r} is no regular expression: {error}."
        raise SparkRuntimeException(at(term.place, words), "INVALID_PARAMETER_VALUE.PATTERN") from None
    except Unsupported as error:
        raise not_built(f"regular expressions with {error}", term.place) from None


def _prepare(kernel: str, source: str, captures: bool, options: tuple[Any, ...], _: Shape) -> matching.PatternKernel:
    return getattr(matching, kernel)(_compiled(source, captures).pattern, *options)


_MATCH = Function("java.match", None, lambda *given: given[-1], _prepare, may_fail=True)


def _give_up(value: str, *_: Any) -> None:
    raise SparkRuntimeException(f"A regular expression needs too many steps or too much room for {value[:200]!r}.")


def _run(kernel: str, regex: _Regex, shape: Shape, *values: Expression, options: tuple[Any, ...] = ()) -> Expression:
    return mended(_MATCH(*values, constants=(kernel, regex.source, regex.captures, options, shape)), _give_up)


def _first(regex: _Regex, value: Expression) -> Expression:
    return _run("First", regex, struct_of((INT,) * regex.pattern.groups), value)


def _all(regex: _Regex, value: Expression) -> Expression:
    return _run("Spans", regex, list_of(struct_of((INT,) * regex.pattern.groups)), value)


@builtin(
    "rlike regexp regexp_like", [STRING, _PATTERN], BOOLEAN, display=lambda name, texts: titled()(name.upper(), texts)
)
def _rlike(term: Apply, value: Expression, source: Constant) -> Expression:
    return TAKES_PART(field(_first(_regex(term, source, False), value), 0))


@builtin("regexp_count", [STRING, _PATTERN], INTEGER)
def _regexp_count(term: Apply, value: Expression, source: Constant) -> Expression:
    return LIST_LENGTH(_all(_regex(term, source, False), value))


@builtin("regexp_instr", [STRING, _PATTERN, INTEGER], INTEGER, defaults=[Literal(0, INTEGER)])
def _regexp_instr(term: Apply, value: Expression, source: Constant, _: Expression) -> Expression:
    """Spark ignores the group."""
    return n.add(SPAN_START(value, field(_first(_regex(term, source, False), value), 0)), 1)


@builtin("regexp_substr", [STRING, _PATTERN], STRING, nullable=True)
def _regexp_substr(term: Apply, value: Expression, source: Constant) -> Expression:
    found = SPAN_TEXT(value, field(_first(_regex(term, source, False), value), 0))
    return only_where(n.is_other(size_in_bytes(found), 0), found)


def _group(term: Apply, regex: _Regex, value: Expression, spans: Expression, number: int) -> Expression:
    if 0 <= number <= regex.groups:
        return SPAN_TEXT(value, field(spans, number))
    error = _NO_GROUP.error(term.place, STRING, STRING, INTEGER)
    return raising(TAKES_PART(field(spans, 0)), EMPTY, error, text(regex.source), n.whole(number))


@builtin("regexp_extract", [STRING, _PATTERN, _NUMBER], STRING, defaults=[Literal(1, INTEGER)])
def _regexp_extract(term: Apply, value: Expression, source: Constant, number: Constant) -> Expression:
    regex = _regex(term, source, True)
    return _group(term, regex, value, _first(regex, value), number.value)


@builtin("regexp_extract_all", [STRING, _PATTERN, _NUMBER], ArrayType(STRING), defaults=[Literal(1, INTEGER)])
def _regexp_extract_all(term: Apply, value: Expression, source: Constant, number: Constant) -> Expression:
    regex = _regex(term, source, True)
    return map_items(_all(regex, value), lambda spans: as_optional(_group(term, regex, value, spans, number.value)))


def _template(replacement: str, regex: _Regex) -> tuple[list[str], list[int]] | None:
    """The texts of a replacement, and the groups between them."""
    texts, groups = [""], []
    for plain, escaped, digits, name, stray in re.findall(
        r"(?s)([^\\$]+)|\\(.)|\$([0-9]+)|\$\{(\w+)\}|(.)", replacement
    ):
        while len(digits) > 1 and int(digits) > regex.groups:
            digits, plain = digits[:-1], digits[-1] + plain  # noqa: PLW2901
        if stray or (name and name not in regex.names) or (digits and int(digits) > regex.groups):
            return None
        if digits or name:
            groups.append(int(digits) if digits else regex.names[name])
            texts.append("")
        texts[-1] += plain + escaped
    return texts, groups


@builtin("regexp_replace", [STRING, _PATTERN, _PATTERN, Fixed(INTEGER, 1)], STRING, defaults=[Literal(1, INTEGER)])
def _regexp_replace(term: Apply, value: Expression, source: Constant, new: Constant, start: Constant) -> Expression:
    regex = _regex(term, source, "$" in new.value)
    template, rest = _template(new.value, regex), value if start is n.ONE else substring(value, start)
    if template is None:
        error = _NO_REPLACEMENT.error(term.place, STRING, STRING)
        return raising(TAKES_PART(field(_first(regex, rest), 0)), value, error, new)
    replaced = _run("Replace", regex, STR, rest, *map(text, template[0]), options=(0, bytes(template[1])))
    if start is n.ONE:
        return replaced
    return choose(
        n.is_less(length_of(value), start), value, concatenate(substring(value, 1, start.value - 1), replaced)
    )


def _characters(value: Expression, limit: int) -> Expression:
    letters: Expression = STR_CHARACTERS(value)
    if limit > 0:
        cut = LIST_CONCAT(python.LIST_SLICE(letters, n.ZERO, n.whole(limit - 1)), ListOf((substring(value, limit),)))
        letters = choose(n.is_less(limit, LIST_LENGTH(letters)), cut, letters)
    return choose(n.is_equal(size_in_bytes(value), 0), ListOf((value,)), letters)


def split(term: Apply, value: Expression, source: Constant, limit: int) -> Expression:
    """Gives strings that are not optional."""
    regex, most = _regex(term, source, False), max(limit - 1, 0)
    if limit == 1:
        return ListOf((value,))
    if not source.value:
        return _characters(value, limit)
    if isinstance(regex.tree, Text):
        if not most and len(regex.tree.text.encode()) == 1:
            return STR_SPLIT_AT_BYTE(value, constants=(ord(regex.tree.text),))
        return python.STR_SPLIT(value, text(regex.tree.text), n.whole(most or -1))
    if regex.captures:
        raise not_built("backreferences in `split`", term.place)
    parts = _run("Split", regex, STRS, value, options=(most,))
    if not may_be_empty(regex.tree):
        return parts
    # An empty match at the very start cuts nothing off.
    rest = python.LIST_SLICE(_run("Split", regex, STRS, value, options=(most and most + 1,)), n.ONE, n.whole(2**31))
    return choose(n.is_equal(field(_first(regex, value), 0), 0), rest, parts)


@builtin("split", [STRING, _PATTERN, _NUMBER], ArrayType(STRING, False), defaults=[Literal(-1, INTEGER)])
def _split(term: Apply, value: Expression, source: Constant, limit: Constant) -> Expression:
    return map_items(split(term, value, source, limit.value), as_optional)
