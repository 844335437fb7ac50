#include "record/own/time_samples.h"

#include "import/unit_builder.h"

enum { METRIC_TIME, METRIC_ASLEEP, METRIC_PAGE_FAULTS, METRIC_KERNEL };

void time_samples_add(struct time_samples *samples, struct sample sample, uint64_t frame)
{
    samples->asleep_ns += sample.asleep_ns;
    if (frame == NO_VALUE)
        return;
    uint32_t number = pair_map_number(&samples->numbers, frame, 0);
    if (number == samples->paths.count)
        ARRAY_PUSH(&samples->paths, (struct sampled_path){.frame = frame});
    samples->paths.items[number].running_ns += sample.running_ns;
    samples->paths.items[number].kernel_ns += sample.kernel_ns;
    samples->paths.items[number].page_faults += sample.page_faults;
}

void time_samples_keep_only_gaps(struct time_samples *samples)
{
    if (!samples->are_gaps)
        time_samples_clear(samples);
    samples->are_gaps = true;
}

static void add_cost(struct trace_builder *builder, struct cost_row cost)
{
    if (cost.value > 0)
        builder_add_rows(builder, &cost, 1);
}

static void begin_costs(struct trace_builder *builder, const char *spaced_names)
{
    struct text_list metrics = text_split(spaced_names, " ");
    builder_begin_costs(builder, OWN_TRACER, &metrics, NULL);
    text_list_free(&metrics);
}

static void write_gaps(const struct time_samples *samples, struct trace_builder *builder)
{
    begin_costs(builder, "untraced_ns");
    FOR_EACH (const struct sampled_path, path, &samples->paths)
        add_cost(builder, (struct cost_row){MAPPING_FRAME, path->frame, 0, path->running_ns});
    builder_end_unit(builder);
}

void time_samples_write(const struct time_samples *samples, struct trace_builder *builder)
{
    if (samples->are_gaps) {
        write_gaps(samples, builder);
        return;
    }
    begin_costs(builder, TIME_METRIC " asleep_ns page_faults kernel_ns");
    FOR_EACH (const struct sampled_path, path, &samples->paths) {
        add_cost(builder,
                 (struct cost_row){MAPPING_FRAME, path->frame, METRIC_TIME, path->running_ns});
        add_cost(builder, (struct cost_row){MAPPING_FRAME, path->frame, METRIC_PAGE_FAULTS,
                                            path->page_faults});
        add_cost(builder,
                 (struct cost_row){MAPPING_FRAME, path->frame, METRIC_KERNEL, path->kernel_ns});
    }
    /* A sample only tells where the thread was some time after it woke up. */
    uint64_t nowhere = builder_function(builder, "[kernel]", "<asleep>");
    add_cost(builder, (struct cost_row){MAPPING_PLACE, nowhere, METRIC_ASLEEP, samples->asleep_ns});
    builder_end_unit(builder);
}

void time_samples_clear(struct time_samples *samples)
{
    pair_map_free(&samples->numbers);
    free(samples->paths.items);
    *samples = (struct time_samples){0};
}
