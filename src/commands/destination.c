#include "commands/destination.h"

#include "store/identify.h"
#include "store/own_files.h"
#include "system/file_tree.h"

#include <dirent.h>
#include <fnmatch.h>

static const char PART_NAME[] = "part-+([0-9]).h5";
static const char UNFINISHED_PART[] = ".part-+([0-9]).h5.partial-??????*";

bool folder_is_store(const char *folder)
{
    DIR *listing = opendir(folder);
    if (!listing)
        return false;
    bool only = true;
    for (const struct dirent *entry; only && (entry = readdir(listing));)
        only = fnmatch(PART_NAME, entry->d_name, FNM_EXTMATCH) == 0 ||
               fnmatch(UNFINISHED_PART, entry->d_name, FNM_EXTMATCH) == 0 ||
               text_equal(entry->d_name, ".") || text_equal(entry->d_name, "..");
    closedir(listing);
    return only;
}

bool is_own_part(const char *path)
{
    enum stored_kind kind = store_identify(path);
    return kind == STORED_TRACE || kind == STORED_UNREADABLE;
}

static bool find_store_files(const char *folder, struct string_pool *names)
{
    if (!folder_is_store(folder))
        return false;
    struct text_list leaves = file_tree_leaves(folder);
    bool is_store = true;
    for (size_t i = 0; is_store && i < leaves.count; i++) {
        char *path = path_join(folder, leaves.items[i]);
        is_store = leaves.items[i][0] == '.' || is_own_part(path);
        string_pool_add(names, leaves.items[i]);
        free(path);
    }
    text_list_free(&leaves);
    return is_store;
}

/* Adds the files that hpcmem wrote there. */
static bool find_own_files(const char *folder, enum destination_kind kind,
                           struct string_pool *names, struct error *error)
{
    if (kind == DESTINATION_STORE ? find_store_files(folder, names) : own_files_find(folder, names))
        return true;
    return FAIL(error, "%s: not an hpcmem %s, so --force leaves it alone; choose another -o",
                folder, kind == DESTINATION_STORE ? "store" : "result");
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

static bool check_replaceable(const char *target, enum destination_kind kind,
                              const struct request *request, const struct inputs *inputs,
                              struct error *error)
{
    if (!request->force)
        return FAIL(error, "%s: exists already; choose another -o, or replace it with --force",
                    target);
    struct string_pool own_files = {0};
    bool ok = find_own_files(target, kind, &own_files, error);
    string_pool_free(&own_files);
    /* A profile may lie inside: the new result gets a copy of it. */
    for (size_t i = 0; ok && i < inputs->parts.count; i++)
        ok = check_outside(inputs->parts.items[i], target, error);
    for (size_t i = 0; ok && i < inputs->traces.count; i++)
        ok = check_outside(inputs->traces.items[i].path, target, error);
    for (size_t i = 0; ok && i < request->structure_files.count; i++)
        ok = check_outside(request->structure_files.items[i], target, error);
    return ok;
}

/* Of an earlier attempt's result, only its import is of use. */
static void clear_result(const char *folder)
{
    struct text_list entries = {0};
    path_list_folder(folder, &entries, &entries, &(struct error){0});
    for (size_t i = 0; i < entries.count; i++)
        if (!text_equal(path_base_name(entries.items[i]), IMPORT_FOLDER))
            remove_tree(entries.items[i]);
    text_list_free(&entries);
}

bool destination_begin(struct destination *destination, const char *target,
                       enum destination_kind kind, const struct request *request,
                       const struct inputs *inputs, const struct team *team, struct error *error)
{
    destination->kind = kind;
    destination->imports = inputs->traces.count > 0;
    if (team_is_root(team)) {
        destination->replaces = path_exists(target);
        if ((!destination->replaces || check_replaceable(target, kind, request, inputs, error)) &&
            staging_begin(&destination->staging, target,
                          destination->imports ? LEFTOVERS_TAKEN_OVER : LEFTOVERS_REMOVED, error))
            destination->path = text_copy(destination->staging.path);
        if (destination->path && kind == DESTINATION_RESULT)
            clear_result(destination->path);
    }
    if (!team_agree(team, error))
        return false;

    team_broadcast_text(team, &destination->path);
    destination->hidden = path_folder(destination->path);
    if (path_is_folder(destination->path))
        fatal_removes(destination->hidden);
    else if (destination->imports)
        error_set(error, EXIT_FAILED,
                  "%s: rank %u does not see that place; choose an -o on a file system that all "
                  "nodes share",
                  target, team->rank);
    return team_agree(team, error);
}

/* The old folder is looked at anew, because a long job has run since the first look. */
static bool put_in_place(struct destination *destination, struct error *error)
{
    struct staging *staging = &destination->staging;
    struct string_pool own_files = {0};
    bool replaces = destination->replaces && path_exists(staging->target);
    bool ok =
        (destination->kind != DESTINATION_RESULT || own_files_record(staging->path, error)) &&
        (!replaces || find_own_files(staging->target, destination->kind, &own_files, error)) &&
        staging_commit(staging, replaces ? &own_files : NULL, error);
    string_pool_free(&own_files);
    return ok;
}

bool destination_commit(struct destination *destination, const struct team *team,
                        struct error *error)
{
    if (!team_agree(team, error))
        return false;
    if (team_is_root(team))
        put_in_place(destination, error);
    memory_begin_finishing();
    fatal_removes(NULL);
    return team_agree(team, error);
}

void destination_end(struct destination *destination, bool was_interrupted)
{
    if (destination->imports && was_interrupted)
        staging_leave(&destination->staging);
    staging_end(&destination->staging);
    fatal_removes(NULL);
    free(destination->path);
    free(destination->hidden);
}
