/* Function extents from the unwind tables, which stripped files keep. */
#pragma once

#include "binary/elf_file.h"

/* The code range of each .eh_frame entry, sorted. The caller frees the items. */
struct address_ranges unwind_read_ranges(const struct elf_file *file);
