from enum import IntEnum
from typing import Any

class Opcode(IntEnum):
    ACCEPT = 0
    REJECT = 1
    BYTE = 2
    LITERAL = 3
    ONE = 4
    RUN = 5
    COUNTED = 6
    LAZY = 7
    FORK = 8
    JUMP = 9
    JUMP_IF_STILL = 10
    MARK = 11
    SAVE = 12
    ENTER = 13
    CUT = 14
    REWIND = 15
    BACK = 16
    SAME = 17
    AFTER = 18
    BEFORE = 19
    LAST_LINE_END = 20
    BOUNDARY = 21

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
        literals: bytes,
        groups: int,
        slot_count: int,
        is_anchored: bool,
        skipped: Any,
        leading: Any,
        only: Any,
    ) -> None: ...

def cased_characters() -> str: ...
