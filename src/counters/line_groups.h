/* A few words for each group of 64 lines that has been touched. The groups of a region lie
 * together, so that the regions in use are few enough to be remembered. */
#pragma once

#include "base/array.h"
#include "base/pair_map.h"

enum {
    GROUP_BITS = 6,
    REGION_BITS = 4,
    REGION_GROUPS = 1 << REGION_BITS,
    REMEMBERED_REGIONS = 8192
};

struct remembered_region {
    uint64_t region; /* plus 1 */
    uint64_t first_word;
};

/* Set `width`, and zero the rest. */
struct line_groups {
    size_t width;
    struct pair_map numbers; /* of the regions, plus 1 */
    struct u64_array words;
    struct remembered_region recent[REMEMBERED_REGIONS];
};

/* Adds the region with zeros, if it is new. */
void line_groups_remember(struct line_groups *groups, uint64_t region);

/* The result is valid until the next call. */
static inline uint64_t *line_groups_find(struct line_groups *groups, uint64_t line)
{
    uint64_t region = line >> GROUP_BITS >> REGION_BITS;
    const struct remembered_region *recent = &groups->recent[region % REMEMBERED_REGIONS];
    if (UNLIKELY(recent->region != region + 1))
        line_groups_remember(groups, region);
    return groups->words.items + recent->first_word +
           (line >> GROUP_BITS) % REGION_GROUPS * groups->width;
}

/* Start with zeros. */
struct group_cursor {
    uint64_t group; /* a line's number, without its last GROUP_BITS */
    const uint64_t *words;
    size_t region_cursor;
};

/* Goes through all groups of the regions that were touched, in no particular order. */
bool line_groups_next(const struct line_groups *groups, struct group_cursor *cursor);

static inline uint64_t line_bit(uint64_t line)
{
    return UINT64_C(1) << line % 64;
}

static inline uint64_t line_groups_bytes(const struct line_groups *groups)
{
    return pair_map_bytes(&groups->numbers) + groups->words.count * sizeof(uint64_t);
}

/* Leaves them empty and usable. */
void line_groups_clear(struct line_groups *groups);
