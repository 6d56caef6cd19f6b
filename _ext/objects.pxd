from libc.stdint cimport int64_t

from .memory cimport Arena, Buffer
from .views cimport View


cdef class Encoder:
    cdef object pickler
    cdef list pickled
    cdef Buffer buffer
    cdef int64_t size
    cdef set containers

    cpdef bytes dumps(self, value)
    cdef int encode(self, value, View* view, Arena arena) except -1
    cdef char* put(self, char tag, int64_t size) except NULL
    cdef bint put_word(self, char tag, int64_t word) except -1
    cdef bint put_bytes(self, char tag, const char* data, int64_t size) except -1
    cdef bint write(self, value, int depth) except -1
    cdef bint write_all(self, values, int depth) except -1
    cdef bint write_other(self, value, int depth) except -1


cdef object decode(const View* view)
