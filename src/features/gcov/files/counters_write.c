/* Writes a .gcda file as GCC's or Clang's own run-time library would. */
#include "features/gcov/files/counters.h"

struct gcda_writer {
    const struct gcov_counters *counters;
    struct buffer *file;
    size_t next_value; /* a row of the values */
    struct table site_values;
};

static void write_word(struct buffer *file, uint64_t word)
{
    uint32_t narrow = (uint32_t)word;
    buffer_append(file, &narrow, sizeof narrow);
}

static void write_counter(struct buffer *file, uint64_t counter)
{
    write_word(file, counter);
    write_word(file, counter >> 32);
}

static void write_record(const struct gcda_writer *writer, uint32_t tag, const uint32_t *words,
                         size_t count)
{
    write_word(writer->file, tag);
    write_word(writer->file, count * sizeof *words / gcov_length_unit(&writer->counters->header));
    buffer_append(writer->file, words, count * sizeof *words);
}

/* Where a site has two values, GCC's own vote gives this lead in any order. */
static void add_leading_value(struct table *values, uint64_t total, struct u64_array *out)
{
    if (values->rows == 0)
        table_add(values, NULL);
    uint64_t lead = table_row(values, 0)[1];
    for (size_t i = 1; i < values->rows; i++)
        lead -= min_u64(lead, table_row(values, i)[1]);
    ARRAY_PUSH(out, table_row(values, 0)[0]);
    ARRAY_PUSH(out, lead);
    ARRAY_PUSH(out, total);
}

/* Appends the site's most frequent values, as many as the format holds. */
static void add_value_site(struct gcda_writer *writer, const uint64_t key[VALUE_VALUE],
                           const uint64_t *site, struct u64_array *out)
{
    const struct table *all = &writer->counters->values.table;
    struct table *values = &writer->site_values;
    values->rows = 0;
    for (; writer->next_value < all->rows &&
           compare_rows(order_by_keys(VALUE_VALUE), table_row(all, writer->next_value), key) == 0;
         writer->next_value++)
        table_add(values, table_row(all, writer->next_value) + VALUE_VALUE);
    table_sort(values, order_by_largest(1, 1));
    if (writer->counters->header.major < 10) {
        add_leading_value(values, site[VALUE_SITE_TOTAL], out);
        return;
    }

    bool is_fixed = writer->counters->header.major == 10;
    size_t room = is_fixed ? FIXED_VALUES : min_u64(values->rows, MOST_VALUES);
    bool has_losses = site[VALUE_SITE_LOSSES] > 0 || values->rows > room;
    while (values->rows < room)
        table_add(values, NULL);
    if (is_fixed && has_losses)
        table_row(values, 0)[1] *= UINT64_MAX;

    ARRAY_PUSH(out, has_losses && !is_fixed ? -site[VALUE_SITE_TOTAL] : site[VALUE_SITE_TOTAL]);
    if (!is_fixed)
        ARRAY_PUSH(out, room);
    for (size_t i = 0; i < 2 * room; i++)
        ARRAY_PUSH(out, values->cells.items[i]);
}

static void write_counters(struct gcda_writer *writer, size_t number, enum counter_kind kind)
{
    const struct gcov_counters *counters = writer->counters;
    const struct counted_function *function = &counters->functions.items[number];
    const uint64_t *own = counters->counters.items + function->first[kind];
    struct u64_array out = {0};
    for (size_t i = 0; i < function->count[kind]; i++) {
        if (!counter_has_values(kind))
            ARRAY_PUSH(&out, own[i]);
        else if (i % VALUE_SITE_WIDTH == 0)
            add_value_site(writer, (uint64_t[]){number, kind, i / VALUE_SITE_WIDTH}, own + i, &out);
    }

    bool is_omitted =
        counters->header.major >= 11 && !counters->header.is_clang && !counter_has_values(kind);
    for (size_t i = 0; i < out.count; i++)
        is_omitted &= out.items[i] == 0;
    uint64_t length = out.count * sizeof(uint64_t) / gcov_length_unit(&counters->header);
    write_word(writer->file, counter_tag(kind));
    write_word(writer->file, is_omitted ? -length : length);
    for (size_t i = 0; !is_omitted && i < out.count; i++)
        write_counter(writer->file, out.items[i]);
    free(out.items);
}

