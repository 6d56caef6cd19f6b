"""The vectors and matrices of `pyspark.mllib`: the same values, under SQL types of their own."""

from __future__ import annotations

from ast import literal_eval
from typing import Any

from . import matrices, vectors


class VectorUDT(vectors.VectorUDT):
    @classmethod
    def module(cls) -> str:
        return "pyspark.mllib.linalg"

    @classmethod
    def scalaUDT(cls) -> str:
        return "org.apache.spark.mllib.linalg.VectorUDT"

    def deserialize(self, datum: Any) -> Any:
        return DenseVector(datum[3]) if datum[0] else SparseVector(*datum[1:])


class MatrixUDT(matrices.MatrixUDT):
    @classmethod
    def module(cls) -> str:
        return "pyspark.mllib.linalg"

    @classmethod
    def scalaUDT(cls) -> str:
        return "org.apache.spark.mllib.linalg.MatrixUDT"

    def deserialize(self, datum: Any) -> Any:
        return Matrices.fromML(super().deserialize(datum))


class Vector(vectors.Vector):
    __UDT__ = VectorUDT()

    def asML(self) -> vectors.Vector:
        return vectors.VectorUDT().deserialize(self.__UDT__.serialize(self))

    @staticmethod
    def parse(s: str) -> Any:
        """From `[1.0,2.0]` or `(4,[0,3],[1.0,2.0])`."""
        try:
            parts = literal_eval(s.strip())
        except SyntaxError:
            raise ValueError(f"{s!r} is no vector.") from None
        return DenseVector(parts) if isinstance(parts, list) else SparseVector(*parts)


class DenseVector(Vector, vectors.DenseVector):
    pass


class SparseVector(Vector, vectors.SparseVector):
    pass


class Vectors(vectors.Vectors):
    _dense, _sparse, parse, stringify = DenseVector, SparseVector, Vector.parse, str

    @staticmethod
    def fromML(vec: Any) -> Any:
        if isinstance(vec := vectors.as_vector(vec), vectors.SparseVector):
            return SparseVector(vec.size, vec.indices, vec.values)
        return DenseVector(vec.toArray())


class Matrix(matrices.Matrix):
    __UDT__ = MatrixUDT()

    def asML(self) -> matrices.Matrix:
        return matrices.MatrixUDT().deserialize(self.__UDT__.serialize(self))


class DenseMatrix(Matrix, matrices.DenseMatrix):
    pass


class SparseMatrix(Matrix, matrices.SparseMatrix):
    pass


class Matrices(matrices.Matrices):
    _dense, _sparse = DenseMatrix, SparseMatrix

    @staticmethod
    def fromML(mat: matrices.Matrix) -> Any:
        return (SparseMatrix if isinstance(mat, matrices.SparseMatrix) else DenseMatrix)(**vars(mat))
