#include "ingest/rank_pattern.h"

#include <regex.h>
#include <string.h>

/* "%d" is short for a group of digits. */
static bool compile_rank_pattern(const char *pattern, regex_t *compiled, struct error *error)
{
    const char *shorthand = strstr(pattern, "%d");
    char *expanded = shorthand ? text_format("%.*s([0-9]+)%s", (int)(shorthand - pattern), pattern,
                                             shorthand + 2)
                               : text_copy(pattern);
    bool compiles = regcomp(compiled, expanded, REG_EXTENDED) == 0;
    free(expanded);
    if (compiles && compiled->re_nsub == 1)
        return true;
    if (compiles)
        regfree(compiled);
    return FAIL_USAGE(error,
                      "--rank-from %s: give a regular expression with %%d or one group where the "
                      "rank is, such as rank%%d/",
                      pattern);
}

static bool find_rank(const regex_t *pattern, const char *path, uint64_t *rank, struct error *error)
{
    regmatch_t matches[2];
    bool found = regexec(pattern, path, 2, matches, 0) == 0 && matches[1].rm_so >= 0;
    if (found) {
        char *digits = text_copy_prefix(path + matches[1].rm_so,
                                        (size_t)(matches[1].rm_eo - matches[1].rm_so));
        found = text_to_u64(digits, rank);
        free(digits);
    }
    return found || FAIL(error, "%s: --rank-from finds no rank in this path; correct it", path);
}

bool rank_pattern_apply(const char *pattern, const struct trace_files *files, uint64_t *ranks,
                        struct error *error)
{
    regex_t compiled;
    if (!compile_rank_pattern(pattern, &compiled, error))
        return false;
    for (size_t i = 0; i < files->count && !error_is_set(error); i++) {
        const struct trace_file *file = &files->items[i];
        char *path =
            text_format("%s%s", file->path, file->importer && file->importer->find_sets ? "/" : "");
        if (!(file->importer && file->importer->has_no_rank) && file->probe.pieces > 0 &&
            file->probe.importer != PROBED_DAMAGED)
            find_rank(&compiled, path, &ranks[i], error);
        free(path);
    }
    regfree(&compiled);
    return !error_is_set(error);
}
