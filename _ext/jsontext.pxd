from libc.stdint cimport int64_t, uint8_t, uint64_t

from .kernel cimport Status
from .views cimport View


# A member that is wanted. Its number is that of its fragment; those of its own members follow it.
ctypedef struct Member:
    View key
    uint64_t head, head_mask  # the key's first bytes
    int number
    int descendants
    Member* first
    Member* next
    Member* follower  # the first seen after it, unescaped, in a document; any thread may set this guess


ctypedef struct Scanner:
    const char* end
    View* fragments
    bint has_escapes
    Status problem


cdef inline const char* skip_space(const char* at, const char* end) noexcept nogil:
    at += at < end and at[0] == c' '
    while <uint8_t>at[0] <= c' ' and at < end and at[0] in b" \t\n\r":
        at += 1
    return at


cdef const char* string_end(Scanner* s, const char* at) noexcept nogil
cdef const char* value_end(Scanner* s, const char* at, int depth) noexcept nogil
cdef int64_t unescape(const char* at, const char* end, char* out) noexcept nogil
