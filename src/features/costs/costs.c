/* Costs on code and on call paths: samples, other tools' counts, and users' tables. */
#include "features/costs/metrics.h"
#include "scan/unit_analysis.h"

/* What a row of the frames has turned out to be. A zeroed one was not looked at yet. */
struct known_frame {
    struct location location;
    uint64_t function; /* a place's key, if the frame names its function itself */
    uint32_t context;
    uint32_t account; /* plus 1; 0 until it has a cost */
    bool is_known;
};

struct costs {
    const struct scan_context *context;
    uint32_t part;
    uint32_t *place_accounts;   /* by place of that part, plus 1 */
    struct known_frame *frames; /* by frame of that part */
    struct u64_array path;      /* scratch */
    const char *label;          /* that the columns are for */
    struct cost_columns columns;
};

static void *create(const struct scan_context *context, const void *settings)
{
    (void)settings;
    struct costs *costs = allocate(1, sizeof *costs);
    *costs = (struct costs){.context = context, .part = NO_INDEX};
    return costs;
}

static void destroy(void *state)
{
    struct costs *costs = state;
    free(costs->place_accounts);
    free(costs->frames);
    free(costs->path.items);
    free(costs->columns.items);
    free(costs);
}

/* `holder` is the place into which the function was inlined, or 0. */
static uint64_t add_function(struct ledger *ledger, const struct unit *unit,
                             const struct place_row *row, uint64_t holder)
{
    return places_add(&ledger->places, (struct place){
                                           .parent = holder,
                                           .kind = holder ? PLACE_INLINE : PLACE_FUNCTION,
                                           .module = holder ? NULL : unit_name(unit, row->module),
                                           .name = unit_name(unit, row->function),
                                           .file = unit_name(unit, row->function_file),
                                       });
}

static struct location add_line(struct ledger *ledger, const struct unit *unit,
                                const struct place_row *row, uint64_t function)
{
    struct place line = {
        .parent = function,
        .kind = PLACE_LINE,
        .file = unit_name(unit, row->file),
        .line = (uint32_t)row->line,
    };
    return (struct location){ledger->catalog->place_module, places_add(&ledger->places, line)};
}

/* The recorder's samples stand beside its traces, so they get their contexts by the same rules. */
static uint32_t enter_call(const struct scan_context *context, const struct known_frame *caller,
                           struct location code)
{
    struct context_tree *tree = &context->ledger->contexts;
    if (!(context->catalog->processes.items[context->process].flags & PROCESS_NUMBERS_WINDOWS))
        return context_tree_call(tree, caller->context, caller->location);
    if (context->is_library[caller->location.module] && context->is_library[code.module])
        return caller->context;
    const struct function_range *callee = function_range_at(context->functions, code);
    code.address = callee ? callee->entry : 0;
    return context_tree_follow(tree, caller->context, caller->location, code)->context;
}

/* Its parent is known. False if the row points outside its part. */
static bool learn_frame(struct costs *costs, const struct unit *unit, uint64_t number)
{
    struct ledger *ledger = costs->context->ledger;
    const struct frame_row *row = &unit->frames[number];
    const struct known_frame *parent = row->parent == NO_VALUE ? NULL : &costs->frames[row->parent];
    struct known_frame *frame = &costs->frames[number];
    uint64_t holder = parent && row->kind == FRAME_INLINED ? parent->function : 0;
    if (row->mapping != MAPPING_PLACE) {
        frame->location =
            catalog_locate_in_mapping(ledger->catalog, costs->part, row->mapping, row->address);
    } else if (row->address < unit->place_count) {
        frame->function = add_function(ledger, unit, &unit->places[row->address], holder);
        frame->location = add_line(ledger, unit, &unit->places[row->address], frame->function);
    } else {
        return false;
    }
    if (parent && holder)
        frame->context = parent->context;
    else if (parent && ledger->charges_contexts)
        frame->context = enter_call(costs->context, parent, frame->location);
    frame->is_known = true;
    return true;
}

static uint32_t open_frame(struct costs *costs, const struct unit *unit, uint64_t number)
{
    struct u64_array *path = &costs->path;
    path->count = 0;
    for (uint64_t at = number; at != NO_VALUE && !costs->frames[at].is_known;
         at = unit->frames[at].parent) {
        if (unit->frames[at].parent != NO_VALUE && unit->frames[at].parent >= at)
            return NO_INDEX;
        ARRAY_PUSH(path, at);
    }
    while (path->count > 0)
        if (!learn_frame(costs, unit, path->items[--path->count]))
            return NO_INDEX;
    const struct known_frame *frame = &costs->frames[number];
    return ledger_account_in_context(costs->context->ledger, frame->location, frame->context);
}

static uint32_t open_place(struct ledger *ledger, const struct unit *unit,
                           const struct place_row *row)
{
    return ledger_account(ledger, add_line(ledger, unit, row, add_function(ledger, unit, row, 0)));
}

/* NO_INDEX if the row points outside its part. */
static uint32_t account_of(struct costs *costs, const struct unit *unit,
                           const struct cost_row *cost)
{
    struct ledger *ledger = costs->context->ledger;
    if (cost->mapping == MAPPING_FRAME) {
        if (cost->address >= unit->frame_count)
            return NO_INDEX;
        uint32_t *known = &costs->frames[cost->address].account;
        if (*known == 0)
            *known = open_frame(costs, unit, cost->address) + 1;
        return *known - 1;
    }
    if (cost->mapping == MAPPING_PLACE) {
        if (cost->address >= unit->place_count)
            return NO_INDEX;
        uint32_t *known = &costs->place_accounts[cost->address];
        if (*known == 0)
            *known = open_place(ledger, unit, &unit->places[cost->address]) + 1;
        return *known - 1;
    }
    return ledger_account(ledger, catalog_locate_in_mapping(ledger->catalog, costs->part,
                                                            cost->mapping, cost->address));
}

static void begin_part(struct costs *costs, const struct unit *unit)
{
    costs->part = unit->entry->part;
    free(costs->place_accounts);
    free(costs->frames);
    costs->place_accounts = allocate(unit->place_count, sizeof *costs->place_accounts);
    costs->frames = allocate(unit->frame_count, sizeof *costs->frames);
}

static bool feed(void *state, const struct unit *unit, struct error *error)
{
    (void)error;
    struct costs *costs = state;
    struct ledger *ledger = costs->context->ledger;
    if (unit->entry->part != costs->part)
        begin_part(costs, unit);
    if (unit->entry->label != costs->label)
        cost_columns_find(&costs->columns, ledger, unit->entry->label);
    costs->label = unit->entry->label;

    const struct cost_row *rows = unit->rows;
    for (const struct cost_row *row = rows; row < rows + unit->entry->row->rows; row++) {
        uint32_t account = account_of(costs, unit, row);
        if (account == NO_INDEX || row->metric >= costs->columns.count)
            return false;
        const struct cost_column *column = &costs->columns.items[row->metric];
        ledger_charge_cost(ledger, account, column->metric, cost_column_scale(column, row->value));
    }
    return true;
}

static const struct unit_analysis analysis = {
    .kinds = UNIT_BIT(UNIT_COSTS),
    .check = cost_metrics_check,
    .declare = cost_metrics_declare,
    .create = create,
    .feed = feed,
    .destroy = destroy,
};

const struct feature costs_feature = {.name = "costs", .unit_analysis = &analysis};
