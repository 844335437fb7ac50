/* A .gcda file: the counters of one object file, from one run or merged from many. */
#pragma once

#include "features/gcov/files/notes.h"
#include "tables/table.h"

enum counter_kind {
    COUNTER_ARCS,
    COUNTER_INTERVAL,
    COUNTER_POWER_OF_TWO,
    COUNTER_TOP_VALUES,
    COUNTER_INDIRECT_CALL,
    COUNTER_AVERAGE,
    COUNTER_BITS,
    COUNTER_FIRST_CALL,
    COUNTER_CONDITIONS,
    COUNTER_PATHS,
    COUNTER_KIND_COUNT
};

#define GCOV_TAG_SUMMARY UINT32_C(0xa1000000)
#define GCOV_TAG_PROGRAM_SUMMARY UINT32_C(0xa3000000) /* before GCC 9 */

static inline uint32_t counter_tag(enum counter_kind kind)
{
    return UINT32_C(0x01a10000) + ((uint32_t)kind << 17);
}

/* These kinds keep a list of values for each site. Here a site is two counters, and its values are
 * rows of `values`, all of them: cutting the list while merging would depend on the order. */
static inline bool counter_has_values(enum counter_kind kind)
{
    return kind == COUNTER_TOP_VALUES || kind == COUNTER_INDIRECT_CALL;
}

enum { VALUE_SITE_TOTAL, VALUE_SITE_LOSSES, VALUE_SITE_WIDTH };
enum { VALUE_FUNCTION, VALUE_KIND, VALUE_SITE, VALUE_VALUE, VALUE_TIMES, VALUE_WIDTH };

/* GCC 10 has room for so many values at a site, and later versions for so many. Earlier ones keep
 * one value, with its lead over all others in place of its count. */
enum { FIXED_VALUES = 4, MOST_VALUES = 32 };

struct counted_function {
    struct gcov_identity identity;
    uint32_t kinds; /* a bit for each that it has; 0 if another object file owns the function */
    uint32_t first[COUNTER_KIND_COUNT];
    uint32_t count[COUNTER_KIND_COUNT];
};

/* Counters are signed in the file, and wrap here as they would there. */
struct gcov_counters {
    struct gcov_header header;
    uint64_t program; /* GCC 8: a checksum that the object files of one program share */
    uint64_t runs;
    uint64_t sum_of_maxima;
    ARRAY(struct counted_function) functions;
    struct u64_array counters;
    struct row_sums values;
};

struct gcov_counters gcov_counters_create(void);
void gcov_counters_free(struct gcov_counters *counters);

/* Replaces the counters' content. */
bool gcov_counters_read(struct gcov_counters *counters, const uint8_t *bytes, size_t size,
                        struct error *error);

/* Whether the notes have every function, with as many arcs. */
bool gcov_counters_fit(const struct gcov_counters *counters, const struct gcov_notes *notes);

/* GCC 8 keeps a histogram of the whole program's arc counters in each file, and finds hot code by
 * it. There are four buckets to a power of two. */
enum { HISTOGRAM_BUCKETS = 252 };

struct arc_histogram {
    struct arc_bucket {
        uint64_t counters;
        uint64_t least;
        uint64_t sum;
    } buckets[HISTOGRAM_BUCKETS];
    struct arc_bucket all;
    uint64_t largest;
};

void arc_histogram_add(struct arc_histogram *histogram, const struct gcov_counters *counters);

/* Appends a .gcda file of the counters' own version. */
void gcov_counters_write(struct gcov_counters *counters, const struct arc_histogram *program,
                         struct buffer *file);
