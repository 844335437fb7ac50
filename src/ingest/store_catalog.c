#include "ingest/store_catalog.h"

#include "scan/catalog_text.h"
#include "store/trace_part.h"

/* Packs a remark and, if that is empty, the header. */
static void pack_header(const char *path, bool is_doubted, struct buffer *packed,
                        struct error *error)
{
    struct error damage = {0};
    struct error *outcome = is_doubted ? &damage : error;
    struct trace_part *part = trace_part_open(path, outcome);
    struct part_header header = {0};
    bool ok = part && trace_part_read_header(part, &header, outcome) &&
              (!is_doubted || trace_part_verify(part, outcome));
    pack_text(packed, outcome->message);
    if (ok)
        part_header_pack(&header, packed);
    part_header_free(&header);
    trace_part_close(part);
}

static void unpack_headers(struct run *run, const struct buffer *packed)
{
    for (struct unpacker unpacker = {.buffer = packed}; unpack_has_more(&unpacker);) {
        const char *damage = unpack_text(&unpacker);
        if (*damage)
            text_list_add(&run->left_out, damage);
        else
            ARRAY_PUSH(&run->parts, part_header_unpack(&unpacker));
    }
}

bool catalog_read(struct run *run, const struct text_list *parts, size_t doubted,
                  const struct team *team, struct error *error)
{
    *run = (struct run){0};
    struct buffer packed = {0};
    size_t end = parts->count * (team->rank + 1) / team->size;
    for (size_t i = parts->count * team->rank / team->size; i < end && !error_is_set(error); i++)
        pack_header(parts->items[i], i < doubted, &packed, error);
    bool ok = team_agree(team, error);
    if (ok) {
        team_gather_all(team, &packed);
        unpack_headers(run, &packed);
        ok = part_headers_check_sets(&run->parts, doubted > 0 ? &run->left_out : NULL, error);
    }
    free(packed.items);
    if (!ok)
        return false;
    run_build(run);
    if (run->threads.count == 0 && run->left_out.count > 0)
        return FAIL(error, "no input is sound; the first: %s", run->left_out.items[0]);
    if (run->threads.count == 0)
        return FAIL(error, "%s: the store holds no memory reference; record the program again",
                    parts->items[0]);
    return true;
}

void catalog_publish(const struct run *run, struct results *results)
{
    struct table modules = table_create("modules", "", "path:text build_id:text");
    for (size_t i = 0; i < run->modules.count; i++) {
        uint64_t path = results_text(results, run->modules.items[i].path);
        table_add(&modules,
                  (uint64_t[]){path, results_text(results, run->modules.items[i].build_id)});
    }
    results_publish_from_root(results, &modules);

    struct table processes =
        table_create("processes", "Processes",
                     "process:id rank:id host:text pid:id input:text threads tool:text");
    for (size_t i = 0; i < run->processes.count; i++) {
        const struct run_process *process = &run->processes.items[i];
        uint64_t host = results_text(results, process->host);
        uint64_t input = results_text(results, process->source);
        table_add(&processes,
                  (uint64_t[]){i, process->rank, host, process->pid, input, process->threads,
                               results_text(results, process->tracer)});
    }
    results_publish_from_root(results, &processes);
    catalog_publish_limits(run, results);
}
