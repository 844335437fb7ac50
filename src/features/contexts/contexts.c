/* Publishes the calling contexts. The scan itself follows the calls, ahead of all analyses. */
#include "features/contexts/call_tables.h"
#include "report/report.h"
#include "scan/analysis.h"

struct contexts {
    struct ledger *ledger;
};

static const char *obstacle(const struct catalog *catalog, const struct scan_settings *settings)
{
    (void)settings;
    if (catalog->unit_kinds & ~(UNIT_BIT(UNIT_COSTS) | UNIT_BIT(UNIT_REMARK)))
        return "gcov profiles and GC logs have no place in a call tree; analyze them separately";
    FOR_EACH (const struct catalog_process, process, &catalog->processes)
        if (!(process->flags & (PROCESS_HAS_CALLS | PROCESS_UNTRACED)))
            return "it needs calls and returns in every trace; record with hpcmem cc or drmemtrace";
    return NULL;
}

static void *create(const struct scan_context *context, const void *settings)
{
    (void)settings;
    struct contexts *state = allocate(1, sizeof *state);
    state->ledger = context->ledger;
    return state;
}

static uint64_t memory_held(const void *state)
{
    /* An account's share of the copied code, and of what the analyses keep for that. */
    enum { BYTES_PER_ACCOUNT = 150 };
    const struct ledger *ledger = ((const struct contexts *)state)->ledger;
    return ledger->context_accounts * BYTES_PER_ACCOUNT +
           table_bytes(&ledger->context_charges.table) + context_tree_bytes(&ledger->contexts);
}

static void publish_calls(const struct context_tree *tree, struct publisher *publisher)
{
    struct table calls = table_from(&core_tables[CORE_CONTEXT_CALLS]);
    for (size_t i = 1; i < tree->contexts.count; i++) {
        const struct context *context = &tree->contexts.items[i];
        uint64_t callee_module =
            location_equal(context->callee, ANY_CALLEE) ? NO_VALUE : context->callee.module;
        table_add(&calls,
                  (uint64_t[CONTEXT_WIDTH]){context->key, context_key(tree, context->parent),
                                            context->site.module, context->site.address,
                                            callee_module, context->callee.address});
    }
    table_reduce(publisher->team, &calls, CONTEXT_WIDTH, CONTEXT_WIDTH);
    publish_table(publisher, &calls, order_by_keys(CONTEXT_WIDTH), NO_VALUE);
}

static void publish_call_counts(const struct context_tree *tree, struct publisher *publisher)
{
    struct table counts = table_from(&core_tables[CORE_CALL_COUNTS]);
    FOR_EACH (const struct traced_call, call, &tree->calls)
        if (call->count > 0)
            table_add(&counts,
                      (uint64_t[]){call->site.module, call->site.address, call->callee.module,
                                   call->callee.address, call->count});
    table_reduce(publisher->team, &counts, CALL_COUNT, CALL_COUNT);
    publish_table(publisher, &counts, order_by_keys(CALL_COUNT), NO_VALUE);
}

static void publish(void *state, struct publisher *publisher)
{
    struct ledger *ledger = ((struct contexts *)state)->ledger;
    publish_calls(&ledger->contexts, publisher);
    publish_call_counts(&ledger->contexts, publisher);

    table_reduce(publisher->team, &ledger->context_charges.table, CONTEXT_CHARGE_KEYS,
                 CONTEXT_CHARGE_KEYS);
    publish_table(publisher, &ledger->context_charges.table, order_by_keys(CONTEXT_CHARGE_KEYS),
                  NO_VALUE);
}

static const struct analysis analysis = {
    .charges_contexts = true,
    .is_default_if_recorded = true,
    .takes_paths = true,
    .memory_remedy =
        "contexts keeps each instruction once for each chain of calls that reaches it, "
        "so allow more memory, or leave contexts out of -a",
    .memory_held = memory_held,
    .obstacle = obstacle,
    .create = create,
    .publish = publish,
    .destroy = free,
};

const struct feature contexts_feature = {
    .name = "contexts",
    .tables = call_tables,
    .analysis = &analysis,
    .derive = result_add_call_tables,
    .sections = (const struct text_section[]){{"top-down", print_top_down},
                                              {"callers", print_callers},
                                              {0}},
};
