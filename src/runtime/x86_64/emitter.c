#include "runtime/x86_64/emitter.h"

#include <stdatomic.h>
#include <string.h>

enum {
    PREFIX_FS = 0x64,
    REX = 0x40,
    REX_WIDE = 0x48,
    OPCODE_STORE = 0x89,
    OPCODE_LOAD = 0x8b,
    OPCODE_ADDRESS = 0x8d,
    OPCODE_STORE_CONSTANT = 0xc7,
    OPCODE_INDIRECT = 0xff,
    INDIRECT_JUMP = 4,
};

static int64_t state_offset;

void emitter_locate_state(const struct machine_state *state)
{
    uint64_t thread_pointer;
    __asm__("mov %%fs:0, %0" : "=r"(thread_pointer));
    state_offset = (int64_t)(address_of(state) - thread_pointer);
}

struct memory in_state(size_t offset)
{
    return (struct memory){NO_GPR, NO_GPR, 1, state_offset + (int64_t)offset, true};
}

static void put_byte(struct emitter *emitter, unsigned byte)
{
    *emitter->at++ = (uint8_t)byte;
}

void emit_padding(struct emitter *emitter)
{
    enum { TRAP = 0xcc };
    while (address_of(emitter->at) % sizeof(uint64_t) != 0)
        put_byte(emitter, TRAP);
}

/* The fourth bits of the three register numbers, which a prefix carries. */
static unsigned extension_bits(unsigned reg, struct memory memory)
{
    unsigned index = memory.index == NO_GPR ? 0 : memory.index;
    unsigned base = memory.base == NO_GPR ? 0 : memory.base;
    return (reg >> 3 & 1) << 2 | (index >> 3) << 1 | base >> 3;
}

/* The form with a SIB byte serves every address. */
static void put_operands(struct emitter *emitter, unsigned reg, struct memory memory,
                         bool may_be_short)
{
    enum { USES_SIB = 4, NO_INDEX_CODE = 4, NO_BASE_CODE = 5, SHORT_MODE = 1, LONG_MODE = 2 };
    int32_t displacement = (int32_t)memory.displacement;
    bool is_short = may_be_short && memory.base != NO_GPR && displacement == (int8_t)displacement;
    unsigned mode = is_short ? SHORT_MODE : LONG_MODE;
    put_byte(emitter, (memory.base == NO_GPR ? 0 : mode) << 6 | (reg & 7) << 3 | USES_SIB);
    put_byte(emitter, log2_exact(memory.scale) << 6 |
                          (memory.index == NO_GPR ? NO_INDEX_CODE : memory.index & 7U) << 3 |
                          (memory.base == NO_GPR ? NO_BASE_CODE : memory.base & 7U));
    emitter_put(emitter, &displacement, is_short ? 1 : sizeof displacement);
}

static void emit_with_memory(struct emitter *emitter, unsigned rex, unsigned opcode, unsigned reg,
                             struct memory memory)
{
    emitter_begin_instruction(emitter);
    if (memory.is_thread_local)
        put_byte(emitter, PREFIX_FS);
    put_byte(emitter, rex | extension_bits(reg, memory));
    put_byte(emitter, opcode);
    put_operands(emitter, reg, memory, true);
}

void emit_load(struct emitter *emitter, enum gpr to, struct memory from)
{
    emit_with_memory(emitter, REX_WIDE, OPCODE_LOAD, to, from);
}

void emit_load_half(struct emitter *emitter, enum gpr to, struct memory from)
{
    emit_with_memory(emitter, REX, OPCODE_LOAD, to, from);
}

void emit_store(struct emitter *emitter, struct memory to, enum gpr from)
{
    emit_with_memory(emitter, REX_WIDE, OPCODE_STORE, from, to);
}

void emit_address(struct emitter *emitter, enum gpr to, struct memory memory)
{
    emit_with_memory(emitter, REX_WIDE, OPCODE_ADDRESS, to, memory);
}

void emit_copy(struct emitter *emitter, enum gpr to, enum gpr from)
{
    enum { BOTH_REGISTERS = 0xc0 };
    EMIT(emitter, (uint8_t)(REX_WIDE | extension_bits(to, at_register(from, 0))), OPCODE_LOAD,
         (uint8_t)(BOTH_REGISTERS | (to & 7) << 3 | (from & 7)));
}

