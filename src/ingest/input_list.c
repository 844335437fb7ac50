#include "ingest/input_list.h"

#include "ingest/folder_walk.h"
#include "system/text_file.h"

#include <errno.h>
#include <string.h>

struct expansion {
    const struct importers *importers;
    struct buffer *packed;
    struct pair_map seen; /* by device and inode */
    struct error *error;
};

static void pack_candidate(struct buffer *packed, struct candidate candidate)
{
    pack_text(packed, candidate.path);
    pack_text(packed, candidate.named);
    pack_u64(packed, candidate.importer);
}

struct candidate candidate_unpack(struct unpacker *unpacker)
{
    struct candidate candidate;
    candidate.path = unpack_text(unpacker);
    candidate.named = unpack_text(unpacker);
    candidate.importer = unpack_u64(unpacker);
    return candidate;
}

static void add_candidate(struct expansion *expansion, struct candidate candidate,
                          const struct stat *status)
{
    if ((*pair_map_slot(&expansion->seen, status->st_dev, status->st_ino))++ == 0)
        pack_candidate(expansion->packed, candidate);
}

static bool add_file(struct expansion *expansion, const char *path, const char *named,
                     struct stat status)
{
    const struct importers *importers = expansion->importers;
    bool is_in_folder = !text_equal(path, named);
    struct text_list paths = {0};
    text_list_add(&paths, path);
    bool ok = true;
    for (size_t i = 0; ok && i < importers->count && paths.count == 1; i++)
        if (importers->items[i].type->expand)
            ok = importers->items[i].type->expand(&paths, &status, is_in_folder, expansion->error);
    for (size_t i = 0; ok && i < paths.count; i++) {
        const char *file = paths.items[i];
        if (!text_equal(file, path))
            stat(file, &status);
        uint64_t importer = S_ISREG(status.st_mode) ? PROBED_NOT_YET : PROBED_PIPE;
        add_candidate(expansion, (struct candidate){file, is_in_folder ? named : file, importer},
                      &status);
    }
    text_list_free(&paths);
    return ok;
}

static bool add_folder(struct expansion *expansion, const char *folder)
{
    struct text_list files = {0};
    struct text_list *sets = allocate(expansion->importers->count, sizeof *sets);
    bool ok = folder_walk(folder, expansion->importers, &files, sets, expansion->error);
    size_t found = files.count;
    struct stat status = {0};
    for (size_t i = 0; ok && i < files.count; i++) {
        if (stat(files.items[i], &status) != 0)
            ok = FAIL(expansion->error, "%s: cannot open: %s; restore or remove it", files.items[i],
                      strerror(errno));
        else if (S_ISREG(status.st_mode))
            ok = add_file(expansion, files.items[i], folder, status);
    }
    for (size_t importer = 0; importer < expansion->importers->count; importer++) {
        for (size_t i = 0; i < sets[importer].count; i++, found++) {
            stat(sets[importer].items[i], &status);
            add_candidate(expansion, (struct candidate){sets[importer].items[i], folder, importer},
                          &status);
        }
        text_list_free(&sets[importer]);
    }
    free(sets);
    text_list_free(&files);
    return ok &&
           (found > 0 || FAIL(expansion->error,
                              "%s: the folder holds no finished file; check the path", folder));
}

static bool add_named(struct expansion *expansion, const char *path)
{
    struct stat status = {0};
    if (!text_equal(path, "-") && stat(path, &status) != 0)
        return FAIL(expansion->error, "%s: cannot open: %s; check the path", path, strerror(errno));
    return S_ISDIR(status.st_mode) ? add_folder(expansion, path)
                                   : add_file(expansion, path, path, status);
}

/* Spreadsheets and "copy as path" put quotes around a name. */
static char *unquote(char *line)
{
    size_t length = strlen(line);
    if (length < 2 || line[0] != '"' || line[length - 1] != '"' || path_exists(line))
        return line;
    line[length - 1] = '\0';
    return line + 1;
}

/* A relative name is looked for in the current folder, and then beside the list. */
static bool add_list(struct expansion *expansion, const char *list)
{
    struct text_list lines = {0};
    bool ok = text_file_read_lines(list, &lines, expansion->error);
    char *folder = path_folder(list);
    size_t entries = 0;
    for (size_t i = 0; ok && i < lines.count; i++) {
        const char *name = unquote(text_trim(lines.items[i]));
        if (!*name || name[0] == '#')
            continue;
        entries++;
        char *beside = path_join(folder, name);
        ok = add_named(expansion, path_exists(name) || !path_exists(beside) ? name : beside);
        if (!ok)
            error_prefix(expansion->error, "%s: line %zu", list, i + 1);
        free(beside);
    }
    if (ok && entries == 0)
        ok = FAIL(expansion->error, "%s: lists no input; put one path on each line", list);
    free(folder);
    text_list_free(&lines);
    return ok;
}

bool input_list_expand(const struct text_list *given, const struct importers *importers,
                       struct buffer *packed, struct error *error)
{
    struct expansion expansion = {.importers = importers, .packed = packed, .error = error};
    bool ok = true;
    for (size_t i = 0; ok && i < given->count; i++) {
        const char *name = given->items[i];
        ok = name[0] == '@' ? add_list(&expansion, name + 1) : add_named(&expansion, name);
    }
    pair_map_free(&expansion.seen);
    return ok;
}
