#include "import/unit_builder.h"

void builder_begin_unit(struct trace_builder *builder, enum unit_kind kind, const char *label)
{
    builder->unit = (struct unit_row){
        .segment = builder->in_segment ? builder->rows[TRACE_SEGMENTS] : NO_VALUE,
        .kind = kind,
        .first_row = builder->rows[unit_table(kind)],
        .label = builder_store_text(builder, &builder->text, label),
    };
    builder->segment_has_units = builder->in_segment;
}

void builder_add_rows(struct trace_builder *builder, const void *rows, size_t count)
{
    builder_append(builder, unit_table(builder->unit.kind), rows, count);
    builder->unit.rows += count;
}

void builder_end_unit(struct trace_builder *builder)
{
    builder_append(builder, TRACE_UNITS, &builder->unit, 1);
}

void builder_begin_costs(struct trace_builder *builder, const char *tool,
                         const struct text_list *metrics, const struct cost_scale *scales)
{
    char *label = cost_label_format(tool, metrics, scales);
    builder_begin_unit(builder, UNIT_COSTS, label);
    free(label);
}

void builder_begin_untraced(struct trace_builder *builder, const struct trace_source *source,
                            uint64_t pid)
{
    builder_begin_source(builder, source);
    builder_flag_source(builder, PROCESS_UNTRACED);
    builder_begin_segment(builder, (struct segment_start){.pid = pid});
}

uint64_t builder_name(struct trace_builder *builder, const char *text)
{
    return builder_store_text(builder, &builder->names, text);
}

uint64_t builder_place(struct trace_builder *builder, struct place_row place)
{
    uint64_t owner = pair_map_number(&builder->place_parts, place.function_file, place.function);
    uint64_t home = pair_map_number(&builder->place_parts, place.module, place.file);
    uint32_t number = pair_map_number(&builder->place_numbers, owner << 32 | home, place.line);
    if (number == builder->rows[TRACE_PLACES])
        builder_append(builder, TRACE_PLACES, &place, 1);
    return number;
}

uint64_t builder_function(struct trace_builder *builder, const char *module, const char *name)
{
    uint64_t unknown = builder_name(builder, "");
    struct place_row place = {
        .module = builder_name(builder, module), .function_file = unknown, .file = unknown};
    place.function = builder_name(builder, name);
    return builder_place(builder, place);
}

/* Rows number less than 2^31, and the few special mappings are told by their low bits. */
static uint64_t origin_of(struct frame_row frame)
{
    return frame.parent << 32 | (uint32_t)(frame.mapping << 1 | frame.kind);
}

void builder_expect_frame(const struct trace_builder *builder, struct frame_row frame)
{
    if (builder->frame_numbers.count > 0)
        pair_map_prefetch(&builder->frame_numbers, origin_of(frame), frame.address);
}

uint64_t builder_frame(struct trace_builder *builder, struct frame_row frame)
{
    uint32_t number = pair_map_number(&builder->frame_numbers, origin_of(frame), frame.address);
    if (number == builder->rows[TRACE_FRAMES])
        builder_append(builder, TRACE_FRAMES, &frame, 1);
    return number;
}

uint64_t builder_module(struct trace_builder *builder, const char *path, const char *build_id)
{
    struct mapping_row row = {.path = builder_store_text(builder, &builder->text, path)};
    row.build_id = builder_store_text(builder, &builder->text, build_id);
    uint64_t *known = pair_map_slot(&builder->module_rows, row.path, row.build_id);
    if (*known == 0) {
        builder_append(builder, TRACE_MAPPINGS, &row, 1);
        *known = builder->rows[TRACE_MAPPINGS];
    }
    return *known - 1;
}

void builder_add_remark(struct trace_builder *builder, const char *remark)
{
    builder_end_segment(builder);
    builder_begin_unit(builder, UNIT_REMARK, remark);
    builder_end_unit(builder);
}
