/* DynamoRIO drmemtrace offline traces. doc/inputs.md says what is read and how it is counted. */
#include "import/drmemtrace/format.h"
#include "import/drmemtrace/heap.h"
#include "import/drmemtrace/modules.h"
#include "import/drmemtrace/overlap_judge.h"
#include "import/drmemtrace/patterns.h"
#include "import/formats.h"

#include <fnmatch.h>
#include <inttypes.h>
#include <string.h>

enum { LONGEST_ENCODING = 32 };

struct trace_header {
    size_t record_size;
    uint64_t version;
    uint64_t file_type;
    uint64_t pid;
    uint64_t tid;
};

struct reader {
    struct byte_stream *stream;
    struct import_task *task;
    struct trace_builder *builder;
    struct trace_header header;
    struct meaning meanings[DR_TYPE_COUNT];
    struct patterns patterns;
    struct segment_start segment;
    struct pair_map pids; /* by tid, plus 1 */
    struct heap_tracker heap;
    struct overlap_judge *judge;
    uint8_t encoding[LONGEST_ENCODING];
    size_t encoding_size;
    uint64_t high_half; /* of the next marker's value, in a 32-bit trace */
    uint64_t cpu;
    uint64_t first_window_end; /* in the builder's references, or NO_VALUE */
    uint16_t last_type;
};

static bool is_header_record(struct record record)
{
    return record.type == DR_HEADER || record.type == DR_MARKER || record.type == DR_THREAD ||
           record.type == DR_PROCESS;
}

static bool peek_header(struct span start, struct trace_header *header)
{
    if (start.size < RECORD_SIZE_64)
        return false;
    /* The version is small, so its high half is zero unless a second record starts there. */
    struct record first = load_record(start.bytes, RECORD_SIZE_64);
    *header = (struct trace_header){
        .record_size = first.value > UINT32_MAX ? RECORD_SIZE_32 : RECORD_SIZE_64,
        .version = first.value & UINT32_MAX,
    };
    for (size_t at = 0; at + header->record_size <= start.size; at += header->record_size) {
        struct record record = load_record(start.bytes + at, header->record_size);
        if (!is_header_record(record))
            break;
        if (record.type == DR_THREAD && !header->tid)
            header->tid = record.value;
        else if (record.type == DR_PROCESS && !header->pid)
            header->pid = record.value;
        else if (record.type == DR_MARKER && record.size == DR_MARKER_FILE_TYPE)
            header->file_type = record.value;
    }
    return first.type == DR_HEADER && first.size == 0 && header->version < UINT8_MAX;
}

static bool recognises(const struct byte_stream *stream, struct trace_probe *probe)
{
    struct trace_header header;
    /* The schedule files beside a trace start with a thread id, which could pass for a header. */
    if (strstr(path_base_name(stream->path), "_schedule.bin") ||
        !peek_header(stream->window, &header))
        return false;
    /* In these, a member does not say whose references it starts with. */
    if (!(header.file_type & (DR_FILE_FILTERED | DR_FILE_CORE_SHARDED)))
        probe->pieces = stream->members;
    return true;
}

