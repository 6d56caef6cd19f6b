# Doubles as integers of the same order, with NaN above all others and -0.0 below 0.0.

from libc.math cimport isnan
from libc.stdint cimport INT64_MAX, int64_t

from .intrinsics cimport load64


cdef inline int64_t flipped(int64_t bits) noexcept nogil:
    """Between a double's bits and its key, both ways."""
    return bits ^ ((bits >> 63) & INT64_MAX)


cdef inline int64_t key_of(double value) noexcept nogil:
    return 0x7FF8000000000000LL if isnan(value) else flipped(load64(&value))
