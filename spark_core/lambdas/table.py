"""The callables, methods, attributes and operators that compile. The modules of `library` fill the tables.

A handler takes the `Run` and a symbol for each argument, and returns a symbol. It is called once for each combination
of the arguments' types, with the contents of lists, dicts and sets, unless it is `raw`. Where all arguments are
constants the real function is called in its place, unless it is `raw` or not to `fold`.
"""

from collections.abc import Callable
from functools import cache
from importlib import import_module
from typing import Any, NamedTuple, TypeVar

from .values import Symbol

F = TypeVar("F", bound=Callable[..., Symbol])

# The library module for each module's callables and types, loaded on first use.
LIBRARIES = {"math": "maths", "operator": "functional", "_operator": "functional", "functools": "functional",
             "_functools": "functional", "itertools": "iteration", "string": "text",
             "collections": "counters", "heapq": "counters",
             "re": "regexes", "json": "documents", "datetime": "dates", "statistics": "averages",
             "csv": "delimited", "_csv": "delimited", "io": "delimited", "_io": "delimited",
             "urllib.parse": "locations", "posix": "locations", "time": "clocks", "_bisect": "counters"}  # fmt: skip


class Handler(NamedTuple):
    function: Callable[..., Symbol]
    raw: bool
    fold: bool


CALLABLES: dict[Any, Handler] = {}
METHODS: dict[tuple[type, str], Handler] = {}
ATTRIBUTES: dict[tuple[type, str], Handler] = {}
OPERATIONS: dict[tuple[str, type, type], Handler] = {}


@cache
def load_library(module: str | None) -> None:
    name = LIBRARIES.get(module or "") or LIBRARIES.get((module or "").partition(".")[0])
    if name:
        import_module(f"{__package__}.library.{name}")


def _register(table: dict[Any, Handler], keys: list[Any], raw: bool = False, fold: bool = True) -> Callable[[F], F]:
    def register(function: F) -> F:
        table.update(dict.fromkeys(keys, Handler(function, raw, fold and not raw)))
        return function

    return register


def _each(kinds: type | tuple[type, ...]) -> tuple[type, ...]:
    return kinds if isinstance(kinds, tuple) else (kinds,)


def compiles(*callables: Any, raw: bool = False, fold: bool = True) -> Callable[[F], F]:
    return _register(CALLABLES, list(callables), raw, fold)


def method(kinds: type | tuple[type, ...], *names: str, raw: bool = False, fold: bool = True) -> Callable[[F], F]:
    """Also for `__bool__`, `__len__`, `__getitem__`, `__contains__`, `__iter__`, `__str__`, `__format__` and so on."""
    return _register(METHODS, [(kind, name) for kind in _each(kinds) for name in names], raw, fold)


def attribute(kinds: type | tuple[type, ...], *names: str) -> Callable[[F], F]:
    return _register(ATTRIBUTES, [(kind, name) for kind in _each(kinds) for name in names])


def operation(operators: str, left: type | tuple[type, ...], right: type | tuple[type, ...]) -> Callable[[F], F]:
    """For operators and comparisons, given as "+ -". The handler gets the operator first. `object` is any type."""
    return _register(
        OPERATIONS, [(sign, a, b) for sign in operators.split() for a in _each(left) for b in _each(right)]
    )
