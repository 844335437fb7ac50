#include "calls/call_log.h"

static void note_previous(struct call_log *log)
{
    if (log->previous != NO_INDEX)
        ARRAY_PUSH(&log->steps, ((struct logged_step){STEP_NOTE, log->previous}));
}

static bool cancel_call(struct call_log *log, uint64_t address)
{
    for (size_t i = log->calls.count; i-- > 0;)
        if (log->is_balanced || log->calls.items[i].return_address == address) {
            log->steps.count = log->calls.items[i].steps_before;
            log->calls.count = i;
            return true;
        }
    return false;
}

static void add_step(struct call_log *log, uint32_t block)
{
    const struct waypoint *to = &log->waypoints[block];
    if (log->previous != NO_INDEX) {
        const struct waypoint *from = &log->waypoints[log->previous];
        if (from->branch == BRANCH_RETURN && cancel_call(log, to->start))
            return;
        /* Where only the real stack can tell which calls stay open, none may cancel later. */
        if (step_is_call(from, to, log->is_balanced))
            ARRAY_PUSH(&log->calls, ((struct open_call){from->end, log->steps.count}));
        else if (from->branch == BRANCH_RETURN || (step_may_unwind(from, to) && !from->is_stub))
            log->calls.count = 0;
    }
    note_previous(log);
    ARRAY_PUSH(&log->steps, ((struct logged_step){STEP_ENTER, block}));
}

void call_log_block(struct call_log *log, uint32_t block, uint32_t count)
{
    const struct waypoint *point = &log->waypoints[block];
    bool again_matters = step_matters(point, point, log->is_balanced);
    for (uint32_t i = 0; i < (again_matters ? count : 1); i++) {
        if (log->previous == NO_INDEX ||
            step_matters(&log->waypoints[log->previous], point, log->is_balanced))
            add_step(log, block);
        log->previous = block;
    }
}

void call_log_mark(struct call_log *log, enum mark_kind kind)
{
    note_previous(log);
    ARRAY_PUSH(&log->steps, ((struct logged_step){STEP_MARK, kind}));
    log->calls.count = 0;
    log->previous = NO_INDEX;
}

void call_log_replay(const struct call_log *log, struct call_stack *stack)
{
    for (size_t i = 0; i < log->steps.count; i++) {
        struct logged_step step = log->steps.items[i];
        if (step.action == STEP_MARK)
            call_stack_mark(stack, (enum mark_kind)step.operand);
        else if (step.action == STEP_ENTER)
            call_stack_enter(stack, &log->waypoints[step.operand]);
        else
            stack->previous = log->waypoints[step.operand];
    }
    if (log->previous != NO_INDEX)
        stack->previous = log->waypoints[log->previous];
}

void call_log_free(struct call_log *log)
{
    free(log->steps.items);
    free(log->calls.items);
}
