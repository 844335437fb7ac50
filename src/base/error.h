/* Failures and diagnostics.
 *
 * A function that can fail returns false (or NULL) and fills a caller-owned error whose message
 * names the file, the place and the remedy. Only the command line prints it, once. */
#pragma once

#include <stdbool.h>

#define PRINTF_LIKE(format_index) __attribute__((format(printf, format_index, (format_index) + 1)))

enum exit_status { EXIT_DONE = 0, EXIT_FAILED = 1, EXIT_USAGE = 2, EXIT_REGRESSED = 3 };

struct error {
    enum exit_status status;
    bool is_interruption; /* by a signal, so finished work is worth keeping */
    char message[2048];
};

/* The first failure is kept: later ones are its consequences. */
PRINTF_LIKE(3)
void error_set(struct error *error, enum exit_status status, const char *format, ...);

/* Puts "PLACE: " in front of the message. */
PRINTF_LIKE(2) void error_prefix(struct error *error, const char *format, ...);

/* Both evaluate to false, for use in a return statement. */
#define FAIL(error, ...) (error_set(error, EXIT_FAILED, __VA_ARGS__), false)
#define FAIL_USAGE(error, ...) (error_set(error, EXIT_USAGE, __VA_ARGS__), false)

static inline bool error_is_set(const struct error *error)
{
    return error->status != EXIT_DONE;
}

/* Prints one line on standard error. */
PRINTF_LIKE(1) void diagnose(const char *format, ...);

/* Ends the process for a failure that no caller can mend, after removing its unfinished output.
 * The launcher then ends the other ranks. */
PRINTF_LIKE(1) _Noreturn void fatal(const char *format, ...);

/* For a rank whose failure another reports. It waits, or the launcher might end that one first. */
_Noreturn void fatal_quietly(void);

/* Names the unfinished output, or NULL. The text must stay valid until the next call. */
void fatal_removes(const char *folder);

/* Removes a file, or a folder with all below it. Does not follow links. */
void remove_tree(const char *path);
