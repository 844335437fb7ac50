#include "features/cache/last_level.h"

void last_level_open(struct last_level *level, struct cache_geometry geometry,
                     struct ledger *ledger, size_t first_metric)
{
    level->cache = lru_cache_create(geometry);

    level->ledger = ledger;
    level->first_metric = first_metric;
}

void last_level_close(struct last_level *level)
{
    lru_cache_free(&level->cache);
    free(level->undecided.items);
}

static void set_aside(struct last_level *level, size_t first, size_t lines, const uint8_t *lookups)
{
    const struct miss_counts *counts = level->counts[first];
    struct undecided outcome = {{NO_VALUE, NO_VALUE}, counts->account, counts->request, false};
    for (size_t i = 0; i < lines; i++) {
        if (lookups[first + i] == LOOKUP_MISS_IN_OPEN_SET)
            outcome.lines[i] =
                lru_cache_fold(&level->cache, level->touches[first + i]) >> level->cache.line_bits;
        outcome.has_missed |= lookups[first + i] == LOOKUP_MISS;
    }
    ARRAY_PUSH(&level->undecided, outcome);
}

void last_level_run(struct last_level *level)
{
    uint8_t lookups[LAST_LEVEL_GROUP];
    size_t count = level->count;
    level->count = 0;
    if (level->hierarchy) {
        hierarchy_take(level->hierarchy, level->touches, level->counts, count);
        return;
    }
    lru_look_up_all(&level->cache, level->touches, count, lookups);
    level->counts[count] = level->counts[0]; /* so that the last touch is followed by no NULL */
    unsigned doubtful = level->is_continued ? LOOKUP_MISS_IN_OPEN_SET : 0;
    for (size_t i = 0; i < count; i++) {
        size_t first = i;
        struct miss_counts *counts = level->counts[i];
        unsigned either = lookups[i];
        if (UNLIKELY(!level->counts[i + 1]))
            either |= lookups[++i];
        counts->first_level++;
        if (UNLIKELY(either & doubtful))
            set_aside(level, first, i - first + 1, lookups);
        else
            counts->last_level += either != LOOKUP_HIT;
    }
}

void last_level_charge(const struct last_level *level, struct miss_counts *counts)
{
    size_t metric = level->first_metric + counts->request;
    if (counts->first_level > 0)
        ledger_charge(level->ledger, counts->account, metric, counts->first_level);
    if (counts->last_level > 0)
        ledger_charge(level->ledger, counts->account, metric + REQUEST_COUNT, counts->last_level);
    counts->first_level = counts->last_level = 0;
}

/* Hits among the slice's own lines never change which older lines survive below them. So
 * replaying just the undecided lines on the previous slice's last level decides them exactly. */
void last_level_decide(struct last_level *level, const struct lru_cache *older)
{
    for (size_t i = 0; i < level->undecided.count; i++) {
        struct undecided outcome = level->undecided.items[i];
        for (size_t line = 0; line < COUNT_OF(outcome.lines); line++)
            if (outcome.lines[line] != NO_VALUE)
                outcome.has_missed |= lru_cache_touch(older, outcome.lines[line]) != LOOKUP_HIT;
        last_level_charge(level, &(struct miss_counts){0, outcome.has_missed, outcome.account,
                                                       .request = outcome.request});
    }
}
