#include "runtime/code_writer.h"

#include <string.h>

struct emitter emitter_open(struct translation *block)
{
    block->point_count = 0;
    return (struct emitter){.block = block, .at = block->code};
}

void emitter_close(const struct emitter *emitter)
{
    emitter->block->code_size = (uint16_t)(emitter->at - emitter->block->code);
    __builtin___clear_cache((char *)emitter->block->code, (char *)emitter->at);
}

void emitter_set_pc(struct emitter *emitter, uint64_t pc)
{
    emitter->state.source = PC_FIXED;
    emitter->state.distance = (int32_t)(pc - emitter->block->address);
}

void emitter_arrive_at(struct emitter *emitter, uint64_t pc)
{
    emitter_set_pc(emitter, pc);
    emitter->state.done = 0;
    emitter->state.is_ahead = false;
}

static bool is_same_state(const struct recovery_point *a, const struct recovery_point *b)
{
    return a->distance == b->distance && a->borrowed == b->borrowed && a->pushed == b->pushed &&
           a->source == b->source && a->done == b->done && a->is_ahead == b->is_ahead;
}

void emitter_begin_instruction(struct emitter *emitter)
{
    struct translation *block = emitter->block;
    emitter->state.offset = (uint16_t)(emitter->at - block->code);
    if (block->point_count == 0 ||
        !is_same_state(&block->points[block->point_count - 1], &emitter->state))
        block->points[block->point_count++] = emitter->state;
}

void emitter_put(struct emitter *emitter, const void *bytes, size_t size)
{
    memcpy(emitter->at, bytes, size);
    emitter->at += size;
}

void emit_instruction(struct emitter *emitter, const void *bytes, size_t size)
{
    emitter_begin_instruction(emitter);
    emitter_put(emitter, bytes, size);
}

void emit_word(struct emitter *emitter, uint64_t word)
{
    emitter_put(emitter, &word, sizeof word);
}
