#include "decode/batch.h"

void batch_unroll(struct batch *batch)
{
    for (const struct loop *loop = batch->loops; batch->loop_count > 0;
         loop++, batch->loop_count--) {
        for (size_t at = loop->first + loop->sites; at < loop_end(loop);) {
            for (uint32_t site = 0; site < loop->sites; site++, at++) {
                batch->sites[at] = batch->sites[at - loop->sites];
                batch->addresses[at] = batch->addresses[at - loop->sites] + loop->strides[site];
            }
        }
    }
}

size_t lap_skip(struct lap_cursor *cursor, const struct code *code, uint64_t executions)
{
    size_t accesses = 0;
    while (executions > 0) {
        struct lap lap = lap_take(cursor, executions);
        accesses += (size_t)lap.count * code->blocks.items[lap.block].sites;
        executions -= lap.count;
    }
    return accesses;
}

/* A thread is cut twice at most, so the accesses that remain need not be compact. */
static void trim_accesses(struct batch *batch, size_t dropped, size_t count)
{
    batch_unroll(batch);
    batch->sites += dropped;
    batch->addresses += dropped;
    batch->access_count = batch->run_count = count;
    batch->scatter_count = 0;
    for (size_t i = 0; i < count; i++)
        batch->runs[i] = (struct run){batch->addresses[i], 0, 1, batch->sites[i]};
}

void batch_trim(struct batch *batch, const struct code *code, size_t dropped, size_t count)
{
    struct lap_cursor cursor = {.lap = batch->laps};
    size_t dropped_accesses = lap_skip(&cursor, code, dropped);
    if (batch->addresses) {
        struct lap_cursor ahead = cursor;
        trim_accesses(batch, dropped_accesses, lap_skip(&ahead, code, count));
    }
    batch->position += dropped;
    batch->block_count = count;
    for (batch->lap_count = 0; count > 0; count -= batch->laps[batch->lap_count++].count)
        batch->laps[batch->lap_count] = lap_take(&cursor, count);
}
