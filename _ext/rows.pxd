from libc.stdint cimport int64_t, uint32_t

from .memory cimport Arena
from .shape cimport Node


ctypedef uint32_t Index


cdef enum Layout:
    FLAGS  # uint8_t, 0 or 1
    INTS  # int64_t
    FLOATS  # double
    VIEWS  # View
    RANGES  # Range


ctypedef struct Range:
    Index start
    Index length


cdef struct Column:
    Layout layout
    char* data
    Rows* items  # what RANGES point into; ranges may overlap, and need not be in order


cdef struct Rows:
    int64_t length
    int width
    Column* columns


cdef inline int cell_size(Layout layout) noexcept nogil:
    return 1 if layout == FLAGS else 16 if layout == VIEWS else 8


cdef Rows* new_rows(int64_t length, int width, Arena arena) except NULL nogil
cdef void* new_column(Column* column, Layout layout, int64_t length, Arena arena) except NULL nogil
cdef int zero_columns(Column* columns, const Node* shape, int64_t length, Arena arena) except -1 nogil
cdef void take_cells(Layout layout, const char* cells, const Index* positions, int64_t count, char* out) noexcept nogil
cdef void put_cells(Layout layout, const char* cells, const Index* positions, int64_t count, char* out) noexcept nogil
cdef Rows* take_rows(const Rows* rows, const Index* positions, int64_t count, Arena arena) except NULL nogil
cdef Rows* slice_rows(const Rows* rows, int64_t start, int64_t length, Arena arena) except NULL nogil
cdef Rows* concat_rows(Rows** parts, int64_t count, Arena arena) except NULL nogil
cdef Rows* flat_items(const Column* lists, int64_t length, Arena arena) except NULL nogil
cdef int detach_rows(Rows* rows, Arena arena, Arena scratch) except -1 nogil
cdef Rows* copy_rows(const Rows* rows, Arena arena, Arena scratch) except NULL nogil
cdef int64_t rows_size(const Rows* rows, int64_t start, int64_t length) noexcept nogil
