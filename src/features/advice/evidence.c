#include "features/advice/evidence.h"

#include "driver/focus.h"
#include "trace/limitations.h"

#include <math.h>
#include <string.h>

/* With less, there are too few samples to order the loops. */
static const double LEAST_SAMPLED_NS = 2e8;

static uint32_t loop_scope(const struct evidence *evidence, uint32_t scope)
{
    const struct result *result = evidence->result;
    if (scope == NO_INDEX || !is_in_focus(result, scope))
        return NO_INDEX;
    return scope_tree_enclosing(&result->tree, scope,
                                KIND_BIT(SCOPE_LOOP) | KIND_BIT(SCOPE_FUNCTION));
}

struct loop_evidence *evidence_loop_at(const struct evidence *evidence, uint32_t scope)
{
    uint32_t loop = loop_scope(evidence, scope);
    uint32_t number = loop == NO_INDEX ? 0 : evidence->loop_numbers[loop];
    return number > 0 ? &evidence->loops.items[number - 1] : NULL;
}

const struct loop_evidence *evidence_outer_loop(const struct evidence *evidence,
                                                const struct loop_evidence *loop)
{
    uint32_t scope = loop->scope;
    while ((scope = scope_tree_enclosing(&evidence->result->tree,
                                         evidence_scope(evidence, scope)->parent,
                                         KIND_BIT(SCOPE_LOOP))) != NO_INDEX)
        if (evidence->loop_numbers[scope] > 0)
            return evidence_loop_at(evidence, scope);
    return NULL;
}

double evidence_cost(const struct evidence *evidence, const struct counts *counts)
{
    return evidence->is_timed ? counts->of[TIME] - counts->of[KERNEL_TIME] : cycles_in_all(counts);
}

static void add_instructions(struct evidence *evidence)
{
    const struct result *result = evidence->result;
    size_t hint = 0;
    FOR_STORED_ROWS (row, cursor, result->profile, profile_find(result->profile, "sites")) {
        uint32_t line = result_next_line(result, row[CHARGE_MODULE], row[CHARGE_ADDRESS], &hint);
        uint32_t scope = loop_scope(evidence, line);
        if (scope == NO_INDEX)
            continue;
        if (evidence->loop_numbers[scope] == 0) {
            ARRAY_PUSH(&evidence->loops,
                       ((struct loop_evidence){.scope = scope, .module = row[CHARGE_MODULE]}));
            evidence->loop_numbers[scope] = (uint32_t)evidence->loops.count;
        }
        struct loop_evidence *loop = evidence_loop_at(evidence, scope);
        struct counts counts = counts_of_row(&evidence->source, row + CHARGE_KEYS);
        counts_add(&loop->counts, &counts, 1);
        loop->executions = fmax(loop->executions, counts.of[INSTRUCTIONS]);
    }
}

static bool is_allocator(const char *name)
{
    static const char *const parts[] = {
        "malloc",       "calloc",          "realloc", "memalign", "aligned_alloc",
        "operator new", "operator delete", "mmap",    "munmap",   "mremap"};
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        if (strstr(name, parts[i]))
            return true;
    return text_ends_with(name, "free") || text_starts_with(name, "free@");
}

/* The application's call that leads to a node through system libraries alone. */
struct library_call {
    uint32_t node; /* 0 if there is none */
    bool allocates;
};

static void add_library_line(struct evidence *evidence, struct library_call call, uint32_t node)
{
    struct counts counts = counts_of_node(&evidence->source, node);
    struct loop_evidence *loop =
        evidence_loop_at(evidence, evidence->result->view.nodes.items[call.node].scope);
    if (call.allocates)
        ARRAY_PUSH(&evidence->allocator_calls, ((struct allocator_call){call.node, counts}));
    else if (loop)
        counts_add(&loop->counts, &counts, 1);
}

static void add_library_calls(struct evidence *evidence)
{
    const struct result *result = evidence->result;
    const struct view *view = &result->view;
    struct library_call *calls = allocate(view->nodes.count, sizeof *calls);
    for (uint32_t i = 1; view->has_contexts && i < view->nodes.count; i++) {
        const struct view_node *node = &view->nodes.items[i];
        const struct scope *scope = evidence_scope(evidence, node->scope);
        if (is_in_focus(result, node->scope)) {
            calls[i].node = node->is_call ? i : 0;
        } else if (result->focus.categories[node->scope] == CATEGORY_SYSTEM) {
            calls[i] = calls[node->parent];
            calls[i].allocates |= scope->kind == SCOPE_FUNCTION && is_allocator(scope->name);
            if (calls[i].node > 0 && scope->kind == SCOPE_LINE && !node->is_call)
                add_library_line(evidence, calls[i], i);
        }
    }
    free(calls);
}

static double sum_costs(const struct evidence *evidence)
{
    if (evidence->is_timed)
        return (double)evidence->source.metrics[TIME]->cells[0];
    double total = 0;
    FOR_EACH (const struct loop_evidence, loop, &evidence->loops)
        total += cycles_in_all(&loop->counts);
    FOR_EACH (const struct allocator_call, call, &evidence->allocator_calls)
        total += cycles_in_all(&call->counts);
    return fmax(total, 1);
}

static bool has_limit(const struct profile *profile, const char *name)
{
    bool has_it = false;
    FOR_STORED_ROWS (row, cursor, profile, profile_find(profile, core_tables[CORE_LIMITS].name))
        has_it |= text_equal(profile_text(profile, row[0]), name);
    return has_it;
}

bool evidence_gather(struct evidence *evidence, const struct result *result)
{
    const struct profile *profile = result->profile;
    *evidence = (struct evidence){.result = result, .source = count_source_create(result)};
    FOR_STORED_ROWS (row, cursor, profile, profile_find(profile, core_tables[CORE_MACHINE].name))
        memcpy(evidence->machine, row, sizeof evidence->machine);
    if (!profile_find(profile, advice_tables[ADVICE_WALKS].name) ||
        evidence->machine[MACHINE_LINE_SIZE] == 0 || evidence->machine[MACHINE_D1_WAYS] == 0)
        return false;
    const struct metric *time = evidence->source.metrics[TIME];
    evidence->line_size = (double)evidence->machine[MACHINE_LINE_SIZE];
    evidence->has_bursts = has_limit(profile, BURSTS_LIMIT);
    evidence->is_timed = time && (double)time->cells[0] >= LEAST_SAMPLED_NS;
    evidence->objects = data_objects_create(result);
    evidence->loop_numbers = allocate(result->tree.scopes.count, sizeof(uint32_t));
    add_instructions(evidence);
    add_library_calls(evidence);
    evidence->total_cost = sum_costs(evidence);
    return true;
}

void evidence_free(struct evidence *evidence)
{
    FOR_EACH (struct loop_evidence, loop, &evidence->loops) {
        FOR_EACH (struct use, use, &loop->uses) {
            free(use->name);
            free(use->accesses.items);
        }
        free(loop->uses.items);
        free(loop->code.items);
    }
    free(evidence->loops.items);
    free(evidence->loop_numbers);
    free(evidence->allocator_calls.items);
    if (evidence->objects.result)
        data_objects_free(&evidence->objects);
}
