/* Finds the function in which one thread does most beyond the mean of the threads that run it. */
#include "profile/labels.h"

/* Worth a finding: the thread is this far above the mean, and both its excess and the other
 * threads' work are this share of the whole. The last rules out start-up code. */
static const double LEAST_RATIO = 1.2;
static const double LEAST_SHARE = 0.01;

struct load {
    uint64_t threads;
    uint64_t latest_thread;
    uint64_t latest;
    uint64_t busiest_thread;
    uint64_t busiest;
};

static void add_work(struct load *load, uint64_t thread, uint64_t work)
{
    if (work == 0)
        return;
    if (load->threads == 0 || thread != load->latest_thread) {
        load->threads++;
        load->latest_thread = thread;
        load->latest = 0;
    }
    load->latest += work;
    if (load->latest > load->busiest) {
        load->busiest = load->latest;
        load->busiest_thread = thread;
    }
}

/* By function; or, where values per thread were not kept, for the whole program. */
static struct load *sum_loads(const struct profile *profile, const struct metric *cost,
                              struct error *error)
{
    struct load *loads = allocate(profile->tree.scopes.count, sizeof *loads);
    const struct reduced_table *sites = reduced_find(profile->reduced, "thread_sites");
    for (size_t i = 0; !sites && i < profile->threads.rows; i++)
        add_work(
            loads, i,
            metric_weigh(&profile->metrics, cost, table_row(&profile->threads, i) + THREAD_KEYS));
    struct row_cursor cursor = row_cursor_open(profile->reduced, sites, error);
    for (const uint64_t *row; (row = row_cursor_next(&cursor));) {
        uint32_t line = profile_line_of(profile, row[THREAD_SITE_MODULE], row[THREAD_SITE_ADDRESS]);
        uint32_t function = scope_tree_enclosing(&profile->tree, line, KIND_BIT(SCOPE_FUNCTION));
        if (function != NO_INDEX &&
            !text_equal(profile->tree.scopes.items[function].name, UNKNOWN_FUNCTION))
            add_work(&loads[function], row[THREAD_SITE_THREAD],
                     metric_weigh(&profile->metrics, cost, row + THREAD_SITE_KEYS));
    }
    row_cursor_close(&cursor);
    return loads;
}

void profile_find_imbalance(struct profile *profile, struct error *error)
{
    const struct metric *cost = profile_cost(profile);
    struct load *loads = sum_loads(profile, cost, error);
    double least = LEAST_SHARE * (double)cost->cells[0];
    double worst_excess = least;
    uint32_t worst = NO_INDEX;
    for (size_t place = 0; place < profile->tree.scopes.count; place++) {
        uint32_t scope = profile->order[place];
        double busiest = (double)loads[scope].busiest;
        double mean = (double)cost->cells[scope] / (double)max_u64(loads[scope].threads, 1);
        if (busiest >= LEAST_RATIO * mean && busiest - mean > worst_excess &&
            (double)cost->cells[scope] - busiest >= least) {
            worst = scope;
            worst_excess = busiest - mean;
        }
    }
    if (worst != NO_INDEX) {
        const struct load *load = &loads[worst];
        char *label = worst ? scope_label(&profile->tree, worst) : text_copy("the whole program");
        char *thread = profile_thread_phrase(profile, load->busiest_thread);
        ARRAY_PUSH(&profile->findings,
                   text_format("Imbalance in %s: %s has %s %s, %.2f times the mean of the %s "
                               "threads that run it.",
                               label, thread, format_count(load->busiest).text, cost->name,
                               (double)load->busiest / ((double)load->busiest - worst_excess),
                               format_count(load->threads).text));
        free(thread);
        free(label);
    }
    free(loads);
}
