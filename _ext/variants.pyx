"""Variants in Parquet's binary encoding: from and to JSON, and their parts. `datatypes.variants` has the rare cases."""

from libc.stdint cimport int64_t, uint8_t, uint64_t
from libc.string cimport memchr, memcmp, memcpy, memmove

from .intrinsics cimport load32, load64
from .jsontext cimport Scanner, skip_space, string_end, unescape, value_end
from .kernel cimport (
    RAISED, UNSURE, Frame, TextWriter, ViewList, add_view, clear_view, close_text, close_views, finish_text, flags,
    floats, ints, kernel, ranges, report, reserve_text, reserve_views, views,
)
from .rows cimport VIEWS, Column, Range
from .views cimport View, point_view, view_data


# The primitive types have their numbers in the encoding.
cpdef enum Tag:
    NULL_VALUE = 0
    TRUE = 1
    FALSE = 2
    INT8 = 3
    INT64 = 6
    DOUBLE = 7
    DECIMAL4 = 8
    DECIMAL8 = 9
    DECIMAL16 = 10
    DATE = 11
    TIMESTAMP = 12
    TIMESTAMP_NTZ = 13
    FLOAT = 14
    BINARY = 15
    STRING = 16
    UUID = 20
    OBJECT = 64
    ARRAY = 65
    MALFORMED = 66


cdef enum:
    MOST_KEYS = 512  # that a search from the start serves
    MOST_DIGITS = 18
    DEEPEST = 64
    LONGEST_SHORT = 63


ctypedef struct Span:
    const char* data
    int64_t size


ctypedef struct Value:
    Tag tag
    Span body  # a primitive's bytes, or the values of a container's parts
    int64_t count
    int id_size, offset_size
    const char* ids
    const char* offsets


cdef inline int64_t unsigned_at(const char* at, int size) noexcept nogil:
    return load32(at) & (0xFFFFFFFFU >> (32 - 8 * size))


cdef inline int64_t signed_at(const char* at, int64_t size) noexcept nogil:
    return <int64_t>(load64(at) << (64 - 8 * size)) >> (64 - 8 * size)


cdef inline Span span_of(const View* view) noexcept nogil:
    return Span(view_data(view), view.length)


cdef inline void read(Span given, Value* v) noexcept nogil:
    cdef const char* sizes = b"\0\0\0\1\2\4\x08\x08\5\x09\x11\4\x08\x08\4\0\0\0\0\0\x10"
    cdef int basic = given.data[0] & 3, info = <uint8_t>given.data[0] >> 2
    cdef int64_t head = 1, size = info
    v[0] = Value(STRING, given, 0, 0, 0, NULL, NULL)
    if basic >= 2:
        head = 5 if info & (16 if basic == 2 else 4) else 2
        v.tag, v.count = OBJECT if basic == 2 else ARRAY, unsigned_at(given.data + 1, head - 1)
        v.id_size, v.offset_size, v.ids = (info >> 2 & 3) + 1 if basic == 2 else 0, (info & 3) + 1, given.data + head
        v.offsets = v.ids + v.count * v.id_size
        head += v.count * v.id_size + (v.count + 1) * v.offset_size
        size = unsigned_at(v.offsets + v.count * v.offset_size, v.offset_size) if head <= given.size else 0
    elif basic == 0:
        v.tag = <Tag>info if info <= STRING or info == UUID else MALFORMED
        head, size = 1, sizes[min(info, <int>UUID)]
        if info == BINARY or info == STRING:
            head, size = 5, unsigned_at(given.data + 1, 4)
    v.body = Span(given.data + head, size)
    if head + size > given.size:
        v.tag, v.count, v.body = MALFORMED, 0, Span(given.data, 0)


cdef inline Span part_at(const Value* v, int64_t position) noexcept nogil:
    """Exactly its bytes. There are none if it is malformed."""
    cdef int64_t offset = min(unsigned_at(v.offsets + position * v.offset_size, v.offset_size), v.body.size)
    cdef Value part
    read(Span(v.body.data + offset, v.body.size - offset), &part)
    return Span(v.body.data + offset, part.body.data + part.body.size - v.body.data - offset)


