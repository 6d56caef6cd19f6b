from libc.stdint cimport int64_t, uint32_t, uint64_t

from .memory cimport Arena, Buffer
from .rows cimport Index, Rows
from .shape cimport Shape


ctypedef struct Slots:
    uint32_t* slots  # 0 if empty, else the key's id + 1 under the bits of `mask`, and a part of its hash above them
    uint32_t mask
    uint64_t* keys  # by id: a word for each column, two for a view
    int words
    int views  # the views come first in a key
    int64_t count
    # While keys are single numbers in a small range, `slots` is indexed by `key - lowest` and holds ids + 1 alone.
    int64_t lowest
    uint64_t span


cdef class KeyTable:
    cdef readonly Shape shape
    cdef Slots index
    cdef Buffer slot_buffer, key_buffer
    cdef Arena strings
    cdef uint64_t widest_span
    cdef int64_t expected

    # Both write an id for each row. `find_rows` writes the number of keys for a row that is not there, and may
    # be called by many threads at once.
    cdef int insert_rows(self, const Rows* keys, Index* ids, Arena scratch) except -1 nogil
    cdef int find_rows(self, const Rows* keys, Index* ids, Arena scratch) except -1 nogil
    cdef int make_room(self, int64_t count) except -1 nogil
    cdef int fit_range(self, const int64_t* keys, int64_t length) except -1 nogil
    cdef int look_up(self, const Rows* keys, Index* ids, bint insert, Arena scratch) except -1 nogil
