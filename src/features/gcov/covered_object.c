#include "features/gcov/covered_object.h"

static void open_accounts(struct covered_object *object, const struct gcov_function *function,
                          const struct function_layout *layout, struct ledger *ledger)
{
    struct place own = {.kind = PLACE_FUNCTION,
                        .name = function->name,
                        .file = function->file,
                        .line = function->line,
                        .end_line = function->end_line};
    /* The function's key, then its loops', so that a loop of NO_INDEX wraps to the function. */
    struct u64_array keys = {0};
    ARRAY_PUSH(&keys, places_add(&ledger->places, own));
    for (uint32_t i = 0; i < layout->loops.count; i++) {
        const struct loop_layout *loop = &layout->loops.items[i];
        struct place place = {.parent = keys.items[loop->parent + 1],
                              .kind = PLACE_LOOP,
                              .file = loop->file,
                              .line = loop->line,
                              .ordinal = i};
        ARRAY_PUSH(&keys, places_add(&ledger->places, place));
    }
    FOR_EACH (const struct line_layout, line, &layout->lines) {
        struct place place = {.parent = keys.items[line->loop + 1],
                              .kind = PLACE_LINE,
                              .file = line->file,
                              .line = line->number};
        ARRAY_PUSH(&keys, places_add(&ledger->places, place));
    }
    for (size_t i = 0; i < keys.count; i++)
        ARRAY_PUSH(&object->accounts, ledger_place_account(ledger, keys.items[i]));
    free(keys.items);
}

bool covered_object_open(struct covered_object *object, struct gcov_notes notes,
                         struct ledger *ledger)
{
    *object = (struct covered_object){
        .notes = notes,
        .layouts = layouts_make(&notes),
        .first_account = allocate(notes.functions.count, sizeof(uint32_t)),
        .merged = {gcov_counters_create(), gcov_counters_create()},
    };
    for (size_t f = 0; object->layouts && f < notes.functions.count; f++) {
        object->first_account[f] = (uint32_t)object->accounts.count;
        if (object->layouts[f].is_reported)
            open_accounts(object, &notes.functions.items[f], &object->layouts[f], ledger);
        linear_totals_add(&object->totals, &object->layouts[f], &notes.functions.items[f]);
    }
    return object->layouts != NULL;
}

void covered_object_free(struct covered_object *object)
{
    linear_totals_free(&object->totals);
    layouts_free(object->layouts, &object->notes);
    gcov_notes_free(&object->notes);
    free(object->accounts.items);
    free(object->first_account);
    free(object->data_name);
    for (size_t i = 0; i < MERGING_COUNT; i++)
        gcov_counters_free(&object->merged[i]);
}

/* By function of the notes: its arc counters, or NULL if all are zero. The caller frees. */
static const uint64_t **find_counters(const struct gcov_notes *notes,
                                      const struct gcov_counters *counters)
{
    const uint64_t **found = allocate(notes->functions.count, sizeof *found);
    FOR_EACH (const struct counted_function, function, &counters->functions) {
        uint64_t any = 0;
        for (uint32_t c = 0; c < function->count[COUNTER_ARCS]; c++)
            any |= counters->counters.items[function->first[COUNTER_ARCS] + c];
        if (any)
            found[gcov_notes_find(notes, function->identity,
                                  (size_t)(function - counters->functions.items))] =
                counters->counters.items + function->first[COUNTER_ARCS];
    }
    return found;
}

void covered_object_solve(const struct covered_object *object, const struct gcov_counters *counters,
                          bool all, function_visitor *visit, void *context)
{
    const uint64_t **arcs = find_counters(&object->notes, counters);
    struct u64_array counts = {0};
    for (size_t f = 0; f < object->notes.functions.count; f++) {
        const struct gcov_function *function = &object->notes.functions.items[f];
        if (!object->layouts[f].is_reported || (!arcs[f] && !all))
            continue;
        flow_solve(&object->layouts[f].plan, function, arcs[f], &counts);
        visit(context,
              &(struct solved_function){object, function, &object->layouts[f], counts.items});
    }
    free(counts.items);
    free(arcs);
}

uint64_t solved_line_count(const struct solved_function *solved, const struct line_layout *line)
{
    uint64_t count = layout_sum(solved->layout, line->arrivals, solved->counts);
    if (line->inner.count > 0 && count > 0)
        count += layout_count_cycles(solved->layout, line, solved->function, solved->counts);
    return count;
}

static inline void charge(const struct charger *charger, uint32_t account,
                          enum coverage_metric metric, uint64_t count)
{
    if (count == 0)
        return;
    if (charger->factor.numerator != charger->factor.denominator)
        count = ratio_apply(charger->factor, count);
    if (charger->is_total)
        ledger_add_own_total(charger->ledger, account, charger->first_metric + metric, count);
    else
        ledger_charge_thread(charger->ledger, account, charger->first_metric + metric, count);
}

void charge_function(void *context, const struct solved_function *solved)
{
    const struct charger *charger = context;
    const struct covered_object *object = solved->object;
    const struct function_layout *layout = solved->layout;
    const uint64_t *counts = solved->counts;
    const uint32_t *account =
        object->accounts.items + object->first_account[layout - object->layouts];

    charge(charger, *account++, COVERAGE_ENTRIES,
           flow_clamp(counts[flow_block_index(solved->function, GCOV_ENTRY_BLOCK)]));
    for (size_t i = 0; i < layout->loops.count; i++, account++) {
        const struct loop_layout *loop = &layout->loops.items[i];
        charge(charger, *account, COVERAGE_LOOP_ENTRIES, layout_sum(layout, loop->entries, counts));
        charge(charger, *account, COVERAGE_ITERATIONS,
               layout_sum(layout, loop->iterations, counts));
    }
    for (size_t i = 0; i < layout->lines.count; i++, account++) {
        const struct line_layout *line = &layout->lines.items[i];
        charge(charger, *account, COVERAGE_EXECUTIONS, solved_line_count(solved, line));
        charge(charger, *account, COVERAGE_CALLS, layout_sum(layout, line->calls, counts));
        charge(charger, *account, COVERAGE_BRANCHES, layout_sum(layout, line->branches, counts));
    }
}

void covered_object_charge_set(const struct covered_object *object,
                               const struct gcov_counters *counters, struct charger *charger)
{
    /* A factor is rounded line by line. */
    if (charger->ledger->keeps_threads ||
        charger->factor.numerator != charger->factor.denominator) {
        covered_object_solve(object, counters, false, charge_function, charger);
        return;
    }
    const uint64_t **arcs = find_counters(&object->notes, counters);
    struct u64_array counts = {0};
    uint64_t sums[COVERAGE_METRIC_COUNT] = {0};
    for (size_t f = 0; f < object->notes.functions.count; f++) {
        if (!arcs[f] || linear_totals_sum(&object->totals, f, arcs[f], &counts, sums) ||
            !object->layouts[f].is_reported)
            continue;
        const struct gcov_function *function = &object->notes.functions.items[f];
        flow_solve(&object->layouts[f].plan, function, arcs[f], &counts);
        charge_function(charger, &(struct solved_function){object, function, &object->layouts[f],
                                                           counts.items});
    }
    /* Only the thread's totals are kept, so any account will do. */
    for (enum coverage_metric metric = 0;
         object->accounts.count > 0 && metric < COVERAGE_METRIC_COUNT; metric++)
        charge(charger, object->accounts.items[0], metric, sums[metric]);
    free(counts.items);
    free(arcs);
}
