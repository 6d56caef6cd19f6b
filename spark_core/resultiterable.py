"""The values of one key, as `groupByKey` and `cogroup` give them."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any, Generic, TypeVar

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


class SpilledIterable(ResultIterable[T]):
    """A group that is too large to hold. Each iteration reads it anew, and a copy of it is an ordinary one."""

    _columnar_form = ""

    def __init__(self, read: Callable[[], Iterator[T]], length: int) -> None:
        self._read, self._length = read, length

    @property
    def data(self) -> list[T]:  # type: ignore[override]
        return list(self)

    def __iter__(self) -> Iterator[T]:
        return self._read()

    def __len__(self) -> int:
        return self._length

    def __reduce__(self) -> tuple[Any, ...]:
        return ResultIterable, (self.data,)
