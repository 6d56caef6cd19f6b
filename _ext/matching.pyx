"""Kernels that apply a pattern. A *span* is a group's first byte and, in its high half, its end; it is negative if
the group took no part."""

cimport cython
from libc.stdint cimport INT64_MAX, int32_t, int64_t, uint8_t, uint32_t
from libc.string cimport memcpy

from .intrinsics cimport load64
from .kernel cimport (
    MAX_TEXT, UNSURE, Frame, Kernel, TextWriter, ViewList, clear_view, close_text, close_views, finish_text, flags,
    ints, kernel, ranges, report, reserve_text, reserve_views, views,
)
from .matcher cimport MATCH, TOO_HARD, Matcher, Pattern, find_all, find_first, start_matcher
from .rows cimport INTS, Range, Rows, new_column, new_rows
from .utf8 cimport count_points
from .views cimport View, point_view, view_data


cdef class PatternKernel(Kernel):
    cdef Pattern pattern
    cdef int64_t most

    def __init__(self, Pattern pattern not None, int64_t most=0):
        self.pattern, self.most = pattern, most or INT64_MAX


cdef inline int64_t matches_in(PatternKernel self, Frame f, Matcher* m, int64_t row) except -1 nogil:
    cdef const View* text = views(f.inputs[0]) + row
    cdef int64_t count = find_all(m, self.pattern, view_data(text), text.length, self.most)
    if count < 0:
        report(f, row, UNSURE)
    return max(count, 0)


cdef inline void view_group(View* out, const char* data, const int32_t* group) noexcept nogil:
    if group[1] < 0:
        clear_view(out)
    else:
        point_view(out, data + group[0], group[1] - group[0])


@cython.final
cdef class First(PatternKernel):
    """Gives the span of each group of the first match. That of group 0 is negative if there is none."""

    cdef int run(self, Frame f) except -1 nogil:
        cdef const View* texts = views(f.inputs[0])
        cdef Matcher m
        cdef int64_t i
        cdef int g, result
        start_matcher(&m, self.pattern, f.scratch)
        for i in range(f.length):
            result = find_first(&m, self.pattern, view_data(texts + i), texts[i].length)
            if result == TOO_HARD:
                report(f, i, UNSURE)
            for g in range(f.output_count):
                ints(f.outputs[g])[i] = <int64_t>m.slots[2 * g + 1] << 32 | <uint32_t>m.slots[2 * g] if (
                    result == MATCH
                ) else -1
        return 0


@cython.final
cdef class Spans(PatternKernel):
    """Gives a list with the groups' spans for each match."""

    cdef int run(self, Frame f) except -1 nogil:
        cdef int g, groups = self.pattern.groups
        cdef ViewList kept = ViewList(NULL, 0, 0)  # only as growing memory: a cell for each span
        cdef int64_t i, j, count, total = 0
        cdef Matcher m
        start_matcher(&m, self.pattern, f.scratch)
        for i in range(f.length):
            count = matches_in(self, f, &m, i)
            reserve_views(f, &kept, count * groups)
            for j in range(count * groups):
                memcpy(kept.data + kept.count + j, m.found + 2 * j, 8)
            ranges(f.outputs[0])[i] = Range(total, count)
            kept.count += count * groups
            total += count
        cdef Rows* rows = new_rows(total, groups, f.scratch)
        for g in range(groups):
            new_column(rows.columns + g, INTS, total, f.scratch)
            for j in range(total):
                ints(rows.columns[g])[j] = load64(kept.data + j * groups + g)
        f.outputs[0].items = rows
        return 0


@cython.final
cdef class Texts(PatternKernel):
    """Gives a list with the text of each match, or of its last group if it has any."""

    cdef int run(self, Frame f) except -1 nogil:
        cdef int width = 2 * self.pattern.groups
        cdef ViewList items = ViewList(NULL, 0, 0)
        cdef int64_t i, j, count
        cdef const char* data
        cdef const int32_t* group
        cdef View* out
        cdef Matcher m
        start_matcher(&m, self.pattern, f.scratch)
        for i in range(f.length):
            count, data = matches_in(self, f, &m, i), view_data(views(f.inputs[0]) + i)
            reserve_views(f, &items, count)
            out, group = items.data + items.count, m.found + width - 2
            for j in range(count):
                view_group(out + j, data, group + j * width)
            ranges(f.outputs[0])[i] = Range(items.count, count)
            items.count += count
        return close_views(f, &items, f.outputs)


