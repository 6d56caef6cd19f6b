"""SQL's LIKE."""

cimport cython
from libc.stdint cimport int64_t, uint8_t, uint32_t
from libc.string cimport memchr, memcmp

from .batch cimport Batch
from .kernel cimport Frame, Kernel, flags, kernel, views
from .utf8 cimport find_bytes, point_at, point_size
from .views cimport View, view_data, views_equal


@cython.final
cdef class HasParts(Kernel):
    """For a pattern whose only wildcard is `%`: a batch of the two or more texts around those."""

    cdef Batch parts

    def __init__(self, Batch parts not None):
        self.parts = parts

    cdef int run(self, Frame f) except -1 nogil:
        cdef const View* texts = views(f.inputs[0])
        cdef const View* first = views(self.parts.rows.columns[0])
        cdef const View* last = first + self.parts.rows.length - 1
        cdef uint8_t* out = flags(f.outputs[0])
        cdef uint32_t mask = 0xFFFFFFFFU if first.length >= 4 else (1U << 8 * first.length) - 1
        cdef const View* part
        cdef const char* at
        cdef int64_t i, left, found
        for i in range(f.length):
            out[i], at, left = False, view_data(texts + i), <int64_t>texts[i].length - first.length - last.length
            if left < 0 or (texts[i].prefix ^ first.prefix) & mask:
                continue
            if first.length > 4 and memcmp(at, view_data(first), first.length):
                continue
            at, part = at + first.length, first + 1
            if last.length and memcmp(at + left, view_data(last), last.length):
                continue
            while part < last:
                found = find_bytes(at, left, view_data(part), part.length)
                if found < 0:
                    break
                at, left, part = at + found + part.length, left - found - part.length, part + 1
            out[i] = part == last
        return 0


cdef bint is_valid(const char* at, const char* end, uint32_t escape) noexcept nogil:
    cdef bint is_escaped = False
    while at < end:
        if is_escaped and at[0] != c'%' and at[0] != c'_' and point_at(at) != escape:
            return False
        is_escaped, at = not is_escaped and point_at(at) == escape, at + point_size(at[0])
    return not is_escaped


cdef inline const char* next_candidate(
    const char* at, const char* end, const char* step, uint32_t escape
) noexcept nogil:
    """The first place at which the pattern from `step` on might match, or the end."""
    if at >= end or step[0] == c'%' or step[0] == c'_' or point_at(step) == escape:
        return at
    at = <const char*>memchr(at, step[0], end - at)
    return at if at else end


cdef bint matches(const char* at, const char* end, const char* step, const char* stop, uint32_t escape) noexcept nogil:
    """Only the last `%` that was passed is ever tried again."""
    cdef const char* retry_at = NULL
    cdef const char* retry_step = NULL
    cdef bint is_escaped
    while True:
        is_escaped = step < stop and point_at(step) == escape
        step += point_size(step[0]) if is_escaped else 0
        if step < stop and not is_escaped and step[0] == c'%':
            step += 1
            if step == stop:
                return True
            at = next_candidate(at, end, step, escape)
            retry_at, retry_step = at, step
        elif at == end:
            return step == stop
        elif step < stop and ((step[0] == c'_' and not is_escaped) or point_at(step) == point_at(at)):
            at, step = at + point_size(at[0]), step + point_size(step[0])
        elif retry_at:
            retry_at = next_candidate(retry_at + point_size(retry_at[0]), end, retry_step, escape)
            at, step = retry_at, retry_step
        else:
            return False


cdef int like(Frame f) except -1 nogil:
    """The option is the escape character. A pattern that misuses it gives None."""
    cdef const char* text
    cdef const char* pattern
    cdef const char* stop
    cdef bint valid = False
    cdef int64_t i
    for i in range(f.length):
        text, pattern = view_data(views(f.inputs[0]) + i), view_data(views(f.inputs[1]) + i)
        stop = pattern + views(f.inputs[1])[i].length
        if i == 0 or not views_equal(views(f.inputs[1]) + i, views(f.inputs[1]) + i - 1):
            valid = is_valid(pattern, stop, f.option)
        flags(f.outputs[0])[i] = valid
        flags(f.outputs[1])[i] = valid and matches(text, text + views(f.inputs[0])[i].length, pattern, stop, f.option)
    return 0


KERNELS = {"like": kernel(like)}
