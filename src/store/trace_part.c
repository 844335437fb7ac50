#include "store/trace_part.h"

#include "store/old_chunks.h"
#include "store/stored_tracks.h"
#include "trace/gc_event.h"

#include <inttypes.h>
#include <sys/random.h>
#include <sys/stat.h>

static const struct h5_kind trace_kind = {
    .name = TRACE_PART_KIND,
    .version = TRACE_PART_VERSION,
    .remedy = "restore the file, or import or record the trace again",
};

enum { WORD_CHUNK_ROWS = 1 << 16, TRACK_CHUNK_BYTES = 1 << 16 };
enum { DATASET_TRACKS = TRACE_TABLE_COUNT, DATASET_COUNT };

#define ROWS_OF(type) .shape = {sizeof(type), TABLE_CHUNK_ROWS}

static const struct h5_layout layouts[DATASET_COUNT] = {
    [TRACE_TEXT] = {"text", NULL, ROWS_OF(char)},
    [TRACE_PROCESSES] = {"processes", "source pid rank host tracer flags first_mapping mappings",
                         ROWS_OF(struct process_row)},
    [TRACE_MAPPINGS] = {"mappings", "start end bias path build_id flags",
                        ROWS_OF(struct mapping_row)},
    [TRACE_SEGMENTS] = {"segments",
                        "process tid order_time order_file order_piece first_chunk chunks "
                        "first_mark marks first_heap_event heap_events blocks instructions "
                        "addresses timestamp stack_low stack_high",
                        ROWS_OF(struct segment_row)},
    [TRACE_DICTIONARIES] = {"dictionaries",
                            "first_block blocks first_instruction instructions first_site sites",
                            ROWS_OF(struct dictionary_row)},
    [TRACE_BLOCKS] = {"blocks", "address mapping instructions", ROWS_OF(struct block_row)},
    [TRACE_INSTRUCTIONS] = {"instructions", "length branch fetch sites",
                            ROWS_OF(struct instruction_row)},
    [TRACE_SITES] = {"sites", "kind size base", ROWS_OF(struct site_row)},
    [TRACE_CHUNKS] = {"chunks",
                      "segment dictionary position blocks addresses instructions timestamp "
                      "first_byte order_bytes summary_bytes column_bytes packed_bytes",
                      ROWS_OF(struct chunk_row)},
    [TRACE_MARKS] = {"marks", "position kind value", ROWS_OF(struct mark_row)},
    [TRACE_HEAP] = {"heap", "position kind function address size caller", ROWS_OF(struct heap_row)},
    [TRACE_UNITS] = {"units", "segment kind first_row rows label", ROWS_OF(struct unit_row)},
    [TRACE_NAMES] = {"names", NULL, ROWS_OF(char)},
    [TRACE_PLACES] = {"places", "module function_file function file line",
                      ROWS_OF(struct place_row)},
    [TRACE_COSTS] = {"costs", "mapping address metric value", ROWS_OF(struct cost_row)},
    [TRACE_WORDS] = {"words", NULL, .shape = {sizeof(uint32_t), WORD_CHUNK_ROWS}},
    [TRACE_GC_EVENTS] = {"gc_events", "time cycle kind name a b c d e f", ROWS_OF(struct gc_event)},
    [TRACE_FRAMES] = {"frames", "parent kind mapping address", ROWS_OF(struct frame_row)},
    [DATASET_TRACKS] = {"tracks", NULL, {1, TRACK_CHUNK_BYTES}, .is_raw = true},
};

struct trace_part {
    struct h5_file file;
    struct h5_table tables[DATASET_COUNT];
    struct track_codec codec;
    uint64_t track_bytes;               /* written so far */
    struct old_chunks *old;             /* NULL in a part of today's version */
    uint64_t checkpoint[DATASET_COUNT]; /* the rows that count, in an unfinished part */
};

char *trace_part_path(const char *store, uint64_t part)
{
    return text_format("%s/part-%06" PRIu64 ".h5", store, part);
}

char *trace_set_name(void)
{
    uint64_t random[2];
    if (getrandom(random, sizeof random, 0) != sizeof random)
        fatal("error: the system gives no random numbers to name the store");
    return text_format("%016" PRIx64 "%016" PRIx64, random[0], random[1]);
}

