#include "suites.h"

#include "base/varint.h"
#include "store/codec.h"
#include "trace/trace_format.h"

#include <string.h>

static void check_round_trip(struct codec *codec, struct chunk_shape shape, size_t count)
{
    size_t size = shape.rows * shape.row_size;
    uint8_t *rows = allocate(size, 1);
    uint8_t *decoded = allocate(size, 1);
    uint64_t random = size;
    for (size_t i = 0; i < count * shape.row_size; i++)
        rows[i] = (uint8_t)test_random(&random);
    codec_encode(codec, shape, rows, count);
    CU_ASSERT(codec_decode(codec, shape, true, decoded, shape.rows));
    CU_ASSERT_EQUAL(memcmp(rows, decoded, size), 0);

    codec->stored.items[codec->stored.count / 2] ^= 0x10;
    CU_ASSERT(!codec_decode(codec, shape, true, decoded, shape.rows));
    free(decoded);
    free(rows);
}

static void chunks_survive_and_damage_shows(void)
{
    static const size_t row_sizes[] = {1, 4, 8, 72};
    struct codec codec = {0};
    for (size_t i = 0; i < COUNT_OF(row_sizes); i++) {
        check_round_trip(&codec, (struct chunk_shape){row_sizes[i], 2048}, 2048);
        check_round_trip(&codec, (struct chunk_shape){row_sizes[i], 2048}, 1001);
    }
    codec_free(&codec);
}

static void differences_and_ranges_wrap_safely(void)
{
    CU_ASSERT_EQUAL(zigzag_encode(UINT64_MAX), 1);
    CU_ASSERT_EQUAL(zigzag_encode(8), 16);
    CU_ASSERT_EQUAL(zigzag_decode(zigzag_encode(UINT64_C(1) << 63)), UINT64_C(1) << 63);
    CU_ASSERT_EQUAL(last_byte(64, 0), 64);
    CU_ASSERT_EQUAL(last_byte(UINT64_MAX - 2, 8), UINT64_MAX);
}

CU_TestInfo codec_tests[] = {
    TEST(chunks_survive_and_damage_shows),
    TEST(differences_and_ranges_wrap_safely),
    CU_TEST_INFO_NULL,
};
