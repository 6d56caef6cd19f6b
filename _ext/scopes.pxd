from libc.stdint cimport int64_t, uint8_t

from .kernel cimport Scope
from .memory cimport Arena
from .rows cimport Column, Index, Rows


# Which of a list column's items the rows of a scope are.
ctypedef struct Selection:
    int64_t first
    const Index* positions  # NULL if they follow each other from `first`


cdef int open_branch(Scope* scope, const uint8_t* condition, bint taken, Arena arena) except -1 nogil
cdef int open_items(Scope* scope, const Column* lists, Selection* selection, Arena arena) except -1 nogil
cdef int pick(const Column* column, Selection selection, int64_t count, Column* out, Arena arena) except -1 nogil
cdef int spread(const Scope* scope, const Column* column, Column* out, Arena arena) except -1 nogil
cdef int64_t live_rows(const Scope* scope, Index** positions, Arena arena) except -1 nogil
cdef Index* owners_of(
    const Scope* scope, const Scope* ancestor, const Index* positions, int64_t count, Arena arena
) except NULL nogil
cdef int collect(const Scope* scope, const Scope* ancestor, Rows* items, Column* out, Arena arena) except -1 nogil
