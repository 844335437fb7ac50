#include "pipeline/destination.h"

#include "store/identify.h"

#include <dirent.h>
#include <fnmatch.h>

static bool holds_only(const char *folder, const char *pattern)
{
    DIR *listing = opendir(folder);
    if (!listing)
        return false;
    bool only = true;
    for (const struct dirent *entry; only && (entry = readdir(listing));)
        only = fnmatch(pattern, entry->d_name, 0) == 0 || text_equal(entry->d_name, ".") ||
               text_equal(entry->d_name, "..") || fnmatch(".*.partial-*", entry->d_name, 0) == 0;
    closedir(listing);
    return only;
}

bool folder_is_store(const char *folder)
{
    return holds_only(folder, "part-[0-9]*.h5");
}

static bool folder_is_result(const char *folder)
{
    char *profile = path_join(folder, "profile.h5");
    char *config = path_join(folder, "config.xml");
    bool is_result =
        path_is_file(profile) && path_is_file(config) && store_identify(profile) == STORED_PROFILE;
    free(config);
    free(profile);
    return is_result || holds_only(folder, "");
}

static bool check_outside(const char *input, const char *target, struct error *error)
{
    char *absolute = path_absolute(input);
    char *folder = path_absolute(target);
    if (path_is_within(absolute, folder))
        error_set(error, EXIT_FAILED, "%s: holds the input %s, so it stays; choose another -o",
                  target, input);
    free(folder);
    free(absolute);
    return !error_is_set(error);
}

static bool check_replaceable(const char *target, enum destination_kind kind, const struct job *job,
                              const struct inputs *inputs, struct error *error)
{
    if (!job->force)
        return FAIL(error, "%s: exists already; choose another -o, or replace it with --force",
                    target);
    if (!(kind == DESTINATION_STORE ? folder_is_store(target) : folder_is_result(target)))
        return FAIL(error, "%s: not an hpcmem %s, so --force leaves it alone; choose another -o",
                    target, kind == DESTINATION_STORE ? "store" : "result");
    /* A profile may lie inside: the new result gets a copy of it. */
    bool ok = true;
    for (size_t i = 0; ok && i < inputs->parts.count; i++)
        ok = check_outside(inputs->parts.items[i], target, error);
    for (size_t i = 0; ok && i < inputs->traces.count; i++)
        ok = check_outside(inputs->traces.items[i].path, target, error);
    for (size_t i = 0; ok && i < job->structure_files.count; i++)
        ok = check_outside(job->structure_files.items[i], target, error);
    return ok;
}

/* Of an earlier attempt's result, only its import is of use. */
static void clear_result(const char *folder)
{
    struct text_list entries = {0};
    path_list_folder(folder, &entries, &entries, &(struct error){0});
    for (size_t i = 0; i < entries.count; i++)
        if (!text_equal(path_base_name(entries.items[i]), IMPORT_FOLDER))
            path_remove_tree(entries.items[i]);
    text_list_free(&entries);
}

bool destination_begin(struct destination *destination, const char *target,
                       enum destination_kind kind, const struct job *job,
                       const struct inputs *inputs, const struct team *team, struct error *error)
{
    destination->imports = inputs->traces.count > 0;
    if (team_is_root(team)) {
        destination->replaces = path_exists(target);
        if ((!destination->replaces || check_replaceable(target, kind, job, inputs, error)) &&
            staging_begin(&destination->staging, target,
                          destination->imports ? LEFTOVERS_TAKEN_OVER : LEFTOVERS_REMOVED, error))
            destination->path = text_copy(destination->staging.path);
        if (destination->path && kind == DESTINATION_RESULT)
            clear_result(destination->path);
    }
    if (!team_agree(team, error))
        return false;

    team_broadcast_text(team, &destination->path);
    if (path_is_folder(destination->path))
        fatal_removes(destination->path);
    else if (destination->imports)
        error_set(error, EXIT_FAILED,
                  "%s: rank %u does not see that place; choose an -o on a file system that all "
                  "nodes share",
                  target, team->rank);
    return team_agree(team, error);
}

bool destination_commit(struct destination *destination, const struct team *team,
                        struct error *error)
{
    if (!team_agree(team, error))
        return false;
    if (team_is_root(team))
        staging_commit(&destination->staging, destination->replaces, error);
    fatal_removes(NULL);
    return team_agree(team, error);
}

void destination_end(struct destination *destination, const struct error *error)
{
    if (destination->imports && error->is_interruption)
        staging_leave(&destination->staging);
    staging_end(&destination->staging);
    fatal_removes(NULL);
    free(destination->path);
}
