"""Single columns to and from the buffers of Arrow arrays. `datatypes.arrow_values` walks the types.

Input is copied, because kernels may read past a column's end, and not every Arrow buffer is padded.
"""

from cpython.bytes cimport PyBytes_AS_STRING, PyBytes_FromStringAndSize
from libc.stdint cimport INT32_MAX, int8_t, int16_t, int32_t, int64_t, uint8_t, uint64_t
from libc.string cimport memcpy

from .batch cimport Batch, wrap
from .intrinsics cimport load64
from .lines cimport first_invalid
from .memory cimport Arena
from .rows cimport FLAGS, FLOATS, INTS, RANGES, VIEWS, Column, Layout, Range, Rows, new_column, new_rows
from .shape cimport BOOL, FLOAT, INT, STR, Shape, list_of, optional, scalar
from .views cimport View, point_view, view_data

ctypedef fused Number:
    int8_t
    int16_t
    int32_t
    int64_t
    float
    double

ctypedef fused Offset:
    int32_t
    int64_t


cdef Batch unfilled(Shape shape, Layout layout, int64_t length, Arena arena):
    cdef Rows* rows = new_rows(length, shape.width, arena)
    for c in range(shape.width):
        new_column(rows.columns + <int>c, layout, length, arena)
    return wrap(shape, rows, arena)


def from_bits(const uint8_t[::1] bits, int64_t offset, int64_t length, Arena arena not None):
    cdef Batch flags = unfilled(scalar(BOOL), FLAGS, length, arena)
    cdef char* out = flags.rows.columns.data
    cdef int64_t i
    with nogil:
        for i in range(length):
            out[i] = bits[(offset + i) >> 3] >> ((offset + i) & 7) & 1
    return flags


def from_numbers(const Number[::1] numbers, Arena arena not None):
    cdef bint is_float = Number is float or Number is double
    cdef Shape shape = scalar(FLOAT if is_float else INT)
    cdef Batch batch = unfilled(shape, FLOATS if is_float else INTS, numbers.shape[0], arena)
    cdef char* out = batch.rows.columns.data
    cdef int64_t i
    with nogil:
        for i in range(numbers.shape[0]):
            if Number is float or Number is double:
                (<double*>out)[i] = numbers[i]
            else:
                (<int64_t*>out)[i] = numbers[i]
    return batch


