/* Metrics per thread (-M thread), and their spread across processes and threads (-M stats).
 *
 * A scope's spread cannot be had from its instructions' spreads, so each thread's charges are
 * summed up the tree first. Threads stream by one at a time: memory follows the scopes, not the
 * threads. */
#include "driver/steps.h"

#include <math.h>
#include <string.h>

enum { MOST_THREAD_CELLS = 1 << 27 };

struct moments {
    uint64_t members; /* that touched the scope */
    uint64_t sum;
    wide_uint squares;
    uint64_t min;
    uint64_t max;
    uint64_t argmax;
};

/* One population, and the sums of its current member. */
struct tally {
    uint64_t *sums; /* by scope and measured metric */
    bool *is_touched;
    struct u32_array touched;
    struct moments *moments; /* by scope and additive metric */
};

struct spreader {
    struct result *result;
    struct u32_array additive;
    bool *is_measured;   /* by process and additive metric: whether its input has that metric */
    uint64_t *processes; /* by additive metric: how many such there are */
    bool wants_spread;
    struct tally tallies[POPULATION_COUNT];
    uint64_t thread;
};

static uint64_t *touch(const struct spreader *spreader, struct tally *tally, uint32_t scope)
{
    if (!tally->is_touched[scope])
        ARRAY_PUSH(&tally->touched, scope);
    tally->is_touched[scope] = true;
    return tally->sums + scope * spreader->result->metrics.measured;
}

static void add_values(const struct spreader *spreader, struct tally *tally, uint32_t scope,
                       const uint64_t *values, bool is_inherited)
{
    const struct metrics *metrics = &spreader->result->metrics;
    uint64_t *sums = touch(spreader, tally, scope);
    for (size_t m = 0; m < metrics->measured; m++)
        if (!is_inherited || metrics->items[m].kind != METRIC_OWN)
            sums[m] += values[m];
}

static void add_moments(struct moments *moments, uint64_t value, uint64_t member)
{
    moments->squares += (wide_uint)value * value;
    moments->sum += value;
    moments->min = moments->members++ == 0 ? value : min_u64(moments->min, value);
    if (value > moments->max) {
        moments->max = value;
        moments->argmax = member;
    }
}

static void end_member(struct spreader *spreader, enum population population, uint64_t member,
                       uint64_t process)
{
    struct metrics *metrics = &spreader->result->metrics;
    struct tally *tally = &spreader->tallies[population];
    size_t width = spreader->additive.count;
    const bool *is_measured = spreader->is_measured + process * width;
    bool keeps_values = population == ACROSS_THREADS && metrics->per_thread > 0;
    for (size_t i = 0; i < tally->touched.count; i++) {
        uint32_t scope = tally->touched.items[i];
        uint64_t *sums = tally->sums + scope * metrics->measured;
        for (size_t a = 0; a < width; a++) {
            uint64_t value =
                metric_weigh(metrics, &metrics->items[spreader->additive.items[a]], sums);
            if (is_measured[a])
                add_moments(&tally->moments[scope * width + a], value, member);
            if (keeps_values &&
                metrics->items[spreader->additive.items[a]].cells[scope] != NO_VALUE)
                metrics->items[metrics->first_of_thread + member * width + a].cells[scope] = value;
        }
        if (population == ACROSS_THREADS)
            add_values(spreader, &spreader->tallies[ACROSS_PROCESSES], scope, sums, false);
        memset(sums, 0, metrics->measured * sizeof *sums);
        tally->is_touched[scope] = false;
    }
    tally->touched.count = 0;
}

static uint64_t process_of(const struct result *result, uint64_t thread)
{
    return thread < result->threads.rows ? table_row(&result->threads, thread)[THREAD_PROCESS]
                                         : NO_VALUE;
}

static void switch_thread(struct spreader *spreader, uint64_t next)
{
    if (next == spreader->thread)
        return;
    uint64_t process = process_of(spreader->result, spreader->thread);
    bool exists = process < spreader->result->processes.rows;
    if (exists)
        end_member(spreader, ACROSS_THREADS, spreader->thread, process);
    if (exists && process != process_of(spreader->result, next))
        end_member(spreader, ACROSS_PROCESSES, process, process);
    spreader->thread = next;
}

