"""SQL's paths into JSON text. These kernels take standard JSON whose strings and numbers are written as Spark writes
them. Their first output says whether a row was so; their option says that all rows are."""

cimport cython
from libc.stdint cimport int64_t
from libc.string cimport memchr, memcmp, memcpy, memmove

from .jsontext cimport Scanner, skip_space, string_end, unescape, value_end
from .kernel cimport (
    RAISED, Frame, Kernel, TextWriter, ViewList, close_text, close_views, finish_text, flags, kernel, ranges,
    reserve_text, reserve_views, views,
)
from .memory cimport Arena
from .rows cimport Range
from .utf8 cimport find_bytes
from .views cimport View, copy_view, view_data


cdef enum:
    DEEPEST = 64 - 1000  # the depth to start from, so that documents may nest as deep as Spark's
    EXACT_DIGITS = 15
    # A step is one of these, or an index.
    KEY = -1
    EVERY = -2
    END = -3
    # How what is found is written
    BARE = 0
    QUOTED = 1
    FLAT = 2


ctypedef struct Step:
    int64_t index
    View key


ctypedef struct Walk:
    Scanner scanner
    char* out  # each value there is followed by a comma
    bint is_sure, is_trusted, last_wins


cdef inline const char* checked_start(Walk* w, const View* text, bint is_trusted) noexcept nogil:
    """Where the document starts, if it is sound. What follows it does not count."""
    cdef const char* data = view_data(text)
    w.scanner, w.is_trusted = Scanner(data + text.length, NULL, False, RAISED), is_trusted
    cdef const char* start = skip_space(data, w.scanner.end)
    cdef const char* end = value_end(&w.scanner, start, DEEPEST)
    w.is_sure = start == w.scanner.end or end == w.scanner.end or (end != NULL and start[0] in b'{["')
    if find_bytes(data, text.length, b"NaN", 3) >= 0 or find_bytes(data, text.length, b"Infinity", 8) >= 0:
        w.is_sure &= is_trusted
    return start if end and w.is_sure else NULL


cdef inline const char* after(Walk* w, const char* value) noexcept nogil:
    return value_end(&w.scanner, value, DEEPEST)


cdef inline const char* next_part(Walk* w, const char* at) noexcept nogil:
    """From an opening bracket or the end of a value, the next item or key. NULL if there is none."""
    at = skip_space(at, w.scanner.end)
    if at[0] in b"]}":
        return NULL
    at = skip_space(at + 1, w.scanner.end)
    if at[0] in b"]}":
        return NULL
    return at


cdef inline const char* value_of(Walk* w, const char* key_end) noexcept nogil:
    return skip_space(skip_space(key_end, w.scanner.end) + 1, w.scanner.end)


cdef int64_t plain_length(Walk* w, const char* at, const char* end) noexcept nogil:
    """Of a number without its last zeros."""
    cdef const char* digits = at + (at[0] == c'-')
    cdef const char* point = <char*>memchr(at, c'.', end - at)
    if w.is_trusted:
        return end - at
    if memchr(at, c'e', end - at) or memchr(at, c'E', end - at) or (end - at == 2 and at[0] == c'-' and at[1] == c'0'):
        w.is_sure = False
    elif point:
        while (end - 1)[0] == c'0' and end - point > 2:
            end -= 1
        w.is_sure &= end - digits <= EXACT_DIGITS + 1 and point - digits <= 7
        w.is_sure &= end - digits <= 5 or memcmp(digits, b"0.000", 5) != 0
    return end - at


cdef void copy_value(Walk* w, const char* at) noexcept nogil:
    cdef const char* end = after(w, at)
    cdef const char* stop
    cdef int64_t i, size
    while at < end:
        stop, size = at + 1, at[0] > c' '
        if at[0] == c'"':
            w.scanner.has_escapes = False
            stop = string_end(&w.scanner, at + 1)
            size = stop - at
            for i in range(size if w.scanner.has_escapes and not w.is_trusted else 0):
                w.is_sure &= not (at[i] == c'\\' and at[i + 1] in b"u/")
        elif at[0] == c'-' or c'0' <= at[0] <= c'9':
            stop = after(w, at)
            size = plain_length(w, at, stop)
        w.out, at = <char*>memcpy(w.out, at, size) + size, stop
    put(w, c',')


cdef inline void put(Walk* w, char mark) noexcept nogil:
    w.out[0] = mark
    w.out += 1


cdef inline void close_array(Walk* w) noexcept nogil:
    w.out -= (w.out - 1)[0] == c','
    put(w, c']')
    put(w, c',')


cdef inline int64_t write_text(Walk* w, const char* at, const char* end) noexcept nogil:
    """Of a string with its quotes. It leaves `out` where it is."""
    cdef int64_t size = unescape(at + 1, end - 1, w.out)
    w.is_sure &= size >= 0
    return max(size, 0)


