# Reading varints and Thrift's compact protocol. A read past the end gives zeros and sets `failed`, so that callers
# check once, when they are done.

from libc.stdint cimport int64_t, uint8_t, uint64_t


cdef enum:
    IS_TRUE = 1
    IS_FALSE = 2
    ONE_BYTE = 3
    LAST_VARINT = 6
    EIGHT_BYTES = 7
    BINARY = 8
    SEQUENCE = 9
    SET = 10
    MAPPING = 11
    RECORD = 12
    DEEPEST = 32


ctypedef struct Cursor:
    const uint8_t* at
    const uint8_t* end
    bint failed


ctypedef struct Field:
    int number
    int kind


ctypedef struct Span:
    const uint8_t* data
    int64_t length


cdef inline int fail(Cursor* c) noexcept nogil:
    c.at, c.failed = c.end, True
    return 0


cdef inline int read_byte(Cursor* c) noexcept nogil:
    if c.at == c.end:
        return fail(c)
    c.at += 1
    return (c.at - 1)[0]


cdef inline uint64_t read_varint(Cursor* c) noexcept nogil:
    cdef uint64_t byte = read_byte(c), value = byte & 127
    cdef int shift = 7
    while byte > 127:
        if shift > 63:
            return fail(c)
        byte = read_byte(c)
        value |= (byte & 127) << shift
        shift += 7
    return value


cdef inline int64_t read_signed(Cursor* c) noexcept nogil:
    cdef uint64_t value = read_varint(c)
    return (value >> 1) ^ -(value & 1)


cdef inline Span read_span(Cursor* c, uint64_t length) noexcept nogil:
    if length > <uint64_t>(c.end - c.at):
        length = fail(c)
    c.at += length
    return Span(c.at - length, length)


cdef inline Span read_binary(Cursor* c) noexcept nogil:
    return read_span(c, read_varint(c))


cdef inline int64_t read_count(Cursor* c, int* kind=NULL) noexcept nogil:
    """The length of a list, which is never more than the bytes that are left."""
    cdef int head = read_byte(c)
    cdef uint64_t count = read_varint(c) if head >> 4 == 15 else <uint64_t>(head >> 4)
    if kind:
        kind[0] = head & 15
    return count if count <= <uint64_t>(c.end - c.at) else <uint64_t>fail(c)


cdef inline bint next_field(Cursor* c, Field* field) noexcept nogil:
    """`field` starts as zeros for each record."""
    cdef int head = read_byte(c)
    if not head:
        return False
    field.kind = head & 15
    field.number = field.number + (head >> 4) if head >> 4 else <int>read_signed(c)
    return True


cdef inline void skip(Cursor* c, int kind) noexcept nogil:
    if ONE_BYTE < kind <= LAST_VARINT:
        read_varint(c)
    elif kind > IS_FALSE:
        skip_item(c, kind, 0)


cdef inline void skip_item(Cursor* c, int kind, int depth) noexcept nogil:
    cdef Field field = Field(0, 0)
    cdef int inner = 0
    cdef uint64_t count
    if depth > DEEPEST or not 0 < kind <= RECORD:
        fail(c)
    elif kind <= ONE_BYTE:
        read_byte(c)
    elif kind <= LAST_VARINT:
        read_varint(c)
    elif kind <= BINARY:
        read_span(c, 8 if kind == EIGHT_BYTES else read_varint(c))
    elif kind == RECORD:
        while next_field(c, &field):
            if field.kind > IS_FALSE:
                skip_item(c, field.kind, depth + 1)
    else:
        count = read_varint(c) if kind == MAPPING else <uint64_t>read_count(c, &inner)
        if kind == MAPPING and count:
            inner = read_byte(c)
        while count and not c.failed:
            if kind == MAPPING:
                skip_item(c, inner >> 4, depth + 1)
            skip_item(c, inner & 15, depth + 1)
            count -= 1
