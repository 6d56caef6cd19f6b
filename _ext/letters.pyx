"""Changes and tests the characters of strings, by the interpreter's Unicode tables."""

cimport cython
from libc.stdint cimport int64_t, uint8_t, uint32_t, uint64_t
from libc.string cimport memcpy

from .intrinsics cimport bytes_not_ascii, trailing_zeros
from .kernel cimport (
    MAX_TEXT, UNSURE, Frame, Kernel, TextWriter, clear_view, close_text, finish_text, flags, kernel, report,
    reserve_text, views,
)
from .utf8 cimport (
    first_bits, is_alnum, is_alpha, is_ascii, is_decimal, is_digit, is_lower, is_numeric, is_printable, is_space,
    is_title, is_upper, point_at, point_before, point_size, to_lower, to_title, to_upper, write_point,
)
from .views cimport INLINE, View, view_data


cdef enum Case:
    LOWER
    UPPER
    TITLE
    CAPITALIZED
    SWAPPED
    FOLDED


cdef enum Class:
    ALPHA
    ALNUM
    DECIMAL
    DIGIT
    NUMERIC
    SPACE
    PRINTABLE
    ASCII


cdef enum:
    SHARP_S = 0xDF
    DOTTED_I = 0x130
    DOT_ABOVE = 0x307
    SIGMA = 0x3A3
    FINAL_SIGMA = 0x3C2


cdef uint64_t ONES = 0x0101010101010101


cdef inline uint64_t flip_letters(uint64_t word, uint8_t first) noexcept nogil:
    """Changes the case of the 26 ASCII letters from `first`, in eight bytes at once."""
    cdef uint64_t low = word & (ONES * 127)
    return word ^ (((low + ONES * (128 - first)) & ~(low + ONES * (102 - first)) & ~word & (ONES * 128)) >> 2)


cdef inline bint is_cased(uint32_t point) noexcept nogil:
    return is_lower(point) or is_upper(point) or is_title(point)


cdef inline bint may_expand(uint32_t point) noexcept nogil:
    """The ranges with letters whose capital is several letters. The tables give only the first of those."""
    if point < 0x1E96:
        return point in (SHARP_S, 0x149, 0x1F0, 0x390, 0x3B0, 0x587)
    return point <= 0x1E9A or 0x1F50 <= point <= 0x1FFC or 0xFB00 <= point <= 0xFB17


cdef int casedness(const char* at) noexcept nogil:
    """Of the neighbour of a sigma: 1 if cased, 0 if not, -1 if it may be of the kind that is looked past."""
    cdef uint32_t point = point_at(at)
    if point < 128:
        return -1 if point in (c"'", c'.', c':', c'^', c'`') else is_cased(point)
    return 1 if 0x386 <= point <= 0x3CE and is_cased(point) else -1


cdef int write_lower(uint32_t point, const char* start, const char* at, const char* end, char* out) noexcept nogil:
    cdef int before, after
    if point == DOTTED_I:
        out[0] = c'i'
        return 1 + write_point(DOT_ABOVE, out + 1)
    if point == SIGMA:
        before = casedness(point_before(at)) if at > start else 0
        after = casedness(at + 2) if before and at + 2 < end else 0
        if before < 0 or after < 0:
            return -1
        if before and not after:
            return write_point(FINAL_SIGMA, out)
    return write_point(to_lower(point), out)


