from libc.stdint cimport int64_t, uint8_t


cdef int64_t first_invalid(const uint8_t* data, int64_t length) noexcept nogil
