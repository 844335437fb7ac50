#include "machine/topology.h"

#include "machine/presets.h"
#include "system/path.h"
#include "system/text_file.h"
#include "system/xml_reader.h"

#include <hwloc.h>
#include <unistd.h>

#define REMEDY "write one on the node with: lstopo --of xml FILE"

/* Where the system tells no ways, or odd ones, this comes as near as the model can. */
static struct cache_geometry geometry_of(const struct hwloc_obj *object, bool is_first_level)
{
    enum { USUAL_WAYS = 8, USUAL_LINE = 64 };
    const struct hwloc_cache_attr_s *cache = &object->attr->cache;
    uint64_t line_size = cache->linesize ? cache->linesize : USUAL_LINE;
    uint64_t ways = cache->associativity > 0 ? (uint64_t)cache->associativity : USUAL_WAYS;
    uint64_t sets = cache->size / line_size / ways;
    if (is_first_level && sets > 0) {
        sets = UINT64_C(1) << (bit_width(sets) - 1);
        ways = cache->size / line_size / sets;
    }
    return (struct cache_geometry){sets * ways * line_size, ways, line_size};
}

static uint64_t count_cores(hwloc_topology_t topology, const struct hwloc_obj *cache)
{
    int cores = hwloc_get_nbobjs_inside_cpuset_by_type(topology, cache->cpuset, HWLOC_OBJ_CORE);
    return (uint64_t)(cores > 0 ? cores : hwloc_bitmap_weight(cache->cpuset));
}

/* Several kinds of memory beside the same CPUs are one domain. */
static uint64_t count_memory_domains(hwloc_topology_t topology, hwloc_const_cpuset_t cpus)
{
    uint64_t count = 0;
    hwloc_obj_t counted = NULL;
    for (hwloc_obj_t node = NULL;
         (node = hwloc_get_next_obj_by_type(topology, HWLOC_OBJ_NUMANODE, node));) {
        if (!hwloc_bitmap_intersects(node->cpuset, cpus) ||
            (counted && hwloc_bitmap_intersects(node->cpuset, counted->cpuset)))
            continue;
        counted = node;
        count++;
    }
    return max_u64(count, 1);
}

/* From the caches above one CPU. Returns the last level, or NULL. A level past L3 is left out. */
static hwloc_obj_t read_caches(struct machine *machine, hwloc_topology_t topology, hwloc_obj_t cpu)
{
    hwloc_obj_t fetches = hwloc_get_ancestor_obj_by_type(topology, HWLOC_OBJ_L1ICACHE, cpu);
    hwloc_obj_t first = hwloc_get_ancestor_obj_by_type(topology, HWLOC_OBJ_L1CACHE, cpu);
    hwloc_obj_t second = hwloc_get_ancestor_obj_by_type(topology, HWLOC_OBJ_L2CACHE, cpu);
    hwloc_obj_t third = hwloc_get_ancestor_obj_by_type(topology, HWLOC_OBJ_L3CACHE, cpu);
    hwloc_obj_t last = third ? third : second;
    if (!first || !last)
        return NULL;
    machine->caches[CACHE_I1] = geometry_of(fetches ? fetches : first, true);
    machine->caches[CACHE_D1] = geometry_of(first, true);
    machine->caches[CACHE_LL] = geometry_of(last, false);
    if (second && third)
        machine->caches[CACHE_L2] = geometry_of(second, false);
    const char *inclusive = hwloc_obj_get_info_by_name(last, "Inclusive");
    machine->is_exclusive = second && third && inclusive && text_equal(inclusive, "0");
    machine->sharing_cores = count_cores(topology, last);
    machine->tlb_entries = machine_guess_tlb_entries(machine);

    hwloc_obj_t package = hwloc_get_ancestor_obj_by_type(topology, HWLOC_OBJ_PACKAGE, cpu);
    const char *model = package ? hwloc_obj_get_info_by_name(package, "CPUModel") : NULL;
    model = model ? model : "an unnamed processor";
    snprintf(machine->name, MACHINE_TEXT, "%.*s", (int)strcspn(model, "\n"), model);
    return last;
}

static bool is_sound(const struct machine *machine)
{
    char *text = machine_write(machine);
    bool ok = machine_read(&(struct machine){0}, text);
    free(text);
    return ok;
}

/* A list that is too long becomes one range. */
static void spell_list(char text[MACHINE_TEXT], hwloc_const_bitmap_t set)
{
    if (hwloc_bitmap_list_snprintf(text, MACHINE_TEXT, set) >= MACHINE_TEXT)
        snprintf(text, MACHINE_TEXT, "%d-%d", hwloc_bitmap_first(set), hwloc_bitmap_last(set));
}

static void note_place(struct machine *machine, hwloc_topology_t topology, int depth,
                       hwloc_const_cpuset_t cpus)
{
    hwloc_bitmap_t last_levels = require_memory(hwloc_bitmap_alloc());
    for (hwloc_obj_t cache = NULL; (cache = hwloc_get_next_obj_by_depth(topology, depth, cache));)
        if (hwloc_bitmap_intersects(cache->cpuset, cpus))
            hwloc_bitmap_set(last_levels, cache->logical_index);
    machine->memory_domains = count_memory_domains(topology, cpus);
    spell_list(machine->cpus, cpus);
    spell_list(machine->last_levels, last_levels);
    hwloc_bitmap_free(last_levels);
}

