#include "features/gcov/files/merge.h"

#include <string.h>

static bool is_bit_set(enum counter_kind kind)
{
    return kind == COUNTER_BITS || kind == COUNTER_CONDITIONS || kind == COUNTER_PATHS;
}

static bool is_amount(enum counter_kind kind)
{
    return !is_bit_set(kind) && kind != COUNTER_FIRST_CALL;
}

/* Returns whether the sum stays a count. */
static bool add_weighted(uint64_t *sum, uint64_t added, uint64_t weight)
{
    wide_uint result = (wide_uint)added * weight + *sum;
    *sum = (uint64_t)result;
    return result <= INT64_MAX;
}

/* The same for many, with a weight of 1. A sum can only wrap if one of its parts is no count. */
static bool add_plain(uint64_t *sums, const uint64_t *added, size_t count)
{
    uint64_t bits = 0;
    for (size_t i = 0; i < count; i++) {
        bits |= sums[i] | added[i] | (sums[i] + added[i]);
        sums[i] += added[i];
    }
    return bits <= INT64_MAX;
}

static bool merge_kind(enum counter_kind kind, uint64_t *sums, const uint64_t *added, size_t count,
                       uint64_t weight)
{
    if (kind == COUNTER_ARCS && weight == 1)
        return add_plain(sums, added, count);
    bool fits = true;
    for (size_t i = 0; i < count; i++) {
        if (is_amount(kind))
            fits &= add_weighted(&sums[i], added[i], weight);
        else if (is_bit_set(kind))
            sums[i] |= added[i];
        else if (added[i] != 0 && (sums[i] == 0 || added[i] < sums[i]))
            sums[i] = added[i];
    }
    /* An average's sum of values may be negative, or wrap. */
    return fits || kind == COUNTER_AVERAGE;
}

static void make_room(struct gcov_counters *sum, struct counted_function *function,
                      const struct counted_function *model)
{
    *function = *model;
    for (size_t kind = 0; kind < COUNTER_KIND_COUNT; kind++) {
        function->first[kind] = (uint32_t)sum->counters.count;
        for (uint32_t i = 0; i < function->count[kind]; i++)
            ARRAY_PUSH(&sum->counters, 0);
    }
}

static bool have_same_layout(const struct counted_function *a, const struct counted_function *b)
{
    return a->identity.ident == b->identity.ident && a->kinds == b->kinds &&
           memcmp(a->count, b->count, sizeof a->count) == 0;
}

enum merge_outcome gcov_merge(struct gcov_counters *sum, const struct gcov_counters *added,
                              uint64_t weight)
{
    if (added->header.major == 0)
        return MERGED;
    if (sum->header.major == 0) {
        sum->header = added->header;
        sum->program = added->program;
        while (sum->functions.count < added->functions.count)
            ARRAY_PUSH(&sum->functions, (struct counted_function){0});
    }
    if (sum->functions.count != added->functions.count)
        return MERGE_OTHER_LAYOUT;

    sum->runs += added->runs;
    bool fits = add_weighted(&sum->sum_of_maxima, added->sum_of_maxima, weight);
    for (size_t i = 0; i < added->functions.count; i++) {
        struct counted_function *function = &sum->functions.items[i];
        const struct counted_function *other = &added->functions.items[i];
        if (function->kinds == 0)
            make_room(sum, function, other);
        if (other->kinds != 0 && !have_same_layout(function, other))
            return MERGE_OTHER_LAYOUT;
        for (enum counter_kind kind = 0; other->kinds >> kind != 0; kind++)
            if (other->count[kind] > 0)
                fits &= merge_kind(kind, sum->counters.items + function->first[kind],
                                   added->counters.items + other->first[kind], other->count[kind],
                                   weight);
    }

    for (size_t i = 0; weight > 0 && i < added->values.table.rows; i++) {
        uint64_t row[VALUE_WIDTH];
        memcpy(row, table_row(&added->values.table, i), sizeof row);
        row[VALUE_TIMES] *= weight;
        row_sums_add(&sum->values, row);
    }
    return fits ? MERGED : MERGE_OVERFLOW;
}

bool gcov_scale(struct gcov_counters *counters, struct ratio factor)
{
    bool fits = true;
    counters->sum_of_maxima = ratio_apply(factor, counters->sum_of_maxima);
    FOR_EACH (const struct counted_function, function, &counters->functions) {
        for (enum counter_kind kind = 0; kind < COUNTER_KIND_COUNT; kind++) {
            for (uint32_t i = 0; is_amount(kind) && i < function->count[kind]; i++) {
                uint64_t *counter = &counters->counters.items[function->first[kind] + i];
                if (counter_has_values(kind) && i % VALUE_SITE_WIDTH == VALUE_SITE_LOSSES)
                    continue;
                bool is_negative = *counter > INT64_MAX;
                uint64_t scaled = ratio_apply(factor, is_negative ? -*counter : *counter);
                fits &= scaled <= INT64_MAX || kind == COUNTER_AVERAGE;
                *counter = is_negative ? -scaled : scaled;
            }
        }
    }

    struct table *values = &counters->values.table;
    table_sum_by_key(values, VALUE_TIMES);
    for (size_t i = 0; i < values->rows; i++)
        table_row(values, i)[VALUE_TIMES] = ratio_apply(factor, table_row(values, i)[VALUE_TIMES]);
    return fits;
}

void gcov_counters_pack(const struct gcov_counters *counters, struct buffer *buffer)
{
    const struct table *values = &counters->values.table;
    pack_bytes(buffer, &counters->header, sizeof counters->header);
    pack_u64(buffer, counters->program);
    pack_u64(buffer, counters->runs);
    pack_u64(buffer, counters->sum_of_maxima);
    PACK_ARRAY(buffer, &counters->functions);
    PACK_ARRAY(buffer, &counters->counters);
    pack_bytes(buffer, values->cells.items, values->rows * values->width * sizeof(uint64_t));
}

struct gcov_counters gcov_counters_unpack(struct unpacker *unpacker)
{
    struct gcov_counters counters = gcov_counters_create();
    size_t size;
    counters.header = *(const struct gcov_header *)unpack_bytes(unpacker, &size);
    counters.program = unpack_u64(unpacker);
    counters.runs = unpack_u64(unpacker);
    counters.sum_of_maxima = unpack_u64(unpacker);
    UNPACK_ARRAY(unpacker, &counters.functions);
    UNPACK_ARRAY(unpacker, &counters.counters);
    UNPACK_ARRAY(unpacker, &counters.values.table.cells);
    counters.values.table.rows = counters.values.table.cells.count / VALUE_WIDTH;
    return counters;
}
