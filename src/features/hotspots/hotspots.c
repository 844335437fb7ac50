/* Finds the worst loop and the worst data object, where there is no diagnosis. */
#include "driver/focus.h"
#include "driver/labels.h"
#include "features/objects/naming.h"

#include <string.h>

/* What the findings count: D1 misses if there are any, or else accesses, or else the cost. */
struct basis {
    const struct metric *metric;
    const char *noun;
    size_t use_column;
    uint64_t in_focus;

    /* By scope, outside inner loops. With time, it chooses, and the counts only explain. */
    uint64_t *own;
    const struct metric *time;
    uint64_t *own_time; /* NULL without time */

    struct data_objects *objects;
};

/* Less than one percent of the application's is no finding. */
static bool matters(uint64_t value, uint64_t in_focus)
{
    return value > in_focus / 100;
}

static char *share_of(const struct basis *basis, uint64_t value)
{
    return text_format("%s %s (%s of all)", metric_amount_text(basis->metric, value).text,
                       basis->noun, format_percent(value, basis->metric->cells[0]).text);
}

static uint64_t own_value(const struct result *result, const struct metric *metric, uint32_t loop)
{
    uint64_t *own = values_outside_inner_loops(result, metric);
    uint64_t value = own[loop];
    free(own);
    return value;
}

static void append_object_in_loop(const struct basis *basis, const struct table *uses,
                                  uint32_t loop, char **text)
{
    const uint64_t *worst = NULL;
    FOR_ROWS (const uint64_t, use, uses)
        if (use[USE_SCOPE] == loop && (!worst || use[basis->use_column] > worst[basis->use_column]))
            worst = use;
    if (!worst || worst[OBJECT_KIND] == OBJECT_UNKNOWN)
        return;
    char *phrase = object_phrase(data_objects_find(basis->objects, worst));
    text_append(text, " %s of them are on %s.", format_count(worst[basis->use_column]).text,
                phrase);
    free(phrase);
}

static char *describe_loop(const struct result *result, const struct basis *basis, uint32_t loop)
{
    char *label = scope_label(&result->tree, loop);
    char *text = text_format("The worst loop, %s, ", label);
    free(label);
    if (basis->time)
        text_append(&text, "takes %s of the time",
                    format_percent(basis->own_time[loop], basis->time->cells[0]).text);
    if (basis->time && (basis->time == basis->metric || basis->own[loop] == 0)) {
        text_append(&text, ".");
        return text;
    }
    char *share = basis->time
                      ? text_format("%s %s", format_count(basis->own[loop]).text, basis->noun)
                      : share_of(basis, basis->own[loop]);
    text_append(&text, "%s %s", basis->time ? ". In the bursts it has" : "has", share);
    free(share);
    const struct metric *accesses = metrics_find_additive(&result->metrics, "accesses");
    if (accesses && basis->use_column == USE_MISSES)
        text_append(&text, ": %s of its accesses miss",
                    format_percent(basis->own[loop], own_value(result, accesses, loop)).text);
    text_append(&text, ".");
    return text;
}

static void find_loop(struct result *result, const struct basis *basis, const struct table *uses)
{
    const struct metric *modelled = metrics_find_additive(&result->metrics, MODELLED_COST_METRIC);
    const struct metric *cost = basis->time ? basis->time : modelled ? modelled : basis->metric;
    uint64_t *weights = values_outside_inner_loops(result, cost);
    struct u32_array ranked = rank_in_focus(result, SCOPE_LOOP, weights);
    if (ranked.count > 0 && matters(weights[ranked.items[0]], total_in_focus(result, cost))) {
        uint32_t loop = ranked.items[0];
        char *text = describe_loop(result, basis, loop);
        if (basis->own[loop] > 0)
            append_object_in_loop(basis, uses, loop, &text);
        result_add_finding(result, loop, text);
    }
    free(ranked.items);
    free(weights);
}

