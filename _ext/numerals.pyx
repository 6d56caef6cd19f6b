"""Kernels that read and write numbers as text."""

cimport cython
from libc.math cimport isnan, signbit
from libc.stdint cimport int64_t, uint64_t
from libc.string cimport memcpy

from .decimals cimport (
    read_float, read_int, read_short_float, read_short_int, write_digits, write_fixed, write_shortest,
)
from .kernel cimport (
    UNSURE, Frame, Kernel, TextWriter, close_text, finish_texts, floats, ints, kernel, report, reserve_text,
    set_text_aside, views,
)
from .rows cimport INTS
from .views cimport View, view_data


cdef enum:
    MAX_NUMERAL = 96


cdef int parse_ints(Frame f) except -1 nogil:
    cdef const View* texts = views(f.inputs[0])
    cdef int64_t* out = ints(f.outputs[0])
    cdef int64_t i
    for i in range(f.length):
        if not read_short_int(view_data(texts + i), texts[i].length, out + i):
            report(f, i, read_int(view_data(texts + i), texts[i].length, out + i))
    return 0


cdef int parse_floats(Frame f) except -1 nogil:
    cdef const View* texts = views(f.inputs[0])
    cdef double* out = floats(f.outputs[0])
    cdef int64_t i
    for i in range(f.length):
        if not read_short_float(view_data(texts + i), texts[i].length, out + i):
            report(f, i, read_float(view_data(texts + i), texts[i].length, out + i))
    return 0


cdef int write_in_base(uint64_t value, int bits, const char* digits, char* out) noexcept nogil:
    cdef int i, count = 1
    while count * bits < 64 and value >> (count * bits):
        count += 1
    for i in range(count):
        out[count - 1 - i] = digits[(value >> (i * bits)) & ((1 << bits) - 1)]
    return count


cdef int group_thousands(char* text, int length, char separator) noexcept nogil:
    cdef char[MAX_NUMERAL] plain
    cdef int i, whole = 0, size = 0
    memcpy(plain, text, length)
    while whole < length and c'0' <= plain[whole] <= c'9':
        whole += 1
    for i in range(length):
        if 0 < i < whole and (whole - i) % 3 == 0:
            text[size], size = separator, size + 1
        text[size], size = plain[i], size + 1
    return size


@cython.final
cdef class WriteNumbers(Kernel):
    """`style` is d, x, X, o or b for integers, and f, or r as in `repr`, for floats."""

    cdef char style, plus, separator
    cdef int places

    def __init__(self, str style, int places=0, str plus="", str separator=""):
        self.style, self.places = ord(style), places
        self.plus, self.separator = ord(plus or "\0"), ord(separator or "\0")

    cdef inline int write_int(self, uint64_t value, char* out) noexcept nogil:
        if self.style == c'd':
            return write_digits(value, 1, out)
        if self.style == c'X':
            return write_in_base(value, 4, b"0123456789ABCDEF", out)
        cdef int bits = 4 if self.style == c'x' else 3 if self.style == c'o' else 1
        return write_in_base(value, bits, b"0123456789abcdef", out)

    cdef int run(self, Frame f) except -1 nogil:
        cdef TextWriter writer = TextWriter(NULL, NULL)
        cdef bint is_int = f.inputs[0].layout == INTS, negative
        cdef int64_t i, whole
        cdef double value
        cdef char* cursor
        cdef int size
        for i in range(f.length):
            whole, value = ints(f.inputs[0])[i], floats(f.inputs[0])[i]
            negative = whole < 0 if is_int else signbit(value) and not isnan(value)
            cursor = reserve_text(f, &writer, MAX_NUMERAL)
            cursor[0] = c'-' if negative else self.plus
            cursor += cursor[0] != 0
            if is_int:
                size = self.write_int(-<uint64_t>whole if negative else <uint64_t>whole, cursor)
            else:
                size = write_shortest(value, cursor) if self.style == c'r' else write_fixed(value, self.places, cursor)
            if size < 0:
                report(f, i, UNSURE)
                size = 0
            if self.separator:
                size = group_thousands(cursor, size, self.separator)
            set_text_aside(&writer, views(f.outputs[0]) + i, cursor + size - writer.cursor)
        finish_texts(views(f.outputs[0]), f.length)
        close_text(f, &writer)
        return 0


KERNELS = {"str.to_int": kernel(parse_ints), "str.to_float": kernel(parse_floats)}
