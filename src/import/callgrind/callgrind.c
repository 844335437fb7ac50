/* Cachegrind's and callgrind's output files: self cost by file, function and line. */
#include "import/formats.h"
#include "import/line_reader.h"
#include "import/unit_builder.h"

#include <inttypes.h>
#include <string.h>

#define THREAD_SUFFIX "-%02" PRIu64

enum name_space { OF_OBJECTS, OF_FILES, OF_FUNCTIONS };
enum { MOST_POSITIONS = 3, HEADER_LINES = 64 };

struct reader {
    struct line_reader lines;
    struct trace_builder *builder;
    struct import_task *task;
    const char *tracer;
    uint64_t pid;
    uint64_t thread; /* 0 unless threads are kept apart */
    uint64_t part;
    bool is_early_dump;

    struct text_list events;
    bool has_unit;
    size_t positions;
    size_t line_position; /* NO_INDEX if lines are not among the positions */
    uint64_t latest[MOST_POSITIONS];
    struct pair_map names; /* (name space, id) to offset + 1 */
    struct place_row place;
    bool awaits_call_cost; /* the next line is a call's inclusive cost, or a jump's origin */

    /* Of the first event, in the current part. */
    uint64_t sum;
    uint64_t cost_lines;
    uint64_t summary; /* from the header */

    bool has_costs;
    bool has_total;   /* after the latest part */
    bool awaits_cost; /* a name or a call is the latest line */
    bool has_command;
    bool has_callgrind_header;
    bool writes_totals; /* the file's creator always does */
};

/* With --separate-threads, the file that the user named stays empty, beside one for each thread. */
static bool find_thread_files(struct text_list *paths, const struct stat *status, bool is_in_folder,
                              struct error *error)
{
    (void)is_in_folder, (void)error;
    struct text_list files = {0};
    for (bool exists = S_ISREG(status->st_mode) && status->st_size == 0; exists;) {
        char *file = text_format("%s" THREAD_SUFFIX, paths->items[0], (uint64_t)files.count + 1);
        struct trace_probe probe;
        exists = path_is_file(file) && import_probe(&ONLY_IMPORTER(&callgrind_importer), file,
                                                    &probe, &(struct error){0});
        if (exists)
            text_list_add(&files, file);
        free(file);
    }
    if (files.count > 0) {
        text_list_free(paths);
        *paths = files;
    }
    return true;
}

/* The files of one process are named OUTPUT[.PART][-THREAD]. Returns OUTPUT. */
static char *process_path(const struct reader *reader)
{
    char *suffix = text_copy("");
    if (reader->is_early_dump)
        text_append(&suffix, ".%" PRIu64, reader->part);
    if (reader->thread > 0)
        text_append(&suffix, THREAD_SUFFIX, reader->thread);

    char *path = import_source_path(reader->lines.stream->path);
    size_t length = strlen(path);
    for (const char *at = path_base_name(path); *suffix && (at = strstr(at, suffix)); at++) {
        const char *rest = at + strlen(suffix);
        if (!*rest || (*rest == '.' && isalpha((unsigned char)rest[1])))
            length = (size_t)(at - path);
    }
    path[length] = '\0';
    free(suffix);
    return path;
}

static void begin_part(struct reader *reader)
{
    const struct import_task *task = reader->task;
    char *path = process_path(reader);
    builder_begin_source(reader->builder, &(struct trace_source){path, reader->tracer, task->host,
                                                                 import_rank(task, path)});
    builder_flag_source(reader->builder, PROCESS_UNTRACED);
    builder_begin_segment(reader->builder,
                          (struct segment_start){reader->pid, reader->thread, task->file_number,
                                                 reader->part, .ordered_by_time = false});
    builder_begin_costs(reader->builder, reader->tracer, &reader->events, NULL);
    reader->has_unit = reader->has_costs = true;
    free(path);
}

static bool recognises(const struct byte_stream *stream, struct trace_probe *probe)
{
    (void)probe;
    struct line_peeker lines = line_peeker_open(stream);
    bool has_events = false;
    bool has_function = false;
    for (const char *line; lines.count < HEADER_LINES && (line = line_peeker_next(&lines));) {
        has_events |= text_starts_with(line, "events:");
        has_function |= text_starts_with(line, "fn=") || text_starts_with(line, "cmd:");
    }
    line_peeker_close(&lines);
    return has_events && has_function;
}

static bool read_number(const char **at, uint64_t *value)
{
    char *end;
    bool is_hex = text_starts_with(*at, "0x");
    if (!isdigit((unsigned char)**at))
        return false;
    *value = strtoull(*at, &end, is_hex ? 16 : 10);
    *at = end + strspn(end, " \t");
    return *value != NO_VALUE && (*at > end || !*end);
}

