"""Strings into lists of strings, and back."""

from libc.stdint cimport int64_t, uint8_t, uint64_t
from libc.string cimport memcpy

from .intrinsics cimport bytes_between, bytes_equal, bytes_not_ascii, trailing_zeros
from .kernel cimport (
    MAX_TEXT, RAISED, UNSURE, Frame, TextWriter, ViewList, add_view, clear_view, close_text, close_views, finish_text,
    finish_texts, set_text_aside,
    ints, kernel, ranges, report, reserve_text, reserve_views, total_bytes, views,
)
from .rows cimport INTS, Range, Rows, new_column, new_rows
from .utf8 cimport find_bytes, find_last_bytes, is_line_break, is_space, point_at, point_size
from .views cimport View, point_view, view_data

# Adds the pieces of one row's text.
ctypedef int (*Splitter)(Frame, int64_t, const char*, int64_t, ViewList*) except -1 nogil


cdef inline int split_each(Frame f, Splitter splitter) except -1 nogil:
    cdef const View* texts = views(f.inputs[0])
    cdef Range* out = ranges(f.outputs[0])
    cdef ViewList items = ViewList(NULL, 0, 0)
    cdef int64_t i, first
    for i in range(f.length):
        first = items.count
        splitter(f, i, view_data(texts + i), texts[i].length, &items)
        out[i] = Range(first, items.count - first)
    return close_views(f, &items, f.outputs)


cdef inline uint64_t low_bits(int64_t count) noexcept nogil:
    return <uint64_t>-1 if count >= 64 else (<uint64_t>1 << count) - 1


cdef inline uint64_t ascii_spaces(const char* data) noexcept nogil:
    return bytes_between(data, 9, 13) | bytes_between(data, 28, 32)


cdef bint has_wide_space(const char* data, uint64_t wanted) noexcept nogil:
    cdef uint64_t leads = 0
    cdef int part
    for part in range(0, 64, 16):
        leads |= <uint64_t>(bytes_equal(data + part, 0xC2) | bytes_between(data + part, 0xE1, 0xE3)) << part
    leads &= wanted
    while leads:
        if is_space(point_at(data + trailing_zeros(leads))):
            return True
        leads &= leads - 1
    return False


cdef inline int words(Frame f, int64_t row, const char* data, int64_t length, ViewList* items) except -1 nogil:
    """Finds where words start and end from a bit for each of 64 bytes."""
    cdef int64_t at = 0, first = items.count, pending = -1, start
    cdef uint64_t letters, wide, wanted, before, starts, ends
    cdef View* out
    cdef int part
    while at < length:
        wanted, letters, wide = low_bits(length - at), 0, 0
        for part in range(0, 64, 16):
            letters |= ascii_spaces(data + at + part) << part
            wide |= bytes_not_ascii(data + at + part)
        if wide and has_wide_space(data + at, wanted):
            items.count = first
            return some_words(f, data, length, -1, items)
        letters = ~letters & wanted
        before = letters << 1 | (pending >= 0)
        starts, ends = letters & ~before, ~letters & before
        reserve_views(f, items, 34)
        out = items.data + items.count
        if pending >= 0 and ends:
            point_view(out, data + pending, at + trailing_zeros(ends) - pending)
            out, ends, pending = out + 1, ends & (ends - 1), -1
        while ends:
            start = trailing_zeros(starts)
            point_view(out, data + at + start, trailing_zeros(ends) - start)
            out, starts, ends = out + 1, starts & (starts - 1), ends & (ends - 1)
        items.count = out - items.data
        if starts:
            pending = at + trailing_zeros(starts)
        at += 64
    if pending >= 0:
        add_view(items, data + pending, length - pending)
    return 0


cdef int some_words(Frame f, const char* data, int64_t length, int64_t splits, ViewList* items) except -1 nogil:
    cdef int64_t at = 0, start
    while True:
        while at < length and is_space(point_at(data + at)):
            at += point_size(data[at])
        if at == length:
            return 0
        start = at
        while at < length and not is_space(point_at(data + at)):
            at += point_size(data[at])
        if splits == 0:
            at = length
        splits -= splits > 0
        reserve_views(f, items, 1)
        add_view(items, data + start, at - start)


