#include "features/jvm/import.h"

#include "features/jvm/log/authors.h"
#include "features/jvm/log_jvms.h"
#include "import/line_reader.h"
#include "system/interruption.h"

#include <inttypes.h>

#define LOG_OPTION "-Xlog:gc*:file=gc-%%p.log:time,uptimenanos,level,tags"

static bool is_of_jdk_8(const char *line)
{
    const char *bracket = strchr(line, '[');
    return (text_starts_with(line, "CommandLine flags:") && strstr(line, "-XX:+PrintGC")) ||
           (bracket &&
            (text_starts_with(bracket, "[GC ") || text_starts_with(bracket, "[Full GC ")) &&
            (strstr(bracket, "secs]") || strstr(bracket, "[GC pause (")));
}

/* Enough to put rotated files in order. */
static void describe_start(const struct decorations *decorations, uint64_t cycle,
                           struct trace_probe *probe)
{
    struct log_clock clock = log_clock_choose(decorations);
    clock.origin = 0;
    probe->pid = decorations_pid(decorations);
    probe->start = decorations_wall_time(decorations);
    if (probe->start == NO_VALUE)
        probe->start = clock.kind == CLOCK_NONE ? cycle + 1 : log_clock_read(&clock, decorations);
}

static bool recognises(const struct byte_stream *stream, struct trace_probe *probe)
{
    struct line_peeker peeker = line_peeker_open(stream);
    struct line_finder finder = {0};
    bool found = false;
    bool is_decided = false;
    for (char *line; !is_decided && (line = line_peeker_next(&peeker));) {
        bool is_sure =
            line_finder_search(&finder, line, peeker.line.count - 1) == FROM_THE_COLLECTOR;
        char *message = finder.decorations.message;
        uint64_t cycle = gc_take_cycle(&message);
        probe->is_first |= gc_banner_collector(message) != NULL;
        /* Other texts can hold the words of a bare message, but hardly its figures. */
        if (finder.decorations.count == 0 && finder.prefix_length > 0)
            is_sure = cycle != NO_VALUE && strstr(message, "M->");
        is_decided = (is_sure && (probe->is_first || cycle != NO_VALUE)) || is_of_jdk_8(line);
        if (!found && (is_decided || (is_sure && decorations_have_gc_tag(&finder.decorations)))) {
            found = true;
            describe_start(&finder.decorations, cycle, probe);
        }
    }
    line_peeker_close(&peeker);
    return found;
}

/* NUL bytes start a file that was truncated while its writer held it open, as by logrotate. */
static bool skip_hole(struct byte_stream *stream, struct error *error)
{
    /* A pipe or a device may give zeros for ever. */
    const uint64_t longest_in_a_pipe = UINT64_C(1) << 30;
    const struct span *window = &stream->window;
    bool has_hole = false;
    while (window->size > 0 && window->bytes[0] == 0 && !interruption_is_urgent() &&
           (stream->stored_size > 0 || stream->consumed < longest_in_a_pipe)) {
        size_t zeros =
            memcmp(window->bytes, window->bytes + 1, window->size - 1) == 0 ? window->size : 0;
        while (zeros < window->size && window->bytes[zeros] == 0)
            zeros++;
        stream_consume(stream, zeros);
        stream_refill(stream, error);
        has_hole = true;
    }
    return has_hole && !error_is_set(error);
}

struct log_reader {
    struct gc_jvms jvms;
    struct line_finder finder;
    struct gc_authors authors;
    struct gc_jvm *latest; /* that wrote a line; may be NULL */
    uint64_t lines;
};

static struct gc_jvm *find_jvm(const struct log_reader *reader, const struct author_marks *marks,
                               enum author_mark mark)
{
    return gc_jvms_find_open(&reader->jvms, gc_authors_find(&reader->authors, marks, mark));
}

static bool has_begun(const struct gc_jvm *jvm)
{
    return jvm->parser.has_banner || jvm->parser.events > 0;
}

/* A restarted JVM can write on in the same file. A few lines come before a banner. */
static struct gc_jvm *jvm_of_banner(struct log_reader *reader, const struct author_marks *marks)
{
    enum author_mark best = 0;
    while (!marks->hashes[best])
        best++;
    struct gc_jvm *earlier = find_jvm(reader, marks, best);
    if (earlier && has_begun(earlier))
        gc_jvms_end(&reader->jvms, earlier);

    struct gc_jvm *jvm = find_jvm(reader, marks, MARK_HOST_AND_PID);
    if (!jvm || has_begun(jvm))
        jvm = gc_jvms_add(&reader->jvms, &reader->finder.decorations);
    if (marks->label && !jvm->label)
        jvm->label = text_copy_prefix(marks->label, marks->label_length);
    gc_authors_add(&reader->authors, marks, best, jvm->number);
    return jvm;
}

/* NULL if the line is of no JVM that logs its collections. */
static struct gc_jvm *jvm_of_line(struct log_reader *reader, char *line, size_t length)
{
    enum line_origin origin = line_finder_search(&reader->finder, line, length);
    if (origin == FROM_ELSEWHERE)
        return NULL;
    struct author_marks marks = gc_authors_read_marks(&reader->authors, &reader->finder, line);
    char *message = reader->finder.decorations.message;
    if (gc_banner_collector(message))
        return reader->latest = jvm_of_banner(reader, &marks);

