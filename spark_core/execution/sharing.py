"""What functions capture. A compiled function bakes its captures in, so no other function may change them."""

import dis
import sys
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import partial
from types import CodeType, FunctionType, MethodType, ModuleType
from typing import Any

from spark_core.lambdas import Captured

# Past this many objects the search gives up, and assumes the worst.
_MOST_OBJECTS = 20_000
_TOO_MANY = object()
_MUTATORS = {
    "append", "clear", "extend", "heapify", "heappop", "heappush", "heappushpop", "iadd", "insert", "insort", "pop",
    "popitem", "remove", "reverse", "setdefault", "setitem", "shuffle", "sort", "update",
}  # fmt: skip
_SMALL_CONTAINER = 64
_ASSIGNMENTS = ("STORE_GLOBAL", "DELETE_GLOBAL", "STORE_ATTR", "DELETE_ATTR")
_IMMUTABLE = (type(None), bool, int, float, str, bytes, frozenset)


def codes_in(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from codes_in(constant)


def captured_by(function: Any) -> Iterator[tuple[str, Any]]:
    """The names and values that a callable holds on to."""
    if isinstance(function, partial):
        yield from (("an argument", value) for value in (function.func, *function.args, *function.keywords.values()))
    elif isinstance(function, MethodType):
        yield from (("self", function.__self__), (function.__name__, function.__func__))
    elif isinstance(function, FunctionType):
        for name, cell in zip(function.__code__.co_freevars, function.__closure__ or (), strict=True):
            with suppress(ValueError):  # an empty cell
                yield name, cell.cell_contents
        for name in {name: None for code in codes_in(function.__code__) for name in code.co_names}:
            if name in function.__globals__:
                yield name, function.__globals__[name]
        defaults = (*(function.__defaults__ or ()), *(function.__kwdefaults__ or {}).values())
        yield from (("a default argument", value) for value in defaults)
    elif hasattr(function, "__self__"):
        yield "self", function.__self__


def _is_library(value: Any) -> bool:
    name = value.__name__ if isinstance(value, ModuleType) else getattr(value, "__module__", None) or ""
    package = name.partition(".")[0]
    return package in sys.stdlib_module_names or "site-packages" in (
        getattr(sys.modules.get(package), "__file__", "") or ""
    )


def _reached_from(value: Any) -> Iterable[Any]:
    if isinstance(value, FunctionType) and _is_library(value):
        return [held for name, held in captured_by(value) if name not in value.__globals__]
    if isinstance(value, (ModuleType, type)):
        return () if _is_library(value) else list(vars(value).values())
    if isinstance(value, (dict, list, tuple)):
        return () if len(value) > _SMALL_CONTAINER else value.values() if isinstance(value, dict) else value
    held = [held for _, held in captured_by(value)]
    return held if isinstance(value, FunctionType) else [*held, type(value), *getattr(value, "__dict__", {}).values()]


def _assigns(function: FunctionType, captured: Captured) -> bool:
    # Cells need no look: pickling gives each function cells of its own.
    read = {name for _, name in captured.globals}
    return any(
        instruction.opname in _ASSIGNMENTS and instruction.argval in read
        for code in codes_in(function.__code__)
        for instruction in dis.get_instructions(code)
    )


def held_by(functions: Iterable[Any]) -> Captured:
    """All that these functions, and those that they call, may read."""
    held, pending = Captured([], [], []), list(functions)
    while pending:
        function = pending.pop()
        for name, value in (
            () if isinstance(function, FunctionType) and _is_library(function) else captured_by(function)
        ):
            held.globals.append(({}, name))
            if not any(value is known for known in held.objects):
                held.objects.append(value)
                pending += [value] if callable(value) else []
    return held


def may_change(functions: Iterable[Any], captured: Captured) -> bool:
    """Whether calling these functions could change anything in `captured`. It errs towards yes."""
    if not any(captured):
        return False
    mutable = {
        id(value)
        for value in captured.objects
        if not isinstance(value, (*_IMMUTABLE, tuple, FunctionType))
        and not (isinstance(value, (ModuleType, type)) and _is_library(value))
    }
    return any(
        value is _TOO_MANY or id(value) in mutable or (_is_users_function(value) and _assigns(value, captured))
        for value in _reachable(functions)
    )


def may_change_rows(functions: Iterable[Any]) -> bool:
    """Whether these functions could change a list or a dict in place. It errs towards yes."""
    for value in _reachable(functions):
        if value is _TOO_MANY or (getattr(value, "__name__", None) in _MUTATORS and callable(value)):
            return True
        for code in codes_in(value.__code__) if _is_users_function(value) else ():
            if _MUTATORS.intersection(code.co_names) or any(map(_is_in_place, dis.get_instructions(code))):
                return True
    return False


def _is_in_place(instruction: dis.Instruction) -> bool:
    name = instruction.opname
    return name in ("STORE_SUBSCR", "DELETE_SUBSCR", "STORE_SLICE") or (
        name == "BINARY_OP" and "=" in instruction.argrepr
    )


def _is_users_function(value: Any) -> bool:
    return isinstance(value, FunctionType) and not _is_library(value)


def _reachable(functions: Iterable[Any]) -> Iterator[Any]:
    pending, seen = list(functions), set()
    while pending:
        value = pending.pop()
        if not isinstance(value, _IMMUTABLE) and id(value) not in seen:
            seen.add(id(value))
            yield value if len(seen) <= _MOST_OBJECTS else _TOO_MANY
            pending += _reached_from(value)