static void read_charges(struct spreader *spreader, const struct profile_table *table)
{
    const struct result *result = spreader->result;
    bool has_threads = text_equal(table->schema.name, "thread_sites");
    size_t hint = 0;
    FOR_STORED_ROWS (row, cursor, result->profile, table) {
        const uint64_t *charge = has_threads ? row + THREAD_CHARGE_MODULE : row;
        uint64_t thread = has_threads ? row[THREAD_CHARGE_THREAD] : 0;
        if (process_of(result, thread) >= result->processes.rows) {
            row_cursor_reject(&cursor);
            break;
        }
        switch_thread(spreader, thread);
        uint32_t own =
            result_next_line(result, charge[CHARGE_MODULE], charge[CHARGE_ADDRESS], &hint);
        for (uint32_t scope = own; scope != NO_INDEX;
             scope = result->tree.scopes.items[scope].parent)
            add_values(spreader, &spreader->tallies[ACROSS_THREADS], scope, charge + CHARGE_KEYS,
                       scope != own);
    }
    switch_thread(spreader, NO_VALUE);
}

/* Subtracting in integers, around the mean's whole part, avoids cancellation. */
static double deviation(uint64_t sum, wide_uint squares, uint64_t members)
{
    wide_uint whole = sum / members;
    wide_uint around = squares - 2 * whole * sum + whole * whole * members;
    double fraction = (double)(sum % members) / (double)members;
    return sqrt(fmax(0, (double)around / (double)members - fraction * fraction));
}

/* All processes that have the metric count, but only the threads that ran the scope's function: a
 * helper thread that never enters a solver does not make it imbalanced. */
static uint64_t population_size(const struct spreader *spreader, enum population population,
                                uint32_t scope, size_t additive)
{
    if (population == ACROSS_PROCESSES)
        return spreader->processes[additive];
    uint32_t function =
        scope_tree_enclosing(&spreader->result->tree, scope, KIND_BIT(SCOPE_FUNCTION));
    size_t holder = function == NO_INDEX ? scope : function;
    return spreader->tallies[population]
        .moments[holder * spreader->additive.count + additive]
        .members;
}

static void store_statistics(const struct spreader *spreader, enum population population,
                             uint32_t scope)
{
    const struct metrics *metrics = &spreader->result->metrics;
    const struct tally *tally = &spreader->tallies[population];
    for (size_t a = 0; a < spreader->additive.count; a++) {
        const struct metric *metric = &metrics->items[spreader->additive.items[a]];
        const struct moments *moments = &tally->moments[scope * spreader->additive.count + a];
        uint64_t members = max_u64(population_size(spreader, population, scope, a), 1);
        uint64_t sum = moments->sum;
        double mean = (double)sum / (double)members;
        double sdev = deviation(sum, moments->squares, members);
        const uint64_t cells[STATISTIC_COUNT] = {
            [STAT_MEAN] = cell_from_real(mean / metric_cells_per_unit(metric)),
            [STAT_SDEV] = cell_from_real(sdev / metric_cells_per_unit(metric)),
            [STAT_CV] = cell_from_real(sum ? sdev / mean : 0),
            [STAT_MIN] = moments->members < members ? 0 : moments->min,
            [STAT_MAX] = moments->max,
            [STAT_ARGMAX] = sum ? moments->argmax : NO_VALUE,
        };
        for (enum statistic statistic = 0; statistic < STATISTIC_COUNT; statistic++)
            metric_spread(metrics, metric, population, statistic)->cells[scope] =
                metric->cells[scope] == NO_VALUE ? NO_VALUE : cells[statistic];
    }
}

