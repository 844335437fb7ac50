#include "runtime/aarch64/emitter.h"

#include <stdatomic.h>
#include <string.h>

#define JUMP UINT32_C(0x14000000)

static size_t state_offset;

void emitter_locate_state(const struct machine_state *state)
{
    state_offset = address_of(state) - address_of(__builtin_thread_pointer());
}

void emit(struct emitter *emitter, uint32_t instruction)
{
    emit_instruction(emitter, &instruction, sizeof instruction);
}

/* For the forms that have an immediate or an option in bits 21 to 10. */
static void emit_form(struct emitter *emitter, uint32_t form, unsigned first, unsigned second,
                      size_t immediate)
{
    emit(emitter, form | (uint32_t)immediate << 10 | second << 5 | first);
}

void emit_load(struct emitter *emitter, unsigned to, unsigned base, size_t offset)
{
    emit_form(emitter, 0xf9400000, to, base, offset / sizeof(uint64_t));
}

void emit_store(struct emitter *emitter, unsigned base, size_t offset, unsigned from)
{
    emit_form(emitter, 0xf9000000, from, base, offset / sizeof(uint64_t));
}

void emit_load_half(struct emitter *emitter, unsigned to, unsigned base, size_t offset)
{
    emit_form(emitter, 0xb9400000, to, base, offset / sizeof(uint32_t));
}

void emit_store_half(struct emitter *emitter, unsigned base, size_t offset, unsigned from)
{
    emit_form(emitter, 0xb9000000, from, base, offset / sizeof(uint32_t));
}

void emit_store_vector(struct emitter *emitter, unsigned base, unsigned offset, unsigned from)
{
    emit_form(emitter, 0xe5804000 | offset / 8 << 16, from, base, offset % 8);
}

void emit_store_predicate(struct emitter *emitter, unsigned base, unsigned offset, unsigned from)
{
    emit_form(emitter, 0xe5800000 | offset / 8 << 16, from, base, offset % 8);
}

void emit_add(struct emitter *emitter, unsigned to, unsigned from, size_t amount)
{
    emit_form(emitter, 0x91000000, to, from, amount & 0xfff);
    if (amount >> 12)
        emit_form(emitter, 0x91400000, to, to, amount >> 12);
}

void emit_add_index(struct emitter *emitter, unsigned to, unsigned base, unsigned index,
                    unsigned extension, unsigned shift)
{
    emit_form(emitter, 0x8b200000 | index << 16, to, base, extension << 3 | shift);
}

void emit_copy(struct emitter *emitter, unsigned to, unsigned from)
{
    emit_form(emitter, 0xaa000000 | from << 16, to, ZERO, 0); /* orr */
}

void emit_shift_left(struct emitter *emitter, unsigned to, unsigned from, unsigned bits)
{
    emit_form(emitter, 0xd3400000, to, from, (64 - bits) % 64 << 6 | (63 - bits)); /* ubfm */
}

void emit_shift_right(struct emitter *emitter, unsigned to, unsigned from, unsigned bits)
{
    emit_form(emitter, 0xd3400000, to, from, bits << 6 | 63);
}

void emit_constant(struct emitter *emitter, unsigned to, uint64_t value)
{
    emit(emitter, 0xd2800000 | (uint32_t)(uint16_t)value << 5 | to); /* movz */
    for (unsigned part = 1; part < 4; part++) {
        uint32_t bits = (uint16_t)(value >> 16 * part);
        if (bits != 0)
            emit(emitter, 0xf2800000 | part << 21 | bits << 5 | to); /* movk */
    }
}

static size_t saved_offset(unsigned number)
{
    return STATE(saved) + number * sizeof(uint64_t);
}

/* No store can reach the state without a register. So the first one rests on the stack for a
 * moment, where nothing of the program lies: AArch64 has no red zone. */
void emit_borrow_first(struct emitter *emitter, unsigned pointer, unsigned second)
{
    emit(emitter, 0xf81f0fe0 | pointer); /* str pointer, [sp, #-16]! */
    emitter->state.pushed = (uint8_t)(pointer + 1);
    emit(emitter, 0xd53bd040 | pointer); /* mrs pointer, tpidr_el0 */
    emit_add(emitter, pointer, pointer, state_offset);
    emit_borrow(emitter, pointer, second);
    emit_load(emitter, second, SP, 0);
    emit_store(emitter, pointer, saved_offset(pointer), second);
    emit_add(emitter, SP, SP, PUSHED_SIZE);
    emitter->state.pushed = 0;
    emitter->state.borrowed |= register_bit(pointer);
}

void emit_borrow(struct emitter *emitter, unsigned pointer, unsigned number)
{
    emit_store(emitter, pointer, saved_offset(number), number);
    emitter->state.borrowed |= register_bit(number);
}

/* They may all count as borrowed to the end, since the state keeps their values. */
void emit_give_back_all(struct emitter *emitter, unsigned pointer)
{
    for (unsigned number = 0; number < SP; number++)
        if (number != pointer && emitter->state.borrowed & register_bit(number))
            emit_load(emitter, number, pointer, saved_offset(number));
    emit_load(emitter, pointer, pointer, saved_offset(pointer));
    emitter->state.borrowed = 0;
}

static uint32_t with_distance(uint32_t instruction, const uint8_t *from, const uint8_t *to)
{
    uint32_t distance = (uint32_t)((to - from) / INSTRUCTION_SIZE);
    if ((instruction & 0xfc000000) == JUMP)
        return JUMP | (distance & 0x3ffffff);
    bool tests_bit = (instruction & 0x7e000000) == 0x36000000;
    uint32_t mask = (tests_bit ? 0x3fffU : 0x7ffffU) << 5;
    return (instruction & ~mask) | (distance << 5 & mask);
}

uint8_t *emit_conditional(struct emitter *emitter, uint32_t branch, const uint8_t *to)
{
    uint8_t *place = emitter->at;
    emit(emitter, with_distance(branch, place, to));
    return place;
}

uint8_t *emit_jump(struct emitter *emitter, const uint8_t *to)
{
    return emit_conditional(emitter, JUMP, to);
}

uint8_t *emit_literal_load(struct emitter *emitter, unsigned to)
{
    return emit_conditional(emitter, 0x58000000 | to, emitter->at);
}

void aim(uint8_t *instruction, const uint8_t *to)
{
    uint32_t word;
    memcpy(&word, instruction, sizeof word);
    word = with_distance(word, instruction, to);
    memcpy(instruction, &word, sizeof word);
}

void patch_jump(uint8_t *instruction, const uint8_t *to)
{
    atomic_store((_Atomic uint32_t *)(void *)instruction, with_distance(JUMP, instruction, to));
    __builtin___clear_cache((char *)instruction, (char *)instruction + INSTRUCTION_SIZE);
}
