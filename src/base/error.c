#include "base/error.h"

#include <errno.h>
#include <ftw.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

void error_set(struct error *error, enum exit_status status, const char *format, ...)
{
    if (error_is_set(error))
        return;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(error->message, sizeof error->message, format, arguments);
    va_end(arguments);
    error->status = status;
}

void error_prefix(struct error *error, const char *format, ...)
{
    char where[sizeof error->message];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(where, sizeof where, format, arguments);
    va_end(arguments);

    struct error prefixed = {0};
    error_set(&prefixed, error->status, "%s: %s", where, error->message);
    *error = prefixed;
}

/* One write, so that the lines of different ranks do not mix. */
static void print_line(const char *format, va_list arguments)
{
    char line[4096];
    vsnprintf(line, sizeof line, format, arguments);
    for (char *at = line; *at; at++)
        if ((unsigned char)*at < ' ')
            *at = '?';
    fprintf(stderr, "hpcmem: %s\n", line);
}

void diagnose(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    print_line(format, arguments);
    va_end(arguments);
}

static const char *unfinished_output;

void fatal_removes(const char *folder)
{
    unfinished_output = folder;
}

/* Ranks often run out of memory together. The first to rename their shared folder speaks for all.
 */
static bool is_first_to_fail(char removed[PATH_MAX])
{
    if (!unfinished_output)
        return true;
    snprintf(removed, PATH_MAX, "%s", unfinished_output);
    strchr(removed, '\0')[-1] = '_';
    return rename(unfinished_output, removed) == 0 || errno != ENOENT;
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *walk)
{
    (void)status, (void)type, (void)walk;
    remove(path);
    return 0;
}

void remove_tree(const char *path)
{
    enum { OPEN_FOLDERS = 16 };
    nftw(path, remove_entry, OPEN_FOLDERS, FTW_DEPTH | FTW_PHYS);
}

void fatal_quietly(void)
{
    enum { SECONDS_FOR_THE_MESSAGE = 2 };
    sleep(SECONDS_FOR_THE_MESSAGE);
    _exit(EXIT_FAILED);
}

void fatal(const char *format, ...)
{
    char removed[PATH_MAX] = "";
    if (!is_first_to_fail(removed))
        fatal_quietly();
    va_list arguments;
    va_start(arguments, format);
    print_line(format, arguments);
    va_end(arguments);
    remove_tree(removed);
    _exit(EXIT_FAILED);
}
