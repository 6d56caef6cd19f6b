"""Java's patterns as trees. A pattern that Java refuses raises ValueError."""

import re
from functools import cache
from itertools import groupby
from typing import NamedTuple

from spark_core._kernels.matcher import Category, cased_characters

from .syntax import (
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
    bounds_of,
    children,
    one_of,
)

Ranges = list[tuple[int, int]]  # of code points, by their first and last
_LAST = 0x10FFFF
_MOST_BEHIND = 64  # lengths that a lookbehind may have
_CONTROLS = {"t": 9, "n": 10, "f": 12, "r": 13, "a": 7, "e": 27}
# Each is the first and last characters of its ranges, in turn.
_CLASSES = {
    "d": "09", "w": "09AZ__az", "s": "\t\r  ", "v": "\n\r\x85\x85\u2028\u2029",
    "h": "\t\t  \xa0\xa0\u1680\u1680\u180e\u180e\u2000\u200a\u202f\u202f\u205f\u205f\u3000\u3000",
}  # fmt: skip
_POSIX = {
    "Lower": "az", "Upper": "AZ", "ASCII": "\0\x7f", "Alpha": "AZaz", "Digit": "09", "Alnum": "09AZaz",
    "Punct": "!/:@[`{~", "Graph": "!~", "Print": " ~", "Blank": "\t\t  ", "Cntrl": "\0\x1f\x7f\x7f", "XDigit": "09AFaf",
    "Space": "\t\r  ",
}  # fmt: skip
_PROPERTIES = {"Letter": "L", "Digit": "Nd", "Punctuation": "P", "Control": "Cc"}
_LINE_ENDS = "\n\n\r\r\x85\x85\u2028\u2029"


class Translation(NamedTuple):
    node: Node
    groups: int
    names: dict[str, int]


def _ranges(ends: str) -> Ranges:
    return list(zip(map(ord, ends[::2]), map(ord, ends[1::2]), strict=True))


def _inverse(ranges: Ranges) -> Ranges:
    bounds = (0, *bounds_of(ranges), _LAST + 1)
    return [(low, high - 1) for low, high in zip(bounds[::2], bounds[1::2], strict=True) if low < high]


@cache
def _categories() -> dict[str, Ranges]:
    from unicodedata import category

    found: dict[str, Ranges] = {}
    first = 0
    for name, run in groupby(map(category, map(chr, range(_LAST + 1)))):
        last = first + len(list(run)) - 1
        for key in (name, name[0]):
            found.setdefault(key, []).append((first, last))
        first = last + 1
    return found


def _widths(node: Node) -> range:
    """How many characters it may match."""
    parts = [_widths(child) for child in children(node) if not isinstance(node, Look)]
    low, high = sum(part[0] for part in parts), sum(part[-1] for part in parts)
    match node:
        case Chars() | Text():
            low = high = len(node.text) if isinstance(node, Text) else 1
        case Either():
            low, high = min(part[0] for part in parts), max(part[-1] for part in parts)
        case Repeat(_, least, most) if most is not None:
            low, high = low * least, high * most
        case Repeat() | Backreference():
            raise Unsupported("a lookbehind without a greatest length")
    return range(low, high + 1)


def _ways(node: Node) -> list[Node]:
    """The same choices, as nodes that each have one width."""
    if len(_widths(node)) == 1:
        return [node]
    ways: list[Node]
    match node:
        case Either(options):
            ways = [way for option in options for way in _ways(option)]
        case Series((first, *rest)):
            ways = [Series((one, other)) for other in _ways(Series(tuple(rest))) for one in _ways(first)]
        case Repeat(body, least, int(most)) if most < _MOST_BEHIND:
            ways = [way for count in range(least, most + 1) for way in _ways(Series((body,) * count))]
        case Group(body, number):
            ways = [Group(way, number) for way in _ways(body)]
        case _:
            ways = []
    if not 0 < len(ways) <= _MOST_BEHIND:
        raise Unsupported("a lookbehind of so many lengths")
    return ways


def _behind(body: Node, is_negated: bool) -> Node:
    looks = tuple([Look(way, _widths(way)[0], is_negated) for way in _ways(body)])
    return looks[0] if len(looks) == 1 else Series(looks) if is_negated else Atomic(Either(looks))


def _series(nodes: list[Node]) -> Node:
    merged: list[Node] = []
    for node in nodes:
        if isinstance(node, Text) and merged and isinstance(last := merged[-1], Text):
            merged[-1] = Text(last.text + node.text)
        else:
            merged.append(node)
    return merged[0] if len(merged) == 1 else Series(tuple(merged))


