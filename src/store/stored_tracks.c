#include "store/stored_tracks.h"

#include <isa-l/igzip_lib.h>
#include <libdeflate.h>

/* Inflating is slower than reading, so it has to save a good part. */
enum { LEAST_SAVED_FRACTION = 4, SHORTEST_DEFLATED = 64, LONGEST_REST = 16, DEFLATE_LEVEL = 1 };

struct track_head {
    uint32_t crc32; /* of all that follows it */
    uint32_t size;  /* when inflated */
};

struct track_compressor {
    struct isal_zstream state;
    uint8_t scratch[ISAL_DEF_LVL1_DEFAULT];
};

/* Returns the deflated size, or 0 if that is more than `room`. */
static size_t deflate_within(struct track_codec *codec, const struct buffer *plain, uint8_t *out,
                             size_t room)
{
    if (!codec->compressor)
        codec->compressor = allocate(1, sizeof *codec->compressor);
    struct isal_zstream *state = &codec->compressor->state;
    isal_deflate_stateless_init(state);
    state->level = DEFLATE_LEVEL;
    state->level_buf = codec->compressor->scratch;
    state->level_buf_size = sizeof codec->compressor->scratch;
    state->end_of_stream = 1;
    state->next_in = plain->items;
    state->avail_in = (uint32_t)plain->count;
    state->next_out = out;
    state->avail_out = (uint32_t)room;
    return isal_deflate_stateless(state) == COMP_OK ? state->total_out : 0;
}

static size_t deflate_if_it_pays(struct track_codec *codec, enum track_kind kind,
                                 const struct buffer *plain, uint8_t *out)
{
    if (plain->count < SHORTEST_DEFLATED)
        return 0;
    if (codec->rests[kind].left > 0) {
        codec->rests[kind].left--;
        return 0;
    }
    size_t size =
        deflate_within(codec, plain, out, plain->count - plain->count / LEAST_SAVED_FRACTION);
    unsigned rest = codec->rests[kind].length;
    codec->rests[kind].left = size > 0 ? 0 : rest;
    codec->rests[kind].length = size > 0 ? 0 : (unsigned)min_u64(2 * rest + 1, LONGEST_REST);
    return size;
}

static uint32_t checksum(const uint8_t *stored, size_t size)
{
    size_t skipped = offsetof(struct track_head, size);
    return libdeflate_crc32(0, stored + skipped, size - skipped);
}

/* Returns the stored size. */
static size_t store_track(struct track_codec *codec, enum track_kind kind,
                          const struct buffer *plain, uint8_t *out)
{
    struct track_head head = {.size = (uint32_t)plain->count};
    size_t size = deflate_if_it_pays(codec, kind, plain, out + sizeof head);
    if (size == 0) {
        size = plain->count;
        memcpy(out + sizeof head, plain->items, size);
    }
    memcpy(out, &head, sizeof head);
    head.crc32 = checksum(out, sizeof head + size);
    memcpy(out, &head, sizeof head);
    return sizeof head + size;
}

void tracks_store(struct track_codec *codec, const struct chunk_tracks *tracks,
                  struct chunk_row *row)
{
    struct buffer *stored = &codec->stored;
    stored->count = 0;
    for (enum track_kind kind = 0; kind < TRACK_KIND_COUNT; kind++) {
        const struct buffer *plain = &tracks->of[kind];
        ARRAY_RESERVE(stored, stored->count + sizeof(struct track_head) + plain->count);
        row->track_bytes[kind] =
            plain->count ? store_track(codec, kind, plain, stored->items + stored->count) : 0;
        stored->count += row->track_bytes[kind];
    }
}

bool track_load(struct track_codec *codec, const uint8_t *stored, size_t size, struct buffer *track)
{
    struct track_head head;
    if (size < sizeof head) {
        track_resize(track, 0);
        return size == 0;
    }
    memcpy(&head, stored, sizeof head);
    if (head.crc32 != checksum(stored, size) || head.size > LONGEST_TRACK)
        return false;
    uint8_t *plain = track_resize(track, head.size);
    if (head.size == size - sizeof head) {
        memcpy(plain, stored + sizeof head, head.size);
        return true;
    }
    if (!codec->decompressor)
        codec->decompressor = require_memory(libdeflate_alloc_decompressor());
    return libdeflate_deflate_decompress(codec->decompressor, stored + sizeof head,
                                         size - sizeof head, plain, head.size,
                                         NULL) == LIBDEFLATE_SUCCESS;
}

void track_codec_free(struct track_codec *codec)
{
    free(codec->compressor);
    libdeflate_free_decompressor(codec->decompressor);
    free(codec->stored.items);
}
