/* Runs a program with hpcmem's own tracer, and empties its lanes into the store. */
#include "base/number_list.h"
#include "import/unit_builder.h"
#include "record/own/lanes.h"
#include "record/own/schedule.h"
#include "record/runtime_files.h"
#include "record/signal_relay.h"
#include "record/traced_program.h"
#include "system/child.h"

#include <sys/wait.h>

struct session {
    struct recording *recording;
    struct lanes lanes;
    struct schedule schedule;
    pid_t child;
    uint64_t most_bytes; /* or 0 */
    uint64_t next_sweep;
    uint64_t next_checkpoint;
    uint64_t hurries_until;
    uint64_t reported_references;
    uint32_t remarked_obstacles;
    bool has_stopped; /* while the program runs on */
};

static const char *const obstacle_remarks[OBSTACLE_COUNT] = {
    [OBSTACLE_PROCESSOR] =
        "A process was only sampled, because it has a shadow stack or its processor is too old.",
    [OBSTACLE_EXECUTABLE_MEMORY] =
        "A process was only sampled, because the system gave it no executable memory.",
    [OBSTACLE_SIGNAL_HANDLER] = "A process ran untraced while it had a signal handler that was "
                                "installed without the C library.",
    [OBSTACLE_SANDBOX] = "A process ran untraced after it entered a sandbox or moved its "
                         "thread-local memory.",
    [OBSTACLE_CODE_MAP] = "A process ran untraced, because it could not read /proc/self/maps.",
    [OBSTACLE_CODE_SIZE] =
        "Some code ran untraced, because a process ran more than the tracer holds.",
    [OBSTACLE_GENERATED_CODE] = "Code that the program generated or could write to ran untraced.",
    [OBSTACLE_INSTRUCTION] = "A thread ran untraced for a moment after an instruction that the "
                             "tracer does not translate.",
    [OBSTACLE_TIMER] = "A thread has no samples or bursts, because the system gave it no timer.",
    [OBSTACLE_THREADS] = "Some threads were not recorded, because too many ran at once.",
};

static void remark_on_obstacles(struct session *session)
{
    uint32_t fresh = session->lanes.host.channel->obstacles & ~session->remarked_obstacles;
    session->remarked_obstacles |= fresh;
    for (enum obstacle obstacle = 0; obstacle < OBSTACLE_COUNT; obstacle++)
        if (fresh >> obstacle & 1)
            builder_add_remark(session->lanes.writer.builder, obstacle_remarks[obstacle]);
}

static void store_all(struct session *session)
{
    remark_on_obstacles(session);
    lanes_store(&session->lanes);
}

/* A kill loses at most a tenth of the run. Launchers kill soon after a signal. */
static void keep_checkpoints(struct session *session, uint64_t now)
{
    enum { SHORTEST_MS = 200, LONGEST_MS = 30000, HURRY_MS = 3000 };
    if (signal_relay_take_news()) {
        session->hurries_until = now + HURRY_MS * MILLISECOND;
        session->next_checkpoint = now;
    }
    if (now < session->next_checkpoint)
        return;
    store_all(session);
    recorded_part_checkpoint(session->recording->part);
    uint64_t pause = now < session->hurries_until ? 0 : (now - session->schedule.start) / 10;
    session->next_checkpoint = channel_now() + min_u64(max_u64(pause, SHORTEST_MS * MILLISECOND),
                                                       LONGEST_MS * MILLISECOND);
}

/* A job that only records now and then should print no more than it does without us. */
static bool shows_progress(const struct session *session)
{
    return session->lanes.host.channel->wants_whole ||
           session->recording->task->progress->display == PROGRESS_ALWAYS;
}

static void report_progress(struct session *session)
{
    uint64_t added = session->lanes.writer.builder->references - session->reported_references;
    session->reported_references += added;
    if (shows_progress(session))
        progress_advance(session->recording->task->progress, added, added);
}

static void stop_if_need_be(struct session *session, uint64_t bytes)
{
    const char *program = session->recording->command->items[0];
    bool is_full = session->most_bytes && bytes >= session->most_bytes;
    if (is_full)
        diagnose("warning: The trace of %s ends where it reached %s.", program,
                 session->most_bytes == session->recording->request->max_size ? "--max-size"
                                                                              : "--max-store");
    else if (session->lanes.is_damaged)
        diagnose("warning: %s overwrote the recorder's memory, so its trace ends here; look for a "
                 "stray pointer in it",
                 program);
    else if (!error_is_set(&session->recording->part->failure))
        return;
    session->has_stopped = true;
    channel_host_dismiss(&session->lanes.host);
    lanes_flag_processes(&session->lanes, 0, is_full ? PROCESS_FULL : PROCESS_UNFINISHED);
    store_all(session);
    recorded_part_checkpoint(session->recording->part);
}

static struct recording_figures take_figures(const struct session *session)
{
    const struct trace_writer *writer = &session->lanes.writer;
    return (struct recording_figures){
        .kept_words = writer->kept_words,
        .application_accesses = writer->application_accesses,
        .bytes = trace_part_bytes(session->recording->part->file),
        .tracer_share = (double)writer->tracer_ns / (double)(writer->sampled_ns + SECOND),
        .has_wishes = lanes_have_wishes(&session->lanes),
    };
}

