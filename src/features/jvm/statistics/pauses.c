/* The distribution of each phase's durations, and the minimum mutator utilisation. */
#include "features/jvm/statistics/jvm.h"

#include <string.h>

enum { LENGTH_DURATION, LENGTH_COUNT };
enum { RECENT_LENGTHS = 4096 };
enum { TOTAL, MAXIMUM, FIRST_PERCENTILE };

/* A percentile is the least duration that so many of all do not exceed. */
void describe_durations(const struct table *lengths, uint64_t cells[DISTRIBUTION_WIDTH])
{
    static const uint64_t per_mille[] = {500, 900, 990, 999};
    uint64_t count = 0;
    memset(cells, 0, DISTRIBUTION_WIDTH * sizeof *cells);
    FOR_ROWS (const uint64_t, length, lengths) {
        count += length[LENGTH_COUNT];
        cells[TOTAL] += length[LENGTH_DURATION] * length[LENGTH_COUNT];
        cells[MAXIMUM] = length[LENGTH_DURATION];
    }
    uint64_t seen = 0;
    for (size_t i = 0, next = 0; i < lengths->rows; i++) {
        seen += table_row(lengths, i)[LENGTH_COUNT];
        for (; next < COUNT_OF(per_mille) && seen * 1000 >= count * per_mille[next]; next++)
            cells[FIRST_PERCENTILE + next] = table_row(lengths, i)[LENGTH_DURATION];
    }
}

struct phase_tally {
    uint64_t count;
    uint64_t total;
    uint64_t maximum;
    struct table lengths; /* only of pauses and stalls */
};

/* Logs round their durations, so most repeat. Those need no row of their own to be sorted. */
static void count_length(struct table *lengths, size_t recent[RECENT_LENGTHS],
                         const struct gc_span *span)
{
    uint64_t duration = span->duration;
    size_t *row = &recent[hash_pair(duration, span->phase) % RECENT_LENGTHS];
    if (*row >= lengths->rows || table_row(lengths, *row)[LENGTH_DURATION] != duration) {
        *row = lengths->rows;
        table_add(lengths, (uint64_t[]){duration, 0});
    }
    table_row(lengths, *row)[LENGTH_COUNT]++;
}

static struct phase_tally *tally_phases(const struct jvm *jvm)
{
    struct phase_tally *tallies = allocate(jvm->phases.count, sizeof *tallies);
    for (size_t i = 0; i < jvm->phases.count; i++)
        if (jvm->phases.items[i].kind == GC_PAUSE || jvm->phases.items[i].kind == GC_STALL)
            tallies[i].lengths = table_create("", "", "duration count");
    size_t recent[RECENT_LENGTHS] = {0}; /* rows, by a hash of the phase and the duration */
    FOR_EACH (const struct gc_span, span, &jvm->spans) {
        struct phase_tally *tally = &tallies[span->phase];
        tally->count++;
        tally->total += span->duration;
        tally->maximum = max_u64(tally->maximum, span->duration);
        if (tally->lengths.width > 0)
            count_length(&tally->lengths, recent, span);
    }
    return tallies;
}

static void add_phase_row(struct jvm *jvm, const struct gc_phase *phase, struct phase_tally *tally)
{
    uint64_t *cell = jvm_add_row(jvm, OF_PHASES) + 1;
    *cell++ = phase->kind;
    *cell++ = phase->generation;
    *cell++ = jvm_text(jvm, phase->name);
    *cell++ = tally->count;
    cell[TOTAL] = tally->total;
    cell[MAXIMUM] = tally->maximum;
    if (tally->lengths.width > 0) {
        table_sum_by_key(&tally->lengths, 1);
        describe_durations(&tally->lengths, cell);
    }
}

static void describe_phases(struct jvm *jvm)
{
    struct phase_tally *tallies = tally_phases(jvm);
    struct table pauses = table_create("", "", "duration count");
    uint64_t *row = jvm->row;
    uint64_t pause_count = 0;
    uint64_t longest = 0;
    if (jvm->is_zgc)
        row[JVM_STALLS] = row[JVM_STALL_TOTAL] = row[JVM_STALL_MAX] = 0;
    for (size_t i = 0; i < jvm->phases.count; i++) {
        const struct gc_phase *phase = &jvm->phases.items[i];
        struct phase_tally *tally = &tallies[i];
        add_phase_row(jvm, phase, tally);
        if (phase->kind == GC_STALL && jvm->is_zgc) {
            row[JVM_STALLS] += tally->count;
            row[JVM_STALL_TOTAL] += tally->total;
            row[JVM_STALL_MAX] = max_u64(row[JVM_STALL_MAX], tally->maximum);
        }
        for (size_t length = 0; phase->kind == GC_PAUSE && length < tally->lengths.rows; length++)
            row_sums_add(&jvm->out->pause_lengths,
                         table_add(&pauses, table_row(&tally->lengths, length)));
        if (phase->kind == GC_PAUSE && tally->maximum >= longest) {
            longest = tally->maximum;
            row[JVM_WORST_PAUSE] = jvm_text(jvm, phase->name);
        }
        pause_count += phase->kind == GC_PAUSE ? tally->count : 0;
        table_free(&tally->lengths);
    }
    /* Stalls have the same tag as collections. */
    if (row[JVM_STALLS] == 0 && row[JVM_CYCLES] == NO_VALUE)
        row[JVM_STALLS] = row[JVM_STALL_TOTAL] = row[JVM_STALL_MAX] = NO_VALUE;
    if (jvm->has_pauses) {
        row[JVM_PAUSES] = pause_count;
        table_sum_by_key(&pauses, 1);
        describe_durations(&pauses, row + JVM_PAUSE_TOTAL);
    }
    table_free(&pauses);
    free(tallies);
}

