"""Stages that put columns together."""

from __future__ import annotations

import os
from functools import reduce
from itertools import product
from typing import Any

import numpy as np

from spark_core import datatypes as t
from spark_core.columnar import Batch
from spark_core.errors import IllegalArgumentException, SparkRuntimeException
from spark_core.sql import Column, DataFrame
from spark_core.sql import functions as F

from ..attributes import Attribute, attribute_of, attributes_of, category_count, category_names, group, size_of, sized
from ..engine import arrays, columns
from ..engine.arrays import Array
from ..engine.columns import VECTOR, Input
from ..param.declaring import Values
from ..stages import OwnTransformer

__all__ = ["Interaction", "SQLTransformer", "VectorAssembler", "VectorSizeHint"]
# Up to so many features, or this many for each input, sparse parts are joined as dense arrays.
_NARROW = 32


def _number(df: DataFrame, name: str) -> Column:
    return columns.typed(df, name, t.NumericType | t.BooleanType, "numbers, booleans or vectors").cast("double")


def side_by_side(parts: Any) -> Array:
    """Matrices and single columns as one matrix, with no zeros stored if it is sparse."""
    parts = [own[:, None] if own.ndim == 1 else own for own in parts]
    if all(map(arrays.is_dense, parts)) or sum(own.shape[1] for own in parts) <= _NARROW:
        joined = np.empty((parts[0].shape[0], sum(own.shape[1] for own in parts)))
        if all(own.shape[1] == 1 for own in parts):  # a transpose by tiles is faster than a strided write of each
            stacked = np.concatenate([arrays.dense(own).T for own in parts])
            for start in range(0, len(joined), 256):
                joined[start : start + 256] = stacked[:, start : start + 256].T
            return joined
        return np.concatenate(list(map(arrays.dense, parts)), axis=1, out=joined)
    joined = arrays.extra("scipy.sparse").hstack(list(map(arrays.sparse, parts)), "csr")
    joined = joined.copy() if len(parts) == 1 else joined
    joined.eliminate_zeros()
    return joined


def _assembled_input(df: DataFrame, name: str, size: int | None, keeps: bool) -> Input:
    def read(batch: Batch) -> Array:
        if arrays.has_nulls(batch) and not keeps:
            advice = "Drop or fill those rows, or set handleInvalid to skip or keep."
            raise SparkRuntimeException(f"VectorAssembler found a null in the column {name}. {advice}")
        if size is None:
            values = columns.with_nans(batch)
            if not keeps and np.isnan(values).any():
                raise SparkRuntimeException(f"VectorAssembler found NaN in the column {name}; see handleInvalid.")
            return values
        if not arrays.has_nulls(batch):
            return arrays.matrix_from(batch, name, size)
        matrix, rows = np.full((len(batch), size), np.nan), np.flatnonzero(arrays.view(batch))
        matrix[rows] = arrays.dense(arrays.matrix_from(arrays.take(batch, rows), name, size))
        return matrix

    return Input(_number(df, name) if size is None else columns.column_of(df, name), read)


class VectorAssembler(OwnTransformer, params="inputCols outputCol handleInvalid=error|skip|keep"):
    def _apply(self, df: DataFrame, p: Values) -> DataFrame:
        if not p.inputCols:
            raise IllegalArgumentException(f"{self.uid} needs one or more inputCols.")
        if p.handleInvalid == "skip":
            df = df.dropna(subset=p.inputCols)
        inputs, attributes = [], []
        for name in p.need("inputCols"):
            size = None
            if columns.is_vector(df, name):
                size = columns.first_size(df, name)
                for at, own in enumerate(attributes_of(df, name) or [{}] * size):
                    attributes.append(own | {"name": f"{name}_{own.get('name', at)}"})
            else:
                attributes.append(attribute_of(df, name) | {"name": name})
            inputs.append(_assembled_input(df, name, size, p.handleInvalid == "keep"))
        assembled = columns.compute(lambda *parts: arrays.compacted(side_by_side(parts)), VECTOR, *inputs)
        return columns.append(df, (p.outputCol, assembled, group(attributes)))


