"""Measures, cuts and searches strings. Positions count code points."""

cimport cython
from libc.stdint cimport int64_t, uint8_t, uint32_t
from libc.string cimport memcmp, memcpy

from .kernel cimport (
    MAX_TEXT, RAISED, UNSURE, Frame, Kernel, TextWriter, clear_view, close_text, finish_text, flags, ints, is_wanted,
    kernel, report, reserve_text, views,
)
from .utf8 cimport (
    count_points, find_bytes, find_last_bytes, is_space, point_at, point_before, point_size, skip_points, write_point,
)
from .views cimport View, point_view, view_data


cdef enum:
    LEFT = 1
    RIGHT = 2
    MAX_REPEATED = 1 << 16  # bytes


cdef int measure(Frame f) except -1 nogil:
    cdef const View* texts = views(f.inputs[0])
    cdef int64_t* out = ints(f.outputs[0])
    cdef int64_t i
    for i in range(f.length):
        out[i] = count_points(view_data(texts + i), texts[i].length) if f.option else texts[i].length
    return 0


cdef inline int64_t offset_of(const char* data, int64_t length, int64_t position) noexcept nogil:
    """The byte at which a slice's bound lies."""
    if position >= 0:
        return length if position >= length else skip_points(data, length, position)
    cdef const char* at = data + length
    while position and at > data:
        at, position = point_before(at), position + 1
    return at - data


cdef int cut(Frame f) except -1 nogil:
    cdef const View* texts = views(f.inputs[0])
    cdef const char* data
    cdef int64_t i, start, stop
    for i in range(f.length):
        data = view_data(texts + i)
        start = offset_of(data, texts[i].length, ints(f.inputs[1])[i])
        stop = offset_of(data, texts[i].length, ints(f.inputs[2])[i])
        point_view(views(f.outputs[0]) + i, data + start, max(stop - start, 0))
    return 0


cdef int character_at(Frame f) except -1 nogil:
    cdef const View* texts = views(f.inputs[0])
    cdef const char* data
    cdef int64_t i, start, position, length
    for i in range(f.length):
        data, length, position = view_data(texts + i), texts[i].length, ints(f.inputs[1])[i]
        start = offset_of(data, length, position)
        if start == length or (start == 0 and position < 0 and position + count_points(data, length) < 0):
            clear_view(views(f.outputs[0]) + i)
            report(f, i, RAISED)
        else:
            point_view(views(f.outputs[0]) + i, data + start, point_size(data[start]))
    return 0


@cython.final
cdef class Strip(Kernel):
    """Takes these characters, or else white space, from the left (1), the right (2) or both ends (3)."""

    cdef uint8_t[128] is_stripped
    cdef bytes characters
    cdef const char* data
    cdef int64_t length, ends

    def __init__(self, str characters, int ends):
        cdef int point
        self.ends, self.length = ends, -1
        if characters is not None:
            self.characters = characters.encode() + bytes(32)
            self.data, self.length = self.characters, len(self.characters) - 32
        for point in range(128):
            self.is_stripped[point] = is_space(point) if characters is None else chr(point) in characters

    cdef inline bint strips(self, const char* at) noexcept nogil:
        if <uint8_t>at[0] < 128:
            return self.is_stripped[<uint8_t>at[0]]
        if self.length < 0:
            return is_space(point_at(at))
        return find_bytes(self.data, self.length, at, point_size(at[0])) >= 0

    cdef int run(self, Frame f) except -1 nogil:
        cdef const View* texts = views(f.inputs[0])
        cdef View* out = views(f.outputs[0])
        cdef const char* start
        cdef const char* end
        cdef int64_t i
        for i in range(f.length):
            start = view_data(texts + i)
            end = start + texts[i].length
            while self.ends & LEFT and start < end and self.strips(start):
                start += point_size(start[0])
            while self.ends & RIGHT and start < end and self.strips(point_before(end)):
                end = point_before(end)
            point_view(out + i, start, end - start)
        return 0


cdef int has_at_end(Frame f) except -1 nogil:
    cdef const View* texts = views(f.inputs[0])
    cdef const View* parts = views(f.inputs[1])
    cdef uint8_t* out = flags(f.outputs[0])
    cdef const char* data
    cdef int64_t i, size
    for i in range(f.length):
        size = parts[i].length
        out[i] = size <= texts[i].length
        if out[i] and size:
            data = view_data(texts + i) + (texts[i].length - size if f.option == RIGHT else 0)
            out[i] = data[0] == view_data(parts + i)[0] and (size == 1 or not memcmp(data, view_data(parts + i), size))
    return 0


cdef int contains(Frame f) except -1 nogil:
    cdef const View* texts = views(f.inputs[0])
    cdef const View* parts = views(f.inputs[1])
    cdef uint8_t* out = flags(f.outputs[0])
    cdef int64_t i
    for i in range(f.length):
        out[i] = find_bytes(view_data(texts + i), texts[i].length, view_data(parts + i), parts[i].length) >= 0
    return 0


