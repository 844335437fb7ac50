#include "runtime/x86_64/accesses.h"

enum gpr gpr_of(ZydisRegister part)
{
    ZydisRegister whole = ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, part);
    bool is_general = whole >= ZYDIS_REGISTER_RAX && whole <= ZYDIS_REGISTER_R15;
    return is_general ? (enum gpr)(whole - ZYDIS_REGISTER_RAX) : NO_GPR;
}

static struct vector_register vector_of(ZydisRegister reg)
{
    bool is_mask = ZydisRegisterGetClass(reg) == ZYDIS_REGCLASS_MASK;
    unsigned bytes = is_mask ? 0 : ZydisRegisterGetWidth(ZYDIS_MACHINE_MODE_LONG_64, reg) / 8U;
    return (struct vector_register){(uint8_t)ZydisRegisterGetId(reg), (uint8_t)bytes};
}

static bool touches_data(const ZydisDecodedInstruction *instruction,
                         const ZydisDecodedOperand *operand)
{
    if (operand->type != ZYDIS_OPERAND_TYPE_MEMORY || operand->mem.type == ZYDIS_MEMOP_TYPE_AGEN ||
        operand->mem.type == ZYDIS_MEMOP_TYPE_MIB)
        return false;
    switch (instruction->mnemonic) {
    case ZYDIS_MNEMONIC_NOP:
    case ZYDIS_MNEMONIC_CLFLUSH:
    case ZYDIS_MNEMONIC_CLFLUSHOPT:
    case ZYDIS_MNEMONIC_CLWB:
    case ZYDIS_MNEMONIC_CLDEMOTE:
        return false;
    default:
        return true;
    }
}

static bool is_non_temporal(const ZydisDecodedInstruction *instruction)
{
    switch (instruction->mnemonic) {
    case ZYDIS_MNEMONIC_MOVNTI:
    case ZYDIS_MNEMONIC_MOVNTQ:
    case ZYDIS_MNEMONIC_MOVNTDQ:
    case ZYDIS_MNEMONIC_MOVNTPD:
    case ZYDIS_MNEMONIC_MOVNTPS:
    case ZYDIS_MNEMONIC_MOVNTSD:
    case ZYDIS_MNEMONIC_MOVNTSS:
    case ZYDIS_MNEMONIC_VMOVNTDQ:
    case ZYDIS_MNEMONIC_VMOVNTPD:
    case ZYDIS_MNEMONIC_VMOVNTPS:
        return true;
    default:
        return false;
    }
}

static enum access_kind kind_of(const ZydisDecodedInstruction *instruction,
                                const ZydisDecodedOperand *operand)
{
    if (instruction->meta.category == ZYDIS_CATEGORY_PREFETCH ||
        instruction->meta.category == ZYDIS_CATEGORY_PREFETCHWT1)
        return ACCESS_PREFETCH;
    if (!(operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE))
        return ACCESS_LOAD;
    if (is_non_temporal(instruction))
        return ACCESS_STREAMING_STORE;
    return operand->actions & ZYDIS_OPERAND_ACTION_MASK_READ ? ACCESS_MODIFY : ACCESS_STORE;
}

static struct memory memory_of(const struct native_instruction *native,
                               const ZydisDecodedOperand *operand)
{
    struct memory memory = {
        .base = gpr_of(operand->mem.base),
        .index = gpr_of(operand->mem.index),
        .displacement = operand->mem.disp.value,
        .is_thread_local = operand->mem.segment == ZYDIS_REGISTER_FS,
    };
    memory.scale = memory.index == NO_GPR ? 1 : (unsigned)max_u64(operand->mem.scale, 1);
    if (operand->mem.base == ZYDIS_REGISTER_RIP)
        memory.displacement = (int64_t)native->target;
    bool is_pushed = operand->visibility == ZYDIS_OPERAND_VISIBILITY_HIDDEN && memory.base == RSP &&
                     operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE;
    if (is_pushed)
        memory.displacement = -(int64_t)(operand->size / 8);
    return memory;
}

/* AVX2 names the data, the memory and the mask. AVX-512 has the mask second, and for a scatter the
 * memory first. */
static void describe_gather(const struct decoded *decoded, const ZydisDecodedOperand *operand,
                            struct access *access)
{
    const ZydisDecodedInstruction *instruction = &decoded->instruction;
    bool has_mask_register = instruction->encoding == ZYDIS_INSTRUCTION_ENCODING_EVEX;
    struct vector_register data =
        vector_of(decoded->operands[operand == decoded->operands ? 2 : 0].reg.value);
    access->form = SITE_GATHERED;
    access->indexes = vector_of(operand->mem.index);
    access->index_size = instruction->opcode & 1 ? 8 : 4;
    access->index_scale = operand->mem.scale;
    access->mask =
        vector_of(has_mask_register ? instruction->avx.mask.reg : decoded->operands[2].reg.value);
    access->elements =
        (uint8_t)min_u64(access->indexes.bytes / access->index_size, data.bytes / access->size);
}

