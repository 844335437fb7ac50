#include "features/cache/plans.h"

void plans_clear(struct plans *plans)
{
    plans->blocks.count = plans->fetches.count = plans->sites.count = 0;
}

/* cachegrind cuts a reference down to the shortest line. */
static struct extent extent_of(const struct cache_geometry *geometries, uint64_t address,
                               uint64_t size)
{
    for (size_t i = 0; i < CACHE_COUNT; i++)
        size = min_u64(size, geometries[i].line_size);
    return (struct extent){address, last_byte(address, size)};
}

static void plan_block(struct plans *plans, const struct code *code, const struct block *block,
                       const struct cache_geometry *geometries)
{
    const struct instruction *instructions = code->instructions.items + block->first_instruction;
    unsigned line_bits = log2_exact(geometries[CACHE_I1].line_size);
    struct block_plan plan = {.first_fetch = (uint32_t)plans->fetches.count};
    uint64_t address = block->address;
    uint64_t current_line = NO_VALUE;
    for (uint32_t i = 0; i < block->instructions; i++) {
        struct fetch fetch = {extent_of(geometries, address, instructions[i].length),
                              instructions[i].account, plan.accesses};
        bool stays = fetch.extent.first >> line_bits == current_line &&
                     fetch.extent.last >> line_bits == current_line;
        if (instructions[i].fetch == FETCH_NORMAL && !stays) {
            ARRAY_PUSH(&plans->fetches, fetch);
            plan.fetches++;
            current_line = fetch.extent.last >> line_bits;
        }
        address += instructions[i].length;
        plan.accesses += instructions[i].sites;
    }
    ARRAY_PUSH(&plans->blocks, plan);
}

static struct site_plan plan_site(const struct site *site, const struct cache_geometry *geometries)
{
    uint32_t reach = (uint32_t)extent_of(geometries, 0, site->size).last;
    return (struct site_plan){
        .offset_limit =
            site->kind < ACCESS_PREFETCH ? (uint32_t)geometries[CACHE_D1].line_size - reach : 0,
        .reach = reach,
        .account = site->account,
        .request = site->kind == ACCESS_STORE ? REQUEST_WRITE : REQUEST_READ,
    };
}

void plans_extend(struct plans *plans, const struct code *code,
                  const struct cache_geometry *geometries)
{
    for (size_t i = plans->blocks.count; i < code->blocks.count; i++)
        plan_block(plans, code, &code->blocks.items[i], geometries);
    for (size_t i = plans->sites.count; i < code->sites.count; i++)
        ARRAY_PUSH(&plans->sites, plan_site(&code->sites.items[i], geometries));
}

void plans_free(struct plans *plans)
{
    free(plans->blocks.items);
    free(plans->fetches.items);
    free(plans->sites.items);
}
