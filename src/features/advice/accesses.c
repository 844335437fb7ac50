#include "features/advice/accesses.h"

#include <math.h>

enum {
    ROW_LOOP,
    ROW_LINE,
    ROW_VARIABLE,
    ROW_OBJECT,
    ROW_LOADS,
    ROW_STORES,
    ROW_MISSES,
    ROW_LINE_USE = ROW_MISSES + 3,
    ROW_SIZE,
    ROW_LEVELS,
};

enum { SHOWN_LEVELS = 2 };

/* The costliest access stands for those that its line makes to the object. */
static void add_row(const struct evidence *evidence, const struct loop_evidence *loop,
                    const struct use *use, const struct access *first, struct table *table)
{
    const struct result *result = evidence->result;
    struct counts counts = {0};
    FOR_EACH (const struct access, access, &use->accesses) {
        if (access->line == first->line && access < first)
            return;
        counts_add(&counts, &access->counts, access->line == first->line);
    }
    /* What runs far less often than the loop is set-up, and would only crowd the source. */
    if ((counts.of[LOADS] + counts.of[STORES]) * 100 < loop->executions || !first->walk.is_known)
        return;
    uint64_t *row = table_add(table, NULL);
    row[ROW_LOOP] = result->positions[loop->scope];
    row[ROW_LINE] = result->positions[first->line];
    row[ROW_VARIABLE] = profile_take_text(result->profile, text_copy(use->name));
    row[ROW_OBJECT] =
        profile_take_text(result->profile, text_copy(use_object(evidence, use)->name));
    row[ROW_LOADS] = (uint64_t)counts.of[LOADS];
    row[ROW_STORES] = (uint64_t)counts.of[STORES];
    for (enum count_name level = D1_MISSES; level <= LL_MISSES; level++)
        row[ROW_MISSES + level - D1_MISSES] = (uint64_t)counts.of[level];
    row[ROW_LINE_USE] = cell_from_real(counts_line_use(&counts, evidence->line_size));
    row[ROW_SIZE] = (uint64_t)first->walk.size;
    for (size_t i = 0; i < SHOWN_LEVELS; i++) {
        const struct walk_level *level = &first->walk.levels[i];
        row[ROW_LEVELS + 2 * i] = i < first->walk.depth ? (uint64_t)level->stride : NO_VALUE;
        row[ROW_LEVELS + 2 * i + 1] =
            i < first->walk.depth ? (uint64_t)round(level->trip) : NO_VALUE;
    }
}

struct table accesses_tabulate(const struct evidence *evidence)
{
    struct table table = table_from(&advice_tables[ADVICE_ACCESSES]);
    FOR_EACH (const struct loop_evidence, loop, &evidence->loops)
        FOR_EACH (const struct use, use, &loop->uses)
            FOR_EACH (const struct access, access, &use->accesses)
                add_row(evidence, loop, use, access, &table);
    table_sort(&table, order_by_largest(ROW_MISSES, ROW_OBJECT));
    return table;
}
