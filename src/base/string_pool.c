#include "base/string_pool.h"

#include <libdeflate.h>
#include <string.h>

uint32_t string_pool_number(struct string_pool *pool, const char *text)
{
    uint32_t hash = libdeflate_crc32(0, text, strlen(text));
    for (uint64_t collisions = 0;; collisions++) {
        uint32_t number = pair_map_number(&pool->numbers, hash, collisions);
        if (number == pool->strings.count)
            text_list_add(&pool->strings, text);
        if (text_equal(pool->strings.items[number], text))
            return number;
    }
}

bool string_pool_has(const struct string_pool *pool, const char *text)
{
    uint32_t hash = libdeflate_crc32(0, text, strlen(text));
    for (uint64_t collisions = 0, number; (number = pair_map_get(&pool->numbers, hash, collisions));
         collisions++)
        if (text_equal(pool->strings.items[number - 1], text))
            return true;
    return false;
}

const char *string_pool_add(struct string_pool *pool, const char *text)
{
    uint32_t number = string_pool_number(pool, text);
    return pool->strings.items[number];
}

const char *string_pool_take(struct string_pool *pool, char *text)
{
    const char *pooled = string_pool_add(pool, text);
    free(text);
    return pooled;
}

void string_pool_free(struct string_pool *pool)
{
    text_list_free(&pool->strings);
    pair_map_free(&pool->numbers);
}
