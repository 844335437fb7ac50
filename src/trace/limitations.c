#include "trace/limitations.h"

const struct limitation limitations[] = {
    {"filtered", PROCESS_FILTERED,
     "was filtered through a cache, so its counts are that cache's misses, not the program's "
     "references"},
    {"sampled", PROCESS_SAMPLED, "was recorded in windows, so it is a sample of the run"},
    {"windowed", PROCESS_WINDOW, "holds only the part of the run in which recording was on"},
    {"core-sharded", PROCESS_BY_CORE,
     "is split by core, so timestamps give the order of a thread's turns, which misses and reuse "
     "distances depend on"},
    {"rebuilt code only", PROCESS_REBUILT,
     "has no instruction fetches, and nothing of code that was not built with hpcmem cc, such as "
     "MPI, OpenMP and the C library"},
    {"crashed", PROCESS_CRASHED, "ends where the program crashed"},
    {"cut", PROCESS_FULL, "ends where it reached --max-size"},
    {"failed", PROCESS_FAILED, "is of a program that exited with a failure"},
    {"instructions only", PROCESS_NO_DATA, "has instructions but no data accesses"},
    {0},
};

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
