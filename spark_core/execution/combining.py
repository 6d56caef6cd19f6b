"""The combiner: folds each key's values into a state, by the fastest of three means that fits the rows so far."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import chain, groupby, islice
from operator import attrgetter
from typing import Any, NamedTuple

from spark_core._kernels.grouping import group_values
from spark_core._kernels.interpreting import fold_pairs
from spark_core.columnar import Arena, Batch, Shape, concat, pack, shape_of, struct_of, unify, widen, zip_batches
from spark_core.columnar.streams import Chunk, Stream, rows_of, slices_of, values_of
from spark_core.expressions.records import Records, records_like
from spark_core.settings import Settings
from spark_core.shuffle.keyed import read_all
from spark_core.storage import Segment

from .folds import Fold, ListPlan, StatePlan
from .keys import OBJECT_ENTRY_BYTES, KeyIndex
from .pipeline import Scope
from .transform import is_pair, map_column, pairs_of

# A Python value takes about this many times its packed size.
_OBJECT_OVERHEAD = 4
_SAMPLED_STATES = 16
_LONGEST_RECORD = 128
# Table sizes, in batches of keys, and the share of new keys past which combining is not worth it.
_CACHED_BATCHES, _LARGE_BATCHES, _FUTILE_SHARE = 2, 4, 0.6


class _InPlace:
    """States that are summed and picked in native columns."""

    def __init__(
        self, fold: Fold, plan: StatePlan, scope: Scope, expected: int, records: Records | None = None
    ) -> None:
        self._fold, self.plan, self._scope, self._records = fold, plan, scope, records
        self._keys, self._states = KeyIndex(scope, expected, is_long_lived=not expected), plan.new_states()

    def __len__(self) -> int:
        return len(self._states)

    @property
    def nbytes(self) -> int:
        return self._keys.nbytes + self._states.nbytes

    @property
    def is_array(self) -> bool:
        return self._keys.is_array

    def add(self, pairs: Batch) -> bool:
        """False, with nothing changed, if these rows need CPython."""
        values = pairs.field(1)
        if self._records:
            if (fixed := self._records.fix(values)) is None:
                return False
            values = fixed
        if values.shape is not self.plan.value_shape:
            values = widen(values, unify(self.plan.value_shape, values.shape))
            if values.shape is not self.plan.value_shape and not self._widen(values.shape):
                return False
        inputs = self.plan.inputs(values)
        if inputs is None:
            return False
        ids = self._keys.ids(pairs.field(0))
        return self._states.fold(ids, len(self._keys), *inputs)

    def _widen(self, value_shape: Shape) -> bool:
        plan = self._fold.state_plan(value_shape, self._scope.settings)
        if plan is None:
            return False
        states = plan.new_states()
        if unify(self._states.shape, states.shape) is not states.shape:
            return False
        known = widen(self._states.finish(), states.shape)
        if not states.fold(self._keys.ids(self._keys.keys()), len(known), known, known):
            return False
        self.plan, self._states = plan, states
        return True

    def finish(self) -> Iterator[Chunk]:
        states = self.plan.finish(self._states)
        pairs = zip_batches(
            [self._keys.keys().slice(0, len(self)), self._records.unfix(states) if self._records else states]
        )
        return slices_of(pairs, 2 * self._scope.batch_rows)


class _ByLists:
    """Gathers rows until they outweigh the states, so that passing over all states costs each row a constant."""

    def __init__(self, fold: Fold, plan: ListPlan, scope: Scope) -> None:
        self._fold, self._plan, self._scope = fold, plan, scope
        self._keys, self._states = KeyIndex(scope), pack([])
        self._waiting: list[Batch] = []
        self._waiting_bytes = 0

    def __len__(self) -> int:
        return len(self._states)

    @property
    def nbytes(self) -> int:
        return self._keys.nbytes + 2 * self._states.nbytes

    def add(self, pairs: Batch) -> bool:
        if not self._fold.plan(pairs.shape.children[1], self._scope.settings):
            return False
        self._waiting.append(pairs.copy(Arena(lasting=True)))
        self._waiting_bytes += pairs.nbytes
        if self._waiting_bytes >= self._states.nbytes:
            self._catch_up()
        return True

    def _catch_up(self) -> None:
        pairs, known = concat(self._waiting), len(self._states)
        self._waiting, self._waiting_bytes = [], 0
        ids = self._keys.ids(pairs.field(0))
        lists = group_values(pairs.field(1), ids, len(self._keys))
        inputs = (
            (self._plan.resume, zip_batches([self._states, lists.slice(0, known)])),
            (self._plan.start, lists.slice(known, len(lists))),
        )
        states = concat([map_column(transform, rows, self._scope) for transform, rows in inputs if len(rows)])
        self._states = states.copy(Arena(lasting=True))

    def finish(self) -> Iterator[Chunk]:
        if self._waiting:
            self._catch_up()
        return slices_of(zip_batches([self._keys.keys(), self._states]), 2 * self._scope.batch_rows)


class _InDict:
    """States that are Python values."""

    def __init__(self, fold: Fold, scope: Scope, states: Stream) -> None:
        scope.require_worker()
        self._fold, self._states = fold, dict(rows_of(states))
        self._rows = self._measured_at = self._size = 0

    def __len__(self) -> int:
        return len(self._states)

    @property
    def nbytes(self) -> int:
        if self._rows > 1.25 * self._measured_at:  # states may be large, so they are measured ever more rarely
            sample = list(islice(self._states.items(), 0, None, len(self) // _SAMPLED_STATES + 1))
            self._size = len(self) * (OBJECT_ENTRY_BYTES + _OBJECT_OVERHEAD * pack(sample).nbytes // len(sample))
            self._measured_at = self._rows
        return self._size

    def take(self, pairs: Iterator[Any], limit: int) -> int:
        taken = fold_pairs(self._states, pairs, self._fold.create, self._fold.merge, limit)
        self._rows += taken
        return taken

    def add(self, pairs: Batch) -> bool:
        return self.take(values_of(pairs), len(pairs)) > 0

    def finish(self) -> Iterator[Chunk]:
        yield iter(self._states.items())


class Combiner:
    """`expected` is a guess at the number of keys. `states` are pairs with distinct keys to go on from."""

    def __init__(self, fold: Fold, scope: Scope, expected: int = 0, states: Stream | None = None) -> None:
        self._fold, self._scope, self._expected = fold, scope, expected
        self._form: _InPlace | _ByLists | _InDict | None = None if states is None else _InDict(fold, scope, states)
        self._new_share = 0.0  # of the latest batch's rows, those with a new key

    def _start(self, values: Batch | None) -> None:
        fold, scope = self._fold, self._scope
        if values is None or fold.is_disturbed(scope):
            self._form = _InDict(fold, scope, ())
        elif plan := fold.state_plan(values.shape, scope.settings):
            self._form = _InPlace(fold, plan, scope, self._expected)
        elif (records := None if fold.create else records_like(values, _LONGEST_RECORD)) and (
            plan := fold.state_plan(records.shape, scope.settings)
        ):
            self._form = _InPlace(fold, plan, scope, self._expected, records)
        elif isinstance(by_lists := fold.plan(values.shape, scope.settings), ListPlan):
            self._form = _ByLists(fold, by_lists, scope)
        else:
            self._form = _InDict(fold, scope, ())

    def add(self, stream: Stream) -> None:
        for _ in self.add_until_full(stream, may_stop=False):
            pass

    def add_until_full(self, stream: Stream, may_stop: bool = True) -> Iterator[Chunk]:
        """Folds pairs in, and yields those that are left when combining no longer pays or fits."""
        chunks = iter(stream)
        for chunk in chunks:
            rows = chunk if isinstance(chunk, Batch) else self._looked_at(chunk)
            if isinstance(self._form, _InDict):
                rows = values_of(rows)
                while self._form.take(rows, self._scope.batch_rows):
                    if may_stop and self._is_full():
                        yield from chain((rows,), chunks)
                        return
                continue
            batches = pairs_of((rows,), self._scope)
            for batch in batches:
                self._add_batch(batch)
                if may_stop and self._is_full():
                    yield from chain(batches, chunks)
                    return

    def _looked_at(self, rows: Iterator[Any]) -> Iterator[Any]:
        """Rows from CPython are packed only if the first of them could be folded natively."""
        for first in rows if self._form is None else ():
            shape = shape_of([first])
            self._start(pack([first[1]]) if is_pair(shape) and not shape.has_objects else None)
            return chain((first,), rows)
        return rows

    def _add_batch(self, pairs: Batch) -> None:
        if self._form is None:
            self._start(pairs.field(1))
        assert self._form is not None
        known = len(self._form)
        if not self._form.add(pairs):
            self._form = _InDict(self._fold, self._scope, self.finish())
            self._form.add(pairs)
        if isinstance(self._form, _InPlace) and len(self._form) < self._scope.batch_rows:
            self._scope.require_room(self._form.nbytes, "The list of one key's values")
        self._new_share = (len(self._form) - known) / len(pairs)

    def _is_full(self) -> bool:
        assert self._form is not None
        if isinstance(self._form, _InPlace) and self.may_pass_values and not self._form.is_array:
            # The further the table has left the cache, the fewer new keys it takes for partitioning to be faster.
            batches = len(self._form) / self._scope.batch_rows
            if batches > _CACHED_BATCHES and self._new_share > _FUTILE_SHARE * min(1, _LARGE_BATCHES / batches):
                return True
        return self._form.nbytes > self._scope.budget.held_bytes

    @property
    def may_pass_values(self) -> bool:
        """Whether values that were left over may be shuffled as states of their own."""
        return isinstance(self._form, _InPlace) and self._form.plan.reduction.is_associative

    def finish(self) -> Iterator[Chunk]:
        """The pairs of key and state, in first-seen order."""
        form, self._form = self._form, None
        if form is not None:
            yield from form.finish()


class Origin(NamedTuple):
    """The tag of a shuffled segment: which input and map task it is from, and whether that task gave up combining."""

    side: int
    task: int
    is_raw: bool


class Combine:
    """The reduce side of `combineByKey`. `first` folds values into states, and `second` merges states."""

    def __init__(self, first: Fold) -> None:
        self.first, self.second = first, first.of_states()
        self.forms = (first.forms, self.second.forms)

    def functions(self) -> tuple[Any, ...]:
        return self.first.functions()

    def shape(self, sides: list[Shape], settings: Settings) -> Shape | None:
        key, state = sides[0].children
        plan = self.second.plan(state, settings)
        return plan and struct_of((key, plan.state_shape))

    def reduce(self, piece: list[Segment], scope: Scope, is_whole: bool) -> Stream:
        total = Combiner(self.second, scope, min(sum(segment.rows for segment in piece) // 4, scope.batch_rows) + 1)
        for _, group in groupby(piece, attrgetter("tag.task")):
            segments = list(group)
            states = read_all([segment for segment in segments if not segment.tag.is_raw], scope)
            if raw := [segment for segment in segments if segment.tag.is_raw]:
                # The map task ran out of room and left the rest of its fold to us, so the calls keep their order.
                own = Combiner(self.first, scope, states=states)
                own.add(read_all(raw, scope))
                total.add(own.finish())
            else:
                total.add(states)
        return total.finish()
