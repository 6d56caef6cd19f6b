from collections.abc import Sequence
from enum import IntFlag

from .batch import Batch, Indices
from .shape import Shape

class Outcome(IntFlag):
    LESS = ...
    EQUAL = ...
    GREATER = ...

class States:
    shape: Shape
    nbytes: int
    def __init__(
        self,
        shape: Shape,
        sums: Sequence[int],
        picks: Sequence[tuple[Sequence[int], Sequence[int], int]],
        merges: Sequence[tuple[int, int, int]] = (),
        optional: bool = False,
    ) -> None: ...
    def __len__(self) -> int: ...
    def fold(self, ids: Indices, count: int, firsts: Batch, terms: Batch) -> bool: ...
    def finish(self) -> Batch: ...
