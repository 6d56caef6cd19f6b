"""What a pattern means, whichever language it was written in. Earlier choices win, as in Perl."""

from __future__ import annotations

from typing import Literal, NamedTuple, TypeAlias

ASCII = (1 << 128) - 1
BEYOND_ASCII = ASCII << 128
END_OF_TEXT = 1 << 256


class Unsupported(Exception):
    """The matcher cannot match the pattern exactly. The message names the construct."""


class Wide(NamedTuple):
    """Some characters beyond ASCII. Bounds are the code points at which ranges start and stop, ascending."""

    bounds: tuple[int, ...]
    categories: int  # a sum of `matcher.Category`
    is_negated: bool
    exceptions: tuple[int, ...] = ()


class Chars(NamedTuple):
    """One character of a set. Without `wide`, the set has all characters beyond ASCII or none."""

    first_bytes: int  # a bit for each byte that a member may start with
    wide: Wide | None = None


class Text(NamedTuple):
    text: str


class Series(NamedTuple):
    items: tuple[Node, ...]


class Either(NamedTuple):
    options: tuple[Node, ...]


class Repeat(NamedTuple):
    """An optional round that matches nothing is the last."""

    body: Node
    least: int
    most: int | None
    is_lazy: bool = False


class Group(NamedTuple):
    body: Node
    number: int


class Atomic(NamedTuple):
    body: Node


class Look(NamedTuple):
    body: Node
    behind: int  # how many characters before the position the body starts
    is_negated: bool


class Backreference(NamedTuple):
    number: int


class Anchor(NamedTuple):
    """See the matcher's opcodes. The ends of the text pass for "after" and "before" any characters."""

    kind: Literal["after", "before", "last_line_end", "boundary", "no_boundary"]
    chars: Chars = Chars(0)


Node: TypeAlias = Chars | Text | Series | Either | Repeat | Group | Atomic | Look | Backreference | Anchor
START, END = Anchor("after"), Anchor("before")


def bounds_of(ranges: list[tuple[int, int]]) -> tuple[int, ...]:
    """For ranges of code points, given by their first and last."""
    bounds: list[int] = []
    for low, high in sorted(ranges):
        if bounds and low <= bounds[-1]:
            bounds[-1] = max(bounds[-1], high + 1)
        else:
            bounds += (low, high + 1)
    return tuple(bounds)


def one_of(ranges: list[tuple[int, int]], ascii_bits: int = 0, categories: int = 0, is_negated: bool = False) -> Chars:
    """`categories` speak only of characters beyond ASCII."""
    for low, high in ranges:
        ascii_bits |= (1 << min(high + 1, 128)) - (1 << min(low, 128))
    ascii_bits ^= ASCII if is_negated else 0
    bounds = bounds_of([(max(low, 128), high) for low, high in ranges if high >= 128])
    if bounds == (128, 0x110000) or not (bounds or categories):
        return Chars(ascii_bits | (BEYOND_ASCII if bool(bounds) != is_negated else 0))
    return Chars(ascii_bits | BEYOND_ASCII, Wide(bounds, categories, is_negated))


def children(node: Node) -> tuple[Node, ...]:
    match node:
        case Series(nodes) | Either(nodes):
            return nodes
        case Repeat() | Group() | Atomic() | Look():
            return (node.body,)
    return ()


def contains(node: Node, kind: type) -> bool:
    return isinstance(node, kind) or any(contains(child, kind) for child in children(node))


def certain_groups(node: Node) -> set[int]:
    """The groups that take part in every match."""
    match node:
        case Either() | Repeat(least=0) | Look(is_negated=True):
            return set()
    return set().union(*map(certain_groups, children(node)), [node.number] if isinstance(node, Group) else [])


def may_be_empty(node: Node) -> bool:
    match node:
        case Chars() | Text():
            return False
        case Either(options):
            return any(map(may_be_empty, options))
        case Repeat(least=0) | Look():
            return True
    return all(map(may_be_empty, children(node)))
