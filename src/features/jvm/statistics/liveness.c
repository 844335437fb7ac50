/* G1's regions after each marking, and its mark statistics cache. */
#include "features/jvm/statistics/jvm.h"

#include <string.h>

enum {
    LIVENESS_CYCLE = 1,
    LIVENESS_AFTER,
    LIVENESS_TYPE,
    LIVENESS_REGIONS,
    LIVENESS_USED,
    LIVENESS_LIVE,
    LIVENESS_TENTHS
};
enum { SPARSE_BELOW = LIVENESS_TYPE, SPARSE_REGIONS, SPARSE_COPIED, SPARSE_FREED };

/* G1 itself collects the regions that are less than 85% live. */
static const uint64_t SPARSE_PERCENTS[] = {10, 25, 50, 85};

/* The region table that is being read, and where its rows start in two of the results. */
struct region_table {
    const struct gc_event *start; /* NULL before the first */
    uint64_t after;
    size_t first_liveness;
    size_t first_sparse;
};

static uint64_t *add_zero_row(struct jvm *jvm, enum gc_table kind, const struct region_table *table,
                              uint64_t key)
{
    uint64_t *row = table_add(&jvm->out->tables[kind], NULL);
    return memcpy(row, (uint64_t[]){jvm->process, table->start->cycle, table->after, key},
                  LIVENESS_REGIONS * sizeof *row);
}

static struct region_table begin_table(struct jvm *jvm, const struct gc_event *start)
{
    struct region_table table = {start, jvm_name_text(jvm, start->name),
                                 jvm->out->tables[OF_LIVENESS].rows,
                                 jvm->out->tables[OF_SPARSEST].rows};
    for (size_t i = 0; i < COUNT_OF(SPARSE_PERCENTS); i++)
        add_zero_row(jvm, OF_SPARSEST, &table, SPARSE_PERCENTS[i]);
    return table;
}

static uint64_t *row_of_type(struct jvm *jvm, const struct region_table *table, uint64_t type)
{
    enum { MOST_TYPES = 32 };
    const struct table *liveness = &jvm->out->tables[OF_LIVENESS];
    for (size_t i = table->first_liveness;
         i < liveness->rows && i < table->first_liveness + MOST_TYPES; i++)
        if (table_row(liveness, i)[LIVENESS_TYPE] == type)
            return table_row(liveness, i);
    return add_zero_row(jvm, OF_LIVENESS, table, type);
}

static void add_region(struct jvm *jvm, const struct region_table *table,
                       const struct gc_event *region)
{
    uint64_t size = max_u64(table->start->values[0], 1);
    uint64_t used = region->values[REGION_USED];
    uint64_t live = region->values[REGION_LIVE];
    uint64_t percent = (uint64_t)((wide_uint)min_u64(live, size) * 100 / size);
    uint64_t type = jvm_name_text(jvm, region->name);
    table_add(&jvm->out->tables[OF_REGIONS],
              (uint64_t[]){jvm->process, table->start->cycle, table->after,
                           region->values[REGION_INDEX], type, used, live});

    uint64_t *row = row_of_type(jvm, table, type);
    row[LIVENESS_REGIONS]++;
    row[LIVENESS_USED] += used;
    row[LIVENESS_LIVE] += live;
    row[LIVENESS_TENTHS + min_u64(percent / 10, 9)]++;

    bool is_old = text_equal(jvm_name(jvm, region->name), "OLD");
    for (size_t i = 0; is_old && i < COUNT_OF(SPARSE_PERCENTS); i++) {
        if (percent >= SPARSE_PERCENTS[i])
            continue;
        row = table_row(&jvm->out->tables[OF_SPARSEST], table->first_sparse + i);
        row[SPARSE_REGIONS]++;
        row[SPARSE_COPIED] += live;
        row[SPARSE_FREED] += size - live;
    }
}

/* A task's counts grow through a cycle and are logged more than once, so its last ones count. */
static void list_mark_cache(struct jvm *jvm)
{
    enum { KEYS = 2 };
    struct table sums = table_create("", "", "process cycle hits misses");
    struct pair_map seen = {0};
    for (const struct gc_event *event = jvm->events + jvm->count; event-- > jvm->events;)
        if (gc_kind(event) == GC_MARK_CACHE &&
            (*pair_map_slot(&seen, event->cycle, event->values[MARK_CACHE_TASK]))++ == 0)
            table_add(&sums,
                      (uint64_t[]){jvm->process, event->cycle, event->values[MARK_CACHE_HITS],
                                   event->values[MARK_CACHE_MISSES]});
    table_sum_by_key(&sums, KEYS);
    for (size_t i = 0; i < sums.rows; i++)
        table_add(&jvm->out->tables[OF_MARK_CACHE], table_row(&sums, i));
    pair_map_free(&seen);
    table_free(&sums);
}

void jvm_list_regions(struct jvm *jvm)
{
    if (jvm->is_zgc)
        return;
    struct region_table table = {0};
    FOR_EVENTS (event, jvm, EVENT_BIT(GC_REGION_TABLE) | EVENT_BIT(GC_REGION)) {
        if (gc_kind(event) == GC_REGION_TABLE)
            table = begin_table(jvm, event);
        else if (table.start)
            add_region(jvm, &table, event);
    }
    if (jvm->kind_counts[GC_MARK_CACHE] > 0)
        list_mark_cache(jvm);
}
