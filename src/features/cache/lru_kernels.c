#include "features/cache/lru_kernels.h"

enum { MOST_VECTOR_WAYS = 16, LOOKAHEAD = 24, WAYS_PER_PREFETCH = 8, FEW_SETS = 256 };

/* A first level is small enough to stay in the processor's own. */
static inline void prefetch_ahead(const struct lru_cache *cache, size_t ways,
                                  const uint64_t *addresses, size_t left)
{
    if (cache->set_mask < FEW_SETS || left <= LOOKAHEAD)
        return;
    const uint64_t *set =
        cache->lines + (addresses[LOOKAHEAD] >> cache->line_bits & cache->set_mask) * ways;
    __builtin_prefetch(set, 1);
    if (ways > WAYS_PER_PREFETCH)
        __builtin_prefetch(set + WAYS_PER_PREFETCH, 1);
}

static void touch_all_portably(struct lru_cache cache, const uint64_t *addresses, size_t count,
                               uint8_t *lookups)
{
    for (size_t i = 0; i < count; i++) {
        prefetch_ahead(&cache, cache.ways, addresses + i, count - i);
        lookups[i] = (uint8_t)lru_cache_touch(&cache, addresses[i] >> cache.line_bits);
    }
}

#ifdef __x86_64__
#include <immintrin.h>

#define WITH_AVX2 __attribute__((target("avx2,bmi,bmi2")))
#define WITH_AVX512 __attribute__((target("avx512f,bmi,bmi2")))
#define SPECIALIZED __attribute__((always_inline)) static inline

_Static_assert(LOOKUP_MISS == 1 && LOOKUP_MISS_IN_OPEN_SET == 2, "lookup_of shifts a bit");

static inline uint8_t lookup_of(unsigned matches, uint64_t oldest)
{
    return (uint8_t)((matches == 0) << (oldest == NO_VALUE));
}

WITH_AVX2 SPECIALIZED void touch_with_avx2(struct lru_cache cache, size_t ways,
                                           const uint64_t *addresses, size_t count,
                                           uint8_t *lookups)
{
    enum { LANES = 4, UP_ONE_LANE = 0x93, FIRST_LANE = 0x03 };
    static const int64_t ones_then_zeros[2 * MOST_VECTOR_WAYS] = {-1, -1, -1, -1, -1, -1, -1, -1,
                                                                  -1, -1, -1, -1, -1, -1, -1, -1};
    for (size_t i = 0; i < count; i++) {
        prefetch_ahead(&cache, ways, addresses + i, count - i);
        uint64_t line = addresses[i] >> cache.line_bits;
        uint64_t *set = cache.lines + (line & cache.set_mask) * ways;
        __m256i carried = _mm256_set1_epi64x((int64_t)line);
        __m256i old[MOST_VECTOR_WAYS / LANES];
        unsigned matches = 0;
        for (size_t way = 0; way < ways; way += LANES) {
            old[way / LANES] = _mm256_loadu_si256((const void *)(set + way));
            __m256i equal = _mm256_cmpeq_epi64(old[way / LANES], carried);
            matches |= (unsigned)_mm256_movemask_pd(_mm256_castsi256_pd(equal)) << way;
        }
        lookups[i] = lookup_of(matches, set[ways - 1]);
        size_t depth = _tzcnt_u32(matches | 1U << (ways - 1));
        const int64_t *moves = ones_then_zeros + MOST_VECTOR_WAYS - 1 - depth;
        for (size_t way = 0; way < ways; way += LANES) {
            __m256i rotated = _mm256_permute4x64_epi64(old[way / LANES], UP_ONE_LANE);
            __m256i shifted = _mm256_blend_epi32(rotated, carried, FIRST_LANE);
            __m256i moving = _mm256_loadu_si256((const void *)(moves + way));
            _mm256_storeu_si256((void *)(set + way),
                                _mm256_blendv_epi8(old[way / LANES], shifted, moving));
            carried = rotated;
        }
    }
}

