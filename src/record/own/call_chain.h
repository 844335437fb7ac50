/* The calls that were open in a snapshot of a thread. */
#pragma once

#include "record/own/address_space.h"

enum { DEEPEST_CHAIN = 512 };

struct snapshot {
    struct frame frame;
    const uint64_t *stack;
    size_t words;
};

struct chain_link {
    uint64_t address;     /* in the first link the thread's, and in the others inside a call */
    uint64_t stack_place; /* of that call's return address */
    struct placed_module module;
};

/* From the innermost outward. The tracer's own frames are left out. */
struct call_chain {
    size_t count;
    bool begins_in_tracer; /* so the first link is a call too */
    struct chain_link links[DEEPEST_CHAIN];
};

/* False if the words are too few. */
bool snapshot_read(struct snapshot *snapshot, const uint64_t *words, size_t count);

/* The chain ends early where the snapshot does. */
void call_chain_unwind(struct call_chain *chain, const struct snapshot *snapshot,
                       const struct address_space *space);

/* Stores the chain from one link outward, and returns that link's row of the frames. A library's
 * inner frames are left out. */
uint64_t call_chain_store(const struct call_chain *chain, size_t first,
                          struct trace_builder *builder);
