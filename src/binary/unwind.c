/* Function extents from the unwind tables, which stripped files keep. */
#include "base/pair_map.h"
#include "binary/functions.h"

#include <dwarf.h>
#include <elfutils/libdw.h>

/* libdw splits the section into entries, but leaves their encoded pointers to the caller. */
struct frame_section {
    const struct elf_file *file;
    Elf_Data *data;
    uint64_t address;
};

enum { FORMAT_BITS = 0x0f, RELATION_BITS = 0x70 };

/* 0 for the variable-length formats, which no linker uses for these fields. */
static size_t encoded_size(const struct frame_section *section, uint8_t encoding)
{
    switch (encoding & FORMAT_BITS & ~DW_EH_PE_signed) {
    case DW_EH_PE_absptr:
        return section->file->header.e_ident[EI_CLASS] == ELFCLASS32 ? 4 : 8;
    case DW_EH_PE_udata2:
        return 2;
    case DW_EH_PE_udata4:
        return 4;
    case DW_EH_PE_udata8:
        return 8;
    default:
        return 0;
    }
}

static uint64_t read_encoded(const struct frame_section *section, const uint8_t *bytes, size_t size,
                             bool is_signed)
{
    bool big_endian = section->file->header.e_ident[EI_DATA] == ELFDATA2MSB;
    uint64_t value = 0;
    for (size_t i = 0; i < size; i++)
        value = value << 8 | bytes[big_endian ? i : size - 1 - i];
    return is_signed ? sign_extend(value, size) : value;
}

static uint8_t pointer_encoding(const struct frame_section *section, const Dwarf_CIE *cie)
{
    size_t at = 0;
    for (const char *letter = cie->augmentation; *letter && at < cie->augmentation_data_size;
         letter++) {
        if (*letter == 'R')
            return cie->augmentation_data[at];
        if (*letter == 'P')
            at += encoded_size(section, cie->augmentation_data[at]);
        at += *letter == 'P' || *letter == 'L';
    }
    return DW_EH_PE_absptr;
}

static void add_range(const struct frame_section *section, const Dwarf_FDE *fde, uint8_t encoding,
                      struct address_ranges *ranges)
{
    size_t size = encoded_size(section, encoding);
    if (size == 0 || (size_t)(fde->end - fde->start) < 2 * size)
        return;
    uint64_t start = read_encoded(section, fde->start, size, encoding & DW_EH_PE_signed);
    if ((encoding & RELATION_BITS) == DW_EH_PE_pcrel)
        start += section->address + (uint64_t)(fde->start - (const uint8_t *)section->data->d_buf);
    uint64_t length = read_encoded(section, fde->start + size, size, false);
    if (length > 0)
        ARRAY_PUSH(ranges, ((struct address_range){start, saturating_add(start, length)}));
}

struct address_ranges unwind_read_ranges(const struct elf_file *file)
{
    struct address_ranges ranges = {0};
    GElf_Shdr header;
    Elf_Scn *found = elf_file_section(file, ".eh_frame", &header);
    Elf_Data *data = found ? elf_rawdata(found, NULL) : NULL;
    if (!data)
        return ranges;

    struct frame_section section = {file, data, header.sh_addr};
    struct pair_map encodings = {0}; /* by the offset of a common entry, plus 1 */
    Dwarf_CFI_Entry entry;
    Dwarf_Off next;
    for (Dwarf_Off at = 0; dwarf_next_cfi(file->header.e_ident, data, true, at, &next, &entry) == 0;
         at = next) {
        if (dwarf_cfi_cie_p(&entry)) {
            *pair_map_slot(&encodings, at, 0) = pointer_encoding(&section, &entry.cie) + 1U;
            continue;
        }
        uint64_t known = pair_map_get(&encodings, entry.fde.CIE_pointer, 0);
        if (known)
            add_range(&section, &entry.fde, (uint8_t)(known - 1), &ranges);
    }
    pair_map_free(&encodings);
    ARRAY_SORT(&ranges, compare_leading_u64);
    return ranges;
}
