/* Follows the calls in a rank's slice, and turns its blocks into their copies by context. */
#pragma once

#include "calls/context_code.h"
#include "decode/chunk_reader.h"
#include "trace/category.h"

struct call_follower {
    struct chunk_reader *reader;
    const struct function_ranges *functions; /* by module, or NULL */
    bool *is_library;                        /* by module */

    struct buffer first_stack; /* packed; empty unless the slice begins inside a thread */
    uint32_t first_thread;

    /* Of the loaded process. */
    struct context_code copier;
    struct call_stack stack;
    struct table marks; /* those that concern the stack: thread, position, number, kind */
    size_t next_mark;
    ARRAY(struct lap) laps; /* of the latest batch */
};

struct call_follower call_follower_create(struct chunk_reader *reader,
                                          const struct function_ranges *functions,
                                          const struct category_rules *rules);

/* Collective. Learns the stack at the start of the slice from the ranks before. */
bool call_follower_connect(struct call_follower *follower, const struct slice *slice,
                           const struct team *team, struct error *error);

/* Loads a process into the reader, with no copies yet. */
bool call_follower_load(struct call_follower *follower, const struct slice *slice, uint32_t process,
                        struct error *error);

/* Of a thread's blocks; the end is exclusive. */
struct position_range {
    uint64_t first;
    uint64_t end;
};

#define NO_POSITIONS ((struct position_range){0, 0})

/* Gives the batch that the reader has just read laps of copies, which join the reader's code. Takes
 * the chunks of the process in their order. Calls into the `counted` blocks add to their counts. */
bool call_follower_rewrite(struct call_follower *follower, const struct slice_chunk *chunk,
                           struct position_range counted, struct batch *batch, struct error *error);

void call_follower_free(struct call_follower *follower);
