#include "binary/machine_code.h"

#include "base/number.h"

/* Few functions have a lower mean, so most arrays of instructions never grow. */
enum { SHORT_INSTRUCTION = 3 };

bool machine_code_is_supported(const struct elf_file *file)
{
    return (file->header.e_machine == EM_X86_64 || file->header.e_machine == EM_AARCH64) &&
           file->header.e_ident[EI_DATA] == ELFDATA2LSB;
}

void machine_code_decode(struct machine_code *code, const struct elf_file *file,
                         struct address_range range)
{
    const uint8_t *bytes = elf_file_bytes(file, range.start, range.end - range.start);
    if (!bytes || !machine_code_is_supported(file)) {
        for (uint64_t address = range.start; address < range.end; address++)
            ARRAY_PUSH(&code->instructions,
                       ((struct machine_instruction){.address = address, .length = 1}));
    } else if (file->header.e_machine == EM_X86_64) {
        ARRAY_RESERVE(&code->instructions,
                      code->instructions.count + (range.end - range.start) / SHORT_INSTRUCTION);
        decode_x86_64(code, bytes, range);
    } else {
        decode_aarch64(code, bytes, range);
    }
}

void machine_code_free(struct machine_code *code)
{
    free(code->instructions.items);
    free(code->tables.items);
    *code = (struct machine_code){0};
}

uint32_t machine_code_find(const struct machine_code *code, uint64_t address)
{
    size_t below = ARRAY_COUNT_AT_OR_BELOW(&code->instructions, address);
    return below > 0 && code->instructions.items[below - 1].address == address
               ? (uint32_t)(below - 1)
               : NO_INDEX;
}
