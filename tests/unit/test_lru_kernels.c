#include "suites.h"

#include "features/cache/lru_kernels.h"

#include <string.h>

enum { LINE_SIZE = 64, MOST_TOUCHES = 300 };

/* Returns how many groups of touches differ in a lookup, or in the cache that they leave. */
static size_t compare_kernel(enum lru_kernel kernel, struct lru_cache *cache,
                             struct lru_cache *model, uint64_t *random)
{
    size_t capacity = lru_cache_capacity(cache);
    size_t wrong = 0;
    lru_cache_clear(cache);
    lru_cache_clear(model);
    for (size_t count = 0; count <= MOST_TOUCHES; count += 1 + count / 8) {
        uint64_t addresses[MOST_TOUCHES];
        uint8_t lookups[MOST_TOUCHES];
        uint8_t expected[MOST_TOUCHES];
        for (size_t i = 0; i < count; i++) {
            /* Some lines are the highest there are, and some differ only in their top bit. */
            uint64_t draw = test_random(random);
            uint64_t address = draw / 4 % (capacity * LINE_SIZE / 2 + 1) ^ draw << 63;
            addresses[i] = draw & 2 ? ~address : address;
            expected[i] = (uint8_t)lru_cache_touch(model, addresses[i] / LINE_SIZE);
        }
        lru_touch_all(kernel, cache, addresses, count, lookups);
        wrong += memcmp(lookups, expected, count) != 0 ||
                 memcmp(cache->lines, model->lines, capacity * sizeof *cache->lines) != 0;
    }
    return wrong;
}

static void every_kernel_equals_single_touches(void)
{
    static const uint64_t set_counts[] = {1, 4, 64, 1 << 13};
    uint64_t random = 1;
    for (uint64_t ways = 1; ways <= 24; ways++) {
        for (size_t i = 0; i < COUNT_OF(set_counts); i++) {
            struct cache_geometry geometry = {set_counts[i] * ways * LINE_SIZE, ways, LINE_SIZE};
            struct lru_cache cache = lru_cache_create(geometry);
            struct lru_cache model = lru_cache_create(geometry);
            CU_ASSERT(lru_kernel_suits(LRU_PORTABLE, &cache));
            CU_ASSERT(lru_kernel_suits(lru_kernel_choose(&cache), &cache));
            for (enum lru_kernel kernel = 0; kernel < LRU_KERNEL_COUNT; kernel++)
                if (lru_kernel_suits(kernel, &cache))
                    CU_ASSERT_EQUAL(compare_kernel(kernel, &cache, &model, &random), 0);
            lru_cache_free(&cache);
            lru_cache_free(&model);
        }
    }
}

CU_TestInfo lru_kernels_tests[] = {
    TEST(every_kernel_equals_single_touches),
    CU_TEST_INFO_NULL,
};
