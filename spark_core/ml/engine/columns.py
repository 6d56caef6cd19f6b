"""Columns that are computed from arrays, a batch at a time. One that nothing reads is never computed."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from spark_core import datatypes as t
from spark_core._kernels.matrices import all_present
from spark_core.columnar import Batch, Shape, concat, optional, widen, zeros, zip_batches
from spark_core.datatypes.shapes import present, shape_for
from spark_core.errors import IllegalArgumentException
from spark_core.execution.columns import ColumnMaker
from spark_core.execution.pipeline import Scope
from spark_core.planner import syntax as s
from spark_core.planner.functions.registry import Function
from spark_core.planner.terms import Apply, Operation
from spark_core.sql import Column, DataFrame
from spark_core.sql import functions as F

from ..linalg import VectorUDT
from . import arrays
from .arrays import Array, has_nulls, view

VECTOR = VectorUDT()
VECTOR_SHAPE = shape_for(VECTOR)


class Input(NamedTuple):
    """A column, and what makes a function's argument of each batch of it."""

    column: Column
    read: Callable[[Batch], Any] = lambda batch: batch


def column_of(df: DataFrame, name: str) -> Column:
    """A name with dots is a column's if there is one, and else a field's."""
    return F.col(f"`{name.replace('`', '``')}`" if name in df.columns else name)


def title_of(column: Column) -> str:
    return str(column).removeprefix("Column<'").removesuffix("'>")


def field_of(df: DataFrame, name: str) -> t.StructField:
    if name in df.columns:
        return df.schema[name]
    if "." not in name and name.lower() not in map(str.lower, df.columns):
        raise IllegalArgumentException(f"There is no column {name}. The columns are {', '.join(df.columns)}.")
    return df.select(name).schema[0]


def typed(df: DataFrame, name: str, kinds: Any, wanted: str) -> Column:
    if not isinstance(kind := field_of(df, name).dataType, kinds):
        raise IllegalArgumentException(f"The column {name} must hold {wanted}, and is of type {kind.simpleString()}.")
    return column_of(df, name)


def is_vector(df: DataFrame, name: str) -> bool:
    return isinstance(field_of(df, name).dataType, VectorUDT)


def double(df: DataFrame, name: str) -> Column:
    return typed(df, name, t.NumericType, "numbers").cast("double")


def strings(df: DataFrame, name: str) -> Column:
    kind = field_of(df, name).dataType
    holds_text = isinstance(kind, t.ArrayType) and isinstance(kind.elementType, t.StringType)
    return typed(df, name, t.ArrayType if holds_text else (), "arrays of strings")


def refuse(name: str, values: Array, are_bad: Array, wanted: str) -> None:
    if are_bad.any():
        raise IllegalArgumentException(f"The column {name} has the value {values[are_bad][0]}, and must hold {wanted}.")


def not_null(name: str, batch: Batch) -> Batch:
    if has_nulls(batch):
        raise IllegalArgumentException(f"The column {name} has a null. Drop or fill those rows first.")
    return present(batch)


def required(column: Column, name: str) -> Input:
    return Input(column, lambda batch: not_null(name, batch))


def with_nans(batch: Batch) -> Array:
    return np.where(view(batch), view(present(batch)), np.nan) if has_nulls(batch) else view(present(batch))


def numbers(df: DataFrame, name: str, test: Callable[[Array], Array] = np.isfinite, wanted: str = "") -> Input:
    def read(batch: Batch) -> Array:
        values = view(not_null(name, batch))
        refuse(name, values, ~test(values), wanted or "finite numbers")
        return values

    return Input(double(df, name), read)


def classes(df: DataFrame, name: str, most: int = 1 << 31) -> Input:
    wanted = "0 or 1" if most == 2 else f"whole numbers from 0 to {most - 1}"
    return numbers(df, name, lambda values: (values >= 0) & (values < most) & (values == np.floor(values)), wanted)


def weights(df: DataFrame, name: str | None) -> Input:
    if not name:
        return Input(F.lit(True), lambda batch: np.ones(len(batch)))
    return numbers(df, name, lambda values: np.isfinite(values) & (values >= 0), "finite weights of 0 or more")


def _vector_column(df: DataFrame, name: str) -> Column:
    if isinstance(field_of(df, name).dataType, t.ArrayType):
        return from_array(column_of(df, name), name)
    return typed(df, name, VectorUDT, "vectors")


def vectors(df: DataFrame, name: str, size: int | None = None) -> Input:
    return Input(_vector_column(df, name), lambda batch: arrays.matrix_from(batch, name, size))