cdef inline Span key_at(const Value* v, int64_t position, Span metadata) noexcept nogil:
    """Its size is negative if it is malformed."""
    cdef int size = (<uint8_t>metadata.data[0] >> 6) + 1
    cdef int64_t count = unsigned_at(metadata.data + 1, size)
    cdef int64_t number = unsigned_at(v.ids + position * v.id_size, v.id_size)
    cdef int64_t head = 1 + (count + 2) * size, start, end
    if number >= count or head > metadata.size:
        return Span(metadata.data, -1)
    start = unsigned_at(metadata.data + 1 + (number + 1) * size, size)
    end = unsigned_at(metadata.data + 1 + (number + 2) * size, size)
    if not start <= end <= metadata.size - head:
        return Span(metadata.data, -1)
    return Span(metadata.data + head + start, end - start)


cdef int step_into(Frame f) except -1 nogil:
    """From a value and a key or an index, and then the metadata: the part's bytes, or none."""
    cdef int64_t i, j, position
    cdef Span key, wanted
    cdef Value v
    for i in range(f.length):
        read(span_of(views(f.inputs[0]) + i), &v)
        position = ints(f.inputs[1])[i] if v.tag == ARRAY and not f.option else -1
        for j in range(v.count if v.tag == OBJECT and f.option else 0):
            key, wanted = key_at(&v, j, span_of(views(f.inputs[2]) + i)), span_of(views(f.inputs[1]) + i)
            if key.size == wanted.size and not memcmp(key.data, wanted.data, key.size):
                position = j
                break
        key = part_at(&v, position) if 0 <= position < v.count else Span(v.body.data, 0)
        point_view(views(f.outputs[0]) + i, key.data, key.size)
    return 0


cdef inline char* write_decimal(int64_t unscaled, int scale, char* out) noexcept nogil:
    """Without zeros at the end of its fraction."""
    cdef uint64_t rest = -<uint64_t>unscaled if unscaled < 0 else unscaled
    cdef char digits[48]
    cdef int at = 48
    while scale and not rest % 10:
        rest, scale = rest // 10, scale - 1
    while rest or scale >= 0:
        at -= 1
        digits[at], rest, scale = c'0' + rest % 10, rest // 10, scale - 1
        if scale == 0:
            at -= 1
            digits[at] = c'.'
    out[0] = c'-'
    return <char*>memcpy(out + (unscaled < 0), digits + at, 48 - at) + 48 - at


cdef int open_values(Frame f) except -1 nogil:
    """The tag, and the value as an integer, a double and bytes, as far as it is one."""
    cdef int64_t i, whole
    cdef Value v
    for i in range(f.length):
        read(span_of(views(f.inputs[0]) + i), &v)
        whole = signed_at(v.body.data, v.body.size) if 0 < v.body.size <= 8 else v.tag == TRUE
        ints(f.outputs[0])[i], ints(f.outputs[1])[i] = v.tag, whole
        floats(f.outputs[2])[i] = (<float*>v.body.data)[0] if v.tag == FLOAT else (<double*>&whole)[0]
        point_view(views(f.outputs[3]) + i, v.body.data, v.body.size)
    return 0


cdef int list_parts(Frame f) except -1 nogil:
    """The values in a container or, given the metadata too, an object's keys."""
    cdef ViewList parts = ViewList(NULL, 0, 0)
    cdef int64_t i, j
    cdef Span part
    cdef Value v
    for i in range(f.length):
        read(span_of(views(f.inputs[0]) + i), &v)
        ranges(f.outputs[0])[i] = Range(parts.count, v.count)
        reserve_views(f, &parts, v.count)
        for j in range(v.count):
            if f.input_count > 1 and v.tag == OBJECT:
                part = key_at(&v, j, span_of(views(f.inputs[1]) + i))
            else:
                part = part_at(&v, j)
            add_view(&parts, part.data, max(part.size, 0))
    return close_views(f, &parts, f.outputs)


ctypedef struct Sink:
    char* out
    char* limit


cdef bint write_string(Sink* sink, Span text) noexcept nogil:
    cdef int64_t i
    cdef char* out = sink.out + 1
    if text.size < 0 or 2 * text.size + 64 > sink.limit - out:
        return False
    sink.out[0] = c'"'
    for i in range(text.size):
        if <uint8_t>text.data[i] < 32:
            return False
        out[0] = c'\\'
        out += text.data[i] in b'"\\'
        out[0] = text.data[i]
        out += 1
    out[0], sink.out = c'"', out + 1
    return True


