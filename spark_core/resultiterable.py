"""The values of one key, as `groupByKey` and `cogroup` give them."""

from collections.abc import Iterable, Iterator
from typing import Generic, TypeVar

T = TypeVar("T")


class ResultIterable(Generic[T]):
    """Can be iterated any number of times, and has a length."""

    _columnar_form = "wrapped list"

    def __init__(self, data: Iterable[T]) -> None:
        self.data = data if type(data) is list else list(data)

    def __iter__(self) -> Iterator[T]:
        return iter(self.data)

    def __len__(self) -> int:
        return len(self.data)
