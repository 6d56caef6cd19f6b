# A string is Arrow's 16-byte view, with an address in place of the buffer number and offset.
# Up to 12 bytes sit in the view, padded with zeros, so that short strings hash and compare as two words.

from libc.stdint cimport int64_t, uint32_t, uint64_t
from libc.string cimport memcmp, memcpy

from .intrinsics cimport load32, load64, swap_bytes
from .memory cimport Arena


cdef enum:
    INLINE = 12


ctypedef struct View:
    uint32_t length
    uint32_t prefix
    const char* pointer


cdef inline const char* view_data(const View* view) noexcept nogil:
    return <const char*>view + 4 if view.length <= INLINE else view.pointer


cdef inline void point_view(View* view, const char* data, int64_t length) noexcept nogil:
    """Views bytes that outlive the view and may be read past their end: arena memory, or another view's data."""
    cdef const char* masks = b"\xff\xff\xff\xff\xff\xff\xff\xff\xff\xff\xff\xff\0\0\0\0\0\0\0\0\0\0\0\0"
    cdef int64_t missing = INLINE - length if length < INLINE else 0
    cdef uint64_t head = load32(data) & load32(masks + missing)
    cdef uint64_t tail = load64(data + 4) & load64(masks + missing + 4)
    (<uint64_t*>view)[0] = <uint64_t>length | head << 32
    (<uint64_t*>view)[1] = tail if length <= INLINE else <uint64_t>data


cdef inline int copy_view(View* view, const char* data, int64_t length, Arena arena) except -1 nogil:
    """Views a copy of any bytes."""
    if length > INLINE:
        point_view(view, <char*>memcpy(arena.allocate(length), data, length), length)
    else:
        view.length, view.prefix, view.pointer = length, 0, NULL
        memcpy(<char*>view + 4, data, length)
    return 0


cdef inline bint views_equal(const View* a, const View* b) noexcept nogil:
    if load64(a) != load64(b):
        return False
    return a.pointer == b.pointer or (a.length > INLINE and memcmp(a.pointer, b.pointer, a.length) == 0)


cdef inline int compare_views(const View* a, const View* b) noexcept nogil:
    """Byte order, which for UTF-8 is the order of code points."""
    cdef uint64_t left = swap_bytes(a.prefix), right = swap_bytes(b.prefix)
    if left == right and a.length <= INLINE and b.length <= INLINE:
        left, right = swap_bytes(<uint64_t>a.pointer), swap_bytes(<uint64_t>b.pointer)
        if left == right:
            left, right = a.length, b.length
        return (left > right) - (left < right)
    if left != right:
        return 1 if left > right else -1
    cdef int order = memcmp(view_data(a), view_data(b), a.length if a.length < b.length else b.length)
    return order if order else (a.length > b.length) - (a.length < b.length)
