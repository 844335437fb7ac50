/* x86-64 through Zydis. Jump tables are recognised by the idioms of GCC and Clang:
 *
 *     lea table(%rip),B ... add B,R; jmp *R      entries are 32-bit offsets from the table
 *     jmp *table(,I,8)                           entries are addresses, also via mov and jmp *R
 *
 * Most instructions differ from an earlier one only in a displacement or an immediate. Zydis sees
 * the first of each such form, and a trie of the bytes before those fields gives the rest.
 */
#include "base/number.h"
#include "binary/machine_code.h"

#include <Zydis/Zydis.h>

enum { REGISTERS = 16, IDIOM_LENGTH = 12, MOST_TRIE_NODES = 1 << 12 };

/* What an instruction means for control flow and for the idioms. */
enum role {
    ROLE_PLAIN,
    ROLE_EPILOGUE,
    ROLE_COMPARISON,
    ROLE_PADDING,
    ROLE_STOP,
    ROLE_RETURN,
    ROLE_CALL, /* this and the next three are relative */
    ROLE_JUMP,
    ROLE_BRANCH,
    ROLE_SWITCH_GUARD,
    ROLE_BY_OPERANDS, /* Zydis must decode each of these */
};

struct form {
    uint16_t next;              /* the trie's node for the following byte; 0 in a leaf */
    uint8_t length;             /* 0 unless it is a leaf */
    uint8_t role : 4;           /* enum role */
    uint8_t immediate_size : 3; /* of the signed value at the end, where the role has one */
};

static struct {
    struct form nodes[MOST_TRIE_NODES][UINT8_MAX + 1];
    uint16_t last_node;
} forms;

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

static bool is_pointer_table(const ZydisDecodedOperand *operand)
{
    return operand->type == ZYDIS_OPERAND_TYPE_MEMORY && operand->mem.scale == sizeof(uint64_t);
}

