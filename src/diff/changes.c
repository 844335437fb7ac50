/* What changed between two results, as text and as CSV. */
#include "diff/advice_changes.h"
#include "driver/labels.h"
#include "report/grid.h"
#include "system/escape.h"
#include "system/path.h"

#include <math.h>

struct change {
    long double amount;
    uint32_t match;
};

struct changes {
    ARRAY_FIELDS(struct change);
};

static int compare_changes(const void *left, const void *right)
{
    const struct change *a = left;
    const struct change *b = right;
    if (a->amount != b->amount)
        return a->amount < b->amount ? -1 : 1;
    /* Loops come later, and say more than their functions. */
    return a->match < b->match ? 1 : -1;
}

static bool has_changed(const struct comparison *comparison, size_t match, size_t metric)
{
    const long double *values = compared_values(comparison, match, metric);
    return (match == 0 || comparison->metrics.items[metric].is_additive) &&
           islessgreater(values[OLD], values[NEW]);
}

static struct changes order_changes(const struct comparison *comparison, size_t metric)
{
    struct changes changes = {0};
    for (uint32_t i = 1; i < comparison->matches.count; i++) {
        long double amount = compared_change(comparison, i, metric);
        ARRAY_PUSH(&changes, ((struct change){isnan(amount) ? 0 : amount, i}));
    }
    ARRAY_SORT(&changes, compare_changes);
    return changes;
}

static const struct item *latest_item(const struct match *match)
{
    return match->items[match->items[NEW] ? NEW : OLD];
}

static char *amount_text(long double value, const char *plus)
{
    const char *sign = value < 0 ? "-" : plus;
    long double size = fabsl(value);
    if (size >= 1000)
        size = roundl(size);
    return size == floorl(size) && size < 0x1p64L
               ? text_format("%s%s", sign, format_count((uint64_t)size).text)
               : text_format("%s%.4Lg", sign, size);
}

static struct grid begin_grid(const char *last_column)
{
    static const char *const columns[] = {"old", "new", "change", "%"};
    struct grid grid = {0};
    for (size_t i = 0; i < COUNT_OF(columns); i++)
        grid_add_column(&grid, columns[i], false);
    grid_add_column(&grid, last_column, true);
    return grid;
}

/* Takes over the label. */
static void add_change(struct grid *grid, const long double values[SIDES], char *label)
{
    grid_take(grid, amount_text(values[OLD], ""));
    grid_take(grid, amount_text(values[NEW], ""));
    grid_take(grid, amount_text(values[NEW] - values[OLD], "+"));
    grid_take(grid, values[OLD] > 0 ? text_format("%+.1Lf%%", 100 * (values[NEW] / values[OLD] - 1))
                                    : text_copy(""));
    grid_take(grid, label);
}

char *match_label(const struct match *match)
{
    const struct item *item = latest_item(match);
    char *where = item->line ? text_format("%s:%u", path_base_name(item->file), item->line)
                             : text_copy(path_base_name(item->module));
    if (item->kind == ITEM_LOOP && item->end_line > item->line)
        text_append(&where, "-%u", item->end_line);
    char *name = readable_name(item->function, item->file);
    char *label = item->kind == ITEM_LOOP ? text_format("%s in %s", where, name)
                  : *where                ? text_format("%s (%s)", name, where)
                                          : text_copy(name);
    free(name);
    if (!match->items[OLD] || !match->items[NEW])
        text_append(&label, ", %s", match->items[NEW] ? "new" : "gone");
    free(where);
    return label;
}

static char *metric_label(const struct shared_metric *metric)
{
    return text_format("%s%s", metric->name, metric->is_rate ? " per MB accessed" : "");
}

struct listing {
    const char *title;
    enum item_kind kind;
    bool is_worse;
};

