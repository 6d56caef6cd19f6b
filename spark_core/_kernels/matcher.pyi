from enum import IntEnum
from typing import Any

class Opcode(IntEnum):
    ACCEPT = 0
    REJECT = 1
    PASS = 2
    ONE = 3
    RUN = 4
    COUNTED = 5
    LAZY = 6
    FORK = 7
    JUMP = 8
    JUMP_IF_STILL = 9
    SAVE = 10
    ENTER = 11
    CUT = 12
    REWIND = 13
    BACK = 14
    SAME = 15
    AFTER = 16
    BEFORE = 17
    LAST_LINE_END = 18
    BOUNDARY = 19

class Category(IntEnum):
    DECIMAL = 1
    NOT_DECIMAL = 2
    SPACE = 4
    NOT_SPACE = 8
    ALPHANUMERIC = 16
    NOT_ALPHANUMERIC = 32

class Pattern:
    groups: int
    def __init__(
        self,
        steps: list[list[Any]],
        groups: int,
        slot_count: int,
        is_anchored: bool,
        skipped: Any,
        leading: Any,
        only: Any,
    ) -> None: ...

def cased_characters() -> str: ...