/* Not where the whole operand is read whatever the mask says, as in a permutation. */
static bool mask_chooses_elements(const ZydisDecodedInstruction *instruction)
{
    if (instruction->encoding != ZYDIS_INSTRUCTION_ENCODING_EVEX ||
        instruction->avx.mask.reg == ZYDIS_REGISTER_K0 ||
        instruction->avx.mask.reg == ZYDIS_REGISTER_NONE ||
        instruction->avx.broadcast.mode != ZYDIS_BROADCAST_MODE_INVALID)
        return false;
    switch (instruction->meta.exception_class) {
    case ZYDIS_EXCEPTION_CLASS_E1:
    case ZYDIS_EXCEPTION_CLASS_E2:
    case ZYDIS_EXCEPTION_CLASS_E3:
    case ZYDIS_EXCEPTION_CLASS_E4:
    case ZYDIS_EXCEPTION_CLASS_E5:
    case ZYDIS_EXCEPTION_CLASS_E6:
    case ZYDIS_EXCEPTION_CLASS_E10:
    case ZYDIS_EXCEPTION_CLASS_E11:
        return true;
    default:
        return false;
    }
}

/* The size of the elements that a vector register masks, and that register. 0 if there is none. */
static unsigned find_vector_mask(const struct decoded *decoded, ZydisRegister *mask)
{
    *mask = decoded->operands[1].reg.value;
    switch (decoded->instruction.mnemonic) {
    case ZYDIS_MNEMONIC_VMASKMOVPS:
    case ZYDIS_MNEMONIC_VPMASKMOVD:
        return 4;
    case ZYDIS_MNEMONIC_VMASKMOVPD:
    case ZYDIS_MNEMONIC_VPMASKMOVQ:
        return 8;
    case ZYDIS_MNEMONIC_VMASKMOVDQU:
        return 1;
    default:
        return 0;
    }
}

static void describe_mask(const struct decoded *decoded, const ZydisDecodedOperand *operand,
                          struct access *access)
{
    const ZydisDecodedInstruction *instruction = &decoded->instruction;
    ZydisRegister mask;
    unsigned element_size = find_vector_mask(decoded, &mask);
    if (mask_chooses_elements(instruction)) {
        mask = instruction->avx.mask.reg;
        element_size = operand->element_size / 8U;
    }
    if (element_size == 0)
        return;
    bool is_packed = instruction->meta.category == ZYDIS_CATEGORY_COMPRESS ||
                     instruction->meta.category == ZYDIS_CATEGORY_EXPAND;
    access->form = is_packed ? SITE_PACKED : SITE_MASKED;
    access->mask = vector_of(mask);
    access->elements = (uint8_t)(access->size / element_size);
    access->size = (uint16_t)element_size;
    /* The elements that a store leaves out are not read. */
    if (access->kind == ACCESS_MODIFY)
        access->kind = ACCESS_STORE;
}

static bool add_access(const struct decoded *decoded, const ZydisDecodedOperand *operand,
                       struct native_instruction *native)
{
    bool has_short_address =
        decoded->instruction.address_width != 64 && gpr_of(operand->mem.base) != RSP;
    if (has_short_address || operand->mem.segment == ZYDIS_REGISTER_GS ||
        native->access_count == MOST_ACCESSES)
        return false;
    struct access *access = &native->accesses[native->access_count++];
    *access = (struct access){
        .memory = memory_of(native, operand),
        .kind = kind_of(&decoded->instruction, operand),
        .form = native->role == ROLE_STRING ? SITE_STRING : SITE_PLAIN,
        .size = (uint16_t)max_u64(operand->size / 8U, 1),
        .elements = 1,
    };
    if (access->kind == ACCESS_PREFETCH)
        access->size = 1;
    if (operand->mem.type == ZYDIS_MEMOP_TYPE_VSIB)
        describe_gather(decoded, operand, access);
    else
        describe_mask(decoded, operand, access);
    return access->elements > 0;
}

bool accesses_find(const struct decoded *decoded, struct native_instruction *native)
{
    for (size_t i = 0; i < decoded->instruction.operand_count; i++)
        if (touches_data(&decoded->instruction, &decoded->operands[i]) &&
            !add_access(decoded, &decoded->operands[i], native))
            return false;
    if (native->access_count == 2 && native->accesses[0].kind == ACCESS_STORE) {
        struct access store = native->accesses[0];
        native->accesses[0] = native->accesses[1];
        native->accesses[1] = store;
    }
    return true;
}
