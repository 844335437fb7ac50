#include "base/array.h"

#include "base/number.h"

void *array_grow(void *items, size_t *capacity, size_t wanted, size_t item_size)
{
    *capacity = max_u64(max_u64(wanted, 8), *capacity * 2);
    return reallocate(items, *capacity, item_size);
}

void array_sort(void *items, size_t count, size_t size, int (*compare)(const void *, const void *))
{
    const char *bytes = items;
    size_t sorted = 1;
    while (sorted < count && compare(bytes + (sorted - 1) * size, bytes + sorted * size) <= 0)
        sorted++;
    if (sorted < count)
        qsort(items, count, size, compare);
}

int compare_leading_u64(const void *left, const void *right)
{
    return compare_u64(*(const uint64_t *)left, *(const uint64_t *)right);
}

void u64_array_make_set(struct u64_array *array)
{
    size_t sorted = 1;
    while (sorted < array->count && array->items[sorted - 1] <= array->items[sorted])
        sorted++;
    if (sorted < array->count)
        ARRAY_SORT(array, compare_leading_u64);
    size_t kept = 0;
    for (size_t i = 0; i < array->count; i++)
        if (kept == 0 || array->items[i] != array->items[kept - 1])
            array->items[kept++] = array->items[i];
    array->count = kept;
}

size_t count_at_or_below(const void *items, size_t count, size_t item_size, uint64_t key)
{
    const char *bytes = items;
    if (count == 0)
        return 0;
    /* Without branches, which a search would mispredict half of the time. */
    size_t first = 0;
    for (size_t half; (half = count / 2) > 0; count -= half) {
        uint64_t middle = *(const uint64_t *)(const void *)(bytes + (first + half) * item_size);
        first = middle <= key ? first + half : first;
    }
    return first + (*(const uint64_t *)(const void *)(bytes + first * item_size) <= key);
}
