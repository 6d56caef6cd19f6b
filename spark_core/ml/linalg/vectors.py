"""Dense and sparse vectors, and their SQL type."""

from __future__ import annotations

import operator
from collections.abc import Callable, Iterable, Iterator
from typing import Any, ClassVar

import numpy as np

from spark_core.datatypes import DataType, UserDefinedType
from spark_core.datatypes import types as t


def struct_type(*fields: tuple[str, DataType, bool]) -> t.StructType:
    return t.StructType([t.StructField(*own) for own in fields])


def java_text(value: float) -> str:
    """A double as Spark shows it."""
    if not np.isfinite(value):
        return repr(float(value)).replace("nan", "NaN").replace("inf", "Infinity")
    if value == 0 or 1e-3 <= abs(value) < 1e7:
        return repr(float(value))
    digits, exponent = np.format_float_scientific(value, trim="0").split("e")
    return f"{digits}E{int(exponent)}"


def rounded_text(value: float) -> str:
    whole, dot, rest = str(round(float(value), 4)).partition(".")
    return whole + dot + rest[:4]


def stored_text(stored: tuple[Any, ...]) -> str:
    is_dense, size, indices, values = stored
    numbers = f"[{','.join(map(java_text, values))}]"
    return numbers if is_dense else f"({size},[{','.join(map(str, indices))}],{numbers})"


class VectorUDT(UserDefinedType):
    stored_text = staticmethod(stored_text)

    @classmethod
    def sqlType(cls) -> t.StructType:
        indices, values = t.ArrayType(t.INTEGER, False), t.ArrayType(t.DOUBLE, False)
        return struct_type(
            ("type", t.BYTE, False), ("size", t.INTEGER, True), ("indices", indices, True), ("values", values, True)
        )

    @classmethod
    def module(cls) -> str:
        return "pyspark.ml.linalg"

    @classmethod
    def scalaUDT(cls) -> str:
        return "org.apache.spark.ml.linalg.VectorUDT"

    def serialize(self, obj: Any) -> tuple[Any, ...]:
        if isinstance(obj, DenseVector):
            return 1, None, None, obj.array.tolist()
        if not isinstance(obj, SparseVector):
            raise TypeError(f"A column of vectors cannot hold the {type(obj).__name__} {obj!r:.200}.")
        return 0, obj.size, obj.indices.tolist(), obj.values.tolist()

    def deserialize(self, datum: Any) -> Vector:
        return DenseVector(datum[3]) if datum[0] else SparseVector(*datum[1:])

    def simpleString(self) -> str:
        return "vector"


def as_vector(value: Any) -> Vector:
    if isinstance(value, Vector):
        return value
    if hasattr(value, "tocsc"):
        if value.shape[1:] != (1,):
            raise TypeError(f"A sparse matrix is a vector if it has one column, and this has the shape {value.shape}.")
        column = value.tocsc().sorted_indices()
        return SparseVector(value.shape[0], column.indices, column.data)
    if isinstance(value, str) or not hasattr(value, "__len__"):
        raise TypeError(f"The {type(value).__name__} {value!r:.200} is no vector.")
    return DenseVector(value)


class Vector:
    __UDT__: ClassVar[UserDefinedType] = VectorUDT()
    values: Any

    def toArray(self) -> Any:
        raise NotImplementedError

    def __len__(self) -> int:
        raise NotImplementedError

    def _nonzeros(self) -> tuple[Any, Any]:
        raise NotImplementedError

    def _operand(self, other: Any) -> Any:
        array = other.toArray() if isinstance(other, Vector) else other
        array = array.toarray() if hasattr(array, "toarray") else np.asarray(array)
        if len(array) != len(self):
            raise AssertionError(f"The sizes {len(self)} and {len(array)} differ.")
        return array

    def dot(self, other: Any) -> Any:
        return np.dot(self.toArray(), self._operand(other))

    def squared_distance(self, other: Any) -> Any:
        difference = self.toArray() - self._operand(other).ravel()
        return np.dot(difference, difference)

    def norm(self, p: Any) -> Any:
        return np.linalg.norm(self.values, p)

    def numNonzeros(self) -> int:
        return int(np.count_nonzero(self.values))

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Vector) or len(self) != len(other):
            return False
        return all(map(np.array_equal, self._nonzeros(), other._nonzeros()))

    def __hash__(self) -> int:
        return hash((len(self), *[hash(tuple(np.nan_to_num(own[:128]).tolist())) for own in self._nonzeros()]))


def _arithmetic(operation: Callable[..., Any], is_reversed: bool = False) -> Callable[..., DenseVector]:
    def method(self: DenseVector, other: Any) -> DenseVector:
        operands = self.array, other.array if isinstance(other, DenseVector) else other
        return type(self)(operation(*operands[:: -1 if is_reversed else 1]))

    return method


