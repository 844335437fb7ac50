#include "runtime/dispatcher.h"

#include "runtime/actions.h"
#include "runtime/burst.h"
#include "runtime/code_cache.h"
#include "runtime/system_calls.h"

/* Translated code never gets here: the dispatcher knows this address, and runs the task itself. */
__attribute__((noinline)) void run_natively(void (*task)(void *), void *argument)
{
    uint64_t mask = thread_set_mask(ALL_SIGNALS);
    task(argument);
    thread_set_mask(mask);
}

static void run_task(struct machine_state *state)
{
    /* NOLINTNEXTLINE(performance-no-int-to-ptr): it comes from a register. */
    void (*task)(void *) = (void (*)(void *))(uintptr_t)machine_argument(state, 0);
    task(pointer_to(machine_argument(state, 1)));
    machine_return(state);
}

/* What ran natively since the last burst may have changed code, or installed a handler. This needs
 * the process's lock. */
static bool is_safe_to_translate(void)
{
    enum { REST_PER_CHECK = 4 };
    static uint32_t checked_burst;
    static uint64_t rests_until;
    static bool handlers_are_known;
    const struct channel *channel = this_process.channel;
    uint32_t burst = channel->burst.number;
    if (burst == checked_burst && !this_process.code_is_suspect)
        return handlers_are_known;
    uint64_t start = channel_now();
    uint64_t deadline = channel->burst.deadline;
    if (start < rests_until && !channel->wants_whole)
        return false;

    handlers_are_known = actions_are_all_known();
    if (!handlers_are_known)
        process_report(OBSTACLE_SIGNAL_HANDLER);
    code_cache_check();
    this_process.code_is_suspect = false;
    checked_burst = burst;

    /* With very many mappings a check outlasts its burst, and the next would follow at once. */
    uint64_t end = channel_now();
    if (end > deadline)
        rests_until = end + REST_PER_CHECK * (end - start);
    return handlers_are_known;
}

static void go_on_at_target(struct machine_state *state, bool may_link)
{
    const struct translation *block = NULL;
    /* During the wait for the lock, another thread may begin to unmap code. */
    process_lock();
    if (burst_wants_thread() && is_safe_to_translate())
        block = code_cache_find(state->target);
    if (block && may_link)
        code_cache_link(state->exit, block);
    process_unlock();
    if (block && burst_prepare_runs())
        state->jump = address_of(block->entry);
    else
        burst_leave();
}

/* The call may sleep for long, or never return. So all is published before it, and the thread
 * comes back to the dispatcher right after it. */
static void make_system_call(struct thread *thread, const struct translation *block)
{
    struct machine_state *state = &thread->machine;
    struct system_call call = machine_pending_call(state);
    long result = 0;
    enum call_plan plan = system_call_plan(call, &result);
    if (plan == CALL_IS_DONE) {
        state->jump = state->target = block->address + block->length;
        machine_complete_call(state, result);
        go_on_at_target(state, false);
    } else if (plan != CALL_NATIVELY && burst_wants_thread() && burst_prepare_runs()) {
        lane_publish(&thread->lane);
        burst_recall(thread);
        thread->is_in_system_call = true;
        thread->latest_system_call = call.number;
        state->jump = address_of(plan == CALL_IN_COPY ? block->system_call : block->spawning_call);
    } else {
        burst_leave();
    }
}

/* Sets `target` to where the thread stands, and `jump` to that or to its translation. */
static void dispatch(void)
{
    struct thread *thread = &this_thread;
    struct machine_state *state = &thread->machine;
    burst_take_runs();
    const struct translation *left = code_cache_block(state->exit / EXIT_KIND_COUNT);
    enum exit_kind kind = state->exit % EXIT_KIND_COUNT;
    if (state->exit != 0)
        state->target = left->exits[kind].target;
    bool has_task = state->target == (uintptr_t)run_natively;
    thread->goes_native = false;
    if (has_task)
        run_task(state);

    state->jump = state->target;
    if (kind == EXIT_TAKEN && left->system_call)
        make_system_call(thread, left);
    else if (!thread->goes_native)
        go_on_at_target(state, !has_task);
}

/* Returns the dispatcher's entry, or NULL if the thread is to go on natively. */
static const uint8_t *aim_dispatcher(uint64_t target)
{
    if (!thread_may_write())
        return NULL;
    if (!burst_wants_thread()) {
        burst_leave();
        return NULL;
    }
    process_lock();
    bool has_cache = code_cache_create(&this_thread.machine, dispatch);
    process_unlock();
    if (!has_cache) {
        this_process.stays_native = true;
        return NULL;
    }
    this_thread.machine.exit = 0;
    this_thread.machine.target = target;
    return code_cache_block(0)->entry;
}

static void come_back(void)
{
}

void continue_translated(void)
{
    uint64_t mask = thread_set_mask(ALL_SIGNALS);
    const uint8_t *entry = this_thread.is_translated ? NULL : aim_dispatcher((uintptr_t)come_back);
    /* To the dispatcher this looks like a call of come_back, which it translates. */
    if (entry)
        ((void (*)(void))(uintptr_t)entry)(); /* NOLINT(performance-no-int-to-ptr) */
    thread_set_mask(mask);
}

void resume_translated(ucontext_t *context)
{
    if (!machine_can_resume(context)) {
        process_report(OBSTACLE_INSTRUCTION);
        if (thread_may_write())
            burst_leave();
        return;
    }
    const uint8_t *entry = aim_dispatcher(machine_interrupted_frame(context).pc);
    if (entry)
        machine_set_pc(context, address_of(entry));
}
