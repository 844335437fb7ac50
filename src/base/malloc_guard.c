/* Libraries crash on a failed allocation, or take it for absent data. A program's own malloc comes
 * before that of any library, so no library here sees one fail. The work is still done by the
 * allocator that would have done it: the C library's, the MPI's, or a preloaded one. */
#include "base/memory.h"

#include <dlfcn.h>

static struct {
    void *(*malloc)(size_t size);
    void *(*calloc)(size_t count, size_t size);
    void *(*realloc)(void *memory, size_t size);
} next;

/* The first allocation comes before any thread. In older C libraries dlsym allocates too, but
 * manages without. */
static bool find_allocator(void)
{
    static bool has_begun;
    if (!has_begun) {
        has_begun = true;
        *(void **)&next.malloc = dlsym(RTLD_NEXT, "malloc");
        *(void **)&next.calloc = dlsym(RTLD_NEXT, "calloc");
        *(void **)&next.realloc = dlsym(RTLD_NEXT, "realloc");
    }
    return next.realloc != NULL;
}

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
void *malloc(size_t size)
{
    if (!find_allocator())
        return NULL;
    void *memory = next.malloc(size);
    while (!memory && size > 0 && memory_handle_failure())
        memory = next.malloc(size);
    return memory;
}

void *calloc(size_t count, size_t size)
{
    if (!find_allocator())
        return NULL;
    void *memory = next.calloc(count, size);
    while (!memory && count > 0 && size > 0 && memory_handle_failure())
        memory = next.calloc(count, size);
    return memory;
}

void *realloc(void *old, size_t size)
{
    if (!find_allocator())
        return NULL;
    void *memory = next.realloc(old, size);
    while (!memory && size > 0 && memory_handle_failure())
        memory = next.realloc(old, size);
    return memory;
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