def finite_vectors(df: DataFrame, name: str) -> Input:
    """For training, so each matrix comes in the form that is faster."""

    def read(batch: Batch) -> Array:
        matrix = arrays.matrix_from(batch, name, None)
        values = arrays.values_of(matrix)
        if not np.isfinite(values.sum()):
            refuse(name, values, ~np.isfinite(values), "vectors of finite numbers")
        return arrays.dense(matrix) if 3 * values.size > matrix.shape[0] * matrix.shape[1] else matrix

    return Input(_vector_column(df, name), read)


class _Maker(ColumnMaker):
    is_row_wise = True

    def __init__(self, function: Callable[..., Any], reads: Sequence[Any], shape: Shape, is_vector: bool) -> None:
        self._function, self._reads, self.shape, self._is_vector = function, reads, shape, is_vector

    def open(self, scope: Scope, partition: int) -> Callable[[Batch], Batch]:
        return self._make

    def _make(self, batch: Batch) -> Batch:
        if not len(batch):
            return zeros(self.shape, 0)
        with arrays.one_blas_thread, np.errstate(all="ignore"):
            made = self._function(*[read(batch.field(at)) for at, read in enumerate(self._reads)])
        if not isinstance(made, Batch):
            made = arrays.vectors_from(made) if self._is_vector else arrays.batch_of(made)
        return widen(made, self.shape)


def compute(
    function: Callable[..., Any], kind: t.DataType, *inputs: Input, has_null: bool = False, is_required: bool = False
) -> Column:
    """`function` gives a batch, an array of numbers or, for vectors, a matrix. It runs on the driver's threads.

    As in Spark, the schema calls any column but one of numbers nullable, unless it `is_required`.
    """
    shape = optional(shape_for(kind)) if has_null else shape_for(kind)
    maker = _Maker(function, [own.read for own in inputs], shape, isinstance(kind, VectorUDT))
    operation = Operation("UDF", lambda *_: maker, strict=False, separate=True)
    nullable = has_null or not (isinstance(kind, t.NumericType) or is_required)
    bind = Function(lambda call: Apply(operation, tuple(call.arguments), kind, nullable=nullable, may_raise=True))
    return Column(s.Call("UDF", tuple([own.column._expression for own in inputs]), function=bind))


def by_size(batch: Batch, name: str, function: Callable[[Array, Batch], Batch], size: int | None = None) -> Batch:
    """`function(matrix, vectors)` for the vectors of each size apart, unless all must have one `size`."""
    sizes = arrays.vector_sizes(batch)
    if size is not None or (sizes == sizes[0]).all():
        return function(arrays.matrix_from(batch, name, size), batch)
    order = np.argsort(sizes, kind="stable")
    groups = np.split(order, np.flatnonzero(np.diff(sizes[order])) + 1)
    return arrays.take(concat([by_size(arrays.take(batch, own), name, function) for own in groups]), np.argsort(order))


def map_vectors(df: DataFrame, name: str, function: Callable[[Array], Array], size: int | None = None) -> Column:
    """A dense vector stays dense."""

    def mapped(matrix: Array, batch: Batch) -> Batch:
        is_final = isinstance(made := function(matrix), np.ndarray | arrays.Mixed)
        return arrays.vectors_from(made if is_final else arrays.Mixed(made, arrays.dense_rows(batch)))

    given = Input(typed(df, name, VectorUDT, "vectors"))
    return compute(lambda batch: by_size(batch, name, mapped, size), VECTOR, given)


def from_array(column: Column, name: str) -> Column:
    def convert(lists: Batch) -> Batch:
        not_null(name, lists.items())
        template = arrays.vectors_from(np.zeros((len(lists), 0)))
        return zip_batches([*map(template.field, range(3)), all_present(lists)])

    return compute(convert, VECTOR, required(column.cast("array<double>"), name))


def append(df: DataFrame, *columns: tuple[str | None, Column, dict[str, Any] | None]) -> DataFrame:
    """Adds those that have a name, each with its attributes."""
    aliases = []
    for name, column, attributes in columns:
        if name in df.columns:
            raise IllegalArgumentException(f"The output column {name} already exists.")
        if name:
            aliases.append(s.Alias(column._expression, (name,), {"ml_attr": attributes} if attributes else {}))
    return df._next(s.WithColumns(df._source, tuple(aliases))) if aliases else df


def first_size(df: DataFrame, name: str) -> int:
    """From the column's attributes, or else from its first row."""
    if size := field_of(df, name).metadata.get("ml_attr", {}).get("num_attrs"):
        return size
    row = df.select(_vector_column(df, name)).first()
    if row is None or row[0] is None:
        found = "no rows" if row is None else "a null"
        raise IllegalArgumentException(f"The column {name} has {found} where the size of its vectors is looked for.")
    return len(row[0])
