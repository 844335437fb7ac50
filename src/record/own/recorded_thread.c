#include "record/own/recorded_thread.h"

#include <string.h>

struct recorded_thread *thread_create(struct trace_writer *writer, struct recorded_process *process,
                                      uint32_t tid, struct recording_window window)
{
    struct recorded_thread *thread = allocate(1, sizeof *thread);
    thread->writer = writer;
    thread->process = process;
    thread->tid = tid;
    thread->latest_fate = RUN_OUTSIDE_WINDOW;
    thread->window = writer->windows;
    thread->filter.window = window;
    thread->sampled_frame = NO_VALUE;
    process->thread_count++;
    return thread;
}

/* Makes the open segment one of this thread's current window. */
static struct trace_builder *take_builder(struct recorded_thread *thread)
{
    struct trace_writer *writer = thread->writer;
    struct trace_builder *builder = writer->builder;
    if (builder->in_segment && writer->owner == thread &&
        builder->start.order_file == thread->window)
        return builder;
    if (!thread->process->first_row)
        process_store(thread->process, builder);
    builder_begin_segment(builder,
                          (struct segment_start){.tid = thread->tid,
                                                 .order_file = thread->window,
                                                 .order_piece = writer->segments++,
                                                 .own_process = thread->process->first_row});
    writer->owner = thread;
    return builder;
}

void thread_store_heap(struct recorded_thread *thread)
{
    struct heap_events *events = &thread->process->held_events;
    if (events->count == 0)
        return;
    heap_events_thin_out(events);
    FOR_EACH (const struct heap_event, event, events)
        heap_event_write(*event, take_builder(event->thread));
    events->count = 0;
}

void thread_store_samples(struct recorded_thread *thread)
{
    if (time_samples_exist(&thread->samples)) {
        thread->process->row.flags |= PROCESS_HAS_PATHS;
        time_samples_write(&thread->samples, take_builder(thread));
    }
    time_samples_clear(&thread->samples);
}

/* Whether what happens now belongs in the trace. */
static bool is_keeping(const struct recorded_thread *thread)
{
    return thread->is_traced && thread->latest_fate == RUN_KEPT;
}

static void add_mark(struct recorded_thread *thread, enum mark_kind kind, uint64_t value)
{
    if (is_keeping(thread))
        builder_mark(take_builder(thread), kind, value);
}

static void prepare_for_runs(struct recorded_thread *thread)
{
    thread_store_heap(thread);
    if (thread->latest_fate == RUN_OUTSIDE_WINDOW)
        thread->window = ++thread->writer->windows;
    struct trace_builder *builder = take_builder(thread);
    if (thread->time != builder->timestamp)
        builder_mark(builder, MARK_TIMESTAMP, thread->time);
    if (thread->latest_fate != RUN_KEPT)
        open_calls_write(&thread->calls, builder);
    thread->latest_fate = RUN_KEPT;
    thread->is_up_to_date = true;
}

static void drop_runs(struct recorded_thread *thread, enum run_fate fate)
{
    if (fate == RUN_WAITING)
        thread->process->row.flags |= PROCESS_NO_WAITING;
    if (thread->latest_fate != RUN_OUTSIDE_WINDOW)
        thread->latest_fate = fate;
    thread->is_up_to_date = false;
}

/* Returns how many it has kept. */
__attribute__((always_inline)) static inline size_t keep_runs(struct recorded_thread *thread,
                                                              struct recipe *block,
                                                              const uint64_t *runs,
                                                              const uint64_t *end)
{
    struct trace_writer *writer = thread->writer;
    if (UNLIKELY(!thread->is_up_to_date))
        prepare_for_runs(thread);
    size_t count = recipe_write(block, runs, end, writer->builder);
    writer->kept_words += count * block->shape.slots;
    if (block->category == CATEGORY_APPLICATION)
        writer->application_accesses += count * block->shape.site_count;
    if (UNLIKELY(block->executions < ENOUGH_EXECUTIONS)) {
        block->executions += count;
        if (block->executions >= ENOUGH_EXECUTIONS)
            coverage_note_covered(&thread->process->coverage,
                                  (struct address_range){block->shape.address, block->end});
    }
    return count;
}

