"""JSON by its brackets and quotes alone, unchecked: where records are, their outlines, and how texts are written."""

from libc.stdint cimport int64_t, uint8_t, uint32_t, uint64_t
from libc.string cimport memcmp, memcpy

from .batch cimport Batch, wrap
from .cursors cimport Cursor, is_digit, skip_digits, trimmed
from .intrinsics cimport bytes_between, bytes_equal, load64, trailing_zeros
from .kernel cimport Frame, TextWriter, close_text, finish_text, kernel, reserve_text, views
from .memory cimport Arena, Buffer
from .rows cimport VIEWS, Rows, new_rows
from .views cimport View, point_view, view_data


cdef enum:
    FOLLOWED_DEPTH = 64
    # In an outline these stand for values. They are never part of UTF-8.
    AS_BEFORE = 0xFB
    A_STRING = 0xFC
    AN_INTEGER = 0xFD
    A_REAL = 0xFE
    A_FLAG = 0xFF

STAND_INS = {bytes([A_STRING]): b'""', bytes([AN_INTEGER]): b"1", bytes([A_REAL]): b"1.0", bytes([A_FLAG]): b"true"}
NO_NEWS = bytes([AS_BEFORE])


cdef inline const char* after_string(const char* at, const char* end) noexcept nogil:
    """From the opening quote."""
    cdef uint8_t quote = at[0]
    cdef uint32_t stops
    at += 1
    while at < end:
        stops = bytes_equal(at, quote) | bytes_equal(at, c'\\')
        at += trailing_zeros(stops | 1 << 16)
        if stops and at < end:
            if at[0] == quote:
                return at + 1
            at += 2
    return end


cdef inline const char* after_blanks(const char* at, const char* end) noexcept nogil:
    while at < end and <uint8_t>at[0] <= 32:
        at += 1
    return at


cdef const char* after_brackets(const char* at, const char* end) noexcept nogil:
    cdef int64_t depth = 0
    while at < end:
        if at[0] in b"\"'":
            at = after_string(at, end)
            continue
        depth += (at[0] in b"[{") - (at[0] in b"]}")
        at += 1
        if not depth:
            return at
    return NULL


cdef int add(Buffer found, int64_t* count, const char* start, const char* end) except -1 nogil:
    found.reserve((count[0] + 1) * sizeof(View), count[0] * sizeof(View))
    point_view(<View*>found.data + count[0], start, end - start)
    count[0] += 1
    return 0


cdef const char* add_objects(Buffer found, int64_t* count, const char* at, const char* end) except? NULL nogil:
    """Adds an object, or those in an array. Gives NULL, having added none, at anything else."""
    cdef int64_t before = count[0]
    cdef bint is_array = at[0] == c'['
    cdef const char* start
    at = after_blanks(at + is_array, end)
    if is_array and at < end and at[0] == c']':
        return at + 1
    while at < end and at[0] == c'{':
        start, at = at, after_brackets(at, end)
        if not at:
            break
        add(found, count, start, at)
        at = after_blanks(at, end)
        if not is_array or (at < end and at[0] == c']'):
            return at + is_array
        if at == end or at[0] != c',':
            break
        at = after_blanks(at + 1, end)
    count[0] = before
    return NULL


def records_in(Batch texts not None, bint has_several):
    """Drops blank texts, and opens arrays of objects. With `has_several`, values may also follow each other."""
    cdef const View* given = <View*>texts.rows.columns.data
    cdef Buffer found = Buffer()
    cdef Arena arena = Arena()
    cdef int64_t i, before, count = 0
    cdef const char* after
    cdef Cursor text
    with nogil:
        found.reserve(texts.rows.length * sizeof(View), 0)
        for i in range(texts.rows.length):
            text = trimmed(given + i, False)
            while text.at < text.end:
                before = count
                after = add_objects(found, &count, text.at, text.end) if has_several or text.at[0] == c'[' else NULL
                if not after or (not has_several and after < text.end):
                    count = before
                    after = view_data(given + i)
                    add(found, &count, text.at if has_several else after, after + given[i].length)
                    break
                text.at = after_blanks(after, text.end)
    cdef Rows* rows = new_rows(count, 1, arena)
    rows.columns.layout, rows.columns.data, rows.columns.items = VIEWS, found.data, NULL
    return wrap(texts.shape, rows, (arena, found, texts))


cdef int64_t outline(Cursor text, char* out) noexcept nogil:
    cdef int64_t previous[FOLLOWED_DEPTH]  # where the item before the current one starts, in each open bracket
    cdef int64_t current[FOLLOWED_DEPTH]
    cdef int64_t length = 0, size, depth = -1
    cdef const char* start
    cdef char first
    while text.at < text.end:
        start, first = text.at, text.at[0]
        if first == c'"':
            text.at = after_string(start, text.end)
            size = text.at - start
            text.at = after_blanks(text.at, text.end)
            if text.at < text.end and text.at[0] != c':':
                start, size = b"\xfc", 1
        elif is_digit(first) and not (first == c'0' and is_digit(start[1])):
            size = skip_digits(&text)
            if text.at < text.end and text.at[0] == c'.' and is_digit(text.at[1]):
                text.at += 1
                skip_digits(&text)
                start, size = b"\xfe", 1
            elif size < 19:
                start, size = b"\xfd", 1
            length -= length > 0 and out[length - 1] == c'-' and size < 19
        elif first in b"'/0" or (first in b"[{" and depth + 1 == FOLLOWED_DEPTH):
            text.at, size = text.end, text.end - start
        else:
            text.at, size = text.at + 1, 1
            if first in b"[{":
                depth += 1
                previous[depth], current[depth] = -1, length + 1
            elif first in b",]}" and depth >= 0:
                size = length - current[depth]
                if previous[depth] >= 0 and current[depth] - previous[depth] == size + 1 and size:
                    if not memcmp(out + previous[depth], out + current[depth], size):
                        length, current[depth] = current[depth] - 1, previous[depth]
                previous[depth], current[depth], size = current[depth], length + 1, 1
                depth -= first != c','
            elif first == c'f' and text.end - start >= 5 and not memcmp(start, b"false", 5):
                text.at, start, size = start + 5, b"\xff", 1
            elif first == c't' and text.end - start >= 4 and not memcmp(start, b"true", 4):
                text.at, start, size = start + 4, b"\xff", 1
        memcpy(out + length, start, size)
        length += size
    return length


