"""The functions that look for one string in another, under the collation UTF8_LCASE."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from spark_core import datatypes as t
from spark_core.errors import SparkRuntimeException

from ...terms import Literal, Term
from ..coercion import expect
from ..declaring import computed
from ..failing import not_built
from ..registry import Call, Function

_REGEXES = "rlike regexp regexp_like regexp_count regexp_instr regexp_substr regexp_extract regexp_extract_all"
_TAKE_A_PATTERN = {*_REGEXES.split(), "regexp_replace", "split"}
_GIVE_A_POSITION = {"instr", "locate", "position", "find_in_set"}


def _folded(text: str) -> str:
    """Each character keeps its place."""
    if len(lowered := text.lower()) != len(text):
        raise not_built(f"searches under UTF8_LCASE for text with İ, such as {text[:100]!r},")
    return lowered.replace("ς", "σ")


def _pieces(text: str, part: str, most: int = -1, cut: Callable[..., list[str]] = str.split) -> list[str]:
    pieces, start = [], 0
    for piece in cut(_folded(text), _folded(part), most) if part else [text]:
        pieces.append(text[start : start + len(piece)])
        start += len(piece) + len(part)
    return pieces


def _replace(text: str, old: str, new: str = "") -> str:
    return new.join(_pieces(text, old))


def _split_part(text: str, separator: str, number: int) -> str:
    if not number:
        raise SparkRuntimeException("The parts of a string count from 1.", "INVALID_INDEX_OF_ZERO")
    pieces = _pieces(text, separator)
    return pieces[number - (number > 0)] if abs(number) <= len(pieces) else ""


def _substring_index(text: str, separator: str, count: int) -> str:
    folded, wanted, at = _folded(text), _folded(separator), -1 if count > 0 else len(text)
    if not (separator and count):
        return ""
    for _ in range(abs(count)):
        at = folded.find(wanted, at + 1) if count > 0 else folded.rfind(wanted, 0, max(at - 1 + len(wanted), 0))
        if at < 0:
            return text
    return text[:at] if count > 0 else text[at + len(wanted) :]


def _translate(text: str, old: str, new: str) -> str:
    table = {letter: new[at : at + 1] for at, letter in reversed(list(enumerate(_folded(old))))}
    return "".join(map(table.get, _folded(text), text))


_IN_PYTHON: dict[str, tuple[Callable[..., Any], tuple[t.DataType, ...]]] = {
    "replace": (_replace, (t.STRING, t.STRING, t.STRING)),
    "translate": (_translate, (t.STRING, t.STRING, t.STRING)),
    "split_part": (_split_part, (t.STRING, t.STRING, t.INTEGER)),
    "substring_index": (_substring_index, (t.STRING, t.STRING, t.INTEGER)),
}
SEARCHING = {*_TAKE_A_PATTERN, *_GIVE_A_POSITION, *_IN_PYTHON}


def bind_caseless(function: Function, call: Call) -> Term:
    """The call's strings have been stripped of their collation."""
    usual = function.bind(call)
    if call.name in _IN_PYTHON:
        compute, kinds = _IN_PYTHON[call.name]
        arguments = [expect(call, at, kinds[at]) for at in range(len(call.arguments))]
        return computed(compute, t.STRING, *arguments, nullable=usual.nullable)
    first, second, rest = expect(call, 0, t.STRING), expect(call, 1, t.STRING), call.arguments[2:]
    if call.name in _GIVE_A_POSITION:
        return call.to(call.name, *[computed(_folded, t.STRING, own) for own in (first, second)], *rest)
    is_empty, flags = call.to("=", second, Literal("", t.STRING)), Literal("(?iu)", t.STRING)
    return call.to(call.name, first, call.to("if", is_empty, second, call.to("concat", flags, second)), *rest)
