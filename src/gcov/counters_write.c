/* Writes a .gcda file as GCC's or Clang's own run-time library would. */
#include "gcov/counters.h"

#include <string.h>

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

static void write_record(const struct gcda_writer *writer, uint32_t tag, const uint32_t *words,
                         size_t count)
{
    write_word(writer->file, tag);
    write_word(writer->file, count * sizeof *words / gcov_length_unit(&writer->counters->header));
    buffer_append(writer->file, words, count * sizeof *words);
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

    bool is_omitted = counters->header.major >= 11 && !counter_has_values(kind);
    for (size_t i = 0; i < out.count; i++)
        is_omitted &= out.items[i] == 0;
    uint64_t length = out.count * sizeof(uint64_t) / gcov_length_unit(&counters->header);
    write_word(writer->file, counter_tag(kind));
    write_word(writer->file, is_omitted ? -length : length);
    for (size_t i = 0; !is_omitted && i < out.count; i++) {
        write_word(writer->file, out.items[i]);
        write_word(writer->file, out.items[i] >> 32);
    }
    free(out.items);
}

void gcov_counters_write(struct gcov_counters *counters, struct buffer *file)
{
    const struct gcov_header *header = &counters->header;
    struct gcda_writer writer = {counters, file, 0, table_create("", "", "value times")};
    uint32_t runs = (uint32_t)min_u64(counters->runs, UINT32_MAX);
    table_sum_by_key(&counters->values.table, VALUE_TIMES);

    write_word(file, GCOV_DATA_MAGIC);
    write_word(file, header->version);
    write_word(file, header->stamp);
    if (header->major >= 12)
        write_word(file, header->checksum);
    /* GCC lets this sum wrap, which makes cold code look hot. */
    if (!gcov_is_clang(header))
        write_record(&writer, GCOV_TAG_SUMMARY,
                     (uint32_t[]){runs, (uint32_t)min_u64(counters->sum_of_maxima, UINT32_MAX)}, 2);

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

    if (gcov_is_clang(header)) {
        write_record(&writer, GCOV_TAG_CLANG_SUMMARY, (uint32_t[]){0, 0, runs}, 3);
        write_word(file, 0);
    }
    write_word(file, 0);
    table_free(&writer.site_values);
}
