/* The encoder and the decoder of chunks. */
#include "suites.h"

#include "chunk/encoder.h"
#include "decode/decoder.h"

enum { WIDEST_BLOCK = MAX_BLOCK_REFERENCES - 1 };

static const uint32_t site_counts[] = {1, 2, 0, 3, 8, 9, 17, WIDEST_BLOCK};
enum { BLOCKS = COUNT_OF(site_counts) };

static struct code make_code(void)
{
    struct code code = {0};
    for (size_t i = 0; i < BLOCKS; i++) {
        struct block block = {.first_site = (uint32_t)code.bases.count, .sites = site_counts[i]};
        ARRAY_PUSH(&code.blocks, block);
        for (uint32_t site = 0; site < block.sites; site++)
            ARRAY_PUSH(&code.bases, hash_pair(i, site));
    }
    return code;
}

static bool decode(struct decoder *decoder, const struct code *code, struct chunk_row row,
                   struct batch *batch)
{
    if (!decode_summary(decoder, code, &row, (struct block_range){0, BLOCKS}, batch) ||
        !decode_columns(decoder, batch) || !decode_laps(decoder, batch))
        return false;
    decode_order(decoder, batch);
    return true;
}

/* A draft, and what it should decode to. */
struct sample {
    struct chunk_draft *draft;
    struct u32_array blocks; /* by execution */
    struct u32_array sites;  /* by access */
    struct u64_array addresses;
};

/* Of any length and either sign. */
static uint64_t random_number(uint64_t *random)
{
    uint64_t draw = test_random(random);
    uint64_t number = test_random(random) >> draw % 64;
    return draw / 64 % 2 ? number : 0 - number;
}

/* `habit` is the same for all of a site's offsets in a draft. `earlier` has the block's so far. */
static uint64_t next_offset(uint64_t habit, const uint64_t *earlier, uint32_t site, uint64_t turn,
                            uint64_t *random)
{
    static const uint64_t row_lengths[] = {1, 2, 3, 40, 256, 257, CHUNK_BLOCKS};
    uint64_t row_length = row_lengths[habit / 8 % COUNT_OF(row_lengths)];
    uint64_t seed = habit + 4 * (turn / row_length);
    uint64_t start = random_number(&seed);
    switch (habit % 8) {
    case 0:
        return site > 0 ? earlier[habit / 8 % site] : 0;
    case 1:
        return (test_random(random) >> habit / 8 % 64 << habit / 512 % 16) - habit / 8192;
    case 2:
        return start;
    default:
        return start + turn % row_length * random_number(&seed);
    }
}

static void fill_sample(struct sample *sample, const struct code *code, size_t most,
                        uint64_t *random)
{
    static const uint64_t longest_laps[] = {1, 3, 100, 2000};
    uint64_t habits = test_random(random);
    uint64_t longest_lap = longest_laps[habits % COUNT_OF(longest_laps)];
    uint64_t blocks = habits / 4 % 4 == 0 ? BLOCKS : BLOCKS - 1; /* the widest crowds out others */
    uint64_t turns[BLOCKS] = {0};
    draft_clear(sample->draft);
    sample->blocks.count = sample->sites.count = sample->addresses.count = 0;
    while (sample->sites.count + sample->blocks.count < most) {
        uint32_t number = (uint32_t)(test_random(random) % blocks);
        const struct block *block = &code->blocks.items[number];
        uint64_t lap = 1 + test_random(random) % longest_lap;
        bool is_strided = test_random(random) % 16 < habits / 16 % 4 * 6;
        if (is_strided)
            draft_end_lap(sample->draft);
        uint64_t done = 0;
        for (; done < lap && sample->sites.count < most; done++, turns[number]++) {
            uint64_t *offsets = draft_add(sample->draft, number, block->sites);
            ARRAY_PUSH(&sample->blocks, number);
            for (uint32_t i = 0, site = block->first_site; i < block->sites; i++, site++) {
                const uint64_t *end =
                    ARRAY_RESERVE(&sample->addresses, 1) + sample->addresses.count;
                offsets[i] =
                    next_offset(hash_pair(habits, site), offsets, i, turns[number], random);
                uint64_t address = is_strided && done >= 2
                                       ? 2 * *(end - block->sites) - *(end - 2 * block->sites)
                                       : code->bases.items[site] + offsets[i];
                ARRAY_PUSH(&sample->sites, site);
                ARRAY_PUSH(&sample->addresses, address);
            }
        }
        if (is_strided && done >= 2)
            draft_end_strided_lap(sample->draft);
    }
}

