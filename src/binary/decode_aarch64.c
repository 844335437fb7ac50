/* AArch64 through Capstone. Jump tables are recognised by the idiom of GCC and Clang:
 *
 *     adrp T; add T; ldrb E,[T,I]; adr B; add R,B,E,sxtb #2; br R
 */
#include "base/number.h"
#include "binary/machine_code.h"

#include <capstone/capstone.h>
#include <string.h>

enum { INSTRUCTION_SIZE = 4, IDIOM_LENGTH = 12 };

struct arm_decoder {
    struct machine_code *code;
    /* The address that each register was last loaded with, or NO_VALUE; see decode_x86_64.c. */
    uint64_t constants[ARM64_REG_ENDING];
    uint64_t slot;           /* the address of the latest load of a pointer */
    struct jump_table table; /* the latest candidate; `dispatch` is where it was seen */
    uint64_t compared;
    uint64_t bound;
    size_t bound_position;
};

static size_t position(const struct arm_decoder *decoder)
{
    return decoder->code->instructions.count;
}

static void track_load(struct arm_decoder *decoder, unsigned id, const cs_arm64 *details)
{
    const cs_arm64_op *source = &details->operands[1];
    if (details->op_count < 2 || source->type != ARM64_OP_MEM)
        return;
    uint64_t base = decoder->constants[source->mem.base];
    if (source->mem.index == ARM64_REG_INVALID) {
        decoder->slot = base != NO_VALUE ? base + (uint64_t)(int64_t)source->mem.disp : 0;
        return;
    }
    decoder->table = (struct jump_table){.address = base, .entry_size = sizeof(int32_t)};
    if (id == ARM64_INS_LDRB)
        decoder->table.entry_size = sizeof(uint8_t);
    if (id == ARM64_INS_LDRH)
        decoder->table.entry_size = sizeof(uint16_t);
    decoder->table.is_signed = id == ARM64_INS_LDRSW;
}

static void track_addition(struct arm_decoder *decoder, const cs_arm64 *details)
{
    const cs_arm64_op *addend = &details->operands[2];
    if (details->op_count < 3 || details->operands[1].type != ARM64_OP_REG)
        return;
    uint64_t base = decoder->constants[details->operands[1].reg];
    if (addend->type == ARM64_OP_IMM) {
        if (base != NO_VALUE)
            decoder->constants[details->operands[0].reg] = base + (uint64_t)addend->imm;
        return;
    }
    decoder->table.base = base;
    decoder->table.shift = (uint8_t)addend->shift.value;
    decoder->table.is_signed |= addend->ext >= ARM64_EXT_SXTB;
    decoder->table.dispatch = (uint32_t)position(decoder);
}

static enum flow classify_indirect_jump(struct arm_decoder *decoder, arm64_reg through,
                                        uint64_t *target)
{
    struct jump_table table = decoder->table;
    decoder->table = (struct jump_table){0};
    if (table.entry_size && table.address != NO_VALUE && table.base != NO_VALUE &&
        position(decoder) - table.dispatch <= IDIOM_LENGTH) {
        table.dispatch = (uint32_t)position(decoder);
        if (position(decoder) - decoder->bound_position <= IDIOM_LENGTH)
            table.entries = decoder->bound;
        ARRAY_PUSH(&decoder->code->tables, table);
        return FLOW_DISPATCH;
    }
    /* The calling convention reserves these two for stubs and tail calls. */
    if (through != ARM64_REG_X16 && through != ARM64_REG_X17)
        return FLOW_DISPATCH;
    *target = decoder->slot;
    return FLOW_JUMP_SLOT;
}

static enum flow classify_branch(struct arm_decoder *decoder, arm64_cc condition)
{
    if (condition == ARM64_CC_INVALID || condition == ARM64_CC_AL || condition == ARM64_CC_NV)
        return FLOW_JUMP;
    bool guards_switch = condition == ARM64_CC_HI || condition == ARM64_CC_LS;
    decoder->bound = guards_switch && decoder->compared ? decoder->compared + 1 : 0;
    decoder->bound_position = position(decoder);
    return FLOW_BRANCH;
}

static enum flow classify(struct arm_decoder *decoder, const cs_insn *instruction, uint64_t *target)
{
    const cs_arm64 *details = &instruction->detail->arm64;
    const cs_arm64_op *last = &details->operands[details->op_count ? details->op_count - 1 : 0];
    uint64_t immediate = details->op_count && last->type == ARM64_OP_IMM ? (uint64_t)last->imm : 0;
    switch (instruction->id) {
    case ARM64_INS_B:
        *target = immediate;
        return classify_branch(decoder, details->cc);
    case ARM64_INS_CBZ:
    case ARM64_INS_CBNZ:
    case ARM64_INS_TBZ:
    case ARM64_INS_TBNZ:
        *target = immediate;
        return FLOW_BRANCH;
    case ARM64_INS_BL:
        *target = immediate;
        return FLOW_CALL;
    case ARM64_INS_BLR:
        return FLOW_CALL_SLOT;
    case ARM64_INS_BR:
        return classify_indirect_jump(decoder, last->reg, target);
    case ARM64_INS_RET:
        return FLOW_RETURN;
    case ARM64_INS_BRK:
        return FLOW_STOP;
    case ARM64_INS_NOP:
        return FLOW_PADDING;
    case ARM64_INS_ADR:
    case ARM64_INS_ADRP:
        decoder->constants[details->operands[0].reg] = immediate;
        return FLOW_NEXT;
    case ARM64_INS_ADD:
        track_addition(decoder, details);
        return FLOW_NEXT;
    case ARM64_INS_CMP:
        decoder->compared = immediate;
        return FLOW_NEXT;
    case ARM64_INS_LDR:
    case ARM64_INS_LDRB:
    case ARM64_INS_LDRH:
    case ARM64_INS_LDRSW:
        track_load(decoder, instruction->id, details);
        return FLOW_NEXT;
    default:
        return FLOW_NEXT;
    }
}

/* RETAA and RETAB are newer than some Capstone releases. */
static bool is_authenticated_return(const uint8_t *bytes)
{
    return bytes[0] == 0xff && (bytes[1] | 0x04) == 0x0f && bytes[2] == 0x5f && bytes[3] == 0xd6;
}

void decode_aarch64(struct machine_code *code, const uint8_t *bytes, struct address_range range)
{
    csh capstone;
    if (cs_open(CS_ARCH_ARM64, CS_MODE_LITTLE_ENDIAN, &capstone) != CS_ERR_OK)
        fatal("error: the Capstone library was built without AArch64; install a full build");
    cs_option(capstone, CS_OPT_DETAIL, CS_OPT_ON);
    cs_insn *instruction = require_memory(cs_malloc(capstone));
    struct arm_decoder decoder = {.code = code};
    memset(decoder.constants, 0xff, sizeof decoder.constants);
    for (uint64_t address = range.start; address < range.end; address += INSTRUCTION_SIZE) {
        const uint8_t *at = bytes + (address - range.start);
        size_t size = min_u64(INSTRUCTION_SIZE, range.end - address);
        struct machine_instruction decoded = {.address = address, .length = (uint8_t)size};
        uint64_t cursor = address;
        if (size == INSTRUCTION_SIZE && is_authenticated_return(at))
            decoded.flow = FLOW_RETURN;
        else if (cs_disasm_iter(capstone, &at, &size, &cursor, instruction))
            decoded.flow = (uint8_t)classify(&decoder, instruction, &decoded.target);
        ARRAY_PUSH(&code->instructions, decoded);
    }
    cs_free(instruction, 1);
    cs_close(&capstone);
}
