from .memory cimport Arena
from .views cimport View


cdef class Encoder:
    cdef object pickler
    cdef list written

    cpdef bytes dumps(self, value)
    cdef int encode(self, value, View* view, Arena arena) except -1


cdef object decode(const View* view)
