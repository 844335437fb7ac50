/* The shared memory through which a program built with `hpcmem cc` hands its events to
 * `hpcmem record`. Each thread writes a ring of its own. The recorder is another process, so the
 * program needs no HDF5, and what it wrote survives its crash. */
#pragma once

#include <linux/futex.h>
#include <stdatomic.h>
#include <stdint.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#define CHANNEL_VARIABLE "HPCMEM_CHANNEL"
#define RUNTIME_LIBRARY "libhpcmem_runtime.so"

enum {
    CHANNEL_VERSION = 1,
    LANE_COUNT = 1024,
    LANE_EVENTS = 1 << 18,      /* so many that a thread's turn in the store is long */
    LONE_LANE_EVENTS = 1 << 14, /* used while there is one thread, to stay in the cache */
    MOST_MODULES = 2048,
    LARGEST_PIECE = 64, /* bytes in one access; longer ranges are split at multiples of it */
};

/* The first three equal the store's access kinds. A `pc` is a return address. */
enum event_kind {
    EVENT_LOAD,    /* value: the address */
    EVENT_STORE,   /* likewise */
    EVENT_MODIFY,  /* likewise */
    EVENT_CALL,    /* pc: in the caller; value: a pc in the callee */
    EVENT_RETURN,  /* pc: in the function that is left */
    EVENT_TIME,    /* value: a count that orders this thread among the others */
    EVENT_WINDOW,  /* recording goes on after a gap */
    EVENT_STACK,   /* value: an address in the thread's stack */
    EVENT_RESIZE,  /* value: the block that the following request replaces */
    EVENT_REQUEST, /* pc: in the allocating function; value: the size */
    EVENT_RESULT,  /* value: the block */
    EVENT_FREE,    /* pc: in the freeing function; value: the block */
};

struct event {
    uint64_t head; /* from the top: 8 bits of kind, 8 of size, 48 of pc */
    uint64_t value;
};

static inline struct event event_make(enum event_kind kind, uint64_t size, uint64_t pc,
                                      uint64_t value)
{
    return (struct event){(uint64_t)kind << 56 | size << 48 | pc, value};
}

static inline enum event_kind event_kind_of(struct event event)
{
    return (enum event_kind)(event.head >> 56);
}

static inline uint32_t event_size(struct event event)
{
    return event.head >> 48 & UINT8_MAX;
}

static inline uint64_t event_pc(struct event event)
{
    return event.head & ((UINT64_C(1) << 48) - 1);
}

enum lane_state { LANE_FREE, LANE_OPEN, LANE_CLOSED };

/* Both counts wrap around. */
struct lane {
    _Alignas(128) _Atomic uint32_t written;
    _Alignas(128) _Atomic uint32_t consumed;
    _Atomic uint32_t state;
    uint32_t tid;
    _Atomic uint32_t size; /* of the ring, a power of two; changes only while that is empty */
};

struct channel_module {
    uint64_t start;
    uint64_t end;
    uint64_t bias;
    char build_id[136];
    char path[4096];
};

/* In accesses of one thread. */
struct recording_window {
    uint64_t skip;
    uint64_t length; /* 0: to the end */
    uint64_t period; /* 0: once */
};

struct channel {
    /* These two stay first in every version. */
    uint32_t version;
    _Atomic uint32_t other_version; /* of a program that could not attach */

    uint32_t recorder_pid;
    struct recording_window window;

    _Atomic uint32_t program_pid; /* of the one process that is recorded */
    _Atomic uint32_t other_programs;
    _Atomic uint32_t lost_threads;
    _Atomic uint64_t lost_accesses; /* of signal handlers that interrupted the library */

    _Atomic uint32_t doorbell;     /* wakes the recorder */
    _Atomic uint32_t wants_flush;  /* the recorder clears it once all lanes are empty */
    _Atomic uint32_t is_closed;    /* the recorder takes no more */
    _Atomic uint32_t lanes_in_use; /* at most */
    _Atomic uint32_t module_count;
    _Atomic uint32_t was_switched; /* by hpcmem_start or hpcmem_stop */

    struct lane lanes[LANE_COUNT];
    struct channel_module modules[MOST_MODULES];
    struct event events[LANE_COUNT][LANE_EVENTS]; /* takes memory only where it is touched */
};

/* Sleeps while the word has this value, for a twentieth of a second at most. */
static inline void channel_wait(_Atomic uint32_t *word, uint32_t value)
{
    struct timespec timeout = {.tv_nsec = 50000000};
    syscall(SYS_futex, word, FUTEX_WAIT, value, &timeout, NULL, 0);
}

static inline void channel_wake(_Atomic uint32_t *word)
{
    syscall(SYS_futex, word, FUTEX_WAKE, INT32_MAX, NULL, NULL, 0);
}
