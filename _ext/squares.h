/* Squares four doubles at a time, on processors that can give the rounding error of a product. */
#pragma once
#include <stdint.h>

/* Gives how many values it has squared. It lists in `doubtful` those whose square is outside [low, high], or changes
   when its rounding error times `margin` is added. */
#if defined(__x86_64__) && defined(__GNUC__)
#include <immintrin.h>
#define has_wide_squares() (__builtin_cpu_supports("avx") && __builtin_cpu_supports("fma"))

__attribute__((target("avx,fma"))) static int64_t wide_squares(
    const double *in, double *out, int64_t length, double margin, double low, double high, uint32_t *doubtful,
    int64_t *count
) {
    int64_t done = 0, found = 0;
    for (; done + 64 <= length; done += 64) {
        uint64_t doubts = 0;
        for (int i = 0; i < 64; i += 4) {
            __m256d value = _mm256_loadu_pd(in + done + i), square = _mm256_mul_pd(value, value);
            __m256d nudged = _mm256_fmadd_pd(_mm256_fmsub_pd(value, value, square), _mm256_set1_pd(margin), square);
            __m256d bounded = _mm256_min_pd(_mm256_max_pd(square, _mm256_set1_pd(low)), _mm256_set1_pd(high));
            __m256d differs = _mm256_or_pd(
                _mm256_cmp_pd(nudged, square, _CMP_NEQ_UQ), _mm256_cmp_pd(bounded, square, _CMP_NEQ_UQ));
            _mm256_storeu_pd(out + done + i, square);
            doubts |= (uint64_t)_mm256_movemask_pd(differs) << i;
        }
        for (; doubts; doubts &= doubts - 1) doubtful[found++] = done + __builtin_ctzll(doubts);
    }
    *count = found;
    return done;
}
#else
#define has_wide_squares() 0
#define wide_squares(...) 0
#endif
