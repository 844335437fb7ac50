/* A user's table of memory references. */
#include "import/table/addresses.h"

#include <strings.h>

/* As a number in the table, a kind is one of these. */
enum row_kind { ROW_LOAD, ROW_STORE, ROW_MODIFY, ROW_PREFETCH, ROW_FETCH, ROW_KIND_COUNT };

enum { ROW_KIND = OWNER_WIDTH, ROW_SIZE, ROW_ADDRESS, ROW_PC, ROW_WIDTH };

/* Threads may alternate row by row, so this many rows are sorted by thread at a time. */
enum { BATCH_ROWS = 1 << 20 };

struct reference_table {
    struct table_reader *reader;
    struct table batch;
    struct address_column addresses;
    struct address_column pcs;
    uint64_t batches;
    char *module; /* NULL until a row names it */
};

static enum row_kind read_kind(const struct table_reader *reader)
{
    enum { SPELLINGS = 6 };
    static const char *const spellings[ROW_KIND_COUNT][SPELLINGS] = {
        {"load", "read", "l", "r", "0"},
        {"store", "write", "s", "w", "1"},
        {"modify", "m", "2"},
        {"prefetch", "p", "3"},
        {"instruction", "instr", "fetch", "ifetch", "i", "4"},
    };
    const struct user_cell *cell = &reader->cells[reader->columns[ROLE_KIND]];
    for (enum row_kind kind = 0; kind < ROW_KIND_COUNT; kind++) {
        if (!cell->text && cell->number == kind)
            return kind;
        for (size_t i = 0; cell->text && i < SPELLINGS && spellings[kind][i]; i++)
            if (strcasecmp(spellings[kind][i], cell->text) == 0)
                return kind;
    }
    table_reject(reader, reader->columns[ROLE_KIND],
                 "give load, store, modify, prefetch or instruction, or 0 to 4 for these");
    return ROW_LOAD;
}

static void read_row(struct reference_table *trace)
{
    const struct table_reader *reader = trace->reader;
    uint64_t *row = table_add(&trace->batch, NULL);
    table_read_owner(reader, row);
    row[ROW_KIND] = read_kind(reader);
    row[ROW_SIZE] = table_number(reader, reader->columns[ROLE_SIZE], false);
    row[ROW_ADDRESS] = address_column_read(&trace->addresses);
    row[ROW_PC] = address_column_read(&trace->pcs);
    if (row[ROW_SIZE] > (row[ROW_KIND] == ROW_FETCH ? MAX_INSTRUCTION_LENGTH : MAX_ACCESS_SIZE))
        table_reject(reader, reader->columns[ROLE_SIZE],
                     "an access has less than 16 MiB, and an instruction less than 256 bytes");

    const char *module = table_text(reader, ROLE_MODULE);
    if (!trace->module && *module)
        trace->module = text_copy(module);
    if (*module && !text_equal(module, trace->module))
        table_reject(reader, reader->columns[ROLE_MODULE],
                     "a trace table can name one module only");
}

static void add_reference(struct trace_builder *builder, const uint64_t *row)
{
    static const enum access_kind kinds[] = {ACCESS_LOAD, ACCESS_STORE, ACCESS_MODIFY,
                                             ACCESS_PREFETCH};
    if (row[ROW_KIND] == ROW_FETCH) {
        builder_instruction(builder, row[ROW_ADDRESS], (uint32_t)row[ROW_SIZE], BRANCH_UNKNOWN,
                            FETCH_NORMAL);
        return;
    }
    /* An access belongs to the instruction before it, unless it names another. */
    bool follows_fetch =
        builder->open.token_count > 0 && builder->next_address != builder->last_address;
    if (!follows_fetch || (row[ROW_PC] != 0 && row[ROW_PC] != builder->last_address)) {
        builder_end_block(builder);
        builder_instruction(builder, row[ROW_PC], 0, BRANCH_NONE, FETCH_LABEL);
    }
    builder_access(builder, kinds[row[ROW_KIND]], (uint32_t)row[ROW_SIZE], row[ROW_ADDRESS]);
}

static void store_batch(struct reference_table *trace)
{
    const struct import_task *task = trace->reader->task;
    if (!address_column_settle(&trace->addresses, &trace->pcs) ||
        !address_column_settle(&trace->pcs, &trace->addresses))
        return;
    table_sort(&trace->batch, order_by_keys(OWNER_WIDTH));
    for (size_t i = 0; i < trace->batch.rows; i++) {
        const uint64_t *row = table_row(&trace->batch, i);
        if (i == 0 || compare_rows(order_by_keys(OWNER_WIDTH), row - ROW_WIDTH, row) != 0) {
            if (table_begin_source(trace->reader, row) && trace->module)
                builder_load_module(
                    task->builder,
                    &(struct loaded_module){0, NO_VALUE, 0, trace->module, "", MAPPING_GUESSED});
            builder_begin_segment(task->builder,
                                  (struct segment_start){row[OWNER_PID], row[OWNER_TID],
                                                         task->file_number, trace->batches,
                                                         .ordered_by_time = false});
        }
        add_reference(task->builder, row);
    }
    trace->batch.rows = 0;
    trace->batches++;
}

void table_import_trace(struct table_reader *reader)
{
    struct reference_table trace = {
        .reader = reader,
        .batch = table_create("", "", "rank pid tid kind size address pc"),
        .addresses = {.reader = reader,
                      .role = ROLE_ADDRESS,
                      .rows = &trace.batch,
                      .field = ROW_ADDRESS},
        .pcs = {.reader = reader, .role = ROLE_PC, .rows = &trace.batch, .field = ROW_PC},
    };
    while (table_reader_next(reader)) {
        if (trace.batch.rows == BATCH_ROWS)
            store_batch(&trace);
        read_row(&trace);
    }
    if (trace.batch.rows == 0 && !import_was_abandoned(reader->task))
        error_set(reader->error, EXIT_FAILED,
                  "%s: the table has a header but no rows; export it again", reader->path);
    if (!error_is_set(reader->error))
        store_batch(&trace);
    table_free(&trace.batch);
    free(trace.module);
}
