/* The program's registers, in the dispatcher and in signal handlers. */
#include "runtime/machine.h"
#include "runtime/x86_64/registers.h"

#include <asm/prctl.h>
#include <errno.h>
#include <string.h>
#include <sys/syscall.h>

enum { SYSTEM_CALL_LENGTH = 2 };

static const enum gpr system_call_registers[] = {RDI, RSI, RDX, R10, R8, R9};

struct frame machine_frame(const struct machine_state *state)
{
    return (struct frame){state->target, state->saved[RSP], state->saved[RBP], 0};
}

uint64_t machine_argument(const struct machine_state *state, unsigned index)
{
    static const enum gpr registers[] = {RDI, RSI, RDX, RCX, R8, R9};
    return state->saved[registers[index]];
}

void machine_return(struct machine_state *state)
{
    state->target = *(const uint64_t *)pointer_to(state->saved[RSP]);
    state->saved[RSP] += sizeof(uint64_t);
}

struct system_call machine_pending_call(const struct machine_state *state)
{
    struct system_call call = {.number = (int32_t)state->saved[RAX]};
    for (size_t i = 0; i < MACHINE_SYSTEM_CALL_ARGUMENTS; i++)
        call.arguments[i] = state->saved[system_call_registers[i]];
    return call;
}

void machine_complete_call(struct machine_state *state, long result)
{
    state->saved[RAX] = (uint64_t)result;
    state->saved[RCX] = state->target;
}

bool machine_call_spawns(struct system_call call)
{
    return call.number == SYS_clone || call.number == SYS_clone3 || call.number == SYS_fork ||
           call.number == SYS_vfork;
}

bool machine_call_ends_translation(struct system_call call)
{
    return call.number == SYS_arch_prctl && call.arguments[0] == ARCH_SET_FS;
}

struct frame machine_interrupted_frame(const ucontext_t *context)
{
    const greg_t *registers = context->uc_mcontext.gregs;
    return (struct frame){(uint64_t)registers[REG_RIP], (uint64_t)registers[REG_RSP],
                          (uint64_t)registers[REG_RBP], 0};
}

bool machine_can_resume(const ucontext_t *context)
{
    (void)context;
    return true;
}

void machine_set_pc(ucontext_t *context, uint64_t pc)
{
    context->uc_mcontext.gregs[REG_RIP] = (greg_t)pc;
}

void machine_restore(ucontext_t *context, const struct machine_state *state,
                     struct recovery_point point)
{
    static const uint8_t places[GPR_COUNT] = {
        REG_RAX, REG_RCX, REG_RDX, REG_RBX, REG_RSP, REG_RBP, REG_RSI, REG_RDI,
        REG_R8,  REG_R9,  REG_R10, REG_R11, REG_R12, REG_R13, REG_R14, REG_R15,
    };
    for (enum gpr gpr = RAX; gpr < GPR_COUNT; gpr++)
        if (point.borrowed & gpr_bit(gpr))
            context->uc_mcontext.gregs[places[gpr]] = (greg_t)state->saved[gpr];
}

/* `syscall` leaves its return address in rcx. */
bool machine_is_after_interruption(const ucontext_t *context)
{
    const greg_t *registers = context->uc_mcontext.gregs;
    return registers[REG_RAX] == -EINTR && registers[REG_RCX] == registers[REG_RIP];
}

/* The number is lost, but the C library loads it with `mov eax, NUMBER` right before. */
void machine_restart_call(ucontext_t *context, long number)
{
    enum { LOAD_EAX = 0xb8, LOAD_LENGTH = 5, PAGE = 4096 };
    greg_t *registers = context->uc_mcontext.gregs;
    uint64_t pc = (uint64_t)registers[REG_RIP];
    const uint8_t *load = pointer_to(pc - SYSTEM_CALL_LENGTH - LOAD_LENGTH);
    if (pc % PAGE >= SYSTEM_CALL_LENGTH + LOAD_LENGTH && *load == LOAD_EAX) {
        int32_t loaded;
        memcpy(&loaded, load + 1, sizeof loaded);
        number = loaded;
    }
    if (number < 0)
        return;
    registers[REG_RAX] = number;
    registers[REG_RIP] -= SYSTEM_CALL_LENGTH;
}

long machine_system_call(struct system_call call)
{
    register uint64_t fourth __asm__("r10") = call.arguments[3];
    register uint64_t fifth __asm__("r8") = call.arguments[4];
    register uint64_t sixth __asm__("r9") = call.arguments[5];
    long result = call.number;
    __asm__ volatile("syscall"
                     : "+a"(result)
                     : "D"(call.arguments[0]), "S"(call.arguments[1]), "d"(call.arguments[2]),
                       "r"(fourth), "r"(fifth), "r"(sixth)
                     : "rcx", "r11", "memory");
    return result;
}

__attribute__((noinline)) struct frame machine_calling_frame(void)
{
    /* Asking for the frame's address makes the compiler push the caller's frame pointer there. */
    const uint64_t *frame = __builtin_frame_address(0);
    return (struct frame){frame[1], address_of(frame + 2), frame[0], 0};
}
