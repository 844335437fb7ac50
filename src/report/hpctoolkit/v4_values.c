/* profile.db and cct.db: the same sparse values, by thread and by context. */
#include "report/hpctoolkit/v4.h"

#include <string.h>

/* What the format calls a profile is a set of values: 0 is the sum, and the threads follow. */
enum { VALUE_PROFILE, VALUE_CONTEXT, VALUE_METRIC, VALUE_AMOUNT };
enum { BY_CONTEXT, BY_METRIC, BY_PROFILE };

struct summer {
    const struct v4_database *database;
    uint64_t *sums; /* by context and metric id */
    bool *is_touched;
    struct u64_array touched;
    struct table values;
};

static uint64_t *sums_of(struct summer *summer, uint64_t context, size_t metric)
{
    if (!summer->is_touched[context])
        ARRAY_PUSH(&summer->touched, context);
    summer->is_touched[context] = true;
    return summer->sums + (context * summer->database->metrics.count + metric) * V4_SCOPE_COUNT;
}

static void add_own(struct summer *summer, uint32_t node, size_t metric, uint64_t value)
{
    const struct v4_database *database = summer->database;
    const struct v4_context *contexts = database->contexts.items;
    bool is_inherited = metric_is_inherited(database->result, database->metrics.items[metric]);
    uint32_t context = database->context_of[node];
    uint32_t holders[2];
    size_t holder_count = is_inherited ? exclusive_holders(database->result, node, holders) : 0;
    for (size_t i = 0; i < holder_count; i++)
        sums_of(summer, database->context_of[holders[i]], metric)[V4_LEXICAL] += value;
    if (node != 0)
        sums_of(summer, context, metric)[V4_LEXICAL] += value;

    bool is_local = true;
    for (uint32_t at = context;; at = contexts[at].parent) {
        enum v4_kind kind = contexts[at].kind;
        uint64_t *sums = sums_of(summer, at, metric);
        if (is_inherited || at == context || kind == V4_TOP)
            sums[V4_EXECUTION] += value;
        if (is_local && kind != V4_TOP)
            sums[V4_LOCAL] += value;
        is_local &= is_inherited && kind > V4_INLINE;
        if (at == V4_PROGRAM)
            return;
    }
}

static void end_profile(struct summer *summer, uint64_t profile)
{
    const struct v4_database *database = summer->database;
    const struct metric *metrics = database->result->metrics.items;
    size_t ids = database->metrics.count * V4_SCOPE_COUNT;
    u64_array_make_set(&summer->touched);
    for (size_t i = 0; i < summer->touched.count; i++) {
        uint64_t context = summer->touched.items[i];
        uint64_t *sums = summer->sums + context * ids;
        for (size_t id = 0; id < ids; id++) {
            const struct metric *metric = &metrics[database->metrics.items[id / V4_SCOPE_COUNT]];
            if (sums[id])
                table_add(&summer->values,
                          (uint64_t[]){profile, context, id,
                                       cell_from_real(metric_amount(metric, sums[id]))});
        }
        memset(sums, 0, ids * sizeof *sums);
        summer->is_touched[context] = false;
    }
    summer->touched.count = 0;
}

/* Frees the costs. */
static void add_profiles(struct summer *summer, struct table costs, uint64_t first_profile)
{
    for (size_t i = 0; i < costs.rows; i++) {
        const uint64_t *own = table_row(&costs, i);
        for (size_t m = 0; m < summer->database->metrics.count; m++)
            if (own[OWN_KEYS + m])
                add_own(summer, (uint32_t)own[OWN_NODE], m, own[OWN_KEYS + m]);
        if (i + 1 == costs.rows || own[costs.width + OWN_THREAD] != own[OWN_THREAD])
            end_profile(summer, first_profile + own[OWN_THREAD]);
    }
    table_free(&costs);
}

/* Rows of a group, a subgroup, a key and a value become a block of values and an index. */
struct block_layout {
    size_t subgroup_size;
    size_t key_size;
};

/* Writes the group's rows from `*next` on, and describes them in the first 32 bytes at `info`. */
static void add_block(struct buffer *file, uint64_t info, const struct table *rows, size_t *next,
                      uint64_t group, struct block_layout layout)
{
    size_t first = *next;
    size_t subgroups = 0;
    for (; *next < rows->rows && table_row(rows, *next)[0] == group; ++*next)
        subgroups += *next == first || table_row(rows, *next)[1] != table_row(rows, *next - 1)[1];
    size_t count = *next - first;
    size_t values_size = (count * (layout.key_size + 8) + layout.subgroup_size - 1) /
                         layout.subgroup_size * layout.subgroup_size;
    uint64_t values = v4_reserve(file, values_size + subgroups * (layout.subgroup_size + 8));
    uint64_t index = values + values_size;
    v4_put(file, info, count, 8);
    v4_put(file, info + 8, values, 8);
    v4_put(file, info + 16, subgroups, layout.subgroup_size);
    v4_put(file, info + 24, index, 8);
    for (size_t i = 0; i < count; i++, values += layout.key_size + 8) {
        const uint64_t *row = table_row(rows, first + i);
        v4_put(file, values, row[2], layout.key_size);
        v4_put(file, values + layout.key_size, row[VALUE_AMOUNT], 8);
        if (i > 0 && row[1] == (row - rows->width)[1])
            continue;
        v4_put(file, index, row[1], layout.subgroup_size);
        v4_put(file, index + layout.subgroup_size, i, 8);
        index += layout.subgroup_size + 8;
    }
}

