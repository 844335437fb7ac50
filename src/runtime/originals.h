/* The functions that this library stands in for, as the program would have called them. */
#pragma once

#include <dlfcn.h>
#include <malloc.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <sys/mman.h>
#include <sys/select.h>
#include <threads.h>

#define EXPORTED __attribute__((visibility("default")))

/* clang-format off */
#define FOR_EACH_ORIGINAL(DO) \
    DO(malloc) DO(calloc) DO(realloc) DO(free) \
    DO(aligned_alloc) DO(memalign) DO(posix_memalign) DO(valloc) \
    DO(mmap) DO(mremap) DO(munmap) DO(mprotect) DO(dlclose) \
    DO(sigaction) DO(pthread_sigmask) DO(sigaltstack) \
    DO(sigsuspend) DO(pselect) DO(ppoll) DO(epoll_pwait) \
    DO(pthread_create) DO(thrd_create) DO(pthread_cancel)
/* clang-format on */

/* NOLINTNEXTLINE(bugprone-macro-parentheses): it declares a member. */
#define DECLARE_ORIGINAL(name) __typeof__(name) *name;

struct originals {
    FOR_EACH_ORIGINAL(DECLARE_ORIGINAL)
};

extern struct originals found_originals;
extern atomic_bool originals_are_found;

void originals_find(void);

/* The first call comes before there are threads. Some C libraries allocate while they look up a
 * symbol, and then find `calloc` still NULL. */
static inline const struct originals *originals(void)
{
    if (!atomic_load_explicit(&originals_are_found, memory_order_relaxed))
        originals_find();
    return &found_originals;
}
