/* Keeps each distinct string once, so that equal strings have equal numbers and equal pointers.
 * A zeroed pool is empty. Strings live until the pool is freed. */
#pragma once

#include "base/pair_map.h"
#include "base/text.h"

struct string_pool {
    struct text_list strings;
    struct pair_map numbers; /* (hash, collision count) to number + 1 */
};

/* The string's index in `strings`. */
uint32_t string_pool_number(struct string_pool *pool, const char *text);
bool string_pool_has(const struct string_pool *pool, const char *text);

NEVER_NULL const char *string_pool_add(struct string_pool *pool, const char *text);

/* Adds an allocated string and frees it. */
NEVER_NULL const char *string_pool_take(struct string_pool *pool, char *text);

void string_pool_free(struct string_pool *pool);
