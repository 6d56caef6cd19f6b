from collections.abc import Iterator
from typing import Any

from .batch import Batch

class BatchValues(Iterator[Any]):
    row: int
    def __init__(self, batch: Batch) -> None: ...
    def __next__(self) -> Any: ...

def unpack(batch: Batch) -> list[Any]: ...
