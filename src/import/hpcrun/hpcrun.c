/* HPCToolkit's measurements: a file for each thread, with costs on a tree of sampled calls. */
#include "import/formats.h"
#include "import/hpcrun/file.h"
#include "import/hpcrun/placeholders.h"
#include "import/unit_builder.h"
#include "tables/table.h"

#include <math.h>
#include <string.h>

#define REMEDY "measure again, or leave it out with --keep-going"

/* The file is read whole, and its nodes and values are numbered in 32 bits. */
#define LARGEST_FILE (UINT64_C(1) << 32)

/* From this id on, a node has no module: it only groups a GPU's samples. */
enum { FIRST_GROUPING = 65531 };

/* The frame of a node that is the root, or stands for it. */
#define NO_FRAME NO_VALUE

/* How a metric's values become costs. */
struct conversion {
    long double sum;
    bool has_fractions;
    uint32_t column; /* among those that are stored, or NO_INDEX */
    double factor;
};

/* Kept from file to file, since fresh memory for each would cost more than reading it. */
struct reader {
    struct trace_builder *builder;
    char *folder;
    struct buffer content;
    struct hpcrun_file file;
    ARRAY(struct conversion) conversions; /* by metric */
    ARRAY(bool) is_needed;                /* by node */
    struct u64_array frames;              /* likewise */
    struct u64_array mappings;            /* by module, plus 1 */
    ARRAY(struct cost_row) costs;
    bool has_flat_gpu_code;
};

static bool recognises(const struct byte_stream *stream, struct trace_probe *probe)
{
    (void)probe;
    return stream->window.size >= strlen(HPCRUN_MAGIC) &&
           memcmp(stream->window.bytes, HPCRUN_MAGIC, strlen(HPCRUN_MAGIC)) == 0;
}

static bool read_content(struct buffer *content, struct byte_stream *stream,
                         struct import_task *task, struct error *error)
{
    content->count = 0;
    do {
        if (max_u64(content->count + stream->window.size, stream->stored_size) >= LARGEST_FILE)
            return FAIL(error, "%s: it exceeds the limit of %s; measure with a longer period",
                        stream->where, format_size(LARGEST_FILE).text);
        buffer_append(content, stream->window.bytes, stream->window.size);
        stream_consume(stream, stream->window.size);
    } while (import_refill(stream, task, error));
    return !error_is_set(error) && !import_was_abandoned(task);
}

/* False for a value that is negative or no number. */
static bool sum_values(struct reader *reader)
{
    const struct hpcrun_file *file = &reader->file;
    struct conversion *conversions = ARRAY_RESERVE(&reader->conversions, file->metrics.count);
    memset(conversions, 0, file->metrics.count * sizeof *conversions);
    FOR_EACH (const struct hpcrun_value, value, &file->values) {
        const struct hpcrun_metric *metric = &file->metrics.items[value->metric];
        double amount = metric->is_real ? cell_to_real(value->bits) : (double)value->bits;
        amount *= (double)metric->period;
        if (!metric->is_shown)
            continue;
        if (!(amount >= 0 && amount < 0x1p62))
            return false;
        conversions[value->metric].sum += amount;
        conversions[value->metric].has_fractions |= amount != (double)(int64_t)amount;
    }
    for (size_t i = 0; i < file->metrics.count; i++)
        if (conversions[i].sum >= 0x1p62L)
            return false;
    return true;
}

/* A GPU's measurement lists about a hundred metrics, of which few have values. */
static void choose_metrics(struct reader *reader, struct text_list *names,
                           struct cost_scale *scales)
{
    for (size_t i = 0; i < reader->file.metrics.count; i++) {
        const struct hpcrun_metric *metric = &reader->file.metrics.items[i];
        struct conversion *conversion = &reader->conversions.items[i];
        conversion->column = conversion->sum > 0 ? (uint32_t)names->count : NO_INDEX;
        if (conversion->column == NO_INDEX)
            continue;
        struct cost_scale scale =
            cost_scale_for(billionths_from_real(conversion->sum), conversion->has_fractions);
        conversion->factor = (double)metric->period * (double)POWERS_OF_TEN[scale.decimals];
        scales[names->count] = scale;
        text_list_add(names, metric->name);
    }
}

/* Each host has a module of its own for it. */
static bool is_kernel(const char *module)
{
    return text_starts_with(module, "kernel_symbols/") || text_starts_with(module, "<vmlinux");
}

