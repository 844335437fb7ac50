#include "structure/module_structure.h"

struct module_structure module_structure_create(const char *path, const char *build_id)
{
    struct module_structure structure = {.tree = scope_tree_create(SCOPE_MODULE, path)};
    structure.build_id = string_pool_add(&structure.tree.texts, build_id);
    return structure;
}

void module_structure_free(struct module_structure *structure)
{
    scope_tree_free(&structure->tree);
    free(structure->ranges.items);
}

void module_structures_free(struct module_structures *structures)
{
    FOR_EACH (struct module_structure, structure, structures)
        module_structure_free(structure);
    free(structures->items);
}

void module_structure_cover(struct module_structure *structure, struct address_range range,
                            uint32_t line_scope)
{
    struct covered_range *last = structure->ranges.count ? ARRAY_LAST(&structure->ranges) : NULL;
    struct covered_range added = {range, line_scope, (uint32_t)structure->ranges.count};
    if (last && last->scope == line_scope && last->range.end == range.start)
        last->range.end = range.end;
    else if (range.start < range.end)
        ARRAY_PUSH(&structure->ranges, added);
}

/* The ranges that have begun, as a heap with the winner on top. */
struct contenders {
    const uint32_t *depths; /* by scope */
    ARRAY(struct covered_range) heap;
};

static bool beats(const struct contenders *contenders, const struct covered_range *a,
                  const struct covered_range *b)
{
    uint32_t a_depth = contenders->depths[a->scope];
    uint32_t b_depth = contenders->depths[b->scope];
    return a_depth != b_depth ? a_depth > b_depth : a->order < b->order;
}

static void push_contender(struct contenders *contenders, struct covered_range added)
{
    ARRAY_PUSH(&contenders->heap, added);
    struct covered_range *heap = contenders->heap.items;
    size_t at = contenders->heap.count - 1;
    for (; at > 0 && beats(contenders, &added, &heap[(at - 1) / 2]); at = (at - 1) / 2)
        heap[at] = heap[(at - 1) / 2];
    heap[at] = added;
}

static void pop_contender(struct contenders *contenders)
{
    struct covered_range *heap = contenders->heap.items;
    size_t count = --contenders->heap.count;
    size_t at = 0;
    for (size_t child; (child = 2 * at + 1) < count; at = child) {
        if (child + 1 < count && beats(contenders, &heap[child + 1], &heap[child]))
            child++;
        if (!beats(contenders, &heap[child], &heap[count]))
            break;
        heap[at] = heap[child];
    }
    heap[at] = heap[count];
}

void module_structure_finish(struct module_structure *structure)
{
    const struct scope_tree *tree = &structure->tree;
    scope_tree_close_lines(&structure->tree);
    uint32_t *depths = allocate(tree->scopes.count, sizeof *depths);
    for (size_t i = 1; i < tree->scopes.count; i++)
        depths[i] = depths[tree->scopes.items[i].parent] + 1;

    ARRAY_SORT(&structure->ranges, compare_leading_u64);
    struct covered_range *given = structure->ranges.items;
    size_t count = structure->ranges.count;
    structure->ranges.items = NULL;
    structure->ranges.count = structure->ranges.capacity = 0;

    struct contenders contenders = {.depths = depths};
    uint64_t at = 0;
    for (size_t next = 0; next < count || contenders.heap.count > 0;) {
        if (contenders.heap.count == 0)
            at = given[next].range.start;
        while (next < count && given[next].range.start <= at)
            push_contender(&contenders, given[next++]);
        struct covered_range winner = contenders.heap.items[0];
        uint64_t end = min_u64(winner.range.end, next < count ? given[next].range.start : NO_VALUE);
        module_structure_cover(structure, (struct address_range){at, end}, winner.scope);
        at = end;
        while (contenders.heap.count > 0 && contenders.heap.items[0].range.end <= at)
            pop_contender(&contenders);
    }
    free(contenders.heap.items);
    free(given);
    free(depths);
}

uint32_t module_structure_find(const struct module_structure *structure, uint64_t address,
                               size_t *cursor)
{
    const struct covered_range *ranges = structure->ranges.items;
    while (*cursor < structure->ranges.count && ranges[*cursor].range.end <= address)
        ++*cursor;
    return *cursor < structure->ranges.count && ranges[*cursor].range.start <= address
               ? ranges[*cursor].scope
               : NO_INDEX;
}