cdef bint write_json(Sink* sink, Span given, Span metadata, int depth) noexcept nogil:
    cdef int64_t i
    cdef Value v
    read(given, &v)
    if sink.limit - sink.out < 64 + DEEPEST or depth > DEEPEST:
        return False
    if v.tag == STRING:
        return write_string(sink, v.body)
    if v.tag <= FALSE:
        memcpy(sink.out, b"null " if v.tag == NULL_VALUE else b"true " if v.tag == TRUE else b"false", 5)
        sink.out += 4 + (v.tag == FALSE)
    elif v.tag <= INT64:
        sink.out = write_decimal(signed_at(v.body.data, v.body.size), 0, sink.out)
    elif (v.tag == DECIMAL4 or v.tag == DECIMAL8) and <uint8_t>v.body.data[0] <= 38:
        sink.out = write_decimal(signed_at(v.body.data + 1, v.body.size - 1), v.body.data[0], sink.out)
    elif v.tag == OBJECT or v.tag == ARRAY:
        sink.out[0] = c'{' if v.tag == OBJECT else c'['
        for i in range(v.count):
            sink.out += 1
            if v.tag == OBJECT:
                if not write_string(sink, key_at(&v, i, metadata)):
                    return False
                sink.out[0], sink.out = c':', sink.out + 1
            if not write_json(sink, part_at(&v, i), metadata, depth + 1):
                return False
            sink.out[0] = c','
        sink.out += not v.count
        sink.out[0], sink.out = c'}' if v.tag == OBJECT else c']', sink.out + 1
    else:
        return False
    return True


cdef int to_json(Frame f) except -1 nogil:
    cdef TextWriter writer = TextWriter(NULL, NULL)
    cdef Span value, metadata
    cdef int64_t i, room
    cdef Sink sink
    for i in range(f.length):
        value, metadata = span_of(views(f.inputs[0]) + i), span_of(views(f.inputs[1]) + i)
        room = 8 * value.size + 4 * metadata.size + 256
        sink.out = reserve_text(f, &writer, room + 2 * DEEPEST)
        sink.limit = sink.out + room
        if not write_json(&sink, value, metadata, 0):
            report(f, i, UNSURE)
            sink.out = writer.cursor
        finish_text(&writer, views(f.outputs[0]) + i, sink.out - writer.cursor)
    close_text(f, &writer)
    return 0


ctypedef struct Entry:
    int64_t key
    int64_t offset


ctypedef struct Builder:
    Scanner scanner
    char* out
    Entry* entries  # of the containers that are open
    char* names
    int64_t count
    int64_t ends[MOST_KEYS + 1]  # of the keys in `names`, after a zero


cdef inline int size_for(int64_t number) noexcept nogil:
    return 1 + (number > 0xFF) + (number > 0xFFFF) + (number > 0xFFFFFF)


cdef inline char* put(char* out, int64_t number, int size) noexcept nogil:
    cdef int i
    for i in range(size):
        out[i] = number >> 8 * i
    return out + size


cdef inline int64_t key_number(Builder* b, int64_t size) noexcept nogil:
    """Of the name that has been written after the known ones."""
    cdef const char* name = b.names + b.ends[b.count]
    cdef int64_t i
    for i in range(b.count):
        if b.ends[i + 1] - b.ends[i] == size and not memcmp(b.names + b.ends[i], name, size):
            return i
    if size < 0 or b.count == MOST_KEYS:
        return -1
    b.ends[b.count + 1], b.count = b.ends[b.count] + size, b.count + 1
    return b.count - 1


cdef inline int compare_keys(const Builder* b, int64_t x, int64_t y) noexcept nogil:
    cdef int64_t left = b.ends[x + 1] - b.ends[x], right = b.ends[y + 1] - b.ends[y]
    cdef int order = memcmp(b.names + b.ends[x], b.names + b.ends[y], min(left, right))
    return order if order else left - right


ctypedef struct Container:
    Entry* entries
    char* start
    int64_t count, last_key
    bint is_object