static struct trace_part *close_if_failed(struct trace_part *part, const struct error *error)
{
    if (!error_is_set(error))
        return part;
    trace_part_close(part);
    return NULL;
}

struct trace_part *trace_part_create(const char *path, struct error *error)
{
    struct trace_part *created = allocate(1, sizeof *created);
    struct h5_file *file = &created->file;
    h5_create(file, path, &trace_kind, error);
    for (size_t i = 0; i < DATASET_COUNT && !error_is_set(error); i++)
        h5_table_create(&created->tables[i], file, &layouts[i]);
    return close_if_failed(created, error);
}

static void append_rows(void *context, enum trace_table table, const void *rows, size_t count)
{
    struct trace_part *part = context;
    h5_table_append(&part->tables[table], rows, count);
}

static void write_chunk(void *context, struct chunk_row row, const struct chunk_tracks *tracks)
{
    struct trace_part *part = context;
    const struct buffer *stored = &part->codec.stored;
    tracks_store(&part->codec, tracks, &row);
    row.first_byte = part->track_bytes;
    part->track_bytes += stored->count;
    h5_table_append(&part->tables[DATASET_TRACKS], stored->items, stored->count);
    h5_table_append(&part->tables[TRACE_CHUNKS], &row, 1);
}

struct trace_sink trace_part_sink(struct trace_part *part)
{
    return (struct trace_sink){.context = part, .append = append_rows, .write_chunk = write_chunk};
}

bool trace_part_write_failed(const struct trace_part *part)
{
    return part->file.has_failed;
}

void trace_part_write_origin(struct trace_part *part, const char *origin)
{
    h5_write_text(&part->file, part->file.id, "origin", origin);
}

char *trace_part_read_origin(const char *path)
{
    struct h5_file file;
    char *origin = h5_open(&file, path, &trace_kind, &(struct error){0})
                       ? h5_read_text(file.id, "origin")
                       : text_copy("");
    h5_close(&file);
    return origin;
}

static void write_set(struct h5_file *file, const char *set, uint64_t part, uint64_t parts)
{
    h5_write_text(file, file->id, "set", set);
    h5_write_number(file, file->id, "part", part);
    h5_write_number(file, file->id, "parts", parts);
}

void trace_part_name_set(struct trace_part *part, const char *set, uint64_t number, uint64_t parts)
{
    write_set(&part->file, set, number, parts);
}

void trace_part_name_machine(struct trace_part *part, const char *machine)
{
    h5_write_text(&part->file, part->file.id, "machine", machine);
}

void trace_part_checkpoint(struct trace_part *part)
{
    for (size_t i = 0; i < DATASET_COUNT; i++) {
        h5_table_flush(&part->tables[i]);
        part->checkpoint[i] = part->tables[i].written_rows;
    }
    h5_write_checkpoint(&part->file, part->checkpoint, DATASET_COUNT);
}

uint64_t trace_part_bytes(const struct trace_part *part)
{
    hsize_t size = 0;
    H5Fget_filesize(part->file.id, &size);
    return size + part->tables[DATASET_TRACKS].chunk.count;
}

void trace_part_set_path(struct trace_part *part, const char *path)
{
    free(part->file.path);
    part->file.path = text_copy(path);
}

bool trace_part_join_set(const char *path, const char *set, uint64_t part, uint64_t parts,
                         struct error *error)
{
    struct h5_file file;
    h5_reopen(&file, path, error);
    write_set(&file, set, part, parts);
    h5_close(&file);
    return !error_is_set(error);
}

static uint64_t first_version_with(size_t dataset)
{
    if (dataset == TRACE_CHUNKS || dataset == DATASET_TRACKS)
        return 3;
    return dataset >= TRACE_UNITS ? 2 : 1;
}

static bool is_absent(const struct trace_part *part, size_t dataset)
{
    if (dataset == TRACE_FRAMES)
        return H5Lexists(part->file.id, layouts[dataset].name, H5P_DEFAULT) == 0;
    return part->file.version < first_version_with(dataset);
}

/* Opens the dataset if that is still to do. One that the part need not have has no rows. */
static bool open_dataset(struct trace_part *part, size_t dataset, struct error *error)
{
    struct h5_table *table = &part->tables[dataset];
    if (table->file || is_absent(part, dataset))
        return true;
    if (!h5_table_open(table, &part->file, &layouts[dataset], error)) {
        h5_table_close(table);
        return false;
    }
    if (part->file.is_unfinished)
        table->rows = min_u64(table->rows, part->checkpoint[dataset]);
    return true;
}

