#include "decode/chunk_reader.h"

struct chunk_reader chunk_reader_create(const struct catalog *catalog, struct ledger *ledger)
{
    return (struct chunk_reader){.catalog = catalog, .ledger = ledger, .process = NO_INDEX};
}

void chunk_reader_free(struct chunk_reader *reader)
{
    trace_part_close(reader->file);
    code_free(&reader->code);
    free(reader->chunks.items);
    event_index_free(&reader->events);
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
        reader->file = trace_part_open_again(open_header(reader)->path, error);
    }
    return reader->file;
}

/* Takes some blocks with their instructions and sites from the start of `rest`. False if the rows
 * contradict. */
static bool load_blocks(struct chunk_reader *reader, struct dictionary_row *rest,
                        struct error *error)
{
    enum { MOST_BLOCKS = 512 };
    struct stored_dictionary stored = {.part = reader->part};
    struct dictionary_row *taken = &stored.extent;
    taken->blocks = min_u64(rest->blocks, MOST_BLOCKS);
    stored.blocks =
        trace_part_read_rows(reader->file, TRACE_BLOCKS, rest->first_block, taken->blocks, error);
    for (size_t i = 0; i < taken->blocks; i++)
        taken->instructions = saturating_add(taken->instructions, stored.blocks[i].instructions);
    taken->instructions = min_u64(taken->instructions, rest->instructions);
    stored.instructions = trace_part_read_rows(reader->file, TRACE_INSTRUCTIONS,
                                               rest->first_instruction, taken->instructions, error);
    for (size_t i = 0; i < taken->instructions; i++)
        taken->sites = saturating_add(taken->sites, stored.instructions[i].sites);
    taken->sites = min_u64(taken->sites, rest->sites);
    stored.sites =
        trace_part_read_rows(reader->file, TRACE_SITES, rest->first_site, taken->sites, error);

    bool ok = error_is_set(error) || code_add_dictionary(&reader->code, &stored, reader->ledger);
    *rest = (struct dictionary_row){
        .first_block = rest->first_block + taken->blocks,
        .blocks = rest->blocks - taken->blocks,
        .first_instruction = rest->first_instruction + taken->instructions,
        .instructions = rest->instructions - taken->instructions,
        .first_site = rest->first_site + taken->sites,
        .sites = rest->sites - taken->sites,
    };
    free(stored.blocks);
    free(stored.instructions);
    free(stored.sites);
    return ok;
}

/* A little at a time, since the rows take several times the memory of the code. */
static bool load_dictionary(struct chunk_reader *reader, uint64_t number, struct error *error)
{
    struct dictionary_row rest = open_header(reader)->dictionaries.items[number];
    bool ok = true;
    while (ok && rest.blocks > 0 && !error_is_set(error))
        ok = load_blocks(reader, &rest, error);
    if (!error_is_set(error) && (!ok || rest.instructions > 0 || rest.sites > 0))
        trace_part_inconsistent(open_header(reader)->path, "dictionary", number, error);
    return !error_is_set(error);
}

static int compare_places(const void *left, const void *right)
{
    const struct slice_chunk *a = *(struct slice_chunk *const *)left;
    const struct slice_chunk *b = *(struct slice_chunk *const *)right;
    int order = compare_u64(a->segment->part, b->segment->part);
    return order ? order : compare_u64(a->number, b->number);
}

/* `first` is the first of a piece's chunks. */
static bool load_piece(struct chunk_reader *reader, struct slice_chunk *first, struct error *error)
{
    const struct slice_piece *piece = first->segment;
    if (!chunk_reader_part(reader, piece->part, error))
        return false;
    const struct part_header *header = open_header(reader);
    struct chunk_row *rows =
        trace_part_read_rows(reader->file, TRACE_CHUNKS, piece->first_chunk, piece->chunks, error);
    for (size_t i = 0; i < piece->chunks && !error_is_set(error); i++) {
        first[i].row = rows[i];
        if (rows[i].dictionary >= header->dictionaries.count || rows[i].segment != piece->segment ||
            rows[i].position > first[i].number * CHUNK_BLOCKS)
            trace_part_inconsistent(header->path, "chunk", first[i].number, error);
    }
    free(rows);
    return !error_is_set(error);
}

