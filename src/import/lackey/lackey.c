/* Valgrind lackey logs (--trace-mem=yes). doc/inputs.md says how to record them. */
#include "import/formats.h"
#include "import/lackey/messages.h"
#include "import/line_reader.h"

#include <inttypes.h>
#include <string.h>

struct record {
    char kind; /* I, L, S or M */
    uint64_t address;
    uint64_t size;
};

struct reader {
    struct byte_stream *stream;
    struct valgrind_log log;
    uint64_t line;
    uint64_t instructions;
    bool has_records;
    bool knows_pid;
    bool is_closed;         /* by the empty message that Valgrind prints when the program ends */
    uint64_t possible_push; /* the latest instruction's last access, if a word-sized store */
};

static const char *skip_blanks(const char *text)
{
    while (*text == ' ' || *text == '\t')
        text++;
    return text;
}

static inline unsigned hex_digit(char character)
{
    unsigned decimal = (unsigned)(character - '0');
    unsigned letter = (unsigned)((character | 0x20) - 'a');
    if (decimal < 10)
        return decimal;
    return letter < 6 ? letter + 10 : 16;
}

/* Parses "KIND ADDRESS,SIZE" up to the end of its line. */
static bool parse_record(const char *line, struct record *record)
{
    const char *at = skip_blanks(line);
    *record = (struct record){.kind = (char)(*at & ~0x20)};
    if (record->kind != 'I' && record->kind != 'L' && record->kind != 'S' && record->kind != 'M')
        return false;
    const char *digits = skip_blanks(at + 1);
    if (digits == at + 1)
        return false;
    if (digits[0] == '0' && digits[1] == 'x')
        digits += 2;
    for (at = digits; hex_digit(*at) < 16; at++)
        record->address = record->address << 4 | hex_digit(*at);
    if (at == digits || at - digits > 16 || *at != ',')
        return false;
    digits = skip_blanks(at + 1);
    for (at = digits; hex_digit(*at) < 10 && at - digits < 10; at++)
        record->size = record->size * 10 + hex_digit(*at);
    const char *end = skip_blanks(at);
    return at > digits && (*end == '\0' || *end == '\n' || *end == '\r') &&
           record->size <= (record->kind == 'I' ? MAX_INSTRUCTION_LENGTH : MAX_ACCESS_SIZE);
}

/* Whether a line that does not parse was meant as a record, as opposed to a program's output. */
static bool resembles_record(const char *line)
{
    const char *at = skip_blanks(line);
    if (!*at || !strchr("ILSM", *at) || (at[1] != ' ' && at[1] != '\t'))
        return false;
    const char *operand = skip_blanks(at + 1);
    return operand - line == 3 || strspn(operand, "0123456789abcdefABCDEF") >= 6;
}

static bool recognises(const struct byte_stream *stream, struct trace_probe *probe)
{
    struct line_peeker lines = line_peeker_open(stream);
    bool found = false;
    for (const char *line; !found && (line = line_peeker_next(&lines));) {
        struct record record;
        const char *message = valgrind_message(skip_blanks(line), &probe->pid);
        found = message ? text_starts_with(message, "Lackey, ") : parse_record(line, &record);
    }
    line_peeker_close(&lines);
    return found;
}

static const char *find_parent_log(const struct reader *reader)
{
    const struct trace_files *files = reader->log.task->all_files;
    char *folder = path_folder(reader->stream->path);
    const char *found = NULL;
    for (size_t i = 0; files && i < files->count && !found; i++) {
        if (files->items[i].probe.pid != reader->log.parent_pid)
            continue;
        char *other_folder = path_folder(files->items[i].path);
        if (text_equal(folder, other_folder))
            found = files->items[i].path;
        free(other_folder);
    }
    free(folder);
    return found;
}

