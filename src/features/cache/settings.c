#include "features/cache/settings.h"

#include "machine/presets.h"
#include "machine/topology.h"
#include "system/path.h"
#include "trace/catalog.h"

#include <string.h>
#include <strings.h>

static const char NO_MACHINE[] = "none";

static bool read_first_level(void *field, const char *value, struct error *error)
{
    return cache_geometry_read(field, value, true, error);
}

static bool read_later_level(void *field, const char *value, struct error *error)
{
    return cache_geometry_read(field, value, false, error);
}

static char *spell_geometry(const void *field)
{
    const struct cache_geometry *cache = field;
    return cache->size > 0 ? cache_geometry_spell(*cache) : NULL;
}

static bool names_file(const char *value)
{
    return strcasecmp(value, NO_MACHINE) != 0 && !machine_preset(&(struct machine){0}, value);
}

static bool read_machine(void *field, const char *value, struct error *error)
{
    struct cache_settings *settings = field;
    option_text(&settings->machine_name, value, error);
    settings->named = (struct machine){0};
    if (!names_file(value)) {
        machine_preset(&settings->named, value);
        return true;
    }
    if (path_is_file(value))
        return machine_from_xml(&settings->named, value, error);
    char *names = machine_preset_names();
    error_set(error, EXIT_USAGE, "name an hwloc XML file, or choose from %s, %s", names,
              NO_MACHINE);
    free(names);
    return false;
}

static char *spell_machine(const void *field)
{
    const struct cache_settings *settings = field;
    if (settings->machine_name)
        return text_copy(*settings->named.name ? settings->named.name : NO_MACHINE);
    return settings->has_machine ? text_copy(settings->machine.name) : NULL;
}

static char *pin_machine(const char *value)
{
    return names_file(value) ? path_absolute(value) : text_copy(value);
}

#define GEOMETRY_OF(cache) \
    .field = offsetof(struct cache_settings, caches[cache]), .spell = spell_geometry

const struct option_spec cache_options[] = {
    {"machine", "NAME|FILE|none",
     "a processor such as zen4, or an hwloc XML file (default: the recorded one)",
     .read = read_machine, .spell = spell_machine, .pin = pin_machine},
    {"I1", "SIZE,WAYS,LINE", "the instruction cache", "32K,8,64", GEOMETRY_OF(CACHE_I1),
     .read = read_first_level, .settings_row = 7},
    {"D1", "SIZE,WAYS,LINE", "the data cache", "32K,8,64", GEOMETRY_OF(CACHE_D1),
     .read = read_first_level, .settings_row = 8},
    {"L2", "SIZE,WAYS,LINE", "a private cache between those and the last level",
     GEOMETRY_OF(CACHE_L2), .read = read_later_level},
    {"LL", "SIZE,WAYS,LINE", "the last-level cache", "8M,16,64", GEOMETRY_OF(CACHE_LL),
     .read = read_later_level, .settings_row = 9},
    {0},
};

static bool find_recorded(struct machine *machine, const struct catalog *catalog)
{
    FOR_EACH (const struct catalog_process, process, &catalog->processes)
        if (!(process->flags & PROCESS_UNTRACED))
            return machine_read(machine, catalog->parts.items[process->part].machine);
    return false;
}

/* False where the model is cachegrind's. */
static bool choose_machine(struct cache_settings *settings, const struct catalog *catalog,
                           const bool is_given[CACHE_COUNT], bool needs_machine)
{
    static const struct cache_geometry usual_l2 = {1 << 20, 16, 64};
    bool has_levels = is_given[CACHE_I1] || is_given[CACHE_D1] || is_given[CACHE_LL];
    settings->is_recorded =
        !settings->machine_name && !has_levels && find_recorded(&settings->machine, catalog);
    if (settings->is_recorded)
        return true;
    settings->machine = settings->named;
    if (*settings->named.name)
        return true;
    settings->machine = (struct machine){"private caches", .sharing_cores = 1, .page_size = 4096,
                                         .memory_domains = 1};
    memcpy(settings->machine.caches, settings->caches, sizeof settings->caches);
    if (needs_machine && !is_given[CACHE_L2])
        settings->machine.caches[CACHE_L2] = usual_l2;
    settings->machine.tlb_entries = machine_guess_tlb_entries(&settings->machine);
    return is_given[CACHE_L2] || needs_machine;
}

void cache_settings_adapt(void *opaque, const struct catalog *catalog,
                          const struct text_list *given, bool needs_machine)
{
    struct cache_settings *settings = opaque;
    bool is_given[CACHE_COUNT];
    for (enum cache_name name = 0; name < CACHE_COUNT; name++)
        is_given[name] = text_list_value(given, cache_names[name], NULL) != NULL;
    settings->has_machine = choose_machine(settings, catalog, is_given, needs_machine);
    if (!settings->has_machine)
        return;
    for (enum cache_name name = 0; name < CACHE_COUNT; name++)
        if (!is_given[name])
            settings->caches[name] = settings->machine.caches[name];
    memcpy(settings->machine.caches, settings->caches, sizeof settings->caches);
    settings->machine.is_exclusive &= !is_given[CACHE_LL];
}

void cache_settings_release(void *settings)
{
    free(((struct cache_settings *)settings)->machine_name);
}
