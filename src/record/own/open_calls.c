#include "record/own/open_calls.h"

void open_calls_set(struct open_calls *calls, const struct call_chain *chain)
{
    calls->count = 0;
    calls->has_returned = chain->begins_in_tracer;
    for (size_t i = chain->count; i-- > !chain->begins_in_tracer;) {
        const struct chain_link *link = &chain->links[i];
        ARRAY_PUSH(calls, ((struct open_call_site){link->address + 1, link->stack_place,
                                                   link->module.mapping}));
    }
}

uint64_t open_calls_follow(struct open_calls *calls, const struct recipe *block,
                           const uint64_t *run)
{
    uint64_t place = run[block->shape.stack_slot] + (uint64_t)block->shape.stack_shift;
    /* This also ends the calls that a longjmp or an exception has left. */
    while (calls->count > 0 && ARRAY_LAST(calls)->stack_place <= place)
        calls->count--;
    calls->has_returned = block->branch == BRANCH_RETURN;
    if (!calls->has_returned)
        ARRAY_PUSH(calls, ((struct open_call_site){block->end, place, block->mapping}));
    return place;
}

void open_calls_write(const struct open_calls *calls, struct trace_builder *builder)
{
    builder_mark(builder, MARK_NEW_STACK, 0);
    struct block_execution label = {.token_count = 1,
                                    .tokens = {instruction_token(1, BRANCH_CALL, FETCH_LABEL)}};
    for (size_t i = calls->count - min_u64(calls->count, DEEPEST_CHAIN); i < calls->count; i++) {
        label.address = calls->items[i].return_address - 1;
        builder_add_block(builder, &label, calls->items[i].mapping);
        builder_note_stack(builder, calls->items[i].stack_place);
    }
}
