"""Sinks that give the driver a value for each partition."""

import heapq
from collections.abc import Callable
from itertools import chain, islice
from sys import getsizeof
from typing import Any

from spark_core._kernels.interpreting import count_rows, fold_rows
from spark_core._kernels.numbers import add_moments, sum_numbers
from spark_core._kernels.sorting import rows_beyond, sort_order, sorts_natively
from spark_core.columnar import Arena, Batch, Kind, Shape, pack, scalar, shape_of, unpack, zeros, zip_batches
from spark_core.columnar.streams import Stream, batches_of, rows_of, values_of
from spark_core.settings import Settings
from spark_core.statcounter import StatCounter

from .combining import Combiner
from .folds import Fold
from .pipeline import Output, Scope, Sink
from .transform import RowStep, Transform, pair_shape

_NUMBERS = (scalar(Kind.INT), scalar(Kind.FLOAT))
# A batch smaller than this is left to CPython, whose `sum` of floats rounds in its own way.
_FEW_ROWS = 2048
_ROWS_BETWEEN_CHECKS = 1024
RESULT = "What `collect` returns"


class Collect(Sink):
    """Gives a list of batches and lists of rows."""

    def ignores_partitions(self, shape: Shape, settings: Settings) -> bool:
        return True

    def consume(self, stream: Stream, scope: Scope) -> Output:
        arena = Arena(lasting=True)  # a batch may keep far more alive than its own rows
        parts: list[Batch | list[Any]] = []
        size = 0
        for chunk in stream:
            if isinstance(chunk, Batch):
                parts.append(chunk.copy(arena))
                scope.require_room(size := size + chunk.nbytes, RESULT)
                continue
            while rows := list(islice(chunk, _ROWS_BETWEEN_CHECKS)):
                parts.append(rows)
                scope.require_room(size := size + len(rows) * _size_of(rows[len(rows) // 2]), RESULT)
        return Output(parts)


def _size_of(row: Any) -> int:
    """A guess, which looks one level down."""
    return getsizeof(row) + (sum(map(getsizeof, row)) if isinstance(row, tuple | list) else 0)


class Take(Sink):
    """Gives the first rows, and computes no row after them that CPython would have to."""

    is_lazy = True

    def __init__(self, count: int) -> None:
        self.count = count

    def consume(self, stream: Stream, scope: Scope) -> Output:
        return Output(list(islice(rows_of(stream), self.count)))


class Count(Sink):
    def ignores_partitions(self, shape: Shape, settings: Settings) -> bool:
        return True

    ignores_order = ignores_partitions

    def consume(self, stream: Stream, scope: Scope) -> Output:
        return Output(sum(len(chunk) if isinstance(chunk, Batch) else count_rows(chunk) for chunk in stream))


def _keyless(batch: Batch) -> Batch:
    return zip_batches([zeros(scalar(Kind.NONE), len(batch)), batch])


def _states(combiner: Combiner) -> list[Any]:
    return [state for _, state in rows_of(combiner.finish())]


class Reduce(Sink):
    """Gives a list of the partition's folded state, which is empty if the partition is."""

    def __init__(self, fold: Fold) -> None:
        self.fold, self.forms = fold, fold.forms

    def functions(self) -> tuple[Any, ...]:
        return self.fold.functions()

    def ignores_partitions(self, shape: Shape, settings: Settings) -> bool:
        return self.fold.is_associative(shape, settings)

    def ignores_order(self, shape: Shape, settings: Settings) -> bool:
        return self.fold.is_commutative(shape, settings)

    def _is_native(self, shape: Shape, settings: Settings) -> bool:
        # A loop over one list has no rows to work on side by side, and CPython runs it faster.
        return self.fold.state_plan(shape, settings) is not None

    def consume(self, stream: Stream, scope: Scope) -> Output:
        combiner, chunks = Combiner(self.fold, scope), iter(stream)
        for chunk in chunks:
            if not isinstance(chunk, Batch) or (len(chunk) and not self._is_native(chunk.shape, scope.settings)):
                scope.require_worker()
                rows, states = rows_of(chain((chunk,), chunks)), _states(combiner)
                states = states or [self.fold.create(row) if self.fold.create else row for row in islice(rows, 1)]
                return Output([fold_rows(self.fold.merge, state, rows) for state in states])
            combiner.add((_keyless(chunk),))
        return Output(_states(combiner))

    def describe(self, shape: Shape | None, settings: Settings) -> list[str]:
        return self.fold.describe(shape, settings)


class Sum(Sink):
    def ignores_partitions(self, shape: Shape, settings: Settings) -> bool:
        return shape in _NUMBERS

    ignores_order = ignores_partitions

    def consume(self, stream: Stream, scope: Scope) -> Output:
        total: Any = 0
        for chunk in stream:
            if isinstance(chunk, Batch) and chunk.shape in _NUMBERS and len(chunk) >= _FEW_ROWS:
                total += sum_numbers(chunk)
                continue
            if not isinstance(chunk, Batch) or chunk.shape.has_objects:
                scope.require_worker()
            total = sum(values_of(chunk), total)
        return Output(total)


class Moments(Sink):
    """Gives a `StatCounter`."""

    def consume(self, stream: Stream, scope: Scope) -> Output:
        moments = (0, 0.0, 0.0, float("inf"), float("-inf"))
        batches = batches_of(stream, scope.batch_rows)
        for batch in batches:
            if batch.shape not in _NUMBERS:
                scope.require_worker()
                counter = StatCounter.from_moments(*moments)
                return Output(fold_rows(StatCounter.merge, counter, rows_of(chain((batch,), batches))))
            moments = add_moments(batch, *moments)
        return Output(StatCounter.from_moments(*moments))


class CombineLocally(Sink):
    """Gives the partition's pairs of key and state, as `Collect` would."""

    is_keyed = True

    def __init__(self, fold: Fold) -> None:
        self.fold, self.forms = fold, fold.forms

    def functions(self) -> tuple[Any, ...]:
        return self.fold.functions()

    def ignores_partitions(self, shape: Shape, settings: Settings) -> bool:
        pair = pair_shape(shape, settings)
        return pair is not None and self.fold.is_associative(pair.children[1], settings)

    def ignores_order(self, shape: Shape, settings: Settings) -> bool:
        pair = pair_shape(shape, settings)
        return pair is not None and self.fold.is_commutative(pair.children[1], settings)

    def consume(self, stream: Stream, scope: Scope) -> Output:
        combiner = Combiner(self.fold, scope)
        combiner.add(stream)
        return Collect().consume(combiner.finish(), scope)

    def describe(self, shape: Shape | None, settings: Settings) -> list[str]:
        pair = pair_shape(shape, settings)
        return self.fold.describe(pair and pair.children[1], settings)


class Top(Sink):
    """Gives the `count` largest or smallest rows in order; of equal rows, the first."""

    def __init__(self, count: int, key: Callable[[Any], Any] | None, largest: bool) -> None:
        self.count, self.key, self.largest = count, key, largest
        self.keying = key and Transform([RowStep("map", key, "order by", key)])
        self.forms = self.keying and self.keying.forms

    def functions(self) -> tuple[Any, ...]:
        return (self.key,) if self.key else ()

    def ignores_partitions(self, shape: Shape, settings: Settings) -> bool:
        keys = self.keying.shape(shape, settings) if self.keying else shape
        return keys is not None and not keys.has_floats  # what a NaN does depends on where in a partition it is

    def select(self, rows: Any) -> list[Any]:
        return (heapq.nlargest if self.largest else heapq.nsmallest)(self.count, rows, key=self.key)

    def _keys(self, batch: Batch, scope: Scope) -> Batch | None:
        if self.keying:
            compiled = self.keying.usable(0, batch.shape, scope, batch)
            if compiled is None or len((outcome := compiled.run(batch)).failed):
                return None
            batch = outcome.output
        return batch if sorts_natively(batch) else None

    def consume(self, stream: Stream, scope: Scope) -> Output:
        best: list[Any] = []
        chunks = iter(stream)
        for chunk in chunks:
            if isinstance(chunk, Batch) and not len(chunk):
                continue
            keys = self._keys(chunk, scope) if isinstance(chunk, Batch) and not chunk.shape.has_objects else None
            if keys is None or not isinstance(chunk, Batch):
                scope.require_worker()
                return Output(self.select(chain(best, rows_of(chain((chunk,), chunks)))))
            rows = chunk
            if (
                len(best) == self.count
                and shape_of(last := [self.key(best[-1]) if self.key else best[-1]]) is keys.shape
            ):
                better = rows_beyond(keys, pack(last), self.largest)
                rows, keys = rows.take(better), keys.take(better)
            if len(rows):
                best = self.select(best + unpack(rows.take(sort_order(keys, self.largest)).slice(0, self.count)))
        return Output(best)

    def describe(self, shape: Shape | None, settings: Settings) -> list[str]:
        return [*(self.keying.describe(shape, settings) if self.keying else ()), f"keep the top {self.count}"]
