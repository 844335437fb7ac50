/* Turns a track of references into blocks and chunks, for one store part.
 *
 * An importer calls, nested in this order: begin_source (a traced program and its load map),
 * begin_segment (a stretch of one thread), then instruction, access, mark and heap_event. */
#pragma once

#include "base/string_pool.h"
#include "chunk/encoder.h"
#include "import/block_dictionary.h"

struct trace_source {
    const char *path;
    const char *tracer;
    const char *host;
    uint64_t rank; /* NO_VALUE if unknown */
};

struct loaded_module {
    uint64_t start;
    uint64_t end;
    uint64_t bias;
    const char *path;
    const char *build_id;
    uint64_t flags;
};

/* Segments of one thread run in the order of (order_time, order_file, order_piece). */
struct segment_start {
    uint64_t pid;
    uint64_t tid;
    uint64_t order_file;
    uint64_t order_piece;
    bool ordered_by_time; /* by its first timestamp, or else by the one before it */
    uint64_t own_process; /* 0, or else a row of the processes plus 1, which needs no source */
};

/* Chooses among overlapping modules for the code from `address` to `end`. Returns an index into
 * the source's modules, in the order they were added, or MAPPING_AMBIGUOUS. */
typedef uint64_t overlap_resolver(void *context, uint64_t address, uint64_t end);

/* A table of strings, each stored once. */
struct text_table {
    enum trace_table table;
    struct string_pool texts;
    struct u64_array offsets;
};

/* All that another execution of a block needs, so that it can be kept in one place. */
struct settled_block {
    uint64_t last_address;
    uint64_t next_address;
    uint32_t number;
    uint16_t sites;
    uint16_t fetches;
    bool pushes_return_address;
};

struct trace_builder {
    struct block_execution open; /* the block being collected */
    uint64_t next_address;
    uint32_t token_limit;  /* 0 once the open block can take no more instructions */
    uint64_t last_address; /* of the latest instruction */
    bool is_unsettled;     /* the block that ended last may be of another module next time */

    struct chunk_row chunk;
    size_t chunk_room; /* in accesses, and half as many executions */
    struct chunk_draft *draft;
    struct chunk_encoder encoder;
    struct chunk_tracks tracks;
    struct block_dictionary dictionary;

    bool in_segment;
    struct segment_start start;
    struct segment_row segment;
    uint64_t timestamp;
    uint64_t references; /* in all finished chunks, for progress */

    struct process_row source;        /* what all processes of the source share */
    ARRAY(struct mapping_row) loaded; /* by module; empty once unloaded */
    ARRAY(struct process_row) processes;
    struct pair_map process_numbers;
    overlap_resolver *resolve_overlap;
    void *resolver_context;

    struct trace_sink sink;
    uint64_t rows[TRACE_TABLE_COUNT];
    struct text_table text;

    /* See unit_builder.h. */
    struct unit_row unit;
    bool segment_has_units;
    struct text_table names;
    struct pair_map place_parts;
    struct pair_map place_numbers;
    struct pair_map frame_numbers;
    struct pair_map module_rows; /* plus 1 */
};

struct trace_builder *builder_create(struct trace_sink sink);

/* Writes what is pending, and frees the builder. */
void builder_finish(struct trace_builder *builder);

void builder_append(struct trace_builder *builder, enum trace_table table, const void *rows,
                    size_t count);
/* Returns the text's offset. */
uint64_t builder_store_text(struct trace_builder *builder, struct text_table *table,
                            const char *text);

/* Returns false if that source is the current one, whose load map then stays. */
bool builder_begin_source(struct trace_builder *builder, const struct trace_source *source);
/* After this, even the same source starts with an empty load map. */
void builder_end_source(struct trace_builder *builder);
/* Ends the open segment. Later blocks get new numbers, and the tables so far stand on their own. */
void builder_end_dictionary(struct trace_builder *builder);
void builder_flag_source(struct trace_builder *builder, uint64_t process_flags);

/* The text at an offset that one of the builder's rows holds. */
const char *builder_text(const struct trace_builder *builder, uint64_t offset);

/* Inside a segment, both also leave a mark. Unloading concerns the module that holds `address`. */
void builder_load_module(struct trace_builder *builder, const struct loaded_module *module);
void builder_unload_module(struct trace_builder *builder, uint64_t address);

/* Ends the current segment first. A segment with no reference, heap event or unit is dropped. */
void builder_begin_segment(struct trace_builder *builder, struct segment_start start);
void builder_end_segment(struct trace_builder *builder);

