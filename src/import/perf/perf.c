/* perf's samples: the text of `perf script`, or a perf.data file that is put through it. */
#include "import/formats.h"
#include "import/line_reader.h"
#include "import/perf/script.h"
#include "system/child.h"

#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define SCRIPT_COMMAND "perf script --no-inline --show-mmap-events --show-task-events -F pid,tid,"
#define EXPORT_COMMAND SCRIPT_COMMAND "time,period,event,ip,sym,dso"

/* How far the latest sample has been read. */
enum stage {
    NO_SAMPLE,
    AFTER_HEAD,  /* a call chain may follow */
    AFTER_BLANK, /* the chain seems to be empty */
    IN_CHAIN,
};

struct reader {
    struct line_reader lines;
    struct perf_run *run;
    char *host;
    struct string_pool names; /* the latest sample outlives its line */
    enum stage stage;
    struct perf_line line;
    struct perf_sample sample;
    struct perf_frames chain;
};

static bool recognises_text(const struct byte_stream *stream, struct trace_probe *probe)
{
    (void)probe;
    struct line_peeker lines = line_peeker_open(stream);
    size_t examined = 0;
    bool found = false;
    bool needs_frame = false; /* "Run 7 results:" is no sample by itself */
    for (char *text; examined < 5 && !found && (text = line_peeker_next(&lines));) {
        struct perf_line line;
        struct perf_sample sample;
        struct perf_frame frame;
        if (text[0] == '#')
            continue;
        examined++;
        if (!perf_parse_line(text, &line)) {
            found = needs_frame && isblank((unsigned char)text[0]) &&
                    (strstr(text, "+0x") || strstr(text, " (/") || strstr(text, " ([") ||
                     strstr(text, " (inlined)")) &&
                    perf_parse_frame(text, &frame);
            needs_frame = false;
        } else if (text_starts_with(line.rest, "PERF_RECORD_")) {
            found = true;
        } else if (perf_parse_sample(line.rest, &sample)) {
            found = line.has_time || sample.has_code;
            needs_frame = true;
        }
    }
    line_peeker_close(&lines);
    return found;
}

static bool read_event(struct reader *reader, const struct perf_line *line)
{
    const char *rest = line->rest;
    if (text_starts_with(rest, "PERF_RECORD_MMAP")) {
        uint64_t pid;
        struct perf_mapping mapping;
        if (!perf_parse_mapping(line->rest, &pid, &mapping))
            return false;
        perf_run_map(reader->run, pid, &mapping);
    } else if (text_starts_with(rest, "PERF_RECORD_COMM exec")) {
        perf_run_exec(reader->run,
                      strtoull(strrchr(rest, ':') ? strrchr(rest, ':') + 1 : rest, NULL, 10));
    } else if (text_starts_with(rest, "PERF_RECORD_FORK(") && strrchr(rest, '(')) {
        perf_run_fork(reader->run, strtoull(strrchr(rest, '(') + 1, NULL, 10),
                      strtoull(strchr(rest, '(') + 1, NULL, 10));
    }
    return true;
}

static const char *keep_name(struct reader *reader, const char *name)
{
    return name ? string_pool_add(&reader->names, name) : NULL;
}

static bool has_samples(const struct reader *reader)
{
    return perf_run_metrics(reader->run)->count > 0;
}

/* Fails for a sample that has neither an address nor a call chain. */
static bool end_sample(struct reader *reader)
{
    enum stage stage = reader->stage;
    reader->stage = NO_SAMPLE;
    if (stage == NO_SAMPLE)
        return true;
    if (!reader->sample.has_code && stage <= AFTER_BLANK) {
        bool was_title =
            !reader->line.has_time && reader->sample.period == 1 && !has_samples(reader);
        if (was_title || stage == AFTER_HEAD)
            return was_title;
    }
    reader->sample.chain = reader->chain;
    perf_run_sample(reader->run, &reader->line, &reader->sample);
    reader->chain.count = 0;
    return true;
}

static bool read_frame(struct reader *reader, struct perf_frame frame)
{
    /* An address before a call chain is the data's. */
    struct perf_sample *sample = &reader->sample;
    if (sample->data_address == 0)
        sample->data_address = sample->code_address;
    frame.symbol = keep_name(reader, frame.symbol);
    frame.module = keep_name(reader, frame.module);
    ARRAY_PUSH(&reader->chain, frame);
    reader->stage = IN_CHAIN;
    return *frame.symbol || frame.module;
}

