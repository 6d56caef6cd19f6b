"""A batch as bytes, for scratch files and pipes. The reader knows the shape, and has checked the bytes' checksum.

A frame is a row count and then each column's cells. Long strings follow their views, and items their ranges.
"""

from cpython.bytes cimport PyBytes_AS_STRING, PyBytes_FromStringAndSize
from libc.stdint cimport int64_t
from libc.string cimport memcpy

from .batch cimport Batch, wrap
from .intrinsics cimport load64
from .memory cimport Arena
from .rows cimport RANGES, VIEWS, Column, Index, Range, Rows, cell_size, flat_items, new_rows, zero_columns
from .shape cimport Shape
from .views cimport INLINE, View


cdef enum:
    SLAB_WORTHY = 512 * 1024  # many frames are open at once, so a small one does not get a slab to itself


cdef inline int64_t padding(int64_t size) noexcept nogil:
    return -size & 7


cdef int64_t overhead(const Rows* rows) noexcept nogil:
    cdef int64_t size = 8 + 8 * rows.width
    cdef int c
    for c in range(rows.width):
        if rows.columns[c].layout == RANGES:
            size += overhead(rows.columns[c].items)
    return size


cdef char* write_rows(const Rows* rows, char* cursor, Arena scratch) except NULL nogil:
    cdef const Column* column
    cdef View* views
    cdef char* start
    cdef int64_t i, size
    cdef int c
    (<int64_t*>cursor)[0] = rows.length
    cursor += 8
    for c in range(rows.width):
        column, size = &rows.columns[c], rows.length * cell_size(rows.columns[c].layout)
        start = <char*>memcpy(cursor, column.data, size)
        cursor += size
        if column.layout == RANGES:
            cursor = write_rows(flat_items(column, rows.length, scratch), cursor, scratch)
        elif column.layout == VIEWS:
            views = <View*>start
            for i in range(rows.length):
                if views[i].length > INLINE:
                    memcpy(cursor, views[i].pointer, views[i].length)
                    cursor += views[i].length
                    views[i].pointer = NULL
        for i in range(padding(cursor - start)):
            cursor[i] = 0
        cursor += padding(cursor - start)
    return cursor


cdef char* read_rows(Rows* rows, char* cursor) noexcept nogil:
    """Points empty columns at the frame, mending its views and ranges in place."""
    cdef Column* column
    cdef View* views
    cdef Range* ranges
    cdef int64_t i
    cdef Index items
    cdef int c
    rows.length = load64(cursor)
    cursor += 8
    for c in range(rows.width):
        column = &rows.columns[c]
        column.data = cursor
        cursor += rows.length * cell_size(column.layout)
        if column.layout == RANGES:
            ranges, items = <Range*>column.data, 0
            for i in range(rows.length):
                ranges[i].start = items
                items += ranges[i].length
            cursor = read_rows(column.items, cursor)
        elif column.layout == VIEWS:
            views = <View*>column.data
            for i in range(rows.length):
                if views[i].length > INLINE:
                    views[i].pointer = cursor
                    cursor += views[i].length
        cursor += padding(cursor - column.data)
    return cursor


def to_frame(Batch batch not None):
    cdef Arena scratch = Arena()
    cdef bytes frame = PyBytes_FromStringAndSize(NULL, batch.nbytes + overhead(batch.rows))
    cdef char* start = PyBytes_AS_STRING(frame)
    cdef char* end
    with nogil:
        end = write_rows(batch.rows, start, scratch)
    return memoryview(frame)[:end - start]


def from_frame(Shape shape not None, const unsigned char[::1] frame not None):
    cdef Arena arena = Arena(lasting=len(frame) < SLAB_WORTHY)
    cdef Rows* rows = new_rows(0, shape.width, arena)
    cdef const unsigned char* data = &frame[0]
    cdef int64_t size = len(frame)
    zero_columns(rows.columns, &shape.node, 0, arena)
    with nogil:
        read_rows(rows, <char*>memcpy(arena.allocate(size), data, size))
    return wrap(shape, rows, arena)
