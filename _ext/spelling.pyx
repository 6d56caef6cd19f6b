"""Numbers and flags to and from text, as SQL's casts have them. Text that spells no value gives None."""

from libc.math cimport fabs, floor, ilogb, isinf, isnan, log10, signbit
from libc.stdint cimport INT64_MAX, int64_t, uint8_t, uint64_t
from libc.string cimport memchr, memcpy, memmove, memset

from .cursors cimport Cursor, is_digit, skip, skip_digits, skip_sign, trimmed
from .decimals cimport read_float, read_short_float, read_short_int, value_of_digits, write_digits
from .intrinsics cimport bytes_between, load64, trailing_zeros
from .kernel cimport (
    DONE, UNSURE, Frame, Status, TextWriter, close_text, finish_texts, flags, floats, ints, kernel, report,
    reserve_text, set_text_aside, views,
)
from .partial cimport all_true, option_part
from .unscaled cimport (
    digits_of, int128, magnitude, set_wide, ten_to, to_double, uint128, wide_at, write_magnitude,
)
from .views cimport View, view_data


cdef enum:
    MAX_NUMERAL = 64
    MAX_EXPONENT = 2147483647


cdef bint read_integer(Cursor text, bint drops_fraction, int64_t* out) noexcept nogil:
    cdef bint negative = skip_sign(&text)
    cdef uint64_t size = 0
    if text.at == text.end:
        return False
    while text.at < text.end and is_digit(text.at[0]):
        if size > <uint64_t>INT64_MAX // 10:
            return False
        size, text.at = size * 10 + (text.at[0] - c'0'), text.at + 1
    if drops_fraction and skip(&text, c'.'):
        skip_digits(&text)
    out[0] = -size if negative else size
    return text.at == text.end and size <= <uint64_t>INT64_MAX + negative


cdef int read_integers(Frame f) except -1 nogil:
    cdef const View* texts = views(f.inputs[0])
    cdef uint8_t* valid = all_true(f)
    cdef int64_t* out = ints(f.outputs[1])
    cdef int64_t i
    for i in range(f.length):
        if not read_short_int(view_data(texts + i), texts[i].length, out + i):
            if not read_integer(trimmed(texts + i, True), f.option, out + i):
                valid[i], out[i] = False, 0
    return 0


cdef int read_doubles(Frame f) except -1 nogil:
    """With the option, floats. Gives up on hexadecimal and on what is very long, or would be rounded twice."""
    cdef const View* texts = views(f.inputs[0])
    cdef uint8_t* valid = all_true(f)
    cdef double* out = floats(f.outputs[1])
    cdef Cursor text
    cdef Status status
    cdef int64_t i, size
    for i in range(f.length):
        if not read_short_float(view_data(texts + i), texts[i].length, out + i):
            text = trimmed(texts + i, False)
            size = text.end - text.at
            if size > 1 and text.at[size - 1] | 32 in (c'd', c'f') and text.at[size - 2] <= c'9':
                size -= 1
            status = read_float(text.at, size, out + i)
            if status != DONE or (isnan(out[i]) and size > 3):
                valid[i], out[i] = False, 0
                if status in (DONE, UNSURE) or memchr(text.at, c'p', size) or memchr(text.at, c'P', size):
                    report(f, i, UNSURE)
        if f.option:
            if load64(out + i) & 0x1FFFFFFF == 0x10000000:
                report(f, i, UNSURE)
            out[i] = <float>out[i]
    return 0


