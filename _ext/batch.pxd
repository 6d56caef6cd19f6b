from libc.stdint cimport int64_t

from .memory cimport Arena
from .rows cimport Index, Rows
from .shape cimport Shape


cdef class Batch:
    cdef readonly Shape shape
    cdef Rows* rows
    cdef object owner  # keeps alive all the memory that `rows` points into
    cdef int64_t known_size


cdef class Indices:
    cdef Index* data
    cdef int64_t length
    cdef Arena arena


cdef Batch wrap(Shape shape, Rows* rows, owner)
cdef Indices new_indices(int64_t length)
