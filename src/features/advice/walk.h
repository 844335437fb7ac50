/* A row of "walks", as the rules read it. */
#pragma once

#include "features/advice/tables.h"

struct walk_level {
    double stride; /* in bytes, without its sign */
    double trip;   /* steps until it breaks */
    double period; /* accesses in one step */
};

struct walk {
    bool is_known;
    bool is_parallel;
    uint64_t process;
    uint64_t low;
    uint64_t high;
    double size;
    size_t depth; /* the levels that keep a stride; 0 for scattered addresses */
    struct walk_level levels[WALK_LEVELS];
};

struct walk walk_from_row(const uint64_t *row);

/* How far the address moves in an iteration of a loop that holds `period` accesses. NaN if that is
 * not known. */
double walk_stride_at(const struct walk *walk, double period);

/* The bytes that the levels below this one cover, in whole lines. */
double walk_footprint(const struct walk *walk, size_t level, double line_size);

/* The part of the wider range that both have. */
double walks_overlap(const struct walk *one, const struct walk *other);
