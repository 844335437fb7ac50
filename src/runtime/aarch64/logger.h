/* Writes the code that logs a run, and describes that run in the request's shape. */
#pragma once

#include "runtime/aarch64/emitter.h"

struct logger {
    struct emitter *emitter;
    struct translation_request *request;
    unsigned pointer; /* the borrowed registers: to the thread's state, to the run, and for sums */
    unsigned cursor;
    unsigned scratch;
};

/* In a silent block, all of these write no code. */
void logger_begin(const struct logger *logger, uint64_t address);
void logger_before(const struct logger *logger, const struct native_instruction *native);

/* For an instruction that follows an exclusive load, up to its store. It writes no code. */
void logger_within_pair(const struct logger *logger, const struct native_instruction *native);

void logger_after(const struct logger *logger);

/* Makes the run one that ends after the instructions that are done. */
void logger_cut(const struct logger *logger);
void logger_commit(const struct logger *logger);