cdef int find(Frame f) except -1 nogil:
    cdef const View* texts = views(f.inputs[0])
    cdef const View* parts = views(f.inputs[1])
    cdef int64_t i, found
    for i in range(f.length):
        if f.option == LEFT:
            found = find_bytes(view_data(texts + i), texts[i].length, view_data(parts + i), parts[i].length)
        else:
            found = find_last_bytes(view_data(texts + i), texts[i].length, view_data(parts + i), parts[i].length)
        ints(f.outputs[0])[i] = count_points(view_data(texts + i), found) if found > 0 else found
    return 0


cdef int64_t occurrences(const View* text, const View* part) noexcept nogil:
    cdef const char* data = view_data(text)
    cdef int64_t found, at = 0, count = 0
    if not part.length:
        return count_points(data, text.length) + 1
    while True:
        found = find_bytes(data + at, text.length - at, view_data(part), part.length)
        if found < 0:
            return count
        at, count = at + found + part.length, count + 1


cdef int count(Frame f) except -1 nogil:
    cdef int64_t i
    for i in range(f.length):
        ints(f.outputs[0])[i] = occurrences(views(f.inputs[0]) + i, views(f.inputs[1]) + i)
    return 0


cdef int replace(Frame f) except -1 nogil:
    cdef TextWriter writer = TextWriter(NULL, NULL)
    cdef const View* old
    cdef const View* new
    cdef View* out = views(f.outputs[0])
    cdef const char* data
    cdef char* cursor
    cdef int64_t i, length, found, size, left
    for i in range(f.length):
        out[i], old, new = views(f.inputs[0])[i], views(f.inputs[1]) + i, views(f.inputs[2]) + i
        data, length, left = view_data(views(f.inputs[0]) + i), out[i].length, ints(f.inputs[3])[i]
        found = find_bytes(data, length, view_data(old), old.length)
        if found < 0:
            continue
        size = length
        if new.length > old.length:
            size += occurrences(out + i, old) * (new.length - old.length)
        if not old.length or size > MAX_TEXT:
            report(f, i, UNSURE)
            continue
        cursor = reserve_text(f, &writer, size)
        while found >= 0 and left:
            memcpy(cursor, data, found)
            memcpy(cursor + found, view_data(new), new.length)
            cursor += found + new.length
            data, length, left = data + found + old.length, length - found - old.length, left - (left > 0)
            found = find_bytes(data, length, view_data(old), old.length)
        memcpy(cursor, data, length)
        finish_text(&writer, out + i, cursor + length - writer.cursor)
    close_text(f, &writer)
    return 0


cdef int repeat(Frame f) except -1 nogil:
    cdef const View* texts = views(f.inputs[0])
    cdef TextWriter writer = TextWriter(NULL, NULL)
    cdef int64_t i, j, times, size
    for i in range(f.length):
        times, size = max(ints(f.inputs[1])[i], 0), texts[i].length
        if times > MAX_REPEATED or times * size > MAX_REPEATED or (times > 64 and not is_wanted(f.scope, i)):
            report(f, i, UNSURE)
            times = 0
        reserve_text(f, &writer, times * size)
        for j in range(times):
            memcpy(writer.cursor + j * size, view_data(texts + i), size)
        finish_text(&writer, views(f.outputs[0]) + i, times * size)
    close_text(f, &writer)
    return 0


cdef int reverse(Frame f) except -1 nogil:
    cdef const View* texts = views(f.inputs[0])
    cdef TextWriter writer = TextWriter(NULL, NULL)
    cdef const char* data
    cdef int64_t i, j, at, size, length
    for i in range(f.length):
        data, length, at = view_data(texts + i), texts[i].length, 0
        reserve_text(f, &writer, length)
        while at < length:
            size = point_size(data[at])
            for j in range(size):
                writer.cursor[length - at - size + j] = data[at + j]
            at += size
        finish_text(&writer, views(f.outputs[0]) + i, length)
    close_text(f, &writer)
    return 0


cdef int to_point(Frame f) except -1 nogil:
    cdef const View* texts = views(f.inputs[0])
    cdef int64_t i
    for i in range(f.length):
        ints(f.outputs[0])[i] = point_at(view_data(texts + i))
        if texts[i].length != <uint32_t>point_size(view_data(texts + i)[0]):
            report(f, i, RAISED)
    return 0


cdef int from_point(Frame f) except -1 nogil:
    cdef View* out = views(f.outputs[0])
    cdef int64_t i, point
    for i in range(f.length):
        point = ints(f.inputs[0])[i]
        clear_view(out + i)
        if 0 <= point < 0xD800 or 0xE000 <= point <= 0x10FFFF:
            out[i].length = write_point(point, <char*>&out[i].prefix)
        else:
            report(f, i, UNSURE)
    return 0


KERNELS = {
    "str.length": kernel(measure, True),
    "str.size": kernel(measure, False),
    "str.slice": kernel(cut),
    "str.item": kernel(character_at),
    "str.starts_with": kernel(has_at_end, LEFT),
    "str.ends_with": kernel(has_at_end, RIGHT),
    "str.contains": kernel(contains),
    "str.find": kernel(find, LEFT),
    "str.find_last": kernel(find, RIGHT),
    "str.count": kernel(count),
    "str.replace": kernel(replace),
    "str.repeat": kernel(repeat),
    "str.reverse": kernel(reverse),
    "str.to_point": kernel(to_point),
    "str.from_point": kernel(from_point),
}
