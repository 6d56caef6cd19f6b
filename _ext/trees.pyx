"""Decision trees: bins, the histograms that splits are chosen from, and the way from the root to a leaf.

A node's children are next to each other. `lefts` has each node's left child, and a leaf is its own.
"""

from libc.stdint cimport int32_t, int64_t, uint8_t, uint16_t, uint32_t

from .cloning cimport cloned_void
from .memory cimport Arena
from .ndarrays cimport cells


cdef extern from * nogil:
    """
    typedef double Four __attribute__((vector_size(32), aligned(8)));
    #define add_four(cell, row) (*(Four*)(cell) += *(const Four*)(row))
    """
    void add_four(double* cell, const double* row)


ctypedef fused Bin:
    uint8_t
    uint16_t


def put_in_bins(values, edges, out):
    """Counts the edges below each value. Each feature's row of `edges` is filled with infinity to a power of two."""
    cdef const double* value = <double*>cells(values, 8)
    cdef const double* first = <double*>cells(edges, 8)
    cdef int size = out.itemsize
    cdef void* bins = cells(out, size)
    cdef int64_t i, j, low, step, rows = len(values), features = len(edges), count = edges.shape[1]
    with nogil:
        for i in range(rows):
            for j in range(features):
                low, step = 0, count >> 1
                while step:
                    low += step & -<int64_t>(first[j * count + low + step - 1] < value[i * features + j])
                    step >>= 1
                if size == 1:
                    (<uint8_t*>bins)[i * features + j] = low
                else:
                    (<uint16_t*>bins)[i * features + j] = low


def descend(bins, rows, nodes, lefts, features, goes_right, int levels):
    """Moves each of these rows so many levels down from its node. `goes_right` has a flag for each node and bin."""
    cdef int size = bins.itemsize
    cdef const void* table = cells(bins, size)
    cdef const uint16_t* row = <uint16_t*>cells(rows, 2)
    cdef int32_t* node = <int32_t*>cells(nodes, 4)
    cdef const int32_t* left = <int32_t*>cells(lefts, 4)
    cdef const int32_t* feature = <int32_t*>cells(features, 4)
    cdef const uint8_t* way = <uint8_t*>cells(goes_right, 1)
    cdef int64_t i, at, _level, count = len(rows), width = bins.shape[1], ways = goes_right.shape[1]
    with nogil:
        for _level in range(levels):
            for i in range(count):
                at = row[i] * width + feature[node[i]]
                at = (<uint8_t*>table)[at] if size == 1 else (<uint16_t*>table)[at]
                node[i] = left[node[i]] + way[node[i] * ways + at]


ctypedef struct Tally:
    const uint16_t* rows
    const int32_t* nodes
    const int32_t* slots
    const int32_t* features
    const uint8_t* copies
    const double* labels
    const double* weights
    const uint32_t* wanted
    double* sums
    int64_t count, width, chosen, bins, stats
    bint is_regression


cdef cloned_void tally(const Bin* bins, Tally t) noexcept nogil:
    cdef int64_t k, i, j, slot, label, stride = t.bins * t.stats
    cdef const Bin* own
    cdef const int32_t* features
    cdef double* sums
    cdef double[4] row
    cdef double copies, weight
    for k in range(t.count):
        i = t.wanted[k]
        slot, own, copies = t.slots[t.nodes[i]], bins + t.rows[i] * t.width, t.copies[i]
        weight = copies * t.weights[t.rows[i]] if t.weights else copies
        sums, features = t.sums + slot * t.chosen * stride, t.features + slot * t.chosen
        if t.is_regression:
            row[0], row[1], row[3] = weight, weight * t.labels[t.rows[i]], copies
            row[2] = row[1] * t.labels[t.rows[i]]
            if t.chosen == t.width:
                for j in range(t.chosen):
                    add_four(sums + j * stride + 4 * own[j], row)
            else:
                for j in range(t.chosen):
                    add_four(sums + j * stride + 4 * own[features[j]], row)
        else:
            label = <int64_t>t.labels[t.rows[i]]
            for j in range(t.chosen):
                sums[j * stride + t.stats * own[features[j]] + label] += weight
            for j in range(t.chosen if t.weights else 0):
                sums[j * stride + t.stats * own[features[j]] + t.stats - 1] += copies


def add_histograms(bins, labels, weights, rows, copies, nodes, slots, features, bint is_regression, sums):
    """Adds each row whose node has a slot to `sums[slot, feature, bin]`, for that slot's `features`.

    A regression's cell has the weight, the sum, the sum of squares and the count. A classification's has each class's
    weight and then, if there are `weights`, the count.
    """
    cdef int size = bins.itemsize
    cdef const void* table = cells(bins, size)
    cdef int64_t i, count = len(rows)
    cdef Arena arena = Arena()
    cdef uint32_t* wanted = <uint32_t*>arena.allocate(4 * count + 4)
    cdef Tally t
    t.rows, t.nodes, t.slots = <uint16_t*>cells(rows, 2), <int32_t*>cells(nodes, 4), <int32_t*>cells(slots, 4)
    t.features, t.copies, t.wanted = <int32_t*>cells(features, 4), <uint8_t*>cells(copies, 1), wanted
    t.labels, t.sums, t.count = <double*>cells(labels, 8), <double*>cells(sums, 8), 0
    t.weights = NULL if weights is None else <double*>cells(weights, 8)
    t.width, t.is_regression = bins.shape[1], is_regression
    t.chosen, t.bins, t.stats = sums.shape[1:]
    with nogil:
        for i in range(count):
            wanted[t.count] = i
            t.count += t.slots[t.nodes[i]] >= 0
        if size == 1:
            tally(<const uint8_t*>table, t)
        else:
            tally(<const uint16_t*>table, t)


def find_leaves(values, lefts, features, thresholds, set_starts, sets, int levels, out):
    """A node that splits on categories has a start in `sets`: their number, then whether each goes right, and last
    whether any other does. Any other node has -1, and a leaf the threshold infinity.
    """
    cdef const double* table = <double*>cells(values, 8)
    cdef const int32_t* left = <int32_t*>cells(lefts, 4)
    cdef const int32_t* feature = <int32_t*>cells(features, 4)
    cdef const double* threshold = <double*>cells(thresholds, 8)
    cdef const int32_t* start = <int32_t*>cells(set_starts, 4)
    cdef const int32_t* ways = <int32_t*>cells(sets, 4)
    cdef int32_t* node = <int32_t*>cells(out, 4)
    cdef int64_t i, tile, _level, at, category, count = len(values), width = values.shape[1]
    cdef double value
    with nogil:
        for tile in range(0, count, 256):  # rows go down side by side, so that none waits for its own loads
            for _level in range(levels):
                for i in range(tile, min(tile + 256, count)):
                    at = node[i]
                    value = table[i * width + feature[at]]
                    if start[at] < 0:
                        node[i] = left[at] + ((not value <= threshold[at]) & (left[at] != at))
                    else:
                        category = ways[start[at]]
                        if 0 <= value < category and value == <int64_t>value:
                            category = <int64_t>value
                        node[i] = left[at] + ways[start[at] + 1 + category]