static void list_meanings(struct meaning meanings[DR_TYPE_COUNT])
{
    static const uint8_t others[] = {
        DR_BUNDLE,      DR_CODE_FLUSH,    DR_CODE_FLUSH_END, DR_DATA_FLUSH, DR_DATA_FLUSH_END,
        DR_THREAD,      DR_THREAD_EXIT,   DR_PROCESS,        DR_HEADER,     DR_FOOTER,
        DR_NOT_FETCHED, DR_MAYBE_FETCHED, DR_MARKER,         DR_ENCODING,
    };
    for (size_t type = 0; type < DR_TYPE_COUNT; type++)
        meanings[type] = (struct meaning){IS_ACCESS, ACCESS_PREFETCH};
    for (size_t i = 0; i < COUNT_OF(others); i++)
        meanings[others[i]] = (struct meaning){IS_OTHER, 0};
    meanings[DR_LOAD].kind = ACCESS_LOAD;
    meanings[DR_STORE].kind = ACCESS_STORE;
    meanings[DR_CODE_PREFETCH].kind = ACCESS_CODE_PREFETCH;
    meanings[DR_INSTRUCTION] = (struct meaning){IS_INSTRUCTION, BRANCH_NONE};
    meanings[DR_JUMP] = (struct meaning){IS_INSTRUCTION, BRANCH_JUMP};
    meanings[DR_INDIRECT_JUMP] = (struct meaning){IS_INSTRUCTION, BRANCH_INDIRECT_JUMP};
    meanings[DR_CONDITIONAL_JUMP] = (struct meaning){IS_INSTRUCTION, BRANCH_CONDITIONAL};
    meanings[DR_TAKEN_JUMP] = (struct meaning){IS_INSTRUCTION, BRANCH_TAKEN};
    meanings[DR_UNTAKEN_JUMP] = (struct meaning){IS_INSTRUCTION, BRANCH_NOT_TAKEN};
    meanings[DR_CALL] = (struct meaning){IS_INSTRUCTION, BRANCH_CALL};
    meanings[DR_INDIRECT_CALL] = (struct meaning){IS_INSTRUCTION, BRANCH_INDIRECT_CALL};
    meanings[DR_RETURN] = (struct meaning){IS_INSTRUCTION, BRANCH_RETURN};
    meanings[DR_SYSENTER] = (struct meaning){IS_INSTRUCTION, BRANCH_SYSTEM_CALL};
}

static void switch_thread(struct reader *reader, uint64_t pid, uint64_t tid)
{
    /* A thread that comes back to its core may have run on another in between. */
    if (pid == reader->segment.pid && tid == reader->segment.tid &&
        !reader->segment.ordered_by_time)
        return;
    *pair_map_slot(&reader->pids, tid, 0) = saturating_add(pid, 1);
    reader->segment.pid = pid;
    reader->segment.tid = tid;
    reader->segment.order_piece++;
    reader->cpu = NO_VALUE;
    builder_begin_segment(reader->builder, reader->segment);
}

static enum mark_kind mark_for(uint16_t marker)
{
    static const enum mark_kind marks[] = {
        [DR_MARKER_KERNEL_EVENT] = MARK_INTERRUPT,  [DR_MARKER_KERNEL_RETURN] = MARK_RESUME,
        [DR_MARKER_TIMESTAMP] = MARK_TIMESTAMP,     [DR_MARKER_CPU] = MARK_CPU,
        [DR_MARKER_RSEQ_ABORT] = MARK_RSEQ_ABORT,   [DR_MARKER_WINDOW] = MARK_WINDOW,
        [DR_MARKER_SYSTEM_CALL] = MARK_SYSTEM_CALL, [DR_MARKER_SIGNAL] = MARK_SIGNAL_NUMBER,
    };
    return marker < COUNT_OF(marks) ? marks[marker] : 0;
}

static void read_marker(struct reader *reader, uint16_t marker, uint64_t value)
{
    value |= reader->high_half;
    reader->high_half = 0;
    switch (marker) {
    case DR_MARKER_SPLIT_VALUE:
        reader->high_half = reader->header.record_size == RECORD_SIZE_32 ? value << 32 : 0;
        break;
    case DR_MARKER_FUNCTION:
        heap_tracker_function(&reader->heap, value);
        break;
    case DR_MARKER_RETURN_ADDRESS:
        reader->heap.caller = value;
        break;
    case DR_MARKER_ARGUMENT:
        heap_tracker_argument(&reader->heap, value, reader->builder);
        break;
    case DR_MARKER_RESULT:
        heap_tracker_result(&reader->heap, value, reader->builder);
        break;
    case DR_MARKER_WINDOW:
        if (value > 0 && reader->first_window_end == NO_VALUE)
            reader->first_window_end = builder_count_references(reader->builder);
        break;
    case DR_MARKER_CPU:
        if (value == reader->cpu)
            return;
        reader->cpu = value;
        break;
    default:
        break;
    }
    if (mark_for(marker))
        builder_mark(reader->builder, mark_for(marker), value);
}

