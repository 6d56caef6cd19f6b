/* Tests 16 bytes against ranges that are known only at run time. */
#pragma once
#include "intrinsics.h"

/* Each bound is repeated 16 times, so that it loads as a vector. */
typedef struct { uint8_t low[16], width[16]; } ByteRange;

/* `count` is even, and 2 or more. */
static inline uint32_t bytes_in_ranges(const void *at, const ByteRange *ranges, int count) {
#ifdef __SSE2__
    __m128i bytes = _mm_loadu_si128((const __m128i *)at), excess = _mm_set1_epi8(-1);
    do {
        for (int i = 0; i < 2; i++, ranges++) {
            __m128i above = _mm_sub_epi8(bytes, _mm_loadu_si128((const __m128i *)ranges->low));
            excess = _mm_min_epu8(excess, _mm_subs_epu8(above, _mm_loadu_si128((const __m128i *)ranges->width)));
        }
    } while (count -= 2);
    return _mm_movemask_epi8(_mm_cmpeq_epi8(excess, _mm_setzero_si128()));
#else
    uint32_t bits = 0;
    for (int i = 0; i < count; i++) bits |= bytes_between(at, ranges[i].low[0], ranges[i].low[0] + ranges[i].width[0]);
    return bits;
#endif
}
