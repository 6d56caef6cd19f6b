"""Pattern trees into the matcher's programs.

Each node is assembled knowing what may follow it: a bit for each byte, and one for the end of the text, at which the
rest of the pattern could match. That spares the matcher most of the choices that it would have to come back to.
"""

from typing import Any

from spark_core._kernels.matcher import Opcode, Pattern

from .syntax import (
    ASCII,
    BEYOND_ASCII,
    END_OF_TEXT,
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
    contains,
    may_be_empty,
    one_of,
)

ANYTHING = ASCII | BEYOND_ASCII | END_OF_TEXT
MAX_LITERAL = 8
MAX_STEPS = 5000  # counted repeats of anything but one character are written out


def first_bytes(node: Node, following: int) -> int:
    """Where the node, and then what follows it, could match."""
    match node:
        case Chars():
            return node.first_bytes
        case Text(text):
            return 1 << ord(text[0]) if text[0].isascii() else BEYOND_ASCII
        case Series(items):
            solid = next((i for i, item in enumerate(items) if not may_be_empty(item)), len(items))
            for item in reversed(items[: solid + 1]):
                following = first_bytes(item, following)
        case Either(options):
            bits = 0
            for option in options:
                bits |= first_bytes(option, following)
            return bits
        case Repeat(body, least):
            return first_bytes(body, ANYTHING if may_be_empty(body) else 0) | (0 if least else following)
        case Group(body):
            return first_bytes(body, following)
        case Atomic(body):
            return first_bytes(body, ANYTHING)
        case Anchor("before", chars):
            return following & (END_OF_TEXT | chars.first_bytes)
        case Anchor("last_line_end"):
            return following & (END_OF_TEXT | 1 << ord("\n"))
        case Backreference():
            return ANYTHING
    return following


def _as_chars(node: Node) -> Chars | None:
    if isinstance(node, Text) and len(node.text) == 1:
        return one_of([(ord(node.text), ord(node.text))])
    return node if isinstance(node, Chars) else None


