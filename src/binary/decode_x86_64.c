/* x86-64 through Zydis. Jump tables are recognised by the idioms of GCC and Clang:
 *
 *     lea table(%rip),B ... add B,R; jmp *R      entries are 32-bit offsets from the table
 *     jmp *table(,I,8)                           entries are addresses, also via mov and jmp *R
 */
#include "binary/machine_code.h"

#include <Zydis/Zydis.h>

enum { REGISTERS = 16, IDIOM_LENGTH = 12 };

struct x86_decoder {
    struct machine_code *code;
    ZydisDecoder zydis;
    ZydisDecoderContext context;
    ZydisDecodedInstruction instruction;
    ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
    uint64_t address;
    /* The address that each register was last loaded with. Never cleared, because compilers
     * hoist that load far from the jump. */
    uint64_t constants[REGISTERS];
    struct jump_table table; /* the latest candidate; `dispatch` is where it was seen */
    ZydisRegister table_register;
    uint64_t compared;
    uint64_t bound;
    size_t bound_position;
    bool follows_epilogue;
};

static size_t position(const struct x86_decoder *decoder)
{
    return decoder->code->instructions.count;
}

static bool decode_operands(struct x86_decoder *decoder)
{
    return ZYAN_SUCCESS(ZydisDecoderDecodeOperands(&decoder->zydis, &decoder->context,
                                                   &decoder->instruction, decoder->operands,
                                                   decoder->instruction.operand_count_visible));
}

static uint64_t *constant_of(struct x86_decoder *decoder, ZydisRegister name)
{
    return ZydisRegisterGetClass(name) == ZYDIS_REGCLASS_GPR64
               ? &decoder->constants[ZydisRegisterGetId(name)]
               : NULL;
}

static uint64_t known_value(struct x86_decoder *decoder, ZydisRegister name)
{
    const uint64_t *constant = constant_of(decoder, name);
    return constant ? *constant : 0;
}

/* Of a relative branch or a RIP-relative operand; otherwise 0. */
static uint64_t absolute_address(const struct x86_decoder *decoder,
                                 const ZydisDecodedOperand *operand)
{
    ZyanU64 address;
    return ZYAN_SUCCESS(
               ZydisCalcAbsoluteAddress(&decoder->instruction, operand, decoder->address, &address))
               ? address
               : 0;
}

static bool note_pointer_table(struct x86_decoder *decoder, const ZydisDecodedOperand *operand)
{
    if (operand->type != ZYDIS_OPERAND_TYPE_MEMORY || operand->mem.scale != sizeof(uint64_t))
        return false;
    decoder->table = (struct jump_table){
        .address = known_value(decoder, operand->mem.base) + (uint64_t)operand->mem.disp.value,
        .dispatch = (uint32_t)position(decoder),
        .entry_size = sizeof(uint64_t),
    };
    return true;
}

static void note_offset_table(struct x86_decoder *decoder, ZydisRegister sum, ZydisRegister addend)
{
    uint64_t base = known_value(decoder, addend);
    base = base ? base : known_value(decoder, sum);
    decoder->table_register = sum;
    decoder->table = (struct jump_table){
        .address = base,
        .base = base,
        .dispatch = (uint32_t)position(decoder),
        .entry_size = sizeof(int32_t),
        .is_signed = true,
    };
}

static void track_data_flow(struct x86_decoder *decoder)
{
    ZydisMnemonic mnemonic = decoder->instruction.mnemonic;
    bool is_wide = decoder->instruction.operand_width == 64;
    bool matters = mnemonic == ZYDIS_MNEMONIC_CMP ||
                   (is_wide && (mnemonic == ZYDIS_MNEMONIC_LEA || mnemonic == ZYDIS_MNEMONIC_ADD ||
                                (mnemonic == ZYDIS_MNEMONIC_MOV &&
                                 decoder->instruction.attributes & ZYDIS_ATTRIB_HAS_SIB)));
    decoder->follows_epilogue = mnemonic == ZYDIS_MNEMONIC_POP || mnemonic == ZYDIS_MNEMONIC_LEAVE;
    if (!matters || !decode_operands(decoder))
        return;

    const ZydisDecodedOperand *to = &decoder->operands[0];
    const ZydisDecodedOperand *from = &decoder->operands[1];
    if (mnemonic == ZYDIS_MNEMONIC_CMP) {
        decoder->compared = from->type == ZYDIS_OPERAND_TYPE_IMMEDIATE ? from->imm.value.u : 0;
        return;
    }
    if (to->type != ZYDIS_OPERAND_TYPE_REGISTER || !constant_of(decoder, to->reg.value))
        return;
    decoder->follows_epilogue = to->reg.value == ZYDIS_REGISTER_RSP;
    if (mnemonic == ZYDIS_MNEMONIC_LEA && from->mem.base == ZYDIS_REGISTER_RIP)
        *constant_of(decoder, to->reg.value) = absolute_address(decoder, from);
    else if (mnemonic == ZYDIS_MNEMONIC_ADD && from->type == ZYDIS_OPERAND_TYPE_REGISTER)
        note_offset_table(decoder, to->reg.value, from->reg.value);
    else if (mnemonic == ZYDIS_MNEMONIC_MOV && note_pointer_table(decoder, from))
        decoder->table_register = to->reg.value;
}