class DenseVector(Vector):
    """Has the attributes of its NumPy array too."""

    def __init__(self, ar: Any) -> None:
        self.array = np.frombuffer(ar) if isinstance(ar, bytes) else np.asarray(ar, dtype=np.float64)

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.array.tobytes(),)

    def toArray(self) -> Any:
        return self.array

    @property
    def values(self) -> Any:
        return self.array

    def _nonzeros(self) -> tuple[Any, Any]:
        return np.flatnonzero(self.array), self.array[self.array != 0]

    def __len__(self) -> int:
        return len(self.array)

    def __getitem__(self, item: Any) -> Any:
        return self.array[item]

    def __iter__(self) -> Iterator[Any]:
        return iter(self.array)

    def __getattr__(self, item: str) -> Any:
        if item.startswith("__") and not item.startswith("__array"):
            raise AttributeError(item)
        return getattr(object.__getattribute__(self, "array"), item)

    def __str__(self) -> str:
        return f"[{','.join(map(str, self.array))}]"

    def __repr__(self) -> str:
        return f"DenseVector([{', '.join(map(rounded_text, self.array))}])"

    def __neg__(self) -> DenseVector:
        return type(self)(-self.array)

    __add__, __radd__ = _arithmetic(operator.add), _arithmetic(operator.add, True)
    __sub__, __rsub__ = _arithmetic(operator.sub), _arithmetic(operator.sub, True)
    __mul__, __rmul__ = _arithmetic(operator.mul), _arithmetic(operator.mul, True)
    __mod__, __rmod__ = _arithmetic(operator.mod), _arithmetic(operator.mod, True)
    __truediv__, __rtruediv__ = _arithmetic(operator.truediv), _arithmetic(operator.truediv, True)


class SparseVector(Vector):
    """From a size and a dict, a list of (index, value) pairs, or rising indices and their values."""

    def __init__(self, size: int, *args: Any) -> None:
        if len(args) == 1:
            pairs = sorted(args[0].items() if isinstance(args[0], dict) else args[0])
            args = [pair[0] for pair in pairs], [pair[1] for pair in pairs]
        if len(args) != 2 or len(args[0]) != len(args[1]):
            raise AssertionError("A sparse vector takes a size and then a dict, pairs, or two lists of one length.")
        self.size, self.indices, self.values = int(size), np.array(args[0], np.int32), np.array(args[1], np.float64)
        if (self.indices[1:] <= self.indices[:-1]).any():
            raise TypeError(f"The indices of a sparse vector must rise, and these do not: {self.indices}.")
        if len(self.indices) and not 0 <= self.indices[0] <= self.indices[-1] < self.size:
            raise AssertionError(f"The indices {self.indices} do not all lie in a vector of size {self.size}.")

    def toArray(self) -> Any:
        array = np.zeros(self.size)
        array[self.indices] = self.values
        return array

    def _nonzeros(self) -> tuple[Any, Any]:
        return self.indices[self.values != 0], self.values[self.values != 0]

    def dot(self, other: Any) -> Any:
        if isinstance(other, SparseVector) and other.size == self.size:
            _, own, others = np.intersect1d(self.indices, other.indices, True, True)
            return np.dot(self.values[own], other.values[others])
        return np.dot(self.values, self._operand(other)[self.indices])

    def __len__(self) -> int:
        return self.size

    def __getitem__(self, index: int) -> Any:
        if not -self.size <= operator.index(index) < self.size:
            raise IndexError(f"A vector of size {self.size} has no index {index}.")
        return self.values[self.indices == index % self.size].sum()

    def __iter__(self) -> Iterator[Any]:
        return iter(self.toArray())

    def __str__(self) -> str:
        return f"({self.size},[{','.join(map(str, self.indices))}],[{','.join(map(str, self.values))}])"

    def __repr__(self) -> str:
        entries = map("{}: {}".format, self.indices, map(rounded_text, self.values))
        return f"SparseVector({self.size}, {{{', '.join(entries)}}})"


def compact_vector(array: Any) -> Vector:
    """Sparse if that is smaller."""
    indices = np.flatnonzero(array)
    is_sparse = 1.5 * (len(indices) + 1) < len(array)
    return SparseVector(len(array), indices, array[indices]) if is_sparse else DenseVector(array)


class Vectors:
    _dense, _sparse = DenseVector, SparseVector

    @classmethod
    def dense(cls, *elements: float | Iterable[float]) -> DenseVector:
        return cls._dense(elements[0] if len(elements) == 1 and not np.isscalar(elements[0]) else elements)

    @classmethod
    def sparse(cls, size: int, *args: Any) -> SparseVector:
        return cls._sparse(size, *args)

    @classmethod
    def zeros(cls, size: int) -> DenseVector:
        return cls._dense(np.zeros(size))

    @staticmethod
    def squared_distance(v1: Any, v2: Any) -> Any:
        return as_vector(v1).squared_distance(v2)

    @staticmethod
    def norm(vector: Any, p: Any) -> Any:
        return as_vector(vector).norm(p)
