from libc.stdint cimport int64_t

from .rows cimport Column, Index


# For each of these, zeros are the state of no rows.
cpdef enum How:
    ADD_INTS  # wraps
    ADD_FLOATS
    ADD_WIDE  # two words, as a long decimal has; a sum that leaves them stays at the highest value
    OR_BITS
    XOR_BITS
    PRODUCT  # count and product
    MOMENTS  # count, mean, and the sums of the deviations' squares and perhaps third and fourth powers
    COMOMENTS  # count, two means, and the sums of the deviations' products and of their squares


ctypedef struct Merge:
    How how
    int width


# Merges the `terms` from `start` on into the states at `ids` or, if that is NULL, all into the state `only`.
cdef void merge_rows(
    Merge merge, Column* held, const Index* ids, int64_t only, const Column* terms, int64_t start, int64_t length
) noexcept nogil

# The same, for `count` states that stay in the cache. False, with nothing done, if it has no faster way.
cdef bint merge_into_few(
    Merge merge, Column* held, const Index* ids, int64_t count, const Column* terms, int64_t length
) noexcept nogil

# The sums of moments are -0.0 in a row. This makes states of rows that have been copied.
cdef void become_states(Merge merge, Column* held, int64_t start, int64_t end) noexcept nogil
