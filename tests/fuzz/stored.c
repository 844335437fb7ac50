/* Targets for stores and profiles. Damage to their bytes only ever meets a checksum. So the input
 * is a list of changes to a sound file's tables, which are written anew and then analyzed. */
#include "targets.h"

#include "cli/command_line.h"
#include "cli/options.h"
#include "store/h5_file.h"
#include "store/profile_file.h"
#include "store/trace_part.h"
#include "system/path.h"

#include <getopt.h>
#include <libdeflate.h>
#include <string.h>

#define SAMPLES HPCMEM_TEST_DATA "/version-2/"
#define SEEDS HPCMEM_TEST_DATA "/fuzz-seeds/"

struct change {
    uint8_t table;
    uint8_t width; /* in bytes, modulo 8, minus 1 */
    uint16_t place;
    uint32_t value; /* signed */
};

static void apply_changes(struct fuzz_input input, size_t table, void *rows, size_t size)
{
    for (size_t at = 1; size > 0 && at + sizeof(struct change) <= input.size;
         at += sizeof(struct change)) {
        struct change change;
        memcpy(&change, input.bytes + at, sizeof change);
        if (change.table % 64 != table)
            continue;
        uint64_t value = sign_extend(change.value, sizeof change.value);
        size_t offset = (size_t)change.place * (change.table < 128 ? sizeof value : 1) % size;
        memcpy((char *)rows + offset, &value, min_u64(change.width % 8U + 1, size - offset));
    }
}

#define ANALYZE "hpcmem --no-symbols -qfxml,csv,txt,html,v4,callgrind,folded -M stats"

/* Frees the words. */
static void run_words(struct text_list *words)
{
    struct request request;
    request_begin(&request, core_options);
    struct command_line line;
    struct error error = {0};
    optind = 0;
    if (!command_line_parse((int)words->count, words->items, &line, &request, &error))
        fatal("%s", error.message);
    line.command->run(&request, &TEAM_OF_ONE, &error);
    request_free(&request);
    text_list_free(words);
}

/* Removes and frees the input. */
static void run_command(const char *command, char *input)
{
    struct text_list words = text_split(command, " ");
    char *result = scratch_path("result");
    ARRAY_PUSH(&words, text_format("-o%s", result));
    text_list_add(&words, input);
    run_words(&words);
    remove_tree(input);
    remove_tree(result);
    free(input);
    free(result);
}

static void copy_chunks(struct fuzz_input input, struct trace_part *from, struct trace_sink to)
{
    struct error error = {0};
    size_t count;
    struct chunk_row *rows = trace_part_read_table(from, TRACE_CHUNKS, &count, &error);
    struct chunk_tracks tracks = {0};
    for (size_t i = 0; i < count; i++) {
        trace_part_read_chunk(from, i, &rows[i], ALL_TRACKS, &tracks, &error);
        for (size_t kind = 0; kind < TRACK_KIND_COUNT; kind++)
            apply_changes(input, TRACE_TABLE_COUNT + kind, tracks.of[kind].items,
                          tracks.of[kind].count);
        apply_changes(input, TRACE_CHUNKS, &rows[i], sizeof rows[i]);
        to.write_chunk(to.context, rows[i], &tracks);
    }
    chunk_tracks_free(&tracks);
    free(rows);
}

/* The first byte of the input chooses the sample. */
static bool chooses_recorded(struct fuzz_input input)
{
    return input.size == 0 || input.bytes[0] % 2 == 0;
}

static void analyze_changed(struct fuzz_input input, const char *sample, const char *command)
{
    struct error error = {0};
    char *path = scratch_path("part-000000.h5");
    struct trace_part *from = trace_part_open(sample, &error);
    struct trace_part *to = trace_part_create(path, &error);
    if (error_is_set(&error))
        fatal("%s", error.message);

    struct trace_sink sink = trace_part_sink(to);
    for (enum trace_table table = 0; table < TRACE_TABLE_COUNT; table++) {
        size_t count;
        void *rows = trace_part_read_table(from, table, &count, &error);
        apply_changes(input, table, rows, count * trace_row_size(table));
        sink.append(sink.context, table, rows, table == TRACE_CHUNKS ? 0 : count);
        free(rows);
    }
    copy_chunks(input, from, sink);
    trace_part_close(to);
    trace_part_join_set(path, "fuzz", 0, 1, &error);
    trace_part_close(from);
    run_command(command, path);
}

void fuzz_store(struct fuzz_input input)
{
    if (chooses_recorded(input))
        analyze_changed(input, SAMPLES "recorded/part-000000.h5", ANALYZE " -a all");
    else
        analyze_changed(input, SAMPLES "imported/part-000000.h5", ANALYZE);
}

