#include "calls/context_code.h"

const struct function_range *function_range_at(const struct function_ranges *functions,
                                               struct location location)
{
    const struct function_ranges *ranges = functions ? &functions[location.module] : NULL;
    size_t below = ranges ? ARRAY_COUNT_AT_OR_BELOW(ranges, location.address) : 0;
    return below > 0 && location.address < ranges->items[below - 1].end ? &ranges->items[below - 1]
                                                                        : NULL;
}

static struct waypoint describe(const struct context_code *copier, const struct block *block,
                                const struct function_ranges *functions, bool is_balanced)
{
    struct waypoint point = {.start = block->address, .end = block->address, .is_real = true};
    const struct instruction *instructions =
        copier->code->instructions.items + block->first_instruction;
    for (uint32_t i = 0; i < block->instructions; i++) {
        point.last = ledger_location(copier->ledger, instructions[i].account);
        point.function = i == 0 ? point.last : point.function;
        point.branch = instructions[i].branch;
        point.end += instructions[i].length;
    }
    if (is_balanced)
        return point;
    point.is_open_call = waypoint_calls(&point) && instructions[0].fetch == FETCH_LABEL;
    const struct function_range *range = function_range_at(functions, point.function);
    point.is_entry = range && range->entry == point.function.address;
    point.is_stub = range && range->is_stub;
    point.function.address = range ? range->entry : 0;
    return point;
}

struct context_code context_code_create(struct code *code, struct ledger *ledger,
                                        const struct function_ranges *functions, bool is_balanced)
{
    struct context_code copier = {
        .code = code,
        .ledger = ledger,
        .waypoints = allocate(code->blocks.count, sizeof *copier.waypoints),
        .latest = allocate(code->blocks.count, sizeof *copier.latest),
    };
    for (size_t i = 0; i < code->blocks.count; i++)
        copier.waypoints[i] = describe(&copier, &code->blocks.items[i], functions, is_balanced);
    return copier;
}

void context_code_free(struct context_code *copier)
{
    free(copier->waypoints);
    free(copier->latest);
    pair_map_free(&copier->copies);
    *copier = (struct context_code){0};
}

static uint32_t add_copy(struct context_code *copier, uint32_t original, uint32_t context)
{
    struct code *code = copier->code;
    struct block from = code->blocks.items[original];
    struct block copy = from;
    copy.first_instruction = (uint32_t)code->instructions.count;
    copy.first_site = (uint32_t)code->sites.count;
    for (uint32_t i = 0, site_number = from.first_site; i < from.instructions; i++) {
        struct instruction instruction = code->instructions.items[from.first_instruction + i];
        instruction.account = ledger_account_in_context(
            copier->ledger, ledger_location(copier->ledger, instruction.account), context);
        ARRAY_PUSH(&code->instructions, instruction);
        for (uint32_t s = 0; s < instruction.sites; s++) {
            struct site site = code->sites.items[site_number++];
            site.account = instruction.account;
            ARRAY_PUSH(&code->sites, site);
            ARRAY_PUSH(&code->bases, 0);
        }
    }
    ARRAY_PUSH(&code->blocks, copy);
    return (uint32_t)code->blocks.count - 1;
}

static uint32_t find_copy(struct context_code *copier, uint32_t block, uint32_t context)
{
    uint64_t *copy = pair_map_slot(&copier->copies, context, block);
    if (*copy == 0)
        *copy = add_copy(copier, block, context);
    return (uint32_t)*copy;
}

struct lap *context_code_rewrite(struct context_code *copier, struct call_stack *stack,
                                 struct lap_cursor *laps, size_t executions, struct lap *out)
{
    const struct waypoint *previous = &stack->previous;
    uint32_t context = call_stack_context(stack);
    while (executions > 0) {
        const struct waypoint *point = &copier->waypoints[laps->lap->block];
        if (step_matters(previous, point, stack->is_balanced)) {
            stack->previous = *previous;
            call_stack_enter(stack, point);
            context = call_stack_context(stack);
        }
        previous = point;
        /* A block that calls or returns to itself is in another context each time. */
        bool goes_singly = laps->lap->count > 1 && step_matters(point, point, stack->is_balanced);
        struct lap lap = lap_take(laps, goes_singly ? 1 : executions);
        struct latest_copy *latest = &copier->latest[lap.block];
        if (UNLIKELY(latest->copy == 0 || latest->context != context))
            *latest = (struct latest_copy){context, find_copy(copier, lap.block, context)};
        lap.block = latest->copy;
        executions -= lap.count;
        *out++ = lap;
    }
    stack->previous = *previous;
    return out;
}
