cimport cython
from cpython.object cimport PyObject
from libc.stdint cimport int64_t, uint8_t, uint32_t

from .memory cimport Buffer
from .parquet_footer cimport Physical, Stretch
from .rows cimport Index
from .thrift cimport Span


cdef enum:
    TILE = 1024  # rows whose codes are found at a time
    SLACK = 24  # how many more codes may be written


ctypedef struct Header:
    int64_t kind, offset, size, plain_size, count, encoding
    int64_t level_encoding, levels_size, repeats_size
    bint is_compressed


@cython.final
cdef class Page:
    cdef Header header
    cdef int64_t first_row
    cdef bint is_loaded, is_coded, has_nulls
    cdef Buffer body, text, decoded, levels
    cdef list repaired
    cdef int64_t present  # values that are not null
    cdef char* values  # unless it is coded; one of zeros follows them
    cdef int64_t run_count
    cdef int code_width

    cdef int64_t rank(self, int64_t row) noexcept nogil
    cdef void dense_codes(self, int64_t row, int64_t count, uint32_t null, uint32_t* out) noexcept nogil
    cdef void sparse_codes(self, const Index* rows, int64_t count, uint32_t null, uint32_t* out) noexcept nogil


@cython.final
cdef class Pages:
    cdef Physical physical
    cdef int64_t size  # of one of `Page.values`
    cdef bint has_levels, is_text
    cdef object decompress, repair
    cdef int file  # or -1, and `fetch(offset, size, end)` gives the bytes
    cdef object fetch
    cdef Stretch stretch
    cdef int64_t next_offset, next_row
    cdef Page dictionary
    cdef bint has_dictionary
    cdef list known
    cdef Buffer slots, scratch
    cdef int64_t count, spare  # the pages of the window come first in `slots`, then those to reuse

    cdef int open(self, file, const Stretch* stretch, decompress) except -1
    cdef PyObject* page(self, int64_t position) noexcept nogil
    cdef int move_to(self, int64_t first, int64_t end) except -1 nogil
    cdef int load(self, Page page) except -1 nogil
    cdef list owners(self)

    cdef int read(self, char* out, int64_t offset, int64_t size) except -1 nogil
    cdef int read_header(self, Header* header) except -1 nogil
    cdef int add_page(self) except -1
    cdef uint8_t* read_body(self, Page page) except NULL nogil
    cdef int inflate(self, char* data, int64_t size, char* out, int64_t plain_size) except -1
    cdef int read_levels(self, Page page, Span levels) except -1 nogil
    cdef int read_values(self, Page page, Span span) except -1 nogil
    cdef int read_strings(self, Page page, Span span) except -1 nogil
