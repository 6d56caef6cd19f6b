"""Whole-graph algorithms, as passes over stored edges. Each gives an array with an item for each vertex."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import count

import numpy as np

from spark_core._kernels import graphs as kernels
from spark_core.ml.engine.arrays import Array, owners
from spark_core.ml.engine.passes import generator

from .numbered import Adjacency, Numbered, Part

_WORD_BITS = 64
_MOST_HELD_EDGES = 1 << 30  # their positions take 32 bits


class PageRank:
    """Rank that reaches a vertex with no way out is dropped, and the result is scaled, as in GraphX."""

    def __init__(self, graph: Numbered, reset: float) -> None:
        self._size, self._reset, self._incoming = graph.size, reset, graph.incoming()
        self.weights = 1 / np.maximum(graph.degrees(counts_incoming=False), 1)

    def _spread(self, ranks: Array) -> Array:
        shares = ranks * self.weights
        shares *= 1 - self._reset
        return self._incoming.update(
            ranks, lambda part, out: kernels.sum_neighbours(part.starts, part.neighbours, shares, out)
        )

    def _start(self, source: int | None) -> Array:
        return np.ones(self._size) if source is None else (np.arange(self._size) == source).astype(float)

    def _scaled(self, ranks: Array, source: int | None) -> Array:
        return ranks * ((self._size if source is None else 1) / (ranks.sum() or 1))

    def after(self, rounds: int, source: int | None) -> Array:
        ranks = self._start(source)
        restarts = self._reset * ranks
        for _ in range(rounds):
            ranks = self._spread(ranks)
            ranks += restarts
        return self._scaled(ranks, source)

    def from_each(self, rounds: int, sources: Sequence[int | None]) -> Array:
        ranks = np.empty((self._size, len(sources)))
        for column, source in enumerate(sources):
            ranks[:, column] = self.after(rounds, source)
        return ranks

    def within(self, tolerance: float, source: int | None) -> Array:
        """A vertex passes on its last gain, if that is above the tolerance."""
        ranks = gains = self._start(source) * (self._reset if source is None else 1)
        while (are_active := gains > tolerance).any():
            before, ranks = ranks, ranks + self._spread(gains * are_active)
            gains = ranks - before
        return self._scaled(ranks, source)


def components(graph: Numbered) -> Array:
    """The least vertex of each one's component. Each task makes a forest of its edges, and the forests are merged."""
    vertices = np.arange(size := graph.size)
    parents = vertices.astype(np.int32)
    for forest in graph.fold(lambda: np.arange(size, dtype=np.int32), kernels.unite):
        kernels.unite(vertices, forest.astype(np.int64), parents)
    while not np.array_equal(parents, grandparents := parents[parents]):
        parents = grandparents
    return parents


def _least_nearby(adjacency: Adjacency, values: Array, groups: Array) -> Array:
    def lower(part: Part, out: Array) -> None:
        kernels.least_in_group(part.starts, part.neighbours, values, groups, groups[part.vertices].copy(), out)

    return adjacency.update(values, lower)


def least_within(graph: Numbered, hops: int) -> Array:
    """The least vertex that is no further than that from each, along edges in either direction."""
    adjacency, least, groups = graph.both_ways(), np.arange(graph.size, dtype=np.int32), np.zeros(graph.size, np.int64)
    for _ in range(hops):
        before, least = least, _least_nearby(adjacency, least, groups)
        if np.array_equal(before, least):
            break
    return least


def _shuffled(size: int) -> tuple[Array, Array]:
    """Each vertex's place in a fixed order that has nothing to do with its id, and the vertex at each place."""
    places, vertices = generator(0).permutation(size).astype(np.int32), np.empty(size, np.int32)
    vertices[places] = np.arange(size)
    return places, vertices


