"""Python values into columns. In the arrays of values here, NULL stands for what lies under a None."""

from cpython.bytes cimport PyBytes_AS_STRING, PyBytes_GET_SIZE
from cpython.datetime cimport (
    date, datetime, datetime_day, datetime_fold, datetime_hour, datetime_microsecond, datetime_minute,
    datetime_month, datetime_second, datetime_year, import_datetime, timedelta, timedelta_days,
    timedelta_microseconds, timedelta_seconds,
)
from cpython.dict cimport PyDict_GetItem, PyDict_Next
from cpython.exc cimport PyErr_Clear
from cpython.float cimport PyFloat_AS_DOUBLE
from cpython.long cimport PyLong_AsLongLongAndOverflow
from cpython.object cimport PyObject, Py_SIZE
from cpython.sequence cimport PySequence_Fast_ITEMS
from libc.stdint cimport UINT32_MAX, int64_t, uint8_t

from .batch cimport wrap
from .civil cimport day_micros, days_of
from .memory cimport Arena
from .objects cimport Encoder
from .rows cimport FLAGS, FLOATS, INTS, RANGES, VIEWS, Column, Range, Rows, new_column, new_rows
from .shape cimport (
    BOOL, BYTES, DATE, DATETIME, FLOAT, INT, LIST, NONE, NOTHING, OBJECT, OPTIONAL, STR, STRUCT, TIMEDELTA, Kind,
    Shape, list_of, optional, scalar, struct_of,
)
from .views cimport View, copy_view


cdef extern from "Python.h":
    const char* utf8_of "PyUnicode_AsUTF8AndSize"(PyObject* text, Py_ssize_t* size)


cdef enum:
    MAX_DEPTH = 8  # deeper values, and so those that contain themselves, are objects
    MAX_FIELDS = 256  # a longer tuple is a sequence, and a larger dict a mapping, more than a record
    MAX_DELTA_DAYS = 100000000  # fits 64 bits of microseconds


import_datetime()
cdef PyObject* none = <PyObject*>None
cdef dict scalar_kinds = {
    bool: BOOL, int: INT, float: FLOAT, str: STR, bytes: BYTES, date: DATE, datetime: DATETIME, timedelta: TIMEDELTA,
}
cdef tuple TUPLE_BEHAVIOUR = (
    "__eq__", "__ne__", "__hash__", "__lt__", "__le__", "__gt__", "__ge__", "__iter__", "__len__", "__getitem__",
    "__reduce__", "__reduce_ex__",
)


cdef bint is_named_tuple(cls) except -1:
    if not (issubclass(cls, tuple) and hasattr(cls, "_fields") and cls.__dictoffset__ == 0):
        return False
    return all([getattr(cls, name) is getattr(tuple, name) for name in TUPLE_BEHAVIOUR])


cdef bint fits(Kind kind, value) except -1:
    cdef Py_ssize_t size = 0
    cdef int overflow = 0
    if kind == INT:
        PyLong_AsLongLongAndOverflow(value, &overflow)
        return not overflow
    if kind == STR:
        if not utf8_of(<PyObject*>value, &size):  # a lone surrogate
            PyErr_Clear()
            return False
        return size <= UINT32_MAX
    if kind == BYTES:
        return PyBytes_GET_SIZE(value) <= UINT32_MAX
    if kind == DATETIME:
        return value.tzinfo is None and not datetime_fold(value)
    return kind != TIMEDELTA or abs(timedelta_days(value)) <= MAX_DELTA_DAYS


cdef bint has_keys(dict value, tuple names) except -1:
    cdef Py_ssize_t cursor = 0, position = 0
    cdef PyObject* key
    if len(value) != len(names):
        return False
    while PyDict_Next(value, &cursor, &key, NULL):
        if type(<object>key) is not str or <str>key != <str>names[position]:
            return False
        position += 1
    return True


