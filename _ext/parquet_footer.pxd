from libc.stdint cimport int64_t

from .memory cimport Arena
from .thrift cimport Span


cpdef enum Physical:
    BOOLEAN
    INT32
    INT64
    INT96
    FLOAT
    DOUBLE
    BYTE_ARRAY
    FIXED_LEN_BYTE_ARRAY


# One column of one row group.
ctypedef struct Stretch:
    int64_t rows, start, size, plain_size, codec
    int64_t nulls, distinct  # -1 if unknown
    Span low, high
    bint has_signed_limits  # old writers compared every type as signed bytes or numbers
    int64_t page_limits, page_limits_size, page_places, page_places_size


cdef class Footer:
    cdef bytes data
    cdef Arena arena
    cdef Stretch* stretches
    cdef int64_t data_size
    cdef readonly int leaf_count
    cdef readonly list elements, group_rows, group_middles
    cdef readonly bytes schema_bytes
    cdef readonly dict pairs

    cdef const Stretch* stretch(self, int64_t group, int leaf) except NULL
