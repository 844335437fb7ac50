#include "trace/part_header.h"

#include "system/path.h"

#include <inttypes.h>
#include <string.h>

static bool process_is_consistent(const struct part_header *header, const struct process_row *row)
{
    size_t text = header->text.count;
    return row->source < text && row->host < text && row->tracer < text &&
           range_fits(row->first_mapping, row->mappings, header->mappings.count);
}

static bool mapping_is_consistent(const struct part_header *header, const struct mapping_row *row)
{
    return row->path < header->text.count && row->build_id < header->text.count;
}

static bool segment_is_consistent(const struct segment_row *row, const uint64_t *rows)
{
    return row->process < rows[TRACE_PROCESSES] &&
           range_fits(row->first_chunk, row->chunks, rows[TRACE_CHUNKS]) &&
           range_fits(row->first_mark, row->marks, rows[TRACE_MARKS]) &&
           range_fits(row->first_heap_event, row->heap_events, rows[TRACE_HEAP]) &&
           row->chunks <= UINT32_MAX && row->blocks <= row->chunks * CHUNK_BLOCKS &&
           row->instructions <= row->chunks * CHUNK_BLOCKS * MAX_BLOCK_REFERENCES &&
           row->addresses <= row->chunks * CHUNK_ADDRESSES;
}

static bool dictionary_is_consistent(const struct dictionary_row *row, const uint64_t *rows)
{
    return range_fits(row->first_block, row->blocks, rows[TRACE_BLOCKS]) &&
           range_fits(row->first_instruction, row->instructions, rows[TRACE_INSTRUCTIONS]) &&
           range_fits(row->first_site, row->sites, rows[TRACE_SITES]);
}

static bool unit_is_consistent(const struct unit_row *row, const uint64_t *rows)
{
    return row->kind < UNIT_KIND_COUNT && row->label < rows[TRACE_TEXT] &&
           (row->kind == UNIT_GCOV_NOTES || row->kind == UNIT_REMARK
                ? row->segment == NO_VALUE
                : row->segment < rows[TRACE_SEGMENTS]) &&
           range_fits(row->first_row, row->rows, rows[unit_table(row->kind)]);
}

struct segment_summary segment_summary_begin(struct part_header *header,
                                             const uint64_t rows[TRACE_TABLE_COUNT])
{
    struct segment_summary summary = {.header = header, .table_rows = rows};
    for (size_t i = 0; i < header->units.count; i++)
        if (header->units.items[i].segment != NO_VALUE)
            *pair_map_slot(&summary.unit_stretches, header->units.items[i].segment, 0) = NO_VALUE;
    return summary;
}

bool segment_summary_add(struct segment_summary *summary, const struct segment_row *rows,
                         size_t count)
{
    struct part_header *header = summary->header;
    for (const struct segment_row *row = rows; row < rows + count; row++, summary->segments++) {
        if (!segment_is_consistent(row, summary->table_rows))
            return false;
        uint64_t *open = pair_map_slot(&summary->open_stretches, row->process, row->tid);
        if (*open == 0 || header->stretches.items[*open - 1].amounts.segments == STRETCH_SEGMENTS) {
            ARRAY_PUSH(&header->stretches, (struct part_stretch){0});
            *open = header->stretches.count;
        }
        stretch_add(&header->stretches.items[*open - 1], row, summary->segments);
        if (pair_map_get(&summary->unit_stretches, summary->segments, 0))
            *pair_map_slot(&summary->unit_stretches, summary->segments, 0) = *open;
    }
    return true;
}

void segment_summary_end(struct segment_summary *summary)
{
    struct part_header *header = summary->header;
    for (size_t i = 0; i < header->units.count; i++)
        ARRAY_PUSH(&header->unit_stretches,
                   pair_map_get(&summary->unit_stretches, header->units.items[i].segment, 0) - 1);
    pair_map_free(&summary->open_stretches);
    pair_map_free(&summary->unit_stretches);
}

bool part_header_is_consistent(const struct part_header *header,
                               const uint64_t rows[TRACE_TABLE_COUNT])
{
    bool ok = header->part < header->parts && header->text.count > 0 && !*ARRAY_LAST(&header->text);
    for (size_t i = 0; ok && i < header->processes.count; i++)
        ok = process_is_consistent(header, &header->processes.items[i]);
    for (size_t i = 0; ok && i < header->mappings.count; i++)
        ok = mapping_is_consistent(header, &header->mappings.items[i]);
    for (size_t i = 0; ok && i < header->dictionaries.count; i++)
        ok = dictionary_is_consistent(&header->dictionaries.items[i], rows);
    for (size_t i = 0; ok && i < header->units.count; i++)
        ok = unit_is_consistent(&header->units.items[i], rows);
    return ok;
}

