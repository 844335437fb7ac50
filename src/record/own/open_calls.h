/* The calls that a traced thread has not returned from, for the start of a window. */
#pragma once

#include "record/own/call_chain.h"
#include "record/own/recipe.h"

struct open_call_site {
    uint64_t return_address;
    uint64_t stack_place;
    uint64_t mapping;
};

/* From the outermost inward. */
struct open_calls {
    ARRAY_FIELDS(struct open_call_site);
    bool has_returned; /* with the latest block */
};

void open_calls_set(struct open_calls *calls, const struct call_chain *chain);

/* A return of the tracer's own is not in the trace. It shows where the next block begins. */
static inline void open_calls_enter(struct open_calls *calls, const struct recipe *block)
{
    if (calls->has_returned && calls->count > 0 &&
        ARRAY_LAST(calls)->return_address == block->shape.address)
        calls->count--;
    calls->has_returned = false;
}

static inline bool recipe_calls_or_returns(const struct recipe *block)
{
    return block->shape.stack_slot > 0;
}

/* For a block that calls or returns. Returns the place on the stack that it has used. */
uint64_t open_calls_follow(struct open_calls *calls, const struct recipe *block,
                           const uint64_t *run);

/* Writes a mark, and a label for each call. */
void open_calls_write(const struct open_calls *calls, struct trace_builder *builder);
