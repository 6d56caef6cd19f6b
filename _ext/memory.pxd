from libc.stdint cimport int64_t


cdef enum:
    # Every allocation may be read, but not written, this far past its end, so that loops can load whole words.
    PADDING = 64


ctypedef struct Chunk:
    Chunk* next
    int64_t size
    int64_t is_slab
    int64_t unused


cdef class Arena:
    cdef Chunk* chunks
    cdef char* cursor
    cdef char* limit
    cdef int64_t heap_limit
    cdef readonly int64_t size

    cdef void* allocate(self, int64_t size) except NULL nogil
    cdef void* allocate_zeros(self, int64_t size) except NULL nogil
    cdef void shrink_last(self, void* start, int64_t size) noexcept nogil
    cdef void reset(self) noexcept nogil


cdef class Buffer:
    cdef Chunk* chunk
    cdef char* data
    cdef readonly int64_t capacity

    cdef int reserve(self, int64_t size, int64_t kept) except -1 nogil
