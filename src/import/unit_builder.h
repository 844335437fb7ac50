/* Adds units to a store part: the inputs that are no traces.
 * A unit belongs to the thread of the open segment, or to none if no segment is open. */
#pragma once

#include "import/trace_builder.h"
#include "trace/cost_label.h"

void builder_begin_unit(struct trace_builder *builder, enum unit_kind kind, const char *label);
/* The rows are those of the unit's kind. */
void builder_add_rows(struct trace_builder *builder, const void *rows, size_t count);
void builder_end_unit(struct trace_builder *builder);

/* Begins a unit of costs. `scales` is by metric, or NULL for counts. */
void builder_begin_costs(struct trace_builder *builder, const char *tool,
                         const struct text_list *metrics, const struct cost_scale *scales);

/* Begins a source of one process that has no trace, and its only thread. */
void builder_begin_untraced(struct trace_builder *builder, const struct trace_source *source,
                            uint64_t pid);

/* The offset of a text among the part's names. */
uint64_t builder_name(struct trace_builder *builder, const char *text);

/* The place's row. */
uint64_t builder_place(struct trace_builder *builder, struct place_row place);

/* The row of a place of which only these two names are known. */
uint64_t builder_function(struct trace_builder *builder, const char *module, const char *name);

/* The frame's row. */
uint64_t builder_frame(struct trace_builder *builder, struct frame_row frame);

/* Makes that call quicker, if it comes a little later. */
void builder_expect_frame(const struct trace_builder *builder, struct frame_row frame);

/* A row of the mappings for addresses as the module's file numbers them. It is in no load map, so
 * no source may go on loading modules afterwards. */
uint64_t builder_module(struct trace_builder *builder, const char *path, const char *build_id);

/* A sentence for the notes of every result. Ends the open segment. */
void builder_add_remark(struct trace_builder *builder, const char *remark);
