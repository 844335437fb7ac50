/* coverage.info: an lcov tracefile, for genhtml and coverage services. */
#include "features/gcov/hooks.h"
#include "features/gcov/tables.h"

#include <inttypes.h>

/* A table's rows, which come file by file and line by line. */
struct listed_rows {
    struct table table;
    size_t next;
};

static const uint64_t *peek(const struct listed_rows *listing, uint64_t file)
{
    const uint64_t *row =
        listing->next < listing->table.rows ? table_row(&listing->table, listing->next) : NULL;
    return row && row[COVERED_FILE] == file ? row : NULL;
}

/* lcov has no escapes, and a comma ends a function's name. */
static void write_symbol(const struct result *result, const uint64_t *function, FILE *stream)
{
    char *symbol = text_copy(profile_text(result->profile, function[COVERED_SYMBOL]));
    for (char *at = symbol; *at; at++)
        if (*at == ',')
            *at = '_';
    write_plain_text(stream, symbol);
    putc('\n', stream);
    free(symbol);
}

static void write_functions(const struct result *result, struct listed_rows *functions,
                            uint64_t file, FILE *stream)
{
    size_t first = functions->next;
    size_t hit = 0;
    for (const uint64_t *row; (row = peek(functions, file)); functions->next++) {
        fprintf(stream, "FN:%" PRIu64 ",", row[COVERED_LINE]);
        write_symbol(result, row, stream);
    }
    for (size_t i = first; i < functions->next; i++) {
        const uint64_t *row = table_row(&functions->table, i);
        fprintf(stream, "FNDA:%" PRIu64 ",", row[COVERED_COUNT]);
        write_symbol(result, row, stream);
        hit += row[COVERED_COUNT] > 0;
    }
    fprintf(stream, "FNF:%zu\nFNH:%zu\n", functions->next - first, hit);
}

static void write_branches(struct listed_rows *branches, uint64_t file, FILE *stream)
{
    size_t first = branches->next;
    size_t hit = 0;
    size_t number = 0;
    uint64_t line = 0;
    for (const uint64_t *row; (row = peek(branches, file)); branches->next++) {
        number = row[COVERED_LINE] == line ? number + 1 : 0;
        line = row[COVERED_LINE];
        fprintf(stream, "BRDA:%" PRIu64 ",0,%zu,", line, number);
        if (row[BRANCH_REACHED] > 0)
            fprintf(stream, "%" PRIu64 "\n", row[COVERED_COUNT]);
        else
            fputs("-\n", stream);
        hit += row[COVERED_COUNT] > 0;
    }
    fprintf(stream, "BRF:%zu\nBRH:%zu\n", branches->next - first, hit);
}

static void write_lines(struct listed_rows *lines, uint64_t file, FILE *stream)
{
    size_t found = 0;
    size_t hit = 0;
    for (const uint64_t *row; (row = peek(lines, file)); found++) {
        uint64_t line = row[COVERED_LINE];
        uint64_t count = 0;
        for (; (row = peek(lines, file)) && row[COVERED_LINE] == line; lines->next++)
            count += row[COVERED_COUNT];
        fprintf(stream, "DA:%" PRIu64 ",%" PRIu64 "\n", line, count);
        hit += count > 0;
    }
    fprintf(stream, "LF:%zu\nLH:%zu\n", found, hit);
}

static void write_source_path(const struct result *result, uint64_t file, FILE *stream)
{
    char *name = path_rules_rewrite(result->rules, profile_text(result->profile, file));
    const struct source_file *source = result_source(result, name);
    fputs("TN:\nSF:", stream);
    write_plain_text(stream, source ? source->path : name);
    putc('\n', stream);
    free(name);
}

bool write_lcov(const struct report *report, struct error *error)
{
    const struct result *result = report->result;
    struct output output;
    if (!output_open(&output, report->folder, "coverage.info", error))
        return false;
    struct listed_rows lines = {profile_load(result->profile, "coverage", NO_VALUE), 0};
    struct listed_rows functions = {profile_load(result->profile, "functions", NO_VALUE), 0};
    struct listed_rows branches = {profile_load(result->profile, "branches", NO_VALUE), 0};

    while (lines.next < lines.table.rows) {
        uint64_t file = table_row(&lines.table, lines.next)[COVERED_FILE];
        /* A function can start in a file that has none of its lines. */
        while (functions.next < functions.table.rows &&
               table_row(&functions.table, functions.next)[COVERED_FILE] < file)
            functions.next++;
        write_source_path(result, file, output.stream);
        write_functions(result, &functions, file, output.stream);
        write_branches(&branches, file, output.stream);
        write_lines(&lines, file, output.stream);
        fputs("end_of_record\n", output.stream);
    }
    table_free(&lines.table);
    table_free(&functions.table);
    table_free(&branches.table);
    return output_close(&output, error);
}
