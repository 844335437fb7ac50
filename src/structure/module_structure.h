/* One module's scopes, and the addresses that each line covers. */
#pragma once

#include "binary/program.h"
#include "structure/scope_tree.h"

#include <stdio.h>

struct covered_range {
    struct address_range range;
    uint32_t scope;
    uint32_t order; /* of arrival */
};

struct module_structure {
    struct scope_tree tree; /* its root is the module */
    ARRAY(struct covered_range) ranges;
    const char *build_id; /* empty if unknown */
    size_t misfits;       /* of the addresses it was recovered for, those inside an instruction */
};

struct module_structures {
    ARRAY_FIELDS(struct module_structure);
};

struct module_structure module_structure_create(const char *path, const char *build_id);
void module_structure_free(struct module_structure *structure);

void module_structures_free(struct module_structures *structures);

void module_structure_cover(struct module_structure *structure, struct address_range range,
                            uint32_t line_scope);

/* Call once all is added. Where ranges overlap, the deepest scope wins, then the first added. */
void module_structure_finish(struct module_structure *structure);

/* The line scope that covers an address, or NO_INDEX.
 * Addresses must rise from call to call, with a `cursor` that starts at 0. */
uint32_t module_structure_find(const struct module_structure *structure, uint64_t address,
                               size_t *cursor);

/* Recovers the functions that hold the given sorted addresses, or all functions for NULL. */
struct module_structure structure_recover(struct program *program, const char *path,
                                          const struct u64_array *addresses);

/* Appends the modules of an hpcstruct file. */
bool structure_read_xml(const char *path, struct module_structures *modules, struct error *error);

void write_structure_xml(const struct module_structure *structure, FILE *stream);

/* Whether a file begins as those do, or is empty. hpcstruct's own begin otherwise. */
bool is_own_structure_file(const char *path);
