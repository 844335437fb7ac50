/* Finds the data accesses of a decoded instruction. */
#pragma once

#include "runtime/x86_64/instruction.h"

#include <Zydis/Zydis.h>

struct decoded {
    ZydisDecodedInstruction instruction;
    ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
};

/* The register that holds another, or NO_GPR if that is no general one. */
enum gpr gpr_of(ZydisRegister part);

/* For an instruction whose role and target are known. False if an access cannot be described. */
bool accesses_find(const struct decoded *decoded, struct native_instruction *native);
