#include "binary/debug_sections.h"

#include <zstd.h>

/* ELFCOMPRESS_ZSTD, which older headers lack. At best, a block of 128 KiB shrinks to 4 bytes. */
enum { COMPRESSED_BY_ZSTD = 2, BEST_ZSTD_RATIO = 1 << 15 };

/* libelf can do this only from 0.189, and only if it was built with zstd. */
static void inflate_zstd(struct elf_file *file, Elf_Scn *section, GElf_Shdr header)
{
    GElf_Chdr compression;
    Elf_Data *data = elf_getdata(section, NULL);
    if (!data || !gelf_getchdr(section, &compression) ||
        compression.ch_type != COMPRESSED_BY_ZSTD ||
        compression.ch_size / BEST_ZSTD_RATIO > data->d_size)
        return;
    size_t lead = gelf_fsize(file->elf, ELF_T_CHDR, 1, EV_CURRENT);
    void *plain = allocate(compression.ch_size, 1);
    ARRAY_PUSH(&file->inflated_sections, plain);
    if (ZSTD_decompress(plain, compression.ch_size, (char *)data->d_buf + lead,
                        data->d_size - lead) != compression.ch_size)
        return;
    data->d_buf = plain;
    data->d_type = ELF_T_BYTE;
    data->d_size = header.sh_size = compression.ch_size;
    header.sh_flags &= ~(GElf_Xword)SHF_COMPRESSED;
    gelf_update_shdr(section, &header);
}

void debug_sections_inflate(struct elf_file *file)
{
    GElf_Shdr header;
    const char *name;
    for (Elf_Scn *section = NULL; (section = elf_file_next_section(file, section, &header, &name));)
        if (header.sh_flags & SHF_COMPRESSED && text_starts_with(name, ".debug_") &&
            elf_compress(section, 0, 0) < 0)
            inflate_zstd(file, section, header);
}

Elf_Data debug_section(const struct elf_file *file, const char *name)
{
    Elf_Data *data = NULL;
    GElf_Shdr header;
    const char *found;
    for (Elf_Scn *section = NULL;
         (section = elf_file_next_section(file, section, &header, &found));)
        if (!(header.sh_flags & SHF_COMPRESSED) && text_equal(found, name))
            data = elf_getdata(section, NULL);
    return data && data->d_buf ? *data : (Elf_Data){0};
}
