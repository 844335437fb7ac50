#include "runtime/thread.h"

#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>

_Thread_local struct thread this_thread;

enum { SMALLEST_PAGE = 4096, LARGEST_PAGE = 64 << 10 };

void *thread_area_create(void)
{
    char *memory = process_map(LARGEST_PAGE + THREAD_AREA_SIZE, PROT_READ | PROT_WRITE);
    if (memory)
        SYSTEM_CALL(SYS_mprotect, address_of(memory), LARGEST_PAGE, PROT_NONE);
    return memory ? memory + LARGEST_PAGE : NULL;
}

void thread_area_destroy(void *area)
{
    process_unmap((char *)area - LARGEST_PAGE, LARGEST_PAGE + THREAD_AREA_SIZE);
}

bool thread_may_write(void)
{
    /* A thread that seems translated here is in a signal handler that we do not know of. */
    return this_thread.lane.lane && !this_thread.is_translated && process_is_itself();
}

struct usage thread_usage(void)
{
    struct rusage counts = {0};
    struct timespec running = {0};
    SYSTEM_CALL(SYS_getrusage, RUSAGE_THREAD, address_of(&counts));
    SYSTEM_CALL(SYS_clock_gettime, CLOCK_THREAD_CPUTIME_ID, address_of(&running));
    struct timespec in_kernel = {counts.ru_stime.tv_sec, counts.ru_stime.tv_usec * 1000};
    return (struct usage){timespec_nanoseconds(running), timespec_nanoseconds(in_kernel),
                          channel_now(), (uint64_t)(counts.ru_minflt + counts.ru_majflt)};
}

/* Of a stack that the program has made itself, only the current page is sure to be there. */
static uint64_t readable_stack(uint64_t pointer)
{
    const struct thread *thread = &this_thread;
    if (thread->stack_low <= pointer && pointer < thread->stack_high)
        return thread->stack_high - pointer;
    return machine_can_read(pointer) ? SMALLEST_PAGE - pointer % SMALLEST_PAGE : 0;
}

bool thread_add_snapshot(enum record_kind kind, const void *head, size_t head_size,
                         struct frame frame, size_t most_stack, uint64_t deadline)
{
    size_t stack = min_u64(readable_stack(frame.stack_pointer), most_stack);
    stack -= stack % sizeof(uint64_t);
    char *content = lane_add(&this_thread.lane, kind, head_size + sizeof frame + stack, deadline);
    if (!content)
        return false;
    if (head)
        memcpy(content, head, head_size);
    memcpy(content + head_size, &frame, sizeof frame);
    memcpy(content + head_size + sizeof frame, pointer_to(frame.stack_pointer), stack);
    return true;
}

uint64_t thread_set_mask(uint64_t mask)
{
    uint64_t replaced = 0;
    SYSTEM_CALL(SYS_rt_sigprocmask, SIG_SETMASK, address_of(&mask), address_of(&replaced),
                sizeof mask);
    return replaced;
}
