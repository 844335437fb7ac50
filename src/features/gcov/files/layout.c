/* Follows gcov's rules for line counts. doc/profiles.md states them. */
#include "features/gcov/files/layout.h"

#include <string.h>

/* gcov keeps one record for each line of a file. Functions that start on the same line, such as
 * template instances, keep their own for the lines that they span. */
struct line_records {
    const struct gcov_notes *notes;
    struct pair_map starts;   /* how many functions start on a line */
    struct pair_map attached; /* the records that some block is attached to */
};

/* gcov drops these with all other artificial functions. */
static bool is_parallel_body(const struct gcov_function *function)
{
    return function->is_artificial && strstr(function->symbol, "._omp_fn.");
}

static uint64_t *attachments(struct line_records *records, const struct gcov_function *function,
                             const struct gcov_line *line)
{
    bool is_own = is_parallel_body(function) ||
                  (pair_map_get(&records->starts, (uintptr_t)function->file, function->line) > 1 &&
                   line->file == function->file && line->number >= function->line &&
                   line->number <= function->end_line);
    uint64_t owner = is_own ? (uint64_t)(function - records->notes->functions.items) + 1 : 0;
    uint64_t *slot =
        pair_map_slot(&records->attached, (uintptr_t)line->file, owner << 32 | line->number);
    *slot += *slot == 0;
    return slot;
}

static int compare_lines(const void *left, const void *right)
{
    const struct gcov_line *a = left;
    const struct gcov_line *b = right;
    int order = a->file == b->file ? 0 : strcmp(a->file, b->file);
    order = order ? order : compare_u64(a->number, b->number);
    return order ? order : compare_u64(a->block, b->block);
}

/* One function, while its lines are laid out. */
struct line_maker {
    const struct gcov_function *function;
    struct function_layout *layout;
    uint32_t *loop_of;             /* by block */
    uint32_t *line_of;             /* by block: the latest line that it is attached to, plus 1 */
    uint32_t *first_arrival;       /* by block: a chain of the arcs that enter it */
    uint32_t *next_arrival;        /* by arc */
    const struct gcov_line *first; /* the mentions of the current line */
    const struct gcov_line *end;
};

static bool is_on_line(const struct line_maker *maker, uint32_t block)
{
    return maker->line_of[block] == maker->layout->lines.count + 1;
}

static struct term_range add_arrivals(const struct line_maker *maker, bool has_attached_blocks)
{
    struct u32_array *terms = &maker->layout->terms;
    size_t first = terms->count;
    for (const struct gcov_line *line = maker->first; line < maker->end; line++) {
        if (!has_attached_blocks || (line->is_attached && line->block == GCOV_ENTRY_BLOCK))
            ARRAY_PUSH(terms, flow_block_index(maker->function, line->block));
        for (uint32_t arc = maker->first_arrival[line->block]; line->is_attached && arc != NO_INDEX;
             arc = maker->next_arrival[arc])
            if (!is_on_line(maker, maker->function->arcs.items[arc].source))
                ARRAY_PUSH(terms, arc);
    }
    return layout_terms_since(maker->layout, first);
}

static struct term_range add_inner_arcs(const struct line_maker *maker)
{
    const struct gcov_function *function = maker->function;
    struct u32_array *terms = &maker->layout->terms;
    size_t first = terms->count;
    bool leads_back = false;
    for (const struct gcov_line *line = maker->first; line < maker->end; line++) {
        uint32_t block = line->block;
        if (!is_on_line(maker, block) || (line > maker->first && line[-1].block == block))
            continue;
        for (uint32_t arc = function->first_arc[block]; arc < function->first_arc[block + 1];
             arc++) {
            if (is_on_line(maker, function->arcs.items[arc].target)) {
                ARRAY_PUSH(terms, arc);
                leads_back |= function->arcs.items[arc].target <= block;
            }
        }
    }
    if (!leads_back)
        terms->count = first;
    return layout_terms_since(maker->layout, first);
}

static struct term_range add_branches(const struct line_maker *maker, bool is_clang)
{
    const struct gcov_function *function = maker->function;
    size_t first = maker->layout->terms.count;
    for (const struct gcov_line *line = maker->first; line < maker->end; line++) {
        uint32_t block = line->block;
        if (!(is_clang ? line->is_last : line->is_attached) || !flow_is_branch(function, block))
            continue;
        for (uint32_t arc = function->first_arc[block]; arc < function->first_arc[block + 1]; arc++)
            if (!(function->arcs.items[arc].flags & ARC_FAKE))
                ARRAY_PUSH(&maker->layout->terms, arc);
    }
    return layout_terms_since(maker->layout, first);
}

