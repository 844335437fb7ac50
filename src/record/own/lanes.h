/* Empties the channel's lanes, and keeps the processes and threads that they belong to. */
#pragma once

#include "record/own/channel_host.h"
#include "record/own/recorded_thread.h"

/* Both are NULL while the lane is not known to be open, and `thread` in a process's own lane. */
struct lane_owner {
    struct recorded_process *process;
    struct recorded_thread *thread;
};

struct lanes {
    struct channel_host host;
    struct trace_writer writer;
    struct module_files files;
    struct process_row common; /* what all processes begin with */
    struct recording_window window;
    bool keeps_any_sample; /* because not even a small run is traced whole */

    struct lane_owner owners[MOST_LANES];
    ARRAY(struct recorded_process *) processes; /* until all of them is stored */
    ARRAY(struct recorded_thread *) threads;

    bool has_seen_process;
    bool has_missed_program; /* one that a process became, and that did not load the tracer */
    bool is_damaged;
};

/* Reads the lanes that have a turn's worth of words, or else all. Returns whether it read any. */
bool lanes_read(struct lanes *lanes, bool reads_all);

/* Reads all, and frees the lanes of processes that have ended. */
void lanes_sweep(struct lanes *lanes);

/* For the processes that have not ended, and of those only for one unless `pid` is 0. */
void lanes_flag_processes(struct lanes *lanes, uint32_t pid, uint64_t flags);

bool lanes_have_wishes(const struct lanes *lanes);

/* Writes all that was held back, so that the part's tables stand on their own. */
void lanes_store(struct lanes *lanes);

void lanes_free(struct lanes *lanes);
