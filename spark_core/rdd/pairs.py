"""Transformations that shuffle by key."""

from __future__ import annotations

import copy
from collections.abc import Callable, Sequence
from functools import partial
from operator import itemgetter
from typing import TYPE_CHECKING, Any, NoReturn

from spark_core._kernels.hashing import portable_hash
from spark_core.errors import PySparkNotImplementedError
from spark_core.execution.closures import Frozen
from spark_core.execution.combining import Combine
from spark_core.execution.exchanges import HashExchange, SampledStore
from spark_core.execution.folds import Fold
from spark_core.execution.grouping import Group, Join, JoinKind
from spark_core.execution.operators import SortPartition
from spark_core.execution.transform import AS_PAIR, RowStep
from spark_core.lambdas.reducers import keep_first
from spark_core.shuffle.ranges import SAMPLE_KEYS

from .core import Partitioner, RDDCore
from .narrow import NarrowOperations, check_partitions, shared_partitioner
from .shuffles import RangeSorted, Shuffled

if TYPE_CHECKING:
    from . import RDD

Merge = Callable[[Any, Any], Any]
Hash = Callable[[Any], int]

# Joins read the first two fields of longer rows, where the other keyed operations refuse them.
LEADING_PAIR = RowStep("map", itemgetter(0, 1))


def _same(key: Any) -> Any:
    return key


def _by_range(rdd_id: int, _key: Any) -> NoReturn:
    raise PySparkNotImplementedError(f"The key ranges of RDD {rdd_id} cannot be used to partition other rows.")


def _with_none(row: Any) -> tuple[Any, None]:
    return row, None


def _is_immutable(value: Any) -> bool:
    if type(value) is tuple:
        return all(map(_is_immutable, value))
    return type(value) in (type(None), bool, int, float, str, bytes, frozenset)


def _starting_from(zero: Any, merge: Merge) -> Callable[[Any], Any]:
    """Makes a state from a first value. Each state gets its own copy of a zero that could be changed."""
    if _is_immutable(zero):
        return lambda value: merge(zero, value)
    if type(zero) in (list, set, dict) and not zero:
        empty = type(zero)
        return lambda value: merge(empty(), value)
    return lambda value: merge(copy.deepcopy(zero), value)


def fold_from(name: str, zero: Any, merge: Merge, merge_states: Merge) -> Fold:
    return Fold(name, merge, _starting_from(zero, merge), merge_states, starts_from_zero=True)


