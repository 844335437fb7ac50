#include "binary/debug_sections.h"

#include <libdeflate.h>
#include <zstd.h>

/* ELFCOMPRESS_ZSTD, which older headers lack. */
enum { COMPRESSED_BY_ZSTD = 2 };

/* At best, zstd shrinks a block of 128 KiB to 4 bytes, and zlib 258 bytes to 2 bits. */
enum { BEST_ZSTD_RATIO = 1 << 15, BEST_ZLIB_RATIO = 1032 };

static bool inflate_zlib(void *plain, size_t plain_size, const void *packed, size_t packed_size)
{
    struct libdeflate_decompressor *inflater = require_memory(libdeflate_alloc_decompressor());
    enum libdeflate_result result =
        libdeflate_zlib_decompress(inflater, packed, packed_size, plain, plain_size, NULL);
    libdeflate_free_decompressor(inflater);
    return result == LIBDEFLATE_SUCCESS;
}

/* libelf takes three times as long for zlib, and knows zstd only in some builds from 0.189. */
static void inflate_section(struct elf_file *file, Elf_Scn *section, GElf_Shdr header)
{
    GElf_Chdr compression;
    Elf_Data *data = elf_getdata(section, NULL);
    if (!data || !gelf_getchdr(section, &compression))
        return;
    bool is_zstd = compression.ch_type == COMPRESSED_BY_ZSTD;
    size_t size = compression.ch_size;
    if ((!is_zstd && compression.ch_type != ELFCOMPRESS_ZLIB) ||
        size / (is_zstd ? BEST_ZSTD_RATIO : BEST_ZLIB_RATIO) > data->d_size)
        return;
    size_t lead = gelf_fsize(file->elf, ELF_T_CHDR, 1, EV_CURRENT);
    const char *packed = (const char *)data->d_buf + lead;
    void *plain = allocate(size, 1);
    ARRAY_PUSH(&file->inflated_sections, plain);
    if (is_zstd ? ZSTD_decompress(plain, size, packed, data->d_size - lead) != size
                : !inflate_zlib(plain, size, packed, data->d_size - lead))
        return;
    data->d_buf = plain;
    data->d_type = ELF_T_BYTE;
    data->d_size = header.sh_size = size;
    header.sh_flags &= ~(GElf_Xword)SHF_COMPRESSED;
    gelf_update_shdr(section, &header);
}

/* These describe variables, macros and frames, or are indexes that we do without. */
static bool is_unused(const char *name)
{
    static const char *const prefixes[] = {".debug_loc", ".debug_mac",   ".debug_frame",
                                           ".debug_pub", ".debug_names", ".debug_aranges"};
    for (size_t i = 0; i < COUNT_OF(prefixes); i++)
        if (text_starts_with(name, prefixes[i]))
            return true;
    return false;
}

void debug_sections_inflate(struct elf_file *file)
{
    GElf_Shdr header;
    const char *name;
    for (Elf_Scn *section = NULL;
         (section = elf_file_next_section(file, section, &header, &name));) {
        if (!(header.sh_flags & SHF_COMPRESSED) || !text_starts_with(name, ".debug_"))
            continue;
        if (is_unused(name)) {
            /* libdw would inflate every section that has contents. */
            header.sh_type = SHT_NOBITS;
            gelf_update_shdr(section, &header);
        } else {
            inflate_section(file, section, header);
        }
    }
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
