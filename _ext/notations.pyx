"""Numbers in other bases and in pictures such as `$9,990.00`, base 32, and how alike two texts are."""

from libc.stdint cimport UINT64_MAX, int64_t, uint8_t, uint16_t, uint64_t
from libc.string cimport memchr, memcpy, memset

from .intrinsics cimport count_ones, multiply_high
from .kernel cimport Frame, TextWriter, close_text, finish_text, flags, floats, ints, kernel, reserve_text, views
from .utf8 cimport point_at, point_size
from .views cimport View, view_data


cdef int convert_bases(Frame f) except -1 nogil:
    """From a text and two bases: whether it left 64 bits, and an optional text."""
    cdef TextWriter writer = TextWriter(NULL, NULL)
    cdef const char* at
    cdef const char* end
    cdef int64_t i, source, target, size
    cdef uint64_t value, digit, base
    cdef bint is_negative, overflows
    cdef char digits[66]
    for i in range(f.length):
        at, source, target = view_data(views(f.inputs[0]) + i), ints(f.inputs[1])[i], ints(f.inputs[2])[i]
        end, value, size, overflows = at + views(f.inputs[0])[i].length, 0, 0, False
        while at < end and at[0] == c' ':
            at += 1
        flags(f.outputs[1])[i] = at < end and 2 <= source <= 36 and (2 <= target <= 36 or -36 <= target <= -2)
        if flags(f.outputs[1])[i]:
            is_negative = at[0] == c'-'
            at += is_negative
            while at < end:
                digit = (at[0] | 32) - c'a' + 10 if c'a' <= at[0] | 32 <= c'z' else 36
                digit = at[0] - c'0' if c'0' <= at[0] <= c'9' else digit
                if digit >= <uint64_t>source:
                    break
                overflows |= multiply_high(value, source) != 0 or value * source + digit < digit
                value, at = UINT64_MAX if overflows else value * source + digit, at + 1
            if is_negative and target > 0:
                value = UINT64_MAX if value >> 63 else -value
            if target < 0 and value >> 63:
                value, is_negative = -value, True
            base = max(target, -target)
            while value or not size:
                digit, value, size = value % base, value // base, size + 1
                digits[66 - size] = digit + (c'0' if digit < 10 else 55)
            digits[65 - size], size = c'-', size + (is_negative and target < 0)
        memcpy(reserve_text(f, &writer, size), digits + 66 - size, size)
        finish_text(&writer, views(f.outputs[2]) + i, size)
        flags(f.outputs[0])[i] = overflows
    close_text(f, &writer)
    return 0


