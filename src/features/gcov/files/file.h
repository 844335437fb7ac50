/* What .gcno and .gcda files share: words, strings, tagged records and the version. */
#pragma once

#include "base/buffer.h"
#include "base/error.h"

enum { GCOV_LARGEST_FILE = 1 << 30 };

enum gcov_file_kind { GCOV_OTHER, GCOV_NOTES, GCOV_DATA };

#define GCOV_DATA_MAGIC UINT32_C(0x67636461)
#define GCOV_TAG_FUNCTION UINT32_C(0x01000000)

struct gcov_header {
    uint32_t version;
    uint32_t stamp;
    uint32_t checksum;
    uint32_t major; /* of the GCC whose layout it has */
    bool is_clang;  /* known once a function has been read */
};

struct gcov_identity {
    uint32_t ident;
    uint32_t line_checksum;
    uint32_t graph_checksum;
};

/* Clang writes the layout of GCC 4.8 up to version 19, and from then on that of GCC 11.1. */
enum { OLD_CLANG_LAYOUT = 4 };

/* The bytes in one unit of a record's length. */
static inline uint32_t gcov_length_unit(const struct gcov_header *header)
{
    return header->major >= 12 ? 1 : 4;
}

/* Reading past `end` gives zeros and sets `is_overrun`. */
struct gcov_reader {
    const uint8_t *bytes;
    size_t offset;
    size_t end;
    bool is_swapped;
    bool is_overrun;
    struct gcov_header header;
};

struct gcov_record {
    uint32_t tag;
    size_t size;   /* in bytes */
    bool is_zeros; /* it has that size, but no payload in the file */
    struct gcov_reader payload;
};

enum gcov_file_kind gcov_identify(const uint8_t *bytes, size_t size);

/* Reads the header. Here and in the other readers, an error does not name the file. */
bool gcov_reader_open(struct gcov_reader *reader, enum gcov_file_kind kind, const uint8_t *bytes,
                      size_t size, struct error *error);

static inline bool gcov_has_more(const struct gcov_reader *reader)
{
    return reader->offset < reader->end;
}

uint32_t gcov_read_word(struct gcov_reader *reader);
void gcov_read_counters(struct gcov_reader *reader, uint64_t *counters, size_t count);

/* Reads the start of a function's record, and learns from it whether Clang wrote the file. */
struct gcov_identity gcov_read_identity(struct gcov_reader *reader, struct gcov_header *header);

/* Points into the file; empty for a null string. */
const char *gcov_read_string(struct gcov_reader *reader);

/* False at the end of the file, and on failure. */
bool gcov_next_record(struct gcov_reader *reader, struct gcov_record *record, struct error *error);

/* Reports damage at the reader's place. Returns false. */
bool gcov_damaged(const struct gcov_reader *reader, const char *what, struct error *error);
