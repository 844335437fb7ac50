#include "counters/counter_map.h"

#include "team/mailbox.h"

enum { LEAST_PAGE_LIMIT = 8192, PAGES_ON_TRUST = LEAST_PAGE_LIMIT / 2, VALUES_PER_NEW_PAGE = 31 };
enum { MAIL_SPACE, MAIL_INDEX, MAIL_VALUE, MAIL_WIDTH };

struct cell_map *cell_maps_add(struct cell_maps *maps, enum cell_rule rule)
{
    struct cell_map *map = allocate(1, sizeof *map);
    map->dense = page_table_create();
    map->scattered = packed_cells_create(rule);
    map->owned = packed_cells_create(rule);
    map->page_limit = LEAST_PAGE_LIMIT;
    ARRAY_PUSH(maps, map);
    return map;
}

void cell_maps_free(struct cell_maps *maps)
{
    for (size_t i = 0; i < maps->count; i++) {
        page_table_destroy(maps->items[i]->dense);
        packed_cells_destroy(maps->items[i]->scattered);
        packed_cells_destroy(maps->items[i]->owned);
        free(maps->items[i]);
    }
    free(maps->items);
}

/* Pages that were drawn early never fill up among the packed cells, hence the factor. */
static size_t promised_pages(const struct cell_map *map)
{
    return 2 * map->scattered->dense_pages;
}

/* A page that is missed often in a short time deserves to be dense. A large table that is used at
 * random has no such page, so pages are also drawn by lot while the packed cells promise some. */
static bool deserves_page(struct cell_map *map, uint64_t index)
{
    uint64_t page = index >> PAGE_CELL_BITS;
    size_t slot = front_slot(page) >> (FRONT_BITS - CANDIDATE_BITS);
    if (map->candidates[slot].page != page)
        map->candidates[slot].values = 0;
    map->candidates[slot].page = page;
    if (++map->candidates[slot].values % VALUES_PER_NEW_PAGE == 0)
        return true;
    return ++map->pageless % VALUES_PER_NEW_PAGE == 0 &&
           map->dense->pages.count < PAGES_ON_TRUST + promised_pages(map);
}

void cell_map_put(struct cell_map *map, uint64_t index, uint64_t value)
{
    uint64_t *cell = page_table_peek(map->dense, index);
    if (!cell) {
        map->front_misses++;
        cell = page_table_find(map->dense, index);
    }
    if (!cell && deserves_page(map, index))
        cell = page_table_add(map->dense, index);
    if (cell)
        *cell = cell_combine(map->scattered->rule, *cell, value);
    else if (value != 0)
        packed_cells_put(map->scattered, (struct cell){map->dense->space, index, value});
}

static void pack_cell(void *cells, struct cell cell)
{
    packed_cells_put(cells, cell);
}

void cell_map_tidy(struct cell_map *map)
{
    if (map->dense->pages.count < map->page_limit + promised_pages(map))
        return;
    page_table_evict(map->dense, DENSE_PAGE_CELLS, pack_cell, map->scattered);
    map->page_limit = LEAST_PAGE_LIMIT + 2 * map->dense->pages.count;
}

static void receive_cell(void *owned, const uint64_t *row)
{
    packed_cells_put(owned, (struct cell){row[MAIL_SPACE], row[MAIL_INDEX], row[MAIL_VALUE]});
}

static void send_cell(void *context, struct cell cell)
{
    struct mailbox *mailbox = context;
    mailbox_post(mailbox, team_owner(mailbox->team, cell.space, cell.index >> PAGE_CELL_BITS),
                 (uint64_t[MAIL_WIDTH]){cell.space, cell.index, cell.value});
}

void cell_map_hand_over(struct cell_map *map, const struct team *team)
{
    struct mailbox mailbox = mailbox_open(team, MAIL_WIDTH, receive_cell, map->owned);
    page_table_evict(map->dense, SIZE_MAX, send_cell, &mailbox);
    packed_cells_drain(map->scattered, send_cell, &mailbox);
    mailbox_close(&mailbox);
    map->page_limit = LEAST_PAGE_LIMIT;
    map->has_handed_over = true;
}

struct lone_reduction {
    struct cell_map *map;
    cell_visitor *visit;
    void *context;
};

static void visit_unless_dense(void *context, struct cell cell)
{
    const struct lone_reduction *reduction = context;
    struct cell_map *map = reduction->map;
    page_table_select(map->dense, cell.space);
    uint64_t *dense = page_table_find(map->dense, cell.index);
    if (dense)
        *dense = cell_combine(map->scattered->rule, *dense, cell.value);
    else
        reduction->visit(reduction->context, cell);
}

void cell_map_reduce(struct cell_map *map, const struct team *team, cell_visitor *visit,
                     void *context)
{
    if (team->size > 1 || map->has_handed_over) {
        cell_map_hand_over(map, team);
        packed_cells_drain(map->owned, visit, context);
        return;
    }
    packed_cells_drain(map->scattered, visit_unless_dense,
                       &(struct lone_reduction){map, visit, context});
    page_table_evict(map->dense, SIZE_MAX, visit, context);
}
