#include "record/own/heap_events.h"

bool heap_event_describe(struct heap_event *event, struct allocation allocation,
                         const struct call_chain *chain, struct trace_builder *builder)
{
    size_t first = 0;
    while (first < chain->count &&
           module_category(chain->links[first].module) != CATEGORY_APPLICATION)
        first++;
    /* An allocator maps its arenas, and hands out their parts through malloc. */
    if (chain->count == 0 || (allocation.is_anonymous_mapping && first > 0))
        return false;
    first = first < chain->count ? first : 0;
    event->address = allocation.address;
    event->size = allocation.size;
    event->caller = chain->links[first].address + 1;
    event->frame = call_chain_store(chain, first, builder);
    return true;
}

void heap_event_write(struct heap_event event, struct trace_builder *builder)
{
    if (event.time != builder->timestamp)
        builder_mark(builder, MARK_TIMESTAMP, event.time);
    if (event.caller == 0) {
        builder_heap_event(builder, (struct heap_row){.kind = HEAP_FREE, .address = event.address});
        return;
    }
    struct heap_row request = {
        .kind = HEAP_REQUEST, .function = event.frame, .size = event.size, .caller = event.caller};
    builder_heap_event(builder, request);
    builder_heap_event(
        builder,
        (struct heap_row){.kind = HEAP_RESULT, .function = event.frame, .address = event.address});
}

static int compare_by_block(const void *left, const void *right)
{
    const struct heap_event *a = left;
    const struct heap_event *b = right;
    int order = compare_u64(a->address, b->address);
    order = order ? order : compare_u64(a->time, b->time);
    return order ? order : compare_u64(a->number, b->number);
}

static int compare_by_number(const void *left, const void *right)
{
    return compare_u64(((const struct heap_event *)left)->number,
                       ((const struct heap_event *)right)->number);
}

static bool was_never_seen(const struct heap_event *first, const struct heap_event *second)
{
    return first->address == second->address && first->caller != 0 && second->caller == 0 &&
           first->time > max_u64(first->quiet_since, second->quiet_since);
}

void heap_events_thin_out(struct heap_events *events)
{
    ARRAY_SORT(events, compare_by_block);
    size_t kept = 0;
    for (size_t i = 0; i < events->count; i++) {
        if (i + 1 < events->count && was_never_seen(&events->items[i], &events->items[i + 1]))
            i++;
        else
            events->items[kept++] = events->items[i];
    }
    events->count = kept;
    ARRAY_SORT(events, compare_by_number);
}