/* A process has the metrics of each group in which it has any value. */
static void find_populations(struct spreader *spreader)
{
    const struct result *result = spreader->result;
    const struct metric *metrics = result->metrics.items;
    size_t measured = result->metrics.measured;
    size_t width = spreader->additive.count;
    struct pair_map has_group = {0}; /* by process and group */
    for (size_t thread = 0; thread < result->threads.rows; thread++)
        for (size_t m = 0; m < measured; m++)
            if (table_row(&result->threads, thread)[THREAD_KEYS + m] > 0)
                *pair_map_slot(&has_group, process_of(result, thread),
                               text_hash(0, metrics[m].group)) = true;

    spreader->is_measured = allocate(result->processes.rows * width, sizeof(bool));
    spreader->processes = allocate(width, sizeof(uint64_t));
    for (size_t i = 0; i < result->processes.rows * width; i++) {
        const uint64_t *weights = metrics[spreader->additive.items[i % width]].weights;
        for (size_t m = 0; m < measured; m++)
            spreader->is_measured[i] |=
                weights[m] && pair_map_get(&has_group, i / width, text_hash(0, metrics[m].group));
        spreader->processes[i % width] += spreader->is_measured[i];
    }
    pair_map_free(&has_group);
}

static bool add_thread_metrics(struct spreader *spreader, struct error *error)
{
    struct result *result = spreader->result;
    size_t scopes = result->tree.scopes.count;
    size_t columns = result->threads.rows * spreader->additive.count;
    if (columns > MOST_THREAD_CELLS / scopes)
        return FAIL(error,
                    "-M thread: %zu columns by %zu scopes exceed the limit of 2^27 values; use -M "
                    "stats, and tables/threads.csv",
                    columns, scopes);
    result->metrics.first_of_thread = result->metrics.count;
    result->metrics.per_thread = spreader->additive.count;
    for (size_t column = 0; column < columns; column++) {
        const struct metric *whole =
            &result->metrics.items[spreader->additive.items[column % spreader->additive.count]];
        struct metric model = *whole;
        char *name =
            text_format("%s:%s", whole->name,
                        result_thread_name(result, column / spreader->additive.count).text);
        struct metric *metric = metrics_add(&result->metrics, name, METRIC_OF_THREAD, VALUE_COUNT);
        metric->decimals = model.decimals;
        metric->is_shown = model.is_shown;
        metric->has_percent = model.kind != METRIC_OWN;
        metric->holder = model.holder;
        metric->cells = allocate(scopes, sizeof(uint64_t));
        for (size_t scope = 0; scope < scopes; scope++)
            metric->cells[scope] = model.cells[scope] == NO_VALUE ? NO_VALUE : 0;
    }
    return true;
}

static void run_spreader(struct spreader *spreader, const struct profile_table *table)
{
    size_t scopes = spreader->result->tree.scopes.count;
    for (size_t population = 0; population < POPULATION_COUNT; population++)
        spreader->tallies[population] = (struct tally){
            .sums = allocate(scopes, spreader->result->metrics.measured * sizeof(uint64_t)),
            .is_touched = allocate(scopes, sizeof(bool)),
            .moments = allocate(scopes, spreader->additive.count * sizeof(struct moments)),
        };
    read_charges(spreader, table);
    for (enum population population = 0; population < POPULATION_COUNT; population++) {
        struct tally *tally = &spreader->tallies[population];
        for (uint32_t scope = 0; spreader->wants_spread && scope < scopes; scope++)
            store_statistics(spreader, population, scope);
        free(tally->sums);
        free(tally->is_touched);
        free(tally->touched.items);
        free(tally->moments);
    }
}

bool result_spread(struct result *result, uint64_t modes, struct error *error)
{
    if (!(modes & (MODE_STATS | MODE_THREAD)))
        return true;
    const struct profile_table *table =
        profile_find(result->profile, result->threads.rows > 1 ? "thread_sites" : "sites");
    if (!table)
        return FAIL(error, "%s: holds no values per thread; analyze the inputs again with -M stats",
                    result->profile->path);

    struct spreader spreader = {.result = result, .wants_spread = modes & MODE_STATS};
    spreader.additive = metrics_summed(&result->metrics, false);
    find_populations(&spreader);
    if (!(modes & MODE_THREAD) || add_thread_metrics(&spreader, error))
        run_spreader(&spreader, table);
    free(spreader.additive.items);
    free(spreader.is_measured);
    free(spreader.processes);
    return !error_is_set(error);
}
