/* Turns a chunk's tracks into a batch, in steps, so that nobody pays for a view that is not used.
 * Each step returns false if the tracks contradict each other, the row or the dictionary. */
#pragma once

#include "chunk/tracks.h"
#include "decode/batch.h"

/* Where a chunk's dictionary lies among the code's blocks. */
struct block_range {
    uint32_t first;
    uint32_t count;
};

/* A distinct block of the chunk. */
struct summary_entry {
    uint32_t block;
    uint32_t count;
    uint32_t first_site;
    uint32_t sites;
    uint32_t first_column;

    /* For the order. */
    uint32_t laps;
    uint32_t next_place; /* or PLACED_AS_LOOPS */
    uint32_t unordered;  /* executions that no lap has yet */
};

struct decoded_column {
    uint32_t first;    /* run, or scatter */
    uint32_t runs;     /* 0 for a scatter */
    uint32_t original; /* how many columns back it is, for an echo; otherwise 0 */
    uint32_t taken;    /* of the first run, by loops */
};

/* A zeroed decoder is ready for use. A batch is valid until the next summary. */
struct decoder {
    struct chunk_tracks tracks; /* the caller fills in those that the steps need */
    const struct code *code;
    ARRAY(struct summary_entry) entries;

    ARRAY(struct decoded_column) columns;
    ARRAY(struct run) runs;
    ARRAY(struct scatter) scatters;
    struct u64_array offsets;

    ARRAY(struct lap) laps;
    struct u32_array places; /* the first access of each execution, by entry */
    struct u32_array sites;
    struct u64_array addresses;
    ARRAY(struct loop) loops;
    struct u64_array strides;
};

void decoder_free(struct decoder *decoder);

/* The first step. It needs TRACK_SUMMARY, and fills in `entries` and the batch's counts. */
bool decode_summary(struct decoder *decoder, const struct code *code, const struct chunk_row *row,
                    struct block_range dictionary, struct batch *batch);

/* Gives the runs and scatters, from TRACK_COLUMNS and TRACK_PACKED. */
bool decode_columns(struct decoder *decoder, struct batch *batch);

/* Gives the laps, from TRACK_ORDER. */
bool decode_laps(struct decoder *decoder, struct batch *batch);

/* After all of those: gives the sites, addresses and loops. The laps may have been split, and their
 * blocks replaced by copies. */
void decode_order(struct decoder *decoder, struct batch *batch);
