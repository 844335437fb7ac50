#include "features/gcov/files/notes.h"

#include "binary/symbols.h"

#include <string.h>

enum { TAG_BLOCKS = 0x01410000, TAG_ARCS = 0x01430000, TAG_LINES = 0x01450000 };

struct notes_reader {
    struct gcov_notes *notes;
    const char *build_folder;
    const char *written_file; /* the latest name, and what it resolves to */
    const char *file;
};

static const char *resolve_file(struct notes_reader *reader, const char *written)
{
    if (!reader->written_file || !text_equal(written, reader->written_file)) {
        char *joined =
            *reader->build_folder ? path_join(reader->build_folder, written) : text_copy(written);
        reader->written_file = written;
        reader->file = string_pool_take(&reader->notes->texts, path_normalize(joined));
        free(joined);
    }
    return reader->file;
}

static void read_function(struct notes_reader *reader, struct gcov_reader *payload)
{
    struct gcov_notes *notes = reader->notes;
    bool has_extent = notes->header.major > OLD_CLANG_LAYOUT;
    struct gcov_function function = {.identity = gcov_read_identity(payload, &notes->header)};
    function.symbol = string_pool_add(&notes->texts, gcov_read_string(payload));
    function.name = string_pool_take(&notes->texts, symbol_display_name(function.symbol));
    /* llvm-cov reports artificial functions like any other. */
    function.is_artificial = has_extent && gcov_read_word(payload) && !notes->header.is_clang;
    function.file = resolve_file(reader, gcov_read_string(payload));
    function.line = function.end_line = gcov_read_word(payload);
    if (has_extent) {
        gcov_read_word(payload); /* the column */
        function.end_line = gcov_read_word(payload);
    }
    ARRAY_PUSH(&notes->functions, function);
    *pair_map_slot(&notes->by_ident, function.identity.ident, function.identity.line_checksum) =
        notes->functions.count;
}

static bool read_arcs(struct gcov_function *function, struct gcov_reader *payload)
{
    struct gcov_arc arc = {.source = gcov_read_word(payload)};
    /* Counters follow the order of the blocks. */
    bool ok = arc.source < function->blocks &&
              (function->arcs.count == 0 || arc.source >= ARRAY_LAST(&function->arcs)->source);
    while (ok && gcov_has_more(payload)) {
        arc.target = gcov_read_word(payload);
        arc.flags = gcov_read_word(payload);
        arc.counter = arc.flags & ARC_ON_TREE ? NO_INDEX : function->counters++;
        ARRAY_PUSH(&function->arcs, arc);
        ok = arc.target < function->blocks;
    }
    return ok;
}

/* gcov attaches a block to the highest line of each run in one file, but never the first block or
 * the last. */
static void attach_run(struct gcov_function *function, size_t first)
{
    struct gcov_line *highest = NULL;
    for (size_t i = first; i < function->lines.count; i++)
        if (!highest || function->lines.items[i].number > highest->number)
            highest = &function->lines.items[i];
    if (highest && highest->block != GCOV_ENTRY_BLOCK && highest->block != function->blocks - 1)
        highest->is_attached = true;
}

static bool read_lines(struct notes_reader *reader, struct gcov_function *function,
                       struct gcov_reader *payload)
{
    /* llvm-cov attaches a block to all of its lines. */
    struct gcov_line line = {.file = function->file,
                             .block = gcov_read_word(payload),
                             .is_attached = reader->notes->header.is_clang};
    size_t first = function->lines.count;
    for (size_t run = first; gcov_has_more(payload);) {
        line.number = gcov_read_word(payload);
        if (line.number != 0) {
            ARRAY_PUSH(&function->lines, line);
            continue;
        }
        attach_run(function, run);
        run = function->lines.count;
        const char *written = gcov_read_string(payload);
        if (!*written)
            break;
        line.file = resolve_file(reader, written);
    }
    if (function->lines.count > first)
        ARRAY_LAST(&function->lines)->is_last = true;
    return line.block < function->blocks;
}