/* The log of a forked child has no load map: it has its parent's. */
static bool inherit_load_map(struct reader *reader, struct error *error)
{
    const char *path = reader->log.has_modules ? NULL : find_parent_log(reader);
    if (!path)
        return true;
    struct byte_stream parent;
    if (stream_open(&parent, path, error)) {
        struct line_reader lines = line_reader_open(&parent, NULL, error);
        for (const char *line; (line = line_reader_next(&lines));) {
            uint64_t pid;
            const char *message = valgrind_message(line, &pid);
            /* The parent may have closed a library only after the fork. */
            if (message && !text_starts_with(message, "Discarding"))
                valgrind_log_read_load_map(&reader->log, message);
        }
    }
    stream_close(&parent);
    return !error_is_set(error);
}

static void add_record(struct reader *reader, struct record record)
{
    struct trace_builder *builder = reader->log.task->builder;
    if (record.kind == 'I') {
        /* Lackey does not label calls. One that stores a word and then jumps is a call. */
        if (reader->possible_push && record.address != builder->next_address &&
            record.address != builder->last_address)
            builder_note_stack(builder, reader->possible_push);
        reader->possible_push = 0;
        reader->instructions++;
        builder_instruction(builder, record.address, (uint32_t)record.size, BRANCH_UNKNOWN,
                            FETCH_NORMAL);
        return;
    }
    enum access_kind kind = ACCESS_MODIFY;
    if (record.kind != 'M')
        kind = record.kind == 'L' ? ACCESS_LOAD : ACCESS_STORE;
    reader->possible_push = kind == ACCESS_STORE && record.size == 8 ? record.address : 0;
    builder_access(builder, kind, (uint32_t)record.size, record.address);
}

static bool read_message(struct reader *reader, uint64_t pid, const char *text, struct error *error)
{
    struct valgrind_log *log = &reader->log;
    if (!reader->knows_pid) {
        reader->knows_pid = true;
        log->segment.pid = pid;
        log->task->builder->start.pid = pid;
    }
    if (pid != log->segment.pid)
        return FAIL(error,
                    "%s: line %" PRIu64 ": processes %" PRIu64 " and %" PRIu64 " share this log, "
                    "so their records cannot be told apart; record with --log-file=trace.%%p.log",
                    reader->stream->where, reader->line, log->segment.pid, pid);
    reader->possible_push = 0;
    valgrind_log_read_message(log, text);
    return true;
}

/* A program's output that lacks a line end has the next record joined to it. Only lackey's exact
 * spelling counts there. */
static char *find_joined_record(char *line, size_t length)
{
    enum { KIND_WIDTH = 3, LEAST_DIGITS = 8 };
    const char *comma = memrchr(line, ',', length);
    if (!comma)
        return NULL;
    size_t address = (size_t)(comma - line);
    while (address > 0 && hex_digit(line[address - 1]) < 16)
        address--;
    if (address <= KIND_WIDTH || comma - (line + address) < LEAST_DIGITS)
        return NULL;
    char *kind = line + address - KIND_WIDTH;
    bool is_record = text_starts_with(kind, "I  ") || text_starts_with(kind, " L ") ||
                     text_starts_with(kind, " S ") || text_starts_with(kind, " M ");
    return is_record ? kind : NULL;
}

/* Likewise a message, which must have the log's own pid unless it starts the line. */
static char *find_message(const struct reader *reader, char *line)
{
    uint64_t pid;
    for (char *at = line; (at = strpbrk(at, "=-")); at++)
        if (valgrind_message(at, &pid) && (at == line || pid == reader->log.segment.pid))
            return at;
    return NULL;
}

static bool read_record(struct reader *reader, struct record record, struct error *error)
{
    if (UNLIKELY(!reader->has_records) && !inherit_load_map(reader, error))
        return false;
    reader->has_records = true;
    reader->is_closed = false;
    add_record(reader, record);
    return true;
}