static struct term_range add_calls(const struct line_maker *maker)
{
    size_t first = maker->layout->terms.count;
    for (const struct gcov_line *line = maker->first; line < maker->end; line++)
        if (line->is_attached && flow_is_call(maker->function, line->block))
            ARRAY_PUSH(&maker->layout->terms, flow_block_index(maker->function, line->block));
    return layout_terms_since(maker->layout, first);
}

static void add_line(struct line_maker *maker, struct line_records *records)
{
    struct line_layout line = {maker->first->file, maker->first->number, .loop = NO_INDEX};
    for (const struct gcov_line *mention = maker->first; mention < maker->end; mention++) {
        if (mention->is_attached)
            maker->line_of[mention->block] = (uint32_t)maker->layout->lines.count + 1;
        /* Loops are numbered level by level, and NO_INDEX wraps to the lowest. */
        if (maker->loop_of[mention->block] + 1 > line.loop + 1)
            line.loop = maker->loop_of[mention->block];
    }
    line.arrivals = add_arrivals(maker, *attachments(records, maker->function, maker->first) > 1);
    line.inner = add_inner_arcs(maker);
    line.branches = add_branches(maker, records->notes->header.is_clang);
    line.calls = add_calls(maker);
    ARRAY_PUSH(&maker->layout->lines, line);
}

static void add_lines(struct function_layout *layout, const struct gcov_function *function,
                      struct line_records *records)
{
    struct line_maker maker = {
        .function = function,
        .layout = layout,
        .loop_of = layout_add_loops(layout, function),
        .line_of = allocate(function->blocks, sizeof(uint32_t)),
        .first_arrival = allocate(function->blocks, sizeof(uint32_t)),
        .next_arrival = allocate(function->arcs.count, sizeof(uint32_t)),
    };
    memset(maker.first_arrival, 0xff, function->blocks * sizeof(uint32_t));
    for (uint32_t arc = 0; arc < function->arcs.count; arc++) {
        maker.next_arrival[arc] = maker.first_arrival[function->arcs.items[arc].target];
        maker.first_arrival[function->arcs.items[arc].target] = arc;
    }

    size_t count = function->lines.count;
    struct gcov_line *sorted = allocate(count, sizeof *sorted);
    for (size_t i = 0; i < count; i++)
        sorted[i] = function->lines.items[i];
    array_sort(sorted, count, sizeof *sorted, compare_lines);
    for (maker.first = maker.end = sorted; maker.first < sorted + count; maker.first = maker.end) {
        while (maker.end < sorted + count && maker.end->file == maker.first->file &&
               maker.end->number == maker.first->number)
            maker.end++;
        add_line(&maker, records);
    }
    free(sorted);
    free(maker.loop_of);
    free(maker.line_of);
    free(maker.first_arrival);
    free(maker.next_arrival);
}

struct function_layout *layouts_make(const struct gcov_notes *notes)
{
    const struct gcov_function *functions = notes->functions.items;
    size_t count = notes->functions.count;
    struct function_layout *layouts = allocate(count, sizeof *layouts);
    struct line_records records = {.notes = notes};
    bool ok = true;
    for (size_t f = 0; f < count; f++) {
        layouts[f].is_reported = !functions[f].is_artificial || is_parallel_body(&functions[f]);
        ok &= flow_plan_make(&layouts[f].plan, &functions[f]);
        if (!functions[f].is_artificial)
            ++*pair_map_slot(&records.starts, (uintptr_t)functions[f].file, functions[f].line);
    }
    for (size_t f = 0; f < count; f++)
        for (size_t i = 0; layouts[f].is_reported && i < functions[f].lines.count; i++)
            if (functions[f].lines.items[i].is_attached)
                ++*attachments(&records, &functions[f], &functions[f].lines.items[i]);
    for (size_t f = 0; ok && f < count; f++)
        if (layouts[f].is_reported)
            add_lines(&layouts[f], &functions[f], &records);

    pair_map_free(&records.starts);
    pair_map_free(&records.attached);
    if (!ok)
        layouts_free(layouts, notes);
    return ok ? layouts : NULL;
}

void layouts_free(struct function_layout *layouts, const struct gcov_notes *notes)
{
    for (size_t f = 0; layouts && f < notes->functions.count; f++) {
        flow_plan_free(&layouts[f].plan);
        free(layouts[f].lines.items);
        free(layouts[f].loops.items);
        free(layouts[f].terms.items);
    }
    free(layouts);
}