cdef int64_t write_case(Case wanted, const char* start, int64_t length, char* out) noexcept nogil:
    """The bytes written, or -1."""
    cdef const char* at = start
    cdef char* cursor = out
    cdef bint after_cased = False
    cdef uint32_t point
    cdef Case case
    cdef int size
    while at < start + length:
        if wanted <= UPPER and <uint8_t>at[0] < 128:
            flip_sixteen(at, cursor, c'a' if wanted == UPPER else c'A')
            size = trailing_zeros(bytes_not_ascii(at) | ~first_bits(start + length - at))
            at, cursor = at + size, cursor + size
            continue
        point, case = point_at(at), wanted
        if wanted == TITLE:
            case, after_cased = LOWER if after_cased else TITLE, is_cased(point)
        elif wanted == CAPITALIZED:
            case = TITLE if at == start else LOWER
        elif wanted == SWAPPED:
            case = LOWER if is_upper(point) else UPPER if is_lower(point) else SWAPPED
        if case == SWAPPED:
            size = write_point(point, cursor)
        elif point < 128:
            cursor[0], size = flip_letters(point, c'A' if case == LOWER or case == FOLDED else c'a'), 1
        elif case == LOWER:
            size = write_lower(point, start, at, start + length, cursor)
        elif point == SHARP_S:
            cursor[0], cursor[1], size = c's' if case == FOLDED else c'S', c'S' if case == UPPER else c's', 2
        elif case == FOLDED:
            size = write_point(to_lower(point), cursor) if 0xC0 <= point < DOTTED_I or not is_cased(point) else -1
            size = -1 if point == 0x345 else size
        elif may_expand(point):
            size = -1
        else:
            size = write_point(to_upper(point) if case == UPPER else to_title(point), cursor)
        if size < 0:
            return -1
        at, cursor = at + point_size(at[0]), cursor + size
    return cursor - out


cdef int change_case(Frame f) except -1 nogil:
    cdef const View* texts = views(f.inputs[0])
    cdef View* out = views(f.outputs[0])
    cdef TextWriter writer = TextWriter(NULL, NULL)
    cdef Case wanted = <Case>f.option
    cdef bint is_uniform = wanted == LOWER or wanted == UPPER or wanted == FOLDED
    cdef uint8_t first = c'a' if wanted == UPPER else c'A'
    cdef uint64_t head, tail
    cdef const char* data
    cdef char* cursor
    cdef int64_t i, at, length
    for i in range(f.length):
        length = texts[i].length
        if is_uniform and length <= INLINE:
            head, tail = texts[i].prefix, <uint64_t>texts[i].pointer
            if not (head | tail) & (ONES * 128):
                (<uint64_t*>(out + i))[0] = length | flip_letters(head, first) << 32
                (<uint64_t*>(out + i))[1] = flip_letters(tail, first)
                continue
        data, cursor = view_data(texts + i), reserve_text(f, &writer, 2 * length)
        if is_uniform and is_ascii(data, length):
            for at in range(0, length, 16):
                flip_sixteen(data + at, cursor + at, first)
        else:
            length = write_case(wanted, data, length, cursor)
        if not 0 <= length <= MAX_TEXT:
            report(f, i, UNSURE)
            length = 0
        finish_text(&writer, out + i, length)
    close_text(f, &writer)
    return 0


cdef inline void flip_sixteen(const char* data, char* out, uint8_t first) noexcept nogil:
    cdef uint8_t[16] block
    cdef int i
    memcpy(block, data, 16)
    for i in range(16):
        block[i] ^= 32 if <uint8_t>(block[i] - first) < 26 else 0
    memcpy(out, block, 16)


cdef bint belongs(uint32_t point, Class kind) noexcept nogil:
    if kind == ALPHA:
        return is_alpha(point)
    if kind == ALNUM:
        return is_alnum(point)
    if kind == DECIMAL:
        return is_decimal(point)
    if kind == DIGIT:
        return is_digit(point)
    if kind == NUMERIC:
        return is_numeric(point)
    if kind == SPACE:
        return is_space(point)
    return is_printable(point) if kind == PRINTABLE else point < 128


@cython.final
cdef class AllOf(Kernel):
    cdef Class kind
    cdef uint8_t[128] known

    def __init__(self, Class kind):
        cdef int point
        self.kind = kind
        for point in range(128):
            self.known[point] = belongs(point, kind)

    cdef int run(self, Frame f) except -1 nogil:
        cdef const View* texts = views(f.inputs[0])
        cdef const char* at
        cdef const char* end
        cdef int64_t i
        for i in range(f.length):
            at = view_data(texts + i)
            end = at + texts[i].length
            while at < end:
                if <uint8_t>at[0] < 128 and self.known[<uint8_t>at[0]]:
                    at += 1
                elif <uint8_t>at[0] >= 128 and belongs(point_at(at), self.kind):
                    at += point_size(at[0])
                else:
                    break
            flags(f.outputs[0])[i] = at == end and (texts[i].length > 0 or self.kind >= PRINTABLE)
        return 0