    bool is_after_banner = gc_take_cycle(&message) != NO_VALUE;
    for (enum author_mark mark = 0; mark < MARK_COUNT; mark++) {
        if (marks.hashes[mark] && (reader->latest = find_jvm(reader, &marks, mark)))
            return reader->latest;
        reader->authors.is_useless[mark] |= marks.hashes[mark] && is_after_banner;
    }
    if (origin == FROM_THE_COLLECTOR || !reader->finder.has_seen_collector) {
        reader->latest = gc_jvms_add(&reader->jvms, &reader->finder.decorations);
        gc_authors_add(&reader->authors, &marks, MARK_HOST_AND_PID, reader->latest->number);
    }
    return reader->latest;
}

/* Tools that colour a line end it with a code such as ESC "[0m". Returns the new length. */
static size_t cut_colour_code(char *line, size_t length)
{
    char *code = memrchr(line, '\033', length);
    if (!code || code[1] != '[' || !text_equal(code + 2 + strspn(code + 2, "0123456789;"), "m"))
        return length;
    *code = '\0';
    return (size_t)(code - line);
}

static void read_line(struct log_reader *reader, const struct line_reader *lines, char *line)
{
    const struct decorations *decorations = &reader->finder.decorations;
    struct gc_jvm *jvm = reader->latest;
    size_t length = lines->length;
    if (!line_finder_split(&reader->finder, line, length) || !jvm ||
        !gc_author_is_unchanged(&reader->authors, decorations) || *decorations->message == 'U') {
        length = cut_colour_code(line, length);
        jvm = jvm_of_line(reader, line, length);
        /* A line without decorations can be a JVM's only in a log that has none. */
        if (!jvm && reader->finder.usual_count == 0)
            jvm = reader->latest;
    }
    if (!reader->finder.has_seen_collector && is_of_jdk_8(line))
        line_reader_fail(lines, "a log of JDK 8 or earlier, before unified logging; run JDK 11 or "
                                "later with " LOG_OPTION);
    if (!jvm)
        return;
    gc_parser_read(&jvm->parser, decorations, line + length, lines->is_cut);
    if (jvm->parser.is_mixed)
        line_reader_fail(lines,
                         "GC(%" PRIu64
                         ") does not follow from the lines before it, so the file mixes several "
                         "JVMs or its parts are out of order; give each JVM its own file, or add "
                         "the decorators hostname,pid,tid",
                         jvm->parser.cycle);
}

static bool read_file(struct log_reader *reader, struct byte_stream *stream, struct error *error)
{
    skip_hole(stream, error);
    struct line_reader lines = line_reader_open(stream, reader->jvms.task, error);
    for (size_t i = reader->jvms.first_open; i < reader->jvms.all.count; i++)
        reader->jvms.all.items[i]->parser.may_have_gap = true;
    if (stream->members > 1)
        error_set(error, EXIT_FAILED, "%s: a zip of several logs; unpack it first", stream->path);
    for (char *line; (line = line_reader_next(&lines));)
        read_line(reader, &lines, line);
    reader->lines += lines.number;
    return !error_is_set(error);
}

/* A rotated set is read by the task of its oldest file, and named after its newest. */
static bool read_log(struct byte_stream *stream, struct import_task *task, struct error *error)
{
    const struct trace_file *files = task->all_files->items;
    const struct trace_file *newest = &files[task->file_number];
    while (newest->probe.next_file)
        newest = &files[newest->probe.next_file - 1];
    char *source = import_source_path(newest->path);
    struct log_reader reader = {.jvms = {.task = task, .source = source}};

    bool ok = read_file(&reader, stream, error);
    for (uint64_t next = files[task->file_number].probe.next_file; ok && next;
         next = files[next - 1].probe.next_file) {
        struct byte_stream later;
        task->reported_work = 0;
        ok = stream_open(&later, files[next - 1].path, error) && read_file(&reader, &later, error);
        stream_close(&later);
    }
    gc_jvms_finish(&reader.jvms);
    pair_map_free(&reader.authors.numbers);
    if (reader.jvms.written == 0 && !import_was_abandoned(task))
        error_set(error, EXIT_FAILED,
                  "%s: no GC events in %" PRIu64
                  " lines; run until the JVM collects, with " LOG_OPTION,
                  stream->where, reader.lines);
    free(source);
    return !error_is_set(error);
}

static bool link_files(struct trace_files *files, const void *settings, struct error *error)
{
    (void)settings, (void)error;
    gc_link_rotated_files(files, &gc_log_importer);
    return true;
}

const struct importer gc_log_importer = {
    .name = "GC log",
    .kind = "GC log",
    .likely_names = "*@(gc|.log)*",
    .unknown_cause = "it holds no GC events, and is no other known input; record a JVM's log with "
                     "-Xlog:gc*, or see hpcmem --help",
    .recognises = recognises,
    .skip_padding = skip_hole,
    .read = read_log,
    .survey = link_files,
};