/* "(7) name" defines a short name, and "(7)" uses it. */
static bool read_name(struct reader *reader, enum name_space space, const char *text,
                      uint64_t *name)
{
    char *end = NULL;
    uint64_t id =
        text[0] == '(' && isdigit((unsigned char)text[1]) ? strtoull(text + 1, &end, 10) : 0;
    bool is_numbered = end && *end == ')';
    if (is_numbered)
        text = end + 1 + strspn(end + 1, " ");
    if (is_numbered && !*text) {
        *name = pair_map_get(&reader->names, space, id) - 1;
        return *name != NO_VALUE ||
               line_reader_fail(&reader->lines,
                                "name (%" PRIu64
                                ") was never defined; the file is damaged, so record it again",
                                id);
    }
    *name = builder_name(reader->builder, text_equal(text, "???") ? "" : text);
    if (is_numbered)
        *pair_map_slot(&reader->names, space, id) = *name + 1;
    return true;
}

static bool read_specification(struct reader *reader, const char *key, const char *value)
{
    struct place_row *place = &reader->place;
    uint64_t unused;
    reader->awaits_cost = true;
    if (text_equal(key, "ob"))
        return read_name(reader, OF_OBJECTS, value, &place->module);
    if (text_equal(key, "fi") || text_equal(key, "fe"))
        return read_name(reader, OF_FILES, value, &place->file);
    if (text_equal(key, "fl") || text_equal(key, "fn")) {
        bool ok = key[1] == 'l' ? read_name(reader, OF_FILES, value, &place->file)
                                : read_name(reader, OF_FUNCTIONS, value, &place->function);
        place->function_file = place->file;
        return ok;
    }

    /* The others describe a callee, but may define names. */
    if (text_equal(key, "cob"))
        return read_name(reader, OF_OBJECTS, value, &unused);
    if (text_equal(key, "cfi") || text_equal(key, "cfl") || text_equal(key, "jfi"))
        return read_name(reader, OF_FILES, value, &unused);
    if (text_equal(key, "cfn") || text_equal(key, "jfn") || text_equal(key, "frfn"))
        return read_name(reader, OF_FUNCTIONS, value, &unused);
    reader->awaits_call_cost = text_equal(key, "calls");
    return true;
}

static bool read_position(const char **at, uint64_t *position)
{
    char sign = **at;
    uint64_t amount = 0;
    *at += sign == '*' || sign == '+' || sign == '-';
    if (sign == '*') {
        *at += strspn(*at, " \t");
        return true;
    }
    if (!read_number(at, &amount))
        return false;
    *position = sign == '+' || sign == '-' ? *position + (sign == '+' ? amount : -amount) : amount;
    return true;
}

static bool read_costs(struct reader *reader, const char *line)
{
    const char *at = line;
    bool ok = reader->events.count > 0;
    for (size_t i = 0; ok && i < reader->positions; i++)
        ok = read_position(&at, &reader->latest[i]);
    bool is_own = ok && *at && !reader->awaits_call_cost;
    reader->awaits_call_cost = reader->awaits_cost = false;

    struct cost_row cost = {.mapping = MAPPING_PLACE};
    if (is_own) {
        if (!reader->has_unit)
            begin_part(reader);
        reader->cost_lines++;
        reader->has_total = false;
        reader->place.line =
            reader->line_position == NO_INDEX ? 0 : (uint32_t)reader->latest[reader->line_position];
        cost.address = builder_place(reader->builder, reader->place);
    }
    for (; is_own && ok && *at; cost.metric++) {
        /* Cachegrind's own tools write a dot for a zero. */
        cost.value = 0;
        if (*at == '.')
            at += 1 + strspn(at + 1, " \t");
        else
            ok = cost.metric < reader->events.count && read_number(&at, &cost.value);
        reader->sum += cost.metric == 0 ? cost.value : 0;
        if (ok && cost.value > 0)
            builder_add_rows(reader->builder, &cost, 1);
    }
    return ok || line_reader_fail(&reader->lines,
                                  "\"%.40s\" is not a position and at most %zu counts that are not "
                                  "negative; record the profile again",
                                  line, reader->events.count);
}

static void end_part(struct reader *reader)
{
    if (reader->has_unit)
        builder_end_unit(reader->builder);
    reader->has_unit = false;
    reader->sum = reader->cost_lines = 0;
}

static bool check_total(struct reader *reader, const char *value)
{
    uint64_t total = 0;
    read_number(&value, &total);
    if (total != reader->sum)
        return line_reader_fail(&reader->lines,
                                "the total is %" PRIu64 ", but the lines add up to %" PRIu64
                                "; the file is damaged, so record it again",
                                total, reader->sum);
    /* A thread can be idle between two dumps. */
    if (!reader->has_unit && (reader->thread > 0 || reader->part > 1))
        begin_part(reader);
    reader->has_total = reader->writes_totals = true;
    end_part(reader);
    return true;
}

