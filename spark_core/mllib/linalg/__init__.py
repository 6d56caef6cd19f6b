"""Vectors and matrices."""

from spark_core.ml.linalg.legacy import (
    DenseMatrix,
    DenseVector,
    Matrices,
    Matrix,
    MatrixUDT,
    SparseMatrix,
    SparseVector,
    Vector,
    Vectors,
    VectorUDT,
)

__all__ = [
    "DenseMatrix", "DenseVector", "Matrices", "Matrix", "MatrixUDT", "SparseMatrix", "SparseVector", "Vector",
    "VectorUDT", "Vectors",
]  # fmt: skip
