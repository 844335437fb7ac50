#include "features/gcov/listings.h"

#include "features/gcov/tables.h"

/* Several object files can have one function. Their rows are added up: the count, and the columns
 * from this one on. */
static const size_t first_amounts[LISTING_COUNT] = {
    [LIST_LINES] = COVERED_WIDTH,     [LIST_FUNCTIONS] = COVERED_WIDTH,
    [LIST_BRANCHES] = BRANCH_REACHED, [LIST_CALLS] = CALL_WIDTH,
    [LIST_INDIRECT] = INDIRECT_WIDTH, [LIST_LOOPS] = LOOP_ENTRIES,
};

enum branch_way { WAY_JUMP, WAY_FALLTHROUGH, WAY_THROW };

struct lister {
    struct publisher *publisher;
    struct table tables[LISTING_COUNT];
    uint64_t contradictions; /* functions in which a real arc came out negative */
};

static uint64_t *add_row(struct lister *lister, enum listing listing,
                         const struct gcov_function *function, const char *file, uint32_t line,
                         uint64_t count)
{
    uint64_t *row = table_add(&lister->tables[listing], NULL);
    row[COVERED_FILE] = publisher_text(lister->publisher, file);
    row[COVERED_LINE] = line;
    row[COVERED_FUNCTION] = publisher_text(lister->publisher, function->name);
    row[COVERED_COUNT] = flow_clamp(count);
    row[COVERED_SYMBOL] = publisher_text(lister->publisher, function->symbol);
    return row;
}

static void list_line(struct lister *lister, const struct solved_function *solved,
                      const struct line_layout *line)
{
    const struct gcov_function *function = solved->function;
    const uint32_t *terms = solved->layout->terms.items;
    add_row(lister, LIST_LINES, function, line->file, line->number,
            solved_line_count(solved, line));

    for (uint32_t i = 0; i < line->branches.count; i++) {
        uint32_t number = terms[line->branches.first + i];
        const struct gcov_arc *arc = &function->arcs.items[number];
        uint64_t *row = add_row(lister, LIST_BRANCHES, function, line->file, line->number,
                                solved->counts[number]);
        row[BRANCH_NUMBER] = i;
        row[BRANCH_WAY] = flow_is_call(function, arc->source) ? WAY_THROW : WAY_JUMP;
        if (arc->flags & ARC_FALLS_THROUGH)
            row[BRANCH_WAY] = WAY_FALLTHROUGH;
        row[BRANCH_REACHED] = flow_clamp(solved->counts[flow_block_index(function, arc->source)]);
    }
    for (uint32_t i = 0; i < line->calls.count; i++)
        add_row(lister, LIST_CALLS, function, line->file, line->number,
                solved->counts[terms[line->calls.first + i]])[CALL_NUMBER] = i;
}

static void list_function(void *context, const struct solved_function *solved)
{
    struct lister *lister = context;
    const struct gcov_function *function = solved->function;
    const struct function_layout *layout = solved->layout;
    add_row(lister, LIST_FUNCTIONS, function, function->file, function->line,
            solved->counts[flow_block_index(function, GCOV_ENTRY_BLOCK)]);
    for (size_t i = 0; i < layout->lines.count; i++)
        list_line(lister, solved, &layout->lines.items[i]);
    for (size_t i = 0; i < layout->loops.count; i++) {
        const struct loop_layout *loop = &layout->loops.items[i];
        uint64_t *row = add_row(lister, LIST_LOOPS, function, loop->file, loop->line,
                                layout_sum(layout, loop->iterations, solved->counts));
        row[LOOP_NUMBER] = i;
        row[LOOP_ENTRIES] = layout_sum(layout, loop->entries, solved->counts);
    }

    bool contradicts = false;
    for (size_t arc = 0; arc < function->arcs.count; arc++)
        contradicts |=
            !(function->arcs.items[arc].flags & ARC_FAKE) && solved->counts[arc] > INT64_MAX;
    lister->contradictions += contradicts;
}

/* An indirect call's values are the idents of its callees. The notes do not say where it is. */
static void list_indirect_calls(struct lister *lister, const struct covered_object *objects,
                                size_t count)
{
    struct pair_map symbols = {0}; /* by ident: a text + 1 */
    for (size_t i = 0; i < count; i++) {
        FOR_EACH (const struct gcov_function, function, &objects[i].notes.functions)
            *pair_map_slot(&symbols, function->identity.ident, 0) =
                publisher_text(lister->publisher, function->symbol) + 1;
    }
    for (size_t i = 0; i < count; i++) {
        const struct gcov_counters *merged = &objects[i].merged[MEASURED];
        FOR_ROWS (const uint64_t, value, &merged->values.table) {
            uint64_t callee = pair_map_get(&symbols, value[VALUE_VALUE], 0);
            if (value[VALUE_KIND] != COUNTER_INDIRECT_CALL || callee == 0)
                continue;
            const struct counted_function *caller = &merged->functions.items[value[VALUE_FUNCTION]];
            const uint64_t *site = merged->counters.items + caller->first[COUNTER_INDIRECT_CALL] +
                                   value[VALUE_SITE] * VALUE_SITE_WIDTH;
            /* A callee's lead over others says little about its calls. */
            if (merged->header.major < 10 && site[VALUE_SITE_LOSSES] > 0)
                continue;
            uint32_t number = gcov_notes_find(&objects[i].notes, caller->identity, NO_INDEX);
            const struct gcov_function *function = &objects[i].notes.functions.items[number];
            uint64_t times = value[VALUE_TIMES] / (merged->header.major == 10 ? FIXED_VALUES : 1);
            uint64_t *row =
                add_row(lister, LIST_INDIRECT, function, function->file, function->line, times);
            row[INDIRECT_NUMBER] = value[VALUE_SITE];
            row[INDIRECT_CALLEE] = callee - 1;
        }
    }
    pair_map_free(&symbols);
}

