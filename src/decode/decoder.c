/* The steps that read tracks. decode_order has a file of its own. */
#include "decode/decoder.h"

#include "base/varint.h"

struct column_reader {
    const uint8_t *in;
    const uint8_t *end;
    const uint8_t *packed;
    const uint8_t *packed_end;
    struct run *run;
    struct scatter *scatter;
    uint64_t *offsets;
};

void decoder_free(struct decoder *decoder)
{
    chunk_tracks_free(&decoder->tracks);
    free(decoder->entries.items);
    free(decoder->columns.items);
    free(decoder->runs.items);
    free(decoder->scatters.items);
    free(decoder->offsets.items);
    free(decoder->laps.items);
    free(decoder->places.items);
    free(decoder->sites.items);
    free(decoder->addresses.items);
    free(decoder->loops.items);
    free(decoder->strides.items);
}

bool decode_summary(struct decoder *decoder, const struct code *code, const struct chunk_row *row,
                    struct block_range dictionary, struct batch *batch)
{
    const struct buffer *track = &decoder->tracks.of[TRACK_SUMMARY];
    const uint8_t *in = track->items;
    const uint8_t *end = in + track->count;
    struct summary_entry *entries =
        ARRAY_RESERVE(&decoder->entries, min_u64(track->count, MOST_ENTRIES));
    uint64_t number = 0;
    size_t count = 0;
    size_t columns = 0;
    *batch = (struct batch){0};
    for (; in < end && count < MOST_ENTRIES; count++) {
        number += zigzag_decode(varint_take(&in));
        uint64_t executions = varint_take(&in);
        if (number >= dictionary.count || executions - 1 >= CHUNK_BLOCKS)
            return false;
        const struct block *block = &code->blocks.items[dictionary.first + number];
        entries[count] = (struct summary_entry){
            .block = (uint32_t)(dictionary.first + number),
            .count = (uint32_t)executions,
            .first_site = block->first_site,
            .sites = block->sites,
            .first_column = (uint32_t)columns,
            .unordered = (uint32_t)executions,
        };
        columns += block->sites;
        batch->block_count += executions;
        batch->access_count += executions * block->sites;
    }
    decoder->code = code;
    decoder->entries.count = count;
    decoder->columns.count = columns;
    return in == end && batch->block_count == row->blocks && row->blocks <= CHUNK_BLOCKS &&
           batch->access_count == row->addresses && row->addresses <= CHUNK_ADDRESSES;
}

static inline uint64_t take_bytes(const uint8_t **in, unsigned bytes)
{
    static const uint64_t masks[] = {0,
                                     UINT64_MAX >> 56,
                                     UINT64_MAX >> 48,
                                     UINT64_MAX >> 40,
                                     UINT64_MAX >> 32,
                                     UINT64_MAX >> 24,
                                     UINT64_MAX >> 16,
                                     UINT64_MAX >> 8,
                                     UINT64_MAX};
    uint64_t number = load_word(*in) & masks[bytes];
    *in += bytes;
    return number;
}

static inline bool read_runs(struct column_reader *reader, uint32_t site, uint64_t base,
                             uint32_t left)
{
    uint64_t previous = base;
    do {
        unsigned codes = *reader->in++;
        unsigned count_code = codes >> RUN_COUNT_SHIFT & RUN_COUNT_MASK;
        uint64_t step = take_bytes(&reader->in, run_number_bytes(codes & RUN_LENGTH_MASK));
        uint32_t count = (uint32_t)take_bytes(&reader->in, run_count_bytes(count_code)) + 1;
        uint64_t stride = take_bytes(&reader->in, run_number_bytes(codes >> RUN_STRIDE_SHIFT));
        count = count_code == RUN_TO_THE_END ? left : count;
        if (UNLIKELY(count > left || reader->in > reader->end))
            return false;
        struct run run = {previous + zigzag_decode(step), zigzag_decode(stride), count, site};
        *reader->run++ = run;
        previous = run.start + run.stride * (count - 1);
        left -= count;
    } while (left > 0);
    return true;
}

static inline bool read_packed(struct column_reader *reader, uint32_t site, uint64_t base,
                               uint32_t count)
{
    unsigned shift = *reader->in++;
    unsigned width = *reader->in++;
    uint64_t least = zigzag_decode(varint_take(&reader->in));
    size_t size = ((size_t)count * width + 7) / 8;
    if (shift >= 64 || width == 0 || (width > WIDEST_PACKING && width != 64) ||
        size > (size_t)(reader->packed_end - reader->packed))
        return false;

    const uint8_t *packed = reader->packed;
    uint64_t *offsets = reader->offsets;
    uint64_t mask = UINT64_MAX >> (64 - width);
    uint64_t spread = 0;
    for (size_t i = 0, bit = 0; i < count; i++, bit += width) {
        offsets[i] = (load_word(packed + bit / 8) >> bit % 8 & mask) << shift;
        spread = max_u64(spread, offsets[i]);
    }
    *reader->scatter++ =
        (struct scatter){base + least, spread, UINT64_C(1) << shift, offsets, count, site, 0};
    reader->packed += size;
    reader->offsets += count;
    return true;
}