struct pause {
    uint64_t start;
    uint64_t end;
};

struct pauses {
    ARRAY_FIELDS(struct pause);
};

/* Rounded timestamps can put pauses closer together than they were. But pauses cannot overlap, and
 * in one generation of ZGC, the concurrent phases between two take their time too. */
static struct pauses lay_out_pauses(const struct jvm *jvm)
{
    struct pauses pauses = {0};
    uint64_t previous_end = 0;
    uint64_t earliest[GC_GENERATION_COUNT] = {0};
    FOR_EACH (const struct gc_span, span, &jvm->spans) {
        const struct gc_phase *phase = &jvm->phases.items[span->phase];
        if (phase->kind == GC_CONCURRENT && jvm->is_zgc && !jvm->has_fine_clock)
            earliest[phase->generation] += span->duration;
        if (phase->kind != GC_PAUSE)
            continue;
        uint64_t start = max_u64(span->end - min_u64(span->end, span->duration), previous_end);
        start = max_u64(start, min_u64(earliest[phase->generation], start + MILLISECOND));
        earliest[phase->generation] = previous_end = saturating_add(start, span->duration);
        ARRAY_PUSH(&pauses, ((struct pause){start, previous_end}));
    }
    return pauses;
}

/* The worst window ends where some pause does. */
static uint64_t most_paused(const struct pauses *pauses, uint64_t window)
{
    uint64_t most = 0;
    uint64_t inside = 0;
    const struct pause *oldest = pauses->items;
    for (const struct pause *pause = oldest; pause < pauses->items + pauses->count; pause++) {
        uint64_t from = pause->end - min_u64(pause->end, window);
        inside += pause->end - pause->start;
        for (; oldest < pause && oldest->end <= from; oldest++)
            inside -= oldest->end - oldest->start;
        most = max_u64(most, inside - (from - min_u64(from, oldest->start)));
    }
    return most;
}

static void add_mmu(struct jvm *jvm, const struct pauses *pauses, uint64_t milliseconds)
{
    enum { WINDOW = 1, PERCENT, LOGGED_PERCENT, REASON, LONGEST_OF_THE_JVM = 100 };
    uint64_t window = milliseconds * MILLISECOND;
    uint64_t *row = jvm_add_row(jvm, OF_MMU);
    row[WINDOW] = milliseconds;
    if (!jvm->has_pauses || !jvm->has_clock) {
        row[REASON] = jvm_text(jvm, jvm->has_pauses ? NO_CLOCK : NO_PAUSES);
        return;
    }
    if (milliseconds > LONGEST_OF_THE_JVM && window > jvm->last_time - jvm->first_time) {
        row[REASON] = jvm_text(jvm, "the window is longer than the log");
        return;
    }

    row[LOGGED_PERCENT] =
        (uint64_t)((wide_uint)(window - most_paused(pauses, window)) * 100 * GC_FIXED_ONE / window);
    if (jvm->unbroken_since == NO_VALUE)
        row[PERCENT] = row[LOGGED_PERCENT];
    else
        row[REASON] = jvm_text(jvm, LOST_BEGINNING);
}

void jvm_describe_pauses(struct jvm *jvm, const struct u64_array *windows)
{
    enum { LOGGED_PERCENT = 3 };
    describe_phases(jvm);
    if (!jvm->has_pauses)
        jvm_add_reason(jvm, NO_PAUSES);

    struct pauses pauses = jvm->has_clock ? lay_out_pauses(jvm) : (struct pauses){0};
    for (size_t i = 0; i < windows->count; i++)
        add_mmu(jvm, &pauses, windows->items[i]);
    const struct table *mmu = &jvm->out->tables[OF_MMU];
    jvm->row[JVM_MMU_WINDOW] = *ARRAY_LAST(windows);
    jvm->row[JVM_MMU] = table_row(mmu, mmu->rows - 1)[LOGGED_PERCENT];
    free(pauses.items);
}
