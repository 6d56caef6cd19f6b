# The unscaled values of decimals. Two columns hold one: high * 2**64 + low, both signed.

from libc.stdint cimport int64_t, uint64_t

from .rows cimport Column


cdef extern from *:
    ctypedef long long int128 "__int128_t"
    ctypedef unsigned long long uint128 "__uint128_t"


cdef enum:
    MAX_PRECISION = 38


cpdef enum Rounding:
    HALF_UP
    HALF_EVEN
    FLOOR
    CEILING
    DOWN


cdef uint128 ten_to(int exponent) noexcept nogil
cdef bint rescale(int128 value, int shift, Rounding rounding, int precision, int128* out) noexcept nogil
cdef int write_magnitude(uint128 value, int at_least, char* out) noexcept nogil
cdef int digits_of(double positive, uint64_t* digits) except? -999 nogil
cdef double to_double(int128 value, int scale) noexcept nogil


cdef inline int128 wide_at(const Column* words, int64_t i) noexcept nogil:
    return <int128>(<uint128>(<int64_t*>words[0].data)[i] << 64) + (<int64_t*>words[1].data)[i]


cdef inline void set_wide(Column* words, int64_t i, int128 value) noexcept nogil:
    (<int64_t*>words[0].data)[i] = <int64_t>(value >> 64) + (<int64_t>value < 0)
    (<int64_t*>words[1].data)[i] = <int64_t>value


cdef inline uint128 magnitude(int128 value) noexcept nogil:
    return -<uint128>value if value < 0 else <uint128>value
