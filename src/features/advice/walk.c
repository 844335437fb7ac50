#include "features/advice/walk.h"

#include <math.h>

/* Trips are averages, and peeled iterations make them a little short. */
static const double PERIOD_SLACK = 1.5;

struct walk walk_from_row(const uint64_t *row)
{
    enum { LEAST_STEPS = 3 };
    struct walk walk = {
        .is_known = true,
        .is_parallel = row[WALK_FIRST_THREAD] != row[WALK_LAST_THREAD],
        .process = row[WALK_PROCESS],
        .low = row[WALK_LOW],
        .high = saturating_add(row[WALK_HIGH], row[WALK_SIZE]),
        .size = (double)row[WALK_SIZE],
    };
    for (double period = 1; walk.depth < WALK_LEVELS; walk.depth++) {
        const uint64_t *cells = row + WALK_FIRST_LEVEL + walk.depth * LEVEL_WIDTH;
        if (cells[LEVEL_STEPS] < LEAST_STEPS || cells[LEVEL_BREAKS] > cells[LEVEL_STEPS] / 2)
            break;
        double trip = (double)cells[LEVEL_STEPS] / (double)max_u64(cells[LEVEL_BREAKS], 1);
        walk.levels[walk.depth] =
            (struct walk_level){fabs((double)(int64_t)cells[LEVEL_STRIDE]), trip, period};
        period *= trip;
    }
    return walk;
}

double walk_stride_at(const struct walk *walk, double period)
{
    for (size_t i = walk->depth; i-- > 0;) {
        const struct walk_level *level = &walk->levels[i];
        double steps = period / level->period;
        if (steps * PERIOD_SLACK < 1)
            continue;
        if (steps > level->trip * PERIOD_SLACK)
            return NAN;
        return steps < PERIOD_SLACK ? level->stride : level->stride * steps;
    }
    return NAN;
}

double walk_footprint(const struct walk *walk, size_t level, double line_size)
{
    double lines = 1;
    for (size_t i = 0; i < level; i++)
        lines *= fmax(1, walk->levels[i].trip * fmin(1, walk->levels[i].stride / line_size));
    return fmin(lines * line_size, (double)(walk->high - walk->low));
}

double walks_overlap(const struct walk *one, const struct walk *other)
{
    uint64_t low = max_u64(one->low, other->low);
    uint64_t high = min_u64(one->high, other->high);
    if (one->process != other->process || low >= high)
        return 0;
    return (double)(high - low) / (double)max_u64(one->high - one->low, other->high - other->low);
}
