/* The target for the decoder, which sees tracks once they have passed their checksums.
 *
 * An input is three bytes that give the lengths of the order, the summary and the columns, and then
 * the four tracks. Where the decoder accepts them, its two views must hold the same accesses. */
#include "targets.h"

#include "decode/decoder.h"

/* More would only be slower. */
enum { MOST_ACCESSES = 1 << 13 };

static struct code make_code(void)
{
    static const uint32_t site_counts[] = {1, 2, 0, 3, 9, MAX_BLOCK_REFERENCES - 1};
    struct code code = {0};
    for (size_t i = 0; i < COUNT_OF(site_counts); i++) {
        struct block block = {.first_site = (uint32_t)code.bases.count, .sites = site_counts[i]};
        ARRAY_PUSH(&code.blocks, block);
        for (uint32_t site = 0; site < block.sites; site++)
            ARRAY_PUSH(&code.bases, hash_pair(i, site));
    }
    return code;
}

/* Each track gets no more room than it is promised, so that a sanitizer sees any read past it. */
static void split_tracks(struct fuzz_input input, struct chunk_tracks *tracks)
{
    size_t at = TRACK_PACKED;
    for (size_t kind = 0; kind < TRACK_KIND_COUNT; kind++) {
        size_t size = min_u64(input.size - at, kind < TRACK_PACKED ? input.bytes[kind] : SIZE_MAX);
        memcpy(track_resize(&tracks->of[kind], size), input.bytes + at, size);
        at += size;
    }
}

static uint64_t hash_columns(const struct batch *batch)
{
    uint64_t sum = 0;
    for (const struct run *run = batch->runs; run < batch->runs + batch->run_count; run++)
        for (uint32_t i = 0; i < run->count; i++)
            sum += hash_pair(run->site, run->start + i * run->stride);
    for (size_t s = 0; s < batch->scatter_count; s++) {
        struct scatter scatter = batch->scatters[s];
        for (uint32_t i = 0; i < scatter.count; i++) {
            if (scatter.offsets[i] > scatter.spread)
                abort();
            sum += hash_pair(scatter.site, scatter.base + scatter.offsets[i]);
        }
    }
    return sum;
}

static void check_views_agree(struct batch *batch)
{
    uint64_t sum = hash_columns(batch);
    batch_unroll(batch);
    for (size_t i = 0; i < batch->access_count; i++)
        sum -= hash_pair(batch->sites[i], batch->addresses[i]);
    if (sum != 0)
        abort();
}

static void decode(struct decoder *decoder, const struct code *code)
{
    struct block_range dictionary = {0, (uint32_t)code->blocks.count};
    struct batch batch;
    /* The first call only finds out the row that fits the summary. */
    decode_summary(decoder, code, &(struct chunk_row){0}, dictionary, &batch);
    struct chunk_row row = {.blocks = batch.block_count, .addresses = batch.access_count};
    if (!decode_summary(decoder, code, &row, dictionary, &batch) || row.addresses > MOST_ACCESSES)
        return;
    bool has_columns = decode_columns(decoder, &batch);
    if (!decode_laps(decoder, &batch) || !has_columns)
        return;
    decode_order(decoder, &batch);
    check_views_agree(&batch);
    batch_trim(&batch, code, batch.block_count / 3, batch.block_count / 2);
    check_views_agree(&batch);
}

void fuzz_chunk(struct fuzz_input input)
{
    static struct code code;
    if (input.size < TRACK_PACKED)
        return;
    if (code.blocks.count == 0)
        code = make_code();
    struct decoder decoder = {0};
    split_tracks(input, &decoder.tracks);
    decode(&decoder, &code);
    decoder_free(&decoder);
}
