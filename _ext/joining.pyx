"""Joins as positions: which row of the streamed side goes beside which row of the held side."""

cimport cython
from libc.stdint cimport INT64_MAX, INT64_MIN, int64_t, uint8_t, uint64_t

from .batch cimport Batch, Indices, new_indices
from .grouping cimport places_by_id
from .hashing cimport hash_view, mix
from .intrinsics cimport count_ones
from .kernel cimport Frame, Kernel, flags
from .memory cimport Arena
from .parquet_encodings cimport sift_rows
from .rows cimport INTS, Column, Index
from .views cimport View


cdef enum:
    # A set of numbers has a bit for each in its range, if that stays in the cache or is not much beside their count.
    CACHED_BITS = 1 << 23
    MOST_BITS_PER_KEY = 64
    HASHED_BITS_PER_KEY = 16


@cython.final
cdef class RowsById:
    """The held rows of each id below `count`. Rows with the id `count` match nothing."""

    cdef Arena arena
    cdef Index* starts
    cdef Index* rows  # NULL if each row's id is its position
    cdef int64_t count

    def __cinit__(self, Indices ids not None, int64_t count):
        cdef Arena scratch = Arena()
        cdef const Index* places
        cdef int64_t i, strays = 0
        self.arena, self.count = Arena(), count
        with nogil:
            for i in range(ids.length):
                strays |= (ids.data[i] != i) | (ids.data[i] == count)
            if strays or count != ids.length:
                self.starts = <Index*>self.arena.allocate((count + 2) * sizeof(Index))
                self.rows = <Index*>self.arena.allocate((ids.length + 1) * sizeof(Index))
                places = places_by_id(ids.data, ids.length, count + 1, self.starts, scratch)
                for i in range(ids.length):
                    self.rows[places[i]] = i
                self.starts[count + 1] = self.starts[count]

    @property
    def is_unique(self):
        return self.rows == NULL

    def matches(self, Indices ids not None, int64_t start, int64_t limit, bint only_first):
        """The pairs of the streamed rows from `start` on, until there are about `limit`; and where that ends."""
        cdef int64_t i, j, size, end = start, total = 0
        cdef const Index* starts = self.starts
        cdef bint is_single = only_first or not self.rows
        with nogil:
            if is_single:
                end, total = ids.length, ids.length - start
            while end < ids.length and total < limit:
                total += starts[ids.data[end] + 1] - starts[ids.data[end]]
                end += 1
        cdef Indices streamed = new_indices(total + 1), held = new_indices(total + 1)
        total = 0
        with nogil:
            if not self.rows:
                for i in range(start, end):
                    streamed.data[total], held.data[total] = i, ids.data[i]
                    total += ids.data[i] != self.count
            else:
                for i in range(start, end):
                    size = starts[ids.data[i] + 1] - starts[ids.data[i]]
                    streamed.data[total], held.data[total] = i, self.rows[starts[ids.data[i]]]
                    size = size != 0 if is_single else size
                    for j in range(1, size):
                        streamed.data[total + j], held.data[total + j] = i, self.rows[starts[ids.data[i]] + j]
                    total += size
        streamed.length = held.length = total
        return streamed, held, end


def replace_unless(Indices ids not None, Batch valid not None, Index other):
    cdef const uint8_t* is_valid = <uint8_t*>valid.rows.columns.data
    cdef int64_t i
    with nogil:
        for i in range(ids.length):
            ids.data[i] = ids.data[i] if is_valid[i] else other


def true_positions(Batch tests not None):
    cdef Indices positions = new_indices(tests.rows.length + 8)
    cdef const uint8_t* passes = <uint8_t*>tests.rows.columns.data
    with nogil:
        positions.length = sift_rows(NULL, 0, passes, tests.rows.length, positions.data) - positions.data
    return positions


def run_starts(Indices ascending not None):
    cdef Indices positions = new_indices(ascending.length + 1)
    cdef int64_t i, count = 0
    with nogil:
        for i in range(ascending.length):
            positions.data[count] = i
            count += i == 0 or ascending.data[i] != ascending.data[i - 1]
    positions.length = count
    return positions