/* With time, a scope's is shared out among its objects. */
static uint64_t weigh_use(const struct basis *basis, const uint64_t *use)
{
    uint64_t count = use[basis->use_column];
    uint64_t scope = use[USE_SCOPE];
    if (!basis->time)
        return count;
    return (uint64_t)((wide_uint)basis->own_time[scope] * count /
                      max_u64(max_u64(basis->own[scope], count), 1));
}

static char *describe_object(const struct result *result, const struct basis *basis,
                             const uint64_t *largest, uint64_t total)
{
    char *phrase = object_phrase(data_objects_find(basis->objects, largest));
    char *label = scope_label(&result->tree, (uint32_t)largest[USE_SCOPE]);
    char *share = basis->time ? NULL : share_of(basis, total);
    char *text =
        share ? text_format("The worst object, %s, has %s; %s of them come from %s.", phrase, share,
                            format_count(largest[basis->use_column]).text, label)
              : text_format("The worst object, %s, accounts for %s of the time, if each loop's is "
                            "shared out by %s. Most of that is in %s.",
                            phrase, format_percent(total, basis->time->cells[0]).text, basis->noun,
                            label);
    free(share);
    free(label);
    free(phrase);
    return text;
}

static void find_object(struct result *result, const struct basis *basis, const struct table *uses)
{
    const uint64_t *worst = NULL; /* the worst object's largest use */
    uint64_t worst_total = 0;
    for (size_t i = 0; i < uses->rows;) {
        const uint64_t *largest = table_row(uses, i);
        uint64_t total = 0;
        for (; i < uses->rows &&
               !compare_rows(order_by_keys(OBJECT_WIDTH), table_row(uses, i), largest);
             i++) {
            total += weigh_use(basis, table_row(uses, i));
            if (weigh_use(basis, table_row(uses, i)) > weigh_use(basis, largest))
                largest = table_row(uses, i);
        }
        if (total > worst_total && largest[OBJECT_KIND] != OBJECT_UNKNOWN) {
            worst = largest;
            worst_total = total;
        }
    }
    if (worst && matters(worst_total, basis->in_focus))
        result_add_finding(result, (uint32_t)worst[USE_SCOPE],
                           describe_object(result, basis, worst, worst_total));
}

static struct basis choose_basis(const struct result *result)
{
    const struct metric *misses = metrics_find_additive(&result->metrics, "d1_misses");
    const struct metric *accesses = metrics_find_additive(&result->metrics, "accesses");
    struct basis basis = {misses, "D1 misses", .use_column = USE_MISSES};
    if (!misses) {
        basis.metric = accesses ? accesses : result_cost(result);
        basis.noun = basis.metric->name;
        basis.use_column = accesses ? USE_ACCESSES : USE_WIDTH;
    }
    basis.own = values_outside_inner_loops(result, basis.metric);
    basis.time = metrics_find_time(&result->metrics);
    if (basis.time)
        basis.own_time = values_outside_inner_loops(result, basis.time);
    basis.in_focus = total_in_focus(result, basis.time ? basis.time : basis.metric);
    return basis;
}

/* Objects have accesses and misses only. */
static void keep_uses_in_focus(const struct result *result, const struct basis *basis,
                               struct table *uses)
{
    size_t kept = 0;
    for (size_t i = 0; basis->use_column < USE_WIDTH && i < uses->rows; i++)
        if (is_in_focus(result, (uint32_t)table_row(uses, i)[USE_SCOPE]))
            memmove(table_row(uses, kept++), table_row(uses, i), uses->width * sizeof(uint64_t));
    uses->rows = kept;
}

static void conclude(struct result *result)
{
    if (result->is_diagnosed)
        return;
    struct table uses = profile_load(result->profile, object_tables[OBJECT_USES].name, NO_VALUE);
    struct data_objects objects = data_objects_create(result);
    struct basis basis = choose_basis(result);
    basis.objects = &objects;
    keep_uses_in_focus(result, &basis, &uses);
    find_loop(result, &basis, &uses);
    find_object(result, &basis, &uses);
    free(basis.own);
    free(basis.own_time);
    data_objects_free(&objects);
    table_free(&uses);
}

const struct feature hotspots_feature = {.name = "hotspots", .conclude = conclude};
