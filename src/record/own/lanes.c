#include "record/own/lanes.h"

#include <errno.h>
#include <signal.h>
#include <string.h>

static uint32_t count_lanes(const struct lanes *lanes)
{
    return (uint32_t)min_u64(lanes->host.channel->lanes_in_use, lanes->host.lane_count);
}

static struct recorded_process *add_process(struct lanes *lanes, const struct lane *lane)
{
    struct recorded_process *process = allocate(1, sizeof *process);
    process->number = lane->process;
    process->pid = lane->pid;
    process->program = text_copy("");
    process->coverage.control = &lanes->host.channel->burst;
    process->row = lanes->common;
    process->row.pid = lane->pid;
    process->lane = NO_INDEX;
    ARRAY_PUSH(&lanes->processes, process);
    lanes->has_seen_process = true;
    return process;
}

static struct recorded_process *find_process(struct lanes *lanes, const struct lane *lane)
{
    for (size_t i = lanes->processes.count; i-- > 0;)
        if (lanes->processes.items[i]->number == lane->process)
            return lanes->processes.items[i];
    return add_process(lanes, lane);
}

static void adopt_new_lanes(struct lanes *lanes)
{
    for (uint32_t number = 0; number < count_lanes(lanes); number++) {
        const struct lane *lane = &lanes->host.channel->lanes[number];
        struct lane_owner *owner = &lanes->owners[number];
        if (owner->process || lane->state < LANE_OPEN)
            continue;
        owner->process = find_process(lanes, lane);
        if (lane->tid == 0) {
            owner->process->lane = number;
            continue;
        }
        owner->thread = thread_create(&lanes->writer, owner->process, lane->tid, lanes->window);
        ARRAY_PUSH(&lanes->threads, owner->thread);
    }
}

static bool read_process_words(struct lanes *lanes, struct recorded_process *process,
                               const uint64_t *words, size_t count)
{
    struct record_head head;
    lanes->writer.kept_words += count;
    for (size_t at = 0; at < count; at += 1 + head.number) {
        memcpy(&head, words + at, sizeof head);
        if (head.number >= count - at || !process_read_record(process, head, words + at + 1,
                                                              &lanes->files, lanes->writer.builder))
            return false;
    }
    return true;
}

static void read_up_to(struct lanes *lanes, uint32_t number, uint32_t written)
{
    struct lane *lane = &lanes->host.channel->lanes[number];
    struct lane_owner owner = lanes->owners[number];
    uint32_t position = lane->consumed;
    lanes->is_damaged |= written - position > LANE_WORDS;
    while (position != written && !lanes->is_damaged) {
        uint32_t first = position % LANE_WORDS;
        uint32_t count = (uint32_t)min_u64(written - position, LANE_WORDS - first);
        const uint64_t *words = channel_host_words(&lanes->host, number) + first;
        /* With a core of its own, the thread fills each turn's room while the next is read. */
        if (owner.thread)
            count = (uint32_t)thread_read(owner.thread, words, count);
        else if (!read_process_words(lanes, owner.process, words, count))
            count = 0;
        lanes->is_damaged = count == 0;
        position += count;
        channel_host_consume(lane, position);
    }
}

static void read_lane(struct lanes *lanes, uint32_t number)
{
    struct lane *all = lanes->host.channel->lanes;
    struct lane_owner owner = lanes->owners[number];
    uint32_t written = all[number].written;
    if (!owner.thread) {
        read_up_to(lanes, number, written);
        return;
    }
    /* Its process's lane was opened first, and has the shapes of all runs up to there. */
    if (owner.process->lane == NO_INDEX)
        adopt_new_lanes(lanes);
    if (owner.process->lane != NO_INDEX)
        read_up_to(lanes, owner.process->lane, all[owner.process->lane].written);
    read_up_to(lanes, number, written);
    if (run_filter_is_finished(&owner.thread->filter))
        all[number].is_unwanted = true;
}

static void release_lane(struct lanes *lanes, uint32_t number)
{
    struct lane_owner *owner = &lanes->owners[number];
    if (owner->thread)
        owner->thread->has_ended = true;
    else
        owner->process->lane = NO_INDEX;
    *owner = (struct lane_owner){0};
    lanes->host.channel->lanes[number].state = LANE_FREE;
}

bool lanes_read(struct lanes *lanes, bool reads_all)
{
    bool has_read = false;
    adopt_new_lanes(lanes);
    for (uint32_t number = 0; number < count_lanes(lanes); number++) {
        const struct lane *lane = &lanes->host.channel->lanes[number];
        if (!lanes->owners[number].process)
            continue;
        bool is_closed = lane->state == LANE_CLOSED;
        if (reads_all || is_closed || lane->written - lane->consumed >= TURN_WORDS) {
            has_read |= lane->written != lane->consumed;
            read_lane(lanes, number);
        }
        if (is_closed)
            release_lane(lanes, number);
    }
    return has_read;
}

