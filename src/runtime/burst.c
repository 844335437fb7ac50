#include "runtime/burst.h"

#include "base/array.h"
#include "runtime/code_cache.h"

#include <string.h>
#include <sys/syscall.h>

/* A run may begin just below the limit, and short records follow without a wait. */
enum { RUN_WORDS = TURN_WORDS / 2, SPARE_WORDS = MOST_SLOTS + 16 };

static struct thread *_Atomic threads_in_burst;

bool burst_wants_thread(void)
{
    const struct process *process = &this_process;
    const struct channel *channel = process->channel;
    const struct lane *lane = this_thread.lane.lane;
    /* A stopped thread stays translated only so that it can start again at an exact place. */
    return lane && !lane->is_unwanted && !process->stays_native && process->code_changers == 0 &&
           !channel->only_samples && !channel_is_abandoned(channel) &&
           (!process->is_stopped || channel->wants_whole) &&
           channel_now() < channel->burst.deadline;
}

void burst_take_runs(void)
{
    struct thread *thread = &this_thread;
    if (thread->is_translated && thread->is_in_window)
        thread->lane.position += (uint32_t)(thread->machine.cursor - lane_cursor(&thread->lane));
    thread->is_translated = false;
    thread->is_in_system_call = false;
}

static void cut_run(const struct translation *block, uint32_t number, struct recovery_point point)
{
    struct machine_state *state = &this_thread.machine;
    if (point.is_ahead)
        state->cursor -= block->slots;
    if (point.done == 0)
        return;
    struct record_head head = {number, point.done, RECORD_CUT_RUN};
    memcpy(state->cursor, &head, sizeof head);
    state->cursor += block->slots;
}

static uint64_t native_pc(const struct translation *block, struct recovery_point point)
{
    const struct machine_state *state = &this_thread.machine;
    if (point.source == PC_FIXED)
        return block->address + (uint64_t)(int64_t)point.distance;
    if (point.source == PC_IN_TARGET || state->exit == 0)
        return state->target;
    const struct translation *left = code_cache_block(state->exit / EXIT_KIND_COUNT);
    return left->exits[state->exit % EXIT_KIND_COUNT].target;
}

bool burst_recover(ucontext_t *context)
{
    uint64_t pc = machine_interrupted_frame(context).pc;
    uint32_t number;
    const struct translation *block = code_cache_block_at(pc, &number);
    if (!block)
        return false;
    size_t count;
    COUNT_LEADING(count, block->point_count, i,
                  address_of(block->code) + block->points[i].offset <= pc);
    struct recovery_point point = block->points[count - 1];
    machine_restore(context, &this_thread.machine, point);
    machine_set_pc(context, native_pc(block, point));
    /* A child that has just been spawned is in the copy of its parent's system call. */
    if (!this_thread.lane.lane || !process_is_itself())
        return false;
    cut_run(block, number, point);
    burst_take_runs();
    return true;
}

static void join(struct thread *thread)
{
    process_lock();
    thread->next_in_burst = threads_in_burst;
    thread->previous_in_burst = NULL;
    if (thread->next_in_burst)
        thread->next_in_burst->previous_in_burst = thread;
    threads_in_burst = thread;
    thread->is_in_burst = true;
    thread->least_tracked_size = 0;
    process_unlock();
}

void burst_leave(void)
{
    struct thread *thread = &this_thread;
    if (!thread->is_in_burst)
        return;
    burst_close_window();
    process_lock();
    if (thread->next_in_burst)
        thread->next_in_burst->previous_in_burst = thread->previous_in_burst;
    if (thread->previous_in_burst)
        thread->previous_in_burst->next_in_burst = thread->next_in_burst;
    else
        threads_in_burst = thread->next_in_burst;
    thread->is_in_burst = false;
    process_unlock();
    thread->sampled = thread_usage();
}

void burst_close_window(void)
{
    struct thread *thread = &this_thread;
    if (thread->is_in_window)
        lane_add_sign(&thread->lane, RECORD_PAUSE);
    thread->is_in_window = false;
    lane_publish(&thread->lane);
}

static bool open_window(struct thread *thread, uint64_t deadline)
{
    thread->windows++;
    thread->is_in_window = thread_add_snapshot(
        RECORD_WINDOW, NULL, 0, machine_frame(&thread->machine), DEEPEST_SNAPSHOT, deadline);
    return thread->is_in_window;
}

bool burst_prepare_runs(void)
{
    struct thread *thread = &this_thread;
    struct lane_writer *lane = &thread->lane;
    uint64_t deadline = this_process.channel->burst.deadline;
    if (!thread->is_in_burst)
        join(thread);
    bool is_stopped = this_process.is_stopped;
    if (is_stopped)
        burst_close_window();
    else if (!thread->is_in_window && !open_window(thread, deadline))
        return false;
    if (lane->position - lane->lane->written >= RUN_WORDS)
        lane_publish(lane);
    if (!lane_reserve(lane, RUN_WORDS + SPARE_WORDS, deadline))
        return false;

    /* In this order, no recall is lost: one that came earlier is older than the time. */
    thread->machine.limit = machine_limit(lane_cursor(lane) + RUN_WORDS);
    if (is_stopped != this_process.is_stopped || this_process.code_changers > 0)
        burst_recall(thread);
    if (thread->is_in_window) {
        lane_add_word(lane, RECORD_TIME, channel_now());
        lane_add_word(lane, RECORD_STACK, machine_frame(&thread->machine).stack_pointer);
    }
    thread->machine.cursor = lane_cursor(lane);
    thread->is_translated = true;
    return true;
}

void burst_recall(struct thread *thread)
{
    thread->machine.limit = machine_limit(thread->lane.words);
}

void burst_recall_all(void)
{
    if (!threads_in_burst)
        return;
    process_lock();
    for (struct thread *thread = threads_in_burst; thread; thread = thread->next_in_burst)
        burst_recall(thread);
    process_unlock();
}

static bool others_have_published(void)
{
    process_lock();
    const struct thread *thread = threads_in_burst;
    while (thread && (thread == &this_thread || thread->is_in_system_call))
        thread = thread->next_in_burst;
    process_unlock();
    return !thread;
}

void burst_end_all(void)
{
    enum { MOST_PAUSES = 1000 };
    static const struct timespec pause = {.tv_nsec = 200000};
    this_process.stays_native = true;
    burst_leave();
    burst_recall_all();
    for (unsigned pauses = 0; pauses < MOST_PAUSES && !others_have_published(); pauses++)
        SYSTEM_CALL(SYS_nanosleep, address_of(&pause));
}

void burst_forget_all(void)
{
    threads_in_burst = NULL;
    this_thread.is_translated = this_thread.is_in_burst = this_thread.is_in_window = false;
}