static void read_instruction(struct reader *reader, struct record record, enum branch_kind branch)
{
    struct trace_builder *builder = reader->builder;
    bool repeats = record.type == DR_NOT_FETCHED ||
                   (record.type == DR_MAYBE_FETCHED && record.value == builder->last_address);
    enum fetch_kind fetch = repeats ? FETCH_REPEAT : FETCH_NORMAL;
    builder_instruction(builder, record.value, record.size, branch,
                        record.size == 0 ? FETCH_LABEL : fetch);
    /* Afterwards, because the block that this instruction ends was judged by the old bytes. */
    if (reader->encoding_size > 0)
        overlap_judge_observe(reader->judge, record.value, reader->encoding, reader->encoding_size);
    reader->encoding_size = 0;
}

static void read_flush(struct reader *reader, struct record record)
{
    bool is_end = record.type == DR_CODE_FLUSH_END || record.type == DR_DATA_FLUSH_END;
    if (!is_end)
        builder_mark(reader->builder,
                     record.type == DR_CODE_FLUSH ? MARK_CODE_FLUSH : MARK_DATA_FLUSH,
                     record.value);
    if (is_end || record.size > 0)
        builder_mark(reader->builder, MARK_FLUSH_END, record.value + (is_end ? 0 : record.size));
}

static bool read_packed_bytes(struct reader *reader, struct record record)
{
    if (record.size > sizeof record.value)
        return false;
    for (unsigned i = 0; i < record.size; i++) {
        uint8_t byte = (uint8_t)(record.value >> 8 * i);
        if (record.type == DR_BUNDLE)
            builder_instruction(reader->builder, reader->builder->next_address, byte, BRANCH_NONE,
                                FETCH_NORMAL);
        else if (reader->judge && reader->encoding_size < LONGEST_ENCODING)
            reader->encoding[reader->encoding_size++] = byte;
    }
    return true;
}

/* Everything but plain instructions and accesses. Returns false for an invalid record. */
static bool read_rare_record(struct reader *reader, struct record record)
{
    switch (record.type) {
    case DR_MARKER:
        read_marker(reader, record.size, record.value);
        return true;
    case DR_ENCODING:
    case DR_BUNDLE:
        return read_packed_bytes(reader, record);
    case DR_THREAD: {
        uint64_t known = pair_map_get(&reader->pids, record.value, 0);
        switch_thread(reader, known ? known - 1 : reader->segment.pid, record.value);
        return true;
    }
    case DR_PROCESS:
        switch_thread(reader, record.value, reader->segment.tid);
        return true;
    case DR_CODE_FLUSH:
    case DR_CODE_FLUSH_END:
    case DR_DATA_FLUSH:
    case DR_DATA_FLUSH_END:
        read_flush(reader, record);
        return true;
    case DR_THREAD_EXIT:
    case DR_HEADER:
    case DR_FOOTER:
        return true;
    default:
        if (record.type >= DR_TYPE_COUNT || record.size > MAX_INSTRUCTION_LENGTH)
            return false;
        read_instruction(reader, record, reader->meanings[record.type].kind);
        return true;
    }
}

/* Reads up to the plain instruction that starts the next block, and then ends this one. Returns the
 * number of bytes read, which is 0 if the first record is invalid. */
static inline size_t read_block(struct reader *reader, struct span records, size_t record_size)
{
    struct trace_builder *builder = reader->builder;
    bool is_whole = false;
    size_t at = 0;
    for (; at < records.size; at += record_size) {
        struct record record = load_record(records.bytes + at, record_size);
        if (UNLIKELY(record.type >= DR_TYPE_COUNT))
            break;
        struct meaning meaning = reader->meanings[record.type];
        if (meaning.category == IS_ACCESS) {
            builder_access(builder, meaning.kind, record.size,
                           without_tag(record.value, reader->patterns.tag_bits));
        } else if (LIKELY(meaning.category == IS_INSTRUCTION && record.size > 0 &&
                          record.size <= MAX_INSTRUCTION_LENGTH && reader->encoding_size == 0)) {
            if (at == 0) {
                is_whole = builder_starts_block(builder, record.value);
            } else if (builder_starts_block(builder, record.value)) {
                is_whole = is_whole && builder->open.token_count > 0;
                builder_end_block(builder);
                if (is_whole)
                    patterns_learn(&reader->patterns, (struct span){records.bytes, at});
                break;
            }
            builder_instruction(builder, record.value, record.size, meaning.kind, FETCH_NORMAL);
        } else if (!read_rare_record(reader, record)) {
            break;
        }
    }
    return at;
}

