#include "runtime/code_map.h"

#include "base/array.h"
#include "runtime/machine.h"
#include "runtime/process.h"

#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <sys/syscall.h>

enum { MOST_REGIONS = 8192 };

struct code_regions {
    size_t count;
    struct code_region items[MOST_REGIONS];
};

static struct code_regions lists[2];
static struct code_regions *known = lists;
static bool is_current;
static uint64_t next_look;

/* The number of regions that end at or below the address. */
static size_t count_below(uint64_t address)
{
    size_t count;
    COUNT_LEADING(count, known->count, i, known->items[i].end <= address);
    return count;
}

static const struct code_region *search(uint64_t address)
{
    size_t index = count_below(address);
    return index < known->count && known->items[index].start <= address ? &known->items[index]
                                                                        : NULL;
}

static bool are_of_one_mapping(const struct code_region *a, const struct code_region *b)
{
    return a->inode == b->inode && a->start - a->offset == b->start - b->offset;
}

static void announce(const struct code_region *region, const char *path)
{
    const struct code_region *old = search(region->start);
    if (old && region->end <= old->end && are_of_one_mapping(old, region))
        return;
    size_t size = strlen(path) + 1;
    struct code_mapping *mapping =
        lane_add(&this_process.lane, RECORD_MAPPING, sizeof *mapping + size, WAIT_FOREVER);
    if (!mapping)
        return;
    *mapping = (struct code_mapping){region->start, region->end, region->offset};
    memcpy(mapping + 1, path, size);
    lane_publish(&this_process.lane);
}

/* A page that was patched, as by UCX, stays a mapping of its own. Instructions cross its ends. */
static void add_region(struct code_regions *found, const struct code_region *region)
{
    struct code_region *last = found->count > 0 ? &found->items[found->count - 1] : NULL;
    if (last && last->end == region->start && last->is_constant && region->is_constant &&
        are_of_one_mapping(last, region))
        last->end = region->end;
    else
        found->items[found->count++] = *region;
}

/* "START-END rwxp OFFSET DEVICE INODE    PATH" */
static void read_line(char *line, struct code_regions *found)
{
    struct code_region region = {.start = strtoull(line, &line, 16)};
    region.end = strtoull(line + 1, &line, 16);
    const char *permissions = line + 1;
    if (permissions[2] != 'x' || found->count == MOST_REGIONS)
        return;
    region.offset = strtoull(permissions + 4, &line, 16);
    region.inode = strtoull(strchrnul(line + 1, ' '), &line, 10);
    const char *path = line + strspn(line, " ");
    bool is_file = *path == '/' || strcmp(path, "[vdso]") == 0;
    region.is_constant = is_file && memcmp(permissions, "r-xp", 4) == 0;
    if (is_file)
        announce(&region, path);
    add_region(found, &region);
}

static void read_lines(uint64_t file, struct code_regions *found)
{
    static char text[4 * PATH_MAX + 1024];
    size_t size = 0;
    for (long got;
         (got = SYSTEM_CALL(SYS_read, file, address_of(text + size), sizeof text - size)) > 0;) {
        size += (size_t)got;
        char *line = text;
        for (char *end; (end = memchr(line, '\n', size)); line = end + 1) {
            *end = '\0';
            read_line(line, found);
            size -= (size_t)(end + 1 - line);
        }
        memmove(text, line, size);
    }
}

static void read_file(const char *path, struct code_regions *found)
{
    long file = SYSTEM_CALL(SYS_openat, (uint64_t)AT_FDCWD, address_of(path), O_RDONLY | O_CLOEXEC);
    if (!call_has_failed(file)) {
        read_lines((uint64_t)file, found);
        SYSTEM_CALL(SYS_close, (uint64_t)file);
    }
}

static void read_map(void)
{
    enum { REST_PER_LOOK = 500 };
    uint64_t start = channel_now();
    struct code_regions *found = known == lists ? lists + 1 : lists;
    found->count = 0;
    /* Emulators know only /proc/self, which is empty once the main thread has ended. */
    read_file("/proc/self/maps", found);
    if (found->count == 0)
        read_file("/proc/thread-self/maps", found);
    if (found->count == 0)
        process_report(OBSTACLE_CODE_MAP);
    known = found;
    is_current = true;
    next_look = start + REST_PER_LOOK * (channel_now() - start);
}

const struct code_region *code_map_find_known(uint64_t address)
{
    if (!is_current)
        read_map();
    return search(address);
}

const struct code_region *code_map_find(uint64_t address)
{
    is_current = is_current && search(address);
    return code_map_find_known(address);
}

bool code_map_overlaps(uint64_t start, uint64_t end)
{
    size_t index = count_below(start);
    return index < known->count && known->items[index].start < end;
}

void code_map_expire(void)
{
    is_current = false;
}

void code_map_reset(void)
{
    known->count = 0;
    is_current = false;
}

void code_map_notice(uint64_t address)
{
    is_current = is_current && channel_now() < next_look;
    code_map_find(address);
}

bool is_own_code(uint64_t address)
{
    /* The linker defines them. */
    extern const char image_start[] __asm__("__ehdr_start") __attribute__((visibility("hidden")));
    extern const char data_start[] __asm__("_DYNAMIC") __attribute__((visibility("hidden")));
    return address_of(image_start) <= address && address < address_of(data_start);
}