/* MAPPING_PLACE for the kernel, and NO_VALUE for an id that the load map lacks. */
static uint64_t mapping_of(struct reader *reader, uint16_t module)
{
    const struct text_list *paths = &reader->file.module_paths;
    if (module >= paths->count || !paths->items[module])
        return NO_VALUE;
    uint64_t *known = &reader->mappings.items[module];
    if (*known == 0) {
        /* hpcrun saves the vDSO and GPU code in its folder, and names them from there. */
        const char *name = paths->items[module];
        char *path = path_join(reader->folder, name);
        *known = (is_kernel(name) ? MAPPING_PLACE : builder_module(reader->builder, path, "")) + 1;
        free(path);
    }
    return *known - 1;
}

static uint64_t add_placeholder(struct reader *reader, uint64_t parent, uint64_t code)
{
    return builder_frame(reader->builder,
                         (struct frame_row){parent, FRAME_CALLED, MAPPING_PLACE,
                                            placeholder_place(reader->builder, code)});
}

/* The kernel's functions are unknown, so the calls among them make one frame. */
static uint64_t add_kernel(struct reader *reader, uint64_t parent, const struct hpcrun_node *node)
{
    if (node->parent != NO_INDEX && reader->file.nodes.items[node->parent].module == node->module)
        return parent;
    return builder_frame(
        reader->builder,
        (struct frame_row){parent, FRAME_CALLED, MAPPING_PLACE,
                           builder_function(reader->builder, "[kernel]", "<kernel>")});
}

static const bool *find_nodes_that_lead_to_values(struct reader *reader)
{
    const struct hpcrun_file *file = &reader->file;
    const struct hpcrun_node *nodes = file->nodes.items;
    bool *is_needed = ARRAY_RESERVE(&reader->is_needed, file->nodes.count);
    memset(is_needed, 0, file->nodes.count * sizeof *is_needed);
    for (size_t i = file->nodes.count; i-- > 0;) {
        is_needed[i] |= nodes[i].values > 0;
        if (nodes[i].parent != NO_INDEX)
            is_needed[nodes[i].parent] |= is_needed[i];
    }
    return is_needed;
}

/* Looking up the frames would otherwise wait for memory a quarter of the time. */
static void look_ahead(const struct reader *reader, size_t current)
{
    enum { DISTANCE = 8 };
    const struct hpcrun_file *file = &reader->file;
    if (current + DISTANCE >= file->nodes.count)
        return;
    const struct hpcrun_node *node = &file->nodes.items[current + DISTANCE];
    if (node->parent < current && node->module < file->module_paths.count)
        builder_expect_frame(reader->builder,
                             (struct frame_row){reader->frames.items[node->parent], FRAME_CALLED,
                                                reader->mappings.items[node->module] - 1,
                                                node->address});
}

/* False for a node in a module that the load map lacks. */
static bool add_frames(struct reader *reader)
{
    const struct hpcrun_file *file = &reader->file;
    const bool *is_needed = find_nodes_that_lead_to_values(reader);
    memset(ARRAY_RESERVE(&reader->mappings, file->module_paths.count), 0,
           file->module_paths.count * sizeof(uint64_t));
    uint64_t *frames = ARRAY_RESERVE(&reader->frames, file->nodes.count);
    for (size_t i = 0; i < file->nodes.count; i++) {
        const struct hpcrun_node *node = &file->nodes.items[i];
        frames[i] = NO_FRAME;
        if (!is_needed[i])
            continue;
        look_ahead(reader, i);
        uint64_t parent = node->parent == NO_INDEX ? NO_FRAME : frames[node->parent];
        bool is_placeholder = node->module == HPCRUN_PLACEHOLDERS;
        if (node->module >= FIRST_GROUPING ||
            (is_placeholder && node->address == PLACEHOLDER_PRIMARY)) {
            frames[i] = parent;
        } else if (is_placeholder) {
            frames[i] = add_placeholder(reader, parent, node->address);
        } else {
            struct frame_row frame = {parent, FRAME_CALLED, mapping_of(reader, node->module),
                                      node->address};
            if (frame.mapping == NO_VALUE)
                return false;
            frames[i] = frame.mapping == MAPPING_PLACE ? add_kernel(reader, parent, node)
                                                       : builder_frame(reader->builder, frame);
            reader->has_flat_gpu_code |= !node->is_unwound;
        }
    }
    return true;
}

