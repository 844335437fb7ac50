#include "runtime/process.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/mman.h>

struct channel *channel;
_Alignas(128) _Atomic uint64_t process_epoch = 1;
_Atomic bool process_is_stopped;

void process_ring(void)
{
    int saved = errno;
    atomic_fetch_add(&channel->doorbell, 1);
    channel_wake(&channel->doorbell);
    errno = saved;
}

bool process_wait(_Atomic uint32_t *word, uint32_t value)
{
    int saved = errno;
    while (atomic_load(word) == value && !atomic_load(&channel->is_closed)) {
        process_ring();
        channel_wait(word, value);
        if (kill((pid_t)channel->recorder_pid, 0) != 0 && errno == ESRCH)
            atomic_store(&channel->is_closed, true);
    }
    errno = saved;
    return !atomic_load(&channel->is_closed);
}

bool process_flush(void)
{
    atomic_store(&channel->wants_flush, true);
    return process_wait(&channel->wants_flush, true);
}

bool process_enters_first(uint64_t pc)
{
    enum { SLOT_BITS = 18, MOST_PROBES = 16 };
    static _Atomic uint64_t entered[(1 << SLOT_BITS) + MOST_PROBES];
    _Atomic uint64_t *slots = &entered[pc * 0x9e3779b97f4a7c15U >> (64 - SLOT_BITS)];
    for (size_t i = 0; i < MOST_PROBES; i++) {
        uint64_t found = atomic_load_explicit(&slots[i], memory_order_relaxed);
        if (found == 0 && atomic_compare_exchange_strong(&slots[i], &found, pc))
            return true;
        if (found == pc)
            break;
    }
    return false;
}

/* The child of a fork would write into its parent's lanes. */
static void detach(void)
{
    channel = NULL;
}

static bool claim(struct channel *shared)
{
    if (shared->version != CHANNEL_VERSION) {
        atomic_store(&shared->other_version, CHANNEL_VERSION);
        return false;
    }
    uint32_t nobody = 0;
    if (atomic_compare_exchange_strong(&shared->program_pid, &nobody, (uint32_t)getpid()))
        return true;
    atomic_fetch_add(&shared->other_programs, 1);
    return false;
}

static void attach(void)
{
    const char *path = getenv(CHANNEL_VARIABLE);
    int descriptor = path ? open(path, O_RDWR | O_CLOEXEC) : -1;
    if (descriptor < 0)
        return;
    struct channel *shared =
        mmap(NULL, sizeof *shared, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, 0);
    close(descriptor);
    if (shared == MAP_FAILED)
        return;
    if (!claim(shared)) {
        munmap(shared, sizeof *shared);
        return;
    }
    madvise(shared, sizeof *shared, MADV_DONTDUMP);
    pthread_atfork(NULL, NULL, detach);
    channel = shared;
}

/* Every instrumented object file calls this from a constructor. */
void start_module(void) EXPORTED_AS("__tsan_init");
void start_module(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    int saved = errno;
    pthread_once(&once, attach);
    if (channel)
        process_list_modules();
    errno = saved;
}

void hpcmem_runtime_switch(bool is_on)
{
    if (channel)
        atomic_store(&channel->was_switched, true);
    atomic_store(&process_is_stopped, !is_on);
    atomic_fetch_add(&process_epoch, 1);
}

void stop_recording(void) EXPORTED_AS("hpcmem_stop");
void stop_recording(void)
{
    hpcmem_runtime_switch(false);
}

void stop_from_fortran(void) EXPORTED_AS("hpcmem_stop_");
void stop_from_fortran(void)
{
    stop_recording();
}
