/* HotSpot's unified GC logs. doc/gc.md says how to record them. */
#include "gclog/parser.h"
#include "import/line_reader.h"
#include "import/unit_builder.h"

#include <inttypes.h>
#include <string.h>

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
    bool found = false;
    bool is_decided = false;
    for (char *line; !is_decided && (line = line_peeker_next(&peeker));) {
        struct decorations decorations = {0};
        decorations_split(line, strlen(line), &decorations);
        uint64_t cycle = gc_take_cycle(&decorations.message);
        probe->is_first = gc_banner_collector(decorations.message) != NULL;
        is_decided = probe->is_first || cycle != NO_VALUE || is_of_jdk_8(line);
        if (!found && (is_decided || decorations_have_gc_tag(&decorations))) {
            found = true;
            describe_start(&decorations, cycle, probe);
        }
    }
    line_peeker_close(&peeker);
    return found;
}

enum { RECENT_NAMES = 256 };

struct recent_name {
    char text[56];
    uint64_t offset;
};

struct log_reader {
    struct import_task *task;
    const char *source;
    struct gc_parser parser;
    uint64_t jvms; /* that are finished */
    uint64_t lines;
    struct recent_name recent[RECENT_NAMES];
};

/* A log repeats a few dozen names, which their lengths and ends tell apart. */
static uint64_t add_name(void *context, const char *text)
{
    struct log_reader *reader = context;
    size_t length = strlen(text);
    if (length < 2 || length >= sizeof reader->recent->text)
        return builder_name(reader->task->builder, text);
    size_t slot = (length * 61 + (uint8_t)text[0] * 7U + (uint8_t)text[length - 2] * 17U +
                   (uint8_t)text[length - 1]) %
                  RECENT_NAMES;
    struct recent_name *recent = &reader->recent[slot];
    if (memcmp(recent->text, text, length + 1) != 0) {
        memcpy(recent->text, text, length + 1);
        recent->offset = builder_name(reader->task->builder, text);
    }
    return recent->offset;
}

static void begin_jvm(const struct log_reader *reader)
{
    const struct decorations *decorations = &reader->parser.decorations;
    char *path = reader->jvms
                     ? text_format("%s (JVM %" PRIu64 ")", reader->source, reader->jvms + 1)
                     : text_copy(reader->source);
    char *host = decorations_host(decorations);
    uint64_t pid = decorations_pid(decorations);
    struct trace_source source = {path, "JVM", host, import_rank(reader->task, reader->source)};
    builder_begin_untraced(reader->task->builder, &source, pid == NO_VALUE ? 0 : pid);
    builder_begin_unit(reader->task->builder, UNIT_GC_EVENTS, "");
    free(host);
    free(path);
}

static void add_event(void *context, const struct gc_event *event)
{
    const struct log_reader *reader = context;
    if (reader->parser.events == 0)
        begin_jvm(reader);
    builder_add_rows(reader->task->builder, event, 1);
}

static void start_parser(struct log_reader *reader)
{
    reader->parser = (struct gc_parser){
        .sink = {reader, add_name, add_event}, .may_have_gap = true, .marking_cycle = NO_VALUE};
}

static void end_jvm(struct log_reader *reader)
{
    gc_parser_finish(&reader->parser);
    if (reader->parser.events > 0) {
        builder_end_unit(reader->task->builder);
        reader->jvms++;
    }
    start_parser(reader);
}

static void read_file(struct log_reader *reader, struct byte_stream *stream, struct error *error)
{
    struct gc_parser *parser = &reader->parser;
    struct line_reader lines = line_reader_open(stream, reader->task, error);
    parser->may_have_gap = true;
    if (stream->members > 1)
        error_set(error, EXIT_FAILED, "%s: a zip of several logs; unpack it first", stream->path);
    for (char *line; (line = line_reader_next(&lines));) {
        decorations_split(line, lines.length, &parser->decorations);
        /* A restarted JVM can write on in the same file. */
        if (*parser->decorations.message == 'U' &&
            gc_banner_collector(parser->decorations.message) &&
            (parser->events > 0 || parser->has_banner)) {
            end_jvm(reader);
            decorations_split(line, lines.length, &parser->decorations);
        }
        if (!parser->has_started && is_of_jdk_8(line))
            line_reader_fail(&lines, "a log of JDK 8 or earlier, before unified logging; run JDK "
                                     "11 or later with " LOG_OPTION);
        gc_parser_read(parser, line + lines.length, lines.is_cut);
    }
    reader->lines += lines.number;
}

/* A rotated set is read by the task of its oldest file, and named after its newest. */
static bool read_log(struct byte_stream *stream, struct import_task *task, struct error *error)
{
    const struct trace_file *files = task->all_files->items;
    const struct trace_file *newest = &files[task->file_number];
    while (newest->probe.next_file)
        newest = &files[newest->probe.next_file - 1];
    char *source = import_source_path(newest->path);
    struct log_reader reader = {.task = task, .source = source};
    start_parser(&reader);

    read_file(&reader, stream, error);
    for (uint64_t next = files[task->file_number].probe.next_file; next && !error_is_set(error);
         next = files[next - 1].probe.next_file) {
        struct byte_stream later;
        task->reported_work = 0;
        if (stream_open(&later, files[next - 1].path, error))
            read_file(&reader, &later, error);
        stream_close(&later);
    }
    end_jvm(&reader);
    if (reader.jvms == 0 && !import_was_abandoned(task))
        error_set(error, EXIT_FAILED,
                  "%s: no GC events in %" PRIu64
                  " lines; run until the JVM collects, with " LOG_OPTION,
                  stream->place, reader.lines);
    free(source);
    return !error_is_set(error);
}

const struct importer gc_log_importer = {"GC log", false, recognises, read_log};
