/* perf's samples: the text of `perf script`, or a perf.data file that is put through it. */
#include "base/child.h"
#include "import/line_reader.h"
#include "import/perf_run.h"

#include <ctype.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define EXPORT_COMMAND \
    "perf script -G --show-mmap-events --show-task-events -F pid,tid,time,period,event,ip"

struct reader {
    struct line_reader lines;
    struct perf_run *run;
    char *host;
    /* A sample whose call chain follows; the event is NULL otherwise. */
    struct perf_line waiting_line;
    struct perf_sample waiting;
    char *waiting_event;
};

static bool recognises_text(const struct byte_stream *stream, struct trace_probe *probe)
{
    (void)probe;
    struct line_peeker lines = line_peeker_open(stream);
    size_t examined = 0;
    bool found = false;
    for (char *text; examined < 4 && !found && (text = line_peeker_next(&lines));) {
        struct perf_line line;
        struct perf_sample sample;
        if (text[0] == '#')
            continue;
        examined++;
        found = perf_parse_line(text, &line) && (text_starts_with(line.rest, "PERF_RECORD_") ||
                                                 perf_parse_sample(line.rest, &sample));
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

/* A frame's address is relative to its module, so only its symbol is of use. */
static bool read_frame(struct reader *reader, char *text)
{
    struct perf_sample *sample = &reader->waiting;
    bool ok = perf_parse_frame(text, sample) && sample->symbol;
    sample->event = reader->waiting_event;
    sample->code_address = 0;
    if (ok)
        perf_run_sample(reader->run, &reader->waiting_line, sample);
    free(reader->waiting_event);
    reader->waiting_event = NULL;
    return ok;
}

static bool read_line(struct reader *reader, char *text)
{
    static const char HOST[] = "# hostname :";
    if (reader->waiting_event)
        return read_frame(reader, text);
    if (text_starts_with(text, HOST) && !reader->host)
        reader->host = text_copy(text_trim(text + strlen(HOST)));
    if (text[0] == '#' || text[0] == '\t' || !*text_trim(text))
        return true;

    /* A title may precede the first sample. */
    struct perf_line line;
    if (!perf_parse_line(text, &line))
        return perf_run_metrics(reader->run)->count == 0;
    if (text_starts_with(line.rest, "PERF_RECORD_"))
        return read_event(reader, &line);

    struct perf_sample sample;
    if (reader->lines.is_cut || !perf_parse_sample(line.rest, &sample))
        return false;
    if (sample.has_code) {
        perf_run_sample(reader->run, &line, &sample);
    } else {
        reader->waiting_line = line;
        reader->waiting = sample;
        reader->waiting_event = text_copy(sample.event);
    }
    return true;
}

static bool read_samples(struct byte_stream *stream, const char *origin, struct import_task *task,
                         struct error *error)
{
    struct reader reader = {.lines = line_reader_open(stream, task, error),
                            .run = perf_run_create(task)};
    for (char *line; (line = line_reader_next(&reader.lines));)
        if (!read_line(&reader, line))
            line_reader_fail(&reader.lines,
                             "cut short, or not a sample; export with: " EXPORT_COMMAND);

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
    free(reader.waiting_event);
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
static void finish_perf(struct perf_command *command, const char *path, struct error *error)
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
}

/* perf refuses to print a field that an event lacks. */
static bool has_data_addresses(const char *path, struct error *error)
{
    struct perf_command command;
    bool all = true;
    if (start_perf(&command, "perf evlist --verbose", path, error)) {
        struct line_reader lines = line_reader_open(&command.output, NULL, error);
        for (const char *line; (line = line_reader_next(&lines));)
            if (strstr(line, "sample_type:") && !text_starts_with(line, "dummy"))
                all &= strstr(line, "|ADDR") != NULL;
    }
    finish_perf(&command, path, error);
    return all;
}

static bool read_data(struct byte_stream *stream, struct import_task *task, struct error *error)
{
    const char *path = stream->path;
    if (!path_is_file(path) || stream_is_compressed(stream))
        return FAIL(error, "%s: perf.data cannot be piped or compressed; unpack it first",
                    stream->place);

    const char *words = has_data_addresses(path, error) ? EXPORT_COMMAND ",addr --header"
                                                        : EXPORT_COMMAND " --header";
    if (error_is_set(error))
        return false;
    struct perf_command command;
    if (start_perf(&command, words, path, error))
        read_samples(&command.output, path, task, error);
    finish_perf(&command, path, error);
    return !error_is_set(error);
}

const struct importer perf_text_importer = {"perf script text", false, recognises_text, read_text};
const struct importer perf_data_importer = {"perf.data", false, recognises_data, read_data};
