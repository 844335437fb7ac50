#include "suites.h"

#include "base/digits.h"
#include "base/number.h"
#include "base/pair_map.h"
#include "base/ratio.h"
#include "system/claim.h"
#include "system/escape.h"
#include "system/node_memory.h"
#include "system/output.h"
#include "system/path_rules.h"
#include "team/share.h"
#include <inttypes.h>
#include <string.h>
#include <unistd.h>

static void sizes_take_binary_suffixes(void)
{
    uint64_t size;
    CU_ASSERT(text_to_size("64", &size) && size == 64);
    CU_ASSERT(text_to_size("32k", &size) && size == 32768);
    CU_ASSERT(text_to_size("2MiB", &size) && size == 2097152);
    CU_ASSERT(!text_to_size("-1", &size));
    CU_ASSERT(!text_to_size("1.5M", &size));
    CU_ASSERT(!text_to_size("99999999999T", &size));
}

static void numbers_read_well(void)
{
    CU_ASSERT_STRING_EQUAL(format_count(999).text, "999");
    CU_ASSERT_STRING_EQUAL(format_count(UINT64_MAX).text, "18,446,744,073,709,551,615");
    CU_ASSERT_STRING_EQUAL(format_size(1536).text, "1.5 KiB");
    CU_ASSERT(text_compare_natural("rank2", "rank10") < 0);
}

static void paths_normalize(void)
{
    ASSERT_TEXT(path_normalize("/a/./b//../c"), "/a/c");
    ASSERT_TEXT(path_normalize("/../a"), "/a");
    ASSERT_TEXT(path_normalize("../../a/.."), "../..");
    ASSERT_TEXT(path_normalize("a/.."), ".");
}

static void replacements_match_whole_components(void)
{
    struct path_rules rules = {0};
    path_rules_replace(&rules, "/a", "/x");
    path_rules_replace(&rules, "/a/b/", "/y/");
    path_rules_replace(&rules, "/x", "/never");
    ASSERT_TEXT(path_rules_rewrite(&rules, "/a/f.c"), "/x/f.c");
    ASSERT_TEXT(path_rules_rewrite(&rules, "/a/b/f.c"), "/y/f.c");
    ASSERT_TEXT(path_rules_rewrite(&rules, "/abc/f.c"), "/abc/f.c");
    ASSERT_TEXT(path_rules_rewrite(&rules, "/a"), "/x");
    path_rules_free(&rules);
}

static void write_attribute(FILE *stream, const char *text)
{
    write_xml_attribute(stream, "n", text);
}

static char *written(void (*write)(FILE *, const char *), const char *text)
{
    char *result;
    size_t size;
    FILE *stream = require_memory(open_memstream(&result, &size));
    write(stream, text);
    fclose(stream);
    return result;
}

static void text_stays_text(void)
{
    ASSERT_TEXT(written(write_csv_text, "f<a, \"b\">"), "\"f<a, \"\"b\"\">\"");
    ASSERT_TEXT(written(write_csv_text, "=1+1"), "'=1+1");
    ASSERT_TEXT(written(write_attribute, "<&\"\xc3\xa9\n"), " n=\"&lt;&amp;&quot;&#233;&#10;\"");
    ASSERT_TEXT(written(write_attribute, "\x01\xff\xed\xa0\x80"),
                " n=\"&#65533;&#65533;&#65533;&#65533;&#65533;\"");
    ASSERT_TEXT(written(write_plain_text, "\x1b[0m"), "\xef\xbf\xbd[0m");
}

static void map_keeps_every_key(void)
{
    enum { KEYS = 200000 };
    struct pair_map map = {0};
    size_t wrong = 0;
    for (uint64_t round = 0; round < 2; round++)
        for (uint64_t key = 0; key < KEYS; key++)
            wrong += pair_map_number(&map, key % 3, key << 40) != key;
    CU_ASSERT_EQUAL(wrong, 0);
    CU_ASSERT_EQUAL(map.count, KEYS);
    CU_ASSERT_EQUAL(pair_map_get(&map, 3, 0), 0);
    pair_map_free(&map);
}