cdef bint read_decimal(Cursor text, int precision, int scale, int128* out) noexcept nogil:
    cdef bint negative = skip_sign(&text), shrinks
    cdef const char* at = text.at
    cdef int64_t whole = skip_digits(&text), fraction = skip_digits(&text) if skip(&text, c'.') else 0, exponent = 0
    cdef const char* end = text.at
    if skip(&text, c'e') or skip(&text, c'E'):
        shrinks = skip_sign(&text)
        if text.at == text.end:
            return False
        while text.at < text.end and is_digit(text.at[0]) and exponent < MAX_EXPONENT:
            exponent, text.at = exponent * 10 + (text.at[0] - c'0'), text.at + 1
        exponent = -exponent if shrinks else exponent
    if text.at != text.end or not whole + fraction or not -MAX_EXPONENT < exponent < MAX_EXPONENT:
        return False
    cdef int64_t wanted = whole + exponent + scale
    cdef uint128 size = 0, limit = ten_to(precision - 1)
    while wanted > 0 and (at < end or size):
        if at < end and at[0] == c'.':
            at += 1
            continue
        if size >= limit:
            return False
        size, wanted = size * 10 + (at[0] - c'0' if at < end else 0), wanted - 1
        at += at < end
    at += at < end and at[0] == c'.'
    size += wanted == 0 and at < end and at[0] >= c'5'
    out[0] = -<int128>size if negative else <int128>size
    return size < limit * 10


cdef inline bint read_short_decimal(const View* text, int precision, int scale, int128* out) noexcept nogil:
    """For a minus or none, up to eight digits, and perhaps a point and up to seven more that need no rounding."""
    cdef int64_t[11] powers = [1, 10, 100, 1000, 10000, 100000, 1000000, 10000000, 100000000, 1000000000, 10000000000]
    cdef const char* data = view_data(text)
    cdef int64_t minus = data[0] == c'-', count = text.length - minus, value
    data += minus
    if not (0 < count <= 16 and 0 <= scale <= 10):
        return False
    cdef uint64_t others = ~<uint64_t>bytes_between(data, c'0', c'9') & ((1 << count) - 1)
    cdef int whole = trailing_zeros(others | 1 << count), places = max(count - whole - 1, 0)
    if others & (others - 1) or (others and data[whole] != c'.'):
        return False
    if not 0 < whole <= min(8, precision - scale) or places > min(7, scale):
        return False
    value = value_of_digits(data, whole) * powers[scale]
    value += value_of_digits(data + whole + 1, places) * powers[scale - places]
    out[0] = (value ^ -minus) + minus
    return True


cdef int read_decimals(Frame f) except -1 nogil:
    cdef uint8_t* valid = all_true(f)
    cdef const View* texts = views(f.inputs[0])
    cdef int precision = option_part(f, 0), scale = option_part(f, 1)
    cdef int128 value = 0
    cdef int64_t i
    for i in range(f.length):
        if not (
            read_short_decimal(texts + i, precision, scale, &value)
            or read_decimal(trimmed(texts + i, False), precision, scale, &value)
        ):
            valid[i], value = False, 0
        set_wide(f.outputs + 1, i, value)
    return 0


cdef bint is_word(Cursor text, const char* word) noexcept nogil:
    while text.at < text.end and word[0] and (text.at[0] | 32 if text.at[0] >= c'A' else text.at[0]) == word[0]:
        text.at, word = text.at + 1, word + 1
    return text.at == text.end and not word[0]


cdef int read_flags(Frame f) except -1 nogil:
    cdef const char** words = [b"true", b"false", b"t", b"f", b"1", b"0", b"y", b"n", b"yes", b"no"]
    cdef Cursor text
    cdef int64_t i, found
    for i in range(f.length):
        text, found = trimmed(views(f.inputs[0]) + i, True), 0
        while found < 10 and not is_word(text, words[found]):
            found += 1
        flags(f.outputs[0])[i], flags(f.outputs[1])[i] = found < 10, found < 10 and found % 2 == 0
    return 0


cdef inline int insert_point(char* digits, int count, int whole) noexcept nogil:
    memmove(digits + whole + 1, digits + whole, count - whole)
    digits[whole] = c'.'
    return count + 1


cdef inline int write_exponent(int exponent, char* out) noexcept nogil:
    out[0], out[1] = c'E', c'-'
    cdef int size = 1 + (exponent < 0)
    return size + write_digits(-exponent if exponent < 0 else exponent, 1, out + size)


