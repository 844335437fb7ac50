#include "diff/advice_changes.h"

#include "report/grid.h"
#include "system/path.h"
#include "tables/table.h"
#include "trace/unit_format.h"

#include <math.h>

static bool says_same(char *const *one, char *const *other)
{
    return text_equal(one[FOUND_KIND], other[FOUND_KIND]) &&
           text_equal(path_base_name(one[FOUND_FILE]), path_base_name(other[FOUND_FILE])) &&
           text_equal(one[FOUND_FUNCTION], other[FOUND_FUNCTION]);
}

/* Edits move lines, so the nearest one will do. The costliest of several arrays can change too. */
static char *const *find_again(char *const *finding, const struct text_list *cells, bool *is_taken)
{
    size_t best = cells->count;
    double least = INFINITY;
    for (size_t row = 0; row < cells->count; row += FOUND_WIDTH) {
        char *const *other = cells->items + row;
        double misfit = fabs(strtod(finding[FOUND_LINE], NULL) - strtod(other[FOUND_LINE], NULL)) +
                        (text_equal(finding[FOUND_OBJECT], other[FOUND_OBJECT]) ? 0 : 10);
        if (!is_taken[row] && says_same(finding, other) && misfit < least) {
            least = misfit;
            best = row;
        }
    }
    if (best == cells->count)
        return NULL;
    is_taken[best] = true;
    return cells->items + best;
}

struct finding_pairs comparison_pair_findings(const struct comparison *comparison)
{
    const struct result_table *old = &comparison->results[OLD].tables.advice;
    const struct result_table *new = &comparison->results[NEW].tables.advice;
    struct finding_pairs pairs = {0};
    if (!old->exists || !new->exists)
        return pairs;
    bool *is_taken = allocate(new->cells.count, sizeof *is_taken);
    for (size_t row = 0; row < old->cells.count; row += FOUND_WIDTH) {
        char *const *finding = old->cells.items + row;
        ARRAY_PUSH(&pairs,
                   ((struct finding_pair){{finding, find_again(finding, &new->cells, is_taken)}}));
    }
    for (size_t row = 0; row < new->cells.count; row += FOUND_WIDTH)
        if (!is_taken[row])
            ARRAY_PUSH(&pairs, ((struct finding_pair){{NULL, new->cells.items + row}}));
    free(is_taken);
    return pairs;
}

static char *const *latest_row(const struct finding_pair *pair)
{
    return pair->rows[pair->rows[NEW] ? NEW : OLD];
}

char *finding_pair_place(const struct finding_pair *pair)
{
    char *const *row = latest_row(pair);
    char *place = text_format("%s:%s in %s", path_base_name(row[FOUND_FILE]), row[FOUND_LINE],
                              row[FOUND_FUNCTION]);
    if (*row[FOUND_OBJECT])
        text_append(&place, ", on %s", row[FOUND_OBJECT]);
    return place;
}

static void print_findings(const struct finding_pairs *pairs, FILE *stream)
{
    struct grid grid = {0};
    grid_add_column(&grid, "finding", true);
    grid_add_column(&grid, "old %", false);
    grid_add_column(&grid, "new %", false);
    grid_add_column(&grid, "kind", true);
    grid_add_column(&grid, "where", true);
    FOR_EACH (const struct finding_pair, pair, pairs) {
        grid_add(&grid, !pair->rows[NEW] ? "gone" : pair->rows[OLD] ? "stays" : "new");
        for (enum side side = OLD; side < SIDES; side++)
            grid_add(&grid, pair->rows[side] ? pair->rows[side][FOUND_SHARE] : "");
        grid_add(&grid, latest_row(pair)[FOUND_KIND]);
        grid_take(&grid, finding_pair_place(pair));
    }
    fputs("Findings, with their shares of each run\n", stream);
    grid_print(&grid, stream);
    putc('\n', stream);
}

