"""Batches of rows in columns, their shapes, and the way to and from Python values."""

from spark_core._kernels.batch import Batch, Indices, zeros, zip_batches
from spark_core._kernels.casting import common_shape, concat, widen
from spark_core._kernels.memory import Arena
from spark_core._kernels.packing import pack, shape_of
from spark_core._kernels.shape import Kind, Shape, list_of, optional, scalar, struct_of, unify
from spark_core._kernels.unpacking import BatchValues, unpack

__all__ = [
    "Arena",
    "Batch",
    "BatchValues",
    "Indices",
    "Kind",
    "Shape",
    "common_shape",
    "concat",
    "list_of",
    "optional",
    "pack",
    "scalar",
    "shape_of",
    "struct_of",
    "unify",
    "unpack",
    "widen",
    "zeros",
    "zip_batches",
]
