/* gcda/: the merged profile for -fprofile-use, laid out as each set is. */
#include "features/gcov/hooks.h"
#include "features/gcov/tables.h"

static bool write_file(const struct report *report, const char *name, uint64_t size,
                       struct row_cursor *words, struct error *error)
{
    struct output output;
    if (!output_open(&output, report->folder, name, error))
        return false;
    for (uint64_t done = 0; done < size && !error_is_set(error); done += sizeof(uint64_t)) {
        const uint64_t *word = row_cursor_next(words);
        if (word)
            fwrite(word, min_u64(sizeof *word, size - done), 1, output.stream);
        else
            row_cursor_reject(words);
    }
    return output_close(&output, error);
}

bool write_gcda(const struct report *report, struct error *error)
{
    const struct profile *profile = report->result->profile;
    struct table files = profile_load(profile, "gcda_files", NO_VALUE);
    struct row_cursor words = row_cursor_open(profile, profile_find(profile, "gcda_words"));
    struct string_pool names = {0};
    for (size_t i = 0; i < files.rows && !error_is_set(error); i++) {
        char *given =
            text_format("gcda/%s", profile_text(profile, table_row(&files, i)[GCDA_NAME]));
        char *name = path_normalize(given);
        if (!words.table || !text_starts_with(name, "gcda/"))
            error_set(error, EXIT_FAILED,
                      "%s: the merged .gcda files are damaged; merge the sets again",
                      profile->path);
        else if (string_pool_number(&names, name) != i)
            error_set(error, EXIT_FAILED,
                      "%s: two different object files have this name; merge one build at a time",
                      name);
        else
            write_file(report, name, table_row(&files, i)[GCDA_SIZE], &words, error);
        free(name);
        free(given);
    }
    string_pool_free(&names);
    row_cursor_close(&words);
    table_free(&files);
    return !error_is_set(error);
}
