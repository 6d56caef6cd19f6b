from collections.abc import Callable

from .batch import Batch, Indices
from .parquet_footer import Footer
from .shape import Shape

class Selection:
    def __init__(self, start: int, end: int) -> None: ...
    def __len__(self) -> int: ...
    def slice(self, start: int, stop: int) -> Selection: ...
    def where(self, flags: Batch) -> Selection: ...
    def window(self) -> tuple[int, int]: ...
    def positions(self) -> Indices: ...

class FlatColumn:
    shape: Shape
    def __init__(
        self,
        leaf: int,
        physical: int,
        size: int,
        has_levels: bool,
        is_unsigned: bool,
        factor: int,
        shape: Shape,
        repair: Callable[[bytes], bytes],
        sibling: FlatColumn | None = None,
    ) -> None: ...
    def open(
        self,
        file: int | Callable[[int, int, int], bytes],
        footer: Footer,
        group: int,
        decompress: Callable[[memoryview, memoryview], int] | None,
    ) -> None: ...
    def dictionary_size(self, selection: Selection) -> int: ...
    def dictionary(self) -> Batch: ...
    def keep(self, selection: Selection, flags: Batch) -> Selection: ...

def read_columns(columns: list[FlatColumn], selection: Selection) -> Batch: ...
