/* Finds the rank that does most of the application's work, and the function in which one thread
 * does most beyond the mean of the threads that run it. */
#include "driver/focus.h"
#include "driver/labels.h"

/* Worth a finding: the thread is this far above the mean, and both its excess and the other
 * threads' work are this share of the whole. The last rules out start-up code. */
static const double LEAST_RATIO = 1.2;
static const double LEAST_SHARE = 0.01;

struct load {
    uint64_t total;
    uint64_t members; /* threads or ranks */
    uint64_t latest_member;
    uint64_t latest;
    uint64_t busiest_member;
    uint64_t busiest;
};

static void add_work(struct load *load, uint64_t member, uint64_t work)
{
    if (work == 0)
        return;
    if (load->members == 0 || member != load->latest_member) {
        load->members++;
        load->latest_member = member;
        load->latest = 0;
    }
    load->total += work;
    load->latest += work;
    if (load->latest > load->busiest) {
        load->busiest = load->latest;
        load->busiest_member = member;
    }
}

/* By function; or, where values per thread were not kept, for the whole program. */
static struct load *sum_loads(const struct result *result, const struct metric *cost)
{
    struct load *loads = allocate(result->tree.scopes.count, sizeof *loads);
    const struct profile_table *charges = profile_find(result->profile, "thread_sites");
    for (size_t i = 0; !charges && i < result->threads.rows; i++)
        add_work(loads, i, result->focus.thread_costs[i]);
    size_t hint = 0;
    FOR_STORED_ROWS (row, cursor, result->profile, charges) {
        uint32_t line =
            result_next_line(result, row[THREAD_CHARGE_MODULE], row[THREAD_CHARGE_ADDRESS], &hint);
        uint32_t function = scope_tree_enclosing(&result->tree, line, KIND_BIT(SCOPE_FUNCTION));
        uint64_t thread = row[THREAD_CHARGE_THREAD];
        if (function != NO_INDEX && is_in_focus(result, function) &&
            thread < result->threads.rows && result->focus.thread_costs[thread] > 0 &&
            !text_equal(result->tree.scopes.items[function].name, UNKNOWN_FUNCTION))
            add_work(&loads[function], thread,
                     metric_weigh(&result->metrics, cost, row + THREAD_CHARGE_KEYS));
    }
    return loads;
}

/* How far the busiest is above the mean; 0 unless that is worth a finding. */
static double excess_of(const struct load *load, uint64_t whole)
{
    double least = LEAST_SHARE * (double)whole;
    double busiest = (double)load->busiest;
    double mean = (double)load->total / (double)max_u64(load->members, 1);
    bool matters = busiest >= LEAST_RATIO * mean && busiest - mean > least &&
                   (double)load->total - busiest >= least;
    return matters ? busiest - mean : 0;
}

static void find_busy_rank(struct result *result, const struct metric *cost)
{
    struct load load = {0};
    for (size_t i = 0; i < result->threads.rows; i++) {
        uint64_t rank = result_rank(result, table_row(&result->threads, i)[THREAD_PROCESS]);
        if (rank != NO_VALUE)
            add_work(&load, rank, result->focus.thread_costs[i]);
    }
    if (excess_of(&load, load.total) > 0 && has_scopes(result, SCOPE_FUNCTION))
        ARRAY_PUSH(&result->findings,
                   text_format("Imbalance across ranks: rank %ju has %s %s in the application, "
                               "%.2f times the mean of the %s ranks.",
                               (uintmax_t)load.busiest_member,
                               metric_amount_text(cost, load.busiest).text, cost->name,
                               (double)load.busiest * (double)load.members / (double)load.total,
                               format_count(load.members).text));
}

static void conclude(struct result *result)
{
    const struct metric *cost = result_cost(result);
    find_busy_rank(result, cost);
    struct load *loads = sum_loads(result, cost);
    uint64_t whole = total_in_focus(result, cost);
    double worst_excess = 0;
    uint32_t worst = NO_INDEX;
    for (size_t nth = 0; nth < result->tree.scopes.count; nth++) {
        double excess = excess_of(&loads[result->order[nth]], whole);
        if (excess > worst_excess) {
            worst = result->order[nth];
            worst_excess = excess;
        }
    }
    if (worst != NO_INDEX) {
        const struct load *load = &loads[worst];
        char *label = worst ? scope_label(&result->tree, worst) : text_copy("the whole program");
        char *thread = result_thread_phrase(result, load->busiest_member);
        ARRAY_PUSH(&result->findings,
                   text_format("Imbalance in %s: %s has %s %s, %.2f times the mean of the %s "
                               "threads that run it.",
                               label, thread, metric_amount_text(cost, load->busiest).text,
                               cost->name,
                               (double)load->busiest / ((double)load->busiest - worst_excess),
                               format_count(load->members).text));
        free(thread);
        free(label);
    }
    free(loads);
}

const struct feature imbalance_feature = {.name = "imbalance", .conclude = conclude};
