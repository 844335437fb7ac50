#include "runtime/x86_64/decode.h"

#include "runtime/restartable.h"
#include "runtime/x86_64/accesses.h"

#include <string.h>

enum { LONGEST_INSTRUCTION = 15 };

/* These change the flow or the thread in ways that a copy would not. */
static bool is_refused(const ZydisDecodedInstruction *instruction)
{
    switch (instruction->meta.category) {
    case ZYDIS_CATEGORY_INTERRUPT:
    case ZYDIS_CATEGORY_SYSRET:
    case ZYDIS_CATEGORY_SGX:
    case ZYDIS_CATEGORY_VTX:
    case ZYDIS_CATEGORY_UINTR:
    case ZYDIS_CATEGORY_IO:
    case ZYDIS_CATEGORY_IOSTRINGOP:
    case ZYDIS_CATEGORY_SEGOP:
        return true;
    default:
        break;
    }
    switch (instruction->mnemonic) {
    case ZYDIS_MNEMONIC_SYSENTER:
    case ZYDIS_MNEMONIC_IRET:
    case ZYDIS_MNEMONIC_IRETD:
    case ZYDIS_MNEMONIC_IRETQ:
    case ZYDIS_MNEMONIC_XBEGIN:
    case ZYDIS_MNEMONIC_XEND:
    case ZYDIS_MNEMONIC_XABORT:
    case ZYDIS_MNEMONIC_WRFSBASE:
    case ZYDIS_MNEMONIC_WRPKRU:
        return true;
    default:
        break;
    }
    bool is_branch = instruction->meta.branch_type != ZYDIS_BRANCH_TYPE_NONE;
    return instruction->meta.branch_type == ZYDIS_BRANCH_TYPE_FAR ||
           (is_branch && instruction->operand_width == 16) ||
           instruction->meta.isa_set == ZYDIS_ISA_SET_AVX512PF_512;
}

static enum role role_of(const struct decoded *decoded)
{
    const ZydisDecodedInstruction *instruction = &decoded->instruction;
    const ZydisInstructionAttributes repeats =
        ZYDIS_ATTRIB_HAS_REP | ZYDIS_ATTRIB_HAS_REPE | ZYDIS_ATTRIB_HAS_REPNE;
    bool is_direct = decoded->operands[0].type == ZYDIS_OPERAND_TYPE_IMMEDIATE;
    switch (instruction->meta.category) {
    case ZYDIS_CATEGORY_UNCOND_BR:
        return is_direct ? ROLE_JUMP : ROLE_INDIRECT_JUMP;
    case ZYDIS_CATEGORY_COND_BR:
        return instruction->opcode >= 0xe0 ? ROLE_COUNTING : ROLE_CONDITIONAL;
    case ZYDIS_CATEGORY_CALL:
        return is_direct ? ROLE_CALL : ROLE_INDIRECT_CALL;
    case ZYDIS_CATEGORY_RET:
        return ROLE_RETURN;
    case ZYDIS_CATEGORY_SYSCALL:
        return ROLE_SYSTEM_CALL;
    case ZYDIS_CATEGORY_STRINGOP:
        return instruction->attributes & repeats ? ROLE_STRING : ROLE_PLAIN;
    default:
        return ROLE_PLAIN;
    }
}

/* The translation puts a register in the place of rip, which no prefix may turn into another. */
static bool extends_base(const ZydisDecodedInstruction *instruction)
{
    switch (instruction->encoding) {
    case ZYDIS_INSTRUCTION_ENCODING_XOP:
        return !instruction->raw.xop.B;
    case ZYDIS_INSTRUCTION_ENCODING_VEX:
        return instruction->raw.vex.size == 3 && !instruction->raw.vex.B;
    case ZYDIS_INSTRUCTION_ENCODING_EVEX:
        return !instruction->raw.evex.B;
    default:
        return instruction->raw.rex.B;
    }
}

