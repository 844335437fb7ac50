/* Which thread of a process touches each page first, and which ones use it. */
#pragma once

#include "counters/line_groups.h"
#include "scan/analysis.h"

/* The words that a thread keeps for each group of lines. */
enum { GROUP_SEEN, GROUP_FIRST_TIME, GROUP_MISSES, GROUP_WORDS };

struct table page_users_create(void);

/* At the end of the current thread. */
void page_users_add(struct table *uses, const struct scan_context *context,
                    const struct line_groups *groups, unsigned line_bits);

/* Collective. Neighbouring pages with the same two threads make one row. */
void page_users_publish(struct table *uses, unsigned line_bits, struct publisher *publisher);
