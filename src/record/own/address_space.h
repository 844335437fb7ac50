/* Where the modules of one recorded process lie. */
#pragma once

#include "import/trace_builder.h"
#include "record/own/module_files.h"
#include "runtime/records.h"

struct placed_module {
    struct module_file *file; /* NULL for code that is in no file */
    uint64_t bias;
    uint64_t mapping; /* its row in the part, or MAPPING_NONE */
};

struct placed_code {
    struct address_range range;
    struct placed_module module;
};

struct address_space {
    ARRAY(struct placed_code) code;     /* as it is now, sorted */
    ARRAY(struct mapping_row) mappings; /* all that there have been */
    struct pair_map rows;               /* plus 1, by file and bias */

    /* The part's rows from the first on are the first so many of `mappings`. */
    uint64_t first_row;
    size_t rows_in_sequence;
};

void address_space_map(struct address_space *space, struct code_mapping mapping,
                       struct module_file *file, struct trace_builder *builder);

struct placed_module address_space_find(const struct address_space *space, uint64_t address);

/* Returns the first of the part's rows that hold all `mappings` in a row. */
uint64_t address_space_store(struct address_space *space, struct trace_builder *builder);

void address_space_free(struct address_space *space);

static inline enum category module_category(struct placed_module module)
{
    return module.file ? module.file->category : CATEGORY_APPLICATION;
}
