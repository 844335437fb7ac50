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
    for (size_t i = 0; i < catalog->processes.count; i++)
        if (!(catalog->processes.items[i].flags & PROCESS_HAS_CALLS))
            return "it needs calls and returns in every input; record with hpcmem cc or drmemtrace";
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
           table_bytes(&ledger->context_charges.table) +
           ledger->contexts.contexts.count * sizeof(struct context) +
           pair_map_bytes(&ledger->contexts.children);
}

static void publish(void *state, struct publisher *publisher)
{
    struct ledger *ledger = ((struct contexts *)state)->ledger;
    const struct context_tree *tree = &ledger->contexts;
    struct table calls = table_from(&core_tables[CORE_CONTEXT_CALLS]);
    for (size_t i = 1; i < tree->contexts.count; i++) {
        const struct context *context = &tree->contexts.items[i];
        table_add(&calls,
                  (uint64_t[CONTEXT_WIDTH]){context->key, context_key(tree, context->parent),
                                            context->site.module, context->site.address,
                                            context->callee.module, context->callee.address});
    }
    table_reduce(publisher->team, &calls, CONTEXT_WIDTH, CONTEXT_WIDTH);
    publish_table(publisher, &calls, order_by_keys(CONTEXT_WIDTH), NO_VALUE);

    table_reduce(publisher->team, &ledger->context_charges.table, CONTEXT_CHARGE_KEYS,
                 CONTEXT_CHARGE_KEYS);
    publish_table(publisher, &ledger->context_charges.table, order_by_keys(CONTEXT_CHARGE_KEYS),
                  NO_VALUE);
}

static const struct analysis analysis = {
    .charges_contexts = true,
    .is_default_if_recorded = true,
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