void part_header_pack(const struct part_header *header, struct buffer *buffer)
{
    pack_text(buffer, header->path);
    pack_text(buffer, header->set);
    pack_text(buffer, header->machine);
    pack_u64(buffer, header->part);
    pack_u64(buffer, header->parts);
    pack_u64(buffer, header->version);
    pack_u64(buffer, header->bytes);
    PACK_ARRAY(buffer, &header->text);
    PACK_ARRAY(buffer, &header->processes);
    PACK_ARRAY(buffer, &header->mappings);
    PACK_ARRAY(buffer, &header->stretches);
    PACK_ARRAY(buffer, &header->dictionaries);
    PACK_ARRAY(buffer, &header->units);
    PACK_ARRAY(buffer, &header->unit_stretches);
}

struct part_header part_header_unpack(struct unpacker *unpacker)
{
    struct part_header header = {0};
    header.path = text_copy(unpack_text(unpacker));
    header.set = text_copy(unpack_text(unpacker));
    header.machine = text_copy(unpack_text(unpacker));
    header.part = unpack_u64(unpacker);
    header.parts = unpack_u64(unpacker);
    header.version = unpack_u64(unpacker);
    header.bytes = unpack_u64(unpacker);
    UNPACK_ARRAY(unpacker, &header.text);
    UNPACK_ARRAY(unpacker, &header.processes);
    UNPACK_ARRAY(unpacker, &header.mappings);
    UNPACK_ARRAY(unpacker, &header.stretches);
    UNPACK_ARRAY(unpacker, &header.dictionaries);
    UNPACK_ARRAY(unpacker, &header.units);
    UNPACK_ARRAY(unpacker, &header.unit_stretches);
    return header;
}

void part_header_free(struct part_header *header)
{
    free(header->path);
    free(header->set);
    free(header->machine);
    free(header->text.items);
    free(header->processes.items);
    free(header->mappings.items);
    free(header->stretches.items);
    free(header->dictionaries.items);
    free(header->units.items);
    free(header->unit_stretches.items);
}

static int compare_parts(const void *left, const void *right)
{
    const struct part_header *a = left;
    const struct part_header *b = right;
    int order = strcmp(a->set, b->set);
    if (order == 0)
        order = compare_u64(a->part, b->part);
    return order ? order : text_compare_natural(a->path, b->path);
}

/* For the parts from `first` to before `end`. Returns whether to go on. */
static bool check_gap(const struct part_header *sibling, uint64_t first, uint64_t end,
                      struct text_list *gaps, struct error *error)
{
    if (first >= end)
        return true;
    char *folder = path_folder(sibling->path);
    if (gaps)
        ARRAY_PUSH(gaps, text_format("%s: the store lacks %" PRIu64 " of its %" PRIu64
                                     " parts, from part-%06" PRIu64 ".h5 on",
                                     folder, end - first, sibling->parts, first));
    else
        error_set(
            error, EXIT_FAILED,
            "%s: part %" PRIu64 " of the store's %" PRIu64 " parts (part-%06" PRIu64
            ".h5) is missing; name the whole store, restore the part, or import or record again",
            folder, first, sibling->parts, first);
    free(folder);
    return gaps != NULL;
}

bool part_headers_check_sets(struct part_headers *headers, struct text_list *gaps,
                             struct error *error)
{
    ARRAY_SORT(headers, compare_parts);
    uint64_t expected = 0;
    for (size_t i = 0; i < headers->count; i++) {
        const struct part_header *header = &headers->items[i];
        if (header->part < expected)
            return FAIL(error, "%s: the same store part as %s; give each store once", header->path,
                        header[-1].path);
        if (!check_gap(header, expected, header->part, gaps, error))
            return false;
        expected = header->part + 1;
        if (i + 1 < headers->count && text_equal(header[1].set, header->set))
            continue;
        if (!check_gap(header, expected, header->parts, gaps, error))
            return false;
        expected = 0;
    }
    return true;
}
