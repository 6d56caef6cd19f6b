from libc.stdint cimport int64_t

from .memory cimport Arena
from .rows cimport FLAGS, FLOATS, VIEWS, Column, Index, Rows
from .views cimport View, compare_views


cdef inline int compare_cells(const Column* a, int64_t i, const Column* b, int64_t j) noexcept nogil:
    cdef double x, y
    if a.layout == VIEWS:
        return compare_views(<View*>a.data + i, <View*>b.data + j)
    if a.layout == FLAGS:
        return a.data[i] - b.data[j]
    if a.layout == FLOATS:
        x, y = (<double*>a.data)[i], (<double*>b.data)[j]
        return (x > y) - (x < y)
    return ((<int64_t*>a.data)[i] > (<int64_t*>b.data)[j]) - ((<int64_t*>a.data)[i] < (<int64_t*>b.data)[j])


cdef inline int compare_rows(const Rows* a, int64_t i, const Rows* b, int64_t j) noexcept nogil:
    cdef int c, order
    for c in range(a.width):
        order = compare_cells(&a.columns[c], i, &b.columns[c], j)
        if order:
            return order
    return 0


cdef bint has_nan(const Column* column, int64_t length) noexcept nogil

# Writes the positions of rows [start, start + length) in stable sorted order, column by column. -0.0 equals 0.0.
# The keys hold no list and no NaN.
cdef int sort_rows(
    const Rows* keys, int64_t start, int64_t length, bint descending, Index* order, Arena scratch
) except -1 nogil
