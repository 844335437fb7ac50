#include "import/lackey/messages.h"

#include "binary/elf_file.h"

#include <string.h>

const char *valgrind_message(const char *line, uint64_t *pid)
{
    if ((line[0] != '=' && line[0] != '-') || line[1] != line[0])
        return NULL;
    /* --time-stamp=yes puts a time before the pid. */
    const char *close = line + 2 + strspn(line + 2, "0123456789:. ");
    const char *digits = close;
    while (isdigit((unsigned char)digits[-1]))
        digits--;
    if (digits == close || close[0] != line[0] || close[1] != line[0])
        return NULL;
    *pid = strtoull(digits, NULL, 10);
    return close + 2 + strspn(close + 2, " \t");
}

/* What follows `prefix`, or NULL. */
static const char *after(const char *text, const char *prefix)
{
    return text_starts_with(text, prefix) ? text + strlen(prefix) : NULL;
}

/* The log gives where a module's .text went, but not its extent: that needs the file. */
static void place_module(struct valgrind_log *log, uint64_t text_in_file, uint64_t text_in_run)
{
    enum { GUESSED_EXTENT = 256 << 20 };
    struct loaded_module module = {
        .start = text_in_run,
        .end = saturating_add(text_in_run, GUESSED_EXTENT),
        .bias = text_in_run - text_in_file,
        .path = log->module_path,
        .build_id = "",
        .flags = MAPPING_GUESSED,
    };
    enum elf_absence absence;
    struct elf_file *file = elf_file_find(log->task->rules, log->module_path, "", &absence);
    if (file) {
        module.start = file->extent.start + module.bias;
        module.end = file->extent.end + module.bias;
        module.build_id = log->task->live_command ? file->build_id : "";
        module.flags = 0;
    }
    builder_load_module(log->task->builder, &module);
    elf_file_close(file);
    log->has_modules = true;
}

void valgrind_log_read_load_map(struct valgrind_log *log, const char *text)
{
    const char *rest;
    if ((rest = after(text, "Reading syms from "))) {
        free(log->module_path);
        log->module_path = text_copy(rest);
    } else if ((rest = after(text, "svma ")) && log->module_path) {
        char *end;
        uint64_t text_in_file = strtoull(rest, &end, 16);
        if ((rest = after(end, ", avma ")))
            place_module(log, text_in_file, strtoull(rest, NULL, 16));
        free(log->module_path);
        log->module_path = NULL;
    } else if ((rest = after(text, "Discarding syms at "))) {
        builder_unload_module(log->task->builder, strtoull(rest, NULL, 16));
    }
}

static void read_scheduling(struct valgrind_log *log, const char *text)
{
    if (!strstr(text, "acquired lock"))
        return;
    uint64_t *thread = pair_map_slot(&log->slot_threads, strtoull(text, NULL, 10), 0);
    if (*thread == 0 || strstr(text, "starting new thread"))
        *thread = ++log->threads;
    if (*thread != log->segment.tid) {
        log->segment.tid = *thread;
        log->segment.order_piece++;
        builder_begin_segment(log->task->builder, log->segment);
    }
}

static uint64_t number_with_commas(const char *text)
{
    uint64_t value = 0;
    for (; *text; text++)
        if (isdigit((unsigned char)*text))
            value = value * 10 + (uint64_t)(*text - '0');
    return value;
}

void valgrind_log_read_message(struct valgrind_log *log, const char *text)
{
    const char *rest;
    if ((rest = after(text, "SCHED[")))
        read_scheduling(log, rest);
    else if (after(text, "Lackey, "))
        log->has_banner = true;
    else if (after(text, "Counted "))
        log->has_summary = true;
    else if ((rest = after(text, "Parent PID: ")))
        log->parent_pid = strtoull(rest, NULL, 10);
    else if ((rest = after(text, "guest instrs:")))
        log->counted_instructions = number_with_commas(rest);
    else if (after(text, "Valgrind: debuginfo reader: "))
        log->rejected_debug_info = true;
    else if (after(text, "Exit code:") || after(text, "IR-level counts"))
        log->has_ended = true;
    else if (after(text, "Process terminating"))
        log->crashed = true;
    else
        valgrind_log_read_load_map(log, text);
}

void valgrind_log_free(struct valgrind_log *log)
{
    pair_map_free(&log->slot_threads);
    free(log->module_path);
}
