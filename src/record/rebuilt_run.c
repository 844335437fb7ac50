/* Runs a program that was built with `hpcmem cc`, and empties its threads' lanes into the store. */
#include "import/unit_builder.h"
#include "record/event_reader.h"
#include "record/traced_program.h"
#include "system/child.h"

#include <errno.h>
#include <inttypes.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>

struct session {
    struct recording *recording;
    struct trace_builder *builder;
    struct channel *channel;
    int descriptor;
    struct event_reader reader;
    uint32_t modules;
    uint64_t segments;
    uint64_t reported_references;
    bool has_reached_limit;
};

static bool open_channel(struct session *session, struct error *error)
{
    session->descriptor = memfd_create("hpcmem", MFD_CLOEXEC);
    void *memory = MAP_FAILED;
    if (session->descriptor >= 0 && ftruncate(session->descriptor, sizeof(struct channel)) == 0)
        memory = mmap(NULL, sizeof(struct channel), PROT_READ | PROT_WRITE, MAP_SHARED,
                      session->descriptor, 0);
    if (memory == MAP_FAILED)
        return FAIL(error,
                    "cannot reserve %s of addresses to share with the program: %s; raise ulimit -v "
                    "and ulimit -f",
                    format_size(sizeof(struct channel)).text, strerror(errno));
    session->channel = memory;
    session->channel->version = CHANNEL_VERSION;
    session->channel->recorder_pid = (uint32_t)getpid();
    session->channel->window = session->recording->request->window;

    /* A path, because scripts and launchers close descriptors that they do not know. */
    char *path = text_format("/proc/%d/fd/%d", getpid(), session->descriptor);
    setenv(CHANNEL_VARIABLE, path, true);
    free(path);
    return true;
}

static void load_new_modules(struct session *session)
{
    uint64_t count = min_u64(atomic_load(&session->channel->module_count), MOST_MODULES);
    struct trace_builder *builder = session->builder;
    for (; session->modules < count; session->modules++) {
        struct channel_module module = session->channel->modules[session->modules];
        module.path[sizeof module.path - 1] = module.build_id[sizeof module.build_id - 1] = '\0';
        event_reader_forget(&session->reader);
        FOR_EACH (const struct mapping_row, old, &builder->loaded)
            if (old->start < module.end && module.start < old->end)
                builder_unload_module(builder, old->start);
        builder_load_module(builder, &(struct loaded_module){module.start, module.end, module.bias,
                                                             module.path, module.build_id, 0});
    }
}

static bool empty_lane(struct session *session, uint32_t number, uint32_t written,
                       struct error *error)
{
    struct channel *channel = session->channel;
    struct lane *lane = &channel->lanes[number];
    struct trace_builder *builder = session->builder;
    load_new_modules(session);
    if (!builder->in_segment || builder->start.tid != lane->tid)
        builder_begin_segment(builder, (struct segment_start){.pid = channel->program_pid,
                                                              .tid = lane->tid,
                                                              .order_piece = session->segments++});
    uint32_t consumed = atomic_load(&lane->consumed);
    uint32_t size = atomic_load(&lane->size);
    bool is_sound = size <= LANE_EVENTS && written - consumed <= size;
    while (is_sound && consumed != written) {
        uint32_t first = consumed % size;
        uint32_t count = (uint32_t)min_u64(written - consumed, size - first);
        is_sound = event_reader_read(&session->reader, number, channel->events[number] + first,
                                     count, builder);
        consumed += count;
    }
    atomic_store(&lane->consumed, written);
    channel_wake(&lane->consumed);
    return is_sound ||
           FAIL(error, "%s overwrote the recorder's memory; look for a stray pointer in it",
                session->recording->command->items[0]);
}

/* Short runs of events make short segments, so a lane waits until it is half full. */
static bool empty_lanes(struct session *session, bool takes_all, struct error *error)
{
    struct channel *channel = session->channel;
    uint64_t lanes = min_u64(atomic_load(&channel->lanes_in_use), LANE_COUNT);
    for (uint32_t i = 0; i < lanes && !error_is_set(error); i++) {
        struct lane *lane = &channel->lanes[i];
        bool is_closed = atomic_load(&lane->state) == LANE_CLOSED;
        uint32_t written = atomic_load(&lane->written);
        uint32_t waiting = written - atomic_load(&lane->consumed);
        if (waiting > 0 && (takes_all || is_closed || waiting >= atomic_load(&lane->size) / 2))
            empty_lane(session, i, written, error);
        if (is_closed)
            atomic_store(&lane->state, LANE_FREE);
    }
    return !error_is_set(error);
}

