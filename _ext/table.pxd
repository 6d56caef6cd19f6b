from libc.stdint cimport int64_t, uint32_t, uint64_t

from .memory cimport Arena, Buffer
from .rows cimport Index, Rows
from .shape cimport Shape


ctypedef struct Slots:
    uint32_t* slots  # 0 if empty, else the key's id + 1 under the bits of `mask`, and a part of its hash above them
    uint32_t mask
    uint64_t* keys  # by id: a word for each number or 64 flags, two for a view
    int words
    int views  # the views come first in a key
    int64_t count
    # While keys are single numbers in a small range, `slots` is indexed by `key - lowest` and holds ids + 1 alone.
    int64_t lowest
    uint64_t span


# Several columns of numbers in small ranges give a place in an array, which has the ids + 1 that are known so far.
ctypedef struct Grid:
    uint32_t* ids
    int64_t* lowest
    int* bits
    int64_t size


cdef class KeyTable:
    cdef readonly Shape shape
    cdef Slots index
    cdef Buffer slot_buffer, key_buffer
    cdef Arena strings
    cdef uint64_t widest_span
    cdef int64_t expected
    cdef Grid grid
    cdef Slots copies  # the same strings by their addresses, which hold for one batch
    cdef Buffer shortcut_slots, copy_keys, copy_ids
    cdef int64_t batches_to_skip
    cdef bint has_long_strings

    # Both write an id for each row. `find_rows` writes the number of keys for a row that is not there, and may
    # be called by many threads at once.
    cdef int insert_rows(self, const Rows* keys, Index* ids, Arena scratch) except -1 nogil
    cdef int find_rows(self, const Rows* keys, Index* ids, Arena scratch) except -1 nogil
    cdef int make_room(self, int64_t count) except -1 nogil
    cdef int fit_range(self, const int64_t* keys, int64_t length) except -1 nogil
    cdef int look_up(self, const Rows* keys, Index* ids, bint insert, Arena scratch) except -1 nogil
    cdef int find_tile(self, const uint64_t* tile, int64_t length, Index* ids, bint insert) except -1 nogil
    cdef int lay_grid(self, const Rows* keys) except -1 nogil
    cdef int insert_by_grid(self, const Rows* keys, Index* ids, uint64_t* tile) except -1 nogil
    cdef int64_t insert_copies(self, const Rows* keys, Index* ids, uint64_t* tile) except -1 nogil
