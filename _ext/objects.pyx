"""Values that fit no column type, as bytes. Kernels can then move and spill them without the GIL.

Each value is encoded alone: a tag and a number or text, or else a pickle. A class that cannot be imported, such as
one from the user's script, would make every pickle large, so it is written as a token. Processes that exchange data
also exchange `definitions_since`, which say what the tokens stand for.
"""

cimport cython
from cpython.bytes cimport PyBytes_FromStringAndSize
from cpython.long cimport PyLong_AsLongLongAndOverflow
from cpython.unicode cimport PyUnicode_DecodeUTF8
from libc.stdint cimport UINT32_MAX, int64_t

from .views cimport copy_view, view_data

import os
import pickle
from types import SimpleNamespace

from . import pickling

cdef list definitions = []  # (token, pickled class), in the order that this process learned of them
cdef dict pickled_by_token = {}
cdef dict class_by_token = {}
cdef dict reduction_by_class = {}
cdef object dump = pickle.Pickler.dump
cdef object reduce_code = pickling.CodePickler.reducer_override
cdef object loads = pickle.loads


def definitions_since(Py_ssize_t count):
    return definitions[count:]


def add_definitions(list more):
    for token, pickled in more:
        if token not in pickled_by_token:
            pickled_by_token[token] = pickled
            definitions.append((token, pickled))


def defined_class(bytes token):
    if token not in class_by_token:
        class_by_token[token] = pickling.loads(pickled_by_token[token])
    return class_by_token[token]


@cython.binding(True)
def reduce_class(pickler, value):
    if not isinstance(value, type):
        return reduce_code(pickler, value)
    if value not in reduction_by_class:
        reduction = reduce_code(pickler, value)
        if reduction is not NotImplemented:
            token = os.urandom(8)
            add_definitions([(token, pickling.dumps(value))])
            class_by_token[token] = value
            reduction = defined_class, (token,)
        reduction_by_class[value] = reduction
    return reduction_by_class[value]


class TokenPickler(pickling.CodePickler):
    reducer_override = reduce_class


cdef class Encoder:
    cpdef bytes dumps(self, value):
        """A pickle that `pickle.loads` reads in any process that has our definitions."""
        if self.pickler is None:
            self.written = []
            self.pickler = TokenPickler(SimpleNamespace(write=self.written.append), pickle.HIGHEST_PROTOCOL)
        try:
            dump(self.pickler, value)
            return b"".join(self.written)
        finally:
            self.written.clear()
            self.pickler.clear_memo()

    cdef int encode(self, value, View* view, Arena arena) except -1:
        cdef char number[9]
        cdef int overflow = 0
        cdef bytes encoded
        if value is None:
            return copy_view(view, b"", 0, arena)
        if type(value) is float:
            number[0] = b"f"
            (<double*>(number + 1))[0] = value
            return copy_view(view, number, 9, arena)
        if type(value) is int:
            number[0] = b"i"
            (<int64_t*>(number + 1))[0] = PyLong_AsLongLongAndOverflow(value, &overflow)
            if not overflow:
                return copy_view(view, number, 9, arena)
        encoded = b"s" + (<str>value).encode("utf-8", "surrogatepass") if type(value) is str else self.dumps(value)
        if len(encoded) > UINT32_MAX:
            raise OverflowError(f"One value takes {len(encoded):,} bytes; the limit is 4 GiB.")
        return copy_view(view, encoded, len(encoded), arena)


cdef object decode(const View* view):
    cdef const char* data = view_data(view)
    if view.length == 0:
        return None
    if data[0] == b"f":
        return (<double*>(data + 1))[0]
    if data[0] == b"i":
        return (<int64_t*>(data + 1))[0]
    if data[0] == b"s":
        return PyUnicode_DecodeUTF8(data + 1, view.length - 1, "surrogatepass")
    return loads(PyBytes_FromStringAndSize(data, view.length))
