"""The combiner: folds each key's values into a state, natively where the fold has a plan and in a dict where not."""

from collections.abc import Iterator
from itertools import chain, groupby, islice
from operator import attrgetter
from typing import Any, NamedTuple

from spark_core._kernels.interpreting import fold_pairs
from spark_core._kernels.states import States
from spark_core.columnar import Batch, Shape, pack, shape_of, struct_of, unify, unpack, widen, zip_batches
from spark_core.columnar.streams import Chunk, Stream, rows_of, slices_of, values_of
from spark_core.settings import Settings
from spark_core.shuffle.keyed import read_all
from spark_core.storage import Segment

from .folds import Fold, FoldPlan
from .keys import OBJECT_ENTRY_BYTES, KeyIndex
from .pipeline import Scope
from .transform import is_pair, pairs_of

# A Python value takes about this many times its packed size.
_OBJECT_OVERHEAD = 4
_SAMPLED_STATES = 16


class Combiner:
    def __init__(self, fold: Fold, scope: Scope, expected: int = 0) -> None:
        self._fold, self._scope = fold, scope
        self._keys = KeyIndex(scope, expected)
        self._states: States | None = None
        self._plan: FoldPlan | None = None
        self._objects: dict[Any, Any] | None = None
        self._rows = self._measured_at = 0

    def __len__(self) -> int:
        return len(self._objects if self._objects is not None else self._states or ())

    def add(self, stream: Stream) -> None:
        for _ in self.add_until_full(stream, may_stop=False):
            pass

    def add_until_full(self, stream: Stream, may_stop: bool = True) -> Iterator[Chunk]:
        """Folds pairs in, and yields those that are left when combining no longer pays or fits."""
        chunks = iter(stream)
        for chunk in chunks:
            if not isinstance(chunk, Batch):
                chunk = self._choose_form(chunk)  # noqa: PLW2901
            if self._objects is None:
                batches = pairs_of((chunk,), self._scope)
                for batch in batches:
                    self._add_batch(batch)
                    if may_stop and self._is_full():
                        yield from chain(batches, chunks)
                        return
                continue
            rows = values_of(chunk)
            while taken := fold_pairs(self._objects, rows, self._fold.create, self._fold.merge, self._scope.batch_rows):
                self._rows += taken
                if may_stop and self._is_full():
                    yield from chain((rows,), chunks)
                    return

    def _choose_form(self, rows: Iterator[Any]) -> Iterator[Any]:
        """Rows from CPython are packed only if the first of them could be folded natively."""
        for first in rows if self._objects is None and self._states is None else ():
            shape = shape_of([first])
            if shape.has_objects or not is_pair(shape) or not self._fold.plan(shape.children[1], self._scope.settings):
                self._use_objects()
            return chain((first,), rows)
        return rows

    def _add_batch(self, pairs: Batch) -> None:
        self._rows += len(pairs)
        if self._objects is None and not self._fold_natively(pairs.field(0), pairs.field(1)):
            self._use_objects()
        elif self._objects is None:
            return
        assert self._objects is not None
        fold_pairs(self._objects, values_of(pairs), self._fold.create, self._fold.merge, len(pairs))

    def _fold_natively(self, keys: Batch, values: Batch) -> bool:
        plan, states = self._plan, self._states
        if plan is None or values.shape is not plan.value_shape:
            values = values if plan is None else widen(values, unify(plan.value_shape, values.shape))
            plan = self._fold.plan(values.shape, self._scope.settings)
        if plan is None or (states is not None and unify(states.shape, plan.state_shape) is not plan.state_shape):
            return False
        inputs = plan.inputs(values)
        if inputs is None:
            return False
        if states is None or plan is not self._plan:
            known, states = states, plan.new_states()
            if known:
                old = widen(known.finish(), plan.state_shape)
                if not states.fold(self._keys.ids(self._keys.keys()), len(old), old, old):
                    return False
            self._plan, self._states = plan, states
        ids = self._keys.ids(keys)
        return states.fold(ids, len(self._keys), *inputs)

    def _use_objects(self) -> None:
        self._scope.require_worker()
        self._objects = dict(rows_of(self.finish()))
        self._keys, self._states = KeyIndex(self._scope), None

    def resume(self, states: Stream) -> None:
        """Starts from these states, which have distinct keys, and goes on in CPython."""
        self._use_objects()
        assert self._objects is not None
        self._objects.update(rows_of(states))

    def _is_full(self) -> bool:
        limit = self._scope.budget.held_bytes
        if self._objects is None:
            assert self._plan is not None and self._states is not None
            # Once the table has left the cache and most keys are new, partitioning first is faster.
            is_futile = len(self) > 2 * self._scope.batch_rows and len(self) > 0.7 * self._rows
            return (is_futile and self.passes_values) or self._keys.nbytes + self._states.nbytes > limit
        if self._rows < 1.25 * self._measured_at:  # states may be large, so they are measured ever more rarely
            return False
        self._measured_at = self._rows
        sample = list(islice(self._objects.items(), 0, None, len(self) // _SAMPLED_STATES + 1))
        return len(self) * (OBJECT_ENTRY_BYTES + _OBJECT_OVERHEAD * pack(sample).nbytes // len(sample)) > 2 * limit

    @property
    def passes_values(self) -> bool:
        """Whether values that were left over may be shuffled as if they were states."""
        return self._objects is None and self._plan is not None and self._plan.reduction.is_associative

    def finish(self) -> Iterator[Chunk]:
        """The pairs of key and state, in first-seen order."""
        if self._objects is not None:
            yield iter(self._objects.items())
        elif self._states:
            pairs = zip_batches([self._keys.keys().slice(0, len(self._states)), self._states.finish()])
            yield from slices_of(pairs, 2 * self._scope.batch_rows)

    def states(self) -> list[Any]:
        if self._objects is not None:
            return list(self._objects.values())
        return unpack(self._states.finish()) if self._states else []


class Origin(NamedTuple):
    """The tag of a shuffled segment: which input and map task it is from, and whether that task gave up combining."""

    side: int
    task: int
    is_raw: bool


class Combine:
    """The reduce side of `combineByKey`. `first` folds values into states, and `second` merges states."""

    def __init__(self, first: Fold, second: Fold) -> None:
        self.first, self.second = first, second
        self.forms = (first.forms, second.forms)

    def functions(self) -> tuple[Any, ...]:
        return (*self.first.functions(), *self.second.functions())

    def shape(self, sides: list[Shape], settings: Settings) -> Shape | None:
        key, state = sides[0].children
        plan = self.second.plan(state, settings)
        return plan and struct_of((key, plan.state_shape))

    def reduce(self, piece: list[Segment], scope: Scope, is_whole: bool) -> Stream:
        total = Combiner(self.second, scope, min(sum(segment.rows for segment in piece) // 4, scope.batch_rows))
        if not any(segment.tag.is_raw for segment in piece):
            total.add(read_all(piece, scope))
            return total.finish()
        # A map task that ran out of room left the rest of its fold to us, so that the order of the calls is the same.
        for _, group in groupby(piece, attrgetter("tag.task")):
            segments = list(group)
            states = read_all([segment for segment in segments if not segment.tag.is_raw], scope)
            own = Combiner(self.first, scope)
            own.resume(states)
            own.add(read_all([segment for segment in segments if segment.tag.is_raw], scope))
            total.add(own.finish())
        return total.finish()
