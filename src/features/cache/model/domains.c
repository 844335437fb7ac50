#include "features/cache/model/domains.h"

#include "base/number_list.h"
#include "base/string_pool.h"

enum { MOST_LAST_LEVELS = 1024 };

/* The ranks on one host that could use the same last levels. */
struct group {
    uint32_t host;
    struct u32_array last_levels; /* empty if they are not known */
    uint64_t members;
    uint64_t placed;
};

struct finder {
    const struct catalog *catalog;
    const struct cache_settings *settings;
    struct string_pool hosts;
    struct string_pool places;
    ARRAY(struct group) groups; /* by place */
    struct pair_map numbers;    /* of the domains */
    struct domains domains;
};

static uint32_t find_group(struct finder *finder, const struct catalog_process *process)
{
    const struct part_header *part = &finder->catalog->parts.items[process->part];
    struct machine machine;
    bool has_place = finder->settings->is_recorded && machine_read(&machine, part->machine);
    const char *levels = has_place ? machine.last_levels : "";
    /* Processes without a host's name share a node only as far as their input is one. */
    char *host = text_format("%s\n%s", part->set, *process->host ? process->host : process->source);
    char *place = text_format("%s\n%s", host, levels);
    uint32_t number = string_pool_number(&finder->places, place);
    if (number == finder->groups.count) {
        struct group group = {.host = string_pool_number(&finder->hosts, host)};
        for (uint32_t level = 0; *levels && level < MOST_LAST_LEVELS; level++)
            if (number_list_holds(levels, level))
                ARRAY_PUSH(&group.last_levels, level);
        ARRAY_PUSH(&finder->groups, group);
    }
    free(place);
    free(host);
    return number;
}

/* Helper threads and small scripts would otherwise push the workers apart. */
static bool *find_members(const struct catalog *catalog)
{
    enum { LEAST_SHARE = 100 };
    uint64_t most = 0;
    FOR_EACH (const struct catalog_thread, thread, &catalog->threads)
        most = max_u64(most, thread->amounts.addresses);
    bool *is_member = allocate(catalog->threads.count, sizeof *is_member);
    for (size_t i = 0; i < catalog->threads.count; i++) {
        const struct catalog_thread *thread = &catalog->threads.items[i];
        const struct catalog_process *process = &catalog->processes.items[thread->process];
        is_member[i] = catalog_is_traced(catalog, thread->process)
                           ? thread->amounts.addresses > most / LEAST_SHARE
                           : process->flags & PROCESS_NUMBERS_WINDOWS && i == process->first_thread;
    }
    return is_member;
}

static uint32_t place_member(struct finder *finder, struct group *group)
{
    uint64_t nth = group->placed++;
    const struct u32_array *levels = &group->last_levels;
    uint64_t level = levels->count > 0
                         ? levels->items[nth * levels->count / group->members]
                         : MOST_LAST_LEVELS + nth / finder->settings->machine.sharing_cores;
    return pair_map_number(&finder->numbers, group->host, level);
}

/* A shared level waits for the end of the scan with all its references, so a large run keeps only
 * those to some of its sets. Very few sets are less exact, so only memory can be a reason. */
static unsigned choose_sampling(const struct catalog *catalog, const struct domain *domain,
                                uint64_t sets)
{
    enum { UNSAMPLED_BITS = 24, USUAL_BITS = 6, USUAL_SETS = 256 };
    enum { MOST_KEPT_BITS = 26, FEWEST_SETS = 32 };
    uint64_t usual =
        min_u64(min_u64(bit_width(catalog->amounts.addresses >> UNSAMPLED_BITS), USUAL_BITS),
                bit_width(sets / USUAL_SETS / 2));
    uint64_t needed =
        min_u64(bit_width(domain->accesses >> MOST_KEPT_BITS), bit_width(sets / FEWEST_SETS / 2));
    return (unsigned)max_u64(usual, needed);
}

static void shape_domain(struct domain *domain, const struct finder *finder)
{
    const struct machine *machine = &finder->settings->machine;
    struct cache_geometry cache = machine->caches[CACHE_LL];
    uint64_t users = domain->threads + domain->untraced;
    if (machine->is_exclusive)
        cache.size += machine->caches[CACHE_L2].size * min_u64(users, machine->sharing_cores);
    uint64_t sets = max_u64(cache_sets(cache) * domain->threads / users, 1);
    domain->shape = (struct outer_shape){
        sets, cache.ways, domain->threads > 1 ? choose_sampling(finder->catalog, domain, sets) : 0};
}

struct domains domains_find(const struct catalog *catalog, const struct cache_settings *settings)
{
    struct finder finder = {.catalog = catalog, .settings = settings};
    struct domains *domains = &finder.domains;
    bool *is_member = find_members(catalog);
    struct u32_array groups = {0}; /* by process */
    FOR_EACH (const struct catalog_process, process, &catalog->processes)
        ARRAY_PUSH(&groups, find_group(&finder, process));
    for (size_t i = 0; groups.count > 0 && i < catalog->threads.count; i++)
        finder.groups.items[groups.items[catalog->threads.items[i].process]].members +=
            is_member[i];

    domains->of_thread = allocate(catalog->threads.count, sizeof *domains->of_thread);
    for (size_t i = 0; groups.count > 0 && i < catalog->threads.count; i++) {
        const struct catalog_thread *thread = &catalog->threads.items[i];
        uint32_t number =
            is_member[i]
                ? place_member(&finder, &finder.groups.items[groups.items[thread->process]])
                : pair_map_number(&finder.numbers, NO_VALUE, i);
        if (number == domains->list.count)
            ARRAY_PUSH(&domains->list, (struct domain){0});
        bool is_seen = catalog_is_traced(catalog, thread->process) && !thread->is_left_out;
        domains->list.items[number].threads += is_seen;
        domains->list.items[number].untraced += !is_seen;
        domains->list.items[number].accesses += is_seen ? thread->amounts.addresses : 0;
        domains->of_thread[i] = number;
    }
    FOR_EACH (struct domain, domain, &domains->list)
        shape_domain(domain, &finder);

    FOR_EACH (struct group, group, &finder.groups)
        free(group->last_levels.items);
    free(finder.groups.items);
    free(groups.items);
    free(is_member);
    string_pool_free(&finder.hosts);
    string_pool_free(&finder.places);
    pair_map_free(&finder.numbers);
    return *domains;
}

void domains_free(struct domains *domains)
{
    free(domains->list.items);
    free(domains->of_thread);
}
