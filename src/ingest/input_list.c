#include "ingest/input_list.h"

#include "base/pair_map.h"
#include "import/callgrind/callgrind.h"
#include "ingest/folder_walk.h"
#include "system/path.h"
#include "system/text_file.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>

struct expansion {
    struct buffer *packed;
    struct pair_map seen; /* by device and inode */
    struct error *error;
};

static void pack_candidate(struct buffer *packed, struct candidate candidate)
{
    pack_text(packed, candidate.path);
    pack_text(packed, candidate.named);
    pack_u64(packed, candidate.kind);
}

struct candidate candidate_unpack(struct unpacker *unpacker)
{
    struct candidate candidate;
    candidate.path = unpack_text(unpacker);
    candidate.named = unpack_text(unpacker);
    candidate.kind = (enum candidate_kind)unpack_u64(unpacker);
    return candidate;
}

static void add_candidate(struct expansion *expansion, const char *path, const char *named,
                          const struct stat *status)
{
    enum candidate_kind kind = S_ISREG(status->st_mode) ? CANDIDATE_FILE : CANDIDATE_PIPE;
    if (S_ISDIR(status->st_mode))
        kind = CANDIDATE_GCOV_SET;
    if ((*pair_map_slot(&expansion->seen, status->st_dev, status->st_ino))++ == 0)
        pack_candidate(expansion->packed, (struct candidate){path, named, kind});
}

static void add_file(struct expansion *expansion, const char *path, const char *named,
                     const struct stat *status)
{
    struct text_list threads = {0};
    if (S_ISREG(status->st_mode) && status->st_size == 0)
        threads = callgrind_thread_files(path);
    if (threads.count == 0)
        add_candidate(expansion, path, named, status);
    for (size_t i = 0; i < threads.count; i++) {
        const char *file = threads.items[i];
        struct stat file_status = {0};
        stat(file, &file_status);
        add_candidate(expansion, file, text_equal(path, named) ? file : named, &file_status);
    }
    text_list_free(&threads);
}

static bool is_raw_trace(const char *path)
{
    const char *name = path_base_name(path);
    return strstr(path, "/raw/") && (text_ends_with(name, ".raw") || strstr(name, ".raw."));
}

/* drmemtrace's raw files are useless without the binaries: only its own tools convert them. */
static bool check_converted(const char *raw_path, struct error *error)
{
    size_t length = 0;
    for (const char *at = raw_path; (at = strstr(at, "/raw/")); at++)
        length = (size_t)(at - raw_path);
    char *run = text_copy_prefix(raw_path, length);
    char *converted = path_join(run, "trace");
    if (!path_is_folder(converted))
        error_set(
            error, EXIT_FAILED,
            "%s: has raw/ but no trace/; convert it first with: drrun -t drmemtrace -indir %s "
            "-tool basic_counts",
            run, run);
    free(converted);
    free(run);
    return !error_is_set(error);
}

static bool add_folder(struct expansion *expansion, const char *folder)
{
    struct folder_content content;
    bool ok = folder_walk(folder, &content, expansion->error);
    struct text_list files = content.files;
    for (size_t i = 0; i < content.gcov_sets.count; i++)
        text_list_add(&files, content.gcov_sets.items[i]);
    text_list_free(&content.gcov_sets);

    if (ok && files.count == 0)
        ok =
            FAIL(expansion->error, "%s: the folder holds no finished file; check the path", folder);
    for (size_t i = 0; ok && i < files.count; i++) {
        const char *path = files.items[i];
        struct stat status;
        if (is_raw_trace(path))
            ok = check_converted(path, expansion->error);
        else if (stat(path, &status) != 0)
            ok = FAIL(expansion->error, "%s: cannot open: %s; restore or remove it", path,
                      strerror(errno));
        else if (S_ISREG(status.st_mode) || S_ISDIR(status.st_mode))
            add_file(expansion, path, folder, &status);
    }
    text_list_free(&files);
    return ok;
}

static bool add_named(struct expansion *expansion, const char *path)
{
    struct stat status = {0};
    if (!text_equal(path, "-") && stat(path, &status) != 0)
        return FAIL(expansion->error, "%s: cannot open: %s; check the path", path, strerror(errno));
    if (S_ISDIR(status.st_mode))
        return add_folder(expansion, path);
    add_file(expansion, path, path, &status);
    return true;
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

bool input_list_expand(const struct text_list *given, struct buffer *packed, struct error *error)
{
    struct expansion expansion = {.packed = packed, .error = error};
    bool ok = true;
    for (size_t i = 0; ok && i < given->count; i++) {
        const char *name = given->items[i];
        ok = name[0] == '@' ? add_list(&expansion, name + 1) : add_named(&expansion, name);
    }
    pair_map_free(&expansion.seen);
    return ok;
}
