"""Values that fit no column type, as bytes. Kernels can then move and spill them without the GIL.

Each value is encoded alone, and a pickle of one small value costs several microseconds. So the common kinds have a
tagged form: numbers, text, the built-in containers, instances that only have a `__dict__`, and NumPy's arrays and
scalars. A value that holds anything else, or holds one container twice, is pickled.
"""

from cpython.bytearray cimport PyByteArray_FromStringAndSize
from cpython.bytes cimport PyBytes_FromStringAndSize
from cpython.exc cimport PyErr_Clear
from cpython.long cimport PyLong_AsLongLongAndOverflow
from cpython.object cimport Py_TPFLAGS_HEAPTYPE
from cpython.unicode cimport PyUnicode_DecodeUTF8
from libc.stdint cimport UINT32_MAX
from libc.string cimport memcpy

from .definitions cimport defined, token_of
from .intrinsics cimport load32, load64
from .views cimport copy_view, view_data

import copyreg
import pickle
import sys
from types import SimpleNamespace

from .definitions import TokenPickler


cdef extern from "Python.h":
    const char* utf8_of "PyUnicode_AsUTF8AndSize"(object text, Py_ssize_t* size)


cdef enum:
    MAX_DEPTH = 16
    PICKLE = 0x80  # the first byte of every pickle


cdef enum Form:
    PICKLED
    INSTANCE
    ARRAY
    NUMPY_SCALAR


cdef object dump = pickle.Pickler.dump
cdef object loads = pickle.loads
cdef dict form_by_class = {}
cdef tuple PICKLING_HOOKS = (
    "__reduce__", "__reduce_ex__", "__getstate__", "__setstate__", "__getnewargs__", "__getnewargs_ex__", "__new__",
)


cdef Form find_form(cls) except *:
    numpy = sys.modules.get("numpy")
    if numpy is not None and cls is numpy.ndarray:
        return ARRAY
    if numpy is not None and issubclass(cls, (numpy.number, numpy.bool_)) and cls.__module__ == "numpy":
        return NUMPY_SCALAR
    if cls is object or cls in copyreg.dispatch_table or cls in TokenPickler.dispatch_table:
        return PICKLED
    for base in cls.__mro__[:-1]:
        # Only a class statement's classes are both made at run time and of no other layout than `object`'s.
        if not base.__flags__ & Py_TPFLAGS_HEAPTYPE or base.__dict__.get("__slots__"):
            return PICKLED
    is_plain = all([getattr(cls, name, None) is getattr(object, name, None) for name in PICKLING_HOOKS])
    return INSTANCE if is_plain and cls.__dictoffset__ else PICKLED


