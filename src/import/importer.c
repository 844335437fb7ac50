#include "import/importer.h"

#include "features/jvm/import.h"
#include "import/table/columns.h"
#include "system/interruption.h"
#include "system/text_file.h"

#include <ctype.h>
#include <string.h>

/* Those that know a magic number come first. */
static const struct importer *const importers[] = {
    &drmemtrace_importer, &gcov_notes_importer, &gcov_data_importer,
    &perf_data_importer,  &gc_log_importer,     &lackey_importer,
    &callgrind_importer,  &perf_text_importer,  &csv_importer};

const struct importer *import_format(const struct trace_probe *probe)
{
    return probe->importer < COUNT_OF(importers) ? importers[probe->importer] : NULL;
}

/* About how much more work a compressed byte is than a plain one. */
static uint64_t work_per_byte(const struct byte_stream *stream)
{
    return stream_is_compressed(stream) ? 12 : 1;
}

/* Tries all importers, unless `only` is set. */
static bool recognise_as(const struct importer *only, const struct byte_stream *stream,
                         struct trace_probe *probe)
{
    for (size_t i = 0; i < COUNT_OF(importers); i++) {
        *probe = (struct trace_probe){
            .importer = i,
            .pieces = 1,
            .work = stream->stored_size * work_per_byte(stream),
            .pid = NO_VALUE,
        };
        if ((!only || importers[i] == only) && importers[i]->recognises(stream, probe))
            return true;
    }
    return false;
}

static bool recognise(struct byte_stream *stream, struct trace_probe *probe, struct error *error)
{
    return recognise_as(NULL, stream, probe) ||
           (gc_log_skip_hole(stream, error) && recognise_as(&gc_log_importer, stream, probe));
}

bool import_probe(const char *path, struct trace_probe *probe, struct error *error)
{
    struct byte_stream stream;
    bool known = stream_open(&stream, path, error) && recognise(&stream, probe, error);
    stream_close(&stream);
    return known;
}

static void report_unknown(const struct byte_stream *stream, struct error *error)
{
    const char *cause =
        "its start is not that of any " KNOWN_INPUTS "; check the path, or see hpcmem --help";
    if (strcasestr(path_base_name(stream->path), ".csv") ||
        strcasestr(path_base_name(stream->path), ".tsv"))
        cause = "none of its first lines is a header; name the columns " TABLE_SHAPES;
    if (strcasestr(path_base_name(stream->path), "gc") ||
        strstr(path_base_name(stream->path), ".log"))
        cause = "it holds no GC events, and is no other known input; record a JVM's log with "
                "-Xlog:gc*, or see hpcmem --help";
    if (stream->window.size == 0 && stream->consumed == 0)
        cause = "it is empty; record it again";
    else if (looks_like_utf16(stream->window.bytes, stream->window.size))
        cause = "it is UTF-16 text; save it as UTF-8";
    error_set(error, EXIT_FAILED, "%s: %s", stream->where, cause);
}

void import_report_unknown(const char *path, struct error *error)
{
    struct byte_stream stream;
    if (stream_open(&stream, path, error))
        report_unknown(&stream, error);
    stream_close(&stream);
}

bool import_stream(struct byte_stream *stream, struct import_task *task, struct error *error)
{
    struct trace_probe probe;
    if (!recognise(stream, &probe, error)) {
        report_unknown(stream, error);
        return false;
    }
    task->reported_references = task->builder->references;
    importers[probe.importer]->read(stream, task, error);
    builder_end_segment(task->builder);
    if (task->progress)
        progress_advance(task->progress, 0, task->builder->references - task->reported_references);
    return !error_is_set(error);
}

bool import_refill(struct byte_stream *stream, struct import_task *task, struct error *error)
{
    if (task->progress) {
        uint64_t work = stream->stored_read * work_per_byte(stream);
        uint64_t references = task->builder->references;
        progress_advance(task->progress, work - task->reported_work,
                         references - task->reported_references);
        task->reported_work = work;
        task->reported_references = references;
    }
    if (interruption_is_urgent())
        return FAIL(error, "%s: interrupted", stream->where);
    return !import_was_abandoned(task) && !error_is_set(error) && stream_refill(stream, error);
}

bool import_pauses(struct import_task *task, uint64_t next_piece)
{
    /* The next part starts its dictionary anew, which should be a small share of its work. */
    enum { WORK_PER_TOKEN = 4096 };
    uint64_t enough =
        max_u64(task->work_until_pause, task->builder->dictionary.tokens.count * WORK_PER_TOKEN);
    if (task->work_until_pause == 0 || next_piece == task->first_piece ||
        (task->reported_work < enough && !progress_is_interrupted(task->progress)))
        return false;
    task->end_piece = next_piece;
    return true;
}

bool import_was_abandoned(const struct import_task *task)
{
    return task->progress && task->progress->all.ranks_failed > 0;
}

char *import_source_path(const char *path)
{
    return path_is_file(path) || path_is_folder(path) ? path_absolute(path) : text_copy(path);
}

uint64_t rank_in_name(const char *name)
{
    for (const char *at = name; (at = strcasestr(at, "rank")); at++) {
        const char *digits = at + strlen("rank");
        digits += *digits && strchr("-_.=", *digits);
        if (isdigit((unsigned char)*digits) && (at == name || !isalpha((unsigned char)at[-1])))
            return strtoull(digits, NULL, 10);
    }
    return NO_VALUE;
}

uint64_t import_rank(const struct import_task *task, const char *path)
{
    enum { NEAREST_NAMES = 2 };
    struct text_list names = text_split(path, "/");
    uint64_t rank = task->rank;
    for (size_t i = 0; rank == NO_VALUE && i < min_u64(names.count, NEAREST_NAMES); i++)
        rank = rank_in_name(names.items[names.count - 1 - i]);
    text_list_free(&names);
    return rank;
}

bool import_check_metrics(const struct text_list *names, const char *where, struct error *error)
{
    if (names->count > MOST_UNIT_METRICS)
        return FAIL(error, "%s: %zu metrics exceed the limit of %d; keep those that matter", where,
                    names->count, MOST_UNIT_METRICS);
    for (size_t i = 0; i < names->count; i++) {
        const char *name = names->items[i];
        if (strlen(name) > LONGEST_METRIC_NAME || strchr(name, '\n'))
            return FAIL(error,
                        "%s: the metric \"%.20s...\" needs a name of one line and at most %d "
                        "bytes; rename it",
                        where, name, LONGEST_METRIC_NAME);
        if (text_list_find(names, name) < i)
            return FAIL(error, "%s: two metrics are called \"%s\"; rename one", where, name);
    }
    return true;
}
