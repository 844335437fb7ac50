#include "decode/chunk_reader.h"

struct chunk_reader chunk_reader_create(const struct catalog *catalog, struct ledger *ledger)
{
    return (struct chunk_reader){
        .catalog = catalog, .ledger = ledger, .process = NO_INDEX, .decoder = decoder_create()};
}

void chunk_reader_free(struct chunk_reader *reader)
{
    trace_part_close(reader->file);
    code_free(&reader->code);
    free(reader->chunks.items);
    decoder_free(&reader->decoder);
}

static const struct part_header *open_header(const struct chunk_reader *reader)
{
    return &reader->catalog->parts.items[reader->part];
}

struct trace_part *chunk_reader_part(struct chunk_reader *reader, uint32_t part,
                                     struct error *error)
{
    if (!reader->file || part != reader->part) {
        trace_part_close(reader->file);
        reader->part = part;
        reader->file = trace_part_open(open_header(reader)->path, error);
    }
    return reader->file;
}

static bool load_dictionary(struct chunk_reader *reader, uint64_t number, struct error *error)
{
    struct dictionary_row extent = open_header(reader)->dictionaries.items[number];
    struct stored_dictionary stored = {.part = reader->part, .extent = extent};
    stored.blocks =
        trace_part_read_rows(reader->file, TRACE_BLOCKS, extent.first_block, extent.blocks, error);
    stored.instructions = trace_part_read_rows(
        reader->file, TRACE_INSTRUCTIONS, extent.first_instruction, extent.instructions, error);
    stored.sites =
        trace_part_read_rows(reader->file, TRACE_SITES, extent.first_site, extent.sites, error);
    if (!error_is_set(error) && !code_add_dictionary(&reader->code, &stored, reader->ledger))
        trace_part_inconsistent(open_header(reader)->path, "dictionary", number, error);
    free(stored.blocks);
    free(stored.instructions);
    free(stored.sites);
    return !error_is_set(error);
}

/* `first_blocks` maps a part and a dictionary to its first block in the code, plus 1. */
static bool load_piece(struct chunk_reader *reader, const struct slice_piece *piece,
                       struct pair_map *first_blocks, struct error *error)
{
    if (!chunk_reader_part(reader, piece->segment->part, error))
        return false;
    const struct part_header *header = open_header(reader);
    struct chunk_row *rows =
        trace_part_read_rows(reader->file, TRACE_CHUNKS, piece->first_chunk, piece->chunks, error);
    for (size_t i = 0; i < piece->chunks && !error_is_set(error); i++) {
        struct slice_chunk chunk = {rows[i], piece->first_chunk + i, piece->segment, {0}};
        if (chunk.row.dictionary >= header->dictionaries.count ||
            chunk.row.segment != (uint64_t)(piece->segment->row - header->segments.items)) {
            trace_part_inconsistent(header->path, "chunk", chunk.number, error);
            break;
        }
        uint64_t *first_block = pair_map_slot(first_blocks, reader->part, chunk.row.dictionary);
        if (*first_block == 0) {
            *first_block = reader->code.blocks.count + 1;
            load_dictionary(reader, chunk.row.dictionary, error);
        }
        chunk.dictionary.first = (uint32_t)(*first_block - 1);
        chunk.dictionary.count = (uint32_t)header->dictionaries.items[chunk.row.dictionary].blocks;
        ARRAY_PUSH(&reader->chunks, chunk);
    }
    free(rows);
    return !error_is_set(error);
}

static size_t first_piece_of(const struct slice *slice, uint32_t process)
{
    size_t first;
    COUNT_LEADING(first, slice->pieces.count, i, slice->pieces.items[i].segment->process < process);
    return first;
}

bool chunk_reader_load(struct chunk_reader *reader, const struct slice *slice, uint32_t process,
                       struct error *error)
{
    if (process == reader->process)
        return !error_is_set(error);
    reader->process = process;
    reader->chunks.count = 0;
    code_free(&reader->code);
    struct pair_map first_blocks = {0};
    for (size_t i = first_piece_of(slice, process);
         i < slice->pieces.count && slice->pieces.items[i].segment->process == process; i++)
        load_piece(reader, &slice->pieces.items[i], &first_blocks, error);
    pair_map_free(&first_blocks);
    decoder_select_code(&reader->decoder, &reader->code);
    return !error_is_set(error);
}

bool chunk_reader_read(struct chunk_reader *reader, const struct slice_chunk *chunk,
                       bool with_accesses, struct batch *batch, struct error *error)
{
    struct decoder *decoder = &reader->decoder;
    if (!chunk_reader_part(reader, chunk->segment->part, error) ||
        !trace_part_read_chunk(reader->file, chunk->number, &chunk->row, decoder->block_ids,
                               with_accesses ? decoder->deltas : NULL, error))
        return false;
    bool ok = with_accesses ? decoder_decode(decoder, &chunk->row, chunk->dictionary, batch)
                            : decoder_decode_blocks(decoder, &chunk->row, chunk->dictionary, batch);
    batch->position = chunk->segment->position + chunk->row.position;
    return ok || trace_part_inconsistent(open_header(reader)->path, "chunk", chunk->number, error);
}
