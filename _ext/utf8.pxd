# Walking valid UTF-8 that may be read past its end.

from libc.stdint cimport int64_t, uint8_t, uint32_t
from libc.string cimport memcmp

from .intrinsics cimport bytes_between, bytes_equal, bytes_not_ascii, count_ones, trailing_zeros


# The interpreter's own tables, which need no GIL.
cdef extern from "Python.h" nogil:
    bint is_space "Py_UNICODE_ISSPACE"(uint32_t point)
    bint is_line_break "Py_UNICODE_ISLINEBREAK"(uint32_t point)
    bint is_alpha "Py_UNICODE_ISALPHA"(uint32_t point)
    bint is_alnum "Py_UNICODE_ISALNUM"(uint32_t point)
    bint is_decimal "Py_UNICODE_ISDECIMAL"(uint32_t point)
    bint is_digit "Py_UNICODE_ISDIGIT"(uint32_t point)
    bint is_numeric "Py_UNICODE_ISNUMERIC"(uint32_t point)
    bint is_printable "Py_UNICODE_ISPRINTABLE"(uint32_t point)
    bint is_lower "Py_UNICODE_ISLOWER"(uint32_t point)
    bint is_upper "Py_UNICODE_ISUPPER"(uint32_t point)
    bint is_title "Py_UNICODE_ISTITLE"(uint32_t point)
    uint32_t to_lower "Py_UNICODE_TOLOWER"(uint32_t point)
    uint32_t to_upper "Py_UNICODE_TOUPPER"(uint32_t point)
    uint32_t to_title "Py_UNICODE_TOTITLE"(uint32_t point)


cdef inline uint32_t first_bits(int64_t count) noexcept nogil:
    """Which of 16 bytes lie among the `count` that are left."""
    return 0xFFFF if count >= 16 else (1 << count) - 1


cdef inline bint is_ascii(const char* data, int64_t length) noexcept nogil:
    while length > 16:
        if bytes_not_ascii(data):
            return False
        data, length = data + 16, length - 16
    return not bytes_not_ascii(data) & first_bits(length)


cdef inline int point_size(char lead) noexcept nogil:
    return 1 + (<uint8_t>lead >= 0xC0) + (<uint8_t>lead >= 0xE0) + (<uint8_t>lead >= 0xF0)


cdef inline uint32_t point_at(const char* data) noexcept nogil:
    cdef uint32_t point = <uint8_t>data[0]
    if point < 0x80:
        return point
    cdef int i, size = point_size(data[0])
    point &= 0x7F >> size
    for i in range(1, size):
        point = point << 6 | (data[i] & 0x3F)
    return point


cdef inline const char* point_before(const char* data) noexcept nogil:
    data -= 1
    while data[0] & 0xC0 == 0x80:
        data -= 1
    return data


cdef inline int write_point(uint32_t point, char* out) noexcept nogil:
    if point < 0x80:
        out[0] = point
        return 1
    cdef int i, size = 2 + (point >= 0x800) + (point >= 0x10000)
    for i in range(size - 1, 0, -1):
        out[i] = 0x80 | (point & 0x3F)
        point >>= 6
    out[0] = (0xF00 >> size) | point
    return size


cdef inline int64_t count_points(const char* data, int64_t length) noexcept nogil:
    cdef int64_t at = 0, count = length
    cdef uint32_t following
    while at < length:
        following = bytes_between(data + at, 0x80, 0xBF) & first_bits(length - at)
        if following:
            count -= count_ones(following)
        at += 16
    return count


cdef inline int64_t skip_points(const char* data, int64_t length, int64_t count) noexcept nogil:
    """The bytes that the first `count` code points take, or all if there are fewer."""
    cdef int64_t at = min(count, length)
    if is_ascii(data, at):
        return at
    at = 0
    while count and at < length:
        at, count = at + point_size(data[at]), count - 1
    return at


cdef inline int64_t find_bytes(const char* data, int64_t length, const char* part, int64_t size) noexcept nogil:
    """Where `part` first occurs, or -1."""
    cdef int64_t at = 0, found, places = length - size + 1
    cdef uint32_t hits
    if not size:
        return 0
    while at < places:
        hits = bytes_equal(data + at, part[0]) & bytes_equal(data + at + size - 1, part[size - 1])
        hits &= first_bits(places - at)
        while hits:
            found = at + trailing_zeros(hits)
            if size <= 2 or memcmp(data + found + 1, part + 1, size - 2) == 0:
                return found
            hits &= hits - 1
        at += 16
    return -1


cdef inline int64_t find_last_bytes(const char* data, int64_t length, const char* part, int64_t size) noexcept nogil:
    cdef int64_t at = length - size
    while at >= 0 and size and (data[at] != part[0] or memcmp(data + at, part, size)):
        at -= 1
    return max(at, -1)