static enum flow classify_indirect_jump(struct x86_decoder *decoder)
{
    const ZydisDecodedOperand *operand = &decoder->operands[0];
    if (decoder->follows_epilogue)
        return FLOW_JUMP_SLOT;
    bool has_table = note_pointer_table(decoder, operand) ||
                     (operand->type == ZYDIS_OPERAND_TYPE_REGISTER &&
                      operand->reg.value == decoder->table_register &&
                      position(decoder) - decoder->table.dispatch <= IDIOM_LENGTH);
    if (has_table && decoder->table.address) {
        struct jump_table table = decoder->table;
        table.dispatch = (uint32_t)position(decoder);
        if (position(decoder) - decoder->bound_position <= IDIOM_LENGTH)
            table.entries = decoder->bound;
        ARRAY_PUSH(&decoder->code->tables, table);
    }
    decoder->bound = 0;
    return FLOW_DISPATCH;
}

static enum flow classify_transfer(struct x86_decoder *decoder, uint64_t *target)
{
    ZydisInstructionCategory category = decoder->instruction.meta.category;
    if (decoder->instruction.operand_count_visible == 0 || !decode_operands(decoder) ||
        decoder->instruction.mnemonic == ZYDIS_MNEMONIC_XABORT)
        return FLOW_NEXT;
    bool is_direct = decoder->operands[0].type == ZYDIS_OPERAND_TYPE_IMMEDIATE;
    *target = absolute_address(decoder, &decoder->operands[0]);
    if (category == ZYDIS_CATEGORY_CALL)
        return is_direct ? FLOW_CALL : FLOW_CALL_SLOT;
    if (category == ZYDIS_CATEGORY_COND_BR) {
        bool guards_switch = decoder->instruction.mnemonic == ZYDIS_MNEMONIC_JNBE;
        decoder->bound = guards_switch && decoder->compared ? decoder->compared + 1 : 0;
        decoder->bound_position = position(decoder);
        return FLOW_BRANCH;
    }
    if (is_direct)
        return FLOW_JUMP;
    return *target ? FLOW_JUMP_SLOT : classify_indirect_jump(decoder);
}

static enum flow classify(struct x86_decoder *decoder, uint64_t *target)
{
    switch (decoder->instruction.meta.category) {
    case ZYDIS_CATEGORY_CALL:
    case ZYDIS_CATEGORY_COND_BR:
    case ZYDIS_CATEGORY_UNCOND_BR:
        return classify_transfer(decoder, target);
    case ZYDIS_CATEGORY_RET:
        return FLOW_RETURN;
    default:
        break;
    }
    switch (decoder->instruction.mnemonic) {
    case ZYDIS_MNEMONIC_NOP:
        return FLOW_PADDING;
    case ZYDIS_MNEMONIC_HLT:
    case ZYDIS_MNEMONIC_UD2:
    case ZYDIS_MNEMONIC_INT3:
        return FLOW_STOP;
    default:
        track_data_flow(decoder);
        return FLOW_NEXT;
    }
}

void decode_x86_64(struct machine_code *code, const uint8_t *bytes, struct address_range range)
{
    struct x86_decoder decoder = {.code = code, .address = range.start};
    ZydisDecoderInit(&decoder.zydis, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
    while (decoder.address < range.end) {
        struct machine_instruction decoded = {.address = decoder.address, .length = 1};
        if (ZYAN_SUCCESS(ZydisDecoderDecodeInstruction(
                &decoder.zydis, &decoder.context, bytes + (decoder.address - range.start),
                range.end - decoder.address, &decoder.instruction))) {
            decoded.length = decoder.instruction.length;
            decoded.flow = (uint8_t)classify(&decoder, &decoded.target);
        }
        ARRAY_PUSH(&code->instructions, decoded);
        decoder.address += decoded.length;
    }
}
