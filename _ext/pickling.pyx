# cython: binding=True
"""cloudpickle, mended: code keeps its file name, a named tuple its layout, and our own classes are not overwritten."""

import io
import marshal
import pickle
from types import CodeType, FunctionType
from weakref import WeakSet

import cloudpickle

cdef object own_classes = WeakSet()
cdef bint has_own_classes = True


def follow_others_classes():
    """For a worker, whose classes are all copies of the driver's."""
    global has_own_classes
    has_own_classes = False


class CodePickler(cloudpickle.Pickler):
    classes = ()  # those that it has written by value

    def reducer_override(self, value):
        if type(value) is CodeType:  # tracebacks and explain() need the file name, which cloudpickle drops
            return marshal.loads, (marshal.dumps(value),)
        if type(value) is not FunctionType and not isinstance(value, type):
            return NotImplemented
        reduction = cloudpickle.Pickler.reducer_override(self, value)
        if reduction is not NotImplemented and type(value) is type and value.__dict__.get("__slots__") == ():
            _, _, bases, namespace = reduction[1][:4]
            if issubclass(value, tuple) and all([type(base) is type for base in bases]):  # not `typing.NamedTuple`
                namespace["__slots__"] = ()  # or the copy has a `__dict__`, and its values fit no columns
        if has_own_classes and reduction is not NotImplemented and isinstance(value, type):
            own_classes.add(value)
            self.classes += (value,)
        return reduction


class CodeUnpickler(pickle.Unpickler):
    """cloudpickle would refill a class that came back with copies of its methods, cut off from their globals."""

    def find_class(self, module, name):
        found = pickle.Unpickler.find_class(self, module, name)
        if module.startswith("cloudpickle") and name == "_class_setstate":
            return lambda cls, state: cls if cls in own_classes else found(cls, state)
        return found


def dumps_with_classes(value):
    file = io.BytesIO()
    pickler = CodePickler(file)
    pickler.dump(value)
    return file.getvalue(), pickler.classes


def dumps(value):
    return dumps_with_classes(value)[0]


def loads(bytes pickled):
    return CodeUnpickler(io.BytesIO(pickled)).load()