static bool note_pointer_table(struct x86_decoder *decoder, const ZydisDecodedOperand *operand)
{
    if (!is_pointer_table(operand))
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
    const ZydisDecodedOperand *to = &decoder->operands[0];
    const ZydisDecodedOperand *from = &decoder->operands[1];
    decoder->follows_epilogue = to->reg.value == ZYDIS_REGISTER_RSP;
    if (mnemonic == ZYDIS_MNEMONIC_LEA)
        *constant_of(decoder, to->reg.value) = absolute_address(decoder, from);
    else if (mnemonic == ZYDIS_MNEMONIC_ADD)
        note_offset_table(decoder, to->reg.value, from->reg.value);
    else if (note_pointer_table(decoder, from))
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

static enum flow classify_by_operands(struct x86_decoder *decoder, uint64_t *target)
{
    ZydisInstructionCategory category = decoder->instruction.meta.category;
    if (category != ZYDIS_CATEGORY_CALL && category != ZYDIS_CATEGORY_UNCOND_BR) {
        track_data_flow(decoder);
        return FLOW_NEXT;
    }
    *target = absolute_address(decoder, &decoder->operands[0]);
    if (category == ZYDIS_CATEGORY_CALL)
        return FLOW_CALL_SLOT;
    return *target ? FLOW_JUMP_SLOT : classify_indirect_jump(decoder);
}

static enum role role_of_transfer(struct x86_decoder *decoder)
{
    const ZydisDecodedInstruction *instruction = &decoder->instruction;
    if (instruction->operand_count_visible == 0 || !decode_operands(decoder) ||
        instruction->mnemonic == ZYDIS_MNEMONIC_XABORT)
        return ROLE_PLAIN;
    if (instruction->meta.category == ZYDIS_CATEGORY_COND_BR)
        return instruction->mnemonic == ZYDIS_MNEMONIC_JNBE ? ROLE_SWITCH_GUARD : ROLE_BRANCH;
    if (decoder->operands[0].type != ZYDIS_OPERAND_TYPE_IMMEDIATE)
        return ROLE_BY_OPERANDS;
    return instruction->meta.category == ZYDIS_CATEGORY_CALL ? ROLE_CALL : ROLE_JUMP;
}

/* Of LEA, ADD and MOV, with which the idioms compute their targets. */
static enum role role_of_computation(struct x86_decoder *decoder)
{
    const ZydisDecodedInstruction *instruction = &decoder->instruction;
    const ZydisDecodedOperand *to = &decoder->operands[0];
    const ZydisDecodedOperand *from = &decoder->operands[1];
    bool is_move = instruction->mnemonic == ZYDIS_MNEMONIC_MOV;
    if (instruction->operand_width != 64 ||
        (is_move && !(instruction->attributes & ZYDIS_ATTRIB_HAS_SIB)) ||
        !decode_operands(decoder) || to->type != ZYDIS_OPERAND_TYPE_REGISTER ||
        !constant_of(decoder, to->reg.value))
        return ROLE_PLAIN;
    bool is_in_idiom = from->type == ZYDIS_OPERAND_TYPE_REGISTER;
    if (is_move)
        is_in_idiom = is_pointer_table(from);
    if (instruction->mnemonic == ZYDIS_MNEMONIC_LEA)
        is_in_idiom = from->mem.base == ZYDIS_REGISTER_RIP;
    if (is_in_idiom)
        return ROLE_BY_OPERANDS;
    return to->reg.value == ZYDIS_REGISTER_RSP ? ROLE_EPILOGUE : ROLE_PLAIN;
}

static enum role role_of(struct x86_decoder *decoder)
{
    switch (decoder->instruction.meta.category) {
    case ZYDIS_CATEGORY_CALL:
    case ZYDIS_CATEGORY_COND_BR:
    case ZYDIS_CATEGORY_UNCOND_BR:
        return role_of_transfer(decoder);
    case ZYDIS_CATEGORY_RET:
        return ROLE_RETURN;
    default:
        break;
    }
    switch (decoder->instruction.mnemonic) {
    case ZYDIS_MNEMONIC_NOP:
        return ROLE_PADDING;
    case ZYDIS_MNEMONIC_HLT:
    case ZYDIS_MNEMONIC_UD2:
    case ZYDIS_MNEMONIC_INT3:
        return ROLE_STOP;
    case ZYDIS_MNEMONIC_POP:
    case ZYDIS_MNEMONIC_LEAVE:
        return ROLE_EPILOGUE;
    case ZYDIS_MNEMONIC_CMP:
        return ROLE_COMPARISON;
    case ZYDIS_MNEMONIC_LEA:
    case ZYDIS_MNEMONIC_ADD:
    case ZYDIS_MNEMONIC_MOV:
        return role_of_computation(decoder);
    default:
        return ROLE_PLAIN;
    }
}

static void remember_form(const ZydisDecodedInstruction *instruction, const uint8_t *bytes,
                          struct form form)
{
    const ZydisDecodedInstructionRaw *raw = &instruction->raw;
    size_t head = form.length - (size_t)(raw->disp.size + raw->imm[0].size + raw->imm[1].size) / 8;
    /* 3DNow! has its opcode behind the displacement. */
    if (form.role == ROLE_BY_OPERANDS || forms.last_node + head >= MOST_TRIE_NODES ||
        instruction->encoding == ZYDIS_INSTRUCTION_ENCODING_3DNOW)
        return;
    struct form *step = &forms.nodes[0][bytes[0]];
    for (size_t i = 1; i < head; i++) {
        if (!step->next)
            step->next = ++forms.last_node;
        step = &forms.nodes[step->next][bytes[i]];
    }
    *step = form;
}

/* Its length is 0 if the bytes are no instruction. */
static struct form find_form(struct x86_decoder *decoder, const uint8_t *bytes, size_t size)
{
    struct form form = forms.nodes[0][bytes[0]];
    for (size_t i = 1; form.next && i < size; i++)
        form = forms.nodes[form.next][bytes[i]];
    if (form.length > 0 && form.length <= size)
        return form;

    const ZydisDecodedInstruction *instruction = &decoder->instruction;
    if (!ZYAN_SUCCESS(ZydisDecoderDecodeInstruction(&decoder->zydis, &decoder->context, bytes, size,
                                                    &decoder->instruction)))
        return (struct form){0};
    form = (struct form){.length = instruction->length,
                         .role = role_of(decoder) & 0xf,
                         .immediate_size = instruction->raw.imm[0].size / 8U & 0x7};
    remember_form(instruction, bytes, form);
    return form;
}

static uint64_t immediate_of(struct form form, const uint8_t *bytes)
{
    uint64_t value = 0;
    for (size_t i = 1; i <= form.immediate_size; i++)
        value = value << 8 | bytes[form.length - i];
    return value ? sign_extend(value, form.immediate_size) : 0;
}

static enum flow classify(struct x86_decoder *decoder, struct form form, const uint8_t *bytes,
                          uint64_t *target)
{
    if (form.role <= ROLE_COMPARISON) {
        decoder->follows_epilogue = form.role == ROLE_EPILOGUE;
        if (form.role == ROLE_COMPARISON)
            decoder->compared = immediate_of(form, bytes);
        return FLOW_NEXT;
    }
    switch (form.role) {
    case ROLE_PADDING:
        return FLOW_PADDING;
    case ROLE_STOP:
        return FLOW_STOP;
    case ROLE_RETURN:
        return FLOW_RETURN;
    case ROLE_BY_OPERANDS:
        return classify_by_operands(decoder, target);
    default:
        break;
    }
    *target = decoder->address + form.length + immediate_of(form, bytes);
    if (form.role == ROLE_CALL || form.role == ROLE_JUMP)
        return form.role == ROLE_CALL ? FLOW_CALL : FLOW_JUMP;
    bool has_bound = form.role == ROLE_SWITCH_GUARD && decoder->compared;
    decoder->bound = has_bound ? decoder->compared + 1 : 0;
    decoder->bound_position = position(decoder);
    return FLOW_BRANCH;
}

void decode_x86_64(struct machine_code *code, const uint8_t *bytes, struct address_range range)
{
    struct x86_decoder decoder = {.code = code, .address = range.start};
    ZydisDecoderInit(&decoder.zydis, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
    while (decoder.address < range.end) {
        const uint8_t *at = bytes + (decoder.address - range.start);
        struct form form = find_form(&decoder, at, range.end - decoder.address);
        ARRAY_RESERVE(&code->instructions, position(&decoder) + 1);
        struct machine_instruction *decoded = &code->instructions.items[position(&decoder)];
        *decoded = (struct machine_instruction){.address = decoder.address, .length = 1};
        if (form.length > 0) {
            decoded->length = form.length;
            decoded->flow = (uint8_t)classify(&decoder, form, at, &decoded->target);
        }
        code->instructions.count++;
        decoder.address += max_u64(form.length, 1);
        if (code->ends_at_return && form.role == ROLE_RETURN)
            break;
    }
}