cdef inline bint add_entry(Builder* b, Container* c, int64_t key) noexcept nogil:
    """For the value that is written next."""
    cdef int64_t i = c.count
    while c.is_object and key >= 0 and i and compare_keys(b, key, c.entries[i - 1].key) < 0:
        c.entries[i], i = c.entries[i - 1], i - 1
    if key < 0 or (c.is_object and i and c.entries[i - 1].key == key):
        return False
    c.entries[i], c.count, c.last_key = Entry(key, b.out - c.start), c.count + 1, max(key, c.last_key)
    b.entries = c.entries + c.count
    return True


cdef void close_container(Builder* b, const Container* c) noexcept nogil:
    cdef int64_t i, size = b.out - c.start
    cdef int is_large = c.count > 255, id_size = size_for(c.last_key) * c.is_object, offset_size = size_for(size)
    cdef int64_t head = 2 + 3 * is_large + c.count * id_size + (c.count + 1) * offset_size
    cdef char* out = c.start
    b.entries, b.out = c.entries, <char*>memmove(out + head, out, size) + size
    out[0] = (offset_size - 1) << 2 | (2 | (id_size - 1) << 4 | is_large << 6 if c.is_object else 3 | is_large << 4)
    out = put(out + 1, c.count, 1 + 3 * is_large)
    for i in range(c.count):
        out = put(out, c.entries[i].key, id_size)
    for i in range(c.count):
        out = put(out, c.entries[i].offset, offset_size)
    put(out, size, offset_size)


cdef const char* build_container(Builder* b, const char* at, int depth) noexcept nogil:
    cdef Container c = Container(b.entries, b.out, 0, 0, at[0] == c'{')
    cdef const char* end
    cdef int64_t key = 0
    at = skip_space(at + 1, b.scanner.end)
    while at[0] not in b"]}":
        if c.is_object:
            end = string_end(&b.scanner, at + 1)
            key = key_number(b, unescape(at + 1, end - 1, b.names + b.ends[b.count]))
            at = skip_space(skip_space(end, b.scanner.end) + 1, b.scanner.end)
        if not add_entry(b, &c, key):
            return NULL
        at = build(b, at, depth + 1)
        if not at:
            return NULL
        at = skip_space(at, b.scanner.end)
        at = skip_space(at + (at[0] == c','), b.scanner.end)
    close_container(b, &c)
    return at + 1


cdef bint build_number(Builder* b, const char* at, const char* end) noexcept nogil:
    cdef const char* point = <char*>memchr(at, c'.', end - at)
    cdef int64_t number = 0, scale = end - point - 1 if point else 0
    cdef bint is_negative = at[0] == c'-'
    cdef int width
    at += is_negative
    if end - at - (point != NULL) > MOST_DIGITS:
        return False
    while at < end:
        if at != point:
            if not c'0' <= at[0] <= c'9':
                return False
            number = 10 * number + at[0] - c'0'
        at += 1
    if point:
        width = number >= 1000000000 or scale > 9
        b.out = put(put(b.out, (DECIMAL4 + width) << 2 | scale << 8, 2), -number if is_negative else number, 4 << width)
    else:
        width = (number - is_negative > 0x7F) + (number - is_negative > 0x7FFF) + (number - is_negative > 0x7FFFFFFF)
        b.out = put(put(b.out, (INT8 + width) << 2, 1), -number if is_negative else number, 1 << width)
    return True


cdef const char* build(Builder* b, const char* at, int depth) noexcept nogil:
    """Of a sound document. Gives the end of the value, or NULL."""
    if at[0] in b"[{":
        return build_container(b, at, depth)
    cdef const char* end = value_end(&b.scanner, at, 0)
    cdef int64_t size
    if at[0] == c'"':
        size = unescape(at + 1, end - 1, b.out + 1)
        if size < 0:
            return NULL
        b.out[0] = size << 2 | 1
        if size > LONGEST_SHORT:
            memmove(b.out + 5, b.out + 1, size)
            put(b.out, STRING << 2 | size << 8, 5)
        b.out += size + (5 if size > LONGEST_SHORT else 1)
    elif at[0] in b"ntf":
        b.out = put(b.out, (NULL_VALUE if at[0] == c'n' else TRUE if at[0] == c't' else FALSE) << 2, 1)
    elif not build_number(b, at, end):
        return NULL
    return end


