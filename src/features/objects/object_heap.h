/* The heap blocks of a process, at any moment of its history.
 *
 * The history is replayed into the set of live blocks, and from its start again for a thread that
 * ran beside an earlier one. Where many threads did, that would take threads times allocations, so
 * the freed blocks are kept instead, as long as they take a small part of the budget. */
#pragma once

#include "base/pair_map.h"
#include "decode/heap_history.h"

struct address_span {
    uint64_t first;
    uint64_t last;
};

/* Shrinks a span around an address, to leave out another that does not hold the address. */
static inline void span_exclude(struct address_span *span, uint64_t address, uint64_t first,
                                uint64_t last)
{
    if (last < address)
        span->first = max_u64(span->first, last + 1);
    else
        span->last = min_u64(span->last, first - 1);
}

struct heap_block {
    struct address_span span;
    uint64_t caller; /* these two as in a heap_change */
    uint64_t frame;
    struct moment birth;
};

struct freed_blocks {
    void *areas;             /* a tsearch tree of the addresses that they have covered */
    struct pair_map numbers; /* of the places */
    ARRAY(struct freed_place) places;
    uint64_t bytes;
};

/* Start with the first two members set. */
struct object_heap {
    const struct event_source *source;
    uint32_t process;

    struct heap_history history;
    uint32_t replays;
    struct moment reached; /* just after the latest change that was replayed */
    void *live;            /* a tsearch tree */
    uint64_t live_count;
    bool keeps_freed;
    struct freed_blocks freed;
};

/* The block that holds an address after all changes before `now`, or NULL; valid until the next
 * call. Narrows `span`, which holds the address, to addresses with the same answer. */
const struct heap_block *object_heap_find(struct object_heap *heap, struct moment now,
                                          uint64_t address, struct address_span *span);

uint64_t object_heap_bytes(const struct object_heap *heap);
void object_heap_free(struct object_heap *heap);