static bool columns_match(const struct batch *batch, const struct sample *sample, size_t first)
{
    uint64_t sum = 0;
    bool spreads_hold = true;
    for (size_t i = first; i < first + batch->access_count; i++)
        sum += hash_pair(sample->sites.items[i], sample->addresses.items[i]);
    for (const struct run *run = batch->runs; run < batch->runs + batch->run_count; run++)
        for (uint32_t i = 0; i < run->count; i++)
            sum -= hash_pair(run->site, run->start + i * run->stride);
    for (size_t s = 0; s < batch->scatter_count; s++) {
        struct scatter scatter = batch->scatters[s];
        for (uint32_t i = 0; i < scatter.count; i++) {
            sum -= hash_pair(scatter.site, scatter.base + scatter.offsets[i]);
            spreads_hold &= scatter.offsets[i] <= scatter.spread;
        }
    }
    return sum == 0 && spreads_hold;
}

/* For a batch that should hold the sample's executions from `first` to before `end`. */
static bool matches(struct batch *batch, const struct sample *sample, size_t first, size_t end)
{
    size_t first_access = 0;
    size_t accesses = 0;
    for (size_t i = 0; i < end; i++)
        *(i < first ? &first_access : &accesses) += site_counts[sample->blocks.items[i]];
    if (batch->block_count != end - first || batch->access_count != accesses ||
        !columns_match(batch, sample, first_access))
        return false;
    struct lap_cursor cursor = {.lap = batch->laps};
    for (size_t i = first; i < end; i++)
        if (lap_take(&cursor, 1).block != sample->blocks.items[i])
            return false;
    batch_unroll(batch);
    for (size_t i = 0; i < accesses; i++)
        if (batch->sites[i] != sample->sites.items[first_access + i] ||
            batch->addresses[i] != sample->addresses.items[first_access + i])
            return false;
    return cursor.lap == batch->laps + batch->lap_count;
}

static void random_drafts_come_back_whole_and_trimmed(void)
{
    struct code code = make_code();
    struct sample sample = {.draft = draft_create()};
    struct chunk_encoder encoder = {0};
    struct decoder decoder = {0};
    uint64_t random = 1;
    size_t loops = 0;
    size_t scatters = 0;
    for (size_t round = 0; round < 400; round++) {
        size_t most = round == 0 ? CHUNK_BLOCKS - WIDEST_BLOCK : (size_t)1 << round % 15;
        fill_sample(&sample, &code, most, &random);
        chunk_encode(&encoder, sample.draft, &decoder.tracks);
        struct chunk_row row = {.blocks = sample.blocks.count, .addresses = sample.sites.count};
        struct batch batch;
        CU_ASSERT_FATAL(decode(&decoder, &code, row, &batch));
        loops += batch.loop_count;
        scatters += batch.scatter_count;
        CU_ASSERT(matches(&batch, &sample, 0, row.blocks));

        size_t first = test_random(&random) % (row.blocks + 1);
        size_t count = test_random(&random) % (row.blocks - first + 1);
        CU_ASSERT_FATAL(decode(&decoder, &code, row, &batch));
        batch_trim(&batch, &code, first, count);
        CU_ASSERT(matches(&batch, &sample, first, first + count));
    }
    CU_ASSERT(loops > 100 && scatters > 100);
    decoder_free(&decoder);
    chunk_encoder_free(&encoder);
    draft_destroy(sample.draft);
    free(sample.blocks.items);
    free(sample.sites.items);
    free(sample.addresses.items);
    code_free(&code);
}