cdef int finish_variant(Frame f, int64_t row, Builder* b, TextWriter* writer) except -1 nogil:
    """Gives up on a row whose flag is not set."""
    cdef int64_t j, size = size_for(max(b.count, b.ends[b.count]))
    if not flags(f.outputs[0])[row]:
        report(f, row, UNSURE)
        clear_view(views(f.outputs[1]) + row)
        clear_view(views(f.outputs[2]) + row)
        return 0
    finish_text(writer, views(f.outputs[1]) + row, b.out - writer.cursor)
    b.out = put(reserve_text(f, writer, 4 * b.count + 16 + b.ends[b.count]), 1 | (size - 1) << 6, 1)
    b.out = put(b.out, b.count, size)
    for j in range(b.count + 1):
        b.out = put(b.out, b.ends[j], size)
    b.out = <char*>memcpy(b.out, b.names, b.ends[b.count]) + b.ends[b.count]
    finish_text(writer, views(f.outputs[2]) + row, b.out - writer.cursor)
    return 0


cdef int from_json(Frame f) except -1 nogil:
    """An optional variant."""
    cdef const View* texts = views(f.inputs[0])
    cdef TextWriter writer = TextWriter(NULL, NULL)
    cdef int64_t i, longest = 1
    cdef const char* start
    cdef Builder b
    for i in range(f.length):
        longest = max(longest, <int64_t>texts[i].length)
    cdef Entry* entries = <Entry*>f.scratch.allocate((longest // 2 + DEEPEST + 1) * sizeof(Entry))
    b.names, b.ends[0] = <char*>f.scratch.allocate(longest), 0
    for i in range(f.length):
        b.scanner = Scanner(view_data(texts + i) + texts[i].length, NULL, False, RAISED)
        b.out, b.entries, b.count = reserve_text(f, &writer, 8 * <int64_t>texts[i].length + 32), entries, 0
        start = skip_space(view_data(texts + i), b.scanner.end)
        flags(f.outputs[0])[i] = value_end(&b.scanner, start, 0) == b.scanner.end and build(&b, start, 0) != NULL
        finish_variant(f, i, &b, &writer)
    close_text(f, &writer)
    return 0


cpdef enum Change:
    SET
    INSERT
    ARRAY_APPEND
    DELETE
    STRIP  # nulls, from objects
    STRIP_ALL
    BLANK  # keeps only what the schema depends on


ctypedef struct Edit:
    Change change
    Span value, metadata  # of what is added
    const Column* steps  # for each, an index or -1, and a key
    int64_t row, length
    int64_t room  # the bytes that may still be written
    bint is_done


cdef bint add_part(
    Builder* b, Container* c, Span key, Span part, Span names, Edit* e, int64_t step, int depth
) noexcept nogil:
    if key.size < 0 or key.size > e.room:
        return False
    cdef int64_t number = 0, known = b.count
    if c.is_object:
        memcpy(b.names + b.ends[b.count], key.data, key.size)
        number = key_number(b, key.size)
        e.room -= key.size * (b.count - known)
    return add_entry(b, c, number) and rebuild(b, part, names, e, step, depth + 1)


cdef void blank(Builder* b, const Value* v, Span given) noexcept nogil:
    cdef int64_t rest, ones = 0, scale = <uint8_t>v.body.data[0]
    if v.tag == STRING or TRUE <= v.tag <= INT64:
        rest = 1 if v.tag == STRING else (TRUE if v.tag <= FALSE else INT8) << 2
        b.out = put(b.out, rest, 1 + (INT8 <= v.tag <= INT64))
    elif v.tag == DECIMAL4 or v.tag == DECIMAL8:
        rest = signed_at(v.body.data + 1, v.body.size - 1)
        while scale and not rest % 10:
            rest, scale = rest // 10, scale - 1
        while rest:
            rest, ones = rest // 10, 10 * ones + 1
        b.out = put(put(b.out, DECIMAL8 << 2 | scale << 8, 2), ones, 8)
    else:
        b.out = <char*>memcpy(b.out, given.data, given.size) + given.size


cdef bint rebuild(Builder* b, Span given, Span names, Edit* e, int64_t step, int depth) noexcept nogil:
    """`step` is how far along the path this value is, or -1 if it is off it."""
    cdef Value v
    read(given, &v)
    e.room -= 24 + (v.body.size if v.tag < OBJECT else 0)
    if v.tag == MALFORMED or e.room < 0 or depth > DEEPEST:
        return False
    if v.tag < OBJECT:
        given.size = v.body.data + v.body.size - given.data
        if e.change == BLANK:
            blank(b, &v, given)
        else:
            b.out = <char*>memcpy(b.out, given.data, given.size) + given.size
        return True
    cdef Container c = Container(b.entries, b.out, 0, 0, v.tag == OBJECT)
    cdef Span part, key = Span(given.data, 0), wanted = Span(given.data, 0)
    cdef int64_t i, index = -1
    cdef bint is_on_path = 0 <= step < e.length, is_last = step == e.length - 1, is_hit, was_hit = False
    if is_on_path:
        index, wanted = ints(e.steps[2 * step])[e.row], span_of(views(e.steps[2 * step + 1]) + e.row)
        is_on_path = c.is_object == (index < 0)
    for i in range(v.count):
        part, is_hit = part_at(&v, i), is_on_path and i == index
        if c.is_object:
            key = key_at(&v, i, names)
            is_hit = is_on_path and key.size == wanted.size and not memcmp(key.data, wanted.data, key.size)
        was_hit |= is_hit
        if is_hit and is_last and e.change != ARRAY_APPEND:
            e.is_done = True
            if e.change != DELETE and not add_part(b, &c, key, e.value, e.metadata, e, -1, depth):
                return False
            if e.change != INSERT:
                continue
        if part.size == 1 and not part.data[0] and (e.change == STRIP_ALL or (e.change == STRIP and c.is_object)):
            continue
        if not add_part(b, &c, key, part, names, e, step + 1 if is_hit else -1, depth):
            return False
    if (
        step == e.length and not c.is_object if e.change == ARRAY_APPEND
        else e.change <= INSERT and is_on_path and is_last and c.is_object and not was_hit
    ):
        e.is_done = True
        if not add_part(b, &c, wanted, e.value, e.metadata, e, -1, depth):
            return False
    close_container(b, &c)
    return True


cdef inline int64_t room_for(Frame f, int64_t row) noexcept nogil:
    cdef int64_t c, size = 32
    for c in range(f.input_count):
        size += views(f.inputs[c])[row].length if f.inputs[c].layout == VIEWS else 0
    return 16 * size


cdef int edit(Frame f) except -1 nogil:
    """From a variant, another and a path: an optional variant. Gives up where the path does not lead to its end."""
    cdef TextWriter writer = TextWriter(NULL, NULL)
    cdef int64_t i, longest = 1
    cdef Builder b
    cdef Edit e
    for i in range(f.length):
        longest = max(longest, room_for(f, i))
    cdef Entry* entries = <Entry*>f.scratch.allocate((longest // 24 + 2) * sizeof(Entry))
    b.names, b.ends[0] = <char*>f.scratch.allocate(longest), 0
    e.change, e.steps, e.length = <Change>f.option, f.inputs + 4, (f.input_count - 4) // 2
    for i in range(f.length):
        e.value, e.metadata = span_of(views(f.inputs[2]) + i), span_of(views(f.inputs[3]) + i)
        e.row, e.room, e.is_done = i, room_for(f, i), e.change >= DELETE
        b.out, b.entries, b.count = reserve_text(f, &writer, e.room), entries, 0
        flags(f.outputs[0])[i] = (
            rebuild(&b, span_of(views(f.inputs[0]) + i), span_of(views(f.inputs[1]) + i), &e, 0, 0) and e.is_done
        )
        finish_variant(f, i, &b, &writer)
    close_text(f, &writer)
    return 0


KERNELS = {
    "from_json": kernel(from_json),
    "to_json": kernel(to_json),
    "item": kernel(step_into, False),
    "member": kernel(step_into, True),
    "edit": kernel(edit),
    "open": kernel(open_values),
    "parts": kernel(list_parts),
}