/* The stored samples have no call paths, so this imports the seeds of the formats that do. */
void fuzz_path_store(struct fuzz_input input)
{
    char *store = scratch_path("paths");
    if (!path_exists(store)) {
        struct text_list words = text_split("hpcmem import -q -o", " ");
        text_list_add(&words, store);
        text_list_add(&words, SEEDS "folded.txt");
        text_list_add(&words, SEEDS "hpcrun.bin");
        text_list_add(&words, SEEDS "perf.txt");
        run_words(&words);
    }
    char *part = trace_part_path(store, 0);
    analyze_changed(input, part, ANALYZE);
    free(part);
    free(store);
}

static struct buffer read_dataset(hid_t file, const char *name)
{
    hid_t dataset = H5Dopen2(file, name, H5P_DEFAULT);
    hid_t type = H5Dget_type(dataset);
    hid_t space = H5Dget_space(dataset);
    size_t size = (size_t)H5Sget_simple_extent_npoints(space) * H5Tget_size(type);
    struct buffer rows = {allocate(size, 1), size, size};
    if (H5Dread(dataset, type, H5S_ALL, H5S_ALL, H5P_DEFAULT, rows.items) < 0)
        fatal("cannot read the sample's %s", name);
    H5Sclose(space);
    H5Tclose(type);
    H5Dclose(dataset);
    return rows;
}

static void write_dataset(hid_t file, const char *name, const void *rows)
{
    hid_t dataset = H5Dopen2(file, name, H5P_DEFAULT);
    hid_t type = H5Dget_type(dataset);
    if (H5Dwrite(dataset, type, H5S_ALL, H5S_ALL, H5P_DEFAULT, rows) < 0)
        fatal("cannot write the sample's %s", name);
    H5Tclose(type);
    H5Dclose(dataset);
}

static uint32_t old_checksum(const struct buffer *column, uint64_t count, size_t width)
{
    return libdeflate_crc32(0, column->items, min_u64(count, column->count / width) * width);
}

/* Changes the dictionary and the first chunk of a part of version 2. */
static void change_old_part(struct fuzz_input input, hid_t file)
{
    enum { IDS, DELTAS, CHUNKS };
    enum { ROW_BLOCKS = 3, ROW_ADDRESSES, ROW_BLOCKS_CRC32 = 7, ROW_ADDRESSES_CRC32 };
    static const char *const names[] = {"block_ids", "address_deltas", "chunks", "dictionaries",
                                        "blocks",    "instructions",   "sites"};
    struct buffer datasets[COUNT_OF(names)];
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        datasets[i] = read_dataset(file, names[i]);
        apply_changes(input, i, datasets[i].items, datasets[i].count);
    }
    uint64_t *row = (void *)datasets[CHUNKS].items;
    row[ROW_BLOCKS_CRC32] = old_checksum(&datasets[IDS], row[ROW_BLOCKS], sizeof(uint32_t));
    row[ROW_ADDRESSES_CRC32] =
        old_checksum(&datasets[DELTAS], row[ROW_ADDRESSES], sizeof(uint64_t));
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        write_dataset(file, names[i], datasets[i].items);
        free(datasets[i].items);
    }
}

/* The first byte chooses whether the part is analyzed or converted. */
void fuzz_old_store(struct fuzz_input input)
{
    struct error error = {0};
    struct buffer sample = {0};
    if (!path_read_file(SAMPLES "recorded/part-000000.h5", SIZE_MAX, &sample, &error))
        fatal("%s", error.message);
    char *path = scratch_file("part-000000.h5", (struct fuzz_input){sample.items, sample.count});
    free(sample.items);
    hid_t file = H5Fopen(path, H5F_ACC_RDWR, H5P_DEFAULT);
    change_old_part(input, file);
    H5Fclose(file);
    bool converts = input.size > 0 && input.bytes[0] % 2 == 1;
    run_command(converts ? "hpcmem import -q" : ANALYZE " -a all", path);
}

void fuzz_profile(struct fuzz_input input)
{
    struct error error = {0};
    struct profile from;
    if (!profile_file_open(chooses_recorded(input) ? SAMPLES "recorded-profile.h5"
                                                   : SAMPLES "joint-profile.h5",
                           &from, &error))
        fatal("%s", error.message);

    char *path = scratch_path("profile.h5");
    struct profile_writer *writer = profile_writer_create(path, &error);
    struct table_sink sink = profile_writer_sink(writer);
    for (size_t i = 0; i < from.tables.count; i++) {
        struct table table = profile_load(&from, from.tables.items[i].schema.name, NO_VALUE);
        apply_changes(input, i, table.cells.items, table.rows * table.width * sizeof(uint64_t));
        sink.append(sink.context, &table, table.cells.items, table.rows);
        table_free(&table);
    }
    profile_writer_close(writer, &from.texts);
    profile_file_close(&from);
    run_command(ANALYZE, path);
}
