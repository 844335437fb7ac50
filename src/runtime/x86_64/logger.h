/* Writes the code that logs a block's accesses, and the shape that tells how to read that log. */
#pragma once

#include "runtime/x86_64/emitter.h"
#include "runtime/x86_64/instruction.h"

/* A sum of registers that a slot holds already. */
struct logged_sum {
    struct memory memory;
    uint16_t slot;
};

struct logger {
    struct emitter *emitter;
    struct translation_request *request;
    enum gpr cursor; /* these two are borrowed */
    enum gpr scratch;
    size_t sum_count;
    struct logged_sum sums[MAX_BLOCK_REFERENCES];
};

void logger_begin(struct logger *logger, uint64_t address);

/* Around each instruction. */
void logger_before(struct logger *logger, const struct native_instruction *native);
void logger_after(struct logger *logger, const struct native_instruction *native);

/* Moves the thread's cursor past the run. */
void logger_commit(struct logger *logger);
