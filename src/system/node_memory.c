#include "system/node_memory.h"

#include "base/number.h"
#include "system/text_file.h"

#include <string.h>
#include <unistd.h>

static uint64_t variable(const char *name)
{
    const char *text = getenv(name);
    uint64_t value;
    return text && text_to_u64(text, &value) && value <= UINT32_MAX ? value : 0;
}

static uint64_t slurm_limit(void)
{
    uint64_t mebibytes = variable("SLURM_MEM_PER_NODE");
    if (mebibytes == 0)
        mebibytes = variable("SLURM_MEM_PER_CPU") * variable("SLURM_CPUS_ON_NODE");
    return mebibytes > 0 && mebibytes <= UINT32_MAX ? mebibytes << 20 : NO_VALUE;
}

static struct text_list lines_of(const char *path)
{
    struct text_list lines = {0};
    text_file_read_lines(path, &lines, &(struct error){0});
    return lines;
}

/* Every group on the way up can set a limit. Shortens `group`. */
static uint64_t lowest_limit(const char *mount, char *group, const char *file)
{
    uint64_t lowest = NO_VALUE;
    for (char *end = strchr(group, '\0'); end; end = strrchr(group, '/')) {
        *end = '\0';
        char *path = text_format("%s%s/%s", mount, group, file);
        struct text_list lines = lines_of(path);
        uint64_t limit;
        if (lines.count > 0 && text_to_u64(lines.items[0], &limit))
            lowest = min_u64(lowest, limit);
        text_list_free(&lines);
        free(path);
    }
    return lowest;
}

static uint64_t control_group_limit(void)
{
    uint64_t limit = NO_VALUE;
    struct text_list groups = lines_of("/proc/self/cgroup");
    for (size_t i = 0; i < groups.count; i++) {
        char *line = groups.items[i];
        char *of_version_1 = strstr(line, ":memory:");
        if (of_version_1)
            limit = min_u64(limit,
                            lowest_limit("/sys/fs/cgroup/memory", strchr(of_version_1 + 1, ':') + 1,
                                         "memory.limit_in_bytes"));
        else if (text_starts_with(line, "0::"))
            limit =
                min_u64(limit, lowest_limit("/sys/fs/cgroup", line + strlen("0::"), "memory.max"));
    }
    text_list_free(&groups);
    return limit;
}

/* What the kernel can still give without swapping, or else all that the machine has. */
static uint64_t available_memory(void)
{
    static const char label[] = "MemAvailable:";
    uint64_t bytes = (uint64_t)sysconf(_SC_PHYS_PAGES) * (uint64_t)sysconf(_SC_PAGESIZE);
    struct text_list lines = lines_of("/proc/meminfo");
    for (size_t i = 0; i < lines.count; i++)
        if (text_starts_with(lines.items[i], label))
            bytes = (uint64_t)strtoull(lines.items[i] + strlen(label), NULL, 10) << 10;
    text_list_free(&lines);
    return bytes;
}

struct budget node_memory_share(uint32_t ranks)
{
    const struct budget shares[] = {
        {.bytes = slurm_limit() / ranks, .origin = "the Slurm job"},
        {.bytes = control_group_limit() / ranks, .origin = "the control group"},
        {.bytes = available_memory() / ranks + budget_measure_use(),
         .origin = "its share of the machine's free memory"},
    };
    struct budget least = shares[0];
    for (size_t i = 1; i < COUNT_OF(shares); i++)
        if (shares[i].bytes < least.bytes)
            least = shares[i];
    return least;
}
