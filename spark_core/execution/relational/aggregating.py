"""SQL's aggregates, as a fold for the one combiner."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, pairwise
from operator import ge
from typing import Any, NamedTuple, cast

from spark_core._kernels.grouping import concat_indices, group_values, repeat_as_list
from spark_core._kernels.numbers import progression
from spark_core._kernels.states import States
from spark_core.columnar import Arena, Batch, Indices, Shape, concat, zeros, zip_batches
from spark_core.columnar.streams import filled, in_parts, slices_of
from spark_core.expressions import compile_value
from spark_core.expressions.tree import Expression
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
    """Lists, end to end. One may be `thinned` at any time, as a set loses its repeats, to take bounded memory."""

    thinned: Expression | None = None


State = Merged | Picked | Joined


_FEWEST_THINNED = 1 << 16  # items


class _Lists:
    """Items are noted with their group, and sorted by it at the end."""

    def __init__(self, shape: Shape, thinned: Expression | None) -> None:
        self._thinning = thinned and compile_value(thinned, shape)
        self._restart(zeros(shape, 0))

    def _restart(self, lists: Batch) -> None:
        self.arena = Arena(lasting=True)
        self._items, self._ids = [lists.items().copy(self.arena)], [lists.item_parents()]
        self._room = len(self._items[0]) + len(lists) + _FEWEST_THINNED

    def add(self, lists: Batch, ids: Indices, count: int) -> None:
        self._items.append(lists.items().copy(self.arena))
        self._ids.append(Indices.zeros(len(self._items[-1])) if count == 1 else ids.take(lists.item_parents()))
        self._room -= len(self._items[-1])
        if self._thinning and self._room < 0:
            self._restart(self.finish(count))

    def finish(self, count: int) -> Batch:
        items = concat(self._items)
        lists = repeat_as_list(items, 1) if count == 1 else group_values(items, concat_indices(self._ids), count)
        return self._thinning.run(lists)[0] if self._thinning else lists


class _StatesWithLists:
    """States of (others, lists)."""

    def __init__(self, others: States, shape: Shape, joined: Sequence[Joined]) -> None:
        self._others, self.shape = others, shape
        lists = zip(shape.children[1].children, joined, strict=True)
        self._lists = [_Lists(own, state.thinned) for own, state in lists]

    def __len__(self) -> int:
        return len(self._others)

    @property
    def nbytes(self) -> int:
        return self._others.nbytes + sum(3 * own.arena.size for own in self._lists)

    def fold(self, ids: Indices, count: int, _firsts: Batch, terms: Batch) -> bool:
        for position, own in enumerate(self._lists):
            own.add(terms.field(1).field(position), ids, count)
        others = terms.field(0)
        return self._others.fold(ids, count, others, others)

    def finish(self) -> Batch:
        lists = [own.finish(len(self)) for own in self._lists]
        return zip_batches([self._others.finish(), zip_batches(lists)])


class _Plan(StatePlan):
    states: Sequence[State]

    def new_states(self) -> States:
        shape, lists = self.value_shape.children
        merges, picks = [], []
        joined = [state for state in self.states if isinstance(state, Joined)]
        plain = [state for state in self.states if not isinstance(state, Joined)]
        for state, first, own in zip(plain, shape.offsets, shape.children, strict=True):
            if isinstance(state, Merged):
                merges.append((state.how, first, own.width))
            else:
                picks.append(
                    (range(first, first + own.width), range(first + 1, first + 1 + state.compared), state.wins_on)
                )
        states = States(shape if lists.width else self.value_shape, (), picks, merges, optional=True)
        return cast("States", _StatesWithLists(states, self.value_shape, joined)) if lists.width else states


class Aggregation(Fold):
    """Its values are (a struct with a field for each merged or picked state, a struct of the joined lists)."""

    def __init__(self, states: Sequence[State], shape: Shape) -> None:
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


class ExpandKeys(Step):
    """Gives the states of each grouping set: the keys outside it are None, and the last is its number.

    A set within the one before it, as in a rollup, is made from that one's fewer states.
    """

    def __init__(self, sets: tuple[tuple[bool, ...], ...], fold: Aggregation, shape: Shape) -> None:
        self._sets, self._fold, self.output = sets, fold, shape
        self._narrows = [False, *[all(map(ge, wider[:-1], own)) for wider, own in pairwise(sets)], False]

    def run(self, batches: Iterable[Batch], scope: Scope, partition: int) -> Iterator[Batch]:
        is_cascade = any(self._narrows)
        for given in (
            in_parts(batches, scope.budget.held_bytes // 4) if is_cascade else filled(batches, scope.batch_rows)
        ):
            parts = [given]
            for number, members in enumerate(self._sets):
                scope.check()
                parts = [_in_set(own, members, number) for own in (parts if self._narrows[number] else [given])]
                parts = [some for own in parts for some in slices_of(own, scope.batch_rows)]
                if self._narrows[number + 1] and not all(members[:-1]):
                    parts = list(Precombine(self._fold, self.output).run(parts, scope, partition))
                yield from parts


def _in_set(pairs: Batch, members: tuple[bool, ...], number: int) -> Batch:
    keys = map(pairs.field(0).field, range(len(members) - 1))
    own = [key if is_in else zeros(key.shape, len(pairs)) for key, is_in in zip(keys, members, strict=False)]
    return zip_batches([zip_batches([*own, progression(number, 0, len(pairs))]), pairs.field(1)])
