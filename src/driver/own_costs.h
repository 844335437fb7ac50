/* The cost that each node of the view has itself, for writers that sum it up trees of their own. */
#pragma once

#include "driver/result.h"

/* A value for each of the metrics follows. */
enum { OWN_THREAD, OWN_NODE, OWN_KEYS };

/* Whether the profile knows each thread's cost by scope. */
bool has_costs_by_thread(const struct result *result);

/* Both are sorted. The first has all threads together as thread 0, and so has the second unless
 * has_costs_by_thread. */
struct table own_costs_of_all(const struct result *result, const struct u32_array *metrics);
struct table own_costs_by_thread(const struct result *result, const struct u32_array *metrics);

/* Exclusive cost, as hpcviewer defines it: a loop has that of its own lines, and a function that of
 * its loops too. Finds the nodes that thus count a line's cost besides the line, and returns how
 * many there are. Other nodes have none. */
size_t exclusive_holders(const struct result *result, uint32_t node, uint32_t holders[2]);

/* As own_costs_of_all, but exclusive. The root has the sum of a metric that is not inherited. */
struct table exclusive_costs(const struct result *result, const struct u32_array *metrics);

static inline bool metric_is_inherited(const struct result *result, uint32_t metric)
{
    return result->metrics.items[metric].holder == HELD_BY_ALL;
}