class _Parser:
    def __init__(self, pattern: str, captures: bool) -> None:
        # What is quoted becomes escapes, one for each character.
        self.text = re.sub(
            r"\\Q(.*?)(?:\\E|\Z)|\\.",
            lambda m: m[0] if m[1] is None else "".join(rf"\x{{{ord(letter):x}}}" for letter in m[1]),
            pattern,
            flags=re.DOTALL,
        )
        self.at, self.groups, self.captures = 0, 0, captures
        self.flags: frozenset[str] = frozenset()
        self.names: dict[str, int] = {}

    def read(self, pattern: str) -> re.Match[str] | None:
        match = re.compile(pattern, re.DOTALL | re.ASCII).match(self.text, self.at)
        self.at = match.end() if match else self.at
        return match

    def need(self, pattern: str, what: str) -> re.Match[str]:
        if match := self.read(pattern):
            return match
        raise ValueError(f"expected {what} at position {self.at}")

    def peek(self) -> str:
        if "x" in self.flags:
            self.read(r"(?:\s|#[^\n]*)*")
        return self.text[self.at : self.at + 1]

    def accept(self, text: str) -> bool:
        found = bool(self.peek()) and self.text.startswith(text, self.at)
        self.at += len(text) * found
        return found

    def options(self) -> Node:
        options = [self.series()]
        while self.accept("|"):
            options.append(self.series())
        return options[0] if len(options) == 1 else Either(tuple(options))

    def series(self) -> Node:
        nodes = []
        while self.peek() not in ("", "|", ")"):
            nodes.append(self.repeated(self.atom()))
        return _series(nodes)

    def repeated(self, body: Node) -> Node:
        if self.peek() not in ("*", "+", "?", "{"):
            return body
        match = self.need(r"(?:([*+?])|\{(\d+)(,?)(\d*)\})([?+]?)", "a count")
        if match[1]:
            least, most = int(match[1] == "+"), 1 if match[1] == "?" else None
        else:
            least, most = int(match[2]), int(match[4] or match[2]) if match[4] or not match[3] else None
        if least > (2**31 if most is None else most):
            raise ValueError(f"{match[0]} is no range of counts")
        node = Repeat(body, least, most, match[5] == "?")
        return Atomic(node) if match[5] == "+" else node

    def atom(self) -> Node:
        letter = self.peek()
        self.at += 1
        if letter in "*+?{":
            raise ValueError(f"{letter} at position {self.at - 1} repeats nothing")
        if letter == "(":
            return self.group()
        if letter == "[":
            return one_of(self.members())
        if letter == ".":
            return one_of([] if "s" in self.flags else self.line_ends(), is_negated=True)
        if letter in "^$":
            return self.line_anchor(letter, "m" in self.flags)
        if letter == "\\" and (node := self.special()) is not None:
            return node
        found = self.escape() if letter == "\\" else ord(letter)
        if not isinstance(found, int):
            return one_of(found)
        ranges = self.cased([(found, found)])
        return Text(chr(found)) if len(set(ranges)) == 1 and not 0xD800 <= found < 0xE000 else one_of(ranges)

    def line_ends(self) -> Ranges:
        return _ranges("\n\n" if "d" in self.flags else _LINE_ENDS)

    def line_anchor(self, letter: str, in_lines: bool) -> Node:
        ends = one_of(self.line_ends())
        whole = [] if "d" in self.flags else [Look(Text("\r\n"), 1, True)]  # these two are one line end
        if letter == "^":
            return Series((Anchor("after", ends), Look(END, 0, True), *whole)) if in_lines else START
        if in_lines:
            return Series((Anchor("before", ends), *whole))
        last = Either((Text("\r\n"), ends)) if whole else ends
        return Series((Anchor("before", ends), Look(Series((Repeat(last, 0, 1), END)), 0, False), *whole))

    def group(self) -> Node:
        outer, number = self.flags, 0
        kind = self.need(
            r"\?(?:<?[=!]|>|<([a-zA-Z][a-zA-Z0-9]*)>|([idmsuxU]*)(?:-([idmsuxU]*))?([:)]))|(?!\?)", "a group"
        )
        if kind[4]:
            if "U" in kind[2]:
                raise Unsupported("the flag U")
            self.flags = outer.union(kind[2]).difference(kind[3] or "")
            if kind[4] == ")":
                return Series(())
        elif kind[1] or not kind[0]:
            self.groups = number = self.groups + 1
            if kind[1] and self.names.setdefault(kind[1], number) != number:
                raise ValueError(f"two groups are named {kind[1]}")
        body = self.options()
        self.need(r"\)", "the end of a group")
        self.flags = outer
        if kind[0] in ("?<=", "?<!"):
            return _behind(body, kind[0] == "?<!")
        if kind[0] in ("?=", "?!"):
            return Look(body, 0, kind[0] == "?!")
        return Atomic(body) if kind[0] == "?>" else Group(body, number) if number and self.captures else body

    def special(self) -> Node | None:
        """The escapes that stand for no set of characters."""
        match = self.read(r"[AzZbBRGX1-9]|k<(\w+)>")
        if not match:
            return None
        letter = match[0][0]
        if letter in "bB":
            word = one_of(_ranges(_CLASSES["w"]), categories=Category.ALPHANUMERIC)
            return Anchor("boundary" if letter == "b" else "no_boundary", word)
        if letter in "AzZ":
            return START if letter == "A" else END if letter == "z" else self.line_anchor("$", False)
        if letter == "R":
            return Either((Text("\r\n"), one_of(_ranges(_CLASSES["v"]))))
        if letter in "GX" or "i" in self.flags or not self.captures:
            raise Unsupported(f"\\{match[0]} in this place")
        if letter == "k" and match[1] not in self.names:
            raise ValueError(f"no group is named {match[1]}")
        number = self.names[match[1]] if letter == "k" else int(letter)
        while letter != "k" and self.peek().isdigit() and number * 10 + int(self.peek()) <= self.groups:
            number = number * 10 + int(self.need(".", "a digit")[0])
        return Backreference(number) if number <= self.groups else Chars(0)

    def escape(self) -> int | Ranges:
        letter = self.need(".", "a character after a backslash")[0]
        if not (letter.isascii() and letter.isalnum()) or letter in _CONTROLS:
            return _CONTROLS.get(letter, ord(letter))
        if letter.lower() in _CLASSES or letter in "pP":
            ranges = self.property() if letter in "pP" else _ranges(_CLASSES[letter.lower()])
            return _inverse(ranges) if letter.isupper() else ranges
        if letter == "0":
            return int(self.need("[0-3][0-7]{2}|[0-7]{1,2}", "octal digits")[0], 8)
        if letter == "x":
            return int(self.need(r"\{[0-9a-fA-F]{1,6}\}|[0-9a-fA-F]{2}", "hexadecimal digits")[0].strip("{}"), 16)
        if letter == "u":
            units = self.need(r"(?i)d[89ab][0-9a-f]{2}\\ud[c-f][0-9a-f]{2}|[0-9a-f]{4}", "four hexadecimal digits")[0]
            return ord(bytes.fromhex(units.replace("\\u", "")).decode("utf-16-be", "surrogatepass"))
        if letter == "c":
            return ord(self.need(".", "a letter")[0]) ^ 64
        if letter == "N":
            raise Unsupported("a character by its name")
        raise ValueError(f"\\{letter} means nothing")

    def property(self) -> Ranges:
        name = self.need(r"\{[^}]*\}|.", "a property")[0].strip("{}")
        if name in _POSIX:
            return self.cased(_ranges(_POSIX[name]))
        short = re.sub("^(Is|gc=|general_category=)", "", name)
        short = _PROPERTIES.get(short, short)
        if len(short) > 2 or short not in _categories():
            raise Unsupported(f"the property {name}")
        is_cased = "i" in self.flags and short in ("Lu", "Ll", "Lt")
        return [part for key in (("Lu", "Ll", "Lt") if is_cased else (short,)) for part in _categories()[key]]

    def cased(self, ranges: Ranges) -> Ranges:
        if "i" not in self.flags:
            return ranges
        letters = cased_characters() if "u" in self.flags else "".join(filter(str.isalpha, map(chr, range(128))))
        folded = {letter: letter.upper().lower() if len(letter.upper()) == 1 else letter for letter in letters}
        members = {folded[letter] for letter in letters if any(low <= ord(letter) <= high for low, high in ranges)}
        return ranges + [(ord(letter), ord(letter)) for letter in letters if folded[letter] in members]

    def member(self) -> int | Ranges:
        self.peek()
        letter = self.need(".", "the end of a class")[0]
        return self.escape() if letter == "\\" else ord(letter)

    def members(self) -> Ranges:
        """A class, from after its opening bracket."""
        is_negated, start = self.accept("^"), self.at
        excluded: Ranges = []
        ranges: Ranges = []
        while self.at == start or not self.accept("]"):
            if self.accept("["):
                ranges += self.members()
            elif self.accept("&&"):
                excluded, ranges = excluded + _inverse(ranges) * bool(ranges), []
            elif not isinstance(low := self.member(), int):
                ranges += low
            else:
                high = self.member() if self.read(r"-(?![\[\]])") else low
                if not isinstance(high, int) or high < low:
                    raise ValueError(f"the range before position {self.at} is empty")
                ranges += self.cased([(low, high)])
        excluded += _inverse(ranges) * bool(ranges)
        return excluded if is_negated else _inverse(excluded)


def translate(pattern: str, captures: bool = True) -> Translation:
    parser = _Parser(pattern, captures)
    node = parser.options()
    if parser.peek():
        raise ValueError(f"the bracket at position {parser.at} closes nothing")
    return Translation(node, parser.groups, parser.names)
