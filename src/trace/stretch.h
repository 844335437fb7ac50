/* The totals of some segments of one thread in one part. Ranks share these in place of the
 * segments, whose rows stay in the store. */
#pragma once

#include "trace/trace_format.h"

/* Fewer would make the catalog larger, and more would make a rank read further past its slice. */
enum { STRETCH_SEGMENTS = 1024 };

struct amounts {
    uint64_t segments;
    uint64_t chunks;
    uint64_t marks;
    uint64_t heap_events;
    uint64_t blocks;
    uint64_t instructions;
    uint64_t addresses;
};

/* A segment's place in its thread. */
struct segment_order {
    uint64_t time;
    uint64_t file;
    uint64_t piece;
};

/* Stretches of one thread can overlap in time, and those of different threads in their rows. */
struct part_stretch {
    uint64_t process; /* a row of the part's processes */
    uint64_t tid;
    uint64_t first_row;
    uint64_t end_row;
    struct segment_order earliest;
    struct segment_order latest;
    struct amounts amounts;
    uint64_t windows; /* values of `order_file` among its segments with chunks */
    uint64_t first_window;
    uint64_t latest_window;
    uint64_t timestamp;        /* the lowest */
    uint64_t latest_timestamp; /* with which a segment begins, or 0 */
    uint64_t stack_low;
    uint64_t stack_high;
};

struct amounts segment_amounts(const struct segment_row *row);
void amounts_add(struct amounts *sum, struct amounts more);

struct segment_order segment_order_of(const struct segment_row *row);
int segment_order_compare(struct segment_order a, struct segment_order b);

/* Takes rows by rising number. A zeroed stretch is empty. */
void stretch_add(struct part_stretch *stretch, const struct segment_row *row, uint64_t number);
