/* Writes a translation, and its recovery points.
 *
 * `state` says how to get the native state at the next instruction. Change it after writing the
 * instruction that makes it so. */
#pragma once

#include "runtime/machine.h"

struct emitter {
    struct translation *block;
    uint8_t *at;
    struct recovery_point state;
};

struct emitter emitter_open(struct translation *block);
void emitter_close(const struct emitter *emitter);

void emitter_set_pc(struct emitter *emitter, uint64_t pc);

/* From here on the block has run, and is logged whole. */
void emitter_arrive_at(struct emitter *emitter, uint64_t pc);

/* Notes the state, if it is new. An instruction's bytes must follow. */
void emitter_begin_instruction(struct emitter *emitter);
void emitter_put(struct emitter *emitter, const void *bytes, size_t size);

/* One instruction, as it is given. */
void emit_instruction(struct emitter *emitter, const void *bytes, size_t size);

/* It is never run. */
void emit_word(struct emitter *emitter, uint64_t word);