/* Returns how many runs it has kept or dropped. */
static size_t filter_runs(struct recorded_thread *thread, struct recipe *block,
                          const uint64_t *runs, const uint64_t *end)
{
    const size_t slots = block->shape.slots;
    size_t count = 1;
    while (runs + (count + 1) * slots <= end && runs[count * slots] == *runs)
        count++;
    enum run_fate fate = run_filter_pass(&thread->filter, block, &count);
    if (fate != RUN_KEPT)
        drop_runs(thread, fate);
    for (size_t kept = 0; fate == RUN_KEPT && kept < count;)
        kept += keep_runs(thread, block, runs + kept * slots, runs + count * slots);
    return count;
}

/* The loader jumps to the program, so later samples and bursts find none of its frames. */
static void forget_loader(struct recorded_thread *thread)
{
    thread->calls.count = 0;
    add_mark(thread, MARK_NEW_STACK, 0);
}

/* Returns the end of the runs that it has read: the first, and perhaps more of the same block. */
__attribute__((always_inline)) static inline const uint64_t *
read_runs(struct recorded_thread *thread, struct recipe *block, const uint64_t *runs,
          const uint64_t *end)
{
    bool moves_stack = recipe_calls_or_returns(block);
    end = moves_stack ? runs + block->shape.slots : end;
    open_calls_enter(&thread->calls, block);
    if (UNLIKELY(block->starts_program))
        forget_loader(thread);
    size_t count = LIKELY(run_filter_keeps_all(&thread->filter, block))
                       ? keep_runs(thread, block, runs, end)
                       : filter_runs(thread, block, runs, end);
    if (moves_stack) {
        uint64_t place = open_calls_follow(&thread->calls, block, runs);
        if (thread->latest_fate == RUN_KEPT)
            builder_note_stack(thread->writer->builder, place);
    }
    return runs + count * block->shape.slots;
}

static void add_heap_event(struct recorded_thread *thread, struct heap_event event)
{
    enum { MOST_HELD = 1 << 16 };
    if (is_keeping(thread)) {
        heap_event_write(event, take_builder(thread));
        return;
    }
    struct heap_events *held = &thread->process->held_events;
    event.thread = thread;
    event.number = held->count;
    event.quiet_since = thread->writer->channel->burst.deadline;
    ARRAY_PUSH(held, event);
    if (held->count == MOST_HELD)
        thread_store_heap(thread);
}

/* For a record that has `head_size` bytes before its snapshot. Leaves the chain in the writer. */
static bool unwind(struct recorded_thread *thread, void *head, size_t head_size,
                   const uint64_t *content, size_t words)
{
    struct snapshot snapshot;
    size_t head_words = words_for(head_size);
    if (words < head_words || !snapshot_read(&snapshot, content + head_words, words - head_words))
        return false;
    if (head)
        memcpy(head, content, head_size);
    call_chain_unwind(&thread->writer->chain, &snapshot, &thread->process->space);
    return true;
}

static bool read_window(struct recorded_thread *thread, const uint64_t *content, size_t words)
{
    const struct call_chain *chain = &thread->writer->chain;
    if (!unwind(thread, NULL, 0, content, words))
        return false;
    open_calls_set(&thread->calls, chain);
    if (chain->count > 0)
        coverage_note_window(&thread->process->coverage, chain->links->address);
    thread->is_traced = true;
    drop_runs(thread, RUN_OUTSIDE_WINDOW);
    return true;
}

/* In a whole trace, a sample means that something kept the thread from being translated. */
static void add_gap(struct recorded_thread *thread, struct sample sample)
{
    struct trace_writer *writer = thread->writer;
    if (!writer->channel->obstacles || thread->filter.window.length)
        return;
    time_samples_keep_only_gaps(&thread->samples);
    time_samples_add(&thread->samples, sample,
                     call_chain_store(&writer->chain, 0, writer->builder));
}

static bool read_sample(struct recorded_thread *thread, const uint64_t *content, size_t words)
{
    struct trace_writer *writer = thread->writer;
    const struct call_chain *chain = &writer->chain;
    struct sample sample;
    if (!unwind(thread, &sample, sizeof sample, content, words))
        return false;
    if (writer->channel->wants_whole) {
        add_gap(thread, sample);
        return true;
    }
    if (chain->begins_in_tracer) {
        writer->tracer_ns += sample.running_ns;
        time_samples_add(&thread->samples, sample, NO_VALUE);
        return true;
    }
    if (!sample.is_last || thread->sampled_frame == NO_VALUE)
        thread->sampled_frame = call_chain_store(chain, 0, writer->builder);
    time_samples_add(&thread->samples, sample, thread->sampled_frame);
    writer->sampled_ns += sample.running_ns;
    if (sample.is_last || chain->count == 0)
        return true;
    const struct module_file *file = chain->links->module.file;
    if (file && (file->category == CATEGORY_APPLICATION || file->category == CATEGORY_SYSTEM))
        coverage_note_sample(&thread->process->coverage, chain->links->address);
    return true;
}