@cython.final
cdef class Split(PatternKernel):
    """Gives the texts between matches, and those of the groups. Gives up where a group took no part."""

    cdef int run(self, Frame f) except -1 nogil:
        cdef int g, groups = self.pattern.groups
        cdef ViewList items = ViewList(NULL, 0, 0)
        cdef int64_t i, _, count, start
        cdef const char* data
        cdef const int32_t* found
        cdef View* out
        cdef Matcher m
        start_matcher(&m, self.pattern, f.scratch)
        for i in range(f.length):
            count, data = matches_in(self, f, &m, i), view_data(views(f.inputs[0]) + i)
            reserve_views(f, &items, count * groups + 1)
            out, found, start = items.data + items.count, m.found, 0
            for _ in range(count):
                point_view(out, data + start, found[0] - start)
                for g in range(1, groups):
                    view_group(out + g, data, found + 2 * g)
                    if found[2 * g + 1] < 0:
                        report(f, i, UNSURE)
                out, start, found = out + groups, found[1], found + 2 * groups
            point_view(out, data + start, views(f.inputs[0])[i].length - start)
            ranges(f.outputs[0])[i] = Range(items.count, count * groups + 1)
            items.count += count * groups + 1
        return close_views(f, &items, f.outputs)


cdef inline char* write_bytes(char* out, const char* data, int64_t length) noexcept nogil:
    if length <= 16:
        memcpy(out, data, 16)
    else:
        memcpy(out, data, length)
    return out + length


@cython.final
cdef class Replace(PatternKernel):
    """Replaces each match by the second argument, then by a group and the next argument for each of `references`."""

    cdef bytes references
    cdef const uint8_t* groups

    def __init__(self, Pattern pattern not None, int64_t most, bytes references not None):
        PatternKernel.__init__(self, pattern, most)
        self.references = references
        self.groups = references

    cdef int run(self, Frame f) except -1 nogil:
        cdef const View* texts = views(f.inputs[0])
        cdef View* out = views(f.outputs[0])
        cdef TextWriter writer = TextWriter(NULL, NULL)
        cdef int c, width = 2 * self.pattern.groups
        cdef int64_t i, j, count, start, size
        cdef const int32_t* group
        cdef const View* part
        cdef const char* data
        cdef char* cursor
        cdef Matcher m
        start_matcher(&m, self.pattern, f.scratch)
        for i in range(f.length):
            count, data, size = matches_in(self, f, &m, i), view_data(texts + i), texts[i].length
            for c in range(1, f.input_count):
                size += count * views(f.inputs[c])[i].length
                for j in range(count if c > 1 else 0):
                    group = m.found + j * width + 2 * self.groups[c - 2]
                    size += max(group[1] - group[0], 0)
            if size > MAX_TEXT:
                report(f, i, UNSURE)
            if size > MAX_TEXT or not count:
                out[i] = texts[i]
                continue
            cursor, start = reserve_text(f, &writer, size), 0
            for j in range(count):
                cursor = write_bytes(cursor, data + start, m.found[j * width] - start)
                start = m.found[j * width + 1]
                for c in range(1, f.input_count):
                    if c > 1:
                        group = m.found + j * width + 2 * self.groups[c - 2]
                        if group[1] >= 0:
                            cursor = write_bytes(cursor, data + group[0], group[1] - group[0])
                    part = views(f.inputs[c]) + i
                    cursor = write_bytes(cursor, view_data(part), part.length)
            cursor = write_bytes(cursor, data + start, texts[i].length - start)
            finish_text(&writer, out + i, cursor - writer.cursor)
        close_text(f, &writer)
        return 0


cdef inline bint is_between_characters(const View* text, uint32_t at) noexcept nogil:
    return at == text.length or (at < text.length and view_data(text)[at] & 0xC0 != 0x80)


cdef int span_texts(Frame f) except -1 nogil:
    """The span of a row that only rides along may be that of another text."""
    cdef const View* texts = views(f.inputs[0])
    cdef const uint32_t* spans = <uint32_t*>f.inputs[1].data
    cdef View* out = views(f.outputs[0])
    cdef uint32_t start, end
    cdef int64_t i
    for i in range(f.length):
        start, end = spans[2 * i], spans[2 * i + 1]
        if start <= end and is_between_characters(texts + i, end) and is_between_characters(texts + i, start):
            point_view(out + i, view_data(texts + i) + start, end - start)
        else:
            clear_view(out + i)
    return 0


cdef int span_positions(Frame f) except -1 nogil:
    cdef const View* texts = views(f.inputs[0])
    cdef const int32_t* spans = <int32_t*>f.inputs[1].data
    cdef int64_t i, at
    for i in range(f.length):
        at = spans[2 * i + f.option]
        if spans[2 * i + 1] < 0 or not 0 <= at <= texts[i].length:
            ints(f.outputs[0])[i] = -1
        else:
            ints(f.outputs[0])[i] = count_points(view_data(texts + i), at)
    return 0


cdef int spans_taking_part(Frame f) except -1 nogil:
    cdef const int64_t* spans = ints(f.inputs[0])
    cdef uint8_t* out = flags(f.outputs[0])
    cdef int64_t i
    for i in range(f.length):
        out[i] = spans[i] >= 0
    return 0


KERNELS = {
    "span.text": kernel(span_texts),
    "span.start": kernel(span_positions, 0),
    "span.end": kernel(span_positions, 1),
    "span.takes_part": kernel(spans_taking_part),
}
