/* The ends of a block, and the stubs through which its exits reach the dispatcher. */
#pragma once

#include "runtime/aarch64/logger.h"

/* For a native state: a jump that can be linked to the translation of its target. */
void emit_exit(struct emitter *emitter, enum exit_kind kind, uint64_t target);

/* Does what the block's last instruction does, and gives back the logger's registers. */
void emit_branch(const struct logger *logger, const struct native_instruction *native);

/* For a native state. The exit's target must be set. */
void emit_exit_stub(struct emitter *emitter, uint32_t block, enum exit_kind kind);
void emit_end_stubs(struct emitter *emitter, uint32_t block);