WITH_AVX2 static void touch_all_with_avx2(struct lru_cache cache, const uint64_t *addresses,
                                          size_t count, uint8_t *lookups)
{
    if (cache.ways == 4)
        touch_with_avx2(cache, 4, addresses, count, lookups);
    else if (cache.ways == 8)
        touch_with_avx2(cache, 8, addresses, count, lookups);
    else if (cache.ways == 12)
        touch_with_avx2(cache, 12, addresses, count, lookups);
    else
        touch_with_avx2(cache, 16, addresses, count, lookups);
}

WITH_AVX512 SPECIALIZED void touch_with_avx512(struct lru_cache cache, size_t ways,
                                               const uint64_t *addresses, size_t count,
                                               uint8_t *lookups)
{
    enum { LANES = 8 };
    for (size_t i = 0; i < count; i++) {
        prefetch_ahead(&cache, ways, addresses + i, count - i);
        uint64_t line = addresses[i] >> cache.line_bits;
        uint64_t *set = cache.lines + (line & cache.set_mask) * ways;
        __m512i carried = _mm512_set1_epi64((int64_t)line);
        __m512i old[MOST_VECTOR_WAYS / LANES];
        unsigned matches = 0;
        for (size_t way = 0; way < ways; way += LANES) {
            old[way / LANES] = _mm512_loadu_si512(set + way);
            matches |= (unsigned)_mm512_cmpeq_epi64_mask(old[way / LANES], carried) << way;
        }
        lookups[i] = lookup_of(matches, set[ways - 1]);
        unsigned moving = matches ^ (matches - 1);
        for (size_t way = 0; way < ways; way += LANES) {
            __m512i ways_here = old[way / LANES];
            _mm512_storeu_si512(set + way,
                                _mm512_mask_alignr_epi64(ways_here, (__mmask8)(moving >> way),
                                                         ways_here, carried, LANES - 1));
            carried = ways_here;
        }
    }
}

WITH_AVX512 static void touch_all_with_avx512(struct lru_cache cache, const uint64_t *addresses,
                                              size_t count, uint8_t *lookups)
{
    if (cache.ways == 8)
        touch_with_avx512(cache, 8, addresses, count, lookups);
    else
        touch_with_avx512(cache, 16, addresses, count, lookups);
}
#endif

bool lru_kernel_suits(enum lru_kernel kernel, const struct lru_cache *cache)
{
#ifdef __x86_64__
    bool is_short = cache->ways <= MOST_VECTOR_WAYS && __builtin_cpu_supports("bmi2");
    if (kernel == LRU_AVX2)
        return is_short && cache->ways % 4 == 0 && __builtin_cpu_supports("avx2");
    if (kernel == LRU_AVX512)
        return is_short && cache->ways % 8 == 0 && __builtin_cpu_supports("avx512f");
#else
    (void)cache;
#endif
    return kernel == LRU_PORTABLE;
}

enum lru_kernel lru_kernel_choose(const struct lru_cache *cache)
{
    enum lru_kernel kernel = LRU_KERNEL_COUNT - 1;
    while (!lru_kernel_suits(kernel, cache))
        kernel--;
    return kernel;
}

void lru_touch_all(enum lru_kernel kernel, const struct lru_cache *cache, const uint64_t *addresses,
                   size_t count, uint8_t *lookups)
{
    switch (kernel) {
#ifdef __x86_64__
    case LRU_AVX2:
        touch_all_with_avx2(*cache, addresses, count, lookups);
        break;
    case LRU_AVX512:
        touch_all_with_avx512(*cache, addresses, count, lookups);
        break;
#endif
    default:
        touch_all_portably(*cache, addresses, count, lookups);
    }
}

void lru_look_up_all(const struct lru_cache *cache, const uint64_t *addresses, size_t count,
                     uint8_t *lookups)
{
    enum { MOST_ADDRESSES = 1024 };
    uint64_t folded[MOST_ADDRESSES];
    bool folds = cache->sets != cache->set_mask + 1;
    for (size_t i = 0; folds && i < count; i++)
        folded[i] = lru_cache_fold(cache, addresses[i]);
    lru_touch_all(lru_kernel_choose(cache), cache, folds ? folded : addresses, count, lookups);
}
