#include "features/advice/study.h"

#include "binary/data_flow.h"
#include "features/sharing/tables.h"
#include "source/variables.h"

#include <math.h>

/* Well below what a finding needs, since several loops can add up to one. */
static const double LEAST_SHARE = 0.003;

/* The model's cycles for a miss assume that this many overlap. */
enum { OVERLAPPING_MISSES = 3 };

/* One instruction's part in the transfers of a shared line. */
struct transfers {
    uint32_t line;
    uint32_t object;
    struct counts counts;
};

struct transfer_list {
    ARRAY_FIELDS(struct transfers);
};

static struct transfer_list list_transfers(struct evidence *evidence)
{
    const struct result *result = evidence->result;
    struct table charges =
        profile_load(result->profile, sharing_tables[SHARER_CHARGES].name, NO_VALUE);
    uint64_t watched = charges.rows ? table_row(&charges, charges.rows - 1)[SHARER_LINE] + 1 : 0;
    struct table lines = profile_load(result->profile, sharing_tables[SHARED_LINES].name, watched);
    struct transfer_list list = {0};
    FOR_ROWS (const uint64_t, charge, &charges) {
        if (charge[SHARER_LINE] >= lines.rows)
            continue;
        const uint64_t *line = table_row(&lines, charge[SHARER_LINE]);
        double part = (double)(charge[SHARER_READS] + charge[SHARER_WRITES]) /
                      (double)max_u64(line[SHARING_READS] + line[SHARING_WRITES], 1);
        struct transfers transfers = {
            .line = result_line_of(result, charge[SHARER_MODULE], charge[SHARER_CODE]),
            .object = data_objects_number(&evidence->objects, charge + SHARER_OBJECT),
        };
        transfers.counts.of[line[SHARING_KIND] ? TRUE_TRANSFERS : FALSE_TRANSFERS] =
            fmin(part, 1) * (double)line[SHARING_CONTENTION];
        ARRAY_PUSH(&list, transfers);
    }
    table_free(&lines);
    table_free(&charges);
    return list;
}

/* What the metrics lack also belongs to the modelled total. */
static void add_to_loop(struct evidence *evidence, struct loop_evidence *loop,
                        const struct counts *counts)
{
    evidence->total_cost -= evidence_cost(evidence, &loop->counts);
    counts_add(&loop->counts, counts, 1);
    evidence->total_cost += evidence_cost(evidence, &loop->counts);
}

static void choose_loops(struct evidence *evidence)
{
    FOR_EACH (const struct loop_evidence, loop, &evidence->loops) {
        double cost = evidence->is_timed ? loop->counts.of[TIME] : cycles_in_all(&loop->counts);
        if (cost < LEAST_SHARE * evidence->total_cost)
            continue;
        for (const struct loop_evidence *outer = loop; outer;
             outer = evidence_outer_loop(evidence, outer))
            evidence_loop_at(evidence, outer->scope)->is_studied = true;
    }
}

static struct use *find_use(struct loop_evidence *loop, uint32_t object)
{
    FOR_EACH (struct use, use, &loop->uses)
        if (use->object == object)
            return use;
    return NULL;
}

static void add_access(struct loop_evidence *loop, uint32_t object, struct access access)
{
    struct use *use = find_use(loop, object);
    if (!use) {
        ARRAY_PUSH(&loop->uses, (struct use){.object = object});
        use = ARRAY_LAST(&loop->uses);
    }
    counts_add(&use->counts, &access.counts, 1);
    FOR_EACH (struct access, known, &use->accesses) {
        if (known->address == access.address) {
            counts_add(&known->counts, &access.counts, 1);
            return;
        }
    }
    ARRAY_PUSH(&use->accesses, access);
}

