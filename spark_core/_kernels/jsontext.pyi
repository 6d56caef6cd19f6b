from enum import IntEnum
from typing import Any

from .kernel import Kernel

KERNELS: dict[str, Kernel]

class Type(IntEnum):
    MISSING = 0
    NULL_VALUE = 1
    BOOLEAN = 2
    INTEGER = 3
    REAL = 4
    STRING = 5
    ARRAY = 6
    OBJECT = 7
    EMPTY_OBJECT = 8

class Parse(Kernel):
    def __init__(self, members: dict[str, Any]) -> None: ...

class Watch(Kernel):
    def __init__(self, seen: list[str]) -> None: ...

def pick(number: int) -> Kernel: ...
def has_type(*types: Type) -> Kernel: ...
