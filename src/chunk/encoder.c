#include "chunk/encoder.h"

#include "base/varint.h"

/* A short column is not worth packing, and runs this long are the quickest to analyze. */
enum {
    SHORTEST_MEAN_PIECE = 8,
    SHORTEST_PACKED = 8,
    GOOD_RUN = 4,
    LONGEST_COLUMN_HEAD = 3 + LONGEST_VARINT
};

struct column {
    const uint64_t *offsets;
    size_t count;
};

struct packing {
    uint64_t least;
    unsigned shift; /* the low bits that all offsets share */
    unsigned width;
};

static void write_order(struct chunk_draft *draft, struct buffer *track)
{
    uint16_t *start = (void *)ARRAY_RESERVE(track, 2 * draft->lap_count * sizeof *start);
    uint16_t *out = start;
    for (size_t i = 0; i < draft->lap_count; i++) {
        struct drafted_lap lap = draft->laps[i];
        draft->blocks[lap.entry].count += lap.count;
        draft->blocks[lap.entry].pieces += lap.is_strided ? 1 : lap.count;
        out[0] = (uint16_t)(lap.entry | (lap.count > 1 ? LAP_HAS_COUNT : 0));
        out[1] = lap.count;
        out += 1 + (lap.count > 1);
    }
    track_resize(track, (size_t)(out - start) * sizeof *start);
}

static void write_summary(const struct chunk_draft *draft, struct buffer *track)
{
    uint8_t *out = ARRAY_RESERVE(track, 2 * draft->block_count * LONGEST_VARINT);
    uint64_t previous = 0;
    for (size_t i = 0; i < draft->block_count; i++) {
        out = varint_put(out, zigzag_encode(draft->blocks[i].block - previous));
        out = varint_put(out, draft->blocks[i].count);
        previous = draft->blocks[i].block;
    }
    track_resize(track, (size_t)(out - track->items));
}

/* If so, its strided laps become runs as they are, without ever being written out. */
static bool goes_by_pieces(const struct drafted_block *block)
{
    return block->pieces * (uint64_t)SHORTEST_MEAN_PIECE <= block->count;
}

static void write_out_strided(uint64_t *offsets, size_t sites, size_t count)
{
    for (size_t i = 2 * sites; i < count * sites; i++)
        offsets[i] = 2 * offsets[i - sites] - offsets[i - 2 * sites];
}

static void group_executions(struct chunk_encoder *encoder, struct chunk_draft *draft)
{
    uint32_t *lengths = ARRAY_RESERVE(&encoder->lengths, draft->executions);
    uint32_t *next = ARRAY_RESERVE(&encoder->next_place, draft->block_count);
    uint32_t *places = ARRAY_RESERVE(&encoder->places, draft->executions);
    for (uint32_t i = 0, first = 0; i < draft->block_count; first += draft->blocks[i++].count)
        next[i] = first;
    uint32_t access = 0;
    for (size_t i = 0; i < draft->lap_count; i++) {
        struct drafted_lap lap = draft->laps[i];
        uint32_t sites = draft->blocks[lap.entry].sites;
        bool by_pieces = goes_by_pieces(&draft->blocks[lap.entry]);
        uint32_t count = by_pieces && lap.is_strided ? 1 : lap.count;
        uint32_t first = next[lap.entry];
        next[lap.entry] += count;
        places[first] = access;
        for (uint32_t again = 1; again < count; again++)
            places[first + again] = access + again * sites;
        for (uint32_t piece = 0; by_pieces && piece < count; piece++)
            lengths[first + piece] = lap.is_strided ? lap.count : 1;
        if (lap.is_strided && !by_pieces)
            write_out_strided(draft->offsets + access, sites, lap.count);
        access += lap.count * sites;
    }
}

static inline unsigned length_code(uint64_t number)
{
    return (unsigned)min_u64((bit_width(number) + 7) / 8, RUN_LENGTH_MASK);
}

static inline uint8_t *put_bytes(uint8_t *out, uint64_t number, unsigned bytes)
{
    memcpy(out, &number, sizeof number);
    return out + bytes;
}

static inline uint8_t *put_run(uint8_t *out, uint64_t step, size_t count, bool is_last,
                               uint64_t stride)
{
    unsigned count_code = count == 1 ? RUN_OF_ONE : count <= 256 ? RUN_SHORT : RUN_LONG;
    count_code = is_last ? RUN_TO_THE_END : count_code;
    unsigned step_code = length_code(zigzag_encode(step));
    unsigned stride_code = length_code(zigzag_encode(stride));
    *out++ = (uint8_t)(step_code | count_code << RUN_COUNT_SHIFT | stride_code << RUN_STRIDE_SHIFT);
    out = put_bytes(out, zigzag_encode(step), run_number_bytes(step_code));
    out = put_bytes(out, count - 1, run_count_bytes(count_code));
    return put_bytes(out, zigzag_encode(stride), run_number_bytes(stride_code));
}

/* Loops over so many offsets become vector code. */
enum { GROUP = 16 };

