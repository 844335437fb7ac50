/* Each process's working set and traffic over time, in about 64 steps. */
#pragma once

#include "features/cache/model/tables.h"
#include "tables/publisher.h"
#include "trace/catalog.h"

struct process_clock {
    uint64_t start;
    unsigned step_bits;
};

struct timeline {
    struct process_clock *clocks; /* by process */
    struct pair_map rows;
    struct table table;
};

struct timeline timeline_create(const struct catalog *catalog);

/* The row for a time in nanoseconds. It is valid until the next call. */
uint64_t *timeline_row(struct timeline *timeline, uint32_t process, uint64_t time);

/* Collective. */
void timeline_publish(struct timeline *timeline, struct publisher *publisher);
void timeline_free(struct timeline *timeline);
