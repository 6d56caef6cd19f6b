from libc.stdint cimport int64_t

from .memory cimport Arena
from .rows cimport Index, Rows


cdef Rows* sort_by_id(
    const Rows* rows, const Index* ids, int64_t count, Index* starts, Arena arena, Arena scratch
) except NULL nogil
