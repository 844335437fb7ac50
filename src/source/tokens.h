/* The text of a C, C++ or Fortran file as tokens. That is far from parsing it, but enough to find
 * where a loop ends and what a statement calls its array. */
#pragma once

#include "base/string_pool.h"

/* A word, a number, an operator or a bracket. A literal is one quote, and a Fortran statement ends
 * with a semicolon like any other. Comments and directives are left out. */
struct token {
    const char *text;
    uint32_t line;
    uint32_t partner; /* of a bracket; NO_INDEX for all else, and for one that is not closed */
};

struct tokens {
    ARRAY_FIELDS(struct token);
    bool is_fortran;
    struct string_pool texts;
};

/* The end is exclusive. */
struct token_range {
    size_t first;
    size_t end;
};

/* The name's extension tells the language. */
bool is_fortran_file(const char *name);
struct tokens tokens_from_lines(const char *name, const struct text_list *lines);

/* A file that cannot be read has none. */
struct tokens tokens_read(const char *path);
void tokens_free(struct tokens *tokens);

/* All three are false for an index out of range. Fortran's case does not count. */
bool token_is(const struct tokens *tokens, size_t index, const char *text);
bool token_is_any(const struct tokens *tokens, size_t index, const char *spaced_texts);
bool token_is_name(const struct tokens *tokens, size_t index);

/* The next token, or the one after the brackets that this one opens. */
static inline size_t token_skip(const struct tokens *tokens, size_t index)
{
    uint32_t partner = tokens->items[index].partner;
    return (partner != NO_INDEX && partner > index ? partner : index) + 1;
}

/* The first such token outside brackets, or the range's end. */
size_t tokens_find(const struct tokens *tokens, struct token_range range, const char *spaced_texts);

/* The first token on this line or a later one, or their count. */
size_t tokens_from_line(const struct tokens *tokens, uint32_t line);

/* The last line before this one that has a token, or 0. */
uint32_t tokens_line_before(const struct tokens *tokens, uint32_t line);
