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
                         const struct text_list *metrics)
{
    char *label = text_copy(tool);
    for (size_t i = 0; i < metrics->count; i++)
        text_append(&label, "\n%s", metrics->items[i]);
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

void builder_add_remark(struct trace_builder *builder, const char *remark)
{
    builder_end_segment(builder);
    builder_begin_unit(builder, UNIT_REMARK, remark);
    builder_end_unit(builder);
}
