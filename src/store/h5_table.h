/* A one-dimensional dataset of rows, shuffled and deflated, read and written by whole chunks.
 * Private to this folder. */
#pragma once

#include "store/h5_file.h"

enum { TABLE_CHUNK_ROWS = 2048 };

struct h5_layout {
    const char *name;
    const char *fields; /* names of 64-bit fields, separated by spaces; NULL for plain integers */
    struct chunk_shape shape;
    bool is_raw; /* only the last chunk, which is padded, goes through the filters */
};

struct h5_table {
    struct h5_file *file; /* NULL in a closed table */
    char *name;
    hid_t id;
    struct chunk_shape shape;
    bool is_raw;
    uint64_t rows;
    struct buffer chunk;   /* rows yet to be written, or the chunk last read */
    uint64_t cached_chunk; /* when reading */
    uint64_t written_rows; /* when writing: those in whole chunks are `rows` */
};

/* Writing reports to the file's error. */
void h5_table_create(struct h5_table *table, struct h5_file *file, const struct h5_layout *layout);
void h5_table_append(struct h5_table *table, const void *rows, size_t count);

/* Writes the pending rows too, and goes on collecting their chunk. */
void h5_table_flush(struct h5_table *table);

/* Opens a dataset that the file itself holds, as opposed to a link into another file. */
hid_t h5_open_dataset(const struct h5_file *file, const char *name);

/* Checks that the dataset has exactly this layout. */
bool h5_table_open(struct h5_table *table, struct h5_file *file, const struct h5_layout *layout,
                   struct error *error);
bool h5_table_read(struct h5_table *table, uint64_t first, size_t count, void *rows,
                   struct error *error);

/* Reads the first `count` rows of a chunk, and checks them against their CRC-32. */
bool h5_table_read_chunk(struct h5_table *table, uint64_t chunk, size_t count, uint64_t crc32,
                         void *rows, struct error *error);

/* Writes what is pending. Accepts a zeroed table. */
void h5_table_close(struct h5_table *table);
