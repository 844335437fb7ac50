/* The rows of a CSV file that hpcmem has written, and that a spreadsheet may have saved again. */
#pragma once

#include "base/buffer.h"
#include "base/csv_fields.h"
#include "base/error.h"

#include <stdio.h>

#define WRITE_AGAIN "write the result again"

/* Start with the first three members set. */
struct row_reader {
    FILE *stream;
    const char *path;
    struct error *error;
    struct csv_fields fields; /* of the latest row */
    size_t line_number;
    char *line;
    size_t line_capacity;
    struct buffer row;
};

/* Reads the first row, which must begin with these columns. */
bool row_reader_header(struct row_reader *reader, const char *spaced_names, const char *remedy);

/* Skips empty rows. False at the end, and for a row that has not `width` fields, which fails. */
bool row_reader_next(struct row_reader *reader, size_t width);

/* Without the apostrophe that keeps spreadsheets from evaluating a text. */
const char *row_reader_text(const struct row_reader *reader, size_t column);

/* Fails because of a field that should hold a number. */
bool row_reader_reject_number(const struct row_reader *reader, size_t column);

/* Closes the stream too. */
void row_reader_close(struct row_reader *reader);
