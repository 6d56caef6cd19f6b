"""Actions that bring rows, or a summary of them, to the driver."""

from __future__ import annotations

import copy
import functools
import math
import warnings
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from itertools import chain
from operator import add, index
from typing import Any

from spark_core.columnar import Batch, unpack
from spark_core.columnar.streams import rows_of
from spark_core.execution.closures import Frozen
from spark_core.execution.exchanges import Store
from spark_core.execution.folds import Fold
from spark_core.execution.operators import MapPartition
from spark_core.execution.results import Collect, CombineLocally, Count, Reduce, Sum, Take, Top
from spark_core.execution.transform import RowStep

from .lineage import Planner
from .narrow import FORGET
from .pairs import Merge, PairOperations, fold_from
from .rules.site import Site
from .rules.unordering import TopOfSort
from .shuffles import RangeSorted
from .stages import Stage, read_in_turn

Key = Callable[[Any], Any] | None


def rows_in(results: Iterable[list[Batch | list[Any]]]) -> list[Any]:
    rows: list[Any] = []
    for parts in results:
        while parts:  # each batch is freed as soon as it is read
            part = parts.pop(0)
            rows += unpack(part) if isinstance(part, Batch) else part
    return rows


def _merge_as_tree(states: list[list[Any]], merge: Merge, depth: int) -> list[Any]:
    """Merges the partitions' states, each a list of one or none, in the groups that PySpark forms."""
    if depth < 1:
        raise ValueError(f"The depth of a tree must be at least 1, not {depth}.")
    count: float = len(states)
    scale = max(math.ceil(count ** (1 / depth)), 2)
    while True:
        count = count / scale if count > scale + count / scale else 1
        groups = [list(chain.from_iterable(states[first :: int(count)])) for first in range(int(count))]
        states = [[functools.reduce(merge, group)] if group else [] for group in groups]
        if len(states) == 1:
            return states[0]


def _only(found: list[Any], action: str) -> Any:
    if not found:
        raise ValueError(f"{action} needs at least one row, but the RDD is empty.")
    return found[0]


