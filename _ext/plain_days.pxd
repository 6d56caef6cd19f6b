# The usual spelling of a date, read without a loop.

from libc.stdint cimport int64_t, uint64_t

from .civil cimport days_of
from .intrinsics cimport load64


cdef inline bint read_plain_day(const char* at, int64_t* out) noexcept nogil:
    """Ten bytes such as 2020-01-31. It declines the year 0."""
    cdef uint64_t head = load64(at) ^ 0x2D30302D30303030ULL, tail = (load64(at + 2) >> 48) ^ 0x3030
    if ((head + 0x7F76767F76767676ULL) | head | (tail + 0x7676) | tail) & 0x8080808080808080ULL:
        return False
    head = head * 10 + (head >> 8)
    cdef unsigned int year = (head & 255) * 100 + (head >> 16 & 255), month = head >> 40 & 255
    cdef unsigned int day = (tail & 255) * 10 + (tail >> 8)
    if not year or month - 1U >= 12:
        return False
    if day - 1U >= 28 + (0x3BBEECCU >> 2 * month & 3) and (day != 29 or year % (4 if year % 100 else 400)):
        return False
    out[0] = days_of(year, month, day)
    return True