static bool is_full(const struct recording *recording)
{
    struct stat status;
    return recording->request->max_size && stat(recording->part_path, &status) == 0 &&
           (uint64_t)status.st_size >= recording->request->max_size;
}

/* Returns the program's status. */
static int follow(struct session *session, pid_t child, struct error *error)
{
    struct channel *channel = session->channel;
    int status = 0;
    while (!error_is_set(error) && !session->has_reached_limit) {
        uint32_t rings = atomic_load(&channel->doorbell);
        bool flushes = atomic_load(&channel->wants_flush);
        bool has_ended = waitpid(child, &status, WNOHANG) != 0;
        empty_lanes(session, flushes || has_ended, error);
        if (has_ended) {
            atomic_store(&channel->is_closed, true);
            return status;
        }
        if (flushes) {
            atomic_store(&channel->wants_flush, false);
            channel_wake(&channel->wants_flush);
        }
        uint64_t added = session->builder->references - session->reported_references;
        session->reported_references += added;
        progress_advance(session->recording->task->progress, added, added);
        session->has_reached_limit = added > 0 && is_full(session->recording);
        channel_wait(&channel->doorbell, rings);
    }
    atomic_store(&channel->is_closed, true);
    if (error_is_set(error))
        kill(child, SIGKILL);
    return child_wait(child);
}

static void remark(struct session *session, bool applies, char *text)
{
    if (applies) {
        builder_add_remark(session->builder, text);
        diagnose("warning: %s", text);
    }
    free(text);
}

static void report_gaps(struct session *session)
{
    const struct channel *channel = session->channel;
    const char *program = session->recording->command->items[0];
    if (session->has_reached_limit)
        diagnose("warning: The trace of %s ends where it reached --max-size.", program);
    remark(session, channel->other_programs > 0,
           text_format("%s started more than one recordable program. Only the first was recorded.",
                       program));
    remark(session, channel->lost_threads > 0,
           text_format("%s had more than %d threads at once. The others were not recorded.",
                       program, LANE_COUNT));
    remark(session, channel->lost_accesses > 0,
           text_format("In %s, %" PRIu64 " " LOST_IN_SIGNAL_HANDLERS, program,
                       (uint64_t)channel->lost_accesses));
}

static bool check_something_came(const struct session *session, struct error *error)
{
    const char *program = session->recording->command->items[0];
    if (session->channel->other_version)
        return FAIL(error, "%s uses the run-time library of another hpcmem; link it again",
                    program);
    if (!session->channel->program_pid)
        return FAIL(error,
                    "%s ran no code that was built with hpcmem cc; build it so, or choose "
                    "another --tracer",
                    program);
    return session->builder->references > 0 ||
           FAIL(error,
                "%s made no access while recording was on; lower --skip, or check that it reaches "
                "hpcmem_start",
                program);
}

bool rebuilt_run(struct recording *recording, struct error *error)
{
    struct import_task *task = recording->task;
    struct session *session = allocate(1, sizeof *session);
    session->recording = recording;
    session->builder = task->builder;
    pid_t child;
    if (open_channel(session, error) &&
        traced_program_start(recording, &(struct text_list){0}, &child, error)) {
        builder_begin_source(task->builder, &(struct trace_source){task->live_command, "hpcmem",
                                                                   task->host, task->rank});
        int status = follow(session, child, error);
        traced_program_ended(recording, status);
        builder_end_segment(task->builder);
        builder_flag_source(task->builder,
                            PROCESS_HAS_CALLS | PROCESS_REBUILT | PROCESS_HAS_HEAP |
                                (session->has_reached_limit ? PROCESS_FULL : 0) |
                                (session->channel->was_switched ? PROCESS_WINDOW : 0) |
                                (recording->request->window.period ? PROCESS_SAMPLED : 0));
        traced_program_note_limits(recording);
        if (!error_is_set(error) && check_something_came(session, error))
            report_gaps(session);
    }
    if (session->channel)
        munmap(session->channel, sizeof *session->channel);
    if (session->descriptor >= 0)
        close(session->descriptor);
    free(session);
    return !error_is_set(error);
}
