/* What a change did to the findings, and to the traffic of the loops that they are about. */
#include "diff/comparison.h"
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

static void add_finding(struct grid *grid, char *const *old, char *const *new)
{
    char *const *row = new ? new : old;
    char *place = text_format("%s:%s in %s", path_base_name(row[FOUND_FILE]), row[FOUND_LINE],
                              row[FOUND_FUNCTION]);
    if (*row[FOUND_OBJECT])
        text_append(&place, ", on %s", row[FOUND_OBJECT]);
    grid_add(grid, !new ? "gone" : old ? "stays" : "new");
    grid_add(grid, old ? old[FOUND_SHARE] : "");
    grid_add(grid, new ? new[FOUND_SHARE] : "");
    grid_add(grid, row[FOUND_KIND]);
    grid_take(grid, place);
}

static void print_findings(const struct result_file *results, FILE *stream)
{
    const struct text_list *old = &results[OLD].advice.cells;
    const struct text_list *new = &results[NEW].advice.cells;
    bool *is_taken = allocate(new->count, sizeof *is_taken);
    struct grid grid = {0};
    grid_add_column(&grid, "finding", true);
    grid_add_column(&grid, "old %", false);
    grid_add_column(&grid, "new %", false);
    grid_add_column(&grid, "kind", true);
    grid_add_column(&grid, "where", true);
    for (size_t row = 0; row < old->count; row += FOUND_WIDTH)
        add_finding(&grid, old->items + row, find_again(old->items + row, new, is_taken));
    for (size_t row = 0; row < new->count; row += FOUND_WIDTH)
        if (!is_taken[row])
            add_finding(&grid, NULL, new->items + row);
    fputs("Findings, with their shares of each run\n", stream);
    grid_print(&grid, stream);
    putc('\n', stream);
    free(is_taken);
}

/* Of one loop of the source, with all its inlined copies. */
struct traffic {
    double share;
    double iterations;
    double bytes[TRAFFIC_LEVELS];
};

static struct traffic find_traffic(const struct result_file *result, const struct item *loop)
{
    const struct text_list *cells = &result->traffic.cells;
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
    struct traffic old = find_traffic(&comparison->results[OLD], match->items[OLD]);
    struct traffic new = find_traffic(&comparison->results[NEW], match->items[NEW]);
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
        const struct match *match = &comparison->matches.items[i];
        double old = find_traffic(&comparison->results[OLD], match->items[OLD]).share;
        double new = find_traffic(&comparison->results[NEW], match->items[NEW]).share;
        if (fmax(old, new) >= LEAST_PERCENT)
            table_add(&order, (uint64_t[]){i, (uint64_t)(10 * (old + new))});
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
    const struct result_file *results = comparison->results;
    if (!results[OLD].advice.exists || !results[NEW].advice.exists ||
        results[OLD].advice.cells.count + results[NEW].advice.cells.count == 0)
        return;
    print_findings(results, stream);
    print_traffic(comparison, top, stream);
}
