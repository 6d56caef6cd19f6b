"""Read-only values that are pickled once, and loaded once in each process."""

from __future__ import annotations

import gc
import os
from contextlib import suppress
from typing import IO, Any, Generic, TypeVar

from spark_core._kernels.pickling import CodePickler, CodeUnpickler
from spark_core.errors import PySparkPicklingError, PySparkRuntimeError

__all__ = ["Broadcast"]

T = TypeVar("T")

_copies: dict[str, Broadcast[Any]] = {}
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
        collecting = gc.isenabled()
        gc.disable()
        try:
            value: T = CodeUnpickler(file).load()
        finally:
            if collecting:
                gc.enable()
        return value

    def load_from_path(self, path: str) -> T:
        with open(path, "rb") as file:
            return self.load(file)

    @property
    def value(self) -> T:
        if self._value is _NOT_LOADED:
            self._check_exists()
            self._value = self.load_from_path(self._path)
        return self._value  # type: ignore[no-any-return]

    def _check_exists(self) -> None:
        if not os.path.exists(self._path):
            raise PySparkRuntimeError("This broadcast variable was destroyed, or its SparkContext was stopped.")

    def unpersist(self, blocking: bool = False) -> None:
        """Frees the copy that the driver's tasks use. It is loaded again if needed."""
        _copies.pop(self._path, None)

    def destroy(self, blocking: bool = False) -> None:
        """Frees the value for good."""
        self.unpersist()
        with suppress(FileNotFoundError):
            os.remove(self._path)

    def __reduce__(self) -> tuple[Any, ...]:
        self._check_exists()
        return _copy_of, (self._path,)


def _copy_of(path: str) -> Broadcast[Any]:
    """The tasks of one process share a copy. Those of destroyed variables are dropped when a new one comes."""
    if path not in _copies:
        for stale in [known for known in list(_copies) if not os.path.exists(known)]:
            _copies.pop(stale, None)
    return _copies.setdefault(path, Broadcast(_NOT_LOADED, path))
