"""Values as integers or bytes that compare as SQL orders them: nulls first, one NaN that is greatest, one zero."""

cimport cython
from libc.math cimport isnan
from libc.stdint cimport INT64_MAX, INT64_MIN, int64_t, uint64_t
from libc.string cimport memchr, memcpy, memset

from .intrinsics cimport leading_zeros, load64, swap_bytes
from .kernel cimport (
    Frame, Kernel, TextWriter, close_text, finish_text, flags, floats, ints, kernel, ranges, reserve_text, views,
)
from .ranks cimport flipped, key_of
from .rows cimport Column, Range
from .shape cimport BOOL, BYTES, FLOAT, LIST, OPTIONAL, STR, STRUCT, Node, Shape
from .views cimport View, view_data


cdef enum:
    MOST_BUCKET_BITS = 11


cdef inline int64_t rank_of(double value) noexcept nogil:
    value += 0.0
    return INT64_MAX if isnan(value) else flipped(load64(&value))


cdef int rank_doubles(Frame f) except -1 nogil:
    cdef const double* values = floats(f.inputs[0])
    cdef int64_t* out = ints(f.outputs[0])
    cdef int64_t i, length = f.length
    for i in range(length):
        out[i] = rank_of(values[i])
    return 0


cdef void select_pair(int64_t* keys, int64_t count, int64_t position, int64_t* found) noexcept nogil:
    """The key at a position of the sorted keys, and the next if there is one. Each round keeps one bucket of them."""
    cdef int64_t[1 << MOST_BUCKET_BITS] sizes
    cdef int64_t i, key, least, most, kept, bucket, own, above = INT64_MAX
    cdef int bits, shift
    while True:
        least = most = keys[0]
        for i in range(count):
            least, most = min(least, keys[i]), max(most, keys[i])
        if least == most:
            found[0], found[1] = least, least if position + 1 < count else above
            return
        bits = min(<int>MOST_BUCKET_BITS, 64 - leading_zeros(count))
        shift = max(0, 64 - leading_zeros(<uint64_t>most - <uint64_t>least) - bits)
        memset(sizes, 0, sizeof(int64_t) << bits)
        for i in range(count):
            sizes[(<uint64_t>keys[i] - <uint64_t>least) >> shift] += 1
        bucket = kept = 0
        while position >= sizes[bucket]:
            position, bucket = position - sizes[bucket], bucket + 1
        for i in range(count):
            key = keys[i]
            own = (<uint64_t>key - <uint64_t>least) >> shift
            keys[kept] = key
            kept += own == bucket
            above = min(above, key ^ ((key ^ INT64_MAX) & -<int64_t>(own <= bucket)))
        count = kept


cdef int select_doubles(Frame f) except -1 nogil:
    """From a list of doubles and a position, the value that sorting would put there, and the one after it."""
    cdef const double* values = floats(f.inputs[0].items.columns[0])
    cdef int64_t i, j, position, longest = 0
    cdef int64_t[2] found
    cdef Range part
    for i in range(f.length):
        longest = max(longest, <int64_t>ranges(f.inputs[0])[i].length)
    cdef int64_t* keys = <int64_t*>f.scratch.allocate(longest * sizeof(int64_t))
    for i in range(f.length):
        part, position = ranges(f.inputs[0])[i], ints(f.inputs[1])[i]
        found[0] = found[1] = 0
        if 0 <= position < part.length:
            for j in range(part.length):
                keys[j] = key_of(values[part.start + j])
            select_pair(keys, part.length, position, found)
        ints(f.outputs[0])[i], ints(f.outputs[1])[i] = flipped(found[0]), flipped(found[1])
    return 0


cdef int64_t room_for(const Node* node, const Column* columns, int64_t row) noexcept nogil:
    cdef int64_t i, size = node.kind == OPTIONAL or node.kind == LIST
    cdef Range items
    if node.kind == STR or node.kind == BYTES:
        return 2 * <int64_t>views(columns[0])[row].length + 2
    if node.kind == LIST:
        items = ranges(columns[0])[row]
        for i in range(items.start, items.start + items.length):
            size += 1 + room_for(node.children[0], columns.items.columns, i)
        return size
    columns += size
    for i in range(node.count):
        size, columns = size + room_for(node.children[i], columns, row), columns + node.children[i].width
    return size if node.count else 8


cdef inline char* encode_text(const View* text, char* out) noexcept nogil:
    cdef const char* data = view_data(text)
    cdef int64_t i
    if memchr(data, 0, text.length):
        for i in range(text.length):
            out[0], out[1] = data[i], 1
            out += 1 + (data[i] == 0)
    else:
        out = <char*>memcpy(out, data, text.length) + text.length
    out[0] = out[1] = 0
    return out + 2


cdef char* encode(const Node* node, const Column* columns, int64_t row, char* out) noexcept nogil:
    """No encoding is a prefix of another, so that inverting the bytes inverts the order."""
    cdef Range items
    cdef int64_t i
    if node.kind == BOOL or node.kind == OPTIONAL:
        out[0] = flags(columns[0])[row]
        return encode(node.children[0], columns + 1, row, out + 1) if node.count and out[0] else out + 1
    if node.kind == STR or node.kind == BYTES:
        return encode_text(views(columns[0]) + row, out)
    if node.kind == STRUCT:
        for i in range(node.count):
            out, columns = encode(node.children[i], columns, row, out), columns + node.children[i].width
        return out
    if node.kind == LIST:
        items = ranges(columns[0])[row]
        for i in range(items.start, items.start + items.length):
            out[0] = 1
            out = encode(node.children[0], columns.items.columns, i, out + 1)
        out[0] = 0
        return out + 1
    i = rank_of(floats(columns[0])[row]) if node.kind == FLOAT else ints(columns[0])[row]
    (<uint64_t*>out)[0] = swap_bytes(i ^ INT64_MIN)
    return out + 8


@cython.final
cdef class Encode(Kernel):
    cdef Shape shape
    cdef bint descends

    def __init__(self, Shape shape not None, bint descends):
        self.shape, self.descends = shape, descends

    cdef int run(self, Frame f) except -1 nogil:
        cdef TextWriter writer = TextWriter(NULL, NULL)
        cdef int64_t i, at, size
        cdef char* out
        for i in range(f.length):
            out = reserve_text(f, &writer, room_for(&self.shape.node, f.inputs, i))
            size = encode(&self.shape.node, f.inputs, i, out) - out
            if self.descends:
                for at in range(size):
                    out[at] = ~out[at]
            finish_text(&writer, views(f.outputs[0]) + i, size)
        close_text(f, &writer)
        return 0


KERNELS = {"rank": kernel(rank_doubles), "select": kernel(select_doubles)}
