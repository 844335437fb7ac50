/* An open ELF file: its identity, and its bytes by address. */
#pragma once

#include "system/path_rules.h"

#include <gelf.h>

struct address_range {
    uint64_t start;
    uint64_t end; /* exclusive */
};

struct address_ranges {
    ARRAY_FIELDS(struct address_range);
};

static inline bool range_holds(struct address_range range, uint64_t address)
{
    return range.start <= address && address < range.end;
}

struct elf_file {
    char *path;
    int descriptor;
    Elf *elf;
    GElf_Ehdr header;
    char *build_id;              /* hexadecimal; empty if it has none */
    struct address_range extent; /* of the loaded image, in whole pages */
    ARRAY(GElf_Phdr) segments;   /* the loadable ones */
    ARRAY(void *) inflated_sections;
};

/* Accepts executables and shared libraries. */
struct elf_file *elf_file_open(const char *path, struct error *error);

/* For a file that stays open beside thousands of others. Passes on the file, or NULL. */
struct elf_file *elf_file_release_descriptor(struct elf_file *file);

/* Any ELF file, or NULL. It holds no descriptor, since a program can have thousands of these. */
struct elf_file *elf_file_open_sections(const char *path);

/* Why elf_file_find returned NULL. */
enum elf_absence { ELF_NOT_FOUND, ELF_OTHER_BUILD };

/* The best candidate for a recorded path that has the build id; any, if that is empty. */
struct elf_file *elf_file_find(struct path_rules *rules, const char *recorded_path,
                               const char *build_id, enum elf_absence *absence);

/* The separate debug file, found by build id or debug link on this machine only. Or NULL. */
struct elf_file *elf_file_open_debug(const struct elf_file *file, struct path_rules *rules);

/* Accepts NULL. */
void elf_file_close(struct elf_file *file);

/* What to add to the file's addresses, if its code from `offset` on was mapped at `start`. False if
 * it has no such code. */
bool elf_file_find_bias(const struct elf_file *file, uint64_t start, uint64_t offset,
                        uint64_t *bias);

/* The `size` bytes loaded at `address`, or NULL if the file does not hold them all. */
const uint8_t *elf_file_bytes(const struct elf_file *file, uint64_t address, uint64_t size);

/* Iterates from NULL to NULL. */
Elf_Scn *elf_file_next_section(const struct elf_file *file, Elf_Scn *previous, GElf_Shdr *header,
                               const char **name);

/* The section with this name and with content, or NULL. */
Elf_Scn *elf_file_section(const struct elf_file *file, const char *name, GElf_Shdr *header);
