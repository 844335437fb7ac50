#include "scan/catalog_tables.h"

#include "tables/core_tables.h"
#include "trace/limitations.h"

/* Those whose traces end at no chosen point, and so cannot be compared by their counts. */
enum { ENDED_EARLY = PROCESS_CRASHED | PROCESS_FULL | PROCESS_UNFINISHED };

static void add_limit(struct table *limits, const char *limit, bool ends_early, const char *note,
                      struct publisher *publisher)
{
    uint64_t name = publisher_text(publisher, limit);
    table_add(limits, (uint64_t[]){name, ends_early, publisher_text(publisher, note)});
    (text_equal(limit, NO_WAITING_LIMIT) ? publish_method : publish_note)(publisher, "%s", note);
}

static void publish_limits(const struct catalog *catalog, struct publisher *publisher)
{
    struct table limits = table_from(&core_tables[CORE_LIMITS]);
    FOR_NAMED (struct limitation, limitation, limitations) {
        if (!catalog_find_flagged(catalog, limitation->flag))
            continue;
        char *processes = catalog_name_processes(catalog, limitation->flag);
        char *note = text_format("The trace of %s %s.", processes, limitation->note);
        add_limit(&limits, limitation->name, limitation->flag & (unsigned)ENDED_EARLY, note,
                  publisher);
        free(note);
        free(processes);
    }
    for (size_t i = 0; i < catalog->left_out.count; i++) {
        char *note = text_format("A damaged input was left out: %s.", catalog->left_out.items[i]);
        add_limit(&limits, note, false, note, publisher);
        free(note);
    }
    if (catalog->lacks_its_time)
        publish_note(publisher,
                     "Samples of time cannot be cut at a function, so they are left out. "
                     "The cut lies where a burst first saw that function.");
    if (catalog->has_samples)
        publish_note(publisher,
                     "Data addresses from perf are sampled: in the tables of lines, "
                     "regions and objects, each sample counts as one access to one byte.");
    for (size_t i = 0; i < catalog->units.count; i++) {
        const char *remark = catalog->units.items[i].label;
        if (catalog->units.items[i].row->kind != UNIT_REMARK ||
            (i > 0 && text_equal(remark, catalog->units.items[i - 1].label)))
            continue;
        if (text_ends_with(remark, LOST_IN_SIGNAL_HANDLERS))
            publish_note(publisher, "%s", remark);
        else
            add_limit(&limits, remark, false, remark, publisher);
    }
    publish_from_root(publisher, &limits);
}

void catalog_publish(const struct catalog *catalog, struct publisher *publisher)
{
    struct table modules = table_from(&core_tables[CORE_MODULES]);
    for (size_t i = 0; i < catalog->modules.count; i++) {
        uint64_t path = publisher_text(publisher, catalog->modules.items[i].path);
        table_add(&modules, (uint64_t[]){path, publisher_text(publisher,
                                                              catalog->modules.items[i].build_id)});
    }
    publish_from_root(publisher, &modules);

    /* Profiles of version 1 lack the last column, so the spec does not demand it. */
    const struct table_spec *spec = &core_tables[CORE_PROCESSES];
    char *columns = text_format("%s tool:text", spec->columns);
    struct table processes = table_create(spec->name, spec->title, columns);
    free(columns);
    for (size_t i = 0; i < catalog->processes.count; i++) {
        const struct catalog_process *process = &catalog->processes.items[i];
        uint64_t host = publisher_text(publisher, process->host);
        uint64_t input = publisher_text(publisher, process->source);
        table_add(&processes,
                  (uint64_t[]){i, process->rank, host, process->pid, input, process->threads,
                               publisher_text(publisher, process->tracer)});
    }
    publish_from_root(publisher, &processes);
    publish_limits(catalog, publisher);
}