class PairOperations(NarrowOperations):
    def _partitions(self, wanted: int | None, inputs: Sequence[RDDCore] = ()) -> int:
        """How many partitions a shuffle of these inputs gets."""
        if wanted is not None:
            return check_partitions(wanted)
        inputs = inputs or [self]
        counts = [rdd.getNumPartitions() for rdd in inputs]
        return self.ctx._settings.default_parallelism or (counts[0] if shared_partitioner(inputs) else sum(counts))

    def _shuffle(self, name: str, partitioner: Partitioner, reducer: Any, fold: Fold | None = None) -> RDD[Any]:
        partitions, function = partitioner
        sink = HashExchange(partitions, None if function is portable_hash else function, reducer is not None, fold)
        return self._new(Shuffled([self._stage(name, sink)], partitions, reducer and Frozen(reducer)), partitioner)

    def partitionBy(self, numPartitions: int | None, partitionFunc: Hash = portable_hash) -> RDD[Any]:
        """Sends each pair to the partition `partitionFunc(key) % numPartitions`."""
        partitioner = Partitioner(self._partitions(numPartitions), partitionFunc)
        if partitioner == self.partitioner:
            return self  # type: ignore[return-value]
        return self._shuffle("partitionBy", partitioner, None)

    def _combine(self, first: Fold, partitions: int | None, function: Hash) -> RDD[Any]:
        partitioner = Partitioner(self._partitions(partitions), function)
        return self._shuffle(first.name, partitioner, Combine(first), first)

    def combineByKey(
        self,
        createCombiner: Callable[[Any], Any],
        mergeValue: Merge,
        mergeCombiners: Merge,
        numPartitions: int | None = None,
        partitionFunc: Hash = portable_hash,
    ) -> RDD[Any]:
        """Folds each key's values within each partition, and then merges the partitions' states in their order."""
        fold = Fold("combineByKey", mergeValue, createCombiner, mergeCombiners)
        return self._combine(fold, numPartitions, partitionFunc)

    def reduceByKey(
        self, func: Merge, numPartitions: int | None = None, partitionFunc: Hash = portable_hash
    ) -> RDD[Any]:
        return self._combine(Fold("reduceByKey", func), numPartitions, partitionFunc)

    def aggregateByKey(
        self,
        zeroValue: Any,
        seqFunc: Merge,
        combFunc: Merge,
        numPartitions: int | None = None,
        partitionFunc: Hash = portable_hash,
    ) -> RDD[Any]:
        fold = fold_from("aggregateByKey", zeroValue, seqFunc, combFunc)
        return self._combine(fold, numPartitions, partitionFunc)

    def foldByKey(
        self, zeroValue: Any, func: Merge, numPartitions: int | None = None, partitionFunc: Hash = portable_hash
    ) -> RDD[Any]:
        return self._combine(fold_from("foldByKey", zeroValue, func, func), numPartitions, partitionFunc)

    def distinct(self, numPartitions: int | None = None) -> RDD[Any]:
        keyed = self._then(RowStep("map", _with_none))
        return keyed._combine(Fold("distinct", keep_first), numPartitions, portable_hash).keys()

    def groupByKey(self, numPartitions: int | None = None, partitionFunc: Hash = portable_hash) -> RDD[Any]:
        """Each key with its values, in their order."""
        partitioner = Partitioner(self._partitions(numPartitions), partitionFunc)
        return self._shuffle("groupByKey", partitioner, Group(1, as_tuple=False))

    def groupBy(
        self, f: Callable[[Any], Any], numPartitions: int | None = None, partitionFunc: Hash = portable_hash
    ) -> RDD[Any]:
        return self.keyBy(f).groupByKey(numPartitions, partitionFunc)

    def _meet(self, name: str, others: Sequence[RDDCore], partitions: int | None, reducer: Any) -> RDD[Any]:
        inputs = (self, *others)
        count = self._partitions(partitions, inputs)
        stages = []
        for rdd in inputs:
            # A cached RDD that a loop joins again and again is shuffled once.
            known = rdd._node.stored.exchanges if rdd.is_cached and rdd._node.stored else {}
            if count not in known:
                known[count] = rdd._then(LEADING_PAIR)._stage(name, HashExchange(count, None, True))
                known[count].is_shared = rdd.is_cached
            stages.append(known[count])
        return self._new(Shuffled(stages, count, Frozen(reducer)), Partitioner(count, portable_hash))

    def cogroup(self, other: RDD[Any], numPartitions: int | None = None) -> RDD[Any]:
        """Each key of either RDD, with a pair of its values here and there."""
        return self._meet("cogroup", [other], numPartitions, Group(2, as_tuple=True))

    def groupWith(self, other: RDD[Any], *others: RDD[Any]) -> RDD[Any]:
        """`cogroup` of any number of RDDs."""
        return self._meet("groupWith", [other, *others], None, Group(2 + len(others), as_tuple=True))

    def _join(self, name: str, kind: JoinKind, other: RDD[Any], partitions: int | None) -> RDD[Any]:
        return self._meet(name, [other], partitions, Join(kind))

    def join(self, other: RDD[Any], numPartitions: int | None = None) -> RDD[Any]:
        """(key, (value, other value)) for every two pairs with equal keys."""
        return self._join("join", "inner", other, numPartitions)

    def leftOuterJoin(self, other: RDD[Any], numPartitions: int | None = None) -> RDD[Any]:
        return self._join("leftOuterJoin", "left", other, numPartitions)

    def rightOuterJoin(self, other: RDD[Any], numPartitions: int | None = None) -> RDD[Any]:
        return self._join("rightOuterJoin", "right", other, numPartitions)

    def fullOuterJoin(self, other: RDD[Any], numPartitions: int | None = None) -> RDD[Any]:
        return self._join("fullOuterJoin", "full", other, numPartitions)

    def subtractByKey(self, other: RDD[Any], numPartitions: int | None = None) -> RDD[Any]:
        """The pairs whose key is not in the other RDD."""
        keys = other._then(RowStep("map", lambda pair: (pair[0], pair[1] is None)), True)
        return self._join("subtractByKey", "anti", keys, numPartitions)

    def subtract(self, other: RDD[Any], numPartitions: int | None = None) -> RDD[Any]:
        """The rows that are not in the other RDD, repeats included."""
        own, others = (rdd._then(RowStep("map", _with_none)) for rdd in (self, other))
        return own._join("subtract", "anti", others, numPartitions).keys()

    def intersection(self, other: RDD[Any]) -> RDD[Any]:
        """The distinct rows that are in both."""
        own, others = (rdd._then(RowStep("map", _with_none)) for rdd in (self, other))
        groups = own._meet("intersection", [others], None, Group(2, as_tuple=True))
        return groups._then(RowStep("filter", lambda pair: len(pair[1][0]) > 0 and len(pair[1][1]) > 0)).keys()

    def _sort(self, name: str, ascending: bool, partitions: int) -> RDD[Any]:
        """The values of these pairs, in the order of their keys."""
        inputs = max(1, min(self.getNumPartitions(), 4 * self.ctx._slots))
        keeping = self._stage(name, SampledStore(max(SAMPLE_KEYS * 2, 20 * partitions) // inputs))
        return self._new(RangeSorted(keeping, partitions, not ascending))

    def sortBy(
        self, keyfunc: Callable[[Any], Any], ascending: bool = True, numPartitions: int | None = None
    ) -> RDD[Any]:
        """A stable sort, into partitions that hold consecutive ranges."""
        keyed = self._then(RowStep("map", lambda row: (keyfunc(row), row), "sortBy", keyfunc))
        return keyed._sort("sortBy", ascending, self._partitions(numPartitions))

    def _keyed_for_sort(self, keyfunc: Callable[[Any], Any]) -> RDD[Any]:
        given = None if keyfunc is _same else keyfunc
        return self._then(RowStep("map", lambda row: (keyfunc(row[0]), row), "sort key" if given else "", given))

    def sortByKey(
        self, ascending: bool = True, numPartitions: int | None = None, keyfunc: Callable[[Any], Any] = _same
    ) -> RDD[Any]:
        partitions = self._partitions(numPartitions)
        rows = self if partitions == 1 else self._then(AS_PAIR)
        result = rows._keyed_for_sort(keyfunc)._sort("sortByKey", ascending, partitions)
        if partitions > 1:
            result.partitioner = Partitioner(partitions, partial(_by_range, result.id()))
        return result

    def repartitionAndSortWithinPartitions(
        self,
        numPartitions: int | None = None,
        partitionFunc: Hash = portable_hash,
        ascending: bool = True,
        keyfunc: Callable[[Any], Any] = _same,
    ) -> RDD[Any]:
        spread = self.partitionBy(numPartitions, partitionFunc)
        result = spread._keyed_for_sort(keyfunc)._then(SortPartition(not ascending))
        result.partitioner = spread.partitioner
        return result
