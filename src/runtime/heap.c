#include "runtime/heap.h"

#include "runtime/burst.h"
#include "runtime/code_changes.h"
#include "runtime/code_map.h"
#include "runtime/dispatcher.h"
#include "runtime/originals.h"

#include <errno.h>
#include <stdarg.h>

enum { MEDIUM_SIZE = 16 << 10, LARGE_SIZE = 1 << 20, FULL_ALLOWANCE = 20000 };
enum { SMALL_SNAPSHOT = 512, LARGE_SNAPSHOT = 2048 };

static const uint32_t allowance_per_tick[SIZE_CLASSES] = {2, 8, 20};

/* A bit for every 16 bytes says that a tracked block begins there. Addresses that lie gigabytes
 * apart can share one, which at worst leaves a block's release unnoticed. */
enum { MARK_BITS = 27, GRAIN_BITS = 4 };
static _Atomic uint64_t marks[(1 << MARK_BITS) / 64];

static size_t size_class(size_t size)
{
    return (size_t)(size >= MEDIUM_SIZE) + (size >= LARGE_SIZE);
}

static _Atomic uint64_t *find_mark(uint64_t address, uint64_t *bit)
{
    uint64_t number = (address >> GRAIN_BITS) % (1 << MARK_BITS);
    *bit = UINT64_C(1) << number % 64;
    return &marks[number / 64];
}

void heap_begin_thread(void)
{
    for (size_t i = 0; i < SIZE_CLASSES; i++)
        this_thread.allowance[i] = this_process.channel->only_samples ? 0 : FULL_ALLOWANCE;
}

void heap_renew_allowance(void)
{
    uint32_t *allowance = this_thread.allowance;
    for (size_t i = 0; !this_process.channel->only_samples && i < SIZE_CLASSES; i++)
        allowance[i] = (uint32_t)min_u64(allowance[i] + allowance_per_tick[i], FULL_ALLOWANCE);
    this_thread.least_tracked_size = 0;
}

/* Another thread's accesses belong to a new block only after that thread has noted a later time.
 * Making it do so is costly, so of many small blocks in a row only the first few get that. */
static void show_to_other_threads(uint64_t size, uint64_t now)
{
    enum { SMALL_BLOCKS_SHOWN = 256, PAUSE_NANOSECONDS = 20000000 };
    struct thread *thread = &this_thread;
    if (now - thread->showing_since > PAUSE_NANOSECONDS) {
        thread->showing_since = now;
        thread->small_blocks_shown = 0;
    }
    if (size >= MEDIUM_SIZE || thread->small_blocks_shown++ < SMALL_BLOCKS_SHOWN)
        burst_recall_all();
}

struct new_block {
    struct allocation allocation;
    struct frame frame;
    uint64_t caller;
};

static void log_allocation(void *opaque)
{
    const struct new_block *block = opaque;
    struct thread *thread = &this_thread;
    uint32_t *allowance = &thread->allowance[size_class(block->allocation.size)];
    if (!thread->is_in_burst && *allowance > 0)
        --*allowance;
    if (!thread_may_write())
        return;
    if (!thread->is_in_burst) {
        process_lock();
        code_map_notice(block->caller);
        process_unlock();
    }
    uint64_t bit;
    _Atomic uint64_t *mark = find_mark(block->allocation.address, &bit);
    *mark |= bit;
    uint64_t now = channel_now();
    lane_add_word(&thread->lane, RECORD_TIME, now);
    thread_add_snapshot(RECORD_ALLOCATION, &block->allocation, sizeof block->allocation,
                        block->frame,
                        block->allocation.size < MEDIUM_SIZE ? SMALL_SNAPSHOT : LARGE_SNAPSHOT,
                        shortly_after_burst(this_process.channel));
    lane_publish(&thread->lane);
    show_to_other_threads(block->allocation.size, now);
}

static void log_release(void *block)
{
    uint64_t bit;
    _Atomic uint64_t *mark = find_mark(address_of(block), &bit);
    *mark &= ~bit;
    if (!thread_may_write())
        return;
    lane_add_word(&this_thread.lane, RECORD_TIME, channel_now());
    lane_add_word(&this_thread.lane, RECORD_RELEASE, address_of(block));
    lane_publish(&this_thread.lane);
}