cdef class Packer:
    cdef Arena arena, scratch
    cdef Encoder encoder

    def __cinit__(self):
        self.arena, self.scratch, self.encoder = Arena(), Arena(), Encoder()

    cdef PyObject** new_values(self, int64_t count) except NULL:
        return <PyObject**>self.scratch.allocate(count * sizeof(PyObject*))

    cdef void get_field(self, PyObject** values, int64_t count, Py_ssize_t position, key, PyObject** out):
        cdef int64_t i
        for i in range(count):
            if not values[i] or values[i] == none:
                out[i] = NULL
            elif key is not None:
                out[i] = PyDict_GetItem(<object>values[i], key)
            else:
                out[i] = PySequence_Fast_ITEMS(<object>values[i])[position]

    cdef PyObject** get_items(
        self, PyObject** values, int64_t count, container, Range* ranges, int64_t* total
    ) except NULL:
        cdef PyObject** sequences = self.new_values(count)
        cdef int64_t i, j
        total[0] = 0
        for i in range(count):
            sequence = ()
            if values[i] and values[i] != none:
                sequence = <object>values[i]
                if container is not list and container is not tuple:
                    sequence = <list?>sequence.data
            sequences[i] = <PyObject*>sequence
            ranges[i].start, ranges[i].length = total[0], Py_SIZE(sequence)
            total[0] += Py_SIZE(sequence)
        cdef PyObject** items = self.new_values(total[0])
        for i in range(count):
            for j in range(ranges[i].length):
                items[ranges[i].start + j] = PySequence_Fast_ITEMS(<object>sequences[i])[j]
        return items

    cdef Shape infer(self, PyObject** values, int64_t count, int depth):
        cdef PyObject* first = NULL
        cdef bint has_none = False
        cdef int64_t i
        for i in range(count):
            if values[i] == none:
                has_none = True
            elif not first:
                first = values[i]
            elif values[i] and values[i].ob_type != first.ob_type:
                return scalar(OBJECT)
        cdef Shape shape = self.infer_present(values, count, <object>first, depth) if first else scalar(NOTHING)
        return optional(shape) if has_none else shape

    cdef Shape infer_present(self, PyObject** values, int64_t count, first, int depth):
        """The shape of values that are None or of the type of `first`."""
        cdef int64_t i
        cdef Kind kind = scalar_kinds.get(type(first), OBJECT)
        cdef Shape shape
        if kind != OBJECT:
            for i in range(count):
                if values[i] and values[i] != none and not fits(kind, <object>values[i]):
                    return scalar(OBJECT)
            return scalar(kind)
        cls = type(first)
        form = cls.__dict__.get("_columnar_form")
        if depth == MAX_DEPTH:
            return scalar(OBJECT)
        if cls is dict or form == "named fields":
            return self.infer_named(values, count, first, depth)
        if form == "wrapped list":
            return self.infer_list(values, count, cls, depth)
        if cls is not list and cls is not tuple and not is_named_tuple(cls):
            return scalar(OBJECT)

        cdef Py_ssize_t size = Py_SIZE(first)
        cdef bint is_record = size <= MAX_FIELDS
        for i in range(count):
            is_record &= not values[i] or values[i] == none or Py_SIZE(<object>values[i]) == size
        if cls is list or (cls is tuple and not is_record):
            shape = self.infer_list(values, count, cls, depth)
            if not shape.has_objects or not is_record:
                return shape
        return self.infer_struct(values, count, cls, size, (), depth) if is_record else scalar(OBJECT)

    cdef Shape infer_named(self, PyObject** values, int64_t count, first, int depth):
        cdef bint is_dict = type(first) is dict
        cdef int64_t i
        fields = None if is_dict else first.__dict__.get("__fields__")
        if len(first) > MAX_FIELDS if is_dict else not fields:
            return scalar(OBJECT)
        cdef tuple names = tuple(first if is_dict else fields)
        if len(names) != len(first) or not all([type(name) is str for name in names]):
            return scalar(OBJECT)
        for i in range(count):
            if values[i] and values[i] != none:
                value = <object>values[i]
                if is_dict:
                    if not has_keys(value, names):
                        return scalar(OBJECT)
                elif Py_SIZE(value) != len(names) or value.__dict__.get("__fields__") != fields:
                    return scalar(OBJECT)
        return self.infer_struct(values, count, type(first), len(names), names, depth)

    cdef Shape infer_struct(self, PyObject** values, int64_t count, cls, Py_ssize_t size, tuple names, int depth):
        cdef PyObject** field = self.new_values(count)
        cdef Py_ssize_t position
        fields = []
        for position in range(size):
            self.get_field(values, count, position, names[position] if cls is dict else None, field)
            fields.append(self.infer(field, count, depth + 1))
        return struct_of(tuple(fields), cls, names)

    cdef Shape infer_list(self, PyObject** values, int64_t count, cls, int depth):
        cdef int64_t total
        cdef Range* ranges = <Range*>self.scratch.allocate(count * sizeof(Range))
        cdef PyObject** items = self.get_items(values, count, cls, ranges, &total)
        cdef Shape item = self.infer(items, total, depth + 1)
        # One pickle of the whole list is cheaper than one for each item.
        return scalar(OBJECT) if item.kind == OBJECT else list_of(item, cls)

    cdef Rows* fill_rows(self, Shape shape, PyObject** values, int64_t count) except NULL:
        cdef Rows* rows = new_rows(count, shape.width, self.arena)
        self.fill(shape, values, count, rows.columns)
        return rows

    cdef int fill(self, Shape shape, PyObject** values, int64_t count, Column* columns) except -1:
        cdef Kind kind = shape.kind
        cdef PyObject** inner
        cdef Shape child
        cdef int64_t i, total
        cdef Py_ssize_t position = 0
        if kind == STRUCT:
            inner = self.new_values(count)
            for child in shape.children:
                key = shape.names[position] if shape.container is dict else None
                self.get_field(values, count, position, key, inner)
                self.fill(child, inner, count, columns)
                columns += child.width
                position += 1
        elif kind == LIST:
            new_column(columns, RANGES, count, self.arena)
            inner = self.get_items(values, count, shape.container, <Range*>columns.data, &total)
            columns.items = self.fill_rows(shape.children[0], inner, total)
        elif kind == OPTIONAL:
            inner = self.new_values(count)
            new_column(columns, FLAGS, count, self.arena)
            for i in range(count):
                inner[i] = NULL if values[i] == none else values[i]
                columns.data[i] = inner[i] != NULL
            self.fill(shape.children[0], inner, count, columns + 1)
        elif kind not in (NOTHING, NONE):
            self.fill_scalars(kind, values, count, columns)
        return 0

    cdef int fill_scalars(self, Kind kind, PyObject** values, int64_t count, Column* column) except -1:
        cdef int64_t i
        cdef Py_ssize_t size = 0
        cdef const char* data
        cdef View* views
        if kind == BOOL:
            new_column(column, FLAGS, count, self.arena)
            for i in range(count):
                (<uint8_t*>column.data)[i] = values[i] != NULL and <object>values[i] is True
        elif kind == FLOAT:
            new_column(column, FLOATS, count, self.arena)
            for i in range(count):
                (<double*>column.data)[i] = PyFloat_AS_DOUBLE(<object>values[i]) if values[i] else 0.0
        elif kind in (STR, BYTES, OBJECT):
            views = <View*>new_column(column, VIEWS, count, self.arena)
            for i in range(count):
                if not values[i]:
                    copy_view(views + i, b"", 0, self.arena)
                elif kind == STR:
                    data = utf8_of(values[i], &size)
                    copy_view(views + i, data, size, self.arena)
                elif kind == BYTES:
                    value = <object>values[i]
                    copy_view(views + i, PyBytes_AS_STRING(value), PyBytes_GET_SIZE(value), self.arena)
                else:
                    self.encoder.encode(<object>values[i], views + i, self.arena)
        else:
            new_column(column, INTS, count, self.arena)
            for i in range(count):
                (<int64_t*>column.data)[i] = number_of(kind, <object>values[i]) if values[i] else 0
        return 0