cdef inline bint fits(Cursor text, const View* model) noexcept nogil:
    """Whether the text surely has this outline. Most of the two is alike, and is compared a word at a time."""
    cdef const char* at = text.at
    cdef const char* wanted = view_data(model)
    cdef const char* end = wanted + model.length
    cdef uint64_t differences
    cdef int64_t same
    cdef uint8_t kind
    while at < text.end and wanted < end:
        differences = load64(at) ^ load64(wanted)
        same = min(trailing_zeros(differences) >> 3 if differences else 8, end - wanted)
        at, wanted = at + same, wanted + same
        if not differences or wanted == end:
            continue
        kind, wanted = wanted[0], wanted + 1
        if kind == A_STRING and at[0] == c'"':
            at = after_string(at, text.end)
        elif kind == A_FLAG and not (memcmp(at, b"true", 4) and memcmp(at, b"false", 5)):
            at += 4 + (at[0] == c'f')
        elif kind == AN_INTEGER or kind == A_REAL:
            if wanted - 1 == view_data(model) or (wanted - 2)[0] == c'-':
                return False
            at += at[0] == c'-'
            same = trailing_zeros(~<uint64_t>bytes_between(at, c'0', c'9'))
            if not 0 < same < 16 or (at[0] == c'0' and same > 1):
                return False
            at += same
            if kind == A_REAL:
                if at[0] != c'.' or not is_digit(at[1]):
                    return False
                text.at = at + 1
                skip_digits(&text)
                at = text.at
        else:
            return False
    return at == text.end and wanted == end


cdef int outlines(Frame f) except -1 nogil:
    """Each text with stand-ins in place of its values, and without repeated items. Most records of a file share one."""
    cdef const View* texts = views(f.inputs[0])
    cdef TextWriter writer = TextWriter(NULL, NULL)
    cdef View* out = views(f.outputs[0])
    cdef const View* model = NULL
    cdef int64_t i
    cdef Cursor text
    for i in range(f.length):
        text = trimmed(texts + i, False)
        if model and fits(text, model):
            out[i] = View(1, AS_BEFORE, NULL)
        else:
            finish_text(&writer, out + i, outline(text, reserve_text(f, &writer, texts[i].length)))
            model = out + i
    close_text(f, &writer)
    return 0


cdef int quote(Frame f) except -1 nogil:
    cdef const View* texts = views(f.inputs[0])
    cdef TextWriter writer = TextWriter(NULL, NULL)
    cdef const char* letters = b"\0\0\0\0\0\0\0\0btn\0fr\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0"
    cdef const char* digits = b"0123456789ABCDEF"
    cdef const char* data
    cdef char* out
    cdef int64_t i, j, length, special
    cdef uint8_t byte
    for i in range(f.length):
        data, special = view_data(texts + i), 0
        for j in range(texts[i].length):
            special += (<uint8_t>data[j] < 32) | (data[j] == c'"') | (data[j] == c'\\')
        out, length = reserve_text(f, &writer, texts[i].length + 5 * special + 2), 1
        if not special:
            memcpy(out + 1, data, texts[i].length)
            length += texts[i].length
        for j in range(texts[i].length if special else 0):
            byte = data[j]
            if byte >= 32 or letters[byte]:
                out[length] = c'\\'
                length += byte < 32 or byte in b'"\\'
                out[length] = byte if byte >= 32 else letters[byte]
                length += 1
            else:
                memcpy(out + length, b"\\u00", 4)
                out[length + 4], out[length + 5] = digits[byte >> 4], digits[byte & 15]
                length += 6
        out[0] = out[length] = c'"'
        finish_text(&writer, views(f.outputs[0]) + i, length + 1)
    close_text(f, &writer)
    return 0


cdef int enclose(Frame f) except -1 nogil:
    """An object of members that each start with a comma, or are empty."""
    cdef TextWriter writer = TextWriter(NULL, NULL)
    cdef const View* member
    cdef char* out
    cdef int64_t i, length
    cdef int c
    for i in range(f.length):
        length = 0
        for c in range(f.input_count):
            length += views(f.inputs[c])[i].length
        out, length = reserve_text(f, &writer, length + 2), 0
        for c in range(f.input_count):
            member = views(f.inputs[c]) + i
            memcpy(out + length, view_data(member), member.length)
            length += member.length
        length += not length
        out[0], out[length] = c'{', c'}'
        finish_text(&writer, views(f.outputs[0]) + i, length + 1)
    close_text(f, &writer)
    return 0


KERNELS = {"outline": kernel(outlines), "quote": kernel(quote), "enclose": kernel(enclose)}
