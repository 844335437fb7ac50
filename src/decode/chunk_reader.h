/* Reads and decodes the chunks of a slice, one process at a time. It keeps one file open. */
#pragma once

#include "decode/decoder.h"
#include "decode/event_index.h"
#include "decode/slice.h"
#include "store/trace_part.h"

struct slice_chunk {
    struct chunk_row row;
    uint64_t number; /* in its part */
    const struct slice_piece *segment;
    struct block_range dictionary;
};

struct chunk_reader {
    const struct catalog *catalog;
    struct ledger *ledger;
    uint32_t part;
    struct trace_part *file;
    struct event_index events;

    /* Of the loaded process. */
    uint32_t process;
    struct code code;
    ARRAY(struct slice_chunk) chunks;
    struct decoder decoder;
};

struct chunk_reader chunk_reader_create(const struct catalog *catalog, struct ledger *ledger);
void chunk_reader_free(struct chunk_reader *reader);

/* Loads the index and the code of the slice's chunks of one process, unless they are loaded. */
bool chunk_reader_load(struct chunk_reader *reader, const struct slice *slice, uint32_t process,
                       struct error *error);

/* What a batch holds beside its counts. The order is left to decode_order, and needs the others. */
enum batch_view { VIEW_COLUMNS = 1 << 0, VIEW_LAPS = 1 << 1, VIEW_ORDER = 1 << 2 };

/* Reads only the tracks that the views need. The batch is valid until the next call. */
bool chunk_reader_read(struct chunk_reader *reader, const struct slice_chunk *chunk, unsigned views,
                       struct batch *batch, struct error *error);

/* The open file of a part, until another is asked for; NULL on failure. */
struct trace_part *chunk_reader_part(struct chunk_reader *reader, uint32_t part,
                                     struct error *error);
