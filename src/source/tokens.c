#include "source/tokens.h"

#include "system/text_file.h"

#include <fnmatch.h>
#include <string.h>
#include <strings.h>

enum { FIXED_FORM_MARGIN = 6 };

struct tokenizer {
    struct tokens tokens;
    bool is_fixed_form;
    uint32_t line;
    bool is_in_comment;
    bool is_in_directive;
    struct u32_array open_brackets;
};

static void pair_brackets(struct tokenizer *tokenizer, char bracket)
{
    static const char closing[] = ")]}";
    struct token *tokens = tokenizer->tokens.items;
    uint32_t index = (uint32_t)tokenizer->tokens.count - 1;
    struct u32_array *open = &tokenizer->open_brackets;
    const char *kind = strchr(closing, bracket);
    if (strchr("([{", bracket)) {
        ARRAY_PUSH(open, index);
    } else if (kind && open->count > 0 &&
               tokens[*ARRAY_LAST(open)].text[0] == "([{"[kind - closing]) {
        tokens[index].partner = open->items[--open->count];
        tokens[tokens[index].partner].partner = index;
    }
}

static void add_token(struct tokenizer *tokenizer, const char *start, size_t length)
{
    if (tokenizer->is_in_directive)
        return;
    const char *text = string_pool_take(&tokenizer->tokens.texts, text_copy_prefix(start, length));
    ARRAY_PUSH(&tokenizer->tokens, ((struct token){text, tokenizer->line, NO_INDEX}));
    pair_brackets(tokenizer, *text);
}

static size_t token_length(const char *at)
{
    size_t length = 0;
    while (is_word_character(at[length]) || (isdigit((unsigned char)*at) && at[length] == '\'' &&
                                             isdigit((unsigned char)at[length + 1])))
        length++;
    if (length > 0)
        return length;
    bool is_pair = (at[1] == '=' && strchr("=!<>+-*/%&|^", *at)) || text_starts_with(at, "->") ||
                   text_starts_with(at, "::") || text_starts_with(at, "&&") ||
                   text_starts_with(at, "=>");
    return is_pair ? 2 : 1;
}

static const char *after_literal(const char *at, bool has_escapes)
{
    char quote = *at++;
    while (*at && *at != quote)
        at += has_escapes && *at == '\\' && at[1] ? 2 : 1;
    return at + (*at == quote);
}

static void read_tokens(struct tokenizer *tokenizer, const char *at)
{
    bool is_fortran = tokenizer->tokens.is_fortran;
    while (*at) {
        if (tokenizer->is_in_comment) {
            tokenizer->is_in_comment = !text_starts_with(at, "*/");
            at += tokenizer->is_in_comment ? 1 : 2;
        } else if (text_starts_with(at, is_fortran ? "!" : "//")) {
            return;
        } else if (!is_fortran && text_starts_with(at, "/*")) {
            tokenizer->is_in_comment = true;
            at += 2;
        } else if (*at == '"' || *at == '\'') {
            add_token(tokenizer, "\"", 1);
            at = after_literal(at, !is_fortran);
        } else {
            size_t length = token_length(at);
            if (!isspace((unsigned char)*at))
                add_token(tokenizer, at, length);
            at += length;
        }
    }
}

static bool drop_last(struct tokens *tokens, const char *text)
{
    bool is_there = token_is(tokens, tokens->count - 1, text);
    tokens->count -= is_there;
    return is_there;
}

static void read_fortran_line(struct tokenizer *tokenizer, const char *line)
{
    struct tokens *tokens = &tokenizer->tokens;
    size_t indent = strspn(line, " ");
    if (tokenizer->is_fixed_form && *line && strchr("cC*", *line))
        return;
    if (tokenizer->is_fixed_form && indent == FIXED_FORM_MARGIN - 1 && line[indent]) {
        drop_last(tokens, ";");
        line += FIXED_FORM_MARGIN;
    }
    line += strspn(line, " \t");
    size_t known = tokens->count;
    read_tokens(tokenizer, line + (*line == '&'));
    if (tokens->count > known && !drop_last(tokens, "&"))
        add_token(tokenizer, ";", 1);
}

static bool has_extension(const char *name, const char *pattern)
{
    return fnmatch(pattern, name, FNM_EXTMATCH | FNM_CASEFOLD) == 0;
}

bool is_fortran_file(const char *name)
{
    return has_extension(name, "*.@(f|for|ftn|fpp|fypp|f[0-9][0-9])");
}

struct tokens tokens_from_lines(const char *name, const struct text_list *lines)
{
    struct tokenizer tokenizer = {
        .tokens.is_fortran = is_fortran_file(name),
        .is_fixed_form = has_extension(name, "*.@(f|for|ftn|fpp|f77)"),
    };
    for (size_t i = 0; i < lines->count; i++) {
        const char *line = lines->items[i];
        tokenizer.line++;
        /* A directive is read too, since a comment that begins in it can go on below. */
        tokenizer.is_in_directive |= !tokenizer.is_in_comment && line[strspn(line, " \t")] == '#';
        if (tokenizer.tokens.is_fortran && !tokenizer.is_in_directive)
            read_fortran_line(&tokenizer, line);
        else
            read_tokens(&tokenizer, line);
        tokenizer.is_in_directive &= tokenizer.is_in_comment || text_ends_with(line, "\\");
    }
    free(tokenizer.open_brackets.items);
    return tokenizer.tokens;
}

struct tokens tokens_read(const char *path)
{
    struct text_list lines = {0};
    text_file_read_lines(path, &lines, &(struct error){0});
    struct tokens tokens = tokens_from_lines(path, &lines);
    text_list_free(&lines);
    return tokens;
}

void tokens_free(struct tokens *tokens)
{
    free(tokens->items);
    string_pool_free(&tokens->texts);
}

bool token_is(const struct tokens *tokens, size_t index, const char *text)
{
    return index < tokens->count &&
           (tokens->is_fortran ? strcasecmp : strcmp)(tokens->items[index].text, text) == 0;
}

bool token_is_any(const struct tokens *tokens, size_t index, const char *spaced_texts)
{
    if (index >= tokens->count)
        return false;
    const char *text = tokens->items[index].text;
    for (const char *at = spaced_texts; *at; at += *at == ' ') {
        size_t length = strcspn(at, " ");
        if ((tokens->is_fortran ? strncasecmp : strncmp)(text, at, length) == 0 && !text[length])
            return true;
        at += length;
    }
    return false;
}

bool token_is_name(const struct tokens *tokens, size_t index)
{
    return index < tokens->count && is_word_character(*tokens->items[index].text) &&
           !isdigit((unsigned char)*tokens->items[index].text);
}

size_t tokens_find(const struct tokens *tokens, struct token_range range, const char *spaced_texts)
{
    size_t at = range.first;
    while (at < range.end && !token_is_any(tokens, at, spaced_texts))
        at = token_skip(tokens, at);
    return min_u64(at, range.end);
}

size_t tokens_from_line(const struct tokens *tokens, uint32_t line)
{
    size_t earlier;
    COUNT_LEADING(earlier, tokens->count, index, tokens->items[index].line < line);
    return earlier;
}

uint32_t tokens_line_before(const struct tokens *tokens, uint32_t line)
{
    size_t earlier = tokens_from_line(tokens, line);
    return earlier > 0 ? tokens->items[earlier - 1].line : 0;
}
