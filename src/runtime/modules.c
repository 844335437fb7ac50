/* Copies the program's load map to the recorder. */
#include "runtime/process.h"

#include <errno.h>
#include <limits.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* The loader's own lock, which it holds around each visit, guards these. */
static unsigned long long loads_seen;
static unsigned long long unloads_seen;

static size_t padded(size_t size, size_t alignment)
{
    return (size + alignment - 1) / alignment * alignment;
}

static void read_build_id(const uint8_t *notes, const ElfW(Phdr) * segment,
                          struct channel_module *module)
{
    size_t alignment = segment->p_align == 8 ? 8 : 4;
    for (size_t offset = 0; offset + sizeof(ElfW(Nhdr)) <= segment->p_filesz;) {
        const ElfW(Nhdr) *note = (const void *)(notes + offset);
        size_t content = padded(offset + sizeof *note + note->n_namesz, alignment);
        offset = padded(content + note->n_descsz, alignment);
        if (note->n_type != NT_GNU_BUILD_ID || note->n_namesz != sizeof "GNU" ||
            offset > segment->p_filesz || note->n_descsz >= sizeof module->build_id / 2)
            continue;
        for (size_t i = 0; i < note->n_descsz; i++)
            snprintf(module->build_id + 2 * i, 3, "%02x", notes[content + i]);
    }
}

static void describe(const struct dl_phdr_info *info, struct channel_module *module)
{
    enum { PAGE = 4096 };
    module->start = UINT64_MAX;
    module->end = 0;
    module->bias = info->dlpi_addr;
    memset(module->build_id, 0, sizeof module->build_id);
    for (size_t i = 0; i < info->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &info->dlpi_phdr[i];
        uint64_t start = info->dlpi_addr + segment->p_vaddr;
        if (segment->p_type == PT_NOTE) /* NOLINTNEXTLINE(performance-no-int-to-ptr) */
            read_build_id((const uint8_t *)start, segment, module);
        if (segment->p_type == PT_LOAD && start < module->start)
            module->start = start / PAGE * PAGE;
        if (segment->p_type == PT_LOAD)
            module->end = padded(start + segment->p_memsz, PAGE);
    }
}

/* Whether the module is the latest one that was listed at its addresses. */
static bool is_listed(const struct channel_module *module, uint32_t count)
{
    while (count-- > 0) {
        const struct channel_module *known = &channel->modules[count];
        if (known->start < module->end && module->start < known->end)
            return known->start == module->start && known->end == module->end &&
                   strcmp(known->build_id, module->build_id) == 0;
    }
    return false;
}

static int visit(struct dl_phdr_info *info, size_t size, void *visited)
{
    (void)size;
    bool is_first = (*(size_t *)visited)++ == 0;
    uint32_t count = atomic_load(&channel->module_count);
    if (count == MOST_MODULES || (is_first && info->dlpi_adds == loads_seen))
        return 1;
    loads_seen = info->dlpi_adds;

    /* Events of an unloaded module must be stored before another takes its addresses. */
    if (info->dlpi_subs != unloads_seen) {
        unloads_seen = info->dlpi_subs;
        process_flush();
    }

    struct channel_module *module = &channel->modules[count];
    describe(info, module);
    _Static_assert(sizeof module->path >= PATH_MAX, "realpath needs that much");
    const char *name = *info->dlpi_name ? info->dlpi_name : "/proc/self/exe";
    if (!is_listed(module, count) && realpath(name, module->path))
        atomic_store(&channel->module_count, count + 1);
    return 0;
}

void process_list_modules(void)
{
    int saved = errno;
    size_t visited = 0;
    dl_iterate_phdr(visit, &visited);
    errno = saved;
}
