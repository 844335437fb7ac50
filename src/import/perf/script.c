#include "import/perf/script.h"

#include "import/perf/chains.h"
#include "import/unit_builder.h"
#include "tables/table.h"

#include <inttypes.h>
#include <string.h>

/* One address space. */
struct image {
    uint64_t pid;
    uint64_t generation; /* how many images with samples had this pid before */
    bool has_samples;
    bool has_chains;
    struct image_modules modules;
};

enum { COST_IMAGE, COST_TID, COST_MAPPING, COST_ADDRESS, COST_METRIC, COST_VALUE };
enum { DATA_IMAGE, DATA_TID, DATA_CODE, DATA_ADDRESS, DATA_TIMES };

struct perf_run {
    struct import_task *task;
    struct string_pool texts;
    struct string_pool metrics; /* each event's period, then its number of samples */
    struct image_modules kernel;
    bool has_absolute_chains;
    ARRAY(struct image) images;
    struct pair_map current; /* by pid: an image + 1 */
    struct row_sums costs;
    struct row_sums data;
};

struct perf_run *perf_run_create(struct import_task *task)
{
    struct perf_run *run = allocate(1, sizeof *run);
    run->task = task;
    run->costs = (struct row_sums){table_create("", "", "image tid mapping address metric value"),
                                   COST_VALUE, 0};
    run->data =
        (struct row_sums){table_create("", "", "image tid code address times"), DATA_TIMES, 0};
    return run;
}

void perf_run_free(struct perf_run *run)
{
    for (size_t i = 0; i < run->images.count; i++)
        free(run->images.items[i].modules.items);
    free(run->images.items);
    free(run->kernel.items);
    string_pool_free(&run->texts);
    string_pool_free(&run->metrics);
    pair_map_free(&run->current);
    table_free(&run->costs.table);
    table_free(&run->data.table);
    free(run);
}

void perf_run_exec(struct perf_run *run, uint64_t pid)
{
    uint64_t *current = pair_map_slot(&run->current, pid, 0);
    struct image image = {.pid = pid};
    if (*current)
        image.generation = run->images.items[*current - 1].generation +
                           run->images.items[*current - 1].has_samples;
    ARRAY_PUSH(&run->images, image);
    *current = run->images.count;
}

static struct image *image_of(struct perf_run *run, uint64_t pid)
{
    if (!pair_map_get(&run->current, pid, 0))
        perf_run_exec(run, pid);
    return &run->images.items[pair_map_get(&run->current, pid, 0) - 1];
}

void perf_run_fork(struct perf_run *run, uint64_t parent, uint64_t child)
{
    if (parent == child)
        return;
    struct image_modules inherited = image_of(run, parent)->modules;
    perf_run_exec(run, child);
    for (size_t i = 0; i < inherited.count; i++)
        ARRAY_PUSH(&ARRAY_LAST(&run->images)->modules, inherited.items[i]);
}

void perf_run_map(struct perf_run *run, uint64_t pid, const struct perf_mapping *mapping)
{
    if (!mapping->is_code)
        return;
    bool is_kernel = pid == NO_VALUE;
    struct image_modules *modules = is_kernel ? &run->kernel : &image_of(run, pid)->modules;
    ARRAY_PUSH(modules,
               image_module_create(mapping, is_kernel ? NULL : run->task->rules, &run->texts));
}

