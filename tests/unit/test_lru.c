#include "suites.h"

#include "features/cache/lru_cache.h"
#include "features/reuse/lru_stack.h"

#include <string.h>

enum { LINES = 6000, GROUPS = 140 };

static uint64_t naive_distance(struct u64_array *stack, uint64_t line)
{
    size_t depth = 0;
    while (depth < stack->count && stack->items[depth] != line)
        depth++;
    uint64_t distance = depth < stack->count ? depth : FIRST_TOUCH;
    if (depth == stack->count)
        ARRAY_PUSH(stack, line);
    memmove(stack->items + 1, stack->items, depth * sizeof line);
    stack->items[0] = line;
    return distance;
}

/* Near and far reuse alike, and the highest line there is. */
static uint64_t random_line(uint64_t *random)
{
    uint64_t draw = test_random(random);
    return UINT64_MAX - (draw >> 8) % (LINES >> draw % 10);
}

/* Lines without neighbours, whose hashes collide by chance, and line 0. */
static uint64_t scattered_line(uint64_t *random)
{
    return hash_pair(0, ~random_line(random));
}

/* In groups of all sizes, the least and the greatest among them. */
static size_t count_wrong_distances(uint64_t (*draw_line)(uint64_t *random))
{
    struct lru_stack stack = {0};
    struct u64_array naive = {0};
    uint64_t random = 1;
    size_t wrong = 0;
    for (size_t group = 0; group < GROUPS; group++) {
        struct reference references[MOST_REFERENCES];
        struct distances distances;
        size_t count = group % 4 == 3 ? MOST_REFERENCES : group * group % MOST_REFERENCES;
        for (size_t i = 0; i < count; i++)
            references[i].line = draw_line(&random);
        lru_stack_touch(&stack, references, count, &distances);
        for (size_t i = 0, stay = 0; i < count; i++) {
            uint64_t distance = distances.near[i];
            if (stay < distances.stay_count && distances.starts[stay] == i)
                distance += distances.far[stay++];
            wrong += distance != naive_distance(&naive, references[i].line);
        }
        if (group == 2 || group % 50 == 0) {
            struct u64_array lines = {0};
            lru_stack_export(&stack, &lines);
            lru_stack_free(&stack);
            stack = lru_stack_import(lines.items, lines.count);
            free(lines.items);
        }
    }
    CU_ASSERT(stack.time_limit <= 8 * LINES);
    lru_stack_free(&stack);
    free(naive.items);
    return wrong;
}

static void distances_equal_a_naive_stack(void)
{
    CU_ASSERT_EQUAL(count_wrong_distances(random_line), 0);
    CU_ASSERT_EQUAL(count_wrong_distances(scattered_line), 0);
}

static void a_cold_cache_extends_to_the_warm_one(void)
{
    struct cache_geometry geometry = {.size = 3 << 14, .ways = 3, .line_size = 64};
    struct lru_cache whole = lru_cache_create(geometry);
    struct lru_cache halves[2] = {lru_cache_create(geometry), lru_cache_create(geometry)};
    uint64_t random = 2;
    for (size_t i = 0; i < 2000; i++) {
        uint64_t line = random_line(&random) % LINES;
        lru_cache_touch(&whole, line);
        lru_cache_touch(&halves[i / 1000], line);
    }
    lru_cache_extend(&halves[1], &halves[0]);
    CU_ASSERT_EQUAL(memcmp(halves[1].lines, whole.lines, lru_cache_capacity(&whole) * 8), 0);
    lru_cache_free(&whole);
    lru_cache_free(&halves[0]);
    lru_cache_free(&halves[1]);
}

CU_TestInfo lru_tests[] = {
    TEST(distances_equal_a_naive_stack),
    TEST(a_cold_cache_extends_to_the_warm_one),
    CU_TEST_INFO_NULL,
};
