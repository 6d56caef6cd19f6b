"""Single columns to and from the buffers of Arrow arrays. `columnar.arrow` walks the types."""

from cpython.bytes cimport PyBytes_AS_STRING, PyBytes_FromStringAndSize
from libc.stdint cimport int64_t, uint8_t
from libc.string cimport memcpy, memset

from .batch cimport Batch, wrap
from .memory cimport Arena
from .rows cimport FLAGS, RANGES, VIEWS, Column, Range, Rows, cell_size, new_rows, zero_columns
from .shape cimport BOOL, Shape, list_of, optional, scalar
from .views cimport View, point_view, view_data


cdef Batch blank(Shape shape, int64_t length):
    cdef Arena arena = Arena()
    cdef Rows* rows = new_rows(length, shape.width, arena)
    zero_columns(rows.columns, &shape.node, length, arena)
    return wrap(shape, rows, arena)


def from_bits(const uint8_t[::1] bits, int64_t offset, int64_t length):
    cdef Batch flags = blank(scalar(BOOL), length)
    cdef int64_t i
    with nogil:
        for i in range(length):
            flags.rows.columns.data[i] = bits[(offset + i) >> 3] >> ((offset + i) & 7) & 1
    return flags


def from_words(Shape shape not None, const int64_t[::1] words):
    """Copied, because kernels may read past a column's end, and not every Arrow buffer is padded."""
    cdef Batch numbers = blank(shape, words.shape[0])
    if words.shape[0]:
        memcpy(numbers.rows.columns.data, &words[0], 8 * words.shape[0])
    return numbers


def from_offsets(Shape shape not None, const int64_t[::1] offsets, const uint8_t[::1] data):
    cdef int64_t i, length = offsets.shape[0] - 1, size = offsets[length] - offsets[0]
    cdef Batch strings = blank(shape, length)
    cdef View* views = <View*>strings.rows.columns.data
    cdef char* heap = <char*>(<Arena>strings.owner).allocate(size)
    with nogil:
        if size:
            memcpy(heap, &data[offsets[0]], size)
        for i in range(length):
            point_view(views + i, heap + offsets[i] - offsets[0], offsets[i + 1] - offsets[i])
    return strings


def from_lists(const int64_t[::1] offsets, Batch items not None):
    """`items` are those from the first offset on."""
    cdef Batch lists = blank(list_of(items.shape), offsets.shape[0] - 1)
    cdef int64_t i
    for i in range(lists.rows.length):
        (<Range*>lists.rows.columns.data)[i] = Range(offsets[i] - offsets[0], offsets[i + 1] - offsets[i])
    lists.rows.columns.items, lists.owner = items.rows, (lists.owner, items)
    return lists


def with_validity(Batch values not None, Batch valid not None):
    """Arrow leaves what lies under a null undefined; here it must be zeros."""
    cdef Batch out = blank(optional(values.shape), values.rows.length)
    cdef const Column* column
    cdef int64_t i
    cdef int c, size
    out.rows.columns[0], out.owner = valid.rows.columns[0], (out.owner, values, valid)
    with nogil:
        for c in range(values.rows.width):
            column, size = values.rows.columns + c, cell_size(values.rows.columns[c].layout)
            out.rows.columns[c + 1].items = column.items
            for i in range(values.rows.length):
                if valid.rows.columns.data[i]:
                    memcpy(out.rows.columns[c + 1].data + i * size, column.data + i * size, size)
    return out


def first_column(Batch batch not None):
    """The Arrow buffers of a batch's first column: bits; words; 64-bit offsets and data; or the offsets of lists."""
    cdef const Column* column = batch.rows.columns
    cdef const View* views = <View*>column.data
    cdef int64_t i, length = batch.rows.length
    cdef char* cursor
    if column.layout == FLAGS:
        bits = PyBytes_FromStringAndSize(NULL, (length + 7) // 8)
        cursor = <char*>memset(PyBytes_AS_STRING(bits), 0, (length + 7) // 8)
        for i in range(length):
            cursor[i >> 3] |= column.data[i] << (i & 7)
        return [bits]
    if column.layout not in (VIEWS, RANGES):
        return [PyBytes_FromStringAndSize(column.data, 8 * length)]
    ends = PyBytes_FromStringAndSize(NULL, 8 * (length + 1))
    cdef int64_t* offsets = <int64_t*>PyBytes_AS_STRING(ends)
    offsets[0] = 0
    for i in range(length):
        offsets[i + 1] = offsets[i] + (views[i].length if column.layout == VIEWS else (<Range*>column.data)[i].length)
    if column.layout == RANGES:
        return [ends]
    data = PyBytes_FromStringAndSize(NULL, offsets[length])
    cursor = PyBytes_AS_STRING(data)
    with nogil:
        for i in range(length):
            memcpy(cursor + offsets[i], view_data(views + i), views[i].length)
    return [ends, data]