cdef class Encoder:
    cpdef bytes dumps(self, value):
        """A pickle that `pickle.loads` reads in any process that has our definitions."""
        if self.pickler is None:
            self.pickled = []
            self.pickler = TokenPickler(SimpleNamespace(write=self.pickled.append))
        try:
            dump(self.pickler, value)
            return b"".join(self.pickled)
        except (TypeError, AttributeError, pickle.PicklingError) as error:
            hint = " To make a row of each of its items, use flatMap." if "generator" in str(error) else ""
            raise pickle.PicklingError(f"A row cannot be stored or sent: {error}.{hint}") from None
        finally:
            self.pickled.clear()
            self.pickler.clear_memo()

    cdef int encode(self, value, View* view, Arena arena) except -1:
        cdef bytes pickled
        if value is None:  # all zeros, like whatever else lies under a None
            return copy_view(view, b"", 0, arena)
        if self.buffer is None:
            self.buffer, self.containers = Buffer(), set()
        self.size = 0
        self.containers.clear()
        if self.write(value, 0) and self.size <= UINT32_MAX:
            return copy_view(view, self.buffer.data, self.size, arena)
        pickled = self.dumps(value)
        if len(pickled) > UINT32_MAX:
            raise OverflowError(f"One value takes {len(pickled):,} bytes; the limit is 4 GiB.")
        return copy_view(view, pickled, len(pickled), arena)

    cdef char* put(self, char tag, int64_t size) except NULL:
        """Writes a tag, and gives the place of the `size` bytes after it."""
        self.buffer.reserve(self.size + 1 + size, self.size)
        self.buffer.data[self.size] = tag
        self.size += 1 + size
        return self.buffer.data + self.size - size

    cdef bint put_word(self, char tag, int64_t word) except -1:
        memcpy(self.put(tag, 8), &word, 8)
        return True

    cdef bint put_bytes(self, char tag, const char* data, int64_t size) except -1:
        cdef char* place = self.put(tag, 4 + size)
        memcpy(place, &size, 4)
        memcpy(place + 4, data, size)
        return True

    cdef bint write(self, value, int depth) except -1:
        """False if the value has no tagged form."""
        cdef int overflow = 0
        cdef Py_ssize_t size = 0
        cdef const char* data
        cdef double number
        cls = type(value)
        if cls is int:
            return self.put_word(b"i", PyLong_AsLongLongAndOverflow(value, &overflow)) and not overflow
        if cls is float:
            number = value
            return self.put_word(b"f", load64(&number))
        if cls is str:
            data = utf8_of(value, &size)
            if not data:  # a lone surrogate
                PyErr_Clear()
            return data != NULL and self.put_bytes(b"s", data, size)
        if cls is bytes:
            return self.put_bytes(b"b", <bytes>value, len(<bytes>value))
        if value is None or cls is bool:
            return self.put(b"N" if value is None else b"T" if value else b"F", 0) != NULL
        if depth == MAX_DEPTH:
            return False
        if cls is tuple or cls is frozenset:
            return self.put_word(b"(" if cls is tuple else b"z", len(value)) and self.write_all(value, depth)
        if id(value) in self.containers:
            return False
        self.containers.add(id(value))
        if cls is list or cls is set:
            return self.put_word(b"[" if cls is list else b"{", len(value)) and self.write_all(value, depth)
        if cls is dict:
            self.put_word(b"d", len(<dict>value))
            for key, item in (<dict>value).items():
                if not (self.write(key, depth + 1) and self.write(item, depth + 1)):
                    return False
            return True
        return self.write_other(value, depth)

    cdef bint write_all(self, values, int depth) except -1:
        for value in values:
            if not self.write(value, depth + 1):
                return False
        return True

    cdef bint write_other(self, value, int depth) except -1:
        cdef bytes data
        cdef dict attributes
        cls = type(value)
        if cls not in form_by_class:
            form_by_class[cls] = find_form(cls)
        cdef Form form = form_by_class[cls]
        if form == INSTANCE:
            attributes = value.__dict__
            self.put_word(b"o", token_of((cls, *attributes)))
            return self.write_all(attributes.values(), depth)
        if form == PICKLED or value.dtype.kind not in "biufc" or value.dtype.metadata:
            return False
        if form == NUMPY_SCALAR:
            if value.dtype.kind == "c" or value.itemsize > 8:
                return False
            return self.put_word(b"n", token_of(cls)) and self.write(value.item(), depth + 1)
        flags = value.flags
        if not flags.c_contiguous or not flags.writeable:
            return False
        data = value.tobytes()
        self.put_word(b"a", token_of((cls, value.dtype)))
        return self.write(value.shape, depth + 1) and self.put_bytes(b"B", data, len(data))


cdef list read_all(const char** cursor, int64_t count):
    return [read(cursor) for _ in range(count)]


cdef object read(const char** cursor):
    cdef char tag = cursor[0][0]
    cdef const char* data = cursor[0] + 1
    cdef int64_t word, i
    cdef tuple layout
    cdef dict mapping
    if tag == b"N" or tag == b"T" or tag == b"F":
        cursor[0] = data
        return None if tag == b"N" else tag == b"T"
    if tag == b"s" or tag == b"b" or tag == b"B":
        word = load32(data)
        cursor[0] = data + 4 + word
        if tag == b"s":
            return PyUnicode_DecodeUTF8(data + 4, word, NULL)
        if tag == b"b":
            return PyBytes_FromStringAndSize(data + 4, word)
        return PyByteArray_FromStringAndSize(data + 4, word)
    word, cursor[0] = load64(data), data + 8
    if tag == b"i":
        return word
    if tag == b"f":
        return (<double*>&word)[0]
    if tag == b"d":
        mapping = {}
        for _ in range(word):
            key = read(cursor)
            mapping[key] = read(cursor)
        return mapping
    if tag == b"n":
        return defined(word)(read(cursor))
    if tag == b"a":
        cls, dtype = defined(word)
        shape = read(cursor)
        return cls(shape, dtype, read(cursor))
    if tag == b"o":
        layout = defined(word)
        instance = object.__new__(layout[0])
        mapping = instance.__dict__
        for i in range(1, len(layout)):
            mapping[layout[i]] = read(cursor)
        return instance
    items = read_all(cursor, word)
    return items if tag == b"[" else tuple(items) if tag == b"(" else set(items) if tag == b"{" else frozenset(items)


cdef object decode(const View* view):
    cdef const char* data = view_data(view)
    if view.length == 0:
        return None
    if <unsigned char>data[0] == PICKLE:
        return loads(PyBytes_FromStringAndSize(data, view.length))
    return read(&data)