cdef int first_words(Frame f, int64_t row, const char* data, int64_t length, ViewList* items) except -1 nogil:
    return some_words(f, data, length, ints(f.inputs[1])[row], items)


cdef inline uint64_t separators_in(const char* data, int64_t length, uint8_t separator) noexcept nogil:
    """A bit for each of the first 64 bytes."""
    cdef uint64_t hits = 0
    cdef int part
    for part in range(0, 64, 16):
        hits |= <uint64_t>bytes_equal(data + part, separator) << part
    return hits & low_bits(length)


cdef inline int fields(Frame f, int64_t row, const char* data, int64_t length, ViewList* items) except -1 nogil:
    """For a separator of one byte."""
    cdef uint8_t separator = f.option
    cdef int64_t at = 0, start = 0, end
    cdef uint64_t hits
    cdef View* out
    while True:
        hits = separators_in(data + at, length - at, separator)
        reserve_views(f, items, 65)
        out = items.data + items.count
        while hits:
            end = at + trailing_zeros(hits)
            point_view(out, data + start, end - start)
            out, start, hits = out + 1, end + 1, hits & (hits - 1)
        items.count = out - items.data
        at += 64
        if at >= length:
            add_view(items, data + start, length - start)
            return 0


cdef int first_fields(Frame f, int64_t row, const char* data, int64_t length, ViewList* items) except -1 nogil:
    cdef const View* separator = views(f.inputs[1]) + row
    cdef int64_t found, splits = ints(f.inputs[2])[row]
    if not separator.length:
        report(f, row, UNSURE)
        return 0
    while True:
        found = find_bytes(data, length, view_data(separator), separator.length) if splits else -1
        reserve_views(f, items, 1)
        add_view(items, data, length if found < 0 else found)
        if found < 0:
            return 0
        data, length, splits = data + found + separator.length, length - found - separator.length, splits - (splits > 0)


cdef int last_fields(Frame f, int64_t row, const char* data, int64_t length, ViewList* items) except -1 nogil:
    cdef const View* separator = views(f.inputs[1]) + row
    cdef int64_t found = 0, start, low = items.count, splits = ints(f.inputs[2])[row]
    if not separator.length:
        report(f, row, UNSURE)
        return 0
    while found >= 0:
        found = find_last_bytes(data, length, view_data(separator), separator.length) if splits else -1
        start = 0 if found < 0 else found + separator.length
        reserve_views(f, items, 1)
        add_view(items, data + start, length - start)
        length, splits = found, splits - (splits > 0)
    cdef int64_t high = items.count - 1
    while low < high:
        items.data[low], items.data[high] = items.data[high], items.data[low]
        low, high = low + 1, high - 1
    return 0


cdef int lines(Frame f, int64_t row, const char* data, int64_t length, ViewList* items) except -1 nogil:
    cdef int64_t at = 0, start
    while at < length:
        start = at
        while at < length and (data[at] >= 32 and data[at] < 127 or not is_line_break(point_at(data + at))):
            at += point_size(data[at])
        reserve_views(f, items, 1)
        add_view(items, data + start, at - start)
        at += 2 if at + 1 < length and data[at] == c'\r' and data[at + 1] == c'\n' else point_size(data[at])
    return 0


cdef int characters(Frame f, int64_t row, const char* data, int64_t length, ViewList* items) except -1 nogil:
    cdef int64_t at = 0
    reserve_views(f, items, length)
    while at < length:
        add_view(items, data + at, point_size(data[at]))
        at += point_size(data[at])
    return 0


cdef int split_words(Frame f) except -1 nogil:
    return split_each(f, words)


cdef int split_fields(Frame f) except -1 nogil:
    return split_each(f, fields)


cdef int find_field_ends(Frame f) except -1 nogil:
    """Where each field of `split_fields` ends, which is all that it takes to count them and to pick a few."""
    cdef const View* texts = views(f.inputs[0])
    cdef Range* out = ranges(f.outputs[0])
    cdef Rows* found = new_rows(0, 1, f.scratch)
    cdef int64_t i, at, length, first, count = 0, capacity = 8 * f.length + 65
    cdef int64_t* ends = <int64_t*>new_column(found.columns, INTS, capacity, f.scratch)
    cdef uint8_t separator = f.option
    cdef const char* data
    cdef uint64_t hits
    for i in range(f.length):
        data, length, first, at = view_data(texts + i), texts[i].length, count, 0
        while True:
            if count + 65 > capacity:
                capacity *= 3
                ends = <int64_t*>memcpy(new_column(found.columns, INTS, capacity, f.scratch), ends, count * 8)
            hits = separators_in(data + at, length - at, separator)
            while hits:
                ends[count] = at + trailing_zeros(hits)
                count, hits = count + 1, hits & (hits - 1)
            at += 64
            if at >= length:
                break
        ends[count], count = length, count + 1
        out[i] = Range(first, count - first)
    found.length, f.outputs[0].items = count, found
    return 0


