from libc.stdint cimport int64_t, uint8_t, uint32_t, uint64_t


cdef extern from "intrinsics.h" nogil:
    const bint SANITIZED
    void prefer_huge_pages(void* start, size_t size)
    uint64_t load64(const void* at)
    uint32_t load32(const void* at)
    uint64_t multiply_high(uint64_t a, uint64_t b)
    uint32_t bytes_equal(const void* at, uint8_t byte)
    uint32_t bytes_between(const void* at, uint8_t low, uint8_t high)
    uint32_t bytes_not_ascii(const void* at)

    void prefetch "__builtin_prefetch"(const void* at)
    int trailing_zeros "__builtin_ctzll"(uint64_t word)
    int leading_zeros "__builtin_clzll"(uint64_t word)
    int count_ones "__builtin_popcountll"(uint64_t word)
    uint64_t swap_bytes "__builtin_bswap64"(uint64_t word)
    bint add_overflows "__builtin_add_overflow"(int64_t a, int64_t b, int64_t* result)
    bint subtract_overflows "__builtin_sub_overflow"(int64_t a, int64_t b, int64_t* result)
    bint multiply_overflows "__builtin_mul_overflow"(int64_t a, int64_t b, int64_t* result)
