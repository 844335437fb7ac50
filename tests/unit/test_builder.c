/* How the trace builder cuts references into blocks and chunks. */
#include "suites.h"

#include "decode/decoder.h"
#include "import/trace_builder.h"
#include "store/trace_part.h"

/* All that a builder gave to its sink. */
struct built {
    struct buffer tables[TRACE_TABLE_COUNT];
    ARRAY(struct chunk_tracks) tracks;
};

#define ROWS(built, table, type) ((const type *)(const void *)(built)->tables[table].items)

static size_t count_rows(const struct built *built, enum trace_table table)
{
    return built->tables[table].count / trace_row_size(table);
}

static void keep_rows(void *context, enum trace_table table, const void *rows, size_t count)
{
    struct built *built = context;
    buffer_append(&built->tables[table], rows, count * trace_row_size(table));
}

static void keep_chunk(void *context, struct chunk_row row, const struct chunk_tracks *tracks)
{
    struct built *built = context;
    struct chunk_tracks copy = {0};
    for (size_t kind = 0; kind < TRACK_KIND_COUNT; kind++)
        memcpy(track_resize(&copy.of[kind], tracks->of[kind].count), tracks->of[kind].items,
               tracks->of[kind].count);
    ARRAY_PUSH(&built->tracks, copy);
    keep_rows(built, TRACE_CHUNKS, &row, 1);
}

static struct trace_builder *begin(struct built *built)
{
    *built = (struct built){0};
    struct trace_builder *builder = builder_create(
        (struct trace_sink){.context = built, .append = keep_rows, .write_chunk = keep_chunk});
    builder_begin_source(builder, &(struct trace_source){"app", "test", "", NO_VALUE});
    builder_begin_segment(builder, (struct segment_start){.pid = 1, .tid = 1});
    return builder;
}

static void built_free(struct built *built)
{
    for (size_t i = 0; i < TRACE_TABLE_COUNT; i++)
        free(built->tables[i].items);
    FOR_EACH (struct chunk_tracks, tracks, &built->tracks)
        chunk_tracks_free(tracks);
    free(built->tracks.items);
}

/* As much of it as the decoder needs. */
static struct code code_of(const struct built *built)
{
    struct code code = {0};
    const struct block_row *blocks = ROWS(built, TRACE_BLOCKS, struct block_row);
    const struct instruction_row *next = ROWS(built, TRACE_INSTRUCTIONS, struct instruction_row);
    const struct site_row *sites = ROWS(built, TRACE_SITES, struct site_row);
    for (size_t b = 0; b < count_rows(built, TRACE_BLOCKS); b++) {
        struct block block = {.first_site = (uint32_t)code.bases.count};
        for (size_t i = 0; i < blocks[b].instructions; i++)
            block.sites += (uint32_t)next++->sites;
        for (size_t i = 0; i < block.sites; i++)
            ARRAY_PUSH(&code.bases, sites[block.first_site + i].base);
        ARRAY_PUSH(&code.blocks, block);
    }
    return code;
}

static uint64_t address_of(uint64_t access)
{
    return access % 7 == 0 ? hash_pair(access, 0) % 4096 : 8 * access;
}

/* Whether the chunks follow each other, and hold the addresses of so many accesses in order. */
static bool holds_accesses(const struct built *built, uint64_t count)
{
    struct code code = code_of(built);
    struct block_range dictionary = {0, (uint32_t)code.blocks.count};
    struct decoder decoder = {0};
    const struct chunk_row *rows = ROWS(built, TRACE_CHUNKS, struct chunk_row);
    uint64_t access = 0;
    uint64_t position = 0;
    bool ok = true;
    for (size_t c = 0; ok && c < built->tracks.count; position += rows[c++].blocks) {
        struct batch batch;
        decoder.tracks = built->tracks.items[c];
        ok = rows[c].position == position &&
             decode_summary(&decoder, &code, &rows[c], dictionary, &batch) &&
             decode_columns(&decoder, &batch) && decode_laps(&decoder, &batch);
        if (!ok)
            break;
        decode_order(&decoder, &batch);
        batch_unroll(&batch);
        for (size_t i = 0; i < batch.access_count; i++)
            ok &= batch.addresses[i] == address_of(access++);
    }
    decoder.tracks = (struct chunk_tracks){0};
    decoder_free(&decoder);
    code_free(&code);
    const struct segment_row *segment = ROWS(built, TRACE_SEGMENTS, struct segment_row);
    return ok && access == count && segment->addresses == count && segment->blocks == position;
}

static void fetch(struct trace_builder *builder, uint64_t address, enum branch_kind branch)
{
    builder_instruction(builder, address, 4, branch, FETCH_NORMAL);
}

static void blocks_end_at_branches_gaps_and_events(void)
{
    struct built built;
    struct trace_builder *builder = begin(&built);
    for (int round = 0; round < 3; round++) {
        fetch(builder, 0x100, BRANCH_NONE);
        fetch(builder, 0x104, BRANCH_UNKNOWN);
        fetch(builder, 0x108, BRANCH_NOT_TAKEN);
        fetch(builder, 0x10c, BRANCH_NONE);
        fetch(builder, 0x200, BRANCH_NONE);
        builder_mark(builder, MARK_CPU, 7);
        fetch(builder, 0x204, BRANCH_NONE);
    }
    builder_finish(builder);

    static const struct block_row expected[] = {{0x100, MAPPING_NONE, 3},
                                                {0x10c, MAPPING_NONE, 1},
                                                {0x200, MAPPING_NONE, 1},
                                                {0x204, MAPPING_NONE, 1}};
    CU_ASSERT_EQUAL_FATAL(count_rows(&built, TRACE_BLOCKS), COUNT_OF(expected));
    CU_ASSERT_EQUAL(memcmp(built.tables[TRACE_BLOCKS].items, expected, sizeof expected), 0);
    CU_ASSERT_EQUAL(ROWS(&built, TRACE_MARKS, struct mark_row)[2].position, 11);
    CU_ASSERT_EQUAL(ROWS(&built, TRACE_CHUNKS, struct chunk_row)->instructions, 18);
    CU_ASSERT(holds_accesses(&built, 0));
    built_free(&built);
}

