#include "calls/call_follower.h"

#include "calls/call_log.h"
#include "decode/thread_events.h"

enum { MARK_THREAD, MARK_POSITION, MARK_NUMBER, MARK_ACTION };

/* Past the first, a rank waits for the real stack instead. The second keeps indexes in 32 bits. */
enum { LONGEST_LOG = 1 << 22, MOST_COPIED_REFERENCES = 1 << 28 };

struct call_follower call_follower_create(struct chunk_reader *reader,
                                          const struct function_ranges *functions,
                                          const struct category_rules *rules)
{
    const struct catalog *catalog = reader->catalog;
    bool *is_library = allocate(catalog->modules.count, sizeof *is_library);
    struct classifier classifier = classifier_create(rules);
    for (size_t i = 0; i < catalog->modules.count; i++)
        is_library[i] =
            classify_module(&classifier, catalog->modules.items[i].path) != CATEGORY_APPLICATION;
    classifier_free(&classifier);
    return (struct call_follower){
        .reader = reader,
        .functions = functions,
        .is_library = is_library,
        .stack = {.tree = &reader->ledger->contexts, .is_library = is_library},
    };
}

/* `window` is the number of the thread's latest. */
static bool read_marks(struct call_follower *follower, uint32_t thread,
                       const struct event_segment *segment, uint64_t *window, struct error *error)
{
    struct trace_part *part = chunk_reader_part(follower->reader, (uint32_t)segment->part, error);
    if (!part)
        return false;
    struct mark_row *marks =
        trace_part_read_rows(part, TRACE_MARKS, segment->first_mark, segment->marks, error);
    bool is_abort = false;
    for (size_t i = 0; !error_is_set(error) && i < segment->marks; i++) {
        uint64_t kind = marks[i].kind;
        bool follows_gap = kind == MARK_WINDOW && *window != NO_VALUE && marks[i].value != *window;
        if ((kind == MARK_INTERRUPT && !is_abort) || kind == MARK_RESUME ||
            kind == MARK_NEW_STACK || follows_gap)
            table_add(&follower->marks, (uint64_t[]){thread, segment->position + marks[i].position,
                                                     follower->marks.rows, kind});
        *window = kind == MARK_WINDOW ? marks[i].value : *window;
        /* An aborted restartable sequence is announced as an interruption, but runs no handler. */
        is_abort = kind == MARK_RSEQ_ABORT || (is_abort && kind != MARK_INTERRUPT);
    }
    free(marks);
    return !error_is_set(error);
}

/* For the pieces of one thread, from `first` to `last`. */
static bool read_thread_marks(struct call_follower *follower, const struct slice_piece *first,
                              const struct slice_piece *last, struct error *error)
{
    struct event_source events = thread_events_source(follower->reader, error);
    struct event_cursor cursor = event_cursor_open(&events, first->thread);
    /* A mark at the end of one segment acts on the first block of the next. */
    for (struct event_cursor ahead = cursor, behind = cursor;
         event_cursor_advance(&ahead) && ahead.segment.position < first->position; behind = ahead)
        cursor = behind;
    uint64_t window = NO_VALUE;
    while (!error_is_set(error) && event_cursor_advance(&cursor) &&
           cursor.segment.position <= last->position)
        read_marks(follower, first->thread, &cursor.segment, &window, error);
    return !error_is_set(error);
}

bool call_follower_load(struct call_follower *follower, const struct slice *slice, uint32_t process,
                        struct error *error)
{
    struct chunk_reader *reader = follower->reader;
    reader->process = NO_INDEX; /* its code may hold copies */
    if (!chunk_reader_load(reader, slice, process, error))
        return false;
    follower->stack.is_balanced = reader->catalog->processes.items[process].flags & PROCESS_REBUILT;
    context_code_free(&follower->copier);
    follower->copier = context_code_create(&reader->code, reader->ledger, follower->functions,
                                           follower->stack.is_balanced);

    table_free(&follower->marks);
    follower->marks = table_create("", "", "thread position number kind");
    const struct slice_chunk *chunks = reader->chunks.items;
    for (size_t c = 0, first = 0; !follower->stack.is_balanced && c < reader->chunks.count; c++) {
        if (c + 1 < reader->chunks.count &&
            chunks[c + 1].segment->thread == chunks[c].segment->thread)
            continue;
        read_thread_marks(follower, chunks[first].segment, chunks[c].segment, error);
        first = c + 1;
    }
    table_sort(&follower->marks, order_by_keys(MARK_ACTION));
    return !error_is_set(error);
}

/* Takes the next mark that falls before a block of the batch, or returns NULL. */
static const uint64_t *take_mark(struct call_follower *follower, uint32_t thread,
                                 const struct batch *batch)
{
    for (; follower->next_mark < follower->marks.rows; follower->next_mark++) {
        const uint64_t *mark = table_row(&follower->marks, follower->next_mark);
        if (mark[MARK_THREAD] > thread ||
            (mark[MARK_THREAD] == thread &&
             mark[MARK_POSITION] >= batch->position + batch->block_count))
            break;
        if (mark[MARK_THREAD] == thread && mark[MARK_POSITION] >= batch->position)
            return table_row(&follower->marks, follower->next_mark++);
    }
    return NULL;
}

static void log_laps(struct call_log *log, struct lap_cursor *laps, size_t executions)
{
    while (executions > 0) {
        struct lap lap = lap_take(laps, executions);
        call_log_block(log, lap.block, lap.count);
        executions -= lap.count;
    }
}

