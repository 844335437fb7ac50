#include "base/memory.h"

#include "base/error.h"
#include "base/number.h"

#include <malloc.h>
#include <stdatomic.h>
#include <sys/mman.h>

enum { HUGE_PAGE = 2 << 20, SMALLEST_MAPPED_BLOCK = 1 << 20, KEPT_FREE_HEAP = 4 << 20 };

enum { LARGEST_REUSED_BLOCK = 16 << 20 };

/* Given back when memory runs out, so that the output can still be removed or finished. */
enum { RESERVE_SIZE = 2 << 20 };
static void *_Atomic reserve;
static atomic_bool is_finishing;
static _Thread_local bool has_run_out;

/* Left alone, glibc moves ever larger blocks into the heap. The holes that they leave there make
 * resident memory grow with the length of a job. The heap still serves the buffers that each
 * opening of an HDF5 file needs, since fresh pages for them would cost more than the rest of it. */
void memory_configure(void)
{
    mallopt(M_MMAP_THRESHOLD, SMALLEST_MAPPED_BLOCK);
    mallopt(M_TRIM_THRESHOLD, KEPT_FREE_HEAP);
    reserve = malloc(RESERVE_SIZE);
}

void memory_reuse_blocks(void)
{
    mallopt(M_MMAP_THRESHOLD, LARGEST_REUSED_BLOCK);
    mallopt(M_TRIM_THRESHOLD, 2 * LARGEST_REUSED_BLOCK);
}

static void accept_any(size_t bytes)
{
    (void)bytes;
}

static void (*announce)(size_t bytes) = accept_any;

void memory_set_guard(void (*guard)(size_t bytes))
{
    announce = guard;
}

void memory_begin_finishing(void)
{
    is_finishing = true;
}

static _Noreturn void run_out_of_memory(void)
{
    has_run_out = true;
    free(atomic_exchange(&reserve, NULL));
    fatal("error: out of memory; give each rank more memory, or use more nodes");
}

void *require_memory(void *memory)
{
    if (!memory)
        run_out_of_memory();
    return memory;
}

bool memory_handle_failure(void)
{
    if (has_run_out)
        return false;
    void *spare = is_finishing ? atomic_exchange(&reserve, NULL) : NULL;
    free(require_memory(spare));
    return true;
}

static size_t round_to_huge_pages(size_t bytes)
{
    return (bytes + HUGE_PAGE - 1) & ~(size_t)(HUGE_PAGE - 1);
}

/* Filling a large array costs more in page faults than in stores, unless the pages are huge. */
static void *prefer_huge_pages(void *memory, size_t bytes)
{
    enum { SMALL_PAGE = 4096 };
    if (bytes >= 2 * (size_t)HUGE_PAGE) {
        /* From the page boundary below, or the allocator could no longer remap the block whole. */
        size_t lead = (uintptr_t)memory % SMALL_PAGE;
        madvise((char *)memory - lead, lead + malloc_usable_size(memory), MADV_HUGEPAGE);
    }
    return memory;
}

void *allocate(size_t count, size_t size)
{
    announce(count * size);
    void *memory = require_memory(calloc(count ? count : 1, size ? size : 1));
    return prefer_huge_pages(memory, count * size);
}

void *reallocate(void *memory, size_t count, size_t size)
{
    announce(count * size - min_u64(count * size, malloc_usable_size(memory)));
    memory = require_memory(reallocarray(memory, count ? count : 1, size ? size : 1));
    return prefer_huge_pages(memory, count * size);
}

void *allocate_table(size_t bytes)
{
    if (bytes < HUGE_PAGE)
        return allocate(bytes, 1);

    /* The kernel uses huge pages only for aligned ranges: map one too many and trim. */
    size_t size = round_to_huge_pages(bytes);
    announce(size);
    char *mapped =
        mmap(NULL, size + HUGE_PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    require_memory(mapped == MAP_FAILED ? NULL : mapped);
    size_t lead = round_to_huge_pages((uintptr_t)mapped) - (uintptr_t)mapped;
    if (lead > 0)
        munmap(mapped, lead);
    munmap(mapped + lead + size, HUGE_PAGE - lead);
    madvise(mapped + lead, size, MADV_HUGEPAGE);
    return mapped + lead;
}

void release_table(void *memory, size_t bytes)
{
    if (bytes < HUGE_PAGE)
        free(memory);
    else if (memory)
        munmap(memory, round_to_huge_pages(bytes));
}
