#include "trace/limitations.h"

const struct limitation limitations[] = {
    {"filtered", PROCESS_FILTERED,
     "was filtered through a cache, so its counts are that cache's misses, not the program's "
     "references"},
    {"sampled", PROCESS_SAMPLED, "was recorded in windows, so it is a sample of the run"},
    {BURSTS_LIMIT, PROCESS_BURSTS,
     "was recorded in bursts, so its counts are those of the bursts, and not of the whole run"},
    {NO_WAITING_LIMIT, PROCESS_NO_WAITING,
     "leaves out long stretches inside MPI and OpenMP, such as their start-up and spinning"},
    {"windowed", PROCESS_WINDOW, "holds only the part of the run in which recording was on"},
    {"core-sharded", PROCESS_BY_CORE,
     "is split by core, so timestamps give the order of a thread's turns, which misses and reuse "
     "distances depend on"},
    {"rebuilt code only", PROCESS_REBUILT,
     "has no instruction fetches, and nothing of code that was not built with hpcmem cc, such as "
     "MPI, OpenMP and the C library"},
    {"crashed", PROCESS_CRASHED, "ends where the program crashed"},
    {"cut", PROCESS_FULL, "ends where it reached --max-size or --max-store"},
    {"unfinished", PROCESS_UNFINISHED,
     "ends early, because its recorder was killed or could not write any more"},
    {"failed", PROCESS_FAILED, "is of a program that exited with a failure"},
    {"instructions only", PROCESS_NO_DATA, "has instructions but no data accesses"},
    {0},
};

static uint64_t count_windows(const struct catalog *catalog, const struct catalog_thread *thread)
{
    uint64_t windows = 0;
    uint64_t latest = NO_VALUE;
    for (size_t i = 0; i < thread->stretches; i++) {
        const struct part_stretch *stretch =
            catalog->stretches.items[thread->first_stretch + i].stored;
        if (stretch->windows == 0)
            continue;
        windows += stretch->windows - (stretch->first_window == latest);
        latest = stretch->latest_window;
    }
    return windows;
}

uint64_t catalog_count_gaps(const struct catalog *catalog)
{
    uint64_t gaps = 0;
    FOR_EACH (const struct catalog_thread, thread, &catalog->threads) {
        uint64_t flags = catalog->processes.items[thread->process].flags;
        if (thread->is_left_out || thread->amounts.chunks == 0)
            continue;
        /* Other tracers leave a mark at each window, among their other marks. */
        if (flags & PROCESS_NUMBERS_WINDOWS)
            gaps += count_windows(catalog, thread) - !(flags & PROCESS_BURSTS);
        else if (flags & PROCESS_SAMPLED)
            gaps += thread->amounts.marks;
    }
    return gaps;
}

char *catalog_name_processes(const struct catalog *catalog, uint64_t flag)
{
    enum { MOST_RANGES = 20 };
    const struct catalog_process *processes = catalog->processes.items;
    char *list = text_copy("");
    size_t count = 0;
    size_t ranges = 0;
    for (size_t i = 0; i < catalog->processes.count; i++) {
        if (!(processes[i].flags & flag))
            continue;
        size_t first = i;
        while (i + 1 < catalog->processes.count && processes[i + 1].flags & flag)
            i++;
        count += i + 1 - first;
        if (++ranges <= MOST_RANGES)
            text_append(&list, "%s%zu", *list ? ", " : "", first);
        if (ranges <= MOST_RANGES && first < i)
            text_append(&list, "-%zu", i);
    }
    char *name = count == 1 ? text_format("process %s", list)
                            : text_format("each of %s processes (%s%s)", format_count(count).text,
                                          list, ranges > MOST_RANGES ? " and others" : "");
    free(list);
    return name;
}
