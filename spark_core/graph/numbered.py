"""A graph whose vertices are numbered from 0 in the order of their ids, so that an array can hold their state.

The edges stay in the engine's blocks, and only tasks read them.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from spark_core import datatypes as t
from spark_core._kernels.graphs import count_ends
from spark_core.errors import IllegalArgumentException, SparkRuntimeException
from spark_core.ml.engine.arrays import Array, integers
from spark_core.ml.engine.columns import Input, compute
from spark_core.ml.engine.passes import Chunks, Dataset
from spark_core.rdd.lineage import Node, Regrouped
from spark_core.sql import Column, DataFrame, Window
from spark_core.sql import functions as F

from .relations import named

# The state and its temporaries, the table of ids, and each running task's own array.
_VERTEX_BYTES, _TASK_VERTEX_BYTES = 96, 16
_MOST_ARRAY_TASKS = 8  # of those that each return an array as long as the vertices
_PART_EDGES = 1 << 20  # sorted in the cache, and enough to hide the cost of a task
_SORTING_BYTES = 32  # for each edge of a part
# These stand beside users' columns.
_ID, _NUMBER, _SOURCE, _TARGET = "_graph_id", "_graph_number", "_graph_source", "_graph_target"


def _input(column: Column | str) -> Input:
    return Input(F.col(column) if isinstance(column, str) else column, integers)


class Part(NamedTuple):
    """The sorted neighbours of every `step`th vertex, from `first`."""

    first: int
    step: int
    starts: Array
    neighbours: Array

    @property
    def vertices(self) -> slice:
        return slice(self.first, None, self.step)


class Adjacency:
    """Each vertex's neighbours, in stored parts. A pass gives each part to a task, which answers for its vertices."""

    def __init__(self, parts: Dataset, count: int) -> None:
        self._parts, self.count = parts, count

    def update(self, state: Array, function: Callable[[Part, Array], None]) -> Array:
        """A new state. The function changes a copy of the part's own items."""

        def run(chunks: Chunks) -> Iterator[tuple[slice, Array]]:
            for part in map(Part._make, chunks):
                function(part, own := state[part.vertices].copy())
                yield part.vertices, own

        new = np.empty_like(state)
        for results in self._parts.each_task(lambda chunks: list(run(chunks))):
            for vertices, own in results:
                new[vertices] = own
        return new

    def against_all(
        self, groups: Sequence[Sequence[int]], function: Callable[[list[Part], Iterator[Part]], Any]
    ) -> list[Any]:
        """One task for each group of parts, which holds those while all parts stream past."""

        def run(chunks: Chunks) -> Any:
            parts = map(Part._make, chunks)
            held = [first := next(parts)]
            held += [next(parts) for _ in range(sizes[first.first] - 1)]
            return function(held, parts)

        sizes = {group[0]: len(group) for group in groups}
        node = Node(Regrouped("CoalescedRDD", [self._parts._node], [[*own, *range(self.count)] for own in groups]))
        return Dataset(self._parts._stages, node, None, may_recut=False).each_task(run)


