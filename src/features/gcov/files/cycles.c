/* Counts the rounds of loops that lie within one line, as gcov does: it takes cycles in the order
 * of a depth-first search, and subtracts each one's smallest count along it. */
#include "features/gcov/files/layout.h"

struct inner_arc {
    uint64_t source;
    uint32_t target;
    uint32_t visit; /* on a block's first arc: the latest search that reached the block */
    uint64_t residue;
};

struct cycle_search {
    ARRAY(struct inner_arc) arcs; /* by source */
    struct u32_array path;
    uint32_t visit;
};

/* The block's first arc, or NO_INDEX if it has none or this search has been there. */
static uint32_t enter(struct cycle_search *search, uint32_t block)
{
    size_t first = block > 0 ? ARRAY_COUNT_AT_OR_BELOW(&search->arcs, block - 1) : 0;
    if (first >= search->arcs.count)
        return NO_INDEX;
    struct inner_arc *arc = search->arcs.items + first;
    if (arc->source != block || arc->visit == search->visit)
        return NO_INDEX;
    arc->visit = search->visit;
    return (uint32_t)first;
}

static void try_next_arc(struct cycle_search *search)
{
    const struct inner_arc *arcs = search->arcs.items;
    for (; search->path.count > 0; search->path.count--) {
        uint32_t next = ++*ARRAY_LAST(&search->path);
        if (next < search->arcs.count && arcs[next].source == arcs[next - 1].source)
            return;
    }
}

/* Leaves in `path` the first cycle through `start` and higher blocks whose arcs all have a residue.
 */
static bool find_cycle(struct cycle_search *search, uint32_t start)
{
    search->visit++;
    search->path.count = 0;
    uint32_t first = enter(search, start);
    if (first != NO_INDEX)
        ARRAY_PUSH(&search->path, first);

    while (search->path.count > 0) {
        const struct inner_arc *arc = &search->arcs.items[*ARRAY_LAST(&search->path)];
        if (arc->residue > 0 && arc->target == start)
            return true;
        uint32_t next =
            arc->residue > 0 && arc->target > start ? enter(search, arc->target) : NO_INDEX;
        if (next == NO_INDEX)
            try_next_arc(search);
        else
            ARRAY_PUSH(&search->path, next);
    }
    return false;
}

static uint64_t drain_path(struct cycle_search *search)
{
    uint64_t least = UINT64_MAX;
    for (size_t i = 0; i < search->path.count; i++)
        least = min_u64(least, search->arcs.items[search->path.items[i]].residue);
    for (size_t i = 0; i < search->path.count; i++)
        search->arcs.items[search->path.items[i]].residue -= least;
    return least;
}

uint64_t layout_count_cycles(const struct function_layout *layout, const struct line_layout *line,
                             const struct gcov_function *function, const uint64_t *counts)
{
    struct cycle_search search = {0};
    struct u64_array starts = {0};
    for (uint32_t i = 0; i < line->inner.count; i++) {
        uint32_t number = layout->terms.items[line->inner.first + i];
        const struct gcov_arc *arc = &function->arcs.items[number];
        if (flow_clamp(counts[number]) == 0)
            continue;
        ARRAY_PUSH(&search.arcs, ((struct inner_arc){arc->source, arc->target, 0, counts[number]}));
        if (arc->target <= arc->source)
            ARRAY_PUSH(&starts, arc->target);
    }
    u64_array_make_set(&starts);

    uint64_t total = 0;
    for (size_t i = 0; i < starts.count; i++)
        while (find_cycle(&search, (uint32_t)starts.items[i]))
            total += drain_path(&search);
    free(starts.items);
    free(search.arcs.items);
    free(search.path.items);
    return total;
}
