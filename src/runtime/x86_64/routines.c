#include "runtime/x86_64/routines.h"

#include "base/memory.h"
#include "runtime/x86_64/emitter.h"

#include <cpuid.h>
#include <signal.h>
#include <sys/syscall.h>

/* x87, SSE, AVX and AVX-512. The dispatcher touches no others, and these fit in the area. */
enum { SAVED_VECTOR_STATE = 0xe7, VECTOR_AREA = 4096 };

/* Those that rt_sigprocmask takes or destroys. */
static const enum gpr call_registers[] = {RAX, RCX, RDX, RSI, RDI, R10, R11};
static const enum gpr other_registers[] = {RBX, RBP, R8, R9, R12, R13, R14, R15, RSP};
static const enum gpr lookup_registers[] = {RAX, RDX, RBX, RCX};

struct routines shared_routines;

/* A return address that is pushed as data would not be on a shadow stack. */
static bool has_shadow_stack(void)
{
    uint64_t pointer = 0;
    __asm__ volatile(".byte 0xf3, 0x48, 0x0f, 0x1e, 0xc8" /* rdsspq rax */ : "+a"(pointer));
    return pointer != 0;
}

bool machine_is_supported(void)
{
    unsigned unused = 0;
    unsigned features = 0;
    __get_cpuid(1, &unused, &unused, &features, &unused);
    return features & bit_OSXSAVE && features & bit_SSE4_2 && !has_shadow_stack();
}

static void borrow_all(struct emitter *emitter, const enum gpr *registers, size_t count)
{
    for (size_t i = 0; i < count; i++)
        emit_borrow(emitter, registers[i]);
}

static void give_back_all(struct emitter *emitter, const enum gpr *registers, size_t count)
{
    for (size_t i = 0; i < count; i++)
        emit_give_back(emitter, registers[i]);
}

static void emit_mask_address(struct emitter *emitter, enum gpr to)
{
    emit_load(emitter, to, THREAD_POINTER);
    emit_address(emitter, to, at_register(to, STATE(signal_mask).displacement));
}

/* The new mask's address is in rsi, and the old one's in rdx. */
static void emit_set_mask(struct emitter *emitter)
{
    emit_constant(emitter, RAX, SYS_rt_sigprocmask);
    emit_constant(emitter, RDI, SIG_SETMASK);
    emit_constant(emitter, R10, sizeof(uint64_t));
    EMIT(emitter, 0x0f, 0x05); /* syscall */
}

static void emit_choose_vector_state(struct emitter *emitter)
{
    emit_constant(emitter, RAX, SAVED_VECTOR_STATE);
    emit_constant(emitter, RDX, 0);
}

/* No signal comes between the two changes of the mask, so no recovery point there is ever used. */
static void emit_dispatcher_call(struct emitter *emitter, void (*dispatch)(void))
{
    static const uint64_t all_signals = UINT64_MAX;
    emitter->state = (struct recovery_point){.source = PC_OF_EXIT};
    borrow_all(emitter, call_registers, COUNT_OF(call_registers));
    emit_constant(emitter, RSI, address_of(&all_signals));
    emit_mask_address(emitter, RDX);
    emit_set_mask(emitter);

    borrow_all(emitter, other_registers, COUNT_OF(other_registers));
    emit_load(emitter, RBX, STATE(dispatcher_stack));
    emit_address(emitter, RBX, at_register(RBX, -VECTOR_AREA));
    emit_address(emitter, RSP, at_register(RBX, -8));
    EMIT(emitter, 0x9c); /* pushfq, which also aligns the stack */
    EMIT(emitter, 0xfc); /* cld */
    emit_choose_vector_state(emitter);
    EMIT(emitter, 0x48, 0x0f, 0xae, 0x23); /* xsave64 [rbx] */

    emit_constant(emitter, RAX, (uint64_t)(uintptr_t)dispatch);
    EMIT(emitter, 0xff, 0xd0); /* call rax */

    emit_choose_vector_state(emitter);
    EMIT(emitter, 0x48, 0x0f, 0xae, 0x2b); /* xrstor64 [rbx] */
    EMIT(emitter, 0x9d);                   /* popfq */
    give_back_all(emitter, other_registers, COUNT_OF(other_registers));

    emitter->state.source = PC_IN_TARGET;
    emit_mask_address(emitter, RSI);
    emit_constant(emitter, RDX, 0);
    emit_set_mask(emitter);
    give_back_all(emitter, call_registers, COUNT_OF(call_registers));
    emit_jump_through(emitter, STATE(jump));
}

