#include "scan/selection.h"

#include "base/number_list.h"
#include "decode/thread_events.h"

static const char *const cut_options[CUT_COUNT] = {"--start-at", "--stop-at"};

/* They are added up over long stretches, which no function's entry divides. */
static void drop_time_samples(struct catalog *catalog)
{
    size_t kept = 0;
    FOR_EACH (const struct catalog_unit, unit, &catalog->units)
        if (unit->thread == NO_INDEX ||
            !(catalog->processes.items[catalog->threads.items[unit->thread].process].flags &
              PROCESS_NUMBERS_WINDOWS))
            catalog->units.items[kept++] = *unit;
    catalog->lacks_its_time |= kept < catalog->units.count;
    catalog->units.count = kept;
}

bool selection_choose_threads(const struct scan_plan *plan, struct catalog *catalog,
                              struct error *error)
{
    const struct selection *selection = &plan->settings->selection;
    if (selection_has_cuts(selection))
        drop_time_samples(catalog);
    bool any_remains = false;
    for (uint32_t i = 0; i < catalog->threads.count; i++) {
        struct catalog_thread *thread = &catalog->threads.items[i];
        const struct catalog_process *process = &catalog->processes.items[thread->process];
        uint64_t rank = process->rank == NO_VALUE ? thread->process : process->rank;
        thread->is_left_out = (selection->ranks && !number_list_holds(selection->ranks, rank)) ||
                              (selection->threads &&
                               !number_list_holds(selection->threads, i - process->first_thread));
        any_remains |= !thread->is_left_out;
    }
    return any_remains ||
           FAIL(error, "%s: %s leaves no thread; hpcmem info lists those that there are",
                plan->name, selection->threads ? "--threads" : "--ranks");
}

struct search {
    const struct function_ranges *functions;
    struct chunk_reader *reader;
    const struct slice *slice;
    struct thread_span *spans;
    enum cut cut;
    uint64_t *entries; /* by thread: where it first runs the function, or NO_VALUE */
};

static bool search_process(struct search *search, struct error *error)
{
    struct chunk_reader *reader = search->reader;
    const struct code *code = &reader->code;
    bool *is_named = allocate(code->blocks.count, sizeof *is_named);
    bool has_any = false;
    for (size_t b = 0; b < code->blocks.count; b++) {
        const struct block *block = &code->blocks.items[b];
        if (block->instructions == 0)
            continue;
        uint32_t account = code->instructions.items[block->first_instruction].account;
        const struct function_range *range =
            function_range_at(search->functions, ledger_location(reader->ledger, account));
        is_named[b] = range && range->cuts >> search->cut & 1;
        has_any |= is_named[b];
    }
    for (size_t c = 0; has_any && c < reader->chunks.count; c++) {
        const struct slice_chunk *chunk = &reader->chunks.items[c];
        uint64_t *entry = &search->entries[chunk->segment->thread];
        struct thread_span span = search->spans[chunk->segment->thread];
        struct batch batch;
        if (*entry != NO_VALUE || !span_meets_chunk(span, chunk) ||
            !chunk_reader_read(reader, chunk, VIEW_LAPS, &batch, error))
            continue;
        span_trim_batch(span, code, &batch);
        uint64_t position = batch.position;
        for (size_t i = 0; i < batch.lap_count && *entry == NO_VALUE;
             position += batch.laps[i++].count)
            if (is_named[batch.laps[i].block])
                *entry = position;
    }
    free(is_named);
    return !error_is_set(error);
}

