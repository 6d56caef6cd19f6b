"""Batches to and from NumPy's arrays. A batch of vectors is a *matrix*: a dense array, or SciPy's CSR."""

from __future__ import annotations

import threading
from collections.abc import Sequence
from contextlib import ContextDecorator
from functools import cache, cached_property
from importlib import import_module
from typing import Any, NamedTuple

import numpy as np

from spark_core._kernels import arrow
from spark_core._kernels.matrices import Cells, add_rows, all_present
from spark_core._kernels.table import KeyTable
from spark_core.columnar import Arena, Batch, Indices, Kind, list_of, optional, pack, scalar, widen, zeros, zip_batches
from spark_core.datatypes.shapes import present, with_flags
from spark_core.errors import IllegalArgumentException, PySparkImportError

from ..linalg import SparseVector
from ..linalg.vectors import as_vector

Array = Any
_TYPES = {Kind.INT: np.int64, Kind.FLOAT: np.float64, Kind.BOOL: np.bool_, Kind.OPTIONAL: np.bool_}
_INT, _STR = scalar(Kind.INT), scalar(Kind.STR)


@cache
def extra(name: str) -> Any:
    """A module of the `ml` extra. SciPy's take long to import, and dense data needs few of them."""
    try:
        return import_module(name)
    except ModuleNotFoundError as error:
        raise PySparkImportError(f"Machine learning needs {error.name}: pip install 'spark-core[ml]'.") from None


class _OneBlasThread(ContextDecorator):
    """Tasks already keep every core busy, and BLAS's idle threads would spin beside them."""

    def __init__(self) -> None:
        self._lock, self._users = threading.Lock(), 0
        self._before: list[int] = []

    @cached_property
    def _libraries(self) -> list[Any]:
        return extra("threadpoolctl").ThreadpoolController().select(user_api="blas").lib_controllers

    def _set(self, counts: Sequence[int]) -> None:
        for library, count in zip(self._libraries, counts, strict=True):
            # Newer releases obey only the first thread that sets a limit, and here any thread may be the one.
            release = getattr(library, "clear_controlling_thread", lambda **_: None)
            release(force=True)
            library.set_num_threads(count)
            release(force=True)

    def __enter__(self) -> None:
        with self._lock:
            if not self._users:
                self._before = [own.num_threads for own in self._libraries]
                self._set([1] * len(self._before))
            self._users += 1

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._users -= 1
            if not self._users:
                self._set(self._before)


one_blas_thread = _OneBlasThread()


def view(batch: Batch) -> Array:
    """A column of numbers or flags, or the flags of an optional one, without a copy."""
    return (
        np.frombuffer(Cells(batch), _TYPES[batch.shape.kind]) if len(batch) else np.zeros(0, _TYPES[batch.shape.kind])
    )


def integers(batch: Batch) -> Array:
    return view(present(batch))


def has_nulls(batch: Batch) -> bool:
    return batch.shape.kind == Kind.OPTIONAL and not view(batch).all()


def starts_of(lengths: Array) -> Array:
    starts = np.zeros(len(lengths) + 1, np.int64)
    np.cumsum(lengths, out=starts[1:])
    return starts


def list_lengths(lists: Batch) -> Array:
    return np.frombuffer(Cells(present(lists)), np.uint32)[1::2].astype(np.int64)


def text_lengths(strings: Batch) -> Array:
    """In bytes."""
    return np.frombuffer(Cells(present(strings)), np.uint32)[::4]


def list_items(lists: Batch) -> Batch:
    return present(present(lists).items())


def owners(starts: Array) -> Array:
    """For each item, the number of its list."""
    return np.repeat(np.arange(len(starts) - 1), np.diff(starts))


def take(batch: Batch, positions: Array) -> Batch:
    return batch.take(Indices.of_array(np.ascontiguousarray(positions, np.int64)))


def batch_of(values: Array) -> Batch:
    values = np.ascontiguousarray(values).reshape(-1)
    if values.dtype == np.bool_:
        return arrow.from_bits(np.packbits(values, bitorder="little").data, 0, len(values), Arena())
    return arrow.from_numbers(values.data, Arena(True))