/* Returns the offset of the records. */
static uint64_t add_infos(struct buffer *file, size_t count, size_t size)
{
    uint64_t head = v4_reserve(file, 16);
    uint64_t infos = v4_reserve(file, count * size);
    v4_put(file, head, infos, 8);
    v4_put(file, head + 8, count, 4);
    v4_put(file, head + 12, size, 1);
    v4_end_section(file, 0, head);
    return infos;
}

static uint64_t add_tuple(struct buffer *file, const struct result *result, const uint64_t *thread)
{
    enum { RANK = 2, THREAD = 3, IDS = 2 };
    uint64_t rank = result_rank(result, thread[THREAD_PROCESS]);
    const uint64_t ids[IDS][2] = {{RANK, rank == NO_VALUE ? thread[THREAD_PROCESS] : rank},
                                  {THREAD, thread[THREAD_NUMBER]}};
    uint64_t tuple = v4_reserve(file, 8 + 16 * IDS);
    v4_put(file, tuple, IDS, 2);
    for (size_t i = 0; i < IDS; i++) {
        v4_put(file, tuple + 8 + 16 * i, ids[i][0], 1);
        v4_put(file, tuple + 12 + 16 * i, ids[i][1], 4);
        v4_put(file, tuple + 16 + 16 * i, ids[i][1], 8);
    }
    return tuple;
}

static bool write_profiles(const struct v4_database *database, const struct table *values,
                           struct error *error)
{
    enum { INFO = 48, IS_SUMMARY = 1 };
    const struct result *result = database->result;
    size_t profiles = 1 + (has_costs_by_thread(result) ? result->threads.rows : 1);
    struct buffer file = {0};
    v4_begin(&file, "prof", 2);
    uint64_t infos = add_infos(&file, profiles, INFO);
    v4_put(&file, infos + 40, IS_SUMMARY, 4);
    uint64_t tuples = v4_reserve(&file, 0);
    for (size_t i = 1; i < profiles; i++)
        v4_put(&file, infos + INFO * i + 32,
               add_tuple(&file, result, table_row(&result->threads, i - 1)), 8);
    v4_end_section(&file, 1, tuples);
    for (size_t i = 0, next = 0; i < profiles; i++)
        add_block(&file, infos + INFO * i, values, &next, i, (struct block_layout){4, 2});
    return v4_save(&file, "_prof.db", database->folder, "profile.db", error);
}

static bool write_contexts(const struct v4_database *database, struct table *values,
                           struct error *error)
{
    enum { INFO = 32 };
    size_t kept = 0;
    FOR_ROWS (const uint64_t, row, values) {
        const uint64_t turned[] = {[BY_CONTEXT] = row[VALUE_CONTEXT],
                                   [BY_METRIC] = row[VALUE_METRIC],
                                   [BY_PROFILE] = row[VALUE_PROFILE],
                                   [VALUE_AMOUNT] = row[VALUE_AMOUNT]};
        if (turned[BY_PROFILE] > 0)
            memcpy(table_row(values, kept++), turned, sizeof turned);
    }
    values->rows = kept;
    table_sort(values, order_by_keys(VALUE_AMOUNT));

    struct buffer file = {0};
    v4_begin(&file, "ctxt", 1);
    uint64_t infos = add_infos(&file, database->contexts.count, INFO);
    for (size_t i = 0, next = 0; i < database->contexts.count; i++)
        add_block(&file, infos + INFO * i, values, &next, i, (struct block_layout){2, 4});
    return v4_save(&file, "__ctx.db", database->folder, "cct.db", error);
}

bool v4_write_values(const struct v4_database *database, struct error *error)
{
    size_t contexts = database->contexts.count;
    struct summer summer = {
        .database = database,
        .sums = allocate(contexts, database->metrics.count * V4_SCOPE_COUNT * sizeof(uint64_t)),
        .is_touched = allocate(contexts, sizeof(bool)),
        .values = table_create("", "", "profile context metric value"),
    };
    add_profiles(&summer, own_costs_of_all(database->result, &database->metrics), 0);
    add_profiles(&summer, own_costs_by_thread(database->result, &database->metrics), 1);
    bool ok = !error_is_set(error) && write_profiles(database, &summer.values, error) &&
              write_contexts(database, &summer.values, error);
    table_free(&summer.values);
    free(summer.touched.items);
    free(summer.is_touched);
    free(summer.sums);
    return ok;
}
