"""What turns the value given for a param into its type."""

from array import array
from collections.abc import Callable
from numbers import Real
from typing import Any

import numpy as np

from ..linalg import DenseVector, Matrix, Vector


def _converter(wanted: str, accepts: Callable[[Any], Any], convert: Callable[[Any], Any] = lambda own: own) -> Any:
    def converted(value: Any) -> Any:
        if not accepts(value):
            raise TypeError(f"Could not convert {value!r:.200} to {wanted}.")
        return convert(value)

    return staticmethod(converted)


def _is_number(value: Any) -> bool:
    return isinstance(value, Real) and not isinstance(value, bool)


def _is_sequence(value: Any) -> bool:
    return isinstance(value, list | tuple | range | array | np.ndarray | Vector)


def _list_of(convert: Callable[[Any], Any]) -> Any:
    return _converter("a list", _is_sequence, lambda values: list(map(convert, values)))


class TypeConverters:
    identity = _converter("", lambda _: True)
    toFloat = _converter("float", _is_number, float)
    toInt = _converter("int", lambda value: _is_number(value) and float(value).is_integer(), int)
    toString = _converter("a string", lambda value: isinstance(value, str), str)
    toBoolean = _converter("True or False", lambda value: isinstance(value, bool))
    toMatrix = _converter("a matrix", lambda value: isinstance(value, Matrix))
    toVector = _converter("a vector", _is_sequence, lambda own: own if isinstance(own, Vector) else DenseVector(own))
    toList, toListFloat, toListInt, toListString = map(_list_of, (identity, toFloat, toInt, toString))
    toListListFloat = _list_of(toListFloat)
