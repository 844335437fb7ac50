/* Writes the few instructions that translations consist of. None of them changes a flag. */
#pragma once

#include "runtime/code_writer.h"
#include "runtime/x86_64/registers.h"

/* Must come first. Every thread's state lies equally far from its thread pointer. */
void emitter_locate_state(const struct machine_state *state);

struct memory in_state(size_t offset);
#define STATE(field) in_state(offsetof(struct machine_state, field))

/* The word at which a thread's own pointer is kept. */
#define THREAD_POINTER ((struct memory){NO_GPR, NO_GPR, 1, 0, true})

#define EMIT(emitter, ...) \
    emit_instruction(emitter, (const uint8_t[]){__VA_ARGS__}, \
                     sizeof((const uint8_t[]){__VA_ARGS__}))

/* It is never run, and ends at a multiple of 8. */
void emit_padding(struct emitter *emitter);

void emit_load(struct emitter *emitter, enum gpr to, struct memory from);
void emit_load_half(struct emitter *emitter, enum gpr to, struct memory from);
void emit_store(struct emitter *emitter, struct memory to, enum gpr from);
void emit_address(struct emitter *emitter, enum gpr to, struct memory memory);
void emit_copy(struct emitter *emitter, enum gpr to, enum gpr from);
void emit_constant(struct emitter *emitter, enum gpr to, uint64_t value);

/* The first writes a whole word, for a value below 2^31. */
void emit_store_constant(struct emitter *emitter, struct memory to, uint32_t value);
void emit_store_half_constant(struct emitter *emitter, struct memory to, uint32_t value);

/* A mask register takes one word, of which only the bits of the `elements` are sure to be set. */
void emit_store_vector(struct emitter *emitter, struct memory to, struct vector_register from,
                       unsigned elements);

/* Moves a register's native value into the state, or back from there. */
void emit_borrow(struct emitter *emitter, enum gpr gpr);
void emit_give_back(struct emitter *emitter, enum gpr gpr);

/* Both return the place of their distance, which is aligned so that it can be changed at once. */
uint8_t *emit_jump(struct emitter *emitter, const uint8_t *to);
uint8_t *emit_conditional_jump(struct emitter *emitter, unsigned condition, const uint8_t *to);
void aim_jump(uint8_t *distance, const uint8_t *to);

void emit_jump_through(struct emitter *emitter, struct memory memory);

/* For a jump whose distance is its last byte: makes it lead from `behind` it to `to`. */
static inline void aim_short_jump(uint8_t *behind, const uint8_t *to)
{
    behind[-1] = (uint8_t)(to - behind);
}

/* Returns the place behind it, for aim_short_jump. */
uint8_t *emit_jump_if_rcx_is_zero(struct emitter *emitter);
