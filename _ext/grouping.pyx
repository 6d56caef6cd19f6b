"""Gathers rows by a dense id."""

from libc.stdint cimport uint8_t
from libc.string cimport memcpy, memset

from .batch cimport Batch, Indices, new_indices, wrap
from .rows cimport RANGES, Column, Range, Rows, new_column, new_rows, put_cells
from .shape cimport list_of


cdef Index* places_by_id(
    const Index* ids, int64_t length, int64_t count, Index* starts, Arena scratch
) except NULL nogil:
    """Where a stable sort by ids below `count` puts each row. Rows of id `i` go to `starts[i]:starts[i + 1]`."""
    cdef Index* places = <Index*>scratch.allocate(length * sizeof(Index))
    cdef Index* counts = starts + 1
    cdef int64_t i
    memset(starts, 0, (count + 1) * sizeof(Index))
    for i in range(length):
        places[i] = counts[ids[i]]
        counts[ids[i]] += 1
    for i in range(count):
        starts[i + 1] += starts[i]
    for i in range(length):
        places[i] += starts[ids[i]]
    return places


def group_values(Batch values not None, Indices ids not None, int64_t count, container=list):
    """A batch of `count` lists, in which list `i` holds the values of id `i` in their order."""
    cdef Arena arena = Arena(), scratch = Arena()
    cdef Rows* rows = new_rows(count, 1, arena)
    cdef Range* ranges = <Range*>new_column(rows.columns, RANGES, count, arena)
    cdef Index* starts = <Index*>scratch.allocate((count + 1) * sizeof(Index))
    cdef Index* places
    cdef Rows* items
    cdef Column* column
    cdef int64_t i
    cdef int c
    if ids.length != values.rows.length:
        raise ValueError("Each value needs one id.")
    with nogil:
        places = places_by_id(ids.data, ids.length, count, starts, scratch)
        rows.columns.items = items = new_rows(ids.length, values.rows.width, arena)
        for c in range(items.width):
            column = &values.rows.columns[c]
            new_column(&items.columns[c], column.layout, ids.length, arena)
            put_cells(column.layout, column.data, places, ids.length, items.columns[c].data)
            items.columns[c].items = column.items
        for i in range(count):
            ranges[i].start, ranges[i].length = starts[i], starts[i + 1] - starts[i]
    return wrap(list_of(values.shape, container), rows, (arena, values.owner))


def repeat_as_list(Batch items not None, int64_t length):
    """A batch in which every row is the list of all `items`."""
    cdef Arena arena = Arena()
    cdef Rows* rows = new_rows(length, 1, arena)
    cdef Range* ranges = <Range*>new_column(rows.columns, RANGES, length, arena)
    cdef int64_t i
    rows.columns.items = items.rows
    for i in range(length):
        ranges[i].start, ranges[i].length = 0, items.rows.length
    return wrap(list_of(items.shape), rows, (arena, items))


def list_cuts(Batch lists not None, int64_t limit):
    """Row positions, from 0 to the end, that cut a batch of lists into stretches of about `limit` items."""
    cdef const Range* ranges = <Range*>lists.rows.columns.data
    cdef int64_t i = 0, items
    cuts = [0]
    while i < lists.rows.length:
        with nogil:
            items = 0
            while i < lists.rows.length and items < limit:
                items += ranges[i].length
                i += 1
        cuts.append(i)
    return cuts


def positions_of(Indices ids not None, Index wanted, bint equal=True):
    cdef Indices positions = new_indices(ids.length)
    cdef int64_t i, count = 0
    with nogil:
        for i in range(ids.length):
            positions.data[count] = i
            count += (ids.data[i] == wanted) == equal
    positions.length = count
    return positions


def interleave(Indices first not None, Indices second not None):
    """Merges two ascending sequences, and gives the positions of their values in the two laid end to end."""
    cdef Indices order = new_indices(first.length + second.length)
    cdef int64_t i = 0, j = 0
    with nogil:
        while i + j < order.length:
            if j == second.length or (i < first.length and first.data[i] <= second.data[j]):
                order.data[i + j] = i
                i += 1
            else:
                order.data[i + j] = first.length + j
                j += 1
    return order


def count_below(Indices ascending not None, Index bound):
    cdef int64_t count = 0
    while count < ascending.length and ascending.data[count] < bound:
        count += 1
    return count


def concat_indices(list parts):
    cdef Indices part, joined = new_indices(sum([len(part) for part in parts]))
    cdef int64_t at = 0
    for part in parts:
        memcpy(joined.data + at, part.data, part.length * sizeof(Index))
        at += part.length
    return joined


cdef class Marks:
    """Remembers which of the ids below `count` were seen. The id `count`, for no match, is let through."""

    cdef Arena arena
    cdef uint8_t* seen
    cdef int64_t count

    def __cinit__(self, int64_t count):
        self.arena, self.count = Arena(), count
        self.seen = <uint8_t*>self.arena.allocate_zeros(count + 1)

    def mark(self, Indices ids not None):
        cdef int64_t i
        with nogil:
            for i in range(ids.length):
                self.seen[ids.data[i]] = True

    def new_among(self, Indices ids not None):
        """The positions of the ids that have not been seen."""
        cdef Indices positions = new_indices(ids.length + 1)
        cdef int64_t i
        positions.length = 0
        for i in range(ids.length):
            positions.data[positions.length] = i
            positions.length += not self.seen[ids.data[i]]
        return positions

    def unmarked(self):
        cdef Indices ids = new_indices(self.count)
        cdef int64_t i
        ids.length = 0
        for i in range(self.count):
            ids.data[ids.length] = i
            ids.length += not self.seen[i]
        return ids