static bool read_header(struct reader *reader, const char *key, const char *value)
{
    struct text_list words = text_split(value, " \t");
    bool ok = true;
    if (text_equal(key, "events")) {
        end_part(reader);
        struct text_list earlier = reader->events;
        reader->events = words;
        words = earlier;
        ok =
            import_check_metrics(&reader->events, reader->lines.stream->where, reader->lines.error);
    } else if (text_equal(key, "positions")) {
        size_t line = text_list_find(&words, "line");
        reader->positions = min_u64(words.count, MOST_POSITIONS);
        reader->line_position = line < reader->positions ? line : NO_INDEX;
        reader->tracer = "callgrind";
        reader->has_callgrind_header = true;
    } else if (text_equal(key, "version") || text_equal(key, "creator")) {
        reader->has_callgrind_header = true;
        reader->writes_totals |= text_starts_with(value, "callgrind-");
    } else if (text_equal(key, "cmd")) {
        reader->has_command = true;
    } else if (text_equal(key, "pid")) {
        text_to_u64(value, &reader->pid);
    } else if (text_equal(key, "part") || text_equal(key, "thread")) {
        end_part(reader);
        reader->has_total = false;
        text_to_u64(value, text_equal(key, "part") ? &reader->part : &reader->thread);
    } else if (text_equal(key, "desc") && text_starts_with(value, "Trigger:")) {
        reader->is_early_dump = !strstr(value, "Program termination");
    } else if (text_equal(key, "summary") || text_equal(key, "totals")) {
        /* In the header, it can count more than the lines do. */
        bool ends_idle_part =
            text_equal(key, "totals") && reader->writes_totals && !reader->has_total;
        if (reader->has_unit || ends_idle_part)
            ok = check_total(reader, value);
        else
            read_number(&value, &reader->summary);
    }
    text_list_free(&words);
    return ok;
}

static bool read_line(struct reader *reader, char *line)
{
    if (reader->lines.is_cut && reader->lines.length >= STREAM_WINDOW)
        return line_reader_fail(&reader->lines,
                                "longer than the limit of %s; record with --demangle=no",
                                format_size(STREAM_WINDOW).text);
    if (isdigit((unsigned char)*line) || (*line && strchr("+-*", *line)))
        return read_costs(reader, line);

    size_t length = strspn(line, "abcdefghijklmnopqrstuvwxyz");
    char separator = line[length];
    if (separator != '=' && separator != ':')
        return true;
    line[length] = '\0';
    char *value = text_trim(line + length + 1);
    return separator == '=' ? read_specification(reader, line, value)
                            : read_header(reader, line, value);
}

/* The callgrind format makes totals optional, but Valgrind's own tools always write them. */
static void check_ending(const struct reader *reader)
{
    const struct line_reader *lines = &reader->lines;
    bool is_cachegrind = reader->has_command && !reader->has_callgrind_header;
    if (!reader->has_costs)
        line_reader_fail(lines, "no costs; record the profile again");
    else if (reader->has_total)
        return;
    else if (reader->writes_totals || is_cachegrind)
        line_reader_fail(lines, "cut short before the totals; record the profile again");
    else if (lines->is_cut || reader->awaits_cost)
        line_reader_fail(lines, "cut short: without totals, a profile must end with a line of "
                                "costs and its line end; write it again");
    /* A converter may round each line down. */
    else if (reader->summary > saturating_add(reader->sum, reader->cost_lines))
        line_reader_fail(lines,
                         "cut short: the summary is %" PRIu64 ", but the lines add up to %" PRIu64
                         "; write the profile again, or if it is whole, delete the summary",
                         reader->summary, reader->sum);
}

static bool read_profile(struct byte_stream *stream, struct import_task *task, struct error *error)
{
    uint64_t unknown = builder_name(task->builder, "");
    struct reader reader = {
        .lines = line_reader_open(stream, task, error),
        .builder = task->builder,
        .task = task,
        .tracer = "cachegrind",
        .positions = 1,
        .place = {unknown, unknown, unknown, unknown, 0},
    };
    for (char *line; (line = line_reader_next(&reader.lines));)
        read_line(&reader, text_trim(line));
    if (line_reader_is_complete(&reader.lines))
        check_ending(&reader);
    end_part(&reader);
    text_list_free(&reader.events);
    pair_map_free(&reader.names);
    return !error_is_set(error);
}

const struct importer callgrind_importer = {
    .name = "cachegrind or callgrind profile",
    .kind = "profile",
    .own_names = "@(cache|call)grind.out*",
    .recognises = recognises,
    .read = read_profile,
    .expand = find_thread_files,
};