static void add_to_bucket(struct arc_bucket *bucket, uint64_t count)
{
    bucket->least = bucket->counters++ == 0 ? count : min_u64(bucket->least, count);
    bucket->sum = min_u64(bucket->sum + count, INT64_MAX);
}

void arc_histogram_add(struct arc_histogram *histogram, const struct gcov_counters *counters)
{
    FOR_EACH (const struct counted_function, function, &counters->functions) {
        for (uint32_t i = 0; i < function->count[COUNTER_ARCS]; i++) {
            uint64_t count = counters->counters.items[function->first[COUNTER_ARCS] + i];
            size_t halvings = 0;
            while (count >> halvings >= 8)
                halvings++;
            add_to_bucket(&histogram->buckets[4 * halvings + (count >> halvings)], count);
            add_to_bucket(&histogram->all, count);
            histogram->largest = max_u64(histogram->largest, count);
        }
    }
}

static void write_program_summary(const struct gcda_writer *writer, uint32_t runs,
                                  const struct arc_histogram *program)
{
    enum { WORD_BITS = 32 };
    const struct gcov_counters *counters = writer->counters;
    struct buffer summary = {0};
    write_word(&summary, counters->program);
    write_word(&summary, program->all.counters);
    write_word(&summary, runs);
    /* GCC refuses a sum below the maxima, which object files that are not here may have set. */
    write_counter(&summary, max_u64(program->all.sum, counters->sum_of_maxima));
    write_counter(&summary, program->largest);
    write_counter(&summary, counters->sum_of_maxima);

    uint32_t used[(HISTOGRAM_BUCKETS + WORD_BITS - 1) / WORD_BITS] = {0};
    for (size_t i = 0; i < HISTOGRAM_BUCKETS; i++)
        used[i / WORD_BITS] |= (uint32_t)(program->buckets[i].counters > 0) << i % WORD_BITS;
    buffer_append(&summary, used, sizeof used);
    for (size_t i = 0; i < HISTOGRAM_BUCKETS; i++) {
        if (program->buckets[i].counters == 0)
            continue;
        write_word(&summary, program->buckets[i].counters);
        write_counter(&summary, program->buckets[i].least);
        write_counter(&summary, program->buckets[i].sum);
    }
    write_record(writer, GCOV_TAG_PROGRAM_SUMMARY, (const void *)summary.items,
                 summary.count / sizeof(uint32_t));
    free(summary.items);
}

static void write_summary(const struct gcda_writer *writer, const struct arc_histogram *program)
{
    const struct gcov_counters *counters = writer->counters;
    uint32_t runs = (uint32_t)min_u64(counters->runs, UINT32_MAX);
    /* GCC lets this sum wrap, which makes cold code look hot. */
    uint32_t maxima = (uint32_t)min_u64(counters->sum_of_maxima, UINT32_MAX);
    if (counters->header.major >= 9)
        write_record(writer, GCOV_TAG_SUMMARY, (uint32_t[]){runs, maxima}, 2);
    else if (counters->header.is_clang)
        write_record(writer, GCOV_TAG_PROGRAM_SUMMARY, (uint32_t[]){0, 0, runs}, 3);
    else
        write_program_summary(writer, runs, program);
}

void gcov_counters_write(struct gcov_counters *counters, const struct arc_histogram *program,
                         struct buffer *file)
{
    const struct gcov_header *header = &counters->header;
    struct gcda_writer writer = {counters, file, 0, table_create("", "", "value times")};
    table_sum_by_key(&counters->values.table, VALUE_TIMES);

    write_word(file, GCOV_DATA_MAGIC);
    write_word(file, header->version);
    write_word(file, header->stamp);
    if (header->major >= 12)
        write_word(file, header->checksum);
    if (!header->is_clang)
        write_summary(&writer, program);

    for (size_t i = 0; i < counters->functions.count; i++) {
        const struct counted_function *function = &counters->functions.items[i];
        struct gcov_identity identity = function->identity;
        write_record(&writer, GCOV_TAG_FUNCTION,
                     (uint32_t[]){identity.ident, identity.line_checksum, identity.graph_checksum},
                     function->kinds ? 3 : 0);
        for (enum counter_kind kind = 0; kind < COUNTER_KIND_COUNT; kind++)
            if (function->kinds >> kind & 1)
                write_counters(&writer, i, kind);
    }

    if (header->is_clang) {
        write_summary(&writer, program);
        write_word(file, 0);
    }
    write_word(file, 0);
    table_free(&writer.site_values);
}
