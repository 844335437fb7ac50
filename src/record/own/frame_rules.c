#include "record/own/frame_rules.h"

#include <dwarf.h>

/* As DWARF numbers them. */
struct registers {
    int frame_pointer;
    int stack_pointer;
};

static const struct registers of_x86_64 = {6, 7};
static const struct registers of_aarch64 = {29, 31};

#define WORDS_BELOW_TOP(count) \
    { \
        BASE_FRAME_TOP, 0 - (count) * sizeof(uint64_t) \
    }

static const struct frame_rule by_frame_pointer = {
    .top = {BASE_FRAME_POINTER, 2 * sizeof(uint64_t)},
    .return_address = WORDS_BELOW_TOP(1),
    .frame_pointer = WORDS_BELOW_TOP(2),
};

/* The stubs of the linker have rules with arithmetic, which nearly always come to this. */
static const struct frame_rule just_called = {
    .top = {BASE_STACK_POINTER, sizeof(uint64_t)},
    .return_address = WORDS_BELOW_TOP(1),
};

static struct rule_address read_operation(Dwarf_Op operation, struct registers registers)
{
    bool is_extended = operation.atom == DW_OP_bregx;
    int number = is_extended ? (int)operation.number : operation.atom - DW_OP_breg0;
    struct rule_address address = {BASE_NONE, is_extended ? operation.number2 : operation.number};
    if (number == registers.stack_pointer)
        address.base = BASE_STACK_POINTER;
    if (number == registers.frame_pointer)
        address.base = BASE_FRAME_POINTER;
    return address;
}

/* libdw begins each place with the frame's top, even where an expression goes on to ignore it. */
static struct rule_address read_saved_place(Dwarf_Frame *frame, int number,
                                            struct registers registers)
{
    Dwarf_Op room[3];
    Dwarf_Op *operations = NULL;
    size_t count = 0;
    if (dwarf_frame_register(frame, number, room, &operations, &count) != 0 || count == 0 ||
        count > 2)
        return (struct rule_address){0};
    Dwarf_Op last = operations[count - 1];
    if (last.atom == DW_OP_call_frame_cfa || last.atom == DW_OP_plus_uconst)
        return (struct rule_address){BASE_FRAME_TOP, count == 2 ? last.number : 0};
    return read_operation(last, registers);
}

static struct frame_rule read_rule(Dwarf_Frame *frame, struct registers registers)
{
    struct frame_rule rule = {0};
    int return_register = dwarf_frame_info(frame, NULL, NULL, &rule.is_signal_frame);
    Dwarf_Op *operations = NULL;
    size_t count = 0;
    if (dwarf_frame_cfa(frame, &operations, &count) != 0 || count == 0)
        return by_frame_pointer;
    rule.top = read_operation(operations[0], registers);
    rule.top_is_saved = count == 2 && operations[1].atom == DW_OP_deref;
    if (count > 1 && !rule.top_is_saved)
        return just_called;
    rule.return_address = read_saved_place(frame, return_register, registers);
    rule.frame_pointer = read_saved_place(frame, registers.frame_pointer, registers);
    return rule;
}

struct frame_rule frame_rule_at(struct frame_rules *rules, const struct elf_file *file,
                                uint64_t address)
{
    if (!file)
        return by_frame_pointer;
    if (rules->known.count == 0)
        rules->source = dwarf_getcfi_elf(file->elf);
    uint32_t number = pair_map_number(&rules->numbers, address, 0);
    if (number == rules->known.count) {
        Dwarf_Frame *frame = NULL;
        bool is_described = dwarf_cfi_addrframe(rules->source, address, &frame) == 0;
        struct registers registers = file->header.e_machine == EM_AARCH64 ? of_aarch64 : of_x86_64;
        ARRAY_PUSH(&rules->known, is_described ? read_rule(frame, registers) : by_frame_pointer);
        free(frame);
    }
    return rules->known.items[number];
}

void frame_rules_free(struct frame_rules *rules)
{
    dwarf_cfi_end(rules->source);
    pair_map_free(&rules->numbers);
    free(rules->known.items);
}
