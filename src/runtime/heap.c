/* The linker sends the program's own calls of the allocator here. They are recorded outside the
 * recording window too, because the arrays that a window touches were allocated before it. */
#include "runtime/thread.h"

#include <malloc.h>
#include <stdlib.h>

static void record_change(const struct event *events, size_t count)
{
    struct thread *self = thread_acquire();
    if (!self)
        return;
    thread_keep_up(self);
    thread_advance_epoch(self);
    for (size_t i = 0; i < count; i++)
        thread_put(self, events[i]);
    thread_release(self);
}

static void record_allocation(uint64_t replaced, const void *block, size_t size, uint64_t pc)
{
    struct event events[] = {
        event_make(EVENT_RESIZE, 0, 0, replaced),
        event_make(EVENT_REQUEST, 0, pc, size),
        event_make(EVENT_RESULT, 0, 0, (uint64_t)(uintptr_t)block),
    };
    record_change(events, sizeof events / sizeof *events);
}

void *hpcmem_runtime_allocated(void *block, size_t size, uint64_t pc)
{
    record_allocation(0, block, size, pc);
    return block;
}

void hpcmem_runtime_freeing(const void *block, uint64_t pc)
{
    struct event event = event_make(EVENT_FREE, 0, pc, (uint64_t)(uintptr_t)block);
    if (block)
        record_change(&event, 1);
}

#define DEFINE_WRAPPER(result, name, ...) \
    result wrap_##name(__VA_ARGS__) EXPORTED_AS("__wrap_" #name); \
    result wrap_##name(__VA_ARGS__)

DEFINE_WRAPPER(void *, malloc, size_t size)
{
    return hpcmem_runtime_allocated(malloc(size), size, CALLER_PC);
}

DEFINE_WRAPPER(void *, calloc, size_t count, size_t size)
{
    return hpcmem_runtime_allocated(calloc(count, size), count * size, CALLER_PC);
}

DEFINE_WRAPPER(void *, aligned_alloc, size_t alignment, size_t size)
{
    return hpcmem_runtime_allocated(aligned_alloc(alignment, size), size, CALLER_PC);
}

DEFINE_WRAPPER(void *, memalign, size_t alignment, size_t size)
{
    return hpcmem_runtime_allocated(memalign(alignment, size), size, CALLER_PC);
}

DEFINE_WRAPPER(int, posix_memalign, void **block, size_t alignment, size_t size)
{
    int failure = posix_memalign(block, alignment, size);
    if (!failure)
        hpcmem_runtime_allocated(*block, size, CALLER_PC);
    return failure;
}

DEFINE_WRAPPER(void *, realloc, void *old, size_t size)
{
    volatile uint64_t replaced = (uint64_t)(uintptr_t)old; /* only the number is used later */
    void *block = realloc(old, size);
    record_allocation(replaced, block, size, CALLER_PC);
    return block;
}

DEFINE_WRAPPER(void, free, void *block)
{
    hpcmem_runtime_freeing(block, CALLER_PC);
    free(block);
}