static bool read_line(struct reader *reader, const struct line_reader *lines, char *line)
{
    struct record record;
    if (LIKELY(parse_record(line, &record)))
        return read_record(reader, record, lines->error);

    char *joined = find_joined_record(line, lines->length);
    bool has_record = joined && parse_record(joined, &record);
    if (has_record)
        *joined = '\0';
    if (resembles_record(line))
        return line_reader_fail(lines,
                                "\"%.40s\" is cut short or corrupt, not KIND ADDRESS,SIZE; record "
                                "again, with --log-file to keep other output out",
                                line);
    if (has_record)
        return read_record(reader, record, lines->error);

    const char *message = find_message(reader, text_trim(line));
    if (!message)
        return true;
    uint64_t pid;
    const char *text = valgrind_message(message, &pid);
    if (*message == '=')
        reader->is_closed = !*text && !lines->is_cut;
    return read_message(reader, pid, text, lines->error);
}

static bool read_lines(struct reader *reader, struct error *error)
{
    struct line_reader lines = line_reader_open(reader->stream, reader->log.task, error);
    for (char *line; (line = line_reader_next(&lines));) {
        reader->line = lines.number;
        read_line(reader, &lines, line);
    }
    return line_reader_is_complete(&lines);
}

static bool check_ending(const struct reader *reader, struct error *error)
{
    const struct valgrind_log *log = &reader->log;
    const char *place = reader->stream->where;
    if (log->rejected_debug_info && !log->has_ended)
        return FAIL(error,
                    "%s: line %" PRIu64 ": Valgrind gave up on the program's debug information; "
                    "build with -gdwarf-4, or use Valgrind 3.20 or later",
                    place, reader->line);
    if (!reader->has_records)
        return FAIL(error,
                    "%s: no memory references in %" PRIu64 " lines; record with "
                    "valgrind --tool=lackey --trace-mem=yes",
                    place, reader->line);
    /* With --basic-counts=no there is no summary. */
    if (log->has_banner && !log->has_ended && (log->has_summary || !reader->is_closed))
        return FAIL(error,
                    "%s: cut short at line %" PRIu64 ", before lackey's summary: the program was "
                    "killed or called exec, or the disk was full; record the final program again",
                    place, reader->line);
    /* A forked child's count includes what its parent ran before the fork. It needs a log file of
     * its own, and the banner of a log file names the parent. */
    bool may_be_child = (log->parent_pid != 0 || !log->has_banner) &&
                        (!log->has_modules || find_parent_log(reader));
    if (log->counted_instructions != NO_VALUE &&
        (reader->instructions > log->counted_instructions ||
         (reader->instructions < log->counted_instructions && !may_be_child)))
        return FAIL(error,
                    "%s: %" PRIu64 " instruction lines, but the summary at its end counts %" PRIu64
                    "; the log is damaged, so record it again",
                    place, reader->instructions, log->counted_instructions);
    return true;
}

static bool read_log(struct byte_stream *stream, struct import_task *task, struct error *error)
{
    if (stream->members > 1)
        return FAIL(error, "%s: a zip of several logs; unpack it first", stream->path);
    struct reader reader = {
        .stream = stream,
        .log = {.task = task,
                .segment = {.tid = 1, .order_file = task->file_number},
                .counted_instructions = NO_VALUE},
    };
    char *path = import_source_path(stream->path);
    struct trace_source source = {task->live_command ? task->live_command : path, "lackey",
                                  task->host, task->rank};
    builder_begin_source(task->builder, &source);
    builder_begin_segment(task->builder, reader.log.segment);
    bool ok = read_lines(&reader, error) && check_ending(&reader, error);
    if (ok && reader.log.crashed)
        builder_flag_source(task->builder, PROCESS_CRASHED);
    valgrind_log_free(&reader.log);
    free(path);
    return ok;
}

const struct importer lackey_importer = {.name = "lackey log",
                                         .kind = "trace",
                                         .is_trace = true,
                                         .recognises = recognises,
                                         .read = read_log};
