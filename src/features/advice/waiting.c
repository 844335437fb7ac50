/* Finds the loops in which some threads or ranks work while others wait. */
#include "driver/focus.h"
#include "features/advice/diagnosis.h"
#include "features/imbalance/load.h"

#include <math.h>

/* Of the run. Samples alone make threads differ by less than this. */
static const double LEAST_GAIN = 0.05;

struct loads {
    struct load *of_scopes; /* the first is the whole application */
    uint64_t *of_threads;
    double run_length; /* the cost of the thread that has most, with its waiting */
};

/* Samples leave out what ran in the bursts, which can be all the work of a thread that has little.
 */
static uint64_t weigh(const struct evidence *evidence, const uint64_t *measured)
{
    enum { CYCLES_PER_NANOSECOND = 3 };
    struct counts counts = counts_of_row(&evidence->source, measured);
    return (uint64_t)(CYCLES_PER_NANOSECOND * counts.of[TIME] + cycles_in_all(&counts));
}

/* In an OpenMP region, it is the outermost loop that is shared out. */
static uint32_t shared_out_scope(const struct evidence *evidence, const struct loop_evidence *loop)
{
    const struct scope *function =
        evidence_scope(evidence, scope_tree_enclosing(&evidence->result->tree, loop->scope,
                                                      KIND_BIT(SCOPE_FUNCTION)));
    while (is_parallel_region(function->name) && evidence_outer_loop(evidence, loop))
        loop = evidence_outer_loop(evidence, loop);
    return loop->scope;
}

static void sum_loads(const struct evidence *evidence, struct loads *loads)
{
    const struct result *result = evidence->result;
    const struct profile_table *charges =
        profile_find(result->profile, core_tables[CORE_THREAD_CHARGES].name);
    size_t hint = 0;
    FOR_STORED_ROWS (row, cursor, result->profile, charges) {
        uint64_t thread = row[THREAD_CHARGE_THREAD];
        const struct loop_evidence *loop =
            evidence_loop_at(evidence, result_next_line(result, row[THREAD_CHARGE_MODULE],
                                                        row[THREAD_CHARGE_ADDRESS], &hint));
        if (!loop || thread >= result->threads.rows)
            continue;
        uint64_t cost = weigh(evidence, row + THREAD_CHARGE_KEYS);
        load_add(&loads->of_scopes[shared_out_scope(evidence, loop)], thread, cost);
        loads->of_threads[thread] += cost;
    }
    for (size_t i = 0; i < result->threads.rows; i++) {
        const uint64_t *measured = table_row(&result->threads, i) + THREAD_KEYS;
        uint64_t length = weigh(evidence, measured);
        uint64_t cost = metric_weigh(&result->metrics, result_cost(result), measured);
        if (!charges)
            loads->of_threads[i] =
                (uint64_t)((wide_uint)length * result->focus.thread_costs[i] / max_u64(cost, 1));
        loads->run_length = fmax(loads->run_length, (double)length);
        load_add(loads->of_scopes, i, loads->of_threads[i]);
    }
}

/* A thread that does more here, and less elsewhere, keeps nobody waiting. */
static double gain_of(const struct loads *loads, const struct load *load)
{
    const struct load *whole = loads->of_scopes;
    double excess = load_excess(load, (double)whole->total);
    if (excess == 0)
        return 0;
    double mean = (double)whole->total / (double)whole->members;
    return fmin(excess, (double)loads->of_threads[load->busiest_member] - mean) / loads->run_length;
}

static struct diagnosis describe(const struct evidence *evidence, const struct loads *loads,
                                 uint32_t scope)
{
    const struct result *result = evidence->result;
    const struct load *load = &loads->of_scopes[scope];
    char *thread = result_thread_phrase(result, load->busiest_member);
    struct diagnosis diagnosis = {
        .kind = ADVICE_IMBALANCE,
        .scope = scope,
        .share = (double)load->busiest / loads->run_length,
        .gain = gain_of(loads, load),
        .cause =
            text_format("Imbalance: %s has %.2f times the mean work of the %s threads that run "
                        "this code, and the others wait for it.",
                        thread, (double)load->busiest * (double)load->members / (double)load->total,
                        format_count(load->members).text),
        .remedy = text_copy(result->processes.rows > 1
                                ? "Divide the work evenly among the ranks, and among their threads."
                                : "Divide the work evenly, as with schedule(dynamic) in OpenMP."),
    };
    if (scope == 0)
        text_append(&diagnosis.remedy, " To learn the loop, analyze again with -M stats.");
    free(thread);
    return diagnosis;
}

void diagnose_imbalance(const struct evidence *evidence, struct diagnoses *diagnoses)
{
    const struct result *result = evidence->result;
    struct loads loads = {
        .of_scopes = allocate(result->tree.scopes.count, sizeof *loads.of_scopes),
        .of_threads = allocate(result->threads.rows, sizeof *loads.of_threads),
    };
    sum_loads(evidence, &loads);
    bool has_loops = profile_find(result->profile, core_tables[CORE_THREAD_CHARGES].name) != NULL;
    for (uint32_t scope = has_loops; scope < result->tree.scopes.count; scope++)
        if (gain_of(&loads, &loads.of_scopes[scope]) >= LEAST_GAIN)
            ARRAY_PUSH(diagnoses, describe(evidence, &loads, scope));
    free(loads.of_threads);
    free(loads.of_scopes);
}
