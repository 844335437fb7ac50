/* The loops that a source file spells out. */
#pragma once

#include "source/tokens.h"

struct loop_statement {
    uint32_t line;
    uint32_t header_end_line;
    uint32_t end_line;
    uint32_t parent; /* NO_INDEX for an outermost loop */
};

/* In the order of their first tokens. */
struct loop_statements {
    ARRAY_FIELDS(struct loop_statement);
};

struct loop_statements loop_statements_find(const struct tokens *tokens);

/* The innermost loop that holds the line, or NO_INDEX. */
uint32_t loop_statement_at(const struct loop_statements *loops, uint32_t line);
