# Exact conversions between doubles and decimal digits.

from libc.stdint cimport int64_t, uint64_t

from .kernel cimport Status


cdef enum:
    MAX_EXACT_POWER = 22  # of ten, in a double


cdef double power_of_ten(int exponent) noexcept nogil
cdef bint scale_and_round(double value, int places, double* out) noexcept nogil
cdef Status read_int(const char* data, int64_t length, int64_t* out) noexcept nogil
cdef Status read_float(const char* data, int64_t length, double* out) noexcept nogil
cdef int write_digits(uint64_t value, int at_least, char* out) noexcept nogil
cdef int write_shortest(double value, char* out) noexcept nogil
cdef int write_fixed(double value, int places, char* out) noexcept nogil
