#include "counters/packed_counters.h"

#include "base/varint.h"

#include <string.h>

/* A counter is its index's difference from the one before, and then its value. A difference of 0
 * announces another space, and is followed by the space and the whole index. */
enum { LONGEST_COUNTER = 1 + 3 * LONGEST_VARINT };
enum { WAITING_SPACE, WAITING_INDEX, WAITING_VALUE };
enum { LEAST_WAITING = 2048, PACKED_BYTES_PER_WAITING = 32 };

/* Steps `counter` to the next one. */
static inline void take_counter(const uint8_t **in, struct counter *counter)
{
    uint64_t difference = varint_take(in);
    counter->index += difference;
    if (UNLIKELY(difference == 0)) {
        counter->space = varint_take(in);
        counter->index = varint_take(in);
    }
    counter->value = varint_take(in);
}

struct counter_writer {
    uint8_t *out;
    uint8_t *latest_value; /* NULL before the first counter */
    struct counter latest;
    size_t page_counters;
    size_t dense_pages;
};

/* Takes counters in order. One that repeats the latest is combined with it. */
static inline void write_counter(struct counter_writer *writer, enum counter_rule rule,
                                 struct counter counter)
{
    const struct counter *latest = &writer->latest;
    bool continues = writer->latest_value && counter.space == latest->space;
    if (continues && counter.index == latest->index) {
        counter.value = counter_combine(rule, counter.value, latest->value);
    } else {
        bool in_same_page = continues && (counter.index ^ latest->index) < PAGE_COUNTERS;
        writer->page_counters = in_same_page ? writer->page_counters + 1 : 1;
        writer->dense_pages += writer->page_counters == DENSE_PAGE_COUNTERS;
        writer->latest_value =
            continues
                ? varint_put(writer->out, counter.index - latest->index)
                : varint_put(varint_put(varint_put(writer->out, 0), counter.space), counter.index);
    }
    writer->out = varint_put(writer->latest_value, counter.value);
    writer->latest = counter;
}

static inline struct counter waiting_counter(const struct counter_shard *shard, size_t number)
{
    const uint64_t *row = table_row(&shard->waiting, number);
    return (struct counter){row[WAITING_SPACE], row[WAITING_INDEX], row[WAITING_VALUE]};
}

static inline bool precedes(struct counter a, struct counter b)
{
    return a.space != b.space ? a.space < b.space : a.index < b.index;
}

static void empty_shard(struct packed_counters *counters, struct counter_shard *shard)
{
    counters->dense_pages -= shard->dense_pages;
    shard->dense_pages = 0;
    free(shard->packed.items);
    shard->packed = (struct buffer){0};
    table_clear(&shard->waiting);
}

static void merge_waiting(struct packed_counters *counters, struct counter_shard *shard)
{
    size_t waiting = shard->waiting.rows;
    if (waiting == 0)
        return;
    table_sort(&shard->waiting, order_by_keys(WAITING_VALUE));
    uint8_t *merged =
        ARRAY_RESERVE(&counters->merged, shard->packed.count + waiting * LONGEST_COUNTER);
    struct counter_writer writer = {.out = merged};
    const uint8_t *start = ARRAY_RESERVE(&shard->packed, 0);
    size_t next = 0;
    struct counter old = {0};
    for (const uint8_t *in = start; in < start + shard->packed.count;) {
        take_counter(&in, &old);
        while (next < waiting && precedes(waiting_counter(shard, next), old))
            write_counter(&writer, counters->rule, waiting_counter(shard, next++));
        write_counter(&writer, counters->rule, old);
    }
    while (next < waiting)
        write_counter(&writer, counters->rule, waiting_counter(shard, next++));

    /* A shard keeps its memory, because fresh pages are slow to touch. */
    size_t size = (size_t)(writer.out - merged);
    shard->packed = (struct buffer){reallocate(shard->packed.items, size, 1), size, size};
    memcpy(shard->packed.items, merged, size);
    shard->waiting.rows = 0;
    counters->dense_pages += writer.dense_pages - shard->dense_pages;
    shard->dense_pages = writer.dense_pages;
}

static void release_merged(struct packed_counters *counters)
{
    free(counters->merged.items);
    counters->merged = (struct buffer){0};
}

struct packed_counters *packed_counters_create(enum counter_rule rule)
{
    struct packed_counters *counters = allocate(1, sizeof *counters);
    counters->rule = rule;
    counters->kept_shards = SHARD_COUNT;
    for (size_t i = 0; i < SHARD_COUNT; i++)
        counters->shards[i].waiting = table_create("", "", "space index value");
    return counters;
}

void packed_counters_destroy(struct packed_counters *counters)
{
    for (size_t i = 0; i < SHARD_COUNT; i++) {
        free(counters->shards[i].packed.items);
        table_free(&counters->shards[i].waiting);
    }
    release_merged(counters);
    free(counters);
}

void packed_counters_put(struct packed_counters *counters, struct counter counter)
{
    size_t number = hash_pair(counter.space, counter.index >> PAGE_COUNTER_BITS) % SHARD_COUNT;
    if (number >= counters->kept_shards)
        return;
    struct counter_shard *shard = &counters->shards[number];
    table_add(&shard->waiting, (uint64_t[]){counter.space, counter.index, counter.value});
    if (shard->waiting.rows >= LEAST_WAITING + shard->packed.count / PACKED_BYTES_PER_WAITING)
        merge_waiting(counters, shard);
}

uint64_t packed_counters_settle(struct packed_counters *counters)
{
    uint64_t bytes = 0;
    for (size_t i = 0; i < SHARD_COUNT; i++) {
        merge_waiting(counters, &counters->shards[i]);
        table_clear(&counters->shards[i].waiting);
        bytes += counters->shards[i].packed.count;
    }
    release_merged(counters);
    return bytes;
}

void packed_counters_thin(struct packed_counters *counters)
{
    counters->kept_shards /= 2;
    for (size_t i = counters->kept_shards; i < SHARD_COUNT; i++)
        empty_shard(counters, &counters->shards[i]);
}

void packed_counters_drain(struct packed_counters *counters, counter_visitor *visit, void *context)
{
    for (size_t i = 0; i < SHARD_COUNT; i++) {
        struct counter_shard *shard = &counters->shards[i];
        merge_waiting(counters, shard);
        const uint8_t *start = ARRAY_RESERVE(&shard->packed, 0);
        struct counter counter = {0};
        for (const uint8_t *in = start; in < start + shard->packed.count;) {
            take_counter(&in, &counter);
            visit(context, counter);
        }
        empty_shard(counters, shard);
    }
    release_merged(counters);
}
