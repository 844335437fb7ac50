/* Finds the source files that have cost, and leaves out those that must not be shown. */
#include "driver/labels.h"
#include "driver/steps.h"
#include "system/text_file.h"

#include <fnmatch.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum doubt { NO_SOURCE_CODE, EDITED, NEWER, DOUBT_COUNT };

struct named_file {
    const char *name;
    char *path; /* NULL if it was not found */
    uint64_t changed;
    enum doubt doubt;       /* DOUBT_COUNT for none */
    struct text_list lines; /* once it is known to be newer than a build */
};

struct named_files {
    ARRAY_FIELDS(struct named_file);
    struct pair_map numbers; /* the tree pools its names, so they are told apart by address */
};

enum { NAMED_FILES = 3 };

/* A profile can name any file, and a result gets passed around. Headers of the C++ library have no
 * extension. */
static bool is_source_code(const char *path)
{
    static const char known[] =
        "*.@(c|h|cc|hh|cp|cpp|hpp|cxx|hxx|c++|h++|cppm|ixx|tcc|txx|ipp|tpp|icc|inl|inc|def|i|ii|"
        "f|for|ftn|fpp|fypp|fh|fi|f77|f90|h90|f95|f03|f08|f18|cu|cuh|cuf|hip|cl|ispc|upc|chpl|"
        "s|sx|asm|m|mm|y|yy|l|ll|rs|go|d|zig|jl|py|pyx|pxd|pxi|java|scala|kt|adb|ads|pas|pp)";
    const char *name = path_base_name(path);
    return fnmatch(known, name, FNM_EXTMATCH | FNM_CASEFOLD) == 0 ||
           (!strchr(name, '.') && strstr(path, "/include/"));
}

/* In nanoseconds; NO_VALUE if there is no such file. */
static uint64_t time_of_change(const char *path)
{
    struct stat status;
    if (stat(path, &status) != 0)
        return NO_VALUE;
    return (uint64_t)status.st_mtim.tv_sec * 1000000000 + (uint64_t)status.st_mtim.tv_nsec;
}

/* The latest time at which the module can have been built, by its file and by the first input. */
static uint64_t time_of_build(const struct result *result, const char *module)
{
    const struct table *processes = &result->processes;
    size_t input = table_find_column(processes, "input");
    uint64_t time = NO_VALUE;
    if (processes->rows > 0 && input < processes->width)
        time = time_of_change(profile_text(result->profile, table_row(processes, 0)[input]));
    struct text_list binaries = path_rules_candidates(result->rules, module);
    if (binaries.count > 0)
        time = min_u64(time, time_of_change(binaries.items[0]));
    text_list_free(&binaries);
    return time;
}

/* A function stays on its line, and a line with cost holds code. A name that the file lacks, such
 * as one that the compiler made up, tells nothing. */
static bool scope_fits(const struct scope *scope, const struct text_list *lines)
{
    const char *text = scope->line <= lines->count ? lines->items[scope->line - 1] : "";
    text += strspn(text, " \t");
    if (!*text || text_starts_with(text, "//"))
        return false;
    char *name = KIND_BIT(scope->kind) & FUNCTION_KINDS ? bare_function_name(scope->name) : NULL;
    bool is_elsewhere = false;
    if (name && !strcasestr(text, name)) {
        text_append(&name, "(");
        for (size_t i = 0; i < lines->count && !is_elsewhere; i++)
            is_elsewhere = strstr(lines->items[i], name) != NULL;
    }
    free(name);
    return !is_elsewhere;
}

static struct named_file *find_file(struct named_files *files, const char *name,
                                    struct path_rules *rules)
{
    uint32_t number = pair_map_number(&files->numbers, (uintptr_t)name, 0);
    if (number < files->count)
        return &files->items[number];
    struct named_file file = {.name = name, .doubt = DOUBT_COUNT};
    struct text_list candidates =
        *name ? path_rules_candidates(rules, name) : (struct text_list){0};
    if (candidates.count > 0 && access(candidates.items[0], R_OK) == 0) {
        file.path = path_absolute(candidates.items[0]);
        file.changed = time_of_change(file.path);
        file.doubt = is_source_code(file.path) ? DOUBT_COUNT : NO_SOURCE_CODE;
    }
    text_list_free(&candidates);
    ARRAY_PUSH(files, file);
    return ARRAY_LAST(files);
}

/* Times alone would condemn every fresh checkout, so a newer file is judged by its content. */
static void judge(struct named_file *file, const struct scope *scope, uint64_t built)
{
    if (file->doubt < NEWER || file->changed <= built || scope->line == 0)
        return;
    if (file->doubt != NEWER)
        text_file_read_lines(file->path, &file->lines, &(struct error){0});
    file->doubt = scope_fits(scope, &file->lines) ? NEWER : EDITED;
}

static void add_note(struct result *result, enum doubt doubt, struct text_list *files)
{
    static const char *const texts[DOUBT_COUNT][2] = {
        {"Not shown, because it is no source code:", "."},
        {"Not shown, because it was edited after the build and its lines have moved:",
         "; name the built version with -R, or build and record again."},
        {"Newer than the build, though its lines seem to fit:", "."},
    };
    if (files->count == 0)
        return;
    ARRAY_SORT(files, compare_texts);
    char *note = text_copy(texts[doubt][0]);
    for (size_t i = 0; i < files->count && i < NAMED_FILES; i++)
        text_append(&note, "%s %s", i ? "," : "", files->items[i]);
    if (files->count > NAMED_FILES)
        text_append(&note, " and %zu more", files->count - NAMED_FILES);
    text_append(&note, "%s", texts[doubt][1]);
    ARRAY_PUSH(&result->notes, note);
    text_list_free(files);
}

static struct named_files examine_files(const struct result *result)
{
    struct named_files files = {0};
    size_t count = result->tree.scopes.count;
    uint64_t *built = allocate(count, sizeof *built);
    for (size_t i = 1; i < count; i++) {
        const struct scope *scope = &result->tree.scopes.items[i];
        built[i] =
            scope->kind == SCOPE_MODULE ? time_of_build(result, scope->name) : built[scope->parent];
        find_file(&files, scope->call_file, result->rules);
        judge(find_file(&files, scope->file, result->rules), scope, built[i]);
    }
    free(built);
    pair_map_free(&files.numbers);
    return files;
}

void result_find_sources(struct result *result)
{
    struct named_files files = examine_files(result);
    struct text_list doubted[DOUBT_COUNT] = {0};
    FOR_EACH (struct named_file, file, &files) {
        text_list_free(&file->lines);
        if (file->doubt < DOUBT_COUNT)
            text_list_add(&doubted[file->doubt], path_base_name(file->path));
        if (!file->path || file->doubt < NEWER) {
            free(file->path);
            continue;
        }
        char *copy =
            text_format("%s%s", path_rules_copy_folder(result->rules, file->path), file->path);
        ARRAY_PUSH(&result->sources, ((struct source_file){file->name, file->path, copy}));
    }
    free(files.items);
    ARRAY_SORT(&result->sources, compare_texts);
    for (enum doubt doubt = 0; doubt < DOUBT_COUNT; doubt++)
        add_note(result, doubt, &doubted[doubt]);
}

const struct source_file *result_source(const struct result *result, const char *name)
{
    return result->sources.count ? bsearch(&name, result->sources.items, result->sources.count,
                                           sizeof(struct source_file), compare_texts)
                                 : NULL;
}
