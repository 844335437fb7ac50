#include "features/gcov/files/counters.h"

#include <string.h>

/* A record of zeros takes no room in the file, so only this bounds it. */
enum { MOST_COUNTERS = 1 << 23 };

struct gcov_counters gcov_counters_create(void)
{
    return (struct gcov_counters){
        .values = {table_create("", "", "function kind site value times"), VALUE_TIMES, 0}};
}

void gcov_counters_free(struct gcov_counters *counters)
{
    free(counters->functions.items);
    free(counters->counters.items);
    table_free(&counters->values.table);
}

static uint64_t magnitude(uint64_t counter)
{
    return counter > INT64_MAX ? -counter : counter;
}

static void read_leading_value(struct gcov_counters *counters, struct gcov_reader *payload,
                               uint64_t row[VALUE_WIDTH])
{
    uint64_t total;
    gcov_read_counters(payload, row + VALUE_VALUE, 2);
    gcov_read_counters(payload, &total, 1);
    /* Threads that race can take the lead below zero. */
    if (row[VALUE_TIMES] > 0 && row[VALUE_TIMES] <= INT64_MAX)
        table_add(&counters->values.table, row);
    ARRAY_PUSH(&counters->counters, total);
    ARRAY_PUSH(&counters->counters, row[VALUE_TIMES] != total);
}

/* A negative total, or in GCC 10 a negative count, says that values were lost. */
static void read_value_site(struct gcov_counters *counters, struct gcov_reader *payload,
                            uint64_t row[VALUE_WIDTH])
{
    uint64_t total;
    uint64_t values = FIXED_VALUES;
    gcov_read_counters(payload, &total, 1);
    if (counters->header.major > 10)
        gcov_read_counters(payload, &values, 1);

    bool has_losses = total > INT64_MAX;
    for (uint64_t i = 0; i < values && !payload->is_overrun; i++) {
        gcov_read_counters(payload, row + VALUE_VALUE, 2);
        has_losses |= row[VALUE_TIMES] > INT64_MAX;
        row[VALUE_TIMES] = magnitude(row[VALUE_TIMES]);
        if (row[VALUE_TIMES] > 0)
            table_add(&counters->values.table, row);
    }
    ARRAY_PUSH(&counters->counters, magnitude(total));
    ARRAY_PUSH(&counters->counters, has_losses);
}

static bool read_counters(struct gcov_counters *counters, enum counter_kind kind,
                          struct gcov_record *record)
{
    struct u64_array *all = &counters->counters;
    size_t count = record->size / sizeof(uint64_t);
    if (counters->functions.count == 0)
        return false;

    struct counted_function *function = ARRAY_LAST(&counters->functions);
    function->kinds |= 1U << kind;
    function->first[kind] = (uint32_t)all->count;
    if (counter_has_values(kind) && !record->is_zeros) {
        uint64_t row[VALUE_WIDTH] = {counters->functions.count - 1, kind};
        for (; gcov_has_more(&record->payload); row[VALUE_SITE]++)
            if (counters->header.major < 10)
                read_leading_value(counters, &record->payload, row);
            else
                read_value_site(counters, &record->payload, row);
    } else {
        uint64_t *added = ARRAY_RESERVE(all, all->count + count) + all->count;
        all->count += count;
        if (record->is_zeros)
            memset(added, 0, count * sizeof *added);
        else
            gcov_read_counters(&record->payload, added, count);
    }
    function->count[kind] = (uint32_t)all->count - function->first[kind];
    return !counter_has_values(kind) || function->count[kind] % VALUE_SITE_WIDTH == 0;
}

/* GCC 8 writes one for each program that the object file has run in. */
static void read_program_summary(struct gcov_counters *counters, struct gcov_reader *payload)
{
    enum { SUM, LARGEST, SUM_OF_MAXIMA, FIGURES };
    uint64_t figures[FIGURES] = {0};
    counters->program = gcov_read_word(payload);
    gcov_read_word(payload); /* the number of counters */
    counters->runs += gcov_read_word(payload);
    if (!counters->header.is_clang)
        gcov_read_counters(payload, figures, FIGURES);
    counters->sum_of_maxima += figures[SUM_OF_MAXIMA];
}

static bool read_record(struct gcov_counters *counters, struct gcov_record *record)
{
    struct gcov_reader *payload = &record->payload;
    if (record->tag == GCOV_TAG_FUNCTION) {
        struct counted_function function = {0};
        if (record->size > 0)
            function.identity = gcov_read_identity(payload, &counters->header);
        ARRAY_PUSH(&counters->functions, function);
    } else if (record->tag == GCOV_TAG_SUMMARY) {
        counters->runs = gcov_read_word(payload);
        counters->sum_of_maxima = gcov_read_word(payload);
    } else if (record->tag == GCOV_TAG_PROGRAM_SUMMARY) {
        read_program_summary(counters, payload);
    }

    for (enum counter_kind kind = 0; kind < COUNTER_KIND_COUNT; kind++)
        if (record->tag == counter_tag(kind))
            return read_counters(counters, kind, record);
    return true;
}

bool gcov_counters_read(struct gcov_counters *counters, const uint8_t *bytes, size_t size,
                        struct error *error)
{
    enum { CLANG_SUMMARY_SIZE = 12 };
    struct gcov_reader file;
    if (!gcov_reader_open(&file, GCOV_DATA, bytes, size, error))
        return false;
    counters->header = file.header;
    counters->program = counters->runs = counters->sum_of_maxima = 0;
    counters->functions.count = counters->counters.count = counters->values.table.rows = 0;

    size_t end_of_records = file.offset;
    for (struct gcov_record record; gcov_next_record(&file, &record, error);) {
        if (file.header.major == OLD_CLANG_LAYOUT && record.tag == GCOV_TAG_PROGRAM_SUMMARY &&
            record.size != CLANG_SUMMARY_SIZE)
            return FAIL(error, "written by GCC 4.8; build with GCC 8 or later, or with Clang");
        /* The tag that now stands for conditions had another meaning, and another rule. */
        if (file.header.major < 10 && record.tag == counter_tag(COUNTER_CONDITIONS))
            return FAIL(error,
                        "byte %zu: the counters of --param indir-call-topn-profile cannot be "
                        "merged; build without it",
                        end_of_records);
        if (counters->counters.count + record.size / sizeof(uint64_t) > MOST_COUNTERS)
            return FAIL(error,
                        "byte %zu: more than the limit of 2^23 counters; split the source file, or "
                        "run again if the file is damaged",
                        end_of_records);
        if (!read_record(counters, &record) || record.payload.is_overrun)
            return gcov_damaged(&record.payload, "a record contradicts its length", error);
        end_of_records = file.offset;
    }
    /* Without this check, a file that is cut between two records would pass for whole. */
    if (!error_is_set(error) && file.offset == end_of_records)
        return gcov_damaged(&file, "the closing word is missing", error);
    return !error_is_set(error);
}

bool gcov_counters_fit(const struct gcov_counters *counters, const struct gcov_notes *notes)
{
    if (counters->header.major != notes->header.major)
        return false;
    FOR_EACH (const struct counted_function, function, &counters->functions) {
        if (function->kinds == 0)
            continue;
        uint32_t number = gcov_notes_find(notes, function->identity,
                                          (size_t)(function - counters->functions.items));
        if (number == NO_INDEX ||
            notes->functions.items[number].counters != function->count[COUNTER_ARCS])
            return false;
    }
    return true;
}
