/* Turns the records of one thread into its segments of the store. */
#pragma once

#include "record/own/open_calls.h"
#include "record/own/recorded_process.h"
#include "record/own/run_filter.h"
#include "record/own/time_samples.h"

/* What all threads of a recording write to. */
struct trace_writer {
    struct trace_builder *builder;
    const struct channel *channel;
    const struct recorded_thread *owner; /* of the open segment */
    uint64_t windows;
    uint64_t segments;
    struct call_chain chain; /* the latest */

    /* So far. */
    uint64_t kept_words;
    uint64_t application_accesses;
    uint64_t sampled_ns;
    uint64_t tracer_ns; /* of the samples that fell into the tracer itself */
};

struct recorded_thread {
    struct trace_writer *writer;
    struct recorded_process *process;
    uint32_t tid;
    bool has_ended;

    bool is_traced;            /* between a RECORD_WINDOW and a RECORD_PAUSE */
    enum run_fate latest_fate; /* RUN_OUTSIDE_WINDOW before a window too */
    uint64_t window;
    uint64_t time;
    bool is_up_to_date; /* its next run needs no mark, label or segment before it */

    struct run_filter filter;
    struct open_calls calls;
    struct time_samples samples;
    uint64_t sampled_frame; /* the latest, or NO_VALUE */
};

struct recorded_thread *thread_create(struct trace_writer *writer, struct recorded_process *process,
                                      uint32_t tid, struct recording_window window);

/* Of words that hold whole records, reads about a turn's worth. Returns how many, or 0 if a record
 * is not sound. */
size_t thread_read(struct recorded_thread *thread, const uint64_t *words, size_t count);

/* These write what has been held back; the first for all threads of the process. */
void thread_store_heap(struct recorded_thread *thread);
void thread_store_samples(struct recorded_thread *thread);

void thread_destroy(struct recorded_thread *thread);