/* The function that holds an inlined one would follow it. */
static bool ends_inside_chain(const struct reader *reader)
{
    return reader->chain.count > 0 && !ARRAY_LAST(&reader->chain)->module;
}

static bool read_head(struct reader *reader, const struct perf_line *line)
{
    struct perf_sample *sample = &reader->sample;
    if (!end_sample(reader))
        return false;
    if (text_starts_with(line->rest, "PERF_RECORD_"))
        return read_event(reader, line);
    if (reader->lines.is_cut || !perf_parse_sample(line->rest, sample))
        return false;
    sample->event = keep_name(reader, sample->event);
    sample->symbol = keep_name(reader, sample->symbol);
    sample->module = keep_name(reader, sample->module);
    reader->line = *line;
    reader->stage = AFTER_HEAD;
    return true;
}

static bool read_blank(struct reader *reader)
{
    if (reader->sample.has_code || reader->stage > AFTER_BLANK)
        return end_sample(reader);
    if (reader->stage == AFTER_HEAD)
        reader->stage = AFTER_BLANK;
    return true;
}

static bool read_line(struct reader *reader, char *text)
{
    static const char HOST[] = "# hostname :";
    if (text_starts_with(text, HOST) && !reader->host)
        reader->host = text_copy(text_trim(text + strlen(HOST)));
    if (text[0] == '#')
        return true;
    if (!*text_trim(text))
        return read_blank(reader);

    struct perf_line line;
    if (text[0] != '\t' && perf_parse_line(text, &line))
        return read_head(reader, &line);
    if (reader->lines.is_cut && !text_ends_with(text, ")"))
        return false;

    /* Copying from a terminal turns a frame's tab into spaces, or drops it. */
    struct perf_frame frame;
    bool is_annotation = perf_is_annotation(text);
    bool awaits_frame = reader->stage > AFTER_BLANK || !reader->sample.has_code;
    bool may_be_frame = text[0] == '\t' || text_ends_with(text, ")") ||
                        (awaits_frame && (text[0] == ' ' || strstr(text, "+0x")));
    if (reader->stage != NO_SAMPLE && may_be_frame && perf_parse_frame(text, &frame))
        return read_frame(reader, frame);

    /* A title may precede the first sample. */
    return is_annotation || text[0] == '\t' || (end_sample(reader) && !has_samples(reader));
}

static bool read_samples(struct byte_stream *stream, const char *origin, struct import_task *task,
                         struct error *error)
{
    struct reader reader = {.lines = line_reader_open(stream, task, error),
                            .run = perf_run_create(task)};
    bool ok = true;
    for (char *line; ok && (line = line_reader_next(&reader.lines));)
        ok = read_line(&reader, line);
    ok = ok && !ends_inside_chain(&reader) && end_sample(&reader);
    if (line_reader_is_complete(&reader.lines) && !ok)
        line_reader_fail(&reader.lines, "cut short, or not a sample; export with: " EXPORT_COMMAND);

    const struct text_list *metrics = perf_run_metrics(reader.run);
    if (line_reader_is_complete(&reader.lines) && metrics->count == 0)
        error_set(error, EXIT_FAILED,
                  "%s: no samples; record a longer run, or a more frequent event", origin);
    if (line_reader_is_complete(&reader.lines) && import_check_metrics(metrics, origin, error)) {
        char *path = import_source_path(origin);
        perf_run_store(reader.run,
                       (struct trace_source){path, "perf", reader.host ? reader.host : task->host,
                                             import_rank(task, path)});
        free(path);
    }
    perf_run_free(reader.run);
    string_pool_free(&reader.names);
    free(reader.chain.items);
    free(reader.host);
    return !error_is_set(error);
}

static bool read_text(struct byte_stream *stream, struct import_task *task, struct error *error)
{
    return read_samples(stream, stream->path, task, error);
}

static bool recognises_data(const struct byte_stream *stream, struct trace_probe *probe)
{
    enum { TEXT_PER_BYTE = 20 };
    probe->work *= TEXT_PER_BYTE;
    return stream->window.size >= 8 && memcmp(stream->window.bytes, "PERFILE2", 8) == 0;
}

/* A running perf command. What it writes on standard error goes to `messages`. */
struct perf_command {
    pid_t child;
    struct byte_stream output;
    int messages;
};

