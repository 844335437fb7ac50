/* The control-flow graph of one function. */
#pragma once

#include "binary/machine_code.h"

/* Nodes are basic blocks in address order, then one empty node that stands for every indirect
 * jump whose targets are unknown. */
struct flow_graph {
    uint32_t nodes;
    uint32_t entry;
    uint32_t *first_instruction; /* by node, and one past the end */
    uint32_t *first_edge;        /* likewise */
    uint32_t *targets;           /* by edge */
    bool *reachable;             /* from the entry; false for landing pads and padding */
};

/* `code` must be sorted by address, and not empty. */
struct flow_graph flow_graph_build(const struct machine_code *code, const struct elf_file *file,
                                   uint64_t entry_address);
void flow_graph_free(struct flow_graph *graph);
