#include "runtime/process.h"

#include "runtime/machine.h"

#include <fcntl.h>
#include <limits.h>
#include <linux/futex.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>

/* The lock is our own, since other preloaded tools intercept the C library's. */
enum { UNLOCKED, LOCKED, AWAITED };

struct process this_process;

bool process_find_channel(void)
{
    const char *path = getenv(CHANNEL_VARIABLE);
    if (!path || strlen(path) >= sizeof this_process.channel_path)
        return false;
    memcpy(this_process.channel_path, path, strlen(path) + 1);

    /* A program that outlives its recorder may find another's file under that path. */
    char target[sizeof CHANNEL_FILE] = "";
    SYSTEM_CALL(SYS_readlinkat, (uint64_t)AT_FDCWD, address_of(path), address_of(target),
                sizeof target - 1);
    struct channel *channel =
        strcmp(target, CHANNEL_FILE) == 0 ? channel_map(path, 0, sizeof *channel) : NULL;
    if (channel && channel->version == CHANNEL_VERSION)
        this_process.channel = channel;
    return this_process.channel != NULL;
}

void process_open_lane(void)
{
    struct process *process = &this_process;
    lane_forget(&process->lane);
    process->lock = UNLOCKED;
    process->code_changers = 0;
    process->number = process->channel->processes++;
    process->pid = (uint32_t)SYSTEM_CALL(SYS_getpid, 0);
    if (!lane_open(&process->lane, process->channel, process->channel_path,
                   &(struct lane){.process = process->number, .pid = process->pid})) {
        process_report(OBSTACLE_THREADS);
        return;
    }
    char *path = lane_add(&process->lane, RECORD_PROGRAM, PATH_MAX, WAIT_FOREVER);
    memset(path, 0, PATH_MAX);
    SYSTEM_CALL(SYS_readlinkat, (uint64_t)AT_FDCWD, address_of("/proc/self/exe"), address_of(path),
                PATH_MAX - 1);
    if (process->was_switched)
        lane_add(&process->lane, RECORD_SWITCH, 0, WAIT_FOREVER);
    lane_publish(&process->lane);
}

void process_note_switch(void)
{
    struct process *process = &this_process;
    process->channel->was_switched = true;
    if (atomic_exchange(&process->was_switched, true) || !process->lane.lane)
        return;
    process_lock();
    lane_add(&process->lane, RECORD_SWITCH, 0, WAIT_FOREVER);
    lane_publish(&process->lane);
    process_unlock();
}

bool process_is_itself(void)
{
    return SYSTEM_CALL(SYS_getpid, 0) == this_process.pid;
}

void process_lock(void)
{
    if (atomic_compare_exchange_strong(&this_process.lock, &(uint32_t){UNLOCKED}, LOCKED))
        return;
    while (atomic_exchange(&this_process.lock, AWAITED) != UNLOCKED)
        SYSTEM_CALL(SYS_futex, address_of(&this_process.lock), FUTEX_WAIT_PRIVATE, AWAITED);
}

void process_unlock(void)
{
    if (atomic_exchange(&this_process.lock, UNLOCKED) == AWAITED)
        SYSTEM_CALL(SYS_futex, address_of(&this_process.lock), FUTEX_WAKE_PRIVATE, 1);
}

void process_report(enum obstacle obstacle)
{
    this_process.channel->obstacles |= 1U << obstacle;
}

void *process_map(size_t size, int protection)
{
    long memory = SYSTEM_CALL(SYS_mmap, 0, size, (uint64_t)protection,
                              MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, UINT64_MAX, 0);
    return call_has_failed(memory) ? NULL : pointer_to((uint64_t)memory);
}

void process_unmap(void *memory, size_t size)
{
    if (memory)
        SYSTEM_CALL(SYS_munmap, address_of(memory), size);
}
