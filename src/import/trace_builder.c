#include "import/trace_builder.h"

#include "trace/load_map.h"

#include <string.h>

/* Small chunks stay in the processor's cache, and share out evenly among ranks. A chunk grows only
 * while it has so many sites that their columns are short. */
enum { USUAL_CHUNK_ROOM = 2 * MOST_ENTRIES, SHORTEST_MEAN_COLUMN = 64 };

void builder_append(struct trace_builder *builder, enum trace_table table, const void *rows,
                    size_t count)
{
    builder->sink.append(builder->sink.context, table, rows, count);
    builder->rows[table] += count;
}

uint64_t builder_store_text(struct trace_builder *builder, struct text_table *table,
                            const char *text)
{
    uint32_t number = string_pool_number(&table->texts, text);
    if (number == table->offsets.count) {
        ARRAY_PUSH(&table->offsets, builder->rows[table->table]);
        builder_append(builder, table->table, text, strlen(text) + 1);
    }
    return table->offsets.items[number];
}

static uint64_t text_offset(struct trace_builder *builder, const char *text)
{
    return builder_store_text(builder, &builder->text, text);
}

const char *builder_text(const struct trace_builder *builder, uint64_t offset)
{
    const struct text_table *table = &builder->text;
    return table->texts.strings.items[ARRAY_COUNT_AT_OR_BELOW(&table->offsets, offset) - 1];
}

static void text_table_free(struct text_table *table)
{
    string_pool_free(&table->texts);
    free(table->offsets.items);
}

struct trace_builder *builder_create(struct trace_sink sink)
{
    struct trace_builder *builder = allocate(1, sizeof *builder);
    builder->sink = sink;
    builder->draft = draft_create();
    builder->chunk_room = USUAL_CHUNK_ROOM;
    builder->text.table = TRACE_TEXT;
    builder->names.table = TRACE_NAMES;
    builder->source.source = NO_VALUE;
    text_offset(builder, "");
    return builder;
}

void builder_end_dictionary(struct trace_builder *builder)
{
    builder_end_segment(builder);
    if (builder->dictionary.blocks.count > 0) {
        dictionary_flush(&builder->dictionary, &builder->sink);
        builder->rows[TRACE_DICTIONARIES]++;
    }
}

void builder_end_source(struct trace_builder *builder)
{
    builder_end_dictionary(builder);
    for (size_t i = 0; i < builder->processes.count; i++) {
        struct process_row row = builder->source;
        row.pid = builder->processes.items[i].pid;
        row.mappings = builder->loaded.count;
        builder_append(builder, TRACE_PROCESSES, &row, 1);
    }
    builder->source.source = NO_VALUE;
    builder->processes.count = 0;
    builder->loaded.count = 0;
    pair_map_free(&builder->process_numbers);
}

void builder_finish(struct trace_builder *builder)
{
    builder_end_source(builder);
    dictionary_free(&builder->dictionary);
    draft_destroy(builder->draft);
    chunk_encoder_free(&builder->encoder);
    chunk_tracks_free(&builder->tracks);
    text_table_free(&builder->text);
    text_table_free(&builder->names);
    pair_map_free(&builder->place_parts);
    pair_map_free(&builder->place_numbers);
    pair_map_free(&builder->frame_numbers);
    pair_map_free(&builder->module_rows);
    free(builder->processes.items);
    free(builder->loaded.items);
    free(builder);
}

bool builder_begin_source(struct trace_builder *builder, const struct trace_source *source)
{
    struct process_row row = {
        .source = text_offset(builder, source->path),
        .rank = source->rank,
        .first_mapping = builder->rows[TRACE_MAPPINGS],
    };
    row.host = text_offset(builder, source->host);
    row.tracer = text_offset(builder, source->tracer);
    if (row.source == builder->source.source && row.rank == builder->source.rank)
        return false;
    builder_end_source(builder);
    builder->source = row;
    return true;
}

void builder_flag_source(struct trace_builder *builder, uint64_t process_flags)
{
    builder->source.flags |= process_flags;
}

static void mark_load_map_change(struct trace_builder *builder, enum mark_kind kind, size_t module)
{
    if (builder->in_segment)
        builder_mark(builder, kind, builder->source.first_mapping + module);
    if (builder->dictionary.blocks.count > 0)
        dictionary_forget_recent(&builder->dictionary);
}