void emit_constant(struct emitter *emitter, enum gpr to, uint64_t value)
{
    enum { OPCODE_CONSTANT = 0xb8 };
    EMIT(emitter, (uint8_t)(REX_WIDE | to >> 3), (uint8_t)(OPCODE_CONSTANT | (to & 7)));
    emitter_put(emitter, &value, sizeof value);
}

void emit_store_constant(struct emitter *emitter, struct memory to, uint32_t value)
{
    emit_with_memory(emitter, REX_WIDE, OPCODE_STORE_CONSTANT, 0, to);
    emitter_put(emitter, &value, sizeof value);
}

void emit_store_half_constant(struct emitter *emitter, struct memory to, uint32_t value)
{
    emit_with_memory(emitter, REX, OPCODE_STORE_CONSTANT, 0, to);
    emitter_put(emitter, &value, sizeof value);
}

/* kmovw or kmovq, or else vmovups. Their prefixes hold the register bits inverted. */
void emit_store_vector(struct emitter *emitter, struct memory to, struct vector_register from,
                       unsigned elements)
{
    enum { VEX = 0xc4, EVEX = 0x62, FIRST_MAP = 1, NO_SECOND_SOURCE = 0x78, VEX_WIDE = 0x80 };
    enum { VEX_YMM = 4, EVEX_LOW_HALF = 0x10, EVEX_FIXED = 4, EVEX_NO_MASK = 8 };
    enum { OPCODE_KMOV = 0x91, OPCODE_VMOVUPS = 0x11 };
    uint8_t registers = (uint8_t)(~extension_bits(from.number, to) << 5 | FIRST_MAP);
    if (from.bytes == 0)
        EMIT(emitter, VEX, registers, NO_SECOND_SOURCE | (elements > 16 ? VEX_WIDE : 0),
             OPCODE_KMOV);
    else if (from.bytes < 64 && from.number < 16)
        EMIT(emitter, VEX, registers, NO_SECOND_SOURCE | (from.bytes == 32 ? VEX_YMM : 0),
             OPCODE_VMOVUPS);
    else
        EMIT(emitter, EVEX, registers | (from.number < 16 ? EVEX_LOW_HALF : 0),
             NO_SECOND_SOURCE | EVEX_FIXED, (uint8_t)(from.bytes / 32 << 5 | EVEX_NO_MASK),
             OPCODE_VMOVUPS);
    /* EVEX would scale a short displacement. */
    put_operands(emitter, from.number, to, false);
}

static struct memory saved_value(enum gpr gpr)
{
    return in_state(offsetof(struct machine_state, saved) + gpr * sizeof(uint64_t));
}

void emit_borrow(struct emitter *emitter, enum gpr gpr)
{
    emit_store(emitter, saved_value(gpr), gpr);
    emitter->state.borrowed |= gpr_bit(gpr);
}

void emit_give_back(struct emitter *emitter, enum gpr gpr)
{
    emit_load(emitter, gpr, saved_value(gpr));
    emitter->state.borrowed &= (uint16_t)~gpr_bit(gpr);
}

void aim_jump(uint8_t *distance, const uint8_t *to)
{
    atomic_store_explicit((_Atomic int32_t *)(void *)distance,
                          (int32_t)(address_of(to) - address_of(distance + sizeof(int32_t))),
                          memory_order_release);
}

static uint8_t *emit_any_jump(struct emitter *emitter, const uint8_t *opcode, size_t size,
                              const uint8_t *to)
{
    static const uint8_t nops[] = {0x66, 0x66, 0x90};
    size_t padding = (0 - address_of(emitter->at + size)) % sizeof(int32_t);
    emit_instruction(emitter, nops + sizeof nops - padding, padding);
    emit_instruction(emitter, opcode, size);
    uint8_t *distance = emitter->at;
    aim_jump(distance, to);
    emitter->at += sizeof(int32_t);
    return distance;
}

uint8_t *emit_jump(struct emitter *emitter, const uint8_t *to)
{
    return emit_any_jump(emitter, (const uint8_t[]){0xe9}, 1, to);
}

uint8_t *emit_conditional_jump(struct emitter *emitter, unsigned condition, const uint8_t *to)
{
    return emit_any_jump(emitter, (const uint8_t[]){0x0f, (uint8_t)(0x80 | condition)}, 2, to);
}

void emit_jump_through(struct emitter *emitter, struct memory memory)
{
    emit_with_memory(emitter, REX, OPCODE_INDIRECT, INDIRECT_JUMP, memory);
}

uint8_t *emit_jump_if_rcx_is_zero(struct emitter *emitter)
{
    EMIT(emitter, 0xe3, 0);
    return emitter->at;
}
