/* gcov's notes and data. They are stored as they are, once each .gcda file is known to fit its
 * notes. doc/profiles.md says how to record them. */
#include "features/gcov/files/counters.h"
#include "features/gcov/hooks.h"
#include "features/gcov/settings.h"
#include "import/unit_builder.h"

#include <string.h>

struct shelved_notes {
    const char *path;
    uint32_t namesake; /* the next with the same base name, or NO_INDEX */
    bool is_read;
    struct gcov_notes notes;
};

/* The notes that one rank has needed so far. */
struct notes_shelf {
    ARRAY(struct shelved_notes) entries;
    struct pair_map by_name; /* to the first entry + 1 */
    struct gcov_counters counters;
    struct buffer file;
    struct buffer set; /* the unit that is being collected */
};

/* Without its ending. -fprofile-generate=DIR writes a "#" for each "/" of the object's path. */
static uint64_t hash_stem(const char *path)
{
    const char *name = path_base_name(path);
    const char *mangled = strrchr(name, '#');
    name = mangled ? mangled + 1 : name;
    const char *ending = strstr(name, ".gc");
    for (const char *later; ending && (later = strstr(ending + 1, ".gc"));)
        ending = later;
    return bytes_hash(0, name, ending ? (size_t)(ending - name) : strlen(name));
}

static struct notes_shelf *shelf_of(const struct import_task *task)
{
    if (*task->state)
        return *task->state;
    const struct trace_files *files = task->all_files;
    struct notes_shelf *shelf = *task->state = allocate(1, sizeof *shelf);
    shelf->counters = gcov_counters_create();
    for (size_t i = files->count; i-- > 0;) {
        if (files->items[i].importer != &gcov_notes_importer)
            continue;
        uint64_t *first = pair_map_slot(&shelf->by_name, hash_stem(files->items[i].path), 0);
        struct shelved_notes entry = {.path = files->items[i].path,
                                      .namesake = (uint32_t)*first - 1};
        ARRAY_PUSH(&shelf->entries, entry);
        *first = shelf->entries.count;
    }
    return shelf;
}

static void release_shelf(void *state)
{
    struct notes_shelf *shelf = state;
    for (size_t i = 0; i < shelf->entries.count; i++)
        gcov_notes_free(&shelf->entries.items[i].notes);
    free(shelf->entries.items);
    pair_map_free(&shelf->by_name);
    gcov_counters_free(&shelf->counters);
    free(shelf->file.items);
    free(shelf->set.items);
    free(shelf);
}

static bool read_notes_file(const char *path, struct buffer *file, struct gcov_notes *notes,
                            struct error *error)
{
    if (!path_read_file(path, GCOV_LARGEST_FILE, file, error))
        return false;
    if (!gcov_notes_read(notes, file->items, file->count, error))
        error_prefix(error, "%s", path);
    return !error_is_set(error);
}

static const struct gcov_notes *take_notes(struct shelved_notes *entry, struct error *error)
{
    struct buffer file = {0};
    if (!entry->is_read)
        read_notes_file(entry->path, &file, &entry->notes, error);
    entry->is_read = true;
    free(file.items);
    return &entry->notes;
}

/* Among the notes of the same name that the shelf's counters fit: those of the same compilation,
 * or else the first. NULL without an error means that the data is stale. */
static const struct gcov_notes *match_notes(struct notes_shelf *shelf, const char *path,
                                            const char **namesake, struct error *error)
{
    const struct gcov_notes *found = NULL;
    uint32_t number = (uint32_t)pair_map_get(&shelf->by_name, hash_stem(path), 0) - 1;
    if (number == NO_INDEX)
        error_set(error, EXIT_FAILED,
                  "%s: no input holds its .gcno notes; add the build folder to the inputs, and "
                  "with -fprofile-generate also compile with -ftest-coverage",
                  path);
    for (; number != NO_INDEX; number = shelf->entries.items[number].namesake) {
        const struct gcov_notes *notes = take_notes(&shelf->entries.items[number], error);
        *namesake = shelf->entries.items[number].path;
        if (error_is_set(error))
            return NULL;
        if (!gcov_counters_fit(&shelf->counters, notes))
            continue;
        if (notes->header.stamp == shelf->counters.header.stamp)
            return notes;
        found = found ? found : notes;
    }
    return found;
}

static void collect_file(struct buffer *unit, uint64_t name, uint64_t key,
                         const struct buffer *file)
{
    struct stored_file_head head = {
        (uint32_t)name, (uint32_t)file->count, {(uint32_t)key, (uint32_t)(key >> 32)}};
    buffer_append(unit, &head, sizeof head);
    buffer_append(unit, file->items, file->count);
    while (unit->count % sizeof(uint32_t) != 0)
        ARRAY_PUSH(unit, 0);
}

static void store_unit(struct trace_builder *builder, enum unit_kind kind, const char *label,
                       const struct buffer *unit)
{
    builder_begin_unit(builder, kind, label);
    builder_add_rows(builder, unit->items, unit->count / sizeof(uint32_t));
    builder_end_unit(builder);
}

/* Returns false without an error for stale data that is to be skipped. */
static bool collect_data(const char *set, const char *path, struct import_task *task,
                         struct error *error)
{
    struct notes_shelf *shelf = shelf_of(task);
    shelf->file.count = 0;
    if (!path_read_file(path, GCOV_LARGEST_FILE, &shelf->file, error))
        return false;
    if (!gcov_counters_read(&shelf->counters, shelf->file.items, shelf->file.count, error)) {
        error_prefix(error, "%s", path);
        return false;
    }

