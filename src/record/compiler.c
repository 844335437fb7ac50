#include "record/compiler.h"

#include "record/runtime_files.h"

#include <errno.h>
#include <fnmatch.h>
#include <string.h>
#include <unistd.h>

static bool has_any(const struct text_list *command, const char *options)
{
    struct text_list wanted = text_split(options, " ");
    bool found = false;
    for (size_t i = 0; i < wanted.count; i++)
        found |= text_list_find(command, wanted.items[i]) < command->count;
    text_list_free(&wanted);
    return found;
}

/* A header that is the only source gets precompiled, and takes no library. */
static bool will_link(const struct text_list *command)
{
    bool has_header = has_any(command, "c-header c++-header -xc-header -xc++-header");
    for (size_t i = 1; i < command->count; i++)
        has_header |=
            fnmatch("[!-]*.@(h|hh|hp|hpp|hxx|h++|H)", command->items[i], FNM_EXTMATCH) == 0 &&
            !text_starts_with(command->items[i - 1], "-include");
    return !has_header && !has_any(command, "-c -S -E -M -MM -fsyntax-only -r");
}

/* Without one, the command only asks a question, such as --version. */
static bool has_operand(const struct text_list *command)
{
    for (size_t i = 1; i < command->count; i++)
        if (command->items[i][0] != '-' || command->items[i][1] == '\0')
            return true;
    return false;
}

static bool add_library(struct text_list *words, struct error *error)
{
    char *library = runtime_file("libhpcmem_cc.a", error);
    if (!library)
        return false;
    text_list_add(words, "-Wl,--build-id,--undefined=hpcmem_ask_for_whole");
    /* Unlike -Wl, this keeps commas in a path. */
    text_list_add(words, "-Xlinker");
    ARRAY_PUSH(words, library);
    return true;
}

static bool extend(struct text_list *words, const struct text_list *command, struct error *error)
{
    char *headers = runtime_file("include", error);
    if (!headers)
        return false;
    /* Before the user's options, so that one such as -g3 or -g0 holds. */
    text_list_add(words, "-g");
    for (size_t i = 1; i < command->count; i++)
        text_list_add(words, command->items[i]);
    text_list_add(words, "-DHPCMEM_RECORDABLE");
    ARRAY_PUSH(words, text_format("-I%s", headers));
    free(headers);
    return !will_link(command) || add_library(words, error);
}

bool compiler_run(const struct text_list *command, struct error *error)
{
    struct text_list words = {0};
    for (size_t i = 0; i < (has_operand(command) ? 1 : command->count); i++)
        text_list_add(&words, command->items[i]);
    if (!has_operand(command) || extend(&words, command, error)) {
        ARRAY_PUSH(&words, NULL);
        execvp(words.items[0], words.items);
        error_set(error, EXIT_FAILED, "cannot run %s: %s; check the compiler's name",
                  words.items[0], strerror(errno));
    }
    text_list_free(&words);
    return false;
}
