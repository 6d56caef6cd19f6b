"""SQL's functions of strings, where they are not Python's. With the option, most count bytes and not characters."""

from libc.stdint cimport int64_t, uint8_t, uint32_t
from libc.string cimport memcpy, memset

from .kernel cimport (
    MAX_TEXT, UNSURE, Frame, TextWriter, clear_view, close_text, finish_text, flags, ints, is_wanted, kernel, report,
    reserve_text, views,
)
from .partial cimport all_true, option_part
from .utf8 cimport (
    count_points, find_bytes, find_last_bytes, is_ascii, point_at, point_before, point_size, skip_points,
)
from .views cimport View, point_view, view_data


cdef enum:
    BASE64_LINE = 57  # bytes

cdef const char* BASE64 = b"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/="


cdef inline int64_t size_of(const View* text, bint in_bytes) noexcept nogil:
    return text.length if in_bytes else count_points(view_data(text), text.length)


cdef inline int64_t bytes_of(const char* data, int64_t length, int64_t count, bint in_bytes) noexcept nogil:
    return min(count, length) if in_bytes or count >= length else skip_points(data, length, count)


cdef int substring(Frame f) except -1 nogil:
    cdef const View* texts = views(f.inputs[0])
    cdef const int64_t* positions = ints(f.inputs[1])
    cdef const int64_t* counts = ints(f.inputs[2])
    cdef View* out = views(f.outputs[0])
    cdef bint in_bytes = f.option
    cdef const char* data
    cdef int64_t i, start, count
    for i in range(f.length):
        data, start, count = view_data(texts + i), positions[i] - (positions[i] > 0), counts[i]
        if start < 0:
            start += size_of(texts + i, in_bytes)
            start, count = max(start, 0), count + min(start, 0)
        start = bytes_of(data, texts[i].length, start, in_bytes) if start else 0
        point_view(out + i, data + start, bytes_of(data + start, texts[i].length - start, max(count, 0), in_bytes))
    return 0


cdef int pad(Frame f) except -1 nogil:
    """The option's parts: whether it counts bytes, and whether it pads on the left."""
    cdef TextWriter writer = TextWriter(NULL, NULL)
    cdef bint in_bytes = option_part(f, 0), on_left = option_part(f, 1)
    cdef const View* text
    cdef const View* filler
    cdef char* out
    cdef int64_t i, at, wanted, missing, unit, size
    for i in range(f.length):
        text, wanted, filler = views(f.inputs[0]) + i, max(ints(f.inputs[1])[i], 0), views(f.inputs[2]) + i
        missing, unit = wanted - size_of(text, in_bytes), size_of(filler, in_bytes)
        if missing <= 0 or not unit or (missing > 256 and not is_wanted(f.scope, i)):
            size = bytes_of(view_data(text), text.length, wanted, in_bytes)
            point_view(views(f.outputs[0]) + i, view_data(text), size)
            continue
        size = missing
        if unit != filler.length:
            size = missing // unit * filler.length + skip_points(view_data(filler), filler.length, missing % unit)
        if size + text.length > MAX_TEXT:
            with gil:
                raise MemoryError(f"A string cannot be padded to {wanted} characters.")
        out = reserve_text(f, &writer, size + text.length)
        memcpy(out + size * on_left, view_data(text), text.length)
        out += 0 if on_left else text.length
        for at in range(size):
            out[at] = view_data(filler)[at] if at < filler.length else out[at - filler.length]
        finish_text(&writer, views(f.outputs[0]) + i, size + text.length)
    close_text(f, &writer)
    return 0


cdef inline bint is_among(const char* at, const View* characters) noexcept nogil:
    return find_bytes(view_data(characters), characters.length, at, point_size(at[0])) >= 0


cdef int trim(Frame f) except -1 nogil:
    """Takes each row's own characters from the left (1), the right (2) or both ends (3)."""
    cdef const char* start
    cdef const char* end
    cdef int64_t i
    for i in range(f.length):
        start = view_data(views(f.inputs[0]) + i)
        end = start + views(f.inputs[0])[i].length
        while f.option & 1 and start < end and is_among(start, views(f.inputs[1]) + i):
            start += point_size(start[0])
        while f.option & 2 and start < end and is_among(point_before(end), views(f.inputs[1]) + i):
            end = point_before(end)
        point_view(views(f.outputs[0]) + i, start, end - start)
    return 0


cdef int substring_index(Frame f) except -1 nogil:
    cdef const View* mark
    cdef const char* data
    cdef int64_t i, count, length, at, found
    for i in range(f.length):
        data, length = view_data(views(f.inputs[0]) + i), views(f.inputs[0])[i].length
        mark, count, found = views(f.inputs[1]) + i, ints(f.inputs[2])[i], 0
        if not count or not mark.length:
            length = 0
        elif count > 0:
            at = -1
            while count and found >= 0:
                found = find_bytes(data + at + 1, length - at - 1, view_data(mark), mark.length)
                at, count = at + 1 + found, count - 1
            length = length if found < 0 else at
        else:
            at = length - mark.length + 1
            while count and at >= 0:
                at, count = find_last_bytes(data, at + mark.length - 1, view_data(mark), mark.length), count + 1
            if at >= 0:
                data, length = data + at + mark.length, length - at - mark.length
        point_view(views(f.outputs[0]) + i, data, length)
    return 0


