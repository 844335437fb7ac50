#include "source/loop_statements.h"

enum { DEEPEST_STATEMENT = 200 };

struct loop_finder {
    const struct tokens *tokens;
    struct loop_statements loops;
    struct u64_array marks; /* by loop: in C its end, and in Fortran the label that ends it */
    uint32_t open;          /* the innermost loop that has not ended */
};

static size_t after_semicolon(const struct tokens *tokens, size_t at)
{
    size_t end = tokens_find(tokens, (struct token_range){at, tokens->count}, "; }");
    return end + token_is(tokens, end, ";");
}

/* After a keyword and its parentheses. */
static size_t after_header(const struct tokens *tokens, size_t at)
{
    at += 1 + token_is(tokens, at + 1, "constexpr");
    return token_is(tokens, at, "(") ? token_skip(tokens, at) : at;
}

// NOLINTNEXTLINE(misc-no-recursion): the depth is bounded.
static size_t after_statement(const struct tokens *tokens, size_t at, unsigned depth)
{
    if (token_is(tokens, at, "{"))
        return token_skip(tokens, at);
    if (depth > DEEPEST_STATEMENT || !token_is_any(tokens, at, "for while switch if do"))
        return after_semicolon(tokens, at);
    if (token_is(tokens, at, "do"))
        return after_semicolon(tokens, after_statement(tokens, at + 1, depth + 1));
    size_t end = after_statement(tokens, after_header(tokens, at), depth + 1);
    return token_is(tokens, at, "if") && token_is(tokens, end, "else")
               ? after_statement(tokens, end + 1, depth + 1)
               : end;
}

static void open_loop(struct loop_finder *finder, struct token_range header, uint64_t mark)
{
    const struct token *tokens = finder->tokens->items;
    uint32_t header_end = tokens[header.end - 1].line;
    ARRAY_PUSH(&finder->loops, ((struct loop_statement){tokens[header.first].line, header_end,
                                                        header_end, finder->open}));
    ARRAY_PUSH(&finder->marks, mark);
    finder->open = (uint32_t)finder->loops.count - 1;
}

static bool is_open_until(const struct loop_finder *finder, uint64_t mark)
{
    return finder->open != NO_INDEX && finder->marks.items[finder->open] == mark;
}

static void close_loop(struct loop_finder *finder, size_t last_token)
{
    struct loop_statement *loop = &finder->loops.items[finder->open];
    loop->end_line = finder->tokens->items[last_token].line;
    finder->open = loop->parent;
}

static void find_in_c(struct loop_finder *finder)
{
    const struct tokens *tokens = finder->tokens;
    for (size_t at = 0; at < tokens->count; at++) {
        if (token_is_any(tokens, at, "for while do")) {
            size_t end = after_statement(tokens, at, 0);
            bool ends_do = token_is(tokens, at, "while") && is_open_until(finder, end) &&
                           token_is_any(tokens, at - 1, "; }");
            size_t body = token_is(tokens, at, "do") ? at + 1 : after_header(tokens, at);
            if (!ends_do)
                open_loop(finder, (struct token_range){at, body}, end);
        }
        while (finder->open != NO_INDEX && finder->marks.items[finder->open] <= at + 1)
            close_loop(finder, at);
    }
}

/* 0 if the token is none. */
static uint64_t label_at(const struct tokens *tokens, size_t at)
{
    uint64_t label;
    return at < tokens->count && text_to_u64(tokens->items[at].text, &label) ? label : 0;
}

static void read_fortran_statement(struct loop_finder *finder, struct token_range statement)
{
    const struct tokens *tokens = finder->tokens;
    uint64_t label = label_at(tokens, statement.first);
    size_t at = statement.first + (label > 0);
    at += token_is(tokens, at + 1, ":") ? 2 : 0;
    if (label > 0 && is_open_until(finder, label)) {
        while (is_open_until(finder, label))
            close_loop(finder, statement.end - 1);
    } else if (token_is(tokens, at, "do") && !token_is_any(tokens, at + 1, "= (")) {
        open_loop(finder, statement, label_at(tokens, at + 1));
    } else if (finder->open != NO_INDEX &&
               (token_is(tokens, at, "enddo") ||
                (token_is(tokens, at, "end") && token_is(tokens, at + 1, "do")))) {
        close_loop(finder, statement.end - 1);
    }
}

struct loop_statements loop_statements_find(const struct tokens *tokens)
{
    struct loop_finder finder = {.tokens = tokens, .open = NO_INDEX};
    for (size_t first = 0, at = 0; tokens->is_fortran && at < tokens->count; at++) {
        if (!token_is(tokens, at, ";"))
            continue;
        read_fortran_statement(&finder, (struct token_range){first, at + 1});
        first = at + 1;
    }
    if (!tokens->is_fortran)
        find_in_c(&finder);
    free(finder.marks.items);
    return finder.loops;
}

uint32_t loop_statement_at(const struct loop_statements *loops, uint32_t line)
{
    size_t begun;
    COUNT_LEADING(begun, loops->count, index, loops->items[index].line <= line);
    uint32_t loop = begun > 0 ? (uint32_t)begun - 1 : NO_INDEX;
    while (loop != NO_INDEX && loops->items[loop].end_line < line)
        loop = loops->items[loop].parent;
    return loop;
}
