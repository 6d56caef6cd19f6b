"""SQL's aggregates, as a fold for the one combiner."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from typing import Any, NamedTuple, cast

from spark_core._kernels.grouping import concat_indices, group_values
from spark_core._kernels.states import States
from spark_core.columnar import Arena, Batch, Indices, Shape, concat, zeros, zip_batches
from spark_core.lambdas.reducers import Reduction
from spark_core.settings import Settings

from ..combining import Combiner
from ..folds import Fold, StatePlan
from ..pipeline import Scope
from .steps import Step


class Merged(NamedTuple):
    how: int


class Picked(NamedTuple):
    """Of optional values: how many of their columns are compared, and the outcomes on which a later one wins."""

    compared: int
    wins_on: int


class Joined(NamedTuple):
    """Lists, end to end."""


State = Merged | Picked | Joined


class _StatesWithLists:
    """States of (others, lists). The lists' items are noted with their group, and sorted by it at the end."""

    def __init__(self, others: States, shape: Shape) -> None:
        self._others, self.shape, self._arena = others, shape, Arena(lasting=True)
        lists = shape.children[1].children
        self._items = [[zeros(own.children[0], 0)] for own in lists]
        self._ids: list[list[Indices]] = [[] for _ in lists]

    def __len__(self) -> int:
        return len(self._others)

    @property
    def nbytes(self) -> int:
        return self._others.nbytes + 3 * self._arena.size

    def fold(self, ids: Indices, count: int, _firsts: Batch, terms: Batch) -> bool:
        for position, (items, owners) in enumerate(zip(self._items, self._ids, strict=True)):
            lists = terms.field(1).field(position)
            items.append(lists.items().copy(self._arena))
            owners.append(ids.take(lists.item_parents()))
        others = terms.field(0)
        return self._others.fold(ids, count, others, others)

    def finish(self) -> Batch:
        lists = [
            group_values(concat(items), concat_indices(ids), len(self))
            for items, ids in zip(self._items, self._ids, strict=True)
        ]
        return zip_batches([self._others.finish(), zip_batches(lists)])


class _Plan(StatePlan):
    states: Sequence[Merged | Picked]

    def new_states(self) -> States:
        shape, lists = self.value_shape.children
        merges, picks = [], []
        for state, first, own in zip(self.states, shape.offsets, shape.children, strict=True):
            if isinstance(state, Merged):
                merges.append((state.how, first, own.width))
            else:
                picks.append(
                    (range(first, first + own.width), range(first + 1, first + 1 + state.compared), state.wins_on)
                )
        states = States(shape if lists.width else self.value_shape, (), picks, merges, optional=True)
        return cast("States", _StatesWithLists(states, self.value_shape)) if lists.width else states


class Aggregation(Fold):
    """Its values are (a struct with a field for each of `states`, a struct of lists that are joined)."""

    def __init__(self, states: Sequence[Merged | Picked], shape: Shape) -> None:
        super().__init__("aggregate", cast("Any", None))
        self._states, self._shape = states, shape

    def of_states(self) -> Fold:
        return self

    def is_disturbed(self, scope: Scope) -> bool:
        return False

    def state_plan(self, shape: Shape, settings: Settings) -> StatePlan:
        plan = _Plan(self._shape, Reduction(self._shape, (), (), is_commutative=False))
        plan.states = self._states
        return plan


class Precombine(Step):
    """Combines pairs for as long as that pays and fits, and passes the rest on."""

    def __init__(self, fold: Aggregation, shape: Shape) -> None:
        self._fold, self.output = fold, shape

    def run(self, batches: Iterable[Batch], scope: Scope, partition: int) -> Iterator[Batch]:
        combiner = Combiner(self._fold, scope)
        rest = combiner.add_until_full(batches)
        first = next(rest, None)
        yield from cast("Iterator[Batch]", chain(combiner.finish(), () if first is None else (first,), rest))


class FoldAll(Precombine):
    """For pairs that have one key."""

    is_row_wise = False

    def run(self, batches: Iterable[Batch], scope: Scope, partition: int) -> Iterator[Batch]:
        combiner = Combiner(self._fold, scope)
        combiner.add(batches)
        yield from cast("Iterator[Batch]", combiner.finish())
