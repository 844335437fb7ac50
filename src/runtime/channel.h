/* The memory that a recorded program shares with `hpcmem record`.
 *
 * Each thread writes records into a lane of its own, and each process has one more for what its
 * threads share. The recorder is another process, so the program needs no HDF5, and what it wrote
 * survives its crash. */
#pragma once

#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <time.h>

#define CHANNEL_VARIABLE "HPCMEM_CHANNEL"
#define CHANNEL_NAME "hpcmem-channel"
#define CHANNEL_FILE "/memfd:" CHANNEL_NAME
#define TRACER_LIBRARY "libhpcmem_tracer.so"

enum {
    CHANNEL_VERSION = 4,
    MOST_LANES = 8192,
    LANE_WORDS = 1 << 17,
    TURN_WORDS = LANE_WORDS / 4, /* the recorder is woken for so many, which fit in its cache */
    WANTED_BITS = 16,
    WISH_BYTES = 64, /* code is wanted in such pieces */
};

/* Times are in nanoseconds. */
#define MILLISECOND UINT64_C(1000000)
#define SECOND UINT64_C(1000000000)

enum lane_state { LANE_FREE, LANE_CLAIMED, LANE_OPEN, LANE_CLOSED };

/* A ring of words. Its two positions only grow, and wrap around at 2^32. */
struct lane {
    _Alignas(64) _Atomic uint32_t state;
    _Atomic uint32_t written;
    _Atomic uint32_t consumed;
    _Atomic uint32_t is_waiting;  /* for room */
    _Atomic uint32_t is_unwanted; /* the recorder needs no more of this thread's trace */
    uint32_t process;             /* a number that changes with each fork and exec */
    uint32_t pid;
    uint32_t tid; /* 0 in the lane of the process */
};

/* Why some code ran natively although it was to be traced, or was not even sampled. */
enum obstacle {
    OBSTACLE_PROCESSOR,
    OBSTACLE_EXECUTABLE_MEMORY,
    OBSTACLE_SIGNAL_HANDLER,
    OBSTACLE_SANDBOX,
    OBSTACLE_CODE_MAP,
    OBSTACLE_CODE_SIZE,
    OBSTACLE_GENERATED_CODE,
    OBSTACLE_INSTRUCTION,
    OBSTACLE_TIMER,
    OBSTACLE_THREADS,
    OBSTACLE_COUNT
};

/* Threads run translated until the deadline. Times are those of channel_now. */
struct burst_control {
    _Atomic uint32_t number; /* grows before the deadline is moved forward */
    _Atomic uint64_t deadline;

    /* While this is not 0, a sample in wanted code begins a burst of this length. */
    _Atomic uint64_t armed_length;
    _Atomic bool is_wanted[1 << WANTED_BITS];
};

struct channel {
    uint32_t version;
    uint32_t lane_count;
    bool only_samples;
    bool keeps_bursts; /* even for a program that was built with `hpcmem cc` */
    union {
        pthread_mutex_t life; /* the recorder holds it, so the kernel marks it if that dies */
        char life_room[64];   /* a program under an emulator has a mutex of another size */
    };
    _Atomic bool is_closed; /* the recorder takes no more */
    _Atomic bool wants_whole;
    _Atomic bool was_switched;  /* by hpcmem_start or hpcmem_stop */
    _Atomic uint32_t obstacles; /* a bit for each */
    _Atomic uint32_t processes;
    _Atomic uint32_t lanes_in_use; /* at most */
    _Atomic uint32_t doorbell;     /* wakes the recorder */
    struct burst_control burst;
    struct lane lanes[MOST_LANES];
};

enum { LANE_BYTES = LANE_WORDS * sizeof(uint64_t) };

/* The lanes' words follow the channel in its file. */
static inline uint64_t lane_offset(uint32_t lane)
{
    return (sizeof(struct channel) / LANE_BYTES + 1 + lane) * LANE_BYTES;
}

static inline uint64_t timespec_nanoseconds(struct timespec time)
{
    return (uint64_t)time.tv_sec * SECOND + (uint64_t)time.tv_nsec;
}

static inline uint64_t channel_now(void)
{
    struct timespec now = {0};
    clock_gettime(CLOCK_MONOTONIC, &now);
    return timespec_nanoseconds(now);
}

static inline void burst_begin(struct burst_control *burst, uint64_t deadline)
{
    burst->number++;
    burst->deadline = deadline;
}

static inline _Atomic bool *burst_wish(struct burst_control *burst, uint64_t address)
{
    return &burst->is_wanted[address / WISH_BYTES * UINT64_C(0x9e3779b97f4a7c15) >>
                             (64 - WANTED_BITS)];
}
