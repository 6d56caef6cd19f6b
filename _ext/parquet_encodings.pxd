from libc.stdint cimport int64_t, uint8_t, uint32_t, uint64_t

from .memory cimport Buffer
from .thrift cimport Cursor, Span
from .views cimport View


cdef extern from "bit_packing.h" nogil:
    uint64_t ones_in(uint64_t word)


# Codes from `start` up to the next run's. A repeated code is a run whose codes are 0 bits apart.
ctypedef struct Run:
    uint32_t start
    uint32_t stride
    const uint8_t* data


cdef int damaged(const char* clause) except -1 nogil
cdef int64_t index_runs(Span span, int width, int64_t count, Buffer runs) except -1 nogil
cdef void unpack_runs(const Run* run, int width, int64_t first, int64_t count, uint32_t* out) noexcept nogil
cdef void pick_from_runs(const Run* run, int width, uint32_t* codes, int64_t count) noexcept nogil
cdef void spread_codes(
    const uint32_t* codes, const uint8_t* bits, int64_t first, int64_t count, uint32_t filler, uint32_t* out
) noexcept nogil
cdef uint32_t* sift_rows(
    const uint32_t* rows, uint32_t first, const uint8_t* flags, int64_t count, uint32_t* out
) noexcept nogil
cdef uint32_t greatest_code(const uint32_t* codes, int64_t count) noexcept nogil
cdef bint is_all_ones(Span span, int64_t count) noexcept nogil
cdef int read_bits(Span span, int64_t count, uint64_t* out) except -1 nogil
cdef int read_deltas(Cursor* c, int64_t count, int size, char* out) except -1 nogil
cdef void join_streams(const uint8_t* data, int64_t count, int64_t size, uint8_t* out) noexcept nogil
cdef int view_plain(Span span, int64_t count, View* out) except -1 nogil
cdef int view_sized(Cursor* c, int64_t count, View* out, Buffer scratch) except -1 nogil
cdef int64_t view_prefixed(Cursor* c, int64_t count, View* out, Buffer text, Buffer scratch) except -1 nogil