def with_unmatched(Indices streamed not None, Indices held not None, int64_t start, int64_t end, Index nothing):
    """The pairs, and in its place each row of `start:end` that has none, beside `nothing`."""
    cdef Indices rows = new_indices(streamed.length + end - start), others = new_indices(streamed.length + end - start)
    cdef int64_t row = start, at = 0, count = 0
    cdef bint is_matched
    with nogil:
        while row < end:
            is_matched = (at < streamed.length) & (streamed.data[at] == row)
            rows.data[count], others.data[count] = row, held.data[at] if is_matched else nothing
            count += 1
            at += is_matched
            row += (at >= streamed.length) | (streamed.data[at] != row)
    rows.length = others.length = count
    return rows, others


cdef inline uint64_t hash_cell(const Column* column, int64_t row) noexcept nogil:
    return mix((<uint64_t*>column.data)[row], 0) if column.layout == INTS else hash_view(<View*>column.data + row)


cdef inline uint64_t bits_of(uint64_t hashed) noexcept nogil:
    return <uint64_t>1 << (hashed & 63) | <uint64_t>1 << (hashed >> 6 & 63) | <uint64_t>1 << (hashed >> 12 & 63)


@cython.final
cdef class KeySet(Kernel):
    """Tests whether a number or a string may be among these keys. `count` is about how many of them differ."""

    cdef Batch keys
    cdef Arena arena
    cdef uint64_t* words
    cdef uint64_t span, mask  # `span` is 0 if the bits are set by hash
    cdef int64_t lowest, highest
    cdef readonly int64_t count

    def __cinit__(self, Batch keys not None):
        cdef const Column* column = keys.rows.columns
        cdef const int64_t* numbers = <int64_t*>column.data
        cdef int64_t i, words = 1, length = keys.rows.length, low = INT64_MAX, high = INT64_MIN
        cdef uint64_t at
        self.keys, self.arena = keys, Arena()
        with nogil:
            for i in range(length if column.layout == INTS else 0):
                low, high = min(low, numbers[i]), max(high, numbers[i])
            self.lowest, self.highest = low, high
            if low <= high and <uint64_t>(high - low) < <uint64_t>(CACHED_BITS + MOST_BITS_PER_KEY * length):
                self.span = high - low + 1
                words = self.span // 64 + 1
            while not self.span and 64 * words < HASHED_BITS_PER_KEY * length:
                words *= 2
            self.words, self.mask = <uint64_t*>self.arena.allocate_zeros(8 * words), words - 1
            for i in range(length):
                if self.span:
                    at = numbers[i] - low
                    self.words[at >> 6] |= <uint64_t>1 << (at & 63)
                else:
                    at = hash_cell(column, i)
                    self.words[at >> 32 & self.mask] |= bits_of(at)
            for i in range(words):
                self.count += count_ones(self.words[i]) if self.words[i] else 0
            self.count = self.count if self.span else (self.count + 2) // 3

    def __reduce__(self):
        return KeySet, (self.keys,)

    @property
    def bounds(self):
        return (self.lowest, self.highest) if self.lowest <= self.highest else None

    cdef int run(self, Frame f) except -1 nogil:
        cdef const int64_t* numbers = <int64_t*>f.inputs.data
        cdef const uint64_t* words = self.words
        cdef uint8_t* out = flags(f.outputs[0])
        cdef uint64_t at, bits, span = self.span, mask = self.mask
        cdef int64_t i, length = f.length, lowest = self.lowest
        if span:
            for i in range(length):
                at = min(<uint64_t>(numbers[i] - lowest), span)  # the bit after the last is never set
                out[i] = words[at >> 6] >> (at & 63) & 1
        else:
            for i in range(length):
                at = hash_cell(f.inputs, i)
                bits = bits_of(at)
                out[i] = words[at >> 32 & mask] & bits == bits
        return 0
