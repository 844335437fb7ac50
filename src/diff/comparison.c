#include "diff/comparison.h"

#include "base/decimal.h"
#include "system/path.h"
#include "tables/table.h"

#include <math.h>
#include <string.h>

/* Without what changes from build to build: the suffixes of clones, and addresses. */
static uint64_t name_hash(const char *name)
{
    static const char *const suffixes[] = {".constprop", ".isra",  ".part",   ".cold",
                                           ".lto_priv",  ".llvm.", " [clone", " 0x"};
    size_t length = strlen(name);
    for (size_t i = 0; i < COUNT_OF(suffixes); i++) {
        const char *suffix = strstr(name, suffixes[i]);
        length = suffix ? min_u64(length, (uint64_t)(suffix - name)) : length;
    }
    return bytes_hash(0, name, length);
}

/* The module matters only where no source tells functions apart, as a program may be renamed. */
static uint64_t item_hash(const struct item *item)
{
    const char *home = item->line == 0 && item->kind == ITEM_FUNCTION ? item->module : item->file;
    return text_hash(name_hash(item->function), path_base_name(home));
}

struct matcher {
    struct comparison *comparison;
    const struct result_file *results;
    uint32_t *matches[SIDES]; /* by item */
};

static uint32_t add_match(struct comparison *comparison)
{
    ARRAY_PUSH(&comparison->matches, (struct match){0});
    for (size_t i = 0; i < comparison->metrics.count * SIDES; i++)
        ARRAY_PUSH(&comparison->values, 0);
    return (uint32_t)comparison->matches.count - 1;
}

static void join(struct matcher *matcher, enum side side, size_t item, uint32_t match)
{
    struct comparison *comparison = matcher->comparison;
    matcher->matches[side][item] = match;
    if (!comparison->matches.items[match].items[side])
        comparison->matches.items[match].items[side] = &matcher->results[side].items.items[item];
    for (size_t m = 0; m < comparison->metrics.count; m++)
        compared_values(comparison, match, m)[side] +=
            item_values(&matcher->results[side], item)[comparison->metrics.items[m].columns[side]];
}

static void match_functions(struct matcher *matcher)
{
    struct pair_map numbers = {0};
    for (enum side side = OLD; side < SIDES; side++)
        for (size_t i = 0; i < matcher->results[side].items.count; i++) {
            const struct item *item = &matcher->results[side].items.items[i];
            if (item->kind == ITEM_LOOP)
                continue;
            uint64_t outer = item->parent ? matcher->matches[side][item->parent] : 0;
            uint32_t match = pair_map_number(&numbers, item_hash(item), outer << 1 | (i > 0));
            if (match == matcher->comparison->matches.count)
                add_match(matcher->comparison);
            join(matcher, side, i, match);
        }
    pair_map_free(&numbers);
}

/* A row for each loop whose parent has a match. The offset is from the parent's first line. */
enum { LOOP_PARENT, LOOP_HOME, LOOP_SIDE, LOOP_OFFSET, LOOP_LENGTH, LOOP_ITEM };

static uint64_t gap(const uint64_t *a, const uint64_t *b, size_t column)
{
    return max_u64(a[column], b[column]) - min_u64(a[column], b[column]);
}

/* Edits move a loop more often than they change its length. */
static uint64_t distance(const uint64_t *a, const uint64_t *b)
{
    return gap(a, b, LOOP_OFFSET) + 4 * gap(a, b, LOOP_LENGTH);
}

/* The end of the copies of one source loop. */
static size_t after_copies(const struct table *loops, size_t row, size_t end)
{
    size_t next = row;
    while (next < end && gap(table_row(loops, next), table_row(loops, row), LOOP_OFFSET) == 0)
        next++;
    return next;
}

