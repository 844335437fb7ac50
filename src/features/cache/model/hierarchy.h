/* All of a machine that lies beyond a thread's first levels: the TLB, the L2, a stride prefetcher,
 * the last level and the traffic to memory. A thread must lie in one slice. */
#pragma once

#include "features/cache/plans.h"
#include "features/cache/settings.h"
#include "scan/analysis.h"

enum { MOST_HIERARCHY_TOUCHES = 1024 };

struct hierarchy;

struct hierarchy *hierarchy_create(const struct scan_context *context,
                                   const struct cache_settings *settings, size_t first_metric);
void hierarchy_destroy(struct hierarchy *hierarchy);

void hierarchy_begin_process(struct hierarchy *hierarchy);
void hierarchy_begin_thread(struct hierarchy *hierarchy);
void hierarchy_begin_batch(struct hierarchy *hierarchy, const struct batch *batch);

/* Takes misses of the first levels. The second line of a reference has NULL for its counts. */
void hierarchy_take(struct hierarchy *hierarchy, const uint64_t *addresses,
                    struct miss_counts **counts, size_t count);

/* After all of its misses. */
void hierarchy_end_batch(struct hierarchy *hierarchy, struct batch *batch);
void hierarchy_end_thread(struct hierarchy *hierarchy);

uint64_t hierarchy_bytes(const struct hierarchy *hierarchy);

/* Both are collective. */
void hierarchy_settle(struct hierarchy *hierarchy);
void hierarchy_publish(struct hierarchy *hierarchy, struct publisher *publisher);