/* The executions before, within and after those whose calls count. */
static struct lap *rewrite(struct call_follower *follower, struct lap_cursor *laps,
                           struct position_range all, struct position_range counted,
                           struct lap *out)
{
    uint64_t first = min_u64(max_u64(counted.first, all.first), all.end);
    uint64_t end = max_u64(min_u64(counted.end, all.end), first);
    struct call_stack *stack = &follower->stack;
    out = context_code_rewrite(&follower->copier, stack, laps, first - all.first, out);
    stack->counts_calls = true;
    out = context_code_rewrite(&follower->copier, stack, laps, end - first, out);
    stack->counts_calls = false;
    return context_code_rewrite(&follower->copier, stack, laps, all.end - end, out);
}

/* Into the log if there is one; otherwise into the stack, which rewrites the laps. */
static void follow(struct call_follower *follower, uint32_t thread, struct batch *batch,
                   struct call_log *log, struct position_range counted)
{
    struct lap_cursor laps = {.lap = batch->laps};
    struct lap *out = ARRAY_RESERVE(&follower->laps, batch->block_count);
    for (size_t done = 0; done < batch->block_count;) {
        const uint64_t *mark = take_mark(follower, thread, batch);
        size_t end = mark ? mark[MARK_POSITION] - batch->position : batch->block_count;
        if (log)
            log_laps(log, &laps, end - done);
        else
            out = rewrite(follower, &laps,
                          (struct position_range){batch->position + done, batch->position + end},
                          counted, out);
        if (mark && log)
            call_log_mark(log, (enum mark_kind)mark[MARK_ACTION]);
        else if (mark)
            call_stack_mark(&follower->stack, (enum mark_kind)mark[MARK_ACTION]);
        done = end;
    }
    batch->laps = follower->laps.items;
    batch->lap_count = (size_t)(out - batch->laps);
}

static void begin_thread(struct call_follower *follower, uint32_t thread)
{
    if (thread == follower->first_thread && follower->first_stack.count > 0)
        call_stack_unpack(&follower->stack, &follower->first_stack);
    else
        call_stack_clear(&follower->stack);
}

bool call_follower_rewrite(struct call_follower *follower, const struct slice_chunk *chunk,
                           struct position_range counted, struct batch *batch, struct error *error)
{
    bool is_first = chunk == follower->reader->chunks.items;
    if (is_first)
        follower->next_mark = 0;
    if (is_first || chunk->segment->thread != chunk[-1].segment->thread)
        begin_thread(follower, chunk->segment->thread);
    follow(follower, chunk->segment->thread, batch, NULL, counted);
    const struct chunk_reader *reader = follower->reader;
    return reader->code.instructions.count + reader->code.sites.count <= MOST_COPIED_REFERENCES ||
           FAIL(error,
                "%s: its calling contexts hold over 2^28 instructions and accesses; use "
                "more ranks, or leave contexts out of -a",
                reader->catalog->processes.items[reader->process].source);
}

static bool rewrite_all(struct call_follower *follower, struct error *error)
{
    struct chunk_reader *reader = follower->reader;
    for (size_t c = 0; c < reader->chunks.count && !error_is_set(error); c++) {
        const struct slice_chunk *chunk = &reader->chunks.items[c];
        struct batch batch;
        if (chunk_reader_read(reader, chunk, VIEW_LAPS, &batch, error))
            call_follower_rewrite(follower, chunk, NO_POSITIONS, &batch, error);
    }
    return !error_is_set(error);
}

/* Returns false if the log grew too long. */
static bool log_thread(struct call_follower *follower, uint32_t thread, struct call_log *log,
                       struct error *error)
{
    struct chunk_reader *reader = follower->reader;
    *log = (struct call_log){.waypoints = follower->copier.waypoints,
                             .is_balanced = follower->stack.is_balanced,
                             .previous = NO_INDEX};
    follower->next_mark = 0;
    for (size_t c = 0; c < reader->chunks.count && log->steps.count <= LONGEST_LOG; c++) {
        struct batch batch;
        if (reader->chunks.items[c].segment->thread == thread &&
            chunk_reader_read(reader, &reader->chunks.items[c], VIEW_LAPS, &batch, error))
            follow(follower, thread, &batch, log, NO_POSITIONS);
    }
    return log->steps.count <= LONGEST_LOG;
}

bool call_follower_connect(struct call_follower *follower, const struct slice *slice,
                           const struct team *team, struct error *error)
{
    bool hands_on = slice->next_rank != NO_INDEX;
    const struct slice_piece *last = hands_on ? ARRAY_LAST(&slice->pieces) : NULL;
    struct call_log log = {0};
    bool has_log = hands_on && call_follower_load(follower, slice, last->process, error) &&
                   log_thread(follower, last->thread, &log, error);
    if (slice->previous_rank != NO_INDEX) {
        follower->first_thread = slice->pieces.items[0].thread;
        team_receive(team, slice->previous_rank, &follower->first_stack);
    }
    if (hands_on) {
        struct buffer packed = {0};
        if (!error_is_set(error)) {
            begin_thread(follower, last->thread);
            if (has_log)
                call_log_replay(&log, &follower->stack);
            else
                rewrite_all(follower, error);
            call_stack_pack(&follower->stack, &packed);
        }
        team_send(team, slice->next_rank, packed.items, packed.count);
        free(packed.items);
    }
    call_log_free(&log);
    return team_agree(team, error);
}

void call_follower_free(struct call_follower *follower)
{
    free(follower->is_library);
    free(follower->laps.items);
    free(follower->first_stack.items);
    free(follower->stack.frames.items);
    context_code_free(&follower->copier);
    table_free(&follower->marks);
}
