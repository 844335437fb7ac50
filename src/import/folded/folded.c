/* Folded stacks, as flame graphs take them: "main;solve;dot 12" on each line. */
#include "import/amount_sum.h"
#include "import/formats.h"
#include "import/line_reader.h"
#include "import/unit_builder.h"
#include "tables/table.h"

#include <fnmatch.h>
#include <string.h>

#define OWN_NAMES "*.@(folded|collapsed)?(.*)"
#define LINE_FORM "write each line as main;solve;dot 12"

static const char METRIC[] = "samples";

enum { ROW_FRAME, ROW_AMOUNT, ROW_WIDTH = ROW_AMOUNT + AMOUNT_CELLS };

struct stack_line {
    char *frames;
    const char *number;
};

struct reader {
    struct line_reader lines;
    struct trace_builder *builder;
    struct amount_sum sum;
    struct row_sums stacks;
    bool has_single_counts; /* a differential profile has two on every line */
    uint64_t first_line;
    uint64_t possible_title; /* the frame of a first line that reads like "Run of May 7" */
};

static bool is_number(const char *text)
{
    size_t whole = strspn(text, "0123456789");
    size_t decimals = text[whole] == '.' ? 1 + strspn(text + whole + 1, "0123456789") : 0;
    return whole > 0 && decimals != 1 && !text[whole + decimals];
}

/* Names can hold blanks, so the number is the last word. NULL if no name and number end the text.
 */
static char *last_number(char *text)
{
    char *number = text + strlen(text);
    while (number > text && !isblank((unsigned char)number[-1]))
        number--;
    return number > text && is_number(number) ? number : NULL;
}

static bool split_line(char *text, struct stack_line *line)
{
    char *number = last_number(text);
    if (!number)
        return false;
    number[-1] = '\0';
    *line = (struct stack_line){text_trim(text), number};
    return true;
}

/* Any text could be a single frame, so only a file's name or a semicolon is evidence. */
static bool recognises(const struct byte_stream *stream, struct trace_probe *probe)
{
    enum { ENOUGH_LINES = 50 };
    (void)probe;
    bool is_named =
        fnmatch(OWN_NAMES, path_base_name(stream->path), FNM_EXTMATCH | FNM_CASEFOLD) == 0;
    struct line_peeker lines = line_peeker_open(stream);
    size_t stacks = 0;
    bool has_calls = false;
    bool has_others = false;
    for (char *text; lines.count < ENOUGH_LINES && (text = line_peeker_next(&lines));) {
        struct stack_line line;
        text = text_trim(text);
        if (!*text || *text == '#')
            continue;
        if (split_line(text, &line)) {
            stacks++;
            has_calls |= strchr(line.frames, ';') && !strstr(line.frames, "; ");
        } else {
            /* The first may be a title, and the window may end inside the last. */
            has_others |= lines.count > 1 && lines.rest.size > 0;
        }
    }
    line_peeker_close(&lines);
    return stacks > 0 && (is_named || (has_calls && !has_others));
}

static bool cut_suffix(char *name, const char *suffix)
{
    bool has_it = text_ends_with(name, suffix);
    if (has_it)
        name[strlen(name) - strlen(suffix)] = '\0';
    return has_it;
}

static uint64_t add_frames(struct reader *reader, char *frames)
{
    struct trace_builder *builder = reader->builder;
    uint64_t frame = NO_VALUE;
    for (char *name; (name = strsep(&frames, ";"));) {
        name = text_trim(name);
        bool is_inlined = cut_suffix(name, "_[i]");
        const char *module = cut_suffix(name, "_[k]") ? "[kernel]" : "";
        if (*name || (frame == NO_VALUE && !frames))
            frame = builder_frame(
                builder,
                (struct frame_row){frame, is_inlined ? FRAME_INLINED : FRAME_CALLED, MAPPING_PLACE,
                                   builder_function(builder, module, name)});
        if (frame == reader->possible_title)
            reader->possible_title = NO_VALUE;
    }
    return frame;
}

