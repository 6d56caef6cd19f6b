"""Sinks that write blocks for later stages."""

import os
from collections.abc import Callable
from itertools import chain
from typing import Any

from spark_core.columnar import Batch, Shape, struct_of
from spark_core.columnar.streams import Stream, batches_of, filled
from spark_core.expressions.records import records_like
from spark_core.settings import Settings
from spark_core.shuffle.dealing import deal
from spark_core.shuffle.keyed import UNCUT_BATCHES, write_pairs
from spark_core.shuffle.ranges import Sampler, write_ranges
from spark_core.storage import BlockWriter

from .combining import Combiner
from .folds import Fold
from .pipeline import Output, Scope, Sink
from .transform import RowStep, Transform, map_column, pair_shape, pairs_of

# What is cached is read many times, so points are kept as records. Longer ones would unroll into too much code.
_LONGEST_STORED_RECORD = 16
_ROWS_TO_JUDGE_BY = 1024


class Store(Sink):
    """Keeps the partition as it is: within the budget, or `on_disk`, there in `folder` if one is given."""

    takes_pieces = finds_records = True

    def __init__(self, on_disk: bool = False, folder: str | None = None) -> None:
        self.on_disk, self.folder = on_disk, folder

    def consume(self, stream: Stream, scope: Scope) -> Output:
        writer = BlockWriter(scope)
        records = None
        for number, batch in enumerate(filled(batches_of(stream, scope.batch_rows), scope.batch_rows)):
            if (
                self.finds_records
                and not number
                and len(batch) >= _ROWS_TO_JUDGE_BY
                and scope.settings.compile_functions
            ):
                records = records_like(batch, _LONGEST_STORED_RECORD)
            fixed = records and records.fix(batch)
            records = records if fixed else None
            writer.write(fixed or batch)
        blocks = writer.finish()
        for number, block in enumerate(blocks if self.on_disk else ()):
            name = f"part-{scope.info.partition:05}-{scope.info.attempt_id}-{number}"
            scope.store.spill(block, self.folder and os.path.join(self.folder, name))
        return Output(blocks=(blocks,))

    def describe(self, shape: Shape | None, settings: Settings) -> list[str]:
        return ["keep the partitions"]


class Deal(Sink):
    def __init__(self, partitions: int) -> None:
        self.partitions = partitions

    def consume(self, stream: Stream, scope: Scope) -> Output:
        return Output(
            blocks=(deal(batches_of(stream, scope.batch_rows), scope, scope.info.partition, self.partitions),)
        )

    def describe(self, shape: Shape | None, settings: Settings) -> list[str]:
        return [f"deal into {self.partitions} partitions"]


class HashExchange(Sink):
    """Writes pairs by their keys' hash, or by `choose`. With a `fold`, it first combines what it can.

    Its blocks come in two lists: states, and the values that were left when the combiner ran out of room.
    """

    is_keyed = True
    uncut_batches: float = UNCUT_BATCHES

    def __init__(
        self, partitions: int, choose: Callable[[Any], int] | None, is_reduced: bool, fold: Fold | None = None
    ) -> None:
        self.partitions, self.function, self.is_reduced, self.fold = partitions, choose, is_reduced, fold
        self.choose = choose and Transform([RowStep("map", lambda key: int(choose(key) % partitions))])
        self.forms = (self.choose and self.choose.forms, fold and fold.forms)

    def functions(self) -> tuple[Any, ...]:
        return (*(self.choose.functions() if self.choose else ()), *(self.fold.functions() if self.fold else ()))

    def ignores_partitions(self, shape: Shape, settings: Settings) -> bool:
        pair = pair_shape(shape, settings)
        if pair is None or (self.choose and self.choose.shape(pair.children[0], settings) is None):
            return False
        return self.fold is None or self.fold.is_associative(pair.children[1], settings)

    def ignores_order(self, shape: Shape, settings: Settings) -> bool:
        pair = pair_shape(shape, settings)
        return bool(pair and self.fold and self.fold.is_commutative(pair.children[1], settings))

    def written_shape(self, shape: Shape | None, settings: Settings) -> Shape | None:
        pair = pair_shape(shape, settings)
        if pair is None or self.fold is None:
            return pair
        plan = self.fold.plan(pair.children[1], settings)
        return plan and struct_of((pair.children[0], plan.state_shape))

    def consume(self, stream: Stream, scope: Scope) -> Output:
        def choose(keys: Batch) -> Batch:
            assert self.choose is not None
            return map_column(self.choose, keys, scope)

        def write(pairs: Stream) -> list[Any]:
            chooser, uncut = choose if self.choose else None, self.uncut_batches if self.is_reduced else None
            return write_pairs(pairs_of(pairs, scope), scope, self.partitions, uncut, chooser)

        if self.fold is None:
            return Output(blocks=(write(stream),))
        combiner = Combiner(self.fold, scope)
        rest = combiner.add_until_full(stream)
        first = next(rest, None)
        if first is None:
            return Output(blocks=(write(combiner.finish()),))
        if combiner.may_pass_values:
            return Output(blocks=(write(chain(combiner.finish(), self.fold.as_states(chain((first,), rest), scope))),))
        return Output(blocks=(write(combiner.finish()), write(chain((first,), rest))))

    def describe(self, shape: Shape | None, settings: Settings) -> list[str]:
        pair = pair_shape(shape, settings)
        combining = self.fold.describe(pair and pair.children[1], settings) if self.fold else []
        return [*combining, f"shuffle into {self.partitions} partitions by key"]


class SampledStore(Sink):
    """Keeps (key, value) pairs for a sort, and gives a sample of the keys, so that the input is computed once."""

    def __init__(self, sample_keys: int) -> None:
        self.sample_keys = sample_keys

    def ignores_partitions(self, shape: Shape, settings: Settings) -> bool:
        return True

    def consume(self, stream: Stream, scope: Scope) -> Output:
        writer, sampler = BlockWriter(scope), Sampler(self.sample_keys)
        for batch in filled(pairs_of(stream, scope), scope.batch_rows):
            writer.write(batch)
            sampler.add(batch.field(0))
        return Output(sampler.sample(), (writer.finish(),))

    def describe(self, shape: Shape | None, settings: Settings) -> list[str]:
        return ["keep the rows and sample their keys"]


class RangeExchange(Sink):
    def __init__(self, bounds: list[Any], descending: bool) -> None:
        self.bounds, self.descending = bounds, descending

    def ignores_partitions(self, shape: Shape, settings: Settings) -> bool:
        return True

    def consume(self, stream: Stream, scope: Scope) -> Output:
        return Output(blocks=(write_ranges(pairs_of(stream, scope), scope, self.bounds, self.descending),))

    def describe(self, shape: Shape | None, settings: Settings) -> list[str]:
        return ["shuffle by key range"]