static inline bool group_keeps_stride(const uint64_t *offsets, uint64_t stride)
{
    uint64_t differences = 0;
    for (ptrdiff_t i = 0; i < GROUP; i++)
        differences |= (offsets[i] - offsets[i - 1]) ^ stride;
    return differences == 0;
}

/* Any two offsets have a stride. Taking them for a run would rob the next run of its first. */
static inline size_t run_length(const uint64_t *offsets, size_t left)
{
    if (left == 1)
        return 1;
    uint64_t stride = offsets[1] - offsets[0];
    size_t count = 2;
    if (left > 2 && offsets[2] - offsets[1] == stride)
        while (count + GROUP <= left && group_keeps_stride(offsets + count, stride))
            count += GROUP;
    while (count < left && offsets[count] - offsets[count - 1] == stride)
        count++;
    return count == 2 && stride != 0 ? 1 : count;
}

/* Returns the number of runs, and their end in `out`. */
HOT_LOOP static size_t put_runs(struct column column, uint8_t **out)
{
    uint8_t *end = *out;
    uint64_t previous = 0;
    size_t runs = 0;
    for (size_t done = 0; done < column.count; runs++) {
        const uint64_t *first = column.offsets + done;
        size_t count = run_length(first, column.count - done);
        done += count;
        end = put_run(end, *first - previous, count, done == column.count,
                      count > 1 ? first[1] - first[0] : 0);
        previous = first[count - 1];
    }
    *out = end;
    return runs;
}

HOT_LOOP static struct packing choose_packing(struct column column)
{
    int64_t least = INT64_MAX;
    int64_t greatest = INT64_MIN;
    uint64_t varying = 0;
    for (size_t i = 0; i < column.count; i++) {
        int64_t offset = (int64_t)column.offsets[i];
        least = offset < least ? offset : least;
        greatest = offset > greatest ? offset : greatest;
        varying |= column.offsets[i] ^ column.offsets[0];
    }
    unsigned shift = varying ? (unsigned)__builtin_ctzll(varying) : 0;
    unsigned width = bit_width(((uint64_t)greatest - (uint64_t)least) >> shift);
    return (struct packing){(uint64_t)least, shift, width > WIDEST_PACKING ? 64 : width};
}

static size_t packed_size(struct column column, struct packing packing)
{
    return (column.count * packing.width + 7) / 8;
}

HOT_LOOP static void pack(struct column column, struct packing packing, struct buffer *track)
{
    size_t size = packed_size(column, packing);
    uint8_t *out = ARRAY_RESERVE(track, track->count + size + TRACK_SLACK);
    out += track->count;
    track->count += size;
    uint64_t waiting = 0;
    unsigned bits = 0;
    for (size_t i = 0; i < column.count; i++) {
        waiting |= (column.offsets[i] - packing.least) >> packing.shift << bits;
        bits += packing.width;
        out = put_bytes(out, waiting, bits / 8);
        waiting = bits == 64 ? 0 : waiting >> (bits & ~7U);
        bits %= 8;
    }
}

/* How often the step from one offset to the next changes. */
HOT_LOOP static size_t count_breaks(struct column column)
{
    const uint64_t *offsets = column.offsets;
    size_t breaks = 0;
    for (size_t i = 2; i < column.count; i++)
        breaks += offsets[i] - offsets[i - 1] != offsets[i - 1] - offsets[i - 2];
    return breaks;
}

/* Spares a scattered column its runs: judging by a sample, they would take this many bytes. */
static size_t estimate_run_bytes(struct column column, size_t breaks)
{
    enum { SAMPLES = 64 };
    size_t bytes = 0;
    size_t samples = 0;
    for (size_t i = 1; i < column.count; i += (column.count / SAMPLES) | 1, samples++)
        bytes +=
            1 + max_u64(length_code(zigzag_encode(column.offsets[i] - column.offsets[i - 1])), 1);
    return breaks * bytes / max_u64(samples, 1);
}

static void write_column(struct column column, struct chunk_tracks *tracks)
{
    struct buffer *track = &tracks->of[TRACK_COLUMNS];
    uint8_t *out = ARRAY_RESERVE(track, track->count + column.count * LONGEST_RUN_CODE +
                                            LONGEST_COLUMN_HEAD + TRACK_SLACK);
    out += track->count;
    size_t breaks = column.count >= SHORTEST_PACKED ? count_breaks(column) : 0;
    struct packing packing = {0};
    bool is_packed = breaks * GOOD_RUN > 2 * column.count;
    if (is_packed) {
        packing = choose_packing(column);
        is_packed = packed_size(column, packing) <= estimate_run_bytes(column, breaks);
    }
    *out++ = is_packed ? COLUMN_PACKED : COLUMN_RUNS;
    if (is_packed) {
        *out++ = (uint8_t)packing.shift;
        *out++ = (uint8_t)packing.width;
        out = varint_put(out, zigzag_encode(packing.least));
        pack(column, packing, &tracks->of[TRACK_PACKED]);
    } else {
        put_runs(column, &out);
    }
    track->count = (size_t)(out - track->items);
}

