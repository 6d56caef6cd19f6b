"""Values that tasks add to and the driver reads."""

from __future__ import annotations

from itertools import count
from typing import Any, Generic, Self, TypeVar
from weakref import WeakValueDictionary

from spark_core.errors import PySparkRuntimeError
from spark_core.execution.pipeline import Running

__all__ = ["Accumulator", "AccumulatorParam"]

T = TypeVar("T")


class AccumulatorParam(Generic[T]):
    """Subclass this to accumulate a type of your own."""

    def zero(self, value: T) -> T:
        """The state that each task starts from, given the accumulator's own value."""
        raise NotImplementedError

    def addInPlace(self, value1: T, value2: T) -> T:
        """The sum of the two. It may change the first."""
        raise NotImplementedError


class AddingAccumulatorParam(AccumulatorParam[Any]):
    """Adds with `+=`."""

    def __init__(self, zero_value: Any) -> None:
        self.zero_value = zero_value

    def zero(self, value: Any) -> Any:
        return self.zero_value

    def addInPlace(self, value1: Any, value2: Any) -> Any:
        value1 += value2
        return value1


class Accumulator(Generic[T]):
    """A task's additions count when it succeeds, so a retried task counts once."""

    def __init__(self, aid: int, value: T, accum_param: AccumulatorParam[T], is_copy: bool = False) -> None:
        self.aid, self._value, self.accum_param, self._is_copy = aid, value, accum_param, is_copy

    def __reduce__(self) -> tuple[Any, ...]:
        return Accumulator, (self.aid, self.accum_param.zero(self._value), self.accum_param, True)

    def _check_on_driver(self) -> None:
        if self._is_copy:
            raise PySparkRuntimeError(
                "A task can only add to an accumulator; its value is the driver's.", "VALUE_NOT_ACCESSIBLE"
            )

    @property
    def value(self) -> T:
        self._check_on_driver()
        return self._value

    @value.setter
    def value(self, value: T) -> None:
        self._check_on_driver()
        self._value = value

    def add(self, term: T) -> None:
        if Running.scope is None:
            self._value = self.accum_param.addInPlace(self._value, term)
            return
        totals = Running.scope.accumulated
        total = totals[self.aid] if self.aid in totals else self.accum_param.zero(self._value)
        totals[self.aid] = self.accum_param.addInPlace(total, term)

    def __iadd__(self, term: T) -> Self:
        self.add(term)
        return self

    def __str__(self) -> str:
        return str(self._value)

    def __repr__(self) -> str:
        return f"Accumulator<id={self.aid}, value={self._value}>"


_ids = count()
_originals: WeakValueDictionary[int, Accumulator[Any]] = WeakValueDictionary()


def new_accumulator(value: Any, param: AccumulatorParam[Any] | None) -> Accumulator[Any]:
    if param is None:
        kind = next((kind for kind in (int, float, complex) if isinstance(value, kind)), None)
        if kind is None:
            raise TypeError(f"An accumulator of {type(value).__name__} needs an AccumulatorParam.")
        param = AddingAccumulatorParam(kind())
    accumulator = Accumulator(next(_ids), value, param)
    _originals[accumulator.aid] = accumulator
    return accumulator


def merge_updates(updates: dict[int, Any]) -> None:
    for aid, total in updates.items():
        if (accumulator := _originals.get(aid)) is not None:
            accumulator.add(total)