class Actions(PairOperations):
    def _collecting(self, partitions: Iterable[int] | None = None) -> list[Any]:
        context = self.ctx
        stage = Stage("collect", self._node, Frozen(Collect()), context._settings, context._slots, partitions)
        return rows_in(context._run(stage))

    def collect(self) -> list[Any]:
        """All the rows, in the order of their partitions."""
        return self._collecting()

    def collectWithJobGroup(self, groupId: str, description: str, interruptOnCancel: bool = False) -> list[Any]:
        warnings.warn(
            "Call setJobGroup and then collect, in place of collectWithJobGroup.", FutureWarning, stacklevel=2
        )
        self.ctx.setJobGroup(groupId, description, interruptOnCancel)
        return self.collect()

    def collectAsMap(self) -> dict[Any, Any]:
        return dict(self.collect())

    def toLocalIterator(self, prefetchPartitions: bool = False) -> Iterator[Any]:
        """The rows, computed a partition at a time."""
        return rows_of(read_in_turn(self.ctx, self._node, Store(), range(self._node.partitions)))

    def take(self, num: int) -> list[Any]:
        """The first rows. It runs one partition, and then ever more at a time until it has enough."""
        num = index(num)
        if num > 0 and (top := self._top_of_sort(num)) is not None:
            return top
        rows: list[Any] = []
        done, partitions = 0, self.getNumPartitions()
        while len(rows) < num and done < partitions:
            wanted = range(done, min(partitions, done + max(1, 4 * done)))
            rows += chain.from_iterable(self._run("take", Take(num - len(rows)), wanted))
            done = wanted.stop
        return rows[: max(num, 0)]

    def _top_of_sort(self, count: int) -> list[Any] | None:
        """The first rows of a sort that has not run, without running it."""
        context, planner = self.ctx, Planner()
        if self.is_cached or not isinstance(self._chain()[0].definition, RangeSorted):
            return None
        taking = self._stage("take", Take(count))
        site = Site.below(taking.node, taking.tail, planner, context._settings)
        if site and not site.is_open(any_size=True) and planner.missing:
            context._runner.run(planner.missing.popitem()[0], dict(context._local.values))
        if not site or not site.is_open(any_size=True) or not (top := TopOfSort.at(site, count)):
            return None
        rows = context.parallelize(top.rows(context._run(top.stage)), 1)
        return context._run(Stage("take", rows._node, taking.tail, context._settings, context._slots))[0]

    def first(self) -> Any:
        return _only(self.take(1), "first")

    def isEmpty(self) -> bool:
        return not self.take(1)

    def takeSample(self, withReplacement: bool, num: int, seed: int | None = None) -> list[Any]:
        """Exactly `num` rows, or all if there are fewer and they are not replaced."""
        from spark_core.rddsampler import take_sample

        def sample(fraction: float, own_seed: int) -> list[Any]:
            return self.sample(withReplacement, fraction, own_seed).collect()

        return take_sample(self.count, sample, withReplacement, num, seed)

    def _best(self, name: str, count: int, key: Key, largest: bool) -> list[Any]:
        if count <= 0:
            return []
        sink = Top(count, key, largest)
        return sink.select(chain.from_iterable(self._run(name, sink)))

    def top(self, num: int, key: Key = None) -> list[Any]:
        """The largest rows, largest first."""
        return self._best("top", num, key, largest=True)

    def takeOrdered(self, num: int, key: Key = None) -> list[Any]:
        """The smallest rows, smallest first."""
        if num < 0:
            raise ValueError(f"takeOrdered cannot take {num} rows.")
        return self._best("takeOrdered", num, key, largest=False)

    def max(self, key: Key = None) -> Any:
        return _only(self._best("max", 1, key, largest=True), "max")

    def min(self, key: Key = None) -> Any:
        return _only(self._best("min", 1, key, largest=False), "min")

    def lookup(self, key: Any) -> list[Any]:
        """The values of one key."""
        return self._then(RowStep("filter", lambda pair: pair[0] == key)).values().collect()

    def count(self) -> int:
        return sum(self._then(FORGET)._run("count", Count()))

    def sum(self) -> Any:
        return functools.reduce(add, self._run("sum", Sum()), 0)

    def foreach(self, f: Callable[[Any], object]) -> None:
        self._then(RowStep("map", f, "foreach", f))._then(FORGET)._run("foreach", Count())

    def foreachPartition(self, f: Callable[[Iterator[Any]], object]) -> None:
        def call(_partition: int, rows: Iterator[Any]) -> Iterable[Any]:
            result = f(rows)
            return result if isinstance(result, Iterable) else ()  # a generator function runs only if it is read

        self._then(MapPartition(call, "foreachPartition", f))._run("foreachPartition", Count())

    def reduce(self, f: Merge) -> Any:
        """Folds each partition from the left, and then the partitions' results."""
        states = list(chain.from_iterable(self._run("reduce", Reduce(Fold("reduce", f)))))
        return functools.reduce(f, states[1:], _only(states, "reduce"))

    def treeReduce(self, f: Merge, depth: int = 2) -> Any:
        _merge_as_tree([], f, depth)
        return _only(_merge_as_tree(self._run("treeReduce", Reduce(Fold("treeReduce", f))), f, depth), "treeReduce")

    def _partials(self, name: str, zero: Any, merge: Merge, merge_states: Merge) -> list[Any]:
        fold = fold_from(name, zero, merge, merge_states)
        return [states[0] if states else copy.deepcopy(zero) for states in self._run(name, Reduce(fold))]

    def aggregate(self, zeroValue: Any, seqOp: Merge, combOp: Merge) -> Any:
        """Folds each partition from `zeroValue` with `seqOp`, and the results from `zeroValue` with `combOp`."""
        return functools.reduce(combOp, self._partials("aggregate", zeroValue, seqOp, combOp), zeroValue)

    def fold(self, zeroValue: Any, op: Merge) -> Any:
        return functools.reduce(op, self._partials("fold", zeroValue, op, op), zeroValue)

    def treeAggregate(self, zeroValue: Any, seqOp: Merge, combOp: Merge, depth: int = 2) -> Any:
        _merge_as_tree([], combOp, depth)
        partials = self._partials("treeAggregate", zeroValue, seqOp, combOp)
        return _merge_as_tree([[state] for state in partials], combOp, depth)[0] if partials else zeroValue

    def _combine_locally(self, name: str, merge: Merge, totals: dict[Any, Any]) -> dict[Any, Any]:
        for key, state in rows_in(self._run(name, CombineLocally(Fold(name, merge)))):
            totals[key] = merge(totals[key], state) if key in totals else state
        return totals

    def reduceByKeyLocally(self, func: Merge) -> dict[Any, Any]:
        return self._combine_locally("reduceByKeyLocally", func, {})

    def countByValue(self) -> dict[Any, int]:
        return self._then(RowStep("map", lambda row: (row, 1)))._combine_locally("countByValue", add, defaultdict(int))

    def countByKey(self) -> dict[Any, int]:
        return self.keys().countByValue()
