"""URLs as RFC 2396 has them, and the encoding of HTML forms."""

from libc.stdint cimport int64_t, uint8_t
from libc.string cimport memchr, memcpy

from .kernel cimport (
    Frame, TextWriter, clear_view, close_text, finish_text, flags, kernel, reserve_text, views,
)
from .utf8 cimport is_space, point_at
from .views cimport View, point_view, view_data


cdef extern from "<arpa/inet.h>" nogil:
    enum: AF_INET6
    int inet_pton(int family, const char* text, void* address)


cpdef enum Part:
    PROTOCOL
    AUTHORITY
    USERINFO
    HOST
    PATH
    QUERY
    REF
    FILE
    NO_PART


ctypedef struct Span:
    const char* start
    const char* end


cdef enum:
    LETTER = 1
    DIGIT = 2
    IN_SCHEME = 4
    IN_PATH = 8
    IN_QUERY = 16
    IN_AUTHORITY = 32
    UNENCODED = 64


cdef uint8_t CLASSES[256]
for byte in range(256):
    is_plain = byte < 128 and chr(byte).isalnum()
    CLASSES[byte] = (DIGIT if chr(byte).isdigit() else LETTER) * is_plain + sum([
        group * (is_plain or chr(byte) in marks) for group, marks in (
            (IN_SCHEME, "+-."), (IN_PATH, "_-!.~'()*:@&=+$,;/"), (IN_QUERY, "_-!.~'()*:@&=+$,;/?[]"),
            (IN_AUTHORITY, "_-!.~'()*:@&=+$,;"), (UNENCODED, "*-._"),
        )
    ])


cdef inline int class_of(char byte) noexcept nogil:
    return CLASSES[<uint8_t>byte]


cdef inline int hex_value(char digit) noexcept nogil:
    return digit - c'0' if c'0' <= digit <= c'9' else (digit | 32) - c'a' + 10 if c'a' <= digit | 32 <= c'f' else -1


cdef inline const char* skip(const char* at, const char* end, int group) noexcept nogil:
    while at < end and class_of(at[0]) & group:
        at += 1
    return at


cdef inline const char* skip_escaped(const char* at, const char* end, int group) noexcept nogil:
    """Also past escapes, and visible characters beyond ASCII."""
    while True:
        at = skip(at, end, group)
        if end - at > 2 and at[0] == c'%' and hex_value(at[1]) >= 0 and hex_value(at[2]) >= 0:
            at += 3
        elif at < end and <uint8_t>at[0] >= 0x80 and (
            <uint8_t>at[0] < 0xC0 or (point_at(at) > 0xA0 and not is_space(point_at(at)))
        ):
            at += 1
        else:
            return at


cdef bint is_host(const char* at, const char* end) noexcept nogil:
    """Four bytes, or labels of which the last starts with a letter unless it is the only one."""
    cdef const char* start = at
    cdef int64_t labels = 0, octets = 0, value
    while at < end:
        start, value = at, 0
        while at < end and at[0] != c'.':
            if not (class_of(at[0]) & (LETTER | DIGIT) or (at[0] == c'-' and at > start)):
                return False
            value, at = min(10 * value + at[0] - c'0', 256) if class_of(at[0]) & DIGIT else 256, at + 1
        if at == start or (at - 1)[0] == c'-':
            return False
        labels, octets, at = labels + 1, octets + (value < 256), at + 1
    return labels == 1 or (labels > 1 and class_of(start[0]) & LETTER != 0) or (labels == octets == 4 and at > end)


cdef bint is_ipv6(const char* start, const char* end) noexcept nogil:
    cdef char[64] text
    cdef char[16] address
    if end - start >= <int64_t>sizeof(text):
        return False
    memcpy(text, start, end - start)
    text[end - start] = 0
    return inet_pton(AF_INET6, text, address) == 1


cdef bint read_authority(const char* start, const char* end, Span* parts) noexcept nogil:
    """One that names no server still counts, unless it has brackets."""
    cdef const char* user_end = <char*>memchr(start, c'@', end - start)
    cdef const char* host = user_end + 1 if user_end else start
    cdef const char* at = host
    cdef bint is_server, is_bracketed = host < end and host[0] == c'['
    if is_bracketed:
        at += 1
        while at < end and (hex_value(at[0]) >= 0 or at[0] in b":."):
            at += 1
        is_server = is_ipv6(host + 1, at)
        if at < end and at[0] == c'%':
            at = skip(at + 1, end, LETTER | DIGIT)
        is_server, at = is_server and at < end and at[0] == c']', at + 1
    else:
        while at < end and at[0] != c':':
            at += 1
        is_server = is_host(host, at)
    parts[<int>AUTHORITY] = Span(start, end)
    is_server &= at >= end or (at[0] == c':' and skip(at + 1, end, DIGIT) == end and end - at <= 11)
    if is_server and (not user_end or skip_escaped(start, user_end, IN_AUTHORITY) == user_end):
        parts[<int>HOST] = Span(host, at)
        if user_end:
            parts[<int>USERINFO] = Span(start, user_end)
        return True
    return skip_escaped(start, end, IN_AUTHORITY) == end


