/* Sparse 64-bit counters in a few bytes each: sorted, and stored as differences.
 *
 * New values wait in a list, and are merged in when it has grown in proportion. The counters are
 * dealt into shards by page, so that a merge needs little room. */
#pragma once

#include "base/buffer.h"
#include "tables/table.h"

enum { PAGE_COUNTER_BITS = 9, PAGE_COUNTERS = 1 << PAGE_COUNTER_BITS };

/* From this many counters on, a page is worth its memory. */
enum { DENSE_PAGE_COUNTERS = 128 };

enum { SHARD_BITS = 6, SHARD_COUNT = 1 << SHARD_BITS };

/* No value is 0. */
struct counter {
    uint64_t space;
    uint64_t index;
    uint64_t value;
};

enum counter_rule { COUNTERS_ADD, COUNTERS_OR };

static inline uint64_t counter_combine(enum counter_rule rule, uint64_t a, uint64_t b)
{
    return rule == COUNTERS_ADD ? a + b : a | b;
}

struct counter_shard {
    struct buffer packed;
    struct table waiting;
    size_t dense_pages;
};

struct packed_counters {
    enum counter_rule rule;
    size_t kept_shards;   /* the counters of the others are dropped */
    size_t dense_pages;   /* as of the latest merges */
    struct buffer merged; /* scratch */
    struct counter_shard shards[SHARD_COUNT];
};

struct packed_counters *packed_counters_create(enum counter_rule rule);
void packed_counters_destroy(struct packed_counters *counters);

void packed_counters_put(struct packed_counters *counters, struct counter counter);

/* Merges what is waiting, and returns the size of all. */
uint64_t packed_counters_settle(struct packed_counters *counters);

/* Drops half of the pages for good. The rest are a sample that tells the size of the whole. */
void packed_counters_thin(struct packed_counters *counters);

typedef void counter_visitor(void *context, struct counter counter);

/* Visits each counter once, those of a page in a row, and frees memory as it goes. */
void packed_counters_drain(struct packed_counters *counters, counter_visitor *visit, void *context);