/* The earliest entry cuts all threads of the process, by their clocks. */
static bool cut_process(struct search *search, uint32_t process, struct error *error)
{
    const struct catalog_process *owner = &search->reader->catalog->processes.items[process];
    const uint64_t *entries = search->entries;
    struct event_source events = thread_events_source(search->reader, error);
    uint32_t end = owner->first_thread + owner->threads;
    uint32_t first = NO_INDEX;
    uint64_t first_time = 0;
    for (uint32_t thread = owner->first_thread; thread < end; thread++) {
        if (entries[thread] == NO_VALUE)
            continue;
        uint64_t time = thread_time_at(&events, thread, entries[thread]);
        if (first == NO_INDEX || time < first_time) {
            first = thread;
            first_time = time;
        }
    }
    for (uint32_t thread = owner->first_thread; thread < end; thread++)
        search->spans[thread].cuts[search->cut] =
            first == NO_INDEX || thread == first
                ? entries[thread]
                : min_u64(thread_position_after(&events, thread, first, first_time),
                          entries[thread]);
    return !error_is_set(error);
}

static bool find_cut(struct search *search, const char *name, const struct team *team,
                     struct error *error)
{
    const struct catalog *catalog = search->reader->catalog;
    const struct slice *slice = search->slice;
    for (size_t i = 0; i < catalog->threads.count; i++)
        search->entries[i] = NO_VALUE;
    for (size_t i = 0; i < slice->pieces.count; i++)
        if (slice_begins_process(slice, i) &&
            chunk_reader_load(search->reader, slice, slice->pieces.items[i].process, error))
            search_process(search, error);
    team_combine(team, search->entries, catalog->threads.count, TEAM_MIN);

    bool is_reached = false;
    for (size_t i = 0; i < catalog->threads.count; i++)
        is_reached |= search->entries[i] != NO_VALUE;
    if (team_agree(team, error) && !is_reached)
        error_set(error, EXIT_FAILED,
                  "%s %.200s: the trace never enters such a function%s; name one that "
                  "experiment.csv lists and that is not inlined",
                  cut_options[search->cut], name,
                  search->cut == CUT_STOP ? " after its start" : "");
    for (size_t i = 0; i < slice->pieces.count && !error_is_set(error); i++)
        if (slice_begins_process(slice, i))
            cut_process(search, slice->pieces.items[i].process, error);
    return team_agree(team, error);
}

struct thread_span *selection_find_spans(const struct selection *selection,
                                         const struct function_ranges *functions,
                                         struct chunk_reader *reader, const struct slice *slice,
                                         const struct team *team, struct error *error)
{
    if (!selection_has_cuts(selection))
        return NULL;
    size_t threads = reader->catalog->threads.count;
    struct search search = {
        .functions = functions,
        .reader = reader,
        .slice = slice,
        .spans = allocate(threads, sizeof *search.spans),
        .entries = allocate(threads, sizeof *search.entries),
    };
    for (size_t i = 0; i < threads; i++)
        search.spans[i].cuts[CUT_STOP] = NO_VALUE;
    for (; search.cut < CUT_COUNT && !error_is_set(error); search.cut++)
        if (selection->functions[search.cut])
            find_cut(&search, selection->functions[search.cut], team, error);
    free(search.entries);
    return search.spans;
}

void span_trim_batch(struct thread_span span, const struct code *code, struct batch *batch)
{
    uint64_t end = batch->position + batch->block_count;
    uint64_t first = min_u64(max_u64(span.cuts[CUT_START], batch->position), end);
    size_t kept = max_u64(min_u64(span.cuts[CUT_STOP], end), first) - first;
    if (kept < batch->block_count)
        batch_trim(batch, code, first - batch->position, kept);
}

void selection_publish(const struct selection *selection, struct publisher *publisher)
{
    char *options = NULL;
    if (selection->ranks)
        text_append(&options, " --ranks %s", selection->ranks);
    if (selection->threads)
        text_append(&options, " --threads %s", selection->threads);
    for (size_t cut = 0; cut < CUT_COUNT; cut++)
        if (selection->functions[cut])
            text_append(&options, " %s %s", cut_options[cut], selection->functions[cut]);
    if (options)
        publish_note(publisher, "Only a part of the run was analyzed:%s.", options);
    free(options);
}
