# Exact conversions between doubles and decimal digits.

from libc.stdint cimport int64_t, uint64_t

from .intrinsics cimport bytes_between, bytes_equal, load64, trailing_zeros
from .kernel cimport Status


cdef enum:
    MAX_EXACT_POWER = 22  # of ten, in a double


cdef double power_of_ten(int exponent) noexcept nogil
cdef bint scale_and_round(double value, int places, double* out) noexcept nogil
cdef Status read_int(const char* data, int64_t length, int64_t* out) noexcept nogil
cdef Status read_float(const char* data, int64_t length, double* out) noexcept nogil
cdef int write_digits(uint64_t value, int at_least, char* out) noexcept nogil
cdef bint shortest_digits(double value, uint64_t* digits, int* exponent) noexcept nogil
cdef int write_shortest(double value, char* out) noexcept nogil
cdef int write_fixed(double value, int places, char* out) noexcept nogil


cdef inline uint64_t value_of_digits(const char* data, int count) noexcept nogil:
    """Of up to eight digits, without a branch."""
    cdef uint64_t word = (load64(data) & 0x0F0F0F0F0F0F0F0FULL) << (32 - 4 * count) << (32 - 4 * count)
    word = (word * 10 + (word >> 8)) & 0x00FF00FF00FF00FFULL
    word = (word * 100 + (word >> 16)) & 0x0000FFFF0000FFFFULL
    return (word * 10000 + (word >> 32)) & 0xFFFFFFFFULL


cdef inline bint read_short_int(const char* data, int64_t length, int64_t* out) noexcept nogil:
    """For a minus or none, and up to 15 digits. Reads past the end."""
    cdef int64_t minus = data[0] == c'-', count = length - minus, value
    data += minus
    if not 0 < count <= trailing_zeros(~(bytes_between(data, c'0', c'9') & 0x7FFF)):
        return False
    if count <= 8:
        value = value_of_digits(data, count)
    else:
        value = value_of_digits(data, count - 8) * 100000000 + value_of_digits(data + count - 8, 8)
    out[0] = (value ^ -minus) + minus
    return True


cdef inline bint read_short_float(const char* data, int64_t length, double* out) noexcept nogil:
    """For a minus or none, up to eight digits, and perhaps a point and up to seven more. Reads past the end."""
    cdef double[8] powers = [1e0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7]
    cdef int64_t minus = data[0] == c'-', count = length - minus
    data += minus
    if not 0 < count <= 16:
        return False
    cdef uint64_t others = ~<uint64_t>bytes_between(data, c'0', c'9') | <uint64_t>-1 << count
    cdef int whole = trailing_zeros(others), places = max(count - whole - 1, 0)
    cdef uint64_t point = bytes_equal(data, c'.') & others & -others
    if (others ^ point) & ((1 << count) - 1) or not 0 < whole <= 8 or places > 7:
        return False
    cdef double digits = <int64_t>value_of_digits(data, whole) * powers[places]
    out[0] = (digits + <int64_t>value_of_digits(data + whole + 1, places)) / powers[places] * (1 - 2 * minus)
    return True