/* Returns when it wants to be called again at the latest. */
static uint64_t step(struct session *session)
{
    enum { SWEEP_MS = 20 };
    struct lanes *lanes = &session->lanes;
    bool has_read = lanes_read(lanes, false);
    uint64_t now = channel_now();
    if (now >= session->next_sweep) {
        lanes_sweep(lanes);
        if (schedule_has_gaps(&session->schedule) && !lanes->host.channel->only_samples)
            lanes_flag_processes(lanes, 0, PROCESS_BURSTS);
        keep_checkpoints(session, now);
        report_progress(session);
        session->next_sweep = now + SWEEP_MS * MILLISECOND;
    }
    struct recording_figures figures = take_figures(session);
    bool had_gaps = schedule_has_gaps(&session->schedule);
    uint64_t due = schedule_step(&session->schedule, figures);
    if (had_gaps != schedule_has_gaps(&session->schedule))
        session->next_sweep = now;
    stop_if_need_be(session, figures.bytes);
    return has_read ? now : min_u64(due, session->next_sweep);
}

/* Returns the program's status. */
static int follow(struct session *session)
{
    int status = 0;
    while (!session->has_stopped && waitpid(session->child, &status, WNOHANG) == 0) {
        uint32_t rings = session->lanes.host.channel->doorbell;
        uint64_t due = step(session);
        if (due > channel_now())
            channel_host_wait(&session->lanes.host, rings, due);
    }
    return session->has_stopped ? child_wait(session->child) : status;
}

static bool check_something_came(const struct session *session, struct error *error)
{
    const struct lanes *lanes = &session->lanes;
    const char *program = session->recording->command->items[0];
    if (!lanes->has_seen_process)
        return FAIL(error,
                    "%s did not load hpcmem's tracer, as a static or setuid program cannot; "
                    "choose another --tracer",
                    program);
    const struct channel *channel = lanes->host.channel;
    bool chooses_part = window_is_given(lanes->window) || channel->was_switched;
    return lanes->writer.builder->rows[TRACE_SEGMENTS] > 0 || !chooses_part ||
           channel->only_samples ||
           FAIL(error,
                "%s made no access while recording was on; lower --skip, or check that it reaches "
                "hpcmem_start",
                program);
}

static void finish(struct session *session)
{
    struct lanes *lanes = &session->lanes;
    struct recording *recording = session->recording;
    channel_host_dismiss(&lanes->host);
    if (!session->has_stopped)
        lanes_read(lanes, true);
    lanes_flag_processes(lanes, (uint32_t)session->child, recording->outcome_flags);
    if (!session->has_stopped)
        lanes_sweep(lanes);
    store_all(session);
    if (lanes->has_missed_program)
        builder_add_remark(lanes->writer.builder,
                           "A program that was started is missing, because it is static or setuid, "
                           "or lost LD_PRELOAD.");
    traced_program_note_limits(recording);
}

/* The parts of ranks that are only sampled are much smaller. */
static uint64_t share_of_store(const struct recording *recording, uint64_t traced_ranks,
                               bool is_traced)
{
    enum { TRACED_WEIGHT = 16 };
    uint64_t weights = recording->ranks + (TRACED_WEIGHT - 1) * traced_ranks;
    uint64_t share = recording->request->max_store / weights * (is_traced ? TRACED_WEIGHT : 1);
    return max_u64(share, 1);
}

static void set_up(struct session *session)
{
    const struct recording *recording = session->recording;
    const struct recording_request *request = recording->request;
    struct trace_builder *builder = recording->task->builder;
    struct channel *channel = session->lanes.host.channel;
    uint64_t traced_ranks = request_count_traced(request, recording->ranks);
    channel->only_samples = request->ranks && !number_list_holds(request->ranks, recording->rank);
    channel->wants_whole = !channel->only_samples && request_is_whole(request);
    channel->keeps_bursts = channel->only_samples || request->overhead > 0 || request->burst > 0;

    session->most_bytes = request->max_size;
    uint64_t share = share_of_store(recording, traced_ranks, !channel->only_samples);
    if (request->max_store && (!request->max_size || share < request->max_size))
        session->most_bytes = share;
    session->schedule = schedule_begin(channel, request, traced_ranks, session->most_bytes);

    struct lanes *lanes = &session->lanes;
    lanes->writer.builder = builder;
    lanes->writer.channel = channel;
    lanes->window = request->window;
    lanes->keeps_any_sample = !session->schedule.is_opening;
    lanes->common.rank = recording->task->rank;
    lanes->common.host = builder_store_text(builder, &builder->text, recording->task->host);
    lanes->common.tracer = builder_store_text(builder, &builder->text, OWN_TRACER);
    lanes->common.flags =
        PROCESS_NUMBERS_WINDOWS | (request->window.period ? PROCESS_SAMPLED : 0) |
        (channel->only_samples ? PROCESS_UNTRACED : PROCESS_HAS_CALLS | PROCESS_HAS_HEAP);
}

static bool run(struct session *session, struct error *error)
{
    struct recording *recording = session->recording;
    set_up(session);
    if (!recorded_part_begin_checkpoints(recording->part, error) ||
        !traced_program_start(recording, &(struct text_list){0}, &session->child, error))
        return false;
    traced_program_ended(recording, follow(session));
    finish(session);
    if (!shows_progress(session))
        recording->task->progress->display = PROGRESS_NEVER;
    return check_something_came(session, error);
}

bool own_run(struct recording *recording, struct error *error)
{
    char *library = runtime_file(TRACER_LIBRARY, error);
    if (!library)
        return false;
    struct session *session = allocate(1, sizeof *session);
    session->recording = recording;
    session->lanes.files = module_files_create();
    if (channel_host_open(&session->lanes.host, library, error))
        run(session, error);
    lanes_free(&session->lanes);
    free(session);
    free(library);
    return !error_is_set(error);
}