/* `pieces` has the first offset and the stride of each. Those that continue each other are joined.
 */
static void write_pieces(const uint64_t *pieces, const uint32_t *lengths, size_t count,
                         struct buffer *track)
{
    uint8_t *out = ARRAY_RESERVE(track, track->count + 1 + count * LONGEST_RUN_CODE + TRACK_SLACK);
    out += track->count;
    *out++ = COLUMN_RUNS;
    uint64_t previous = 0;
    for (size_t i = 0; i < count;) {
        uint64_t first = pieces[2 * i];
        uint64_t stride = pieces[2 * i + 1];
        size_t length = lengths[i];
        for (i++; i < count && pieces[2 * i] == first + length * stride &&
                  (lengths[i] == 1 || pieces[2 * i + 1] == stride);
             i++)
            length += lengths[i];
        out = put_run(out, first - previous, length, i == count, stride);
        previous = first + (length - 1) * stride;
    }
    track->count = (size_t)(out - track->items);
}

static bool columns_equal(const uint64_t *a, const uint64_t *b, size_t count)
{
    return a[0] == b[0] && a[count - 1] == b[count - 1] && memcmp(a, b, count * sizeof *a) == 0;
}

/* A few executions at a time, which stay in the first-level cache for all their sites. */
static void transpose(const struct chunk_draft *draft, const struct drafted_block *block,
                      const uint32_t *places, uint64_t *restrict columns)
{
    enum { EXECUTIONS = 64 };
    size_t count = block->count;
    for (size_t first = 0; first < count; first += EXECUTIONS) {
        size_t end = min_u64(first + EXECUTIONS, count);
        for (size_t site = 0; site < block->sites; site++)
            for (size_t i = first; i < end; i++)
                columns[site * count + i] = (draft->offsets + site)[places[i]];
    }
}

static void transpose_pieces(const struct chunk_draft *draft, const struct drafted_block *block,
                             const uint32_t *places, const uint32_t *lengths, uint64_t *columns)
{
    for (size_t site = 0; site < block->sites; site++) {
        for (size_t i = 0; i < block->pieces; i++) {
            const uint64_t *first = draft->offsets + places[i] + site;
            *columns++ = *first;
            *columns++ = lengths[i] > 1 ? first[block->sites] - *first : 0;
        }
    }
}

/* Fields of one structure, and slots of one frame, move together: only one column is stored. */
static void write_block(struct chunk_encoder *encoder, const struct chunk_draft *draft,
                        const struct drafted_block *block, size_t first_place,
                        struct chunk_tracks *tracks)
{
    const uint32_t *places = encoder->places.items + first_place;
    const uint32_t *lengths = encoder->lengths.items + first_place;
    bool by_pieces = goes_by_pieces(block);
    size_t count = by_pieces ? 2 * block->pieces : block->count;
    uint64_t *columns = ARRAY_RESERVE(&encoder->columns, count * block->sites);
    if (by_pieces)
        transpose_pieces(draft, block, places, lengths, columns);
    else
        transpose(draft, block, places, columns);
    uint32_t original_sites[MAX_BLOCK_REFERENCES];
    size_t original_count = 0;
    for (uint32_t site = 0; site < block->sites; site++) {
        const uint64_t *offsets = columns + site * count;
        size_t match = original_count;
        while (match > 0 &&
               !columns_equal(columns + original_sites[match - 1] * count, offsets, count))
            match--;
        if (match > 0) {
            ARRAY_PUSH(&tracks->of[TRACK_COLUMNS],
                       (uint8_t)(COLUMN_ECHO + site - 1 - original_sites[match - 1]));
        } else {
            original_sites[original_count++] = site;
            if (by_pieces)
                write_pieces(offsets, lengths, block->pieces, &tracks->of[TRACK_COLUMNS]);
            else
                write_column((struct column){offsets, count}, tracks);
        }
    }
}

void chunk_encode(struct chunk_encoder *encoder, struct chunk_draft *draft,
                  struct chunk_tracks *tracks)
{
    write_order(draft, &tracks->of[TRACK_ORDER]);
    write_summary(draft, &tracks->of[TRACK_SUMMARY]);
    group_executions(encoder, draft);

    tracks->of[TRACK_COLUMNS].count = tracks->of[TRACK_PACKED].count = 0;
    for (size_t i = 0, place = 0; i < draft->block_count; place += draft->blocks[i++].count)
        write_block(encoder, draft, &draft->blocks[i], place, tracks);
    track_resize(&tracks->of[TRACK_COLUMNS], tracks->of[TRACK_COLUMNS].count);
    track_resize(&tracks->of[TRACK_PACKED], tracks->of[TRACK_PACKED].count);
}

void chunk_encoder_free(struct chunk_encoder *encoder)
{
    free(encoder->next_place.items);
    free(encoder->places.items);
    free(encoder->lengths.items);
    free(encoder->columns.items);
}
