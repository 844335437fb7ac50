#include "runtime/x86_64/branches.h"

#include "runtime/x86_64/routines.h"

#include <string.h>

static void emit_exit(struct emitter *emitter, enum exit_kind kind, uint64_t target)
{
    emitter_arrive_at(emitter, target);
    emitter->block->exits[kind] = (struct block_exit){target, emit_jump(emitter, emitter->at)};
}

void emit_onward_exit(struct emitter *emitter, uint64_t target)
{
    emit_exit(emitter, EXIT_ONWARD, target);
}

void emit_exit_stub(struct emitter *emitter, uint32_t block, enum exit_kind kind)
{
    emitter_arrive_at(emitter, emitter->block->exits[kind].target);
    emit_store_half_constant(emitter, STATE(exit), exit_number(block, kind));
    emit_jump(emitter, shared_routines.to_dispatcher);
}

void emit_end_stubs(struct emitter *emitter, uint32_t block)
{
    for (enum exit_kind kind = EXIT_TAKEN; kind <= EXIT_ONWARD; kind++) {
        uint8_t *link = emitter->block->exits[kind].link;
        if (!link)
            continue;
        aim_jump(link, emitter->at);
        emit_exit_stub(emitter, block, kind);
    }
}

/* One instruction, so that a fault finds the stack as it would natively. Returns the place behind
 * it, for emit_pushed_word. */
static uint8_t *emit_push(struct emitter *emitter)
{
    EMIT(emitter, 0xff, 0x35, 0, 0, 0, 0); /* push [rip + distance] */
    return emitter->at;
}

static void emit_pushed_word(struct emitter *emitter, uint8_t *behind_push, uint64_t word)
{
    emit_padding(emitter);
    int32_t distance = (int32_t)(emitter->at - behind_push);
    memcpy(behind_push - sizeof distance, &distance, sizeof distance);
    emit_word(emitter, word);
}

static void emit_call(struct emitter *emitter, const struct native_instruction *native)
{
    uint8_t *push = emit_push(emitter);
    emit_exit(emitter, EXIT_TAKEN, native->target);
    emit_pushed_word(emitter, push, native->address + native->length);
}

static void emit_load_target(struct emitter *emitter, const struct native_instruction *native)
{
    struct memory memory = native->accesses[0].memory;
    emit_borrow(emitter, RCX);
    if (native->role != ROLE_RETURN && native->source != NO_GPR) {
        emit_copy(emitter, RCX, native->source);
    } else if (native->modrm_offset) {
        emit_constant(emitter, RCX, native->target);
        emit_load(emitter, RCX, (struct memory){RCX, NO_GPR, 1, 0, memory.is_thread_local});
    } else {
        emit_load(emitter, RCX, memory);
    }
    emit_store(emitter, STATE(target), RCX);
}

static void emit_indirect(struct emitter *emitter, const struct native_instruction *native)
{
    emit_load_target(emitter, native);
    uint8_t *push = native->role == ROLE_INDIRECT_CALL ? emit_push(emitter) : NULL;
    if (native->role == ROLE_RETURN)
        emit_address(emitter, RSP, at_register(RSP, (int64_t)(sizeof(uint64_t) + native->target)));
    emitter->state = (struct recovery_point){.source = PC_IN_TARGET, .borrowed = gpr_bit(RCX)};
    emit_jump(emitter, shared_routines.lookup);
    emitter->state.borrowed = 0;
    if (push)
        emit_pushed_word(emitter, push, native->address + native->length);
}

static void emit_counting(struct emitter *emitter, const struct native_instruction *native)
{
    emit_instruction(emitter, pointer_to(native->address), native->length);
    uint8_t *behind = emitter->at;
    emit_onward_exit(emitter, native->address + native->length);
    aim_short_jump(behind, emitter->at);
    emit_exit(emitter, EXIT_TAKEN, native->target);
}

/* The kernel restarts a call by stepping back over it, which works on a copy too. */
static uint8_t *emit_system_call_copy(struct emitter *emitter,
                                      const struct native_instruction *native)
{
    uint8_t *copy = emitter->at;
    emitter_arrive_at(emitter, native->address);
    emit_instruction(emitter, pointer_to(native->address), native->length);
    emitter_arrive_at(emitter, native->address + native->length);
    return copy;
}

/* The dispatcher sees each call first, and chooses one of two copies. `syscall` sets rcx to its
 * return address, so that register is free until it gets the native one. */
static void emit_system_call(struct emitter *emitter, const struct native_instruction *native,
                             uint32_t number)
{
    struct translation *block = emitter->block;
    uint64_t next = native->address + native->length;
    block->exits[EXIT_TAKEN].target = native->address;
    emit_exit_stub(emitter, number, EXIT_TAKEN);

    struct memory upper_half = STATE(saved[RCX]);
    upper_half.displacement += (int64_t)sizeof(uint32_t);
    block->system_call = emitter->at;
    emit_store_half_constant(emitter, STATE(saved[RCX]), (uint32_t)next);
    emit_store_half_constant(emitter, upper_half, (uint32_t)(next >> 32));
    emit_system_call_copy(emitter, native);
    emitter->state.borrowed = gpr_bit(RCX);
    emit_give_back(emitter, RCX);
    const uint8_t *in_parent = emitter->at;
    emit_onward_exit(emitter, next);

    /* A child may have other thread-local memory, or none, so it touches no state. */
    block->spawning_call = emit_system_call_copy(emitter, native);
    emit_copy(emitter, RCX, RAX);
    uint8_t *in_child = emit_jump_if_rcx_is_zero(emitter);
    emit_constant(emitter, RCX, next);
    emit_jump(emitter, in_parent);
    aim_short_jump(in_child, emitter->at);
    emit_constant(emitter, RCX, next);
    EMIT(emitter, 0xff, 0xe1); /* jmp rcx */
}

void emit_branch(struct emitter *emitter, const struct native_instruction *native, uint32_t block)
{
    switch (native->role) {
    case ROLE_JUMP:
        emit_exit(emitter, EXIT_TAKEN, native->target);
        break;
    case ROLE_CONDITIONAL:
        emitter->block->exits[EXIT_TAKEN] = (struct block_exit){
            native->target, emit_conditional_jump(emitter, native->condition, emitter->at)};
        emit_onward_exit(emitter, native->address + native->length);
        break;
    case ROLE_COUNTING:
        emit_counting(emitter, native);
        break;
    case ROLE_CALL:
        emit_call(emitter, native);
        break;
    case ROLE_SYSTEM_CALL:
        emit_system_call(emitter, native, block);
        break;
    default:
        emit_indirect(emitter, native);
    }
}
