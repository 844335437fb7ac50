#include "record/event_reader.h"

/* Where code branches, longer blocks would multiply the distinct ones. */
enum { MOST_BLOCK_ACCESSES = 8 };

/* The byte before a hook's return address belongs to the source line of its access. */
static uint64_t label_of(uint64_t pc)
{
    return pc - 1;
}

/* Labels at ascending addresses share a block: the gap becomes the length of the one before. */
static inline void add_label(struct trace_builder *builder, uint64_t address,
                             enum branch_kind branch)
{
    struct block_execution *open = &builder->open;
    uint64_t gap = address - builder->last_address;
    if (open->token_count < builder->token_limit && gap <= MAX_INSTRUCTION_LENGTH &&
        open->access_count < MOST_BLOCK_ACCESSES) {
        uint32_t *last = &open->tokens[open->token_count - 1];
        last[*last & INSTRUCTION_TOKEN_BIT ? 0 : -1] |= (uint32_t)gap;
        builder->next_address = address;
    } else {
        builder_end_block(builder);
        open->address = builder->next_address = address;
    }
    builder_instruction(builder, address, 0, branch, FETCH_LABEL);
}

static void add_heap_event(struct trace_builder *builder, struct heap_row row)
{
    /* A segment without a block would be dropped, and its events with it. */
    if (builder->segment.blocks + builder->chunk.blocks + builder->open.token_count == 0)
        add_label(builder, label_of(row.caller), BRANCH_NONE);
    builder_heap_event(builder, row);
}

static bool read_rare(struct event_reader *reader, struct event event,
                      struct trace_builder *builder)
{
    uint64_t pc = event_pc(event);
    switch (event_kind_of(event)) {
    case EVENT_CALL:
        add_label(builder, label_of(pc), BRANCH_CALL);
        add_label(builder, label_of(event.value), BRANCH_NONE);
        return true;
    case EVENT_RETURN:
        add_label(builder, label_of(pc), BRANCH_RETURN);
        return true;
    case EVENT_TIME:
        builder_mark(builder, MARK_TIMESTAMP, event.value);
        return true;
    case EVENT_WINDOW:
        builder_mark(builder, MARK_WINDOW, reader->windows++);
        return true;
    case EVENT_STACK:
        builder_note_stack(builder, event.value);
        return true;
    case EVENT_RESIZE:
        reader->replaced = event.value;
        return true;
    case EVENT_REQUEST:
        add_heap_event(builder, (struct heap_row){.kind = HEAP_REQUEST,
                                                  .address = reader->replaced,
                                                  .size = event.value,
                                                  .caller = pc});
        return true;
    case EVENT_RESULT:
    case EVENT_FREE:
        add_heap_event(
            builder,
            (struct heap_row){.kind = event_kind_of(event) == EVENT_FREE ? HEAP_FREE : HEAP_RESULT,
                              .address = event.value,
                              .caller = pc});
        return true;
    default:
        return false;
    }
}

bool event_reader_read(struct event_reader *reader, const struct event *events, size_t count,
                       struct trace_builder *builder)
{
    for (size_t i = 0; i < count; i++) {
        struct event event = events[i];
        enum event_kind kind = event_kind_of(event);
        if (LIKELY(kind <= EVENT_MODIFY)) {
            add_label(builder, label_of(event_pc(event)), BRANCH_NONE);
            builder_access(builder, (enum access_kind)kind, event_size(event), event.value);
        } else if (!read_rare(reader, event, builder)) {
            return false;
        }
    }
    return true;
}
