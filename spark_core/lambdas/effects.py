"""Looks for side effects in the code that symbolic execution did not reach.

A row that fails is run again in CPython, perhaps more than once, and may get there: into an `except` clause, say.
"""

from __future__ import annotations

import builtins
from functools import partial
from inspect import getattr_static
from operator import attrgetter, itemgetter
from types import CellType, CodeType, FunctionType, MethodType, ModuleType
from typing import Any

from . import calls
from .bytecode import REFUSALS, Block, blocks_of, count_variables, line_at
from .declined import Declined
from .run import Run
from .table import LIBRARIES
from .values import SCALAR_TYPES, is_record_type

HARMLESS_MODULES = {"datetime", "itertools", "json", "math", "re", "string"}
# fmt: off
HARMLESS_BUILTINS = {
    "ascii", "bin", "bytes", "callable", "complex", "format", "getattr", "hasattr", "hex", "isinstance", "issubclass",
    "iter", "oct", "slice", "type",
}
CHANGES: dict[type, set[str]] = {
    list: {"append", "extend", "insert", "pop", "remove", "clear", "sort", "reverse", "[]=", "+=", "*="},
    dict: {"update", "setdefault", "pop", "popitem", "clear", "subtract", "[]=", "|="},
    set: {
        "add", "update", "discard", "remove", "pop", "clear", "difference_update", "intersection_update",
        "symmetric_difference_update", "|=", "&=", "-=", "^=",
    },
}
# fmt: on


class Screen:
    def __init__(self, run: Run) -> None:
        self.suspects = list(run.captured.objects)
        self.uses: dict[str, tuple[CodeType, int]] = {}  # attributes and changing operators, with a place for each
        self.seen: set[Any] = set()
        self.place: tuple[CodeType, int] | None = None

    def decline(self, reason: str, place: tuple[CodeType, int] | None = None) -> Declined:
        code, offset = place or self.place or next(iter(self.uses.values()))
        return Declined(reason, code.co_filename, line_at(code, offset))

    def scan(
        self, code: CodeType, namespace: dict[str, Any], named_cells: dict[str, CellType], blocks: list[Block]
    ) -> None:
        first = count_variables(code) - len(code.co_freevars)
        cells = {slot: named_cells[name] for slot, name in enumerate(code.co_freevars, first) if name in named_cells}
        for block in blocks:
            for name, argument, offset in block.instructions:
                self.place = place = code, offset
                if name == "refuse" and argument in REFUSALS.values():
                    raise self.decline(argument)
                if name == "store_cell" and argument in cells:
                    raise self.decline("it assigns to a variable that it has captured")
                if name == "import_name" and (argument not in LIBRARIES or argument in ("io", "_io", "posix")):
                    raise self.decline(f"it imports {argument}")
                if name in ("attribute", "import_from"):
                    self.uses.setdefault(argument, place)
                elif name in ("in_place", "store_subscript", "delete_subscript", "subscript"):
                    use = f"{argument}=" if name == "in_place" else "[]" if name == "subscript" else "[]="
                    self.uses.setdefault(use, place)
                elif name == "constant" and isinstance(argument, CodeType):
                    self.scan(argument, namespace, named_cells, blocks_of(argument))
                elif name == "load_global":
                    self.check(namespace.get(argument, builtins.__dict__.get(argument)))
                elif name == "load_cell" and argument in cells:
                    self.check(_contents(cells[argument]))

    def check(self, value: Any) -> None:
        """For an object that unreached code may get hold of."""
        if type(value) in SCALAR_TYPES or value is None or id(value) in self.seen:
            return
        self.seen.add(id(value))
        self.suspects.append(value)
        if hasattr(type(value), "__next__"):
            raise self.decline("it may advance an iterator that it has captured")
        if not callable(value) or _is_harmless(value):
            return
        if isinstance(value, MethodType):
            self.check(value.__self__)
            self.check(value.__func__)
        elif isinstance(value, FunctionType):
            for default in value.__defaults__ or ():
                self.check(default)
            code = value.__code__
            cells = dict(zip(code.co_freevars, value.__closure__ or (), strict=True))
            self.scan(code, value.__globals__, cells, blocks_of(code))
        else:
            raise self.decline(f"it may call {calls.name_of(value)}, which has no kernel")

    def check_uses(self) -> None:
        done: set[tuple[int, str]] = set()
        while pairs := [(v, use) for v in self.suspects for use in self.uses if (id(v), use) not in done]:
            for value, use in pairs:
                if (id(value), use) not in done:
                    done.add((id(value), use))
                    self.check_use(value, use)

    def check_use(self, value: Any, use: str) -> None:
        self.place = self.uses[use]
        for kind, changes in CHANGES.items():
            if isinstance(value, kind):
                if use in changes:
                    raise self.decline(f"it may change a {kind.__name__} that it has captured")
                if use == "[]" and getattr(value, "default_factory", None):
                    raise self.decline("it may add to a defaultdict that it has captured")
                items: Any = value.values() if isinstance(value, dict) else value
                self.check(next(iter(items), None))  # the first stands for all
                return
        if use in getattr(type(value), "_constant_attributes", ()):
            self.check(getattr(value, use))
        elif use == "+=" and hasattr(type(value), "__iadd__"):
            raise self.decline(f"it may change the {type(value).__name__} that it has captured")
        elif isinstance(value, ModuleType):
            self.check(value.__dict__.get(use))
        elif not _is_harmless(value) and not _is_harmless(type(value)):
            member = getattr_static(value, use, None)
            self.check(member.fget if isinstance(member, property) else getattr(member, "__func__", member))


def _contents(cell: CellType) -> Any:
    try:
        return cell.cell_contents
    except ValueError:
        return None


def _is_harmless(value: Any) -> bool:
    if type(value) in (itemgetter, attrgetter):
        return True
    if isinstance(value, type) and (is_record_type(value) or calls.is_plain_exception(value) or value in SCALAR_TYPES):
        return True
    module, name = getattr(value, "__module__", None), getattr(value, "__name__", "")
    is_exception = isinstance(value, type) and issubclass(value, BaseException)
    if module == "builtins" and (name in HARMLESS_BUILTINS or is_exception):
        return True
    owner = getattr(value, "__objclass__", None) or type(getattr(value, "__self__", None))
    if owner in SCALAR_TYPES or calls.handler_for(value) is not None or calls.is_row_maker(value):
        return True
    if module is None:
        module = (value.__self__ if owner is type else owner).__module__
    return module.partition(".")[0] in HARMLESS_MODULES


def _was_inlined(run: Run, function: Any) -> bool:
    """If so, the part of it that was not reached is looked at anyway."""
    if type(function) is partial:
        return all(
            _was_inlined(run, part) or not callable(part) or _is_harmless(part)
            for part in (function.func, *function.args, *function.keywords.values())
        )
    if isinstance(type(function).__dict__.get("__call__"), FunctionType):
        function = type(function).__call__
    return getattr(function, "__code__", None) in run.inlined


def check_unreached(run: Run) -> None:
    screen = Screen(run)
    for code, namespace, cells, blocks in run.unreached:
        screen.scan(code, namespace, cells, blocks)
        if any(step.name.startswith("call") for block in blocks for step in block.instructions):
            # An argument or a local variable may hold any callable that was captured.
            for value in run.captured.objects:
                if callable(value) and not _was_inlined(run, value):
                    screen.check(value)
    screen.check_uses()