cdef bint read_url(const char* at, const char* end, Span* parts) noexcept nogil:
    cdef const char* start = at
    while at < end and at[0] not in b":/?#":
        at += 1
    if at < end and at[0] == c':':
        if not class_of(start[0]) & LETTER or skip(start, at, IN_SCHEME) != at:
            return False
        parts[<int>PROTOCOL], start = Span(start, at), at + 1
    if parts[<int>PROTOCOL].start and (start == end or start[0] != c'/'):
        at = skip_escaped(start, end, IN_QUERY)
        if at == start:
            return False
    else:
        if end - start > 1 and start[0] == start[1] == c'/':
            at = start = start + 2
            while at < end and at[0] not in b"/?#":
                at += 1
            if not (read_authority(start, at, parts) if at > start else at < end):
                return False
            start = at
        at = skip_escaped(start, end, IN_PATH)
        parts[<int>PATH] = Span(start, at)
        if at < end and at[0] == c'?':
            parts[<int>QUERY].start, at = at + 1, skip_escaped(at + 1, end, IN_QUERY)
            parts[<int>QUERY].end = at
        parts[<int>FILE] = Span(start, at)
    if at < end and at[0] == c'#':
        parts[<int>REF], at = Span(at + 1, end), skip_escaped(at + 1, end, IN_QUERY)
    return at == end


cdef int pick_parts(Frame f) except -1 nogil:
    """Whether the URL is sound, and the part that the option names, if it has that."""
    cdef const View* urls = views(f.inputs[0])
    cdef Span parts[9]
    cdef int64_t i, j
    for i in range(f.length):
        for j in range(9):
            parts[j].start = NULL
        flags(f.outputs[0])[i] = read_url(view_data(urls + i), view_data(urls + i) + urls[i].length, parts)
        flags(f.outputs[1])[i] = flags(f.outputs[0])[i] and parts[f.option].start != NULL
        if flags(f.outputs[1])[i]:
            point_view(views(f.outputs[2]) + i, parts[f.option].start, parts[f.option].end - parts[f.option].start)
        else:
            clear_view(views(f.outputs[2]) + i)
    return 0


cdef int encode(Frame f) except -1 nogil:
    cdef const char* digits = b"0123456789ABCDEF"
    cdef const View* texts = views(f.inputs[0])
    cdef TextWriter writer = TextWriter(NULL, NULL)
    cdef const uint8_t* data
    cdef int64_t i, at
    cdef char* out
    for i in range(f.length):
        data, out = <uint8_t*>view_data(texts + i), reserve_text(f, &writer, 3 * <int64_t>texts[i].length)
        for at in range(texts[i].length):
            if CLASSES[data[at]] & UNENCODED or data[at] == c' ':
                out[0] = c'+' if data[at] == c' ' else data[at]
                out += 1
            else:
                out[0], out[1], out[2] = c'%', digits[data[at] >> 4], digits[data[at] & 15]
                out += 3
        finish_text(&writer, views(f.outputs[0]) + i, out - writer.cursor)
    close_text(f, &writer)
    return 0


cdef int decode(Frame f) except -1 nogil:
    """Optional bytes."""
    cdef const View* texts = views(f.inputs[0])
    cdef TextWriter writer = TextWriter(NULL, NULL)
    cdef const char* at
    cdef const char* end
    cdef int64_t i
    cdef char* out
    for i in range(f.length):
        at, out = view_data(texts + i), reserve_text(f, &writer, texts[i].length)
        end = at + texts[i].length
        while at < end:
            if at[0] != c'%':
                out[0], at = c' ' if at[0] == c'+' else at[0], at + 1
            elif end - at > 2 and hex_value(at[1]) >= 0 and hex_value(at[2]) >= 0:
                out[0], at = hex_value(at[1]) << 4 | hex_value(at[2]), at + 3
            else:
                break
            out += 1
        flags(f.outputs[0])[i] = at == end
        finish_text(&writer, views(f.outputs[1]) + i, out - writer.cursor if at == end else 0)
    close_text(f, &writer)
    return 0


KERNELS = {"part": kernel(pick_parts), "encode": kernel(encode), "decode": kernel(decode)}