/* A process has ended if it is gone, or has become another program. */
static void find_ended_processes(struct lanes *lanes, struct pair_map *latest)
{
    for (size_t i = 0; i < lanes->processes.count; i++) {
        const struct recorded_process *process = lanes->processes.items[i];
        uint64_t *number = pair_map_slot(latest, process->pid, 0);
        *number = max_u64(*number, process->number + 1);
    }
    for (size_t i = 0; i < lanes->processes.count; i++) {
        struct recorded_process *process = lanes->processes.items[i];
        bool is_replaced = pair_map_get(latest, process->pid, 0) != process->number + 1;
        process->has_ended = process->has_ended || is_replaced ||
                             (kill((pid_t)process->pid, 0) != 0 && errno == ESRCH);
    }
}

void lanes_sweep(struct lanes *lanes)
{
    struct pair_map latest = {0};
    find_ended_processes(lanes, &latest);
    pair_map_free(&latest);
    lanes_read(lanes, true);
    for (uint32_t number = 0; number < count_lanes(lanes); number++) {
        struct lane_owner owner = lanes->owners[number];
        if (!owner.process || !owner.process->has_ended)
            continue;
        if (!owner.thread)
            process_forget_code(owner.process);
        release_lane(lanes, number);
    }
}

void lanes_flag_processes(struct lanes *lanes, uint32_t pid, uint64_t flags)
{
    for (size_t i = 0; i < lanes->processes.count; i++) {
        struct recorded_process *process = lanes->processes.items[i];
        if (!process->has_ended && (pid == 0 || process->pid == pid))
            process->row.flags |= flags;
    }
}

bool lanes_have_wishes(const struct lanes *lanes)
{
    for (size_t i = 0; i < lanes->processes.count; i++)
        if (lanes->processes.items[i]->coverage.wishes > 0)
            return true;
    return false;
}

static void store_threads(struct lanes *lanes)
{
    /* A few samples, of the edges of a run that was traced whole, would only mislead. */
    enum { LEAST_SAMPLED_NS = SECOND / 10 };
    bool is_whole = lanes->host.channel->wants_whole;
    bool has_time = lanes->keeps_any_sample || lanes->writer.sampled_ns >= LEAST_SAMPLED_NS;
    size_t kept = 0;
    for (size_t i = 0; i < lanes->threads.count; i++) {
        struct recorded_thread *thread = lanes->threads.items[i];
        thread_store_heap(thread);
        if (is_whole)
            time_samples_keep_only_gaps(&thread->samples);
        if (is_whole || has_time)
            thread_store_samples(thread);
        if (thread->has_ended && !time_samples_exist(&thread->samples))
            thread_destroy(thread);
        else
            lanes->threads.items[kept++] = thread;
    }
    lanes->threads.count = kept;
}

static bool has_successor(const struct lanes *lanes, size_t index)
{
    const struct recorded_process *process = lanes->processes.items[index];
    for (size_t i = 0; i < lanes->processes.count; i++)
        if (lanes->processes.items[i]->pid == process->pid &&
            lanes->processes.items[i]->number > process->number)
            return true;
    return false;
}

void lanes_store(struct lanes *lanes)
{
    store_threads(lanes);
    builder_end_dictionary(lanes->writer.builder);
    for (size_t i = 0; i < lanes->processes.count; i++) {
        struct recorded_process *process = lanes->processes.items[i];
        if (process->first_row)
            process_store(process, lanes->writer.builder);
        if (process->has_ended && process->tries_exec)
            lanes->has_missed_program |= !has_successor(lanes, i);
        process->tries_exec &= !process->has_ended;
    }
    size_t kept = 0;
    for (size_t i = 0; i < lanes->processes.count; i++) {
        struct recorded_process *process = lanes->processes.items[i];
        if (process->has_ended && process->thread_count == 0)
            process_destroy(process);
        else
            lanes->processes.items[kept++] = process;
    }
    lanes->processes.count = kept;
}

void lanes_free(struct lanes *lanes)
{
    for (size_t i = 0; i < lanes->threads.count; i++)
        thread_destroy(lanes->threads.items[i]);
    for (size_t i = 0; i < lanes->processes.count; i++)
        process_destroy(lanes->processes.items[i]);
    free(lanes->threads.items);
    free(lanes->processes.items);
    module_files_free(&lanes->files);
    channel_host_close(&lanes->host);
}