class Assembler:
    def __init__(self, groups: int) -> None:
        self.steps: list[list[Any]] = []
        self.unread_slot, self.slot_count = 2 * groups, 2 * groups + 1
        # What the next step does before its opcode.
        self.before, self.literal, self.after = self.unread_slot, b"", self.unread_slot

    def emit(
        self, opcode: Opcode, a: int = 0, b: int = 0, chars: Chars | None = None, then: Chars | None = None
    ) -> list[Any]:
        if len(self.steps) == MAX_STEPS:
            raise Unsupported("too many parts")
        self.steps.append([opcode, a, b, chars, then, self.before, self.literal, self.after])
        self.before, self.literal, self.after = self.unread_slot, b"", self.unread_slot
        return self.steps[-1]

    def label(self) -> int:
        """The number of the next step, which will do nothing that was added before now."""
        if self.literal or self.before != self.unread_slot:
            self.emit(Opcode.PASS)
        return len(self.steps)

    def mark(self, slot: int) -> None:
        if self.after != self.unread_slot:
            self.emit(Opcode.PASS)
        if self.literal or self.before != self.unread_slot:
            self.after = slot
        else:
            self.before = slot

    def text(self, encoded: bytes) -> None:
        for byte in encoded:
            if len(self.literal) == MAX_LITERAL or self.after != self.unread_slot:
                self.emit(Opcode.PASS)
            self.literal += bytes((byte,))

    def fork(self, first: int, second: int) -> list[Any]:
        return self.emit(Opcode.FORK, chars=Chars(first), then=Chars(second))

    def land(self, *jumps: list[Any]) -> None:
        for jump in jumps:
            jump[1] = self.label()

    def remember(self, opcode: Opcode) -> int:
        self.slot_count += 1
        self.emit(opcode, self.slot_count - 1)
        return self.slot_count - 1

    def add(self, node: Node, following: int, is_certain: bool = False) -> None:
        """A node `is_certain` if every match passes through it once."""
        match node:
            case Chars():
                self.emit(Opcode.ONE, chars=node)
            case Text(text):
                self.text(text.encode())
            case Series(items):
                followers = [following]
                for item in reversed(items[1:]):
                    followers.append(first_bytes(item, followers[-1]))
                for item in items:
                    self.add(item, followers.pop(), is_certain)
            case Either(options):
                self.either(options, following)
            case Repeat():
                self.repeat(node, following)
            case Group(body, number) if is_certain:
                self.mark(2 * number)
                self.add(body, following, is_certain)
                self.mark(2 * number + 1)
            case Group(body, number):
                self.emit(Opcode.SAVE, 2 * number)
                self.add(body, following)
                self.emit(Opcode.SAVE, 2 * number + 1)
            case Atomic(body):
                height = self.remember(Opcode.ENTER)
                self.add(body, ANYTHING)
                self.emit(Opcode.CUT, height)
            case Look():
                self.look(node)
            case Backreference(number):
                self.emit(Opcode.SAME, 2 * number)
            case Anchor("boundary" | "no_boundary" as kind, chars):
                self.emit(Opcode.BOUNDARY, kind == "boundary", chars=chars)
            case Anchor(kind, chars):
                self.emit(Opcode[kind.upper()], chars=chars)

    def either(self, options: tuple[Node, ...], following: int) -> None:
        firsts, later = [first_bytes(option, following) for option in options], [0]
        for bits in reversed(firsts[1:]):
            later.append(later[-1] | bits)
        exits = []
        for option, bits in zip(options[:-1], firsts, strict=False):
            fork = self.fork(bits, later.pop())
            self.add(option, following)
            exits.append(self.emit(Opcode.JUMP))
            self.land(fork)
        self.add(options[-1], following)
        self.land(*exits)

    def look(self, node: Look) -> None:
        height = self.remember(Opcode.ENTER)
        fork = self.fork(ANYTHING, ANYTHING) if node.is_negated else None
        position = self.remember(Opcode.SAVE)
        if node.behind:
            self.emit(Opcode.BACK, node.behind)
        self.add(node.body, ANYTHING)
        self.emit(Opcode.CUT, height)
        self.emit(Opcode.REJECT if fork else Opcode.REWIND, position)
        if fork:
            self.land(fork)

    def repeat(self, node: Repeat, following: int) -> None:
        body, least, most, is_lazy = node
        chars = _as_chars(body)
        if chars and not (is_lazy and most is not None and most > least):
            self.repeat_chars(chars, node, following)
            return
        if least > MAX_STEPS:
            raise Unsupported("too many parts")
        after_round = first_bytes(Repeat(body, 0, None), following)
        for _ in range(least):
            self.add(body, after_round)
        exits, start, round_starts = [], self.label(), first_bytes(body, after_round)
        for _ in range(1 if most is None else most - least):
            if is_lazy:
                fork = self.fork(following, round_starts)
                exits.append(self.emit(Opcode.JUMP))
                self.land(fork)
            else:
                exits.append(self.fork(round_starts, following))
            position = self.remember(Opcode.SAVE) if may_be_empty(body) else None
            self.add(body, following if most == 1 else after_round)
            if position is not None:
                exits.append(self.emit(Opcode.JUMP_IF_STILL, b=position))
        if most is None:
            self.emit(Opcode.JUMP, start)
        self.land(*exits)

    def repeat_chars(self, chars: Chars, node: Repeat, following: int) -> None:
        _, least, most, is_lazy = node
        overlap = chars.first_bytes & following
        then = Chars(overlap) if overlap else None
        if most is not None:
            self.emit(Opcode.COUNTED, least, most, chars, then if most > least else None)
            return
        if least > 1 or (least and is_lazy and overlap):
            self.emit(Opcode.COUNTED, least, least, chars)
            least = 0
        if is_lazy and overlap:
            passed = chars.first_bytes & ~following
            self.emit(Opcode.LAZY, chars=chars, then=Chars(passed, chars.wide if passed & BEYOND_ASCII else None))
        else:
            self.emit(Opcode.RUN, least, 0, chars, then)


def _opening(node: Node) -> Node:
    while isinstance(node, Group) or (isinstance(node, Series) and node.items):
        node = node.body if isinstance(node, Group) else node.items[0]
    return node


def _run_of(node: Node) -> Chars | None:
    """The characters, if the node takes any number of them."""
    return _as_chars(node.body) if isinstance(node, Repeat) and node.most is None else None


def _whole_runs(node: Node) -> Chars | None:
    """The characters, if the node's matches are just their runs."""
    match node:
        case Repeat(least=1, is_lazy=False):
            return _run_of(node)
        case Series((Anchor("boundary", before), middle, Anchor("boundary", after))):
            return before if before == after == _whole_runs(middle) else None
    return None


def assemble(node: Node, groups: int) -> Pattern:
    """`groups` counts the whole match too."""
    assembler = Assembler(groups)
    assembler.add(node, ANYTHING, is_certain=True)
    assembler.emit(Opcode.ACCEPT)
    opening, skipped = _opening(node), (ASCII | BEYOND_ASCII) & ~first_bytes(node, ANYTHING)
    return Pattern(
        assembler.steps,
        groups,
        assembler.slot_count,
        is_anchored=isinstance(opening, Anchor) and opening == START,
        skipped=Chars(skipped) if skipped else None,
        leading=None if contains(node, Backreference) else _run_of(opening),
        only=_whole_runs(node),
    )