static void add_accesses(struct evidence *evidence)
{
    const struct result *result = evidence->result;
    struct table walks = profile_load(result->profile, advice_tables[ADVICE_WALKS].name, NO_VALUE);
    const struct profile_table *sites =
        profile_find(result->profile, object_tables[OBJECT_CHARGES].name);
    FOR_STORED_ROWS (row, cursor, result->profile, sites) {
        const uint64_t *site = row + OBJECT_WIDTH;
        uint32_t line = result_line_of(result, site[CHARGE_MODULE], site[CHARGE_ADDRESS]);
        struct loop_evidence *loop = evidence_loop_at(evidence, line);
        if (!loop || !loop->is_studied)
            continue;
        struct access access = {site[CHARGE_ADDRESS], line,
                                .counts = counts_of_row(&evidence->source, site + CHARGE_KEYS)};
        struct row_order order = order_by_keys(CHARGE_KEYS);
        size_t at;
        COUNT_LEADING(at, walks.rows, index,
                      compare_rows(order, table_row(&walks, index), site) < 0);
        if (at < walks.rows && compare_rows(order, table_row(&walks, at), site) == 0)
            access.walk = walk_from_row(table_row(&walks, at));
        add_access(loop, data_objects_number(&evidence->objects, row), access);
    }
    table_free(&walks);
}

static void add_code(struct evidence *evidence)
{
    const struct result *result = evidence->result;
    size_t hint = 0;
    FOR_STORED_ROWS (row, cursor, result->profile, profile_find(result->profile, "sites")) {
        struct loop_evidence *loop = evidence_loop_at(
            evidence, result_next_line(result, row[CHARGE_MODULE], row[CHARGE_ADDRESS], &hint));
        if (loop && loop->is_studied)
            ARRAY_PUSH(&loop->code, row[CHARGE_ADDRESS]);
    }
}

static struct data_flow decode_loop(const struct result *result, const struct loop_evidence *loop)
{
    const struct result_module *module = &result->modules.items[loop->module];
    enum elf_absence absence;
    struct elf_file *file = module->answer.status == MODULE_DESCRIBED
                                ? elf_file_find(result->rules, module->question.path,
                                                module->question.build_id, &absence)
                                : NULL;
    struct data_flow flow = file ? data_flow_decode(file, &loop->code) : (struct data_flow){0};
    elf_file_close(file);
    return flow;
}

static void add_chain(struct evidence *evidence, struct loop_evidence *loop, struct use *use,
                      const struct data_flow *flow)
{
    bool is_chained = false;
    FOR_EACH (const struct access, access, &use->accesses)
        is_chained |= access->walk.is_known && data_flow_is_chained(flow, access->address);
    struct counts chain = {0};
    chain.of[CHAINED_CYCLES] = (OVERLAPPING_MISSES - 1) * cycles_of_memory(&use->counts);
    if (!is_chained || (use_walk(use)->depth > 0 &&
                        use->counts.of[UNHIDDEN_L2_MISSES] * 2 <= use->counts.of[L2_MISSES]))
        return;
    counts_add(&use->counts, &chain, 1);
    add_to_loop(evidence, loop, &chain);
}

/* The elements that a loop loads from an array, or stores in it, for each execution of its busiest
 * such access. 0 unless it takes them in order, and often. */
static double count_elements(const struct loop_evidence *loop, const struct use *use,
                             enum count_name kind, double lane_size)
{
    enum { LARGEST_SCALAR = 8 };
    const struct access *busiest = use->accesses.items;
    double bytes = 0;
    double elements = 0;
    FOR_EACH (const struct access, access, &use->accesses) {
        double size = access->walk.size;
        bytes += access->counts.of[kind] * size;
        elements += access->counts.of[kind] * (size > LARGEST_SCALAR ? size / lane_size : 1);
        busiest = access->counts.of[kind] > busiest->counts.of[kind] ? access : busiest;
    }
    double executions = busiest->counts.of[kind];
    double advance = busiest->walk.levels[0].stride * executions;
    bool counts = advance > 0 && advance <= bytes * 1.1 && executions * 16 >= loop->executions;
    return counts ? elements / executions : 0;
}

