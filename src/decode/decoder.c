#include "decode/decoder.h"

#include <string.h>

/* Site numbers are written this many at a time, whatever a block's length, to spare a branch. */
enum { SITES_PER_STEP = 8 };

struct block_state {
    uint64_t count;
    uint64_t last_chunk;
    uint32_t first_site;
    uint32_t sites;
};

struct decoder decoder_create(void)
{
    return (struct decoder){
        .block_ids = allocate(CHUNK_BLOCKS, sizeof(uint32_t)),
        .deltas = allocate(CHUNK_ADDRESSES, sizeof(uint64_t)),
        .sites = allocate(CHUNK_ADDRESSES + SITES_PER_STEP, sizeof(uint32_t)),
    };
}

void decoder_free(struct decoder *decoder)
{
    free(decoder->block_ids);
    free(decoder->deltas);
    free(decoder->sites);
    free(decoder->states);
    free(decoder->previous);
    free(decoder->executed.items);
}

void decoder_select_code(struct decoder *decoder, const struct code *code)
{
    decoder->code = code;
    decoder->executed.count = 0;
    decoder->previous = reallocate(decoder->previous, code->sites.count, sizeof(uint64_t));
    decoder->states = reallocate(decoder->states, code->blocks.count, sizeof(struct block_state));
    for (size_t i = 0; i < code->blocks.count; i++) {
        const struct block *block = &code->blocks.items[i];
        decoder->states[i] =
            (struct block_state){.first_site = block->first_site, .sites = block->sites};
    }
}

bool decoder_decode_blocks(struct decoder *decoder, const struct chunk_row *chunk,
                           struct block_range dictionary, struct batch *batch)
{
    uint32_t *ids = decoder->block_ids;
    size_t count = chunk->blocks;
    uint32_t outside = 0;
    for (size_t i = 0; i < count; i++) {
        outside |= ids[i] >= dictionary.count;
        ids[i] += dictionary.first;
    }
    *batch = (struct batch){.block_count = count, .blocks = ids};
    return !outside;
}

static void enter_chunk(struct decoder *decoder, uint32_t block)
{
    struct block_state *state = &decoder->states[block];
    state->last_chunk = decoder->chunk_number;
    if (state->count == 0)
        ARRAY_PUSH(&decoder->executed, (struct block_count){.block = block});
    for (uint32_t site = state->first_site; site < state->first_site + state->sites; site++)
        decoder->previous[site] = decoder->code->bases.items[site];
}

static inline void write_site_step(uint32_t *out, uint32_t first)
{
    typedef uint32_t site_vector __attribute__((vector_size(SITES_PER_STEP * sizeof(uint32_t))));
    site_vector numbers = (site_vector){0, 1, 2, 3, 4, 5, 6, 7} + first;
    memcpy(out, &numbers, sizeof numbers);
}

/* Lists the site of each access. Returns whether they are as many as the chunk's addresses. */
HOT_LOOP static bool list_sites(struct decoder *decoder, const struct batch *batch, size_t expected)
{
    struct block_state *states = decoder->states;
    uint64_t chunk_number = ++decoder->chunk_number;
    const uint32_t *blocks = batch->blocks;
    const uint32_t *blocks_end = blocks + batch->block_count;
    uint32_t *out = decoder->sites;
    size_t room = expected;
    for (; blocks < blocks_end; blocks++) {
        struct block_state *state = &states[*blocks];
        uint32_t first = state->first_site;
        uint32_t sites = state->sites;
        if (UNLIKELY(state->last_chunk != chunk_number))
            enter_chunk(decoder, *blocks);
        state->count++;
        if (UNLIKELY(sites > room))
            return false;
        write_site_step(out, first);
        for (uint32_t done = SITES_PER_STEP; UNLIKELY(done < sites); done += SITES_PER_STEP)
            write_site_step(out + done, first + done);
        out += sites;
        room -= sites;
    }
    return room == 0;
}

bool decoder_decode(struct decoder *decoder, const struct chunk_row *chunk,
                    struct block_range dictionary, struct batch *batch)
{
    size_t count = chunk->addresses;
    if (!decoder_decode_blocks(decoder, chunk, dictionary, batch) ||
        !list_sites(decoder, batch, count))
        return false;

    const uint32_t *sites = decoder->sites;
    uint64_t *previous = decoder->previous;
    uint64_t *addresses = decoder->deltas;
    for (size_t i = 0; i < count; i++)
        addresses[i] = previous[sites[i]] += zigzag_decode(addresses[i]);
    batch->access_count = count;
    batch->sites = sites;
    batch->addresses = addresses;
    return true;
}

void decoder_adopt(struct decoder *decoder, struct batch *batch)
{
    list_sites(decoder, batch, batch->access_count);
    batch->sites = decoder->sites;
}

const struct block_count *decoder_take_counts(struct decoder *decoder, size_t *blocks)
{
    for (size_t i = 0; i < decoder->executed.count; i++) {
        struct block_count *executed = &decoder->executed.items[i];
        executed->count = decoder->states[executed->block].count;
        decoder->states[executed->block].count = 0;
    }
    *blocks = decoder->executed.count;
    decoder->executed.count = 0;
    return decoder->executed.items;
}
