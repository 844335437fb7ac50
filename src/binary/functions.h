/* A binary's functions: from its symbols, its linkage stubs and its unwind tables. */
#pragma once

#include "binary/machine_code.h"
#include "binary/symbols.h"

/* One contiguous piece of a function. Compilers move rarely run code to a cold piece. */
struct function_part {
    struct address_range range;
    const char *symbol; /* NULL if none */
    uint32_t object_file;
    uint32_t main_part; /* itself, unless it is cold */
    uint32_t next_part; /* from the main part through the cold ones; NO_INDEX at the end */
    bool is_stub;       /* `symbol` is then what it leads to */
    enum { RETURN_UNDECIDED, RETURNS, NEVER_RETURNS } returning : 8;
};

struct functions {
    const struct elf_file *file;
    const struct symbols *symbols;
    ARRAY(struct function_part) parts; /* sorted, and they never overlap */
};

struct functions functions_find(const struct elf_file *file, const struct symbols *symbols);
void functions_free(struct functions *functions);

/* The main part of the function that holds `address`, or NO_INDEX. */
uint32_t functions_holder(const struct functions *functions, uint64_t address);

/* All parts of a function, sorted by address. Calls that never return become FLOW_STOP, since
 * the code after them belongs to other paths and would close false loops. */
struct machine_code functions_decode(struct functions *functions, uint32_t main_part);

/* The code range of each .eh_frame entry, sorted. The caller frees the items. */
struct address_ranges unwind_read_ranges(const struct elf_file *file);