def one_hot(indices: Array, size: int) -> Array:
    """An index of `size` or more gives zeros."""
    has_one = indices < size
    return arrays.csr(np.ones(has_one.sum()), indices[has_one], arrays.starts_of(has_one), size)


def _row_products(left: Array, right: Array) -> Array:
    rows = arrays.owners(left.indptr)
    starts = arrays.starts_of(counts := np.diff(right.indptr)[rows])
    own = np.repeat(np.arange(len(rows)), counts)
    other = np.arange(starts[-1]) - starts[own] + right.indptr[rows[own]]
    indices = left.indices[own] * right.shape[1] + right.indices[other]
    return arrays.csr(left.data[own] * right.data[other], indices, starts[left.indptr], left.shape[1] * right.shape[1])


class Interaction(OwnTransformer, params="inputCols outputCol"):
    """A categorical feature takes part as one indicator for each category."""

    def _apply(self, df: DataFrame, p: Values) -> DataFrame:
        inputs, counts, labels = [], [], []
        for name in p.need("inputCols"):
            if is_vector := columns.is_vector(df, name):
                own = attributes_of(df, name) or [{}] * columns.first_size(df, name)
                inputs.append(columns.vectors(df, name, len(own)))
            else:
                own = [attribute_of(df, name) | {"name": name}]
                inputs.append(Input(_number(df, name), lambda batch, n=name: arrays.view(columns.not_null(n, batch))))  # type: ignore[misc]
            counts.append([category_count(it) * (it.get("type") == "nominal") for it in own])
            titles = [f"{name}_" * is_vector + str(it.get("name", at)) for at, it in enumerate(own)]
            labels.append([
                title + suffix
                for title, it, count in zip(titles, own, counts[-1], strict=True)
                for suffix in ([f"_{value}" for value in category_names(it)] if count else [""])
            ])  # fmt: skip

        def encoded(matrix: Array, sizes: list[int], name: str) -> Array:
            matrix = matrix[:, None] if matrix.ndim == 1 else matrix
            if any(sizes):
                pairs = list(zip(arrays.dense(matrix).T, sizes, strict=True))
                for values, size in (pair for pair in pairs if pair[1]):
                    columns.refuse(name, values, ~np.isin(values, np.arange(size)), f"categories below {size}")
                matrix = side_by_side([one_hot(values, size) if size else values for values, size in pairs])
            return arrays.sparse(matrix)

        def interact(*parts: Array) -> Array:
            return arrays.compacted(reduce(_row_products, map(encoded, parts, counts, p.inputCols)))

        attributes: list[Attribute] = [{"name": ":".join(own)} for own in product(*labels)]
        return columns.append(df, (p.outputCol, columns.compute(interact, VECTOR, *inputs), group(attributes)))


class VectorSizeHint(OwnTransformer, params="inputCol size handleInvalid=error|skip|optimistic"):
    def _apply(self, df: DataFrame, p: Values) -> DataFrame:
        name, size = p.need("inputCol"), p.need("size")
        column = columns.typed(df, name, type(VECTOR), "vectors")
        if size_of(df, name) not in (None, size):
            raise arrays.wrong_size(name, size_of(df, name) or 0, size)
        if p.handleInvalid == "skip":
            df = df.where(column.isNotNull() & (columns.compute(arrays.vector_sizes, t.LONG, Input(column)) == size))
        elif p.handleInvalid == "error":
            column = columns.map_vectors(df, name, lambda matrix: matrix, size)
        metadata = {"ml_attr": attribute_of(df, name) or sized(size)}
        return df.withColumn(name, column).withMetadata(name, metadata)


class SQLTransformer(OwnTransformer, params="statement"):
    def _apply(self, df: DataFrame, p: Values) -> DataFrame:
        name, session = f"this_{os.urandom(6).hex()}", df.sparkSession
        # A view of its own, so that dropping it leaves the input's cache alone.
        df.where(F.lit(True)).createTempView(name)
        try:
            return session.sql(p.need("statement").replace("__THIS__", name))
        finally:
            session.catalog.dropTempView(name)
