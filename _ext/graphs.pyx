"""Loops over a graph whose vertices are numbered from 0.

The neighbours of a part's vertex `i` are `neighbours[starts[i]:starts[i + 1]]`.
"""

from libc.stdint cimport INT32_MAX, int32_t, int64_t, uint8_t, uint32_t, uint64_t

from .intrinsics cimport prefetch
from .ndarrays cimport cells

cdef enum:
    AHEAD = 16  # edges: about as many cache misses as a core can wait for at once


def count_ends(ends, counts):
    cdef const int64_t* end = <int64_t*>cells(ends, 8)
    cdef int64_t* count = <int64_t*>cells(counts, 8)
    cdef int64_t i, length = len(ends)
    with nogil:
        for i in range(length):
            count[end[i]] += 1


cdef inline int64_t root_of(int32_t* parent, int64_t vertex) noexcept nogil:
    while parent[vertex] != vertex:
        parent[vertex] = parent[parent[vertex]]
        vertex = parent[vertex]
    return vertex


def unite(sources, targets, parents):
    """Joins the trees of each edge's ends. A tree's root is its least vertex."""
    cdef const int64_t* source = <int64_t*>cells(sources, 8)
    cdef const int64_t* target = <int64_t*>cells(targets, 8)
    cdef int32_t* parent = <int32_t*>cells(parents, 4)
    cdef int64_t i, a, b, length = len(sources)
    with nogil:
        for i in range(length):
            if i + AHEAD < length:
                prefetch(parent + source[i + AHEAD])
                prefetch(parent + target[i + AHEAD])
            a, b = root_of(parent, source[i]), root_of(parent, target[i])
            if a != b:
                parent[max(a, b)] = min(a, b)


def sum_neighbours(starts, neighbours, values, out):
    cdef const int64_t* start = <int64_t*>cells(starts, 8)
    cdef const int32_t* neighbour = <int32_t*>cells(neighbours, 4)
    cdef const double* value = <double*>cells(values, 8)
    cdef double* result = <double*>cells(out, 8)
    cdef int64_t i, at, length = len(out), last = len(neighbours) - 1
    cdef double total
    with nogil:
        for i in range(length):
            total = 0
            for at in range(start[i], start[i + 1]):
                prefetch(value + neighbour[min(at + 4 * AHEAD, last)])
                total += value[neighbour[at]]
            result[i] = total


def or_neighbours(starts, neighbours, values, out):
    cdef const int64_t* start = <int64_t*>cells(starts, 8)
    cdef const int32_t* neighbour = <int32_t*>cells(neighbours, 4)
    cdef const uint64_t* value = <uint64_t*>cells(values, 8)
    cdef uint64_t* result = <uint64_t*>cells(out, 8)
    cdef int64_t i, at, length = len(out)
    cdef uint64_t bits
    with nogil:
        for i in range(length):
            bits = 0
            for at in range(start[i], start[i + 1]):
                bits |= value[neighbour[at]]
            result[i] = bits


def least_in_group(starts, neighbours, values, groups, own_groups, out):
    """Lowers each of `out` to the least value among the neighbours that are in the vertex's own group."""
    cdef const int64_t* start = <int64_t*>cells(starts, 8)
    cdef const int32_t* neighbour = <int32_t*>cells(neighbours, 4)
    cdef const int32_t* value = <int32_t*>cells(values, 4)
    cdef const int64_t* group = <int64_t*>cells(groups, 8)
    cdef const int64_t* own = <int64_t*>cells(own_groups, 8)
    cdef int32_t* result = <int32_t*>cells(out, 4)
    cdef int64_t i, at, length = len(out)
    with nogil:
        for i in range(length):
            for at in range(start[i], start[i + 1]):
                if value[neighbour[at]] < result[i] and group[neighbour[at]] == own[i]:
                    result[i] = value[neighbour[at]]


def commonest(starts, votes, out):
    """The low half of each vertex's commonest vote, which are sorted. The first wins a tie."""
    cdef const int64_t* start = <int64_t*>cells(starts, 8)
    cdef const int64_t* vote = <int64_t*>cells(votes, 8)
    cdef int32_t* result = <int32_t*>cells(out, 4)
    cdef int64_t i, at, run, longest, length = len(out)
    with nogil:
        for i in range(length):
            run = longest = 0
            for at in range(start[i], start[i + 1]):
                run = run + 1 if run and vote[at] == vote[at - 1] else 1
                if run > longest:
                    longest, result[i] = run, vote[at] & INT32_MAX


def count_triangles(int64_t first, int64_t step, starts, neighbours, spans, held, marks, counts):
    """Adds to all three corners each u -> v -> w with u -> w, where u is of this part and v's neighbours are held.

    Those are `held[spans[v, 0]:spans[v, 1]]`. `marks` is zeros before and after.
    """
    cdef const int64_t* start = <int64_t*>cells(starts, 8)
    cdef const int32_t* neighbour = <int32_t*>cells(neighbours, 4)
    cdef const uint32_t* span = <uint32_t*>cells(spans, 4)
    cdef const int32_t* third = <int32_t*>cells(held, 4)
    cdef uint8_t* mark = <uint8_t*>cells(marks, 1)
    cdef int64_t* count = <int64_t*>cells(counts, 8)
    cdef int64_t i, at, v, k, found, length = len(starts) - 1, last = len(neighbours) - 1
    with nogil:
        for i in range(length):
            for at in range(start[i], start[i + 1]):
                mark[neighbour[at]] = 1
            for at in range(start[i], start[i + 1]):
                prefetch(span + 2 * <int64_t>neighbour[min(at + 2 * AHEAD, last)])
                prefetch(third + span[2 * <int64_t>neighbour[min(at + AHEAD, last)]])
                v, found = neighbour[at], 0
                for k in range(span[2 * v], span[2 * v + 1]):
                    if mark[third[k]]:
                        found += 1
                        count[third[k]] += 1
                if found:
                    count[v] += found
                    count[first + i * step] += found
            for at in range(start[i], start[i + 1]):
                mark[neighbour[at]] = 0