__attribute__((noinline)) static void track(struct allocation allocation, const void *caller)
{
    struct new_block block = {allocation, machine_calling_frame(), address_of(caller)};
    run_natively(log_allocation, &block);
}

static inline bool is_worth_tracking(size_t size)
{
    struct thread *thread = &this_thread;
    if (thread->is_in_burst || thread->allowance[size_class(size)] > 0)
        return true;
    if (size < MEDIUM_SIZE)
        thread->least_tracked_size = MEDIUM_SIZE;
    /* A tick may have begun a burst just before that. */
    atomic_signal_fence(memory_order_seq_cst);
    if (thread->is_in_burst)
        thread->least_tracked_size = 0;
    return false;
}

/* Inlined, so that the return address is that of the exported function. */
__attribute__((always_inline)) static inline void *allocated(void *block, size_t size)
{
    if (is_worth_tracking(size) && block)
        track((struct allocation){address_of(block), size, false}, __builtin_return_address(0));
    return block;
}

static inline bool is_tracked(const void *block)
{
    uint64_t bit;
    return atomic_load_explicit(find_mark(address_of(block), &bit), memory_order_relaxed) & bit;
}

/* Comes before the release itself, after which another thread may get the same address. */
static inline void releasing(void *block)
{
    if (is_tracked(block))
        run_natively(log_release, block);
}

/* Some programs do little but call malloc and free. Their common paths are one test and a jump. */

__attribute__((noinline)) static void *allocate_with_care(size_t size)
{
    return allocated(originals()->malloc(size), size);
}

EXPORTED void *malloc(size_t size)
{
    if (LIKELY(size < this_thread.least_tracked_size))
        return found_originals.malloc(size);
    return allocate_with_care(size);
}

__attribute__((noinline)) static void free_with_care(void *block)
{
    releasing(block);
    if (originals()->free)
        originals()->free(block);
}

EXPORTED void free(void *ptr)
{
    if (LIKELY(found_originals.free && !is_tracked(ptr)))
        found_originals.free(ptr);
    else
        free_with_care(ptr);
}

EXPORTED void *calloc(size_t nmemb, size_t size)
{
    return originals()->calloc ? allocated(originals()->calloc(nmemb, size), nmemb * size) : NULL;
}

EXPORTED void *realloc(void *ptr, size_t size)
{
    releasing(ptr);
    return allocated(originals()->realloc(ptr, size), size);
}

EXPORTED void *aligned_alloc(size_t alignment, size_t size)
{
    return allocated(originals()->aligned_alloc(alignment, size), size);
}

EXPORTED void *memalign(size_t alignment, size_t size)
{
    return allocated(originals()->memalign(alignment, size), size);
}

EXPORTED void *valloc(size_t size)
{
    return allocated(originals()->valloc(size), size);
}

EXPORTED int posix_memalign(void **memptr, size_t alignment, size_t size)
{
    int cause = originals()->posix_memalign(memptr, alignment, size);
    allocated(cause ? NULL : *memptr, size);
    return cause;
}

EXPORTED void *mmap(void *addr, size_t len, int prot, int flags, int fd, off_t offset)
{
    void *block = originals()->mmap(addr, len, prot, flags, fd, offset);
    if (flags & MAP_FIXED)
        code_changes_note(addr, len);
    if (is_worth_tracking(len) && block != MAP_FAILED)
        track((struct allocation){address_of(block), len, (flags & MAP_ANONYMOUS) != 0},
              __builtin_return_address(0));
    return block;
}

EXPORTED __attribute__((alias("mmap"))) __typeof__(mmap64) mmap64;

EXPORTED void *mremap(void *addr, size_t old_len, size_t new_len, int flags, ...)
{
    va_list more;
    va_start(more, flags);
    void *wanted = flags & (MREMAP_FIXED | MREMAP_DONTUNMAP) ? va_arg(more, void *) : NULL;
    va_end(more);
    releasing(addr);
    void *block = originals()->mremap(addr, old_len, new_len, flags, wanted);
    code_changes_note(addr, old_len);
    if (is_worth_tracking(new_len) && block != MAP_FAILED)
        track((struct allocation){address_of(block), new_len, true}, __builtin_return_address(0));
    return block;
}

EXPORTED int munmap(void *addr, size_t len)
{
    releasing(addr);
    int result = originals()->munmap(addr, len);
    code_changes_note(addr, len);
    return result;
}