class Numbered:
    """`extra_bytes` is what an algorithm keeps for each vertex beyond a few numbers."""

    def __init__(self, vertices: DataFrame, edges: DataFrame, extra_bytes: int = 0) -> None:
        context = vertices.sparkSession.sparkContext
        self._vertices, self._edges, self._slots = vertices, edges, context.defaultParallelism
        self.tasks, memory = min(self._slots, _MOST_ARRAY_TASKS), context._settings.memory
        self.task_bytes = memory // (4 * self.tasks)
        number = F.row_number().over(Window.orderBy("id")).cast("long") - 1
        self._numbers = vertices.select("id").distinct().select("id", number).toDF(_ID, _NUMBER).localCheckpoint()
        self._id_type = vertices.select("id").schema[0].dataType
        text = F.octet_length(_ID) if isinstance(self._id_type, t.StringType | t.BinaryType) else F.lit(0)
        self.size, present, text_bytes = self._numbers.agg(F.count("*"), F.count(_ID), F.sum(text)).collect()[0]
        if present < self.size:
            raise IllegalArgumentException("The vertices' column id has a null. Drop or fill those rows first.")
        needed = self.size * (_VERTEX_BYTES + _TASK_VERTEX_BYTES * self.tasks + extra_bytes) + (text_bytes or 0)
        if needed > memory:
            raise SparkRuntimeException(
                f"The state of {self.size:,} vertices must fit in memory, and takes about {-(-needed >> 20):,} MB. "
                f"Raise spark.driver.memory from {memory >> 20:,} MB, or use Pregel, whose state spills."
            )

    def _numbering(self, df: DataFrame, column: Column, name: str) -> DataFrame:
        numbers = F.broadcast(self._numbers.toDF(_ID, name))
        return df.join(numbers, column == F.col(_ID)).drop(_ID)

    def _numbered_edges(self, edges: DataFrame) -> DataFrame:
        return self._numbering(self._numbering(edges, F.col("src"), _SOURCE), F.col("dst"), _TARGET)

    @cached_property
    def _pairs(self) -> DataFrame:
        return self._numbered_edges(self._edges.select("src", "dst")).select(_SOURCE, _TARGET).localCheckpoint()

    @cached_property
    def edge_count(self) -> int:
        return self._pairs.count()

    def ids(self, ids: Sequence[Any]) -> Column:
        """An array of them, of the vertices' own type."""
        return F.array(*[F.lit(own).cast(self._id_type) for own in ids])

    def numbers_of(self, ids: Sequence[Any]) -> list[int | None]:
        wanted = self._numbers.sparkSession.range(1).select(F.posexplode(F.array(*map(F.lit, ids))))
        found = {row.pos: row[_NUMBER] for row in wanted.join(self._numbers, F.col("col") == F.col(_ID)).collect()}
        return [found.get(position) for position in range(len(ids))]

    def fold(self, start: Callable[[], Array], add: Callable[[Array, Array, Array], None]) -> list[Array]:
        """A few tasks each add their edges' sources and targets to an array of their own."""

        def run(chunks: Chunks) -> Array:
            state = start()
            for sources, targets in chunks:
                add(sources, targets, state)
            return state

        pairs = self._pairs.coalesce(self.tasks)
        return Dataset.of(pairs, _input(_SOURCE), _input(_TARGET), keeps_partitions=True).each_task(run)

    def degrees(self, counts_incoming: bool) -> Array:
        def add(sources: Array, targets: Array, counts: Array) -> None:
            for ends in (sources, targets)[: 1 + counts_incoming]:
                count_ends(ends, counts)

        size = self.size
        return sum(self.fold(lambda: np.zeros(size, np.int64), add), np.zeros(size, np.int64))

    def incoming(self) -> Adjacency:
        return self._adjacency(self._pairs, [lambda a, b: b << 32 | a])

    def outgoing(self) -> Adjacency:
        return self._adjacency(self._pairs, [lambda a, b: a << 32 | b])

    def both_ways(self) -> Adjacency:
        return self._adjacency(self._pairs, [lambda a, b: a << 32 | b, lambda a, b: b << 32 | a])

    def upwards(self, heights: Array) -> Adjacency:
        """Each linked pair of vertices once, under the lower. No two heights are equal."""

        def link(a: Array, b: Array) -> Array:
            return np.where(heights[a] < heights[b], a << 32 | b, b << 32 | a)

        return self._adjacency(self._pairs.where(F.col(_SOURCE) != F.col(_TARGET)), [link], is_distinct=True)

    def _adjacency(
        self, pairs: DataFrame, links: Sequence[Callable[[Array, Array], Array]], is_distinct: bool = False
    ) -> Adjacency:
        """A link is one number, with its vertex in the high half and the neighbour in the low."""
        part_edges = max(1, min(_PART_EDGES, self.task_bytes // _SORTING_BYTES))
        # Odd, as the low bits of ids often say something about their degrees.
        count, size = min(len(links) * self.edge_count // part_edges, self.size) | 1, self.size

        def sort(chunks: Chunks, first: int) -> Chunks:
            own = np.concatenate([np.zeros(0, np.int64), *[chunk[0] for chunk in chunks]])
            own.sort()
            if is_distinct:
                own = own[np.diff(own, prepend=-1) != 0]
            starts = np.append(np.searchsorted(own, np.arange(first, size, count) << 32), len(own))
            yield first, count, starts, own.astype(np.int32)

        rows, *others = [
            pairs.select(compute(own, t.LongType(), _input(_SOURCE), _input(_TARGET)).alias("link")) for own in links
        ]
        for other in others:
            rows = rows.union(other)
        rows = rows.repartitionById(count, F.shiftright("link", 32).cast("int"))
        return Adjacency(Dataset.of(rows, _input("link"), keeps_partitions=True).stored(sort), count)

    def column(self, function: Callable[[Array], Any], kind: t.DataType) -> Column:
        """For `vertices_with`: what the function makes of the numbers of a batch of vertices."""
        return compute(function, kind, _input(_NUMBER))

    def vertices_with(self, name: str, column: Column) -> DataFrame:
        return self._numbering(self._vertices, F.col("id"), _NUMBER).withColumn(name, column).drop(_NUMBER)

    def labelled(self, name: str, labels: Array, as_ids: bool = False) -> DataFrame:
        """Labels are numbers of vertices. They are shown as those vertices' ids if asked, or if those are integers."""
        rows = self.vertices_with(name, self.column(labels.take, t.LongType()))
        if not (as_ids or isinstance(self._id_type, t.IntegralType)):
            return rows
        rows = rows.join(F.broadcast(self._numbers), named(name) == F.col(_NUMBER))
        return rows.withColumn(name, F.col(_ID) if as_ids else F.col(_ID).cast("long")).drop(_ID, _NUMBER)

    def edges_with(self, name: str, by_source: Array) -> DataFrame:
        column = compute(by_source.take, t.DoubleType(), _input(_SOURCE))
        return self._numbered_edges(self._edges).withColumn(name, column).drop(_SOURCE, _TARGET)
