/* Compiler and CPU intrinsics that Cython cannot spell. */
#pragma once
#include <stdint.h>
#include <string.h>
#include <sys/mman.h>

#ifdef SPARK_CORE_SANITIZE
#define SANITIZED 1
#else
#define SANITIZED 0
#endif

#ifdef MADV_HUGEPAGE
#define prefer_huge_pages(start, size) madvise(start, size, MADV_HUGEPAGE)
#else
#define prefer_huge_pages(start, size) ((void)0)
#endif

/* Moves pages to another address without touching them. False where that cannot be done. */
#ifdef MREMAP_FIXED
#define move_pages_to(from, size, to) (mremap(from, size, size, MREMAP_MAYMOVE | MREMAP_FIXED, to) != MAP_FAILED)
#else
#define move_pages_to(from, size, to) 0
#endif

static inline uint64_t load64(const void *at) { uint64_t word; memcpy(&word, at, 8); return word; }
static inline uint32_t load32(const void *at) { uint32_t word; memcpy(&word, at, 4); return word; }
static inline uint64_t multiply_high(uint64_t a, uint64_t b) { return ((__uint128_t)a * b) >> 64; }

/* Each function below looks at 16 bytes and sets bit i of its result if byte i passes. */
#ifdef __SSE2__
#include <emmintrin.h>
static inline uint32_t bytes_equal(const void *at, uint8_t byte) {
    return _mm_movemask_epi8(_mm_cmpeq_epi8(_mm_loadu_si128((const __m128i *)at), _mm_set1_epi8(byte)));
}
static inline uint32_t bytes_between(const void *at, uint8_t low, uint8_t high) {
    __m128i above = _mm_sub_epi8(_mm_loadu_si128((const __m128i *)at), _mm_set1_epi8(low));
    return _mm_movemask_epi8(_mm_cmpeq_epi8(_mm_min_epu8(above, _mm_set1_epi8(high - low)), above));
}
static inline uint32_t bytes_not_ascii(const void *at) {
    return _mm_movemask_epi8(_mm_loadu_si128((const __m128i *)at));
}
#else
static inline uint32_t bytes_between(const void *at, uint8_t low, uint8_t high) {
    uint32_t bits = 0;
    for (int i = 0; i < 16; i++) bits |= (uint32_t)((uint8_t)(((const uint8_t *)at)[i] - low) <= high - low) << i;
    return bits;
}
static inline uint32_t bytes_equal(const void *at, uint8_t byte) { return bytes_between(at, byte, byte); }
static inline uint32_t bytes_not_ascii(const void *at) { return bytes_between(at, 128, 255); }
#endif
