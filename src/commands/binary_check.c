#include "commands/binary_check.h"

#include "structure/lookup.h"

/* After a shorter scan, the summary says the same soon enough. */
enum { LONG_SCAN_CHUNKS = 1000, MOST_NAMED = 5 };

static bool is_worth_a_warning(const struct catalog *catalog, const struct request *request)
{
    uint64_t chunks = 0;
    for (size_t i = 0; i < catalog->segments.count; i++)
        chunks += catalog->segments.items[i].row->chunks;
    return !request->no_symbols &&
           (request->verbosity.is_verbose || request->verbosity.shows_progress ||
            chunks >= LONG_SCAN_CHUNKS);
}

static bool is_absent(const struct module *module, struct path_rules *rules)
{
    /* Names such as [vdso] and <program> are no files. */
    if (module->path[0] == '[' || module->path[0] == '<')
        return false;
    enum elf_absence absence;
    struct elf_file *file = elf_file_find(rules, module->path, module->build_id, &absence);
    bool is_found = file != NULL;
    elf_file_close(file);
    return !is_found;
}

void binaries_check(const struct catalog *catalog, const struct module_structures *structures,
                    struct request *request, const struct team *team)
{
    if (!is_worth_a_warning(catalog, request))
        return;
    const struct module *modules = catalog->modules.items;
    uint64_t *absent = allocate(catalog->modules.count, sizeof *absent);
    for (size_t i = team->rank; i < catalog->modules.count; i += team->size)
        absent[i] = is_absent(&modules[i], &request->rules);
    team_combine(team, absent, catalog->modules.count, TEAM_SUM);

    char *names = NULL;
    size_t count = 0;
    for (size_t i = 0; team_is_root(team) && i < catalog->modules.count; i++)
        if (absent[i] && !structure_for_module(structures, &request->rules, modules[i].path) &&
            count++ < MOST_NAMED)
            text_append(&names, "%s%s", names ? ", " : "", modules[i].path);
    if (count > MOST_NAMED)
        text_append(&names, " and %zu more", count - MOST_NAMED);
    if (names)
        diagnose("warning: missing or rebuilt, so without source lines: %s; give -I or -R, now or "
                 "in a short second run on the result's profile.h5",
                 names);
    free(names);
    free(absent);
}