cdef int write_decimals(Frame f) except -1 nogil:
    """The option's parts: the scale, and whether a value below a millionth has an exponent."""
    cdef TextWriter writer = TextWriter(NULL, NULL)
    cdef int count, exponent, scale = option_part(f, 0)
    cdef bint is_scientific = option_part(f, 1) and scale > 6
    cdef int128 value
    cdef char* out
    cdef int64_t i
    for i in range(f.length):
        value, out = wide_at(f.inputs, i), reserve_text(f, &writer, MAX_NUMERAL)
        out[0] = c'-'
        out += value < 0
        if is_scientific and magnitude(value) < ten_to(scale - 6):
            count = write_magnitude(magnitude(value), 1, out)
            exponent = count - 1 - scale
            count = insert_point(out, count, 1) if count > 1 else count
            count += write_exponent(exponent, out + count)
        else:
            count = write_magnitude(magnitude(value), scale + 1, out)
            count = insert_point(out, count, count - scale) if scale else count
        set_text_aside(&writer, views(f.outputs[0]) + i, out + count - writer.cursor)
    finish_texts(views(f.outputs[0]), f.length)
    close_text(f, &writer)
    return 0


cdef int digits_of_single(double positive, uint64_t* digits) noexcept nogil:
    cdef int count, exponent = 0, lead = <int>floor(log10(positive))
    for count in range(2 if positive < 1.2e-38 else 6, 10):
        exponent = lead - count + 1
        digits[0] = <uint64_t>floor(positive * to_double(1, exponent) + 0.5)
        digits[0] -= digits[0] & 1 == 1 and digits[0] - positive * to_double(1, exponent) == 0.5
        if <float>to_double(digits[0], -exponent) == positive:
            break
    return exponent


cdef int write_double(double positive, bint is_single, char* out) except -1 nogil:
    cdef uint64_t digits = 0
    cdef int exponent = 0
    if isinf(positive) or isnan(positive):
        memcpy(out, <const char*>b"Infinity" if isinf(positive) else <const char*>b"NaN     ", 8)
        return 8 if isinf(positive) else 3
    if positive == 5e-324:  # two digits are written anyway, so they are the nearest two
        digits, exponent = 49, -325
    elif (2.0**24 if is_single else 2.0**53) <= positive < 2.0**63:
        # Java 17 drops only the digits that lie within a quarter of the gap to the next value.
        exponent = max(ilogb(positive) - (25 if is_single else 54), 0) * 1233 >> 12
        digits = (<uint64_t>positive + <uint64_t>ten_to(exponent) // 2) // <uint64_t>ten_to(exponent)
    elif positive != 0:
        exponent = digits_of_single(positive, &digits) if is_single else digits_of(positive, &digits)
    while digits and digits % 10000 == 0:
        digits, exponent = digits // 10000, exponent + 4
    while digits and digits % 10 == 0:
        digits, exponent = digits // 10, exponent + 1
    cdef int count = write_digits(digits, 1, out), lead = count + exponent - 1
    if not -3 <= lead < 7:
        out[count] = c'0'
        count = insert_point(out, max(count, 2), 1)
        return count + write_exponent(lead, out + count)
    if exponent < 0:
        count = write_digits(digits, 1 - exponent, out)
        return insert_point(out, count, count + exponent)
    memset(out + count, c'0', exponent + 1)
    return insert_point(out, lead + 2, lead + 1)


cdef int write_doubles(Frame f) except -1 nogil:
    cdef const double* values = floats(f.inputs[0])
    cdef TextWriter writer = TextWriter(NULL, NULL)
    cdef char* out
    cdef int64_t i
    for i in range(f.length):
        out = reserve_text(f, &writer, MAX_NUMERAL)
        out[0] = c'-'
        out += signbit(values[i]) != 0 and not isnan(values[i])
        out += write_double(fabs(values[i]), f.option, out)
        set_text_aside(&writer, views(f.outputs[0]) + i, out - writer.cursor)
    finish_texts(views(f.outputs[0]), f.length)
    close_text(f, &writer)
    return 0


KERNELS = {
    "read_integer": kernel(read_integers),
    "read_double": kernel(read_doubles),
    "read_decimal": kernel(read_decimals),
    "read_flag": kernel(read_flags),
    "write_decimal": kernel(write_decimals),
    "write_double": kernel(write_doubles),
}
