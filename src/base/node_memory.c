#include "base/node_memory.h"

#include "base/number.h"
#include "base/path.h"
#include "base/text_file.h"

#include <string.h>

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

struct budget node_memory_limit(void)
{
    /* Version 1 of the control groups writes a number near 2^63 for no limit. */
    const uint64_t unlimited = UINT64_C(1) << 60;
    uint64_t of_slurm = slurm_limit();
    uint64_t of_group = control_group_limit();
    uint64_t limit = min_u64(of_slurm, of_group);
    return (struct budget){
        .bytes = limit < unlimited ? limit : 0,
        .origin = of_slurm <= of_group ? "the Slurm job" : "the control group",
    };
}
