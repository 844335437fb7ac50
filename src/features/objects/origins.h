/* Finds the statement that a heap object comes from, and the variable that it is known by there. It
 * looks through the standard library, and through functions that only pass the memory on. */
#pragma once

#include "driver/source_tokens.h"
#include "trace/catalog.h"

struct origin {
    const char *file; /* NULL if it is unknown */
    uint32_t line;
    uint32_t function;    /* the scope, which may be an inlined call */
    struct location call; /* the instruction that stands for the statement */
    char *variable;       /* empty if it is unknown */
    bool is_internal;     /* a library has allocated it for its own use */
};

/* By row of "heap_sites". The caller frees them, and their variables. */
struct origin *origins_find(const struct result *result, const struct table *heap_sites,
                            struct source_tokens *sources);