static void shares_are_even_and_complete(void)
{
    for (uint32_t ranks = 1; ranks < 200; ranks += 7) {
        struct share share = {
            .work = 1 << 30, .pieces = 100, .total_work = 1 << 30, .ranks = ranks};
        CU_ASSERT_EQUAL(share_first_piece(&share, 0), 0);
        CU_ASSERT_EQUAL(share_first_piece(&share, ranks), 100);
        for (uint32_t rank = 0; rank < ranks; rank++)
            CU_ASSERT(share_first_piece(&share, rank + 1) - share_first_piece(&share, rank) <=
                      100 / ranks + 1);
    }
}

static void digits_equal_printfs(void)
{
    uint64_t state = 0;
    for (unsigned i = 0; i < 10000; i++) {
        uint64_t value =
            (i < 60 ? POWERS_OF_TEN[i / 3] + i % 3 - 1 : test_random(&state) >> i % 64);
        ASSERT_TEXT(text_format("%" PRIu64, value), format_integer(value).text);
        char *fixed = text_format("%" PRIu64 ".%06" PRIu64, value / 1000000, value % 1000000);
        for (size_t end = strlen(fixed); strchr(fixed, '.') && strchr("0.", fixed[end - 1]); end--)
            fixed[end - 1] = '\0';
        ASSERT_TEXT(fixed, format_fixed(value, 6, 6).text);
    }
    CU_ASSERT_STRING_EQUAL(format_fixed(1999500, 6, 3).text, "2");
}

static void locks_are_local_by_the_innermost_mount(void)
{
    char table[] = "/tmp/hpcmem-mounts-XXXXXX";
    FILE *file = fdopen(mkstemp(table), "w");
    fputs("/dev/sda / ext4 rw 0 0\n"
          "server:/home /home nfs4 rw,local_lock=none 0 0\n"
          "server:/old /home/old nfs rw,nolock,local_lock=all 0 0\n"
          "mds:/a /scratch lustre rw,localflock 0 0\n"
          "mds:/b /scratch/shared lustre rw,flock 0 0\n",
          file);
    fclose(file);
    CU_ASSERT_FALSE(locks_are_local("/home/older/out", table));
    CU_ASSERT_TRUE(locks_are_local("/home/old/out", table));
    CU_ASSERT_TRUE(locks_are_local("/scratch/out", table));
    CU_ASSERT_FALSE(locks_are_local("/scratch/shared/out", table));
    remove(table);
}

static void ranks_share_what_the_machine_has(void)
{
    uint64_t machine = (uint64_t)sysconf(_SC_PHYS_PAGES) * (uint64_t)sysconf(_SC_PAGESIZE);
    uint64_t share = node_memory_share(4).bytes;
    CU_ASSERT(share > 0);
    CU_ASSERT(share <= machine / 4 + 2 * budget_measure_use());
}

static void ratios_are_exact(void)
{
    struct ratio ratio;
    CU_ASSERT(text_to_ratio("0.250", &ratio) && ratio.numerator == 1 && ratio.denominator == 4);
    CU_ASSERT(text_to_ratio("2/3", &ratio) && ratio_apply(ratio, UINT64_MAX) == UINT64_MAX / 3 * 2);
    CU_ASSERT_EQUAL(ratio_apply(ratio, 4), 3);
    const char *const bad[] = {"", ".", "-1", "1/0", "1e3", "1,5", "99999999999"};
    for (size_t i = 0; i < COUNT_OF(bad); i++)
        CU_ASSERT_FALSE(text_to_ratio(bad[i], &ratio));
}

CU_TestInfo base_tests[] = {
    TEST(ranks_share_what_the_machine_has),
    TEST(locks_are_local_by_the_innermost_mount),
    TEST(digits_equal_printfs),
    TEST(sizes_take_binary_suffixes),
    TEST(numbers_read_well),
    TEST(paths_normalize),
    TEST(replacements_match_whole_components),
    TEST(text_stays_text),
    TEST(map_keeps_every_key),
    TEST(shares_are_even_and_complete),
    TEST(ratios_are_exact),
    CU_TEST_INFO_NULL,
};
