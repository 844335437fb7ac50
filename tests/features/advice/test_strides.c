#include "suites.h"

#include "features/advice/strides.h"
#include "features/advice/walk.h"

#include <math.h>

static struct walk walk_of(const struct strides *strides)
{
    uint64_t row[WALK_WIDTH] = {0};
    strides_write(strides, row);
    return walk_from_row(row);
}

/* The rows come in runs of any length, as the ends of chunks cut them. */
static struct walk walk_nest(const uint64_t *steps, const uint64_t *trips, uint64_t seed)
{
    struct strides strides = {0};
    for (uint64_t row = 0; row < trips[1] * trips[2]; row++) {
        uint64_t start = row % trips[1] * steps[1] + row / trips[1] * steps[2];
        for (uint64_t done = 0, count; done < trips[0]; done += count) {
            seed = hash_pair(seed, done);
            count = 1 + seed % (trips[0] - done);
            strides_add(&strides, start + done * steps[0], steps[0], count);
        }
    }
    return walk_of(&strides);
}

static void a_nest_gives_its_strides_and_trips(void)
{
    for (uint64_t seed = 0; seed < 200; seed++) {
        const uint64_t steps[] = {4096 + 8 * (hash_pair(seed, 0) % 100),
                                  seed % 2 ? 8 : -UINT64_C(8), seed % 3 << 24};
        const uint64_t trips[] = {20 + hash_pair(seed, 1) % 50, 20 + hash_pair(seed, 2) % 50, 30};
        struct walk walk = walk_nest(steps, trips, seed);
        CU_ASSERT_FATAL(walk.depth >= 3);
        for (size_t i = 0; i < 3; i++)
            CU_ASSERT_EQUAL(walk.levels[i].stride, fabs((double)(int64_t)steps[i]));
        for (size_t i = 0; i < 2; i++)
            CU_ASSERT_DOUBLE_EQUAL(walk.levels[i].trip / (double)trips[i], 1, 0.15);
        CU_ASSERT_EQUAL(walk_stride_at(&walk, (double)trips[0]), 8);
    }
}

static void random_addresses_have_no_stride(void)
{
    struct strides strides = {0};
    for (uint64_t i = 0; i < 1000; i++)
        strides_add(&strides, hash_pair(i, 0) % 4096 * 8, 0, 1);
    CU_ASSERT_EQUAL(walk_of(&strides).depth, 0);
}

CU_TestInfo strides_tests[] = {
    TEST(a_nest_gives_its_strides_and_trips),
    TEST(random_addresses_have_no_stride),
    CU_TEST_INFO_NULL,
};
