/* Writes the few instructions that translations consist of. None of them changes a flag. */
#pragma once

#include "runtime/aarch64/instruction.h"
#include "runtime/code_writer.h"

#define STATE(field) offsetof(struct machine_state, field)

/* Among the borrowed registers, this bit stands for the predicate p0. */
#define BORROWED_PREDICATE (UINT32_C(1) << SP)

/* Must come first. Every thread's state lies equally far from its thread pointer. */
void emitter_locate_state(const struct machine_state *state);

void emit(struct emitter *emitter, uint32_t instruction);

/* Offsets are multiples of the size. A base may be the stack pointer. */
void emit_load(struct emitter *emitter, unsigned to, unsigned base, size_t offset);
void emit_store(struct emitter *emitter, unsigned base, size_t offset, unsigned from);
void emit_load_half(struct emitter *emitter, unsigned to, unsigned base, size_t offset);
void emit_store_half(struct emitter *emitter, unsigned base, size_t offset, unsigned from);

/* These count their offsets in registers of their kind. */
void emit_store_vector(struct emitter *emitter, unsigned base, unsigned offset, unsigned from);
void emit_store_predicate(struct emitter *emitter, unsigned base, unsigned offset, unsigned from);

/* The amount is below 2^24. Both registers may be the stack pointer. */
void emit_add(struct emitter *emitter, unsigned to, unsigned from, size_t amount);

/* to = base + (index << shift), with the index extended as the field `option` says. */
void emit_add_index(struct emitter *emitter, unsigned to, unsigned base, unsigned index,
                    unsigned extension, unsigned shift);

/* Neither register may be the stack pointer. */
void emit_copy(struct emitter *emitter, unsigned to, unsigned from);
void emit_shift_left(struct emitter *emitter, unsigned to, unsigned from, unsigned bits);
void emit_shift_right(struct emitter *emitter, unsigned to, unsigned from, unsigned bits);

/* It can take several instructions, so the register must be borrowed. */
void emit_constant(struct emitter *emitter, unsigned to, uint64_t value);

/* Borrows both registers, and points the first at the thread's state. */
void emit_borrow_first(struct emitter *emitter, unsigned pointer, unsigned second);
void emit_borrow(struct emitter *emitter, unsigned pointer, unsigned number);
void emit_give_back_all(struct emitter *emitter, unsigned pointer);

/* Each returns the place of its instruction, for aim. The last takes b.cond, cbz or tbz, or their
 * opposites. */
uint8_t *emit_jump(struct emitter *emitter, const uint8_t *to);
uint8_t *emit_literal_load(struct emitter *emitter, unsigned to);
uint8_t *emit_conditional(struct emitter *emitter, uint32_t branch, const uint8_t *to);
void aim(uint8_t *instruction, const uint8_t *to);

/* For code that may be running: puts a jump in the place of a jump or a nop. The architecture
 * allows that without stopping the other cores. */
void patch_jump(uint8_t *instruction, const uint8_t *to);