cdef int capitalize_words(Frame f) except -1 nogil:
    """Gives up on what is not ASCII."""
    cdef const View* texts = views(f.inputs[0])
    cdef TextWriter writer = TextWriter(NULL, NULL)
    cdef const char* data
    cdef char* out
    cdef int64_t i, at
    for i in range(f.length):
        data, out = view_data(texts + i), reserve_text(f, &writer, texts[i].length)
        if not is_ascii(data, texts[i].length):
            report(f, i, UNSURE)
        for at in range(texts[i].length):
            out[at] = data[at]
            if <uint8_t>((data[at] | 32) - c'a') < 26:
                out[at] = data[at] | 32 if at and data[at - 1] != c' ' else data[at] & ~32
        finish_text(&writer, views(f.outputs[0]) + i, texts[i].length)
    close_text(f, &writer)
    return 0


cdef int first_points(Frame f) except -1 nogil:
    cdef int64_t i
    for i in range(f.length):
        ints(f.outputs[0])[i] = point_at(view_data(views(f.inputs[0]) + i))
    return 0


cdef uint32_t* points_of(Frame f, const View* text, int64_t count) except NULL nogil:
    cdef uint32_t* points = <uint32_t*>f.scratch.allocate((count + 1) * sizeof(uint32_t))
    cdef const char* at = view_data(text)
    cdef int64_t i
    for i in range(count):
        points[i], at = point_at(at), at + point_size(at[0])
    return points


cdef int edit_distances(Frame f) except -1 nogil:
    cdef const View* first = views(f.inputs[0])
    cdef const View* second = views(f.inputs[1])
    cdef int64_t i, x, y, height, width
    cdef uint32_t corner, best
    cdef uint32_t* a
    cdef uint32_t* b
    cdef uint32_t* costs
    for i in range(f.length):
        height, width = size_of(first + i, False), size_of(second + i, False)
        a, b = points_of(f, first + i, height), points_of(f, second + i, width)
        costs = <uint32_t*>f.scratch.allocate((width + 1) * sizeof(uint32_t))
        for x in range(width + 1):
            costs[x] = x
        for y in range(height):
            corner, costs[0] = y, y + 1
            for x in range(width):
                best = min(min(costs[x], costs[x + 1]) + 1, corner + (a[y] != b[x]))
                corner, costs[x + 1] = costs[x + 1], best
        ints(f.outputs[0])[i] = costs[width]
    return 0


cdef int to_hex(Frame f) except -1 nogil:
    """With the option, a space stands between bytes."""
    cdef const View* texts = views(f.inputs[0])
    cdef const char* digits = b"0123456789ABCDEF"
    cdef TextWriter writer = TextWriter(NULL, NULL)
    cdef int64_t i, at, step = 2 + f.option
    cdef uint8_t byte
    cdef char* out
    for i in range(f.length):
        out = reserve_text(f, &writer, step * texts[i].length)
        for at in range(texts[i].length):
            byte = view_data(texts + i)[at]
            out[at * step], out[at * step + 1], out[at * step + 2] = digits[byte >> 4], digits[byte & 15], c' '
        finish_text(&writer, views(f.outputs[0]) + i, max(step * texts[i].length - f.option, 0))
    close_text(f, &writer)
    return 0


