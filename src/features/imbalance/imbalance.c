/* Finds the rank that does most of the application's work, and the function in which one thread
 * does most beyond the mean of the threads that run it. */
#include "driver/focus.h"
#include "driver/labels.h"
#include "features/imbalance/load.h"

/* By function; or, where values per thread were not kept, for the whole program. */
static struct load *sum_loads(const struct result *result, const struct metric *cost)
{
    struct load *loads = allocate(result->tree.scopes.count, sizeof *loads);
    const struct profile_table *charges = profile_find(result->profile, "thread_sites");
    for (size_t i = 0; !charges && i < result->threads.rows; i++)
        load_add(loads, i, result->focus.thread_costs[i]);
    size_t hint = 0;
    FOR_STORED_ROWS (row, cursor, result->profile, charges) {
        uint32_t line =
            result_next_line(result, row[THREAD_CHARGE_MODULE], row[THREAD_CHARGE_ADDRESS], &hint);
        uint32_t function = scope_tree_enclosing(&result->tree, line, KIND_BIT(SCOPE_FUNCTION));
        uint64_t thread = row[THREAD_CHARGE_THREAD];
        if (function != NO_INDEX && is_in_focus(result, function) &&
            thread < result->threads.rows && result->focus.thread_costs[thread] > 0 &&
            !text_equal(result->tree.scopes.items[function].name, UNKNOWN_FUNCTION))
            load_add(&loads[function], thread,
                     metric_weigh(&result->metrics, cost, row + THREAD_CHARGE_KEYS));
    }
    return loads;
}

static void find_busy_rank(struct result *result, const struct metric *cost)
{
    struct load load = {0};
    for (size_t i = 0; i < result->threads.rows; i++) {
        uint64_t rank = result_rank(result, table_row(&result->threads, i)[THREAD_PROCESS]);
        if (rank != NO_VALUE)
            load_add(&load, rank, result->focus.thread_costs[i]);
    }
    if (load_excess(&load, (double)load.total) > 0 && has_scopes(result, SCOPE_FUNCTION))
        result_add_finding(
            result, 0,
            text_format("Imbalance across ranks: rank %ju has %s %s in the application, "
                        "%.2f times the mean of the %s ranks.",
                        (uintmax_t)load.busiest_member, metric_amount_text(cost, load.busiest).text,
                        cost->name,
                        (double)load.busiest * (double)load.members / (double)load.total,
                        format_count(load.members).text));
}

static void conclude(struct result *result)
{
    if (result->is_diagnosed)
        return;
    const struct metric *cost = result_cost(result);
    find_busy_rank(result, cost);
    struct load *loads = sum_loads(result, cost);
    uint64_t whole = total_in_focus(result, cost);
    double worst_excess = 0;
    uint32_t worst = NO_INDEX;
    for (size_t nth = 0; nth < result->tree.scopes.count; nth++) {
        double excess = load_excess(&loads[result->order[nth]], (double)whole);
        if (excess > worst_excess) {
            worst = result->order[nth];
            worst_excess = excess;
        }
    }
    if (worst != NO_INDEX) {
        const struct load *load = &loads[worst];
        char *label = worst ? scope_label(&result->tree, worst) : text_copy("the whole program");
        char *thread = result_thread_phrase(result, load->busiest_member);
        result_add_finding(
            result, worst,
            text_format("Imbalance in %s: %s has %s %s, %.2f times the mean of the %s "
                        "threads that run it.",
                        label, thread, metric_amount_text(cost, load->busiest).text, cost->name,
                        (double)load->busiest / ((double)load->busiest - worst_excess),
                        format_count(load->members).text));
        free(thread);
        free(label);
    }
    free(loads);
}

const struct feature imbalance_feature = {.name = "imbalance", .conclude = conclude};