static bool start_perf(struct perf_command *command, const char *words, const char *path,
                       struct error *error)
{
    int ends[2];
    *command = (struct perf_command){.messages = -1};
    if (!pipe_open(ends, error))
        return false;
    command->messages = memfd_create("perf", MFD_CLOEXEC);

    /* --force: the file may belong to the user who recorded it. */
    struct text_list arguments = text_split(words, " ");
    text_list_add(&arguments, "--force");
    ARRAY_PUSH(&arguments, text_format("--input=%s", path));
    ARRAY_PUSH(&arguments, NULL);
    struct redirection redirections[] = {{ends[1], STDOUT_FILENO},
                                         {command->messages, STDERR_FILENO}};
    int cause = child_start(&command->child, (const char *const *)arguments.items, redirections,
                            COUNT_OF(redirections));
    text_list_free(&arguments);
    close(ends[1]);
    if (cause) {
        command->child = 0;
        error_set(error, EXIT_FAILED,
                  "%s: cannot run perf: %s; install it, or give the text of: " EXPORT_COMMAND, path,
                  strerror(cause));
    }
    return stream_open_descriptor(&command->output, ends[0], path, error);
}

/* perf's own failure explains any other. */
static bool finish_perf(struct perf_command *command, const char *path, struct error *error)
{
    if (command->output.source)
        stream_close(&command->output);
    int status = command->child ? child_wait(command->child) : 0;
    if (status != 0 && !(WIFSIGNALED(status) && WTERMSIG(status) == SIGPIPE)) {
        char message[256] = "";
        if (pread(command->messages, message, sizeof message - 1, 0) > 0)
            message[strcspn(message, "\n")] = '\0';
        *error = (struct error){0};
        error_set(error, EXIT_FAILED,
                  "%s: perf cannot read it (%s); record it again, or export it where it was made "
                  "with: " EXPORT_COMMAND,
                  path, message);
    }
    if (command->messages >= 0)
        close(command->messages);
    return !error_is_set(error);
}

/* perf refuses to print a field that an event lacks. */
static char *script_command(const char *path, struct error *error)
{
    struct perf_command command;
    bool has_times = true;
    bool has_addresses = true;
    if (start_perf(&command, "perf evlist --verbose", path, error)) {
        struct line_reader lines = line_reader_open(&command.output, NULL, error);
        for (const char *line; (line = line_reader_next(&lines));) {
            if (!strstr(line, "sample_type:") || text_starts_with(line, "dummy"))
                continue;
            has_times &= strstr(line, "|TIME") != NULL;
            has_addresses &= strstr(line, "|ADDR") != NULL;
        }
    }
    finish_perf(&command, path, error);
    return text_format(SCRIPT_COMMAND "period,event,ip,sym,dso%s%s --header",
                       has_times ? ",time" : "", has_addresses ? ",addr" : "");
}

/* `perf record --threads` writes a folder, whose file "data" says so in its header's features. */
static bool heads_folder(struct span start)
{
    enum { SIZE_AT = 8, FEATURES_AT = 72, HEADER_SIZE = 104, FOLDER_FEATURE = 24 };
    return start.size >= HEADER_SIZE && start.bytes[SIZE_AT] >= HEADER_SIZE &&
           (start.bytes[FEATURES_AT + FOLDER_FEATURE / 8] >> FOLDER_FEATURE % 8 & 1);
}

static bool read_data(struct byte_stream *stream, struct import_task *task, struct error *error)
{
    if (!path_is_file(stream->path) || stream_is_compressed(stream))
        return FAIL(error, "%s: perf.data cannot be piped or compressed; unpack it first",
                    stream->where);

    char *path = heads_folder(stream->window) ? path_folder(stream->path) : text_copy(stream->path);
    char *words = script_command(path, error);
    if (!error_is_set(error)) {
        struct perf_command command;
        if (start_perf(&command, words, path, error))
            read_samples(&command.output, path, task, error);
        finish_perf(&command, path, error);
    }
    free(words);
    free(path);
    return !error_is_set(error);
}

const struct importer perf_text_importer = {.name = "perf script text",
                                            .kind = "profile",
                                            .recognises = recognises_text,
                                            .read = read_text};
const struct importer perf_data_importer = {
    .name = "perf.data", .kind = "profile", .recognises = recognises_data, .read = read_data};
