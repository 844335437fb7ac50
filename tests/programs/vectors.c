/* Vector accesses whose numbers are known. Each function is built for the extension in its name,
 * and the argument says which one the processor has. */
#include <immintrin.h>
#include <string.h>

#define KERNEL(extension) __attribute__((noinline, target(extension))) static void

enum { COUNT = 1024 };

static _Alignas(64) double source[COUNT];
static _Alignas(64) double target[COUNT];

KERNEL("avx2") streams_avx2(void)
{
    for (int i = 0; i < COUNT; i += 4)
        _mm256_stream_pd(target + i, _mm256_load_pd(source + i));
}

/* Three of four lanes, in two pieces. */
KERNEL("avx2") masks_avx2(__m256i mask)
{
    for (int i = 0; i < COUNT; i += 4)
        _mm256_maskstore_pd(target + i, mask, _mm256_maskload_pd(source + i, mask));
}

KERNEL("avx2") gathers_avx2(__m256i mask, __m128i indexes)
{
    for (int i = 0; i < COUNT; i += 4)
        _mm256_store_pd(target + i,
                        _mm256_mask_i32gather_pd(_mm256_setzero_pd(), source + COUNT / 2, indexes,
                                                 _mm256_castsi256_pd(mask), 8));
}

/* Five of eight lanes, in three pieces. */
KERNEL("avx512f") masks_avx512(__mmask8 mask)
{
    for (int i = 0; i < COUNT; i += 8)
        _mm512_mask_store_pd(target + i, mask, _mm512_maskz_load_pd(mask, source + i));
}

KERNEL("avx512f") scatters_avx512(__mmask8 mask, __m256i indexes)
{
    for (int i = 0; i < COUNT; i += 8)
        _mm512_mask_i32scatter_pd(target + COUNT / 2, mask, indexes, _mm512_load_pd(source + i), 8);
}

KERNEL("avx512f") compresses_avx512(__mmask8 mask)
{
    for (int i = 0; i < COUNT; i += 8)
        _mm512_mask_compressstoreu_pd(target + i, mask, _mm512_load_pd(source + i));
}

KERNEL("avx2") run_avx2(long long on)
{
    __m256i mask = _mm256_setr_epi64x(on, on, 0, on);
    streams_avx2();
    masks_avx2(mask);
    gathers_avx2(mask, _mm_setr_epi32((int)on * 64, 8, 16, 64));
}

KERNEL("avx512f") run_avx512(int on)
{
    masks_avx512((__mmask8)(0xb3 & on));
    scatters_avx512((__mmask8)(0xb3 & on), _mm256_setr_epi32(on * 64, 8, 16, 24, 32, 40, 48, 56));
    compresses_avx512((__mmask8)(0xb3 & on));
}

int main(int argc, char **argv)
{
    source[0] = argc;
    run_avx2(1 - argc);
    if (argc > 1 && strcmp(argv[1], "avx512") == 0)
        run_avx512(1 - argc);
    return target[0] > 100;
}
