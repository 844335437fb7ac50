#include "counters/counter_map.h"

#include "team/mailbox.h"

enum { LEAST_PAGE_LIMIT = 8192, PAGES_ON_TRUST = LEAST_PAGE_LIMIT / 2, VALUES_PER_NEW_PAGE = 31 };
enum { MAIL_SPACE, MAIL_INDEX, MAIL_VALUE, MAIL_WIDTH };

struct counter_map *counter_maps_add(struct counter_maps *maps, enum counter_rule rule)
{
    struct counter_map *map = allocate(1, sizeof *map);
    map->dense = page_table_create();
    map->scattered = packed_counters_create(rule);
    map->owned = packed_counters_create(rule);
    map->page_limit = LEAST_PAGE_LIMIT;
    ARRAY_PUSH(maps, map);
    return map;
}

void counter_maps_free(struct counter_maps *maps)
{
    for (size_t i = 0; i < maps->count; i++) {
        page_table_destroy(maps->items[i]->dense);
        packed_counters_destroy(maps->items[i]->scattered);
        packed_counters_destroy(maps->items[i]->owned);
        free(maps->items[i]);
    }
    free(maps->items);
}

/* Pages that were drawn early never fill up among the packed counters, hence the factor. */
static size_t promised_pages(const struct counter_map *map)
{
    return 2 * map->scattered->dense_pages;
}

/* A page that is missed often in a short time deserves to be dense. A large table that is used at
 * random has no such page, so pages are also drawn by lot while the packed counters promise some.
 */
static bool deserves_page(struct counter_map *map, uint64_t index)
{
    uint64_t page = index >> PAGE_COUNTER_BITS;
    size_t slot = front_slot(page) >> (FRONT_BITS - CANDIDATE_BITS);
    if (map->candidates[slot].page != page)
        map->candidates[slot].values = 0;
    map->candidates[slot].page = page;
    if (++map->candidates[slot].values % VALUES_PER_NEW_PAGE == 0)
        return true;
    return ++map->pageless % VALUES_PER_NEW_PAGE == 0 &&
           map->dense->pages.count < PAGES_ON_TRUST + promised_pages(map);
}

void counter_map_put(struct counter_map *map, uint64_t index, uint64_t value)
{
    uint64_t *counter = page_table_peek(map->dense, index);
    if (!counter)
        counter = page_table_find(map->dense, index);
    if (!counter && deserves_page(map, index))
        counter = page_table_add(map->dense, index);
    if (counter)
        *counter = counter_combine(map->scattered->rule, *counter, value);
    else if (value != 0)
        packed_counters_put(map->scattered, (struct counter){map->dense->space, index, value});
}

HOT_LOOP void counter_map_put_range(struct counter_map *map, uint64_t first, uint64_t count,
                                    uint64_t value)
{
    enum counter_rule rule = map->scattered->rule;
    for (uint64_t step; count > 0; first += step, count -= step) {
        step = min_u64(count, PAGE_COUNTERS - first % PAGE_COUNTERS);
        uint64_t *counters = page_table_peek(map->dense, first);
        counters = counters ? counters : page_table_find(map->dense, first);
        if (!counters && step >= VALUES_PER_NEW_PAGE)
            counters = page_table_add(map->dense, first);
        for (uint64_t i = 0; counters && i < step; i++)
            counters[i] = counter_combine(rule, counters[i], value);
        for (uint64_t i = 0; !counters && i < step; i++)
            counter_map_put(map, first + i, value);
    }
}

static void pack_counter(void *counters, struct counter counter)
{
    packed_counters_put(counters, counter);
}

void counter_map_tidy(struct counter_map *map)
{
    if (map->dense->pages.count < map->page_limit + promised_pages(map))
        return;
    page_table_evict(map->dense, DENSE_PAGE_COUNTERS, pack_counter, map->scattered);
    map->page_limit = LEAST_PAGE_LIMIT + 2 * map->dense->pages.count;
}

static void receive_counter(void *owned, const uint64_t *row)
{
    packed_counters_put(owned, (struct counter){row[MAIL_SPACE], row[MAIL_INDEX], row[MAIL_VALUE]});
}

static void send_counter(void *context, struct counter counter)
{
    struct mailbox *mailbox = context;
    mailbox_post(mailbox,
                 team_owner(mailbox->team, counter.space, counter.index >> PAGE_COUNTER_BITS),
                 (uint64_t[MAIL_WIDTH]){counter.space, counter.index, counter.value});
}

void counter_map_hand_over(struct counter_map *map, const struct team *team)
{
    struct mailbox mailbox = mailbox_open(team, MAIL_WIDTH, receive_counter, map->owned);
    page_table_evict(map->dense, SIZE_MAX, send_counter, &mailbox);
    packed_counters_drain(map->scattered, send_counter, &mailbox);
    mailbox_close(&mailbox);
    map->page_limit = LEAST_PAGE_LIMIT;
    map->has_handed_over = true;
}

struct lone_reduction {
    struct counter_map *map;
    counter_visitor *visit;
    void *context;
};

static void visit_unless_dense(void *context, struct counter counter)
{
    const struct lone_reduction *reduction = context;
    struct counter_map *map = reduction->map;
    page_table_select(map->dense, counter.space);
    uint64_t *dense = page_table_find(map->dense, counter.index);
    if (dense)
        *dense = counter_combine(map->scattered->rule, *dense, counter.value);
    else
        reduction->visit(reduction->context, counter);
}

void counter_map_reduce(struct counter_map *map, const struct team *team, counter_visitor *visit,
                        void *context)
{
    if (team->size > 1 || map->has_handed_over) {
        counter_map_hand_over(map, team);
        packed_counters_drain(map->owned, visit, context);
        return;
    }
    packed_counters_drain(map->scattered, visit_unless_dense,
                          &(struct lone_reduction){map, visit, context});
    page_table_evict(map->dense, SIZE_MAX, visit, context);
}
