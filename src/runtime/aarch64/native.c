/* The program's registers, in the dispatcher and in signal handlers. */
#include "runtime/aarch64/emitter.h"
#include "runtime/aarch64/signal_frame.h"

#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

struct frame machine_frame(const struct machine_state *state)
{
    return (struct frame){state->target, state->saved[SP], state->saved[FRAME_POINTER],
                          state->saved[LINK_REGISTER]};
}

uint64_t machine_argument(const struct machine_state *state, unsigned index)
{
    return state->saved[index];
}

void machine_return(struct machine_state *state)
{
    state->target = state->saved[LINK_REGISTER];
}

struct system_call machine_pending_call(const struct machine_state *state)
{
    struct system_call call = {.number = (int32_t)state->saved[CALL_NUMBER]};
    memcpy(call.arguments, state->saved, sizeof call.arguments);
    return call;
}

void machine_complete_call(struct machine_state *state, long result)
{
    state->saved[0] = (uint64_t)result;
}

bool machine_call_spawns(struct system_call call)
{
    return call.number == SYS_clone || call.number == SYS_clone3;
}

/* Translations have the length of a vector built in. */
bool machine_call_ends_translation(struct system_call call)
{
    return call.number == SYS_prctl && call.arguments[0] == PR_SVE_SET_VL;
}

struct frame machine_interrupted_frame(const ucontext_t *context)
{
    const mcontext_t *registers = &context->uc_mcontext;
    return (struct frame){registers->pc, registers->sp, registers->regs[FRAME_POINTER],
                          registers->regs[LINK_REGISTER]};
}

/* After an indirect branch of ours, BTI would demand a landing pad at the new place. */
void machine_set_pc(ucontext_t *context, uint64_t pc)
{
    const uint64_t branch_type = 3 << 10;
    context->uc_mcontext.pc = pc;
    context->uc_mcontext.pstate &= ~branch_type;
}

void machine_restore(ucontext_t *context, const struct machine_state *state,
                     struct recovery_point point)
{
    mcontext_t *registers = &context->uc_mcontext;
    for (unsigned number = 0; number < SP; number++)
        if (point.borrowed & register_bit(number))
            registers->regs[number] = state->saved[number];
    if (point.borrowed & BORROWED_PREDICATE)
        signal_frame_restore_predicate(context, state);
    if (point.pushed) {
        registers->regs[point.pushed - 1] = *(const uint64_t *)pointer_to(registers->sp);
        registers->sp += PUSHED_SIZE;
    }
}

bool machine_is_after_interruption(const ucontext_t *context)
{
    const uint32_t system_call = 0xd4000001; /* svc #0 */
    uint64_t previous = context->uc_mcontext.pc - INSTRUCTION_SIZE;
    return context->uc_mcontext.regs[0] == (uint64_t)-EINTR &&
           machine_can_read(previous - previous % sizeof(uint64_t)) &&
           *(const uint32_t *)pointer_to(previous) == system_call;
}

/* The result has replaced the call's first argument, so no call can be made again. */
void machine_restart_call(ucontext_t *context, long number)
{
    (void)context;
    (void)number;
}

long machine_system_call(struct system_call call)
{
    register uint64_t number __asm__("x8") = (uint64_t)call.number;
    register uint64_t first __asm__("x0") = call.arguments[0];
    register uint64_t second __asm__("x1") = call.arguments[1];
    register uint64_t third __asm__("x2") = call.arguments[2];
    register uint64_t fourth __asm__("x3") = call.arguments[3];
    register uint64_t fifth __asm__("x4") = call.arguments[4];
    register uint64_t sixth __asm__("x5") = call.arguments[5];
    __asm__ volatile("svc #0"
                     : "+r"(first)
                     : "r"(number), "r"(second), "r"(third), "r"(fourth), "r"(fifth), "r"(sixth)
                     : "memory");
    return (long)first;
}

__attribute__((noinline)) struct frame machine_calling_frame(void)
{
    /* Asking for the frame's address makes the compiler store the caller's frame pointer there. */
    const uint64_t *frame = __builtin_frame_address(0);
    return (struct frame){address_of(__builtin_return_address(0)),
                          address_of(__builtin_dwarf_cfa()), frame[0], 0};
}
