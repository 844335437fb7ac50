/* Growing arrays. A zeroed array is empty; free(array.items) releases it.
 *
 *     ARRAY(struct point) points = {0};
 *     ARRAY_PUSH(&points, point);
 */
#pragma once

#include "base/memory.h"

#include <stdint.h>

#define ARRAY_FIELDS(type) \
    type *items; \
    size_t count; \
    size_t capacity

#define ARRAY(type) \
    struct { \
        ARRAY_FIELDS(type); \
    }

#define ARRAY_RESERVE(array, wanted) \
    ((array)->items = \
         array_reserve((array)->items, &(array)->capacity, wanted, sizeof *(array)->items))

#define ARRAY_PUSH(array, item) \
    do { \
        ARRAY_RESERVE(array, (array)->count + 1); \
        (array)->items[(array)->count] = (item); \
        (array)->count++; \
    } while (0)

#define ARRAY_LAST(array) (&(array)->items[(array)->count - 1])

#define ARRAY_SORT(array, compare) \
    array_sort((array)->items, (array)->count, sizeof *(array)->items, compare)

/* Points `item` at each item in turn. The array must not grow meanwhile. */
// NOLINTBEGIN(bugprone-macro-parentheses): these declare a variable.
#define FOR_EACH(type, item, array) \
    for (type *item = (array)->items; item && item < (array)->items + (array)->count; item++)

/* For a constant list that ends with an item whose `name` is NULL. The list may be NULL too. */
#define FOR_NAMED(type, item, list) for (const type *item = (list); item && item->name; item++)
// NOLINTEND(bugprone-macro-parentheses)

struct u64_array {
    ARRAY_FIELDS(uint64_t);
};

struct u32_array {
    ARRAY_FIELDS(uint32_t);
};

NEVER_NULL void *array_grow(void *items, size_t *capacity, size_t wanted, size_t item_size);

NEVER_NULL static inline void *array_reserve(void *items, size_t *capacity, size_t wanted,
                                             size_t item_size)
{
    return items && wanted <= *capacity ? items : array_grow(items, capacity, wanted, item_size);
}

/* qsort that accepts an empty array. */
void array_sort(void *items, size_t count, size_t size, int (*compare)(const void *, const void *));

/* Sorts and drops repeats. */
void u64_array_make_set(struct u64_array *array);

/* A binary search. `condition`, of the variable `index`, holds for the first few of `count` items
 * and not for the rest. Sets `result` to how many those are. */
#define COUNT_LEADING(result, count, index, condition) \
    do { \
        (result) = 0; \
        for (size_t search_end = (count); (result) < search_end;) { \
            size_t index = (result) + (search_end - (result)) / 2; \
            if (condition) \
                (result) = (index) + 1; \
            else \
                search_end = index; \
        } \
    } while (0)

/* In items sorted by a uint64_t first member: how many have that member at or below `key`. */
size_t count_at_or_below(const void *items, size_t count, size_t item_size, uint64_t key);

#define ARRAY_COUNT_AT_OR_BELOW(array, key) \
    count_at_or_below((array)->items, (array)->count, sizeof *(array)->items, key)

/* Orders items by a uint64_t first member. */
int compare_leading_u64(const void *left, const void *right);
