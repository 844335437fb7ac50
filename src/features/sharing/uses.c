#include "features/sharing/uses.h"

enum { MOST_MASK_WORDS = LARGEST_LINE / 64 };

/* Accesses that could cause less than this part of the transfers do not decide the kind. */
enum { TRIFLE = 16 };

/* For each use, how many of its accesses fall into the period of another, if they are spread
 * evenly. NO_VALUE for one that meets no other. */
static uint64_t *count_concurrent(const struct table *uses, size_t first, size_t end)
{
    uint64_t *counts = allocate(end - first, sizeof *counts);
    uint64_t earlier_end = 0;
    for (size_t i = first; i < end; i++) {
        const uint64_t *use = table_row(uses, i);
        uint64_t start = use[USE_FIRST_TIME];
        uint64_t length = use[USE_LAST_TIME] - start + 1;
        uint64_t next_start = i + 1 < end ? table_row(uses, i + 1)[USE_FIRST_TIME] : NO_VALUE;
        uint64_t with_earlier = earlier_end - min_u64(start, earlier_end);
        uint64_t with_later = start + length - min_u64(next_start, start + length);
        uint64_t overlap = min_u64(with_earlier + with_later, length);
        counts[i - first] =
            overlap ? (uint64_t)((wide_uint)use_accesses(use) * overlap / length) : NO_VALUE;
        earlier_end = max_u64(earlier_end, start + length);
    }
    return counts;
}

/* Adds a use to those before it. Returns whether one writes a byte that another touches. */
static bool add_masks(uint64_t *touched, uint64_t *written, const uint64_t *masks, size_t words)
{
    bool overlaps = false;
    for (size_t word = 0; word < words; word++, masks += MASK_COUNT) {
        overlaps |= (written[word] & masks[MASK_TOUCHED]) || (touched[word] & masks[MASK_WRITTEN]);
        touched[word] |= masks[MASK_TOUCHED];
        written[word] |= masks[MASK_WRITTEN];
    }
    return overlaps;
}

static bool is_truly_shared(const struct table *uses, size_t first, size_t end,
                            const uint64_t *concurrent, uint64_t transfers)
{
    uint64_t touched[MOST_MASK_WORDS] = {0};
    uint64_t written[MOST_MASK_WORDS] = {0};
    bool overlaps = false;
    for (size_t i = first; i < end; i++) {
        const uint64_t *use = table_row(uses, i);
        if (concurrent[i - first] == NO_VALUE || concurrent[i - first] < transfers / TRIFLE)
            continue;
        bool is_hot = use[USE_HOT] > 0 && use_accesses(use) - use[USE_HOT] < transfers / TRIFLE;
        overlaps |= add_masks(touched, written, use + USE_MASKS + (is_hot ? MASK_HOT_TOUCHED : 0),
                              (uses->width - USE_MASKS) / MASK_COUNT);
    }
    return overlaps;
}

void judge_line(const struct table *uses, size_t first, size_t end, uint64_t line[SHARING_WIDTH])
{
    uint64_t *concurrent = count_concurrent(uses, first, end);
    uint64_t accesses = 0;
    uint64_t writes = 0;
    uint64_t busiest = 0;
    for (size_t i = first; i < end; i++) {
        const uint64_t *use = table_row(uses, i);
        uint64_t count = concurrent[i - first];
        if (count == NO_VALUE)
            continue;
        line[SHARING_THREADS]++;
        line[SHARING_READS] += use[USE_READS];
        line[SHARING_WRITES] += use[USE_WRITES];
        accesses += count;
        writes += use[USE_WRITES] - (uint64_t)((wide_uint)use[USE_WRITES] *
                                               (use_accesses(use) - count) / use_accesses(use));
        busiest = max_u64(busiest, count);
    }
    /* The line can change its owner only once per write, and per access of the other threads. */
    line[SHARING_CONTENTION] = min_u64(writes, accesses - busiest);
    line[SHARING_KIND] = is_truly_shared(uses, first, end, concurrent, line[SHARING_CONTENTION]);
    free(concurrent);
}