cdef bint is_in_case(const char* at, const char* end, Case wanted) noexcept nogil:
    cdef bint found = False, after_cased = False, cased, fits
    cdef uint32_t point
    while at < end:
        point = point_at(at)
        cased = is_cased(point)
        if cased:
            if wanted == TITLE:
                fits = is_lower(point) == after_cased
            else:
                fits = is_lower(point) if wanted == LOWER else is_upper(point)
            if not fits:
                return False
        found, after_cased, at = found or cased, cased, at + point_size(at[0])
    return found


cdef int test_case(Frame f) except -1 nogil:
    cdef const char* data
    cdef const View* texts = views(f.inputs[0])
    cdef int64_t i
    for i in range(f.length):
        data = view_data(texts + i)
        flags(f.outputs[0])[i] = is_in_case(data, data + texts[i].length, <Case>f.option)
    return 0


@cython.final
cdef class Translate(Kernel):
    """Replaces code points, given in ascending order with their replacements."""

    cdef bytes memory, replacements
    cdef uint32_t* points
    cdef uint32_t* starts
    cdef const char* data
    cdef int[128] known
    cdef int count, longest

    def __init__(self, *pairs):
        encoded = [text.encode() for _, text in pairs]
        self.count, self.longest = len(pairs), max(map(len, encoded), default=0) or 1
        self.memory, self.replacements = bytes(8 * self.count + 8), b"".join(encoded)
        self.points, self.data = <uint32_t*><char*>self.memory, self.replacements
        self.starts = self.points + self.count
        cdef int i
        for i in range(self.count):
            self.points[i], self.starts[i + 1] = pairs[i][0], self.starts[i] + len(encoded[i])
        for i in range(128):
            self.known[i] = self.search(i)

    cdef int search(self, uint32_t point) noexcept nogil:
        cdef int middle, low = 0, high = self.count
        while low < high:
            middle = (low + high) // 2
            if self.points[middle] < point:
                low = middle + 1
            else:
                high = middle
        return low if low < self.count and self.points[low] == point else -1

    cdef int run(self, Frame f) except -1 nogil:
        cdef const View* texts = views(f.inputs[0])
        cdef TextWriter writer = TextWriter(NULL, NULL)
        cdef const char* at
        cdef const char* end
        cdef char* cursor
        cdef int64_t i, size
        cdef int found
        for i in range(f.length):
            if <int64_t>texts[i].length * self.longest > MAX_TEXT:
                report(f, i, UNSURE)
                clear_view(views(f.outputs[0]) + i)
                continue
            at, cursor = view_data(texts + i), reserve_text(f, &writer, texts[i].length * self.longest)
            end = at + texts[i].length
            while at < end:
                if <uint8_t>at[0] < 128 and self.known[<uint8_t>at[0]] < 0:
                    cursor[0] = at[0]
                    at, cursor = at + 1, cursor + 1
                    continue
                found = self.known[<uint8_t>at[0]] if <uint8_t>at[0] < 128 else self.search(point_at(at))
                size = point_size(at[0]) if found < 0 else self.starts[found + 1] - self.starts[found]
                memcpy(cursor, at if found < 0 else self.data + self.starts[found], size)
                at, cursor = at + point_size(at[0]), cursor + size
            finish_text(&writer, views(f.outputs[0]) + i, cursor - writer.cursor)
        close_text(f, &writer)
        return 0


CASE_KERNELS = {
    "lower": kernel(change_case, LOWER),
    "upper": kernel(change_case, UPPER),
    "title": kernel(change_case, TITLE),
    "capitalize": kernel(change_case, CAPITALIZED),
    "swapcase": kernel(change_case, SWAPPED),
    "casefold": kernel(change_case, FOLDED),
}
TEST_KERNELS = {
    "isalpha": AllOf(ALPHA),
    "isalnum": AllOf(ALNUM),
    "isdecimal": AllOf(DECIMAL),
    "isdigit": AllOf(DIGIT),
    "isnumeric": AllOf(NUMERIC),
    "isspace": AllOf(SPACE),
    "isprintable": AllOf(PRINTABLE),
    "isascii": AllOf(ASCII),
    "islower": kernel(test_case, LOWER),
    "isupper": kernel(test_case, UPPER),
    "istitle": kernel(test_case, TITLE),
}
