#include "targets.h"

#include "features/gcov/files/layout.h"
#include "features/gcov/files/merge.h"

#include <string.h>

static void solve_function(const struct gcov_function *function,
                           const struct function_layout *layout, const uint64_t *arcs)
{
    struct u64_array counts = {0};
    flow_solve(&layout->plan, function, arcs, &counts);
    for (size_t i = 0; i < layout->lines.count; i++)
        if (layout->lines.items[i].inner.count > 0)
            layout_count_cycles(layout, &layout->lines.items[i], function, counts.items);
    free(counts.items);
}

static void solve(const struct gcov_notes *notes, const struct gcov_counters *counters)
{
    struct function_layout *layouts = layouts_make(notes);
    bool fits = layouts && gcov_counters_fit(counters, notes);
    for (size_t i = 0; fits && i < counters->functions.count; i++) {
        const struct counted_function *counted = &counters->functions.items[i];
        uint32_t number = gcov_notes_find(notes, counted->identity, i);
        if (counted->count[COUNTER_ARCS] > 0 && layouts[number].is_reported)
            solve_function(&notes->functions.items[number], &layouts[number],
                           counters->counters.items + counted->first[COUNTER_ARCS]);
    }
    layouts_free(layouts, notes);
}

static void merge_twice(const struct gcov_counters *counters)
{
    struct gcov_counters sum = gcov_counters_create();
    struct buffer file = {0};
    struct arc_histogram histogram = {0};
    if (gcov_merge(&sum, counters, 1) == MERGED && gcov_merge(&sum, counters, 3) == MERGED) {
        arc_histogram_add(&histogram, &sum);
        gcov_counters_write(&sum, &histogram, &file);
    }
    free(file.items);
    gcov_counters_free(&sum);
}

/* The input is a .gcno file and then a .gcda file. */
void fuzz_gcov(struct fuzz_input input)
{
    const uint8_t *data = memmem(input.bytes, input.size, "adcg", 4);
    size_t notes_size = data ? (size_t)(data - input.bytes) : input.size;
    struct gcov_counters counters = gcov_counters_create();
    bool has_data =
        data && gcov_counters_read(&counters, data, input.size - notes_size, &(struct error){0});
    if (has_data)
        merge_twice(&counters);

    struct gcov_notes notes;
    if (gcov_notes_read(&notes, input.bytes, notes_size, &(struct error){0}) && has_data)
        solve(&notes, &counters);
    gcov_notes_free(&notes);
    gcov_counters_free(&counters);
}
