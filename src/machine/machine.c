#include "machine/machine.h"

#include "base/number_list.h"
#include "base/text.h"

#include <stdio.h>
#include <string.h>

enum { LARGEST_PAGE = 1 << 30, MOST_TLB_ENTRIES = 1 << 20 };

const char *const cache_names[CACHE_COUNT] = {"I1", "D1", "LL", "L2"};

bool cache_geometry_read(struct cache_geometry *cache, const char *text, bool is_first_level,
                         struct error *error)
{
    enum { LEAST_LINE = 16, LARGEST_LINE = 1 << 20, MOST_WAYS = 1 << 12, MOST_LINES = 1 << 26 };
    struct text_list fields = text_split(text, ",");
    bool ok = fields.count == 3 && text_to_size(fields.items[0], &cache->size) &&
              text_to_u64(fields.items[1], &cache->ways) &&
              text_to_size(fields.items[2], &cache->line_size);
    text_list_free(&fields);
    if (!ok)
        return FAIL_USAGE(error, "write SIZE,WAYS,LINE, such as 32K,8,64");
    if (!is_power_of_two(cache->line_size) || cache->line_size < LEAST_LINE ||
        cache->line_size > LARGEST_LINE)
        return FAIL_USAGE(error, "LINE must be a power of two from 16 to 1M");
    if (cache->ways < 1 || cache->ways > MOST_WAYS || cache_lines(*cache) > MOST_LINES)
        return FAIL_USAGE(error, "a cache can have 1 to 4096 ways, and 2^26 lines at most");
    if (cache->size == 0 || cache->size % (cache->ways * cache->line_size) != 0)
        return FAIL_USAGE(error, "the number of sets, SIZE / (WAYS * LINE), must be whole");
    return !is_first_level || is_power_of_two(cache_sets(*cache)) ||
           FAIL_USAGE(
               error,
               "a first level's number of sets, SIZE / (WAYS * LINE), must be a power of two");
}

char *cache_geometry_spell(struct cache_geometry cache)
{
    return text_format("%ju,%ju,%ju", (uintmax_t)cache.size, (uintmax_t)cache.ways,
                       (uintmax_t)cache.line_size);
}

char *machine_write(const struct machine *machine)
{
    char *text = text_format("name=%s\ncpus=%s\nlast_levels=%s\nsharing_cores=%ju\nexclusive=%d\n"
                             "tlb_entries=%ju\npage_size=%ju\nmemory_domains=%ju\n",
                             machine->name, machine->cpus, machine->last_levels,
                             (uintmax_t)machine->sharing_cores, machine->is_exclusive,
                             (uintmax_t)machine->tlb_entries, (uintmax_t)machine->page_size,
                             (uintmax_t)machine->memory_domains);
    for (enum cache_name name = 0; name < CACHE_COUNT; name++) {
        char *geometry = cache_geometry_spell(machine->caches[name]);
        if (machine->caches[name].size > 0)
            text_append(&text, "%s=%s\n", cache_names[name], geometry);
        free(geometry);
    }
    return text;
}

/* Empty if there is no such line. */
static const char *value_of(const struct text_list *lines, const char *name)
{
    char *start = text_format("%s=", name);
    const char *value = "";
    for (size_t i = 0; i < lines->count; i++)
        if (text_starts_with(lines->items[i], start))
            value = lines->items[i] + strlen(start);
    free(start);
    return value;
}

static bool read_number(const struct text_list *lines, const char *name, uint64_t most,
                        uint64_t *number)
{
    return text_to_u64(value_of(lines, name), number) && *number > 0 && *number <= most;
}

bool machine_read(struct machine *machine, const char *text)
{
    struct text_list lines = text_split(text, "\n");
    *machine = (struct machine){.is_exclusive = text_equal(value_of(&lines, "exclusive"), "1")};
    snprintf(machine->name, MACHINE_TEXT, "%s", value_of(&lines, "name"));
    snprintf(machine->cpus, MACHINE_TEXT, "%s", value_of(&lines, "cpus"));
    snprintf(machine->last_levels, MACHINE_TEXT, "%s", value_of(&lines, "last_levels"));
    bool ok = read_number(&lines, "sharing_cores", UINT32_MAX, &machine->sharing_cores) &&
              read_number(&lines, "tlb_entries", MOST_TLB_ENTRIES, &machine->tlb_entries) &&
              read_number(&lines, "page_size", LARGEST_PAGE, &machine->page_size) &&
              read_number(&lines, "memory_domains", UINT32_MAX, &machine->memory_domains) &&
              machine->tlb_entries % TLB_WAYS == 0 && is_power_of_two(machine->page_size) &&
              (!*machine->last_levels || number_list_is_valid(machine->last_levels));
    for (enum cache_name name = 0; ok && name < CACHE_COUNT; name++) {
        const char *geometry = value_of(&lines, cache_names[name]);
        ok = (name == CACHE_L2 && !*geometry) ||
             cache_geometry_read(&machine->caches[name], geometry, name < CACHE_LL,
                                 &(struct error){0});
    }
    text_list_free(&lines);
    return ok;
}

char *caches_describe(const struct cache_geometry caches[CACHE_COUNT])
{
    static const enum cache_name outward[] = {CACHE_I1, CACHE_D1, CACHE_L2, CACHE_LL};
    char *text = NULL;
    for (size_t i = 0; i < COUNT_OF(outward); i++) {
        struct cache_geometry cache = caches[outward[i]];
        if (cache.size > 0)
            text_append(&text, "%s%s %s, %ju-way, %ju B lines", text ? "; " : "",
                        cache_names[outward[i]], format_size(cache.size).text,
                        (uintmax_t)cache.ways, (uintmax_t)cache.line_size);
    }
    return text;
}
