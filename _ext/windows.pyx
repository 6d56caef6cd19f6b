"""Window functions over sorted rows. A frame is a stretch of rows: a `Range` for each row, moving only forward."""

from libc.stdint cimport int64_t, uint8_t
from libc.string cimport memcpy

from .batch cimport Batch, Indices, new_indices, wrap
from .memory cimport Arena
from .merging cimport How, Merge, merge_rows
from .rows cimport INTS, RANGES, VIEWS, Column, Index, Range, Rows, new_column, new_rows, zero_columns
from .shape cimport INT, scalar
from .sorting cimport compare_rows
from .views cimport View, views_equal


cdef enum:
    DIRECT_ROWS = 32  # up to here a sliding frame is folded anew, left to right, which rounds as Spark does


cdef class Stretches:
    """For each row, where a stretch of rows starts and ends."""

    cdef Arena arena
    cdef int64_t length
    cdef Index* starts
    cdef Index* ends

    def __cinit__(self, int64_t length):
        self.arena, self.length = Arena(), length
        self.starts = <Index*>self.arena.allocate(length * sizeof(Index))
        self.ends = <Index*>self.arena.allocate(length * sizeof(Index))

    @staticmethod
    def of(const int64_t[::1] starts, const int64_t[::1] ends):
        cdef Stretches made = Stretches(starts.shape[0])
        cdef int64_t i
        for i in range(made.length):
            made.starts[i], made.ends[i] = starts[i], ends[i]
        return made


def equal_runs(Batch keys not None, Stretches within=None):
    """The run of equal keys that each row is in. Runs also end where those of `within` do."""
    cdef int64_t i, length = keys.rows.length
    cdef Stretches runs = Stretches(length)
    cdef uint8_t* is_first = <uint8_t*>runs.arena.allocate_zeros(length + 1)
    cdef const Column* column
    cdef Index edge = 0
    cdef int c
    with nogil:
        for c in range(keys.rows.width):
            column = &keys.rows.columns[c]
            if column.layout == INTS:
                for i in range(1, length):
                    is_first[i] |= (<int64_t*>column.data)[i] != (<int64_t*>column.data)[i - 1]
            elif column.layout == VIEWS:
                for i in range(1, length):
                    is_first[i] |= not views_equal(<View*>column.data + i, <View*>column.data + i - 1)
            else:
                for i in range(1, length):
                    is_first[i] |= column.data[i] != column.data[i - 1]
        for i in range(length if within is not None else 0):
            is_first[i] |= within.starts[i] == i
        for i in range(length):
            edge = i if is_first[i] else edge
            runs.starts[i] = edge
        edge = length
        for i in range(length - 1, -1, -1):
            runs.ends[i] = edge
            edge = i if is_first[i] else edge
    return runs


def places(str what, Stretches partitions not None, Stretches peers not None):
    """Counted from each partition's start: "row_number", "rank", "dense_rank", "last_peer" or "size"."""
    cdef Arena arena = Arena()
    cdef int64_t i, rank = 0, length = partitions.length
    cdef Rows* rows = new_rows(length, 1, arena)
    cdef int64_t* out = <int64_t*>new_column(rows.columns, INTS, length, arena)
    cdef bint is_dense = what == "dense_rank", is_own = what == "row_number", is_start = what == "rank"
    cdef const Index* edges = peers.starts if is_start else peers.ends if what == "last_peer" else partitions.ends
    with nogil:
        for i in range(length):
            if is_dense:
                rank = (0 if partitions.starts[i] == i else rank) + (peers.starts[i] == i)
                out[i] = rank
            else:
                out[i] = (i + 1 if is_own else edges[i] + is_start) - partitions.starts[i]
    return wrap(scalar(INT), rows, arena)


cdef void find_edges(
    const Rows* order, const Rows* edges, Stretches partitions, int takes_equal, Index* out
) noexcept nogil:
    cdef int64_t i, at = 0
    for i in range(partitions.length):
        at = i if partitions.starts[i] == i else at
        while at < partitions.ends[i] and compare_rows(order, at, edges, i) < takes_equal:
            at += 1
        out[i] = at


def count_before(Batch order not None, Batch keys not None, bint takes_equal, int64_t[::1] out):
    """For each of the ascending keys, how many of the sorted rows are lower, or with `takes_equal` no higher."""
    cdef int64_t i, at = 0
    with nogil:
        for i in range(keys.rows.length):
            while at < order.rows.length and compare_rows(order.rows, at, keys.rows, i) < takes_equal:
                at += 1
            out[i] = at


def frames(Stretches partitions not None, Stretches peers, Batch order not None, start, end):
    """An edge is None, an offset in rows, or a batch of keys like `order`. With `peers`, 0 is the row's peers."""
    cdef Stretches out = Stretches(partitions.length)
    cdef int64_t i, offset, length = partitions.length
    cdef Index* edges
    cdef Batch keys
    cdef bint is_end
    for is_end, edge in enumerate((start, end)):
        edges = out.ends if is_end else out.starts
        if isinstance(edge, Batch):
            keys = edge
            with nogil:
                find_edges(order.rows, keys.rows, partitions, is_end, edges)
        elif edge is None:
            memcpy(edges, partitions.ends if is_end else partitions.starts, length * sizeof(Index))
        elif peers is not None:
            memcpy(edges, peers.ends if is_end else peers.starts, length * sizeof(Index))
        else:
            offset = edge + is_end
            with nogil:
                for i in range(length):
                    edges[i] = max(<int64_t>partitions.starts[i], min(i + offset, <int64_t>partitions.ends[i]))
    for i in range(length):
        out.ends[i] = max(out.starts[i], out.ends[i])
    return out


