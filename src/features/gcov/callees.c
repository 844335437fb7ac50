#include "features/gcov/callees.h"

#include "driver/labels.h"
#include "features/gcov/tables.h"
#include "system/text_file.h"

#include <string.h>

/* Fortran ignores case, and its symbols end with an underscore. */
static uint64_t hash_word(const char *word, size_t length)
{
    uint64_t hash = 0;
    while (length > 1 && word[length - 1] == '_')
        length--;
    for (size_t i = 0; i < length; i++)
        hash = hash_pair(hash, (uint64_t)tolower((unsigned char)word[i]));
    return hash;
}

static uint64_t hash_bare_name(const char *name)
{
    char *bare = bare_function_name(name);
    uint64_t hash = bare ? hash_word(bare, strlen(bare)) : 0;
    free(bare);
    return hash;
}

struct callee_finder callee_finder_create(const struct result *result)
{
    struct callee_finder finder = {result, profile_load(result->profile, "functions", NO_VALUE),
                                   .loaded_file = NO_VALUE};
    for (size_t i = 0; i < finder.functions.rows; i++) {
        const uint64_t *function = table_row(&finder.functions, i);
        uint64_t name = hash_bare_name(profile_text(result->profile, function[COVERED_FUNCTION]));
        uint64_t repeat = ++*pair_map_slot(&finder.by_name, name, 0);
        *pair_map_slot(&finder.by_name, name, repeat) = i + 1;
        /* Static functions of different files can share a symbol. */
        uint64_t *slot = pair_map_slot(&finder.by_symbol, function[COVERED_SYMBOL], 0);
        *slot = *slot ? NO_INDEX + UINT64_C(1) : i + 1;
    }
    return finder;
}

void callee_finder_free(struct callee_finder *finder)
{
    table_free(&finder->functions);
    pair_map_free(&finder->by_name);
    pair_map_free(&finder->by_symbol);
    text_list_free(&finder->lines);
}

uint32_t callee_with_symbol(const struct callee_finder *finder, uint64_t symbol)
{
    return (uint32_t)(pair_map_get(&finder->by_symbol, symbol, 0) - 1);
}

static const char *line_text(struct callee_finder *finder, const uint64_t *call)
{
    const struct result *result = finder->result;
    if (call[COVERED_FILE] != finder->loaded_file) {
        char *name =
            path_rules_rewrite(result->rules, profile_text(result->profile, call[COVERED_FILE]));
        const struct source_file *source = result_source(result, name);
        finder->loaded_file = call[COVERED_FILE];
        text_list_free(&finder->lines);
        if (source)
            text_file_read_lines(source->path, &finder->lines, &(struct error){0});
        free(name);
    }
    return call[COVERED_LINE] - 1 < finder->lines.count
               ? finder->lines.items[call[COVERED_LINE] - 1]
               : "";
}

/* The only function of that name that ran often enough, or else the only such one in the file. */
static uint32_t find_named(const struct callee_finder *finder, uint64_t name, const uint64_t *call,
                           bool precedes_body)
{
    uint32_t found[2] = {NO_INDEX, NO_INDEX}; /* anywhere, and in the file */
    size_t counts[2] = {0};
    for (uint64_t i = 1; i <= pair_map_get(&finder->by_name, name, 0); i++) {
        uint32_t row = (uint32_t)pair_map_get(&finder->by_name, name, i) - 1;
        const uint64_t *function = table_row(&finder->functions, row);
        bool is_in_file = function[COVERED_FILE] == call[COVERED_FILE];
        bool is_defined_here =
            precedes_body && is_in_file && function[COVERED_LINE] == call[COVERED_LINE];
        if (function[COVERED_COUNT] < call[COVERED_COUNT] || is_defined_here)
            continue;
        for (size_t near = 0; near <= is_in_file; near++) {
            found[near] = row;
            counts[near]++;
        }
    }
    if (counts[0] == 1)
        return found[0];
    return counts[1] == 1 ? found[1] : NO_INDEX;
}

/* Behind a string or a comment that starts here; `at` itself for anything else. */
static const char *skip_text(const char *at)
{
    if (text_starts_with(at, "//"))
        return at + strlen(at);
    const char *closing = *at == '"' ? "\"" : "*/";
    if (*at != '"' && !text_starts_with(at, "/*"))
        return at;
    const char *end = strstr(at + strlen(closing), closing);
    return end ? end + strlen(closing) : at + strlen(at);
}

struct u32_array callees_on_line(struct callee_finder *finder, const uint64_t *call)
{
    struct u32_array callees = {0};
    uint64_t previous = 0;
    const char *text = line_text(finder, call);
    const char *body = strchrnul(text, '{');
    for (const char *at = text; *at;) {
        const char *word = at;
        while (is_word_character(*at))
            at++;
        if (at == word) {
            at = skip_text(at);
            at += at == word;
            continue;
        }
        uint64_t name = hash_word(word, (size_t)(at - word));
        char next = at[strspn(at, " \t")];
        bool is_called =
            next == '(' || (*at == '<' && strstr(at, ">(")) || previous == hash_word("call", 4);
        uint32_t callee = is_called ? find_named(finder, name, call, at < body) : NO_INDEX;
        if (callee != NO_INDEX)
            ARRAY_PUSH(&callees, callee);
        previous = name;
    }
    return callees;
}
