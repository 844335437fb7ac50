#include "features/cache/model/timeline.h"

struct timeline timeline_create(const struct catalog *catalog)
{
    enum { STEPS_BITS = 6 };
    struct timeline timeline = {.clocks =
                                    allocate(catalog->processes.count, sizeof *timeline.clocks),
                                .table = table_from(&model_tables[MODEL_TIMELINE])};
    for (uint32_t i = 0; i < catalog->processes.count; i++)
        timeline.clocks[i].start =
            catalog_nanoseconds(catalog, i, catalog->processes.items[i].start_time);
    FOR_EACH (const struct catalog_stretch, stretch, &catalog->stretches) {
        struct process_clock *clock = &timeline.clocks[stretch->process];
        uint64_t latest =
            catalog_nanoseconds(catalog, stretch->process, stretch->stored->latest_timestamp);
        uint64_t length = max_u64(latest - min_u64(latest, clock->start),
                                  catalog->threads.items[stretch->thread].amounts.addresses);
        clock->step_bits = (unsigned)max_u64(clock->step_bits, bit_width(length >> STEPS_BITS));
    }
    return timeline;
}

uint64_t *timeline_row(struct timeline *timeline, uint32_t process, uint64_t time)
{
    struct process_clock clock = timeline->clocks[process];
    uint64_t start = (time - min_u64(time, clock.start)) >> clock.step_bits << clock.step_bits;
    uint32_t number = pair_map_number(&timeline->rows, process, start);
    if (number == timeline->table.rows)
        table_add(&timeline->table, (uint64_t[TIMELINE_WIDTH]){process, start});
    return table_row(&timeline->table, number);
}

void timeline_publish(struct timeline *timeline, struct publisher *publisher)
{
    table_reduce(publisher->team, &timeline->table, TIMELINE_ACCESSES, TIMELINE_ACCESSES);
    publish_table(publisher, &timeline->table, order_by_keys(TIMELINE_ACCESSES), NO_VALUE);
}

void timeline_free(struct timeline *timeline)
{
    free(timeline->clocks);
    pair_map_free(&timeline->rows);
    table_free(&timeline->table);
}
