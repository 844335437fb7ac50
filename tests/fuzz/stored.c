/* Targets for stores and profiles. Damage to their bytes only ever meets a checksum. So the input
 * is a list of changes to a sound file's tables, which are written anew and then analyzed. */
#include "targets.h"

#include "cli/command_line.h"
#include "cli/options.h"
#include "decode/decoder.h"
#include "store/profile_file.h"
#include "store/trace_part.h"
#include "system/path.h"

#include <getopt.h>
#include <string.h>

#define SAMPLES HPCMEM_TEST_DATA "/version-2/"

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

static void analyze(const char *options, char *input)
{
    struct text_list words = text_split(options, " ");
    char *result = scratch_path("result");
    text_list_add(&words, "--no-symbols");
    text_list_add(&words, "-qfxml,csv,txt,html,v4,callgrind");
    ARRAY_PUSH(&words, text_format("-o%s", result));
    ARRAY_PUSH(&words, input);

    struct request request;
    request_begin(&request, core_options);
    struct command_line line;
    struct error error = {0};
    optind = 0;
    if (!command_line_parse((int)words.count, words.items, &line, &request, &error))
        fatal("%s", error.message);
    line.command->run(&request, &TEAM_OF_ONE, &error);
    remove_tree(input);
    remove_tree(result);
    request_free(&request);
    text_list_free(&words);
    free(result);
}

static void copy_chunks(struct fuzz_input input, struct trace_part *from, struct trace_sink to)
{
    struct error error = {0};
    size_t count;
    struct chunk_row *rows = trace_part_read_table(from, TRACE_CHUNKS, &count, &error);
    struct decoder columns = decoder_create();
    for (size_t i = 0; i < count; i++) {
        struct chunk_row row = rows[i];
        trace_part_read_chunk(from, i, &row, columns.block_ids, columns.deltas, &error);
        apply_changes(input, TRACE_TABLE_COUNT, columns.block_ids, row.blocks * sizeof(uint32_t));
        apply_changes(input, TRACE_TABLE_COUNT + 1, columns.deltas,
                      row.addresses * sizeof(uint64_t));
        apply_changes(input, TRACE_CHUNKS, &row, sizeof row);
        row.blocks = min_u64(row.blocks, CHUNK_BLOCKS);
        row.addresses = min_u64(row.addresses, CHUNK_ADDRESSES);
        to.write_chunk(to.context, row, columns.block_ids, columns.deltas);
    }
    decoder_free(&columns);
    free(rows);
}

/* The first byte of both targets' input chooses the sample. */
static bool chooses_recorded(struct fuzz_input input)
{
    return input.size == 0 || input.bytes[0] % 2 == 0;
}

void fuzz_store(struct fuzz_input input)
{
    bool is_recorded = chooses_recorded(input);
    struct error error = {0};
    char *path = scratch_path("part-000000.h5");
    struct trace_part *from = trace_part_open(is_recorded ? SAMPLES "recorded/part-000000.h5"
                                                          : SAMPLES "imported/part-000000.h5",
                                              &error);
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
    analyze(is_recorded ? "hpcmem -a all -M stats" : "hpcmem -M stats", path);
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
    analyze("hpcmem -M stats", path);
}
