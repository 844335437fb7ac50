#include "record/own/channel_host.h"

#include "base/number.h"
#include "base/text.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/futex.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

/* The limit on files holds for this one too, though it takes memory only where it is used. */
static uint32_t count_possible_lanes(void)
{
    enum { FEWEST_LANES = 2 };
    struct rlimit limit = {RLIM_INFINITY, RLIM_INFINITY};
    getrlimit(RLIMIT_FSIZE, &limit);
    uint32_t count = MOST_LANES;
    while (count > FEWEST_LANES && lane_offset(count) > limit.rlim_cur)
        count--;
    return count;
}

static void hold_life(pthread_mutex_t *life)
{
    pthread_mutexattr_t attributes;
    pthread_mutexattr_init(&attributes);
    pthread_mutexattr_setpshared(&attributes, PTHREAD_PROCESS_SHARED);
    pthread_mutexattr_setrobust(&attributes, PTHREAD_MUTEX_ROBUST);
    pthread_mutex_init(life, &attributes);
    pthread_mutexattr_destroy(&attributes);
    pthread_mutex_lock(life);
}

static void prepend_to_variable(const char *name, const char *value)
{
    const char *old = getenv(name);
    char *joined = old && *old ? text_format("%s:%s", value, old) : text_copy(value);
    setenv(name, joined, true);
    free(joined);
}

/* A path, because scripts and launchers close descriptors that they do not know. */
static char *path_of_descriptor(int descriptor)
{
    return text_format("/proc/%d/fd/%d", getpid(), descriptor);
}

static void prepare_environment(const struct channel_host *host, const char *tracer_library)
{
    char *channel = path_of_descriptor(host->descriptor);
    setenv(CHANNEL_VARIABLE, channel, true);
    free(channel);
    /* The loader splits its list at these, and knows no quotes. */
    char *library = strpbrk(tracer_library, " :")
                        ? path_of_descriptor(open(tracer_library, O_RDONLY | O_CLOEXEC))
                        : text_copy(tracer_library);
    prepend_to_variable("LD_PRELOAD", library);
    free(library);
    prepend_to_variable("ASAN_OPTIONS", "verify_asan_link_order=0");
}

bool channel_host_open(struct channel_host *host, const char *tracer_library, struct error *error)
{
    *host = (struct channel_host){.lane_count = count_possible_lanes(),
                                  .descriptor = memfd_create(CHANNEL_NAME, MFD_CLOEXEC),
                                  .words = allocate(MOST_LANES, sizeof *host->words)};
    uint64_t size = lane_offset(host->lane_count);
    void *memory = MAP_FAILED;
    if (host->descriptor >= 0 && ftruncate(host->descriptor, (off_t)size) == 0)
        memory = mmap(NULL, sizeof *host->channel, PROT_READ | PROT_WRITE, MAP_SHARED,
                      host->descriptor, 0);
    if (memory == MAP_FAILED)
        return FAIL(error, "cannot share %s of memory with the program: %s; raise ulimit -f",
                    format_size(size).text, strerror(errno));
    host->channel = memory;
    host->channel->version = CHANNEL_VERSION;
    host->channel->lane_count = host->lane_count;
    hold_life(&host->channel->life);
    prepare_environment(host, tracer_library);
    return true;
}

const uint64_t *channel_host_words(struct channel_host *host, uint32_t lane)
{
    if (!host->words[lane]) {
        void *memory = mmap(NULL, LANE_BYTES, PROT_READ, MAP_SHARED, host->descriptor,
                            (off_t)lane_offset(lane));
        host->words[lane] = require_memory(memory == MAP_FAILED ? NULL : memory);
    }
    return host->words[lane];
}

void channel_host_consume(struct lane *lane, uint32_t position)
{
    lane->consumed = position;
    if (atomic_exchange(&lane->is_waiting, false))
        syscall(SYS_futex, &lane->consumed, FUTEX_WAKE, 1);
}

void channel_host_wait(const struct channel_host *host, uint32_t rings, uint64_t deadline)
{
    struct timespec until = {(time_t)(deadline / SECOND), (long)(deadline % SECOND)};
    syscall(SYS_futex, &host->channel->doorbell, FUTEX_WAIT_BITSET, rings, &until, NULL,
            FUTEX_BITSET_MATCH_ANY);
}

void channel_host_dismiss(const struct channel_host *host)
{
    host->channel->is_closed = true;
}

void channel_host_close(struct channel_host *host)
{
    for (uint32_t i = 0; i < host->lane_count; i++)
        if (host->words[i])
            munmap(host->words[i], LANE_BYTES);
    free(host->words);
    if (host->channel) {
        channel_host_dismiss(host);
        pthread_mutex_unlock(&host->channel->life);
        munmap(host->channel, sizeof *host->channel);
    }
    if (host->descriptor >= 0)
        close(host->descriptor);
}
