/* Flat profiles: perf's samples, cachegrind's and callgrind's counts, and users' tables. */
#include "scan/unit_analysis.h"

struct costs {
    const struct scan_context *context;
    uint32_t part;
    uint32_t *place_accounts; /* by place of that part, plus 1 */
};

static bool is_taken(const struct ledger *ledger, const char *name)
{
    static const char *const keys[] = {"process",  "thread", "module",  "address",
                                       "id",       "parent", "kind",    "file",
                                       "function", "line",   "end_line"};
    for (size_t i = 0; i < COUNT_OF(keys); i++)
        if (text_equal(keys[i], name))
            return true;
    size_t number = ledger_metric(ledger, name);
    return number < ledger->first_flat_metric || text_list_value(&ledger->formulas, name, NULL);
}

/* A name that a trace or gcov has too gets the tool's behind it. The caller frees. */
static char *metric_name(const struct ledger *ledger, const struct text_list *label, size_t metric)
{
    const char *name = label->items[metric + 1];
    return is_taken(ledger, name) ? text_format("%s_%s", name, label->items[0]) : text_copy(name);
}

static void declare(struct ledger *ledger, const void *settings)
{
    (void)settings;
    ledger->first_flat_metric = ledger->metrics.count;
    const char *previous = "";
    FOR_EACH (const struct catalog_unit, unit, &ledger->catalog->units) {
        if (unit->row->kind != UNIT_COSTS || text_equal(unit->label, previous))
            continue;
        previous = unit->label;
        struct text_list label = text_split(unit->label, "\n");
        for (size_t metric = 0; metric + 1 < label.count; metric++) {
            char *name = metric_name(ledger, &label, metric);
            char *group = text_format("%s %s", label.items[0], label.items[1]);
            if (ledger_metric(ledger, name) == ledger->metrics.count)
                ledger_declare(ledger, (struct metric_spec){.name = name, .group = group});
            free(group);
            free(name);
        }
        text_list_free(&label);
    }
}

static void *create(const struct scan_context *context, const void *settings)
{
    (void)settings;
    struct costs *costs = allocate(1, sizeof *costs);
    *costs = (struct costs){.context = context, .part = NO_INDEX};
    return costs;
}

static void destroy(void *state)
{
    free(((struct costs *)state)->place_accounts);
    free(state);
}

static uint32_t open_place(struct ledger *ledger, const struct unit *unit,
                           const struct place_row *row)
{
    struct place function = {
        .kind = PLACE_FUNCTION,
        .module = unit_name(unit, row->module),
        .name = unit_name(unit, row->function),
        .file = unit_name(unit, row->function_file),
    };
    struct place line = {
        .parent = places_add(&ledger->places, function),
        .kind = PLACE_LINE,
        .file = unit_name(unit, row->file),
        .line = (uint32_t)row->line,
    };
    return ledger_place_account(ledger, places_add(&ledger->places, line));
}

/* NO_INDEX if the row points outside its part. */
static uint32_t account_of(struct costs *costs, const struct unit *unit,
                           const struct cost_row *cost)
{
    struct ledger *ledger = costs->context->ledger;
    if (cost->mapping != MAPPING_PLACE)
        return ledger_account(ledger, catalog_locate_in_mapping(ledger->catalog, costs->part,
                                                                cost->mapping, cost->address));
    if (cost->address >= unit->place_count)
        return NO_INDEX;
    uint32_t *known = &costs->place_accounts[cost->address];
    if (*known == 0)
        *known = open_place(ledger, unit, &unit->places[cost->address]) + 1;
    return *known - 1;
}

static bool feed(void *state, const struct unit *unit, struct error *error)
{
    (void)error;
    struct costs *costs = state;
    struct ledger *ledger = costs->context->ledger;
    if (unit->entry->part != costs->part) {
        costs->part = unit->entry->part;
        free(costs->place_accounts);
        costs->place_accounts = allocate(unit->place_count, sizeof(uint32_t));
    }

    struct text_list label = text_split(unit->entry->label, "\n");
    struct u64_array metrics = {0};
    for (size_t metric = 0; metric + 1 < label.count; metric++) {
        char *name = metric_name(ledger, &label, metric);
        ARRAY_PUSH(&metrics, ledger_metric(ledger, name));
        free(name);
    }

    const struct cost_row *rows = unit->rows;
    bool ok = true;
    for (size_t i = 0; ok && i < unit->entry->row->rows; i++) {
        uint32_t account = account_of(costs, unit, &rows[i]);
        ok = account != NO_INDEX && rows[i].metric < metrics.count;
        if (ok)
            ledger_charge(ledger, account, metrics.items[rows[i].metric], rows[i].value);
    }
    free(metrics.items);
    text_list_free(&label);
    return ok;
}

static const struct unit_analysis analysis = {
    .kinds = UNIT_BIT(UNIT_COSTS),
    .declare = declare,
    .create = create,
    .feed = feed,
    .destroy = destroy,
};

const struct feature flat_feature = {.name = "flat", .unit_analysis = &analysis};