cdef int to_base32(Frame f) except -1 nogil:
    cdef const char* letters = b"ABCDEFGHIJKLMNOPQRSTUVWXYZ234567"
    cdef TextWriter writer = TextWriter(NULL, NULL)
    cdef const uint8_t* data
    cdef int64_t i, j, size, at, padded
    cdef char* out
    for i in range(f.length):
        data, size = <uint8_t*>view_data(views(f.inputs[0]) + i), views(f.inputs[0])[i].length
        padded = (size + 4) // 5 * 8
        out = <char*>memset(reserve_text(f, &writer, padded), c'=', padded)
        for j in range((8 * size + 4) // 5):
            at = 5 * j >> 3
            out[j] = letters[(data[at] << 8 | (data[at + 1] if at + 1 < size else 0)) >> (11 - (5 * j & 7)) & 31]
        finish_text(&writer, views(f.outputs[0]) + i, padded)
    close_text(f, &writer)
    return 0


cdef int count_bits(Frame f) except -1 nogil:
    cdef const uint8_t* data
    cdef int64_t i, at, total
    for i in range(f.length):
        data, total = <uint8_t*>view_data(views(f.inputs[0]) + i), 0
        for at in range(views(f.inputs[0])[i].length):
            total += count_ones(data[at])
        ints(f.outputs[0])[i] = total
    return 0


cdef int64_t to_utf16(const View* text, uint16_t* out) noexcept nogil:
    cdef const char* at = view_data(text)
    cdef const char* end = at + text.length
    cdef int64_t point, size = 0
    while at < end:
        point, at = point_at(at), at + point_size(at[0])
        if point > 0xFFFF:
            out[size], point, size = 0xD7C0 + (point >> 10), 0xDC00 + (point & 1023), size + 1
        out[size], size = point, size + 1
    return size


cdef int jaro_winkler(Frame f) except -1 nogil:
    cdef int64_t i, j, k, m, n, reach, count, swaps, longest = 2
    for i in range(f.length):
        longest = max(longest, 2 + <int64_t>max(views(f.inputs[0])[i].length, views(f.inputs[1])[i].length))
    cdef uint16_t* a = <uint16_t*>f.scratch.allocate(7 * longest)
    cdef uint16_t* b = a + longest
    cdef uint16_t* matched = b + longest
    cdef uint8_t* taken = <uint8_t*>(matched + longest)
    cdef double jaro
    for i in range(f.length):
        m, n = to_utf16(views(f.inputs[0]) + i, a), to_utf16(views(f.inputs[1]) + i, b)
        reach, count, swaps = max(max(m, n) // 2 - 1, 0), 0, 0
        memset(taken, 0, n)
        for j in range(m):
            for k in range(max(j - reach, 0), min(j + reach + 1, n)):
                if a[j] == b[k] and not taken[k]:
                    taken[k], matched[count], count = True, a[j], count + 1
                    break
        j = 0
        for k in range(n):
            swaps, j = swaps + (taken[k] & (b[k] != matched[j])), j + taken[k]
        j = 0
        while j < min(m, n, 4) and a[j] == b[j]:
            j += 1
        jaro = (<double>count / m + <double>count / n + (count - swaps / 2.0) / count) / 3
        floats(f.outputs[0])[i] = jaro + 0.1 * j * (1 - jaro) if count else 0.0 if m + n else 1.0
    return 0


cdef int fill_picture(Frame f) except -1 nogil:
    """From a number's digits and a picture's places before the point: those places, and as many after it as the
    option says. What does not fit is all #."""
    cdef TextWriter writer = TextWriter(NULL, NULL)
    cdef const char* digits
    cdef const char* places
    cdef const char* point
    cdef int64_t i, j, size, whole, fraction, slots
    cdef bint fits, has_zeros = False
    cdef char* out
    for i in range(f.length):
        digits, whole = view_data(views(f.inputs[0]) + i), views(f.inputs[0])[i].length
        places, size = view_data(views(f.inputs[1]) + i), views(f.inputs[1])[i].length
        point, fraction, slots = <char*>memchr(digits, c'.', whole), 0, 0
        if point:
            whole, fraction = point - digits, digits + whole - point - 1
        while whole and digits[0] in b"-0":
            digits, whole = digits + 1, whole - 1
        while fraction and point[fraction] == c'0':
            fraction -= 1
        for j in range(size):
            slots += places[j] != c','
        fits, out = whole <= slots and fraction <= f.option, reserve_text(f, &writer, size + f.option)
        for j in range(size):
            has_zeros = places[j] == c'0' if j == 0 or places[j - 1] == c',' else has_zeros
            if places[j] == c',':
                out[j] = c',' if c'0' <= out[j - 1] <= c'9' else c' '
            else:
                out[j] = c'#' if not fits else digits[whole - slots] if slots <= whole else c'0' if has_zeros else c' '
                slots -= 1
        finish_text(&writer, views(f.outputs[0]) + i, size)
        out = reserve_text(f, &writer, f.option)
        for j in range(f.option):
            out[j] = c'#' if not fits else point[1 + j] if j < fraction else c'0'
        finish_text(&writer, views(f.outputs[1]) + i, f.option)
    close_text(f, &writer)
    return 0


KERNELS = {
    "convert_bases": kernel(convert_bases),
    "to_base32": kernel(to_base32),
    "count_bits": kernel(count_bits),
    "jaro_winkler": kernel(jaro_winkler),
    "fill_picture": kernel(fill_picture),
}