cdef bint follow_key(Walk* w, const char* at, const Step* step, int style) noexcept nogil:
    cdef const char* end
    cdef const char* last = NULL
    cdef int64_t size
    at = next_part(w, at)
    while at:
        w.scanner.has_escapes = False
        end = string_end(&w.scanner, at + 1)
        size, at = end - at - 2, at + 1
        if w.scanner.has_escapes:
            size, at = write_text(w, at - 1, end), w.out
        end = value_of(w, end)
        if size == step.key.length and not memcmp(at, view_data(&step.key), size) and end[0] != c'n':
            if w.last_wins:
                last = end
            elif follow(w, end, step + 1, style):
                return True
        at = next_part(w, after(w, end))
    return last != NULL and follow(w, last, step + 1, style)


cdef int64_t follow_items(Walk* w, const char* at, const Step* step, int style) noexcept nogil:
    cdef int64_t found = 0
    at = next_part(w, at)
    while at:
        found += follow(w, at, step, style)
        at = next_part(w, after(w, at))
    return found


cdef bint follow(Walk* w, const char* at, const Step* step, int style) noexcept nogil:
    """Writes what the path leads to, and says whether there was any."""
    cdef char* start = w.out
    cdef int64_t count
    if step.index == END:
        if at[0] == c'[' and style == FLAT:
            return follow_items(w, at, step, FLAT) > 0
        if at[0] == c'"' and style == BARE:
            w.out += write_text(w, at, after(w, at))
            put(w, c',')
        else:
            copy_value(w, at)
        return True
    if at[0] != (c'{' if step.index == KEY else c'['):
        return False
    if step.index == KEY:
        return follow_key(w, at, step, style)
    if step.index >= 0:
        at, count = next_part(w, at), step.index
        while at and count:
            at, count = next_part(w, after(w, at)), count - 1
        return at != NULL and follow(w, at, step + 1, QUOTED if step[1].index == EVERY else style)
    put(w, c'[')
    if step[1].index == EVERY:
        count = follow_items(w, at, step + 2, FLAT)
    else:
        count = follow_items(w, at, step + 1, FLAT if style == FLAT else QUOTED)
    if count > 1 or style == QUOTED or step[1].index == EVERY:
        close_array(w)
    else:  # one value stands alone
        memmove(start, start + 1, w.out - start - 1)
        w.out = w.out - 1 if count else start
    return count > 0


@cython.final
cdef class Follow(Kernel):
    """Gives an optional text. A step is a key, an index, or None for every item."""

    cdef Arena arena
    cdef Step* steps
    cdef int64_t count
    cdef bint last_wins

    def __init__(self, tuple steps not None, bint last_wins, bint is_trusted):
        cdef bytes key
        self.arena, self.count, self.last_wins, self.option = Arena(True), len(steps), last_wins, is_trusted
        self.steps = <Step*>self.arena.allocate_zeros((self.count + 1) * sizeof(Step))
        self.steps[self.count].index = END
        for position, step in enumerate(steps):
            self.steps[position].index = EVERY if step is None else KEY if isinstance(step, str) else step
            if isinstance(step, str):
                key = step.encode()
                copy_view(&self.steps[position].key, key, len(key), self.arena)

    cdef int run(self, Frame f) except -1 nogil:
        cdef const View* texts = views(f.inputs[0])
        cdef TextWriter writer = TextWriter(NULL, NULL)
        cdef const char* start
        cdef bint is_found
        cdef int64_t i
        cdef Walk w
        w.last_wins = self.last_wins
        for i in range(f.length):
            start = checked_start(&w, texts + i, self.option)
            w.out = reserve_text(f, &writer, 2 * <int64_t>texts[i].length + 2)
            is_found = start != NULL and follow(&w, start, self.steps, BARE) and w.is_sure
            flags(f.outputs[0])[i], flags(f.outputs[1])[i] = w.is_sure, is_found
            finish_text(&writer, views(f.outputs[2]) + i, w.out - 1 - writer.cursor if is_found else 0)
        close_text(f, &writer)
        return 0


cdef int outline(Frame f) except -1 nogil:
    """Whether the document is an array, whether it is an object, and its keys, or an empty text for each item."""
    cdef const View* texts = views(f.inputs[0])
    cdef TextWriter writer = TextWriter(NULL, NULL)
    cdef ViewList keys = ViewList(NULL, 0, 0)
    cdef const char* at
    cdef const char* end
    cdef int64_t i, first, size
    cdef char opening
    cdef Walk w
    for i in range(f.length):
        at, first = checked_start(&w, texts + i, f.option), keys.count
        opening = at[0] if at else 0
        at = next_part(&w, at) if opening in b"[{" else NULL
        while at:
            end = after(&w, at)
            w.out = reserve_text(f, &writer, end - at)
            size = write_text(&w, at, end) if opening == c'{' else 0
            reserve_views(f, &keys, 1)
            finish_text(&writer, keys.data + keys.count, size)
            keys.count += 1
            at = next_part(&w, after(&w, value_of(&w, end)) if opening == c'{' else end)
        flags(f.outputs[0])[i] = w.is_sure
        flags(f.outputs[1])[i], flags(f.outputs[2])[i] = opening == c'[', opening == c'{'
        ranges(f.outputs[3])[i] = Range(first, keys.count - first)
    close_text(f, &writer)
    return close_views(f, &keys, f.outputs + 3)


KERNELS = {"outline": kernel(outline)}
