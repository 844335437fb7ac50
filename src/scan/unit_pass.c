#include "scan/unit_pass.h"

#include "team/share.h"

struct unit_reader {
    struct scan *scan;
    uint32_t part; /* whose tables are loaded */
    char *names;
    size_t names_size;
    struct place_row *places;
    size_t place_count;
    struct frame_row *frames;
    size_t frame_count;
    struct buffer rows; /* kept, since fresh pages for each unit cost more than filling them */
};

static bool load_tables(struct unit_reader *reader, struct trace_part *file, uint32_t part,
                        struct error *error)
{
    if (part == reader->part)
        return true;
    free(reader->names);
    free(reader->places);
    free(reader->frames);
    reader->part = part;
    reader->names = trace_part_read_table(file, TRACE_NAMES, &reader->names_size, error);
    reader->places = trace_part_read_table(file, TRACE_PLACES, &reader->place_count, error);
    reader->frames = trace_part_read_table(file, TRACE_FRAMES, &reader->frame_count, error);
    /* Damage must not leave the last name without its end. */
    if (reader->names_size > 0)
        reader->names[reader->names_size - 1] = '\0';
    return !error_is_set(error);
}

static bool feed_unit(struct unit_reader *reader, const struct catalog_unit *entry,
                      struct error *error)
{
    struct scan *scan = reader->scan;
    const struct catalog *catalog = scan->context.catalog;
    struct trace_part *file = chunk_reader_part(&scan->reader, entry->part, error);
    if (!file || !load_tables(reader, file, entry->part, error))
        return false;
    enum trace_table table = unit_table(entry->row->kind);
    void *rows = ARRAY_RESERVE(&reader->rows, entry->row->rows * trace_row_size(table));
    if (!trace_part_copy_rows(file, table, entry->row->first_row, entry->row->rows, rows, error))
        return false;
    struct unit unit = {entry,          rows,
                        reader->names,  reader->names_size,
                        reader->places, reader->place_count,
                        reader->frames, reader->frame_count};
    if (entry->thread != NO_INDEX) {
        scan->context.thread = entry->thread;
        scan->context.process = catalog->threads.items[entry->thread].process;
        ledger_select_thread(&scan->ledger, entry->thread);
    }

    const struct part_header *header = &catalog->parts.items[entry->part];
    const struct active_unit_analysis *analyses = scan->unit_analyses.items;
    for (size_t i = 0; i < scan->unit_analyses.count && !error_is_set(error); i++)
        if (analyses[i].type->kinds & UNIT_BIT(entry->row->kind) &&
            !analyses[i].type->feed(analyses[i].state, &unit, error))
            trace_part_inconsistent(header->path, "unit",
                                    (uint64_t)(entry->row - header->units.items), error);
    return !error_is_set(error);
}

/* Of the units from `first` on that have its thread. */
static uint64_t work_of_thread(const struct catalog *catalog, size_t first)
{
    enum { UNIT_OVERHEAD = 1024 };
    const struct catalog_unit *units = catalog->units.items;
    uint64_t work = 0;
    for (size_t i = first; i < catalog->units.count && units[i].thread == units[first].thread; i++)
        work += units[i].row->rows + UNIT_OVERHEAD;
    return units[first].thread == NO_INDEX ? 0 : work;
}

static bool starts_thread(const struct catalog *catalog, size_t unit)
{
    return unit == 0 || catalog->units.items[unit].thread != catalog->units.items[unit - 1].thread;
}

bool pass_units(struct scan *scan, struct error *error)
{
    const struct catalog *catalog = scan->context.catalog;
    const struct team *team = scan->context.team;
    if (catalog->units.count == 0)
        return true;
    struct share share = {.pieces = 1, .ranks = team->size};
    for (size_t i = 0; i < catalog->units.count; i++)
        share.total_work += starts_thread(catalog, i) ? work_of_thread(catalog, i) : 0;

    struct unit_reader reader = {.scan = scan, .part = NO_INDEX};
    struct progress progress;
    progress_begin(&progress, team, "merge", share.total_work, scan->plan->progress);
    for (size_t i = 0; i < catalog->units.count && !error_is_set(error); i++) {
        const struct catalog_unit *unit = &catalog->units.items[i];
        if (starts_thread(catalog, i)) {
            share.work_before += share.work;
            share.work = work_of_thread(catalog, i);
        }
        if (unit->row->kind == UNIT_REMARK ||
            (unit->thread != NO_INDEX && (catalog->threads.items[unit->thread].is_left_out ||
                                          share_owner(&share, 0) != team->rank)))
            continue;
        feed_unit(&reader, unit, error);
        if (!progress_advance(&progress, starts_thread(catalog, i) ? share.work : 0, 0))
            break;
    }
    free(reader.names);
    free(reader.places);
    free(reader.frames);
    free(reader.rows.items);
    timings_charge(scan->timings, PHASE_SCAN);
    progress_end(&progress, error_is_set(error));
    timings_charge(scan->timings, PHASE_WAIT);
    return team_agree(team, error);
}