def lists_of(starts: Array, items: Batch) -> Batch:
    items = items if items.shape.kind == Kind.OPTIONAL else all_present(items)
    return arrow.from_lists(np.ascontiguousarray(starts, np.int64).data, items, Arena())


def rows_as_lists(matrix: Array) -> Batch:
    return lists_of(np.arange(len(matrix) + 1) * matrix.shape[1], batch_of(matrix))


def is_dense(matrix: Array) -> bool:
    return isinstance(matrix, np.ndarray)


def dense(matrix: Array) -> Array:
    return matrix if is_dense(matrix) else matrix.toarray()


def csr(values: Array, indices: Array, starts: Array, size: int) -> Array:
    """It shares the arrays, and trusts them."""
    kind = np.int32 if len(values) < 1 << 31 else np.int64
    parts = values, indices.astype(kind, copy=False), starts.astype(kind, copy=False)
    return extra("scipy.sparse").csr_array(parts, shape=(len(starts) - 1, size))


def sparse(matrix: Array) -> Array:
    return extra("scipy.sparse").csr_array(matrix) if is_dense(matrix) else matrix


def values_of(matrix: Array) -> Array:
    return matrix if is_dense(matrix) else matrix.data


def with_values(matrix: Array, values: Array) -> Array:
    return values if is_dense(matrix) else csr(values, matrix.indices, matrix.indptr, matrix.shape[1])


def scale_columns(matrix: Array, factors: Array) -> Array:
    return with_values(matrix, values_of(matrix) * (factors if is_dense(matrix) else factors[matrix.indices]))


def scale_rows(matrix: Array, factors: Array) -> Array:
    spread = factors[:, None] if is_dense(matrix) else np.repeat(factors, np.diff(matrix.indptr))
    return with_values(matrix, values_of(matrix) * spread)


def squared(matrix: Array) -> Array:
    return with_values(matrix, np.square(values_of(matrix)))


def squared_norms(matrix: Array) -> Array:
    return np.einsum("ij,ij->i", matrix, matrix) if is_dense(matrix) else squared(matrix) @ np.ones(matrix.shape[1])


def unit_rows(matrix: Array, name: str) -> Array:
    if not (norms := squared_norms(matrix)).all():
        raise IllegalArgumentException(f"The column {name} has a vector of zeros, which has no cosine with another.")
    return scale_rows(matrix, norms**-0.5)


def sums_by_group(matrix: Array, weights: Array, groups: Array, count: int) -> Array:
    if not is_dense(matrix):
        return dense(csr(weights, groups, np.arange(len(groups) + 1), count).T @ matrix)
    sums = np.zeros((count, matrix.shape[1]))
    add_rows(np.ascontiguousarray(matrix), np.ascontiguousarray(weights), np.ascontiguousarray(groups, np.int64), sums)
    return sums


def ratio(top: Array, bottom: Array) -> Array:
    """0 where `bottom` is."""
    out = np.zeros(np.broadcast(top, bottom).shape)
    return np.divide(top, bottom, out=out, where=np.not_equal(bottom, 0))[()]


def single_row(vector: Any) -> Array:
    vector = as_vector(vector)
    if isinstance(vector, SparseVector):
        return csr(vector.values, vector.indices, np.array([0, len(vector.values)]), vector.size)
    return np.ascontiguousarray(vector.toArray()[None])


class Mixed(NamedTuple):
    """A CSR matrix whose rows are to be dense vectors where `are_dense`."""

    matrix: Array
    are_dense: Array


def compacted(matrix: Array) -> Array:
    """Each row in the form that is smaller."""
    counts = np.count_nonzero(matrix, axis=1) if is_dense(matrix) else np.diff(matrix.indptr)
    are_dense = 1.5 * (counts + 1) >= matrix.shape[1]
    return dense(matrix) if are_dense.all() else Mixed(sparse(matrix), are_dense)


