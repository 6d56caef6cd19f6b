"""Users' functions, frozen by pickling them at the moments when PySpark does."""

import os
import pickle
import threading
import weakref
from collections import deque
from collections.abc import Iterator
from functools import cached_property
from typing import Any

from spark_core._kernels import pickling
from spark_core.errors import PySparkPicklingError

from .sharing import captured_by


class CompiledForms(dict[Any, Any]):
    """What has been compiled from an operator's functions. All copies thawed from one freezing share it."""

    lock = threading.RLock()  # tasks start together, and all but one should wait for the form and not make it again

    def __reduce__(self) -> tuple[Any, ...]:
        return _shared_forms, (os.urandom(12),)


_forms: weakref.WeakValueDictionary[bytes, CompiledForms] = weakref.WeakValueDictionary()
_recently_thawed: deque[Any] = deque(maxlen=8)  # keeps a worker's compiled forms alive from one task to the next


def _shared_forms(name: bytes) -> CompiledForms:
    return _forms.setdefault(name, CompiledForms())


class Frozen:
    """Operators pickled together, so that what their functions share stays shared."""

    def __init__(self, *operators: Any) -> None:
        try:
            self._pickled, self._classes = pickling.dumps_with_classes(operators)
            self._classes_then = self._classes and pickling.dumps(self._classes)
        except Exception as error:
            raise PySparkPicklingError(_why_not_pickled(operators, error)) from error
        self._shared: tuple[Any, ...] | None = None
        self.is_barrier = any(getattr(operator, "barrier", False) for operator in operators)

    def __getstate__(self) -> dict[str, Any]:
        return {"_pickled": self._pickled, "_shared": None}

    @classmethod
    def received(cls, pickled: bytes, is_outdated: bool) -> "Frozen":
        """An executor's copy of the driver's."""
        frozen = object.__new__(cls)
        vars(frozen).update(_pickled=pickled, _shared=None, is_outdated=is_outdated)
        return frozen

    @property
    def pickled(self) -> bytes:
        return self._pickled

    @cached_property
    def is_outdated(self) -> bool:
        """Whether one of the user's classes has changed since. The driver's copy shares them, so then only a worker
        can see them as they were.
        """
        try:
            return bool(self._classes) and pickling.dumps(self._classes) != self._classes_then
        except Exception:
            return True

    def thaw(self, in_worker: bool = False) -> tuple[Any, ...]:
        """A worker's task gets a copy of its own. The driver runs only pure functions, so one copy serves it."""
        if in_worker:
            operators: tuple[Any, ...] = pickle.loads(self._pickled)
            _recently_thawed.append([getattr(operator, "forms", None) for operator in operators])
            return operators
        if self._shared is None:
            self._shared = pickling.loads(self._pickled)
        return self._shared


class Ready(Frozen):
    """Our own operators, which nothing changes. They are pickled only if a worker needs them."""

    is_barrier = is_outdated = False

    def __init__(self, *operators: Any) -> None:
        self._shared = operators

    @cached_property
    def _pickled(self) -> bytes:  # type: ignore[override]
        return Frozen(*self.thaw())._pickled


def describe_function(function: Any) -> str:
    code = getattr(function, "__code__", None)
    name = getattr(function, "__name__", None) or type(function).__name__
    return f"{name} at {os.path.basename(code.co_filename)}:{code.co_firstlineno}" if code else name


def _why_not_pickled(operators: tuple[Any, ...], error: Exception) -> str:
    functions = [function for operator in operators for function in operator.functions()]
    place = next((found for function in functions for found in _culprits(function, set())), "A function or a value")
    return f"{place} cannot be pickled, so tasks cannot get it. {type(error).__name__}: {error}"


def _culprits(function: Any, seen: set[int]) -> Iterator[str]:
    seen.add(id(function))
    for name, value in captured_by(function):
        if id(value) not in seen:
            try:
                pickling.dumps(value)
            except Exception:
                yield from _culprits(value, seen)
                yield f"`{name}`, which {describe_function(function)} uses,"
