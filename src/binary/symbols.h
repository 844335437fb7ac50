/* ELF symbols: functions, variables, and the names behind global offset table slots.
 * Names point into the open files. */
#pragma once

#include "binary/elf_file.h"

struct symbol {
    struct address_range range; /* empty if the symbol has no size */
    const char *name;
    uint32_t object_file; /* which one a local symbol came from; 0 for a global symbol */
    uint32_t preference;  /* among aliases, lower is better */
};

/* Sorted by address, with one name for each. */
struct symbol_list {
    ARRAY_FIELDS(struct symbol);
};

struct symbols {
    struct symbol_list functions;
    struct symbol_list variables; /* they never overlap */
    struct symbol_list slots;
};

/* `debug` may be NULL. */
struct symbols symbols_read(const struct elf_file *file, const struct elf_file *debug);
void symbols_free(struct symbols *symbols);

/* The symbol that starts exactly there, or NULL. */
const struct symbol *symbol_at(const struct symbol_list *list, uint64_t address);

/* A name as the programmer wrote it: C++ and Fortran demangled, no version. The caller frees. */
char *symbol_display_name(const char *name);

/* Names the symbols that overlap a range, the first few if there are many. The caller frees. */
char *symbols_describe(const struct symbols *symbols, struct address_range range);
