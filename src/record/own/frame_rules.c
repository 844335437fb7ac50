#include "record/own/frame_rules.h"

#include <dwarf.h>

/* As the x86-64 ABI numbers them. */
enum { DWARF_FRAME_POINTER = 6, DWARF_STACK_POINTER = 7 };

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

static struct rule_address from_register(uint64_t number, uint64_t offset)
{
    if (number == DWARF_STACK_POINTER)
        return (struct rule_address){BASE_STACK_POINTER, offset};
    return (struct rule_address){number == DWARF_FRAME_POINTER ? BASE_FRAME_POINTER : BASE_NONE,
                                 offset};
}

static struct rule_address read_operation(Dwarf_Op operation)
{
    if (operation.atom == DW_OP_bregx)
        return from_register(operation.number, operation.number2);
    return from_register((uint64_t)operation.atom - DW_OP_breg0, operation.number);
}

/* libdw begins each place with the frame's top, even where an expression goes on to ignore it. */
static struct rule_address read_saved_place(Dwarf_Frame *frame, int number)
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
    return read_operation(last);
}

static struct frame_rule read_rule(Dwarf_Frame *frame)
{
    struct frame_rule rule = {0};
    int return_register = dwarf_frame_info(frame, NULL, NULL, &rule.is_signal_frame);
    Dwarf_Op *operations = NULL;
    size_t count = 0;
    if (dwarf_frame_cfa(frame, &operations, &count) != 0 || count == 0)
        return by_frame_pointer;
    rule.top = read_operation(operations[0]);
    rule.top_is_saved = count == 2 && operations[1].atom == DW_OP_deref;
    if (count > 1 && !rule.top_is_saved)
        return just_called;
    rule.return_address = read_saved_place(frame, return_register);
    rule.frame_pointer = read_saved_place(frame, DWARF_FRAME_POINTER);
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
        ARRAY_PUSH(&rules->known, is_described ? read_rule(frame) : by_frame_pointer);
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