void builder_mark(struct trace_builder *builder, enum mark_kind kind, uint64_t value);
void builder_heap_event(struct trace_builder *builder, struct heap_row event);

/* Says that the thread's stack holds this address. Calls that push need not be reported. */
static inline void builder_note_stack(struct trace_builder *builder, uint64_t address)
{
    builder->segment.stack_low = min_u64(builder->segment.stack_low, address);
    builder->segment.stack_high = max_u64(builder->segment.stack_high, address);
}

void builder_end_block(struct trace_builder *builder);

/* All so far. Ends the open block. */
static inline uint64_t builder_count_references(struct trace_builder *builder)
{
    builder_end_block(builder);
    return builder->references + builder->chunk.instructions + builder->draft->accesses;
}

/* The number of the block that has just ended. */
static inline uint32_t builder_last_block(const struct trace_builder *builder)
{
    return builder->draft->last_block;
}

/* Another execution of a block of this source, with an address for each site. None may be open. */
void builder_repeat_block(struct trace_builder *builder, uint32_t block, const uint64_t *addresses,
                          size_t count);

/* For a tracer that knows its blocks and their mappings itself. No block may be open. */
void builder_add_block(struct trace_builder *builder, const struct block_execution *execution,
                       uint64_t mapping);

/* Describes the block that has just ended, with its sites' bases. False unless the same references
 * make the same block for as long as the load map stays. */
bool builder_settled_block(const struct trace_builder *builder, struct settled_block *block,
                           const uint64_t **bases);

/* Whether the chunk takes another execution as it is. */
static inline bool builder_has_room(const struct trace_builder *builder, size_t accesses)
{
    const struct chunk_draft *draft = builder->draft;
    return 2 * draft->executions != builder->chunk_room &&
           draft->accesses + accesses <= builder->chunk_room && draft->block_count != MOST_ENTRIES;
}

/* Adds an execution, for which there must be room. No block may be open. The caller writes the
 * accesses' offsets from their bases to the result, and notes a pushed return address. */
static inline uint64_t *builder_add_settled(struct trace_builder *builder,
                                            const struct settled_block *block)
{
    builder->chunk.instructions += block->fetches;
    builder->last_address = block->last_address;
    builder->next_address = block->next_address;
    return draft_add(builder->draft, block->number, block->sites);
}

/* How many executions with so many accesses surely fit into the chunk. */
static inline size_t builder_room(const struct trace_builder *builder, size_t accesses)
{
    const struct chunk_draft *draft = builder->draft;
    return min_u64((builder->chunk_room - draft->accesses) >> bit_width(accesses),
                   builder->chunk_room / 2 - draft->executions);
}

/* Right after builder_add_settled: how many further executions its lap can take. Their offsets
 * follow those of the first. */
static inline size_t builder_lap_room(const struct trace_builder *builder,
                                      const struct settled_block *block)
{
    const struct chunk_draft *draft = builder->draft;
    return min_u64((size_t)LONGEST_LAP - draft->laps[draft->lap_count - 1].count,
                   builder_room(builder, block->sites));
}

static inline void builder_extend_lap(struct trace_builder *builder,
                                      const struct settled_block *block, size_t count)
{
    draft_extend_lap(builder->draft, block->sites, count);
    builder->chunk.instructions += count * block->fetches;
}

static inline bool builder_starts_block(const struct trace_builder *builder, uint64_t address)
{
    return address != builder->next_address || builder->open.token_count >= builder->token_limit;
}

static inline void builder_instruction(struct trace_builder *builder, uint64_t address,
                                       uint32_t length, enum branch_kind branch,
                                       enum fetch_kind fetch)
{
    struct block_execution *open = &builder->open;
    if (builder_starts_block(builder, address)) {
        builder_end_block(builder);
        open->address = address;
    }
    open->tokens[open->token_count++] = instruction_token(length, branch, fetch);
    builder->last_address = address;
    builder->next_address = address + length;
    builder->token_limit = branch > BRANCH_UNKNOWN ? 0 : MAX_BLOCK_REFERENCES;
}

static inline void builder_access(struct trace_builder *builder, enum access_kind kind,
                                  uint32_t size, uint64_t address)
{
    struct block_execution *open = &builder->open;
    if (UNLIKELY(open->token_count == 0 || open->token_count == MAX_BLOCK_REFERENCES))
        builder_instruction(builder, builder->last_address, 0, BRANCH_NONE, FETCH_LABEL);
    open->tokens[open->token_count++] = access_token(kind, size);
    open->accesses[open->access_count++] = address;
}
