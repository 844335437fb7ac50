#include "runtime/aarch64/routines.h"

#include "base/memory.h"
#include "runtime/aarch64/signal_frame.h"

#include <sys/auxv.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

/* The dispatcher keeps this one for us, as any function does. */
enum { FRAME_REGISTER = 19 };

enum { LOOKUP_HELPER = 14, VECTORS = 32, PREDICATES = 16 };

struct routines shared_routines;
static void (*dispatcher)(void);

/* A return address that is only put into the link register would not be on a guarded control stack.
 */
bool machine_is_supported(void)
{
    enum { GET_SHADOW_STACK_STATUS = 74 };
    uint64_t status = 0;
    SYSTEM_CALL(SYS_prctl, GET_SHADOW_STACK_STATUS, address_of(&status));
    return status == 0 && vector_length() <= LONGEST_VECTOR;
}

static void emit_system_call(struct emitter *emitter, long number)
{
    emit_constant(emitter, CALL_NUMBER, (uint64_t)number);
    emit(emitter, 0xd4000001); /* svc #0 */
}

/* Each bit lies in its register where it lies in the frame's `pstate`. */
static void emit_save_flags(struct emitter *emitter)
{
    const struct {
        uint32_t read; /* mrs x1 */
        bool exists;
    } registers[] = {
        {0xd53b42a1, getauxval(AT_HWCAP) & HWCAP_DIT},
        {0xd53b42c1, getauxval(AT_HWCAP) & HWCAP_SSBS},
        {0xd53b42e1, getauxval(AT_HWCAP2) & HWCAP2_MTE},
    };
    emit(emitter, 0xd53b4200); /* mrs x0, nzcv */
    for (size_t i = 0; i < COUNT_OF(registers); i++) {
        if (registers[i].exists) {
            emit(emitter, registers[i].read);
            emit(emitter, 0xaa010000); /* orr x0, x0, x1 */
        }
    }
    emit_store(emitter, FRAME_REGISTER, offsetof(struct signal_frame, context.uc_mcontext.pstate),
               0);
}

static void emit_save_neon(struct emitter *emitter)
{
    emit_add(emitter, 0, FRAME_REGISTER, NEON_RECORD);
    emit(emitter, 0xd53b4421); /* mrs x1, fpsr */
    emit_store_half(emitter, 0, offsetof(struct fpsimd_context, fpsr), 1);
    emit(emitter, 0xd53b4401); /* mrs x1, fpcr */
    emit_store_half(emitter, 0, offsetof(struct fpsimd_context, fpcr), 1);
    emit_add(emitter, 0, 0, offsetof(struct fpsimd_context, vregs));
    for (unsigned number = 0; number < VECTORS; number++)
        emit(emitter, 0x3d800000 | number << 10 | number); /* str qN, [x0, #16 * N] */
}

static void emit_save_sve(struct emitter *emitter)
{
    emit_add(emitter, 0, FRAME_REGISTER, SVE_RECORD + SVE_SIG_ZREGS_OFFSET);
    for (unsigned number = 0; number < VECTORS; number++)
        emit_store_vector(emitter, 0, number, number);
    emit_add(emitter, 0, 0, (size_t)VECTORS * vector_length());
    for (unsigned number = 0; number < PREDICATES; number++)
        emit_store_predicate(emitter, 0, number, number);
    /* Only a predicate can take the first-fault register. */
    emitter->state.borrowed |= BORROWED_PREDICATE;
    emit(emitter, 0x2519f000); /* rdffr p0.b */
    emit_store_predicate(emitter, 0, PREDICATES, 0);
}

static void dispatch_and_fill_frame(const struct machine_state *state)
{
    dispatcher();
    signal_frame_complete(state);
}

/* Every system call clears most of SVE's registers, so they are saved before signals are blocked.
 * The way back is rt_sigreturn. It sets all registers and the mask at once, and needs neither a
 * free register for its jump nor a landing pad at the target. */