static bool read_record(struct notes_reader *reader, struct gcov_record *record)
{
    struct gcov_notes *notes = reader->notes;
    if (record->tag == GCOV_TAG_FUNCTION) {
        read_function(reader, &record->payload);
        return true;
    }
    if (record->tag != TAG_BLOCKS && record->tag != TAG_ARCS && record->tag != TAG_LINES)
        return true;
    if (notes->functions.count == 0)
        return false;

    struct gcov_function *function = ARRAY_LAST(&notes->functions);
    if (record->tag == TAG_ARCS)
        return read_arcs(function, &record->payload);
    if (record->tag == TAG_LINES)
        return read_lines(reader, function, &record->payload);

    bool is_first = function->blocks == 0;
    function->blocks = notes->header.major == OLD_CLANG_LAYOUT
                           ? (uint32_t)(record->size / sizeof(uint32_t))
                           : gcov_read_word(&record->payload);
    return is_first;
}

static int compare_arcs(const void *left, const void *right)
{
    const struct gcov_arc *a = left;
    const struct gcov_arc *b = right;
    int order = compare_u64(a->source, b->source);
    order = order ? order : compare_u64(a->target, b->target);
    return order ? order : compare_u64(a->counter, b->counter);
}

/* Every block but the entry and the exit has an arc, so a count beyond that is damage. */
static bool index_arcs(struct gcov_function *function)
{
    if (function->blocks < 2 || function->blocks - 2 > 2 * function->arcs.count)
        return false;
    ARRAY_SORT(&function->arcs, compare_arcs);
    function->first_arc = allocate((size_t)function->blocks + 1, sizeof *function->first_arc);
    for (size_t i = 0; i < function->arcs.count; i++)
        function->first_arc[function->arcs.items[i].source + 1]++;
    for (uint32_t block = 0; block < function->blocks; block++)
        function->first_arc[block + 1] += function->first_arc[block];
    return true;
}

bool gcov_notes_read(struct gcov_notes *notes, const uint8_t *bytes, size_t size,
                     struct error *error)
{
    *notes = (struct gcov_notes){0};
    struct gcov_reader file;
    if (!gcov_reader_open(&file, GCOV_NOTES, bytes, size, error))
        return false;
    notes->header = file.header;

    struct notes_reader reader = {.notes = notes, .build_folder = ""};
    notes->key = bytes_hash(file.header.version, bytes + file.offset, size - file.offset);
    if (file.header.major >= 9)
        reader.build_folder = gcov_read_string(&file);
    if (file.header.major >= 8)
        gcov_read_word(&file); /* whether unexecuted blocks are marked */

    for (struct gcov_record record; gcov_next_record(&file, &record, error);)
        if (!read_record(&reader, &record) || record.payload.is_overrun)
            return gcov_damaged(&record.payload, "a record contradicts its function", error);
    for (size_t i = 0; i < notes->functions.count; i++)
        if (!index_arcs(&notes->functions.items[i]))
            return gcov_damaged(&file, "a function lacks its flow graph", error);
    return !error_is_set(error);
}

void gcov_notes_free(struct gcov_notes *notes)
{
    for (size_t i = 0; i < notes->functions.count; i++) {
        free(notes->functions.items[i].arcs.items);
        free(notes->functions.items[i].first_arc);
        free(notes->functions.items[i].lines.items);
    }
    free(notes->functions.items);
    pair_map_free(&notes->by_ident);
    string_pool_free(&notes->texts);
}

uint32_t gcov_notes_find(const struct gcov_notes *notes, struct gcov_identity identity,
                         size_t guess)
{
    bool are_distinct = notes->by_ident.count == notes->functions.count;
    if (are_distinct && guess < notes->functions.count &&
        memcmp(&notes->functions.items[guess].identity, &identity, sizeof identity) == 0)
        return (uint32_t)guess;
    uint64_t number = pair_map_get(&notes->by_ident, identity.ident, identity.line_checksum);
    bool matches = number > 0 && notes->functions.items[number - 1].identity.graph_checksum ==
                                     identity.graph_checksum;
    return matches ? (uint32_t)(number - 1) : NO_INDEX;
}
