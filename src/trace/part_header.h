/* The small tables of one store part: enough to plan a scan without reading its chunks. */
#pragma once

#include "base/buffer.h"
#include "base/text.h"
#include "trace/trace_format.h"

struct part_header {
    char *path;
    char *set; /* shared by all parts of one store */
    uint64_t part;
    uint64_t parts; /* only those up to this one, if the launcher told no size */
    uint64_t version;
    uint64_t bytes;
    ARRAY(char) text;
    ARRAY(struct process_row) processes;
    ARRAY(struct mapping_row) mappings;
    ARRAY(struct segment_row) segments;
    ARRAY(struct dictionary_row) dictionaries;
    ARRAY(struct unit_row) units;
};

struct part_headers {
    ARRAY_FIELDS(struct part_header);
};

static inline const char *part_text(const struct part_header *header, uint64_t offset)
{
    return header->text.items + offset;
}

/* Whether every offset and range stays inside tables of the given numbers of rows. */
bool part_header_is_consistent(const struct part_header *header,
                               const uint64_t rows[TRACE_TABLE_COUNT]);

void part_header_pack(const struct part_header *header, struct buffer *buffer);
struct part_header part_header_unpack(struct unpacker *unpacker);
void part_header_free(struct part_header *header);

/* Sorts by set and part, and checks that each set has every part once. With a list for `gaps`,
 * missing parts are no error, and are described there. */
bool part_headers_check_sets(struct part_headers *headers, struct text_list *gaps,
                             struct error *error);
