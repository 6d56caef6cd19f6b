"""Making and summarising columns of numbers."""

from libc.stdint cimport int64_t, uint64_t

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


def sum_numbers(Batch numbers not None):
    """The exact sum of integers, or the sum of floats added in four interleaved chains."""
    cdef const int64_t* ints = <int64_t*>numbers.rows.columns.data
    cdef const double* floats = <double*>numbers.rows.columns.data
    cdef int64_t i, high = 0, length = numbers.rows.length
    cdef uint64_t low = 0
    cdef double a = 0, b = 0, c = 0, d = 0
    if numbers.shape.kind == INT:
        with nogil:
            for i in range(length):
                high += ints[i] >> 32
                low += ints[i] & 0xFFFFFFFFU
        return (<object>high << 32) + low
    if numbers.shape.kind != FLOAT:
        raise TypeError(f"Sums are of numbers, not {numbers.shape}.")
    with nogil:
        for i in range(0, length - 3, 4):
            a, b, c, d = a + floats[i], b + floats[i + 1], c + floats[i + 2], d + floats[i + 3]
        for i in range(length - length % 4, length):
            a += floats[i]
    return (a + b) + (c + d)
