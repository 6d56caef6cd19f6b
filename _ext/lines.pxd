from libc.stdint cimport int64_t, uint8_t

from .memory cimport Arena, Buffer


cdef class Text:
    cdef Arena arena
    cdef char* data
    cdef int64_t capacity, count
    cdef Buffer views
    cdef bint is_ascii
    cdef readonly int64_t length, used

    cdef int make_room(self) except -1 nogil
    cdef int split_at_line_endings(self, bint is_last) except -1 nogil
    cdef int split_at(self, const char* delimiter, int64_t size) except -1 nogil
    cdef int add_line(self, int64_t end) except -1 nogil


cdef int64_t first_invalid(const uint8_t* data, int64_t length) noexcept nogil
