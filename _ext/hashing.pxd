from libc.stdint cimport int64_t, uint64_t

from .intrinsics cimport load64, multiply_high
from .memory cimport Arena
from .rows cimport Column
from .shape cimport Kind
from .views cimport INLINE, View


cdef inline uint64_t mix(uint64_t a, uint64_t b) noexcept nogil:
    a ^= 0x9E3779B97F4A7C15ULL
    b ^= 0xD1B54A32D192ED03ULL
    return a * b ^ multiply_high(a, b)


cdef uint64_t hash_bytes(const char* data, int64_t length) noexcept nogil


cdef inline uint64_t hash_view(const View* view) noexcept nogil:
    if view.length <= INLINE:
        return mix(load64(view), <uint64_t>view.pointer)
    return hash_bytes(view.pointer, view.length)


cdef int python_hashes(Kind kind, const Column* column, int64_t length, int64_t* out, Arena scratch) except -1 nogil
