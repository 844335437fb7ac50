#include "decode/segment_walk.h"

#include <string.h>

/* Groups grow with the walk, so that the number of sweeps over the same rows is bounded. */
enum { SMALLEST_GROUP = 16384, MOST_SWEEPS = 12 };

/* One of the store's chunks. */
enum { WINDOW_ROWS = 2048 };

static int compare_places(const void *left, const void *right)
{
    const struct catalog_stretch *a = left;
    const struct catalog_stretch *b = right;
    int order = compare_u64(a->part, b->part);
    return order ? order : compare_u64(a->stored->first_row, b->stored->first_row);
}

static int compare_segments(const void *left, const void *right)
{
    const struct walked_segment *a = left;
    const struct walked_segment *b = right;
    int order = compare_u64(a->thread, b->thread);
    if (order == 0)
        order = segment_order_compare(segment_order_of(&a->row), segment_order_of(&b->row));
    order = order ? order : compare_u64(a->part, b->part);
    return order ? order : compare_u64(a->number, b->number);
}

/* For stretches of one part, by their first rows, that leave no gap before the row `end`. */
static void sweep(struct segment_walk *walk, const struct catalog_stretch *stretches, size_t count,
                  uint64_t end)
{
    const struct row_source *source = walk->source;
    struct pair_map latest = {0}; /* by process and tid: the stretch that began last, plus 1 */
    size_t begun = 0;
    for (uint64_t number = stretches->stored->first_row;
         number < end && !error_is_set(source->error);) {
        size_t window = min_u64(end - number, WINDOW_ROWS - number % WINDOW_ROWS);
        struct segment_row *rows = source->read(source->reader, stretches->part, TRACE_SEGMENTS,
                                                number, window, source->error);
        for (size_t i = 0; i < window && !error_is_set(source->error); i++, number++) {
            if (begun < count && stretches[begun].stored->first_row == number)
                *pair_map_slot(&latest, rows[i].process, rows[i].tid) = ++begun;
            uint64_t found = pair_map_get(&latest, rows[i].process, rows[i].tid);
            const struct catalog_stretch *owner = found ? &stretches[found - 1] : NULL;
            if (owner && number < owner->stored->end_row)
                ARRAY_PUSH(&walk->segments,
                           ((struct walked_segment){rows[i], number, owner->part, owner->thread}));
        }
        free(rows);
    }
    pair_map_free(&latest);
}

static void read_group(struct segment_walk *walk)
{
    struct catalog_stretch *group = walk->stretches.items + walk->next_stretch;
    uint64_t wanted = max_u64(SMALLEST_GROUP, walk->expected_segments / MOST_SWEEPS);
    uint64_t segments = 0;
    size_t count = 0;
    for (; walk->next_stretch < walk->stretches.count && segments < wanted; walk->next_stretch++)
        segments += group[count++].stored->amounts.segments;

    size_t waiting = walk->segments.count - walk->next_segment;
    ARRAY_RESERVE(&walk->segments, waiting + segments);
    memmove(walk->segments.items, walk->segments.items + walk->next_segment,
            waiting * sizeof *walk->segments.items);
    walk->segments.count = waiting;
    walk->next_segment = 0;

    array_sort(group, count, sizeof *group, compare_places);
    for (size_t first = 0, next = 0; first < count; first = next) {
        uint64_t end = group[first].stored->first_row;
        while (next < count && group[next].part == group[first].part &&
               group[next].stored->first_row <= end)
            end = max_u64(end, group[next++].stored->end_row);
        sweep(walk, group + first, next - first, end);
    }
    ARRAY_SORT(&walk->segments, compare_segments);
}

/* Whether an unread stretch may hold the next segment. */
static bool must_read(const struct segment_walk *walk)
{
    if (walk->next_stretch == walk->stretches.count)
        return false;
    if (walk->next_segment == walk->segments.count)
        return true;
    const struct catalog_stretch *unread = &walk->stretches.items[walk->next_stretch];
    const struct walked_segment *next = &walk->segments.items[walk->next_segment];
    return unread->thread == next->thread &&
           segment_order_compare(unread->stored->earliest, segment_order_of(&next->row)) <= 0;
}

const struct walked_segment *segment_walk_next(struct segment_walk *walk)
{
    while (must_read(walk) && !error_is_set(walk->source->error))
        read_group(walk);
    if (walk->next_segment == walk->segments.count || error_is_set(walk->source->error))
        return NULL;
    return &walk->segments.items[walk->next_segment++];
}

void segment_walk_free(struct segment_walk *walk)
{
    free(walk->stretches.items);
    free(walk->segments.items);
}
