#include "decode/heap_history.h"

/* A window is one of the store's chunks. The first is short, since threads wait with it for their
 * turn. */
enum { WINDOW_ROWS = 2048, FIRST_WINDOW_ROWS = 64 };

static struct event_window open_window(const struct event_source *source, uint32_t thread,
                                       enum trace_table table)
{
    const struct amounts *amounts = &source->rows.catalog->threads.items[thread].amounts;
    struct event_window window = {.source = &source->rows, .table = table};
    if ((table == TRACE_MARKS ? amounts->marks : amounts->heap_events) > 0)
        window.cursor = event_cursor_open(source, thread);
    return window;
}

static void close_window(struct event_window *window)
{
    free(window->rows);
    window->rows = NULL;
    window->count = window->next = 0;
}

/* Returns whether there is a next row. */
static bool fill_window(struct event_window *window)
{
    if (window->next < window->count)
        return true;
    close_window(window);
    const struct row_source *source = window->source;
    const struct event_segment *segment = &window->cursor.segment;
    bool of_marks = window->table == TRACE_MARKS;
    while (window->rows_read == (of_marks ? segment->marks : segment->heap_events)) {
        if (!event_cursor_advance(&window->cursor))
            return false;
        window->rows_read = 0;
    }
    if (error_is_set(source->error))
        return false;

    uint64_t first =
        (of_marks ? segment->first_mark : segment->first_heap_event) + window->rows_read;
    uint64_t left = (of_marks ? segment->marks : segment->heap_events) - window->rows_read;
    window->count = min_u64(left, WINDOW_ROWS - first % WINDOW_ROWS);
    if (window->rows_read == 0)
        window->count = min_u64(window->count, FIRST_WINDOW_ROWS);
    window->rows_read += window->count;
    window->rows = source->read(source->reader, (uint32_t)segment->part, window->table, first,
                                window->count, source->error);
    if (error_is_set(source->error))
        close_window(window);
    return window->count > 0;
}

static void find_next_reading(struct thread_clock *clock)
{
    struct event_window *marks = &clock->marks;
    while (fill_window(marks)) {
        const struct mark_row *mark = (const struct mark_row *)marks->rows + marks->next++;
        if (mark->kind == MARK_TIMESTAMP && (!clock->has_started || mark->value > clock->time)) {
            clock->next_time = mark->value;
            clock->next_position = marks->cursor.segment.position + mark->position;
            return;
        }
    }
    clock->next_time = clock->next_position = NO_VALUE;
}

static void pass_reading(struct thread_clock *clock)
{
    clock->time = clock->next_time;
    clock->has_started = true;
    find_next_reading(clock);
}

struct thread_clock thread_clock_open(const struct event_source *source, uint32_t thread)
{
    const struct catalog *catalog = source->rows.catalog;
    struct thread_clock clock = {0};
    if (catalog->processes.items[catalog->threads.items[thread].process].threads > 1)
        clock.marks = open_window(source, thread, TRACE_MARKS);
    find_next_reading(&clock);
    return clock;
}

void thread_clock_pass(struct thread_clock *clock, uint64_t position)
{
    while (clock->next_position != NO_VALUE && clock->next_position <= position)
        pass_reading(clock);
}

void thread_clock_close(struct thread_clock *clock)
{
    close_window(&clock->marks);
}

uint64_t thread_time_at(const struct event_source *source, uint32_t thread, uint64_t position)
{
    struct thread_clock clock = thread_clock_open(source, thread);
    thread_clock_pass(&clock, position);
    thread_clock_close(&clock);
    return clock.time;
}

uint64_t thread_position_after(const struct event_source *source, uint32_t thread, uint32_t other,
                               uint64_t time)
{
    struct thread_clock clock = thread_clock_open(source, thread);
    while (clock.next_position != NO_VALUE &&
           moment_precedes((struct moment){clock.next_time, thread}, (struct moment){time, other}))
        pass_reading(&clock);
    thread_clock_close(&clock);
    return clock.has_started ? clock.next_position : 0;
}

uint64_t *heap_first_sequences(const struct catalog *catalog, uint32_t process)
{
    const struct catalog_process *owner = &catalog->processes.items[process];
    uint64_t *firsts = allocate(owner->threads + 1, sizeof *firsts);
    for (uint32_t i = 0; i < owner->threads; i++) {
        const struct catalog_thread *thread = &catalog->threads.items[owner->first_thread + i];
        /* No thread has more changes than events, since a reallocation takes two of each. */
        firsts[i + 1] = firsts[i] + thread->amounts.heap_events;
    }
    return firsts;
}

