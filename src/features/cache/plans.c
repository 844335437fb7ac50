#include "features/cache/plans.h"

void plans_clear(struct plans *plans)
{
    plans->blocks.count = plans->lines.count = plans->sites.count = plans->site_misses.count = 0;
}

/* cachegrind cuts a reference down to the shortest line. */
static struct extent extent_of(const struct cache_geometry *geometries, uint64_t address,
                               uint64_t size)
{
    for (size_t i = 0; i < CACHE_COUNT; i++)
        size = geometries[i].size ? min_u64(size, geometries[i].line_size) : size;
    return (struct extent){address, last_byte(address, size)};
}

static void plan_block(struct plans *plans, const struct code *code, const struct block *block,
                       const struct cache_geometry *geometries)
{
    const struct instruction *instructions = code->instructions.items + block->first_instruction;
    unsigned line_bits = log2_exact(geometries[CACHE_I1].line_size);
    struct block_plan plan = {.first_line = (uint32_t)plans->lines.count};
    uint64_t address = block->address;
    uint64_t current = NO_VALUE;
    for (uint32_t i = 0; i < block->instructions; i++) {
        struct extent fetch = extent_of(geometries, address, instructions[i].length);
        bool adds_first = fetch.first >> line_bits != current;
        struct fetched_line line = {
            .fetch = fetch,
            .misses = {.account = instructions[i].account, .request = REQUEST_FETCH},
            .accesses_before = plan.accesses};
        address += instructions[i].length;
        plan.accesses += instructions[i].sites;
        if (instructions[i].fetch != FETCH_NORMAL)
            continue;
        if (adds_first)
            ARRAY_PUSH(&plans->lines, line);
        line.is_last = true;
        line.follows_first = adds_first;
        current = fetch.last >> line_bits;
        if (current != fetch.first >> line_bits)
            ARRAY_PUSH(&plans->lines, line);
    }
    plan.lines = (uint16_t)(plans->lines.count - plan.first_line);
    for (size_t i = 0; plan.lines > 0 && i < COUNT_OF(plan.leading); i++)
        plan.leading[i] =
            fetched_address(&plans->lines.items[plan.first_line + min_u64(i, plan.lines - 1U)]);
    ARRAY_PUSH(&plans->blocks, plan);
}

static void plan_site(struct plans *plans, const struct site *site,
                      const struct cache_geometry *geometries)
{
    uint32_t reach = (uint32_t)extent_of(geometries, 0, site->size).last;
    uint32_t limit = (uint32_t)geometries[CACHE_D1].line_size - reach;
    struct miss_counts misses = {.account = site->account,
                                 .request =
                                     site->kind == ACCESS_STORE ? REQUEST_WRITE : REQUEST_READ};
    bool is_seen =
        site->kind < ACCESS_PREFETCH && !(site->bypasses_caches && plans->lets_stores_bypass);
    ARRAY_PUSH(&plans->sites, ((struct site_plan){is_seen ? limit : 0, reach}));
    ARRAY_PUSH(&plans->site_misses, misses);
}

void plans_extend(struct plans *plans, const struct code *code,
                  const struct cache_geometry *geometries)
{
    for (size_t i = plans->blocks.count; i < code->blocks.count; i++)
        plan_block(plans, code, &code->blocks.items[i], geometries);
    for (size_t i = plans->sites.count; i < code->sites.count; i++)
        plan_site(plans, &code->sites.items[i], geometries);
}

void plans_free(struct plans *plans)
{
    free(plans->blocks.items);
    free(plans->lines.items);
    free(plans->sites.items);
    free(plans->site_misses.items);
}