def strong_components(graph: Numbered) -> Array:
    """Vertices of one component have the same first ancestor and first descendant, so groups are split by those two.

    Where the two are one vertex, the group is its component. In a shuffled order few splits are needed.
    """
    places, vertices = _shuffled(size := graph.size)

    def first_reached(adjacency: Adjacency, groups: Array) -> Array:
        before, first = None, places
        while before is None or not np.array_equal(before, first):
            before, first = first, _least_nearby(adjacency, first, groups)
            first = first[vertices[first]]
        return first

    directions, groups = (graph.incoming(), graph.outgoing()), np.zeros(size, np.int64)
    while True:
        ancestors, descendants = (first_reached(own, groups) for own in directions)
        if np.array_equal(ancestors, descendants):
            least = np.full(size, size)
            np.minimum.at(least, ancestors, np.arange(size))
            return least[ancestors]
        groups = ancestors.astype(np.int64) << 32 | descendants


def propagated_labels(graph: Numbered, rounds: int) -> Array:
    """Ties go by a shuffled order. By id, the first community's labels would win them everywhere."""
    adjacency, (labels, vertices) = graph.both_ways(), _shuffled(graph.size)

    def voted(labels: Array) -> Array:
        def vote(part: Part, out: Array) -> None:
            votes = owners(part.starts) << 32 | labels[part.neighbours]
            votes.sort()
            kernels.commonest(part.starts, votes, out)

        return adjacency.update(labels, vote)

    for _ in range(rounds):
        before, labels = labels, voted(labels)
        if np.array_equal(before, labels):
            break
    return vertices[labels]


def distances(graph: Numbered, landmarks: Sequence[int | None], is_directed: bool) -> Array:
    """The edges from each vertex to each landmark, or -1. One search serves as many landmarks as a word has bits."""
    adjacency = graph.outgoing() if is_directed else graph.both_ways()
    found = np.full((graph.size, len(landmarks)), -1, np.int32)

    def spread(bits: Array) -> Array:
        return adjacency.update(bits, lambda part, out: kernels.or_neighbours(part.starts, part.neighbours, bits, out))

    for first in range(0, len(landmarks), _WORD_BITS):
        some = landmarks[first : first + _WORD_BITS]
        fresh, seen = np.zeros((2, graph.size), np.uint64)
        for bit, landmark in enumerate(some):
            if landmark is not None:
                fresh[landmark] |= np.uint64(1 << bit)
        for distance in count():
            if not len(reached := np.flatnonzero(fresh)):
                break
            bits = fresh[reached]
            for bit in range(len(some)):
                found[reached[bits & np.uint64(1 << bit) != 0], first + bit] = distance
            seen |= fresh
            fresh = spread(fresh) & ~seen
    return found


def triangles(graph: Numbered) -> Array:
    """Edges point to the end with the higher degree, which keeps every list of neighbours short."""
    size = graph.size
    adjacency = graph.upwards(np.minimum(graph.degrees(counts_incoming=True), 1 << 30) << 32 | np.arange(size))

    def count_through(held: list[Part], parts: Iterator[Part]) -> Array:
        spans, offset = np.zeros((size, 2), np.uint32), 0
        for part in held:
            spans[part.vertices, 0], spans[part.vertices, 1] = part.starts[:-1] + offset, part.starts[1:] + offset
            offset += len(part.neighbours)
        neighbours = np.concatenate([part.neighbours for part in held])
        marks, counts = np.zeros(size, np.uint8), np.zeros(size, np.int64)
        for part in parts:
            kernels.count_triangles(*part, spans, neighbours, marks, counts)
        return counts

    held_edges = max(1, min(graph.task_bytes // 8, _MOST_HELD_EDGES))
    tasks = min(adjacency.count, graph.tasks * (1 + graph.edge_count // (held_edges * graph.tasks)))
    groups, total = [range(first, adjacency.count, tasks) for first in range(tasks)], np.zeros(size, np.int64)
    for first in range(0, tasks, graph.tasks):
        total += sum(adjacency.against_all(groups[first : first + graph.tasks], count_through))
    return total
