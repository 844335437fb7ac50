#include "import/perf/chains.h"

#include "import/unit_builder.h"

static const char UNKNOWN[] = "[unknown]";

static bool is_in_kernel(const struct perf_frame *frame)
{
    return frame->address >> 63;
}

static bool has_name(const struct perf_frame *frame)
{
    return frame->symbol && *frame->symbol && !text_equal(frame->symbol, UNKNOWN);
}

static struct sample_position name_frame(struct trace_builder *builder,
                                         const struct perf_frame *frame)
{
    return (struct sample_position){MAPPING_PLACE,
                                    builder_function(builder,
                                                     frame->module ? frame->module : UNKNOWN,
                                                     has_name(frame) ? frame->symbol : ""),
                                    0};
}

/* An address tells more than perf's name for it, but only together with its binary. */
static struct sample_position locate(const struct perf_locator *locator,
                                     const struct perf_frame *frame,
                                     const struct image_module *module, uint64_t run_address)
{
    struct sample_position position = {MAPPING_NONE, run_address, 0};
    if (!module && !frame->symbol)
        module = image_module_at(locator->kernel, NULL, run_address);
    if (module && (module->has_file || !has_name(frame))) {
        position.mapping =
            builder_module(locator->builder, module->loaded.path, module->loaded.build_id);
        position.address = run_address - module->loaded.bias;
    } else if (frame->symbol) {
        position = name_frame(locator->builder, frame);
    }
    position.run_address = run_address;
    return position;
}

/* Only in an executable at a fixed address could a number be either. */
static void note_form(const struct perf_locator *locator, const struct perf_frames *chain)
{
    FOR_EACH (const struct perf_frame, frame, chain)
        if (frame->module && !*locator->has_absolute_chains &&
            !image_module_at_offset(locator->process, frame->module, frame->address) &&
            image_module_at(locator->process, frame->module, frame->address))
            *locator->has_absolute_chains = true;
}

/* A return address follows its call, and may lie on the next line, or even in another function. */
static struct sample_position locate_in_chain(const struct perf_locator *locator,
                                              const struct perf_frame *frame,
                                              bool is_return_address)
{
    const struct image_module *module = NULL;
    uint64_t run_address = is_in_kernel(frame) ? frame->address : 0;
    if (*locator->has_absolute_chains) {
        run_address = frame->address;
        module = image_module_at(locator->process, frame->module, run_address);
    } else if (frame->module) {
        module = image_module_at_offset(locator->process, frame->module, frame->address);
        if (module)
            run_address = module->code.start + (frame->address - module->offset);
    }
    return locate(locator, frame, module, run_address - (module && is_return_address));
}

/* Inlined functions come before the one that holds them, with its address and with no module. */
static size_t count_inlined(const struct perf_frames *chain, size_t holder)
{
    const struct perf_frame *frames = chain->items;
    size_t count = 0;
    while (count < holder && !frames[holder - count - 1].module &&
           frames[holder - count - 1].address == frames[holder].address)
        count++;
    return count;
}

static struct sample_position locate_chain(const struct perf_locator *locator,
                                           const struct perf_frames *chain)
{
    struct trace_builder *builder = locator->builder;
    struct sample_position end = {MAPPING_FRAME, NO_VALUE, 0};
    note_form(locator, chain);
    for (size_t left = chain->count; left > 0;) {
        const struct perf_frame *frame = &chain->items[--left];
        size_t inlined = count_inlined(chain, left);
        left -= inlined;
        /* Where the kernel took over, the address is that of the interrupted instruction. */
        bool has_called = left > 0 && is_in_kernel(&chain->items[left - 1]) == is_in_kernel(frame);
        struct sample_position at = locate_in_chain(locator, frame, has_called);
        end.run_address = at.run_address;
        end.address = builder_frame(
            builder, (struct frame_row){end.address, FRAME_CALLED, at.mapping, at.address});

        /* A binary tells its inlined calls itself. */
        for (size_t i = 1; at.mapping == MAPPING_PLACE && i <= inlined; i++)
            end.address =
                builder_frame(builder, (struct frame_row){end.address, FRAME_INLINED, MAPPING_PLACE,
                                                          name_frame(builder, frame - i).address});
    }
    return end;
}

struct sample_position perf_locate_sample(const struct perf_locator *locator,
                                          const struct perf_sample *sample)
{
    if (sample->chain.count > 0)
        return locate_chain(locator, &sample->chain);
    struct perf_frame frame = {sample->code_address, sample->symbol, sample->module};
    return locate(locator, &frame, image_module_at(locator->process, NULL, frame.address),
                  frame.address);
}
