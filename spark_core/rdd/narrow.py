"""Transformations that need no key."""

from __future__ import annotations

import sys
import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import accumulate, pairwise
from operator import itemgetter
from typing import TYPE_CHECKING, Any

from spark_core.execution.exchanges import Deal
from spark_core.execution.operators import Enumerate, MapPartition, ReadCsv
from spark_core.execution.results import Count
from spark_core.execution.transform import RowStep
from spark_core.lambdas.accesses import only_calls

from .core import RDDCore
from .lineage import Cartesian, Regrouped, Union, Zip
from .shuffles import Shuffled

if TYPE_CHECKING:
    from . import RDD

PartitionFunction = Callable[[Iterator[Any]], Iterable[Any]]
IndexedFunction = Callable[[int, Iterator[Any]], Iterable[Any]]


def _nothing(_row: object) -> None:
    return None


# Counting needs no column, so this step lets the compiler drop them all.
FORGET = RowStep("map", _nothing, is_optional=True)


class NarrowOperations(RDDCore):
    def map(self, f: Callable[[Any], Any], preservesPartitioning: bool = False) -> RDD[Any]:
        return self._then(RowStep("map", f, "map", f), preservesPartitioning)

    def flatMap(self, f: Callable[[Any], Iterable[Any]], preservesPartitioning: bool = False) -> RDD[Any]:
        return self._then(RowStep("flat_map", f, "flatMap", f), preservesPartitioning)

    def filter(self, f: Callable[[Any], object]) -> RDD[Any]:
        return self._then(RowStep("filter", f, "filter", f), True)

    def keyBy(self, f: Callable[[Any], Any]) -> RDD[Any]:
        return self._then(RowStep("map", lambda row: (f(row), row), "keyBy", f))

    def keys(self) -> RDD[Any]:
        return self._then(RowStep("map", itemgetter(0), "keys"))

    def values(self) -> RDD[Any]:
        return self._then(RowStep("map", itemgetter(1), "values"))

    def mapValues(self, f: Callable[[Any], Any]) -> RDD[Any]:
        return self._then(RowStep("map_values", f, "mapValues", f), True)

    def flatMapValues(self, f: Callable[[Any], Iterable[Any]]) -> RDD[Any]:
        return self._then(
            RowStep("flat_map", lambda pair: ((pair[0], x) for x in f(pair[1])), "flatMapValues", f), True
        )

    def mapPartitions(self, f: PartitionFunction, preservesPartitioning: bool = False) -> RDD[Any]:
        if "csv" in sys.modules and only_calls(f, sys.modules["csv"].reader):
            return self._then(ReadCsv(f), preservesPartitioning)  # type: ignore[arg-type]
        return self._then(MapPartition(lambda _, rows: f(rows), "mapPartitions", f), preservesPartitioning)

    def mapPartitionsWithIndex(self, f: IndexedFunction, preservesPartitioning: bool = False) -> RDD[Any]:
        return self._then(MapPartition(f, "mapPartitionsWithIndex", f), preservesPartitioning)

    def mapPartitionsWithSplit(self, f: IndexedFunction, preservesPartitioning: bool = False) -> RDD[Any]:
        warnings.warn("mapPartitionsWithSplit is the old name of mapPartitionsWithIndex.", FutureWarning, stacklevel=2)
        return self.mapPartitionsWithIndex(f, preservesPartitioning)

    def barrier(self) -> RDDBarrier:
        """For a `mapPartitions` whose tasks all run at once, and can wait for each other."""
        return RDDBarrier(self)

    def glom(self) -> RDD[Any]:
        """Each partition as one list."""
        return self._then(MapPartition(lambda _, rows: (list(rows),), "glom"))

    def pipe(self, command: str, env: dict[str, str] | None = None, checkCode: bool = False) -> RDD[str]:
        """Writes each partition's rows as lines to a command, and gives the lines that it prints."""
        from spark_core.execution.piping import pipe_through

        return self._then(MapPartition(lambda _, rows: pipe_through(command, env or {}, checkCode, rows), "pipe"))

    def sample(self, withReplacement: bool, fraction: float, seed: int | None = None) -> RDD[Any]:
        """Keeps each row with the chance `fraction` or, with replacement, that many times on average."""
        from spark_core.rddsampler import BernoulliSampler, PoissonSampler

        if not fraction >= 0:
            raise ValueError(f"The fraction to sample cannot be negative, but is {fraction}.")
        sampler = (PoissonSampler if withReplacement else BernoulliSampler)(fraction, seed)
        return self._then(MapPartition(sampler, "sample"), True)

    def sampleByKey(self, withReplacement: bool, fractions: dict[Any, float], seed: int | None = None) -> RDD[Any]:
        from spark_core.rddsampler import StratifiedSampler

        if negative := [key for key, fraction in fractions.items() if not fraction >= 0]:
            raise ValueError(f"The fraction to sample cannot be negative, but is for the key {negative[0]!r}.")
        return self._then(MapPartition(StratifiedSampler(withReplacement, fractions, seed), "sampleByKey"), True)

    def randomSplit(self, weights: Sequence[float], seed: int | None = None) -> list[RDD[Any]]:
        """RDDs that share the rows out between them, in proportion to the weights."""
        from spark_core.rddsampler import RangeSampler, choose_seed

        total = float(sum(weights))
        if not all(weight >= 0 for weight in weights) or not total > 0:
            raise ValueError(f"Weights cannot be negative or all zero, but are {list(weights)}.")
        seed = choose_seed(seed)
        edges = accumulate((weight / total for weight in weights), initial=0.0)
        return [self._then(MapPartition(RangeSampler(*ends, seed), "randomSplit"), True) for ends in pairwise(edges)]

    def union(self, other: RDD[Any]) -> RDD[Any]:
        """The rows of both. RDDs that are partitioned alike stay so."""
        united = union_of([self, other])
        united.partitioner = shared_partitioner([self, other])
        return united

    def __add__(self, other: RDD[Any]) -> RDD[Any]:
        return self.union(other) if isinstance(other, RDDCore) else NotImplemented

    def cartesian(self, other: RDD[Any]) -> RDD[Any]:
        return self._new(Cartesian(self._node, other._node))

    def zip(self, other: RDD[Any]) -> RDD[Any]:
        """Pairs rows by position. Both RDDs need the same number of partitions, and of rows in each."""
        if (own := self.getNumPartitions()) != (others := other.getNumPartitions()):
            raise ValueError(f"zip needs the same number of partitions, but the RDDs have {own} and {others}.")
        return self._new(Zip(self._node, other._node))

    def zipWithIndex(self) -> RDD[Any]:
        """Numbers the rows from 0. With several partitions, it runs a job to count them."""
        counts = self._then(FORGET)._run("zipWithIndex", Count(), range(self.getNumPartitions() - 1))
        return self._then(Enumerate(list(accumulate(counts, initial=0)), 1))

    def zipWithUniqueId(self) -> RDD[Any]:
        """Of n partitions, the kth gets the numbers k, k + n, k + 2n and so on."""
        partitions = self.getNumPartitions()
        return self._then(Enumerate(range(partitions), partitions))

    def repartition(self, numPartitions: int) -> RDD[Any]:
        return self.coalesce(numPartitions, shuffle=True)

    def coalesce(self, numPartitions: int, shuffle: bool = False) -> RDD[Any]:
        """Joins neighbouring partitions or, with `shuffle`, deals the rows out anew."""
        check_partitions(numPartitions)
        if shuffle:
            return self._new(Shuffled([self._stage("repartition", Deal(numPartitions))], numPartitions))
        before = self.getNumPartitions()
        after = min(before, numPartitions)
        groups = [range(group * before // after, (group + 1) * before // after) for group in range(after)]
        return self._new(Regrouped("CoalescedRDD", [self._node], groups))


def check_partitions(partitions: int) -> int:
    if (not isinstance(partitions, int) and not hasattr(partitions, "__index__")) or partitions < 1:
        raise ValueError(f"The number of partitions must be a positive whole number, not {partitions!r}.")
    return int(partitions)


def shared_partitioner(rdds: Sequence[RDDCore]) -> Any:
    return rdds[0].partitioner if all(rdd.partitioner == rdds[0].partitioner for rdd in rdds) else None


def union_of(rdds: Sequence[RDDCore]) -> RDD[Any]:
    nodes = [rdd._node for rdd in rdds]
    if shared_partitioner(rdds):
        groups = [(partition,) for partition in range(nodes[0].partitions)]
        return rdds[0]._new(Regrouped("PartitionerAwareUnionRDD", nodes, groups))
    return rdds[0]._new(Union(nodes))


class RDDBarrier:
    """What `RDD.barrier` gives."""

    def __init__(self, rdd: RDDCore) -> None:
        self.rdd = rdd

    def __repr__(self) -> str:
        return f"<pyspark.core.rdd.RDDBarrier of {self.rdd!r}>"  # the name that programs import it by

    def mapPartitions(self, f: PartitionFunction, preservesPartitioning: bool = False) -> RDD[Any]:
        return self.rdd._then(MapPartition(lambda _, rows: f(rows), "mapPartitions", f, True), preservesPartitioning)

    def mapPartitionsWithIndex(self, f: IndexedFunction, preservesPartitioning: bool = False) -> RDD[Any]:
        return self.rdd._then(MapPartition(f, "mapPartitionsWithIndex", f, True), preservesPartitioning)