/* Returns the number of bytes that were valid records. */
static inline size_t read_records(struct reader *reader, struct span records, size_t record_size)
{
    size_t at = 0;
    for (size_t size = 1; size > 0 && at < records.size; at += size) {
        if (reader->builder->open.token_count == 0 && reader->encoding_size == 0 &&
            reader->high_half == 0)
            at += patterns_replay(&reader->patterns,
                                  (struct span){records.bytes + at, records.size - at});
        size =
            read_block(reader, (struct span){records.bytes + at, records.size - at}, record_size);
    }
    return at;
}

static bool read_window(struct reader *reader, struct error *error)
{
    struct byte_stream *stream = reader->stream;
    size_t record_size = reader->header.record_size;
    struct span records = {stream->window.bytes, stream->window.size / record_size * record_size};
    size_t valid = record_size == RECORD_SIZE_64 ? read_records(reader, records, RECORD_SIZE_64)
                                                 : read_records(reader, records, RECORD_SIZE_32);
    stream_consume(stream, valid);
    if (valid < records.size) {
        struct record record = load_record(stream->window.bytes, record_size);
        return FAIL(error,
                    "%s: byte %" PRIu64 ": corrupt record of type %u and size %u; copy or record "
                    "the trace again",
                    stream->where, stream->consumed, record.type, record.size);
    }
    if (valid > 0)
        reader->last_type = load_record(records.bytes + valid - record_size, record_size).type;
    return true;
}

static bool check_member_name(const struct byte_stream *stream, struct error *error)
{
    static const char prefix[] = "chunk.";
    uint64_t number;
    if (text_starts_with(stream->member_name, prefix) &&
        text_to_u64(stream->member_name + strlen(prefix), &number) && number != stream->member)
        return FAIL(error, "%s: chunk %" PRIu64 " should be here; copy or record the trace again",
                    stream->where, stream->member);
    return true;
}

/* A trace of one window ends with the marker of a second, which holds only the thread's exit. */
static bool has_later_window(struct reader *reader, uint64_t member)
{
    return reader->first_window_end != NO_VALUE &&
           (member + 1 < reader->stream->members ||
            builder_count_references(reader->builder) > reader->first_window_end);
}

static bool read_member(struct reader *reader, uint64_t member, struct error *error)
{
    struct byte_stream *stream = reader->stream;
    if (!stream_select_member(stream, member, error) || !check_member_name(stream, error))
        return false;
    reader->last_type = DR_TYPE_COUNT;
    while (read_window(reader, error) && import_refill(stream, reader->task, error))
        continue;
    /* Members are read alike whether or not one rank reads their neighbours too. */
    builder_end_block(reader->builder);
    overlap_judge_forget(reader->judge);
    builder_flag_source(reader->builder, has_later_window(reader, member) ? PROCESS_SAMPLED : 0);
    builder_flag_source(reader->builder, reader->first_window_end != NO_VALUE ? PROCESS_WINDOW : 0);

    if (error_is_set(error) || import_was_abandoned(reader->task))
        return false;
    if (stream->window.size > 0 ||
        (member + 1 == stream->members && reader->last_type != DR_FOOTER))
        return FAIL(error,
                    "%s: cut short at byte %" PRIu64 ", before the trace's footer; copy or record "
                    "it again",
                    stream->where, stream->consumed + stream->window.size);
    return true;
}

/* The folder that stands for the traced program: above trace/ and trace/window.NNNN/. */
static char *source_folder(const char *path)
{
    if (!path_is_file(path))
        return text_copy(path);
    char *named = path_folder(path);
    char *folder = path_absolute(named);
    free(named);
    if (text_starts_with(path_base_name(folder), "window."))
        *strrchr(folder, '/') = '\0';
    if (text_equal(path_base_name(folder), "trace"))
        *strrchr(folder, '/') = '\0';
    return folder;
}

static char *find_companion(const char *source, const char *name)
{
    static const char *const places[] = {".", "trace", "raw", "aux"};
    for (size_t i = 0; i < COUNT_OF(places); i++) {
        char *path = text_format("%s/%s/%s", source, places[i], name);
        if (path_is_file(path))
            return path;
        free(path);
    }
    return NULL;
}