struct traffic match_traffic(const struct comparison *comparison, size_t match, enum side side)
{
    const struct item *loop = comparison->matches.items[match].items[side];
    const struct text_list *cells = &comparison->results[side].tables.traffic.cells;
    struct traffic traffic = {0};
    for (size_t row = 0; loop && row < cells->count; row += TRAFFIC_WIDTH) {
        char *const *cell = cells->items + row;
        if (loop->kind != ITEM_LOOP || strtoul(cell[TRAFFIC_LINE], NULL, 10) != loop->line ||
            !text_equal(cell[TRAFFIC_FILE], loop->file))
            continue;
        double iterations = strtod(cell[TRAFFIC_ITERATIONS], NULL);
        traffic.share += strtod(cell[TRAFFIC_SHARE], NULL);
        traffic.iterations += iterations;
        for (size_t level = 0; level < TRAFFIC_LEVELS; level++)
            traffic.bytes[level] += iterations * strtod(cell[TRAFFIC_BYTES + level], NULL);
    }
    return traffic;
}

/* NaN stands for a side that has no value. */
static char *change_text(double old, double new, int decimals)
{
    char *text = isnan(old) ? text_copy("") : text_format("%.*f", decimals, old);
    text_append(&text, " -> ");
    if (!isnan(new))
        text_append(&text, "%.*f", decimals, new);
    return text;
}

static void add_traffic(struct grid *grid, const struct comparison *comparison, size_t number)
{
    const struct match *match = &comparison->matches.items[number];
    struct traffic old = match_traffic(comparison, number, OLD);
    struct traffic new = match_traffic(comparison, number, NEW);
    size_t time = comparison_metric(comparison, TIME_METRIC);
    if (time < comparison->metrics.count) {
        const long double *values = compared_values(comparison, number, time);
        grid_take(grid, change_text((double)values[OLD] / 1e9, (double)values[NEW] / 1e9, 2));
    }
    for (size_t level = 0; level < TRAFFIC_LEVELS; level++)
        grid_take(grid, change_text(old.bytes[level] / old.iterations,
                                    new.bytes[level] / new.iterations, 1));
    grid_take(grid, match_label(match));
}

static void print_traffic(const struct comparison *comparison, uint64_t top, FILE *stream)
{
    static const char *const levels[TRAFFIC_LEVELS] = {"from L2", "from last level", "from memory",
                                                       "to memory"};
    enum { LEAST_PERCENT = 2 };
    enum { MATCH, WEIGHT };
    struct table order = table_of_width(2);
    for (size_t i = 0; i < comparison->matches.count; i++) {
        double old = match_traffic(comparison, i, OLD).share;
        double new = match_traffic(comparison, i, NEW).share;
        if (fmax(old, new) >= LEAST_PERCENT)
            table_add(&order, (uint64_t[]){i, (uint64_t)(10 * fmin(old + new, 200))});
    }
    table_sort(&order, order_by_largest(WEIGHT, 1));
    struct grid grid = {0};
    if (comparison_metric(comparison, TIME_METRIC) < comparison->metrics.count)
        grid_add_column(&grid, "seconds", false);
    for (size_t level = 0; level < TRAFFIC_LEVELS; level++)
        grid_add_column(&grid, levels[level], false);
    grid_add_column(&grid, "loop", true);
    for (size_t i = 0; i < order.rows && i < top; i++)
        add_traffic(&grid, comparison, table_row(&order, i)[MATCH]);
    fputs(order.rows > 0 ? "Hot loops, with their bytes per iteration\n" : "", stream);
    grid_print(&grid, order.rows > 0 ? stream : NULL);
    fputs(order.rows > 0 ? "\n" : "", stream);
    table_free(&order);
}

void comparison_print_advice(const struct comparison *comparison, uint64_t top, FILE *stream)
{
    struct finding_pairs pairs = comparison_pair_findings(comparison);
    if (pairs.count > 0) {
        print_findings(&pairs, stream);
        print_traffic(comparison, top, stream);
    }
    free(pairs.items);
}