cdef inline void copy_state(Column* to, int64_t at, const Column* source, int64_t row, int width) noexcept nogil:
    cdef int c
    for c in range(width):
        (<int64_t*>to[c].data)[at] = (<int64_t*>source[c].data)[row]


def fold_frames(How how, Batch terms not None, Stretches frames not None):
    """A long sliding frame is two parts: the states of all suffixes up to a pivot, and one state from there on."""
    cdef Arena arena = Arena(), scratch = Arena()
    cdef int64_t i, j, start, end, length = frames.length, last = terms.rows.length, pivot = 0, reached = 0
    cdef Merge merge = Merge(how, terms.rows.width)
    cdef Rows* out = new_rows(length, merge.width, arena)
    cdef Column* suffixes = NULL
    cdef const Column* given = terms.rows.columns
    with nogil:
        zero_columns(out.columns, &terms.shape.node, length, arena)
        for i in range(length):
            start, end = frames.starts[i], frames.ends[i]
            if i and start == frames.starts[i - 1] and end >= frames.ends[i - 1]:
                copy_state(out.columns, i, out.columns, i - 1, merge.width)
                merge_rows(merge, out.columns, NULL, i, given, frames.ends[i - 1], end - frames.ends[i - 1])
                continue
            if end - start <= DIRECT_ROWS or not i or start >= frames.ends[i - 1]:
                merge_rows(merge, out.columns, NULL, i, given, start, end - start)
                continue
            if not suffixes:  # the state from the pivot on comes after them, and then zeros
                suffixes = new_rows(0, merge.width, scratch).columns
                zero_columns(suffixes, &terms.shape.node, last + 2, scratch)
            if start >= pivot or end < reached:
                pivot = reached = end
                for j in range(end - 1, start - 1, -1):
                    copy_state(suffixes, j, given, j, merge.width)
                    merge_rows(merge, suffixes, NULL, j, suffixes, j + 1, j + 1 < end)
                copy_state(suffixes, last, suffixes, last + 1, merge.width)
            merge_rows(merge, suffixes, NULL, last, given, reached, end - reached)
            reached = end
            copy_state(out.columns, i, suffixes, start, merge.width)
            merge_rows(merge, out.columns, NULL, i, suffixes, last, 1)
    return wrap(terms.shape, out, arena)


def nth_in_frames(Batch values not None, Stretches frames not None, int64_t n):
    """Where each frame's nth optional value that is present lies, counted from its end if negative.

    A frame that has none gives the position after the last row.
    """
    cdef int64_t i, at, count = 0, length = frames.length
    cdef Indices out = new_indices(length)
    cdef Arena scratch = Arena()
    cdef Index* before = <Index*>scratch.allocate((length + 1) * sizeof(Index))
    cdef Index* present = <Index*>scratch.allocate((length + 1) * sizeof(Index))
    with nogil:
        for i in range(length):
            before[i], present[count] = count, i
            count += values.rows.columns.data[i]
        before[length] = count
        for i in range(length):
            at = before[frames.starts[i]] + n - 1 if n > 0 else before[frames.ends[i]] + n
            out.data[i] = present[at] if before[frames.starts[i]] <= at < before[frames.ends[i]] else length
    return out


def best_in_frames(Batch values not None, int compared, Stretches frames not None, int wins_on):
    """As `nth_in_frames`, for the value whose first `compared` columns win. `wins_on` is as in `states`."""
    cdef int64_t i, head = 0, tail = 0, reached = 0, length = frames.length
    cdef Indices out = new_indices(length)
    cdef Arena scratch = Arena()
    cdef Index* hopeful = <Index*>scratch.allocate(values.rows.length * sizeof(Index))  # each beats all after it
    cdef Rows keys = Rows(length, compared, values.rows.columns + 1)
    cdef int order
    with nogil:
        for i in range(length):
            while reached < frames.ends[i]:
                if values.rows.columns.data[reached]:
                    while tail > head:
                        order = compare_rows(&keys, reached, &keys, hopeful[tail - 1])
                        if not wins_on >> ((order >= 0) + (order > 0)) & 1:
                            break
                        tail -= 1
                    hopeful[tail] = reached
                    tail += 1
                reached += 1
            while head < tail and hopeful[head] < frames.starts[i]:
                head += 1
            out.data[i] = hopeful[head] if head < tail else values.rows.length
    return out


def join_frames(Batch lists not None, Stretches frames not None):
    """For each frame, its rows' lists end to end. The results share their items."""
    cdef Batch items = lists.items()
    cdef Arena arena = Arena()
    cdef int64_t i, length = frames.length
    cdef Rows* rows = new_rows(length, 1, arena)
    cdef Range* out = <Range*>new_column(rows.columns, RANGES, length, arena)
    cdef Index* before = <Index*>arena.allocate((lists.rows.length + 1) * sizeof(Index))
    rows.columns.items, before[0] = items.rows, 0
    for i in range(lists.rows.length):
        before[i + 1] = before[i] + (<Range*>lists.rows.columns.data)[i].length
    for i in range(length):
        out[i] = Range(before[frames.starts[i]], before[frames.ends[i]] - before[frames.starts[i]])
    return wrap(lists.shape, rows, (arena, items))
