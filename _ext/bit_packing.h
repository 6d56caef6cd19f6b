/* Unpacking, spreading and sifting small integers, eight at a time, with AVX2 where the processor has it.
   All may read 32 bytes past their input. */
#pragma once
#include "intrinsics.h"

#define ones_in(word) __builtin_popcountll(word)

#if defined(__x86_64__)
#include <immintrin.h>
#define WIDEST_SHUFFLED 25 /* with up to seven bits before it, a value must lie within four bytes */

static int has_avx2;
static uint8_t unpack_bytes[WIDEST_SHUFFLED + 1][32];
static uint32_t unpack_shifts[WIDEST_SHUFFLED + 1][8];
static int8_t spread_sources[256][8], sift_sources[256][8];

static inline void prepare_bit_packing(void) {
    has_avx2 = __builtin_cpu_supports("avx2");
    for (int width = 0; width <= WIDEST_SHUFFLED; width++)
        for (int i = 0; i < 8; i++) {
            int bit = i * width - (i < 4 ? 0 : width / 2 * 8);
            unpack_shifts[width][i] = bit % 8;
            for (int k = 0; k < 4; k++) unpack_bytes[width][4 * i + k] = bit / 8 + k;
        }
    for (int bits = 0; bits < 256; bits++)
        for (int i = 0, taken = 0; i < 8; i++) {
            sift_sources[bits][taken] = i;
            spread_sources[bits][i] = bits >> i & 1 ? taken++ : -1;
        }
}

__attribute__((target("avx2"), unused)) static void unpack_avx2(
    const uint8_t *in, int width, int64_t count, uint32_t *out) {
    __m256i bytes = _mm256_loadu_si256((const __m256i *)unpack_bytes[width]);
    __m256i shifts = _mm256_loadu_si256((const __m256i *)unpack_shifts[width]);
    __m256i mask = _mm256_set1_epi32((1u << width) - 1);
    for (int64_t i = 0; i < count; i += 8, in += width) {
        __m256i halves = _mm256_loadu2_m128i((const __m128i *)(in + width / 2), (const __m128i *)in);
        __m256i values = _mm256_srlv_epi32(_mm256_shuffle_epi8(halves, bytes), shifts);
        _mm256_storeu_si256((__m256i *)(out + i), _mm256_and_si256(values, mask));
    }
}

__attribute__((target("avx2"), unused)) static void spread_avx2(
    const uint32_t *in, const uint8_t *bits, int shift, int64_t count, uint32_t filler, uint32_t *out) {
    __m256 fillers = (__m256)_mm256_set1_epi32(filler);
    for (int64_t i = 0; i < count; i += 8) {
        uint8_t present = load32(bits++) >> shift;
        __m256i sources = _mm256_cvtepi8_epi32(_mm_loadl_epi64((const __m128i *)spread_sources[present]));
        __m256 values = _mm256_permutevar8x32_ps(_mm256_loadu_ps((const float *)in), sources);
        _mm256_storeu_ps((float *)(out + i), _mm256_blendv_ps(values, fillers, (__m256)sources));
        in += ones_in(present);
    }
}

__attribute__((target("avx2"), unused)) static void sift_avx2(
    const uint32_t *in, uint32_t first, const uint8_t *flags, int64_t count, uint32_t **out) {
    uint32_t *cursor = *out;
    for (int64_t i = 0; i < count; i += 32) {
        uint32_t bits = _mm256_movemask_epi8(_mm256_slli_epi64(_mm256_loadu_si256((const __m256i *)(flags + i)), 7));
        for (int64_t k = i; bits && k < i + 32; k += 8) {
            uint8_t kept = bits >> (k - i);
            __m256i sources = _mm256_cvtepi8_epi32(_mm_loadl_epi64((const __m128i *)sift_sources[kept]));
            __m256i values = in ? _mm256_permutevar8x32_epi32(_mm256_loadu_si256((const __m256i *)(in + k)), sources)
                                : _mm256_add_epi32(_mm256_set1_epi32(first + k), sources);
            _mm256_storeu_si256((__m256i *)cursor, values);
            cursor += ones_in(kept);
        }
    }
    *out = cursor;
}

__attribute__((target("avx2"), unused)) static void greatest_avx2(const uint32_t *in, int64_t count, uint32_t *out) {
    uint32_t greatest = 0;
    for (int64_t i = 0; i < count; i++) greatest = in[i] > greatest ? in[i] : greatest;
    *out = greatest;
}

/* Each gives 0 if it has done nothing. The first two round `count` up to a multiple of eight; the third needs a
   multiple of 32. */
#define unpack_eights(in, width, count, out) \
    (has_avx2 && (width) <= WIDEST_SHUFFLED ? (unpack_avx2(in, width, count, out), 1) : 0)
#define spread_eights(in, bits, shift, count, filler, out) \
    (has_avx2 ? (spread_avx2(in, bits, shift, count, filler, out), 1) : 0)
#define sift_eights(in, first, flags, count, out) (has_avx2 ? (sift_avx2(in, first, flags, count, out), 1) : 0)
#define greatest_by_eights(in, count, out) (has_avx2 ? (greatest_avx2(in, count, out), 1) : 0)
#else
#define sift_eights(in, first, flags, count, out) 0
#define greatest_by_eights(in, count, out) 0
#define prepare_bit_packing() ((void)0)
#define unpack_eights(in, width, count, out) 0
#define spread_eights(in, bits, shift, count, filler, out) 0
#endif
