#include "scan/memory_watch.h"

#include "system/budget.h"

/* The first is for the messages of a hand-over. */
enum { HAND_OVER_ROOM = 20 << 20, LEAST_GROWTH = 4 << 20 };

/* Returns whether there is too little room to go on for long. The ranks that receive counters grow
 * before their own are freed, so only half of the room can be filled. */
static bool set_trigger(struct memory_watch *watch)
{
    uint64_t budget = budget_get().bytes;
    watch->trigger = NO_VALUE;
    if (budget == 0)
        return false;
    uint64_t use = budget_measure_use();
    uint64_t room = budget - min_u64(budget, use + HAND_OVER_ROOM + budget / 16);
    watch->trigger = use + max_u64(room / 2, LEAST_GROWTH);
    return room < LEAST_GROWTH;
}

struct memory_watch memory_watch_create(struct counter_maps *maps, const struct team *team)
{
    struct memory_watch watch = {.maps = maps, .team = team};
    set_trigger(&watch);
    return watch;
}

bool memory_watch_is_pressed(const struct memory_watch *watch)
{
    return budget_last_use() > watch->trigger;
}

static void hand_over(const struct memory_watch *watch)
{
    for (size_t i = 0; i < watch->maps->count; i++)
        counter_map_hand_over(watch->maps->items[i], watch->team);
}

static uint64_t settle(const struct memory_watch *watch)
{
    uint64_t bytes = 0;
    for (size_t i = 0; i < watch->maps->count; i++)
        bytes += packed_counters_settle(watch->maps->items[i]->owned);
    return bytes;
}

bool memory_watch_relieve(void *context)
{
    struct memory_watch *watch = context;
    hand_over(watch);
    /* If the counters are not what fills the memory, the budget's own check will speak. */
    bool is_full = set_trigger(watch) && settle(watch) > LEAST_GROWTH && set_trigger(watch);
    if (team_sum(watch->team, is_full) == 0)
        return true;
    watch->has_given_up = watch->thinnings == SHARD_BITS;
    if (watch->has_given_up)
        return false;

    watch->thinnings++;
    for (size_t i = 0; i < watch->maps->count; i++)
        packed_counters_thin(watch->maps->items[i]->owned);
    set_trigger(watch);
    return true;
}

bool memory_watch_check(struct memory_watch *watch, struct error *error)
{
    if (watch->thinnings == 0)
        return true;
    hand_over(watch);
    uint64_t sample = settle(watch);
    /* Between two merges, packed counters take up to twice their size. */
    enum { FOR_COUNTERS, FOR_THE_REST, NEEDS };
    uint64_t needs[NEEDS] = {2 * sample << watch->thinnings,
                             budget_measure_use() - sample + HAND_OVER_ROOM + 2 * LEAST_GROWTH};
    const char *other = needs[FOR_THE_REST] > needs[FOR_COUNTERS] ? budget_remedy() : NULL;
    team_combine(watch->team, needs, NEEDS, TEAM_MAX);

    struct budget budget = budget_get();
    uint64_t need = max_u64(needs[FOR_COUNTERS] + needs[FOR_THE_REST], budget.bytes) / 15 * 16;
    uint64_t room = budget.bytes - min_u64(budget.bytes, needs[FOR_THE_REST] + budget.bytes / 16);
    char *remedy = text_copy("give each rank that much");
    if (room >= LEAST_GROWTH && !watch->has_given_up)
        text_append(
            &remedy, ", or use %ju ranks",
            (uintmax_t)max_u64(watch->team->size * needs[FOR_COUNTERS] / room, watch->team->size) +
                1);
    if (other)
        text_append(&remedy, "; besides, %s", other);
    error_set(error, EXIT_FAILED,
              "the footprint needs %s %ju MiB of memory on each rank, and %s allows %s; %s",
              watch->has_given_up ? "over" : "about", (uintmax_t)(need >> 20) + 1, budget.origin,
              format_size(budget.bytes).text, remedy);
    free(remedy);
    return team_agree(watch->team, error);
}