__attribute__((target("sse4.2"))) uint32_t machine_jump_bucket(uint64_t address)
{
    return (uint16_t)__builtin_ia32_crc32di(0, address);
}

uint32_t machine_jump_entry(const struct translation *block)
{
    return (uint32_t)(block->entry - KEY_SIZE - shared_routines.start);
}

/* Leaves the bucket's address in rax, and the target in rdx. */
static void emit_find_bucket(struct emitter *emitter, struct jump_table *table)
{
    _Static_assert(JUMP_TABLE_BUCKETS == 1 << 16 && sizeof *table->buckets == 8, "as used here");
    emit_copy(emitter, RDX, RCX);
    emit_constant(emitter, RCX, 0);
    EMIT(emitter, 0xf2, 0x48, 0x0f, 0x38, 0xf1, 0xca); /* crc32 rcx, rdx */
    EMIT(emitter, 0x0f, 0xb7, 0xc9);                   /* movzx ecx, cx */
    emit_constant(emitter, RAX, address_of(table->buckets));
    emit_address(emitter, RAX, (struct memory){RAX, RCX, sizeof *table->buckets, 0, false});
}

/* Leaves the key's address in rbx, and jumps if that key and the target add up to 0. */
static uint8_t *emit_probe(struct emitter *emitter, int64_t way)
{
    emit_load_half(emitter, RBX, at_register(RAX, way * (int64_t)sizeof(uint32_t)));
    emit_constant(emitter, RCX, address_of(shared_routines.start));
    emit_address(emitter, RBX, (struct memory){RBX, RCX, 1, 0, false});
    emit_load(emitter, RCX, at_register(RBX, 0));
    emit_address(emitter, RCX, (struct memory){RCX, RDX, 1, 0, false});
    return emit_jump_if_rcx_is_zero(emitter);
}

static void emit_lookup(struct emitter *emitter, struct jump_table *table)
{
    emitter->state = (struct recovery_point){.source = PC_IN_TARGET, .borrowed = gpr_bit(RCX)};
    borrow_all(emitter, lookup_registers, COUNT_OF(lookup_registers) - 1);
    emit_find_bucket(emitter, table);
    uint8_t *hits[JUMP_TABLE_WAYS];
    for (int way = 0; way < JUMP_TABLE_WAYS; way++)
        hits[way] = emit_probe(emitter, way);

    struct recovery_point after_probes = emitter->state;
    give_back_all(emitter, lookup_registers, COUNT_OF(lookup_registers));
    emit_store_half_constant(emitter, STATE(exit), 0);
    emit_jump(emitter, shared_routines.to_dispatcher);

    emitter->state = after_probes;
    for (int way = 0; way < JUMP_TABLE_WAYS; way++)
        aim_short_jump(hits[way], emitter->at);
    emit_address(emitter, RBX, at_register(RBX, KEY_SIZE));
    emit_store(emitter, STATE(jump), RBX);
    give_back_all(emitter, lookup_registers, COUNT_OF(lookup_registers));
    emit_jump_through(emitter, STATE(jump));
}

void machine_write_routines(struct translation *routines, const struct machine_state *state,
                            struct jump_table *table, void (*dispatch)(void))
{
    emitter_locate_state(state);
    struct emitter emitter = emitter_open(routines);
    shared_routines.start = emitter.at;
    emit_word(&emitter, UNMATCHED_KEY);
    shared_routines.to_dispatcher = routines->entry = emitter.at;
    emit_dispatcher_call(&emitter, dispatch);
    shared_routines.lookup = emitter.at;
    emit_lookup(&emitter, table);
    emitter_close(&emitter);
}