static bool begin_source(struct reader *reader, struct error *error)
{
    const struct import_task *task = reader->task;
    uint64_t type = reader->header.file_type;
    char *source = source_folder(reader->stream->path);
    char *modules = find_companion(source, "modules.log");
    char *functions = find_companion(source, "funclist.log");
    struct trace_source description = {task->live_command ? task->live_command : source,
                                       "drmemtrace", task->host, task->rank};
    if (builder_begin_source(reader->builder, &description) && modules)
        modules_log_read(modules, task->rules, reader->builder, error);
    if (functions)
        heap_tracker_read_functions(&reader->heap, functions, error);
    if (!(type & DR_FILE_SYNTHETIC_ENCODINGS))
        reader->judge = overlap_judge_create(reader->builder, task->rules);
    builder_flag_source(reader->builder,
                        (type & DR_FILE_FILTERED ? PROCESS_FILTERED : PROCESS_HAS_CALLS) |
                            (type & DR_FILE_INSTRUCTIONS_ONLY ? PROCESS_NO_DATA : 0) |
                            (type & DR_FILE_CORE_SHARDED ? PROCESS_BY_CORE : 0));
    free(functions);
    free(modules);
    free(source);
    return !error_is_set(error);
}

static bool read_trace(struct byte_stream *stream, struct import_task *task, struct error *error)
{
    struct reader reader = {
        .stream = stream,
        .task = task,
        .builder = task->builder,
        .cpu = NO_VALUE,
        .first_window_end = NO_VALUE,
    };
    peek_header(stream->window, &reader.header);
    if (reader.header.version < 1 || reader.header.version > DR_NEWEST_VERSION)
        return FAIL(error,
                    "%s: byte 4: trace version %" PRIu64 " is not among the known 1 to %d; upgrade "
                    "hpcmem, or record with an older DynamoRIO",
                    stream->where, reader.header.version, DR_NEWEST_VERSION);
    list_meanings(reader.meanings);
    reader.patterns = (struct patterns){
        .builder = reader.builder,
        .meanings = reader.meanings,
        .record_size = reader.header.record_size,
        .tag_bits = reader.header.file_type & DR_FILE_AARCH64 ? 8 : 0,
    };
    reader.segment = (struct segment_start){
        .pid = reader.header.pid,
        .tid = reader.header.tid,
        .order_file = task->file_number,
        .order_piece = task->first_piece << 32,
        .ordered_by_time = reader.header.file_type & DR_FILE_CORE_SHARDED,
    };
    bool ok = begin_source(&reader, error);
    builder_begin_segment(reader.builder, reader.segment);
    uint64_t end = min_u64(task->end_piece, stream->members);
    for (uint64_t member = task->first_piece; ok && member < end && !import_pauses(task, member);
         member++)
        ok = read_member(&reader, member, error);

    builder_end_segment(reader.builder);
    overlap_judge_free(reader.judge);
    patterns_free(&reader.patterns);
    heap_tracker_free(&reader.heap);
    pair_map_free(&reader.pids);
    return ok;
}

/* Raw files are useless without the binaries: only drmemtrace's own tools convert them. */
static bool pass_over_raw_file(struct text_list *paths, const struct stat *status,
                               bool is_in_folder, struct error *error)
{
    (void)status;
    const char *path = paths->items[0];
    if (!is_in_folder || !strstr(path, "/raw/") ||
        fnmatch("*.raw?(.*)", path_base_name(path), FNM_EXTMATCH) != 0)
        return true;
    size_t length = 0;
    for (const char *at = path; (at = strstr(at, "/raw/")); at++)
        length = (size_t)(at - path);
    char *folder = text_copy_prefix(path, length);
    char *converted = path_join(folder, "trace");
    bool ok =
        path_is_folder(converted) ||
        FAIL(error,
             "%s: has raw/ but no trace/; convert it first with: drrun -t drmemtrace -indir %s "
             "-tool basic_counts",
             folder, folder);
    free(converted);
    free(folder);
    text_list_free(paths);
    return ok;
}

const struct importer drmemtrace_importer = {
    .name = "drmemtrace trace",
    .kind = "trace",
    .is_trace = true,
    .own_names = "@(*.trace?(.*)|*.memtrace*)",
    .recognises = recognises,
    .read = read_trace,
    .expand = pass_over_raw_file,
};