def dense_rows(vectors: Batch) -> Array:
    return view(present(vectors).field(0).present()) == 1


def vector_sizes(vectors: Batch) -> Array:
    parts = present(vectors)
    return np.where(dense_rows(vectors), list_lengths(parts.field(3)), view(parts.field(1).present()))


def matrix_from(vectors: Batch, name: str, size: int | None) -> Array:
    if has_nulls(vectors):
        raise IllegalArgumentException(f"The column {name} has a null where a vector is needed.")
    parts, are_dense, sizes = present(vectors), dense_rows(vectors), vector_sizes(vectors)
    size = int(sizes[0]) if size is None else size
    if (sizes != size).any():
        raise wrong_size(name, sizes[sizes != size][0], size)
    values = view(list_items(parts.field(3)))
    if are_dense.all():
        return values.reshape(len(vectors), size)
    lengths, indices = list_lengths(parts.field(3)), view(list_items(parts.field(2)))
    is_whole = np.array_equal(list_lengths(parts.field(2)), lengths * ~are_dense)
    if not is_whole or (len(indices) and not 0 <= indices.min() <= indices.max() < size):
        raise IllegalArgumentException(f"The column {name} has a sparse vector whose indices do not fit it.")
    if are_dense.any():
        given, in_dense = indices, np.repeat(are_dense, lengths)
        indices = np.empty(len(values), np.int32)
        indices[in_dense], indices[~in_dense] = np.tile(np.arange(size), are_dense.sum()), given
    return csr(values, indices, starts_of(lengths), size)


def wrong_size(name: str, found: int, wanted: int) -> Exception:
    return IllegalArgumentException(f"The column {name} has a vector of size {found}, where {wanted} is needed.")


def vectors_from(matrix: Array) -> Batch:
    matrix, are_dense = matrix if isinstance(matrix, Mixed) else (matrix, np.full(matrix.shape[0], is_dense(matrix)))
    rows, size = matrix.shape
    kinds = all_present(batch_of(are_dense.astype(np.int64)))
    if are_dense.all():
        lists = all_present(rows_as_lists(np.asarray(dense(matrix), np.float64)))
        return zip_batches([kinds, zeros(optional(_INT), rows), zeros(optional(list_of(optional(_INT))), rows), lists])
    starts, indices, values, are_sparse = (
        matrix.indptr,
        matrix.indices,
        matrix.data.astype(float, copy=False),
        ~are_dense,
    )
    value_starts = starts
    if are_dense.any():
        lengths = np.diff(starts)
        in_dense, value_starts = np.repeat(are_dense, lengths), starts_of(np.where(are_dense, size, lengths))
        places = np.repeat(value_starts[:-1], lengths)
        places += np.where(in_dense, indices, np.arange(len(indices)) - np.repeat(starts[:-1], lengths))
        values = np.zeros(value_starts[-1])
        values[places], indices, starts = matrix.data, indices[~in_dense], starts_of(lengths * are_sparse)
    flags = batch_of(are_sparse)
    index_lists = arrow.with_validity(lists_of(starts, batch_of(indices)), flags)
    sizes = with_flags(batch_of(are_sparse * size), flags)
    return zip_batches([kinds, sizes, index_lists, all_present(lists_of(value_starts, batch_of(values)))])


class Words:
    """Finds strings in a list of them."""

    def __init__(self, words: Sequence[str]) -> None:
        self._words, self._table = words, KeyTable(_STR)
        self.batch = widen(pack(list(words)), _STR)
        ids = np.frombuffer(self._table.ids(self.batch, True).to_bytes(), np.uint32)
        self._positions = np.full(len(self._table) + 1, -1, np.int32)
        self._positions[ids] = np.arange(len(ids))

    def __reduce__(self) -> tuple[Any, ...]:
        return Words, (self._words,)

    def find(self, strings: Batch) -> Array:
        """The position of each, or -1. So is a null's."""
        found = self._positions[np.frombuffer(self._table.ids(present(strings), False).to_bytes(), np.uint32)]
        return np.where(view(strings), found, -1) if has_nulls(strings) else found