cdef int field_at(Frame f) except -1 nogil:
    cdef const View* texts = views(f.inputs[0])
    cdef const Range* lists = ranges(f.inputs[1])
    cdef const int64_t* ends = ints(f.inputs[1].items.columns[0])
    cdef const int64_t* wanted = ints(f.inputs[2])
    cdef View* out = views(f.outputs[0])
    cdef int64_t i, position, start, length = f.length
    for i in range(length):
        position = wanted[i] + (lists[i].length if wanted[i] < 0 else 0)
        if <uint64_t>position < lists[i].length and ends[lists[i].start + position] <= texts[i].length:
            start = ends[lists[i].start + position - 1] + 1 if position else 0
            point_view(out + i, view_data(texts + i) + start, ends[lists[i].start + position] - start)
        else:
            clear_view(out + i)
            report(f, i, RAISED)
    return 0


cdef int split_otherwise(Frame f) except -1 nogil:
    return split_each(f, <Splitter>f.option)


cdef inline char* write_view(char* out, const View* text) noexcept nogil:
    if text.length <= 16:
        memcpy(out, view_data(text), 16)
    else:
        memcpy(out, text.pointer, text.length)
    return out + text.length


cdef int join_lists(Frame f) except -1 nogil:
    cdef const View* separators = views(f.inputs[0])
    cdef const Range* lists = ranges(f.inputs[1])
    cdef const View* items
    cdef View* out = views(f.outputs[0])
    cdef TextWriter writer = TextWriter(NULL, NULL)
    cdef int64_t i, j, size
    cdef char* cursor
    for i in range(f.length):
        items = views(f.inputs[1].items.columns[0]) + lists[i].start
        size = total_bytes(items, lists[i].length) + <int64_t>separators[i].length * lists[i].length
        if size > MAX_TEXT:
            report(f, i, UNSURE)
            clear_view(out + i)
            continue
        cursor = reserve_text(f, &writer, size)
        for j in range(lists[i].length):
            cursor = write_view(write_view(cursor, separators + i) if j else cursor, items + j)
        finish_text(&writer, out + i, cursor - writer.cursor)
    close_text(f, &writer)
    return 0


cdef int concatenate(Frame f) except -1 nogil:
    cdef View* out = views(f.outputs[0])
    cdef TextWriter writer = TextWriter(NULL, NULL)
    cdef int64_t i, size
    cdef char* cursor
    cdef int c
    for i in range(f.length):
        size = 0
        for c in range(f.input_count):
            size += views(f.inputs[c])[i].length
        if size > MAX_TEXT:
            report(f, i, UNSURE)
            clear_view(out + i)
            continue
        cursor = reserve_text(f, &writer, size)
        for c in range(f.input_count):
            cursor = write_view(cursor, views(f.inputs[c]) + i)
        set_text_aside(&writer, out + i, size)
    finish_texts(out, f.length)
    close_text(f, &writer)
    return 0


def split_at_byte(uint8_t separator):
    return kernel(split_fields, separator)


def field_ends_at_byte(uint8_t separator):
    return kernel(find_field_ends, separator)


KERNELS = {
    "str.field": kernel(field_at),
    "str.words": kernel(split_words),
    "str.first_words": kernel(split_otherwise, <int64_t>first_words),
    "str.split": kernel(split_otherwise, <int64_t>first_fields),
    "str.rsplit": kernel(split_otherwise, <int64_t>last_fields),
    "str.lines": kernel(split_otherwise, <int64_t>lines),
    "str.characters": kernel(split_otherwise, <int64_t>characters),
    "str.join": kernel(join_lists),
    "str.concat": kernel(concatenate),
}
