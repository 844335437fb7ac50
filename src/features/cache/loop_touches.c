#include "features/cache/loop_touches.h"

#include "decode/sweep.h"

/* A site that stands still is touched once in each period, which keeps its line in the cache. */
enum { SHORTEST_PERIOD = 8, FEWEST_PERIODS = 2 };

/* After this many iterations, each site is at the same place in a line again. */
static uint64_t period_of(const struct loop *loop, uint64_t line_size)
{
    uint64_t strides = line_size;
    for (uint32_t i = 0; i < loop->sites; i++)
        strides |= loop->strides[i];
    return max_u64(line_size >> __builtin_ctzll(strides), SHORTEST_PERIOD);
}

static bool passes_an_end(const struct loop *loop, const uint64_t *starts,
                          const struct site_plan *plans)
{
    bool passes = false;
    for (uint32_t i = 0; i < loop->sites; i++) {
        struct run run = {starts[i], loop->strides[i], loop->iterations, 0};
        struct sweep sweep;
        passes |= run.stride == 0 ? starts[i] + plans[i].reach < starts[i]
                                  : !sweep_of(&run, plans[i].reach + 1U, &sweep);
    }
    return passes;
}

/* Whether no set can get more lines within a period than it has ways. Sites that move side by side
 * cover one range of addresses, which has only one line in each set for each way's worth of bytes.
 */
static bool fits_in_sets(const struct lru_cache *cache, const struct loop *loop,
                         const uint64_t *starts, uint64_t period)
{
    unsigned way_bits = cache->line_bits + bit_width(cache->set_mask);
    uint64_t nearby = (UINT64_C(1) << way_bits) / 4;
    uint32_t leaders[MAX_BLOCK_REFERENCES];
    size_t leader_count = 0;
    uint64_t lines = 0;
    for (uint32_t i = 0; i < loop->sites && lines <= cache->ways; i++) {
        bool is_covered = false;
        for (size_t j = 0; j < leader_count; j++)
            is_covered |= loop->strides[leaders[j]] == loop->strides[i] &&
                          starts[i] - starts[leaders[j]] + nearby <= 2 * nearby;
        if (is_covered)
            continue;
        leaders[leader_count++] = i;
        uint64_t range = 2 * nearby + period * stride_length(loop->strides[i]) +
                         (UINT64_C(2) << cache->line_bits);
        lines += (range >> way_bits) + 1;
    }
    return lines <= cache->ways;
}

HOT_LOOP bool loop_touches_list(struct loop_touches *touches, const struct lru_cache *cache,
                                const struct batch *batch, const struct loop *loop,
                                const struct site_plan *plans)
{
    const uint64_t *starts = batch->addresses + loop->first;
    unsigned line_bits = cache->line_bits;
    uint64_t period = period_of(loop, UINT64_C(1) << line_bits);
    if (period * loop->sites >= TOUCH_GROUP || FEWEST_PERIODS * period > loop->iterations ||
        passes_an_end(loop, starts, plans))
        return false;

    bool keeps_all = !fits_in_sets(cache, loop, starts, period);
    uint32_t first_site = batch->sites[loop->first];
    uint32_t access = loop->first + loop->sites;
    struct loop_touch *out = touches->items;
    for (uint64_t iteration = 1; iteration <= period; iteration++) {
        for (uint32_t i = 0; i < loop->sites; i++, access++) {
            uint64_t stride = loop->strides[i];
            uint64_t first = starts[i] + iteration * stride;
            uint64_t last = first + plans[i].reach;
            uint64_t moves =
                ((first - stride) ^ (first + stride)) | ((last - stride) ^ (last + stride));
            bool is_kept =
                (keeps_all | (moves >> line_bits != 0) | ((stride == 0) & (iteration == period))) &
                (plans[i].offset_limit > 0);
            *out = (struct loop_touch){first, period * stride, {access, first_site + i}};
            out += is_kept;
            if (UNLIKELY((first ^ last) >> line_bits != 0) && is_kept) {
                out[-1].origin.access |= FIRST_LINE;
                *out++ = (struct loop_touch){
                    last, period * stride, {access | SECOND_LINE, first_site + i}};
            }
        }
    }
    touches->period = (uint32_t)period;
    touches->count = (size_t)(out - touches->items);
    return true;
}
