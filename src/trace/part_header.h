/* The small tables of one store part: enough to plan a scan without reading its chunks. */
#pragma once

#include "base/buffer.h"
#include "base/pair_map.h"
#include "base/text.h"
#include "trace/stretch.h"

struct part_header {
    char *path;
    char *set;     /* shared by all parts of one store */
    char *machine; /* that it was recorded on, as machine_write gives it; or empty */
    uint64_t part;
    uint64_t parts; /* only those up to this one, if the launcher told no size */
    uint64_t version;
    uint64_t bytes;
    ARRAY(char) text;
    ARRAY(struct process_row) processes;
    ARRAY(struct mapping_row) mappings;
    ARRAY(struct part_stretch) stretches;
    ARRAY(struct dictionary_row) dictionaries;
    ARRAY(struct unit_row) units;
    struct u64_array unit_stretches; /* by unit; NO_VALUE for one without a segment */
};

struct part_headers {
    ARRAY_FIELDS(struct part_header);
};

static inline const char *part_text(const struct part_header *header, uint64_t offset)
{
    return header->text.items + offset;
}

/* Sums up a part's segments, as they are read, into the stretches of its header. */
struct segment_summary {
    struct part_header *header;
    const uint64_t *table_rows;
    uint64_t segments;
    struct pair_map open_stretches; /* by process and tid, plus 1 */
    struct pair_map unit_stretches; /* by the segments that have units, plus 1 */
};

/* The header must have its units. */
struct segment_summary segment_summary_begin(struct part_header *header,
                                             const uint64_t rows[TRACE_TABLE_COUNT]);

/* Returns false if a row points outside the part's tables. */
bool segment_summary_add(struct segment_summary *summary, const struct segment_row *rows,
                         size_t count);
void segment_summary_end(struct segment_summary *summary);

/* Whether every other offset and range stays inside tables of the given numbers of rows. */
bool part_header_is_consistent(const struct part_header *header,
                               const uint64_t rows[TRACE_TABLE_COUNT]);

void part_header_pack(const struct part_header *header, struct buffer *buffer);
struct part_header part_header_unpack(struct unpacker *unpacker);
void part_header_free(struct part_header *header);

/* Sorts by set and part, and checks that each set has every part once. With a list for `gaps`,
 * missing parts are no error, and are described there. */
bool part_headers_check_sets(struct part_headers *headers, struct text_list *gaps,
                             struct error *error);
