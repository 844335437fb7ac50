#include "counters/packed_counters.h"

#include "base/number.h"

#include <string.h>

/* A cell is its index's difference from the one before, and then its value. A difference of 0
 * announces another space, and is followed by the space and the whole index. */
enum { LONGEST_NUMBER = 10, LONGEST_CELL = 1 + 3 * LONGEST_NUMBER };
enum { WAITING_SPACE, WAITING_INDEX, WAITING_VALUE };
enum { LEAST_WAITING = 2048, PACKED_BYTES_PER_WAITING = 32 };

static inline uint8_t *put_number(uint8_t *out, uint64_t number)
{
    for (; number >= 0x80; number >>= 7)
        *out++ = (uint8_t)(number | 0x80);
    *out = (uint8_t)number;
    return out + 1;
}

static inline uint64_t take_number(const uint8_t **in)
{
    uint64_t number = 0;
    unsigned shift = 0;
    for (; **in >= 0x80; shift += 7)
        number |= (uint64_t)(*(*in)++ & 0x7f) << shift;
    return number | (uint64_t) * (*in)++ << shift;
}

/* Steps `cell` to the next one. */
static inline void take_cell(const uint8_t **in, struct cell *cell)
{
    uint64_t difference = take_number(in);
    cell->index += difference;
    if (UNLIKELY(difference == 0)) {
        cell->space = take_number(in);
        cell->index = take_number(in);
    }
    cell->value = take_number(in);
}

struct cell_writer {
    uint8_t *out;
    uint8_t *latest_value; /* NULL before the first cell */
    struct cell latest;
    size_t page_cells;
    size_t dense_pages;
};

/* Takes cells in order. One that repeats the latest is combined with it. */
static inline void write_cell(struct cell_writer *writer, enum cell_rule rule, struct cell cell)
{
    const struct cell *latest = &writer->latest;
    bool continues = writer->latest_value && cell.space == latest->space;
    if (continues && cell.index == latest->index) {
        cell.value = cell_combine(rule, cell.value, latest->value);
    } else {
        bool in_same_page = continues && (cell.index ^ latest->index) < PAGE_CELLS;
        writer->page_cells = in_same_page ? writer->page_cells + 1 : 1;
        writer->dense_pages += writer->page_cells == DENSE_PAGE_CELLS;
        writer->latest_value =
            continues ? put_number(writer->out, cell.index - latest->index)
                      : put_number(put_number(put_number(writer->out, 0), cell.space), cell.index);
    }
    writer->out = put_number(writer->latest_value, cell.value);
    writer->latest = cell;
}

static inline struct cell waiting_cell(const struct cell_shard *shard, size_t number)
{
    const uint64_t *row = table_row(&shard->waiting, number);
    return (struct cell){row[WAITING_SPACE], row[WAITING_INDEX], row[WAITING_VALUE]};
}

static inline bool precedes(struct cell a, struct cell b)
{
    return a.space != b.space ? a.space < b.space : a.index < b.index;
}

static void empty_shard(struct packed_cells *cells, struct cell_shard *shard)
{
    cells->dense_pages -= shard->dense_pages;
    shard->dense_pages = 0;
    free(shard->packed.items);
    shard->packed = (struct buffer){0};
    table_clear(&shard->waiting);
}

static void merge_waiting(struct packed_cells *cells, struct cell_shard *shard)
{
    size_t waiting = shard->waiting.rows;
    if (waiting == 0)
        return;
    table_sort(&shard->waiting, order_by_keys(WAITING_VALUE));
    uint8_t *merged = ARRAY_RESERVE(&cells->merged, shard->packed.count + waiting * LONGEST_CELL);
    struct cell_writer writer = {.out = merged};
    const uint8_t *start = ARRAY_RESERVE(&shard->packed, 0);
    size_t next = 0;
    struct cell old = {0};
    for (const uint8_t *in = start; in < start + shard->packed.count;) {
        take_cell(&in, &old);
        while (next < waiting && precedes(waiting_cell(shard, next), old))
            write_cell(&writer, cells->rule, waiting_cell(shard, next++));
        write_cell(&writer, cells->rule, old);
    }
    while (next < waiting)
        write_cell(&writer, cells->rule, waiting_cell(shard, next++));

    /* A shard keeps its memory, because fresh pages are slow to touch. */
    size_t size = (size_t)(writer.out - merged);
    shard->packed = (struct buffer){reallocate(shard->packed.items, size, 1), size, size};
    memcpy(shard->packed.items, merged, size);
    shard->waiting.rows = 0;
    cells->dense_pages += writer.dense_pages - shard->dense_pages;
    shard->dense_pages = writer.dense_pages;
}

static void release_merged(struct packed_cells *cells)
{
    free(cells->merged.items);
    cells->merged = (struct buffer){0};
}

struct packed_cells *packed_cells_create(enum cell_rule rule)
{
    struct packed_cells *cells = allocate(1, sizeof *cells);
    cells->rule = rule;
    cells->kept_shards = SHARD_COUNT;
    for (size_t i = 0; i < SHARD_COUNT; i++)
        cells->shards[i].waiting = table_create("", "", "space index value");
    return cells;
}

void packed_cells_destroy(struct packed_cells *cells)
{
    for (size_t i = 0; i < SHARD_COUNT; i++) {
        free(cells->shards[i].packed.items);
        table_free(&cells->shards[i].waiting);
    }
    release_merged(cells);
    free(cells);
}

void packed_cells_put(struct packed_cells *cells, struct cell cell)
{
    size_t number = hash_pair(cell.space, cell.index >> PAGE_CELL_BITS) % SHARD_COUNT;
    if (number >= cells->kept_shards)
        return;
    struct cell_shard *shard = &cells->shards[number];
    table_add(&shard->waiting, (uint64_t[]){cell.space, cell.index, cell.value});
    if (shard->waiting.rows >= LEAST_WAITING + shard->packed.count / PACKED_BYTES_PER_WAITING)
        merge_waiting(cells, shard);
}

uint64_t packed_cells_settle(struct packed_cells *cells)
{
    uint64_t bytes = 0;
    for (size_t i = 0; i < SHARD_COUNT; i++) {
        merge_waiting(cells, &cells->shards[i]);
        table_clear(&cells->shards[i].waiting);
        bytes += cells->shards[i].packed.count;
    }
    release_merged(cells);
    return bytes;
}

void packed_cells_thin(struct packed_cells *cells)
{
    cells->kept_shards /= 2;
    for (size_t i = cells->kept_shards; i < SHARD_COUNT; i++)
        empty_shard(cells, &cells->shards[i]);
}

void packed_cells_drain(struct packed_cells *cells, cell_visitor *visit, void *context)
{
    for (size_t i = 0; i < SHARD_COUNT; i++) {
        struct cell_shard *shard = &cells->shards[i];
        merge_waiting(cells, shard);
        const uint8_t *start = ARRAY_RESERVE(&shard->packed, 0);
        struct cell cell = {0};
        for (const uint8_t *in = start; in < start + shard->packed.count;) {
            take_cell(&in, &cell);
            visit(context, cell);
        }
        empty_shard(cells, shard);
    }
    release_merged(cells);
}