    const char *namesake = "";
    const struct gcov_notes *notes = match_notes(shelf, path, &namesake, error);
    if (!notes && !((const struct gcov_settings *)task->settings)->skips_stale)
        return FAIL(
            error,
            "%s: the set is stale: the functions of %s are not those of %s; run the current "
            "build again, or leave such sets out with --skip-stale",
            set, path, namesake);
    if (!notes)
        return false;

    const char *name = path_is_within(path, set) ? path + strlen(set) : path_base_name(path);
    collect_file(&shelf->set, builder_name(task->builder, name + strspn(name, "/")), notes->key,
                 &shelf->file);
    return true;
}

static bool import_data(const char *set, const struct text_list *paths, struct import_task *task,
                        struct error *error)
{
    shelf_of(task)->set.count = 0;
    bool is_current = true;
    for (size_t i = 0; is_current && i < paths->count; i++)
        is_current = collect_data(set, paths->items[i], task, error);

    char *source = import_source_path(set);
    if (is_current) {
        builder_begin_untraced(
            task->builder,
            &(struct trace_source){source, "gcov", task->host, import_rank(task, source)}, 0);
        store_unit(task->builder, UNIT_GCOV_DATA, "", &shelf_of(task)->set);
    } else if (!error_is_set(error)) {
        char *remark = text_format("The stale set %s was left out.", source);
        builder_add_remark(task->builder, remark);
        free(remark);
    }
    free(source);
    return !error_is_set(error);
}

static void remark_on_empty_set(const char *folder, struct import_task *task)
{
    char *source = import_source_path(folder);
    char *remark = text_format("The folder %s has no .gcda files, unlike those beside it.", source);
    builder_add_remark(task->builder, remark);
    free(remark);
    free(source);
}

/* All .gcda files below a folder are one process. */
static bool read_set(const char *folder, struct import_task *task, struct error *error)
{
    struct text_list paths = {0};
    if (gcov_list_set(folder, &paths, error) && paths.count > 0)
        import_data(folder, &paths, task, error);
    else if (!error_is_set(error))
        remark_on_empty_set(folder, task);
    text_list_free(&paths);
    return !error_is_set(error);
}

static bool check_plain_file(const struct byte_stream *stream, struct error *error)
{
    return (path_is_file(stream->path) && !stream_is_compressed(stream)) ||
           FAIL(error,
                "%s: gcov files cannot be piped or compressed; unpack them, and name their folder",
                stream->where);
}

/* Files that are named one by one form a set with those beside them. */
static bool read_data(struct byte_stream *stream, struct import_task *task, struct error *error)
{
    struct text_list paths = {0};
    text_list_add(&paths, stream->path);
    char *folder = path_folder(stream->path);
    bool ok = check_plain_file(stream, error) && import_data(folder, &paths, task, error);
    free(folder);
    text_list_free(&paths);
    return ok;
}

static bool read_notes(struct byte_stream *stream, struct import_task *task, struct error *error)
{
    struct buffer file = {0};
    struct buffer unit = {0};
    struct gcov_notes notes = {0};
    if (check_plain_file(stream, error) && read_notes_file(stream->path, &file, &notes, error)) {
        char *path = import_source_path(stream->path);
        collect_file(&unit, builder_name(task->builder, ""), notes.key, &file);
        store_unit(task->builder, UNIT_GCOV_NOTES, path, &unit);
        free(path);
    }
    gcov_notes_free(&notes);
    free(unit.items);
    free(file.items);
    return !error_is_set(error);
}

static bool recognises_notes(const struct byte_stream *stream, struct trace_probe *probe)
{
    (void)probe;
    return gcov_identify(stream->window.bytes, stream->window.size) == GCOV_NOTES;
}

static bool recognises_data(const struct byte_stream *stream, struct trace_probe *probe)
{
    (void)probe;
    return gcov_identify(stream->window.bytes, stream->window.size) == GCOV_DATA;
}

static bool check_settings(struct trace_files *files, const void *settings, struct error *error)
{
    for (size_t i = 0; i < files->count; i++)
        if (files->items[i].importer == &gcov_notes_importer)
            return true;
    return !((const struct gcov_settings *)settings)->skips_stale ||
           FAIL_USAGE(error,
                      "--skip-stale acts on the import of gcov files, but the inputs hold none");
}

const struct importer gcov_notes_importer = {
    .name = "gcov notes",
    .kind = "profile",
    .has_no_rank = true,
    .own_names = "*.gcno",
    .empty_cause =
        "the inputs hold gcov notes, but no data of that build; run the program, and add "
        "the folders of its .gcda files",
    .recognises = recognises_notes,
    .read = read_notes,
    .survey = check_settings,
};

const struct importer gcov_data_importer = {
    .name = "gcov data",
    .kind = "profile",
    .recognises = recognises_data,
    .read = read_data,
    .release_state = release_shelf,
};

const struct importer gcov_set_importer = {
    .name = "gcov set",
    .kind = "profile",
    .find_sets = gcov_find_sets,
    .list_set = gcov_list_set,
    .read_path = read_set,
    .release_state = release_shelf,
};
