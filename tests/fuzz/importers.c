/* Targets for the readers of foreign formats. What they build is thrown away. */
#include "targets.h"

#include "features/gcov/files/layout.h"
#include "features/gcov/files/merge.h"
#include "features/jvm/import.h"
#include "import/callgrind/callgrind.h"
#include "import/drmemtrace/drmemtrace.h"
#include "import/drmemtrace/heap.h"
#include "import/drmemtrace/modules.h"
#include "import/lackey/lackey.h"
#include "import/perf/perf.h"
#include "import/table/table.h"

#include <string.h>

static void drop_rows(void *context, enum trace_table table, const void *rows, size_t count)
{
    (void)context, (void)table, (void)rows, (void)count;
}

static void drop_chunk(void *context, struct chunk_row row, const uint32_t *block_ids,
                       const uint64_t *deltas)
{
    (void)context, (void)row, (void)block_ids, (void)deltas;
}

static struct trace_builder *create_builder(void)
{
    return builder_create((struct trace_sink){.append = drop_rows, .write_chunk = drop_chunk});
}

static void import_as(const struct importer *importer, struct fuzz_input input)
{
    struct trace_file file = {.path = scratch_file("input", input), .probe.pid = NO_VALUE};
    struct path_rules rules = {0};
    struct import_task task = {
        .all_files = &(struct trace_files){&file, 1, 1},
        .end_piece = NO_VALUE,
        .rank = NO_VALUE,
        .host = "",
        .rules = &rules,
        .builder = create_builder(),
    };
    struct error error = {0};
    struct byte_stream stream;
    if (stream_open(&stream, file.path, &error) && importer->recognises(&stream, &file.probe))
        importer->read(&stream, &task, &error);
    stream_close(&stream);
    builder_finish(task.builder);
    free(file.path);
}

void fuzz_drmemtrace(struct fuzz_input input)
{
    import_as(&drmemtrace_importer, input);
}

void fuzz_lackey(struct fuzz_input input)
{
    import_as(&lackey_importer, input);
}

void fuzz_perf(struct fuzz_input input)
{
    import_as(&perf_text_importer, input);
}

void fuzz_callgrind(struct fuzz_input input)
{
    import_as(&callgrind_importer, input);
}

void fuzz_csv(struct fuzz_input input)
{
    import_as(&csv_importer, input);
}

void fuzz_gc_log(struct fuzz_input input)
{
    import_as(&gc_log_importer, input);
}

void fuzz_modules_log(struct fuzz_input input)
{
    char *path = scratch_file("modules.log", input);
    struct trace_builder *builder = create_builder();
    modules_log_read(path, &(struct path_rules){0}, builder, &(struct error){0});
    builder_finish(builder);
    free(path);
}

void fuzz_function_list(struct fuzz_input input)
{
    char *path = scratch_file("funclist.log", input);
    struct heap_tracker tracker = {0};
    heap_tracker_read_functions(&tracker, path, &(struct error){0});
    heap_tracker_free(&tracker);
    free(path);
}

static void solve_function(const struct gcov_function *function,
                           const struct function_layout *layout, const uint64_t *arcs)
{
    uint64_t *counts = allocate(flow_size(function), sizeof *counts);
    flow_solve(&layout->plan, function, arcs, counts);
    for (size_t i = 0; i < layout->lines.count; i++)
        if (layout->lines.items[i].inner.count > 0)
            layout_count_cycles(layout, &layout->lines.items[i], function, counts);
    free(counts);
}

static void solve(const struct gcov_notes *notes, const struct gcov_counters *counters)
{
    struct function_layout *layouts = layouts_make(notes);
    bool fits = layouts && gcov_counters_fit(counters, notes);
    for (size_t i = 0; fits && i < counters->functions.count; i++) {
        const struct counted_function *counted = &counters->functions.items[i];
        uint32_t number = gcov_notes_find(notes, counted->identity);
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