/* Moves the count behind the keys, or back. */
static void swap_count(struct table *table, size_t column)
{
    FOR_ROWS (uint64_t, row, table) {
        uint64_t count = row[COVERED_COUNT];
        row[COVERED_COUNT] = row[column];
        row[column] = count;
    }
}

static void publish_listing(struct lister *lister, enum listing listing)
{
    struct table *table = &lister->tables[listing];
    size_t keys = first_amounts[listing] - 1;
    swap_count(table, keys);
    table_sum_by_key(table, keys);
    swap_count(table, keys);

    /* By file, line and symbol, then by the numbers after them. */
    struct table sorted = table_create("", "", "file line symbol number row");
    for (size_t i = 0; i < table->rows; i++) {
        const uint64_t *row = table_row(table, i);
        table_add(&sorted, (uint64_t[]){row[COVERED_FILE], row[COVERED_LINE], row[COVERED_SYMBOL],
                                        table->width > COVERED_WIDTH ? row[COVERED_WIDTH] : 0, i});
    }
    table_sort(&sorted, order_by_keys(sorted.width));
    struct table published = table_create(table->name, "", table->declaration);
    for (size_t i = 0; i < sorted.rows; i++)
        table_add(&published, table_row(table, table_row(&sorted, i)[sorted.width - 1]));
    publish_from_root(lister->publisher, &published);
    table_free(&sorted);
    table_free(table);
}

static void publish_files(struct covered_object *objects, size_t count, enum merging written,
                          struct publisher *publisher)
{
    struct table files = table_from(&gcov_tables[GCDA_FILES]);
    struct pair_map programs = {0};
    ARRAY(struct arc_histogram) histograms = {0};
    for (size_t i = 0; i < count; i++) {
        const struct gcov_counters *merged = &objects[i].merged[written];
        uint32_t program = pair_map_number(&programs, merged->program, 0);
        if (program == histograms.count)
            ARRAY_PUSH(&histograms, (struct arc_histogram){0});
        arc_histogram_add(&histograms.items[program], merged);
    }

    struct buffer bytes = {0};
    for (size_t i = 0; i < count; i++) {
        if (!objects[i].data_name)
            continue;
        size_t start = bytes.count;
        struct gcov_counters *merged = &objects[i].merged[written];
        gcov_counters_write(
            merged, &histograms.items[pair_map_number(&programs, merged->program, 0)], &bytes);
        table_add(&files, (uint64_t[]){publisher_text(publisher, objects[i].data_name),
                                       bytes.count - start});
        while (bytes.count % sizeof(uint64_t) != 0)
            ARRAY_PUSH(&bytes, 0);
    }
    free(histograms.items);
    pair_map_free(&programs);

    struct table words = table_from(&gcov_tables[GCDA_WORDS]);
    words.cells.items = (void *)bytes.items;
    words.rows = bytes.count / sizeof(uint64_t);
    publish_from_root(publisher, &files);
    publish_from_root(publisher, &words);
}

void coverage_publish_tables(struct covered_object *objects, size_t count, enum merging written,
                             struct publisher *publisher)
{
    struct lister lister = {.publisher = publisher};
    for (size_t i = 0; i < LISTING_COUNT; i++)
        lister.tables[i] = table_from(&gcov_tables[i]);
    for (size_t i = 0; i < count; i++) {
        table_sum_by_key(&objects[i].merged[MEASURED].values.table, VALUE_TIMES);
        covered_object_solve(&objects[i], &objects[i].merged[MEASURED], true, list_function,
                             &lister);
    }
    list_indirect_calls(&lister, objects, count);
    for (enum listing listing = 0; listing < LISTING_COUNT; listing++)
        publish_listing(&lister, listing);
    publish_files(objects, count, written, publisher);

    if (lister.contradictions > 0)
        publish_note(publisher,
                     "The counters of %s functions contradict each other, so their counts are "
                     "inexact. Threads "
                     "lose updates unless the program is built with -fprofile-update=atomic.",
                     format_count(lister.contradictions).text);
}
