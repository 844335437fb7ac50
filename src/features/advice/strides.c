#include "features/advice/strides.h"

/* Takes `count` equal steps. Returns whether the first one breaks the stride. */
static inline bool take_steps(struct stride_level *level, uint64_t step, uint64_t count)
{
    if (step == level->stride) {
        level->votes += count;
    } else if (level->votes >= count) {
        level->votes -= count;
    } else {
        level->stride = step;
        level->votes = count - level->votes;
    }
    bool is_stride = step == level->stride && level->votes > 1;
    bool breaks = !is_stride && step != level->latest_step;
    level->address += step * count;
    level->latest_step = step;
    level->steps += count;
    level->breaks += breaks;
    return breaks;
}

static inline void restart_at(struct strides *strides, size_t first_level, uint64_t address)
{
    struct stride_level *level = &strides->levels[first_level];
    while (level < strides->levels + WALK_LEVELS && take_steps(level, address - level->address, 1))
        level++;
}

void strides_add(struct strides *strides, uint64_t start, uint64_t stride, uint64_t count)
{
    if (strides->has_begun)
        restart_at(strides, 0, start);
    for (size_t i = 0; !strides->has_begun && i < WALK_LEVELS; i++)
        strides->levels[i].address = start;
    strides->has_begun = true;
    if (count > 1 && take_steps(strides->levels, stride, count - 1))
        restart_at(strides, 1, start + stride);
}

void strides_write(const struct strides *strides, uint64_t *row)
{
    for (size_t i = 0; i < WALK_LEVELS; i++) {
        uint64_t *cells = row + WALK_FIRST_LEVEL + i * LEVEL_WIDTH;
        cells[LEVEL_STRIDE] = strides->levels[i].stride;
        cells[LEVEL_STEPS] = strides->levels[i].steps;
        cells[LEVEL_BREAKS] = strides->levels[i].breaks;
    }
}
