#include "runtime/aarch64/branches.h"

#include "runtime/aarch64/routines.h"

void emit_exit(struct emitter *emitter, enum exit_kind kind, uint64_t target)
{
    emitter_arrive_at(emitter, target);
    emitter->block->exits[kind] = (struct block_exit){target, emit_jump(emitter, emitter->at)};
}

void emit_exit_stub(struct emitter *emitter, uint32_t block, enum exit_kind kind)
{
    emitter_arrive_at(emitter, emitter->block->exits[kind].target);
    emit_borrow_first(emitter, IP0, IP1);
    emit_constant(emitter, IP1, exit_number(block, kind));
    emit_store_half(emitter, IP0, STATE(exit), IP1);
    emit_jump(emitter, shared_routines.to_dispatcher);
    emitter->state.borrowed = 0;
}

void emit_end_stubs(struct emitter *emitter, uint32_t block)
{
    for (enum exit_kind kind = EXIT_TAKEN; kind <= EXIT_ONWARD; kind++) {
        uint8_t *link = emitter->block->exits[kind].link;
        if (!link)
            continue;
        aim(link, emitter->at);
        emit_exit_stub(emitter, block, kind);
    }
}

/* One instruction sets the whole register, so that a signal never finds half an address there. */
static void emit_literal(struct emitter *emitter, uint8_t *load, uint64_t value)
{
    aim(load, emitter->at);
    emit_word(emitter, value);
}

static void emit_call(struct emitter *emitter, const struct native_instruction *native)
{
    uint8_t *load = emit_literal_load(emitter, LINK_REGISTER);
    emit_exit(emitter, EXIT_TAKEN, native->target);
    emit_literal(emitter, load, native->address + INSTRUCTION_SIZE);
}

/* Returns the register that has the target, after the check that the branch would make. */
static unsigned emit_authentication(const struct logger *logger,
                                    const struct native_instruction *native)
{
    uint32_t word = native->word;
    if (!has_bit(word, 11))
        return field(word, 9, 5);
    bool returns = native->role == ROLE_RETURN;
    bool has_modifier = returns || has_bit(word, 24);
    emit_copy(logger->emitter, logger->scratch, returns ? LINK_REGISTER : field(word, 9, 5));
    /* autia or autib, or else autiza or autizb. A return's modifier is 31, the stack pointer. */
    emit(logger->emitter, (has_modifier ? 0xdac11000 : 0xdac13000) | field(word, 10, 10) << 10 |
                              field(word, 4, 0) << 5 | logger->scratch);
    return logger->scratch;
}

static void emit_indirect(const struct logger *logger, const struct native_instruction *native)
{
    struct emitter *emitter = logger->emitter;
    emit_store(emitter, logger->pointer, STATE(target), emit_authentication(logger, native));
    emit_give_back_all(emitter, logger->pointer);
    uint8_t *load =
        native->role == ROLE_INDIRECT_CALL ? emit_literal_load(emitter, LINK_REGISTER) : NULL;
    emitter->state = (struct recovery_point){.source = PC_IN_TARGET};
    emit_jump(emitter, shared_routines.lookup);
    if (load)
        emit_literal(emitter, load, native->address + INSTRUCTION_SIZE);
}

/* The kernel restarts a call by stepping back over it, which works on a copy too. */
static uint8_t *emit_system_call_copy(struct emitter *emitter,
                                      const struct native_instruction *native)
{
    uint8_t *copy = emitter->at;
    emitter_arrive_at(emitter, native->address);
    emit(emitter, native->word);
    emitter_arrive_at(emitter, native->address + INSTRUCTION_SIZE);
    return copy;
}

/* The dispatcher sees each call first, and chooses one of two copies. */
static void emit_system_call(struct emitter *emitter, const struct native_instruction *native,
                             uint32_t number)
{
    struct translation *block = emitter->block;
    uint64_t next = native->address + INSTRUCTION_SIZE;
    block->exits[EXIT_TAKEN].target = native->address;
    emit_exit_stub(emitter, number, EXIT_TAKEN);

    block->system_call = emit_system_call_copy(emitter, native);
    const uint8_t *in_parent = emitter->at;
    emit_exit(emitter, EXIT_ONWARD, next);

    /* A child may have other thread-local memory, or none, so it touches no state. For its jump it
     * takes the register with the call's number, which is loaded anew for each call. A return needs
     * no landing pad. */
    block->spawning_call = emit_system_call_copy(emitter, native);
    emit_conditional(emitter, 0xb5000000, in_parent); /* cbnz x0 */
    uint8_t *load = emit_literal_load(emitter, CALL_NUMBER);
    emit(emitter, 0xd65f0000 | CALL_NUMBER << 5); /* ret */
    emit_literal(emitter, load, next);
}

void emit_branch(const struct logger *logger, const struct native_instruction *native)
{
    struct emitter *emitter = logger->emitter;
    if (native->role >= ROLE_INDIRECT_JUMP && native->role <= ROLE_RETURN) {
        emit_indirect(logger, native);
        return;
    }
    emit_give_back_all(emitter, logger->pointer);
    if (native->role == ROLE_CALL) {
        emit_call(emitter, native);
    } else if (native->role == ROLE_SYSTEM_CALL) {
        emit_system_call(emitter, native, logger->request->number);
    } else if (native->role == ROLE_JUMP) {
        emit_exit(emitter, EXIT_TAKEN, native->target);
    } else {
        /* A conditional branch reaches too few bytes to be linked. */
        uint8_t *taken = emit_conditional(emitter, native->word, emitter->at);
        emit_exit(emitter, EXIT_ONWARD, native->address + INSTRUCTION_SIZE);
        aim(taken, emitter->at);
        emit_exit(emitter, EXIT_TAKEN, native->target);
    }
}