/* Vectors and unrolling hide the source's iterations. Each takes at least one element of each array
 * that the loop goes through, so the least used of those tells their number. */
static double count_iterations(const struct loop_evidence *loop, unsigned lane_size)
{
    double least = INFINITY;
    FOR_EACH (const struct use, use, &loop->uses)
        for (enum count_name kind = LOADS; kind <= STORES; kind++) {
            size_t element_size = lane_size ? lane_size : sizeof(double);
            double elements = count_elements(loop, use, kind, (double)element_size);
            if (elements > 0)
                least = fmin(least, elements);
        }
    return loop->executions * (isinf(least) ? 1 : least);
}

static bool names_an_object(const struct evidence *evidence, const char *name)
{
    FOR_EACH (const struct data_object, object, &evidence->objects)
        if (object->function != NO_INDEX && text_equal(object->variable, name))
            return true;
    return false;
}

/* An array on the stack has no allocation, so only the statement that uses it gives its name. */
static char *name_use(struct evidence *evidence, const struct use *use)
{
    enum { MOST_GUESSES = 3 };
    const struct data_object *object = use_object(evidence, use);
    if (*object->variable)
        return text_copy(object->variable);
    const struct access *access = use->accesses.items;
    const struct scope *line = evidence_scope(evidence, access->line);
    struct source_line at = {source_tokens_of(&evidence->objects.sources, line->file), line->line,
                             line->line};
    struct text_list names = variables_subscripted(at, access->counts.of[STORES] > 0);
    char *name = NULL;
    for (size_t i = 0; names.count <= MOST_GUESSES && i < names.count; i++)
        if (!names_an_object(evidence, names.items[i]))
            text_append(&name, "%s%s", name ? " or " : "", names.items[i]);
    text_list_free(&names);
    return name ? name : object_phrase(object);
}

static int compare_costs(const struct counts *left, const struct counts *right)
{
    double difference = cycles_of_memory(right) - cycles_of_memory(left);
    return (difference > 0) - (difference < 0);
}

static int compare_accesses(const void *left, const void *right)
{
    const struct access *a = left;
    const struct access *b = right;
    int order = compare_costs(&a->counts, &b->counts);
    return order ? order : compare_u64(a->address, b->address);
}

static int compare_uses(const void *left, const void *right)
{
    const struct use *a = left;
    const struct use *b = right;
    int order = compare_costs(&a->counts, &b->counts);
    return order ? order : compare_u64(a->object, b->object);
}

static void study_loop(struct evidence *evidence, struct loop_evidence *loop)
{
    struct data_flow flow = decode_loop(evidence->result, loop);
    FOR_EACH (struct use, use, &loop->uses) {
        ARRAY_SORT(&use->accesses, compare_accesses);
        use->name = name_use(evidence, use);
        add_chain(evidence, loop, use, &flow);
    }
    ARRAY_SORT(&loop->uses, compare_uses);
    loop->iterations = count_iterations(loop, data_flow_lane_size(&flow));
    free(flow.items);
}

void evidence_study_hot_loops(struct evidence *evidence)
{
    struct transfer_list list = list_transfers(evidence);
    FOR_EACH (const struct transfers, transfers, &list) {
        struct loop_evidence *loop = evidence_loop_at(evidence, transfers->line);
        if (loop)
            add_to_loop(evidence, loop, &transfers->counts);
    }
    choose_loops(evidence);
    add_accesses(evidence);
    add_code(evidence);
    FOR_EACH (const struct transfers, transfers, &list) {
        struct loop_evidence *loop = evidence_loop_at(evidence, transfers->line);
        struct use *use = loop ? find_use(loop, transfers->object) : NULL;
        if (use)
            counts_add(&use->counts, &transfers->counts, 1);
    }
    free(list.items);
    FOR_EACH (struct loop_evidence, loop, &evidence->loops)
        if (loop->is_studied)
            study_loop(evidence, loop);
}
