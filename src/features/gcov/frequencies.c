/* Hot call sites and loops of a gcov profile, and the frequencies that a compiler would estimate
 * after inlining and unrolling them. */
#include "features/gcov/callees.h"
#include "features/gcov/hooks.h"
#include "features/gcov/settings.h"
#include "features/gcov/tables.h"

enum { HOT_CALLEE = COVERED_COUNT + 1, HOT_CALLEE_ENTRIES, HOT_SHARE, HOT_WIDTH };

struct hot_calls {
    struct result *result;
    uint64_t threshold;
    struct callee_finder finder;
    struct table calls; /* the columns of a call site, and then a row of "functions" */
};

static void add_call(struct hot_calls *hot, const uint64_t *call, uint64_t line, uint32_t callee)
{
    if (call[COVERED_COUNT] >= hot->threshold)
        table_add(&hot->calls, (uint64_t[]){call[COVERED_FILE], line, call[COVERED_FUNCTION],
                                            call[COVERED_COUNT], callee});
}

/* Names cannot be told apart among a line's calls, unless all ran equally often. */
static void add_line(struct hot_calls *hot, const struct table *calls, size_t first, size_t end)
{
    const uint64_t *call = table_row(calls, first);
    bool are_alike = call[COVERED_COUNT] >= hot->threshold;
    for (size_t i = first; i < end; i++)
        are_alike &= table_row(calls, i)[COVERED_COUNT] == call[COVERED_COUNT];
    struct u32_array callees =
        are_alike ? callees_on_line(&hot->finder, call) : (struct u32_array){0};
    for (size_t i = first; i < end; i++) {
        bool is_known = callees.count <= end - first && i - first < callees.count;
        add_call(hot, table_row(calls, i), call[COVERED_LINE],
                 is_known ? callees.items[i - first] : NO_INDEX);
    }
    free(callees.items);
}

static void find_hot_calls(struct hot_calls *hot)
{
    struct table calls = profile_load(hot->result->profile, "call_sites", NO_VALUE);
    for (size_t first = 0, end = 1; first < calls.rows; first = end++) {
        while (end < calls.rows && table_row(&calls, end)[CALL_NUMBER] > 0)
            end++;
        add_line(hot, &calls, first, end);
    }
    table_free(&calls);

    calls = profile_load(hot->result->profile, "indirect_sites", NO_VALUE);
    for (size_t i = 0; i < calls.rows; i++)
        add_call(hot, table_row(&calls, i), NO_VALUE,
                 callee_with_symbol(&hot->finder, table_row(&calls, i)[INDIRECT_CALLEE]));
    table_free(&calls);
    table_sort(&hot->calls, order_by_largest(COVERED_COUNT, COVERED_COUNT));
}

/* The callee's lines, from a table that is sorted by symbol: symbol, file, line, count. */
static void add_inlined_lines(struct table *inlining, const uint64_t *call, const uint64_t *callee,
                              const struct table *lines)
{
    enum { SYMBOL, FILE, LINE, COUNT };
    struct ratio share = {min_u64(call[COVERED_COUNT], callee[COVERED_COUNT]),
                          callee[COVERED_COUNT]};
    size_t end = count_at_or_below(lines->cells.items, lines->rows, lines->width * sizeof(uint64_t),
                                   callee[COVERED_SYMBOL]);
    size_t first = end;
    while (first > 0 && table_row(lines, first - 1)[SYMBOL] == callee[COVERED_SYMBOL])
        first--;
    for (size_t i = first; i < end && share.denominator > 0; i++) {
        const uint64_t *line = table_row(lines, i);
        uint64_t inlined = ratio_apply(share, line[COUNT]);
        if (line[FILE] == callee[COVERED_FILE])
            table_add(inlining,
                      (uint64_t[]){call[COVERED_FILE], call[COVERED_LINE], call[COVERED_FUNCTION],
                                   call[COVERED_COUNT], callee[COVERED_FUNCTION], line[LINE],
                                   line[COUNT], inlined, line[COUNT] - inlined});
    }
}

static struct table lines_by_symbol(const struct result *result)
{
    struct table lines = table_create("", "", "symbol file line count");
    FOR_STORED_ROWS (row, cursor, result->profile, profile_find(result->profile, "coverage"))
        table_add(&lines, (uint64_t[]){row[COVERED_SYMBOL], row[COVERED_FILE], row[COVERED_LINE],
                                       row[COVERED_COUNT]});
    table_sort(&lines, order_by_keys(1));
    return lines;
}

static void add_call_tables(struct result *result, uint64_t threshold)
{
    struct hot_calls hot = {result, threshold, callee_finder_create(result),
                            table_create("", "", PLACED_COUNT_COLUMNS " callee")};
    find_hot_calls(&hot);

    const struct table_spec *spec = &gcov_tables[HOT_CALLS];
    char *title =
        text_format("%s that ran at least %s times", spec->title, format_count(threshold).text);
    struct table calls = table_create(spec->name, title, spec->columns);
    struct table inlining = table_from(&gcov_tables[INLINING]);
    struct table lines = lines_by_symbol(result);
    FOR_ROWS (const uint64_t, call, &hot.calls) {
        uint64_t *row = table_add(&calls, (uint64_t[]){call[COVERED_FILE], call[COVERED_LINE],
                                                       call[COVERED_FUNCTION], call[COVERED_COUNT],
                                                       NO_VALUE, NO_VALUE, NO_VALUE});
        if (call[HOT_CALLEE] == NO_INDEX)
            continue;
        const uint64_t *callee = table_row(&hot.finder.functions, call[HOT_CALLEE]);
        row[HOT_CALLEE] = callee[COVERED_FUNCTION];
        row[HOT_CALLEE_ENTRIES] = callee[COVERED_COUNT];
        if (callee[COVERED_COUNT] > 0)
            row[HOT_SHARE] =
                cell_from_real((double)call[COVERED_COUNT] / (double)callee[COVERED_COUNT]);
        add_inlined_lines(&inlining, call, callee, &lines);
    }
    profile_add_table(result->profile, calls);
    profile_add_table(result->profile, inlining);
    free(title);
    table_free(&lines);
    table_free(&hot.calls);
    callee_finder_free(&hot.finder);
}

/* Like a compiler, this takes every entry for one with the mean trip count. */
static void add_loop_table(struct result *result, uint64_t unroll)
{
    const struct table_spec *spec = &gcov_tables[HOT_LOOPS];
    char *columns = text_format("%s%s", spec->columns, unroll ? " unrolled_body remainder" : "");
    struct table loops = table_create(spec->name, spec->title, columns);
    free(columns);
    FOR_STORED_ROWS (loop, cursor, result->profile, profile_find(result->profile, "loop_sites")) {
        uint64_t iterations = loop[COVERED_COUNT];
        uint64_t entries = loop[LOOP_ENTRIES];
        uint64_t trips = entries ? cell_from_real((double)iterations / (double)entries) : NO_VALUE;
        uint64_t body = entries && unroll ? iterations / entries / unroll * entries : 0;
        table_add(&loops,
                  (uint64_t[]){loop[COVERED_FILE], loop[COVERED_LINE], loop[COVERED_FUNCTION],
                               iterations, entries, trips, body, iterations - body * unroll});
    }
    table_sort(&loops, order_by_largest(COVERED_COUNT, COVERED_COUNT));
    profile_add_table(result->profile, loops);
}

void result_add_frequencies(struct result *result, const void *settings)
{
    const struct gcov_settings *given = settings;
    if (!profile_find(result->profile, "coverage"))
        return;
    add_loop_table(result, given->unroll);
    add_call_tables(result, given->hot_threshold);
}