static bool read_line(struct reader *reader, char *text)
{
    if (reader->lines.length >= STREAM_WINDOW)
        return line_reader_fail(&reader->lines, "longer than the limit of %s; check the line ends",
                                format_size(STREAM_WINDOW).text);
    text = text_trim(text);
    struct stack_line line;
    if (!*text || *text == '#')
        return true;
    if (!split_line(text, &line))
        return (reader->stacks.table.rows == 0 && !strchr(text, ';')) ||
               line_reader_fail(&reader->lines, "cut short, or without a count; " LINE_FORM);
    reader->has_single_counts |= !last_number(line.frames);
    bool is_prose = strchr(line.frames, ' ') && !strpbrk(line.frames, ";(<");
    uint64_t row[ROW_WIDTH] = {add_frames(reader, line.frames)};
    if (reader->stacks.table.rows == 0 && is_prose) {
        reader->first_line = reader->lines.number;
        reader->possible_title = row[ROW_FRAME];
    }
    if (!amount_sum_add_real(&reader->sum, strtold(line.number, NULL), row + ROW_AMOUNT))
        return line_reader_fail(&reader->lines, "the sum reaches 2^63; use a larger unit");
    row_sums_add(&reader->stacks, row);
    return true;
}

static void store_stacks(struct reader *reader, const struct import_task *task, const char *file)
{
    char *path = import_source_path(file);
    builder_begin_untraced(
        reader->builder,
        &(struct trace_source){path, "folded", task->host, import_rank(task, path)}, 0);
    builder_flag_source(reader->builder, PROCESS_HAS_PATHS);
    struct text_list names = {0};
    text_list_add(&names, METRIC);
    struct cost_scale scale = amount_sum_scale(&reader->sum);
    builder_begin_costs(reader->builder, "folded", &names, &scale);
    table_sum_by_key(&reader->stacks.table, ROW_AMOUNT);
    FOR_ROWS (const uint64_t, row, &reader->stacks.table)
        builder_add_rows(reader->builder,
                         &(struct cost_row){MAPPING_FRAME, row[ROW_FRAME], 0,
                                            amount_in_scale(row + ROW_AMOUNT, scale)},
                         1);
    builder_end_unit(reader->builder);
    text_list_free(&names);
    free(path);
}

static bool read_stacks(struct byte_stream *stream, struct import_task *task, struct error *error)
{
    struct reader reader = {
        .lines = line_reader_open(stream, task, error),
        .builder = task->builder,
        .possible_title = NO_VALUE,
        .stacks = {.table = table_of_width(ROW_WIDTH), .keys = ROW_AMOUNT},
    };
    for (char *text; (text = line_reader_next(&reader.lines)) && read_line(&reader, text);)
        continue;
    if (line_reader_is_complete(&reader.lines) && reader.stacks.table.rows > 0 &&
        !reader.has_single_counts)
        error_set(error, EXIT_FAILED,
                  "%s: every line ends in two counts, as in a differential profile; analyze each "
                  "side's own file, and use hpcmem diff",
                  stream->where);
    if (line_reader_is_complete(&reader.lines) && reader.possible_title != NO_VALUE)
        error_set(error, EXIT_FAILED,
                  "%s: line %ju: it can be a title or a stack; start a title with #, or move a "
                  "stack down",
                  stream->where, (uintmax_t)reader.first_line);
    if (line_reader_is_complete(&reader.lines) &&
        amount_sum_check(&reader.sum, stream->where, METRIC, error))
        store_stacks(&reader, task, stream->path);
    table_free(&reader.stacks.table);
    return !error_is_set(error);
}

const struct importer folded_importer = {
    .name = "folded stacks",
    .kind = "profile",
    .own_names = OWN_NAMES,
    .likely_names = OWN_NAMES,
    .unknown_cause = "none of its first lines is a stack with a count; " LINE_FORM,
    .recognises = recognises,
    .read = read_stacks,
};
