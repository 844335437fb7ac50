/* Finds the code of one process that takes time but has no trace yet, and asks for bursts in it. */
#pragma once

#include "base/pair_map.h"
#include "binary/elf_file.h"
#include "runtime/channel.h"

/* A block is covered once it has run so often. */
enum { ENOUGH_EXECUTIONS = 2000 };

/* Set `control`, and zero the rest. */
struct coverage {
    struct burst_control *control;
    struct pair_map pieces; /* the state of each piece of code */
    size_t wishes;
};

void coverage_note_sample(struct coverage *coverage, uint64_t address);
void coverage_note_window(struct coverage *coverage, uint64_t address);
void coverage_note_covered(struct coverage *coverage, struct address_range code);

/* Withdraws the wishes too. */
void coverage_free(struct coverage *coverage);
