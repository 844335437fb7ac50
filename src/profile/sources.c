/* Finds the source files that have cost. */
#include "profile/profile.h"

#include <string.h>
#include <unistd.h>

static int compare_names(const void *left, const void *right)
{
    return strcmp(((const struct source_file *)left)->name,
                  ((const struct source_file *)right)->name);
}

static void find_source(struct profile *profile, const char *name)
{
    struct path_rules *rules = profile->rules;
    struct text_list candidates = path_rules_candidates(rules, name);
    if (candidates.count > 0 && access(candidates.items[0], R_OK) == 0) {
        struct source_file source = {.name = name, .path = path_absolute(candidates.items[0])};
        source.copy = text_format("%s%s", path_rules_view_name(rules, source.path), source.path);
        ARRAY_PUSH(&profile->sources, source);
    }
    text_list_free(&candidates);
}

void profile_find_sources(struct profile *profile)
{
    struct pair_map seen = {0};
    for (size_t i = 0; i < profile->tree.scopes.count; i++) {
        const struct scope *scope = &profile->tree.scopes.items[i];
        const char *names[] = {scope->file, scope->call_file};
        for (size_t n = 0; n < COUNT_OF(names); n++)
            if (*names[n] && (*pair_map_slot(&seen, (uintptr_t)names[n], 0))++ == 0)
                find_source(profile, names[n]);
    }
    pair_map_free(&seen);
    ARRAY_SORT(&profile->sources, compare_names);
}

const struct source_file *profile_source(const struct profile *profile, const char *name)
{
    struct source_file key = {.name = name};
    return profile->sources.count ? bsearch(&key, profile->sources.items, profile->sources.count,
                                            sizeof key, compare_names)
                                  : NULL;
}
