"""The base of syntax and plan nodes. Unlike a dataclass it costs nothing to declare, which counts at start-up."""

from collections.abc import Callable
from typing import Any, ClassVar, Generic, Self, TypeVar, dataclass_transform

T = TypeVar("T")


class derived(Generic[T]):  # noqa: N801
    """A property that is computed once. Unlike `cached_property` before Python 3.12, it takes no lock."""

    def __init__(self, compute: Callable[[Any], T]) -> None:
        self._compute, self._name = compute, compute.__name__

    def __get__(self, record: Any, _: type | None = None) -> T:
        value = record.__dict__[self._name] = self._compute(record)
        return value


@dataclass_transform(eq_default=False)
class Record:
    """Its fields are its annotations, and are never assigned again. Records are equal only to themselves."""

    fields: ClassVar[tuple[str, ...]] = ()

    def __init_subclass__(cls) -> None:
        cls.fields = (*cls.fields, *cls.__annotations__)

    def __init__(self, *values: Any, **named: Any) -> None:
        self.__dict__.update(zip(self.fields, values), **named)  # noqa: B905  (a keyword doubles the cost)

    def but(self, **changes: Any) -> Self:
        other, known = object.__new__(type(self)), self.__dict__
        other.__dict__ = {name: known[name] for name in self.fields if name in known} | changes
        return other

    def __repr__(self) -> str:
        return f"{type(self).__name__}({', '.join(repr(getattr(self, name)) for name in self.fields)})"