cdef int from_hex(Frame f) except -1 nogil:
    """An odd number of digits has a zero before it."""
    cdef const View* texts = views(f.inputs[0])
    cdef TextWriter writer = TextWriter(NULL, NULL)
    cdef uint8_t* valid = all_true(f)
    cdef int64_t i, at, odd
    cdef uint8_t digit, byte
    for i in range(f.length):
        odd, byte = texts[i].length & 1, 0
        reserve_text(f, &writer, texts[i].length)
        for at in range(texts[i].length):
            digit = view_data(texts + i)[at]
            valid[i] &= (<uint8_t>(digit - c'0') < 10) | (<uint8_t>((digit | 32) - c'a') < 6)
            writer.cursor[(at + odd) // 2] = byte = byte << 4 | ((digit & 15) + 9 * (digit >> 6))
        finish_text(&writer, views(f.outputs[1]) + i, (texts[i].length + odd) // 2 * valid[i])
    close_text(f, &writer)
    return 0


cdef int to_base64(Frame f) except -1 nogil:
    cdef const View* texts = views(f.inputs[0])
    cdef TextWriter writer = TextWriter(NULL, NULL)
    cdef const uint8_t* data
    cdef int64_t i, at, left
    cdef uint32_t bits
    cdef char* out
    for i in range(f.length):
        data, out = <const uint8_t*>view_data(texts + i), reserve_text(f, &writer, 2 * <int64_t>texts[i].length)
        for at in range(0, texts[i].length, 3):
            if at and at % BASE64_LINE == 0:
                out[0], out[1], out = c'\r', c'\n', out + 2
            left = texts[i].length - at
            bits = data[at] << 16 | data[at + 1] * (left > 1) << 8 | data[at + 2] * (left > 2)
            out[0], out[1] = BASE64[bits >> 18], BASE64[bits >> 12 & 63]
            out[2], out[3] = BASE64[bits >> 6 & 63 if left > 1 else 64], BASE64[bits & 63 if left > 2 else 64]
            out += 4
        finish_text(&writer, views(f.outputs[0]) + i, out - writer.cursor)
    close_text(f, &writer)
    return 0


cdef int from_base64(Frame f) except -1 nogil:
    """Skips what is no digit. Text that is padded wrongly, or ends in a lone digit, gives None."""
    cdef const View* texts = views(f.inputs[0])
    cdef TextWriter writer = TextWriter(NULL, NULL)
    cdef uint8_t* valid = all_true(f)
    cdef uint8_t[256] values
    cdef int64_t i, at, count, pads
    cdef uint32_t bits = 0, value
    memset(values, 255, 256)
    for at in range(65):
        values[<uint8_t>BASE64[at]] = at
    for i in range(f.length):
        count = pads = 0
        reserve_text(f, &writer, texts[i].length)
        for at in range(texts[i].length):
            value = values[<uint8_t>view_data(texts + i)[at]]
            pads += value == 64
            if value < 64:
                bits, count, valid[i] = bits << 6 | value, count + 1, valid[i] & (pads == 0)
                if count & 3 != 1:
                    writer.cursor[count * 3 // 4 - 1] = bits >> (count * 6 & 7)
        valid[i] &= count & 3 != 1 and (pads == 0 or 0 < -count & 3 <= pads)
        finish_text(&writer, views(f.outputs[1]) + i, count * 3 // 4 * valid[i])
    close_text(f, &writer)
    return 0


cdef bint is_utf8(const uint8_t* at, const uint8_t* end) noexcept nogil:
    cdef uint32_t point
    cdef int i, size
    while at < end:
        size = point_size(at[0])
        if at[0] >= 0x80:
            if not 0xC2 <= at[0] <= 0xF4 or at + size > end:
                return False
            for i in range(1, size):
                if at[i] & 0xC0 != 0x80:
                    return False
            point = point_at(<const char*>at)
            if (size > 2 and point < (0x800 if size == 3 else 0x10000)) or 0xD800 <= point < 0xE000 or point > 0x10FFFF:
                return False
        at += size
    return True


cdef int check_utf8(Frame f) except -1 nogil:
    cdef const View* texts = views(f.inputs[0])
    cdef const char* data
    cdef int64_t i
    for i in range(f.length):
        data = view_data(texts + i)
        flags(f.outputs[0])[i] = is_ascii(data, texts[i].length) or is_utf8(
            <const uint8_t*>data, <const uint8_t*>data + texts[i].length
        )
    return 0


cdef int soundex(Frame f) except -1 nogil:
    """A letter's code is 0 if it only separates others, and 7 if it does not even do that."""
    cdef const char* codes = b"01230127022455012623017202"
    cdef const View* texts = views(f.inputs[0])
    cdef View* out = views(f.outputs[0])
    cdef const char* data
    cdef char* written
    cdef char code, last
    cdef int64_t i, at, count
    cdef uint8_t letter
    for i in range(f.length):
        data, out[i] = view_data(texts + i), texts[i]
        letter = (data[0] | 32) - c'a'
        if letter >= 26:
            continue
        clear_view(out + i)
        out[i].length, written, last, count = 4, <char*>memcpy(&out[i].prefix, b"0000", 4), codes[letter], 1
        written[0] = c'A' + letter
        for at in range(1, texts[i].length):
            letter = (data[at] | 32) - c'a'
            code = codes[letter] if letter < 26 else c'0'
            if code != c'7':
                if code != c'0' and code != last and count < 4:
                    written[count], count = code, count + 1
                last = code
    return 0


KERNELS = {
    "substring": kernel(substring),
    "pad": kernel(pad),
    "trim": kernel(trim),
    "substring_index": kernel(substring_index),
    "capitalize_words": kernel(capitalize_words),
    "first_point": kernel(first_points),
    "edit_distance": kernel(edit_distances),
    "to_hex": kernel(to_hex),
    "from_hex": kernel(from_hex),
    "to_base64": kernel(to_base64),
    "from_base64": kernel(from_base64),
    "is_utf8": kernel(check_utf8),
    "soundex": kernel(soundex),
}
