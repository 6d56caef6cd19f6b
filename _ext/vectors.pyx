"""Lists of optional floats as vectors."""

from libc.math cimport fabs
from libc.stdint cimport int64_t
from libc.string cimport memset

from .kernel cimport Frame, floats, kernel, ranges
from .rows cimport FLAGS, FLOATS, Column, Range, Rows, new_column, new_rows


cdef enum:
    PRODUCT
    DISTANCE
    MAGNITUDE
    PEAK


cdef int total(Frame f) except -1 nogil:
    cdef const double* a
    cdef const double* b
    cdef double result, term
    cdef int64_t i, j
    cdef int how = f.option
    for i in range(f.length):
        a = floats(f.inputs[0].items.columns[1]) + ranges(f.inputs[0])[i].start
        b = floats(f.inputs[1].items.columns[1]) + ranges(f.inputs[1])[i].start
        result = 0
        for j in range(min(ranges(f.inputs[0])[i].length, ranges(f.inputs[1])[i].length)):
            term = a[j] * b[j] if how == PRODUCT else (a[j] - b[j]) * (a[j] - b[j]) if how == DISTANCE else fabs(a[j])
            result = result + term if how != PEAK else term if term > result else result
        floats(f.outputs[0])[i] = result
    return 0


cdef int combine(Frame f) except -1 nogil:
    """The sum of a list of vectors, or with the option their running mean. Each step is rounded to 32 bits."""
    cdef const Column* vectors = f.inputs[0].items.columns
    cdef const Range* lists = ranges(f.inputs[0])
    cdef Range* out = ranges(f.outputs[0])
    cdef int64_t i, j, count, size = 0
    cdef float share, rest
    cdef Range vector
    for i in range(f.length):
        out[i] = Range(size, ranges(vectors[0])[lists[i].start].length if lists[i].length else 0)
        size += out[i].length
    cdef Rows* items = new_rows(size, 2, f.scratch)
    memset(new_column(items.columns, FLAGS, size, f.scratch), 1, size)
    cdef double* sums = <double*>memset(new_column(items.columns + 1, FLOATS, size, f.scratch), 0, 8 * size)
    for i in range(f.length):
        for count in range(lists[i].length):
            vector = ranges(vectors[0])[lists[i].start + count]
            share = <float>1 / <float>(count + 1) if f.option else 1
            for j in range(min(vector.length, out[i].length)):
                rest = <float>floats(vectors.items.columns[1])[vector.start + j]
                rest = rest - <float>sums[out[i].start + j] if f.option else rest
                sums[out[i].start + j] = <float>sums[out[i].start + j] + rest * share
    f.outputs[0].items = items
    return 0


KERNELS = {
    "product": kernel(total, PRODUCT),
    "distance": kernel(total, DISTANCE),
    "magnitude": kernel(total, MAGNITUDE),
    "peak": kernel(total, PEAK),
    "combine": kernel(combine),
}