static void the_longest_loop_takes_a_few_bytes(void)
{
    struct code code = make_code();
    struct chunk_draft *draft = draft_create();
    for (uint64_t i = 0; i < CHUNK_BLOCKS; i++) {
        uint64_t *offsets = draft_add(draft, 1, 2);
        offsets[0] = offsets[1] = 0 - 24 * i;
    }
    struct chunk_encoder encoder = {0};
    struct decoder decoder = {0};
    chunk_encode(&encoder, draft, &decoder.tracks);
    CU_ASSERT_EQUAL(decoder.tracks.of[TRACK_COLUMNS].count, 4);

    struct batch batch;
    struct chunk_row row = {.blocks = CHUNK_BLOCKS, .addresses = CHUNK_ADDRESSES};
    CU_ASSERT_FATAL(decode(&decoder, &code, row, &batch));
    CU_ASSERT(batch.run_count == 2 && batch.lap_count == 5 && batch.loop_count == 5);
    batch_unroll(&batch);
    CU_ASSERT_EQUAL(batch.addresses[CHUNK_ADDRESSES - 1],
                    code.bases.items[2] - UINT64_C(24) * (CHUNK_BLOCKS - 1));
    decoder_free(&decoder);
    chunk_encoder_free(&encoder);
    draft_destroy(draft);
    code_free(&code);
}

static void set_track(struct buffer *track, const char *hexadecimal)
{
    track->count = 0;
    for (char *end; *hexadecimal; hexadecimal = end)
        ARRAY_PUSH(track, (uint8_t)strtoul(hexadecimal, &end, 16));
    track_resize(track, track->count);
}

/* The encoder does not choose all the widths that the format has. */
static void every_packed_width_is_read(void)
{
    enum { COUNT = 11, SHIFT = 3, LEAST = 2 };
    struct code code = make_code();
    struct decoder decoder = {0};
    struct buffer *tracks = decoder.tracks.of;
    uint64_t random = 2;
    set_track(&tracks[TRACK_ORDER], "00 80 0b 00");
    set_track(&tracks[TRACK_SUMMARY], "00 0b");
    set_track(&tracks[TRACK_COLUMNS], "01 03 00 04");
    for (unsigned width = 1; width <= 65; width++) {
        size_t size = (COUNT * width + 7) / 8;
        uint8_t *packed = memset(track_resize(&tracks[TRACK_PACKED], size), 0, size);
        uint64_t numbers[COUNT] = {0};
        for (size_t bit = 0; bit < (size_t)COUNT * width; bit++) {
            uint64_t value = test_random(&random) % 2;
            numbers[bit / width] |= value << bit % width % 64;
            packed[bit / 8] |= (uint8_t)(value << bit % 8);
        }
        tracks[TRACK_COLUMNS].items[2] = (uint8_t)width;
        struct batch batch;
        bool is_read = decode(&decoder, &code,
                              (struct chunk_row){.blocks = COUNT, .addresses = COUNT}, &batch);
        CU_ASSERT_EQUAL(is_read, width <= WIDEST_PACKING || width == 64);
        for (size_t i = 0; is_read && i < COUNT; i++)
            CU_ASSERT_EQUAL(batch.addresses[i],
                            code.bases.items[0] + LEAST + (numbers[i] << SHIFT));
    }
    decoder_free(&decoder);
    code_free(&code);
}

/* Block 1 runs three times, with a run and its echo. Block 0 then runs twice, packed. */
static const char *const sound_tracks[TRACK_KIND_COUNT] = {
    [TRACK_ORDER] = "00 80 03 00  01 00  01 00",
    [TRACK_SUMMARY] = "02 03  01 02",
    [TRACK_COLUMNS] = "00 38 10  02  01 00 04 00",
    [TRACK_PACKED] = "21",
};

