/* The split units that libdw does not find: those in a package (.dwp), which it reads only from
 * 0.191, and those in a .dwo file that has moved or is compressed with zstd. */
#pragma once

#include "binary/elf_file.h"

#include <elfutils/libdw.h>

struct split_dwarf;
struct split_unit;

/* `skeletons` is the binary at `binary_path`, or its debug file. */
struct split_dwarf *split_dwarf_open(const struct elf_file *skeletons, const char *binary_path,
                                     struct path_rules *rules);

/* Closes its units too. */
void split_dwarf_close(struct split_dwarf *split);

/* Sets `root` to the unit's first entry. NULL if no file holds the unit. */
struct split_unit *split_dwarf_find(struct split_dwarf *split, Dwarf_Die *skeleton,
                                    Dwarf_Die *root);

/* The offset and base with which dwarf_ranges must start on an entry of the unit. */
ptrdiff_t split_unit_first_range(const struct split_unit *unit, Dwarf_Die *die, Dwarf_Addr *base);