static void emit_dispatcher_call(struct emitter *emitter)
{
    static const uint64_t all_signals = UINT64_MAX;
    for (unsigned number = 0; number < SP; number++)
        if (number != IP0 && number != IP1)
            emit_borrow(emitter, IP0, number);
    emit_add(emitter, 0, SP, 0);
    emit_store(emitter, IP0, STATE(saved[SP]), 0);
    emit_load(emitter, FRAME_REGISTER, IP0, STATE(dispatcher_stack));
    emit_constant(emitter, 0, 0 - sizeof(struct signal_frame));
    emit_add_index(emitter, FRAME_REGISTER, FRAME_REGISTER, 0, WHOLE_INDEX, 0);
    emit_save_flags(emitter);
    emit_save_neon(emitter);
    if (vector_length() > 0)
        emit_save_sve(emitter);

    emit_constant(emitter, 0, SIG_SETMASK);
    emit_constant(emitter, 1, address_of(&all_signals));
    emit_add(emitter, 2, IP0, STATE(signal_mask));
    emit_constant(emitter, 3, sizeof all_signals);
    emit_system_call(emitter, SYS_rt_sigprocmask);

    /* No signal comes from here on, so no recovery point is ever used. */
    emit_add(emitter, SP, FRAME_REGISTER, 0);
    emit_copy(emitter, 0, IP0);
    emit_constant(emitter, 1, (uint64_t)(uintptr_t)dispatch_and_fill_frame);
    emit(emitter, 0xd63f0020); /* blr x1 */
    emit_system_call(emitter, SYS_rt_sigreturn);
}

uint32_t machine_jump_bucket(uint64_t address)
{
    return (uint16_t)((address ^ address >> 16) >> 2);
}

uint32_t machine_jump_entry(const struct translation *block)
{
    return (uint32_t)(block->entry - LANDING_SIZE - shared_routines.start);
}

/* Goes to the block behind one entry of the target's bucket, if that is the right one. */
static void emit_probe(struct emitter *emitter, const struct jump_table *table, unsigned way)
{
    _Static_assert(JUMP_TABLE_BUCKETS == 1 << 16 && sizeof *table->buckets == 8, "as used here");
    enum { FOUND = LOOKUP_REGISTER, OTHER = IP1, THIRD = LOOKUP_HELPER };
    emit_load(emitter, OTHER, IP0, STATE(target));
    emit(emitter,
         0xca404000 | OTHER << 16 | OTHER << 5 | FOUND); /* eor found, other, other, lsr #16 */
    emit(emitter, 0xd3424400 | FOUND << 5 | FOUND);      /* ubfx found, found, #2, #16 */
    emit_constant(emitter, THIRD, address_of(table->buckets));
    emit_add_index(emitter, FOUND, THIRD, FOUND, WHOLE_INDEX, 3);
    emit_load_half(emitter, FOUND, FOUND, way * sizeof(uint32_t));
    emit_constant(emitter, THIRD, address_of(shared_routines.start));
    emit_add_index(emitter, FOUND, THIRD, FOUND, WHOLE_INDEX, 0);
    emit_load(emitter, THIRD, FOUND, 0);
    emit(emitter, 0xca000000 | THIRD << 16 | OTHER << 5 | OTHER); /* eor other, other, third */
    emit_load(emitter, THIRD, IP0, STATE(saved[THIRD]));
    uint8_t *miss = emit_conditional(emitter, 0xb5000000 | OTHER, emitter->at); /* cbnz */
    emit_add(emitter, FOUND, FOUND, KEY_SIZE);
    emit(emitter, 0xd61f0000 | FOUND << 5); /* br */
    aim(miss, emitter->at);
}

static void emit_lookup(struct emitter *emitter, const struct jump_table *table)
{
    emitter->state = (struct recovery_point){.source = PC_IN_TARGET};
    emit_borrow_first(emitter, IP0, IP1);
    emit_borrow(emitter, IP0, LOOKUP_REGISTER);
    emit_borrow(emitter, IP0, LOOKUP_HELPER);
    for (unsigned way = 0; way < JUMP_TABLE_WAYS; way++)
        emit_probe(emitter, table, way);
    emit_load(emitter, LOOKUP_REGISTER, IP0, STATE(saved[LOOKUP_REGISTER]));
    emit_store_half(emitter, IP0, STATE(exit), ZERO);
    emit_jump(emitter, shared_routines.to_dispatcher);
}

void machine_write_routines(struct translation *routines, const struct machine_state *state,
                            struct jump_table *table, void (*dispatch)(void))
{
    dispatcher = dispatch;
    emitter_locate_state(state);
    struct emitter emitter = emitter_open(routines);
    shared_routines.start = emitter.at;
    emit_word(&emitter, UNMATCHED_KEY);
    routines->entry = emitter.at;
    emitter.state.source = PC_OF_EXIT;
    emit_borrow_first(&emitter, IP0, IP1);
    shared_routines.to_dispatcher = emitter.at;
    emit_dispatcher_call(&emitter);
    shared_routines.lookup = emitter.at;
    emit_lookup(&emitter, table);
    emitter_close(&emitter);
}