static void list_costs(struct reader *reader)
{
    const struct hpcrun_file *file = &reader->file;
    struct cost_row *cost = ARRAY_RESERVE(&reader->costs, file->values.count);
    for (size_t i = 0; i < file->nodes.count; i++) {
        const struct hpcrun_node *node = &file->nodes.items[i];
        if (node->values == 0)
            continue;
        uint64_t frame = reader->frames.items[i];
        if (frame == NO_FRAME)
            frame = add_placeholder(reader, NO_FRAME, PLACEHOLDER_PRIMARY);
        for (size_t v = node->first_value; v < node->first_value + node->values; v++) {
            struct hpcrun_value value = file->values.items[v];
            const struct hpcrun_metric *metric = &file->metrics.items[value.metric];
            const struct conversion *conversion = &reader->conversions.items[value.metric];
            if (conversion->column == NO_INDEX)
                continue;
            uint64_t amount = metric->is_real
                                  ? (uint64_t)llrint(cell_to_real(value.bits) * conversion->factor)
                                  : value.bits * metric->period;
            *cost++ = (struct cost_row){MAPPING_FRAME, frame, conversion->column, amount};
        }
    }
    reader->costs.count = (size_t)(cost - reader->costs.items);
}

static void begin_thread(struct reader *reader, const struct import_task *task)
{
    /* The thread whose id is the pid would be numbered first. */
    const uint64_t unlike_any_pid = UINT64_C(1) << 63;
    const struct hpcrun_file *file = &reader->file;
    struct trace_source source = {reader->folder, HPCRUN_TOOL, file->host,
                                  task->rank == NO_VALUE ? file->rank : task->rank};
    builder_end_source(reader->builder);
    builder_begin_source(reader->builder, &source);
    builder_flag_source(reader->builder, PROCESS_UNTRACED | PROCESS_HAS_PATHS);
    builder_begin_segment(reader->builder,
                          (struct segment_start){.pid = file->pid,
                                                 .tid = file->thread | unlike_any_pid,
                                                 .order_file = task->file_number});
}

static bool store_thread(struct reader *reader, const char *where, struct import_task *task,
                         struct error *error)
{
    if (!sum_values(reader))
        return FAIL(error, "%s: a value is negative, or a metric's sum reaches 2^62; " REMEDY,
                    where);
    begin_thread(reader, task);
    reader->has_flat_gpu_code = false;
    if (!add_frames(reader))
        return FAIL(error, "%s: a call lies in a module that the load map lacks; " REMEDY, where);

    struct text_list names = {0};
    struct cost_scale *scales = allocate(reader->file.metrics.count, sizeof *scales);
    choose_metrics(reader, &names, scales);
    if (import_check_metrics(&names, where, error)) {
        list_costs(reader);
        builder_begin_costs(reader->builder, HPCRUN_TOOL, &names, scales);
        builder_add_rows(reader->builder, reader->costs.items, reader->costs.count);
        builder_end_unit(reader->builder);
    }
    if (reader->has_flat_gpu_code)
        builder_add_remark(reader->builder,
                           "Calls within GPU code were not unwound, so its functions stand side by "
                           "side below the kernel's launch.");
    free(scales);
    text_list_free(&names);
    return !error_is_set(error);
}

static bool read_file(struct byte_stream *stream, struct import_task *task, struct error *error)
{
    if (!*task->state)
        *task->state = allocate(1, sizeof(struct reader));
    struct reader *reader = *task->state;
    if (!read_content(&reader->content, stream, task, error))
        return false;
    struct error damage = {0};
    if (!hpcrun_file_parse(&reader->file,
                           (struct span){reader->content.items, reader->content.count}, &damage))
        return FAIL(error, "%s: %s; " REMEDY, stream->where, damage.message);

    char *folder = path_folder(stream->path);
    reader->builder = task->builder;
    reader->folder = import_source_path(folder);
    bool ok = store_thread(reader, stream->where, task, error);
    free(reader->folder);
    free(folder);
    return ok;
}

static void release_reader(void *state)
{
    struct reader *reader = state;
    free(reader->content.items);
    hpcrun_file_free(&reader->file);
    free(reader->conversions.items);
    free(reader->is_needed.items);
    free(reader->frames.items);
    free(reader->mappings.items);
    free(reader->costs.items);
    free(reader);
}

const struct importer hpcrun_importer = {
    .name = "hpcrun measurement",
    .kind = "profile",
    .own_names = "*.hpcrun",
    .side_folders = "@(structs|kernel_symbols|vdso|cpubins|gpubins*)",
    .likely_names = "*.hpcrun",
    .unknown_cause = "its start is not that of an hpcrun file; " REMEDY,
    .recognises = recognises,
    .read = read_file,
    .release_state = release_reader,
};
