/* Targets for the readers of foreign formats. What they build is thrown away. */
#include "targets.h"

#include "import/drmemtrace/heap.h"
#include "import/drmemtrace/modules.h"
#include "import/formats.h"

static void drop_rows(void *context, enum trace_table table, const void *rows, size_t count)
{
    (void)context, (void)table, (void)rows, (void)count;
}

static void drop_chunk(void *context, struct chunk_row row, const struct chunk_tracks *tracks)
{
    (void)context, (void)row, (void)tracks;
}

static struct trace_builder *create_builder(void)
{
    return builder_create((struct trace_sink){.append = drop_rows, .write_chunk = drop_chunk});
}

void import_as(const struct importer *importer, struct fuzz_input input)
{
    struct trace_file file = {.path = scratch_file("input", input), .probe.pid = NO_VALUE};
    struct path_rules rules = {0};
    void *state = NULL;
    struct import_task task = {
        .all_files = &(struct trace_files){&file, 1, 1},
        .end_piece = NO_VALUE,
        .rank = NO_VALUE,
        .host = "",
        .rules = &rules,
        .state = &state,
        .builder = create_builder(),
    };
    struct error error = {0};
    struct byte_stream stream;
    if (stream_open(&stream, file.path, &error) && importer->recognises(&stream, &file.probe))
        importer->read(&stream, &task, &error);
    stream_close(&stream);
    if (state)
        importer->release_state(state);
    builder_finish(task.builder);
    free(file.path);
}

void fuzz_drmemtrace(struct fuzz_input input)
{
    import_as(&drmemtrace_importer, input);
}

void fuzz_lackey(struct fuzz_input input)
{
    import_as(&lackey_importer, input);
}

void fuzz_perf(struct fuzz_input input)
{
    import_as(&perf_text_importer, input);
}

void fuzz_callgrind(struct fuzz_input input)
{
    import_as(&callgrind_importer, input);
}

void fuzz_hpcrun(struct fuzz_input input)
{
    import_as(&hpcrun_importer, input);
}

void fuzz_folded(struct fuzz_input input)
{
    import_as(&folded_importer, input);
}

void fuzz_csv(struct fuzz_input input)
{
    import_as(&csv_importer, input);
}

void fuzz_modules_log(struct fuzz_input input)
{
    char *path = scratch_file("modules.log", input);
    struct trace_builder *builder = create_builder();
    modules_log_read(path, &(struct path_rules){0}, builder, &(struct error){0});
    builder_finish(builder);
    free(path);
}

void fuzz_function_list(struct fuzz_input input)
{
    char *path = scratch_file("funclist.log", input);
    struct heap_tracker tracker = {0};
    heap_tracker_read_functions(&tracker, path, &(struct error){0});
    heap_tracker_free(&tracker);
    free(path);
}
