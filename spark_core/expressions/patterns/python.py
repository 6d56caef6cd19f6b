"""Python's patterns as trees. The interpreter's parser reads them, and its matcher says what ignoring case means."""

import re
from functools import cache, lru_cache
from re import _compiler, _parser  # type: ignore[attr-defined]
from typing import Any

from spark_core._kernels.matcher import Category, cased_characters

from .syntax import (
    ASCII,
    BEYOND_ASCII,
    END,
    START,
    Anchor,
    Atomic,
    Backreference,
    Chars,
    Either,
    Group,
    Look,
    Node,
    Repeat,
    Series,
    Text,
    Unsupported,
    Wide,
    bounds_of,
    contains,
    one_of,
)

LINE_FEED = one_of([(10, 10)])
MAX_COUNT = 1 << 30
CATEGORIES = {
    "CATEGORY_DIGIT": (r"\d", Category.DECIMAL),
    "CATEGORY_NOT_DIGIT": (r"\D", Category.NOT_DECIMAL),
    "CATEGORY_SPACE": (r"\s", Category.SPACE),
    "CATEGORY_NOT_SPACE": (r"\S", Category.NOT_SPACE),
    "CATEGORY_WORD": (r"\w", Category.ALPHANUMERIC),
    "CATEGORY_NOT_WORD": (r"\W", Category.NOT_ALPHANUMERIC),
}
_cased_characters = cache(cased_characters)


@cache
def _ascii_members(escape: str, flags: int) -> int:
    return sum([1 << ord(member) for member in re.findall(escape, bytes(range(128)).decode(), flags)])


def _chars(members: list[tuple[Any, Any]], flags: int) -> Chars:
    ranges, bits, categories, is_negated = [], 0, 0, False
    for code, value in members:
        if code.name == "NEGATE":
            is_negated = True
        elif code.name == "CATEGORY":
            escape, category = CATEGORIES[value.name]
            bits |= _ascii_members(escape, flags & re.ASCII)
            if not flags & re.ASCII:
                categories |= category
            elif escape.isupper():
                ranges.append((128, 0x10FFFF))
        else:
            ranges.append((value, value) if code.name == "LITERAL" else value)
    return one_of(ranges, bits, categories, is_negated)


@lru_cache(256)
def _changed_by_case(code: Any, value: Any, flags: int) -> list[int]:
    """The code points that match one character's pattern only with IGNORECASE, or only without."""
    item = _parser.SubPattern(_parser.State(), [(code, value)])
    cased = _cased_characters()
    exact, loose = (set(_compiler.compile(item, flags | more).findall(cased)) for more in (0, re.IGNORECASE))
    return [ord(character) for character in exact ^ loose]


def _character(code: Any, value: Any, flags: int) -> Node:
    changed = []
    if flags & re.IGNORECASE:
        changed = _changed_by_case(code, tuple(value) if code.name == "IN" else value, flags & (re.ASCII | re.UNICODE))
    if code.name == "IN":
        chars = _chars(value, flags)
    elif code.name == "LITERAL" and not changed and not 0xD800 <= value <= 0xDFFF:
        return Text(chr(value))
    else:
        chars = one_of([(value, value)], is_negated=code.name == "NOT_LITERAL")
    bits = chars.first_bytes ^ sum([1 << point for point in changed if point < 128])
    if exceptions := bounds_of([(point, point) for point in changed if point >= 128]):
        wide = chars.wide or Wide((), 0, bool(bits & BEYOND_ASCII))
        return Chars(bits | BEYOND_ASCII, wide._replace(exceptions=exceptions))
    return Chars(bits, chars.wide)


def _anchor(name: str, flags: int) -> Node:
    match name:
        case "AT_BEGINNING" if flags & re.MULTILINE:
            return Anchor("after", LINE_FEED)
        case "AT_BEGINNING" | "AT_BEGINNING_STRING":
            return START
        case "AT_END":
            return Anchor("before", LINE_FEED) if flags & re.MULTILINE else Anchor("last_line_end")
        case "AT_END_STRING":
            return END
    word = _chars([(_parser.CATEGORY, _parser.CATEGORY_WORD)], flags)
    if name == "AT_BOUNDARY":
        return Anchor("boundary", word)
    inside = Anchor("no_boundary", word)
    return inside if re.match(r"\B", "") else Series((inside, Look(Series((START, END)), 0, True)))


def _node(code: Any, value: Any, flags: int) -> Node:
    match code.name:
        case "LITERAL" | "NOT_LITERAL" | "IN":
            return _character(code, value, flags)
        case "ANY":
            return Chars((ASCII | BEYOND_ASCII) ^ (0 if flags & re.DOTALL else LINE_FEED.first_bytes))
        case "AT":
            return _anchor(value.name, flags)
        case "BRANCH":
            return Either(tuple([_series(option, flags) for option in value[1]]))
        case "SUBPATTERN":
            number, added, removed, items = value
            if added & (re.ASCII | re.UNICODE):
                raise Unsupported("a group with the flag a or u")
            body = _series(items, (flags | added) & ~removed)
            return Group(body, number) if number else body
        case "MAX_REPEAT" | "MIN_REPEAT" | "POSSESSIVE_REPEAT":
            least, most, body = value[0], None if value[1] is _parser.MAXREPEAT else value[1], _series(value[2], flags)
            if max(least, most or 0) > MAX_COUNT:
                raise Unsupported("too large a count")
            if code.name != "POSSESSIVE_REPEAT":
                return Repeat(body, least, most, code.name == "MIN_REPEAT")
            if not isinstance(body, Chars | Text):  # what these match differs between releases of Python
                raise Unsupported("a possessive repeat of a group")
            return Atomic(Repeat(body, least, most))
        case "ATOMIC_GROUP" | "ASSERT" | "ASSERT_NOT":
            direction, items = (0, value) if code.name == "ATOMIC_GROUP" else value
            body = _series(items, flags)
            if code.name == "ASSERT_NOT" and contains(body, Group):  # Python may keep what it captured
                raise Unsupported("a group inside a negative assertion")
            behind = items.getwidth()[0] if direction < 0 else 0
            return Look(body, behind, code.name == "ASSERT_NOT") if direction else Atomic(body)
        case "GROUPREF" if not flags & re.IGNORECASE:
            return Backreference(value)
        case "FAILURE":
            return Chars(0)
    raise Unsupported("a backreference that ignores case" if code.name == "GROUPREF" else "a conditional group")


def _series(items: Any, flags: int) -> Node:
    nodes: list[Node] = []
    for code, value in items:
        node = _node(code, value, flags)
        if isinstance(node, Text) and nodes and isinstance(last := nodes[-1], Text):
            nodes[-1] = Text(last.text + node.text)
        else:
            nodes.append(node)
    return nodes[0] if len(nodes) == 1 else Series(tuple(nodes))


def translate(pattern: re.Pattern[str]) -> Node:
    return _series(_parser.parse(pattern.pattern, pattern.flags), pattern.flags)


def read_template(template: str, pattern: re.Pattern[str]) -> tuple[list[str], list[int]]:
    """The texts of a replacement, and the groups that stand between them."""
    parsed = _parser.parse_template(template, pattern)
    if isinstance(parsed, list):
        return parsed[::2], parsed[1::2]
    groups, texts = dict(parsed[0]), [""]  # Python 3.11
    for position, text in enumerate(parsed[1]):
        if position in groups:
            texts.append("")
        else:
            texts[-1] += text
    return texts, list(groups.values())