/* Reads in the order of the store, since threads can take turns within the same few rows. */
static bool load_rows(struct chunk_reader *reader, struct error *error)
{
    ARRAY(struct slice_chunk *) firsts = {0};
    for (size_t c = 0; c < reader->chunks.count; c += reader->chunks.items[c].segment->chunks)
        ARRAY_PUSH(&firsts, &reader->chunks.items[c]);
    ARRAY_SORT(&firsts, compare_places);
    for (size_t i = 0; i < firsts.count && !error_is_set(error); i++)
        load_piece(reader, firsts.items[i], error);
    free(firsts.items);
    return !error_is_set(error);
}

static bool load_code(struct chunk_reader *reader, struct error *error)
{
    struct pair_map first_blocks = {0}; /* in the code, plus 1; by part and dictionary */
    for (size_t c = 0; c < reader->chunks.count && !error_is_set(error); c++) {
        struct slice_chunk *chunk = &reader->chunks.items[c];
        uint32_t part = chunk->segment->part;
        uint64_t *first_block = pair_map_slot(&first_blocks, part, chunk->row.dictionary);
        if (*first_block == 0) {
            *first_block = reader->code.blocks.count + 1;
            if (chunk_reader_part(reader, part, error))
                load_dictionary(reader, chunk->row.dictionary, error);
        }
        const struct part_header *header = &reader->catalog->parts.items[part];
        chunk->dictionary.first = (uint32_t)(*first_block - 1);
        chunk->dictionary.count =
            (uint32_t)header->dictionaries.items[chunk->row.dictionary].blocks;
    }
    pair_map_free(&first_blocks);
    return !error_is_set(error);
}

static size_t first_piece_of(const struct slice *slice, uint32_t process)
{
    size_t first;
    COUNT_LEADING(first, slice->pieces.count, i, slice->pieces.items[i].process < process);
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
    size_t end = first_piece_of(slice, process + 1);
    for (size_t i = first_piece_of(slice, process); i < end; i++) {
        const struct slice_piece *piece = &slice->pieces.items[i];
        for (uint32_t c = 0; c < piece->chunks; c++)
            ARRAY_PUSH(&reader->chunks,
                       ((struct slice_chunk){.number = piece->first_chunk + c, .segment = piece}));
    }
    if (!load_rows(reader, error) || !load_code(reader, error))
        reader->chunks.count = 0;
    return !error_is_set(error);
}

bool chunk_reader_read(struct chunk_reader *reader, const struct slice_chunk *chunk, unsigned views,
                       struct batch *batch, struct error *error)
{
    struct decoder *decoder = &reader->decoder;
    struct track_range wanted = {views & VIEW_LAPS ? TRACK_ORDER : TRACK_SUMMARY,
                                 views & VIEW_COLUMNS ? TRACK_KIND_COUNT : TRACK_COLUMNS};
    if (!chunk_reader_part(reader, chunk->segment->part, error) ||
        !trace_part_read_chunk(reader->file, chunk->number, &chunk->row, wanted, &decoder->tracks,
                               error))
        return false;
    bool ok = decode_summary(decoder, &reader->code, &chunk->row, chunk->dictionary, batch) &&
              (!(views & VIEW_COLUMNS) || decode_columns(decoder, batch)) &&
              (!(views & VIEW_LAPS) || decode_laps(decoder, batch));
    batch->position = chunk->segment->position + chunk->row.position;
    batch->time =
        catalog_nanoseconds(reader->catalog, chunk->segment->process, chunk->row.timestamp);
    return ok || trace_part_inconsistent(open_header(reader)->path, "chunk", chunk->number, error);
}
