from libc.stdint cimport int64_t

from .memory cimport Arena
from .rows cimport Index


cdef Index* places_by_id(
    const Index* ids, int64_t length, int64_t count, Index* starts, Arena scratch
) except NULL nogil
