"""Which parts of its argument a function reads, on any path through it and whatever the argument's shape."""

from __future__ import annotations

import builtins
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from operator import itemgetter
from types import CodeType, FunctionType, ModuleType
from typing import Any, NamedTuple

from .bytecode import Instruction, blocks_of
from .declined import Declined


class Attribute(NamedTuple):
    name: str


# The way from the argument to a part that is used whole. UNPACKED ends the path of a part whose length is used.
Path = tuple[int | str | Attribute | None, ...]
UNPACKED = None
WHOLE: frozenset[Path] = frozenset({()})

SUMMARIES = ("sum", "len", "min", "max")
_SEES_VARIABLES = {"locals", "vars", "eval", "exec", "_getframe"}
_LONGEST_PATH = 8


class _Use(NamedTuple):
    path: Path
    before: Sequence[Instruction]
    after: Sequence[Instruction]


def _follow(path: Path, steps: Sequence[Instruction]) -> tuple[Path, Sequence[Instruction]]:
    while len(steps) > 1:
        (name, argument, _), following = steps[0], steps[1].name
        if name == "constant" and following == "subscript" and type(argument) in (int, str):
            path, steps = (*path, argument), steps[2:]
        elif name == "attribute":
            path, steps = (*path, Attribute(argument)), steps[1:]
        else:
            break
    return path, steps


def _assignments(path: Path, steps: Iterator[Instruction]) -> Iterator[tuple[int | None, Path]]:
    """The variables that the next instructions store the value in, with None for parts that go elsewhere."""
    name, argument, _ = next(steps, ("", 0, 0))
    if name == "unpack":
        yield None, (*path, UNPACKED)
        for position in range(argument):
            for variable, part in _assignments((*path, position), steps):
                if variable is None and part[-1] is not UNPACKED:
                    yield None, path
                    return
                yield variable, part
    elif name != "pop":
        yield (argument if name == "store" else None), path


def _uses(function: Any) -> list[_Use]:
    if type(function) is not FunctionType or not function.__code__.co_argcount:
        raise Declined("it is not a plain function")
    if _SEES_VARIABLES.intersection(function.__code__.co_names):
        raise Declined("it can see its own variables")
    blocks = [[step for step in block.instructions if step.name != "null"] for block in blocks_of(function.__code__)]
    uses: list[_Use] = []
    waiting: list[tuple[int, Path]] = [(0, ())]
    while waiting:
        variable, start = waiting.pop()
        for steps in blocks:
            for position, step in enumerate(steps):
                if step.name == "refuse" and "syntax" in step.argument:
                    raise Declined(step.argument)
                if step.name not in ("load", "save", "make_cell") or step.argument != variable:
                    continue
                path, after = _follow(start, steps[position + 1 :]) if step.name == "load" else (start, [])
                for target, part in _assignments(path, iter(after)):
                    if target is None or len(part) > _LONGEST_PATH or len(uses) + len(waiting) > 1000 or part == start:
                        uses.append(_Use(part, steps[:position], after if part == path else ()))
                    else:
                        waiting.append((target, part))
    return uses


def paths_read(function: Any) -> frozenset[Path]:
    if type(function) is itemgetter:
        keys = function.__reduce__()[1]
        return frozenset((key,) for key in keys) if all(type(key) in (int, str) for key in keys) else WHOLE
    try:
        return frozenset(use.path for use in _uses(function))
    except Declined:
        return WHOLE


def _wrappers(use: _Use) -> list[str]:
    """The global functions that are called on the value alone, from the inside out."""
    names = []
    for callee, call in zip(reversed(use.before), use.after, strict=False):
        if callee.name != "load_global" or (call.name, call.argument) != ("call", (1, ())):
            break
        names.append(callee.argument)
    return names


def on_summaries(function: Any, group: Path) -> tuple[Callable[[Any], Any], set[str]] | None:
    """If a function reads the group at this path only through `SUMMARIES`: which of them it needs, and the function
    that gives the same result when a tuple of those four stands in the group's place.
    """
    for position, name in enumerate(SUMMARIES):
        if function is getattr(builtins, name) and not group:
            return itemgetter(position), {name}
    try:
        uses = _uses(function)
    except Declined:
        return None
    called: Counter[str] = Counter()
    for use in uses:
        if group and (use.path[:1] == (0,) or use.path == (UNPACKED,)):
            continue
        names = _wrappers(use)
        names = names[: 1 + (names[:1] == ["list"])]
        if use.path != group or not names or names[-1] not in SUMMARIES:
            return None
        called.update(names)
    code = function.__code__
    loaded = Counter(
        step.argument for block in blocks_of(code) for step in block.instructions if step.name == "load_global"
    )
    has_inner_code = any(isinstance(constant, CodeType) for constant in code.co_consts)
    if has_inner_code or any(loaded[name] != count or name in function.__globals__ for name, count in called.items()):
        return None
    stand_ins = {name: itemgetter(SUMMARIES.index(name)) if name in SUMMARIES else _same for name in called}
    changed = FunctionType(code, function.__globals__ | stand_ins, None, function.__defaults__, function.__closure__)
    changed.__kwdefaults__, changed.__module__ = function.__kwdefaults__, "__main__"  # so it is pickled by value
    return changed, set(called) - {"list"}


def _same(summary: Any) -> Any:
    return summary


def only_calls(function: Any, target: Any) -> bool:
    """Whether a function is `target`, or just returns what that makes of its argument and some constants."""
    if type(function) is not FunctionType or function.__code__.co_argcount != 1:
        return function is target
    try:
        steps = [step for block in blocks_of(function.__code__) for step in block.instructions if step.name != "null"]
    except Declined:
        return False
    first, *others = [step for step in steps if step.name != "constant"]
    callee = function.__globals__.get(first.argument) if first.name == "load_global" else None
    if type(callee) is ModuleType and others[0].name == "attribute":
        callee = vars(callee).get(others.pop(0).argument)
    rest = [step.name.removesuffix("_with_names") for step in others]
    return callee is target and rest == ["load", "call", "leave"] and others[0].argument == 0
