/* Runs a program under DynamoRIO's drmemtrace, then converts and imports what that wrote. */
#include "import/formats.h"
#include "record/traced_program.h"
#include "system/child.h"

#include <fcntl.h>
#include <string.h>
#include <sys/wait.h>

char *drmemtrace_find_launcher(void)
{
    const char *named = getenv("DRRUN");
    const char *home = getenv("DYNAMORIO_HOME");
    char *name = named && *named ? text_copy(named)
                 : home && *home ? path_join(home, "bin64/drrun")
                                 : text_copy("drrun");
    char *found = child_find(name);
    char *launcher = found ? path_absolute(found) : NULL;
    free(found);
    free(name);
    return launcher;
}

/* A release keeps its tools in one folder, and a build tree in another. */
static char *find_converter(const char *launcher)
{
    static const char *const places[] = {"tools", "clients"};
    char *folder = path_folder(launcher);
    char *found = NULL;
    for (size_t i = 0; !found && i < COUNT_OF(places); i++) {
        char *path = text_format("%s/../%s/bin64/drraw2trace", folder, places[i]);
        found = child_find(path);
        free(path);
    }
    free(folder);
    return found;
}

/* -record_heap omits these. The last two are where glibc's posix_memalign gets its block. */
static const char ALIGNED_ALLOCATORS[] =
    "aligned_alloc|2&memalign|2&valloc|1&pvalloc|1&posix_memalign|3&_mid_memalign|2&"
    "_mid_memalign.constprop.0|2";

static void add_count(struct text_list *words, const char *option, uint64_t count)
{
    if (count == 0)
        return;
    text_list_add(words, option);
    text_list_add(words, format_integer(count).text);
}

static bool trace(struct recording *recording, const char *launcher, const char *folder,
                  struct error *error)
{
    /* Threads that spin while they wait would fill the trace. */
    setenv("OMP_WAIT_POLICY", "passive", false);
    setenv("KMP_BLOCKTIME", "0", false);

    const struct recording_window *window = &recording->request->window;
    const char *const fixed[] = {launcher,           "-t",           "drmemtrace",
                                 "-offline",         "-record_heap", "-record_function",
                                 ALIGNED_ALLOCATORS, "-outdir",      folder};
    struct text_list words = {0};
    for (size_t i = 0; i < COUNT_OF(fixed); i++)
        text_list_add(&words, fixed[i]);
    add_count(&words, "-trace_after_instrs", window->skip);
    add_count(&words, "-trace_for_instrs", window->length);
    add_count(&words, "-retrace_every_instrs",
              window->period ? window->period - window->length : 0);
    if (window->length)
        text_list_add(&words, "-no_split_windows");
    text_list_add(&words, "--");
    pid_t child;
    if (!traced_program_start(recording, &words, &child, error))
        return false;
    traced_program_ended(recording, child_wait(child));
    return true;
}

static bool run_converter(const char *converter, const char *folder, const char *compression)
{
    const char *words[] = {converter, "-indir",    folder,      "-jobs",
                           "0",       "-compress", compression, NULL};
    /* It reports each thread, which would look like the program's own output. */
    int nowhere = open("/dev/null", O_WRONLY | O_CLOEXEC);
    pid_t child;
    int cause = child_start(&child, words, (struct redirection[]){{nowhere, STDERR_FILENO}}, 1);
    close(nowhere);
    return cause == 0 && child_wait(child) == 0;
}

static bool convert(const char *converter, const char *folder, const struct recording *recording,
                    struct error *error)
{
    /* LZ4 takes half the time, but not every build has it. */
    if (run_converter(converter, folder, "lz4"))
        return true;
    char *unfinished = path_join(folder, "trace");
    remove_tree(unfinished);
    free(unfinished);
    if (run_converter(converter, folder, "zip"))
        return true;
    return FAIL(error,
                "%s%sDynamoRIO could not convert the trace of %s; check the free space beside the "
                "store, or use the tracer hpcmem",
                recording->outcome.message, error_is_set(&recording->outcome) ? ", and " : "",
                recording->command->items[0]);
}

static bool import_process(const char *folder, const struct recording *recording,
                           struct error *error)
{
    struct import_task *task = recording->task;
    char *converted = path_join(folder, "trace");
    struct text_list paths = {0};
    struct trace_files files = {0};
    path_list_folder(converted, NULL, &paths, error);
    paths_sort(&paths, 0);
    for (size_t i = 0; i < paths.count && !error_is_set(error); i++) {
        struct trace_file file = {.path = paths.items[i], .importer = &drmemtrace_importer};
        if (import_probe(&ONLY_IMPORTER(&drmemtrace_importer), file.path, &file.probe, error))
            ARRAY_PUSH(&files, file);
    }
    task->all_files = &files;
    for (size_t i = 0; i < files.count && !error_is_set(error); i++) {
        struct byte_stream stream;
        task->file_number = i;
        task->reported_work = 0;
        if (stream_open(&stream, files.items[i].path, error))
            import_stream(&ONLY_IMPORTER(&drmemtrace_importer), NULL, &stream, task, error);
        stream_close(&stream);
    }
    task->all_files = NULL;
    builder_flag_source(task->builder, PROCESS_HAS_HEAP);
    traced_program_note_limits(recording);
    builder_end_source(task->builder);
    free(files.items);
    text_list_free(&paths);
    free(converted);
    return !error_is_set(error);
}

/* Each process of the program has a folder. */
static bool import_all(struct recording *recording, const char *converter, const char *folder,
                       struct error *error)
{
    struct text_list processes = {0};
    struct text_list others = {0};
    bool ok = path_list_folder(folder, &processes, &others, error);
    paths_sort(&processes, 0);
    for (size_t i = 0; ok && i < processes.count; i++)
        ok = convert(converter, processes.items[i], recording, error) &&
             import_process(processes.items[i], recording, error);
    if (ok && recording->task->builder->references == 0)
        ok = FAIL(error, "%s: DynamoRIO traced nothing; check the program's path, or lower --skip",
                  recording->command->items[0]);
    text_list_free(&others);
    text_list_free(&processes);
    return ok;
}

bool drmemtrace_run(struct recording *recording, struct error *error)
{
    char *launcher = drmemtrace_find_launcher();
    char *converter = launcher ? find_converter(launcher) : NULL;
    char *folder = path_join(recording->part->staging.path, "raw");
    if (!converter)
        error_set(error, EXIT_FAILED,
                  "cannot find DynamoRIO's %s; set DYNAMORIO_HOME to where it is installed",
                  launcher ? "drraw2trace" : "drrun");
    else if (path_make_folders(folder, error) && trace(recording, launcher, folder, error))
        import_all(recording, converter, folder, error);
    remove_tree(folder);
    free(folder);
    free(converter);
    free(launcher);
    return !error_is_set(error);
}
