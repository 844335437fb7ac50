#include "import/importer.h"

#include "system/interruption.h"
#include "system/text_file.h"

#include <fnmatch.h>
#include <string.h>

char *importers_kinds(const struct importers *importers)
{
    struct string_pool kinds = {0};
    for (size_t i = 0; i < importers->count; i++)
        string_pool_add(&kinds, importers->items[i].type->kind);
    char *text = NULL;
    for (size_t i = 0; i < kinds.strings.count; i++)
        text_append(&text, "%s%s", i ? ", " : "", kinds.strings.items[i]);
    text_append(&text, " or hpcmem store");
    string_pool_free(&kinds);
    return text;
}

/* About how much more work a compressed byte is than a plain one. */
static uint64_t work_per_byte(const struct byte_stream *stream)
{
    return stream_is_compressed(stream) ? 12 : 1;
}

static bool recognise_as(const struct importers *importers, size_t number,
                         const struct byte_stream *stream, struct trace_probe *probe)
{
    const struct importer *importer = importers->items[number].type;
    *probe = (struct trace_probe){
        .importer = number,
        .pieces = 1,
        .work = stream->stored_size * work_per_byte(stream),
        .pid = NO_VALUE,
    };
    return importer->recognises && importer->recognises(stream, probe);
}

static bool recognise(const struct importers *importers, struct byte_stream *stream,
                      struct trace_probe *probe, struct error *error)
{
    for (size_t i = 0; i < importers->count; i++)
        if (recognise_as(importers, i, stream, probe))
            return true;
    for (size_t i = 0; i < importers->count; i++)
        if (importers->items[i].type->skip_padding &&
            importers->items[i].type->skip_padding(stream, error))
            return recognise_as(importers, i, stream, probe);
    return false;
}

bool import_probe(const struct importers *importers, const char *path, struct trace_probe *probe,
                  struct error *error)
{
    struct byte_stream stream;
    bool known = stream_open(&stream, path, error) && recognise(importers, &stream, probe, error);
    stream_close(&stream);
    return known;
}

static bool refuse_unknown(const struct importers *importers, const struct byte_stream *stream,
                           struct error *error)
{
    if (stream->window.size == 0 && stream->consumed == 0)
        return FAIL(error, "%s: it is empty; record it again", stream->where);
    if (text_is_utf16(stream->window.bytes, stream->window.size))
        return FAIL(error, "%s: it is UTF-16 text; save it as UTF-8", stream->where);
    for (size_t i = 0; i < importers->count; i++) {
        const struct importer *importer = importers->items[i].type;
        if (importer->likely_names && fnmatch(importer->likely_names, path_base_name(stream->path),
                                              FNM_EXTMATCH | FNM_CASEFOLD) == 0)
            return FAIL(error, "%s: %s", stream->where, importer->unknown_cause);
    }
    char *kinds = importers_kinds(importers);
    error_set(error, EXIT_FAILED,
              "%s: its start is not that of any %s; check the path, or see hpcmem --help",
              stream->where, kinds);
    free(kinds);
    return false;
}

bool import_refuse_unknown(const struct importers *importers, const char *path, struct error *error)
{
    struct byte_stream stream;
    if (stream_open(&stream, path, error))
        refuse_unknown(importers, &stream, error);
    stream_close(&stream);
    return false;
}

bool import_stream(const struct importers *importers, void **states, struct byte_stream *stream,
                   struct import_task *task, struct error *error)
{
    struct trace_probe probe;
    if (!recognise(importers, stream, &probe, error))
        return refuse_unknown(importers, stream, error);
    task->settings = importers->items[probe.importer].settings;
    task->state = states ? &states[probe.importer] : NULL;
    task->reported_references = task->builder->references;
    importers->items[probe.importer].type->read(stream, task, error);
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