static struct trace_part *open_part(const char *path, bool opens_all, struct error *error)
{
    struct trace_part *part = allocate(1, sizeof *part);
    h5_open(&part->file, path, &trace_kind, error);
    if (part->file.is_unfinished &&
        !h5_read_checkpoint(&part->file, part->checkpoint, DATASET_COUNT))
        h5_damaged(&part->file, error, "half-written, and its checkpoint is damaged");
    bool is_old = part->file.version < first_version_with(DATASET_TRACKS);
    for (size_t i = 0; (opens_all || is_old) && i < DATASET_COUNT && !error_is_set(error); i++)
        open_dataset(part, i, error);
    if (!error_is_set(error) && is_old)
        part->old = old_chunks_open(&part->file, part->tables, error);
    return close_if_failed(part, error);
}

struct trace_part *trace_part_open(const char *path, struct error *error)
{
    return open_part(path, true, error);
}

struct trace_part *trace_part_open_again(const char *path, struct error *error)
{
    return open_part(path, false, error);
}

void trace_part_close(struct trace_part *part)
{
    if (!part)
        return;
    for (size_t i = 0; i < DATASET_COUNT; i++)
        h5_table_close(&part->tables[i]);
    old_chunks_close(part->old);
    track_codec_free(&part->codec);
    h5_close(&part->file);
    free(part);
}

size_t trace_row_size(enum trace_table table)
{
    return layouts[table].shape.row_size;
}

uint64_t trace_part_count_rows(const struct trace_part *part, enum trace_table table)
{
    return max_u64(part->tables[table].rows, part->tables[table].written_rows);
}

void *trace_part_read_rows(struct trace_part *part, enum trace_table table, uint64_t first,
                           size_t count, struct error *error)
{
    void *rows = allocate(count, trace_row_size(table));
    if (table == TRACE_CHUNKS && part->old)
        old_chunks_read_rows(part->old, first, count, rows, error);
    else
        trace_part_copy_rows(part, table, first, count, rows, error);
    return rows;
}

bool trace_part_copy_rows(struct trace_part *part, enum trace_table table, uint64_t first,
                          size_t count, void *rows, struct error *error)
{
    return count == 0 || (open_dataset(part, table, error) &&
                          h5_table_read(&part->tables[table], first, count, rows, error));
}

void *trace_part_read_table(struct trace_part *part, enum trace_table table, size_t *count,
                            struct error *error)
{
    open_dataset(part, table, error);
    *count = part->tables[table].rows;
    return trace_part_read_rows(part, table, 0, *count, error);
}

/* Returns false if a segment points outside the part's tables. */
static bool summarize_segments(struct trace_part *part, struct part_header *header,
                               const uint64_t rows[TRACE_TABLE_COUNT], struct error *error)
{
    struct segment_summary summary = segment_summary_begin(header, rows);
    bool fits = true;
    while (fits && summary.segments < rows[TRACE_SEGMENTS] && !error_is_set(error)) {
        size_t count = min_u64(rows[TRACE_SEGMENTS] - summary.segments, TABLE_CHUNK_ROWS);
        struct segment_row *window =
            trace_part_read_rows(part, TRACE_SEGMENTS, summary.segments, count, error);
        fits = segment_summary_add(&summary, window, count);
        free(window);
    }
    segment_summary_end(&summary);
    return fits;
}

bool trace_part_read_header(struct trace_part *part, struct part_header *header,
                            struct error *error)
{
    const struct h5_file *file = &part->file;
    struct stat status = {0};
    stat(file->path, &status);
    *header = (struct part_header){
        .path = text_copy(file->path),
        .set = h5_read_text(file->id, "set"),
        .machine = h5_read_text(file->id, "machine"),
        .part = h5_read_number(file->id, "part"),
        .parts = h5_read_number(file->id, "parts"),
        .version = file->version,
        .bytes = (uint64_t)status.st_size,
    };
    header->text.items = trace_part_read_table(part, TRACE_TEXT, &header->text.count, error);
    header->processes.items =
        trace_part_read_table(part, TRACE_PROCESSES, &header->processes.count, error);
    for (size_t i = 0; file->is_unfinished && i < header->processes.count; i++)
        header->processes.items[i].flags |= PROCESS_UNFINISHED;
    header->mappings.items =
        trace_part_read_table(part, TRACE_MAPPINGS, &header->mappings.count, error);
    header->dictionaries.items =
        trace_part_read_table(part, TRACE_DICTIONARIES, &header->dictionaries.count, error);

