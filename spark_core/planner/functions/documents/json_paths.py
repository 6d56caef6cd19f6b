"""Paths into JSON text. Python rewrites the rare document that the kernels do not take as it is."""

from __future__ import annotations

import re
from collections.abc import Callable
from functools import cache
from typing import Any

from spark_core import datatypes as t
from spark_core._kernels import jsonpaths
from spark_core.columnar import optional, struct_of
from spark_core.expressions.builders import choose, field
from spark_core.expressions.functions import LIST_LENGTH, STRS
from spark_core.expressions.registry import Function
from spark_core.expressions.sql import declare
from spark_core.expressions.sql.callbacks import by_row
from spark_core.expressions.tree import BOOL, STR, Constant, Expression

from ...terms import Apply, Term
from ...values import as_optional, map_items, null_of, only_where
from ..coercion import mismatch
from ..declaring import Prepared, builtin, composed
from ..generators import as_fields, generator_of
from ..nested import struct_of_terms
from ..registry import Call

_FOLLOW = Function("jsonpaths.follow", (STR,), struct_of((BOOL, optional(STR))), jsonpaths.Follow)
_OUTLINE = declare(jsonpaths, "outline", (STR,), struct_of((BOOL, BOOL, BOOL, STRS)), with_option=True)
_STEP = r"\[ *(\d{1,18}) *\]|\[ *(\*) *\]|\.(?!\*) *([^.\[]+)|\[' *(?!\*')([^']+)'\]"
_STRING = r"""(?s)"(?:[^"\\]|\\.)*"|'((?:[^'\\]|\\.)*)'"""


@cache
def _decoder() -> Any:
    from json import JSONDecoder

    from spark_core.datatypes.variants import refuse_constant

    return JSONDecoder(object_pairs_hook=tuple, parse_constant=refuse_constant, strict=False)


def _double_quoted(string: re.Match[str]) -> str:
    swaps = {"\\'": "'", '"': '\\"'}
    return (
        string[0]
        if string[1] is None
        else '"' + re.sub(r'(?s)\\.|"', lambda own: swaps.get(own[0], own[0]), string[1]) + '"'
    )


def _standard(text: str) -> str:
    """Empty if it is no JSON. Spark also takes single quotes and bare control characters."""
    from spark_core.datatypes.variants import first_value, json_string, to_json

    def written(node: Any) -> str:
        if isinstance(node, tuple):
            return "{" + ",".join([f"{json_string(key)}:{written(part)}" for key, part in node]) + "}"
        return "[" + ",".join(map(written, node)) + "]" if isinstance(node, list) else to_json(node)

    try:
        return written(first_value(_decoder(), re.sub(_STRING, _double_quoted, text) if "'" in text else text))
    except ValueError:
        return ""


def _surely(text: Expression, read: Callable[[Expression, bool], Expression]) -> Expression:
    first = read(text, False)
    return choose(field(first, 0), first, read(by_row(_standard, STR, text), True))


def _followed(text: Expression, steps: tuple[str | int | None, ...], last_wins: bool = False) -> Expression:
    return field(_surely(text, lambda own, is_trusted: _FOLLOW(own, constants=(steps, last_wins, is_trusted))), 1)


def _outline(text: Expression) -> Expression:
    return _surely(text, lambda own, is_trusted: _OUTLINE(own, constants=(is_trusted,)))


@builtin("get_json_object", [t.STRING, Prepared(t.STRING)], t.STRING, nullable=True)
def _get(_: Apply, text: Expression, path: Constant) -> Expression:
    if not re.fullmatch(rf"\$(?:{_STEP})*", path.value):
        return null_of(t.STRING)
    found = re.findall(_STEP, path.value)
    return _followed(text, tuple([int(index) if index else name or quoted or None for index, _, name, quoted in found]))


@builtin("json_member", [t.STRING, Prepared(t.STRING)], t.STRING, nullable=True)
def _member(_: Apply, text: Expression, key: Constant) -> Expression:
    return _followed(text, (key.value,), last_wins=True)


@composed("json_tuple", 2, None)
def _tuple(call: Call, text: Term, *keys: Term) -> Term:
    if any(argument.type is not t.STRING for argument in call.arguments):
        raise mismatch(call, "NON_STRING_TYPE", "takes only strings")
    row = struct_of_terms([call.to("json_member", text, key) for key in keys], [f"c{i}" for i in range(len(keys))])
    return generator_of(call.to("array", row), as_fields)


@builtin("json_array_length", [t.STRING], t.INTEGER, nullable=True)
def _length(_: Apply, text: Expression) -> Expression:
    return only_where(field(_outline(text), 1), LIST_LENGTH(field(_outline(text), 3)))


@builtin("json_object_keys", [t.STRING], t.ArrayType(t.STRING), nullable=True)
def _keys(_: Apply, text: Expression) -> Expression:
    return only_where(field(_outline(text), 2), map_items(field(_outline(text), 3), as_optional))
