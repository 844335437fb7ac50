/* The hooks are those of -fsanitize=thread, linked to our library instead of the sanitizer's. */
#include "record/compiler.h"

#include "runtime/channel.h"
#include "runtime/operator_names.h"
#include "system/child.h"
#include "system/path.h"

#include <errno.h>
#include <string.h>

/* Link-time optimization would compile again without the hooks. Code that tests for the sanitizer
 * would call more of its interface. */
static const char GCC_OPTIONS[] = "-fno-lto -U__SANITIZE_THREAD__";

/* GCC expands these in line after it has placed the hooks. */
static const char GCC_C_OPTIONS[] = "-fno-builtin-memcpy -fno-builtin-memmove -fno-builtin-memset";

/* Clang has no hook for vectors of more than 16 bytes, and omits a load that a store follows. */
static const char CLANG_OPTIONS[] =
    "-Qunused-arguments -fsanitize=thread -fno-sanitize-link-runtime -fno-lto -fno-vectorize "
    "-fno-slp-vectorize -mllvm -tsan-instrument-read-before-write";

#define SPELL(symbol) " " #symbol
static const char WRAPPED[] =
    "malloc calloc realloc aligned_alloc memalign posix_memalign free memcpy memmove memset "
    "__memcpy_chk __memmove_chk __memset_chk longjmp siglongjmp _longjmp "
    "__longjmp_chk" FOR_EACH_NEW(SPELL) FOR_EACH_DELETE(SPELL);

static void add_words(struct text_list *words, const char *text)
{
    struct text_list more = text_split(text, " ");
    for (size_t i = 0; i < more.count; i++)
        text_list_add(words, more.items[i]);
    text_list_free(&more);
}

/* Unlike -Wl, this keeps commas in a path. */
static void add_for_linker(struct text_list *words, char *argument)
{
    text_list_add(words, "-Xlinker");
    ARRAY_PUSH(words, argument);
}

static bool has_any(const struct text_list *command, const char *options)
{
    struct text_list wanted = text_split(options, " ");
    bool found = false;
    for (size_t i = 0; i < wanted.count; i++)
        found |= text_list_find(command, wanted.items[i]) < command->count;
    text_list_free(&wanted);
    return found;
}

/* Without one, the command only asks a question, such as --version. */
static bool has_operand(const struct text_list *command)
{
    for (size_t i = 1; i < command->count; i++)
        if (command->items[i][0] != '-' || command->items[i][1] == '\0')
            return true;
    return false;
}

static char *find_runtime(struct error *error)
{
    char *program = path_absolute("/proc/self/exe");
    char *folder = path_folder(program);
    char *built = path_join(folder, HPCMEM_RUNTIME_FOLDER);
    char *installed = text_format("%s/../%s", folder, HPCMEM_RUNTIME_FOLDER);
    char *found = path_normalize(path_is_folder(built) ? built : installed);
    if (!path_is_folder(found))
        error_set(error, EXIT_FAILED, "%s: hpcmem's run-time library is not there; install again",
                  found);
    free(installed);
    free(built);
    free(folder);
    free(program);
    return found;
}

/* Wrappers such as mpicc pass the question on. */
static bool ask_version(const char *compiler, char *answer, size_t size, struct error *error)
{
    int ends[2];
    if (!pipe_open(ends, error))
        return false;
    pid_t child;
    int cause = child_start(&child, (const char *[]){compiler, "--version", NULL},
                            (struct redirection[]){{ends[1], STDOUT_FILENO}}, 1);
    close(ends[1]);
    size_t used = 0;
    for (ssize_t got; used < size - 1 && (got = read(ends[0], answer + used, size - 1 - used)) > 0;)
        used += (size_t)got;
    answer[used] = '\0';
    close(ends[0]);
    if (cause)
        return FAIL(error, "cannot run %s: %s; name the compiler first, as in: hpcmem cc mpicc -g",
                    compiler, strerror(cause));
    child_wait(child);
    return true;
}

static bool add_hooks(struct text_list *words, const char *runtime, struct error *error)
{
    char version[4096];
    if (!ask_version(words->items[0], version, sizeof version, error))
        return false;
    if (strstr(version, "clang")) {
        add_words(words, CLANG_OPTIONS);
    } else if (strstr(version, "Free Software Foundation")) {
        /* Given to the driver, -fsanitize would link the sanitizer as well. */
        ARRAY_PUSH(words, text_format("-specs=%s/gcc.specs", runtime));
        add_words(words, GCC_OPTIONS);
        if (!strstr(version, "Fortran"))
            add_words(words, GCC_C_OPTIONS);
        /* GCC 11 and later warn that the sanitizer ignores fences. Ours does not. */
        text_list_add(words, "-Wno-tsan");
    } else {
        return FAIL(error,
                    "%s is neither GCC nor Clang; build with one of them, or record the program as "
                    "it is with --tracer drmemtrace",
                    words->items[0]);
    }
    text_list_add(words, "-DHPCMEM_RECORDABLE");
    ARRAY_PUSH(words, text_format("-I%s/include", runtime));
    return true;
}

static void add_libraries(struct text_list *words, const char *runtime)
{
    struct text_list wrapped = text_split(WRAPPED, " ");
    for (size_t i = 0; i < wrapped.count; i++)
        ARRAY_PUSH(words, text_format("-Wl,--wrap=%s", wrapped.items[i]));
    text_list_free(&wrapped);
    add_for_linker(words, path_join(runtime, "libhpcmem_runtime_static.a"));
    text_list_add(words, "-Wl,--build-id,--push-state,--no-as-needed");
    add_for_linker(words, path_join(runtime, RUNTIME_LIBRARY));
    text_list_add(words, "-Wl,--pop-state");
    add_for_linker(words, text_format("-rpath=%s", runtime));
}

static bool extend(struct text_list *words, struct error *error)
{
    bool links = !has_any(words, "-c -S -E -M -MM -fsyntax-only -r");
    if (links && has_any(words, "-static -static-pie"))
        return FAIL_USAGE(error, "a static program cannot be recorded this way; link without "
                                 "-static, or record it with --tracer drmemtrace");
    for (size_t i = 1; i < words->count; i++)
        if (text_starts_with(words->items[i], "-fsanitize=") &&
            (strstr(words->items[i], "thread") || strstr(words->items[i], "address")))
            return FAIL_USAGE(error, "%s takes the hooks that recording needs; build without it",
                              words->items[i]);
    char *runtime = find_runtime(error);
    if (!error_is_set(error) && add_hooks(words, runtime, error) && links)
        add_libraries(words, runtime);
    free(runtime);
    return !error_is_set(error);
}

bool compiler_run(const struct text_list *command, struct error *error)
{
    struct text_list words = {0};
    for (size_t i = 0; i < command->count; i++)
        text_list_add(&words, command->items[i]);
    if (!has_operand(command) || extend(&words, error)) {
        ARRAY_PUSH(&words, NULL);
        execvp(words.items[0], words.items);
        error_set(error, EXIT_FAILED, "cannot run %s: %s; check the compiler's name",
                  words.items[0], strerror(errno));
    }
    text_list_free(&words);
    return false;
}