    header->units.items = trace_part_read_table(part, TRACE_UNITS, &header->units.count, error);

    uint64_t rows[TRACE_TABLE_COUNT];
    for (size_t i = 0; i < TRACE_TABLE_COUNT; i++)
        rows[i] = part->tables[i].rows;
    if (header->parts == NO_VALUE)
        h5_damaged(file, error, "half-written: its import did not finish");
    else if (!part_header_is_consistent(header, rows) ||
             !summarize_segments(part, header, rows, error))
        h5_damaged(file, error,
                   "its processes, mappings, segments or units point outside its tables");
    return !error_is_set(error);
}

static bool report_damaged_chunk(const struct trace_part *part, uint64_t chunk, struct error *error)
{
    return h5_damaged(&part->file, error, "chunk %" PRIu64 " of the trace fails its checksum",
                      chunk);
}

bool trace_part_read_chunk(struct trace_part *part, uint64_t chunk, const struct chunk_row *row,
                           struct track_range wanted, struct chunk_tracks *tracks,
                           struct error *error)
{
    if (part->old)
        return old_chunks_read(part->old, chunk, wanted, tracks, error);
    if (!open_dataset(part, DATASET_TRACKS, error))
        return false;
    struct buffer *stored = &part->codec.stored;
    uint64_t first = row->first_byte;
    for (enum track_kind kind = 0; kind < wanted.end; first += row->track_bytes[kind++]) {
        uint64_t size = row->track_bytes[kind];
        if (kind < wanted.first)
            continue;
        if (size > LONGEST_TRACK)
            return report_damaged_chunk(part, chunk, error);
        if (!h5_table_read(&part->tables[DATASET_TRACKS], first, size, ARRAY_RESERVE(stored, size),
                           error))
            return false;
        if (!track_load(&part->codec, stored->items, size, &tracks->of[kind]))
            return report_damaged_chunk(part, chunk, error);
    }
    return true;
}

static bool read_chunks(struct trace_part *part, uint64_t first, const struct chunk_row *rows,
                        size_t count, const struct trace_sink *copy, struct error *error)
{
    struct chunk_tracks tracks = {0};
    for (size_t i = 0; i < count && !error_is_set(error); i++)
        if (trace_part_read_chunk(part, first + i, &rows[i], ALL_TRACKS, &tracks, error) && copy)
            copy->write_chunk(copy->context, rows[i], &tracks);
    chunk_tracks_free(&tracks);
    return !error_is_set(error);
}

/* Without a sink, the rows are only checked. */
static bool read_through(struct trace_part *part, enum trace_table table,
                         const struct trace_sink *copy, struct error *error)
{
    open_dataset(part, table, error);
    uint64_t total = part->tables[table].rows;
    for (uint64_t first = 0; first < total && !error_is_set(error); first += WORD_CHUNK_ROWS) {
        size_t count = min_u64(total - first, WORD_CHUNK_ROWS);
        void *rows = trace_part_read_rows(part, table, first, count, error);
        if (table == TRACE_CHUNKS)
            read_chunks(part, first, rows, count, copy, error);
        else if (copy)
            copy->append(copy->context, table, rows, count);
        free(rows);
    }
    return !error_is_set(error);
}

bool trace_part_verify_table(struct trace_part *part, enum trace_table table, struct error *error)
{
    return read_through(part, table, NULL, error);
}

bool trace_part_copy(struct trace_part *part, const struct trace_sink *copy, struct error *error)
{
    for (enum trace_table table = 0; table < TRACE_TABLE_COUNT; table++)
        read_through(part, table, copy, error);
    return !error_is_set(error);
}

bool trace_part_verify(struct trace_part *part, struct error *error)
{
    return trace_part_copy(part, NULL, error);
}

bool trace_part_inconsistent(const char *path, const char *what, uint64_t index,
                             struct error *error)
{
    return FAIL(error, "%s: %s %" PRIu64 " contradicts the part's other tables; %s", path, what,
                index, trace_kind.remedy);
}
