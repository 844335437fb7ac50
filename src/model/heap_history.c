#include "model/heap_history.h"

/* Requests whose result never came, as when `new` throws, are forgotten beyond this many. */
enum { MOST_OPEN_REQUESTS = 16 };

void heap_history_add_thread(struct heap_history *history)
{
    ARRAY_PUSH(&history->clocks, (struct thread_clock){0});
    history->open_requests.count = 0;
}

void heap_history_add_marks(struct heap_history *history, const struct mark_row *marks,
                            size_t count, uint64_t segment_position)
{
    struct thread_clock *clock = ARRAY_LAST(&history->clocks);
    for (size_t i = 0; i < count; i++)
        if (marks[i].kind == MARK_TIMESTAMP &&
            (clock->count == 0 || marks[i].value > ARRAY_LAST(clock)->time))
            ARRAY_PUSH(clock, ((struct clock_reading){segment_position + marks[i].position,
                                                      marks[i].value}));
}

static void add_change(struct heap_history *history, uint64_t position, uint64_t address,
                       uint64_t size, uint64_t caller)
{
    struct heap_change change = {
        .time = thread_clock_time(ARRAY_LAST(&history->clocks), position),
        .thread = (uint32_t)(history->clocks.count - 1),
        .sequence = history->changes.count,
        .position = position,
        .address = address,
        .size = size,
        .caller = caller,
    };
    if (address != 0)
        ARRAY_PUSH(&history->changes, change);
}

/* Where `new` calls malloc, both give a result; the outer one comes later and takes the block. */
static void add_result(struct heap_history *history, const struct heap_row *result,
                       uint64_t position)
{
    size_t open = history->open_requests.count;
    while (open > 0 && history->open_requests.items[open - 1].function != result->function)
        open--;
    if (open == 0)
        return;
    struct heap_row request = history->open_requests.items[open - 1];
    history->open_requests.count = open - 1;
    bool has_failed = result->address == 0 && request.size > 0;
    if (has_failed)
        return;
    add_change(history, position, request.address, 0, 0);
    add_change(history, position, result->address, request.size, request.caller);
}

void heap_history_add_events(struct heap_history *history, const struct heap_row *events,
                             size_t count, uint64_t segment_position)
{
    for (size_t i = 0; i < count; i++) {
        uint64_t position = segment_position + events[i].position;
        if (events[i].kind == HEAP_REQUEST) {
            history->open_requests.count %= MOST_OPEN_REQUESTS;
            ARRAY_PUSH(&history->open_requests, events[i]);
        } else if (events[i].kind == HEAP_RESULT) {
            add_result(history, &events[i], position);
        } else if (events[i].kind == HEAP_FREE) {
            add_change(history, position, events[i].address, 0, 0);
        }
    }
}

static int compare_changes(const void *left, const void *right)
{
    const struct heap_change *a = left;
    const struct heap_change *b = right;
    int order = compare_u64(a->time, b->time);
    return order ? order : compare_u64(a->sequence, b->sequence);
}

void heap_history_finish(struct heap_history *history)
{
    if (history->clocks.count > 1)
        ARRAY_SORT(&history->changes, compare_changes);
}

void heap_history_free(struct heap_history *history)
{
    for (size_t i = 0; i < history->clocks.count; i++)
        free(history->clocks.items[i].items);
    free(history->clocks.items);
    free(history->changes.items);
    free(history->open_requests.items);
    *history = (struct heap_history){0};
}

uint64_t heap_change_position(const struct heap_history *history, const struct heap_change *change,
                              uint32_t thread)
{
    if (change->thread == thread)
        return change->position;
    /* The thread's first stretch that follows the change's; on equal times the lower thread leads.
     */
    const struct thread_clock *clock = &history->clocks.items[thread];
    size_t low;
    COUNT_LEADING(low, clock->count, i,
                  clock->items[i].time < change->time ||
                      (clock->items[i].time == change->time && thread < change->thread));
    if (low == 0)
        return 0;
    return low < clock->count ? clock->items[low].position : NO_VALUE;
}
