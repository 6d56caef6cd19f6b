from libc.stdint cimport uint8_t

from .views cimport View, view_data


# The part of a text that is still to be read.
ctypedef struct Cursor:
    const char* at
    const char* end


cdef inline bint is_digit(char c) noexcept nogil:
    return <uint8_t>(c - c'0') < 10


cdef inline Cursor trimmed(const View* text, bint of_delete) noexcept nogil:
    """Without the spaces and control characters at both ends. Some casts count DEL as one."""
    cdef const char* at = view_data(text)
    cdef const char* end = at + text.length
    while at < end and (<uint8_t>at[0] <= 32 or (of_delete and at[0] == 127)):
        at += 1
    while at < end and (<uint8_t>(end - 1)[0] <= 32 or (of_delete and (end - 1)[0] == 127)):
        end -= 1
    return Cursor(at, end)


cdef inline bint skip(Cursor* text, char wanted) noexcept nogil:
    cdef bint found = text.at < text.end and text.at[0] == wanted
    text.at += found
    return found


cdef inline bint skip_sign(Cursor* text) noexcept nogil:
    """Whether it was a minus."""
    return not skip(text, c'+') and skip(text, c'-')


cdef inline int skip_digits(Cursor* text) noexcept nogil:
    cdef const char* start = text.at
    while text.at < text.end and is_digit(text.at[0]):
        text.at += 1
    return text.at - start
