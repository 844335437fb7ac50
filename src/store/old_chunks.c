#include "store/old_chunks.h"

#include "base/varint.h"
#include "chunk/encoder.h"

#include <inttypes.h>

enum { OLD_CHUNK_BLOCKS = 1 << 15, OLD_CHUNK_ADDRESSES = 1 << 16 };

struct old_row {
    uint64_t segment;
    uint64_t dictionary;
    uint64_t position;
    uint64_t blocks;
    uint64_t addresses;
    uint64_t instructions;
    uint64_t timestamp;
    uint64_t blocks_crc32;
    uint64_t addresses_crc32;
};

static const struct h5_layout row_layout = {
    .name = "chunks",
    .fields = "segment dictionary position blocks addresses instructions timestamp blocks_crc32 "
              "addresses_crc32",
    .shape = {sizeof(struct old_row), TABLE_CHUNK_ROWS},
};
static const struct h5_layout id_layout = {"block_ids",
                                           .shape = {sizeof(uint32_t), OLD_CHUNK_BLOCKS}};
static const struct h5_layout delta_layout = {"address_deltas",
                                              .shape = {sizeof(uint64_t), OLD_CHUNK_ADDRESSES}};

struct old_chunks {
    struct h5_file *file;
    struct h5_table *tables;
    struct h5_table id_table;
    struct h5_table delta_table;

    uint64_t dictionary;          /* the one last used, or NO_VALUE */
    struct u64_array first_sites; /* by its blocks, and one more */
    struct u64_array offsets;     /* by its sites: the latest in the chunk */

    struct chunk_draft *draft;
    struct chunk_encoder encoder;
    uint32_t ids[OLD_CHUNK_BLOCKS];
    uint64_t deltas[OLD_CHUNK_ADDRESSES];
};

struct old_chunks *old_chunks_open(struct h5_file *file, struct h5_table *tables,
                                   struct error *error)
{
    struct old_chunks *old = allocate(1, sizeof *old);
    old->file = file;
    old->tables = tables;
    old->dictionary = NO_VALUE;
    if (h5_table_open(&tables[TRACE_CHUNKS], file, &row_layout, error) &&
        h5_table_open(&old->id_table, file, &id_layout, error))
        h5_table_open(&old->delta_table, file, &delta_layout, error);
    return old;
}

void old_chunks_close(struct old_chunks *old)
{
    if (!old)
        return;
    h5_table_close(&old->id_table);
    h5_table_close(&old->delta_table);
    free(old->first_sites.items);
    free(old->offsets.items);
    draft_destroy(old->draft);
    chunk_encoder_free(&old->encoder);
    free(old);
}

bool old_chunks_read_rows(struct old_chunks *old, uint64_t first, size_t count,
                          struct chunk_row *rows, struct error *error)
{
    for (size_t i = 0; i < count; i++) {
        struct old_row row;
        if (!h5_table_read(&old->tables[TRACE_CHUNKS], first + i, 1, &row, error))
            return false;
        rows[i] = (struct chunk_row){
            .segment = row.segment,
            .dictionary = row.dictionary,
            .position = row.position,
            .blocks = row.blocks,
            .addresses = row.addresses,
            .instructions = row.instructions,
            .timestamp = row.timestamp,
        };
    }
    return true;
}

static bool contradiction(const struct old_chunks *old, const char *what, uint64_t number,
                          struct error *error)
{
    return h5_damaged(old->file, error, "%s %" PRIu64 " contradicts the part's other tables", what,
                      number);
}

/* All that a chunk needs of its dictionary is how many sites each block has. */
static bool use_dictionary(struct old_chunks *old, uint64_t number, struct error *error)
{
    struct dictionary_row extent;
    if (number == old->dictionary && number != NO_VALUE)
        return true;
    if (!h5_table_read(&old->tables[TRACE_DICTIONARIES], number, 1, &extent, error))
        return false;
    old->dictionary = NO_VALUE;
    old->first_sites.count = 0;
    ARRAY_PUSH(&old->first_sites, 0);
    uint64_t next_instruction = extent.first_instruction;
    for (uint64_t i = 0; i < extent.blocks; i++) {
        struct block_row block;
        struct instruction_row instructions[MAX_BLOCK_REFERENCES];
        if (!h5_table_read(&old->tables[TRACE_BLOCKS], extent.first_block + i, 1, &block, error))
            return false;
        if (block.instructions > MAX_BLOCK_REFERENCES)
            return contradiction(old, "dictionary", number, error);
        if (!h5_table_read(&old->tables[TRACE_INSTRUCTIONS], next_instruction, block.instructions,
                           instructions, error))
            return false;
        next_instruction += block.instructions;
        uint64_t sites = 0;
        for (size_t j = 0; j < block.instructions; j++)
            sites = saturating_add(sites, instructions[j].sites);
        if (sites >= MAX_BLOCK_REFERENCES)
            return contradiction(old, "dictionary", number, error);
        sites += *ARRAY_LAST(&old->first_sites);
        ARRAY_PUSH(&old->first_sites, sites);
    }
    ARRAY_RESERVE(&old->offsets, *ARRAY_LAST(&old->first_sites));
    old->dictionary = number;
    return true;
}

/* Without accesses, blocks count as having no sites, which changes neither order nor summary. */
static bool fill_draft(struct old_chunks *old, const struct old_row *row, bool with_accesses)
{
    struct chunk_draft *draft = old->draft;
    const uint64_t *delta = old->deltas;
    for (size_t i = 0; i < row->blocks; i++) {
        uint32_t block = old->ids[i];
        if (block >= old->first_sites.count - 1)
            return false;
        const uint64_t *first_site = old->first_sites.items + block;
        uint32_t sites = with_accesses ? (uint32_t)(first_site[1] - first_site[0]) : 0;
        if (draft->accesses + sites > row->addresses)
            return false;
        size_t known_blocks = draft->block_count;
        uint64_t *offsets = draft_add(draft, block, sites);
        uint64_t *latest = old->offsets.items + *first_site;
        if (draft->block_count > known_blocks)
            memset(latest, 0, sites * sizeof *latest);
        for (uint32_t site = 0; site < sites; site++)
            offsets[site] = latest[site] += zigzag_decode(*delta++);
    }
    return !with_accesses || draft->accesses == row->addresses;
}

bool old_chunks_read(struct old_chunks *old, uint64_t chunk, struct track_range wanted,
                     struct chunk_tracks *tracks, struct error *error)
{
    bool with_accesses = wanted.end > TRACK_COLUMNS;
    struct old_row row;
    if (!h5_table_read(&old->tables[TRACE_CHUNKS], chunk, 1, &row, error) ||
        !h5_table_read_chunk(&old->id_table, chunk, row.blocks, row.blocks_crc32, old->ids,
                             error) ||
        (with_accesses && !h5_table_read_chunk(&old->delta_table, chunk, row.addresses,
                                               row.addresses_crc32, old->deltas, error)) ||
        !use_dictionary(old, row.dictionary, error))
        return false;
    if (!old->draft)
        old->draft = draft_create();
    draft_clear(old->draft);
    if (!fill_draft(old, &row, with_accesses))
        return contradiction(old, "chunk", chunk, error);
    chunk_encode(&old->encoder, old->draft, tracks);
    return true;
}