static void print_listing(const struct comparison *comparison, const struct changes *changes,
                          size_t metric, struct listing listing, uint64_t top, FILE *stream)
{
    struct grid grid = begin_grid(listing.kind == ITEM_LOOP ? "loop" : "function");
    uint64_t shown = 0;
    long double trifle = changes->count == 0
                             ? 0
                             : fmaxl(-changes->items->amount, ARRAY_LAST(changes)->amount) / 1000;
    for (size_t i = 0; i < changes->count && shown < top; i++) {
        struct change change = changes->items[listing.is_worse ? changes->count - 1 - i : i];
        const struct match *match = &comparison->matches.items[change.match];
        if (fabsl(change.amount) <= trifle || (change.amount > 0) != listing.is_worse ||
            latest_item(match)->kind != listing.kind)
            continue;
        add_change(&grid, compared_values(comparison, change.match, metric), match_label(match));
        shown++;
    }
    if (shown > 0) {
        fprintf(stream, "\n%s ", listing.title);
        char *name = metric_label(&comparison->metrics.items[metric]);
        write_plain_text(stream, name);
        free(name);
        putc('\n', stream);
    }
    grid_print(&grid, shown > 0 ? stream : NULL);
}

void comparison_print_text(const struct comparison *comparison, size_t metric, uint64_t top,
                           FILE *stream)
{
    static const struct listing listings[] = {
        {"Better loops, each without its inner loops, by", ITEM_LOOP, false},
        {"Worse loops, each without its inner loops, by", ITEM_LOOP, true},
        {"Better functions, by", ITEM_FUNCTION, false},
        {"Worse functions, by", ITEM_FUNCTION, true},
    };
    struct grid totals = begin_grid("metric");
    bool totals_differ = false;
    bool any_differs = false;
    for (size_t m = 0; m < comparison->metrics.count; m++) {
        for (size_t match = 0; match < comparison->matches.count; match++)
            any_differs |= has_changed(comparison, match, m);
        if (!has_changed(comparison, 0, m))
            continue;
        add_change(&totals, compared_values(comparison, 0, m),
                   metric_label(&comparison->metrics.items[m]));
        totals_differ = true;
    }
    comparison_print_advice(comparison, top, stream);
    fputs(totals_differ ? "Totals that changed\n"
          : any_differs ? "No total changed.\n"
                        : "Nothing changed.\n",
          stream);
    grid_print(&totals, totals_differ ? stream : NULL);
    struct changes changes = order_changes(comparison, metric);
    for (size_t i = 0; i < COUNT_OF(listings); i++)
        print_listing(comparison, &changes, metric, listings[i], top, stream);
    free(changes.items);
}

static void print_csv_rows(const struct comparison *comparison, size_t number, FILE *stream)
{
    static const char *const kinds[] = {"program", "function", "loop"};
    const struct match *match = &comparison->matches.items[number];
    const struct item *item = latest_item(match);
    for (size_t m = 0; m < comparison->metrics.count; m++) {
        if (!has_changed(comparison, number, m))
            continue;
        const char *texts[] = {kinds[item->kind], item->module, item->file, item->function};
        for (size_t i = 0; i < COUNT_OF(texts); i++) {
            write_csv_text(stream, texts[i]);
            putc(',', stream);
        }
        for (enum side side = OLD; side < SIDES; side++)
            fprintf(stream, "%s,",
                    match->items[side] && number ? format_integer(match->items[side]->line).text
                                                 : "");
        char *name = metric_label(&comparison->metrics.items[m]);
        write_csv_text(stream, name);
        free(name);
        const long double *values = compared_values(comparison, number, m);
        bool is_whole = values[OLD] == floorl(values[OLD]) && values[NEW] == floorl(values[NEW]);
        int digits = is_whole ? 20 : 15;
        fprintf(stream, ",%.*Lg,%.*Lg,%.*Lg\n", digits, values[OLD], digits, values[NEW], digits,
                compared_change(comparison, number, m));
    }
}

void comparison_print_csv(const struct comparison *comparison, size_t metric, FILE *stream)
{
    fputs("kind,module,file,function,old_line,new_line,metric,old,new,change\n", stream);
    print_csv_rows(comparison, 0, stream);
    struct changes changes = order_changes(comparison, metric);
    for (size_t i = 0; i < changes.count; i++)
        print_csv_rows(comparison, changes.items[i].match, stream);
    free(changes.items);
}
