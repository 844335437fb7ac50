/* What some code did, and the cycles that this should take on a typical core. */
#pragma once

#include "driver/result.h"

enum count_name {
    INSTRUCTIONS,
    LOADS,
    STORES,
    BYTES_READ,
    BYTES_WRITTEN,
    TIME,
    KERNEL_TIME,
    PAGE_FAULTS,
    PROBED_MISSES,
    PROBED_CONFLICTS,
    PROBED_BYTES,

    /* These cost cycles. */
    D1_MISSES,
    L2_MISSES,
    LL_MISSES,
    BYTES_TO_MEMORY,
    TLB_MISSES,
    UNHIDDEN_L2_MISSES,
    UNHIDDEN_MISSES,

    /* These are no metrics. */
    CHAINED_CYCLES,  /* what misses cost on top because they cannot overlap */
    FALSE_TRANSFERS, /* of a line between cores, at most */
    TRUE_TRANSFERS,
    COUNT_NAMES
};

struct counts {
    double of[COUNT_NAMES];
};

/* Reads counts from a result. A metric that it lacks gives 0. */
struct count_source {
    const struct result *result;
    const struct metric *metrics[CHAINED_CYCLES];
};

struct count_source count_source_create(const struct result *result);
struct counts counts_of_row(const struct count_source *source, const uint64_t *measured);
struct counts counts_of_node(const struct count_source *source, uint32_t view_node);

void counts_add(struct counts *counts, const struct counts *more, double factor);

/* The same, with `factor` times the misses at each level from `first` on. */
struct counts counts_with_fewer_misses(struct counts counts, enum count_name first, double factor);

/* The same, if each line were used up before the next, in an order that a prefetcher follows. */
struct counts counts_in_order(struct counts counts, double line_use);

/* The part of each fetched line that is used; 1 if too few were looked at. */
double counts_line_use(const struct counts *counts, double line_size);

/* The part of the D1 misses that a fully associative cache would not have. */
double counts_conflict_share(const struct counts *counts);

double cycles_of_work(const struct counts *counts);
double cycles_of_waiting(const struct counts *counts);
double cycles_of_memory(const struct counts *counts);
double cycles_in_all(const struct counts *counts);
