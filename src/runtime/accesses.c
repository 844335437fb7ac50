/* The hooks before each load and store, and the wrappers of memcpy, memmove and memset. */
#include "runtime/thread.h"

#include <string.h>

#define DEFINE_HOOK(name, kind, size) \
    void hook_##name(const void *address) EXPORTED_AS("__tsan_" #name); \
    void hook_##name(const void *address) \
    { \
        RECORD_ACCESS(kind, size, address); \
    }

#define DEFINE_HOOKS(size) \
    DEFINE_HOOK(read##size, EVENT_LOAD, size) \
    DEFINE_HOOK(write##size, EVENT_STORE, size) \
    DEFINE_HOOK(unaligned_read##size, EVENT_LOAD, size) \
    DEFINE_HOOK(unaligned_write##size, EVENT_STORE, size)

DEFINE_HOOKS(1)
DEFINE_HOOKS(2)
DEFINE_HOOKS(4)
DEFINE_HOOKS(8)
DEFINE_HOOKS(16)
DEFINE_HOOK(vptr_read, EVENT_LOAD, sizeof(void *))
DEFINE_HOOK(vptr_update, EVENT_STORE, sizeof(void *))

/* Clang calls these around code that the sanitizer should not judge. */
void ignore_begin(void) EXPORTED_AS("__tsan_ignore_thread_begin");
void ignore_begin(void)
{
}

void ignore_end(void) EXPORTED_AS("__tsan_ignore_thread_end");
void ignore_end(void)
{
}

/* Either end may be NULL. Loads and stores alternate, as they do in a real copy. */
static void record_range(const char *to, const char *from, size_t size, uint64_t pc, uint64_t stack)
{
    for (size_t done = 0; channel && done < size;) {
        size_t piece = LARGEST_PIECE - ((uintptr_t)(to ? to : from) + done) % LARGEST_PIECE;
        if (piece > size - done)
            piece = size - done;
        if (from)
            record_access(EVENT_LOAD, piece, from + done, pc, stack);
        if (to)
            record_access(EVENT_STORE, piece, to + done, pc, stack);
        done += piece;
    }
}

#define RECORD_RANGE(to, from, size) record_range(to, from, size, CALLER_PC, CALLER_STACK)

void read_range(const void *address, size_t size) EXPORTED_AS("__tsan_read_range");
void read_range(const void *address, size_t size)
{
    RECORD_RANGE(NULL, address, size);
}

void write_range(const void *address, size_t size) EXPORTED_AS("__tsan_write_range");
void write_range(const void *address, size_t size)
{
    RECORD_RANGE(address, NULL, size);
}

/* The linker sends calls to the first name. Clang 16 and later call the second themselves, and
 * _FORTIFY_SOURCE leads to the third. */
#define DEFINE_WRAPPERS(name, source_type, source_address) \
    void *wrap_##name(void *to, source_type source, size_t size) EXPORTED_AS("__wrap_" #name); \
    void *wrap_##name(void *to, source_type source, size_t size) \
    { \
        RECORD_RANGE(to, source_address, size); \
        return name(to, source, size); \
    } \
    void *hook_##name(void *to, source_type source, size_t size) EXPORTED_AS("__tsan_" #name) \
        __attribute__((alias("__wrap_" #name))); \
    void *check_##name(void *to, source_type source, size_t size, size_t room) \
        EXPORTED_AS("__wrap___" #name "_chk"); \
    void *check_##name(void *to, source_type source, size_t size, size_t room) \
    { \
        RECORD_RANGE(to, source_address, size); \
        return __builtin___##name##_chk(to, source, size, room); \
    }

DEFINE_WRAPPERS(memcpy, const void *, source)
DEFINE_WRAPPERS(memmove, const void *, source)
DEFINE_WRAPPERS(memset, int, NULL)
