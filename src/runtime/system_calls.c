#include "runtime/system_calls.h"

#include "runtime/actions.h"
#include "runtime/burst.h"
#include "runtime/code_cache.h"
#include "runtime/code_map.h"

#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

/* The lock is held throughout, so that no other thread translates the old code once more. */
static enum call_plan change_mapping(struct system_call call, long *result)
{
    uint64_t start = call.arguments[0];
    uint64_t end = saturating_add(start, call.arguments[1]);
    process_lock();
    bool touches_code = code_map_overlaps(start, end);
    if (touches_code) {
        code_cache_retire(start, end);
        code_map_expire();
        *result = machine_system_call(call);
    }
    process_unlock();
    return touches_code ? CALL_IS_DONE : CALL_IN_COPY;
}

static enum call_plan change_action(struct system_call call, long *result)
{
    const struct signal_action *wanted = pointer_to(call.arguments[1]);
    struct signal_action *old = pointer_to(call.arguments[2]);
    bool will_fail = call.arguments[3] != sizeof wanted->mask ||
                     (wanted && !machine_can_read(address_of(wanted))) ||
                     (old && !machine_can_read(address_of(old)));
    if (will_fail)
        return CALL_IN_COPY;
    *result = actions_exchange((int)call.arguments[0], wanted, old);
    return CALL_IS_DONE;
}

/* A filter may punish the calls that the dispatcher makes. */
static enum call_plan enter_sandbox(void)
{
    process_report(OBSTACLE_SANDBOX);
    burst_end_all();
    return CALL_NATIVELY;
}

enum call_plan system_call_plan(struct system_call call, long *result)
{
    switch (call.number) {
    case SYS_mmap:
        return call.arguments[3] & MAP_FIXED ? change_mapping(call, result) : CALL_IN_COPY;
    case SYS_munmap:
    case SYS_mremap:
    case SYS_mprotect:
    case SYS_pkey_mprotect:
        return change_mapping(call, result);
    case SYS_rt_sigaction:
        return change_action(call, result);
    case SYS_execve:
    case SYS_execveat:
        lane_add_sign(&this_thread.lane, RECORD_EXEC);
        return CALL_IN_COPY;
    case SYS_exit_group:
        burst_end_all();
        return CALL_NATIVELY;
    case SYS_exit:
    case SYS_rt_sigreturn:
        return CALL_NATIVELY;
    case SYS_prctl:
        return call.arguments[0] == PR_SET_SECCOMP ? enter_sandbox() : CALL_IN_COPY;
    case SYS_seccomp:
        return enter_sandbox();
    default:
        if (machine_call_ends_translation(call))
            return enter_sandbox();
        return machine_call_spawns(call) ? CALL_IN_SPAWNING_COPY : CALL_IN_COPY;
    }
}