static inline void echo(const struct decoder *decoder, struct column_reader *reader,
                        const struct decoded_column *original, uint32_t site, uint64_t shift)
{
    if (original->runs == 0) {
        *reader->scatter = decoder->scatters.items[original->first];
        reader->scatter->base += shift;
        reader->scatter->original +=
            (uint32_t)(reader->scatter - decoder->scatters.items) - original->first;
        reader->scatter++->site = site;
    }
    const struct run *runs = decoder->runs.items + original->first;
    for (uint32_t i = 0; i < original->runs; i++)
        *reader->run++ = (struct run){runs[i].start + shift, runs[i].stride, runs[i].count, site};
}

static inline bool read_block(struct decoder *decoder, struct column_reader *reader,
                              const struct summary_entry *entry)
{
    const uint64_t *bases = decoder->code->bases.items;
    struct decoded_column *column = decoder->columns.items + entry->first_column;
    for (uint32_t i = 0, site = entry->first_site; i < entry->sites; i++, site++, column++) {
        const struct run *first_run = reader->run;
        unsigned kind = *reader->in++;
        uint32_t back = kind >= COLUMN_ECHO ? kind - COLUMN_ECHO + 1 : 0;
        if (UNLIKELY(reader->in > reader->end || back > i))
            return false;
        if (back > 0)
            echo(decoder, reader, column - back, site, bases[site] - bases[site - back]);
        else if (kind == COLUMN_RUNS ? !read_runs(reader, site, bases[site], entry->count)
                                     : !read_packed(reader, site, bases[site], entry->count))
            return false;
        uint32_t runs = (uint32_t)(reader->run - first_run);
        ptrdiff_t first = runs > 0 ? first_run - decoder->runs.items
                                   : reader->scatter - 1 - decoder->scatters.items;
        *column = (struct decoded_column){(uint32_t)first, runs, back, 0};
    }
    return true;
}

HOT_LOOP __attribute__((flatten)) bool decode_columns(struct decoder *decoder, struct batch *batch)
{
    const struct buffer *columns = &decoder->tracks.of[TRACK_COLUMNS];
    const struct buffer *packed = &decoder->tracks.of[TRACK_PACKED];
    ARRAY_RESERVE(&decoder->columns, decoder->columns.count);
    struct column_reader reader = {
        .in = columns->items,
        .end = columns->items + columns->count,
        .packed = packed->items,
        .packed_end = packed->items + packed->count,
    };
    reader.run = batch->runs = ARRAY_RESERVE(&decoder->runs, batch->access_count);
    batch->scatters = reader.scatter = ARRAY_RESERVE(&decoder->scatters, decoder->columns.count);
    reader.offsets = ARRAY_RESERVE(&decoder->offsets, batch->access_count);
    for (size_t i = 0; i < decoder->entries.count; i++)
        if (!read_block(decoder, &reader, &decoder->entries.items[i]))
            return false;
    batch->run_count = (size_t)(reader.run - batch->runs);
    batch->scatter_count = (size_t)(reader.scatter - batch->scatters);
    return reader.in == reader.end && reader.packed == reader.packed_end;
}

HOT_LOOP bool decode_laps(struct decoder *decoder, struct batch *batch)
{
    const struct buffer *track = &decoder->tracks.of[TRACK_ORDER];
    const uint16_t *in = (const void *)track->items;
    const uint16_t *end = in + track->count / sizeof *in;
    struct summary_entry *entries = decoder->entries.items;
    size_t entry_count = decoder->entries.count;
    struct lap *lap = batch->laps = ARRAY_RESERVE(&decoder->laps, batch->block_count);
    size_t executions = 0;
    while (in < end) {
        uint16_t number = *in % LAP_HAS_COUNT;
        unsigned has_count = *in / LAP_HAS_COUNT;
        uint32_t count = 1 + has_count * (in[1] - 1U);
        in += 1 + has_count;
        if (UNLIKELY(number >= entry_count || count - 1 >= entries[number].unordered))
            return false;
        entries[number].unordered -= count;
        entries[number].laps++;
        executions += count;
        *lap++ = (struct lap){entries[number].block, (uint16_t)count, number};
    }
    batch->lap_count = (size_t)(lap - batch->laps);
    return track->count % sizeof *in == 0 && executions == batch->block_count;
}