static bool read_operand(const ZydisDecodedInstruction *instruction,
                         const ZydisDecodedOperand *operand, struct native_instruction *native)
{
    uint64_t next = native->address + native->length;
    if (operand->type == ZYDIS_OPERAND_TYPE_REGISTER) {
        uint16_t bit = gpr_bit(gpr_of(operand->reg.value));
        bool is_written = operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE;
        native->used |= bit;
        native->written |= is_written ? bit : 0;
        return !(is_written && operand->reg.value == ZYDIS_REGISTER_FS);
    }
    if (operand->type == ZYDIS_OPERAND_TYPE_IMMEDIATE && operand->imm.is_relative) {
        int64_t distance = operand->imm.value.s;
        native->target = next + (uint64_t)distance;
        return native->role != ROLE_PLAIN && distance < INT32_MAX - UINT16_MAX;
    }
    if (operand->type == ZYDIS_OPERAND_TYPE_IMMEDIATE && native->role == ROLE_RETURN)
        native->target = operand->imm.value.u;
    if (operand->type != ZYDIS_OPERAND_TYPE_MEMORY)
        return true;
    uint16_t bits = gpr_bit(gpr_of(operand->mem.base)) | gpr_bit(gpr_of(operand->mem.index));
    native->used |= bits;
    /* Strings and the stack move their own pointers. */
    native->written |= operand->visibility == ZYDIS_OPERAND_VISIBILITY_HIDDEN ? bits : 0;
    if (operand->mem.base != ZYDIS_REGISTER_RIP)
        return operand->mem.base != ZYDIS_REGISTER_EIP;
    native->modrm_offset = instruction->raw.modrm.offset;
    native->takes_address = operand->mem.type == ZYDIS_MEMOP_TYPE_AGEN;
    native->target = next + (uint64_t)operand->mem.disp.value;
    return !extends_base(instruction);
}

static bool decode_instruction(struct native_instruction *native, uint64_t address,
                               const struct translation_request *request)
{
    ZydisDecoder decoder;
    struct decoded decoded;
    ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
    const ZydisDecodedInstruction *instruction = &decoded.instruction;
    if (!ZYAN_SUCCESS(ZydisDecoderDecodeFull(&decoder, pointer_to(address),
                                             min_u64(request->end - address, LONGEST_INSTRUCTION),
                                             &decoded.instruction, decoded.operands)) ||
        is_refused(instruction))
        return false;
    const ZydisDecodedOperand *first = decoded.operands;
    *native = (struct native_instruction){
        .address = address,
        .length = instruction->length,
        .role = role_of(&decoded),
        .condition = instruction->opcode & 0xf,
        .source = first->type == ZYDIS_OPERAND_TYPE_REGISTER ? gpr_of(first->reg.value) : NO_GPR,
    };
    /* It adds al to its address, which is no operand. */
    if (instruction->mnemonic == ZYDIS_MNEMONIC_XLAT)
        native->used = gpr_bit(RAX);
    for (size_t i = 0; i < instruction->operand_count; i++)
        if (!read_operand(instruction, &decoded.operands[i], native))
            return false;
    return accesses_find(&decoded, native) &&
           !(native->takes_address && names_restartable_sequence(address, native->target));
}

/* What a block has used of the store's limit on references, and of a run's slots. */
struct demand {
    size_t references;
    size_t slots;
};

static void add_demand(struct demand *demand, const struct native_instruction *native)
{
    demand->references++;
    for (const struct access *access = native->accesses;
         access < native->accesses + native->access_count; access++) {
        demand->references += most_accesses(access->form, access->elements);
        demand->slots += 1U + (access->form != SITE_PLAIN) +
                         words_for(access->mask.bytes + access->indexes.bytes);
    }
}

/* Then all of a loop's iterations are runs of one block, whose addresses keep their strides. */
static void end_before_loop(struct native_block *block)
{
    const struct native_instruction *last = &block->instructions[block->count - 1];
    for (size_t i = 1; last->role == ROLE_CONDITIONAL && i < block->count; i++)
        if (block->instructions[i].address == last->target)
            block->count = i;
}

void decode_block(struct native_block *block, uint64_t address,
                  const struct translation_request *request)
{
    struct demand demand = {.slots = 1};
    for (block->count = 0; block->count < MOST_SHAPE_INSTRUCTIONS;) {
        struct native_instruction *native = &block->instructions[block->count];
        if (!decode_instruction(native, address, request) ||
            (native->role == ROLE_STRING && block->count > 0))
            return;
        add_demand(&demand, native);
        if (demand.references > MAX_BLOCK_REFERENCES || demand.slots > MOST_SLOTS)
            return;
        block->count++;
        if (native->role != ROLE_PLAIN) {
            end_before_loop(block);
            return;
        }
        address += native->length;
    }
}
