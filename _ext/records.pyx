"""The loops of `datatypes.python_values`, which converts a column at a time, and a few measures of columns."""

from cpython.list cimport PyList_GET_ITEM, PyList_New, PyList_SET_ITEM
from cpython.ref cimport Py_INCREF
from cpython.tuple cimport PyTuple_New, PyTuple_SET_ITEM
from libc.stdint cimport INT64_MAX, INT64_MIN, int64_t, uint8_t

from .batch cimport Batch
from .rows cimport INTS, Range
from .shape cimport OPTIONAL


cdef extern from "Python.h":
    ctypedef struct PyTypeObject:
        object (*tp_new)(PyTypeObject*, object, void*)
    PyTypeObject PyTuple_Type
    int PyObject_GenericSetDict(object, object, void*) except -1
    void PyObject_GC_UnTrack(void* container)


def zip_rows(list columns not None, Py_ssize_t length, type row_class, list names not None, bint are_atoms):
    """Rows that share one dict. With `are_atoms` they can be in no cycle, so the garbage collector is spared them."""
    cdef Py_ssize_t i, c, width = len(columns)
    if not issubclass(row_class, tuple) or any([type(own) is not list or len(own) != length for own in columns]):
        raise ValueError("Rows are tuples, made from lists of one length.")
    cdef list rows = PyList_New(length)
    attributes = {"__fields__": names}
    for i in range(length):
        fields = PyTuple_New(width)
        for c in range(width):
            value = <object>PyList_GET_ITEM(<object>PyList_GET_ITEM(columns, c), i)
            Py_INCREF(value)
            PyTuple_SET_ITEM(fields, c, value)
        row = PyTuple_Type.tp_new(<PyTypeObject*>row_class, (fields,), NULL)
        PyObject_GenericSetDict(row, attributes, NULL)
        if are_atoms:
            PyObject_GC_UnTrack(<void*>row)
        Py_INCREF(row)
        PyList_SET_ITEM(rows, i, row)
    return rows


def unzip_rows(list rows not None, Py_ssize_t width):
    """The columns of tuples or lists that have this many fields each."""
    cdef Py_ssize_t i, c
    cdef list columns = [[None] * len(rows) for _ in range(width)]
    for i, row in enumerate(rows):
        if len(row) != width:
            raise ValueError(i)
        if isinstance(row, tuple):
            for c in range(width):
                (<list>columns[c])[i] = (<tuple>row)[c]
        else:
            for c in range(width):
                (<list>columns[c])[i] = row[c]
    return columns


def split_items(Batch lists not None, list items not None):
    """`items` stand for `lists.items()`."""
    cdef const Range* ranges = <Range*>lists.rows.columns.data
    cdef int64_t i, start = 0
    split = []
    for i in range(lists.rows.length):
        split.append(items[start:start + ranges[i].length])
        start += ranges[i].length
    return split


def put_nones(Batch optional not None, list values not None):
    cdef int64_t i
    for i in range(min(optional.rows.length, len(values))):
        if not optional.rows.columns.data[i]:
            values[i] = None
    return values


def count_nulls(Batch batch not None):
    cdef int64_t i, present = 0
    if batch.shape.kind != OPTIONAL:
        return 0
    cdef const uint8_t* flags = <uint8_t*>batch.rows.columns.data
    for i in range(batch.rows.length):
        present += flags[i]
    return batch.rows.length - present


def int_limits(Batch batch not None):
    """The least and greatest of a column of one integer, optional or not. None if it has no value."""
    cdef bint is_optional = batch.shape.kind == OPTIONAL
    if batch.rows.width != 1 + is_optional or batch.rows.columns[<int>is_optional].layout != INTS:
        raise TypeError(f"A batch of {batch.shape} is no column of integers.")
    cdef const int64_t* numbers = <int64_t*>batch.rows.columns[<int>is_optional].data
    cdef const char* flags = batch.rows.columns.data
    cdef int64_t i, low = INT64_MAX, high = INT64_MIN
    for i in range(batch.rows.length):
        if not is_optional or flags[i]:
            low, high = min(low, numbers[i]), max(high, numbers[i])
    return (low, high) if low <= high else None
