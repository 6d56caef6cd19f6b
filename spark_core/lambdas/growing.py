"""Strings that a loop only adds to. The pieces are collected and joined once, as adding each would copy the rest."""

from __future__ import annotations

from collections.abc import Hashable
from itertools import pairwise
from typing import TYPE_CHECKING

from . import calls, sequences
from .bytecode import Block
from .declined import Declined
from .run import Run
from .table import OPERATIONS, operation
from .values import EMPTY, UNBOUND, Known, Opaque, Symbol, Value, type_of

if TYPE_CHECKING:
    from .frames import Frame

MISUSED = "it reads a string in the loop that builds it"


class Growing(Value):
    """The string of a variable. Its parts are pieces that have been added, but not yet assigned."""

    python_type = Opaque

    def __init__(self, frame: Frame, slot: int) -> None:
        self.frame, self.slot = frame, slot
        self.start, self.pieces = frame.run.state.variables[slot], frame.run.new(EMPTY)

    def key(self) -> Hashable:
        return Growing, self.pieces, len(self.parts)

    def begin(self) -> None:
        self.frame.run.state.variables[self.slot] = self.frame.growing[self.slot] = self

    def assign(self, value: Symbol) -> None:
        if not isinstance(value, Growing) or value.pieces is not self.pieces:
            raise Declined(MISUSED)
        sequences.extend(self.frame.run, self.pieces, value.parts)
        self.frame.run.state.variables[self.slot] = self

    def finish(self) -> None:
        run = self.frame.run
        if run.state.variables[self.slot] is not UNBOUND:
            whole = calls.operate(run, "+", self.start, calls.call_method(run, Known(""), "join", self.pieces))
            run.state.variables[self.slot] = whole


@operation("+", Opaque, str)
def add_piece(run: Run, sign: str, text: Symbol, piece: Symbol) -> Symbol:
    if isinstance(text, Growing):
        return text.with_parts((*text.parts, piece))
    return OPERATIONS[sign, Opaque, object].function(run, sign, text, piece)


def growing_slot(frame: Frame, head: Block) -> int | None:
    """A variable with a string, that the loop assigns sums to and reads no more often than that."""
    for slot, value in enumerate(frame.run.state.variables):
        if type_of(value) is str:
            steps = [(step.name, step.argument) for block in head.loop for step in block.instructions]
            sums = sum(a in (("in_place", "+"), ("binary", "+")) and b == ("store", slot) for a, b in pairwise(steps))
            if 0 < sums == steps.count(("store", slot)) == steps.count(("load", slot)):
                return slot
    return None