static bool read_allocation(struct recorded_thread *thread, const uint64_t *content, size_t words)
{
    struct allocation allocation;
    if (!unwind(thread, &allocation, sizeof allocation, content, words))
        return false;
    struct heap_event event = {.time = thread->time};
    if (heap_event_describe(&event, allocation, &thread->writer->chain, thread->writer->builder))
        add_heap_event(thread, event);
    return true;
}

static bool read_word(struct recorded_thread *thread, enum record_kind kind, uint64_t word)
{
    switch (kind) {
    case RECORD_TIME:
        thread->time = word;
        thread->is_up_to_date = false;
        return true;
    case RECORD_STACK:
        if (is_keeping(thread))
            builder_note_stack(take_builder(thread), word);
        return true;
    case RECORD_SIGNAL:
        add_mark(thread, MARK_INTERRUPT, word);
        return true;
    case RECORD_RELEASE:
        add_heap_event(thread, (struct heap_event){.time = thread->time, .address = word});
        return true;
    default:
        return false;
    }
}

static bool read_record(struct recorded_thread *thread, struct record_head head,
                        const uint64_t *content)
{
    thread->process->tries_exec =
        head.kind == RECORD_EXEC || (thread->process->tries_exec && head.kind != RECORD_PAUSE);
    switch (head.kind) {
    case RECORD_WINDOW:
        return read_window(thread, content, head.number);
    case RECORD_PAUSE:
        thread->is_traced = false;
        return true;
    case RECORD_SIGNAL_END:
        add_mark(thread, MARK_RESUME, 0);
        return true;
    case RECORD_SAMPLE:
        return read_sample(thread, content, head.number);
    case RECORD_ALLOCATION:
        return read_allocation(thread, content, head.number);
    case RECORD_EXEC:
    case RECORD_WRAP:
        return true;
    default:
        return head.number == 1 && read_word(thread, head.kind, *content);
    }
}

/* NULL unless the block is known, and its run ends in time. */
static struct recipe *find_recipe(const struct recorded_process *process, uint64_t block,
                                  size_t words_left)
{
    struct recipe *recipe = block < process->recipes.count ? process->recipes.items[block] : NULL;
    return recipe && recipe->shape.slots <= words_left ? recipe : NULL;
}

/* Anything but a whole run. Returns the record's end, or NULL. */
static const uint64_t *read_other(struct recorded_thread *thread, const uint64_t *at, size_t left)
{
    struct record_head head;
    memcpy(&head, at, sizeof head);
    if (head.kind != RECORD_CUT_RUN)
        return head.number < left && read_record(thread, head, at + 1) ? at + 1 + head.number
                                                                       : NULL;
    const struct recipe *block = find_recipe(thread->process, head.number, left);
    if (!block || head.done == 0 || head.done > block->shape.instruction_count)
        return NULL;
    if (is_keeping(thread)) {
        prepare_for_runs(thread);
        recipe_write_part(block, at, head.done, thread->writer->builder);
    }
    return at + block->shape.slots;
}

size_t thread_read(struct recorded_thread *thread, const uint64_t *words, size_t count)
{
    const uint64_t *at = words;
    const uint64_t *end = words + count;
    const uint64_t *enough = words + min_u64(count, TURN_WORDS);
    thread->is_up_to_date = false;
    thread->filter.drops_waiting = !thread->writer->channel->wants_whole;
    while (at && at < enough) {
        size_t left = (size_t)(end - at);
        struct recipe *block = find_recipe(thread->process, *at, left);
        at = LIKELY(block) ? read_runs(thread, block, at, end) : read_other(thread, at, left);
    }
    return at ? (size_t)(at - words) : 0;
}

void thread_destroy(struct recorded_thread *thread)
{
    if (thread->writer->owner == thread)
        builder_end_segment(thread->writer->builder);
    thread->process->thread_count--;
    free(thread->calls.items);
    time_samples_clear(&thread->samples);
    free(thread);
}
