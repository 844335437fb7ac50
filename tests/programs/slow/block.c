/* Counts how often each of some keys occurs in a long table. */
#include "arguments.h"

enum { BLOCK = 2048 };

KERNEL static void count_keys(const int *table, size_t size, const int *keys, int *counts,
                              size_t key_count)
{
    for (size_t key = 0; key < key_count; key++) { /* @loop */
        int count = 0;
#pragma omp simd reduction(+ : count)
        for (size_t i = 0; i < size; i++)
            count += table[i] == keys[key];
        counts[key] += count;
    }
}

int main(int count, char **arguments)
{
    (void)count;
    size_t size = argument(arguments, 1);
    size_t key_count = argument(arguments, 2);
    int *table = malloc(size * sizeof *table);
    int *keys = calloc(key_count, sizeof *keys);
    int *counts = calloc(key_count, sizeof *counts);
    for (size_t i = 0; i < size; i++)
        table[i] = (int)i;
    use(keys);
#ifdef FIXED
    for (size_t first = 0; first + BLOCK <= size; first += BLOCK)
        count_keys(table + first, BLOCK, keys, counts, key_count);
#else
    count_keys(table, size, keys, counts, key_count);
#endif
    use(counts);
    free(counts);
    free(keys);
    free(table);
}
