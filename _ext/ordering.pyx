"""Values as integers or bytes that compare as SQL orders them: nulls first, one NaN that is greatest, one zero."""

cimport cython
from libc.math cimport isnan
from libc.stdint cimport INT64_MAX, INT64_MIN, int64_t, uint64_t
from libc.string cimport memchr, memcpy

from .intrinsics cimport load64, swap_bytes
from .kernel cimport (
    Frame, Kernel, TextWriter, close_text, finish_text, flags, floats, ints, kernel, ranges, reserve_text, views,
)
from .rows cimport Column, Range
from .shape cimport BOOL, BYTES, FLOAT, LIST, OPTIONAL, STR, STRUCT, Node, Shape
from .views cimport View, view_data


cdef inline int64_t rank_of(double value) noexcept nogil:
    value += 0.0
    cdef int64_t bits = load64(&value)
    return INT64_MAX if isnan(value) else bits ^ ((bits >> 63) & INT64_MAX)


cdef int rank_doubles(Frame f) except -1 nogil:
    cdef const double* values = floats(f.inputs[0])
    cdef int64_t* out = ints(f.outputs[0])
    cdef int64_t i, length = f.length
    for i in range(length):
        out[i] = rank_of(values[i])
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


KERNELS = {"rank": kernel(rank_doubles)}
