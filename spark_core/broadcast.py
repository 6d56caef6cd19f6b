"""Read-only values that are pickled once, and loaded once in each process."""

from __future__ import annotations

import os
import threading
from contextlib import suppress
from typing import IO, Any, Generic, TypeVar
from weakref import WeakValueDictionary

from spark_core._kernels.pickling import CodePickler, CodeUnpickler
from spark_core.columnar.collecting import collector_paused
from spark_core.errors import PySparkPicklingError, PySparkRuntimeError
from spark_core.execution.pipeline import Running

__all__ = ["Broadcast"]

T = TypeVar("T")

# Loops broadcast a new value in each round and seldom destroy the old, so a process keeps only the latest ones.
_KEPT_BYTES = 8 << 20
_ALWAYS_KEPT = 4

_copies: WeakValueDictionary[str, Broadcast[Any]] = WeakValueDictionary()
_latest: dict[str, tuple[Broadcast[Any], int]] = {}
_lock = threading.Lock()
_NOT_LOADED: Any = object()


class Broadcast(Generic[T]):
    """Made by `SparkContext.broadcast`. It holds the value as it was then."""

    _constant_attributes = ("value",)

    def __init__(self, value: T, path: str) -> None:
        self._path, self._value = path, _NOT_LOADED
        if value is not _NOT_LOADED:
            with open(path, "wb") as file:
                self.dump(value, file)

    def dump(self, value: T, f: IO[bytes]) -> None:
        try:
            CodePickler(f).dump(value)
        except OSError:
            raise
        except Exception as error:
            raise PySparkPicklingError(f"The value to broadcast cannot be pickled: {error}") from error

    def load(self, file: IO[bytes]) -> T:
        with collector_paused():
            return CodeUnpickler(file).load()

    def load_from_path(self, path: str) -> T:
        with open(path, "rb") as file:
            return self.load(file)

    @property
    def value(self) -> T:
        if self._value is _NOT_LOADED:
            self._check_exists()
            self._value = self.load_from_path(self._path)
        return self._value

    def _check_exists(self) -> None:
        if not os.path.exists(self._path):
            raise PySparkRuntimeError("This broadcast variable was destroyed, or its SparkContext was stopped.")

    def unpersist(self, blocking: bool = False) -> None:
        """Frees the copy that the driver's tasks use. It is loaded again if needed."""
        with _lock:
            _copies.pop(self._path, None)
            _latest.pop(self._path, None)

    def destroy(self, blocking: bool = False) -> None:
        """Frees the value for good."""
        self.unpersist()
        with suppress(FileNotFoundError):
            os.remove(self._path)

    def __reduce__(self) -> tuple[Any, ...]:
        self._check_exists()
        return _copy_of, (self._path, os.path.getsize(self._path))


def _copy_of(path: str, size: int) -> Broadcast[Any]:
    """The tasks of one process share a copy. One that was dropped is loaded again from its file."""
    path = Running.locate(path)
    with _lock:
        copy = _copies.setdefault(path, Broadcast(_NOT_LOADED, path))
        is_new = _latest.pop(path, None) is None
        _latest[path] = copy, size
        if is_new:
            _drop_old_copies()
    return copy


def _drop_old_copies() -> None:
    total = 0
    for age, (path, (_, size)) in enumerate(reversed(list(_latest.items()))):
        # A small value counts as a page, which bounds their number.
        total += max(size, 4096) if age >= _ALWAYS_KEPT else 0
        if total > _KEPT_BYTES or not os.path.exists(path):
            del _latest[path]
