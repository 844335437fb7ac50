/* Finds the worst loop and the worst data object. */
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
};

/* Less than one percent of the application's is no finding. */
static bool matters(const struct basis *basis, uint64_t value)
{
    return value > basis->in_focus / 100;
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

static void append_object_in_loop(const struct result *result, const struct basis *basis,
                                  const struct table *uses, uint32_t loop, char **text)
{
    const uint64_t *worst = NULL;
    FOR_ROWS (const uint64_t, use, uses)
        if (use[USE_SCOPE] == loop && (!worst || use[basis->use_column] > worst[basis->use_column]))
            worst = use;
    if (!worst || worst[OBJECT_KIND] == OBJECT_UNKNOWN)
        return;
    char *phrase = object_phrase(result, worst);
    text_append(text, " %s of them are on %s.", format_count(worst[basis->use_column]).text,
                phrase);
    free(phrase);
}

static void find_loop(struct result *result, const struct basis *basis, const struct table *uses)
{
    uint64_t *own = values_outside_inner_loops(result, basis->metric);
    struct u32_array ranked = rank_in_focus(result, SCOPE_LOOP, own);
    if (ranked.count > 0 && matters(basis, own[ranked.items[0]])) {
        uint32_t loop = ranked.items[0];
        const struct metric *accesses = metrics_find_additive(&result->metrics, "accesses");
        char *label = scope_label(&result->tree, loop);
        char *share = share_of(basis, own[loop]);
        char *text = text_format("The worst loop, %s, has %s", label, share);
        if (accesses && basis->use_column == USE_MISSES)
            text_append(&text, ": %s of its accesses miss",
                        format_percent(own[loop], own_value(result, accesses, loop)).text);
        text_append(&text, ".");
        append_object_in_loop(result, basis, uses, loop, &text);
        ARRAY_PUSH(&result->findings, text);
        free(share);
        free(label);
    }
    free(ranked.items);
    free(own);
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
            total += table_row(uses, i)[basis->use_column];
            if (table_row(uses, i)[basis->use_column] > largest[basis->use_column])
                largest = table_row(uses, i);
        }
        if (total > worst_total && largest[OBJECT_KIND] != OBJECT_UNKNOWN) {
            worst = largest;
            worst_total = total;
        }
    }
    if (!worst || !matters(basis, worst_total))
        return;
    char *phrase = object_phrase(result, worst);
    char *share = share_of(basis, worst_total);
    char *label = scope_label(&result->tree, (uint32_t)worst[USE_SCOPE]);
    ARRAY_PUSH(&result->findings,
               text_format("The worst object, %s, has %s; %s of them come from %s.", phrase, share,
                           format_count(worst[basis->use_column]).text, label));
    free(label);
    free(share);
    free(phrase);
}

static struct basis choose_basis(const struct result *result)
{
    const struct metric *misses = metrics_find_additive(&result->metrics, "d1_misses");
    const struct metric *accesses = metrics_find_additive(&result->metrics, "accesses");
    struct basis basis = {misses, "D1 misses", USE_MISSES, 0};
    if (!misses) {
        basis.metric = accesses ? accesses : result_cost(result);
        basis.noun = basis.metric->name;
        basis.use_column = accesses ? USE_ACCESSES : USE_WIDTH;
    }
    basis.in_focus = total_in_focus(result, basis.metric);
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
    struct table uses = profile_load(result->profile, object_tables[OBJECT_USES].name, NO_VALUE);
    struct basis basis = choose_basis(result);
    keep_uses_in_focus(result, &basis, &uses);
    find_loop(result, &basis, &uses);
    find_object(result, &basis, &uses);
    table_free(&uses);
}

const struct feature hotspots_feature = {.name = "hotspots", .conclude = conclude};
