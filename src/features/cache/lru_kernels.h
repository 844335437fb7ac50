/* Many lookups in a row. Vector instructions search and shift a set at once, with no branch on
 * where the line was. */
#pragma once

#include "features/cache/lru_cache.h"

enum lru_kernel { LRU_PORTABLE, LRU_AVX2, LRU_AVX512, LRU_KERNEL_COUNT };

/* Whether this processor has the instructions, and they suit the cache's ways. */
bool lru_kernel_suits(enum lru_kernel kernel, const struct lru_cache *cache);
enum lru_kernel lru_kernel_choose(const struct lru_cache *cache);

/* lru_touch_all with the best kernel, for any number of sets and up to 1,024 addresses. */
void lru_look_up_all(const struct lru_cache *cache, const uint64_t *addresses, size_t count,
                     uint8_t *lookups);

/* Touches the line of each address, and gives an enum lookup for each. */
void lru_touch_all(enum lru_kernel kernel, const struct lru_cache *cache, const uint64_t *addresses,
                   size_t count, uint8_t *lookups);