/* Sibling loops pair up in order. The side that has more leaves out those that fit worst. */
static void match_siblings(struct matcher *matcher, const struct table *loops, size_t at[SIDES],
                           const size_t end[SIDES])
{
    size_t left[SIDES] = {0};
    for (enum side side = OLD; side < SIDES; side++)
        for (size_t row = at[side]; row < end[side]; row = after_copies(loops, row, end[side]))
            left[side]++;
    while (left[OLD] + left[NEW] > 0) {
        enum side more = left[NEW] > left[OLD] ? NEW : OLD;
        enum side fewer = more == OLD ? NEW : OLD;
        bool is_alone = left[fewer] == 0;
        if (!is_alone && left[more] > left[fewer]) {
            const uint64_t *other = table_row(loops, at[fewer]);
            is_alone = distance(table_row(loops, after_copies(loops, at[more], end[more])), other) <
                       distance(table_row(loops, at[more]), other);
        }
        uint32_t match = add_match(matcher->comparison);
        for (enum side side = OLD; side < SIDES; side++) {
            if (is_alone && side == fewer)
                continue;
            for (size_t next = after_copies(loops, at[side], end[side]); at[side] < next;
                 at[side]++)
                join(matcher, side, table_row(loops, at[side])[LOOP_ITEM], match);
            left[side]--;
        }
    }
}

/* Matches the next level of loops. Returns whether there was one. */
static bool match_loops(struct matcher *matcher)
{
    struct table loops = table_create("", "", "parent home side offset length item");
    for (enum side side = OLD; side < SIDES; side++) {
        const struct item *items = matcher->results[side].items.items;
        const uint32_t *matches = matcher->matches[side];
        for (size_t i = 1; i < matcher->results[side].items.count; i++)
            if (matches[i] == NO_INDEX && matches[items[i].parent] != NO_INDEX)
                table_add(&loops, (uint64_t[]){matches[items[i].parent], item_hash(&items[i]), side,
                                               (uint64_t)UINT32_MAX + items[i].line -
                                                   items[items[i].parent].line,
                                               items[i].end_line - items[i].line, i});
    }
    table_sort(&loops, order_by_keys(loops.width));
    for (size_t first = 0, last = 0; first < loops.rows; first = last) {
        size_t middle = first;
        for (;
             last < loops.rows && !compare_rows(order_by_keys(LOOP_SIDE), table_row(&loops, first),
                                                table_row(&loops, last));
             last++)
            middle += table_row(&loops, last)[LOOP_SIDE] == OLD;
        match_siblings(matcher, &loops, (size_t[]){first, middle}, (size_t[]){middle, last});
    }
    bool has_any = loops.rows > 0;
    table_free(&loops);
    return has_any;
}

/* Binary fractions leave a residue in sums and differences, which would show as a change. */
static long double without_residue(const struct shared_metric *metric, long double value)
{
    long double whole = truncl(value);
    return metric->is_additive ? whole + roundl((value - whole) * BILLION) / BILLION : value;
}

long double compared_change(const struct comparison *comparison, size_t match, size_t metric)
{
    const long double *values = compared_values(comparison, match, metric);
    return without_residue(&comparison->metrics.items[metric], values[NEW] - values[OLD]);
}

struct comparison comparison_create(const struct result_file results[SIDES])
{
    struct comparison comparison = {.results = results};
    for (size_t old = 0; old < results[OLD].metrics.count; old++) {
        const char *name = results[OLD].metrics.items[old];
        size_t new = text_list_find(&results[NEW].metrics, name);
        if (new < results[NEW].metrics.count)
            ARRAY_PUSH(&comparison.metrics,
                       ((struct shared_metric){name,
                                               {old, new},
                                               .is_additive = results[OLD].is_additive[old] &&
                                                              results[NEW].is_additive[new]}));
    }
    struct matcher matcher = {.comparison = &comparison, .results = results};
    for (enum side side = OLD; side < SIDES; side++) {
        matcher.matches[side] = allocate(results[side].items.count, sizeof(uint32_t));
        memset(matcher.matches[side], UINT8_MAX, results[side].items.count * sizeof(uint32_t));
    }
    match_functions(&matcher);
    while (match_loops(&matcher))
        continue;
    for (size_t i = 0; i < comparison.values.count; i++)
        comparison.values.items[i] =
            without_residue(&comparison.metrics.items[i / SIDES % comparison.metrics.count],
                            comparison.values.items[i]);
    comparison_take_rates(&comparison);
    free(matcher.matches[OLD]);
    free(matcher.matches[NEW]);
    return comparison;
}

void comparison_free(struct comparison *comparison)
{
    free(comparison->metrics.items);
    free(comparison->matches.items);
    free(comparison->values.items);
}

size_t comparison_metric(const struct comparison *comparison, const char *name)
{
    size_t metric = 0;
    while (metric < comparison->metrics.count &&
           !text_equal(comparison->metrics.items[metric].name, name))
        metric++;
    return metric;
}
