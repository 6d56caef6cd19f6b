"""Making and summarising columns of numbers."""

from libc.stdint cimport int64_t

from .batch cimport Batch, wrap
from .memory cimport Arena
from .rows cimport INTS, Rows, new_column, new_rows
from .shape cimport FLOAT, INT, scalar


def progression(int64_t start, int64_t step, int64_t length):
    cdef Arena arena = Arena()
    cdef Rows* rows = new_rows(length, 1, arena)
    cdef int64_t* values = <int64_t*>new_column(rows.columns, INTS, length, arena)
    cdef int64_t i
    with nogil:
        for i in range(length):
            values[i] = start + i * step
    return wrap(scalar(INT), rows, arena)


def add_moments(Batch numbers not None, int64_t count, double mean, double squares, double least, double most):
    """Continues a count, mean, sum of squared deviations, minimum and maximum, one value at a time (Welford)."""
    if numbers.shape.kind not in (INT, FLOAT):
        raise TypeError(f"Moments are of numbers, not {numbers.shape}.")
    cdef bint is_int = numbers.shape.kind == INT
    cdef const char* cells = numbers.rows.columns.data
    cdef double value, deviation
    cdef int64_t i
    with nogil:
        for i in range(numbers.rows.length):
            value = (<int64_t*>cells)[i] if is_int else (<double*>cells)[i]
            count += 1
            deviation = value - mean
            mean += deviation / count
            squares += deviation * (value - mean)
            least = value if value < least or value != value else least
            most = value if value > most or value != value else most
    return count, mean, squares, least, most
