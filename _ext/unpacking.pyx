"""Columns into Python values."""

from cpython.bytes cimport PyBytes_FromStringAndSize
from cpython.datetime cimport date_new, datetime_new, import_datetime, timedelta_new
from cpython.list cimport PyList_New, PyList_SET_ITEM
from cpython.ref cimport Py_INCREF
from cpython.tuple cimport PyTuple_New, PyTuple_SET_ITEM
from cpython.unicode cimport PyUnicode_DATA, PyUnicode_DecodeUTF8, PyUnicode_New
from libc.stdint cimport int64_t, uint64_t
from libc.string cimport memcpy

from .batch cimport Batch
from .civil cimport Civil, civil_of, day_micros, floor_divide
from .intrinsics cimport bytes_not_ascii
from .objects cimport decode
from .rows cimport Column, Range
from .shape cimport BOOL, BYTES, DATE, FLOAT, INT, LIST, OBJECT, OPTIONAL, STR, STRUCT, TIMEDELTA, Kind, Shape
from .views cimport View, view_data


cdef extern from "Python.h":
    int PyGC_Disable()
    int PyGC_Enable()
    void PyObject_GC_UnTrack(void* container)


import_datetime()
cdef object new_tuple = tuple.__new__


cdef inline str text_of(const View* view):
    cdef const char* data = view_data(view)
    if view.length < 2 or view.length > 16 or bytes_not_ascii(data) & ((<uint64_t>1 << view.length) - 1):
        return PyUnicode_DecodeUTF8(data, view.length, NULL)
    text = PyUnicode_New(view.length, 127)
    memcpy(PyUnicode_DATA(text), data, view.length)
    return text


cdef object time_of(Kind kind, int64_t number):
    cdef int64_t days = number if kind == DATE else floor_divide(number, day_micros())
    cdef int64_t micros = number - days * day_micros()
    cdef int seconds = micros // 1000000
    if kind == TIMEDELTA:
        return timedelta_new(days, seconds, micros % 1000000)
    cdef Civil civil = civil_of(days)
    if kind == DATE:
        return date_new(civil.year, civil.month, civil.day)
    return datetime_new(
        civil.year, civil.month, civil.day, seconds // 3600, seconds // 60 % 60, seconds % 60, micros % 1000000, None
    )


cdef object struct_at(Shape shape, const Column* columns, int64_t row):
    cdef Py_ssize_t position, count = shape.node.count
    cdef dict mapping
    if shape.container is dict:
        mapping = {}
        for position in range(count):
            mapping[shape.names[position]] = value_at(<Shape>shape.children[position], columns, row)
            columns += shape.node.children[position].width
        return mapping
    fields = PyTuple_New(count)
    for position in range(count):
        field = value_at(<Shape>shape.children[position], columns, row)
        Py_INCREF(field)
        PyTuple_SET_ITEM(fields, position, field)
        columns += shape.node.children[position].width
    if shape.container is tuple:
        if shape.is_immutable and count:  # it cannot be part of a cycle, as the collector would find at some cost
            PyObject_GC_UnTrack(<void*>fields)
        return fields
    if shape.container is list:
        return list(fields)
    record = new_tuple(shape.container, fields)
    if shape.names:
        record.__fields__ = list(shape.names)
    return record


cdef inline object value_at(Shape shape, const Column* columns, int64_t row):
    cdef Kind kind = shape.kind
    cdef const View* view
    cdef Range items
    if kind == INT:
        return (<int64_t*>columns.data)[row]
    if kind == STR:
        return text_of(<View*>columns.data + row)
    if kind == FLOAT:
        return (<double*>columns.data)[row]
    if kind == STRUCT:
        return struct_at(shape, columns, row)
    if kind == LIST:
        items = (<Range*>columns.data)[row]
        values = values_of(<Shape>shape.children[0], columns.items.columns, items.start, items.length)
        return values if shape.container is list else shape.container(values)
    if kind == OPTIONAL:
        return value_at(<Shape>shape.children[0], columns + 1, row) if columns.data[row] else None
    if kind == BOOL:
        return <bint>columns.data[row]
    if kind == OBJECT:
        return decode(<View*>columns.data + row)
    if kind == BYTES:
        view = <View*>columns.data + row
        return PyBytes_FromStringAndSize(view_data(view), view.length)
    return time_of(kind, (<int64_t*>columns.data)[row]) if shape.width else None


cdef list values_of(Shape shape, const Column* columns, int64_t start, int64_t count):
    cdef list values = PyList_New(count)
    cdef int64_t i
    for i in range(count):
        value = value_at(shape, columns, start + i)
        Py_INCREF(value)
        PyList_SET_ITEM(values, i, value)
    return values


def unpack(Batch batch not None):
    # Making many containers would otherwise start one fruitless garbage collection after another.
    cdef bint collecting = PyGC_Disable()
    try:
        return values_of(batch.shape, batch.rows.columns, 0, batch.rows.length)
    finally:
        if collecting:
            PyGC_Enable()


cdef class BatchValues:
    """Makes a batch's values one at a time, so that each can reuse the memory of the one before."""

    cdef Batch batch
    cdef readonly int64_t row  # how many it has made

    def __cinit__(self, Batch batch not None):
        self.batch = batch

    def __iter__(self):
        return self

    def __next__(self):
        if self.row == self.batch.rows.length:
            raise StopIteration
        self.row += 1
        return value_at(self.batch.shape, self.batch.rows.columns, self.row - 1)
