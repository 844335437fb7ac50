/* What the threads of a recorded process share. */
#pragma once

#include "runtime/lane_writer.h"

struct process {
    struct channel *channel; /* NULL unless `hpcmem record` runs the program */
    char channel_path[64];
    uint32_t number;
    uint32_t pid;
    struct lane_writer lane;
    _Atomic uint32_t lock;

    atomic_bool is_stopped; /* by hpcmem_stop */
    atomic_bool was_switched;
    atomic_bool stays_native;
    atomic_uint code_changers; /* native threads that may be changing code right now */
    atomic_bool code_is_suspect;
};

extern struct process this_process;

/* False if there is no recorder. */
bool process_find_channel(void);

/* For a forked child too. The lane stays closed if none can be had. */
void process_open_lane(void);

/* Tells the recorder that the program chooses its part. It takes the lock. */
void process_note_switch(void);

/* False in a child that shares or has copied our memory without our knowing, as after vfork. */
bool process_is_itself(void);

/* For the code, the signal actions, the process's lane and the list of translated threads. The
 * holder must run natively, with all signals blocked. */
void process_lock(void);
void process_unlock(void);

void process_report(enum obstacle obstacle);

/* Anonymous memory, or NULL. */
void *process_map(size_t size, int protection);
void process_unmap(void *memory, size_t size);
