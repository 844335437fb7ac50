/* What a profile shows about the loops that matter. A function's code outside its loops counts as
 * one more loop. */
#pragma once

#include "features/advice/counts.h"
#include "features/advice/walk.h"
#include "features/objects/naming.h"

/* One instruction's accesses to one object. */
struct access {
    uint64_t address;
    uint32_t line; /* the scope */
    struct counts counts;
    struct walk walk;
};

/* One loop's accesses to one object. */
struct use {
    uint32_t object;
    char *name; /* its variable, or else where it comes from */
    struct counts counts;
    ARRAY(struct access) accesses; /* the costliest first */
};

/* Its counts leave out its inner loops, and hold the calls of system libraries but the allocator.
 */
struct loop_evidence {
    uint32_t scope;
    struct counts counts;
    double executions; /* of its busiest instruction */

    /* Only of a loop that is hot, or lies around one. */
    bool is_studied;
    uint64_t module;
    struct u64_array code;
    ARRAY(struct use) uses; /* the costliest first */
    double iterations;      /* as the source counts them */
};

struct allocator_call {
    uint32_t node; /* in the view: the application's call */
    struct counts counts;
};

struct evidence {
    const struct result *result;
    struct count_source source;
    uint64_t machine[MACHINE_WIDTH];
    double line_size;
    bool has_bursts;
    bool is_timed; /* so costs are nanoseconds, and not modelled cycles */
    double total_cost;
    struct data_objects objects;
    ARRAY(struct loop_evidence) loops;
    uint32_t *loop_numbers; /* by scope, plus 1 */
    ARRAY(struct allocator_call) allocator_calls;
};

/* False if the profile was made without the analysis. Needs evidence_free in any case. */
bool evidence_gather(struct evidence *evidence, const struct result *result);
void evidence_free(struct evidence *evidence);

/* The loop that a line counts for; NULL if it has no cost, or is not the application's. */
struct loop_evidence *evidence_loop_at(const struct evidence *evidence, uint32_t scope);

/* The next loop around a loop in its function, or NULL. */
const struct loop_evidence *evidence_outer_loop(const struct evidence *evidence,
                                                const struct loop_evidence *loop);

/* Without the time in the kernel, which no cache explains. */
double evidence_cost(const struct evidence *evidence, const struct counts *counts);

static inline double evidence_share(const struct evidence *evidence, const struct counts *counts)
{
    return evidence_cost(evidence, counts) / evidence->total_cost;
}

static inline const struct scope *evidence_scope(const struct evidence *evidence, uint32_t scope)
{
    return &evidence->result->tree.scopes.items[scope];
}

static inline const struct data_object *use_object(const struct evidence *evidence,
                                                   const struct use *use)
{
    return &evidence->objects.items[use->object];
}

/* NO_VALUE where it would mislead: for a stack, and for data that consists of many small blocks. */
static inline uint64_t shown_size(const struct evidence *evidence, const struct data_object *object)
{
    enum { SMALL_BLOCK = 4096 };
    uint64_t kind = object->columns[OBJECT_KIND];
    bool is_in_pieces = kind == OBJECT_HEAP && object->size < SMALL_BLOCK &&
                        object->allocations > evidence->result->processes.rows;
    return kind == OBJECT_STACK || is_in_pieces ? NO_VALUE : object->size;
}

static inline const struct walk *use_walk(const struct use *use)
{
    return &use->accesses.items[0].walk;
}