cdef inline int64_t number_of(Kind kind, value) except? -1:
    cdef int64_t days, seconds
    if kind == INT:
        return value
    if kind == TIMEDELTA:
        days, seconds = timedelta_days(value), timedelta_seconds(value)
        return days * day_micros() + seconds * 1000000 + timedelta_microseconds(value)
    days = days_of(datetime_year(value), datetime_month(value), datetime_day(value))
    if kind == DATE:
        return days
    seconds = datetime_hour(value) * 3600 + datetime_minute(value) * 60 + datetime_second(value)
    return days * day_micros() + seconds * 1000000 + datetime_microsecond(value)


def shape_of(list values not None):
    return Packer().infer(PySequence_Fast_ITEMS(values), len(values), 0)


def pack(list values not None):
    """A batch of the narrowest shape that holds these values."""
    cdef Packer packer = Packer()
    cdef Shape shape = packer.infer(PySequence_Fast_ITEMS(values), len(values), 0)
    return wrap(shape, packer.fill_rows(shape, PySequence_Fast_ITEMS(values), len(values)), packer.arena)


def pack_objects(list values not None):
    """A batch of the shape OBJECT, whatever the values."""
    cdef Packer packer = Packer()
    cdef Shape shape = scalar(OBJECT)
    return wrap(shape, packer.fill_rows(shape, PySequence_Fast_ITEMS(values), len(values)), packer.arena)