void perf_run_sample(struct perf_run *run, const struct perf_line *line,
                     const struct perf_sample *sample)
{
    size_t known = run->metrics.strings.count;
    uint32_t metric = string_pool_number(&run->metrics, sample->event);
    if (metric == known)
        string_pool_take(&run->metrics, text_format("%s samples", sample->event));

    struct image *image = image_of(run, line->pid);
    uint64_t number = (uint64_t)(image - run->images.items);
    struct perf_locator locator = {run->task->builder, &image->modules, &run->kernel,
                                   &run->has_absolute_chains};
    struct sample_position at = perf_locate_sample(&locator, sample);
    uint64_t cost[] = {number, line->tid, at.mapping, at.address, metric, sample->period};
    image->has_samples = true;
    image->has_chains |= sample->chain.count > 0;
    row_sums_add(&run->costs, cost);
    cost[COST_METRIC]++;
    cost[COST_VALUE] = 1;
    row_sums_add(&run->costs, cost);
    if (sample->data_address != 0)
        row_sums_add(&run->data,
                     (uint64_t[]){number, line->tid, at.run_address, sample->data_address, 1});
}

const struct text_list *perf_run_metrics(const struct perf_run *run)
{
    return &run->metrics.strings;
}

static void begin_image(const struct perf_run *run, const struct image *image,
                        struct trace_source source)
{
    struct trace_builder *builder = run->task->builder;
    char *path = image->generation
                     ? text_format("%s (image %" PRIu64 ")", source.path, image->generation + 1)
                     : text_copy(source.path);
    source.path = path;
    builder_end_source(builder);
    builder_begin_source(builder, &source);
    builder_flag_source(builder, PROCESS_UNTRACED | (image->has_chains ? PROCESS_HAS_PATHS : 0));
    free(path);
    for (size_t i = 0; i < image->modules.count; i++)
        builder_load_module(builder, &image->modules.items[i].loaded);
    for (size_t i = 0; i < run->kernel.count; i++)
        builder_load_module(builder, &run->kernel.items[i].loaded);
}

static bool is_of_thread(const struct table *table, size_t row, const uint64_t *thread)
{
    return row < table->rows &&
           compare_rows(order_by_keys(COST_TID + 1), table_row(table, row), thread) == 0;
}

/* Both take the rows of one thread, and advance `row` past them. */
static void store_costs(const struct perf_run *run, const uint64_t *thread, size_t *row)
{
    struct trace_builder *builder = run->task->builder;
    builder_begin_costs(builder, "perf", &run->metrics.strings, NULL);
    for (; is_of_thread(&run->costs.table, *row, thread); ++*row) {
        const uint64_t *cells = table_row(&run->costs.table, *row);
        struct cost_row cost = {cells[COST_MAPPING], cells[COST_ADDRESS], cells[COST_METRIC],
                                cells[COST_VALUE]};
        builder_add_rows(builder, &cost, 1);
    }
    builder_end_unit(builder);
}

static void store_data(const struct perf_run *run, const uint64_t *thread, size_t *row)
{
    struct trace_builder *builder = run->task->builder;
    for (; is_of_thread(&run->data.table, *row, thread); ++*row) {
        const uint64_t *cells = table_row(&run->data.table, *row);
        for (uint64_t i = 0; i < cells[DATA_TIMES]; i++) {
            builder_instruction(builder, cells[DATA_CODE], 0, BRANCH_NONE, FETCH_LABEL);
            builder_access(builder, ACCESS_SAMPLE, 1, cells[DATA_ADDRESS]);
            builder_end_block(builder);
        }
    }
}

void perf_run_store(struct perf_run *run, struct trace_source source)
{
    const struct table *costs = &run->costs.table;
    table_sum_by_key(&run->costs.table, run->costs.keys);
    table_sum_by_key(&run->data.table, run->data.keys);
    for (size_t cost = 0, data = 0; cost < costs->rows;) {
        const uint64_t *thread = table_row(costs, cost);
        const struct image *image = &run->images.items[thread[COST_IMAGE]];
        if (cost == 0 || table_row(costs, cost - 1)[COST_IMAGE] != thread[COST_IMAGE])
            begin_image(run, image, source);
        builder_begin_segment(run->task->builder,
                              (struct segment_start){.pid = image->pid, .tid = thread[COST_TID]});
        store_costs(run, thread, &cost);
        store_data(run, thread, &data);
    }
    builder_end_source(run->task->builder);
}