void builder_load_module(struct trace_builder *builder, const struct loaded_module *module)
{
    struct mapping_row row = {
        .start = module->start, .end = module->end, .bias = module->bias, .flags = module->flags};
    row.path = text_offset(builder, module->path);
    row.build_id = text_offset(builder, module->build_id);
    mark_load_map_change(builder, MARK_MAP, builder->loaded.count);
    ARRAY_PUSH(&builder->loaded, row);
    builder_append(builder, TRACE_MAPPINGS, &row, 1);
}

void builder_unload_module(struct trace_builder *builder, uint64_t address)
{
    uint64_t module = load_map_find(builder->loaded.items, builder->loaded.count, address, true);
    if (module < builder->loaded.count) {
        mark_load_map_change(builder, MARK_UNMAP, module);
        builder->loaded.items[module].end = 0;
    }
}

static void end_chunk(struct trace_builder *builder)
{
    struct chunk_row *chunk = &builder->chunk;
    struct segment_row *segment = &builder->segment;
    if (builder->draft->executions == 0)
        return;
    chunk->blocks = builder->draft->executions;
    chunk->addresses = builder->draft->accesses;
    chunk->segment = builder->rows[TRACE_SEGMENTS];
    chunk->dictionary = builder->rows[TRACE_DICTIONARIES];
    chunk->position = segment->blocks;
    chunk_encode(&builder->encoder, builder->draft, &builder->tracks);
    draft_clear(builder->draft);
    builder->chunk_room = USUAL_CHUNK_ROOM;
    builder->sink.write_chunk(builder->sink.context, *chunk, &builder->tracks);
    builder->rows[TRACE_CHUNKS]++;
    builder->references += chunk->instructions + chunk->addresses;

    segment->chunks++;
    segment->blocks += chunk->blocks;
    segment->instructions += chunk->instructions;
    segment->addresses += chunk->addresses;
    *chunk = (struct chunk_row){.timestamp = builder->timestamp};
}

void builder_begin_segment(struct trace_builder *builder, struct segment_start start)
{
    builder_end_segment(builder);
    builder->in_segment = true;
    builder->start = start;
    if (!start.ordered_by_time || start.order_piece == 0)
        builder->timestamp = NO_VALUE;
    builder->chunk.timestamp = builder->timestamp;
    builder->last_address = 0;
    builder->segment = (struct segment_row){
        .tid = start.tid,
        .order_file = start.order_file,
        .order_piece = start.order_piece,
        .first_chunk = builder->rows[TRACE_CHUNKS],
        .first_mark = builder->rows[TRACE_MARKS],
        .first_heap_event = builder->rows[TRACE_HEAP],
        .timestamp = NO_VALUE,
        .stack_low = NO_VALUE,
    };
}

static uint64_t process_of_segment(struct trace_builder *builder)
{
    if (builder->start.own_process)
        return builder->start.own_process - 1;
    uint32_t process = pair_map_number(&builder->process_numbers, builder->start.pid, 0);
    if (process == builder->processes.count)
        ARRAY_PUSH(&builder->processes, (struct process_row){.pid = builder->start.pid});
    return builder->rows[TRACE_PROCESSES] + process;
}

void builder_end_segment(struct trace_builder *builder)
{
    builder_end_block(builder);
    end_chunk(builder);
    struct segment_row *segment = &builder->segment;
    segment->heap_events = builder->rows[TRACE_HEAP] - segment->first_heap_event;
    bool keep = builder->in_segment &&
                (segment->chunks > 0 || segment->heap_events > 0 || builder->segment_has_units);
    builder->in_segment = false;
    builder->segment_has_units = false;
    if (!keep)
        return;

    segment->process = process_of_segment(builder);
    if (builder->start.ordered_by_time)
        segment->order_time = min_u64(segment->timestamp, builder->timestamp);
    segment->marks = builder->rows[TRACE_MARKS] - segment->first_mark;
    builder_append(builder, TRACE_SEGMENTS, segment, 1);
}

/* Events fall between blocks. */
static uint64_t event_position(struct trace_builder *builder)
{
    builder_end_block(builder);
    return builder->segment.blocks + builder->draft->executions;
}

void builder_mark(struct trace_builder *builder, enum mark_kind kind, uint64_t value)
{
    struct mark_row row = {event_position(builder), kind, value};
    builder_append(builder, TRACE_MARKS, &row, 1);
    if (kind != MARK_TIMESTAMP)
        return;
    builder->timestamp = value;
    if (builder->segment.timestamp == NO_VALUE)
        builder->segment.timestamp = value;
    if (builder->draft->executions == 0)
        builder->chunk.timestamp = value;
}