def from_decimals(Shape shape not None, const int64_t[::1] words, Arena arena not None):
    """Numbers of 128 bits, as one word or as two."""
    cdef Batch batch = unfilled(shape, INTS, words.shape[0] // 2, arena)
    cdef int64_t* low = <int64_t*>batch.rows.columns[shape.width - 1].data
    cdef int64_t* high = <int64_t*>batch.rows.columns.data
    cdef int64_t i
    with nogil:
        for i in range(batch.rows.length):
            high[i] = words[2 * i + 1] + (words[2 * i] < 0)
            low[i] = words[2 * i]
    return batch


def from_strings(Shape shape not None, const Offset[::1] offsets, const uint8_t[::1] data, Arena arena not None):
    """None if they are to be text and are not UTF-8."""
    cdef int64_t i, length = offsets.shape[0] - 1, first = offsets[0], size = offsets[length] - first
    cdef Batch strings = unfilled(shape, VIEWS, length, arena)
    cdef View* views = <View*>strings.rows.columns.data
    cdef char* heap = <char*>arena.allocate(size + 1)
    cdef bint is_bad = False
    with nogil:
        if size:
            memcpy(heap, &data[first], size)
        heap[size] = 0
        for i in range(length):
            point_view(views + i, heap + offsets[i] - first, offsets[i + 1] - offsets[i])
            is_bad |= heap[offsets[i] - first] & 0xC0 == 0x80
        is_bad = shape.kind == STR and (is_bad or first_invalid(<uint8_t*>heap, size) < size)
    return None if is_bad else strings


def from_lists(const Offset[::1] offsets, Batch items not None, Arena arena not None):
    """`items` are those from the first offset on."""
    cdef Batch lists = unfilled(list_of(items.shape), RANGES, offsets.shape[0] - 1, arena)
    cdef int64_t i
    for i in range(lists.rows.length):
        (<Range*>lists.rows.columns.data)[i] = Range(offsets[i] - offsets[0], offsets[i + 1] - offsets[i])
    lists.rows.columns.items, lists.owner = items.rows, (lists.owner, items)
    return lists


def with_validity(Batch values not None, Batch valid not None):
    """Arrow leaves what lies under a null undefined; here it must be zeros. It clears them in `values` itself."""
    cdef Arena arena = Arena()
    cdef Rows* rows = new_rows(values.rows.length, 1 + values.rows.width, arena)
    cdef const char* flags = valid.rows.columns.data
    cdef Column column
    cdef int64_t i, length = rows.length
    cdef int c
    rows.columns[0] = valid.rows.columns[0]
    with nogil:
        for c in range(values.rows.width):
            column = values.rows.columns[c]
            rows.columns[c + 1] = column
            if column.layout == FLAGS:
                for i in range(length):
                    column.data[i] &= flags[i]
            elif column.layout == VIEWS:
                for i in range(2 * length):
                    (<int64_t*>column.data)[i] &= -<int64_t>flags[i >> 1]
            else:
                for i in range(length):
                    (<int64_t*>column.data)[i] &= -<int64_t>flags[i]
    return wrap(optional(values.shape), rows, (arena, values, valid))


def to_bits(Batch batch not None):
    """Of its first column, which is flags."""
    cdef int64_t i, size = (batch.rows.length + 7) // 8
    cdef const char* flags = batch.rows.columns.data
    bits = PyBytes_FromStringAndSize(NULL, size)
    cdef char* out = PyBytes_AS_STRING(bits)
    for i in range(size):
        out[i] = (load64(flags + 8 * i) & <uint64_t>0x0101010101010101) * <uint64_t>0x0102040810204080 >> 56
    return bits


def to_numbers(Batch batch not None, Number[::1] out):
    cdef const char* data = batch.rows.columns.data
    cdef int64_t i
    with nogil:
        for i in range(out.shape[0]):
            if Number is float or Number is double:
                out[i] = <Number>(<double*>data)[i]
            else:
                out[i] = <Number>(<int64_t*>data)[i]


def to_decimals(Batch batch not None, int64_t[::1] out):
    cdef bint is_wide = batch.rows.width == 2
    cdef const int64_t* low = <int64_t*>batch.rows.columns[<int>is_wide].data
    cdef const int64_t* high = <int64_t*>batch.rows.columns.data
    cdef int64_t i
    with nogil:
        for i in range(batch.rows.length):
            out[2 * i], out[2 * i + 1] = low[i], (high[i] if is_wide else 0) - (low[i] < 0)


def to_offsets(Batch batch not None, int32_t[::1] out):
    """Of strings or lists. Gives the last."""
    cdef Column column = batch.rows.columns[0]
    cdef int64_t i, total = 0
    with nogil:
        out[0] = 0
        for i in range(batch.rows.length):
            total += (<View*>column.data)[i].length if column.layout == VIEWS else (<Range*>column.data)[i].length
            out[i + 1] = total
    if total > INT32_MAX:
        raise OverflowError(f"One Arrow array cannot hold {total:,} bytes or items.")
    return total


def to_bytes(Batch strings not None, uint8_t[::1] out):
    """`out` has 16 bytes to spare."""
    cdef const View* views = <View*>strings.rows.columns.data
    cdef uint8_t* cursor = &out[0]
    cdef int64_t i
    with nogil:
        for i in range(strings.rows.length):
            if views[i].length <= 16:
                memcpy(cursor, view_data(views + i), 16)
            else:
                memcpy(cursor, views[i].pointer, views[i].length)
            cursor += views[i].length
