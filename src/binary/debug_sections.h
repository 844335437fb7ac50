/* The content of DWARF's sections, which linkers may have compressed. */
#pragma once

#include "binary/elf_file.h"

/* Afterwards libelf, and so libdw, gives the plain bytes. A damaged section stays as it is,
 * and a compressed one that nothing here reads becomes empty. */
void debug_sections_inflate(struct elf_file *file);

/* Empty if there is none. Of namesakes the last, since GCC puts type units first. */
Elf_Data debug_section(const struct elf_file *file, const char *name);