void builder_heap_event(struct trace_builder *builder, struct heap_row event)
{
    event.position = event_position(builder);
    builder_append(builder, TRACE_HEAP, &event, 1);
}

static uint32_t look_up_block(struct trace_builder *builder, uint32_t *recent)
{
    const struct block_execution *open = &builder->open;
    uint64_t module =
        load_map_find(builder->loaded.items, builder->loaded.count, open->address, true);
    bool can_change = module == MAPPING_AMBIGUOUS && builder->resolve_overlap;
    if (can_change)
        module = builder->resolve_overlap(builder->resolver_context, open->address,
                                          builder->next_address);
    uint64_t mapping =
        module < builder->loaded.count ? builder->source.first_mapping + module : module;
    uint32_t number = dictionary_intern(&builder->dictionary, open, mapping);
    if (!can_change)
        *recent = number + 1;
    return number;
}

static void make_room(struct trace_builder *builder)
{
    const struct chunk_draft *draft = builder->draft;
    size_t room = builder->chunk_room;
    /* A short segment keeps small chunks, so that it too can be shared out. */
    bool grows = room < CHUNK_ADDRESSES && draft->columns * SHORTEST_MEAN_COLUMN > room &&
                 draft->block_count < MOST_ENTRIES && room <= builder->segment.addresses / 8;
    if (grows)
        builder->chunk_room *= 2;
    else
        end_chunk(builder);
}

static inline void append_execution(struct trace_builder *builder, uint32_t number,
                                    const uint64_t *addresses, size_t count)
{
    const struct block_dictionary *dictionary = &builder->dictionary;
    struct chunk_draft *draft = builder->draft;
    if (UNLIKELY(!builder_has_room(builder, count)))
        make_room(builder);

    const struct known_block *block = &dictionary->blocks.items[number];
    const uint64_t *bases = dictionary->bases.items + block->first_site;
    uint64_t *offsets = draft_add(draft, number, (uint32_t)count);
    for (size_t i = 0; i < count; i++)
        offsets[i] = addresses[i] - bases[i];
    builder->chunk.instructions += block->fetches;
    if (block->pushes_return_address)
        builder_note_stack(builder, addresses[count - 1]);
}

void builder_repeat_block(struct trace_builder *builder, uint32_t block, const uint64_t *addresses,
                          size_t count)
{
    append_execution(builder, block, addresses, count);
}

void builder_add_block(struct trace_builder *builder, const struct block_execution *execution,
                       uint64_t mapping)
{
    struct block_dictionary *dictionary = &builder->dictionary;
    uint32_t *recent = dictionary_recent_slot(dictionary, execution);
    if (!*recent || !dictionary_matches(dictionary, *recent - 1, execution) ||
        dictionary->blocks.items[*recent - 1].mapping != mapping)
        *recent = dictionary_intern(dictionary, execution, mapping) + 1;
    append_execution(builder, *recent - 1, execution->accesses, execution->access_count);
}

bool builder_settled_block(const struct trace_builder *builder, struct settled_block *block,
                           const uint64_t **bases)
{
    const struct chunk_draft *draft = builder->draft;
    const struct known_block *known = &builder->dictionary.blocks.items[draft->last_block];
    uint32_t sites = draft->blocks[draft->laps[draft->lap_count - 1].entry].sites;
    *bases = sites > 0 ? builder->dictionary.bases.items + known->first_site : NULL;
    *block = (struct settled_block){
        .last_address = builder->last_address,
        .next_address = builder->next_address,
        .number = draft->last_block,
        .sites = (uint16_t)sites,
        .fetches = known->fetches,
        .pushes_return_address = known->pushes_return_address,
    };
    return !builder->is_unsettled;
}

void builder_end_block(struct trace_builder *builder)
{
    struct block_execution *open = &builder->open;
    builder->token_limit = 0;
    if (open->token_count == 0)
        return;
    uint32_t *recent = dictionary_recent_slot(&builder->dictionary, open);
    bool hit = *recent && dictionary_matches(&builder->dictionary, *recent - 1, open);
    append_execution(builder, LIKELY(hit) ? *recent - 1 : look_up_block(builder, recent),
                     open->accesses, open->access_count);
    builder->is_unsettled = *recent != builder_last_block(builder) + 1;
    open->token_count = 0;
    open->access_count = 0;
}
