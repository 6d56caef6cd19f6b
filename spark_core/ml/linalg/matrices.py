"""Dense and sparse matrices, and their SQL type. Both go column by column, unless `isTransposed`."""

from __future__ import annotations

from typing import Any, ClassVar

import numpy as np

from spark_core.datatypes import UserDefinedType
from spark_core.datatypes import types as t

from .vectors import java_text, rounded_text, struct_type

_MOST_SHOWN = 16


def stored_text(stored: tuple[Any, ...]) -> str:
    cells = [list(map(java_text, row)) for row in MatrixUDT().deserialize(stored).toArray()]
    widths = [max(map(len, column)) + 2 for column in zip(*cells, strict=True)]
    return "\n".join("".join(map(str.ljust, row, widths)) for row in cells)


class MatrixUDT(UserDefinedType):
    stored_text = staticmethod(stored_text)

    @classmethod
    def sqlType(cls) -> t.StructType:
        places = t.ArrayType(t.INTEGER, False)
        return struct_type(
            ("type", t.BYTE, False), ("numRows", t.INTEGER, False), ("numCols", t.INTEGER, False),
            ("colPtrs", places, True), ("rowIndices", places, True), ("values", t.ArrayType(t.DOUBLE, False), True),
            ("isTransposed", t.BOOLEAN, False),
        )  # fmt: skip

    @classmethod
    def module(cls) -> str:
        return "pyspark.ml.linalg"

    @classmethod
    def scalaUDT(cls) -> str:
        return "org.apache.spark.ml.linalg.MatrixUDT"

    def serialize(self, obj: Any) -> tuple[Any, ...]:
        if not isinstance(obj, Matrix):
            raise TypeError(f"A column of matrices cannot hold the {type(obj).__name__} {obj!r:.200}.")
        places = [obj.colPtrs.tolist(), obj.rowIndices.tolist()] if isinstance(obj, SparseMatrix) else [None, None]
        return int(places[0] is None), obj.numRows, obj.numCols, *places, obj.values.tolist(), obj.isTransposed

    def deserialize(self, datum: Any) -> Matrix:
        return DenseMatrix(*datum[1:3], *datum[5:]) if datum[0] else SparseMatrix(*datum[1:])

    def simpleString(self) -> str:
        return "matrix"


def _listed(values: Any) -> str:
    texts = list(map(rounded_text if values.dtype.kind == "f" else str, values))
    return f"[{', '.join(texts if len(texts) <= _MOST_SHOWN else [*texts[:8], '...', *texts[-8:]])}]"


class Matrix:
    __UDT__: ClassVar[UserDefinedType] = MatrixUDT()
    values: Any

    def __init__(self, numRows: int, numCols: int, isTransposed: bool = False) -> None:
        self.numRows, self.numCols, self.isTransposed = numRows, numCols, bool(isTransposed)

    def toArray(self) -> Any:
        raise NotImplementedError

    def __getitem__(self, indices: tuple[int, int]) -> Any:
        if min(indices) < 0:
            raise IndexError(f"A matrix has no place {indices}.")
        return self.toArray()[indices]

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Matrix) and np.array_equal(self.toArray(), other.toArray())

    __hash__ = None  # type: ignore[assignment]


class DenseMatrix(Matrix):
    def __init__(self, numRows: int, numCols: int, values: Any, isTransposed: bool = False) -> None:
        super().__init__(numRows, numCols, isTransposed)
        self.values = np.asarray(values, dtype=np.float64)
        if len(self.values) != numRows * numCols:
            raise AssertionError(f"{len(self.values)} values do not fill {numRows} rows and {numCols} columns.")

    def toArray(self) -> Any:
        return self.values.reshape((self.numRows, self.numCols), order="C" if self.isTransposed else "F")

    def toSparse(self) -> SparseMatrix:
        columns, rows = np.nonzero(array := self.toArray().T)
        starts = np.searchsorted(columns, np.arange(self.numCols + 1))
        return SparseMatrix(self.numRows, self.numCols, starts, rows, array[columns, rows])

    def __str__(self) -> str:
        return "DenseMatrix" + repr(self.toArray()).removeprefix("array").replace("\n", "\n      ")

    def __repr__(self) -> str:
        return f"DenseMatrix({self.numRows}, {self.numCols}, {_listed(self.values)}, {self.isTransposed})"


class SparseMatrix(Matrix):
    def __init__(
        self, numRows: int, numCols: int, colPtrs: Any, rowIndices: Any, values: Any, isTransposed: bool = False
    ) -> None:
        super().__init__(numRows, numCols, isTransposed)
        self.colPtrs, self.rowIndices = np.asarray(colPtrs, np.int32), np.asarray(rowIndices, np.int32)
        self.values = np.asarray(values, np.float64)
        lines = numRows if isTransposed else numCols
        if len(self.colPtrs) != lines + 1 or len(self.rowIndices) != len(self.values):
            raise ValueError(f"This sparse matrix needs {lines + 1} colPtrs, and as many rowIndices as values.")

    def _places(self) -> tuple[Any, Any]:
        lines = np.repeat(np.arange(len(self.colPtrs) - 1), np.diff(self.colPtrs))
        return (lines, self.rowIndices) if self.isTransposed else (self.rowIndices, lines)

    def toArray(self) -> Any:
        array = np.zeros((self.numRows, self.numCols), order="F")
        array[self._places()] = self.values
        return array

    def toDense(self) -> DenseMatrix:
        return matrix_of(self.toArray())

    def __str__(self) -> str:
        entries = zip(*self._places(), self.values[:_MOST_SHOWN], strict=False)
        lines = [f"({row},{column}) {rounded_text(value)}" for row, column, value in entries]
        title = f"{self.numRows} X {self.numCols} {'CSR' if self.isTransposed else 'CSC'}Matrix\n"
        return title + "\n".join(lines + [".."] * 2 * (len(self.values) > _MOST_SHOWN))

    def __repr__(self) -> str:
        parts = ", ".join(map(_listed, (self.colPtrs, self.rowIndices, self.values)))
        return f"SparseMatrix({self.numRows}, {self.numCols}, {parts}, {self.isTransposed})"


def matrix_of(array: Any, by_rows: bool = False) -> DenseMatrix:
    return DenseMatrix(array.shape[0], array.shape[1], array.ravel("C" if by_rows else "F"), by_rows)


class Matrices:
    _dense, _sparse = DenseMatrix, SparseMatrix

    @classmethod
    def dense(cls, numRows: int, numCols: int, values: Any) -> DenseMatrix:
        return cls._dense(numRows, numCols, values)

    @classmethod
    def sparse(cls, numRows: int, numCols: int, colPtrs: Any, rowIndices: Any, values: Any) -> SparseMatrix:
        return cls._sparse(numRows, numCols, colPtrs, rowIndices, values)
