#include "base/number.h"
#include "binary/data_flow.h"

#include <Zydis/Zydis.h>
#include <string.h>

enum { GENERAL_REGISTERS = 16 };

static uint64_t register_bit(ZydisRegister name)
{
    ZydisRegister whole = ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, name);
    if (ZydisRegisterGetClass(whole) == ZYDIS_REGCLASS_GPR64 && whole != ZYDIS_REGISTER_RSP)
        return UINT64_C(1) << ZydisRegisterGetId(whole);
    if (ZydisRegisterGetClass(whole) == ZYDIS_REGCLASS_ZMM)
        return UINT64_C(1) << GENERAL_REGISTERS << ZydisRegisterGetId(whole);
    return 0;
}

static void add_memory(struct effect *effect, const ZydisDecodedInstruction *instruction,
                       const ZydisDecodedOperand *operand)
{
    uint64_t registers = register_bit(operand->mem.base) | register_bit(operand->mem.index);
    if (operand->mem.type == ZYDIS_MEMOP_TYPE_AGEN) {
        effect->reads |= registers;
        return;
    }
    effect->address_reads |= registers;
    effect->loads |= operand->actions & ZYDIS_OPERAND_ACTION_MASK_READ;
    effect->stores |= operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE;
    uint64_t offset = (uint64_t)operand->mem.disp.value;
    if (operand->mem.base == ZYDIS_REGISTER_RIP)
        offset += effect->address + instruction->length;
    if (operand->mem.index == ZYDIS_REGISTER_NONE)
        effect->cell = hash_pair(operand->mem.base, offset);
}

/* Moves and shuffles do not care what their lanes hold, so compilers take any. */
static bool computes_with_lanes(const ZydisDecodedInstruction *instruction)
{
    static const char *const operations[] = {"add", "sub", "mul", "div", "sqrt", "min", "max"};
    for (size_t i = 0; i < COUNT_OF(operations); i++)
        if (strstr(ZydisMnemonicGetString(instruction->mnemonic), operations[i]))
            return true;
    return false;
}

bool effect_of_x86_64(struct effect *effect, const uint8_t *bytes, size_t size)
{
    ZydisDecoder decoder;
    ZydisDecodedInstruction instruction;
    ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
    ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
    if (!ZYAN_SUCCESS(ZydisDecoderDecodeFull(&decoder, bytes, size, &instruction, operands)))
        return false;
    for (const ZydisDecodedOperand *operand = operands;
         operand < operands + instruction.operand_count; operand++) {
        if (operand->type == ZYDIS_OPERAND_TYPE_MEMORY)
            add_memory(effect, &instruction, operand);
        if (operand->type != ZYDIS_OPERAND_TYPE_REGISTER)
            continue;
        if (operand->actions & (ZYDIS_OPERAND_ACTION_MASK_READ | ZYDIS_OPERAND_ACTION_CONDWRITE))
            effect->reads |= register_bit(operand->reg.value);
        if (operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE)
            effect->writes |= register_bit(operand->reg.value);
    }
    bool only_clears = instruction.mnemonic == ZYDIS_MNEMONIC_XOR && !effect->loads &&
                       operands[1].type == ZYDIS_OPERAND_TYPE_REGISTER &&
                       operands[0].reg.value == operands[1].reg.value;
    if (only_clears)
        effect->reads = 0;
    if (instruction.meta.category == ZYDIS_CATEGORY_CALL)
        *effect = (struct effect){effect->address, .writes = register_bit(ZYDIS_REGISTER_RAX)};
    if (instruction.operand_count > 0 && operands[0].element_count > 1 &&
        computes_with_lanes(&instruction))
        effect->lane_size = (uint8_t)(operands[0].element_size / 8);
    return true;
}
