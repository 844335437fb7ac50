#include "record/event_reader.h"

#include <string.h>

void event_reader_forget(struct event_reader *reader)
{
    memset(reader->runs, 0, sizeof reader->runs);
}

/* The byte before a hook's return address belongs to the source line of its access. */
static void add_label(struct trace_builder *builder, uint64_t pc, uint64_t length,
                      enum branch_kind branch)
{
    builder_instruction(builder, pc - 1, (uint32_t)length, branch, FETCH_LABEL);
}

/* The gap to the next label becomes a label's length. */
static void learn_run(struct known_run *run, const struct event *events, uint32_t count,
                      struct trace_builder *builder)
{
    for (uint32_t i = 0; i < count; i++) {
        uint64_t pc = event_pc(events[i]);
        add_label(builder, pc, i + 1 < count ? event_pc(events[i + 1]) - pc : 0, BRANCH_NONE);
        builder_access(builder, (enum access_kind)event_kind_of(events[i]), event_size(events[i]),
                       events[i].value);
        run->heads[i] = events[i].head;
    }
    builder_end_block(builder);
    run->count = count;
    run->block = builder_last_block(builder);
}

/* Adds the block that starts with the first event, and returns how many it takes. */
static inline uint32_t read_run(struct event_reader *reader, const struct event *events,
                                size_t available, struct trace_builder *builder)
{
    uint64_t addresses[MOST_BLOCK_ACCESSES];
    uint64_t hash = events[0].head;
    uint32_t count = 1;
    addresses[0] = events[0].value;
    for (uint64_t limit = min_u64(available, MOST_BLOCK_ACCESSES);
         count < limit && event_kind_of(events[count]) <= EVENT_MODIFY &&
         event_pc(events[count]) - event_pc(events[count - 1]) <= MAX_INSTRUCTION_LENGTH;
         count++) {
        hash = 3 * hash + events[count].head;
        addresses[count] = events[count].value;
    }
    struct known_run *run = &reader->runs[hash * 0x9e3779b97f4a7c15U >> (64 - KNOWN_RUN_BITS)];
    uint64_t differences = run->count ^ count;
    for (uint32_t i = 0; i < count; i++)
        differences |= run->heads[i] ^ events[i].head;
    if (LIKELY(differences == 0))
        builder_repeat_block(builder, run->block, addresses, count);
    else
        learn_run(run, events, count, builder);
    return count;
}

static void add_heap_event(struct trace_builder *builder, struct heap_row row)
{
    /* A segment without a block would be dropped, and its events with it. */
    if (builder->segment.blocks + builder->draft->executions == 0)
        add_label(builder, row.caller, 0, BRANCH_NONE);
    builder_heap_event(builder, row);
}

static bool read_other(struct event_reader *reader, uint32_t lane, struct event event,
                       struct trace_builder *builder)
{
    uint64_t pc = event_pc(event);
    switch (event_kind_of(event)) {
    case EVENT_CALL:
        add_label(builder, pc, 0, BRANCH_CALL);
        add_label(builder, event.value, 0, BRANCH_NONE);
        return true;
    case EVENT_RETURN:
        add_label(builder, pc, 0, BRANCH_RETURN);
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
        reader->replaced[lane] = event.value;
        return true;
    case EVENT_REQUEST:
        add_heap_event(builder, (struct heap_row){.kind = HEAP_REQUEST,
                                                  .address = reader->replaced[lane],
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

bool event_reader_read(struct event_reader *reader, uint32_t lane, const struct event *events,
                       size_t count, struct trace_builder *builder)
{
    for (size_t i = 0; i < count;) {
        if (LIKELY(event_kind_of(events[i]) <= EVENT_MODIFY)) {
            i += read_run(reader, events + i, count - i, builder);
            continue;
        }
        if (!read_other(reader, lane, events[i++], builder))
            return false;
        builder_end_block(builder);
    }
    return true;
}