/* Where Linux gives huge pages unasked, large arrays lie on those. */
static uint64_t find_page_size(void)
{
    enum { LONGEST = 256 };
    struct buffer mode = {0};
    struct buffer size = {0};
    struct error ignored = {0};
    uint64_t page_size = (uint64_t)sysconf(_SC_PAGESIZE);
    if (path_read_file("/sys/kernel/mm/transparent_hugepage/enabled", LONGEST, &mode, &ignored) &&
        strstr((char *)mode.items, "[always]") &&
        path_read_file("/sys/kernel/mm/transparent_hugepage/hpage_pmd_size", LONGEST, &size,
                       &ignored))
        text_to_u64(text_trim((char *)size.items), &page_size);
    free(mode.items);
    free(size.items);
    return page_size;
}

static hwloc_topology_t begin_topology(void)
{
    hwloc_topology_t topology = NULL;
    hwloc_topology_init(&topology);
    hwloc_topology_set_icache_types_filter(require_memory(topology), HWLOC_TYPE_FILTER_KEEP_ALL);
    /* So that all ranks of a node number its caches alike, whatever their control groups. */
    hwloc_topology_set_flags(topology, HWLOC_TOPOLOGY_FLAG_INCLUDE_DISALLOWED);
    return topology;
}

bool machine_of_this_node(struct machine *machine)
{
    *machine = (struct machine){.page_size = find_page_size()};
    hwloc_topology_t topology = begin_topology();
    hwloc_cpuset_t cpus = require_memory(hwloc_bitmap_alloc());
    hwloc_obj_t cpu = NULL;
    if (hwloc_topology_load(topology) == 0 &&
        hwloc_get_cpubind(topology, cpus, HWLOC_CPUBIND_THREAD) == 0)
        cpu = hwloc_get_next_obj_inside_cpuset_by_type(topology, cpus, HWLOC_OBJ_PU, NULL);
    hwloc_obj_t last = cpu ? read_caches(machine, topology, cpu) : NULL;
    if (last)
        note_place(machine, topology, last->depth, cpus);
    hwloc_bitmap_free(cpus);
    hwloc_topology_destroy(topology);
    return last && is_sound(machine);
}

/* hwloc crashes on an object that has only one set of a pair, as in a file written by hand. */
static bool check_sets(void *context, const struct xml_element *element, struct error *error)
{
    static const char *const pairs[][2] = {{"cpuset", "complete_cpuset"},
                                           {"nodeset", "complete_nodeset"}};
    (void)context;
    for (size_t i = 0; text_equal(element->name, "object") && i < COUNT_OF(pairs); i++)
        if (xml_attribute(element, pairs[i][0], NULL) && !xml_attribute(element, pairs[i][1], NULL))
            return FAIL(error, "an object has a %s, but no %s; " REMEDY, pairs[i][0], pairs[i][1]);
    return true;
}

static bool pass_end(void *context, const char *name, const char *text, struct error *error)
{
    (void)context, (void)name, (void)text, (void)error;
    return true;
}

/* An hwloc without libxml2 takes only the line ends that it writes itself. */
static bool load_xml(hwloc_topology_t topology, const struct text_list *lines)
{
    struct buffer xml = {0};
    for (size_t i = 0; i < lines->count; i++) {
        buffer_append(&xml, lines->items[i], strlen(lines->items[i]));
        ARRAY_PUSH(&xml, '\n');
    }
    ARRAY_PUSH(&xml, '\0');
    bool ok = hwloc_topology_set_xmlbuffer(topology, (char *)xml.items, (int)xml.count) == 0 &&
              hwloc_topology_load(topology) == 0;
    free(xml.items);
    return ok;
}

bool machine_from_xml(struct machine *machine, const char *path, struct error *error)
{
    enum { USUAL_PAGE = 4096 };
    *machine = (struct machine){.page_size = USUAL_PAGE};
    struct text_list lines = {0};
    if (!xml_read(path, &(struct xml_handler){REMEDY, check_sets, pass_end}, NULL, error) ||
        !text_file_read_lines(path, &lines, error)) {
        error->status = EXIT_USAGE;
        return false;
    }
    hwloc_topology_t topology = begin_topology();
    bool is_loaded = load_xml(topology, &lines);
    text_list_free(&lines);
    hwloc_obj_t node = is_loaded ? hwloc_get_obj_by_type(topology, HWLOC_OBJ_NUMANODE, 0) : NULL;
    if (node && node->attr->numanode.page_types_len > 0 &&
        node->attr->numanode.page_types->size > 0)
        machine->page_size = node->attr->numanode.page_types->size;
    if (is_loaded)
        machine->memory_domains =
            count_memory_domains(topology, hwloc_topology_get_topology_cpuset(topology));
    hwloc_obj_t cpu = is_loaded ? hwloc_get_obj_by_type(topology, HWLOC_OBJ_PU, 0) : NULL;
    bool has_caches = cpu && read_caches(machine, topology, cpu) && is_sound(machine);
    hwloc_topology_destroy(topology);
    return has_caches || FAIL_USAGE(error, "%s; " REMEDY,
                                    is_loaded ? "that topology has no caches that can be simulated"
                                              : "hwloc cannot read that file as a topology");
}