static const struct contradiction {
    const char *name;
    enum track_kind kind;
    const char *track;
} contradictions[] = {
    {"no order", TRACK_ORDER, ""},
    {"a lap too few", TRACK_ORDER, "00 80 03 00  01 00"},
    {"a lap too many", TRACK_ORDER, "00 80 03 00  01 00  01 00  01 00"},
    {"laps of the wrong entry", TRACK_ORDER, "00 80 04 00  01 00"},
    {"an unknown entry", TRACK_ORDER, "00 80 03 00  01 00  02 00"},
    {"a lap of no executions", TRACK_ORDER, "00 80 03 00  01 80 00 00  01 80 02 00"},
    {"a lap without its count", TRACK_ORDER, "00 80 03 00  01 00  01 80"},
    {"half a word", TRACK_ORDER, "00 80 03 00  01 00  01"},
    {"no summary", TRACK_SUMMARY, ""},
    {"a block after the dictionary", TRACK_SUMMARY, "10 03  0f 02"},
    {"a block before the dictionary", TRACK_SUMMARY, "02 03  03 02"},
    {"an entry that never runs", TRACK_SUMMARY, "02 03  01 02  04 00"},
    {"more executions than the row", TRACK_SUMMARY, "02 03  01 02  04 01"},
    {"more accesses than the row", TRACK_SUMMARY, "02 03  04 02"},
    {"a count that fits only in its low bits", TRACK_SUMMARY, "02 83 80 80 80 10  01 02"},
    {"a count that is cut short", TRACK_SUMMARY, "02 03  01 82"},
    {"no columns", TRACK_COLUMNS, ""},
    {"a run longer than its column", TRACK_COLUMNS, "00 28 03 10  02  01 00 04 00"},
    {"a run that is cut short", TRACK_COLUMNS, "00 38 10  02  00 ff 00"},
    {"an echo in the first column", TRACK_COLUMNS, "02  00 38 10  01 00 04 00"},
    {"an echo from before the block", TRACK_COLUMNS, "00 38 10  03  01 00 04 00"},
    {"a shift of 64", TRACK_COLUMNS, "00 38 10  02  01 40 04 00"},
    {"a width of 0", TRACK_COLUMNS, "00 38 10  01 00 00 00  01 00 04 00"},
    {"a packed column that is cut short", TRACK_COLUMNS, "00 38 10  02  01 00 04"},
    {"a byte after the columns", TRACK_COLUMNS, "00 38 10  02  01 00 04 00  00"},
    {"too few packed bytes", TRACK_PACKED, ""},
    {"too many packed bytes", TRACK_PACKED, "21 00"},
    {0},
};

static void contradictory_tracks_are_refused(void)
{
    struct code code = make_code();
    struct decoder decoder = {0};
    struct chunk_row row = {.blocks = 5, .addresses = 8};
    struct batch batch;
    FOR_NAMED (struct contradiction, wrong, contradictions) {
        for (size_t kind = 0; kind < TRACK_KIND_COUNT; kind++)
            set_track(&decoder.tracks.of[kind], sound_tracks[kind]);
        CU_ASSERT(decode(&decoder, &code, row, &batch));
        set_track(&decoder.tracks.of[wrong->kind], wrong->track);
        CU_assertImplementation(!decode(&decoder, &code, row, &batch), __LINE__, wrong->name,
                                __FILE__, "", CU_FALSE);
    }
    decoder_free(&decoder);
    code_free(&code);
}

CU_TestInfo chunk_tests[] = {
    TEST(random_drafts_come_back_whole_and_trimmed),
    TEST(the_longest_loop_takes_a_few_bytes),
    TEST(every_packed_width_is_read),
    TEST(contradictory_tracks_are_refused),
    CU_TEST_INFO_NULL,
};
