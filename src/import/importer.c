#include "import/importer.h"

#include "base/text_file.h"

static const struct importer *const importers[] = {&drmemtrace_importer, &lackey_importer};

/* About how much more work a compressed byte is than a plain one. */
static uint64_t work_per_byte(const struct byte_stream *stream)
{
    return stream_is_compressed(stream) ? 12 : 1;
}

static bool recognise(const struct byte_stream *stream, struct trace_probe *probe)
{
    for (size_t i = 0; i < COUNT_OF(importers); i++) {
        *probe = (struct trace_probe){
            .importer = i,
            .pieces = 1,
            .work = stream->stored_size * work_per_byte(stream),
            .pid = NO_VALUE,
        };
        if (importers[i]->recognises(stream, probe))
            return true;
    }
    return false;
}

bool import_probe(const char *path, struct trace_probe *probe, struct error *error)
{
    struct byte_stream stream;
    bool known = stream_open(&stream, path, error) && recognise(&stream, probe);
    stream_close(&stream);
    return known;
}

static void report_unknown(const struct byte_stream *stream, struct error *error)
{
    const char *cause = "its start is not that of a drmemtrace trace, a lackey log or an hpcmem "
                        "store; check the path, or see hpcmem --help";
    if (stream->window.size == 0)
        cause = "it is empty; record the trace again";
    else if (looks_like_utf16(stream->window.bytes, stream->window.size))
        cause = "it is UTF-16 text; save it as UTF-8";
    error_set(error, EXIT_FAILED, "%s: %s", stream->place, cause);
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
    if (!recognise(stream, &probe)) {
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
    return !import_was_abandoned(task) && !error_is_set(error) && stream_refill(stream, error);
}

bool import_was_abandoned(const struct import_task *task)
{
    return task->progress && task->progress->all.ranks_failed > 0;
}
