"""Loops that call Python functions row by row. A failure is tagged with the record that caused it."""

cimport cython
from cpython.dict cimport PyDict_GetItemWithError
from cpython.object cimport PyObject

from .batch cimport Indices, new_indices


cdef extern from "Python.h":
    PyObject* next_or_null "PyIter_Next"(object iterator) except? NULL
    void release "Py_DECREF"(PyObject* value)


RECORD = "__failed_record__"
cdef object END = object()


cdef inline object advance(iterator):
    cdef PyObject* found = next_or_null(iterator)
    if not found:
        return END
    value = <object>found
    release(found)
    return value


cpdef blame(error, record):
    """The error to raise for `record`. A StopIteration would pass for the end of the rows, so it is wrapped."""
    if isinstance(error, StopIteration):
        cause, error = error, RuntimeError("The function raised StopIteration.")
        error.__cause__ = cause
    vars(error).setdefault(RECORD, record)
    return error


cdef class Stepped:
    cdef object function, rows

    def __init__(self, function, rows):
        self.function, self.rows = function, iter(rows)

    def __iter__(self):
        return self


@cython.final
cdef class Mapped(Stepped):
    def __next__(self):
        row = advance(self.rows)
        if row is END:
            raise StopIteration
        try:
            return self.function(row)
        except Exception as error:
            raise blame(error, row)


@cython.final
cdef class MappedValues(Stepped):
    def __next__(self):
        row = advance(self.rows)
        if row is END:
            raise StopIteration
        try:
            return row[0], self.function(row[1])
        except Exception as error:
            raise blame(error, row)


@cython.final
cdef class Filtered(Stepped):
    def __next__(self):
        while True:
            row = advance(self.rows)
            if row is END:
                raise StopIteration
            try:
                if self.function(row):
                    return row
            except Exception as error:
                raise blame(error, row)


@cython.final
cdef class Flattened(Stepped):
    cdef object row, items

    def __next__(self):
        while True:
            try:
                item = END if self.items is None else advance(self.items)
            except Exception as error:
                raise blame(error, self.row)
            if item is not END:
                return item
            self.items = None
            self.row = advance(self.rows)
            if self.row is END:
                raise StopIteration
            try:
                self.items = iter(self.function(self.row))
            except Exception as error:
                raise blame(error, self.row)


def fold_pairs(dict states not None, pairs, create, merge, Py_ssize_t limit):
    """Folds up to `limit` pairs from an iterator into `states`, and gives how many it took."""
    cdef Py_ssize_t count = 0
    cdef PyObject* state
    while count < limit:
        pair = advance(pairs)
        if pair is END:
            break
        try:
            key, value = pair
            state = PyDict_GetItemWithError(states, key)
            if state:
                states[key] = merge(<object>state, value)
            else:
                states[key] = value if create is None else create(value)
        except Exception as error:
            raise blame(error, pair)
        count += 1
    return count


def fold_rows(function, state, rows):
    for row in rows:
        try:
            state = function(state, row)
        except Exception as error:
            raise blame(error, row)
    return state


def count_rows(rows):
    cdef Py_ssize_t count = 0
    for _ in rows:
        count += 1
    return count


def object_ids(dict table not None, list keys not None, bint insert):
    """`KeyTable.ids` for any Python values."""
    cdef Indices ids = new_indices(len(keys))
    cdef Py_ssize_t i
    try:
        for i in range(ids.length):
            ids.data[i] = table.setdefault(keys[i], len(table)) if insert else table.get(keys[i], len(table))
    except Exception as error:
        raise blame(error, keys[i])
    return ids
