"""Vectors and matrices as programs see them. In a DataFrame they are columns, not objects."""

from .matrices import DenseMatrix, Matrices, Matrix, MatrixUDT, SparseMatrix
from .vectors import DenseVector, SparseVector, Vector, Vectors, VectorUDT

__all__ = [
    "DenseMatrix", "DenseVector", "Matrices", "Matrix", "MatrixUDT", "SparseMatrix", "SparseVector", "Vector",
    "VectorUDT", "Vectors",
]  # fmt: skip
