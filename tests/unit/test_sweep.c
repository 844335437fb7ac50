/* The arithmetic of runs and loops, against taking each access by itself. */
#include "suites.h"

#include "decode/steady.h"
#include "decode/sweep.h"

static uint64_t random_sign(uint64_t number, uint64_t *random)
{
    return test_random(random) % 2 ? number : 0 - number;
}

/* Many start near an end of the address space. */
static struct run random_run(uint64_t *random)
{
    static const uint64_t rare_strides[] = {
        0, 8, 64, 4096, UINT32_MAX, UINT64_C(1) << 32, INT64_MAX, UINT64_C(1) << 63};
    uint64_t draw = test_random(random);
    uint64_t stride = draw % 4 ? draw / 4 % 100 : rare_strides[draw / 4 % COUNT_OF(rare_strides)];
    struct run run = {.stride = random_sign(stride, random)};
    run.start = random_sign(test_random(random) >> (draw / 1024 % 2 ? 52 : 0), random);
    run.count = (uint32_t)(1 + test_random(random) % 60);
    return run;
}

/* Whether the run moves in steps of 32 bits, and keeps below the last byte of memory. */
static bool is_sweep(struct run run, uint32_t size)
{
    uint64_t length = stride_length(run.stride);
    bool is_plain = size > 0 && length > 0 && length <= UINT32_MAX;
    for (uint64_t i = 0, address = run.start; i < run.count; i++, address += run.stride) {
        uint64_t next = address + run.stride;
        bool wraps = length == run.stride ? next < address : next > address;
        is_plain &= address + size > address && (!wraps || i + 1 == run.count);
    }
    return is_plain;
}

static bool counts_agree(struct run run, uint32_t size, const struct sweep *sweep, uint64_t low,
                         uint64_t high)
{
    uint64_t first = UINT64_MAX;
    uint64_t last = 0;
    uint64_t below = 0;
    uint64_t touching = 0;
    for (uint64_t i = 0, address = run.start; i < run.count; i++, address += run.stride) {
        uint64_t end = address + size - 1;
        first = min_u64(first, address);
        last = max_u64(last, end);
        below += end < low;
        touching += end >= low && address <= high;
    }
    return sweep->first == first && sweep_last_byte(sweep) == last &&
           sweep_count_below(sweep, low) == below &&
           (high < first || sweep_count_touching(sweep, low, high) == touching);
}

static void sweeps_count_what_their_accesses_touch(void)
{
    uint64_t random = 1;
    size_t sweeps = 0;
    size_t wrong = 0;
    for (size_t round = 0; round < 100000; round++) {
        struct run run = random_run(&random);
        uint32_t size = (uint32_t)(test_random(&random) % (round % 2 ? 9 : 200));
        struct sweep sweep;
        bool is_taken = sweep_of(&run, size, &sweep);
        wrong += is_taken != is_sweep(run, size);
        if (!is_taken)
            continue;
        sweeps++;
        uint64_t low = run.start + run.stride * (test_random(&random) % (run.count + 2));
        low += random_sign(test_random(&random) % (size + 2), &random);
        uint64_t high = saturating_add(low, test_random(&random) % 130);
        wrong += !counts_agree(run, size, &sweep, low, high);
    }
    CU_ASSERT_EQUAL(wrong, 0);
    CU_ASSERT(sweeps > 50000);
}

/* How many iterations after this one stay in its line, up to `most`. */
static uint64_t count_staying(struct run run, uint64_t iteration, uint64_t line_size, uint64_t most)
{
    uint64_t address = run.start + iteration * run.stride;
    uint64_t count = 0;
    while (count < most && ((address + (count + 1) * run.stride) ^ address) < line_size)
        count++;
    return count;
}

static void steady_iterations_stay_in_their_lines(void)
{
    enum { SITES = 2, MOST = 3 * STEADY_PERIOD };
    uint64_t random = 2;
    size_t wrong = 0;
    size_t steady = 0;
    for (uint64_t line_size = 1; line_size <= 1024; line_size *= 2) {
        struct steady_finder *finder = allocate(1, sizeof *finder);
        finder->line_size = line_size;
        for (size_t round = 0; round < 20000; round++) {
            uint64_t iteration = test_random(&random) % 1000;
            uint64_t crossings = 0;
            uint64_t expected = MOST;
            for (size_t site = 0; site <= round % SITES; site++) {
                struct run run = random_run(&random);
                crossings |= steady_crossings(finder, run.start, run.stride);
                expected = count_staying(run, iteration, line_size, expected);
            }
            /* In longer lines, it may find fewer than there are. */
            uint64_t found = min_u64(steady_after(crossings, iteration), MOST);
            wrong += line_size <= STEADY_PERIOD ? found != expected : found > expected;
            steady += found > 0;
        }
        free(finder);
    }
    CU_ASSERT_EQUAL(wrong, 0);
    CU_ASSERT(steady > 10000);
}

CU_TestInfo sweep_tests[] = {
    TEST(sweeps_count_what_their_accesses_touch),
    TEST(steady_iterations_stay_in_their_lines),
    CU_TEST_INFO_NULL,
};
