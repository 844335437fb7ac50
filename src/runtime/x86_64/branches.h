/* Writes the ends of translations: what stands for a block's last instruction, and the exits. */
#pragma once

#include "runtime/x86_64/emitter.h"
#include "runtime/x86_64/instruction.h"

/* The code through which an exit reaches the dispatcher. */
void emit_exit_stub(struct emitter *emitter, uint32_t block, enum exit_kind kind);

/* Each needs all registers native. The first goes on at a native address. */
void emit_onward_exit(struct emitter *emitter, uint64_t target);
void emit_branch(struct emitter *emitter, const struct native_instruction *native, uint32_t block);

/* Writes the stubs of the two exits at the end, and links the exits to them. */
void emit_end_stubs(struct emitter *emitter, uint32_t block);