static void other_accesses_or_another_module_make_another_block(void)
{
    static const struct site_row shapes[] = {
        {ACCESS_LOAD, 8, 0}, {ACCESS_LOAD, 4, 0}, {ACCESS_STORE, 8, 0}, {ACCESS_LOAD, 8, 0}};
    struct built built;
    struct trace_builder *builder = begin(&built);
    uint64_t access = 0;
    for (int load = 0; load < 2; load++) {
        builder_load_module(builder, &(struct loaded_module){0, 0x1000, 0, "library", "", 0});
        for (size_t i = 0; i < COUNT_OF(shapes); i++) {
            fetch(builder, 0x100, BRANCH_NONE);
            builder_access(builder, (enum access_kind)shapes[i].kind, (uint32_t)shapes[i].size,
                           address_of(access++));
        }
        builder_unload_module(builder, 0x100);
    }
    builder_finish(builder);

    CU_ASSERT_EQUAL_FATAL(count_rows(&built, TRACE_BLOCKS), 6);
    for (size_t i = 0; i < 6; i++) {
        struct site_row site = ROWS(&built, TRACE_SITES, struct site_row)[i];
        CU_ASSERT(site.kind == shapes[i % 3].kind && site.size == shapes[i % 3].size);
        CU_ASSERT_EQUAL(ROWS(&built, TRACE_BLOCKS, struct block_row)[i].mapping, i / 3);
    }
    CU_ASSERT(holds_accesses(&built, access));
    built_free(&built);
}

/* Runs `blocks` distinct instructions in turn, with `sites` accesses each. */
static void build_loop(struct built *built, uint64_t blocks, uint64_t sites, uint64_t executions)
{
    struct trace_builder *builder = begin(built);
    for (uint64_t i = 0; i < executions; i++) {
        fetch(builder, 16 * (i % blocks), BRANCH_NONE);
        for (uint64_t site = 0; site < sites; site++)
            builder_access(builder, ACCESS_LOAD, 8, address_of(i * sites + site));
    }
    builder_finish(builder);
    CU_ASSERT(holds_accesses(built, executions * sites));
}

static void a_full_block_goes_on_under_a_label(void)
{
    struct built built;
    build_loop(&built, 1, 300, 1);
    CU_ASSERT_EQUAL_FATAL(count_rows(&built, TRACE_INSTRUCTIONS), 2);
    const struct instruction_row *rows = ROWS(&built, TRACE_INSTRUCTIONS, struct instruction_row);
    CU_ASSERT(rows[0].fetch == FETCH_NORMAL && rows[0].sites == MAX_BLOCK_REFERENCES - 1);
    CU_ASSERT(rows[1].fetch == FETCH_LABEL && rows[1].length == 0);
    CU_ASSERT_EQUAL(ROWS(&built, TRACE_SEGMENTS, struct segment_row)->instructions, 1);
    built_free(&built);
}

/* The greatest counts of any chunk of such a loop. */
static struct chunk_row largest_chunk(uint64_t blocks, uint64_t sites, uint64_t executions)
{
    struct built built;
    build_loop(&built, blocks, sites, executions);
    struct chunk_row largest = {0};
    for (size_t c = 0; c < built.tracks.count; c++) {
        const struct chunk_row *row = ROWS(&built, TRACE_CHUNKS, struct chunk_row) + c;
        largest.blocks = max_u64(largest.blocks, row->blocks);
        largest.addresses = max_u64(largest.addresses, row->addresses);
    }
    built_free(&built);
    return largest;
}

static void only_a_long_segment_of_many_sites_has_large_chunks(void)
{
    enum { SMALL = CHUNK_ADDRESSES / 8, LONG = 6 * CHUNK_ADDRESSES };
    CU_ASSERT_EQUAL(largest_chunk(2, 16, LONG / 4 / 16).addresses, SMALL);
    CU_ASSERT_EQUAL(largest_chunk(1000, 16, CHUNK_ADDRESSES / 16).addresses, SMALL);
    CU_ASSERT_EQUAL(largest_chunk(1000, 16, LONG / 16).addresses, CHUNK_ADDRESSES);
    CU_ASSERT_EQUAL(largest_chunk(9000, 1, LONG).blocks, CHUNK_BLOCKS);
}

static void a_chunk_ends_when_its_summary_is_full(void)
{
    enum { BLOCKS = MOST_ENTRIES + 1000 };
    CU_ASSERT_EQUAL(largest_chunk(BLOCKS, 2, (uint64_t)10 * BLOCKS).blocks, MOST_ENTRIES);
}

CU_TestInfo builder_tests[] = {
    TEST(blocks_end_at_branches_gaps_and_events),
    TEST(other_accesses_or_another_module_make_another_block),
    TEST(a_full_block_goes_on_under_a_label),
    TEST(only_a_long_segment_of_many_sites_has_large_chunks),
    TEST(a_chunk_ends_when_its_summary_is_full),
    CU_TEST_INFO_NULL,
};
