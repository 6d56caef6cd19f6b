from collections.abc import Iterator

from .batch import Batch, Indices
from .shape import Shape

class Runs:
    shape: Shape
    buckets: int
    nbytes: int
    held_bytes: int
    def __init__(self, shape: Shape, buckets: int) -> None: ...
    def add(self, batch: Batch, buckets: Indices | None) -> None: ...
    def row_counts(self, low: int, high: int) -> list[int]: ...
    def filled_buckets(self) -> list[int]: ...
    def read(
        self, low: int, high: int, batch_rows: int, fields: tuple[int, ...] | None = None, skipped: int = 0
    ) -> Iterator[Batch]: ...
