/* One program in one process. A fork or an exec begins a new one. */
#pragma once

#include "record/own/coverage.h"
#include "record/own/heap_events.h"
#include "record/own/recipe.h"

struct recorded_process {
    uint32_t number; /* as in its lanes */
    uint32_t pid;
    uint32_t lane; /* its own, or NO_INDEX */
    char *program;
    struct address_space space;
    ARRAY(struct recipe *) recipes; /* by block; NULL for the tracer's own */
    struct coverage coverage;
    struct heap_events held_events;

    bool has_ended;
    bool tries_exec;     /* as the last thing that it was seen to do */
    size_t thread_count; /* that the recorder still has */

    struct process_row row; /* as it should be */
    struct process_row stored;
    uint64_t first_row; /* plus 1; 0 while the part has nothing of it */
};

/* Takes one record of its lane. False if that is not sound. */
bool process_read_record(struct recorded_process *process, struct record_head head,
                         const uint64_t *content, struct module_files *files,
                         struct trace_builder *builder);

/* Adds a row to the part, unless the latest still holds. */
void process_store(struct recorded_process *process, struct trace_builder *builder);

/* Once it has ended. Its threads may still hold samples. */
void process_forget_code(struct recorded_process *process);
void process_destroy(struct recorded_process *process);
