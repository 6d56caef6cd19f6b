"""Values that a library works out only as far as they are read: a match, a part of a JSON document."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING

from spark_core.columnar import Shape, struct_of
from spark_core.expressions.tree import Expression

from .values import Opaque, Ref, Symbol, Value

if TYPE_CHECKING:
    from .run import Run


class Deferred:
    """The container of list items that only their library can read. No such column leaves the compiler."""


def deferred_shape(run: Run, fields: tuple[Shape, ...], read: Callable[[Expression], Symbol]) -> Shape:
    """The shape of items whose symbol `read` gives."""
    shape = struct_of(fields, Deferred, (str(len(run.cache)),))
    run.cache[shape] = read
    return shape


def has_deferred(shape: Shape) -> bool:
    return shape.container is Deferred or any(map(has_deferred, shape.children))


class Undecided(Value):
    """A bool that is not known until later, so both arms of an `if` on it are run, for all rows."""

    python_type = Opaque
    is_negated = False

    def take_both(self, if_true: Callable[[], None], if_false: Callable[[], None]) -> None:
        raise NotImplementedError


class Unprepared(Exception):
    """Has the outermost loop that `ref` outlives compiled again, between calls of `start` and `finish`."""

    def __init__(self, ref: Ref, start: Callable[[], None], finish: Callable[[], None]) -> None:
        self.ref, self.start, self.finish = ref, start, finish


class OpenDict(Value):
    """The contents of a dict whose keys differ between rows."""

    python_type: type = dict

    def look_up(self, key: Symbol, otherwise: Callable[[], Symbol]) -> Symbol:
        raise NotImplementedError

    def contains(self, key: Symbol) -> Symbol:
        raise NotImplementedError

    def is_filled(self) -> Symbol:
        raise NotImplementedError

    def view(self, name: str) -> Expression:
        """A column of lists of its "keys", "values" or "items"."""
        raise NotImplementedError

    def assigned(self, key: Symbol, value: Symbol) -> Symbol:
        raise NotImplementedError

    def fields(self) -> dict[str, Symbol]:
        """The keys that most rows have. Other rows fail."""
        raise NotImplementedError