/* Where `new` calls malloc, both give a result; the outer one comes later and takes the block. */
static void take_result(struct thread_changes *changes, const struct heap_row *result)
{
    size_t open = changes->open_count;
    while (open > 0 && changes->open_requests[open - 1].function != result->function)
        open--;
    if (open == 0)
        return;
    const struct heap_row *request = &changes->open_requests[open - 1];
    changes->open_count = open - 1;
    bool has_failed = result->address == 0 && request->size > 0;
    if (has_failed)
        return;
    changes->next.address = request->address;
    changes->held = (struct heap_change){.address = result->address,
                                         .size = request->size,
                                         .caller = request->caller,
                                         .frame = request->function};
}

static void take_event(struct thread_changes *changes)
{
    struct event_window *events = &changes->events;
    const struct heap_row *event = (const struct heap_row *)events->rows + events->next++;
    changes->next.position = events->cursor.segment.position + event->position;
    if (event->kind == HEAP_REQUEST) {
        changes->open_count %= MOST_OPEN_REQUESTS;
        changes->open_requests[changes->open_count++] = *event;
    } else if (event->kind == HEAP_RESULT) {
        take_result(changes, event);
    } else if (event->kind == HEAP_FREE) {
        changes->next.address = event->address;
    }
}

static void find_next_change(struct thread_changes *changes)
{
    struct heap_change *next = &changes->next;
    next->address = next->size = next->caller = 0;
    while (next->address == 0) {
        if (changes->held.address != 0) {
            changes->held.moment = next->moment;
            changes->held.position = next->position;
            *next = changes->held;
            changes->held.address = 0;
        } else if (fill_window(&changes->events)) {
            take_event(changes);
        } else {
            next->position = NO_VALUE;
            return;
        }
    }
    /* An event that ends a segment comes before a reading that begins the next. */
    struct thread_clock *clock = &changes->clock;
    while (clock->next_position != NO_VALUE && clock->next_position <= next->position &&
           clock->marks.cursor.next <= changes->events.cursor.next)
        pass_reading(clock);
    next->moment.time = clock->time;
}

void thread_changes_open(struct thread_changes *changes, const struct event_source *source,
                         uint32_t thread, uint64_t first_sequence)
{
    *changes = (struct thread_changes){
        .next.moment.sequence = first_sequence,
        .events = open_window(source, thread, TRACE_HEAP),
    };
    if (fill_window(&changes->events))
        changes->clock = thread_clock_open(source, thread);
    find_next_change(changes);
}

void thread_changes_advance(struct thread_changes *changes)
{
    changes->next.moment.sequence++;
    find_next_change(changes);
}

void thread_changes_close(struct thread_changes *changes)
{
    close_window(&changes->events);
    thread_clock_close(&changes->clock);
}

static void release(struct thread_changes *changes)
{
    thread_changes_close(changes);
    free(changes);
}

static void sift_down(struct heap_history *history, size_t at)
{
    struct thread_changes **threads = history->threads.items;
    for (size_t child; (child = 2 * at + 1) < history->threads.count; at = child) {
        if (child + 1 < history->threads.count &&
            moment_precedes(threads[child + 1]->next.moment, threads[child]->next.moment))
            child++;
        if (!moment_precedes(threads[child]->next.moment, threads[at]->next.moment))
            return;
        struct thread_changes *moved = threads[at];
        threads[at] = threads[child];
        threads[child] = moved;
    }
}

struct heap_history heap_history_open(const struct event_source *source, uint32_t process)
{
    const struct catalog_process *owner = &source->rows.catalog->processes.items[process];
    uint64_t *firsts = heap_first_sequences(source->rows.catalog, process);
    struct heap_history history = {0};
    for (uint32_t i = 0; i < owner->threads; i++) {
        struct thread_changes *changes = allocate(1, sizeof *changes);
        thread_changes_open(changes, source, owner->first_thread + i, firsts[i]);
        if (changes->next.position == NO_VALUE)
            release(changes);
        else
            ARRAY_PUSH(&history.threads, changes);
    }
    free(firsts);
    for (size_t at = history.threads.count / 2; at-- > 0;)
        sift_down(&history, at);
    return history;
}

void heap_history_advance(struct heap_history *history)
{
    struct thread_changes **first = history->threads.items;
    thread_changes_advance(*first);
    if ((*first)->next.position == NO_VALUE) {
        release(*first);
        *first = history->threads.items[--history->threads.count];
    }
    sift_down(history, 0);
}

void heap_history_close(struct heap_history *history)
{
    for (size_t i = 0; i < history->threads.count; i++)
        release(history->threads.items[i]);
    free(history->threads.items);
    *history = (struct heap_history){0};
}
