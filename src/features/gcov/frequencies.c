/* Hot call sites and loops of a gcov profile, and the frequencies that a compiler would estimate
 * after inlining and unrolling them. */
#include "base/ratio.h"
#include "features/gcov/callees.h"
#include "features/gcov/tables.h"

#define SITE_COLUMNS "file:file line:id function:text count"

enum { HOT_CALLEE = COVERED_COUNT + 1, HOT_CALLEE_ENTRIES, HOT_SHARE, HOT_WIDTH };

struct hot_calls {
    struct result *result;
    uint64_t threshold;
    struct callee_finder finder;
    struct table sites; /* the columns of a site, and then a row of "functions" */
};

static void add_site(struct hot_calls *hot, const uint64_t *site, uint64_t line, uint32_t callee)
{
    if (site[COVERED_COUNT] >= hot->threshold)
        table_add(&hot->sites, (uint64_t[]){site[COVERED_FILE], line, site[COVERED_FUNCTION],
                                            site[COVERED_COUNT], callee});
}

/* Names cannot be told apart among a line's calls, unless all ran equally often. */
static void add_line(struct hot_calls *hot, const struct table *calls, size_t first, size_t end)
{
    const uint64_t *site = table_row(calls, first);
    bool are_alike = site[COVERED_COUNT] >= hot->threshold;
    for (size_t i = first; i < end; i++)
        are_alike &= table_row(calls, i)[COVERED_COUNT] == site[COVERED_COUNT];
    struct u32_array callees =
        are_alike ? callees_on_line(&hot->finder, site) : (struct u32_array){0};
    for (size_t i = first; i < end; i++) {
        bool is_known = callees.count <= end - first && i - first < callees.count;
        add_site(hot, table_row(calls, i), site[COVERED_LINE],
                 is_known ? callees.items[i - first] : NO_INDEX);
    }
    free(callees.items);
}

static void find_hot_calls(struct hot_calls *hot, struct error *error)
{
    struct table calls = profile_load(hot->result->profile, "call_sites", NO_VALUE, error);
    for (size_t first = 0, end = 1; first < calls.rows; first = end++) {
        while (end < calls.rows && table_row(&calls, end)[CALL_NUMBER] > 0)
            end++;
        add_line(hot, &calls, first, end);
    }
    table_free(&calls);

    calls = profile_load(hot->result->profile, "indirect_sites", NO_VALUE, error);
    for (size_t i = 0; i < calls.rows; i++)
        add_site(hot, table_row(&calls, i), NO_VALUE,
                 callee_with_symbol(&hot->finder, table_row(&calls, i)[INDIRECT_CALLEE]));
    table_free(&calls);
    table_sort(&hot->sites, order_by_largest(COVERED_COUNT, COVERED_COUNT));
}

/* The callee's lines, from a table that is sorted by symbol: symbol, file, line, count. */
static void add_inlined_lines(struct table *inlining, const uint64_t *site, const uint64_t *callee,
                              const struct table *lines)
{
    enum { SYMBOL, FILE, LINE, COUNT };
    struct ratio share = {min_u64(site[COVERED_COUNT], callee[COVERED_COUNT]),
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
                      (uint64_t[]){site[COVERED_FILE], site[COVERED_LINE], site[COVERED_FUNCTION],
                                   site[COVERED_COUNT], callee[COVERED_FUNCTION], line[LINE],
                                   line[COUNT], inlined, line[COUNT] - inlined});
    }
}

static struct table lines_by_symbol(const struct result *result, struct error *error)
{
    struct table lines = table_create("", "", "symbol file line count");
    struct row_cursor cursor =
        row_cursor_open(result->profile, profile_find(result->profile, "coverage"), error);
    for (const uint64_t *row; (row = row_cursor_next(&cursor));)
        table_add(&lines, (uint64_t[]){row[COVERED_SYMBOL], row[COVERED_FILE], row[COVERED_LINE],
                                       row[COVERED_COUNT]});
    row_cursor_close(&cursor);
    table_sort(&lines, order_by_keys(1));
    return lines;
}

static void add_call_tables(struct result *result, uint64_t threshold, struct error *error)
{
    struct hot_calls hot = {result, threshold, callee_finder_create(result, error),
                            table_create("", "", SITE_COLUMNS " callee")};
    find_hot_calls(&hot, error);

    char *title =
        text_format("Call sites that ran at least %s times", format_count(threshold).text);
    struct table sites =
        table_create("callsites", title, SITE_COLUMNS " callee:text callee_entries share:real");
    struct table inlining = table_create(
        "inlining", "", SITE_COLUMNS " callee:text callee_line:id measured inlined remaining");
    struct table lines = lines_by_symbol(result, error);
    for (size_t i = 0; i < hot.sites.rows; i++) {
        const uint64_t *site = table_row(&hot.sites, i);
        uint64_t *row = table_add(&sites, (uint64_t[]){site[COVERED_FILE], site[COVERED_LINE],
                                                       site[COVERED_FUNCTION], site[COVERED_COUNT],
                                                       NO_VALUE, NO_VALUE, NO_VALUE});
        if (site[HOT_CALLEE] == NO_INDEX)
            continue;
        const uint64_t *callee = table_row(&hot.finder.functions, site[HOT_CALLEE]);
        row[HOT_CALLEE] = callee[COVERED_FUNCTION];
        row[HOT_CALLEE_ENTRIES] = callee[COVERED_COUNT];
        if (callee[COVERED_COUNT] > 0)
            row[HOT_SHARE] =
                cell_from_real((double)site[COVERED_COUNT] / (double)callee[COVERED_COUNT]);
        add_inlined_lines(&inlining, site, callee, &lines);
    }
    profile_add_table(result->profile, sites);
    profile_add_table(result->profile, inlining);
    free(title);
    table_free(&lines);
    table_free(&hot.sites);
    callee_finder_free(&hot.finder);
}

/* Like a compiler, this takes every entry for one with the mean trip count. */
static void add_loop_table(struct result *result, uint64_t unroll, struct error *error)
{
    struct table loops =
        table_create("loops", "Loops by iterations",
                     unroll ? SITE_COLUMNS " entries trip_count:real unrolled_body remainder"
                            : SITE_COLUMNS " entries trip_count:real");
    struct row_cursor cursor =
        row_cursor_open(result->profile, profile_find(result->profile, "loop_sites"), error);
    for (const uint64_t *loop; (loop = row_cursor_next(&cursor));) {
        uint64_t iterations = loop[COVERED_COUNT];
        uint64_t entries = loop[LOOP_ENTRIES];
        uint64_t trips = entries ? cell_from_real((double)iterations / (double)entries) : NO_VALUE;
        uint64_t body = entries && unroll ? iterations / entries / unroll * entries : 0;
        table_add(&loops,
                  (uint64_t[]){loop[COVERED_FILE], loop[COVERED_LINE], loop[COVERED_FUNCTION],
                               iterations, entries, trips, body, iterations - body * unroll});
    }
    row_cursor_close(&cursor);
    table_sort(&loops, order_by_largest(COVERED_COUNT, COVERED_COUNT));
    profile_add_table(result->profile, loops);
}

void result_add_frequencies(struct result *result, const struct metric_request *request,
                            struct error *error)
{
    if (!profile_find(result->profile, "coverage"))
        return;
    add_loop_table(result, request->unroll, error);
    add_call_tables(result, request->hot_threshold, error);
}
