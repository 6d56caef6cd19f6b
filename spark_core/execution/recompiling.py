"""Spares a loop of jobs from compiling the same functions in every round."""

import dis
from collections.abc import Callable, Hashable, Iterable
from operator import itemgetter
from types import BuiltinFunctionType, FunctionType, MethodDescriptorType, ModuleType
from typing import Any, TypeVar

from .sharing import captured_by, codes_in

T = TypeVar("T")

_KEPT_FORMS = 256
_DEEPEST = 8
_LONGEST_TEXT = 1000
# Other modules compile to something that depends on the process, such as its time zone.
_STATELESS_MODULES = {"builtins", "math", "operator", "_operator", "re"}
_IMPORT = dis.opmap["IMPORT_NAME"]
_kept: dict[Hashable, Any] = {}


class _MayDiffer(Exception):
    """The value could be another by the next job, or is too large to compare."""


def _identity(value: Any, depth: int) -> Any:
    kind = type(value)
    if depth > _DEEPEST:
        raise _MayDiffer
    if value is None or kind in (bool, int, float) or (kind is str and len(value) <= _LONGEST_TEXT):
        return kind, value.hex() if kind is float else value
    if kind is itemgetter or (kind is tuple and len(value) <= _DEEPEST):
        return kind, *(_identity(part, depth + 1) for part in (value if kind is tuple else value.__reduce__()[1]))
    if (
        kind is FunctionType
        and not vars(value)
        and not any(_IMPORT in code.co_code[::2] for code in codes_in(value.__code__))
    ):
        captured = ((name, _identity(held, depth + 1)) for name, held in captured_by(value))
        return value.__code__, value.__code__.co_filename, *captured
    if kind is ModuleType and value.__name__ in _STATELESS_MODULES:
        return value
    if kind in (BuiltinFunctionType, type) and value.__module__ in _STATELESS_MODULES:
        return value
    if kind is MethodDescriptorType and value.__objclass__ is str:
        return value
    raise _MayDiffer


def reusing(functions: Iterable[Any], purpose: Hashable, make: Callable[[], T]) -> T:
    """What `make` gave before for this purpose and functions with the same code and constants, or else gives now."""
    try:
        key = purpose, *(_identity(function, 0) for function in functions)
    except _MayDiffer:
        return make()
    if key not in _kept:
        if len(_kept) == _KEPT_FORMS:
            del _kept[next(iter(_kept))]
        _kept[key] = make()
    return _kept[key]
