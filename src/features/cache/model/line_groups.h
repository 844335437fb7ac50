/* A few words for each group of 64 lines that has been touched. */
#pragma once

#include "base/array.h"
#include "base/pair_map.h"

enum { GROUP_BITS = 6, REMEMBERED_GROUPS = 16384 };

struct remembered_group {
    uint64_t group; /* plus 1 */
    uint64_t first_word;
};

/* Set `width`, and zero the rest. */
struct line_groups {
    size_t width;
    struct pair_map numbers;
    struct u64_array words;
    struct remembered_group recent[REMEMBERED_GROUPS];
};

/* Both add a group that is new, with zeros. The result is valid until the next call. */
uint64_t *line_groups_look_up(struct line_groups *groups, uint64_t group);

static inline uint64_t *line_groups_find(struct line_groups *groups, uint64_t line)
{
    uint64_t group = line >> GROUP_BITS;
    const struct remembered_group *recent = &groups->recent[group % REMEMBERED_GROUPS];
    return LIKELY(recent->group == group + 1) ? groups->words.items + recent->first_word
                                              : line_groups_look_up(groups, group);
}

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
